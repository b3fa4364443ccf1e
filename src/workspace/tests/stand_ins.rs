//! Stand-ins, and the trace that they leave.

use std::time::Duration;

use rstest::rstest;

use super::*;
use crate::outcome::Code;
use crate::process::Attempt;
use crate::workspace::probe::Behaviour;

fn calls(trace: &[TraceEntry]) -> Vec<String> {
    trace.iter().map(|it| format!("{}({}) {}", it.program, it.args.join(","), it.outcome)).collect()
}

/// `call` starts `program` in `shell`, and `real` is a script for it that exits with 7.
fn assert_every_behaviour(shell: &str, program: &str, call: &str, real: &str) {
    let scratch = scratch();
    let elsewhere = Folder::new(&scratch).unwrap();
    elsewhere.write(program, real.as_bytes(), true).unwrap();
    let exit = if shell == "pwsh" { "exit $LASTEXITCODE" } else { "exit" };
    for (behaviour, codes) in [
        (Behaviour::Exit(Code(3)), [3, 3]),
        (Behaviour::FailCall { nth: 2, code: Code(4) }, [0, 4]),
        (Behaviour::Watch(elsewhere.path().join(program)), [7, 7]),
    ] {
        let mut folder = Folder::new(&scratch).unwrap();
        folder.stand_in(program, behaviour).unwrap();
        let text = format!("{call} 'a b' -c; {call} d; {exit}");
        let (finished, trace) = run(&folder, shell, &text).unwrap();
        let expected =
            [format!("{program}(a b,-c) {}", codes[0]), format!("{program}(d) {}", codes[1])];
        assert_eq!(calls(&trace), expected, "{}", finished.stderr.text());
        assert_eq!(finished.outcome.to_string(), codes[1].to_string());
    }
}

#[rstest]
#[case("guard", "guard")]
#[case("guard", r#"env -i "$(command -v guard)""#)]
#[case("./tools/guard", "env -i tools/guard")]
#[case("./guard", "sh guard")]
#[case("guard.sh", "bash guard.sh")]
#[case("./guard.sh", ". ./guard.sh")]
fn a_program_or_shell_script_has_every_behaviour(#[case] program: &str, #[case] call: &str) {
    assert_every_behaviour("bash", program, call, "#!/bin/sh\nexit 7\n");
}

#[test_with::executable(node)]
#[test]
fn a_node_script_has_every_behaviour() {
    assert_every_behaviour("bash", "guard.js", "node guard.js", "process.exit(7)");
}

#[test_with::executable(python3)]
#[test]
fn a_python_script_has_every_behaviour() {
    assert_every_behaviour("bash", "guard.py", "python3 guard.py", "raise SystemExit(7)");
}

#[test_with::executable(pwsh)]
#[test]
fn a_powershell_script_has_every_behaviour_and_is_no_native_command() {
    let strict =
        "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true";
    assert_every_behaviour("pwsh", "./guard.ps1", &format!("{strict}; ./guard.ps1"), "exit 7");
}

#[rstest]
#[case(Behaviour::Hang)]
#[case(Behaviour::Watch(which::which("sleep").unwrap()))]
fn a_call_that_is_killed_is_in_the_trace(#[case] behaviour: Behaviour) {
    let scratch = scratch();
    let mut folder = Folder::new(&scratch).unwrap();
    folder.stand_in("guard", behaviour).unwrap();
    let bash = which::which("bash").unwrap();
    let args = ["-c", "exitwith 1; guard 90; exitwith 2"].map(str::to_owned);
    let job = Job { timeout: Duration::from_secs(5), ..job(&folder, &bash, &args) };
    assert_eq!(calls(&folder.run(job).unwrap().1), ["exitwith(1) 1", "guard(90) timeout"]);
}

#[test]
fn a_watched_program_meets_the_other_stand_ins() {
    let scratch = scratch();
    let mut folder = Folder::new(&scratch).unwrap();
    folder.stand_in("sh", Behaviour::Watch("/bin/sh".into())).unwrap();
    folder.stub("jq", Code(5)).unwrap();
    assert_eq!(calls(&run(&folder, "bash", "sh -c jq").unwrap().1), ["jq() 5", "sh(-c,jq) 5"]);
}

#[test]
fn watching_a_program_does_not_put_it_on_a_path_that_lacks_it() {
    let scratch = scratch();
    let mut folder = Folder::new(&scratch).unwrap();
    folder.stand_in("uname", Behaviour::Watch(which::which("uname").unwrap())).unwrap();
    let bash = which::which("bash").unwrap();
    let args = ["-c", "uname"].map(str::to_owned);
    let env = vec![("PATH".as_ref(), "/no-programs".as_ref())];
    let (finished, _) = folder.run(Job { env, ..job(&folder, &bash, &args) }).unwrap();
    assert_eq!(finished.outcome.to_string(), "127");
}

#[test]
fn of_calls_at_one_time_exactly_one_fails() {
    let scratch = scratch();
    let mut folder = Folder::new(&scratch).unwrap();
    folder.stand_in("a", Behaviour::FailCall { nth: 9, code: Code(1) }).unwrap();
    let (_, trace) = run(&folder, "bash", "for i in {1..20}; do a & done; wait").unwrap();
    let failed = calls(&trace).iter().filter(|call| call.ends_with('1')).count();
    assert_eq!((trace.len(), failed), (20, 1));
}

#[test]
fn a_long_trace_is_whole_and_in_order() {
    let scratch = scratch();
    let text = "for i in {1..100}; do exitwith $i $(printf %01000d 0); done";
    let (_, trace) = run(&Folder::new(&scratch).unwrap(), "bash", text).unwrap();
    let codes: Vec<_> = trace.iter().map(|call| call.outcome.to_string()).collect();
    assert_eq!(codes, (1..=100).map(|code| code.to_string()).collect::<Vec<_>>());
}

#[rstest]
#[case("ulimit -f 0; exitwith 0; true", "could not write")]
#[case("rm ../.exitproof-trace; exitwith 0", "removed it")]
#[case("echo junk >> ../.exitproof-trace", "damaged")]
#[case("a=$(printf %0100000d 0); for i in {1..90}; do exitwith 0 $a $a; done", "over 16 MiB")]
fn a_trace_that_is_not_whole_is_an_error(#[case] text: &str, #[case] cause: &str) {
    let scratch = scratch();
    let error = run(&Folder::new(&scratch).unwrap(), "bash", text).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
    assert_eq!(run(&Folder::new(&scratch).unwrap(), "bash", "exitwith 0").unwrap().1.len(), 1);
}

#[test]
fn a_program_that_cannot_start_is_told_from_a_failure_of_ours() {
    let scratch = scratch();
    let folder = Folder::new(&scratch).unwrap();
    folder.write("plain", b"#!/bin/sh\n", false).unwrap();
    folder.write("orphan", b"#!/no/interpreter\n", true).unwrap();
    folder.write("foreign", b"\x7fELF\0\0\0\0", true).unwrap();
    for name in ["missing", "plain", "orphan", "foreign"] {
        let attempt = folder.attempt(job(&folder, &folder.path().join(name), &[]));
        assert!(matches!(attempt, Ok(Attempt::Refused(_))), "{name}");
    }
    let nowhere = folder.path().join("nowhere");
    assert!(
        folder.attempt(Job { dir: &nowhere, ..job(&folder, "/bin/sh".as_ref(), &[]) }).is_err()
    );
}

#[test]
fn a_bare_environment_has_only_the_cells_own_variables() {
    let scratch = scratch();
    let mut folder = Folder::new(&scratch).unwrap();
    let text = r#"echo "${CARGO_MANIFEST_DIR:+inherited} $HOME"; exitwith 0"#;
    assert!(output(&folder, text).starts_with("inherited"));
    folder.bare_environment().unwrap();
    let home = folder.own_home().unwrap();
    assert_eq!(output(&folder, text), format!(" {}\n", home.display()));
}
