//! What is wrong with a guard as a whole: its command, and the scripts that it leads to.
//!
//! A guard can be in any language, so these go by its words. Each is narrow, since a finding that
//! is wrong costs more than one that is missed: a run or a drill still shows the verdict.

use regress::Regex;

use super::{Lint, cause};
use crate::agent::matcher::Matcher;
use crate::agent::profile::{Dialect, regex_matches};
use crate::agent::settings::Handler;
use crate::agent::what_if::Guard;
use crate::agent::{HookContext, command};
use crate::finding::Cause;
use crate::outcome::Verdict;
use crate::script::Span;
use crate::text::find_word;

static RELATIVE: Cause =
    cause("relative-path", "a hook starts in the agent's current folder, so a `cd` loses it");
static UNSET: Cause =
    cause("unset-variable", "the host never sets it: the event is JSON on standard input");
static STOP_LOOP: Cause = cause(
    "stop-hook-loops",
    "it can block and never reads `stop_hook_active`, so it blocks again until the host gives up",
);
static BLANKET_ALLOW: Cause = cause(
    "blanket-allow",
    "it answers `allow` to all that it does not refuse, which skips the permission prompt",
);
static EXIT_2_IGNORED: Cause =
    cause("exit-2-ignored", "this event ignores exit 2: only a JSON decision refuses the call");

/// The names under which people expect to find the event.
const UNSET_NAME: &str = concat!(
    r"CLAUDE_(?:TOOL|FILE|HOOK|EVENT|INPUT|COMMAND|BASH_COMMAND|PROMPT|USER_PROMPT|NOTIFICATION)",
    r"(?:S|_\w+)?|TOOL_(?:INPUT|NAME|OUTPUT|RESULT|RESPONSE|ARGS|PARAMS)\w*|HOOK_INPUT|",
    r"USER_PROMPT|FILE_PATHS?",
);

/// How shells, Python, JavaScript and Ruby read a variable of the environment.
const READS: &str =
    r#"(?:\$\{?(?:env:)?|\b(?:environ|getenv|env|ENV)(?:\.get|\.fetch)?(?:\.|[(\[]\s*["']))"#;

const ALLOWS: &str = r#"(permissionDecision|behavior|decision)\W{1,8}(allow|approve)\b"#;
const REFUSES: &str = r#"(permissionDecision|behavior|decision)\W{1,8}(deny|block)\b"#;

pub fn lint(context: &HookContext<'_>, handler: &Handler) -> Vec<Lint> {
    // Other agents start hooks elsewhere, with other variables.
    if context.agent.dialect != Dialect::Claude {
        return Vec::new();
    }
    let guard = Guard::of(context, handler);
    let texts: Vec<_> = guard.texts().map(without_comments).collect();
    let mut lints = Vec::from_iter(relative_path(&guard));
    lints.extend(unset_variables(&guard, &texts));
    let says = |pattern| texts.iter().any(|text| regex_matches(pattern, "i", text));
    let can_exit_2 = texts.iter().any(|text| exits_2(text));
    let event = context.agent.event.get(&handler.event);
    // What a program with no text reads cannot be seen.
    let is_legible = guard.parts.files().all(|part| part.text.is_some() || !part.is_called);
    if event.is_some_and(|rules| rules.fields.contains_key("stop_hook_active"))
        && (can_exit_2 || says(REFUSES))
        && !handler.background
        && is_legible
        && !says("stop_?hook_?active")
    {
        lints.push(Lint::new(&STOP_LOOP));
    }
    if context.agent.undecided(&handler.event) == Verdict::Ask && can_exit_2 && !says("behavior") {
        lints.push(Lint::new(&EXIT_2_IGNORED));
    }
    if sees_every_change(&guard) && texts.iter().any(|text| ends_by_allowing(text)) {
        lints.push(Lint::new(&BLANKET_ALLOW));
    }
    lints
}

pub fn exits_2(text: &str) -> bool {
    regex_matches(r"(exit|exit_?code\s*=|return)[ (]+2\b", "i", text)
}

fn without_comments(text: &str) -> String {
    let is_code = |line: &&str| !regex_matches(r"^\s*(#|//)", "", line);
    text.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}

fn place(handler: &Handler, part: &str) -> Span {
    handler.command.find(part).map_or(0..0, |start| start..start + part.len())
}

fn relative_path(guard: &Guard<'_>) -> Option<Lint> {
    let title = guard.handler.title();
    let moves = r"\b(cd|pushd|([Ss]et|[Pp]ush)-[Ll]ocation)\s|\s(-C|--(directory|prefix|cwd))\b";
    let called = guard.parts.files().filter(|part| part.is_called);
    let mut spellings = called.filter_map(|part| part.spelling.as_deref());
    let spelling = spellings.find(|spelling| {
        let before = &title[..title.find(spelling).unwrap_or_default()];
        !regex_matches(r"^([/\\~]|[a-z]:)|[$%`]", "i", spelling)
            && !regex_matches(moves, "", before)
            // PowerShell may join it to a folder.
            && !before.contains("Join-Path")
    })?;
    Some(
        Lint::at(&RELATIVE, place(guard.handler, spelling)).with(format!("{spelling} is relative")),
    )
}

fn unset_variables(guard: &Guard<'_>, texts: &[String]) -> Vec<Lint> {
    // With a default, as in `${TOOL_INPUT:-$(cat)}`, the guard has another way.
    let read = format!(r#"{READS}({UNSET_NAME})\b(?!:?[-=][^}}])"#);
    let read = Regex::new(&read).expect("the pattern is valid");
    let mut names = Vec::new();
    for text in texts {
        names.extend(read.find_iter(text).filter_map(|found| Some(&text[found.group(1)?])));
    }
    names.sort_unstable();
    names.dedup();
    // A statement that has the name and does not read it assigns it, in one way or another.
    let statements = || texts.iter().flat_map(|text| text.split([';', '\n', '&', '|']));
    let is_assigned = |name: &str| {
        let reads = format!(r"{READS}{name}\b(?!\s*=[^=~])");
        statements()
            .any(|own| find_word(own, name).next().is_some() && !regex_matches(&reads, "", own))
    };
    names.retain(|name| command::variable(guard.context, name).is_none() && !is_assigned(name));
    let lint = |name: &str| Lint::at(&UNSET, place(guard.handler, name)).with(name.to_owned());
    names.into_iter().map(lint).collect()
}

/// Whether it is asked about every use of a tool that can change something.
fn sees_every_change(guard: &Guard<'_>) -> bool {
    let Guard { context, handler, .. } = guard;
    let matcher = handler.matcher.as_deref().unwrap_or_default();
    let matches = |tool| Matcher::ListOrRegex.matches(matcher, tool, &[]);
    context.agent.is_guard(&handler.event)
        && handler.condition.is_none()
        && ["Bash", "PowerShell", "Write", "Edit"].into_iter().any(matches)
}

/// Whether the last answer of `text` is an `allow` that no test of the input leads to.
fn ends_by_allowing(text: &str) -> bool {
    let last = |pattern: &str, text: &str| {
        let regex = Regex::with_flags(pattern, "i").expect("the pattern is valid");
        regex.find_iter(text).last().map(|found| found.start())
    };
    let Some(allow) = last(ALLOWS, text) else { return false };
    let prints =
        r"\b(echo|printf|cat|jq|print|console\.log|json\.dump|process\.stdout|Write-Output)\b";
    let Some(start) = last(prints, &text[..allow]) else { return false };
    let (before, after) = text.split_at(start);
    let refuses = |text: &str| exits_2(text) || regex_matches(REFUSES, "i", text);
    let is_the_rest = regex_matches(r"(\belse\b[\s:{]*|\*\)\s*)$", "", before);
    // A script that leaves early and silently, and refuses nothing, allows only what it has checked.
    let leaves_early = regex_matches(r"\b(exit|return)\b", "", before);
    if refuses(after) || (!refuses(before) && (leaves_early || is_the_rest)) {
        return false;
    }
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_unconditional = regex_matches(r"(^|;|\|\|)\s*$", "", line)
        && !regex_matches(r"^\s*(fi|esac)\b", "m", after)
        && !regex_matches(r";\s*fi\b|;;", "", after);
    let depth = |line: &str| line.len() - line.trim_start().len();
    let refusal = before.lines().rfind(|line| refuses(line));
    let is_outermost = depth(line) == 0 || refusal.is_some_and(|own| depth(line) < depth(own));
    is_the_rest || (is_unconditional && is_outermost)
}
