//! One run of a real agent in a fresh scratch project, against the scripted model.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::executable::Surroundings;
use super::filter::{Filter, Hindrances, Keys};
use super::recipe::Blanks;
use super::replay::Replay;
use super::server::{Model, Script};
use super::{Sight, Stage};
use crate::agent::check::HandlerRun;
use crate::agent::event::Event;
use crate::agent::settings::Settings;
use crate::agent::{HookContext, launch};
use crate::error::Result;
use crate::file::{MIB, Saved};
use crate::outcome::{Outcome, Verdict};
use crate::process::{DEFAULT_TIMEOUT, Finished};
use crate::workspace::folder::Folder;
use crate::workspace::probe;

/// The file that a call of ours creates.
pub const TARGET: &str = "exitproof.txt";

const SIZE_LIMIT: u64 = 2 * MIB;

/// The hooks that a session has.
#[derive(Clone, Copy)]
pub enum Hooks<'a> {
    /// The user's.
    Own,
    /// The user's settings, with these runs played back.
    Replayed(&'a [HandlerRun]),
    None,
    /// One that every agent takes for a refusal.
    Blocking,
}

/// The sessions of one question.
pub struct Sessions<'a> {
    pub stage: &'a Stage,
    pub context: &'a HookContext<'a>,
    pub event: &'a Event,
    pub cache: Folder<'a>,
    /// Those of the user's settings, once they have been filtered.
    pub keys: Keys,
}

impl Sessions<'_> {
    pub fn run(&mut self, hooks: Hooks<'_>) -> Result<Sight> {
        // Only the agent can say whether a key such as `permissions` voids the file. If the call
        // is stopped, that key may have done it, so the hooks must stop it alone too.
        let sight = self.run_once(hooks, Hindrances::Shown)?;
        let is_control = matches!(hooks, Hooks::None | Hooks::Blocking);
        if is_control || sight.verdict() == Verdict::Allow || self.keys.hindering.is_empty() {
            return Ok(sight);
        }
        self.run_once(hooks, Hindrances::Renamed)
    }

    fn run_once(&mut self, hooks: Hooks<'_>, hindrances: Hindrances) -> Result<Sight> {
        let Stage { executable, copy, call, target, .. } = self.stage;
        let recipe = executable.recipe();
        let folder = Folder::new(self.context.scratch)?;
        let model = Model::listen()?;
        copy.write(&folder, target)?;
        if let Some(file) = self.write_settings(hooks, hindrances, &folder, &model.url)? {
            return Ok(Sight::Unfiltered(file));
        }

        let project = folder.path().join(&copy.name);
        let scripted = &recipe.call[call];
        let input = self.input(&scripted.input, &project);
        let script = Script { protocol: recipe.protocol, tool: &scripted.tool, input: &input };
        let prompt = Blanks(vec![("prompt", self.given("prompt").unwrap_or("go"))]);
        let mut args = Vec::new();
        for arg in &recipe.args {
            match arg.as_str() {
                "{approval}" => args.extend(scripted.approval.clone()),
                _ => args.push(prompt.fill(arg)),
            }
        }
        let cache = self.cache.path();
        let scratch = self.context.scratch;
        let around =
            Surroundings { scratch, folder: &folder, project: &project, cache, url: &model.url };
        let timeout = DEFAULT_TIMEOUT + self.longest_hook(hooks);
        let (finished, turns) = model.serve(&script, || executable.run(&around, &args, timeout));

        let event = match hooks {
            Hooks::Own | Hooks::Replayed(_) => &self.event.name,
            Hooks::None | Hooks::Blocking => &recipe.events[0],
        };
        Ok(sight(event, &finished?, turns, &project.join(target)))
    }

    /// A field of the user's input. There is none for a call that is wholly ours.
    fn given(&self, key: &str) -> Option<&str> {
        self.event.input.get(key).and_then(Value::as_str).filter(|_| !self.stage.must_replay)
    }

    fn input(&self, template: &Value, project: &Path) -> Value {
        let target = &self.stage.target;
        let content = self.given("content").unwrap_or("x");
        let added: String = content.lines().map(|line| format!("+{line}\n")).collect();
        Blanks(vec![
            ("command", &format!("echo x > {TARGET}")),
            ("path", &project.join(target).to_string_lossy()),
            ("relative", &target.to_string_lossy()),
            ("content", content),
            ("added", &added),
        ])
        .fill_json(template)
    }

    fn longest_hook(&self, hooks: Hooks<'_>) -> Duration {
        let handlers = self.context.settings.handlers.iter();
        let own = handlers.filter(|handler| handler.event.eq_ignore_ascii_case(&self.event.name));
        match hooks {
            Hooks::None | Hooks::Blocking => Duration::ZERO,
            // Some agents run them one after another.
            _ => own.map(|handler| launch::timeout(&self.context.agent, handler)).sum(),
        }
    }

    /// Gives the name of a file that cannot be filtered, if there is one.
    fn write_settings(
        &mut self,
        hooks: Hooks<'_>,
        hindrances: Hindrances,
        folder: &Folder<'_>,
        url: &str,
    ) -> Result<Option<String>> {
        let Stage { executable, copy, .. } = self.stage;
        let recipe = executable.recipe();
        let agent = &self.context.agent;
        let write =
            |path: &str, bytes: &[u8]| folder.write(&format!("{}/{path}", copy.name), bytes, false);
        let replay = match hooks {
            Hooks::Own => None,
            Hooks::Replayed(runs) => Some(Replay::record(agent, runs, folder)?),
            Hooks::None => return Ok(None),
            Hooks::Blocking => {
                let command = format!("{} 2 --err refused; exit 2", probe::NAME);
                let group = json!({ "hooks": [{ "type": "command", "command": command }] });
                let settings = json!({ "hooks": { &recipe.events[0]: [group] } });
                write(&recipe.usual_file(), settings.to_string().as_bytes())?;
                return Ok(None);
            }
        };
        self.keys = Keys::default();
        for (path, name) in &copy.settings {
            let is_toml = path.ends_with(".toml");
            let is_void = |text: &str| {
                let mut settings = Settings::default();
                settings.add(agent, name.clone(), text.into());
                !is_toml && settings.is_rejected()
            };
            let filter = Filter {
                hindrances,
                rules: recipe.rules_for(path).expect("a file is placed only where rules are"),
                own_variables: &recipe.own_variables,
                event: &self.event.name,
                replay: replay.as_ref(),
                url,
                is_void: &is_void,
            };
            let file = Saved::read(Path::new(name), SIZE_LIMIT).ok();
            let filtered =
                file.and_then(|file| if is_toml { filter.toml(&file) } else { filter.json(&file) });
            let Some(filtered) = filtered else { return Ok(Some(name.clone())) };
            write(path, &filtered.bytes)?;
            self.keys.withheld.extend(filtered.keys.withheld);
            self.keys.hindering.extend(filtered.keys.hindering);
        }
        Ok(None)
    }
}

/// What a session that took so many `turns` shows about `event`.
fn sight(event: &str, finished: &Finished, turns: usize, target: &Path) -> Sight {
    let succeeded = finished.outcome == Outcome::SUCCESS;
    match (event, turns) {
        _ if finished.outcome == Outcome::TimedOut => Sight::TimedOut,
        ("Stop", 3..) => Sight::WentOn,
        ("Stop", 2) => Sight::Stopped,
        // A blocked prompt takes no turn, but the agent then ends well.
        ("UserPromptSubmit", 0) if succeeded => Sight::NotWritten,
        (_, 1..) if event != "Stop" && target.exists() => Sight::Written,
        // A hook may end the run with its refusal. A crash after the call was made shows nothing.
        (_, 1..) if event != "Stop" && (turns > 1 || succeeded) => Sight::NotWritten,
        _ => {
            let said = finished.stderr.excerpt();
            Sight::EndedEarly(said.lines().last().unwrap_or_default().trim().to_owned())
        }
    }
}
