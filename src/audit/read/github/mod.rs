//! GitHub's workflows and composite actions.

mod callers;
mod expression;
mod handed;
mod matrix;
mod shell;
mod to_bash;

use std::collections::HashSet;

use self::callers::Inputs;
use self::expression::{Value, Values};
use self::matrix::Combination;
use self::to_bash::{naming_bash, suits_bash};
use super::Read;
use super::image::Image;
use super::leg::{Leg, Start, system_named};
use super::step::{Host, HostEdit, Reach, Step, When};
use super::text::Text;
use super::text::unset::{Names, expressions};
use super::walk::joined;
use super::yaml::Node;
use crate::os::Os;
use crate::script::Language;

/// One machine on which a job's steps may run.
struct Runner<'n> {
    top: &'n Node,
    /// The job, or an action's `runs`.
    job: &'n Node,
    combination: &'n Combination<'n>,
    /// What a caller passes, if this is a reusable workflow.
    inputs: Option<&'n Inputs>,
    label: String,
    os: Option<Os>,
}

pub fn workflows(tops: &[Node], read: &mut Read) {
    let calls = callers::inputs(tops);
    for top in tops {
        let called = calls.get(&top.spot().file.path).into_iter().flatten().map(Some);
        let calls: Vec<_> = called.chain([None]).collect();
        for (id, job) in top.get("jobs").into_iter().flat_map(Node::entries) {
            match matrix::combinations(job.at(&["strategy", "matrix"])) {
                Ok(all) => read_job(job, id, &runners(top, job, &all, &calls), read),
                Err(error) => read.errors.push(error),
            }
        }
    }
}

pub fn action(top: &Node, read: &mut Read) {
    if let (Some(runs), Ok(any)) = (top.get("runs"), matrix::combinations(None)) {
        let name = top.str_at("name").unwrap_or("action");
        read_job(runs, name, &runners(top, runs, &any, &[None]), read);
    }
}

fn runners<'n>(
    top: &'n Node,
    job: &'n Node,
    combinations: &'n [Combination<'n>],
    calls: &[Option<&'n Inputs>],
) -> Vec<Runner<'n>> {
    let written = job.get("runs-on").map(|labels| labels.leaves().join(" ")).unwrap_or_default();
    let mut runners = Vec::new();
    for &inputs in calls {
        for combination in combinations {
            let any = Runner { top, job, combination, inputs, label: String::new(), os: None };
            let mut labels: Vec<_> = any
                .fill(&written, None)
                .iter()
                .filter_map(Value::text)
                .map(str::to_owned)
                .collect();
            labels.resize(labels.len().max(1), String::new());
            runners.extend(labels.into_iter().map(|label| Runner {
                os: system_named(&label),
                label,
                ..any
            }));
        }
    }
    runners
}

fn read_job(job: &Node, id: &str, runners: &[Runner<'_>], read: &mut Read) {
    for node in job.get("steps").map_or(&[][..], Node::items) {
        handed::list(node, read);
        let Some(text) = node.get("run").and_then(Text::yaml) else { continue };
        let spot = node.spot();
        let mut seen = HashSet::new();
        let mut steps = Vec::new();
        let mut called = false;
        for runner in runners {
            // Only a step that no caller here reaches is judged with unknown inputs.
            if runner.inputs.is_none() && called {
                break;
            }
            let Some(os) = runner.system_for(node) else { continue };
            called |= runner.inputs.is_some();
            let tolerated = runner.tolerates(node, os);
            let image = runner.image(os);
            for start in runner.starts(node, os) {
                if !seen.insert((start.clone(), tolerated, image)) {
                    continue;
                }
                match start {
                    Ok(start) => {
                        steps.push(Step { tolerated, image, ..runner.step(node, &text, start, os) })
                    }
                    Err(why) => read.skip(spot.clone(), why),
                }
            }
        }
        if seen.is_empty() {
            read.skip(spot.clone(), "its `if:` holds on no leg");
        }
        // `shell: bash` changes every leg, so each must bear it.
        let all_offer = steps.iter().all(|step| !step.host_edits.is_empty());
        for mut step in steps {
            step.host_edits.retain(|_| all_offer);
            step.names.extend(
                node.str_at("name")
                    .into_iter()
                    .chain([id])
                    .chain(job.str_at("name"))
                    .map(str::to_owned),
            );
            read.steps.push(step);
        }
    }
}

impl Runner<'_> {
    fn lookup(&self, path: &[&str], os: Option<Os>) -> Values {
        let name = match os {
            Some(Os::Windows) => "Windows",
            Some(Os::Macos) => "macOS",
            _ => "Linux",
        };
        match path {
            ["matrix", rest @ ..] => self.combination.lookup(rest),
            ["inputs", name] => {
                vec![self.passed(name).cloned().flatten().map_or(Value::Unknown, Value::Text)]
            }
            ["runner", "os"] if os.is_some() => vec![Value::Text(name.to_owned())],
            _ => vec![Value::Unknown],
        }
    }

    fn passed(&self, name: &str) -> Option<&Option<String>> {
        self.inputs?.get(name)
    }

    /// The values of a setting. An input has its default there, and a variable its first value.
    fn fill(&self, text: &str, os: Option<Os>) -> Values {
        expression::fill(text, &|path| {
            let holders = match path {
                ["inputs", name] if self.passed(name).is_none() => vec![
                    self.top.at(&["on", "workflow_call", "inputs"]),
                    self.top.at(&["on", "workflow_dispatch", "inputs"]),
                    self.top.get("inputs"),
                ],
                ["env", _] => vec![self.job.get("env"), self.top.get("env")],
                _ => return self.lookup(path, os),
            };
            let declared =
                holders.into_iter().flatten().find_map(|holder| holder.get_any_case(path[1]));
            let value = declared
                .and_then(|node| if node.is_map() { node.get("default") } else { Some(node) });
            value.map_or(vec![Value::Unknown], Value::of)
        })
    }

    /// The system on which the step runs here. An unknown one is the first that its `if:` admits.
    fn system_for(&self, step: &Node) -> Option<Os> {
        let windows_only =
            self.setting(step, "shell").is_some_and(|shell| matches!(shell, "powershell" | "cmd"))
                || step.str_at("if").is_some_and(|test| {
                    !test.contains(['!', '|']) && system_named(test) == Some(Os::Windows)
                });
        let guesses = if windows_only {
            [Os::Windows, Os::Linux, Os::Macos]
        } else {
            [Os::Linux, Os::Windows, Os::Macos]
        };
        guesses.into_iter().filter(|os| self.os.is_none_or(|own| own == *os)).find(|&os| {
            let values = |text| expression::condition(text, &|path| self.lookup(path, Some(os)));
            step.str_at("if").is_none_or(|text| values(text).iter().any(Value::may_be_true))
        })
    }

    fn tolerates(&self, step: &Node, os: Os) -> Option<&'static str> {
        let mut settings =
            [step, self.job].into_iter().filter_map(|node| node.str_at("continue-on-error"));
        let holds = |text| {
            !expression::condition(text, &|path| self.lookup(path, Some(os)))
                .iter()
                .any(Value::may_be_false)
        };
        settings.any(holds).then_some("continue-on-error")
    }

    /// The step's own setting, or else the job's or the workflow's default.
    fn setting<'s>(&'s self, step: &'s Node, key: &str) -> Option<&'s str> {
        let default = |node: &'s Node| node.at(&["defaults", "run", key])?.str();
        step.str_at(key).or(default(self.job)).or(default(self.top))
    }

    /// The images that the job's container may have. An empty name means no container.
    fn containers(&self, os: Os) -> Values {
        let container = self.job.get("container");
        let image = container.and_then(|container| container.str().or(container.str_at("image")));
        self.fill(image.unwrap_or_default(), Some(os))
    }

    fn image(&self, os: Os) -> Image {
        // Whoever uses an action chooses its container.
        if self.top.get("runs").is_some() {
            return Image::Unknown;
        }
        let image = |name: &Value| match name.text() {
            _ if !name.may_be_true() => Image::WithBash,
            name => name.map_or(Image::Unknown, Image::named),
        };
        self.containers(os).iter().map(image).reduce(Image::and).unwrap_or(Image::Unknown)
    }

    /// The values of `shell:`. An unknown one is kept only if there is no other.
    fn shells(&self, step: &Node, os: Os) -> Values {
        let mut shells = self.fill(self.setting(step, "shell").unwrap_or_default(), Some(os));
        if shells.iter().any(|shell| shell.text().is_some()) {
            shells.retain(|shell| shell.text().is_some());
        }
        shells
    }

    fn starts(&self, step: &Node, os: Os) -> Vec<Result<Start, String>> {
        let in_container = self.containers(os).iter().any(Value::may_be_true);
        let start = |shell: &Value| match shell.text() {
            None => shell::assumed(os, step.str_at("run").unwrap_or_default()),
            Some("") => Ok(shell::default(os, in_container)),
            Some(template) => shell::named(template),
        };
        self.shells(step, os)
            .iter()
            .map(|shell| Ok(start(shell)?.with_shellopts(self.shellopts(step))))
            .collect()
    }

    fn shellopts<'s>(&'s self, step: &'s Node) -> Option<&'s str> {
        [step, self.job, self.top]
            .into_iter()
            .find_map(|node| node.at(&["env", "SHELLOPTS"])?.str())
    }

    fn leg(&self, start: Start, os: Os) -> Leg {
        if self.os.is_some() {
            return Leg::new(start, os, &format!("on the {} leg", self.label));
        }
        Leg::new(start, os, "on GitHub's runner").assuming([match os {
            Os::Windows => "the runner is Windows",
            Os::Macos => "the runner is macOS",
            _ => "the runner is Linux",
        }])
    }

    fn step(&self, node: &Node, written: &Text, start: Start, os: Os) -> Step {
        let text = |language| {
            Names::default().replace(written, &expressions(written, "${{", "}}"), language)
        };
        let mut step = Step::new(
            Host::Github,
            node.spot().clone(),
            text(start.language()),
            self.leg(start, os),
        );
        if self.shells(node, os).iter().any(|shell| shell.text().is_none()) {
            step.legs[0].assumed.push(shell::ASSUMED);
            // No edit is known to suit the real shell.
            step.text = step.text.locked();
        }
        let condition = node.str_at("if").unwrap_or_default().replace(' ', "");
        if condition.replace("!failure()", "").contains("failure()")
            && !condition.contains("success()")
        {
            step.when = When::OnFailure;
        } else if ["always()", "!cancelled()", "success()||"]
            .iter()
            .any(|call| condition.contains(call))
        {
            step.when = When::Always;
        }
        if let Some(folder) =
            self.setting(node, "working-directory").filter(|folder| !folder.contains("${{"))
        {
            step.folder = joined(&step.folder, folder);
        }
        // A shell that somebody chose, or a container that may lack bash, is left alone.
        if self.setting(node, "shell").is_none()
            && step.legs[0].start.shell != "sh"
            && self.job.get("container").is_none()
        {
            let start = Start::new("bash", shell::NAMED).with_shellopts(self.shellopts(node));
            let advice = match step.language() {
                Language::Posix => "name the shell, which turns on pipefail",
                Language::PowerShell => "run it in bash, which stops at the first failure",
            };
            let edit = naming_bash(node)
                .filter(|_| step.language() == Language::Posix || suits_bash(&step.text));
            step.host_edits.extend(edit.map(|edit| HostEdit {
                advice,
                leg: self.leg(start, os),
                text: text(Language::Posix),
                edit,
                reach: Reach::Step,
            }));
        }
        step
    }
}
