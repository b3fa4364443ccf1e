//! Places in files, and the way back from a step's text to them.

use proptest::prelude::*;
use rstest::rstest;

use super::super::file::FileEdit;
use super::{WORKFLOW, read, start, workflow};
use crate::script::edit::{self, Edit};

/// One step in each way of writing it. Each holds `Zed`, and only there.
fn samples() -> Vec<(&'static str, String)> {
    let scalars = [
        "a é | Zed ${{ x.y }} c # note",
        "a\n          b Zed\n\n          c",
        "'a ''b''\n          Zed'",
        "\"a\\t\\\"\\u00e9\\\" \\\n          Zed\\nc\"",
        "| # note\n          a\n\n            b é\n          Zed ${{ x }}\n\n        name: n",
        ">-\n          a\n          b\n\n          Zed\n        name: n",
        "&anchor |-\n          Zed\n          b",
    ];
    let mut samples: Vec<_> =
        scalars.map(|scalar| (WORKFLOW, workflow("name: é", &format!("run: {scalar}")))).into();
    let others = [
        (".gitlab-ci.yml", "j:\n  script: [a b Zed]\n"),
        (".gitlab-ci.yml", "j:\n  script:\n  - a b\n  - |\n    c\n    Zed\n"),
        ("package.json", r#"{"scripts": {"t": "a \ud83d\ude00 \"Zed\" c"}}"#),
        ("Dockerfile", "FROM a\nRUN a \\\n  # note\n  b Zed\nUSER u\n"),
        ("Makefile", "C = cargo\nt:\n\t@$(C) $$x $(U); \\\n\t  Zed\n"),
        ("Makefile", ".ONESHELL:\nt:\n\ta $$x\n\tZed\n"),
        ("a.sh", "a\nZed\n"),
    ];
    samples.extend(others.map(|(name, content)| (name, content.to_owned())));
    samples
}

fn applied(edits: &[FileEdit]) -> Vec<u8> {
    edits[0].file.edited(edits.iter().map(|edit| &edit.edit)).unwrap()
}

#[test]
fn a_word_is_found_in_its_file_and_changed_there_alone() {
    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let savers: [&dyn Fn(String) -> Vec<u8>; 5] = [
        &String::into_bytes,
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        &|text| text.replacen('\n', "\r\n", 1).into_bytes(),
        &|text| encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
        &utf16,
    ];
    for (name, content) in samples() {
        for save in savers {
            let text = &read(&[(name, save(content.clone()))]).steps[0].text;
            let at = text.find("Zed").unwrap();
            let (spot, end) = text.place(at..at + 3);
            assert_eq!(
                (spot.offset, end),
                (content.find("Zed").unwrap(), spot.offset + 3),
                "{content}"
            );
            let edits = text.file_edits(&[Edit::insert(at + 3, " x")]).unwrap();
            assert_eq!(applied(&edits), save(content.replace("Zed", "Zed x")), "{content}");
        }
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 600, ..crate::seeded() })]

    #[test]
    fn the_edited_file_reads_as_the_edited_text(
        (name, content) in prop::sample::select(samples()),
        at: prop::sample::Index,
        length in 0..4_usize,
        new in r#"x([a é#:'"$\\|]|\nx){0,4}x"#,
    ) {
        let text = &read(&[(name, &content)]).steps[0].text;
        let start = text.floor_char_boundary(at.index(text.len() + 1));
        let edits = [Edit::replace(start..text.floor_char_boundary(start + length), new)];
        let outcome = text.file_edits(&edits);
        // Only a variable, a host's own text or a step that must stay one line may refuse an edit.
        let free = !content.contains("${{") && !text.contains("echo") && !name.ends_with("file");
        prop_assert!(outcome.is_ok() || !free, "{:?}", outcome);
        if let Ok(written) = outcome && !written.is_empty() {
            let written = String::from_utf8(applied(&written)).unwrap();
            let again = read(&[(name, &written)]);
            prop_assert_eq!(&*again.steps[0].text, edit::apply(text, &edits).unwrap(), "{}", written);
        }
    }
}

#[rustfmt::skip]
#[rstest]
#[case(".gitlab-ci.yml", "j:\n  script:\n    - a # c\n    - b\n", "a", "s\na", Some("j:\n  script:\n    - |- # c\n      s\n      a\n    - b\n"))]
#[case("azure-pipelines.yml", "steps:\n- bash: |\n    a\n    b\n  name: n\n", "b\n", "b\nc\n", Some("steps:\n- bash: |\n    a\n    b\n    c\n  name: n\n"))]
#[case("azure-pipelines.yml", "steps:\n- bash: a $(B.c)\n", "a ${__B_c}", "(a ${__B_c})", Some("steps:\n- bash: (a $(B.c))\n"))]
#[case("Makefile", "t:\n\t@a; b\n", "a", "set -e\na || exit $?", Some("t:\n\t@set -e; a || exit $$?; b\n"))]
#[case("Makefile", "t:\n\t$(foreach d,a b,m $d;)\n", "m a", "set -e; m a", Some("t:\n\tset -e; $(foreach d,a b,m $d;)\n"))]
#[case("Makefile", "t:\n\t$(foreach d,a b,m $d;)\n", "a;", "a || exit;", None)]
#[case("Makefile", "C = cargo\nt:\n\t$(C)\n", "cargo", "other", None)]
#[case("Dockerfile", "FROM a\nRUN a | b\n", "a", "s\na", Some("FROM a\nRUN s; a | b\n"))]
fn an_edit_is_written_as_a_person_would(#[case] name: &str, #[case] content: &str, #[case] old: &str, #[case] new: &str, #[case] expected: Option<&str>) {
    let text = &read(&[(name, content)]).steps[0].text;
    let at = text.find(old).unwrap();
    let edits = text.file_edits(&text.fit(&[Edit::replace(at..at + old.len(), new)]));
    assert_eq!(edits.ok().map(|edits| String::from_utf8(applied(&edits)).unwrap()).as_deref(), expected);
}

#[rstest]
#[case(WORKFLOW, &workflow("runs-on: ubuntu-latest", "run: a | b"))]
#[case(WORKFLOW, &workflow("runs-on: windows-latest", "run: ${{ a }} b"))]
#[case("Dockerfile", "FROM debian\nRUN a | b\n")]
#[case("Dockerfile", "FROM alpine\nRUN a | b\n")]
#[case("Makefile", "t:\n\ta | b\n")]
#[case("Makefile", "SHELL = /bin/bash\n.SHELLFLAGS = -ec\nt:\n\ta | b\n")]
fn a_host_edit_gives_the_leg_that_it_promises(#[case] name: &str, #[case] content: &str) {
    let before = &read(&[(name, content)]).steps[0];
    assert!(!before.host_edits.is_empty());
    for offer in &before.host_edits {
        let after = &read(&[(name, applied(std::slice::from_ref(&offer.edit)))]).steps[0];
        assert_ne!(start(&offer.leg), start(&before.legs[0]));
        assert_eq!((start(&after.legs[0]), &*after.text), (start(&offer.leg), &*offer.text));
    }
}

#[rustfmt::skip]
#[rstest]
#[case("azure-pipelines.yml", "steps:\n# @\n- bash: |\n    a\n  name: n\n- bash: b", 2..=5)]
#[case("azure-pipelines.yml", "steps:\n- bash: a\n  name: n # @\n- bash: b", 2..=3)]
#[case("azure-pipelines.yml", "steps:\n- bash: |\n    # @\n    a |\n    b\n    c", 3..=5)]
#[case("Makefile", "# @\nt:\n\ta\nu:\n\tb", 1..=3)]
#[case("Dockerfile", "# @\nRUN <<E\na\nE\nRUN b", 1..=4)]
#[case("a.sh", "a \\\n  b # @\nc", 1..=2)]
fn an_ignore_comment_covers_what_it_stands_by(#[case] name: &str, #[case] content: &str, #[case] lines: std::ops::RangeInclusive<usize>) {
    let read = read(&[(name, content.replace('@', "exitproof: ignore[x, y]"))]);
    assert_eq!(read.ignores[0].lines, lines);
    assert!(read.ignores[0].covers("y", &read.ignores[0].spot));
    assert!(!read.ignores[0].covers("z", &read.ignores[0].spot));
}
