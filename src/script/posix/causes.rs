//! The ways in which a POSIX shell loses a status.

use crate::script::cause::{Cause, Intent, causes};

causes! {
    PIPE = "pipe-without-pipefail", Accident, "tee-hides-failure",
        "a pipeline gives only the code of its last program";
    CLOSED_PIPE = "pipe-closed-early", Doubtful, "head-under-pipefail",
        "a pipeline gives only the code of `head`, and with pipefail a sound run could fail too";
    NO_ERREXIT = "no-errexit", Accident, "last-command-wins",
        "the shell goes on, and a later command's code replaces the failure";
    ERREXIT_OFF = "errexit-switched-off", Doubtful, "last-command-wins",
        "this lets the shell go on after a failure, and nothing reads the code";
    AND_LIST = "and-list-midway", Accident, "errexit-left-of-and",
        "a failure before `&&` only skips the rest of the list, even under `set -e`";
    LOOP = "loop-keeps-last-code", Accident, "loop-reports-last-round",
        "a loop gives only the code of its last pass";
    RETRY = "retries-run-out", Accident, "retry-loop-gives-up-quietly",
        "when every attempt has failed, the loop ends as if one had succeeded";
    IN_CONDITION = "function-in-condition", Accident, "errexit-off-in-tested-function",
        "this is tested, which switches `set -e` off for everything within it";
    SUBSTITUTION = "substitution-in-argument", Accident, "argument-drops-code",
        "the command that gets the output ignores the code";
    DECLARATION = "declaration-hides-code", Accident, "local-masks-code",
        "a declaration gives its own code, not that of the substitution";
    PROCESS_SUBSTITUTION = "process-substitution", Accident, "process-substitution-drops-code",
        "nothing waits for the code of a process substitution";
    FAILS_OPEN = "check-passes-on-no-output", Accident, "missing-parser-allows",
        "this looks for a problem in the output, so no output passes the check";
    BARE_WAIT = "wait-ignores-job", Accident, "bare-wait",
        "`wait` gives the code of one job, and only if it names that job last";
    SIDE_BY_SIDE = "background-job", Accident, "background-job-forgotten",
        "`&` starts it in the background, and nothing waits for its code";
    FORGOTTEN_JOB = "job-never-awaited", Doubtful, "background-job-forgotten",
        "it runs in the background, and nothing waits for its code";
    READ_LATE = "status-read-late", Accident, "test-overwrites-code",
        "by now the status is that of a later command";
    FLAG_IN_PIPE = "flag-set-in-pipe", Accident, "flag-set-in-piped-loop",
        "each stage of a pipeline is a subshell, so what it assigns is lost";
    OR_COVERS = "or-covers-too-much", Accident, "and-or-is-not-if",
        "`||` handles a failure of anything before it, not only of the command beside it";
    FIND_EXEC = "find-exec", Accident, "find-exec-drops-code",
        "with `;`, find takes the code as a test, and itself exits 0";
    TRAP = "trap-replaces-code", Accident, "exit-trap-exits-zero",
        "the trap's own `exit` replaces the code";
    OTHER_CODE = "code-not-mapped", Accident, "failed-redirection-to-two",
        "nothing turns its failure into the code that the caller needs";
    REPORTED = "failure-only-reported", Doubtful, "last-command-wins",
        "the failure is reported, and the step goes on";
    SAVED = "status-never-fatal", Doubtful, "last-command-wins",
        "the status is read, but it never fails the step";
    HANDLED = "failure-handled", Declared, "if-without-else",
        "the text handles this failure, and goes on";
}
