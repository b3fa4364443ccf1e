//! What make's includes, conditionals and own ways to lose a status do to an audit.

use rstest::rstest;

use super::findings;
use crate::project::{Project, assert_has};

const PIPED: &str = "test:\n\tcheck | cat\n";
const PROBE: &str = "todo:\n\tgrep -c TODO x | cat\n";

fn saved(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

#[rstest]
#[case::included(&[("Makefile", "include a.mk\ntest:\n\tcheck | cat\n"), ("a.mk", PROBE)])]
#[case::including(&[("a.mk", PIPED), ("Makefile", "include a.mk\ntodo:\n\tyes | head -1\n")])]
#[case::included_by_another(&[("a/Makefile", PIPED), ("b/Makefile", "include ../a/Makefile\nSHELL = sh\n")])]
#[case::shared_setting(&[("a/Makefile", "include ../c.mk\ntest:\n\tcheck | cat\n"), ("b/Makefile", "include ../c.mk\nt:\n\tyes | head -1\n"), ("c.mk", "SHELL = sh\n")])]
#[case::generated(&[("Makefile", "include config.mk\ntest:\n\tcheck | cat\n")])]
#[case::conditional(&[("Makefile", "ifdef A\ninclude a.mk\nendif\ntest:\n\tcheck | cat\n"), ("a.mk", PROBE)])]
#[case::a_part_alone(&[("a.mk", PIPED)])]
#[case::a_targets_shell(&[("Makefile", "test:\n\tcheck | cat\nb: SHELL = sh\nb:\n\tother\n")])]
fn no_setting_is_added_that_would_reach_an_unproved_recipe(#[case] files: &[(&str, &str)]) {
    let project = saved(files);
    project.run(&["audit", "--fix"]).success();
    for (name, text) in files {
        let fixed = text.replace("check | cat", "bash -o pipefail -c 'check | cat'");
        assert_eq!(project.read(name), fixed);
    }
}

#[test]
fn one_setting_mends_the_included_recipes_too() {
    let (top, part) = ("include a.mk\na:\n\tcheck | cat\n", "b:\n\tcheck | cat\nc:\n\tx | y; z\n");
    let project = saved(&[("Makefile", top), ("a.mk", part)]);
    project.run(&["audit", "--fix"]).success();
    assert_has(&project.read("Makefile"), &["SHELL := bash\n.SHELLFLAGS := -o pipefail -c\n"]);
    assert!(!project.read("a.mk").contains("pipefail"), "{}", project.read("a.mk"));
}

#[rstest]
#[case::found_program("ifneq ($(shell command -v p),)\nP = | p\nendif")]
#[case::not_else("ifeq ($(CI),true)\nP = | p\nelse\nP =\nendif")]
#[case::third("ifndef A\nP =\nelse ifdef B\nP =\nelse\nP = | p\nendif")]
#[case::nested("ifdef A\nifdef B\nP += $(LATER)\nendif\nendif\nLATER = | p")]
#[case::of_a_target("ifdef A\ntest: P = | p\nendif")]
#[case::included("ifdef A\ninclude p.mk\nendif")]
#[case::function("P = $(if $(CI),| p,-q)")]
fn a_pipe_in_a_conditional_variable_is_found(#[case] head: &str) {
    let text = format!("test:\n\tcheck $(P)\n{head}\n");
    let project = saved(&[("Makefile", &text), ("p.mk", "P = | p\n")]);
    assert_eq!(findings(&project.json(&["audit"], 1)), ["error pipe-without-pipefail 2:check"]);
}

#[test]
fn a_finding_names_the_branch_that_it_needs() {
    let text = "ifeq ($(OS),Windows_NT)\nW = & w\nendif\nifdef CI\nP = | p\nendif\nt:\n\tcheck $(P)\n\tother $(W)\n";
    let output = saved(&[("Makefile", text)]).text(&["audit"], 1);
    assert_has(&output, &["the branch at Makefile:4", "1 error and 0 warnings in 2 steps"]);
}

#[rstest]
#[case::check("V := $(shell gofmt -l .)", true)]
#[case::query("V = $(filter-out a,$(shell go list ./...))", true)]
#[case::operator("V != go list ./...", true)]
#[case::through_another("A := $(shell lister)\nV = $(A)", true)]
#[case::harmless("V := $(shell uname -s | tr A-Z a-z) $(shell pwd)", false)]
#[case::handled("V := $(shell git describe || echo none)", false)]
#[case::unused("A := $(shell gofmt -l .)", false)]
fn a_shell_function_that_feeds_a_recipe_is_listed(#[case] head: &str, #[case] is_listed: bool) {
    let project = saved(&[("Makefile", &format!("{head}\nt:\n\t@test -z \"$(V)\"\n"))]);
    let report = project.json(&["audit", "--strict"], if is_listed { 2 } else { 0 });
    assert_eq!(report["steps"]["unjudged"][0]["line"] == 1, is_listed);
}

#[rstest]
#[case::test("t:\n\t-pytest\n\t@if [ $$? -ne 0 ]; then exit 1; fi\n", 1)]
#[case::exit("t:\n\t-pytest\n\texit $$?\n.POSIX:\n", 1)]
#[case::its_own("t:\n\t-pytest\n\tother; exit $$?\n", 0)]
#[case::make_stops("t:\n\tpytest\n\texit $$?\n", 0)]
fn a_status_that_the_next_line_reads_is_gone(#[case] text: &str, #[case] status: i32) {
    let project = saved(&[("Makefile", text)]);
    let found = findings(&project.json(&["audit", "--fix", "--all"], status));
    let found =
        Vec::from_iter(found.iter().filter(|found| status == 1 || !found.starts_with("note")));
    assert_eq!(found, vec!["error status-read-late 2:pytest"; status as usize]);
    assert_eq!(project.read("Makefile"), text);
}

#[rstest]
#[case::target(".IGNORE:\nt:\n\tpytest\n", "3:pytest")]
#[case::flags("MAKEFLAGS += -i\nt:\n\tpytest\n", "3:pytest")]
#[case::joined_flags("MAKEFLAGS += -si\nt:\n\tpytest\n", "3:pytest")]
#[case::prefix("t:\n\t-pytest\n\t-rm x\n", "2:pytest")]
#[case::sub_make("t:\n\t$(MAKE) -i unit\n\t$(MAKE) -Clib\nunit:\n\tpytest\n", "2:$(MAKE)")]
fn what_make_is_told_to_ignore_is_a_note(#[case] text: &str, #[case] call: &str) {
    let project = saved(&[("Makefile", text)]);
    assert!(findings(&project.json(&["audit"], 0)).is_empty());
    let found = findings(&project.json(&["audit", "--all"], 0));
    assert_eq!(found, [format!("note failure-handled {call}")]);
}

#[test]
fn a_shell_that_make_looks_up_is_known_by_its_name() {
    let text = format!("SHELL := $(shell which bash 2>/dev/null)\n{PIPED}");
    let report = saved(&[("Makefile", &text)]).json(&["audit"], 1);
    assert_eq!(findings(&report), ["error pipe-without-pipefail 3:check"]);
}
