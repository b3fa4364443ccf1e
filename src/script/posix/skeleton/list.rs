//! Lists, pipelines and redirections.

use super::sections::{Generated, is_quiet};
use super::spare::spared;
use super::value::Quoting;
use super::{Context, Generator, Hoist, Piece, SIZE_LIMIT};
use crate::script::Purpose;
use crate::script::posix::causes;
use crate::script::posix::tree::{
    Command, End, Join, Kind, PartKind, Pipeline, Redirect, Statement,
};

/// Files through which a step gives values to later ones.
const EXPORTS: [&str; 3] = ["GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH"];

impl Generator {
    pub(super) fn list(&mut self, list: &[Statement], context: Context) -> String {
        let mut texts = Vec::new();
        let mut calls = Vec::new();
        let mut errexit_off = Vec::new();
        for statement in list {
            let start = self.met.len();
            let piece = self.listed(statement, context);
            errexit_off.push(self.scope.errexit_off.clone());
            if let End::Ampersand(at) = statement.end {
                // A job's status matters where it is waited for, not here.
                self.met.truncate(start);
                self.start_job(piece.calls, statement, at, context);
                calls.push(Vec::new());
            } else {
                calls.push(piece.calls);
            }
            texts.push(piece.text);
        }
        self.blame_sequence(list, &calls, &errexit_off, context);
        // Steps that differ only in how much they print then share a skeleton.
        texts.dedup_by(|next, last| next == ":" && is_quiet(last));
        if texts.is_empty() { ":".to_owned() } else { texts.join("; ") }
    }

    fn listed(&mut self, statement: &Statement, context: Context) -> Piece {
        let known = self.calls.len();
        let start = (self.conditions.asked.len(), self.met.len());
        let outer = std::mem::replace(&mut self.conditions.statement, start);
        let mut piece = self.piece(|own| own.statement(statement, context));
        self.conditions.statement = outer;
        if matches!(statement.end, End::Ampersand(_)) {
            piece.text = format!("{{ {} & }}", piece.text);
        }
        if self.frame.starts_step() && !context.in_function {
            let own = Generated { skeleton: piece.text.clone(), calls: known..self.calls.len() };
            self.statements.insert(statement.span.start, own);
        }
        if context.in_branch && !context.excused {
            piece.text = spared(&piece.text).unwrap_or(piece.text);
        }
        piece
    }

    /// A list whose options end with it.
    pub(super) fn subshell(&mut self, list: &[Statement], context: Context) -> Piece {
        let errexit_off = self.scope.errexit_off.clone();
        let assumed = self.scope.assumed.len();
        let piece = self.piece(|own| own.list(list, context));
        self.scope.errexit_off = errexit_off;
        self.scope.assumed.truncate(assumed);
        piece
    }

    fn statement(&mut self, statement: &Statement, context: Context) -> String {
        let mut text = String::new();
        let mut calls = Vec::new();
        let is_all_and = statement.pipelines.iter().all(|pipeline| pipeline.join != Join::Or);
        let last = &statement.pipelines[statement.pipelines.len() - 1];
        let is_true = last.stages[0].name().is_some_and(|name| name == "true" || name == ":");
        let excused = context.excused || (last.join == Join::Or && is_true);
        let mut guards = Vec::new();
        for pipeline in &statement.pipelines {
            let hoist = match pipeline.join {
                // In the first condition of an `if`, the place is before the `if`.
                Join::First => context.hoist.or(Some(Hoist::Statement(statement.span.start))),
                Join::And if is_all_and => Some(Hoist::Link(pipeline.span.start)),
                _ => None,
            };
            let generate =
                |own: &mut Self| own.pipeline(pipeline, Context { hoist, excused, ..context });
            let start = self.progress();
            let piece = match pipeline.join {
                Join::First => self.piece(generate),
                Join::And | Join::Or => self.perhaps(|own| own.piece(generate)),
            };
            text += match pipeline.join {
                Join::First => "",
                Join::And => " && ",
                Join::Or => " || ",
            };
            text += &piece.text;
            calls.push(piece.calls);
            guards.push((start, self.progress()));
        }
        guards.pop();
        self.note_guards(guards);
        self.blame_links(statement, &calls, context);
        text
    }

    fn pipeline(&mut self, pipeline: &Pipeline, context: Context) -> String {
        let last = pipeline.stages.len() - 1;
        let mut stages = Vec::new();
        for (index, command) in pipeline.stages.iter().enumerate() {
            let captured = context.captured || index < last;
            let stage =
                Context { captured, fed: context.fed || index > 0, piped: index > 0, ..context };
            stages.push(self.piece(|own| own.redirected(command, stage)));
        }
        self.blame_pipeline(pipeline, &stages);
        self.note_piped_text(pipeline);
        let texts: Vec<_> = stages.iter().map(|stage| stage.text.as_str()).collect();
        format!("{}{}", if pipeline.negated { "! " } else { "" }, texts.join(" | "))
    }

    pub(super) fn redirected(&mut self, command: &Command, mut context: Context) -> String {
        self.size += 1;
        if self.size > SIZE_LIMIT {
            return String::new();
        }
        let mut redirects = String::new();
        let mut expanded = Vec::new();
        let mut is_merged = false;
        for redirect in &command.redirects {
            if matches!(
                redirect,
                Redirect::Input(_) | Redirect::HereString(_) | Redirect::HereDocument(_)
            ) {
                context.piped = false;
                context.fed = false;
            }
            if let Some(input) = self.input(command, redirect, context) {
                context.piped = true;
                context.fed = true;
                redirects += &input;
                continue;
            }
            is_merged |= matches!(redirect, Redirect::Merge);
            // After `2>&1`, what the program says on standard error is still read.
            if matches!(redirect, Redirect::Output(_)) && context.captured && !is_merged {
                redirects += " >/dev/null";
            }
            expanded.extend(redirect.word());
        }
        let piece = self.piece(|own| {
            let effects = own.effects(expanded, context);
            match &command.kind {
                Kind::Simple { assignments, words } => {
                    own.simple(command, assignments, words, &effects, context)
                }
                _ if effects.is_empty() => own.compound(command, context),
                _ => format!("{{ :{effects}; {}; }}", own.compound(command, context)),
            }
        });
        self.follow_output(command, &piece.calls);
        self.follow_files(command, &piece.calls, context);
        piece.text + &redirects
    }

    /// The redirection, if it feeds a command with what the skeleton knows.
    fn input(
        &mut self,
        command: &Command,
        redirect: &Redirect,
        context: Context,
    ) -> Option<String> {
        match redirect {
            Redirect::HereString(word) => {
                Some(format!(" <<<{}", self.arguments([word], Quoting::Whole, context)))
            }
            Redirect::Input(word) => {
                let part = word.sole()?;
                let PartKind::ProcessInput(list) = &part.kind else { return None };
                let piece = self.captured(list, context);
                self.blame(&piece.calls, causes::PROCESS_SUBSTITUTION, &part.span, []);
                // A pipeline of stand-ins has told of all its calls before its first line is read.
                let is_plain = piece.text.split(" | ").all(|stage| stage.starts_with("_call "))
                    && !piece.text.contains([';', '&', '(', '<', '>']);
                self.needs_own_shell |= !is_plain || !self.reads_at_once(command);
                Some(format!(" < <( {})", piece.text))
            }
            _ => None,
        }
    }

    /// Whether the first thing that `command` does is to wait for its input.
    fn reads_at_once(&self, command: &Command) -> bool {
        let first = match &command.kind {
            Kind::While { condition, .. } => condition.first().map(|it| &it.pipelines[0].stages[0]),
            _ => Some(command),
        };
        let is_fed =
            |first: &&Command| first.redirects.len() == usize::from(std::ptr::eq(*first, command));
        first.filter(is_fed).and_then(Command::name).is_some_and(|name| {
            ["read", "mapfile", "readarray"].contains(&&*name) && !self.scope.functions.has(&name)
        })
    }

    /// What is written to a file is no longer only shown.
    fn follow_output(&mut self, command: &Command, calls: &[usize]) {
        let written = command.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Output(target) => Some(target.shown(&self.frame.text).text),
            _ => None,
        });
        let mut files: Vec<_> = written
            .filter(|file| file.parse::<u8>().is_err() && !file.starts_with("/dev/"))
            .collect();
        files.retain(|file| !file.contains("GITHUB_STEP_SUMMARY"));
        let source = &self.frame.text[command.span.clone()];
        let is_logged_export = command.name().is_some()
            && ["task.setvariable", "::set-output"].iter().any(|mark| source.contains(mark));
        let is_export = is_logged_export
            || files.iter().any(|file| EXPORTS.iter().any(|name| file.contains(name)));
        if is_export {
            let mut exported = calls.to_vec();
            command.walk(&mut |inner| {
                exported.extend(inner.words().iter().flat_map(|word| self.sources(&word.parts)))
            });
            self.repurpose(&exported, Purpose::Display, Purpose::Export);
            self.repurpose(&exported, Purpose::Value, Purpose::Export);
        } else if !files.is_empty() {
            self.repurpose(calls, Purpose::Display, Purpose::Value);
        }
    }
}
