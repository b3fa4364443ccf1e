//! Splits a command into its simple commands and their words. Not a parser: it says when it
//! meets something that it cannot follow.

use std::iter::Peekable;
use std::ops::Range;
use std::str::CharIndices;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// Without its quotes.
    pub text: String,
    pub span: Range<usize>,
    /// It holds a variable or a substitution.
    pub dynamic: bool,
}

#[derive(Debug, Default)]
pub struct Split {
    /// Each without its redirections, leading assignments and keywords.
    pub commands: Vec<Vec<Word>>,
    /// There are braces, a here-document, `case` or an open quote.
    pub obscure: bool,
    pub piped: bool,
}

const KEYWORDS: [&str; 11] =
    ["!", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"];

pub fn split(text: &str, powershell: bool) -> Split {
    let mut lexer = Lexer {
        chars: text.char_indices().peekable(),
        end: text.len(),
        powershell,
        split: Split::default(),
    };
    lexer.list(None, 0);
    lexer.split
}

fn is_assignment(word: &Word) -> bool {
    let name = word.text.split_once('=').map_or("", |(name, _)| name);
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

struct Lexer<'a> {
    chars: Peekable<CharIndices<'a>>,
    end: usize,
    powershell: bool,
    split: Split,
}

impl Lexer<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.chars.next_if(|&(_, c)| c == wanted).is_some()
    }

    /// Reads commands up to `closer`.
    fn list(&mut self, closer: Option<char>, depth: usize) {
        if depth > 32 {
            self.split.obscure = true;
            return;
        }
        let (mut words, mut redirected) = (Vec::<Word>::new(), false);
        // Between `in` or `;;` and `)`, where words are patterns.
        let mut in_pattern = false;
        while let Some(&(_, c)) = self.chars.peek() {
            if !(c.is_whitespace() || "#;&|(){}<>".contains(c) || Some(c) == closer) {
                let word = self.word(closer, depth);
                let descriptor = word.text.parse::<u8>().is_ok()
                    && matches!(self.chars.peek(), Some((_, '<' | '>')));
                if in_pattern {
                    in_pattern = word.text != "esac";
                } else if word.text == "in"
                    && words.iter().rev().nth(1).is_some_and(|w| w.text == "case")
                {
                    (in_pattern, self.split.obscure) = (true, true);
                    words.clear();
                } else if !std::mem::take(&mut redirected) && !descriptor {
                    words.push(word);
                }
                continue;
            }
            self.chars.next();
            let in_test = words
                .iter()
                .rfind(|word| word.text == "[[" || word.text == "]]")
                .is_some_and(|word| word.text == "[[");
            match c {
                _ if in_pattern && c != '#' => in_pattern = c != ')',
                _ if in_test => {}
                _ if Some(c) == closer => break,
                '#' => while self.chars.next_if(|&(_, c)| c != '\n').is_some() {},
                '<' | '>' => {
                    self.split.obscure |= c == '<' && (self.eat('<') || self.eat('('));
                    self.eat('&');
                    redirected = true;
                }
                '\n' | ';' | '&' | '|' | '(' | ')' | '{' | '}' => {
                    self.split.piped |= c == '|' && !self.eat('|');
                    self.split.obscure |= c == '{';
                    in_pattern = c == ';' && !self.powershell && self.eat(';');
                    self.finish(std::mem::take(&mut words));
                    if c == '(' {
                        self.list(Some(')'), depth + 1);
                    }
                }
                _ => {}
            }
        }
        self.finish(words);
    }

    fn finish(&mut self, words: Vec<Word>) {
        let leading = |word: &Word| KEYWORDS.contains(&word.text.as_str()) || is_assignment(word);
        let words: Vec<_> = words.into_iter().skip_while(leading).collect();
        match words.first().map(|word| word.text.as_str()) {
            None | Some("for") => {}
            Some("function") => self.split.obscure = true,
            Some(_) => self.split.commands.push(words),
        }
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> Word {
        let start = self.chars.peek().map_or(self.end, |&(at, _)| at);
        let (mut word, mut quote) = (Word::default(), None);
        let escape = if self.powershell { '`' } else { '\\' };
        let ends = |c: char| c.is_whitespace() || ";&|(){}<>".contains(c) || Some(c) == closer;
        while let Some((_, c)) = self.chars.next_if(|&(_, c)| quote.is_some() || !ends(c)) {
            match c {
                _ if quote == Some(c) => quote = None,
                _ if quote == Some('\'') => word.text.push(c),
                '\'' | '"' if quote.is_none() => quote = Some(c),
                _ if c == escape => match self
                    .chars
                    .next_if(|&(_, next)| quote.is_none() || "\\\"$`\n".contains(next))
                {
                    Some((_, '\n')) => self.split.obscure = true,
                    escaped => word.text.push(escaped.map_or(c, |(_, escaped)| escaped)),
                },
                '$' | '`' => {
                    word.dynamic = true;
                    word.text.push(c);
                    if c == '`' || self.eat('(') {
                        self.list(Some(if c == '`' { c } else { ')' }), depth + 1);
                    } else if self.eat('{') {
                        word.text
                            .extend(self.chars.by_ref().map(|(_, c)| c).take_while(|&c| c != '}'));
                    }
                }
                _ => word.text.push(c),
            }
        }
        self.split.obscure |= quote.is_some();
        word.span = start..self.chars.peek().map_or(self.end, |&(at, _)| at);
        word
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::*;
    use crate::quote;

    fn texts(command: &str) -> Vec<Vec<String>> {
        let commands = split(command, false).commands.into_iter();
        commands.map(|words| words.into_iter().map(|word| word.text).collect()).collect()
    }

    #[rstest]
    #[case("A=1 git  'a b' 2>&1 >f # c; d", "git a b")]
    #[case("case $(a) in (x|y) b ;;\n *) c; d ;; esac; e", "a,b,c,d,e")]
    #[case("[[ x =~ (y|z) && -f w ]] || a", "[[ x =~ y z -f w ]],a")]
    #[case("if a; then b || c | d; fi", "a,b,c,d")]
    #[case("x=$(a \"`b`\") ; (c)", "b,a `,c")]
    #[case(r#""${DIR}"/g.sh \; x"#, "$DIR/g.sh ; x")]
    fn finds_the_commands(#[case] command: &str, #[case] expected: &str) {
        let found: Vec<_> = texts(command).iter().map(|words| words.join(" ")).collect();
        assert_eq!(found.join(","), expected);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_quoted_word_comes_back_whole(word in r#"[a ;|&$`'"\\(){}#\n한]{0,10}"#) {
            prop_assert_eq!(texts(&format!("x {}", quote::posix(&word))), [["x", &word]]);
        }

        #[test]
        fn every_span_can_be_sliced(text in r#"[a ;|&$`'"\\(){}<>#\n한]{0,24}"#, powershell: bool) {
            for word in split(&text, powershell).commands.iter().flatten() {
                prop_assert!(text.get(word.span.clone()).is_some_and(|raw| !raw.is_empty()));
            }
        }
    }
}
