//! A fix must run in the image in which its step runs.

use rstest::rstest;

use super::WORKFLOW;
use crate::project::Project;

const PIPE: &str = "check | cat";
const ASH: &str = "(set -o pipefail; check | cat)";
const BASH: &str = "bash -o pipefail -c 'check | cat'";

fn job(settings: &str, run: &str) -> String {
    let head = "on: push\njobs:\n  j:\n    runs-on: ubuntu-latest";
    format!("{head}\n    {settings}\n    steps:\n      - run: {run}\n")
}

/// The probe in the last line rules out a `SHELL` for the stage.
fn stage(head: &str) -> String {
    format!("{head}\nRUN {PIPE}\nRUN grep -c x log | cat\n")
}

#[rstest]
#[case::alpine(WORKFLOW, job("container: node:22-alpine", PIPE), ASH)]
#[case::debian(WORKFLOW, job("container: {image: 'node:22'}", PIPE), BASH)]
#[case::unknown(WORKFLOW, job("container: ghcr.io/a/b", PIPE), PIPE)]
#[case::both(
    WORKFLOW,
    job("container: ${{ matrix.c }}\n    strategy: {matrix: {c: [debian, alpine]}}", PIPE),
    PIPE
)]
#[case::action("action.yml", format!("runs:\n  using: composite\n  steps:\n  - shell: sh\n    run: {PIPE}\n"), PIPE)]
#[case::stage("Dockerfile", stage("FROM alpine:3.20"), ASH)]
#[case::busybox("Dockerfile", stage("FROM busybox AS a\nFROM a"), ASH)]
#[case::argument("Dockerfile", stage("ARG V=alpine\nFROM node:22-${V}"), ASH)]
#[case::slim("Dockerfile", stage("FROM python:3.13-slim"), BASH)]
#[case::unknown_stage("Dockerfile", format!("FROM hashicorp/terraform\nRUN {PIPE}\n"), PIPE)]
fn a_pipe_is_mended_with_what_the_image_has(
    #[case] name: &str,
    #[case] text: String,
    #[case] fixed: &str,
) {
    let project = Project::new();
    project.write(name, &text);
    project.run(&["audit", "--fix"]).code(i32::from(fixed == PIPE));
    assert_eq!(project.read(name), text.replace(PIPE, fixed));
}

#[rstest]
#[case::an_earlier_fix("bash -o pipefail -c 'a | b' || exit")]
#[case::a_comment("# There is no pipefail here.")]
fn a_mention_of_pipefail_does_not_give_it_to_sh(#[case] line: &str) {
    let project = Project::new();
    let text = format!("#!/bin/sh\n{line}\n{PIPE}\n");
    project.write("ci.sh", &text);
    project.run(&["audit", "--fix"]).success();
    assert_eq!(project.read("ci.sh"), text.replace(PIPE, BASH));
}

#[test_with::executable(busybox)]
#[test]
fn busybox_runs_the_fix_for_alpine() {
    let project = Project::new();
    project.write("Dockerfile", stage("FROM alpine"));
    project.run(&["audit", "--fix"]).success();
    let fixed = project.read("Dockerfile");
    let line = fixed.lines().nth(1).unwrap().strip_prefix("RUN ").unwrap();
    let passes = |program| {
        let text = format!("PATH=; {}", line.replace("check", program).replace("cat", "true"));
        project.program("busybox").args(["sh", "-c", &text]).output().unwrap().status.success()
    };
    assert_eq!((passes("true"), passes("false")), (true, false));
}

#[rstest]
fn what_alpine_calls_gets_no_bash(
    #[values(
        ("make test", "Makefile", "test:\n\tcheck | cat\n"),
        ("npm test", "package.json", r#"{"scripts": {"test": "check | cat"}}"#),
        ("ci/outer.sh", "ci/a.sh", "#!/bin/sh\ncheck | cat\n")
    )]
    called: (&str, &str, &str),
    #[values(WORKFLOW, ".gitlab-ci.yml")] host: &str,
) {
    let (call, name, text) = called;
    let project = Project::new();
    project.write(name, text);
    project.write("ci/outer.sh", "#!/bin/sh\nci/a.sh\n");
    let run_in = |image: &str| {
        let gitlab = format!("image: {{name: {image}}}\nj:\n  script: [{call}]\n");
        let github = job(&format!("container: {image}"), call);
        project.write(host, if host == WORKFLOW { github } else { gitlab });
        project.run(&["audit", "--fix"])
    };
    run_in("alpine").code(1);
    assert_eq!(project.read(name), text);
    run_in("debian").success();
}
