//! Each construct keeps its meaning in a skeleton.

use super::{Bench, read};
use crate::script::Goal;

/// A step, the settings of its run, how it must end with no host around it, and the calls reached.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str, &str)] = &[
    ("a; b; exit $LASTEXITCODE", "0|1|3|", "ok", "f0 c1"),
    ("a; Write-Host x; exit $LASTEXITCODE", "0|1|3|", "exit 3", "f0"),
    ("a; if (-not $?) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("a; Write-Host x; if (-not $?) { exit 4 }", "0|1|3|", "ok", "f0"),
    ("a; $n = $env:N + 1; if (-not $?) { exit 4 }", "0|1|3|", "ok", "f0"),
    ("a; if ($env:CI -eq 'x' -and -not $?) { b; exit 4 }", "0|1|3|", "exit 4", "f0 c1"),
    ("a | Out-Null; if (!$?) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("a | b; exit $LASTEXITCODE", "0|1|3|", "ok", "f0 c1"),
    ("a && b || c", "0|1|3|", "ok", "f0 c2"),
    ("a || b", "||1|c0", "ok", "c0 c1"),
    ("a || exit 2", "0|1|3|", "ok", "f0"),
    ("a || $(exit 2)", "0|1|3|", "exit 2", "f0"),
    ("a; exit $LASTEXITCODE", "0|1|missing|", "ok", "f0"),
    ("try { a } catch { exit 2 }", "0|1|missing|", "exit 2", "f0"),
    ("try { a } catch [IO.IOException] { exit 2 } catch { exit 5 }", "0|1|missing|", "exit 5", "f0"),
    ("trap { exit 2 }; a; if ($LASTEXITCODE) { throw 'x' }", "0|1|3|", "exit 2", "f0"),
    ("try { a; exit $LASTEXITCODE } finally { b }", "0|1|3|", "exit 3", "f0 c1"),
    ("$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true; a; b", "0|1|3|", "threw", "f0"),
    ("$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true; ./a.ps1; b", "0|1|3|", "ok", "f0 c1"),
    ("./a.ps1; if (-not $?) { exit $LASTEXITCODE }", "0|1|3|", "exit 3", "f0"),
    ("a; if ($LASTEXITCODE) { Write-Error x }; b", "0|1|3|", "ok", "f0 c1"),
    ("a; if ($LASTEXITCODE) { Write-Error x -ErrorAction Stop }; b", "0|1|3|", "threw", "f0"),
    ("$ErrorActionPreference = [Management.Automation.ActionPreference]::Stop; Write-Error x; a", "|||", "threw", ""),
    ("$v = a; if (-not $v) { throw 'x' }", "0|1|3|", "threw", "f0"),
    ("$v = a; if (-not $v) { throw 'x' }", "|||", "ok", "c0"),
    ("$v = a; if ([string]::IsNullOrEmpty($v)) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("$v = a; if ($v -notmatch 'ok') { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("$v = a; if ($v -notmatch 'ok') { exit 4 }", "|||", "ok", "c0"),
    ("$ErrorActionPreference = 'Stop'; $v = (a).Trim()", "0|1|3|", "threw", "f0"),
    ("if ($IsWindows) { a } elseif (Test-Path x) { b } else { c }", "|||t0", "ok", "c1"),
    ("switch ($env:OS) { 'x' { a } 'y' { b } default { c } }", "|||", "ok", "c0"),
    ("switch ($env:OS) { 'x' { a } 'y' { b } default { c } }", "|||t0 t1", "ok", "c2"),
    ("a; switch ($LASTEXITCODE) { 0 { } 3 { exit 7 } default { exit 8 } }", "0|1|3|", "exit 7", "f0"),
    ("foreach ($f in Get-ChildItem) { a }; exit $LASTEXITCODE", "0|1|3|", "ok", "f0 c0"),
    ("Get-ChildItem | ForEach-Object { a }; exit $LASTEXITCODE", "0|2|3|", "exit 3", "c0 f0"),
    ("for ($i = 0; $i -lt 3; $i++) { a; if ($?) { break } }", "0|0|3|", "ok", "f0 f0 f0"),
    ("1..3 | % { a }", "|||", "ok", "c0 c0 c0"),
    ("while (Test-Path x) { a }", "|||", "ok", "c0 c0"),
    ("$n = 0; do { $n += 1; a } until ($LASTEXITCODE -eq 0 -or $n -ge 2)", "0|0|3|", "ok", "f0 f0"),
    (":outer foreach ($i in 1, 2) { foreach ($j in 1, 2) { a; continue outer } }", "|||", "ok", "c0 c0"),
    ("$bad = @(); foreach ($p in $args) { a; if (!$?) { $bad += $p } }; exit $bad.Count", "0|0|3|", "exit 2", "f0 f0"),
    ("$bad = [Collections.Generic.List[string]]::new(); a; if (!$?) { $bad.Add(\"a $x\") }; if ($bad.Count -gt 0) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("$bad = New-Object Collections.ArrayList; a; if (!$?) { [void]$bad.Add('a') }; if ($bad) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("$why = ''; a; if (!$?) { $why = \"bad $x\" }; if ($why) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("$r = @{}; a; $r['a'] = $LASTEXITCODE; b; if ($r.Values -ne 0) { exit $r.a }", "0|1|3|", "exit 3", "f0 c1"),
    ("function Run { a | Out-Host; [pscustomobject]@{ Code = $LASTEXITCODE } }; exit (Run).Code", "0|1|3|", "exit 3", "f0"),
    ("$worst = 0; a; $worst = [Math]::Max($worst, $LASTEXITCODE); b; exit $worst", "0|1|3|", "exit 3", "f0 c1"),
    ("function exec([scriptblock] $c) { & $c; if ($LASTEXITCODE) { throw 'x' } }; exec { a }; exec { b }", "0|1|3|", "threw", "f0"),
    ("function Go($exe, [switch] $Soft) { & $exe; if (!$Soft) { exit $LASTEXITCODE } }; Go a -Soft; Go b", "0|0|3|", "exit 3", "f0 f0"),
    ("function Check { $script:code = $LASTEXITCODE }; a; Check; b; exit $code", "0|1|3|", "exit 3", "f0 c1"),
    ("& { a }; if (!$?) { exit 4 }", "0|1|3|", "ok", "f0"),
    ("Invoke-Command { a }; exit $LASTEXITCODE", "0|1|3|", "exit 3", "f0"),
    ("Invoke-Expression 'a ''x''; b'; exit $LASTEXITCODE", "1|1|3|", "exit 3", "c0 f1"),
    ("Write-Host \"at $(a)\"; exit $LASTEXITCODE", "0|1|3|", "exit 3", "f0"),
    ("a (b); exit $LASTEXITCODE", "1|1|3|", "ok", "f1 c0"),
    ("Start-Process a -Wait; exit $LASTEXITCODE", "0|1|3|", "ok", "f0"),
    ("$p = Start-Process a -Wait -PassThru; exit $p.ExitCode", "0|1|3|", "exit 3", "f0"),
    ("$p = Start-Process a -PassThru; $p.WaitForExit(); exit $p.ExitCode", "0|1|3|", "exit 3", "f0"),
    ("$p = Start-Process a -PassThru; $p | Wait-Process; exit $p.ExitCode", "0|1|3|", "exit 3", "f0"),
    ("pwsh -Command 'a; exit $LASTEXITCODE'; exit $LASTEXITCODE", "0|1|3|", "exit 3", "f0"),
    ("pwsh -c 'a'; exit $LASTEXITCODE", "0|1|3|", "exit 1", "f0"),
    ("a; exit $proc.ExitCode", "0|1|3|", "ok", "f0"),
    ("$ErrorActionPreference = 'Stop'; Set-StrictMode -Version Latest; a; exit $proc.ExitCode", "0|1|3|", "threw", "f0"),
    ("param($Fast) if ($Fast) { a } else { b }", "|||t0", "ok", "c1"),
    ("$ErrorActionPreference = 'Stop'; $v = a; Join-Path $v x", "0|1|3|", "threw", "f0"),
    ("$ErrorActionPreference = 'Stop'; Set-StrictMode -Version 2; $v = if (Test-Path variable:v) { $v }; a", "|||", "ok", "c0"),
    ("1, 2 | ForEach-Object -Process { a } -End { b }", "|||", "ok", "c0 c0 c1"),
    ("function Retry($it) { & $it }; Retry({ a })", "|||", "ok", "c0"),
    ("function F { [void]$list.Add(1); [Console]::WriteLine(1); a | Out-Null; $LASTEXITCODE }; exit (F)", "0|1|3|", "exit 3", "f0"),
    ("for ($i = 0; $i -lt 1000; $i++) { Write-Host $i }; a", "|||", "ok", "c0"),
    ("a; if ($env:CI -eq 'x') { if (-not $?) { exit 4 } }", "0|1|3|", "exit 4", "f0"),
    ("$n = 1; $n += a; if (-not $?) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("$v = @(a); if (-not $?) { exit 4 }", "0|1|3|", "exit 4", "f0"),
    ("a; 1..2 | % { if (-not $?) { exit 4 } }", "0|1|3|", "exit 4", "f0"),
    ("Invoke-Build; if ($LASTEXITCODE -ne 0) { throw 'x' }", "|||", "ok", ""),
];

#[test_with::executable(pwsh)]
#[test]
fn each_construct_ends_as_the_step_would() {
    let texts: Vec<_> = ROWS.iter().map(|row| row.0).collect();
    let scripts = read(&texts, Goal::default());
    let mut bench = Bench::new();
    for (script, row) in scripts.iter().zip(ROWS) {
        bench.add_skeleton(&script.skeleton, |text| format!("{text}; exit 0"), row.1);
    }
    let mut wrong = Vec::new();
    for ((ran, script), (text, settings, ending, calls)) in
        bench.run().iter().zip(&scripts).zip(ROWS)
    {
        let reached = ran.events.iter().filter(|event| !event.starts_with('t'));
        let reached: Vec<_> = reached.map(|event| event.replace(' ', "")).collect();
        if ran.ending != *ending || reached.join(" ") != *calls {
            wrong.push(format!("{text}\n  {settings} {ran:?}\n  {}", script.skeleton.text));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test_with::executable(pwsh)]
#[test]
fn a_skeleton_can_end_its_process() {
    let rows = [
        ("a; [Environment]::Exit($LASTEXITCODE)", 3, "f 0\n"),
        ("a; $host.SetShouldExit($LASTEXITCODE)", 3, "f 0\n"),
        ("$s = 'x'; while ($true) { $s += $s }", 1, "endless\n"),
    ];
    for (script, (text, code, events)) in
        read(&rows.map(|row| row.0), Goal::default()).iter().zip(rows)
    {
        let mut bench = Bench::new();
        bench.add_skeleton(&script.skeleton, str::to_owned, "");
        let folder = bench.folder.path();
        let run = duct::cmd!(
            which::which("pwsh").unwrap(),
            "-NoProfile",
            "-Command",
            &script.skeleton.text
        );
        let run = run
            .dir(folder)
            .env("PATH", folder)
            .env("EXITPROOF_CALL", "0")
            .env("EXITPROOF_FAULT", "3");
        assert_eq!(run.unchecked().run().unwrap().status.code(), Some(code), "{text}");
        assert_eq!(std::fs::read_to_string(folder.join("events")).unwrap(), events, "{text}");
    }
}
