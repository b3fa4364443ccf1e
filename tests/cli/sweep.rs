//! No hang, and nothing left running. A child proves its death by a connection that closes.

use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use rstest::rstest;

use crate::project::{BINARY, Project, case, names};

struct Watcher {
    listener: TcpListener,
    /// A text after which every child of the shell holds a connection.
    connect: String,
}

impl Watcher {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let connect =
            format!("exec 3<>/dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
        Self { listener, connect }
    }

    fn accept(&self) -> TcpStream {
        self.listener.accept().unwrap().0
    }
}

fn assert_closes(mut connection: TcpStream) {
    connection.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    assert_eq!(connection.read(&mut [0]).expect("a child is still alive"), 0);
}

fn start(project: &Project) -> Child {
    project.program(BINARY).args(["--jobs", "1"]).stdout(Stdio::null()).spawn().unwrap()
}

/// Starts a process that keeps nothing of its cell: no session, variable, folder or output.
const DAEMON: &str = r#"setsid env -i sh -c 'cd /; : > "$0/up"; exec sleep 90' "$PWD" &>/dev/null &
    until [ -e up ]; do :; done"#;

#[rstest]
#[case::holding_the_output("env -i sleep 90 & exit 2", "", 0)]
#[case::printing_for_ever("env -i yes & exit 2", "", 0)]
#[case::after_a_timeout("env -i sleep 90 & sleep 90", "timeout = 2", 1)]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can find a process that left its group")]
#[case::in_a_group_of_its_own("set -m; sleep 90 & exit 2", "", 0)]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can find a process that left its group")]
#[case::a_daemon(&format!("{DAEMON}; exit 2"), "", 0)]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can find a process that left its group")]
#[case::a_daemon_of_a_slow_cell(&format!("{DAEMON}; sleep 0.5; exit 2"), "", 0)]
fn a_child_is_swept_before_the_next_cell(
    #[case] run: &str,
    #[case] rest: &str,
    #[case] status: i32,
) {
    let watcher = Watcher::new();
    let first =
        case("first", &format!("{}; {run}", watcher.connect), &format!("{rest}\nexpect = 2"));
    // The second cell keeps the run going until the test hangs up on it.
    let project = Project::with(
        first + &case("second", &format!("{}; cat <&3", watcher.connect), "expect = 0"),
    );
    let mut exitproof = start(&project);
    let (child, second) = (watcher.accept(), watcher.accept());
    assert_closes(child);
    drop(second);
    assert_eq!(exitproof.wait().unwrap().code(), Some(status));
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_lives_while_other_cells_end() {
    let keeper = format!(
        r#"{DAEMON}; : > "$SHARED/started"; until [ -e "$SHARED/done" ]; do sleep 0.05; done; kill -0 $!"#
    );
    let project = Project::with(
        case("keeper", &keeper, "expect = 0")
            + &case("ends", r#"until [ -e "$SHARED/started" ]; do sleep 0.05; done"#, "expect = 0")
            + &case("later", r#": > "$SHARED/done""#, "expect = 0"),
    );
    project.command(&["--jobs", "2"]).env("SHARED", project.path("")).assert().success();
}

#[test]
fn under_nohup_a_hangup_ends_nothing_and_cells_still_die_of_one() {
    let project = Project::with(
        case("a", "kill -HUP $PPID; sleep 0.5", "expect = 0")
            + &case("b", "kill -HUP $$", "expect = [{ signal = 'HUP' }]"),
    );
    let output = project.program("nohup").arg(BINARY).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test_with::executable(python3)]
#[test]
fn a_cell_has_no_terminal() {
    let project = Project::with(case("a", "(: < /dev/tty) || exit 2", "expect = 2"));
    let in_a_terminal = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) != 0)";
    let mut python = project.program("python3");
    let output = python.args(["-c", in_a_terminal, BINARY]).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn output_is_cut_off_only_by_a_child_that_holds_it() {
    let claim = "stdout.lacks = 'late'\nexpect = 0";
    let quick: String = (0..300).map(|id| case(&format!("c{id}"), "echo early", claim)).collect();
    let quiet = case("quiet", "exec &>/dev/null; sleep 90 &", claim);
    Project::with(quick + &quiet).run(&["--jobs", "16"]).success();
    Project::with(case("a", "(sleep 90; echo late) &", claim)).run(&[]).code(2);
}

#[rstest]
fn an_interrupt_leaves_no_process_folder_or_record(
    #[values("-INT", "-TERM", "-HUP", "-QUIT")] signal: &str,
) {
    let watcher = Watcher::new();
    let project = Project::with(case(
        "a",
        &format!("{}; sleep 90 & sleep 90", watcher.connect),
        "expect = 0",
    ));
    let mut exitproof = project.program(BINARY).arg("record").spawn().unwrap();
    let child = watcher.accept();
    assert!(
        project
            .program("kill")
            .args([signal, &exitproof.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(exitproof.wait().unwrap().code(), Some(130));
    assert_closes(child);
    assert_eq!((names(&project.temporary()), names(&project.path("records"))), (vec![], vec![]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_flood_passes_and_is_not_kept() {
    let peak = "$(awk '/VmHWM/ { print $2 }' /proc/$PPID/status)";
    let run = format!("head -c 200000000 /dev/zero; echo last; [ {peak} -lt 50000 ] && exit 2");
    Project::with(case("a", &run, "stdout.has = 'last'\nexpect = 2")).run(&[]).success();
}

#[test]
fn endless_output_times_out() {
    assert_eq!(
        Project::with(case("a", "yes", "timeout = 0.5\nexpect = 0")).cell(1)["timed_out"],
        true
    );
}

#[test]
fn unread_input_does_not_hang() {
    let run = format!("exit 2\n{}", "# more than a pipe holds\n".repeat(20_000));
    Project::with(case("a", &run, "via = 'stdin'\nexpect = 2")).run(&[]).success();
}
