//! Bad input, and what the walk leaves alone.

use proptest::prelude::*;
use rstest::rstest;

use super::{WORKFLOW, read, summary, workflow};

/// Thirty levels, each of which uses the one before it twice.
fn doubling(first: &str, level: &str) -> String {
    let level =
        |n: usize| level.replace("NEW", &n.to_string()).replace("OLD", &(n - 1).to_string());
    format!("{first}{}", (1..=30).map(level).collect::<String>())
}

#[rstest]
#[case(WORKFLOW, doubling("a0: &a0 x\n", "aNEW: &aNEW [*aOLD, *aOLD]\n"), "aliases expand past")]
#[case(WORKFLOW, format!("a: {}{}", "[".repeat(150), "]".repeat(150)), "limit")]
#[case(WORKFLOW, workflow(&doubling("strategy:\n      matrix:", "\n        kNEW: [a, b]"), "run: a"), "matrix is past")]
#[case(WORKFLOW, "a: 1\nb: [\n".into(), "invalid YAML")]
#[case(".gitlab-ci.yml", "j: {script: [!reference [j, script]]}".into(), "nested past")]
#[case(
    "Makefile",
    doubling("t: ; $(a30)\na0 = 0123456789\n", "aNEW = $(aOLD)$(aOLD)\n"),
    "variables expand past"
)]
#[case("package.json", "{\n,".into(), "package.json:2")]
#[case("Dockerfile", "FROM a\nRUN <<E\n".into(), "Dockerfile:2")]
#[case("b.ps1", "a\0".into(), "not UTF-8")]
fn a_bad_file_is_an_error_and_the_others_are_read(
    #[case] name: &str,
    #[case] content: String,
    #[case] message: &str,
) {
    let lines = summary(&read(&[(name, content.as_str()), ("a.sh", "a")]));
    assert!(
        matches!(&lines[..], [step, error] if step == "bash file: a" && error.contains(message)),
        "{lines:?}"
    );
}

#[cfg(unix)]
#[test]
fn nothing_ignored_or_outside_the_repository_is_read() {
    let outside = super::saved(&[("a.mk", "t:\n\toutside")]);
    let name = outside.path().file_name().unwrap().display();
    let makefile = format!("include ../{name}/a.mk link.mk\nt:\n\tinside");
    let files =
        [("Makefile", &*makefile), (".gitignore", "out/"), ("out/a.sh", "a"), (".git/a.sh", "a")];
    let folder = super::saved(&files);
    std::os::unix::fs::symlink(outside.path().join("a.mk"), folder.path().join("link.mk")).unwrap();
    assert_eq!(summary(&super::repository(&[folder.path().to_owned()])), ["sh command: inside"]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_byte_of_any_step_has_a_place(
        text in r#"(\n|\n\t|\n\t|t:|\$\(|\$\{\{|\}\}|foreach |call |if |eval |define a|endef|ifeq |else|include |RUN |<<a|\\\n|[a é,;=:$()'"\\#|-]){0,24}"#,
    ) {
        let step = workflow("name: n", &format!("run: {text}"));
        let files = [("Makefile", format!("t:\n\t{text}")), ("a.mk", text.clone()), ("Dockerfile", format!("RUN {text}")), (WORKFLOW, step)];
        for step in read(&files).steps {
            for (at, _) in step.text.char_indices() {
                let spot = step.text.spot(at);
                prop_assert!(spot.column() <= spot.file.text.len() + 1);
            }
        }
    }
}
