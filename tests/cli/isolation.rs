//! Cells cannot change each other, exitproof, or the job that runs them.

use std::fs;

use rstest::rstest;
use serde_json::json;

use crate::project::{BINARY, Project, assert_has, case};

#[rstest]
#[case(r#"rm "$(command -v exitwith)""#)]
#[case(r#"chmod -x "$(command -v exitwith)""#)]
#[case(r#"echo 'exit 0' > "$(command -v exitwith)""#)]
#[case(r#"p=$(command -v exitwith); cp "$p" "${p%/*}/left""#)]
#[case(r#"touch "$TMPDIR/left" left"#)]
#[case(r#"mkdir -p "$TMPDIR/left/in"; chmod 0 "$TMPDIR/left""#)]
#[case(r#"rmdir "$TMPDIR""#)]
#[case(r#"rmdir "$TMPDIR"; ln -s "$PROJECT" "$TMPDIR""#)]
#[case("touch ../left")]
#[case("chmod 500 .")]
#[case("rm -rf ../*")]
fn the_next_cell_finds_nothing_of(#[case] damage: &str) {
    let look = r#"[ -z "$(ls -A . 2>&1; ls -A "$TMPDIR" 2>&1; command -v left)" ] &&
        [ ! -e ../left ] && [[ $(ls -ld .) == drwx* ]] && exitwith 2"#;
    let project = Project::with(
        case("first", damage, "probe = false\nexpect = 0") + &case("second", look, "expect = 2"),
    );
    project.command(&["--jobs", "1"]).env("PROJECT", project.path("")).assert().success();
    assert!(project.path("matrix.toml").exists());
}

#[rstest]
#[case(r#"chmod -x "$(command -v one)""#)]
#[case(r#"echo 'exit 0' > "$(command -v one)""#)]
#[case("rm -rf ./* ./.[!.]*")]
fn damage_to_a_stub_reaches_no_other_program(#[case] damage: &str) {
    let text = format!("{damage}; exitwith 0 && two");
    let project = Project::with(case("a", &text, "stubs = { one = 0, two = 2 }\nexpect = 2"));
    let state = || fs::metadata(BINARY).map(|it| (it.permissions(), it.len())).unwrap();
    let before = state();
    project.run(&[]).success();
    assert_eq!(state(), before);
}

/// The real `uname` would exit with 0.
#[rstest]
#[case("env -i uname", "")]
#[case("env - A=b sh -c uname", "")]
#[case("env -u PATH uname", "")]
#[case("env -iuA PATH=/usr/bin:/bin uname", "")]
#[case("PATH=/usr/bin:/bin bash -c uname", "")]
#[case("HOME=$PWD bash -lc uname", "files.'.bash_profile' = 'PATH=/usr/bin:/bin'")]
#[case("uname", "env.PATH = '/usr/bin:/bin'")]
#[case("own", "env.BASH_ENV = './rc'\nfiles.rc = 'own() { uname; }'")]
fn a_stub_stays_a_stub(#[case] text: &str, #[case] rest: &str) {
    Project::with(case("a", text, &format!("{rest}\nstubs.uname = 7\nexpect = 7")))
        .run(&[])
        .success();
}

/// A launcher such as Git Bash's, which puts its own folders in front.
fn launcher(project: &Project, shell: &str) -> String {
    let real = which::which(shell).unwrap();
    let text = format!("#!/bin/sh\nPATH=/usr/bin:/bin:$PATH exec '{}' \"$@\"\n", real.display());
    format!("{shell}={}", project.script(&format!("launcher/{shell}"), &text))
}

#[test]
fn a_stub_comes_before_the_folders_of_a_launcher() {
    let project = Project::with(case("a", "uname", "via = 'plain'\nstubs.uname = 7\nexpect = 7"));
    project.run(&["--shell", &launcher(&project, "bash")]).success();
}

/// A case that makes the file `ran` in its project, and has a stub for `name`.
fn with_stub(shell: &str, name: &str) -> Project {
    let project = Project::new();
    let run = json!(format!("touch '{}'", project.path("ran").display()));
    let name = json!(name);
    let rest = format!("stubs.{name} = 0\nprobe = false\nexpect = 0");
    project.write(
        "matrix.toml",
        format!("[[case]]\nid = 'a'\nshells = ['{shell}']\nrun = {run}\n{rest}"),
    );
    project
}

fn assert_refused(project: &Project, args: &[&str]) {
    let output = project.run(args).code(2).get_output().clone();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_has(&printed, &["cannot take effect"]);
    assert!(!project.path("ran").exists());
}

/// Each of `own` is refused in `shell`, and a name that it does not know is not.
fn assert_knows(shell: &str, own: &[&str]) {
    own.iter().for_each(|name| assert_refused(&with_stub(shell, name), &[]));
    with_stub(shell, "deploy").run(&[]).success();
}

macro_rules! own_names {
    ($($shell:ident: $names:expr;)*) => {
        mod a_stub_is_refused_for_an_own_name_of {$(
            #[test_with::executable($shell)]
            #[test]
            fn $shell() {
                super::assert_knows(stringify!($shell), &$names);
            }
        )*}
    };
}
own_names! {
    bash: ["echo", "time"];
    dash: ["printf"];
    zsh: ["which"];
    ksh: ["sleep"];
    mksh: ["type"];
    yash: ["echo"];
    busybox: ["test"];
    fish: ["string", "alias"];
    tcsh: ["nice"];
    nu: ["rm"];
    pwsh: ["dir", "Remove-Item", "switch"];
}

#[rstest]
fn a_stub_that_is_no_name_is_refused(
    #[values("~/bin/x", "git push", "./deploy.sh prod", "$TOOL", "./*.sh", "a;b")] name: &str,
) {
    let project = with_stub("bash", name);
    project.run(&[]).code(2);
    assert!(!project.path("ran").exists());
}

#[test_with::executable(dash)]
#[test]
fn a_stub_that_a_launcher_would_hide_is_refused() {
    let project = with_stub("sh", "uname");
    assert_refused(&project, &["--shell", &launcher(&project, "sh")]);
}

#[rstest]
#[case("command", "[ -z \"$GITHUB_ENV$GITHUB_OUTPUT$CLAUDE_ENV_FILE\" ]")]
#[case(
    "github-actions",
    "[ -f \"$GITHUB_ENV\" -a ! -s \"$GITHUB_OUTPUT\" -a -f \"$GITHUB_PATH\" ]"
)]
fn a_cell_cannot_write_to_the_calling_job(#[case] via: &str, #[case] check: &str) {
    const FILES: [&str; 4] = ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_STATE", "CLAUDE_ENV_FILE"];
    let write = FILES.map(|name| format!("echo a=b >> \"${{{name}:-/dev/null}}\"; ")).concat();
    let text = format!("{check} || exit 1; {write} touch \"$RUNNER_TEMP/left\"");
    let rest = format!("via = '{via}'\nexpect = 0");
    let project = Project::with(case("a", &text, &rest) + &case("b", &text, &rest));
    let job = project.write("job", "");
    let mut command = project.command(&["--jobs", "1"]);
    command.envs(FILES.map(|name| (name, &job))).env("RUNNER_TEMP", project.path(""));
    command.assert().success();
    assert_eq!(project.read("job"), "");
    assert!(!project.path("left").exists());
}

#[rstest]
fn a_secret_is_in_no_report(#[values("human", "json", "junit", "github")] format: &str) {
    let text = r#"printf '%0195d%s\n' 0 "$API_TOKEN"; printf 's3c\033[1mr3t\n-value\n'
        set -x; exitwith 1 --as "$API_TOKEN""#;
    let project = Project::with(case("a", text, "expect = 0"));
    let mut command = project.command(&["--format", format]);
    let output = command.env("API_TOKEN", "s3cr3t-value").assert().code(1).get_output().clone();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let printed = printed.replace(r"s3c\033", "").replace(r"s3c\\033", "");
    assert!(printed.contains("***") && !printed.contains("s3c"), "{printed}");
}

#[test]
fn a_claim_sees_the_real_value_of_a_secret() {
    let project = Project::with(case("a", "echo $API_TOKEN", "stdout.has = 's3cr3t'\nexpect = 0"));
    project.command(&[]).env("API_TOKEN", "s3cr3t-value").assert().success();
}
