//! What the user asked to run.

use std::env;
use std::path::PathBuf;

use crate::error::{Error, Result, nearest};
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::hook::{HookRow, Host};
use crate::matrix::source::Origin;

const TO_THE_CATALOGUE: &str = "For the built-in catalogue, run this in a folder with no \
    matrix.toml, or start your matrix with `include = [\"builtin\"]`";

/// Empty, it selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Part of a case's id.
    pub filter: Option<String>,
    /// The filter is the whole id.
    pub exact: bool,
    /// Part of a topic's heading.
    pub topic: Option<String>,
    pub shells: Vec<Named>,
    pub vias: Vec<String>,
    /// A cell that is skipped or unverified is an error.
    pub strict: bool,
}

/// Whether `EXITPROOF_STRICT` is set to anything but a way of saying no.
pub fn strict_from_environment() -> bool {
    let value = env::var_os("EXITPROOF_STRICT").unwrap_or_default();
    let value = value.to_string_lossy().trim().to_lowercase();
    !["", "0", "false", "no", "off"].contains(&value.as_str())
}

/// A required shell: `NAME` or `NAME=PATH`.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub name: String,
    pub path: Option<PathBuf>,
    /// `EXITPROOF_SHELLS` named it, for a whole job and not for one command.
    pub is_from_environment: bool,
}

impl From<&str> for Named {
    fn from(text: &str) -> Self {
        let (name, path) = text.split_once('=').map_or((text, None), |(n, path)| (n, Some(path)));
        Self {
            name: name.trim().to_owned(),
            path: path.map(|path| path.trim().into()),
            is_from_environment: false,
        }
    }
}

impl Named {
    pub fn from_environment() -> Vec<Self> {
        let list = env::var_os("EXITPROOF_SHELLS").unwrap_or_default();
        let list = list.to_string_lossy();
        let entries = list.split(',').filter(|entry| !entry.trim().is_empty());
        entries.map(|entry| Self { is_from_environment: true, ..entry.into() }).collect()
    }
}

/// The selected vias, in their usual spelling.
#[derive(Clone, Debug)]
pub struct Vias(Vec<String>);

impl Vias {
    pub fn admit(&self, via: &str) -> bool {
        // A host's name takes in all its versions.
        let host = via.split_once('@').map(|(host, _)| host);
        self.0.is_empty()
            || self.0.iter().any(|selected| selected == via || Some(&**selected) == host)
    }
}

impl Selection {
    pub fn takes(&self, id: &str, topic: Option<&str>) -> bool {
        let matches = |filter: &str| if self.exact { id == filter } else { id.contains(filter) };
        self.filter.as_deref().is_none_or(matches) && self.takes_topic(topic)
    }

    fn takes_topic(&self, topic: Option<&str>) -> bool {
        let heading = || topic.unwrap_or_default().to_lowercase();
        self.topic.as_ref().is_none_or(|wanted| heading().contains(&wanted.to_lowercase()))
    }

    /// Whether it takes every case and via.
    pub fn is_whole(&self) -> bool {
        self.filter.is_none() && self.topic.is_none() && self.vias.is_empty()
    }

    pub fn vias(&self, matrix: &Matrix) -> Result<Vias> {
        let named = self.named_vias(matrix)?;
        Ok(Vias(named.into_iter().flat_map(|(_, vias)| vias.0).collect()))
    }

    /// Each name that was given, with the vias that it stands for.
    pub(super) fn named_vias(&self, matrix: &Matrix) -> Result<Vec<(String, Vias)>> {
        let mut named = Vec::new();
        for name in &self.vias {
            let members = match name.parse::<Host>() {
                Ok(host) if name.contains('@') => vec![host.via()],
                Ok(_) => vec![name.to_lowercase()],
                Err(_) => matrix.vias_named(name)?.iter().map(|via| via.name.to_string()).collect(),
            };
            let usual = if let [only] = &members[..] { only } else { name };
            named.push((usual.clone(), Vias(members)));
        }
        Ok(named)
    }

    pub(super) fn entries<'m>(
        &self,
        matrix: &'m Matrix,
    ) -> Result<(Vec<&'m Case>, Vec<&'m HookRow>)> {
        let topics = || matrix.files.iter().filter_map(|file| file.topic.as_deref());
        if let Some(topic) =
            self.topic.as_ref().filter(|_| !topics().any(|t| self.takes_topic(Some(t))))
        {
            let Some(own) = own_matrix(matrix) else {
                return Err(Error::unknown("topic", topic, topics()));
            };
            let choices = match Vec::from_iter(topics()).join(", ") {
                none if none.is_empty() => "it has no topics".to_owned(),
                some => format!("its topics are: {some}"),
            };
            return Err(Error::new(format!("unknown topic `{topic}` in {own}"))
                .help(format!("{choices}. {TO_THE_CATALOGUE}")));
        }
        let wanted = |file: usize, id: &str| self.takes(id, matrix.files[file].topic.as_deref());
        let cases: Vec<_> =
            matrix.cases.iter().filter(|case| wanted(case.file, &case.id)).collect();
        let hooks: Vec<_> = matrix.hooks.iter().filter(|row| wanted(row.file, &row.id)).collect();
        match &self.filter {
            _ if !cases.is_empty() || !hooks.is_empty() => Ok((cases, hooks)),
            None => Err(Error::new(format!(
                "{} has no cases",
                matrix.files[matrix.root].source.origin.name()
            ))),
            Some(filter) => {
                let own = own_matrix(matrix);
                let place = own.as_ref().map(|own| format!(" in {own}")).unwrap_or_default();
                let error = Error::new(format!("no case matches `{filter}`{place}"));
                Err(match (matrix.shell(filter), nearest(filter, matrix.ids())) {
                    (Ok(shell), _) => {
                        error.help(format!("to select a shell, write --shell {}", *shell.name))
                    }
                    _ if filter.ends_with(".toml") => {
                        error.help(format!("to name a file of cases, write --matrix {filter}"))
                    }
                    (_, Some(near)) => error.help(format!("did you mean `{near}`?")),
                    _ if own.is_some() => error.help(TO_THE_CATALOGUE),
                    _ => error,
                })
            }
        }
    }
}

/// The name of `matrix`, if it stands in place of the catalogue.
fn own_matrix(matrix: &Matrix) -> Option<String> {
    let has_catalogue = matrix.files.iter().any(|file| file.source.origin == Origin::catalogue());
    (!has_catalogue).then(|| matrix.files[matrix.root].source.origin.name())
}
