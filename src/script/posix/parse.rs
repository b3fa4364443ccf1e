//! Reads lists and commands, by the grammar of POSIX's Shell Command Language and of bash(1).

use std::cell::OnceCell;
use std::rc::Rc;

use super::tree::{Command, End, Join, Kind, List, Pipeline, Redirect, Statement, Word};
use super::word::Within;
use crate::script::SyntaxError;
use crate::text::shorten;

pub(super) type Parsed<T> = Result<T, SyntaxError>;

const DEPTH_LIMIT: usize = 48;

/// The reserved words that end a list.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// With the longest first, since each is tried in turn.
const REDIRECTIONS: [&str; 12] =
    ["<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">"];

pub fn parse(text: &str) -> Parsed<List> {
    let mut parser = Parser { text, at: 0, depth: 0, in_backquotes: false, pending: Vec::new() };
    let list = parser.list()?;
    if parser.at < text.len() {
        return parser.unexpected("a command");
    }
    Ok(list)
}

pub(super) struct Parser<'t> {
    pub text: &'t str,
    pub at: usize,
    depth: usize,
    pub in_backquotes: bool,
    /// The here-documents whose bodies start on the next line.
    pending: Vec<HereDocument>,
}

struct HereDocument {
    delimiter: String,
    strips_tabs: bool,
    expands: bool,
    body: Rc<OnceCell<Word>>,
}

impl<'t> Parser<'t> {
    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.at += token.len();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.unexpected(&format!("`{token}`")) }
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        let found = match self.rest().split_whitespace().next() {
            Some(word) => format!("`{}`", shorten(word, 20)),
            None => "the end".to_owned(),
        };
        Err(SyntaxError { offset: self.at, message: format!("expected {wanted}, found {found}") })
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEPTH_LIMIT {
            let message = format!("it is nested deeper than the limit of {DEPTH_LIMIT}");
            return Err(SyntaxError { offset: self.at, message });
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Skips blanks, continued lines and a comment.
    fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest().starts_with('#') {
            let ends = |c| c == '\n' || (c == '`' && self.in_backquotes);
            self.at += self.rest().find(ends).unwrap_or(self.rest().len());
        }
    }

    pub fn blank_lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.pending) {
                self.here_document(&document)?;
            }
            self.blanks();
        }
        Ok(())
    }

    fn here_document(&mut self, document: &HereDocument) -> Parsed<()> {
        let start = self.at;
        let mut end = start;
        for line in self.rest().split_inclusive('\n') {
            self.at += line.len();
            let line = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
            if line.trim_end_matches('\n') == document.delimiter {
                break;
            }
            end = self.at;
        }
        let mut body = Word { parts: Vec::new(), span: start..end };
        if document.expands {
            let mut inner =
                Parser { text: &self.text[..end], at: start, pending: Vec::new(), ..*self };
            body.parts = inner.parts(Within::HereDocument)?;
        }
        document.body.get_or_init(|| body);
        Ok(())
    }

    /// The next word as it is written, if it could be a reserved one.
    fn reserved(&self) -> &'t str {
        let rest = self.rest();
        let ends = |c: char| " \t\n;&|()<>`".contains(c);
        let word = &rest[..rest.find(ends).unwrap_or(rest.len())];
        word.strip_suffix('\\').filter(|_| rest[word.len()..].starts_with('\n')).unwrap_or(word)
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.blanks();
        self.reserved() == word && self.eat(word)
    }

    fn expect_keyword(&mut self, word: &str) -> Parsed<()> {
        if self.keyword(word) { Ok(()) } else { self.unexpected(&format!("`{word}`")) }
    }

    pub fn list(&mut self) -> Parsed<List> {
        let mut list = Vec::new();
        loop {
            self.blank_lines()?;
            let rest = self.rest();
            let closed =
                rest.starts_with([')', ';']) || (self.in_backquotes && rest.starts_with('`'));
            if rest.is_empty() || closed || CLOSERS.contains(&self.reserved()) {
                return Ok(list);
            }
            let statement = self.statement()?;
            let is_last = statement.end == End::Line && !self.rest().starts_with('\n');
            list.push(statement);
            if is_last {
                return Ok(list);
            }
        }
    }

    /// A list that must hold a command, then the reserved word that ends it.
    fn list_until(&mut self, closer: &str) -> Parsed<List> {
        let list = self.filled_list()?;
        self.expect_keyword(closer)?;
        Ok(list)
    }

    fn filled_list(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() { self.unexpected("a command") } else { Ok(list) }
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let mut pipelines = vec![self.pipeline(Join::First)?];
        loop {
            let join = match () {
                () if self.eat("&&") => Join::And,
                () if self.eat("||") => Join::Or,
                () => break,
            };
            self.blank_lines()?;
            pipelines.push(self.pipeline(join)?);
        }
        let ends_arm = self.rest().starts_with(";;") || self.rest().starts_with(";&");
        let end = match () {
            () if !ends_arm && self.eat(";") => End::Semicolon(self.at - 1),
            () if self.eat("&") => End::Ampersand(self.at - 1),
            () => End::Line,
        };
        let span = pipelines[0].span.start..pipelines[pipelines.len() - 1].span.end;
        Ok(Statement { pipelines, end, span })
    }

    fn pipeline(&mut self, join: Join) -> Parsed<Pipeline> {
        let start = self.at;
        let mut negated = false;
        loop {
            if self.keyword("!") {
                negated = !negated;
            } else if self.keyword("time") {
                self.keyword("-p");
            } else {
                break;
            }
        }
        let mut stages = vec![self.nested(Self::command)?];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.blank_lines()?;
            stages.push(self.nested(Self::command)?);
        }
        let span = start..stages[stages.len() - 1].span.end;
        Ok(Pipeline { join, negated, stages, span })
    }

    /// Reads a command, and the blanks after it.
    fn command(&mut self) -> Parsed<Command> {
        let start = self.at;
        let Some(kind) = self.compound()? else { return self.simple() };
        let mut command = Command { kind, redirects: Vec::new(), span: start..self.at };
        if let Kind::Function { body, .. } = &command.kind {
            command.span.end = body.span.end;
        }
        self.blanks();
        while let Some(redirect) = self.redirect()? {
            command.redirects.push(redirect);
            command.span.end = self.at;
            self.blanks();
        }
        Ok(command)
    }

    fn compound(&mut self) -> Parsed<Option<Kind>> {
        if let Some(parts) = self.arithmetic("((")? {
            return Ok(Some(Kind::Arithmetic(parts)));
        }
        if self.eat("(") {
            let list = self.filled_list()?;
            self.expect(")")?;
            return Ok(Some(Kind::Subshell(list)));
        }
        let word = self.reserved();
        let read: fn(&mut Self) -> Parsed<Kind> = match word {
            "{" => |parser| Ok(Kind::Group(parser.list_until("}")?)),
            "if" => Self::conditional,
            "while" => |parser| parser.repeat(false),
            "until" => |parser| parser.repeat(true),
            "for" | "select" => Self::for_each,
            "case" => Self::case,
            "[[" => Self::test,
            "function" => Self::function,
            _ if CLOSERS.contains(&word) => return self.unexpected("a command"),
            _ if self.starts_function(word) => return self.function().map(Some),
            _ => return Ok(None),
        };
        self.at += word.len();
        read(self).map(Some)
    }

    fn starts_function(&self, name: &str) -> bool {
        let after = self.rest()[name.len()..].trim_start_matches([' ', '\t']);
        !name.is_empty()
            && !name.contains(['=', '$', '"', '\'', '\\'])
            && after.strip_prefix('(').is_some_and(|rest| rest.trim_start().starts_with(')'))
    }

    fn function(&mut self) -> Parsed<Kind> {
        self.blanks();
        let name = self.reserved();
        if self.starts_function(name) {
            self.at += self.rest().find(')').unwrap_or_default() + 1;
        } else {
            self.at += name.len();
        }
        self.blank_lines()?;
        Ok(Kind::Function { name: name.to_owned(), body: Rc::new(self.nested(Self::command)?) })
    }

    fn conditional(&mut self) -> Parsed<Kind> {
        let mut branches = vec![(self.list_until("then")?, self.filled_list()?)];
        while self.keyword("elif") {
            branches.push((self.list_until("then")?, self.filled_list()?));
        }
        let otherwise = if self.keyword("else") { self.filled_list()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(Kind::If { branches, otherwise })
    }

    fn repeat(&mut self, until: bool) -> Parsed<Kind> {
        Ok(Kind::While { until, condition: self.list_until("do")?, body: self.list_until("done")? })
    }

    fn for_each(&mut self) -> Parsed<Kind> {
        self.blanks();
        let (mut name, mut words) = (String::new(), None);
        if self.arithmetic("((")?.is_none() {
            name = self.expect_word()?.literal().unwrap_or_default();
            self.blank_lines()?;
            if self.keyword("in") {
                words = Some(self.words()?);
            }
        }
        self.blanks();
        self.eat(";");
        self.blank_lines()?;
        let closer =
            if self.keyword("{") { "}" } else { self.expect_keyword("do").map(|()| "done")? };
        Ok(Kind::For { name, words, body: self.list_until(closer)? })
    }

    fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.blanks();
        while let Some(word) = self.word(Within::Command)? {
            words.push(word);
            self.blanks();
        }
        Ok(words)
    }

    fn expect_word(&mut self) -> Parsed<Word> {
        self.blanks();
        self.word(Within::Command)?.map_or_else(|| self.unexpected("a word"), Ok)
    }

    fn case(&mut self) -> Parsed<Kind> {
        let subject = self.expect_word()?;
        self.blank_lines()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.blank_lines()?;
            if self.keyword("esac") {
                return Ok(Kind::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                patterns.push(self.expect_word()?);
                self.blanks();
            }
            self.expect(")")?;
            arms.push((patterns, self.list()?));
            if ![";;&", ";;", ";&"].iter().any(|end| self.eat(end)) && self.reserved() != "esac" {
                return self.unexpected("`;;`");
            }
        }
    }

    fn test(&mut self) -> Parsed<Kind> {
        let mut words: Vec<Word> = Vec::new();
        loop {
            self.blank_lines()?;
            if self.keyword("]]") {
                return Ok(Kind::Test(words));
            }
            let start = self.at;
            if words.last().is_some_and(|word| word.is("=~")) {
                words.extend(self.word(Within::Expression)?);
            } else if ["&&", "||", "(", ")", "<", ">"].iter().any(|operator| self.eat(operator)) {
                words.push(Word {
                    parts: vec![self.literal(start..self.at, false)],
                    span: start..self.at,
                });
            } else {
                words.extend(self.word(Within::Command)?);
            }
            if self.at == start {
                return self.unexpected("`]]`");
            }
        }
    }

    fn simple(&mut self) -> Parsed<Command> {
        let mut span = self.at..self.at;
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else {
                match self.word(Within::Command)? {
                    Some(word) if words.is_empty() && word.assignment().is_some() => {
                        assignments.push(word)
                    }
                    Some(word) => words.push(word),
                    None if span.is_empty() => return self.unexpected("a command"),
                    None => {
                        return Ok(Command {
                            kind: Kind::Simple { assignments, words },
                            redirects,
                            span,
                        });
                    }
                }
            }
            span.end = self.at;
            self.blanks();
        }
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let rest = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        let descriptor = &self.rest()[..self.rest().len() - rest.len()];
        let Some(&operator) = REDIRECTIONS.iter().find(|operator| rest.starts_with(**operator))
        else {
            return Ok(None);
        };
        if rest.starts_with("<(") || rest.starts_with(">(") {
            return Ok(None);
        }
        self.at += descriptor.len() + operator.len();
        let word = self.expect_word()?;
        Ok(Some(match (descriptor, operator) {
            (_, "<<" | "<<-") => {
                let body = Rc::new(OnceCell::new());
                self.pending.push(HereDocument {
                    delimiter: word.shown(self.text).text,
                    strips_tabs: operator == "<<-",
                    expands: word.parts.iter().all(|part| !part.quoted),
                    body: body.clone(),
                });
                Redirect::HereDocument(body)
            }
            ("" | "0", "<<<") => Redirect::HereString(word),
            ("" | "0", "<" | "<&" | "<>") => Redirect::Input(word),
            ("2", ">&") if word.is("1") => Redirect::Merge,
            ("" | "1", _) => Redirect::Output(word),
            _ => Redirect::Other(word),
        }))
    }
}
