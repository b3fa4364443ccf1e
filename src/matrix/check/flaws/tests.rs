use proptest::prelude::*;
use rstest::rstest;

use crate::matrix::Matrix;
use crate::matrix::flaw::FlawKind::{self, *};
use crate::matrix::source::{Origin, Source};
use crate::version::{Range, Version};

fn flaws(text: &str) -> Vec<FlawKind> {
    let matrix = Matrix::from_source(Source::new(Origin::Disk("m.toml".into()), text)).unwrap();
    matrix.flaws.into_values().flatten().map(|flaw| flaw.kind).collect()
}

fn of_rules(rules: &[&str]) -> Vec<FlawKind> {
    let rules: Vec<_> = rules.iter().map(|rule| format!("{{ code = 0, {rule} }}")).collect();
    flaws(&format!(
        "[[case]]\nid = 'a'\nshells = ['bash', 'sh', 'cmd']\nrun = ''\nexpect = [{}]",
        rules.join(", ")
    ))
}

#[rstest]
#[case(&["via = 'file'"], SelectsNoCell)]
#[case(&["shell = 'zsh'"], SelectsNoCell)]
#[case(&["shell = 'bash', dialect = 'ps'"], SelectsNoCell)]
#[case(&["shell = 'cmd', os = 'linux'"], SelectsNoCell)]
#[case(&["shell = 'bash'", ""], Shadowed)]
#[case(&["dialect = 'posix'", "shell = 'sh'", "shell = 'bash'"], Shadowed)]
#[case(&["", "os = 'unix'", "os = 'windows'"], Shadowed)]
#[case(&["version = '5.1'", "version = '>=5'"], Shadowed)]
#[case(&["version = '>=4'", "version = '<5.2'", "version = '>=5.2'"], Shadowed)]
#[case(&["version = '>=5.2,<5.1'"], EmptyRange(">=5.2, <5.1".into()))]
#[case(&["version = '5,2'"], EmptyRange("5, ^2".into()))]
fn a_dead_rule_is_found(#[case] rules: &[&str], #[case] kind: FlawKind) {
    assert_eq!(of_rules(rules), [kind]);
}

#[rstest]
#[case(&["", "shell = 'bash'"])]
#[case(&["shell = 'cmd'", "os = 'macos'"])]
#[case(&["", "version = '<5.2'", "version = '>5.2.0'"])]
#[case(&["version = '>5.2.3, <5.2.5'"])]
#[case(&["version = '>=5.2'", "version = '5.2'"])]
#[case(&["shell = 'sh', version = 'dash-0.5.12'", "version = 'unversioned'"])]
#[case(&[
        "shell = 'bash', os = 'linux', version = '5.2.15', why = 'Seen.'",
        "shell = 'bash', via = 'command', os = 'linux', version = '5.2.15'",
    ])]
fn a_rule_that_some_build_selects_is_not(#[case] rules: &[&str]) {
    assert_eq!(of_rules(rules), []);
}

#[rstest]
fn a_mistyped_version_is_no_build(
    #[values(
        "v5.2", "V5", "5.2+", "5.2-5.3", "5-6", "5.2..5.3", "5.", "bash5", "bash-5.2", "5.2.y",
        "5/6"
    )]
    text: &str,
) {
    let rule = format!("shell = 'bash', version = '{text}'");
    assert_eq!(of_rules(&[&rule]), [NotABuild(text.into())]);
}

#[rstest]
fn what_shells_tell_is_a_build(
    #[values(
        "7.7.0-preview.2",
        "5.1.26100.9711",
        "93u+m/1.0.4",
        "R59",
        "6.24.07",
        "4.0b1",
        "3.7.1-12-gabc",
        "0.5.12-12ubuntu3",
        "0.5.12-2",
        "0.5.11+git20210903",
        "5.9-dev",
        "1.36.1.git"
    )]
    text: &str,
) {
    assert_eq!(of_rules(&[&format!("version = '{text}'")]), []);
}

#[test]
fn an_override_may_replace_a_rule_but_must_select_a_cell() {
    let case = "[[case]]\nid = 'a'\nrun.posix = ''\nexpect = 0\n[[override]]\nid = 'a'\n";
    assert_eq!(flaws(&format!("{case}expect = 1")), []);
    assert_eq!(flaws(&format!("{case}expect = [{{ shell = 'nu', code = 1 }}]")), [SelectsNoCell]);
}

#[test]
fn measured_on_is_named_when_it_is_the_cause() {
    let text = "measured_on = 'linux'\n[[case]]\nid = 'a'\nrun.cmd = ''\nexpect = 0";
    assert_eq!(flaws(text), [MeasuredElsewhere]);
}

#[rstest]
#[case("{ verdict = 'allow' }, { verdict = 'block' }", &[Shadowed])]
#[case("{ version = '<2', verdict = 'allow' }", &[SelectsNoCell])]
#[case("{ version = 'v2.1', verdict = 'allow' }", &[NotABuild("v2.1".into())])]
#[case("{ verdict = 'allow' }, { os = 'windows', verdict = 'block' }", &[])]
fn a_hook_rows_rules_are_checked_too(#[case] rules: &str, #[case] kinds: &[FlawKind]) {
    let row = format!("[[hook]]\nid = 'a'\ntool = 'Bash'\nhandlers = [{{}}]\nexpect = [{rules}]");
    assert_eq!(flaws(&row), kinds);
}

#[rstest]
fn needs_must_be_names(
    #[values("", " jq", "node jq", "node, jq", "node>=18", "node@18", "./x --help")] bad: &str,
) {
    let good = r"'g++', 'python3.12', 'C:\Program Files (x86)\a.exe'";
    let case = format!("[[case]]\nid = 'a'\nrun = ''\nneeds = [{good}, '{bad}']");
    assert_eq!(flaws(&case), [NotAProgram(bad.into())]);
}

#[rstest]
fn our_own_matrices_have_none(
    #[values(
        "matrix.toml",
        "templates/matrix.toml",
        "tests/data/format-1.toml",
        "examples/embed/matrix.toml"
    )]
    path: &str,
) {
    let flaws = Matrix::load(Some(path.as_ref())).unwrap().flaws.into_values().flatten();
    let flaws: Vec<_> = flaws.map(|flaw| format!("{}: {:?}", flaw.place, flaw.kind)).collect();
    assert_eq!(flaws, [""; 0]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_rule_is_dead_just_if_no_version_selects_it(
        texts in prop::collection::vec(r"(<|<=|>|>=|=)[0-2](\.[0-2]){0,2}(, <[0-2]\.[0-2])?", 1..5),
    ) {
        let ranges: Vec<Range> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let mut alive = vec![false; ranges.len()];
        for n in 0..64 {
            let version = Version::new(&format!("{}.{}.{}", n / 16, n / 4 % 4, n % 4));
            if let Some(last) = ranges.iter().rposition(|r| r.holds(&version) == Some(true)) {
                alive[last] = true;
            }
        }
        let rules: Vec<_> = texts.iter().map(|text| format!("version = '{text}'")).collect();
        let found = of_rules(&rules.iter().map(String::as_str).collect::<Vec<_>>());
        prop_assert_eq!(found.len(), alive.iter().filter(|is_alive| !**is_alive).count());
    }
}
