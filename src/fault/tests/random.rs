//! Random scripts give the same status with real programs as their skeletons do, for each fault.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rstest::rstest;

use super::step;
use crate::fault::{AnyFailure, Fate, Sweep};
use crate::launch::invocation::RunOptions;
use crate::outcome::{Code, Outcome};
use crate::process::{DEFAULT_TIMEOUT, Streams};
use crate::script::Goal;
use crate::step::Step;
use crate::trial::{Fault, Injection, Lab, Passes, World};
use crate::workspace::folder::Folder;
use crate::workspace::scratch::Scratch;

/// Each `P` becomes a program of its own.
const LEAVES: &[&str] = &[
    "P",
    "P a 'b c' >log 2>&1",
    "P | P",
    "! P",
    "v=$(P)",
    "v=`P`",
    "export v=$(P)",
    ": \"$(P)\"",
    "v=$(P)$(P)",
    "echo done",
    "u=$(P)",
    "if [ $n = 0 ]; then v=$(P); fi",
    "v=\"$u\"",
    "u=\"x$v\"",
    "rc=$?",
    "P || rc=$?",
    "P || failed=\"$failed x\"",
    "n=$((n + 1))",
    "[ -n \"$v\" ]",
    "[ -z \"$failed\" ]",
    "[ $? -eq 0 ]",
    "[ \"$rc\" = 0 -o $n -gt 1 ]",
    "exit $rc",
    "exit",
    "P && exit 0",
    "[ \"$rc\" = 0 ] || exit 0",
    "false",
    "set -e",
    "set +e",
    "P & wait $!",
    "P & wait",
    "env A=1 P",
    ": \"${v:?}\"",
    "P | grep -q out",
    "echo a | xargs P",
    "find . -maxdepth 0 -exec P {} \\;",
    "sh -ec 'P; P'",
    "trap 'exit $rc' EXIT",
    "eval 'P && P'",
    "case $? in 0) P ;; 7) exit 3 ;; *) exit 4 ;; esac",
    "v=$(P | sed s/a/b/)",
    "P | while read -r line; do P || exit 5; done",
    "cat <<E\n$(P)\nE\n:",
];
const BASH_LEAVES: &[&str] = &[
    "set -o pipefail",
    "if [ $n = 0 ]; then u=$(P); v=$(cat <<< \"$u\"); [ -n \"$v\" ]; fi",
    "P | P; rc=${PIPESTATUS[0]}",
    "[[ $rc -ne 0 && -n $v ]]",
    "((n++))",
    "P || list+=(\"$v\"); ((${#list[@]} < 2))",
    "shopt -s inherit_errexit",
    "trap 'exit 9' ERR",
    "set -E",
    "while read -r line; do P; done < <(P)",
    "while read -r line; do P || exit 2; break; done < <(P | P)",
];
/// `A` and `B` are scripts, and each `F` of a frame is one new function.
const FRAMES: &[&str] = &[
    "A\nB",
    "A\nB",
    "A\nB",
    "{ A\n} && { B\n}",
    "{ A\n} || { B\n}",
    "( A\n)\nB",
    "v=$( A\n)\nB",
    "if A\nthen B\nfi",
    "if [ \"$v\" ]; then\nA\nB\nfi",
    "if [ $n = 0 ]; then\nF() { A\n}\nF\nB\nfi",
    "case $n in\n0) A\nB\n;;\nesac",
    "! { A\nB\n}",
    "if ! { A\n}\nthen B\nelse exit 6\nfi",
    "for i in 1 2; do A\ndone\nB",
    "for i in 1 2; do { A\n} && break\ndone\nB",
    "F() { A\n}\nF\nB",
    "F() { A\n}\nF || { B\n}",
    "F() { local w=$(P)\nA\nreturn $rc\n}\nF\nB",
    "F() { \"$@\" || return 8\nA\n}\nF P\nB",
    "k=0\nuntil P; do k=$((k + 1)); [ $k -lt 3 ] || break\ndone\nA\nB",
    "{ A\n} | cat\nB",
];

fn scripts(leaves: Vec<&'static str>) -> impl Strategy<Value = String> {
    prop::sample::select(leaves).prop_map(String::from).prop_recursive(3, 8, 2, |inner| {
        (prop::sample::select(FRAMES), inner.clone(), inner, 0..u32::MAX).prop_map(
            |(frame, a, b, id)| {
                frame
                    .replace('F', &format!("f{id}"))
                    .replace('A', "\u{1}")
                    .replace('B', "\u{2}")
                    .replace('\u{1}', &a)
                    .replace('\u{2}', &b)
            },
        )
    })
}

fn numbered(script: &str) -> String {
    let pieces = script.replace("PIPESTATUS", "\u{1}");
    let pieces = pieces.split('P').enumerate().map(|(index, piece)| {
        if index == 0 { piece.to_owned() } else { format!("p{index}{piece}") }
    });
    format!(
        "rc=0 n=0 v=x u=x failed=\n{}",
        pieces.collect::<String>().replace('\u{1}', "PIPESTATUS")
    )
}

/// Runs the real text. Its programs print a line, but for `failing`, which exits 7.
fn real(step: &Step<'_>, programs: &[&str], failing: &str, scratch: &Scratch) -> Outcome {
    let folder = Folder::new(scratch).unwrap();
    for &program in programs {
        let body = if program == failing {
            "exit 7"
        } else {
            "trap '' PIPE; echo out 2>/dev/null; exit 0"
        };
        folder
            .write(&format!("bin/{program}"), format!("#!/bin/sh\n{body}\n").as_bytes(), true)
            .unwrap();
    }
    let env = &BTreeMap::from([(
        "PATH".to_owned(),
        format!("{}/bin:/usr/bin:/bin", folder.path().display()),
    )]);
    let options = RunOptions {
        program: step.path.as_ref(),
        dir: folder.path(),
        env,
        timeout: DEFAULT_TIMEOUT,
        streams: Streams::default(),
    };
    step.invocation(&step.text).unwrap().run(&folder, options).unwrap().0.outcome
}

#[rstest]
#[case("bash")]
#[test_with::executable(dash)]
#[case("dash")]
fn a_skeleton_gives_the_status_of_its_script(#[case] shell: &str) {
    let scratch = Scratch::new().unwrap();
    // The second runs most skeletons in a subshell.
    let labs = [Lab::new(&scratch), Lab::slicing(&scratch)];
    let strategy = scripts([LEAVES, if shell == "bash" { BASH_LEAVES } else { &[] }].concat());
    let mut runner = TestRunner::deterministic();
    let mut outcomes = std::collections::BTreeSet::new();
    for round in 0..120 {
        let text = numbered(&strategy.new_tree(&mut runner).unwrap().current());
        let (via, first) = [("file", ""), ("file", "set -e\n"), ("command", "")][round % 3];
        let via = if shell == "bash" && round % 4 == 0 { "github-actions-shell" } else { via };
        let step = step(shell, via, &format!("{first}{text}"));
        let script = labs[0].read(&step, Goal::default()).unwrap();
        let names = script.calls.iter().map(|call| call.words[0].text.as_str());
        let programs: Vec<_> = names.clone().filter(|name| name.starts_with('p')).collect();
        let faults =
            names.enumerate().filter(|(_, name)| programs.contains(name)).map(|(call, name)| {
                (Some(Injection { call, fault: Fault::Fails(Code(7)), passes: Passes::All }), name)
            });
        for (injection, failing) in faults.chain([(None, "none")]) {
            let expected = real(&step, &programs, failing, &scratch);
            let [own, shared] = labs.each_ref().map(|lab| {
                let bench = lab.bench(&step, &script.skeleton).unwrap();
                lab.run(&bench, &World::default().with(injection)).unwrap()
            });
            assert_eq!(
                [own.finished.outcome, shared.finished.outcome],
                [expected; 2],
                "{failing} fails in:\n{}\n\n{}",
                step.text,
                script.skeleton.text
            );
            outcomes.insert(expected);
        }
    }
    assert!(outcomes.len() >= 5, "{outcomes:?}");
}

/// Whether `step` also succeeds when it does not leave early.
fn succeeds_to_its_end(step: &Step<'_>, lab: &Lab<'_>) -> bool {
    let step = step.with_text(step.text.replace("exit 0", ":"));
    Sweep::new(lab, step, Goal::default(), &AnyFailure).unwrap().check_control().is_ok()
}

#[test]
fn a_call_has_the_same_fate_in_its_slice_as_in_the_whole_script() {
    let scratch = Scratch::new().unwrap();
    let labs = [Lab::new(&scratch), Lab::slicing(&scratch)];
    let line = prop_oneof![
        3 => prop::sample::select([LEAVES, BASH_LEAVES].concat()).prop_map(String::from),
        1 => scripts([LEAVES, BASH_LEAVES].concat()),
    ];
    let strategy = prop::collection::vec(line, 2..6);
    let mut runner = TestRunner::deterministic();
    let mut compared = [0, 0];
    for round in 0..80 {
        let text = numbered(&strategy.new_tree(&mut runner).unwrap().current().join("\n"));
        let step = step("bash", "file", &format!("{}{text}", ["", "set -e\n"][round % 2]));
        let [whole, sliced] = labs
            .each_ref()
            .map(|lab| Sweep::new(lab, step.clone(), Goal::default(), &AnyFailure).unwrap());
        for call in 0..whole.script.calls.len() {
            let fates = [&whole, &sliced].map(|sweep| sweep.fate(call, Fault::Fails(Code(7))));
            match fates {
                [Fate::Arrives(_), Fate::Arrives(_)] => compared[0] += 1,
                [Fate::Lost(_), Fate::Lost(_)] => compared[1] += 1,
                // A slice may succeed where another line always fails.
                [Fate::CannotTell(_), _] => {}
                [Fate::Arrives(_), Fate::Lost(_)] if !succeeds_to_its_end(&step, &labs[0]) => {}
                _ => panic!("call {call} has the fates {fates:?} in:\n{}", step.text),
            }
        }
    }
    assert!(compared.iter().all(|&count| count > 15), "{compared:?}");
}
