//! Whether a handler's `matcher` and `if` let it run. `None` means that exitproof cannot tell.

use std::path::Path;

use glob::{MatchOptions, Pattern};
use serde_json::Value;

use super::model::{MODEL, finds};
use super::words::{self, Word};
use crate::matrix::hook::Host;

/// The names of a matcher that is a plain list. Any other is a regular expression.
pub fn names(matcher: &str) -> Option<impl Iterator<Item = &str>> {
    let plain = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_- ,|".contains(c));
    plain.then(|| matcher.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty()))
}

pub fn matches(matcher: &str, subject: &str) -> bool {
    match names(matcher) {
        _ if matches!(matcher, "" | "*") => true,
        Some(mut names) => names.any(|name| name == subject),
        None => finds(matcher, "", subject).unwrap_or(false),
    }
}

/// The tool of a rule such as `Bash(git *)`, and what is in its brackets.
pub fn parts(rule: &str) -> (&str, &str) {
    rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, ""))
}

pub fn holds(rule: &str, tool: &str, input: &Value, project: &Path, host: &Host) -> Option<bool> {
    let (name, pattern) = parts(rule);
    if name != tool {
        // A rule may name a whole MCP server.
        return (!name.starts_with("mcp__") || !tool.starts_with(name.trim_end_matches('*')))
            .then_some(false);
    }
    match tool {
        _ if matches!(pattern, "" | "*") => Some(true),
        "Bash" => command(pattern, input["command"].as_str()?, host),
        "Write" | "Edit" | "Read" => {
            path(pattern, Path::new(input["file_path"].as_str()?), project)
        }
        _ => None,
    }
}

/// As in `.gitignore`, but in any letter case.
fn path(pattern: &str, file: &Path, project: &Path) -> Option<bool> {
    let (base, pattern) = if pattern.starts_with("//") && cfg!(unix) {
        ("/".into(), &pattern[1..])
    } else if pattern.starts_with("~/") {
        (std::env::home_dir()?, &pattern[1..])
    } else {
        (project.to_owned(), pattern.strip_prefix("./").unwrap_or(pattern))
    };
    let anchored = pattern.trim_end_matches('/').contains('/');
    let Ok(relative) = file.strip_prefix(base) else {
        return pattern.starts_with('/').then_some(false);
    };
    let start = if anchored { "" } else { "**/" };
    // Within a name, `**` is just `*`.
    let names = pattern.trim_matches('/').split('/');
    let names = names.map(|name| if name == "**" { name.into() } else { name.replace("**", "*") });
    let glob = Pattern::new(&format!("{start}{}", Vec::from_iter(names).join("/"))).ok()?;
    let options = MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        require_literal_leading_dot: false,
    };
    let mut paths = relative.ancestors().skip(usize::from(pattern.ends_with('/')));
    Some(paths.any(|path| path != Path::new("") && glob.matches_path_with(path, options)))
}

fn command(pattern: &str, text: &str, host: &Host) -> Option<bool> {
    let split = words::split(text, false);
    if split.obscure {
        return None;
    }
    let fits = |words: &[Word]| {
        let words: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
        fits(pattern, &words.join(" "))
    };
    // With a variable in the command, the host goes by the program's name alone, if it can.
    let name_only =
        pattern.strip_suffix('*').is_some_and(|name| !name.trim_end().contains([' ', '*']));
    // Later builds also test the text with its quotes and assignments.
    let mut certain =
        !pattern.contains(['"', '\'', '=', '\\']) || !text.contains(['"', '\'', '=', '\\']);
    for words in &split.commands {
        let inner = words::unwrapped(words);
        let bare_xargs = words[0].text == "xargs" && inner.len() + 1 == words.len();
        if fits(words) || words[0].dynamic || (bare_xargs && fits(inner)) {
            return Some(true);
        }
        if inner.len() < words.len() && (1..words.len()).any(|start| fits(&words[start..])) {
            match MODEL.since.if_sees_through_wrappers.holds(host) {
                Some(true) if fits(inner) => return Some(true),
                Some(false) => {}
                _ => certain = false,
            }
        }
        certain &= name_only || !words.iter().any(|word| word.dynamic);
    }
    certain.then_some(false)
}

fn fits(pattern: &str, command: &str) -> bool {
    let only_wildcard = |start: &&str| !start.contains('*');
    if let Some(start) =
        pattern.strip_suffix(":*").or(pattern.strip_suffix(" *").filter(only_wildcard))
    {
        return command
            .strip_prefix(start)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    }
    let pieces: Vec<_> = pattern.split('*').map(regress::escape).collect();
    finds(&format!("^{}$", pieces.join(".*")), "s", command).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    /// Each `Some` is what builds 2.1.281 and 2.1.358 did. `--live` makes no Bash call.
    #[rstest]
    #[case("git *", "git", Some(true))]
    #[case("git *", "gitk", Some(false))]
    #[case("git*", "gitk", Some(true))]
    #[case("git push:*", "git  push --force", Some(true))]
    #[case("git push", "A=1 B='x y' git \"push\" 2>&1", Some(true))]
    #[case("git push", "echo a && git push > f", Some(true))]
    #[case("git push", "if true; then git push; fi", Some(true))]
    #[case("git push", "echo \"$(git push)\"", Some(true))]
    #[case("git push", "xargs git push", Some(true))]
    #[case("git push", "git -C x push", Some(false))]
    #[case("git * main", "git push origin main", Some(true))]
    #[case("* push *", "git push", Some(false))]
    #[case("git *", "echo 'a; git push' # ; git push", Some(false))]
    #[case("git *", "/usr/bin/git push", Some(false))]
    #[case("git *", "bash -c 'git push'", Some(false))]
    #[case("git *", "echo $(date)", Some(false))]
    #[case("git *", "$X push", Some(true))]
    #[case("git push", "echo $X", None)]
    #[case("git *", "ls {a,b}", None)]
    fn bash_rules(#[case] pattern: &str, #[case] command: &str, #[case] holds: Option<bool>) {
        for host in ["claude-code@2.1.281", "claude-code@2.1.358"] {
            assert_eq!(super::command(pattern, command, &host.parse().unwrap()), holds);
        }
    }

    #[rstest]
    #[case("2.1.309", Some(false))]
    #[case("2.1.330", None)]
    #[case("2.1.358", Some(true))]
    fn later_builds_see_through_wrappers(#[case] version: &str, #[case] holds: Option<bool>) {
        let host = format!("claude-code@{version}").parse().unwrap();
        assert_eq!(super::command("git *", "timeout 5 git push", &host), holds);
    }
}
