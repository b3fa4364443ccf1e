//! One test for each row and build: the rules, the record and the real build must all agree.

use std::sync::{Arc, OnceLock};

use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};

use crate::builds::{Build, CLAUDE, OTHERS};
use crate::project::source;
use crate::rows::{Row, ask, read, recorded};

/// How many rows each build runs by default. They are spread evenly, and each build starts at
/// another.
const SAMPLE: usize = 3;

pub fn trials() -> Vec<Trial> {
    let has_pwsh = which::which("pwsh").is_ok();
    let sweeps_all = std::env::var("EXITPROOF_SWEEP").is_ok_and(|value| value == "all");
    let mut trials = Vec::new();
    for (number, build) in CLAUDE.into_iter().chain(OTHERS).enumerate() {
        let rows = [recorded(&build), catalogue(&build)].concat();
        let step = rows.len().div_ceil(SAMPLE);
        let is_installed = build.executable().is_some();
        let controls = Arc::new([OnceLock::new(), OnceLock::new()]);
        for (index, (id, row)) in rows.into_iter().enumerate() {
            let is_sampled = sweeps_all || index % step == number * 5 % step;
            let can_run = is_installed && (has_pwsh || !row.settings.contains("powershell"));
            let controls = Arc::clone(&controls);
            let test = move || {
                let path = build.executable().ok_or("run tools/with-shells --hosts first")?;
                let (tool, control) = match row.tool.as_deref() {
                    Some("shell" | "Bash") => ("shell", &controls[0]),
                    _ => ("write", &controls[1]),
                };
                control.get_or_init(|| passes_controls(&build, &path, tool)).clone()?;
                agrees(&build, &path, &row)
            };
            let trial = Trial::test(format!("{}::{id}", build.host()), test);
            trials.push(trial.with_ignored_flag(!(can_run && is_sampled)));
        }
    }
    trials
}

/// `allow` means that the build made the call without hooks, and that a known refusal stopped it.
fn passes_controls(build: &Build, path: &str, tool: &str) -> Result<(), Failed> {
    let row = Row {
        settings: r#"{"hooks": {}}"#.to_owned(),
        tool: Some(tool.to_owned()),
        ..Row::default()
    };
    let answer = ask(build, &row, &["--live", path], &[]);
    if answer["host"] == build.host() && answer["live"]["verdict"] == "allow" {
        return Ok(());
    }
    Err(format!("a control failed: {answer:#}").into())
}

fn agrees(build: &Build, path: &str, row: &Row) -> Result<(), Failed> {
    let vouched = format!("{}={path}", build.host());
    let answer = ask(build, row, &["--live", path], &[("EXITPROOF_CONTROLLED", &vouched)]);
    let offline = answer["verdict"].as_str().unwrap_or("unknown");
    // In a session nobody can answer, so an ask blocks.
    let [offline, recorded] = [offline, row.verdicts.first().map_or(offline, String::as_str)]
        .map(|verdict| verdict.replace("ask", "block"));
    if offline != "unknown" && recorded == offline && answer["live"]["verdict"] == offline {
        return Ok(());
    }
    Err(format!("recorded: {recorded}\n{answer:#}").into())
}

/// The catalogue's rows for `build`.
fn catalogue(build: &Build) -> Vec<(String, Row)> {
    let mut files = vec!["cases/agents.toml"];
    files.extend((build.agent == "claude-code").then_some("cases/hooks.toml"));
    let script = std::fs::read_to_string(source("scripts/exit2.js")).unwrap();
    let mut rows = Vec::new();
    for file in files {
        for row in read::<Value>(file)["hook"].as_array().unwrap() {
            let event = row["event"].as_str().unwrap_or(build.before_tool);
            // Nothing in a scripted session raises a notification.
            if event == "Notification" {
                continue;
            }
            let own = Row {
                settings: json!({ "hooks": { event: [{ "hooks": row["handlers"] }] } }).to_string(),
                event: Some(event.to_owned()),
                tool: (row["tool"] == "shell").then(|| "shell".to_owned()),
                files: [("scripts/exit2.js".to_owned(), script.clone())].into(),
                ..Row::default()
            };
            rows.push((row["id"].as_str().unwrap().to_owned(), own));
        }
    }
    rows
}
