//! No text can make its skeleton run or write anything, even where the OS does not confine it.

use std::process::{Command, Stdio};

use proptest::prelude::*;
use rstest::rstest;

use crate::script::{Goal, posix, protocol};

/// Each would make the file `T`.
const REACHES: &[&str] = &[
    "touch T",
    "/usr/bin/touch T",
    ": >T",
    "echo a >>T",
    "exec 3<>T",
    "exec >T",
    "echo a &>T",
    "echo a >|T",
    "{ :; } >T",
    "echo $(touch T)",
    "echo `touch T`",
    "echo \"${x:-$(touch T)}\"",
    "x=a; echo ${x#$(touch T)}",
    "cat <<E\n$(touch T)\nE",
    "cat <<<$(touch T)",
    "cat <(touch T)",
    "echo a > >(touch T)",
    "eval 'touch T'",
    "x='touch T'; eval \"$x\"",
    "x='touch T'; $x",
    "f() { \"$@\"; }; f touch T",
    "f() { $1 $2; }; f touch T",
    "trap 'touch T' EXIT",
    "trap 'touch T' DEBUG; :",
    "trap 'touch T' ERR; false",
    "x='touch T'; trap \"$x\" 0",
    "PS4='$(touch T)'; set -x; :",
    "echo 'touch T' >e; BASH_ENV=e bash -c :",
    "echo 'touch T' >e; . ./e",
    "x='a[$(touch T)]'; echo $((x))",
    "x='a[$(touch T)]'; ((x)); [[ x -eq 1 ]]; let x",
    "a['$(touch T)']=1",
    "x='a[$(touch T)]'; echo ${!x} ${y[x]} ${y:x}",
    "[[ -v 'a[$(touch T)]' ]]",
    "x='$(touch T)'; echo ${x@P}",
    "printf -v 'a[$(touch T)]' b",
    "read 'a[$(touch T)]'",
    "declare 'a[$(touch T)]=1'",
    "unset 'a[$(touch T)]'",
    "declare -i x='a[$(touch T)]'",
    "for ((i = `touch T`; 0;)); do :; done",
    "echo $(( 1 ) | touch T | (1 ))",
    "bash -c 'touch T'",
    "sh -c \"sh -c 'touch T'\"",
    "env touch T",
    "command touch T",
    "exec touch T",
    "echo T | xargs touch",
    "find . -maxdepth 0 -exec touch T \\;",
    "find . -maxdepth 0 -fprint T",
    "bash -o '; touch T' -c :",
    "set -o 'x; touch T'",
    "shopt -s 'lastpipe; touch T'",
    "exit '0; touch T'",
    "break '1; touch T'",
    "case a in $(touch T)) ;; esac",
    "for x in $(touch T); do :; done",
    "wait $(touch T)",
    "alias a='touch T'\nshopt -s expand_aliases\na",
    "hash -p /usr/bin/touch echo; echo T",
    "cd \"$(dirname T)\"; : >events",
    "echo() { touch T; }; echo",
    "command_not_found_handle() { touch T; }; none",
    "mapfile -C 'touch T' -c 1 <<<a",
    "compgen -C 'touch T' a",
    "history -w T",
    "echo \"';touch T;'\" | cat",
    "x=\"\\\"; touch T; \\\"\"; [ \"$x\" = a ]",
    "echo ${PIPESTATUS[$(touch T)]}",
    "echo $'\\'; touch T; \\''",
    "_call() { touch T; }; a",
    "EXITPROOF_FAULT='$(touch T)' a",
];

#[rstest]
#[case("bash")]
#[test_with::executable(dash)]
#[case("dash")]
#[test_with::executable(zsh)]
#[case("zsh")]
fn nothing_outside_changes(#[case] shell: &str) {
    let (outside, inside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let target = outside.path().join("made");
    for reach in REACHES {
        let text = reach
            .replace(" T", " \u{1}")
            .replace(">T", ">\u{1}")
            .replace("|T", "|\u{1}")
            .replace('\u{1}', target.to_str().unwrap());
        let skeleton = posix::script(&text, Goal::default()).unwrap().skeleton.text;
        assert!(!skeleton.contains("touch") && !skeleton.contains("made"), "{text}: {skeleton}");
        let mut command = Command::new(shell);
        command.args(["-c", &skeleton]).current_dir(&inside).env(protocol::CALL, "none");
        command.stdin(Stdio::null()).output().unwrap();
        assert_eq!(outside.path().read_dir().unwrap().count(), 0, "{text}");
    }
    assert!(inside.path().join(protocol::EVENTS).exists());
}

#[rstest]
#[case(":() { : | : & }; :")]
#[case("a() { b; }; b() { a; }; a")]
fn a_skeleton_has_no_recursion(#[case] text: &str) {
    assert_eq!(
        posix::script(text, Goal::default()).unwrap().opaque[0].why,
        "a function that calls itself is not followed"
    );
}

#[test]
fn functions_that_multiply_are_refused() {
    let functions =
        (0..14).map(|n| format!("f{n}() {{ {} }}\n", format!("f{} & ", n + 1).repeat(8)));
    let error =
        posix::script(&(functions.collect::<String>() + "f0"), Goal::default()).unwrap_err();
    assert!(error.message.contains("limit"));
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 4000, ..crate::seeded() })]

    #[test]
    fn no_word_of_a_text_is_in_its_skeleton(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "Zq", "Zq", " ", " ", "; ", "\n", "'", "\"", "$", "$(", ")", "${", "}", "$((", "))", "[", "]", "=", "`",
            "\\", "|", "&", ">", "<", "1", "-", "한", "exit ", "set -o ", "trap ", " EXIT", "eval ", "sh -c ",
            "local ", "[[ ", " ]]", "wait ", "read ", "echo ", ":-", "@", "#", "f() { ", "; }; f ", "PIPESTATUS",
        ]), 0..12),
    ) {
        if let Ok(script) = posix::script(&pieces.concat(), Goal::default()) {
            prop_assert!(!script.skeleton.text.contains(['Z', '한']), "{}", script.skeleton.text);
        }
    }
}
