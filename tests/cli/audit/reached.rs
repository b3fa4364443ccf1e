//! Shell text that only a step leads to is judged, or else listed.

use rstest::rstest;

use super::{findings, repository};
use crate::project::{Project, assert_has};

const RECIPE: &str = "test:\n\tpytest | tee log\n";
const SCRIPT: &str = "cd .\npytest\necho done\n";

#[rstest]
#[case::by_its_name("other", "Makefile.ci", RECIPE)]
#[case::option("make -f ci/rules test", "ci/rules", RECIPE)]
#[case::folder("sudo make -C ci --file=rules.txt", "ci/rules.txt", RECIPE)]
#[case::joined("make -sfci/rules", "ci/rules", RECIPE)]
#[case::script("bash ci/test", "ci/test", SCRIPT)]
#[case::after_cd("cd ci && sh -x test.cmds", "ci/test.cmds", SCRIPT)]
#[case::in_turn("make -f ci/outer", "ci/test", SCRIPT)]
fn a_file_that_a_step_runs_is_judged(#[case] run: &str, #[case] name: &str, #[case] text: &str) {
    let project = repository("ubuntu-latest", &format!("- run: {run}"));
    project.write("ci/outer", "all:\n\tbash ci/test\n");
    project.write(name, text);
    // Templates, and a file that nothing names, stay unread.
    for unread in ["Makefile.am", "Makefile.in", "lib/rules", "lib/rules.txt"] {
        project.write(unread, RECIPE);
    }
    let report = project.json(&["audit"], 1);
    assert_eq!(findings(&report).len(), 1);
    assert_eq!(report["findings"][0]["file"], name);
}

#[test]
fn a_script_that_is_not_text_is_listed() {
    let project = repository("ubuntu-latest", "- run: sh setup.run");
    project.write("setup.run", "exit\n\0");
    assert_has(&project.text(&["audit", "--strict"], 2), &["ci.yml:6", "cannot be read"]);
}

#[rstest]
fn a_child_pipeline_is_judged_without_its_parents_defaults(
    #[values("ci/child.yml", "[{local: /ci/child.yml}]")] include: &str,
) {
    let project = Project::new();
    let parent = "default: {before_script: [set +e]}\nt:\n  trigger:\n    include:";
    project.write(".gitlab-ci.yml", format!("{parent} {include}\n"));
    let again = "again: {trigger: {include: ci/child.yml}}";
    project.write("ci/child.yml", format!("test:\n  script: ['pytest && b; c']\n{again}\n"));
    assert_eq!(findings(&project.json(&["audit"], 1)), ["error and-list-midway 2:pytest"]);
}

#[test]
fn a_generated_child_pipeline_is_listed() {
    let project = Project::new();
    let jobs = "a: {script: [make]}\nt: {trigger: {include: [{artifact: c.yml, job: a}]}}\n";
    project.write(".gitlab-ci.yml", jobs);
    assert_has(&project.text(&["audit", "--strict"], 2), &[".gitlab-ci.yml:2", "generates"]);
}

#[rstest]
#[case("vmactions/freebsd-vm@v1", "run: cargo test | tee log", 2)]
#[case("nick-fields/retry@v3", "command: pytest | tee log", 2)]
#[case("appleboy/ssh-action@v1", "script: a; b", 2)]
#[case("actions-rs/cargo@v1", "command: build", 0)]
#[case("actions/github-script@v7", "script: a(); b()", 0)]
fn text_that_an_action_runs_is_listed(#[case] uses: &str, #[case] with: &str, #[case] status: i32) {
    let steps = format!("- run: make\n- uses: {uses}\n  with:\n    {with}");
    let report = repository("ubuntu-latest", &steps).json(&["audit", "--strict"], status);
    assert_eq!(report["steps"]["unjudged"][0]["line"] == 9, status == 2);
}

#[test]
fn a_shell_that_only_the_run_knows_is_assumed_and_gets_no_fix() {
    let step = "- shell: ${{ inputs.shell }}\n  run: make | tee log";
    let project = repository("ubuntu-latest", step);
    assert_has(&project.text(&["audit", "--fix"], 1), &["assumed: the expression names `sh`"]);
}

#[rstest]
#[case::windows("windows-latest", "make")]
#[case::powershell("ubuntu-latest", "make $env:GOAL")]
fn a_shell_is_not_assumed_against_the_signs(#[case] runner: &str, #[case] run: &str) {
    let project = repository(runner, &format!("- shell: ${{{{ inputs.shell }}}}\n  run: {run}"));
    assert_has(&project.text(&["audit"], 2), &["an expression names its shell"]);
}

#[rstest]
#[case::set_before("set -eu\n. ./lib.sh", 0)]
#[case::set_after(". ./lib.sh\nset -eu", 1)]
#[case::undone("set -e\nset +e\n. ./lib.sh", 1)]
#[case::not_sourced("set -e\n./lib.sh", 1)]
fn a_sourced_file_has_the_options_of_its_caller(#[case] text: &str, #[case] status: i32) {
    let project = Project::new();
    project.write("Makefile", "all:\n\t./ci.sh\n");
    project.write("ci.sh", format!("#!/bin/bash\n{text}\n"));
    project.write("lib.sh", "#!/bin/bash\npytest\nother\n");
    project.run(&["audit"]).code(status);
}

#[rstest]
#[case::silencer("Makefile", "a:\n\t$(am__v_at_$(V))cd b; pytest\n")]
#[case::banner("Makefile", "a:\n\t$(AM_V_GEN)if a; then b; fi\n")]
#[case::stage(
    "Dockerfile",
    "FROM debian AS linux\nSHELL [\"bash\", \"-ec\"]\nFROM ${TARGETOS}\nRUN pytest; other\n"
)]
fn a_variable_whose_meaning_is_fixed_is_understood(#[case] name: &str, #[case] text: &str) {
    let project = Project::new();
    project.write(name, text);
    project.run(&["audit", "--strict"]).success();
}

#[rstest]
#[case::by_its_name("/a.sh", "pytest", 2)]
#[case::by_its_first_line("/bin/a", "#!/bin/sh", 2)]
#[case::no_script("/etc/a.conf", "a = 1", 0)]
fn a_script_that_a_dockerfile_writes_is_listed(
    #[case] path: &str,
    #[case] text: &str,
    #[case] status: i32,
) {
    let project = Project::new();
    project.write("Dockerfile", format!("FROM debian\nCOPY <<EOF {path}\n{text}\nEOF\nRUN make\n"));
    project.run(&["audit", "--strict"]).code(status);
}
