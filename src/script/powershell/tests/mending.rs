//! Each cause is named where it loses a status, and its first rewrite brings the status back.

use super::super::suspects::causes;
use super::{Bench, as_github, read};
use crate::outcome::Code;
use crate::script::{Goal, Script, edit};

/// A step whose first call is lost on GitHub Actions, the cause, and the step once it is mended.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("a; b", "later-program-replaces-code", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b"),
    ("  a # é\r\n  b\r\n  c\r\n", "later-program-replaces-code",
     "  a # é\r\n  if ($LASTEXITCODE) { exit $LASTEXITCODE }\r\n  b\r\n  if ($LASTEXITCODE) { exit $LASTEXITCODE }\r\n  c\r\n"),
    ("a @'\n𝄞\n'@\nb", "later-program-replaces-code", "a @'\n𝄞\n'@\nif ($LASTEXITCODE) { exit $LASTEXITCODE }\nb"),
    ("a <# x\n#>\nb", "later-program-replaces-code", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE } <# x\n#>\nb"),
    ("a; robocopy x y; c || $true; d", "later-program-replaces-code", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; robocopy x y; c || $true; d"),
    ("a && b; c", "later-program-replaces-code", "a && b; if ($LASTEXITCODE) { exit $LASTEXITCODE }; c"),
    ("iex 'a; b'", "later-program-replaces-code", "iex 'a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b'"),
    ("pwsh -c 'a; Write-Host x'", "code-never-relayed", "pwsh -c 'a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; Write-Host x'"),
    ("try { a } catch { exit 1 }; b", "catch-misses-program", "try { a; if ($LASTEXITCODE) { throw \"exit code $LASTEXITCODE\" } } catch { exit 1 }; b"),
    ("trap { exit 1 }; a; b", "trap-misses-program", "trap { exit 1 }; a; if ($LASTEXITCODE) { throw \"exit code $LASTEXITCODE\" }; b; if ($LASTEXITCODE) { throw \"exit code $LASTEXITCODE\" }"),
    ("Start-Process a -Wait", "start-process-drops-code", "$process = Start-Process a -Wait -PassThru; if ($process.ExitCode) { exit $process.ExitCode }"),
    ("Start-Process a -Wait | Out-Null", "start-process-drops-code", "$process = Start-Process a -Wait -PassThru; if ($process.ExitCode) { exit $process.ExitCode }"),
    ("$p = Start-Process a -Wait -PassThru", "start-process-drops-code", "$p = Start-Process a -Wait -PassThru; if ($p.ExitCode) { exit $p.ExitCode }"),
    ("a; Write-Host x; if (-not $?) { exit 1 }; b", "status-read-late", "a; Write-Host x; if (-not ($LASTEXITCODE -eq 0)) { exit 1 }; b"),
    ("a; if ($LASTEXITCODE) { b; exit $LASTEXITCODE }", "status-read-late", "a; if ($LASTEXITCODE) { b; exit 1 }"),
    ("a | b", "pipe-replaces-code", "a | b; if (-not $?) { exit 1 }"),
    ("foreach ($x in 1, 2) { a }", "loop-keeps-last-code", "foreach ($x in 1, 2) { a; if ($LASTEXITCODE) { exit $LASTEXITCODE } }"),
    ("1, 2 | % { a; $code = $LASTEXITCODE }; exit $code", "loop-keeps-last-code", "1, 2 | % { a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; $code = $LASTEXITCODE }; exit $code"),
    ("foreach ($i in 1..3) { a; if ($?) { break } }; b", "retries-run-out", "foreach ($i in 1..3) { a; if ($?) { break } }; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b"),
    ("$ErrorActionPreference = 'Continue'; a || exit 2; b", "exit-after-chain", "$ErrorActionPreference = 'Continue'; a || $(exit 2); b"),
    ("a; if ($LASTEXITCODE -ne 0) { exit $proc.ExitCode }", "exit-without-code", "a; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"),
    ("a; if (!$?) { Write-Host x; exit }", "exit-without-code", "a; if (!$?) { Write-Host x; exit 1 }"),
    ("a; if ($LASTEXITCODE) { return 1 }", "return-is-output", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE }"),
    ("a; if ($LASTEXITCODE) { Write-Error x -ea Continue }; b", "write-error-goes-on", "a; if ($LASTEXITCODE) { Write-Error x -ea Continue; exit 1 }; b"),
    ("function F { $LASTEXITCODE = 0; a; if ($LASTEXITCODE) { exit 1 } }; F; b", "code-variable-shadowed", "function F { $global:LASTEXITCODE = 0; a; if ($LASTEXITCODE) { exit 1 } }; F; b"),
    ("$PSNativeCommandUseErrorActionPreference = $true; ./a.ps1; b", "script-exit-skips-preference", "$PSNativeCommandUseErrorActionPreference = $true; ./a.ps1; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b"),
    ("a; Write-Host x; exit 0", "exit-zero-drops-code", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; Write-Host x; exit 0"),
    ("a; exit 0", "exit-zero-after-program", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 0"),
    ("a 2>$null; b", "errors-silenced", "a 2>$null; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b"),
    ("try { a } catch { Write-Host x }; b", "catch-only-prints", "try { a; if ($LASTEXITCODE) { exit $LASTEXITCODE } } catch { Write-Host x }; b"),
    ("a; $rc = $LASTEXITCODE; b; $rc = $LASTEXITCODE; exit $rc", "later-program-replaces-code", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; $rc = $LASTEXITCODE; b; $rc = $LASTEXITCODE; exit $rc"),
    ("a; $rc = $LASTEXITCODE; Write-Host $rc; b", "status-never-fatal", "a; if ($LASTEXITCODE) { exit $LASTEXITCODE }; $rc = $LASTEXITCODE; Write-Host $rc; b"),
    ("pwsh -c 'a; exit $LASTEXITCODE'; b", "later-program-replaces-code", "pwsh -c 'a; exit $LASTEXITCODE'; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b"),
    ("function F { a; if (!$?) { $bad = $true } }; $bad = $false; F; b; if ($bad) { exit 1 }", "flag-set-in-function", "function F { a; if (!$?) { $script:bad = $true } }; $bad = $false; F; b; if ($bad) { exit 1 }"),
    ("function F { a; return $LASTEXITCODE }; F; b", "return-is-output", "function F { a; if ($LASTEXITCODE) { exit $LASTEXITCODE } }; F; b"),
    ("$p = Start-Process a -PassThru; $p.WaitForExit()", "start-process-drops-code", "$p = Start-Process a -PassThru; $p.WaitForExit(); if ($p.ExitCode) { exit $p.ExitCode }"),
    ("$n = 0; while (!$ok -and $n++ -lt 3) { a; if ($?) { $ok = $true } }; b", "retries-run-out", "$n = 0; while (!$ok -and $n++ -lt 3) { a; if ($?) { $ok = $true } }; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b"),
    ("foreach ($i in 1, 2) { try { a; if (!$?) { throw }; break } catch { sleep 1 } }; b", "retries-run-out", "foreach ($i in 1, 2) { try { a; if (!$?) { throw }; break } catch { sleep 1 } }; if ($LASTEXITCODE) { exit $LASTEXITCODE }; b"),
    ("try { a; if (!$?) { throw } } catch { Write-Host $_ }; b", "catch-only-prints", ""),
    ("a; Assert-LastExitCode; b", "failure-handled", ""),
    ("Start-Process a; Start-Sleep 1", "process-not-awaited", ""),
    ("a || Write-Host failed; b", "failure-only-reported", ""),
    ("a && b || $true; c", "or-covers-too-much", ""),
    ("if (a) { }; b", "condition-tests-output", ""),
    ("a; if ($LASTEXITCODE -ge 8) { exit 1 }; exit 0", "failure-handled", ""),
    ("function F { a }; F; if ($LASTEXITCODE) { b }", "failure-handled", ""),
    ("a || b", "failure-tolerated", ""),
    ("try { a } catch { }; b", "failure-tolerated", ""),
    ("a; $global:LASTEXITCODE = 0", "failure-tolerated", ""),
    (". ./lib.ps1; b", "dot-sourced-library", ""),
];

fn mended(text: &str, script: &Script, call: usize, rank: usize) -> String {
    let rewrite = script.calls[call].suspects[0].rewrites.get(rank);
    rewrite.map(|rewrite| edit::apply(text, &rewrite.edits).unwrap()).unwrap_or_default()
}

#[test_with::executable(pwsh)]
#[test]
fn each_loss_is_named_and_mended() {
    let before = read(&ROWS.iter().map(|row| row.0).collect::<Vec<_>>(), Goal::default());
    let after = read(&ROWS.iter().map(|row| row.2).collect::<Vec<_>>(), Goal::default());
    let mut bench = Bench::new();
    for ((before, after), &(text, cause, wanted)) in before.iter().zip(&after).zip(ROWS) {
        assert_eq!(before.calls[0].suspects[0].cause.id, cause, "{text}");
        assert_eq!(mended(text, before, 0, 0), wanted, "{text}");
        let fault = if cause == "retries-run-out" { "0|0|3|" } else { "0|1|3|" };
        bench.add_skeleton(&before.skeleton, as_github, fault);
        bench.add_skeleton(&after.skeleton, as_github, fault);
        bench.add_skeleton(&after.skeleton, as_github, "|||");
    }
    for (ran, (text, _, wanted)) in bench.run().chunks(3).zip(ROWS) {
        assert!(
            ran[0].ending == "ok" && ran[0].events[0] == "f 0",
            "{text} loses nothing: {ran:?}"
        );
        assert_eq!(ran[1].ending == "ok", wanted.is_empty(), "{wanted} still loses it");
        assert_eq!(ran[2].ending, "ok", "{wanted} fails by itself");
    }
}

#[test_with::executable(pwsh)]
#[test]
fn a_call_in_an_argument_moves_to_its_own_line() {
    let text = "a \"v$(b -x)z\"\nc";
    let script = &read(&[text], Goal::default())[0];
    assert_eq!(script.calls[1].suspects[0].cause.id, "argument-drops-code");
    let wanted = "$output = b -x\nif ($LASTEXITCODE) { exit $LASTEXITCODE }\na \"v${output}z\"\nc";
    assert_eq!(mended(text, script, 1, 0), wanted);
}

#[test_with::executable(pwsh)]
#[test]
fn a_goal_turns_every_failure_into_its_code() {
    let texts = [
        "guard",
        "guard; exit $LASTEXITCODE",
        "guard # why",
        "& ./guard.ps1",
        "guard | tee log",
        "guard || exit 2",
        "guard || $(exit 1)",
        "guard; if ($LASTEXITCODE -ne 0) { exit 1 }",
        "guard; if ($LASTEXITCODE -eq 2) { exit 2 }; exit 0",
        "Start-Process guard -Wait",
        "#requires -Version 5\nusing namespace System.IO\nparam(\n  [string] $Path\n)\nguard $Path\n",
    ];
    let goal = Goal { code: Some(Code(2)), portable: true, windows_only: false };
    let scripts = read(&texts, goal);
    let fixed: Vec<_> = texts.iter().zip(&scripts).map(|(text, s)| mended(text, s, 0, 0)).collect();
    assert!(fixed[10].contains(")\n$ErrorActionPreference = 'Stop'\ntrap {"), "{}", fixed[10]);
    assert!(mended(texts[0], &scripts[0], 0, 1).ends_with("{ [Environment]::Exit(2) }"));
    let mut bench = Bench::new();
    for script in read(&fixed.iter().map(String::as_str).collect::<Vec<_>>(), goal) {
        for settings in ["|||", "0|1|1|", "0|1|missing|"] {
            bench.add_skeleton(&script.skeleton, str::to_owned, settings);
        }
    }
    for (ran, text) in bench.run().chunks(3).zip(&fixed) {
        let endings: Vec<_> = ran.iter().map(|ran| ran.ending.as_str()).collect();
        assert_eq!(endings, ["ok", "exit 2", "exit 2"], "{text}");
    }
}

#[test_with::executable(pwsh)]
#[test]
fn a_code_that_is_an_answer_is_never_rewritten() {
    let texts = ["robocopy a b; if ($LASTEXITCODE -ge 8) { exit 1 }; exit 0", "robocopy a b; c"];
    for script in read(&texts, Goal { code: Some(Code(2)), portable: false, windows_only: false }) {
        assert!(script.calls[0].suspects[0].rewrites.is_empty());
    }
}

#[test]
fn each_cause_has_its_case_in_the_catalogue() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases")).unwrap();
    let catalogue: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    for cause in causes::ALL {
        let line = format!("[[case]]\nid = \"{}\"\n", cause.case.unwrap());
        assert!(catalogue.contains(&line), "{}", cause.id);
    }
}
