//! Utilities that exit 2 on an error of their own, which is also how a guard says no.

use crate::agent::profile::regex_matches;
use crate::agent::verdict::BLOCK;
use crate::workspace::probe::TraceEntry;

/// Those that cannot be told which code to give, so that their 2 is always an error.
const NEVER_MEAN_2: &str = "[ef]?grep|rg|diff|cmp|sort|expr|tar";

const AWK: &str = "[gmn]?awk";

/// What their messages hold. A guard's own reason may start with a utility's name too.
const ERRORS: &str = concat!(
    r"error|fatal|[Uu]nmatched|[Ii]nvalid|unterminated|[Uu]nknown|unrecognized|illegal|",
    r"No such file|(Is|Not) a directory|Trailing backslash|not balanced|not an option|",
    r"missing (operand|closing|terminating)|requires an argument|non-integer|compile failed|",
    r"(cannot|can't|couldn't|Could not) (open|read|access)",
);

/// The start of a message. A program that is watched was started by its path, and says so.
fn from(names: &str) -> String {
    format!(r"^(([A-Z]:)?[^:\n]*[/\\])?({names})(\.exe)?: (?!(.*: )?warning)")
}

/// A pattern for the line in which a utility reports an error of its own.
pub fn own_error() -> String {
    let names = format!("{NEVER_MEAN_2}|{AWK}|ls|sed|jq|yq");
    format!(r"{}.*({ERRORS})|^[Uu]sage: (\S*/)?({names}) \[", from(&names))
}

/// A pattern for the line in which awk says that it could not read or parse its program.
pub fn unread_program() -> String {
    let place = r"(.*: )?line \d+: |\S.*:\d+: (?!\(FILENAME)|syntax error|.*open source file";
    format!("{}({place})", from(AWK))
}

/// Whether `ran` is a utility that failed, and did not decide.
pub fn has_erred(ran: &TraceEntry) -> bool {
    ran.outcome == BLOCK && regex_matches(&format!("^({NEVER_MEAN_2})$"), "", &ran.program)
}

/// Whether `line` is what `ls` says of a missing file. Where that is discarded, `ls` is a test.
pub fn is_failed_listing(line: &str) -> bool {
    regex_matches(&format!("{}.*No such file", from("ls")), "", line)
}

/// Whether `text` tells a utility to keep its errors to itself.
pub fn is_silenced(text: &str) -> bool {
    regex_matches(r"\b([ef]?grep|cmp)( +-\S+)* +(-[a-zA-Z]*s|--no-messages)", "", text)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// The messages of mawk and of GNU's utilities are tested by running them.
    #[rstest]
    #[case("awk: cmd. line:1: /rm/ { exit 2", true)]
    #[case("gawk: g.awk:3: (END OF FILE)", true)]
    #[case("awk: syntax error at source line 1", true)]
    #[case("grep: brackets ([ ]) not balanced", true)]
    #[case(r"C:\Program Files\jq.exe: Unknown option --exit", true)]
    #[case("awk: cmd. line:1: warning: regexp escape sequence is not a known operator", false)]
    #[case("grep: use rg instead", false)]
    #[case("blocked: /bin/ls: invalid here", false)]
    fn only_a_utilitys_own_error_counts(#[case] line: &str, #[case] counts: bool) {
        let matches = |pattern: String| regex_matches(&pattern, "m", line);
        assert_eq!(matches(own_error()) || matches(unread_program()), counts);
    }
}
