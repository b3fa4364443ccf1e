//! The hook of `scripts/settings.json` that logs each command.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::{Project, source};

#[test_with::executable(git, jq)]
#[test]
fn the_log_is_private_and_stays_out_of_git() {
    let project = Project::new();
    project.write(".claude/settings.json", fs::read(source("scripts/settings.json")).unwrap());
    project.write(".claude/.gitignore", "no-line-feed");
    for _ in 0..2 {
        project
            .run(&["hook", "--tool", "Bash", "--input", "command=ls", "--expect", "allow"])
            .success();
    }

    let log = fs::metadata(project.path(".claude/commands.log")).unwrap();
    assert_eq!(log.permissions().mode() & 0o077, 0);
    assert_eq!(project.read(".claude/.gitignore"), "no-line-feed\n/commands.log\n");
    for args in [&["init", "-q"][..], &["check-ignore", "-q", ".claude/commands.log"]] {
        assert!(project.program("git").args(args).status().unwrap().success(), "{args:?}");
    }
}
