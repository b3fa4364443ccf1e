//! `--fix`. A cure is judged by running the fixed text with real programs.

use rstest::rstest;

use super::{WORKFLOW, findings, repository, workflow};
use crate::project::{Project, names, saved_as};

/// The status of the real `program` in the project, where only `check` may fail.
fn status(project: &Project, program: &[&str], code: i32) -> i32 {
    project.script("bin/check", &format!("#!/bin/sh\n[ \"$1\" = b ] || exit {code}\n"));
    project.script("bin/other", "#!/bin/sh\n");
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let output =
        project.program(program[0]).args(&program[1..]).env("PATH", path).output().unwrap();
    output.status.code().unwrap()
}

#[rstest]
#[case("ci.sh", "#!/bin/bash\ncheck | cat\nother\n", &["bash", "ci.sh"])]
#[case("ci.sh", "#!/bin/sh\ncheck | cat\n", &["sh", "ci.sh"])]
#[case("ci.sh", "#!/bin/bash\nset -e\ncheck a & check b &\nwait\n", &["bash", "ci.sh"])]
#[case("ci.sh", "#!/bin/bash\nset -e\ncheck a &\ncheck b &\nwait\nexport V=$(check)\n", &["bash", "ci.sh"])]
#[case("ci.sh", "#!/bin/sh\nset -e\nfind . -name ci.sh -exec check {} \\;\n", &["sh", "ci.sh"])]
#[test_with::executable(make)]
#[case("Makefile", "all:\n\t@for d in a b; do \\\n\t  check $$d; \\\n\tdone\n", &["make"])]
#[test_with::executable(make)]
#[case("Makefile", "all:\n\tcheck | cat\n", &["make"])]
#[test_with::executable(make)]
#[case("Makefile", "all:\n\tcheck; test -f x && cat x; other\n", &["make"])]
#[test_with::executable(make)]
#[case("Makefile", "all:\n\tcheck; other; $(EXTRA)\n", &["make"])]
#[test_with::executable(npm)]
#[case("package.json", "{\"scripts\": {\"ci\": \"check \\\"a\\\"; other\"}}", &["npm", "run", "--no-update-notifier", "--logs-max=0", "ci"])]
fn a_fixed_file_fails_when_its_program_does(
    #[case] name: &str,
    #[case] text: &str,
    #[case] run: &[&str],
) {
    let project = Project::new();
    project.write(name, text);
    assert_eq!(status(&project, run, 1), 0);
    project.run(&["audit", name]).code(1);
    assert_eq!(project.read(name), text);
    project.run(&["audit", name, "--fix"]).success();
    assert_ne!(status(&project, run, 1), 0, "{}", project.read(name));
    assert_eq!(status(&project, run, 0), 0, "{}", project.read(name));
}

#[rstest]
#[case("other\ncheck\ncase $? in 0 | 2) ;; *) exit 1 ;; esac")]
#[case("other\ncheck\nrc=$?\nif [ $rc != 0 ] && [ $rc != 2 ]; then exit $rc; fi")]
#[case("set -e\nother | cat\ncheck | cat\ncase ${PIPESTATUS[0]} in 0 | 2) ;; *) exit 1 ;; esac")]
fn a_code_that_the_text_handles_is_not_made_fatal(#[case] text: &str) {
    let (project, text) = (Project::new(), format!("#!/bin/bash\n{text}\n"));
    project.write("ci.sh", &text);
    project.run(&["audit", "ci.sh", "--fix"]).success();
    assert_ne!(project.read("ci.sh"), text);
    assert_eq!(status(&project, &["bash", "ci.sh"], 2), 0, "{}", project.read("ci.sh"));
}

#[rstest]
#[case::gate("set -e\nother | cat\nif { check; echo x; false; } | grep x; then exit 3; fi")]
#[case::default("other\nv=$(check)\necho ${v:-dev}")]
#[case::fallback("other\nv=$(check)\nif [ -z \"$v\" ]; then v=dev; fi")]
#[case::poll("other\nfor i in 1 2; do c=$(check); [ \"$c\" = 200 ] && break; done\ntrue")]
#[case::attempt("other\nfor i in 1 2; do\ncheck\n[ -d made ] && break\ndone\ntrue")]
#[case::log("set -e\nother | cat\ncheck | tee log\nif grep -q none log; then echo none; fi")]
#[case::server("other\nsleep 9 & pid=$!\nkill $pid\nwait $pid\ntrue")]
fn a_fix_keeps_what_the_step_does_with_an_expected_failure(#[case] text: &str) {
    let (project, text) = (Project::new(), format!("#!/bin/bash\n{text}\n"));
    project.write("ci.sh", &text);
    let before = status(&project, &["bash", "ci.sh"], 1);
    project.command(&["audit", "ci.sh", "--fix"]).output().unwrap();
    assert_ne!(project.read("ci.sh"), text);
    assert_eq!(status(&project, &["bash", "ci.sh"], 1), before, "{}", project.read("ci.sh"));
}

#[rstest]
#[case::flag("for i in 1 2; do\nif pull; then ok=1; break; fi\ndone\n[ -n \"$ok\" ] || fetch")]
#[case::probe("pip install six\npython -c 'import six' || ./from-source.sh")]
#[case::branch("fetch\nif [ ! -f made ]; then sudo fetch-elsewhere; fi")]
#[case::repair("dpkg -i a.deb\napt-get -fy install")]
#[case::query("set -e\nhelm status app && helm uninstall app\nhelm install app .")]
#[case::answer("terraform plan -detailed-exitcode && echo same\nterraform apply")]
#[case::teardown("pytest\ndocker compose down\necho done")]
fn no_fix_cuts_off_what_must_follow_a_failure(#[case] text: &str) {
    let (project, text) = (Project::new(), format!("#!/bin/bash\n{text}\n"));
    project.write("ci.sh", &text);
    let output = project.command(&["audit", "--fix", "--format", "json"]).output().unwrap();
    assert_ne!(findings(&serde_json::from_slice(&output.stdout).unwrap()), [""; 0]);
    assert_eq!(project.read("ci.sh"), text);
}

#[rstest]
fn pipefail_is_kept_from_what_may_expect_a_failure(
    #[values("RUN ./app --bad 2>&1 | grep unknown", "CMD serve | tee log")] last: &str,
) {
    let project = Project::new();
    project.write("Dockerfile", format!("FROM alpine\nRUN check | cat\n{last}\n"));
    project.run(&["audit", "--fix"]).success();
    let fixed = format!("FROM alpine\nRUN (set -o pipefail; check | cat)\n{last}\n");
    assert_eq!(project.read("Dockerfile"), fixed);
}

/// Docker gives such a `RUN` to `sh -c` as it stands.
#[rstest]
#[case::jobs("check a &\ncheck b &\nwait", true)]
#[case::retries("for i in 1 2; do check && break; sleep 0; done", true)]
#[case::status("check\ncode=$?\nother\nexit $code", false)]
#[case::substitution("other \"$(check)\"", false)]
fn a_here_document_without_quotes_is_expanded_first(#[case] text: &str, #[case] needs_fix: bool) {
    let project = Project::new();
    let status = |code| {
        let run = project.read("Dockerfile").replace("FROM debian\nRUN ", "");
        status(&project, &["sh", "-c", &run], code)
    };
    let is_clean = |options: &[&str]| {
        let output = project.command(&[&["audit", "--format", "json"], options].concat()).output();
        findings(&serde_json::from_slice(&output.unwrap().stdout).unwrap()).is_empty()
    };
    project.write("Dockerfile", format!("FROM debian\nRUN bash <<EOF\n{text}\nEOF\n"));
    assert_eq!((status(1), is_clean(&[])), (0, false));
    let is_fixed = is_clean(&["--fix"]);
    assert!(is_fixed || !needs_fix);
    assert_eq!((status(1) != 0, status(0)), (is_fixed, 0), "{}", project.read("Dockerfile"));
}

#[rstest]
fn bash_is_not_given_what_it_would_read_otherwise(
    #[values(r"echo 'a\nb' | check | cat", "check src/{a,b} | cat", ". ./env && make $GOAL | cat")]
    line: &str,
) {
    let (project, text) = (Project::new(), format!("#!/bin/sh\n{line}\n"));
    project.write("ci.sh", &text);
    project.run(&["audit", "--fix"]).code(1);
    assert_eq!(project.read("ci.sh"), text);
}

#[test_with::executable(pwsh)]
#[test]
fn no_check_is_put_after_a_powershell_call_whose_code_may_mislead() {
    let kept =
        "robocopy a b\n    ./stamp.ps1\n    $tag = describe\n    if (!$tag) { $tag = 'dev' }";
    let project =
        repository("windows-latest", &format!("- run: |\n    {kept}\n    lint\n    make"));
    project.command(&["audit", "--fix"]).output().unwrap();
    let fixed = project.read(WORKFLOW);
    assert_eq!(fixed.matches("exit $LASTEXITCODE").count(), 1, "{fixed}");
    assert!(fixed.contains("lint\n          if ($LASTEXITCODE)"), "{fixed}");
}

#[rstest]
fn no_other_byte_changes(#[values("crlf", "bom", "utf-16le")] form: &str) {
    let steps = |end: &str| {
        workflow("ubuntu-latest", &format!("# 한글  \n- run:   |\n    a && b{end}\n    c"))
    };
    let project = Project::new();
    project.write(WORKFLOW, saved_as(form, &steps("")));
    project.run(&["audit", "--fix"]).success();
    assert_eq!(std::fs::read(project.path(WORKFLOW)).unwrap(), saved_as(form, &steps(" || exit")));
    assert_eq!(names(&project.path(".github/workflows")), ["ci.yml"]);
}

#[test]
fn a_probe_is_not_made_fatal() {
    let project =
        repository("ubuntu-latest", "- run: |\n    n=$(grep a f | wc -l)\n    make | tee log");
    project.run(&["audit", "--fix"]).success();
    let fixed = "- run: |\n    n=$(grep a f | wc -l)\n    (set -o pipefail; make | tee log)";
    assert_eq!(project.read(WORKFLOW), workflow("ubuntu-latest", fixed));
}

#[test]
fn what_has_no_proved_fix_stays_an_error() {
    let project = repository(
        "ubuntu-latest",
        "- run: 'bad=0; ls | while read f; do make || bad=1; done; exit $bad'",
    );
    let before = project.read(WORKFLOW);
    project.run(&["audit", "--fix"]).code(1);
    assert_eq!(project.read(WORKFLOW), before);
}

#[rstest]
#[case::a_library("lib.sh", "check\nother\n", "set -e")]
#[case::another_targets_echo("Makefile", "a:\n\tcheck | cat\nb:\n\techo 'a\\nb'\n", "SHELL")]
#[case::another_targets_pipe("Makefile", "a:\n\tcheck | cat\nb:\n\tcat x | wc -l\n", "SHELL")]
#[case::a_value(
    "Makefile",
    "V := $(shell false; echo 1)\na:\n\tcheck | cat\nb:\n\tother | cat\n",
    "SHELL"
)]
#[case::arguments_of_npm("package.json", r#"{"scripts": {"test": "check | other"}}"#, "other'")]
fn a_fix_reaches_no_further_than_its_step(
    #[case] file: &str,
    #[case] text: &str,
    #[case] bad: &str,
) {
    let project = Project::new();
    project.write(file, text);
    project.run(&["audit", "--fix"]).success();
    let fixed = project.read(file);
    assert!(fixed != text && !fixed.contains(bad), "{fixed}");
}

#[test]
fn a_list_may_end_as_far_left_as_its_key() {
    let project = crate::project::Project::new();
    let matrix =
        "    strategy:\n      matrix:\n        os: [\n          ubuntu-latest, # é\n        ]\n";
    let job = "    runs-on: ${{ matrix.os }}\n    steps:\n      - run: make && b; c\n";
    let before = format!("on: push\njobs:\n  a:\n{matrix}{job}");
    project.write(super::WORKFLOW, &before);
    project.run(&["audit"]).code(1);
    project.run(&["audit", "--fix"]).success();
    assert_eq!(project.read(super::WORKFLOW), before.replace("b; c", "b || exit; c"));
}

#[rstest]
#[case::errexit_of_a_library("check\nother", ". ./lib.sh\ngrep -c x /dev/null\ntrue")]
#[case::pipefail_of_a_library("check | cat", "set -e\n. ./lib.sh\nyes | head -1")]
#[case::pipefail_of_its_caller(
    "first() { yes | head -1; }",
    "set -e\n. ./lib.sh\ncheck | cat\nfirst"
)]
fn no_option_passes_between_a_library_and_its_caller(#[case] library: &str, #[case] text: &str) {
    let project = Project::new();
    project.write("lib.sh", format!("#!/bin/bash\n{library}\n"));
    project.write("ci.sh", format!("#!/bin/bash\n{text}\n"));
    project.run(&["audit", "--fix"]).success().stdout(predicates::str::contains("was fixed"));
    assert_eq!(status(&project, &["bash", "ci.sh"], 0), 0);
}
