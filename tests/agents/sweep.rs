//! The tests of Claude Code's builds.

use std::sync::{Arc, OnceLock};

use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::project::source;
use crate::rows::{BUILDS, Row, ask, executable, read, recorded};

/// One row in this many is in a build's sample. Each build starts at another.
const SAMPLE: usize = 24;

pub fn trials() -> Vec<Trial> {
    let has_builds = std::env::var_os("EXITPROOF_HOSTS").is_some();
    let has_pwsh = which::which("pwsh").is_ok();
    let sweeps_all = std::env::var("EXITPROOF_SWEEP").is_ok_and(|value| value == "all");
    let rows: Vec<_> = recorded().into_iter().chain(catalogue()).map(Arc::new).collect();
    let mut trials = Vec::new();
    for (build, version) in BUILDS.into_iter().enumerate() {
        let control = Arc::new(OnceLock::new());
        for (index, named) in rows.iter().cloned().enumerate() {
            let name = format!("claude-code@{version}::{}", named.0);
            let is_sampled = sweeps_all || index % SAMPLE == build * SAMPLE / BUILDS.len();
            let can_run = has_builds && (has_pwsh || !named.1.settings.contains("powershell"));
            let control = Arc::clone(&control);
            let test = move || {
                control.get_or_init(|| writes_without_hooks(version)).clone()?;
                agrees(&named.1, build)
            };
            trials.push(Trial::test(name, test).with_ignored_flag(!(can_run && is_sampled)));
        }
    }
    trials
}

/// The control of a build. Without it, a build that never writes would seem to block.
fn writes_without_hooks(version: &str) -> Result<(), Failed> {
    let row = Row { settings: "{}".to_owned(), ..Row::default() };
    let answer = ask(&row, &["--live", &executable(version)], &[]);
    match answer["live"]["verdict"] == "allow" {
        true => Ok(()),
        false => Err(format!("the control did not write its file: {answer:#}").into()),
    }
}

fn agrees(row: &Row, build: usize) -> Result<(), Failed> {
    let path = executable(BUILDS[build]);
    let answer = ask(row, &["--live", &path], &[("EXITPROOF_CONTROLLED", &path)]);
    let offline = answer["verdict"].as_str().unwrap_or("unknown");
    // Under -p nobody can answer, so an ask blocks.
    let is_right = answer["host"] == format!("claude-code@{}", BUILDS[build])
        && offline != "unknown"
        && row.verdict(build).is_none_or(|recorded| recorded == offline)
        && answer["live"]["verdict"] == offline.replace("ask", "block");
    if is_right { Ok(()) } else { Err(format!("{answer:#}").into()) }
}

fn catalogue() -> impl Iterator<Item = (String, Row)> {
    let rows = read::<Value>("cases/hooks.toml")["hook"].as_array().unwrap().clone();
    // Nothing in a scripted session raises a notification.
    rows.into_iter().filter(|row| row["event"] != "Notification").map(|row| {
        let event = row["event"].as_str().unwrap_or("PreToolUse").to_owned();
        let settings = json!({ "hooks": { &event: [{ "hooks": row["handlers"] }] } }).to_string();
        let files = [(
            "scripts/exit2.js".to_owned(),
            std::fs::read_to_string(source("scripts/exit2.js")).unwrap(),
        )];
        (
            row["id"].as_str().unwrap().to_owned(),
            Row { settings, event: Some(event), files: files.into(), ..Row::default() },
        )
    })
}
