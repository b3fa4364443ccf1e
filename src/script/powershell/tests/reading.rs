//! What is read from a step without running its skeleton.

use super::{parse, read};
use crate::script::{Goal, Purpose, Script};

fn check<T: PartialEq + std::fmt::Debug>(rows: &[(&str, T)], found: impl Fn(&str, &Script) -> T) {
    let texts: Vec<_> = rows.iter().map(|row| row.0).collect();
    for (script, (text, wanted)) in read(&texts, Goal::default()).iter().zip(rows) {
        assert_eq!(&found(text, script), wanted, "{text}");
    }
}

#[test_with::executable(pwsh)]
#[test]
fn programs_are_told_from_cmdlets_and_freed_of_wrappers() {
    let rows = [
        (
            "docker-compose up; clang-format -i x; update-alternatives --all",
            "docker-compose up; clang-format -i x; update-alternatives --all",
        ),
        (
            "get-childitem; ls; echo x; Ensure-Folder; Microsoft.PowerShell.Utility\\Write-Host x; D:",
            "",
        ),
        ("function git { }; git status; git.exe status", "git.exe status"),
        (". ./lib.ps1; LogError x; MSBuild x", "./lib.ps1; MSBuild x"),
        ("dotnet build --configuration 'Using it'", "dotnet build --configuration Using it"),
        ("cmd /c \"npm test\"; sudo -E make; pwsh -File x.ps1 -A", "npm test; make; x.ps1 -A"),
        ("Start-Process -Wait -FilePath msiexec -ArgumentList '/i x', '/qn'", "msiexec /i x /qn"),
        ("$exe = (Get-Command msbuild).Source; & $exe x", "msbuild x"),
    ];
    check(&rows.map(|(text, words)| (text, words.to_owned())), |_, script| {
        let calls =
            script.calls.iter().map(|call| call.words.iter().map(|word| word.text.as_str()));
        calls.map(|words| words.collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("; ")
    });
}

#[test_with::executable(pwsh)]
#[test]
fn each_call_has_its_purpose() {
    let rows = [
        ("a | Out-Null", Purpose::Work),
        ("$null = a", Purpose::Work),
        ("$v = a", Purpose::Value),
        ("Set-Location (a)", Purpose::Value),
        ("Write-Host \"at $(a)\"", Purpose::Display),
        ("\"v=$(a)\" >> $env:GITHUB_OUTPUT", Purpose::Export),
        ("$v = a; \"v=$v\" | Out-File $env:GITHUB_ENV", Purpose::Export),
    ];
    check(&rows, |_, script| script.calls[0].purpose);
}

#[test_with::executable(pwsh)]
#[test]
fn calls_whose_failure_opens_more_are_listed() {
    let rows = [
        ("a || b; c || Write-Host x", vec![0]),
        ("a; if (!$?) { b }; c; if ($LASTEXITCODE) { exit 1 }", vec![0]),
        ("a; $code = $LASTEXITCODE; if ($code) { b }", vec![0]),
        ("a; if ($?) { return }; b", vec![0]),
    ];
    check(&rows, |_, script| script.skeleton.tested.clone());
}

#[test_with::executable(pwsh)]
#[test]
fn what_is_not_followed_is_named() {
    let rows = [
        ("Invoke-Expression $code", "Invoke-Expression $code"),
        ("exec { a }", "{ a }"),
        ("Start-Job { a }", "{ a }"),
        ("1 | % -Parallel { a }", "{ a }"),
        ("Invoke-Command -ComputerName x { a }", "{ a }"),
        ("class C { M() { a } }", "class C { M() { a } }"),
        ("[Diagnostics.Process]::Start('a')", "[Diagnostics.Process]::Start('a')"),
        (" 1 | % -InputObject (b) { }", "b"),
        ("function F([scriptblock] $it) { }; $it = 'a'; & $it", "$it"),
        ("pwsh -File x.ps1 Release", ""),
        ("cmd /c 'a & b'", "cmd /c 'a & b'"),
        ("Get-ChildItem | Sort-Object { $_.Name }", ""),
    ];
    check(&rows.map(|(text, part)| (text, part.to_owned())), |text, script| {
        script.opaque.iter().map(|opaque| &text[opaque.span.clone()]).collect()
    });
}

#[test_with::executable(pwsh)]
#[test]
fn steps_with_the_same_control_flow_share_a_skeleton() {
    let texts = [
        "$x = 'one'; cargo test --all; Write-Host done; if ($LASTEXITCODE) { throw 'no' }",
        "\u{feff}$Other = 'two'\r\nnpm ci\r\nSet-Location web\r\nif ($lastexitcode) { throw \"é\" }",
    ];
    let scripts = read(&texts, Goal::default());
    assert_eq!(scripts[0].skeleton, scripts[1].skeleton);
    assert_eq!(&texts[1][scripts[1].calls[0].span.clone()], "npm ci");
}

#[test_with::executable(pwsh)]
#[test]
fn a_bad_text_is_refused_and_the_others_are_read() {
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    let blocks = format!("{}a{}", "if (1) { ".repeat(90), "}".repeat(90));
    let chain = format!("1{}", "+$a".repeat(200_000));
    let texts = ["'é𝄞'; if (", &nested(100), &nested(100_000), &chain, &nested(60), &blocks, ""];
    let scripts = parse(&texts, Goal::default());
    let is_read: Vec<_> = scripts.iter().map(Result::is_ok).collect();
    assert_eq!(is_read, [false, false, false, false, true, true, true]);
    assert_eq!(scripts[0].as_ref().unwrap_err().offset, texts[0].len());
}
