//! The steps and legs that each host's files give.

use rstest::rstest;

use super::{WORKFLOW, read, summary, workflow};

const LINUX: &str = "runs-on: ubuntu-latest";
const BOTH: &str =
    "runs-on: ${{ matrix.os }}\n    strategy: {matrix: {os: [ubuntu-24.04, windows-2022]}}";

#[rustfmt::skip]
#[rstest]
#[case(LINUX, "run: a", &["bash github-actions: a"])]
#[case(BOTH, "run: a", &["bash github-actions: a", "pwsh github-actions: a"])]
#[case(BOTH, "run: ${{ env.C }} b", &["bash github-actions: ${__env_C} b", "pwsh github-actions: & ${__env_C} b"])]
#[case(BOTH, "{run: a, if: runner.os != 'Windows' && github.ref}", &["bash github-actions: a"])]
#[case(BOTH, "{run: a, if: \"startsWith(matrix.os, 'win')\"}", &["pwsh github-actions: a"])]
#[case(BOTH, "{run: a, shell: bash, continue-on-error: true}", &["bash github-actions-shell (continue-on-error): a"])]
#[case(BOTH, "{run: a, shell: bash, continue-on-error: \"${{ runner.os == 'Linux' }}\"}", &["bash github-actions-shell: a"])]
#[case("runs-on: ${{ inputs.os }}", "{run: a, if: runner.os == 'Windows'}", &["pwsh github-actions: a"])]
#[case("runs-on: ${{ vars.X && 'windows-big' || 'windows-latest' }}", "run: a", &["pwsh github-actions: a"])]
#[case("runs-on: ${{ matrix.os }}\n    strategy: {matrix: {os: [macos-15, windows-2022], exclude: [{os: windows-2022}]}}", "run: a", &["bash github-actions: a"])]
#[case("strategy: {matrix: {v: [1], include: [{v: 1, s: sh}, {v: 2, s: cmd}]}}", "{run: a, shell: '${{ matrix.s }}'}", &["sh github-actions-shell: a", "cmd is not audited"])]
#[case("runs-on: [\n      self-hosted, Windows\n    ]", "run: a", &["pwsh github-actions: a"])]
#[case("container: debian", "run: a", &["sh github-actions: a"])]
#[case("defaults: {run: {shell: 'bash -l {0}'}}", "run: a", &["bash file: a"])]
#[case("env: {SHELLOPTS: 'pipefail:xtrace'}", "run: a", &["bash github-actions Pipefail Exported: a"])]
#[case(LINUX, "{run: a, shell: 'bash --rcfile x -euo pipefail {0}'}", &["bash file Errexit Pipefail: a"])]
#[case(LINUX, "{run: a, shell: 'msys2 {0}'}", &["bash file Errexit Pipefail: a"])]
#[case(LINUX, "{run: a, shell: 'pwsh -NoProfile -File {0}'}", &["pwsh github-actions-file: a"])]
#[case(LINUX, "{run: a, shell: \"pwsh -command \\\"$PSNativeCommandUseErrorActionPreference = $true; . '{0}'\\\"\"}", &["pwsh github-actions-shell NativeErrors: a"])]
#[case(LINUX, "{run: a, shell: 'bash -c \"touch x; . {0}\"'}", &["its `shell:` template is not understood"])]
#[case(LINUX, "{run: a, shell: python}", &["python is not audited"])]
fn github(#[case] job: &str, #[case] step: &str, #[case] expected: &[&str]) {
    assert_eq!(summary(&read(&[(WORKFLOW, workflow(job, step))])), expected);
}

#[rustfmt::skip]
#[rstest]
#[case::action("a/action.yml", "runs: {using: composite, steps: [{run: a, shell: powershell}]}", &["powershell github-actions-shell: a"])]
#[case::gitlab_items(".gitlab-ci.yml", "default: {before_script: [a]}\n.t: &t [b]\n.u: {script: [c]}\nj: {script: [*t, !reference [.u, script]], after_script: d}", &["bash gitlab: a\necho\nb\necho\nc", "bash gitlab (after_script): d"])]
#[case::gitlab_extends(".gitlab-ci.yml", ".a: {script: a, allow_failure: true}\n.b: {script: a}\nj: {extends: [.a, .b], script: c}", &["bash gitlab (allow_failure): a", "bash gitlab: a", "bash gitlab (allow_failure): c"])]
#[case::gitlab_windows("ci/x.yml", "j: {stage: test, tags: [$R], variables: {R: win-1}, script: [a, b]}", &["pwsh gitlab: a\nif(!$?) { Exit &{if($LASTEXITCODE) {$LASTEXITCODE} else {1}} }\necho ''\nb"])]
#[case::azure_macros("eng/x.yml", "steps:\n- bash: a $(Build.Id) $(pwd) ${{ parameters.p }}", &["bash azure-pipelines: a ${__Build_Id} $(pwd) ${__parameters_p}"])]
#[case::azure_matrix("azure-pipelines.yml", "pool: {vmImage: $(i)}\nvariables: {SHELLOPTS: errexit}\nstrategy: {matrix: {a: {i: macOS-14}, b: {i: windows-2022}}}\nsteps: [{script: a, continueOnError: true}]", &["bash azure-pipelines Errexit Exported (continueOnError): a", "cmd is not audited"])]
#[case::azure_inputs("azure-pipelines.yml", "steps:\n- ${{ if x }}:\n  - {pwsh: a, errorActionPreference: continue, ignoreLASTEXITCODE: true, failOnStderr: true}", &["pwsh azure-pipelines-unchecked Continue FailOnStderr: a"])]
#[case::azure_file("azure-pipelines.yml", "steps: [{task: PowerShell@2, inputs: {filePath: b.ps1}}]", &["powershell azure-pipelines: . 'b.ps1'"])]
#[case::helm("chart/templates/x.yaml", "{{- if .Values.a }}\nscript: [\n", &[])]
#[case::travis(".travis.yml", "language: c\njobs: [{stage: a, script: b}]", &[])]
#[case::conda("meta.yaml", "build: {script: a}", &[])]
#[case::npm("package.json", r#"{"scripts": {"//": "note", "t": "a \"b\""}}"#, &["sh command: a \"b\""])]
#[case::docker("Dockerfile", "FROM a AS b\nRUN --network=none a \\\n# c\n  b\nSHELL [\"bash\", \"-ec\"]\nFROM b\nRUN c\nFROM d\nRUN [\"x\"]\nRUN [\"sh\", \"-c\", \"e\"]", &["sh command: a   b", "bash command Errexit: c", "sh command: e"])]
#[case::docker_documents("a.Dockerfile", "FROM a\nRUN <<E\n#!/bin/bash -e\na\nE\nRUN cat <<E >f\nRUN b\nE\nRUN bash <<'E'\nc\nE\n", &["bash file Errexit: #!/bin/bash -e\na\n", "sh command: cat <<E >f\nRUN b\nE", "bash stdin: c\n"])]
#[case::docker_windows("Dockerfile", "# escape=`\nFROM a\nRUN a\nSHELL [\"powershell\", \"-Command\", \"$ErrorActionPreference = 'Stop';\"]\nRUN b `\n c", &["powershell command Stop: b  c", "cmd is not audited"])]
#[case::docker_ash("Dockerfile", "FROM alpine\nRUN set -o pipefail", &["bash command Posix: set -o pipefail"])]
#[case::make("Makefile", "C ?= cargo # c\nt:\n\t-@$(C) $$x $(U) $(shell id) $@ \\\n\t b\n\t$(MAKE)", &["sh command (-): cargo $x ${__U} ${__shell_id} t \\\n b", "sh command: make", "make ignores the status of `$(shell)`, whose command is not judged"])]
#[case::make_functions("Makefile", "D = a.c b.c\nf = cc $(1);\nt: ; $(foreach d,$(D:.c=),$(call f,$(d)))", &["sh command: cc a; cc b;"])]
#[case::make_define("Makefile", "define R\n$(1):\n\ta $(1)\n\t-b\nendef\n$(eval $(call R,x))", &["sh command: a x", "sh command (-): b"])]
#[case::make_one_shell("Makefile", ".ONESHELL:\nSHELL := bash\n.SHELLFLAGS = -eu -c\nt:\n\t@a\n\t@b", &["bash command Errexit: a\nb"])]
#[case::make_targets("Makefile", ".POSIX:\n.IGNORE: u\nt: SHELL = bash\nt:\n\ta\nu:\n\tb", &["bash command Errexit: a", "sh command Errexit (.IGNORE): b"])]
#[case::make_conditions("Makefile", "ifeq ($(OS),Windows_NT)\nSHELL = cmd\nelse\nX = x\nendif\nt:\nifdef V\n\ta\nelse\n\t$(X)\nendif", &["sh command: a", "sh command: x"])]
#[case::script("bin/run", "#!/usr/bin/env -S bash -e\na", &["bash file Errexit: #!/usr/bin/env -S bash -e\na"])]
#[case::other_script("bin/run", "#!/usr/bin/env python\na", &[])]
fn one_file(#[case] name: &str, #[case] content: &str, #[case] expected: &[&str]) {
    assert_eq!(summary(&read(&[(name, content)])), expected);
}

#[rustfmt::skip]
#[rstest]
#[case([(".gitlab-ci.yml", "include: 'ci/**.yml'\nj: {extends: .t}"), ("ci/a/b.yml", ".t:\n  script:\n    - a")], "bash gitlab: a", 3)]
#[case([("azure-pipelines.yml", "pool: {vmImage: ubuntu-latest}\nsteps: [{template: t/a.yml}]"), ("t/a.yml", "steps:\n- powershell: a")], "pwsh azure-pipelines: a", 2)]
#[case([("Makefile", "SHELL = bash\ninclude a.mk"), ("a.mk", "t:\n\ta")], "bash command: a", 2)]
fn an_included_step_has_its_includers_leg_and_its_own_place(#[case] files: [(&str, &str); 2], #[case] expected: &str, #[case] line: usize) {
    let read = read(&files);
    assert_eq!(summary(&read), [expected]);
    let spot = read.steps[0].text.spot(0);
    assert!(spot.file.name.ends_with(files[1].0));
    assert_eq!(spot.line(), line);
}

#[test]
fn a_reusable_workflow_runs_where_its_callers_say() {
    let caller = "on: push\njobs: {j: {uses: ./.github/workflows/b.yml, with: {os: windows-2022}}}";
    let called = workflow("runs-on: ${{ inputs.os }}", "run: a");
    let read = read(&[(WORKFLOW, caller), (".github/workflows/b.yml", &called)]);
    assert_eq!(summary(&read), ["pwsh github-actions: a"]);
}

#[test]
fn bash_is_not_offered_for_a_text_that_would_change_its_meaning_on_some_leg() {
    let read = read(&[(WORKFLOW, workflow(BOTH, r"run: a .\b | c"))]);
    assert_eq!(read.steps.iter().map(|step| step.host_edits.len()).collect::<Vec<_>>(), [0, 0]);
}
