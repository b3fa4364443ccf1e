//! What the gates pass to a checker, and how they end.

use std::time::Duration;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, assert_has, source};

/// Each way to start a gate.
#[derive(Clone, Copy, Debug)]
enum Gate {
    Sh,
    File,
    Command,
}

/// Runs a gate with `arguments`, which sh and PowerShell must read alike.
fn run(project: &Project, gate: Gate, arguments: &str, input: &[u8]) -> Assert {
    let (program, text) = match gate {
        Gate::Sh => ("sh", format!(r#"sh "$GATE.sh" {arguments}"#)),
        Gate::File => ("sh", format!(r#"pwsh -NoProfile -File "$GATE.ps1" {arguments}"#)),
        Gate::Command => ("pwsh", format!(r#"& "$env:GATE.ps1" {arguments}; exit $LASTEXITCODE"#)),
    };
    start(project, program, &text).write_stdin(input).assert().stdout("")
}

fn start(project: &Project, shell: &str, text: &str) -> Command {
    let mut command = Command::from_std(project.program(shell));
    if shell == "pwsh" {
        command.arg("-NoProfile");
    }
    command.args(["-c", text]).env("GATE", source("scripts/gate")).env_remove("GATE_LOG");
    command.timeout(Duration::from_secs(300));
    command
}

#[test_with::executable(pwsh)]
#[rstest]
fn a_program_gets_its_arguments_and_input(
    #[values(Gate::Sh, Gate::File, Gate::Command)] gate: Gate,
) {
    let project = Project::new();
    project.script("my check", "#!/bin/sh\nprintf '<%s>' \"$@\"; cat >input\n");
    let arguments = r#"'./my check' -Strict -Name:value --out=C:/x '' 'a b' 'q"r\' 'a b\' '*' '--' 007 1.10 -T:true 한"#;
    let input = b"one\r\n\xff two";
    run(&project, gate, arguments, input).success();
    let seen =
        r#"<-Strict><-Name:value><--out=C:/x><><a b><q"r\><a b\><*><--><007><1.10><-T:true><한>"#;
    assert_has(&project.read("gate.log"), &[seen]);
    assert_eq!(std::fs::read(project.path("input")).unwrap(), input);
}

const PRINTS_PARAMETERS: &str = r#"
param([switch] $Strict, [switch] $Fast = $true, [string] $Name, [string[]] $Path)
"$Strict|$Fast|$Name|$($Path -join '+')|$($args -join '+')"
exit 0
"#;

#[test_with::executable(pwsh)]
#[rstest]
#[case(Gate::File, "-Strict -Fast:'$false' -Name:'C:/a b' -Path ''", "True|False|C:/a b||")]
#[case(
    Gate::File,
    r#"--strict --fast:false --out=C:/x "it's ’" '' '$(x);'"#,
    "True|False|--out=C:/x|it's ’|+$(x);"
)]
#[case(Gate::Command, "-Strict -Fast:$false -Name:'C:/a b' -Path a,b", "True|False|C:/a b|a+b|")]
#[case(
    Gate::Command,
    "-Name 1.10 '-Strict' --out=C:/x '' 'a b'",
    "False|True|1.10|-Strict|--out=C:/x++a b"
)]
fn a_script_gets_its_parameters(#[case] gate: Gate, #[case] arguments: &str, #[case] seen: &str) {
    let project = Project::new();
    project.write("check [1].ps1", PRINTS_PARAMETERS);
    run(&project, gate, &format!("'./check [1].ps1' {arguments}"), b"").success();
    assert_has(&project.read("gate.log"), &[&format!("\n{seen}\n")]);
}

#[test_with::executable(pwsh)]
#[rstest]
#[case::variable("$input; exit 1")]
#[case::console("[Console]::In.ReadToEnd(); exit 1")]
#[case::program("cat; exit 1")]
#[case::process_block("process { $_ } end { exit 1 }")]
#[case::parameter("param([Parameter(ValueFromPipeline)] $Line) process { $Line } end { exit 1 }")]
fn a_script_gets_its_input(#[case] script: &str, #[values(Gate::File, Gate::Command)] gate: Gate) {
    let project = Project::new();
    project.write("check.ps1", script);
    let ran = run(&project, gate, "./check.ps1", "one\n둘\n".as_bytes());
    ran.code(2).stderr("one\n둘\ngate: blocked: ./check.ps1 said no\n");
}

#[test_with::executable(pwsh)]
#[rstest]
#[case::script("'one', '둘' | & \"$env:GATE.ps1\" ./check.ps1", "passed\none\n둘\n")]
#[case::program("'one', '둘' | & \"$env:GATE.ps1\" cat", "passed\none\n둘\n")]
#[case::nothing("@() | & \"$env:GATE.ps1\" wc -c", "0\n")]
#[case::unread("1..50000 | & \"$env:GATE.ps1\" true", "true passed")]
fn a_pipe_within_powershell_reaches_the_checker(#[case] text: &str, #[case] logged: &str) {
    let project = Project::new();
    project.write("check.ps1", "$input; exit 0");
    let text = format!("Set-StrictMode -Version Latest; {text}; exit $LASTEXITCODE");
    start(&project, "pwsh", &text).write_stdin("not this").assert().success().stdout("");
    assert_has(&project.read("gate.log"), &[logged]);
}

#[test_with::executable(pwsh)]
#[rstest]
#[case::throws("throw 'boom'", "boom")]
#[case::does_not_parse("if ( {; exit 0", "gate: blocked")]
#[case::cmdlet_fails("Get-Content absent.txt; exit 0", "absent.txt")]
#[case::program_missing("no-such-program; exit 0", "no-such-program")]
#[case::program_fails("sh -c 'exit 3'; 'done'", "crashed with 3")]
#[case::empty("", "without an exit code")]
#[case::breaks("sh -c 'exit 0'; break", "crashed")]
#[case::interrupted("sh -c 'kill -INT $PPID'; Start-Sleep 60; exit 0", "crashed")]
#[case::wraps_to_zero("exit 256", "256")]
#[case::ends_the_process("[Environment]::Exit(1)", "said no")]
#[case::tells_the_host("$Host.SetShouldExit(1); exit", "said no")]
#[case::lacks_a_parameter("param([Parameter(Mandatory)] $Path) exit 0", "Path")]
#[case::needs_more("#Requires -Version 99\nexit 0", "gate: blocked")]
#[case::prints("Write-Host a; Write-Warning b; [Console]::WriteLine('{}'); exit 1", "{}")]
fn a_script_that_does_not_pass_blocks(#[case] script: &str, #[case] reason: &str) {
    let project = Project::new();
    project.write("check.ps1", script);
    run(&project, Gate::File, "./check.ps1", b"").code(2).stderr(contains(reason));
}

#[test_with::executable(pwsh)]
#[rstest]
#[case::warns("Write-Error note; Write-Host note; sh -c 'echo note >&2; exit 1'; exit 0")]
#[case::handles_errors(
    "Get-Item absent -ErrorAction SilentlyContinue; try { throw } catch {}; exit 0"
)]
#[case::ends_with_a_program("sh -c 'exit 0'")]
#[case::advanced("[CmdletBinding()] param() process { exit 0 }")]
fn a_script_that_passes_is_silent(#[case] script: &str) {
    let project = Project::new();
    project.write("check.ps1", script);
    run(&project, Gate::File, "./check.ps1", b"unread\n").success().stderr("");
}

#[test_with::executable(pwsh)]
#[rstest]
fn a_file_that_cannot_run_blocks(#[values(Gate::Sh, Gate::File)] gate: Gate) {
    let project = Project::new();
    project.write("check", "#!/bin/sh\nexit 0\n");
    run(&project, gate, "./check", b"").code(2).stderr(contains("could not be started"));
}

#[test_with::executable(pwsh)]
#[rstest]
fn an_interrupted_gate_blocks(#[values(Gate::Sh, Gate::File, Gate::Command)] gate: Gate) {
    let project = Project::new();
    project.script("check", "#!/bin/sh\nkill -INT $PPID; sleep 2; exit 1\n");
    run(&project, gate, "./check", b"").code(2).stderr(contains("gate: blocked"));
}

#[test]
fn errexit_does_not_end_the_gate_early() {
    let project = Project::new();
    let ran = start(&project, "sh", r#"sh -e "$GATE.sh" false"#).assert();
    ran.code(2).stdout("").stderr(contains("said no"));
}
