//! Turns a file's text into a document.

use toml_parser::lexer::TokenKind;

use super::Document;
use super::de::PIECE_START;
use super::source::Source;
use crate::error::{Error, Result};
use crate::parallel;

/// The parser takes about 40 times a text's size in memory, which at the size limit is over 2 GB.
/// So a text that is larger than this goes in by pieces.
const PIECE: usize = 256 * 1024;

/// A text that is larger than this is tried on all cores, in parts of about this size.
const PART: usize = 16 * 1024;

pub fn parse(source: &Source) -> Result<Document> {
    let parse = |start: usize, end: usize| {
        PIECE_START.set(start);
        toml::from_str::<Document>(&source.text[start..end]).map_err(|error| {
            source
                .blame(explain(error.message()), start + error.span().map_or(0, |span| span.start))
        })
    };
    if let Some(whole) = in_parallel(&source.text, |start, end| parse(start, end).ok()) {
        return Ok(whole);
    }
    let ends = piece_ends(&source.text);
    let mut whole = parse(0, ends[0])?;
    for bounds in ends.windows(2) {
        // After a table's header, only more tables can follow.
        let Document { sources, shell, via, case, hook, overrides, .. } =
            parse(bounds[0], bounds[1])?;
        whole.sources.extend(sources);
        whole.shell.extend(shell);
        whole.via.extend(via);
        whole.case.extend(case);
        whole.hook.extend(hook);
        whole.overrides.extend(overrides);
    }
    Ok(whole)
}

/// The document, if all but its start is cases. A cut within a string leaves a part that does not
/// parse, and so does no harm.
fn in_parallel(
    text: &str,
    parse: impl Fn(usize, usize) -> Option<Document> + Sync,
) -> Option<Document> {
    let next = |&start: &usize| {
        let from = text.ceil_char_boundary(start + PART);
        let end = text[from..].find("\n[[case]]").map_or(text.len(), |at| from + at + 1);
        (start < text.len()).then_some(end)
    };
    let bounds = Vec::from_iter(std::iter::successors(Some(0), next));
    let parts = Vec::from_iter(bounds.windows(2));
    if parts.len() < 2 || parts.iter().any(|part| part[1] - part[0] > PIECE) {
        return None;
    }
    let mut parts = parallel::map(&parts, None, |part| parse(part[0], part[1])).into_iter();
    let mut whole = parts.next()??;
    for part in parts {
        let Document { sources, shell, via, case, hook, overrides, .. } = part?;
        let has_more = shell.len() + via.len() + hook.len() + overrides.len() + sources.len() > 0;
        whole.case.extend(Some(case).filter(|_| !has_more)?);
    }
    Some(whole)
}

/// Each piece but the last ends before a `[[case]]` that is not within a string.
fn piece_ends(text: &str) -> Vec<usize> {
    let mut ends = Vec::new();
    let tokens = toml_parser::Source::new(text).lex().take_while(|_| text.len() > PIECE);
    for line in
        tokens.filter(|token| token.kind() == TokenKind::Newline).map(|token| token.span().end())
    {
        let starts_case = text[line..].trim_start_matches([' ', '\t']).starts_with("[[case]]");
        if starts_case && line >= ends.last().unwrap_or(&0) + PIECE {
            ends.push(line);
        }
    }
    ends.push(text.len());
    ends
}

pub const BACKSLASH_HELP: &str = r"in double quotes a backslash starts an escape: write a Windows path in single quotes, as 'C:\tools\x.exe'";

/// Restates the parser's message in a matrix's terms.
fn explain(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    for (start, kind) in [("unknown field", "key"), ("unknown variant", "value")] {
        if message.starts_with(start) {
            let word = quoted.next().unwrap_or_default();
            // A known word with capitals, such as `macOS`, is an alias that need not be listed.
            return Error::unknown(
                kind,
                word,
                quoted.filter(|known| !known.contains(char::is_uppercase)),
            );
        }
    }
    let error = Error::new(message.replace("missing field", "missing key"));
    if ["escape", "unicode", "hex"].iter().any(|word| message.contains(word)) {
        error.help(BACKSLASH_HELP)
    } else if message.contains("map, expected a sequence") {
        error.help("this takes a list: write [[case]] for a case, and [{ code = 2 }] for rules")
    } else if message.contains("floating point") && message.contains("string") {
        error.help("put it in quotes")
    } else {
        error
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::matrix::source::Origin;

    #[rstest]
    #[case::only_cases("'exit 2'", "", 0)]
    #[case::a_header_in_each_string("'''\n[[case]]\nid = 'no'\nrun = 'é'\n'''", "", 0)]
    #[case::another_table("'exit 2'", "[sources]\na = 'b'", 1)]
    fn a_long_text_gives_each_case_at_its_place(
        #[case] run: &str,
        #[case] end: &str,
        #[case] sources: usize,
    ) {
        let cases = (0..2000).map(|number| format!("[[case]]\nid = 'c{number}'\nrun = {run}\n"));
        let text = cases.collect::<String>() + end;
        let document = parse(&Source::new(Origin::catalogue(), &text)).unwrap();
        assert_eq!((document.case.len(), document.sources.len()), (2000, sources));
        for (number, case) in document.case.iter().enumerate() {
            assert!(text[case.id.offset..].starts_with(&format!("'c{number}'")));
        }
    }
}
