//! The founding rows, with each shell started directly: a check that owes nothing to the harness.

use std::fs;
use std::process::{Command, Stdio};

use rstest::rstest;

// `test_with` decides at compile time, so these tests are compiled again when this changes.
const _: [Option<&str>; 2] = [option_env!("PATH"), option_env!("EXITPROOF_WINE")];

/// Runs `text` beside `exit2.js`, as the last argument and as `step.ps1`.
fn run(shell: &str, args: &[&str], text: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::copy("scripts/exit2.js", folder.path().join("exit2.js")).unwrap();
    fs::write(folder.path().join("step.ps1"), text).unwrap();
    let mut command = Command::new(installed(shell));
    command.args(args).arg(if args.contains(&"-File") { "step.ps1" } else { text });
    command.current_dir(&folder).stdin(Stdio::null());
    command.env_remove("PSModulePath").env_remove("BASH_ENV").env_remove("SHELLOPTS");
    // Files, because under Wine a helper process would hold a pipe open.
    let file = |name| fs::File::create(folder.path().join(name)).unwrap();
    let status = command.stdout(file("out")).stderr(file("err")).status().unwrap();
    let read = |name| {
        String::from_utf8_lossy(&fs::read(folder.path().join(name)).unwrap()).trim().to_owned()
    };
    assert_eq!(read("err").contains("blocked"), text.contains("exit2.js"), "{}", read("err"));
    (status.code().unwrap(), read("out"))
}

fn installed(shell: &str) -> std::path::PathBuf {
    let usual =
        std::env::var("ProgramFiles").map(|folder| format!(r"{folder}\PowerShell\7\{shell}.exe"));
    which::which(shell).or_else(|_| which::which(usual.unwrap_or_default())).unwrap()
}

/// The values for 5.1 are from about_PowerShell_exe and about_Language_Keywords.
const POWERSHELL_ROWS: [(&str, &str, i32, &str); 7] = [
    ("-Command", "node exit2.js", 1, ""),
    ("-Command", "node exit2.js; exit $LASTEXITCODE", 2, ""),
    ("-Command", "node exit2.js; Write-Output after", 0, "after"),
    ("-Command", "exit 2", 2, ""),
    ("-Command", "[Environment]::Exit(2)", 2, ""),
    ("-File", "node exit2.js", 0, ""),
    ("-File", "node exit2.js; exit $LASTEXITCODE", 2, ""),
];

fn assert_powershell_rows(shell: &str) {
    for (mode, text, code, printed) in POWERSHELL_ROWS {
        let args = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", mode];
        assert_eq!(run(shell, &args, text), (code, printed.to_owned()), "{mode} {text}");
    }
}

#[test_with::executable(node, pwsh)]
#[test]
fn pwsh() {
    assert_powershell_rows("pwsh");
}

/// Every Windows has 5.1, but Wine's is a stub.
#[cfg(windows)]
#[test_with::no_env(EXITPROOF_WINE)]
#[test_with::executable(node)]
#[test]
fn windows_powershell() {
    assert_powershell_rows("powershell");
}

#[rstest]
#[case(
    "& (Get-Process -Id $PID).Path -NoProfile -Command \"node exit2.js; exit $LASTEXITCODE\"; exit $LASTEXITCODE",
    0
)]
#[case(
    "& (Get-Process -Id $PID).Path -NoProfile -Command 'node exit2.js; exit $LASTEXITCODE'; exit $LASTEXITCODE",
    2
)]
#[case("no-such-guard; exit $LASTEXITCODE", 0)]
#[test_with::executable(node, pwsh)]
fn the_relay_in_pwsh(#[case] text: &str, #[case] code: i32) {
    assert_eq!(run("pwsh", &["-NoProfile", "-NonInteractive", "-Command"], text).0, code);
}

#[cfg(unix)]
#[rstest]
#[test_with::executable(node)]
#[case("node exit2.js", 2, "")]
#[case("false | tee gate.log && echo uploaded", 0, "uploaded")]
#[case("set -o pipefail; false | tee gate.log && echo uploaded", 1, "")]
fn bash(#[case] text: &str, #[case] code: i32, #[case] printed: &str) {
    assert_eq!(run("bash", &["-c"], text), (code, printed.to_owned()));
}
