//! Each cause, with the fix that is proved for it, and the steps that lose nothing.

use rstest::rstest;

use super::step;
use crate::fault::{AnyFailure, Doubt, Fate, Fault, Sweep};
use crate::finding::Finding;
use crate::fix::Prover;
use crate::matrix::Matrix;
use crate::outcome::Code;
use crate::script::{Goal, posix};
use crate::trial::Lab;
use crate::workspace::scratch::Scratch;

/// As `bash -e`, and as plain `bash`.
const ERREXIT: &str = "github-actions";
const PLAIN: &str = "file";

/// The fates of the calls of `check`, and the findings for those that are lost.
fn sweep(shell: &str, via: &str, text: &str, goal: Goal) -> (Vec<Fate>, Vec<Finding>) {
    let scratch = Scratch::new().unwrap();
    let lab = Lab::new(&scratch);
    let sweep = match &goal.code {
        Some(code) => Sweep::new(&lab, step(shell, via, text), goal, code),
        None => Sweep::new(&lab, step(shell, via, text), goal, &AnyFailure),
    };
    let sweep = &sweep.unwrap();
    let calls: Vec<_> = (0..sweep.script.calls.len())
        .filter(|&call| sweep.script.calls[call].starts("check"))
        .collect();
    let fault = Fault::Fails(Code(1));
    let lost: Vec<_> = calls
        .iter()
        .copied()
        .filter(|&call| matches!(sweep.fate(call, fault), Fate::Lost(_)))
        .collect();
    let findings =
        Prover { sweep, fault: &|_| fault, is_harmless: &|call| call.starts("grep"), fit: &Some }
            .findings(&lost);
    (calls.iter().map(|&call| sweep.fate(call, fault)).collect(), findings)
}

#[track_caller]
fn assert_finds(findings: &[Finding], cause: &str, fixed: &str) {
    let found: Vec<_> = findings
        .iter()
        .map(|one| (one.cause.id, one.fix.as_ref().map_or("", |fix| &fix.text)))
        .collect();
    assert_eq!(found, [(cause, fixed)]);
}

#[rstest]
#[case(ERREXIT, "check | tee log", "pipe-without-pipefail", "set -o pipefail; check | tee log")]
#[case(
    ERREXIT,
    "#!/bin/bash\n# Why.\ncheck a | cat\ncheck b | cat\n",
    "pipe-without-pipefail",
    "#!/bin/bash\n# Why.\nset -o pipefail\ncheck a | cat\ncheck b | cat\n"
)]
#[case(
    ERREXIT,
    "v=$(grep a f | head -1); check | cat",
    "pipe-without-pipefail",
    "v=$(grep a f | head -1); (set -o pipefail; check | cat)"
)]
#[case(
    ERREXIT,
    "if check | tee log; then :; else exit 1; fi",
    "pipe-without-pipefail",
    "set -o pipefail; if check | tee log; then :; else exit 1; fi"
)]
#[case(
    PLAIN,
    "check | cat\nb\n",
    "pipe-without-pipefail",
    "set -o pipefail\nset -e\ncheck | cat\nb\n"
)]
#[case(PLAIN, "check a; check b; c", "no-errexit", "check a && check b && c")]
#[case(PLAIN, "check\nb\n", "no-errexit", "set -e\ncheck\nb\n")]
#[case(PLAIN, "check\ngrep a f\nb\n", "no-errexit", "check || exit\ngrep a f\nb\n")]
#[case(PLAIN, "check; b || true", "no-errexit", "set -e; check; b || true")]
#[case(ERREXIT, "sudo bash -c 'check; b'", "no-errexit", "sudo bash -c 'check && b'")]
#[case(ERREXIT, "set +e\ncheck\nb\n", "errexit-switched-off", "")]
#[case(ERREXIT, "f() { local -r v=$(check); }; f", "declaration-hides-code", "")]
#[case(ERREXIT, "a & s=$!; check & kill $s; wait", "wait-ignores-job", "")]
#[case(
    ERREXIT,
    "check | cat; a | awk '{ exit }'; b | sed 1q",
    "pipe-without-pipefail",
    "(set -o pipefail; check | cat); a | awk '{ exit }'; b | sed 1q"
)]
#[case(
    ERREXIT,
    "f() { for i in 5 5; do check && break; done; :; }; f",
    "retries-run-out",
    "f() { succeeded=; for i in 5 5; do check && { succeeded=1; break; }; done; [ -n \"$succeeded\" ] || return 1; :; }; f"
)]
#[case(ERREXIT, "check && b\nc\n", "and-list-midway", "check && b || exit\nc\n")]
#[case(
    ERREXIT,
    "[ -f x ] && check && b\nc\n",
    "and-list-midway",
    "[ -f x ] && { check && b || exit; }\nc\n"
)]
#[case(
    PLAIN,
    "for d in $DIRS; do check $d; done",
    "loop-keeps-last-code",
    "for d in $DIRS; do check $d || exit; done"
)]
#[case(
    PLAIN,
    "ls | while read -r d; do check $d; done",
    "loop-keeps-last-code",
    "ls | while read -r d; do check $d || exit; done"
)]
#[case(
    ERREXIT,
    "for i in 1 2 3; do\n  check && break\n  sleep 5\ndone\n",
    "retries-run-out",
    "for i in 1 2 3; do\n  check && break\n  sleep 5\n  [ \"$i\" != 3 ] || exit 1\ndone\n"
)]
#[case(
    ERREXIT,
    "n=0; until check; do n=$((n + 1)); [ $n -lt 3 ] || break; done",
    "retries-run-out",
    "n=0; until check; do n=$((n + 1)); [ $n -lt 3 ] || exit 1; done"
)]
#[case(
    ERREXIT,
    "n=0; until [ $n = 3 ]; do check && break; n=$((n + 1)); done",
    "retries-run-out",
    "n=0; succeeded=; until [ $n = 3 ]; do check && { succeeded=1; break; }; n=$((n + 1)); done; [ -n \"$succeeded\" ] || exit 1"
)]
#[case(
    ERREXIT,
    "f() {\n  check\n  b\n}\nf || exit 1\n",
    "function-in-condition",
    "f() {\n  check || return\n  b\n}\nf || exit 1\n"
)]
#[case(
    ERREXIT,
    "b\n  echo \"tag=$(check)\" >>out\n",
    "substitution-in-argument",
    "b\n  tag=$(check)\n  echo \"tag=$tag\" >>out\n"
)]
#[case(
    ERREXIT,
    "a && b \"$(check)x\"",
    "substitution-in-argument",
    "a && check_output=$(check) && b \"${check_output}x\""
)]
#[case(ERREXIT, "export V=$(check)\nb\n", "declaration-hides-code", "V=$(check)\nexport V\nb\n")]
#[case(
    ERREXIT,
    "f() { local v=$(check); }; f",
    "declaration-hides-code",
    "f() { local v; v=$(check); }; f"
)]
#[case(ERREXIT, "while read -r f; do b; done < <(check)", "process-substitution", "")]
#[case(ERREXIT, "if check | grep -q error; then exit 1; fi", "check-passes-on-no-output", "")]
#[case(ERREXIT, "! check | grep -q FAIL", "check-passes-on-no-output", "")]
#[case(
    ERREXIT,
    "check >log || true; if grep -q error log; then exit 1; fi",
    "check-passes-on-no-output",
    ""
)]
#[case(ERREXIT, "check 2>&1 | tee log || :; ! grep -q error <log", "check-passes-on-no-output", "")]
#[case(
    ERREXIT,
    "v=$(check) || true; echo \"$v\" | grep -q error && exit 1; b",
    "check-passes-on-no-output",
    ""
)]
#[case(ERREXIT, "check >log || true; grep -q passed log", "failure-handled", "")]
#[case(PLAIN, "check; echo $? >rc; cat rc", "status-never-fatal", "")]
#[case(PLAIN, "check; echo $? >rc; [ -e other ]", "status-never-fatal", "")]
#[case(
    ERREXIT,
    "[ -f ok ] || { check && touch ok; b; }",
    "and-list-midway",
    "[ -f ok ] || { check && touch ok || exit; b; }"
)]
#[case(ERREXIT, "check &\nb\nwait\n", "wait-ignores-job", "check &\npid=$!\nb\nwait \"$pid\"\n")]
#[case(
    ERREXIT,
    "check a & check b & wait",
    "wait-ignores-job",
    "pids=; check a & pids=\"$pids $!\"; check b & pids=\"$pids $!\"; for pid in $pids; do wait \"$pid\" || exit; done"
)]
#[case(
    ERREXIT,
    "check & a=$!; b & b=$!; wait $a $b",
    "wait-ignores-job",
    "check & a=$!; b & b=$!; for pid in $a $b; do wait \"$pid\" || exit; done"
)]
#[case(PLAIN, "check & b", "background-job", "check && b")]
#[case(PLAIN, "check --watch & b", "job-never-awaited", "")]
#[case(ERREXIT, "b \"${1:-$(check)}\"", "substitution-in-argument", "")]
#[case(ERREXIT, "f() { local v=$(check $v); }; f", "declaration-hides-code", "")]
#[case(PLAIN, "check\n((n++))\nb\n", "no-errexit", "check || exit\n((n++))\nb\n")]
#[case(ERREXIT, "check || true\n[ $? = 0 ] || exit 1", "status-read-late", "")]
#[case(ERREXIT, "if check; then b; else echo failed; fi", "failure-only-reported", "")]
#[case(ERREXIT, "check && fail 'it must not work'; b", "failure-handled", "")]
#[case(
    ERREXIT,
    "docker run image sh -c 'check; b'",
    "no-errexit",
    "docker run image sh -c 'check && b'"
)]
#[case(
    ERREXIT,
    "a | grep -q x\ncheck | b\n",
    "pipe-without-pipefail",
    "a | grep -q x\n(set -o pipefail; check | b)\n"
)]
#[case(ERREXIT, "check &\nb\n", "job-never-awaited", "")]
#[case(
    PLAIN,
    "check; echo done; exit $?",
    "status-read-late",
    "check; code=$?; echo done; exit $code"
)]
#[case(
    ERREXIT,
    "check || { echo failed; exit; }",
    "status-read-late",
    "check || { echo failed; exit 1; }"
)]
#[case(ERREXIT, "if ! check; then exit $?; fi", "status-read-late", "if ! check; then exit 1; fi")]
#[case(
    ERREXIT,
    "if check; then exit 0; fi; exit $?",
    "status-read-late",
    "if check; then exit 0; else exit $?; fi"
)]
#[case(
    ERREXIT,
    "bad=0; ls | while read -r f; do check || bad=1; done; exit $bad",
    "flag-set-in-pipe",
    ""
)]
#[case(ERREXIT, "check && b || true", "or-covers-too-much", "check && { b || true; }")]
#[case(PLAIN, "(check && b) || c", "or-covers-too-much", "check && { b || c; }")]
#[case(
    ERREXIT,
    "find . -exec check {} \\;",
    "find-exec",
    "find . \\( -exec check {} \\; -o -exec false {} + \\)"
)]
#[case(
    ERREXIT,
    "trap 'b; exit 0' EXIT; check",
    "trap-replaces-code",
    "trap 'status=$?; b; exit \"$status\"' EXIT; check"
)]
#[case(ERREXIT, "check | head -1", "pipe-closed-early", "")]
#[case(
    ERREXIT,
    "f() { check; }\nb $(f)\nc $(f)\n",
    "substitution-in-argument",
    "f() { check; }\ncheck_output=$(f)\nb $check_output\ncheck_output_2=$(f)\nc $check_output_2\n"
)]
#[case(
    ERREXIT,
    "if check; then exit 0; fi; rc=$?; b; exit $rc",
    "status-read-late",
    "if check; then exit 0; else rc=$?; fi; b; exit $rc"
)]
#[case(ERREXIT, "check || echo failed", "failure-only-reported", "")]
#[case(ERREXIT, "check || rc=$?; echo $rc", "status-never-fatal", "")]
#[case(PLAIN, "if ! check; then b || exit; fi", "failure-handled", "")]
#[case(ERREXIT, "check || true", "failure-handled", "")]
#[case(ERREXIT, "check | cat || true", "failure-handled", "")]
#[case(ERREXIT, "if check; then b; fi", "failure-handled", "")]
#[case(
    ERREXIT,
    "run() { \"$@\" | cat; }; run check",
    "pipe-without-pipefail",
    "set -o pipefail; run() { \"$@\" | cat; }; run check"
)]
#[case(
    ERREXIT,
    "case $OS in a) b ;; c) d ;; *) if [ -z \"$X\" ]; then check | cat; fi ;; esac",
    "pipe-without-pipefail",
    "set -o pipefail; case $OS in a) b ;; c) d ;; *) if [ -z \"$X\" ]; then check | cat; fi ;; esac"
)]
fn a_loss_has_its_cause_and_fix(
    #[case] via: &str,
    #[case] text: &str,
    #[case] cause: &str,
    #[case] fixed: &str,
) {
    assert_finds(&sweep("bash", via, text, Goal::default()).1, cause, fixed);
}

#[rstest]
#[case("check", "code-not-mapped", "check || exit 2")]
#[case(
    "check | tee log",
    "pipe-without-pipefail",
    "bash -o pipefail -c 'check | tee log' || exit 2"
)]
#[case("check; echo done", "no-errexit", "check || exit 2; echo done")]
fn a_fix_for_a_hook_gives_its_code_on_any_sh(
    #[case] text: &str,
    #[case] cause: &str,
    #[case] fixed: &str,
) {
    assert_finds(
        &sweep(
            "sh",
            "command",
            text,
            Goal { code: Some(Code(2)), portable: true, windows_only: false },
        )
        .1,
        cause,
        fixed,
    );
}

#[rstest]
#[case(ERREXIT, "check; b")]
#[case(ERREXIT, "check | tar -xz")]
#[case(ERREXIT, "v=$(check | tr a b); [ -n \"$v\" ] || exit 1")]
#[case(ERREXIT, "set +e; check; rc=$?; set -e; b; exit $rc")]
#[case(ERREXIT, "check | tee log; exit ${PIPESTATUS[0]}")]
#[case(ERREXIT, "check | tee log; codes=(\"${PIPESTATUS[@]}\"); [ ${codes[0]} = 0 ]")]
#[case(ERREXIT, "check | cat; for s in \"${PIPESTATUS[@]}\"; do (( s == 0 )) || exit 1; done")]
#[case(ERREXIT, "check | cat; for s in ${PIPESTATUS[*]}; do n=$((n + s)); done; exit $n")]
#[case(ERREXIT, "check | cat\nfor s in \"${PIPESTATUS[@]}\"; do [ $s = 0 ] || exit $s; done")]
#[case(ERREXIT, "for i in $(seq 5); do check && break; [ $i -lt 5 ] || exit 1; done")]
#[case(
    ERREXIT,
    "retry() { for i in 1 2; do \"$@\" && return; done; return 1; }; for p in a b; do retry check; done"
)]
#[case(PLAIN, "bad=(); for d in */; do check || bad+=(\"$d\"); done; [ ${#bad[@]} -eq 0 ]")]
#[case(PLAIN, "ok=true; check || ok=false; b; $ok")]
#[case(PLAIN, "die() { echo \"$1\" >&2; exit \"${2:-1}\"; }; check || die oops; b")]
#[case(
    PLAIN,
    "for d in a b; do check & pids+=($!); done; for i in \"${!pids[@]}\"; do wait ${pids[$i]} || n=$((n + 1)); done; exit $n"
)]
#[case(
    ERREXIT,
    "[ -z \"$A\" ] && exit 1; if [ -f b ]; then exit 1; fi; if [ -d c ]; then exit 1; fi; check"
)]
#[case(ERREXIT, "if ! git diff --quiet; then check; fi")]
#[case(
    ERREXIT,
    "while [ $# -gt 0 ]; do case $1 in -a) a=1 ;; *) exit 1 ;; esac; shift; done; ls | xargs check"
)]
#[case(ERREXIT, "end() { rc=$?; b; exit $rc; }; trap end EXIT; check")]
fn a_sound_step_loses_nothing(#[case] via: &str, #[case] text: &str) {
    let (fates, _) = sweep("bash", via, text, Goal::default());
    assert!(matches!(fates[..], [Fate::Arrives(_)]), "{fates:?}");
}

#[rstest]
#[case("check; exit 1", "NoControl")]
#[case("exit 0; check", "NotReached")]
#[case("check || { [ -n \"$STRICT\" ] && exit 1; }; b", "Depends")]
#[case("until check; do sleep 1; done", "Endless")]
fn a_doubt_is_named(#[case] text: &str, #[case] doubt: &str) {
    assert_eq!(
        format!("{:?}", sweep("bash", ERREXIT, text, Goal::default()).0),
        format!("[CannotTell({doubt})]")
    );
}

#[rstest]
#[case("check; echo $? >rc; exit $(cat rc)")]
#[case("check; code=$?; echo $code >\"$T/rc\"; exit \"$(<${T}/rc)\"")]
#[case("{ check; echo $? >rc; } | tee log; read -r code <rc; exit $code")]
#[case("(check; echo $? >rc) & wait; [ \"$(cat rc)\" = 0 ]")]
#[case("check || touch failed; [ ! -e failed ]")]
#[case("check && touch ok; b; [[ -f ok ]]")]
#[case("if ! check; then echo a >>failures; fi; if [ -s failures ]; then exit 1; fi")]
#[case("check; if [ $? != 0 ]; then : >failed; fi; test ! -f failed")]
#[case("(set -e; check; touch ok) | cat; [ -f ok ]")]
#[case("ls | while read -r f; do check || touch failed; done; [ ! -e failed ]")]
#[case("for i in a b; do (check; echo $? >$i.rc) & done; wait; ! grep -qv 0 *.rc")]
#[case("trap 'exit $(cat rc)' EXIT; check; echo $? >rc")]
#[case(
    "check | cat; all=(\"${PIPESTATUS[@]}\"); for s in \"${all[@]}\"; do ((s == 0)) || exit 1; done"
)]
#[case("f() { for s; do ((s == 0)) || exit 1; done; }; check | cat; f \"${PIPESTATUS[@]}\"")]
#[case("check | cat; ((PIPESTATUS[0] == 0))")]
fn a_status_that_is_not_followed_is_not_called_lost(#[case] text: &str) {
    let (fates, _) = sweep("bash", PLAIN, text, Goal::default());
    assert!(matches!(fates[..], [Fate::CannotTell(Doubt::Unfollowed(_))]), "{fates:?}");
}

#[test]
fn each_cause_has_its_case_in_the_catalogue() {
    let catalogue = Matrix::load(None).unwrap();
    for cause in posix::causes::ALL {
        assert!(catalogue.ids().any(|id| Some(id) == cause.case), "{}", cause.id);
    }
}

#[test]
fn each_cause_is_in_the_manual() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/findings.md");
    let page = std::fs::read_to_string(page).unwrap();
    for cause in crate::script::causes() {
        let id = cause.id;
        assert!(page.contains(&format!("### {id}\n")) || page.contains(&format!("`{id}`")), "{id}");
    }
}

#[rstest]
#[case("if [ -z \"$A\" ]; then set +e; fi\ncheck\nb\n")]
#[case("if a; then :; else shopt -uo errexit; fi\ncheck\nb\n")]
#[case("[ \"$A\" ] && { set -o pipefail; }\ncheck | b\n")]
#[case("f() { set -o pipefail; }\n[ \"$A\" ] && f\ncheck | b\n")]
#[case("[ -f strict ] || trap 'exit 0' EXIT\ncheck\n")]
#[case("code=1\nif [ \"$A\" != x ]; then code=0; fi\ncheck || exit $code\n")]
fn a_fault_that_one_branch_loses_is_lost(#[case] text: &str) {
    let scratch = Scratch::new().unwrap();
    for lab in [Lab::new(&scratch), Lab::slicing(&scratch)] {
        let step = step("bash", ERREXIT, text);
        let sweep = Sweep::new(&lab, step, Goal::default(), &AnyFailure).unwrap();
        let call = sweep.script.calls.iter().position(|call| call.starts("check")).unwrap();
        assert!(matches!(sweep.fate(call, Fault::Fails(Code(1))), Fate::Lost(_)));
    }
}

#[test]
fn an_excused_use_of_a_function_does_not_speak_for_another() {
    let (_, findings) =
        sweep("bash", ERREXIT, "f() { check; }; f || true; f | cat", Goal::default());
    assert!(findings.iter().any(|finding| finding.cause.id == "pipe-without-pipefail"));
}
