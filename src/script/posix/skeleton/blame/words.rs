//! Calls that stand within the words of another command.

use crate::script::Span;
use crate::script::Suspect;
use crate::script::edit::{Edit, Rewrite};
use crate::script::posix::causes;
use crate::script::posix::skeleton::value::Substituted;
use crate::script::posix::skeleton::{Context, Generator, Hoist};
use crate::script::posix::tree::{Command, is_name};
use crate::text::find_word;

const ADVICE: &str = "assign the output in a statement of its own";

impl Generator {
    pub(in super::super) fn blame_substitutions(
        &mut self,
        substitutions: &[Substituted],
        context: Context,
    ) {
        for Substituted { span, calls, is_conditional } in
            substitutions.iter().filter(|one| !one.calls.is_empty())
        {
            let name = self.name_for(span, calls);
            let assignment = format!("{name}={}", &self.frame.text[span.clone()]);
            let is_followed = self.frame.text[span.end..]
                .starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '[');
            let read = Edit::replace(
                span.clone(),
                if is_followed { format!("${{{name}}}") } else { format!("${name}") },
            );
            let statements = match context.hoist.filter(|_| !is_conditional) {
                None => Vec::new(),
                Some(Hoist::Link(at)) => vec![Edit::insert(at, format!("{assignment} && "))],
                Some(Hoist::Statement(at)) => {
                    let ends = [String::new(), self.or_leave(context)];
                    ends.map(|end| {
                        Edit::insert(at, format!("{assignment}{end}{}", self.frame.separator(at)))
                    })
                    .into()
                }
            };
            let offers =
                statements.into_iter().map(|statement| (ADVICE, vec![statement, read.clone()]));
            self.blame(calls, causes::SUBSTITUTION, span, offers);
        }
    }

    /// A variable for the output of the substitution at `span`: its key, or else its program.
    fn name_for(&mut self, span: &Span, calls: &[usize]) -> String {
        let before = self.frame.text[..span.start]
            .trim_end_matches('"')
            .strip_suffix('=')
            .unwrap_or_default();
        let key = before
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
            .next()
            .unwrap_or_default();
        let program = format!("{}_output", self.calls[calls[0]].words[0].program());
        let names = [key, &program, "output"]
            .map(|name| name.trim_start_matches('-').replace(['-', '.'], "_").to_lowercase());
        // zsh gives these a meaning.
        let wanted =
            names.iter().find(|name| is_name(name) && !["path", "status"].contains(&name.as_str()));
        let name = self.fresh_name(wanted.map_or("output", String::as_str));
        let uses =
            self.scope.hoisted.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        if *uses == 1 { name } else { format!("{name}_{uses}") }
    }

    pub(in super::super) fn blame_declaration(
        &mut self,
        command: &Command,
        substitutions: &[Substituted],
        context: Context,
    ) {
        let words = command.words();
        let operands: Vec<_> = words[1..]
            .iter()
            .filter(|word| !word.literal().is_some_and(|text| text.starts_with('-')))
            .collect();
        let (Some(assignment), [word]) =
            (operands.first().and_then(|word| word.assignment()), &operands[..])
        else {
            return self.blame_substitutions(substitutions, context);
        };
        let text = &self.frame.text;
        let declaration =
            format!("{}{}", &text[command.span.start..word.span.start], assignment.name);
        let is_read_only = words[0].is("readonly") || declaration.contains(" -r");
        let is_first = !is_read_only && !words[0].is("export");
        let (separators, ends) = match context.hoist {
            Some(Hoist::Statement(at)) => {
                (self.frame.separator(at), vec![String::new(), self.or_leave(context)])
            }
            _ => (" && ".to_owned(), vec![String::new()]),
        };
        let offers = ends.into_iter().map(|end| match is_first {
            true => vec![
                Edit::insert(word.span.start, format!("{}{separators}", assignment.name)),
                Edit::insert(word.span.end, end),
            ],
            false => vec![
                Edit::replace(command.span.start..word.span.start, ""),
                Edit::insert(word.span.end, format!("{end}{separators}{declaration}")),
            ],
        });
        // Once it is declared, the name no longer has its outer value.
        let reads_itself = find_word(&text[word.span.clone()], assignment.name).count() > 1;
        // `local -r name` would hide the value that was just assigned.
        let is_scoped = !words[0].is("readonly") && !words[0].is("export");
        let offers = offers.filter(|_| !(is_first && reads_itself) && (is_first || !is_scoped));
        let offers: Vec<_> = offers.map(|edits| (ADVICE, edits)).collect();
        let calls: Vec<_> = substitutions.iter().flat_map(|one| one.calls.clone()).collect();
        self.blame(&calls, causes::DECLARATION, &words[0].span, offers);
    }

    /// `exec` and `semicolon` are places in the step. A test that follows them depends on the
    /// command's status, so only the last one is rewritten.
    pub(in super::super) fn blame_find(
        &mut self,
        calls: &[usize],
        exec: &Span,
        semicolon: &Span,
        is_last: bool,
    ) {
        // Without the brackets, `false` would also run for the files that an earlier test rejects.
        let edits = vec![
            Edit::insert(exec.start, "\\( "),
            Edit::insert(semicolon.end, " -o -exec false {} + \\)"),
        ];
        let rewrite =
            Rewrite { advice: "let find fail when the command has failed for any file", edits };
        let rewrites = Vec::from_iter(is_last.then_some(rewrite));
        self.add_suspect(
            calls,
            &Suspect { cause: causes::FIND_EXEC, span: semicolon.clone(), rewrites },
        );
    }
}
