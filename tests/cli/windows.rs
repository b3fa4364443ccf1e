//! What only Windows has. `tools/test-windows` runs these under Wine.

use std::io::Read;
use std::net::TcpListener;
use std::time::Duration;

use predicates::str::contains;
use rstest::rstest;
use serde_json::json;

use crate::project::{BINARY, Project, SHELL, case};

/// cmd's launches, on whichever cmd this system has. It tests quoting, not cmd's own behaviour.
const ANY_CMD: &str = r#"
[[shell]]
name = "any-cmd"
dialect = "cmd"
args = ["/d"]
version = "echo 1& exit {code}"
windows.paths = ['%SystemRoot%\System32\cmd.exe']
"#;

#[rstest]
fn a_code_has_32_bits_in_any_spelling(#[values("-196608", "4294770688", "0xFFFD0000")] code: &str) {
    let run = format!("exitwith '{code}'; exit $LASTEXITCODE");
    assert_eq!(
        Project::with(case("a", &run, &format!("expect = {code}"))).cell(0)["code"],
        -196_608
    );
}

#[rstest]
#[case::after_its_shell_exits("exit 2", "", 0)]
#[case::after_a_timeout("exitwith 0 --sleep 600", "timeout = 30", 1)]
#[test_with::executable(node)]
fn a_child_is_swept(#[case] then: &str, #[case] rest: &str, #[case] status: i32) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let child = format!(
        "require('net').connect({port}, '127.0.0.1', () => require('fs').writeFileSync('up', '')); setTimeout(process.exit, 120000)"
    );
    let run = format!(
        "Start-Process node child.js -NoNewWindow; while (-not (Test-Path up)) {{ Start-Sleep -Milliseconds 50 }}; {then}"
    );
    Project::with(case(
        "a",
        &run,
        &format!("files.'child.js' = {}\n{rest}\nexpect = 2", json!(child)),
    ))
    .run(&[])
    .code(status);

    listener.set_nonblocking(true).unwrap();
    let (mut connection, _) = listener.accept().expect("the child never connected");
    connection.set_nonblocking(false).unwrap();
    connection.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    let end = connection.read(&mut [0]).map_err(|error| error.kind());
    assert!(
        matches!(end, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)),
        "the child is alive: {end:?}"
    );
}

#[rstest]
#[case("command", r#"a \ $b 한글 & | <c>"#)]
#[case("file", r#"a \ $b & | <c>"#)]
fn cmd_gets_its_quotes_as_they_are(#[case] via: &str, #[case] string: &str) {
    let run = json!(format!("exitwith 7 --out \"{string}\""));
    let case = format!(
        "[[case]]\nid = 'a'\nvia = '{via}'\nrun = {run}\nstdout.has = {}\nexpect = 7",
        json!(format!("{string}\n"))
    );
    Project::with(ANY_CMD.to_owned() + &case).run(&["--shell", "any-cmd"]).success();
}

#[rstest]
#[case("command", "exit 0\nexit 2", "first line")]
#[case("file", "echo 한글", "code page")]
fn a_text_that_cmd_would_damage_is_an_error(
    #[case] via: &str,
    #[case] text: &str,
    #[case] why: &str,
) {
    let case = format!("[[case]]\nid = 'a'\nvia = '{via}'\nrun = {}\nexpect = 0", json!(text));
    Project::with(ANY_CMD.to_owned() + &case)
        .run(&["--shell", "any-cmd"])
        .code(2)
        .stdout(contains(why));
}

#[test]
fn the_wsl_launcher_is_never_taken_for_bash() {
    let project = Project::new();
    let launcher = project.write(r"Microsoft\WindowsApps\bash.exe", std::fs::read(BINARY).unwrap());
    let shells = |shell: &str| {
        let mut command = project.command(&["shells", "--format", "json", "--shell", shell]);
        command
            .env("LOCALAPPDATA", project.path(""))
            .env("PATH", launcher.parent().unwrap())
            .env("ProgramFiles", project.path(""));
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    assert!(!shells("bash").contains("WindowsApps"));
    assert!(shells(&format!("bash={}", launcher.display())).contains("launcher of WSL"));
}

#[test]
fn the_module_path_of_pwsh_is_not_passed_on() {
    let project = Project::with(case(
        "a",
        "if ($env:PSModulePath -notmatch 'from-pwsh' -and $env:SystemRoot -and $env:PATHEXT) { exit 7 }",
        "expect = 7",
    ));
    project.command(&[]).env("PSModulePath", r"C:\from-pwsh").assert().success();
}

#[test]
fn a_powershell_hook_is_launched_and_judged() {
    let project = Project::new();
    let handler = json!({ "type": "command", "shell": "powershell", "command": "exitwith 2" });
    project.write(
        ".claude/settings.json",
        json!({ "hooks": { "PreToolUse": [{ "hooks": [handler] }] } }).to_string(),
    );
    let code = |host| {
        project.json(&["hook", "--tool", "Write", "--host", host], 0)["handlers"][0]["outcome"]["code"].clone()
    };
    assert_eq!([code("claude-code@2.1.303"), code("claude-code@2.1.309")], [1, 2]);
}

#[rstest]
#[case("powershell", "asked to exit")]
#[case("cmd", "Wine's imitation")]
#[test_with::env(EXITPROOF_WINE)]
fn wines_own_shells_are_refused(#[case] shell: &str, #[case] why: &str) {
    let project = Project::with("[[case]]\nid = 'a'\nrun = 'exit 0'\nexpect = 0");
    project.run(&["record", "--shell", shell]).code(2).stderr(contains(why));
    let record = project.json(&[], 0);
    assert!(
        record["cells"].as_array().unwrap().iter().all(|cell| cell["shell"] != shell),
        "{record}"
    );
    assert_eq!(record["wine"], true);
}

#[test_with::env(EXITPROOF_WINE)]
#[test]
fn nothing_is_blessed_under_wine() {
    Project::with(case("a", "exit 2", ""))
        .run(&["bless", "--shell", *SHELL])
        .code(2)
        .stderr(contains("no evidence"));
}

#[test]
fn the_next_cell_finds_its_temporary_folder_empty() {
    let look = "if (-not (Test-Path $env:TEMP/left) -and $env:TMP -eq $env:TEMP) { exit 7 }";
    let matrix = case("first", "Set-Content $env:TEMP/left a", "expect = 0")
        + &case("second", look, "expect = 7");
    Project::with(matrix).run(&["--jobs", "1"]).success();
}

#[rstest]
#[case("exitwith 0", 0)]
#[case("Start-Process exitwith '0 --sleep 600' -NoNewWindow; exitwith 0", 2)]
fn output_is_cut_off_only_by_a_child_that_holds_it(#[case] run: &str, #[case] status: i32) {
    Project::with(case("a", run, "stdout.lacks = 'late'\nexpect = 0")).run(&[]).code(status);
}

#[rstest]
fn a_stub_runs(#[values("guard", "./tools/guard", "./tools/guard.cmd", "./guard.ps1")] name: &str) {
    let run = format!("{name} a; exit $LASTEXITCODE");
    Project::with(case("a", &run, &format!("stubs.'{name}' = 7\nexpect = 7"))).run(&[]).success();
}
