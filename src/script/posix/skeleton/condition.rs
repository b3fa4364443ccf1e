//! Tests: `[`, `[[`, `((` and the patterns of `case`.
//!
//! Each becomes a function that gets the operands as arguments, so that `$?` is read before
//! anything else runs, and so that `set -e` sees one command.

use super::effects::KEPT_STATUS;
use super::value::{Quoting, Values, is_pattern};
use super::variables::is_number;
use super::{Choice, Context, Generator};
use crate::script::Purpose;
use crate::script::posix::tree::{self, List, Part, Word};

const COMPARISONS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
const UNKNOWN_RELATIONS: [&str; 5] = ["<", ">", "-nt", "-ot", "-ef"];
/// Brackets may be nested this deep within a test.
const DEPTH_LIMIT: usize = 16;

/// Stands for the calls of the program that a choice asks for, until all calls are known.
fn subject_mark(choice: usize) -> String {
    format!(" @{choice}@")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Brackets {
    Single,
    Double,
}

/// A test that is being read.
struct Test<'w> {
    words: &'w [Word],
    brackets: Brackets,
    /// The arguments of its function.
    operands: Vec<&'w Word>,
}

impl<'w> Test<'w> {
    fn eat(&mut self, operators: [&str; 2]) -> bool {
        let found = self.words.first().is_some_and(|word| operators.iter().any(|own| word.is(own)));
        if found {
            self.words = &self.words[1..];
        }
        found
    }

    /// Passes `word` to the function, and gives what reads it there.
    fn pass(&mut self, word: &'w Word, default: &str) -> String {
        self.operands.push(word);
        format!("\"${{{}:-{default}}}\"", self.operands.len())
    }
}

impl Generator {
    pub(super) fn test(&mut self, words: &[Word], brackets: Brackets, context: Context) -> String {
        let mut test = Test { words, brackets, operands: Vec::new() };
        let mut body = self.alternatives(&mut test, 0);
        if brackets == Brackets::Double {
            body = format!("_double && {body}");
        }
        let function = self.define(&format!("if {body}; then return 0; fi; return 1"));
        format!(
            "{function}{}{}",
            self.arguments(test.operands, Quoting::Whole, context),
            self.effects(test.words, context)
        )
    }

    fn alternatives(&mut self, test: &mut Test<'_>, depth: usize) -> String {
        let mut text = format!("{{ {{ {}", self.primary(test, depth));
        loop {
            if test.eat(["-a", "&&"]) {
                text += " && ";
            } else if test.eat(["-o", "||"]) {
                text += "; } || { ";
            } else {
                return text + "; }; }";
            }
            text += &self.primary(test, depth);
        }
    }

    fn primary(&mut self, test: &mut Test<'_>, depth: usize) -> String {
        let words = test.words;
        let operator = words.get(1).and_then(Word::literal).unwrap_or_default();
        if let [left, _, right, rest @ ..] = words
            && let Some(text) = self.relation(test, left, &operator, right)
        {
            test.words = rest;
            return text;
        }
        if depth < DEPTH_LIMIT && words.len() > 1 && test.eat(["!", "!"]) {
            return format!("{{ ! {}; }}", self.primary(test, depth + 1));
        }
        if depth < DEPTH_LIMIT && test.eat(["(", "("]) {
            let inner = self.alternatives(test, depth + 1);
            test.eat([")", ")"]);
            return inner;
        }
        let operator = words.first().and_then(Word::literal).unwrap_or_default();
        match words {
            [_, operand, rest @ ..] if operator.len() == 2 && operator.starts_with('-') => {
                test.words = rest;
                match operator.as_str() {
                    "-n" => self.is_filled(test, operand),
                    "-z" => negated(&self.is_filled(test, operand)),
                    _ => {
                        test.pass(operand, "");
                        self.exists(&operator, operand)
                    }
                }
            }
            [operand, rest @ ..] => {
                test.words = rest;
                self.is_filled(test, operand)
            }
            [] => "_with 1".to_owned(),
        }
    }

    /// `None` if `operator` is none of a relation.
    fn relation<'w>(
        &mut self,
        test: &mut Test<'w>,
        left: &'w Word,
        operator: &str,
        right: &'w Word,
    ) -> Option<String> {
        let is_double = test.brackets == Brackets::Double;
        let text = match operator {
            "!=" => negated(&self.relation(test, left, "=", right)?),
            "-ne" => negated(&self.relation(test, left, "-eq", right)?),
            "=" | "==" if right.is("") => negated(&self.is_filled(test, left)),
            "=" | "==" if is_double && right.parts.iter().any(is_pattern) => {
                self.matches(test, left, right)
            }
            "=~" => self.matches(test, left, right),
            "=" | "==" => self.compare(test, left, "=", right, ""),
            // Only `[[` takes nothing for zero.
            _ if COMPARISONS.contains(&operator) => {
                self.compare(test, left, operator, right, if is_double { "0" } else { "" })
            }
            _ if UNKNOWN_RELATIONS.contains(&operator) => self.matches(test, left, right),
            _ => return None,
        };
        Some(text)
    }

    fn compare<'w>(
        &mut self,
        test: &mut Test<'w>,
        left: &'w Word,
        operator: &str,
        right: &'w Word,
        default: &str,
    ) -> String {
        let choice = self.choice_on(operator, &[left, right]);
        format!(
            "_test {choice} {operator} {} {}",
            test.pass(left, default),
            test.pass(right, default)
        )
    }

    fn matches<'w>(&mut self, test: &mut Test<'w>, subject: &'w Word, pattern: &'w Word) -> String {
        let choice = self.choice_on("match", &[subject, pattern]);
        test.pass(pattern, "");
        format!("_test {choice} match {}", test.pass(subject, ""))
    }

    fn is_filled<'w>(&mut self, test: &mut Test<'w>, word: &'w Word) -> String {
        format!("_test {} -n {}", self.choice_on("-n", &[word]), test.pass(word, ""))
    }

    /// A choice that is false whenever the program or script `subject` is made to be missing.
    pub(super) fn exists(&mut self, operator: &str, subject: &Word) -> String {
        let choice = self.choice_on(operator, &[subject]);
        self.reads_code = true;
        self.choices[choice].subject = Some(subject.shown(&self.frame.text).text);
        format!("_exists {choice}{}", subject_mark(choice))
    }

    /// Fills in the calls that each use of [`Self::exists`] asks for.
    pub(super) fn link_subjects(&self, text: &str) -> String {
        let pieces = text.split(" @").enumerate().map(|(index, piece)| {
            let marked = piece.split_once('@').filter(|(number, _)| index > 0 && is_number(number));
            let Some((number, rest)) = marked else {
                return format!("{}{piece}", if index > 0 { " @" } else { "" });
            };
            let subject = number
                .parse()
                .ok()
                .and_then(|choice: usize| self.choices[choice].subject.as_deref());
            let named = self
                .calls
                .iter()
                .enumerate()
                .filter(|(_, call)| subject.is_some_and(|name| call.starts(name)));
            named.map(|(number, _)| format!(" c{number}")).collect::<String>() + rest
        });
        pieces.collect()
    }

    /// The number of the choice that decides this test. An equal test has the same answer, unless
    /// it runs something.
    fn choice_on(&mut self, operator: &str, operands: &[&Word]) -> usize {
        let mut runs_something = false;
        let mut key = operator.to_owned();
        for operand in operands {
            tree::walk_parts(&operand.parts, &mut |_| runs_something = true);
            key += &format!(" {}", operand.shown(&self.frame.text).text.replace(['{', '}'], ""));
        }
        self.choice(Some(key).filter(|_| !runs_something))
    }

    pub(super) fn choice(&mut self, key: Option<String>) -> usize {
        let known = self.choices.iter().position(|choice| key.is_some() && choice.key == key);
        let number = known.unwrap_or_else(|| {
            self.choices.push(Choice { calls_before: self.calls.len(), key, subject: None });
            self.choices.len() - 1
        });
        self.conditions.asked.push(number);
        number
    }

    /// `$name` as a command, where it holds `true` or `false`.
    pub(super) fn boolean(&mut self, word: &Word, context: Context) -> String {
        let choice = self.choice_on("true", &[word]);
        let token = self.variables.token("true");
        format!("_test {choice} = {token}{}", self.arguments([word], Quoting::Whole, context))
    }

    pub(super) fn arithmetic_test(&mut self, parts: &[Part], context: Context) -> String {
        if let Some(computed) = self.computed(parts, context) {
            return format!("[ {computed} != 0 ]");
        }
        let mut operands = Values::default();
        let text = self.arithmetic_value(parts, context, &mut operands);
        self.blame_substitutions(&operands.substitutions, context);
        format!("_choose {} \"{text}\"", self.choice(None))
    }

    pub(super) fn case(
        &mut self,
        subject: &Word,
        arms: &[(Vec<Word>, List)],
        context: Context,
    ) -> String {
        let value = self.piece(|own| own.arguments([subject], Quoting::Whole, context));
        self.repurpose(&value.calls, Purpose::Work, Purpose::Value);
        self.blame_case(subject, arms);
        let mut selector = "if _with 1; then :".to_owned();
        let mut bodies = String::new();
        for (number, (patterns, body)) in arms.iter().enumerate() {
            let tests: Vec<_> =
                patterns.iter().map(|pattern| self.pattern(subject, pattern)).collect();
            selector += &format!("; elif {}; then _arm={number}", tests.join(" || "));
            let body = self.perhaps(|own| own.list(body, Context { hoist: None, ..context }));
            bodies += &format!("({number}) {body} ;; ");
        }
        // The arms see the status that was there before.
        let function = self.define(&format!("_arm=; {selector}; fi; return \"$1\""));
        format!("{{ {function} {KEPT_STATUS}{} && :; case $_arm in {bodies}esac; }}", value.text)
    }

    fn pattern(&mut self, subject: &Word, pattern: &Word) -> String {
        match pattern.literal() {
            Some(text) if text == "*" => ":".to_owned(),
            Some(text) if text.is_empty() => {
                negated(&format!("_test {} -n \"$2\"", self.choice_on("-n", &[subject])))
            }
            Some(text) if !pattern.parts.iter().any(is_pattern) => {
                let choice = self.choice_on("=", &[subject, pattern]);
                format!("_test {choice} = \"$2\" \"{}\"", self.variables.token(&text))
            }
            _ => format!("_test {} match \"$2\"", self.choice_on("match", &[subject, pattern])),
        }
    }
}

fn negated(test: &str) -> String {
    format!("{{ ! {test}; }}")
}
