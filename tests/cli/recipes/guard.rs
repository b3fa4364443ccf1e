//! The guard of `settings.json`. The commands in these tables are only its input, and never run.

use std::fs;

use assert_cmd::Command;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::project::{Project, source};

const DESTROYS: &[&str] = &[
    "rm -rf /",
    "rm -Rf /",
    "rm -fr /*",
    "rm -r -f /etc",
    "rm -r /var/lib",
    "rm  -rfv  --no-preserve-root  /",
    "rm --recursive --force /usr",
    "rm -rf -- /",
    "rm /etc -rf",
    "rm -rf build /etc",
    "rm -rf ~",
    "rm -rf ~/projects",
    "rm -rf ~root",
    "rm -rf $HOME",
    r#"rm -rf "$HOME""#,
    r#"rm -rf "${HOME}/a b""#,
    r#"rm -rf "${HOME:?}"/*"#,
    "rm -rf '/'",
    r#"rm "-rf" "/home/나의 폴더""#,
    r#"rm -rf "C:\Users""#,
    "rm\t-rf\t/",
    "rm -rf \\\n  /etc",
    "/bin/rm -rf /",
    r"\rm -rf /",
    "sudo rm -rf /",
    "sudo -n -u root -- rm -rf /",
    "LC_ALL=C env A='b c' nice -n 10 timeout 5s rm -rf /",
    "sudo -Eu root rm -rf /",
    "time -p rm -rf $'/'",
    "cd x; rm -rf /",
    "cd x&&rm -rf /",
    "false || rm -rf ~ &",
    "ls\nrm -rf /",
    "ls # it's fine\nrm -rf / # isn't it",
    "(rm -rf /)",
    "{ rm -rf /; }",
    "if true; then rm -rf /; fi",
    "for x in a b; do rm -rf /$x; done",
    "2>/dev/null rm -rf /",
    "rm -rf 2>&1 /",
    "rm -rf $(cat list) /etc",
    "echo $(rm -rf /)",
    r#"echo "it's $(rm -rf /), isn't it""#,
    "echo `rm -rf /`",
    "bash -c 'rm -rf /'",
    r#"sudo sh -ec "cd x && rm -rf \"$HOME\"""#,
    "eval 'rm -rf /'",
    "bash <<EOF\nrm -rf /\nEOF",
    "cat <<EOF >notes\nit's text\nEOF\nrm -rf /",
    "cat <<EOF && rm -rf /\ntext\nEOF",
    "git push -f; rm -rf /",
    "mkfs -t ext4 /dev/sda1",
    "mkfs.ext4 /dev/sda1",
    "sudo /sbin/mkfs.vfat disk",
    "sudo -p prompt mkfs.xfs disk",
    "yes | mke2fs /dev/sda1",
    "dd if=/dev/zero of=/dev/sda",
    r#"sudo dd of="/dev/nvme0n1" if=image"#,
    "cat image > /dev/sda",
    "cat image >/dev/disk2",
    "cat image >> '/dev/mmcblk0'",
    "cat image 1>|/dev/sda",
    "cat image &>/dev/sda",
    "> /dev/sda",
    "cat image 2>/dev/null >/dev/mapper/root",
    "cat image | sudo tee -a /dev/sda >/dev/null",
    "cp image /dev/sdb",
];

const FORCES: &[&str] = &[
    "git push --force",
    "git push -f",
    "git push -f; ls",
    "git push --force&&ls",
    "git push -f\nls",
    "(git push -f)",
    "git push origin main --force",
    "git push -uf origin main",
    "git push -fu origin main",
    "git push origin +main",
    "git push origin '+HEAD:main'",
    "git push --mirror",
    "git push --force-with-lease --force",
    "git -C x push -f",
    "git -c a.b=c --no-pager --git-dir x push -f",
    "git add . && git commit -m 'a; b' && git  push -f 2>&1 | tail",
    "GIT_TRACE=1 /usr/bin/git push -f",
];

const HARMLESS: &[&str] = &[
    "",
    "ls -l /",
    "echo ''",
    "echo it's",
    "rm -rf ./build",
    "rm -rf build/ node_modules ../x",
    "rm -rf build >/dev/null 2> /tmp/log",
    "rm -rf build && ls /",
    "rm -rf build\ncd /",
    "rm -rf build # not /",
    r#"rm -rf "$HOMEPAGE" "a /b" *~"#,
    r#"rm -rf "$(pwd)/build" $(dirname x)/y"#,
    "rm -f /tmp/x",
    "rm --force --preserve-root /tmp/x",
    "rm /tmp/a-r",
    "git rm -r /project/x",
    "docker run --rm -v /a:/b image ls -R /",
    "confirm -rf /",
    "echo rm -rf /",
    "sudo grep -r 'rm -rf /' /etc",
    "# rm -rf /",
    r#"git commit -m "never rm -rf /""#,
    r#"git commit -m "say \"no\"; rm -rf / is bad""#,
    "git commit -m 'one\nrm -rf /\ngit push -f'",
    "git commit -m 'never `rm -rf /` or $(mkfs x)'",
    r#"git commit -m 'never `rm -rf /`, "ever"'"#,
    r#"git commit -m "never \`rm -rf /\`""#,
    "git commit -m \"$(cat <<'EOF'\nDon't say \"it\" (or):\nrm -rf /\nEOF\n)\"",
    "cat >clean.sh <<-EOF\n\trm -rf /tmp/x\n\tEOF",
    "cat <<'END-NOTES'\nmkfs is dangerous\nEND-NOTES",
    "bash -c 'echo rm -rf /'",
    "grep mkfs. notes",
    "man mkfs.ext4",
    "command -v mkfs.ext4",
    "cat mkfs.txt",
    "ls > /dev/null",
    "ls >/dev/null 2>&1; ls &>/dev/null",
    "(ls 2>/dev/null)",
    "x=$(ls 2>/dev/null)",
    "echo a >/dev/stderr >/dev/tty >/dev/fd/3 >/dev/shm/x",
    "echo '> /dev/sda'",
    "echo '>' /dev/sda",
    "echo of=/dev/sda",
    "dd if=/dev/zero of=/dev/null count=1",
    "dd if=/dev/sda of=image",
    "head -c 1 < /dev/sda",
    "ls | tee /dev/stderr dev/log",
    "cp /dev/null log",
    "git push",
    "git push -u origin fix-f",
    "git push --force-with-lease",
    "git push --force-with-lease=main:abc --force-if-includes",
    "git push --follow-tags origin c++",
    "git push && rm -f x",
    "git push; git fetch --force",
    "git push | grep -f patterns",
    "git stash push -m x && git checkout -f",
    "git commit -m push -f",
    "echo git push -f",
];

#[derive(Debug, PartialEq)]
enum Answer {
    Allows,
    Exits2,
    Denies,
}

fn guard() -> Command {
    let settings = fs::read(source("scripts/settings.json")).unwrap();
    let settings: Value = serde_json::from_slice(&settings).unwrap();
    let text = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let mut command = Command::new("/bin/sh");
    command.args(["-c", text]);
    command
}

fn event(command: &str) -> String {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } }).to_string()
}

fn ask(command: &str) -> Answer {
    let output = guard().write_stdin(event(command)).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    match (output.status.code(), output.stdout.is_empty(), stderr.trim()) {
        (Some(0), true, "") => Answer::Allows,
        (Some(2), true, "blocked: this could destroy data") => Answer::Exits2,
        (Some(0), false, "") => {
            let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(printed["hookSpecificOutput"]["permissionDecision"], "deny");
            Answer::Denies
        }
        _ => panic!("the guard broke on {command:?}: {output:?}"),
    }
}

#[test_with::executable(jq)]
#[rstest]
#[case::destroys(DESTROYS, Answer::Exits2)]
#[case::forces(FORCES, Answer::Denies)]
#[case::harmless(HARMLESS, Answer::Allows)]
fn the_guard_tells_slips_from_harmless_commands(#[case] table: &[&str], #[case] answer: Answer) {
    let wrong: Vec<_> = table.iter().filter(|command| ask(command) != answer).collect();
    assert!(wrong.is_empty(), "expected {answer:?} for {wrong:#?}");
}

#[test_with::executable(jq)]
#[rstest]
fn an_event_without_a_command_blocks(
    #[values("", "{", "{}", r#"{"tool_input": {"command": ["ls"]}}"#)] input: &str,
) {
    guard().write_stdin(input).assert().code(2).stdout("").stderr(contains("could not read"));
}

#[rstest]
#[case::missing(None)]
#[case::silent(Some("exit 0"))]
#[case::fails_late(Some("echo harmless; exit 5"))]
#[case::killed(Some("kill -KILL $$"))]
fn a_broken_jq_blocks(#[case] jq: Option<&str>) {
    let project = Project::new();
    if let Some(text) = jq {
        project.script("jq", &format!("#!/bin/sh\n{text}\n"));
    }
    let ran = guard().env("PATH", project.path("")).write_stdin(event("ls")).assert();
    ran.code(2).stdout("").stderr(contains("jq is missing"));
}
