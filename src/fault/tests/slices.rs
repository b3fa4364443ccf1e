//! What a slice must keep, and how much work a step may take.

use rstest::rstest;

use super::step;
use crate::fault::{AnyFailure, Doubt, Fate, Sweep};
use crate::outcome::Code;
use crate::script::Goal;
use crate::trial::{Event, Fault, Lab, Switch, World};
use crate::workspace::scratch::Scratch;

const FAULT: Fault = Fault::Fails(Code(1));

fn with_sweep<T>(text: &str, work: impl FnOnce(Sweep<'_>) -> T) -> T {
    let scratch = Scratch::new().unwrap();
    let lab = Lab::slicing(&scratch);
    work(Sweep::new(&lab, step("bash", "file", text), Goal::default(), &AnyFailure).unwrap())
}

fn fate_of_work(sweep: &Sweep<'_>) -> &'static str {
    let call = sweep.script.calls.iter().position(|call| call.starts("work")).unwrap();
    let fate = sweep.fate(call, FAULT);
    assert_eq!(sweep.arrives(call, FAULT), matches!(fate, Fate::Arrives(_)));
    match fate {
        Fate::Arrives(_) => "arrives",
        Fate::Lost(_) => "lost",
        Fate::CannotTell(_) => "unknown",
    }
}

#[rstest]
#[case::value_is_tested_through_a_copy("a=$(work)\nb=\"$a\"\nother\n[ -n \"$b\" ]", "arrives")]
#[case::value_is_only_passed_on("a=$(work)\nb=\"$a\"\nother \"$b\"", "lost")]
#[case::only_success_leaves("if [ -d x ]; then\nif work; then exit 0; fi\nexit 1\nfi", "arrives")]
#[case::trap_sees_it("rc=0\ntrap 'rc=1' ERR\nwork\nother\nexit $rc", "arrives")]
#[case::never_reached("set -e\nif false; then\nwork | other\nlast\nfi", "unknown")]
#[case::function_of_a_branch(
    "if [ -d x ]; then\ndie() { exit 1; }\nwork || die\nfi\nlast",
    "arrives"
)]
#[case::function_is_used_later(
    "if [ -d x ]; then\ndie() { exit 1; }\nfi\nwork || die\nlast",
    "arrives"
)]
#[case::function_has_its_programs_name(
    "set -e\nif [ -d x ]; then\nwork() { command work || :; }\nwork\nfi\nlast",
    "lost"
)]
#[case::list_comes_from_a_branch(
    "if [ -d x ]; then\nv=$(list)\nfor i in $v; do work; done\nfi",
    "lost"
)]
#[case::nothing_is_passed_on(
    "if [ -d x ]; then\na=$(work)\nb=$(other <<< \"$a\")\n[ -n \"$b\" ]\nfi",
    "arrives"
)]
#[case::earlier_pass("for i in 1 2; do work; done", "lost")]
#[case::every_pass("for i in 1 2 3; do work || exit; done", "arrives")]
fn a_slice_keeps_what_decides(#[case] text: &str, #[case] expected: &str) {
    with_sweep(text, |sweep| {
        assert_eq!([fate_of_work(&sweep), fate_of_work(&sweep.whole())], [expected; 2]);
    });
}

#[test]
fn a_call_is_found_deep_among_other_tests() {
    let level = |n| {
        format!(
            "if [ -d a{n} ]; then\nif [ -d b{n} ]; then one; fi\nif [ -d c{n} ]; then two; fi\nelse\n"
        )
    };
    let text = format!("{}work\nlast\n{}", String::from_iter((0..6).map(level)), "fi\n".repeat(6));
    assert_eq!(with_sweep(&text, |sweep| fate_of_work(&sweep)), "lost");
}

#[test]
fn an_endless_loop_ends_the_loops_around_it_and_no_later_trial() {
    let text = "while :; do v=$(while :; do work && break; done) && break; done";
    with_sweep(text, |sweep| {
        assert!(matches!(sweep.fate(0, FAULT), Fate::CannotTell(Doubt::Endless)));
        let failing = World::default().toggled(Switch::Call(0));
        assert!(sweep.run(&failing).unwrap().events.len() < 300);
    });
    with_sweep("while :; do [ -d x ] || break; done", |sweep| {
        assert!(sweep.run(&World::default()).unwrap().events.contains(&Event::Endless));
        assert!(sweep.check_control().is_ok());
    });
}

#[test]
fn a_step_whose_calls_all_depend_on_each_other_is_given_up() {
    let judged = |lines: usize| {
        let text = format!("n=0\n{}exit $n", "work || n=1\n".repeat(lines));
        with_sweep(&text, |sweep| {
            sweep.limit_work();
            let fates = Vec::from_iter((0..lines).map(|call| sweep.fate(call, FAULT)));
            let known = fates.iter().take_while(|fate| matches!(fate, Fate::Arrives(_))).count();
            let is_refused = |fate| matches!(fate, &Fate::CannotTell(Doubt::TooMuchWork));
            assert!(fates[known..].iter().all(is_refused));
            known
        })
    };
    assert_eq!(judged(30), 30);
    assert!((1..100).contains(&judged(400)));
}
