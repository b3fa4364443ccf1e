//! Splits a text of any dialect into commands and words, closely enough to find paths in it.
//!
//! The real parsers know two dialects and are left out of the library, so they cannot serve here.

use std::mem;

#[derive(Debug, PartialEq)]
pub enum Token {
    /// A word, without its quotes.
    Word(String),
    /// `<`, before the file that is read.
    From,
    /// `>`, before the file that is written.
    To,
    /// `(` and `)`, each as a command of its own. A change of folder ends with its subshell.
    Open,
    Close,
}

/// The commands of `text`, without comments and without the documents that `cat` is given.
pub fn commands(text: &str) -> Vec<Vec<Token>> {
    let mut lexer = Lexer::default();
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        rest = lexer.step(c, &rest[c.len_utf8()..]);
    }
    lexer.end_command();
    lexer.commands
}

#[derive(Default)]
struct Lexer {
    commands: Vec<Vec<Token>>,
    command: Vec<Token>,
    word: String,
    /// The word that ends the here-document which starts on the next line.
    delimiter: Option<String>,
}

impl Lexer {
    /// Takes `c` and what goes with it from the start of `rest`, and gives what is left.
    fn step<'t>(&mut self, c: char, rest: &'t str) -> &'t str {
        match c {
            '\'' | '"' => {
                // An apostrophe with no partner is a letter, as it is in cmd.
                let Some((quoted, rest)) = rest.split_once(c) else { return rest };
                self.word += quoted;
                return rest;
            }
            '\\' | '`' | '^' if rest.starts_with('\n') => return &rest[1..],
            '\\' | '`' | '^' if rest.starts_with(' ') && !self.word.is_empty() => {
                self.word.push(' ');
                return &rest[1..];
            }
            '#' if self.word.is_empty() => return rest.trim_start_matches(|c| c != '\n'),
            '$' if rest.starts_with('{') => {
                let (name, rest) = rest[1..].split_once('}').unwrap_or((rest, ""));
                self.word += &format!("${name}");
                return rest;
            }
            '$' if rest.starts_with("(pwd)") => {
                self.word += "$PWD";
                return &rest["(pwd)".len()..];
            }
            '<' if rest.starts_with('<') => return self.here_document(&rest[1..]),
            '<' => self.push(Token::From),
            '>' => {
                self.push(Token::To);
                return rest.trim_start_matches(['>', '&', '|', '!']);
            }
            '\n' => {
                self.end_command();
                return self.skip_document(rest);
            }
            '(' | ')' => {
                self.end_command();
                self.commands.push(vec![if c == '(' { Token::Open } else { Token::Close }]);
            }
            ';' | '|' | '&' | '{' | '}' | '`' => self.end_command(),
            ',' => self.end_word(),
            c if c.is_whitespace() => self.end_word(),
            c => self.word.push(c),
        }
        rest
    }

    fn here_document<'t>(&mut self, rest: &'t str) -> &'t str {
        self.end_word();
        if let Some(here_string) = rest.strip_prefix('<') {
            return here_string;
        }
        let rest = rest.trim_start_matches(['-', ' ']);
        let (word, rest) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        // What any other program is given may well be commands.
        if matches!(self.command.first(), Some(Token::Word(name)) if name == "cat" || name == "tee")
        {
            self.delimiter = Some(word.replace(['\'', '"', '\\'], ""));
        }
        rest
    }

    fn skip_document<'t>(&mut self, rest: &'t str) -> &'t str {
        let Some(delimiter) = self.delimiter.take() else { return rest };
        let body = rest.split_inclusive('\n').take_while(|line| line.trim() != delimiter);
        &rest[body.map(str::len).sum()..]
    }

    fn push(&mut self, token: Token) {
        self.end_word();
        self.command.push(token);
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            self.command.push(Token::Word(mem::take(&mut self.word)));
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        if !self.command.is_empty() {
            self.commands.push(mem::take(&mut self.command));
        }
    }
}
