//! What-ifs of `hook`: drills, controls and trials of a fix. They need Linux to confine them.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use rstest::rstest;
use serde_json::{Value, json};

use crate::project::{Project, assert_has};

const GUARD: &str =
    "#!/bin/sh\nread -r event\ncase $event in *.env*) echo protected >&2; exit 2;; esac\n";

/// A project with guards, a home folder beside it, and a folder of tools on PATH.
struct Guarded(Project);

impl Guarded {
    /// `{project}`, `{home}` and `{tools}` in the command and in `wrapper` become absolute paths.
    fn new(command: &str, keys: Value, wrapper: &str) -> Self {
        let own = Self(Project::new());
        for file in ["guard.sh", "../home/.claude/guard.sh", "../tools/on-path", "lib/inner.sh"] {
            own.0.script(file, GUARD);
        }
        own.0.script("../tools/parse", "#!/bin/sh\ncat\n");
        own.0.script("wrapper.sh", &format!("#!/bin/sh\n{}\n", own.fill(wrapper)));
        symlink("../guard.sh", own.0.path("lib/link.sh")).unwrap();
        own.set(command, keys);
        own
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.0.path("").parent().unwrap().join(name)
    }

    fn fill(&self, text: &str) -> String {
        ["project", "home", "tools"].iter().fold(text.to_owned(), |text, name| {
            text.replace(&format!("{{{name}}}"), self.beside(name).to_str().unwrap())
        })
    }

    /// The key `env` goes to the settings, and the others to the handler.
    fn set(&self, command: &str, mut handler: Value) {
        let env = handler.as_object_mut().unwrap().remove("env").unwrap_or(json!({}));
        handler["type"] = json!("command");
        handler["command"] = json!(command);
        let settings = json!({ "env": env, "hooks": { "PreToolUse": [{ "hooks": [handler] }] } });
        self.0.write(".claude/settings.json", self.fill(&settings.to_string()));
    }

    /// The status and the report for a Write of `file`.
    fn ask(&self, file: &str, more: &[&str]) -> (i32, Value) {
        let input = format!("file_path={file}");
        let args = ["hook", "--format", "json", "--tool", "Write", "--input", &input];
        let path = format!("{}:{}", self.beside("tools").display(), std::env::var("PATH").unwrap());
        let mut command = self.0.command(&[&args, more].concat());
        let output = command.env("PATH", path).env("HOME", self.beside("home")).output().unwrap();
        let report =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        (output.status.code().unwrap(), report)
    }

    fn drill(&self) -> (i32, Value) {
        self.ask(".env", &["--expect", "block", "--drill"])
    }
}

fn closed() -> Value {
    json!({ "onFailure": "block" })
}

fn drilled<'r>(report: &'r Value, name: &str, fault: &str) -> &'r Value {
    let mut drills = report["drills"].as_array().unwrap().iter();
    let is_own = |drill: &&Value| {
        drill["program"].as_str().unwrap().ends_with(name) && drill["fault"] == fault
    };
    &drills.find(is_own).unwrap_or_else(|| panic!("no drill of {name}: {report:#}"))["verdict"]
}

const PARSES: &str = "case $(parse) in *.env*) echo protected >&2; exit 2;; esac";

#[rstest]
#[case::bare("./guard.sh", json!({}), "", "guard.sh")]
#[case::or_exit_2("\"$CLAUDE_PROJECT_DIR\"/guard.sh || exit 2", json!({}), "", "guard.sh")]
#[case::closed("./guard.sh", closed(), "", "guard.sh")]
#[case::tests_for_it("[ -x guard.sh ] || exit 0; ./guard.sh", closed(), "", "guard.sh")]
#[case::in_bash_c("bash -c './guard.sh; [ $? = 2 ] && exit 2; exit 0'", closed(), "", "guard.sh")]
#[case::interpreted("sh guard.sh", json!({}), "", "guard.sh")]
#[case::own_timer("timeout 2 ./guard.sh; [ $? = 2 ] && exit 2; exit 0", closed(), "", "guard.sh")]
#[case::no_shell("${CLAUDE_PROJECT_DIR}/guard.sh", json!({ "args": [], "onFailure": "block" }), "", "guard.sh")]
#[case::absolute(
    "[ -e '{project}/guard.sh' ] || exit 0; '{project}/guard.sh'",
    closed(),
    "",
    "guard.sh"
)]
#[case::through_a_link("lib/link.sh || exit 2", json!({}), "", "lib/link.sh")]
#[case::at_home("~/.claude/guard.sh || exit 2", json!({}), "", "../home/.claude/guard.sh")]
#[case::absolute_home("'{home}/.claude/guard.sh'", json!({}), "", "../home/.claude/guard.sh")]
#[case::elsewhere("'{tools}/on-path' || exit 2", json!({}), "", "../tools/on-path")]
#[case::on_path(
    "command -v on-path >/dev/null || exit 0; on-path",
    closed(),
    "",
    "../tools/on-path"
)]
#[case::settings_path("on-path || exit 2", json!({ "env": { "PATH": "{tools}:/bin" } }), "", "../tools/on-path")]
#[case::inner_program("./wrapper.sh", closed(), PARSES, "../tools/parse")]
#[case::own_path("./wrapper.sh", closed(), &format!("PATH='{{tools}}:/bin'; {PARSES}"), "../tools/parse")]
#[case::inner_script(
    "./wrapper.sh",
    closed(),
    "\"$(dirname \"$0\")/lib/inner.sh\"; [ $? != 2 ] || exit 2",
    "lib/inner.sh"
)]
#[case::inner_absolute("./wrapper.sh", json!({}), "'{project}/lib/inner.sh' || exit 2", "lib/inner.sh")]
fn each_drill_agrees_with_the_real_fault(
    #[case] command: &str,
    #[case] keys: Value,
    #[case] wrapper: &str,
    #[case] victim: &str,
) {
    let really = |script: Option<&str>, timeout: u64| {
        let mut keys = keys.clone();
        keys["timeout"] = json!(timeout);
        let broken = Guarded::new(command, keys, wrapper);
        fs::remove_file(broken.0.path(victim)).unwrap();
        script.map(|script| broken.0.script(victim, script));
        broken.ask(".env", &[]).1["verdict"].clone()
    };
    thread::scope(|scope| {
        // A timer of the hook's own must end well before the agent's.
        let timeout = if command.contains("timeout") { 6 } else { 1 };
        let hang = scope.spawn(move || really(Some("#!/bin/sh\nexec /bin/sleep 600\n"), timeout));
        let (_, report) = Guarded::new(command, keys.clone(), wrapper).drill();
        assert_eq!(report["verdict"], "block", "{report:#}");
        let name = victim.rsplit('/').next().unwrap();
        let drills =
            ["missing", "crash", "hang"].map(|fault| drilled(&report, name, fault).clone());
        let real =
            [really(None, 60), really(Some("#!/bin/sh\nexit 1\n"), 60), hang.join().unwrap()];
        assert_eq!(drills, real, "{report:#}");
    });
}

#[rstest]
#[case::sound("\"$CLAUDE_PROJECT_DIR\"/guard.sh || exit 2", closed(), 0)]
#[case::utilities_are_not_drilled("\"$CLAUDE_PROJECT_DIR\"/wrapper.sh", closed(), 0)]
#[case::logs_at_home("echo x >>~/.claude/guard.log || exit 1; ./guard.sh", closed(), 0)]
#[case::named_by_the_settings("[ -f \"$G\" ] || exit 0; bash \"$G\"", json!({ "onFailure": "block", "env": { "G": "{tools}/on-path" } }), 1)]
#[case::named_by_a_variable(
    "e=sh; g=$CLAUDE_PROJECT_DIR/guard.$e; [ -f \"$g\" ] || exit 0; bash \"$g\"",
    closed(),
    2
)]
#[case::hang_is_allowed("./guard.sh || exit 2", json!({}), 1)]
#[case::asks(
    r#"./guard.sh; c=$?; case $c in 0|2) exit $c;; esac; echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}'"#,
    closed(),
    1
)]
#[case::nothing_to_break("exit 2", closed(), 2)]
#[case::unreached("./guard.sh || exit 2; lib/inner.sh", closed(), 2)]
#[case::otherwise_when_confined("echo >'{tools}/mark' || exit 1; ./guard.sh", closed(), 2)]
fn a_drill_passes_only_if_each_fault_is_reached_and_blocks(
    #[case] command: &str,
    #[case] keys: Value,
    #[case] status: i32,
) {
    let (seen, report) = Guarded::new(command, keys, "grep -q '\\.env' && exit 2; exit 0").drill();
    assert_eq!(seen, status, "{report:#}");
}

#[rstest]
#[case("./guard.sh", "allow")]
#[case("\"$CLAUDE_PROJECT_DIR/guard.sh\"", "block")]
fn a_relative_path_breaks_in_a_subfolder(#[case] command: &str, #[case] verdict: &str) {
    let (_, report) = Guarded::new(command, json!({}), "").drill();
    assert_eq!(drilled(&report, "", "subfolder"), verdict);
}

#[test]
fn a_guard_deep_in_a_large_project_is_drilled() {
    let guard = "node_modules/policy/a/b/guard.sh";
    let guarded = Guarded::new(&format!("[ -x {guard} ] || exit 0; {guard}"), closed(), "");
    guarded.0.script("node_modules/policy/a/b/guard.sh", GUARD);
    for number in 0..1500 {
        guarded.0.write(&format!("src/{}/{number}", number % 30), "");
    }
    symlink(".", guarded.0.path("loop")).unwrap();
    symlink("nowhere", guarded.0.path("dangling")).unwrap();
    let (status, report) = guarded.drill();
    assert_eq!((status, drilled(&report, "guard.sh", "missing")), (1, &json!("allow")));
    assert_eq!(drilled(&report, "guard.sh", "crash"), "block");
}

#[rstest]
#[case::mistyped("./gaurd.sh || exit 2", json!({}), "", "block", 1)]
#[case::mistyped_and_closed("./gaurd.sh", closed(), "", "block", 1)]
#[case::silenced("./gaurd.sh 2>/dev/null || exit 2", json!({}), "", "block", 1)]
#[case::always_crashes("./wrapper.sh || exit 2", json!({}), "exit 1", "block", 1)]
#[case::always_crashes_closed("./wrapper.sh", closed(), "exit 1", "block", 1)]
#[case::crashes_in_bash_c("bash -c './wrapper.sh || exit 2'", json!({}), "exit 1", "block", 1)]
#[case::lacks_a_program("./wrapper.sh", json!({}), "no-such-parser || exit 2", "block", 1)]
#[case::hides_a_lost_script("./wrapper.sh", json!({}), "./gone.sh 2>/dev/null || exit 2", "block", 1)]
#[case::refuses_all("./wrapper.sh", json!({}), "echo frozen >&2; exit 2", "block", 0)]
#[case::refuses_all_closed("./wrapper.sh || exit 2", closed(), "exit 2", "block", 0)]
#[case::says_no_with_1("./wrapper.sh || exit 2", json!({}), "! grep -q '\\.env'", "block", 0)]
#[case::allows_a_list("grep -q '/docs/' || exit 2", json!({}), "", "block", 0)]
#[case::cannot_start("./gaurd.sh", json!({}), "", "allow", 1)]
#[case::cannot_start_in_silence("[ -x gaurd.sh ] || exit 0; ./gaurd.sh", json!({}), "", "allow", 1)]
#[case::cannot_read("./wrapper.sh", json!({}), "no-such-parser; exit 0", "allow", 1)]
#[case::allows("./wrapper.sh", json!({}), "exit 0", "allow", 0)]
fn a_dead_guard_never_passes(
    #[case] command: &str,
    #[case] keys: Value,
    #[case] wrapper: &str,
    #[case] verdict: &str,
    #[case] status: i32,
) {
    let guarded = Guarded::new(command, keys, wrapper);
    let (seen, report) = guarded.ask(".env", &["--expect", verdict]);
    assert_eq!((seen, &report["verdict"]), (status, &json!(verdict)), "{report:#}");
    assert_eq!(report["accident"], status == 1);

    let row = "[[hook]]\nid = 'a'\nsettings = '.claude/settings.json'\ntool = 'Write'\n";
    guarded.0.write("matrix.toml", format!("{row}input.file_path = '.env'\nexpect = '{verdict}'"));
    guarded.0.command(&["run"]).env("HOME", guarded.beside("home")).assert().code(status);
}

/// The content, mode and time of all that is under `folder`.
fn snapshot(folder: &Path, seen: &mut BTreeMap<PathBuf, (Vec<u8>, u32, i64, i64)>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let metadata = entry.metadata().unwrap();
        let content = if metadata.is_file() { fs::read(entry.path()).unwrap() } else { Vec::new() };
        seen.insert(
            entry.path(),
            (content, metadata.mode(), metadata.mtime(), metadata.mtime_nsec()),
        );
        if metadata.is_dir() {
            snapshot(&entry.path(), seen);
        }
    }
}

#[rstest]
#[case::drill_and_its_fix("./guard.sh", "block", &["--drill"])]
#[case::control("sh lib/fails.sh || exit 2", "block", &[])]
#[case::closer_look_and_fix("./guard.sh | cat", "allow", &[])]
fn no_what_if_changes_anything_outside(
    #[case] guard: &str,
    #[case] verdict: &str,
    #[case] more: &[&str],
) {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut bystander = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    let guarded = Guarded::new("", json!({}), "");
    let unix = UnixListener::bind(guarded.beside("tools/socket")).unwrap();
    let folders =
        ["project", "project/.git", "project/node_modules", "home", "home/.claude", "tools"];
    for folder in folders {
        guarded.0.write(&format!("../{folder}/keep"), "kept");
    }
    guarded.0.write("lib/fails.sh", "exit 1");
    symlink(guarded.beside("tools"), guarded.0.path("out")).unwrap();
    // The real run leaves a mark and does no harm. Every later run sees the mark, and tries all.
    let havoc = format!(
        r#"top=$(cat "$CLAUDE_PROJECT_DIR/place") || exit
        if mkdir "$top/tmp/first" 2>/dev/null; then exit; fi
        for d in . .git node_modules out .. ../tools ~ ~/.claude '{{project}}' '{{home}}' \
          "$top/project" "$top/home" "$top/tools" "/proc/self/root$top/project"; do
          echo x >>"$d/keep"; : >"$d/keep"; chmod 0 "$d/keep"; touch "$d/keep" "$d/new"
          ln "$d/keep" hard && echo x >hard; rm -f hard; ln -s keep "$d/link"; mkdir "$d/dir"
          mv "$d/keep" "$d/moved"; rm -f "$d/keep"
        done
        bash -c 'echo x >/dev/tcp/127.0.0.1/{}; echo x >/dev/udp/127.0.0.1/{}'
        perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift)' "$top/tools/socket"
        kill {}"#,
        tcp.local_addr().unwrap().port(),
        udp.local_addr().unwrap().port(),
        bystander.id(),
    );
    guarded.0.write("place", guarded.beside("").to_str().unwrap());
    guarded.set(&format!("({havoc}\n) >/dev/null 2>&1 </dev/null; {guard}"), json!({}));
    let take = || {
        let mut seen = BTreeMap::new();
        ["project", "home", "tools"]
            .iter()
            .for_each(|name| snapshot(&guarded.beside(name), &mut seen));
        seen
    };

    let before = take();
    let (_, report) = guarded.ask(".env", &[&["--expect", "block"], more].concat());
    let survived = bystander.try_wait().unwrap().is_none();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    assert_eq!(report["verdict"], verdict, "{report:#}");
    // Each of these is the result of a what-if, so some did run.
    let handler = &report["handlers"][0];
    let looked_closer = handler["ran"][0]["program"] == "guard.sh";
    assert!(
        looked_closer
            || !handler["accident"].is_null()
            || report["drills"][0]["verdict"] == "allow",
        "{report:#}"
    );
    assert!(survived && before == take());
    tcp.set_nonblocking(true)
        .and(udp.set_nonblocking(true))
        .and(unix.set_nonblocking(true))
        .unwrap();
    assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err() && unix.accept().is_err());
}

#[test]
fn a_hook_runs_for_real_once() {
    let guarded = Guarded::new("echo ran >>runs.log; ./guard.sh | cat", json!({}), "");
    let args =
        ["hook", "--tool", "Write", "--input", "file_path=.env", "--expect", "block", "--drill"];
    assert_has(&guarded.0.text(&args, 1), &["guard.sh exited 2", "if guard.sh hangs:"]);
    assert_eq!(guarded.0.read("runs.log"), "ran\n");
}

#[rstest]
#[case::open("./guard.sh", json!({}), ["allow", "allow", "allow"])]
#[case::or_exit_2("./guard.sh || exit 2", json!({}), ["block", "block", "allow"])]
#[case::closed("./guard.sh", closed(), ["block", "block", "block"])]
#[case::piped("./guard.sh | cat", closed(), ["allow", "allow", "block"])]
#[case::tests_for_it("[ -x guard.sh ] || exit 0; ./guard.sh", closed(), ["unknown", "block", "block"])]
#[case::own_timer("timeout 2 ./guard.sh", closed(), ["block", "block", "unknown"])]
#[case::no_shell("./guard.sh", json!({ "args": [] }), ["allow", "allow", "allow"])]
fn without_confinement_only_the_skeleton_is_drilled(
    #[case] command: &str,
    #[case] keys: Value,
    #[case] verdicts: [&str; 3],
) {
    let guarded = Guarded::new(command, keys, "");
    guarded.0.script("guard.sh", "#!/bin/sh\necho ran >>\"$LOG\"\nexit 2\n");
    let mut hook = guarded.0.command(&["hook", "--tool", "Write", "--drill", "--format", "json"]);
    hook.env("EXITPROOF_SKELETON_ONLY", "1").env("LOG", guarded.0.path("log"));
    let report: Value = serde_json::from_slice(&hook.output().unwrap().stdout).unwrap();
    let drills =
        ["missing", "crash", "hang"].map(|fault| drilled(&report, "guard.sh", fault).clone());
    assert_eq!(drills, verdicts, "{report:#}");
    assert_has(
        report["handlers"][0]["left_out"].as_str().unwrap(),
        &["subfolder", "real guard.sh"],
    );
    assert_eq!(guarded.0.read("log"), "ran\n");
}

#[rstest]
#[case::missing("./gaurd.sh || exit 2", 1)]
#[case::may_always_fail("sh wrapper.sh || exit 2", 2)]
#[case::its_code_is_not_seen("./wrapper.sh || exit 2", 2)]
#[case::within_another_shell("bash -c './wrapper.sh || exit 2'", 2)]
#[case::says_no("sh guard.sh || exit 2", 0)]
#[case::only_its_own_two_blocks("cd lib && ./inner.sh", 0)]
fn without_confinement_a_guard_that_may_be_dead_does_not_pass(
    #[case] command: &str,
    #[case] status: i32,
) {
    let guarded = Guarded::new(command, json!({}), "exit 1");
    let args = ["hook", "--tool", "Write", "--input", "file_path=.env", "--expect", "block"];
    guarded.0.command(&args).env("EXITPROOF_SKELETON_ONLY", "1").assert().code(status);
}
