//! Whether the `if` of a handler lets it run.

use std::path::Path;

use ignore::gitignore::GitignoreBuilder;
use serde_json::Value;

use super::command;
use super::profile::{Agent, Feature, Truth, regex_matches};
use crate::script::Word;

/// The tool of a rule such as `Bash(git *)`, and what is in its brackets.
pub fn parts(rule: &str) -> (&str, &str) {
    rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, ""))
}

pub fn holds(agent: &Agent, rule: &str, tool: &str, input: &Value, project: &Path) -> Truth {
    let (name, pattern) = parts(rule);
    if name != tool {
        // A rule may name a whole MCP server.
        let server = name.starts_with("mcp__") && tool.starts_with(name.trim_end_matches('*'));
        return if server { Truth::Unknown } else { Truth::No };
    }
    match (tool, input["command"].as_str(), input["file_path"].as_str()) {
        _ if matches!(pattern, "" | "*") => Truth::Yes,
        ("Bash", Some(text), _) => command(pattern, text, agent),
        ("Write" | "Edit" | "Read", _, Some(file)) => path(pattern, Path::new(file), project),
        _ => Truth::Unknown,
    }
}

/// The agent reads `pattern` as a line of `.gitignore`, and then as a wildcard for the whole path.
fn path(pattern: &str, file: &Path, project: &Path) -> Truth {
    let (base, line) = if pattern.starts_with("//") {
        // On Windows the first name is a drive, and no build has been run there.
        if cfg!(windows) {
            return Truth::Unknown;
        }
        ("/".into(), &pattern[1..])
    } else if pattern.starts_with("~/") {
        let Some(home) = std::env::home_dir() else { return Truth::Unknown };
        (home, &pattern[1..])
    } else if cfg!(windows) && pattern.contains([':', '\\']) {
        return Truth::Unknown;
    } else {
        (project.to_owned(), pattern.strip_prefix("./").unwrap_or(pattern))
    };
    let file = super::what_if::parts::normal(file);
    let is_ignored = file.strip_prefix(base).is_ok_and(|relative| ignores(line, relative));
    let is_wildcard = pattern.starts_with('*') || !pattern.contains('*');
    Truth::from(is_ignored || (is_wildcard && wildcard(pattern.trim(), &file.to_string_lossy())))
}

/// In any letter case. A line that is not valid ignores nothing.
fn ignores(line: &str, relative: &Path) -> bool {
    // The agent's matcher has no `{a,b}` and no negated class, and takes `a/**` for `/a`.
    let respellings = [
        ("/{2,}", "/"),
        (r"(?<!\\)([{}])", r"\$1"),
        (r"\[([!^])([^\]]+)\]", "[$2$1]"),
        (r"^([^/!#]+)/\*\*$", "/$1"),
        (r"(.)/\*\*$", "$1"),
    ];
    let line = respellings.iter().fold(line.to_owned(), |line, (old, new)| {
        regress::Regex::new(old).expect("the pattern is valid").replace_all(&line, new)
    });
    let mut builder = GitignoreBuilder::new("");
    builder.allow_unclosed_class(false);
    let built = builder.case_insensitive(true).and_then(|own| own.add_line(None, &line)?.build());
    built.is_ok_and(|own| own.matched_path_or_any_parents(relative, false).is_ignore())
}

fn command(pattern: &str, text: &str, agent: &Agent) -> Truth {
    // No build has been seen to read braces, a here-document, `case` or a function.
    let untried = r"(^|[^$])\{|<<|\bcase\s|\(\s*\)";
    let unquoted = regress::Regex::new(r#"'[^']*'|"(\\.|[^"\\])*"|\\."#)
        .expect("the pattern is valid")
        .replace_all(text, "_");
    let commands = match command::simple_commands(text) {
        Some(commands) if !regex_matches(untried, "", &unquoted) => commands,
        _ => return Truth::Unknown,
    };
    let fits = |words: &[Word]| {
        let words: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
        fits(pattern, &words.join(" "))
    };
    // With a variable in the command, the agent goes by the program's name alone, if it can.
    let name_only =
        pattern.strip_suffix('*').is_some_and(|name| !name.trim_end().contains([' ', '*']));
    // Later builds also test the text with its quotes and assignments.
    let mut certain =
        !pattern.contains(['"', '\'', '=', '\\']) || !text.contains(['"', '\'', '=', '\\']);
    for words in &commands {
        let inner = command::unwrapped(words);
        let bare_xargs = words[0].text == "xargs" && inner.len() + 1 == words.len();
        if fits(words) || words[0].dynamic || (bare_xargs && fits(inner)) {
            return Truth::Yes;
        }
        if inner.len() < words.len() && (1..words.len()).any(|start| fits(&words[start..])) {
            match agent.support(Feature::IfSeesThroughWrappers) {
                Truth::Yes if fits(inner) => return Truth::Yes,
                Truth::No => {}
                _ => certain = false,
            }
        }
        certain &= name_only || !words.iter().any(|word| word.dynamic);
    }
    if certain { Truth::No } else { Truth::Unknown }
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
    wildcard(pattern, command)
}

/// Whether `text` is `pattern`, in which `*` stands for anything.
fn wildcard(pattern: &str, text: &str) -> bool {
    let pieces: Vec<_> = pattern.split('*').map(regress::escape).collect();
    regex_matches(&format!("^{}$", pieces.join(".*")), "s", text)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Truth::{No, Unknown, Yes};
    use super::{Agent, Truth};

    /// Each `Yes` and `No` is what builds 2.1.281 and 2.1.358 did.
    #[rstest]
    #[case("git *", "git", Yes)]
    #[case("git *", "gitk", No)]
    #[case("git*", "gitk", Yes)]
    #[case("git push:*", "git  push --force", Yes)]
    #[case("git push", "A=1 B='x y' git \"push\" 2>&1", Yes)]
    #[case("git push", "echo a && git push > f", Yes)]
    #[case("git push", "if true; then git push; fi", Yes)]
    #[case("git push", "echo \"$(git push)\"", Yes)]
    #[case("git push", "xargs git push", Yes)]
    #[case("git push", "git -C x push", No)]
    #[case("git * main", "git push origin main", Yes)]
    #[case("* push *", "git push", No)]
    #[case("git *", "echo 'a; git push' # ; git push", No)]
    #[case("git *", "/usr/bin/git push", No)]
    #[case("git *", "bash -c 'git push'", No)]
    #[case("git *", "echo $(date)", No)]
    #[case("git *", "$X push", Yes)]
    #[case("git push", "echo $X", Unknown)]
    #[case("git *", "ls {a,b}", Unknown)]
    fn bash_rules(#[case] pattern: &str, #[case] command: &str, #[case] holds: Truth) {
        for host in ["claude-code@2.1.281", "claude-code@2.1.358"] {
            assert_eq!(
                super::command(pattern, command, &Agent::load(&host.parse().unwrap())),
                holds
            );
        }
    }

    #[rstest]
    #[case("2.1.309", No)]
    #[case("2.1.330", Unknown)]
    #[case("2.1.358", Yes)]
    fn later_builds_see_through_wrappers(#[case] version: &str, #[case] holds: Truth) {
        let host = format!("claude-code@{version}").parse().unwrap();
        assert_eq!(super::command("git *", "timeout 5 git push", &Agent::load(&host)), holds);
    }
}
