//! The shells of this machine.

use serde::Serialize;

use super::layout::{self, Field};
use super::{BOLD, FAINT};

/// A shell with its version and path, or with the reason why it has none.
#[derive(Serialize)]
pub struct Found<'a> {
    pub name: &'a str,
    pub dialect: &'a str,
    pub version: Option<&'a str>,
    pub path: Option<&'a str>,
    pub absent: Option<String>,
}

pub fn render(shells: &[Found<'_>]) -> String {
    let heading =
        ["shell", "dialect", "version", "path"].map(|word| Field::new(word, BOLD)).to_vec();
    let rows = shells.iter().map(|shell| match &shell.absent {
        Some(why) => {
            [shell.name, shell.dialect, "-", why].map(|text| Field::new(text, FAINT)).to_vec()
        }
        None => {
            let texts = [Some(shell.name), Some(shell.dialect), shell.version, shell.path];
            texts.map(|text| Field::plain(text.unwrap_or_default())).to_vec()
        }
    });
    layout::table(&std::iter::once(heading).chain(rows).collect::<Vec<_>>())
}
