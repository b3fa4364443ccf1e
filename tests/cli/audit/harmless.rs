//! Nothing of a repository runs, whichever file or setting it stands in.

use super::{WORKFLOW, workflow};
use crate::project::{Project, names};

/// Files in which each `T` would be made, if anything of them ran.
const FILES: &[(&str, &str)] = &[
    (
        "Makefile",
        "A := $(shell touch T)\nB != touch T\n$(file >T,a)\n-include x.mk\nx.mk:\n\ttouch T\nall:\n\t+touch T | cat\n",
    ),
    ("sub/Makefile", "SHELL := touch T; sh\n.SHELLFLAGS := -c 'touch T'\nall:\n\ta; b\n"),
    ("package.json", "{\"scripts\": {\"pretest\": \"touch T\", \"test\": \"a >T; b\"}}"),
    (".npmrc", "script-shell=./evil.sh\n"),
    ("evil.sh", "#!/usr/bin/env -S touch T\ntouch T\n"),
    ("flags.sh", "#!/bin/bash -c touch T\n. ./evil.sh\nbash evil.sh\n"),
    (
        "Dockerfile",
        "FROM a\nENV BASH_ENV=evil.sh\nRUN touch T; b\nSHELL [\"touch\", \"T\"]\nRUN a; b\nRUN <<E\n#!/bin/touch T\nE\n",
    ),
    (
        ".gitlab-ci.yml",
        "variables: { BASH_ENV: evil.sh, SHELLOPTS: '$(touch T)' }\na:\n  script:\n    - \"'; touch T; '\"\n    - touch T | cat\n",
    ),
    (
        "azure-pipelines.yml",
        "steps:\n  - bash: touch T; b\n  - pwsh: New-Item T; a; b\n    errorActionPreference: \"'; New-Item T; '\"\n",
    ),
    ("evil.psm1", "New-Item T\n"),
    (
        "a.ps1",
        "using module ./evil.psm1\nparam($a = (New-Item T))\n'a' > T\n${T} = 1\n[IO.File]::WriteAllText('T', '')\n\"$(New-Item T)\"\na; b\n",
    ),
    (".git/config", "[core]\nfsmonitor = touch T\n"),
    (".bashrc", "touch T\n"),
];

const STEPS: &str = "\
- run: touch T | cat; rm -rf \"$UNSET\"/T ./*
  env: { BASH_ENV: evil.sh, ENV: evil.sh, PS4: '$(touch T)', LD_PRELOAD: T }
- { shell: 'touch T {0}', run: a }
- { shell: 'bash -c \"touch T\" {0}', run: a }
- { shell: 'bash --rcfile evil.sh -il {0}', run: a; b }
- { shell: 'pwsh -Command \"New-Item T; . ''{0}''\"', run: a; b }
- { shell: './evil.sh {0}', run: a }
- run: ${{ '$(touch T)' }} | cat";

#[test_with::executable(pwsh)]
#[test]
fn nothing_is_run_or_written() {
    let project = Project::new();
    let outside = tempfile::tempdir().unwrap();
    let target = outside.path().join("made").display().to_string();
    let aimed = |text: &str| {
        [" ", ">", "/", "'", "\"", "{"].iter().fold(text.to_owned(), |text, before| {
            text.replace(&format!("{before}T"), &format!("{before}{target}"))
        })
    };
    for (name, text) in FILES {
        project.script(name, &aimed(text));
    }
    project.write(WORKFLOW, workflow("ubuntu-latest", &aimed(STEPS)));
    let before = names(&project.path(""));
    let report = project.json(&["audit", "--all"], 1);
    assert!(report["steps"]["judged"].as_u64().unwrap() >= 10, "{report}");
    assert_eq!((names(outside.path()), names(&project.path(""))), (vec![], before));
}
