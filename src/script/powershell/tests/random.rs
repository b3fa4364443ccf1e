//! A random script ends as its skeleton does, whichever call fails.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{Bench, as_github, read};
use crate::script::Goal;

const SCRIPTS: usize = 30;

/// `CALL` becomes a call of a stub.
#[rustfmt::skip]
const SIMPLE: &[&str] = &[
    "CALL", "CALL", "CALL", "$v = CALL", "CALL | Out-Null", "CALL | CALL", "CALL && CALL", "CALL || CALL",
    "(CALL)", "$null = @(CALL)", "Write-Host \"x $(CALL)\"", "$h.out = CALL", "CALL || Write-Host x",
    "CALL; if (-not $?) { exit 5 }", "CALL; if ($LASTEXITCODE) { throw 'x' }", "$v = CALL; if (-not $v) { exit 6 }",
    "CALL; $n += $LASTEXITCODE", "CALL; if ($n -lt 9 -and -not $?) { $bad += 'x' }", "CALL; $ok = $ok -and $?",
    "Write-Host x", "$n++", "$s = 'x'", "Write-Error x", "if (-not $?) { exit 7 }", "if (-not $ok) { exit 8 }",
    "if ($bad.Count -gt 0) { exit $bad.Count }", "if ($n -gt 2) { exit $n }", "$global:LASTEXITCODE = 0",
    "$list.Add($LASTEXITCODE) | Out-Null", "[void]$list.Add('x')", "if ($list.Count -gt 1) { exit 9 }",
    "$h.code = $LASTEXITCODE", "if ($h['code']) { exit $h.code }", "exit [int](-not $?)", "echo x", "\"at $(CALL)\"",
    "CALL > $null", "CALL 2>&1 | Tee-Object -Variable log", "$v = if ($?) { CALL } else { 'x' }", "@(CALL)", "$(CALL)",
    "iex 'CALL'", "[string]$v = CALL", "$v = [string](CALL)", "$n = [Math]::Max($n, [int]$LASTEXITCODE)", "Set-Location .",
    "$ErrorActionPreference = 'Continue'", "$PSNativeCommandUseErrorActionPreference = $true",
];

/// `BODY` and `OTHER` become lists of statements.
#[rustfmt::skip]
const COMPOUND: &[&str] = &[
    "if ($?) { BODY } else { OTHER }", "if ($LASTEXITCODE -eq 0) { BODY } else { OTHER }",
    "try { BODY } catch { OTHER }", "try { BODY } finally { Write-Host x }", "& { BODY }", ". { BODY }",
    "foreach ($i in 1, 2) { BODY }", "1..2 | ForEach-Object { BODY }", "$null = $(BODY)",
    "function FUNCTION { BODY }; FUNCTION", "Invoke-Command { BODY }", "& { trap { continue }; BODY }",
    "for ($k = 0; $k -lt 2; $k++) { BODY }", "do { BODY } while ($false)", "if ($ok -and -not $?) { BODY }",
    "$block = { BODY }; & $block", "function FUNCTION([scriptblock] $do) { & $do }; FUNCTION { BODY }",
    "switch ($n) { 0 { BODY } default { OTHER } }",
];

/// It follows the protocol, for a fault on every pass.
const STUB: &str = r#"#!/bin/sh
[ "$1" = "$EXITPROOF_CALL" ] && { echo "f $1" >>events; exit 3; }
echo "c $1" >>events; echo out
"#;

fn statements() -> impl Strategy<Value = String> {
    let list = |one: BoxedStrategy<String>| {
        prop::collection::vec(one, 1..4).prop_map(|all| all.join("; "))
    };
    let one = select(SIMPLE).prop_map(str::to_owned).prop_recursive(2, 6, 2, move |inner| {
        (select(COMPOUND), list(inner.clone()), list(inner)).prop_map(|(shape, body, other)| {
            let name = format!("Use-It{}", body.len());
            shape.replace("FUNCTION", &name).replace("OTHER", &other).replace("BODY", &body)
        })
    });
    list(one.boxed())
}

fn numbered(shape: &str) -> String {
    let mut parts = shape.split("CALL");
    let start = format!(
        "$n = 0; $ok = $true; $bad = @(); $h = @{{}}; $list = [Collections.ArrayList]::new(); {}",
        parts.next().unwrap()
    );
    parts.enumerate().fold(start, |text, (number, part)| format!("{text}stub {number}{part}"))
}

#[test_with::executable(pwsh)]
#[test]
fn a_skeleton_ends_as_its_script_does() {
    let mut runner = TestRunner::new(crate::seeded());
    let shapes = std::iter::repeat_with(|| statements().new_tree(&mut runner).unwrap().current());
    let shapes = shapes.filter(|shape| (1..=4).contains(&shape.matches("CALL").count()));
    let texts: Vec<_> = shapes.take(SCRIPTS).map(|shape| numbered(&shape)).collect();
    let scripts = read(&texts.iter().map(String::as_str).collect::<Vec<_>>(), Goal::default());
    let mut bench = Bench::new();
    bench.write("stub", STUB);
    let mut tried = Vec::new();
    for (text, script) in texts.iter().zip(&scripts) {
        // No call has the last number, so that run is the control.
        for call in 0..=script.calls.len() {
            let settings = format!("{call}|0|3|");
            bench.add(&as_github(text), &settings);
            bench.add_skeleton(&script.skeleton, as_github, &settings);
            tried.push((text, call, &script.skeleton.text));
        }
    }
    let mut ran = bench.run();
    for ran in &mut ran {
        ran.events.retain(|event| !event.starts_with('t'));
        // The programs of a pipeline start together.
        ran.events.sort();
    }
    for (pair, (text, call, skeleton)) in ran.chunks(2).zip(tried) {
        assert_eq!(pair[0], pair[1], "call {call} of\n{text}\n{skeleton}");
    }
    let passed = ran.iter().filter(|ran| ran.ending == "ok").count();
    assert!((ran.len() / 5..ran.len() * 4 / 5).contains(&passed), "{passed} of {}", ran.len());
}
