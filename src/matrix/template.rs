//! Text with holes, such as `{text|posix}`, that a via fills for each cell.

use serde::Deserialize;

use crate::quote;

/// Text in which `{shell}`, `{args}` and `{text}` are filled in, each through optional filters,
/// as in `{text|posix}`. Other braces stay as they are.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String")]
pub struct Template {
    /// As written.
    pub text: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
enum Piece {
    Literal(String),
    Hole(Hole, Vec<Filter>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hole {
    Shell,
    Args,
    Text,
}

/// What fills the holes.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub shell: &'a str,
    pub args: &'a [String],
    pub text: &'a str,
}

/// Rewrites a text, or says why this way of passing it would damage it.
type Filter = fn(&str) -> Result<String, &'static str>;

const FILTERS: [(&str, Filter); 9] = [
    ("posix", |text| Ok(quote::posix(text))),
    ("ps", |text| Ok(quote::powershell(text))),
    ("msys", |text| Ok(quote::msys(text))),
    ("encoded", |text| Ok(quote::encoded(text))),
    ("recipe", |text| Ok(quote::recipe(text))),
    ("json", |text| Ok(serde_json::Value::from(text).to_string())),
    ("crlf", |text| Ok(text.replace("\r\n", "\n").replace('\n', "\r\n"))),
    ("ascii", |text| match text.is_ascii() {
        true => Ok(text.to_owned()),
        false => Err("the shell would read text that is not ASCII in the console's code page"),
    }),
    ("line", |text| match text.trim_end_matches('\n') {
        line if line.contains(['\n', '\r']) => Err("cmd would drop all but the first line"),
        // cmd's limit is 8191, with its own path and switches.
        line if line.encode_utf16().count() > 8000 => Err("it is over cmd's 8000 characters"),
        line => Ok(line.to_owned()),
    }),
];

impl Template {
    pub fn has(&self, hole: Hole) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Hole(found, _) if *found == hole))
    }

    /// Whether it is that hole and nothing else.
    pub fn is(&self, hole: Hole) -> bool {
        matches!(&self.pieces[..], [Piece::Hole(found, filters)] if *found == hole && filters.is_empty())
    }

    /// Its text, if it has no hole.
    pub fn literal(&self) -> Option<&str> {
        self.pieces.iter().all(|piece| matches!(piece, Piece::Literal(_))).then_some(&self.text)
    }

    pub fn fill(&self, values: Values<'_>) -> Result<String, &'static str> {
        let mut filled = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Literal(text) => filled.push_str(text),
                Piece::Hole(hole, filters) => {
                    let value = match hole {
                        Hole::Shell => values.shell.to_owned(),
                        Hole::Args => values.args.join(" "),
                        Hole::Text => values.text.to_owned(),
                    };
                    filled += &filters.iter().try_fold(value, |value, filter| filter(&value))?;
                }
            }
        }
        Ok(filled)
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut literal_start = 0;
        for (open, _) in text.match_indices('{') {
            let Some((inside, _)) = text[open + 1..].split_once('}') else { break };
            let mut words = inside.split('|');
            let hole = match words.next() {
                Some("shell") => Hole::Shell,
                Some("args") => Hole::Args,
                Some("text") => Hole::Text,
                _ => continue,
            };
            let filters = words.map(filter).collect::<Result<_, _>>()?;
            if literal_start < open {
                pieces.push(Piece::Literal(text[literal_start..open].to_owned()));
            }
            pieces.push(Piece::Hole(hole, filters));
            literal_start = open + inside.len() + 2;
        }
        if literal_start < text.len() {
            pieces.push(Piece::Literal(text[literal_start..].to_owned()));
        }
        Ok(Self { text, pieces })
    }
}

fn filter(name: &str) -> Result<Filter, String> {
    let found = FILTERS.iter().find(|(known, _)| *known == name);
    found.map(|(_, filter)| *filter).ok_or_else(|| {
        format!("unknown filter `{name}`: choose from {}", FILTERS.map(|(name, _)| name).join(", "))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fill(template: &str, text: &str) -> Result<String, &'static str> {
        let values = Values { shell: "sh", args: &[], text };
        Template::try_from(template.to_owned()).unwrap().fill(values)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn holes_in_the_users_text_stay_text(text in r"(\{shell\}|\{text\}|[{}|a$%\n한]){0,8}") {
            prop_assert_eq!(fill("& { {text} }", &text), Ok(format!("& {{ {text} }}")));
        }

        #[test]
        fn batch_files_get_crlf_and_nothing_else(text in r#"[a%"\\\n]{0,12}"#) {
            let script = fill("{text|crlf}", &text).unwrap();
            prop_assert_eq!(script.matches("\r\n").count(), text.matches('\n').count());
            prop_assert_eq!(script.replace('\r', ""), text);
        }
    }

    #[test]
    fn text_that_would_be_damaged_is_refused() {
        assert!(fill("{text|line}", "a\nexit 2").is_err());
        assert!(fill("{text|line}", &"a".repeat(8001)).is_err());
        assert!(fill("{text|ascii}", "한글").is_err());
    }
}
