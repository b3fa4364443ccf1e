//! Reports for a terminal. Colour repeats what the text says, and `anstream` strips it if unwanted.

pub mod agents;
pub mod audit;
pub mod bless;
pub mod diff;
pub mod explain;
pub mod finding;
mod grid;
pub mod hook;
mod layout;
pub mod run;
pub mod shells;
mod shortfall;
pub mod try_command;

use std::hash::Hash;

use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;

use super::loss::Loss;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();

const LOSSES: &str = "! code changed   !! failure became success";

fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

fn style_of(loss: Option<Loss>) -> Style {
    match loss {
        None => PLAIN,
        Some(Loss::Changed) => WARY,
        Some(Loss::Hidden) => BAD,
    }
}

/// "bash, zsh: command, file", with one line for the shells that have the same vias.
fn by_vias<'a>(cells: impl IntoIterator<Item = (String, &'a str)>) -> Vec<String> {
    let shells = groups(cells, |(shell, _)| shell.clone());
    let shells =
        shells.iter().map(|own| (&*own[0].0, own.iter().map(|(_, via)| *via).collect::<Vec<_>>()));
    let line = |same: &Vec<(&str, Vec<&str>)>| {
        let names: Vec<_> = same.iter().map(|(shell, _)| *shell).collect();
        format!("{}: {}", names.join(", "), same[0].1.join(", "))
    };
    groups(shells, |(_, vias)| vias.clone()).iter().map(line).collect()
}

/// The items with the same key together, in the order in which each key first comes.
fn groups<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups.into_values().collect()
}
