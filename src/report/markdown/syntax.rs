//! Users' text within Markdown, where it must stay text.

use std::collections::HashSet;

use crate::report::is_web_address;
use crate::text::printable;

/// One line in which nothing is markup.
pub fn text(plain: &str) -> String {
    escape(&printable(plain.trim()))
}

fn escape(line: &str) -> String {
    let mut escaped = String::new();
    for c in line.chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            c => escaped.push(c),
        }
    }
    escaped
}

/// Where a piece of Markdown stands. In a table, `|` ends the cell even within backticks.
#[derive(Clone, Copy)]
pub enum Within {
    Paragraph,
    Table,
}

/// One line, as code.
pub fn code(plain: &str, within: Within) -> String {
    let line = printable(plain.trim());
    let line = match within {
        _ if line.is_empty() => return String::new(),
        // Renderers disagree on whether the backslash would escape the pipe or its escape.
        Within::Table if line.contains("\\|") => return escape(&line),
        Within::Table => line.replace('|', "\\|"),
        Within::Paragraph => line.into_owned(),
    };
    match longest_backticks(&line) {
        0 => format!("`{line}`"),
        longest => format!("{0} {line} {0}", "`".repeat(longest + 1)),
    }
}

/// A sentence in which words between backticks are code, and nothing else is markup.
pub fn prose(plain: &str, within: Within) -> String {
    let line = printable(plain.trim());
    let mut rest = &*line;
    let mut out = String::new();
    while let [before, inner, after] = Vec::from_iter(rest.splitn(3, '`'))[..] {
        // A bare address would take in a backtick that touches it, and leave the code as markup.
        let start = before.trim_end_matches('(');
        if !(start.ends_with(' ') || start.is_empty() && out.is_empty()) {
            break;
        }
        out += &(escape(before) + &code(inner, within));
        rest = after;
    }
    out + &escape(rest)
}

/// A fenced block that nothing in `content` can close.
pub fn fenced(language: &str, content: &str) -> String {
    let fence = "`".repeat(longest_backticks(content).max(2) + 1);
    let lines: Vec<_> = content.lines().map(printable).collect();
    format!("{fence}{language}\n{}\n{fence}\n\n", lines.join("\n"))
}

fn longest_backticks(content: &str) -> usize {
    content.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A link that is named after its site if `source` is a web address, and otherwise the words.
pub fn source(source: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#@!$&+,;=%".contains(c);
    match source.split('/').nth(2) {
        Some(site) if is_web_address(source) && source.chars().all(is_safe) => {
            format!("[{}]({source})", text(site))
        }
        _ => text(source),
    }
}

/// One row of a table.
pub fn row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let cell = |cell: &str| if cell.is_empty() { " |".to_owned() } else { format!(" {cell} |") };
    format!("|{}\n", cells.into_iter().map(|one| cell(one.as_ref())).collect::<String>())
}

/// The first two rows of a table.
pub fn header(titles: &[impl AsRef<str>]) -> String {
    format!("{}|{}\n", row(titles), "---|".repeat(titles.len()))
}

/// Names that are each given out once. A repeat ends in `-1`, as on GitHub and GitLab.
#[derive(Default)]
pub struct Slugs(HashSet<String>);

impl Slugs {
    /// The anchor that GitHub gives the next heading with this text.
    pub fn anchor(&mut self, heading: &str) -> String {
        let heading = printable(heading.trim()).to_lowercase().replace(' ', "-");
        self.unique(&heading.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', ""))
    }

    /// The name of a file for this title, with no extension.
    pub fn file(&mut self, title: &str) -> String {
        const LONGEST: usize = 60;
        let title: String = title.to_lowercase().chars().take(LONGEST).collect();
        let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = Vec::from_iter(words).join("-");
        self.unique(if name.is_empty() { "topic" } else { &name })
    }

    fn unique(&mut self, slug: &str) -> String {
        let mut name = slug.to_owned();
        let mut repeats = 0;
        while !self.0.insert(name.clone()) {
            repeats += 1;
            name = format!("{slug}-{repeats}");
        }
        name
    }
}

/// One part of a path, as a link writes it.
pub fn in_link(name: &str) -> String {
    let encode = |byte: u8| match byte {
        b'-' | b'.' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("A `run:` step (`a|b`).", r"A `run:` step (`a\|b`).")]
    #[case("`<b>` and <b>", "`<b>` and &lt;b&gt;")]
    #[case("one ` alone <b>", r"one \` alone &lt;b&gt;")]
    #[case("http://x.y/`<b>`", r"http://x.y/\`&lt;b&gt;\`")]
    #[case("`a``<b>`", r"`a`\`&lt;b&gt;\`")]
    #[case(r"`a\|<b>`", r"a\\\|&lt;b&gt;")]
    fn only_whole_spans_of_code_stay_markup(#[case] plain: &str, #[case] markdown: &str) {
        assert_eq!(prose(plain, Within::Table), markdown);
    }

    #[test]
    fn code_cannot_close_its_own_span() {
        assert_eq!(code("`a` <b>", Within::Paragraph), "`` `a` <b> ``");
    }

    #[test]
    fn a_repeated_heading_gets_another_anchor() {
        let mut slugs = Slugs::default();
        let anchors = ["A: $? b", "a--b", "a--b-1"].map(|heading| slugs.anchor(heading));
        assert_eq!(anchors, ["a--b", "a--b-1", "a--b-1-1"]);
    }
}
