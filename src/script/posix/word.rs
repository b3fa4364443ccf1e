//! Reads words: their quoting and their expansions.

use super::parse::{Parsed, Parser};
use super::tree::{List, Parameter, Part, PartKind, Word};
use crate::script::Span;

/// Where parts are being read, which decides what ends them and what quotes do.
#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    Command,
    /// The regular expression after `=~`.
    Expression,
    DoubleQuotes,
    HereDocument,
    /// `${…}`.
    Braces,
    /// `${…}` within double quotes, where a single quote is text.
    QuotedBraces,
    Subscript,
    Arithmetic,
}

impl Within {
    fn is_quoted(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::HereDocument | Self::QuotedBraces)
    }

    /// Whether `c` ends the parts, outside any brackets that they opened.
    fn ends_at(self, c: char) -> bool {
        match self {
            Self::Command => " \t\n;&|()<>".contains(c),
            Self::Expression => " \t\n;&)".contains(c),
            Self::DoubleQuotes => c == '"',
            Self::HereDocument => false,
            Self::Braces | Self::QuotedBraces => c == '}',
            Self::Subscript => c == ']',
            Self::Arithmetic => c == ')',
        }
    }
}

impl Parser<'_> {
    pub fn literal(&self, span: Span, quoted: bool) -> Part {
        Part { kind: PartKind::Literal(self.text[span.clone()].to_owned()), quoted, span }
    }

    /// `None` if no word starts here.
    pub fn word(&mut self, within: Within) -> Parsed<Option<Word>> {
        let start = self.at;
        let parts = self.parts(within)?;
        Ok((!parts.is_empty()).then_some(Word { parts, span: start..self.at }))
    }

    pub fn parts(&mut self, within: Within) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        let mut open_brackets = 0_usize;
        while let Some(c) = self.rest().chars().next() {
            if c == '`' && self.in_backquotes {
                break;
            }
            if self.special(within, &mut parts)? {
                continue;
            }
            let before = &self.text[..self.at];
            let opens = match within {
                // An extended pattern, such as `!(a|b)`.
                Within::Command => {
                    c == '('
                        && !parts.is_empty()
                        && (open_brackets > 0 || before.ends_with(['?', '*', '+', '@', '!']))
                }
                Within::Expression | Within::Arithmetic => c == '(',
                Within::Subscript => c == '[',
                _ => false,
            };
            if opens {
                open_brackets += 1;
            } else if open_brackets > 0 {
                open_brackets -=
                    usize::from(c == if within == Within::Subscript { ']' } else { ')' });
            } else if within.ends_at(c) {
                break;
            }
            self.push_character(c, within.is_quoted(), &mut parts);
        }
        Ok(parts)
    }

    fn push_character(&mut self, c: char, quoted: bool, parts: &mut Vec<Part>) {
        let span = self.at..self.at + c.len_utf8();
        self.at = span.end;
        match parts.last_mut() {
            Some(Part { kind: PartKind::Literal(text), quoted: same, span: own })
                if *same == quoted && own.end == span.start =>
            {
                text.push(c);
                own.end = span.end;
            }
            _ => parts.push(self.literal(span, quoted)),
        }
    }

    /// Reads an escape, a quoted string or an expansion. `false` if none starts here.
    fn special(&mut self, within: Within, parts: &mut Vec<Part>) -> Parsed<bool> {
        let start = self.at;
        let mut ahead = self.rest().chars();
        let quoted = within.is_quoted();
        let kind = match (ahead.next(), ahead.next()) {
            (Some('\\'), Some('\n')) => return Ok(self.eat("\\\n")),
            (Some('\\'), Some(c)) if !quoted || "$`\"\\}".contains(c) => {
                self.at += 1;
                self.push_character(c, true, parts);
                return Ok(true);
            }
            (Some('\''), _) | (Some('$'), Some('\'')) if !quoted => {
                parts.push(self.single_quotes()?);
                return Ok(true);
            }
            (Some('"'), _) if !matches!(within, Within::DoubleQuotes | Within::HereDocument) => {
                self.at += 1;
                parts.push(self.literal(self.at..self.at, true));
                parts.extend(self.nested(|parser| parser.parts(Within::DoubleQuotes))?);
                self.expect("\"")?;
                return Ok(true);
            }
            (Some('`'), _) => PartKind::Substitution(self.enclosed("`", "`")?),
            (Some('<'), Some('(')) if within == Within::Command => {
                PartKind::ProcessInput(self.enclosed("<(", ")")?)
            }
            (Some('>'), Some('(')) if within == Within::Command => {
                PartKind::ProcessOutput(self.enclosed(">(", ")")?)
            }
            (Some('('), _)
                if within == Within::Command
                    && !parts.is_empty()
                    && self.text[..start].ends_with('=') =>
            {
                self.nested(Self::array)?
            }
            (Some('$'), Some('(')) => match self.arithmetic("$((")? {
                Some(parts) => PartKind::Arithmetic(parts),
                None => PartKind::Substitution(self.enclosed("$(", ")")?),
            },
            (Some('$'), Some('{')) => self.nested(|parser| parser.braced(quoted))?,
            (Some('$'), Some(c)) if c.is_ascii_alphanumeric() || "_@*#?-$!".contains(c) => {
                self.at += 1;
                let name = if c.is_ascii_digit() { self.take(1) } else { self.name() };
                PartKind::Parameter(Box::new(Parameter { name, ..Parameter::default() }))
            }
            _ => return Ok(false),
        };
        parts.push(Part { kind, quoted, span: start..self.at });
        Ok(true)
    }

    fn single_quotes(&mut self) -> Parsed<Part> {
        let has_escapes = self.eat("$");
        self.at += 1;
        let start = self.at;
        let mut chars = self.rest().char_indices();
        while let Some((length, c)) = chars.next() {
            if c == '\'' {
                self.at += length + 1;
                return Ok(self.literal(start..start + length, true));
            }
            if c == '\\' && has_escapes {
                chars.next();
            }
        }
        self.unexpected("a closing `'`")
    }

    fn enclosed(&mut self, open: &str, close: &str) -> Parsed<List> {
        self.at += open.len();
        let outer = std::mem::replace(&mut self.in_backquotes, close == "`");
        let list = self.list();
        self.in_backquotes = outer;
        let list = list?;
        self.expect(close)?;
        Ok(list)
    }

    /// `None` if `open` does not start here, or starts a subshell, as in `((a); b)`.
    pub fn arithmetic(&mut self, open: &str) -> Parsed<Option<Vec<Part>>> {
        let Some(inside) = self.rest().strip_prefix(open) else { return Ok(None) };
        // Counting brackets decides it without a second parse, which nesting would multiply.
        let mut depth = 1;
        let closing = inside.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        if !closing.is_some_and(|at| inside[at..].starts_with("))")) {
            return Ok(None);
        }
        self.at += open.len();
        let parts = self.nested(|parser| parser.parts(Within::Arithmetic))?;
        self.expect("))")?;
        Ok(Some(parts))
    }

    fn array(&mut self) -> Parsed<PartKind> {
        self.at += 1;
        let mut words = Vec::new();
        self.blank_lines()?;
        while let Some(word) = self.word(Within::Command)? {
            words.push(word);
            self.blank_lines()?;
        }
        self.expect(")")?;
        Ok(PartKind::Array(words))
    }

    fn braced(&mut self, quoted: bool) -> Parsed<PartKind> {
        self.at += 2;
        let mut parameter = Parameter::default();
        if self.rest().starts_with(['#', '!']) && !self.rest()[1..].starts_with(['}', ':']) {
            parameter.prefix = self.take(1).pop();
        }
        parameter.name = self.name();
        if parameter.name.is_empty() && self.rest().starts_with('{') {
            return self.unexpected("a variable's name");
        }
        if self.eat("[") {
            parameter.subscript = Some(self.parts(Within::Subscript)?);
            self.expect("]")?;
        }
        let operators = [":-", ":=", ":?", ":+", "-", "=", "?", "+"];
        parameter.operator =
            operators.into_iter().find(|operator| self.eat(operator)).unwrap_or("");
        // After `#`, `%` and `/` comes a pattern, in which quotes work wherever it stands.
        let is_text = quoted && !parameter.operator.is_empty();
        parameter.operand =
            self.parts(if is_text { Within::QuotedBraces } else { Within::Braces })?;
        self.expect("}")?;
        Ok(PartKind::Parameter(Box::new(parameter)))
    }

    fn name(&mut self) -> String {
        let rest = self.rest();
        if rest.starts_with(['@', '*', '#', '?', '-', '$', '!']) {
            return self.take(1);
        }
        self.take(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len()))
    }

    fn take(&mut self, length: usize) -> String {
        self.at += length;
        self.text[self.at - length..self.at].to_owned()
    }
}
