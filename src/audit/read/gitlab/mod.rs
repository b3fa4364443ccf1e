//! GitLab CI. A job's `before_script` and `script` are one text, and `after_script` is another.

mod pipeline;

use std::collections::{BTreeSet, HashSet};

use self::pipeline::{Job, Pipeline};
use super::Read;
use super::command::looks_like_powershell;
use super::file::Spot;
use super::image::Image;
use super::leg::{Leg, Start, system_named};
use super::step::{Host, Step, When};
use super::text::Text;
use super::text::unset::{Names, expressions};
use super::walk::Loader;
use super::yaml::{self, Node};
use crate::error::Result;
use crate::os::Os;
use crate::script::Language;

/// The bytes of all the texts of one pipeline.
const SIZE_LIMIT: usize = 64 << 20;
const NOT_JOBS: [&str; 11] = [
    "default",
    "include",
    "stages",
    "variables",
    "workflow",
    "image",
    "services",
    "cache",
    "before_script",
    "after_script",
    "spec",
];

pub fn read(tops: &[Node], loader: &Loader, read: &mut Read) {
    let asked: HashSet<_> = tops.iter().map(|top| top.spot().file.path.clone()).collect();
    let mut tops = tops.to_vec();
    // A part of a pipeline is read within the whole, which has its defaults and templates.
    let main = tops.first().and_then(|top| {
        let path = top.spot().file.root.join(".gitlab-ci.yml");
        let file =
            loader.include(top.spot(), &path).ok()?.filter(|file| !asked.contains(&file.path))?;
        yaml::parse(&file).ok()?
    });
    let whole = main.is_none();
    tops.extend(main);
    tops.sort_by_key(|top| {
        (!top.spot().file.path.ends_with(".gitlab-ci.yml"), top.get("include").is_none())
    });
    let mut covered = HashSet::new();
    let mut triggered = HashSet::new();
    let mut own = Read::default();
    for top in &tops {
        if covered.contains(&top.spot().file.path) {
            continue;
        }
        let mut pipeline = Pipeline::default();
        pipeline.add(top, loader, &mut own);
        let mut pending = vec![pipeline];
        while let Some(pipeline) = pending.pop() {
            Reader { pipeline: &pipeline, read: &mut own, used: HashSet::new(), size: 0 }.jobs();
            for includes in pipeline.triggers() {
                if triggered.insert(includes.leaves().join("\n")) {
                    pending.push(Pipeline::child(includes, loader, &mut own));
                }
            }
            covered.extend(pipeline.paths);
        }
    }
    read.steps.extend(
        own.steps
            .into_iter()
            .filter(|step| whole || step.text.files().any(|file| asked.contains(&file.path))),
    );
    read.unjudged.extend(
        own.unjudged
            .into_iter()
            .filter(|unjudged| whole || asked.contains(&unjudged.spot.file.path)),
    );
    read.files.extend(own.files);
    read.errors.extend(own.errors);
}

struct Reader<'p> {
    pipeline: &'p Pipeline,
    read: &'p mut Read,
    /// The items that are in some step.
    used: HashSet<(String, usize)>,
    size: usize,
}

impl<'p> Reader<'p> {
    fn jobs(&mut self) {
        let names = self.pipeline.keys.keys().filter(|name| !NOT_JOBS.contains(&name.as_str()));
        let (templates, jobs): (Vec<_>, Vec<_>) = names.partition(|name| name.starts_with('.'));
        for name in jobs.into_iter().chain(templates) {
            if let Err(error) = self.job(name) {
                self.read.errors.push(error);
            }
            if self.size > SIZE_LIMIT {
                return;
            }
        }
    }

    /// A job's own value, or else the pipeline's default.
    fn setting(&self, job: &Job<'p>, key: &str) -> Option<&'p Node> {
        let inherits = job
            .at(&["inherit", "default"])
            .is_none_or(|kept| kept.is_true() || kept.leaves().contains(&key));
        let defaults = self.pipeline.keys.get("default").into_iter().flatten();
        let default = defaults.rev().find_map(|default| default.get(key));
        let global = self.pipeline.keys.get(key).and_then(|values| values.last());
        job.at(&[key]).or(default.or(global).filter(|_| inherits))
    }

    /// The values that the job's matrix or variables give `name`.
    fn variable(&self, job: &Job<'p>, name: &str) -> Vec<&'p str> {
        let rows = job.at(&["parallel", "matrix"]).map_or(&[][..], Node::items);
        let values: Vec<_> =
            rows.iter().filter_map(|row| row.get(name)).flat_map(Node::leaves).collect();
        if !values.is_empty() {
            return values;
        }
        let global = self
            .pipeline
            .keys
            .get("variables")
            .into_iter()
            .flatten()
            .rev()
            .find_map(|all| all.get(name));
        job.at(&["variables", name])
            .or(global)
            .and_then(|value| value.get("value").unwrap_or(value).str())
            .into_iter()
            .collect()
    }

    fn image(&self, job: &Job<'p>) -> Image {
        let Some(image) = self.setting(job, "image") else { return Image::WithBash };
        let written = image.str().or(image.str_at("name")).unwrap_or_default();
        let Some(name) = variables_in(written).last() else { return Image::named(written) };
        let filled = self.variable(job, name).into_iter().map(|value| {
            written.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
        });
        filled.map(|name| Image::named(&name)).reduce(Image::and).unwrap_or(Image::named(written))
    }

    /// The systems that the job's tags name, or else its image.
    fn systems(&self, job: &Job<'p>) -> Result<BTreeSet<Os>> {
        for key in ["tags", "image"] {
            let Some(setting) = self.setting(job, key) else { continue };
            let mut systems = BTreeSet::new();
            for label in self.pipeline.items(setting)?.into_iter().flat_map(Node::leaves) {
                let of_values: Vec<_> = variables_in(label)
                    .flat_map(|name| self.variable(job, name))
                    .filter_map(system_named)
                    .collect();
                systems.extend(system_named(label).filter(|_| of_values.is_empty()));
                systems.extend(of_values);
            }
            if !systems.is_empty() {
                return Ok(systems);
            }
        }
        Ok(BTreeSet::new())
    }

    fn job(&mut self, name: &str) -> Result<()> {
        let job = self.pipeline.job(name)?;
        let rules = job
            .at(&["rules"])
            .map(|rules| self.pipeline.items(rules))
            .transpose()?
            .unwrap_or_default();
        let allowed = |rule: Option<&Node>| {
            rule.and_then(|rule| rule.get("allow_failure"))
                .or(job.at(&["allow_failure"]))
                .is_some_and(Node::is_true)
        };
        let mut running =
            rules.iter().filter(|rule| rule.str_at("when") != Some("never")).peekable();
        let allowed = if running.peek().is_some() {
            running.all(|rule| allowed(Some(rule)))
        } else {
            allowed(None)
        };
        let when = match job.at(&["when"]).and_then(Node::str) {
            Some("always") => When::Always,
            Some("on_failure") => When::OnFailure,
            _ => When::OnSuccess,
        };
        let is_template = name.starts_with('.');
        if !is_template && job.at(&["trigger"]).is_some() {
            return Ok(());
        }
        let parts = [
            (&["before_script", "script"][..], allowed.then_some("allow_failure"), when),
            (&["after_script"][..], Some("after_script"), When::Always),
        ];
        for (keys, tolerated, when) in parts {
            let lists: Vec<_> = keys
                .iter()
                .filter_map(
                    |key| if is_template { job.at(&[key]) } else { self.setting(&job, key) },
                )
                .collect();
            let mut items = Vec::new();
            for list in &lists {
                items.extend(self.pipeline.items(list)?);
            }
            for unknown in items.iter().filter(|item| item.is_reference()) {
                self.read
                    .skip(unknown.spot().clone(), "this `!reference` leads out of the repository");
            }
            items.retain(|item| item.str().is_some_and(|text| !text.trim().is_empty()));
            let fresh = items.iter().filter(|item| self.used.insert(item.spot().key())).count();
            // A template that no job here uses may serve another repository.
            let Some(list) =
                lists.last().filter(|_| !items.is_empty() && (fresh > 0 || !is_template))
            else {
                continue;
            };
            self.size += items
                .iter()
                .filter_map(|item| item.str())
                .map(|text| text.len() + 256)
                .sum::<usize>();
            if self.size > SIZE_LIMIT {
                return Err(list.spot().error(format!(
                    "the pipeline's scripts are past the limit of {} MiB",
                    SIZE_LIMIT >> 20
                )));
            }
            for step in self.steps(name, &job, list.spot(), &items)? {
                self.read.steps.push(Step {
                    tolerated,
                    when,
                    image: self.image(&job),
                    names: vec![name.to_owned()],
                    ..step
                });
            }
        }
        Ok(())
    }

    fn steps(&self, name: &str, job: &Job<'p>, spot: &Spot, items: &[&Node]) -> Result<Vec<Step>> {
        let mut systems = self.systems(job)?;
        let is_powershell = |item: &&Node| item.str().is_some_and(looks_like_powershell);
        if systems.is_empty() {
            // A job with an image runs in a container, and its name tells only what it builds for.
            let by_name = system_named(name).filter(|_| self.setting(job, "image").is_none());
            let mut templates =
                job.0.iter().filter_map(|layer| layer.get("extends")).flat_map(Node::leaves);
            let foreign = templates
                .find(|name| !self.pipeline.keys.contains_key(*name))
                .and_then(system_named);
            let tagged = self.setting(job, "tags").is_some();
            systems.insert(if items.iter().any(is_powershell) {
                Os::Windows
            } else {
                foreign.or(by_name.filter(|_| tagged)).unwrap_or(Os::Linux)
            });
        }
        let checked = self
            .variable(job, "FF_ENABLE_BASH_EXIT_CODE_CHECK")
            .iter()
            .any(|value| matches!(*value, "true" | "1"));
        let step = |os| {
            // The runner echoes each item first, which resets `$?`. The via has PowerShell's last check.
            let (shell, between, assumed) = match os {
                Os::Windows => (
                    "pwsh",
                    "\nif(!$?) { Exit &{if($LASTEXITCODE) {$LASTEXITCODE} else {1}} }\necho ''\n",
                    "the runner's shell is pwsh",
                ),
                _ if checked => (
                    "bash",
                    "\n_runner_exit_code=$?; if [ $_runner_exit_code -ne 0 ]; then exit $_runner_exit_code; fi\necho\n",
                    "the runner's shell is bash",
                ),
                _ => ("bash", "\necho\n", "the runner's shell is bash"),
            };
            let start = Start::new(shell, "gitlab");
            let text = joined(items, between, start.language());
            Step::new(
                Host::Gitlab,
                spot.clone(),
                text,
                Leg::new(start, os, &format!("in the job `{name}`")).assuming([assumed]),
            )
        };
        Ok(systems.into_iter().map(step).collect())
    }
}

/// The names of the variables that `text` uses.
fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('$').skip(1).filter_map(|rest| {
        rest.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_').next()
    })
}

fn joined(items: &[&Node], between: &str, language: Language) -> Text {
    let mut names = Names::default();
    let mut text = Text::default();
    for item in items.iter().filter_map(|item| Text::yaml(item)) {
        let item = item.trimmed();
        text.push_added(between);
        text.push(&names.replace(&item, &expressions(&item, "$[[", "]]"), language));
    }
    text
}
