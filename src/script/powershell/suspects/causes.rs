//! The ways in which a PowerShell step loses a status.

use crate::script::cause::{Cause, Intent, causes};

causes! {
    LATER_PROGRAM = "later-program-replaces-code", Accident, "step-fails-midway",
        "PowerShell goes on after a program fails, and this one replaces its code";
    NEVER_RELAYED = "code-never-relayed", Accident, "lone-program",
        "nothing passes this program's code on as PowerShell's own";
    CATCH_MISSES = "catch-misses-program", Accident, "ps-catch-ignores-programs",
        "`catch` sees PowerShell's errors, but not a program's code";
    TRAP_MISSES = "trap-misses-program", Accident, "ps-trap-ignores-programs",
        "`trap` sees PowerShell's errors, but not a program's code";
    START_PROCESS = "start-process-drops-code", Accident, "ps-start-process",
        "`Start-Process` succeeds whatever its program's code is, and sets no `$LASTEXITCODE`";
    READ_LATE = "status-read-late", Accident, "step-then-output",
        "another command has replaced the status by the time that it is read";
    PIPE = "pipe-replaces-code", Accident, "tee-hides-failure",
        "after a pipeline `$LASTEXITCODE` has only its last program's code";
    STOPPED = "pipeline-stopped-early", Accident, "ps-select-first-stops-program",
        "this stops the pipeline before the program's code is set";
    ARGUMENT = "argument-drops-code", Accident, "argument-drops-code",
        "the program that takes this output as an argument replaces its code";
    LOOP = "loop-keeps-last-code", Accident, "loop-reports-last-round",
        "each pass of the loop replaces the code of the one before";
    RETRIES = "retries-run-out", Accident, "retry-loop-gives-up-quietly",
        "the loop ends in the same way whether a try succeeded or none did";
    OR_COVERS = "or-covers-too-much", Accident, "and-or-is-not-if",
        "`||` excuses every command of the chain before it";
    LOCAL_FLAG = "flag-set-in-function", Accident, "ps-code-variable-shadowed",
        "this sets a variable of the function, and the script's own keeps its value";
    KEYWORD_AFTER_OR = "exit-after-chain", Accident, "ps-exit-after-chain",
        "after `||` this word is looked up as a program, and the step goes on";
    EMPTY_EXIT = "exit-without-code", Accident, "bare-exit",
        "this `exit` is given no code, so it gives 0";
    RETURN = "return-is-output", Accident, "ps-return-is-output",
        "`return` only adds its value to the output, and sets no exit code";
    WRITE_ERROR = "write-error-goes-on", Accident, "ps-write-error-then-output",
        "`Write-Error` only prints, unless `$ErrorActionPreference` is `Stop`";
    SHADOWED = "code-variable-shadowed", Accident, "ps-code-variable-shadowed",
        "this makes a local `$LASTEXITCODE`, which hides the one that programs set";
    SCRIPT_EXIT = "script-exit-skips-preference", Accident, "ps-dot-sourced-exit",
        "`$PSNativeCommandUseErrorActionPreference` acts on programs, but not on a script's `exit`";
    EXIT_ZERO = "exit-zero-drops-code", Accident, "step-ends-in-exit-zero",
        "this exits with 0 whatever failed before it";
    OTHER_CODE = "code-not-mapped", Accident, "one-is-not-two",
        "only some failures end in the code that the host acts on";

    EXIT_ZERO_NEXT = "exit-zero-after-program", Doubtful, "step-ends-in-exit-zero",
        "this exits with 0 straight after the program";
    NOT_AWAITED = "process-not-awaited", Doubtful, "background-job-forgotten",
        "without `-Wait` the step goes on, and never learns how the program ended";
    OR_PRINTS = "failure-only-reported", Doubtful, "or-handler-prints",
        "the right of `||` reports the failure, and then succeeds";
    NEVER_FATAL = "status-never-fatal", Doubtful, "step-handles-failure",
        "the status is saved, but nothing fails the step with it";
    OUTPUT_TESTED = "condition-tests-output", Doubtful, "ps-if-tests-output",
        "a condition tests what a program prints, and not its code";
    CATCH_PRINTS = "catch-only-prints", Doubtful, "ps-catch-ignores-programs",
        "this handles an error, and then lets the step go on";
    SILENCED = "errors-silenced", Doubtful, "ps-stderr-redirected",
        "the program's errors are thrown away, and its code is not read";

    TESTED = "failure-handled", Declared, "step-handles-failure",
        "the step tests the status, and goes on";
    TOLERATED = "failure-tolerated", Declared, "ps-handled-failure-cleared",
        "the step says that this may fail";
    LIBRARY = "dot-sourced-library", Declared, "ps-dot-sourced-exit",
        "the file is read for what it defines";
}
