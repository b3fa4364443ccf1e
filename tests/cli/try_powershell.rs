//! `try` on PowerShell: the sweep finds each loss under a host's real launch, and proves a fix.

use rstest::rstest;
use serde_json::{Value, json};

use crate::project::Project;

/// The one cell of `text`, in which `stub` fails with 3.
fn cell(text: &str, stub: &str, via: &str, expect: &str, status: i32) -> Value {
    let stub = format!("{stub}=3");
    let args = ["try", text, "--stub", &stub, "--shell", "pwsh", "--via", via, "--expect", expect];
    Project::new().json(&[&args[..], &["--timeout", "120"]].concat(), status)["cells"][0].take()
}

#[test_with::executable(pwsh)]
#[rstest]
#[case::two_calls(
    "tool build\ntool test\n",
    "github-actions",
    "later-program-replaces-code",
    1,
    "tool build\nif ($LASTEXITCODE) { exit $LASTEXITCODE }\ntool test\n"
)]
#[case::each_item(
    "'a', 'b' | ForEach-Object {\n  tool $_\n}\n",
    "azure-pipelines",
    "loop-keeps-last-code",
    2,
    "'a', 'b' | ForEach-Object {\n  tool $_\n  if ($LASTEXITCODE) { exit $LASTEXITCODE }\n}\n"
)]
#[case::then_a_cmdlet(
    "tool; Write-Host done",
    "gitlab",
    "code-never-relayed",
    1,
    "tool; if ($LASTEXITCODE) { exit $LASTEXITCODE }; Write-Host done"
)]
#[case::in_a_try(
    "param($Name)\ntry {\n  tool $Name\n} catch { exit 1 }\n",
    "file",
    "catch-misses-program",
    3,
    "param($Name)\ntry {\n  tool $Name\n  if ($LASTEXITCODE) { throw \"exit code $LASTEXITCODE\" }\n} catch { exit 1 }\n"
)]
#[case::cut_short(
    "tool | Select-Object -First 1\n",
    "github-actions",
    "pipeline-stopped-early",
    1,
    "tool | Select-Object -First 1 -Wait\n"
)]
#[case::started(
    "Start-Process tool -Wait",
    "github-actions",
    "start-process-drops-code",
    1,
    "$process = Start-Process tool -Wait -PassThru; if ($process.ExitCode) { exit $process.ExitCode }"
)]
fn a_loss_is_found_at_its_line_with_a_proved_fix(
    #[case] text: &str,
    #[case] via: &str,
    #[case] cause: &str,
    #[case] line: usize,
    #[case] fixed: &str,
) {
    let cell = cell(text, "tool", via, "nonzero", 1);
    let calls = json!([{ "line": line, "program": "tool" }]);
    assert_eq!(cell["findings"], json!([{ "cause": cause, "calls": calls }]));
    assert_eq!(cell["fix"]["text"], fixed);
}

#[test_with::executable(pwsh)]
#[rstest]
#[case::checked("tool build\nif ($LASTEXITCODE) { throw 'no build' }\ntool test")]
#[case::then_cmdlets("tool | Tee-Object log.txt; Write-Host done")]
#[case::preference("$PSNativeCommandUseErrorActionPreference = $true; tool build; tool test")]
#[case::gathered(
    "$bad = @(); foreach ($p in 'a', 'b') { tool $p; if (!$?) { $bad += $p } }; exit $bad.Count"
)]
fn a_sound_step_passes(#[case] text: &str) {
    assert_eq!(cell(text, "tool", "github-actions", "nonzero", 0)["status"], "pass");
}

#[test_with::executable(pwsh)]
#[test]
fn the_preference_does_not_cover_a_script() {
    let text = "$PSNativeCommandUseErrorActionPreference = $true; ./check.ps1 a; ./check.ps1 b";
    let cell = cell(text, "./check.ps1", "github-actions", "nonzero", 1);
    assert_eq!(cell["findings"][0]["cause"], "script-exit-skips-preference");
}

#[test_with::executable(pwsh)]
#[test]
fn an_exact_code_passes_a_host_that_dot_sources_the_step() {
    let cell = cell("tool a; tool b", "tool", "github-actions", "3", 1);
    assert!(cell["fix"]["text"].as_str().is_some_and(|fix| fix.contains("::Exit(3)")), "{cell}");
}
