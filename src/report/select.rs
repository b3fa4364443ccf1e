//! The part of some records that a report is to show.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexSet;

use crate::error::{Error, Result, nearest};
use crate::matrix::Matrix;
use crate::plan::selection::{Named, Selection, Vias};
use crate::record::Record;
use crate::record::case::CaseEntry;

/// Where a value stands in a table, whether it was observed or is cited.
struct Spot<'r> {
    case: &'r CaseEntry,
    shell: &'r str,
    version: &'r str,
    via: &'r str,
}

/// A `--shell`: `NAME`, or `NAME@VERSION` for some of its builds.
struct WantedShell {
    name: String,
    version: Option<String>,
}

/// A `--via`.
enum WantedVia {
    Recorded(String),
    /// Records hold no other names for a via, so a matrix said what this one stands for.
    Alias(Vias),
}

/// `records` with only what `selection` takes. Each part of it must match some value.
pub fn select(
    records: &[Record],
    selection: &Selection,
    matrix: Option<&Path>,
) -> Result<Vec<Record>> {
    let mut spots = spots(records);
    let shells = selection.shells.iter().map(|named| WantedShell::new(named, &spots));
    let shells = shells.collect::<Result<Vec<_>>>()?;
    let vias = selection.vias.iter().map(|name| WantedVia::new(name, &spots, matrix));
    let vias = vias.collect::<Result<Vec<_>>>()?;
    let takes_case = |case: &CaseEntry| selection.takes(&case.id, case.topic.as_deref());
    let takes = |shell: &str, version: &str, via: &str| {
        (shells.is_empty() || shells.iter().any(|wanted| wanted.takes(shell, version)))
            && (vias.is_empty() || vias.iter().any(|wanted| wanted.takes(via)))
    };

    if !spots.iter().any(|spot| takes_case(spot.case)) {
        return Err(no_case(selection, &spots));
    }
    spots.retain(|spot| takes_case(spot.case) && takes(spot.shell, spot.version, spot.via));
    for (Named { name, .. }, wanted) in selection.shells.iter().zip(&shells) {
        if !spots.iter().any(|spot| wanted.takes(spot.shell, spot.version)) {
            return Err(nothing_for(&format!("the shell {name}")));
        }
    }
    for (name, wanted) in selection.vias.iter().zip(&vias) {
        if !spots.iter().any(|spot| wanted.takes(spot.via)) {
            return Err(nothing_for(&format!("the via {name}")));
        }
    }

    let cases = records.iter().flat_map(|record| &record.cases);
    let cases: HashMap<_, _> = cases.map(|case| (&case.id, case)).collect();
    let cells = records.iter().flat_map(|record| &record.cells);
    let observed: HashSet<_> = cells.map(|cell| &cell.case).collect();
    let shown: HashSet<_> = spots.iter().map(|spot| spot.case.id.as_str()).collect();
    let shown_vias: HashSet<_> = spots.iter().map(|spot| spot.via).collect();
    let mut selected = records.to_vec();
    for record in &mut selected {
        record.retain(takes_case, |_| true);
        record.cells.retain(|cell| takes(&cell.shell, &cell.version, &cell.via));
        record.shells.retain(|shell| record.cells.iter().any(|cell| shell.ran(cell)));
        record.vias.retain(|via| shown_vias.contains(via.name.as_str()));
        record.absent.retain(|absent| {
            shells.is_empty() || shells.iter().any(|wanted| wanted.is_named(&absent.name))
        });
        // What never ran stays, to be named as not checked. What the selection left out goes.
        record.other_cases.retain(|id| {
            let topic = cases.get(id).and_then(|case| case.topic.as_deref());
            !observed.contains(id) && selection.takes(id, topic)
        });
        record.cases.retain_mut(|case| {
            let was_cited = !case.cited.is_empty();
            case.cited.retain(|cited| takes(&cited.shell, &cited.version, &cited.via));
            let cure = case.cure.as_ref().and_then(|cure| cases.get(cure));
            case.unselected_cure = cure.map(|&cure| Box::new(cure.clone()));
            let never_ran = !observed.contains(&case.id) && (!was_cited || !case.cited.is_empty());
            takes_case(case) && (never_ran || shown.contains(case.id.as_str()))
        });
    }
    Ok(selected)
}

fn spots(records: &[Record]) -> Vec<Spot<'_>> {
    let mut spots = Vec::new();
    for record in records {
        let cases: HashMap<_, _> = record.cases.iter().map(|case| (&case.id, case)).collect();
        for cell in &record.cells {
            let case = cases[&cell.case];
            spots.push(Spot { case, shell: &cell.shell, version: &cell.version, via: &cell.via });
        }
        for case in &record.cases {
            for cited in case.cited.iter().filter(|cited| cited.outcome.is_some()) {
                let via = &cited.via;
                spots.push(Spot { case, shell: &cited.shell, version: &cited.version, via });
            }
        }
    }
    spots
}

fn no_case(selection: &Selection, spots: &[Spot<'_>]) -> Error {
    let Some(filter) = &selection.filter else {
        let topics: IndexSet<_> =
            spots.iter().filter_map(|spot| spot.case.topic.as_deref()).collect();
        return Error::unknown("topic", selection.topic.as_deref().unwrap_or_default(), topics);
    };
    let topic = selection.topic.as_ref().map(|topic| format!(" and the topic `{topic}`"));
    let topic = topic.unwrap_or_default();
    let error =
        Error::new(format!("no case with a value in the records matches `{filter}`{topic}"));
    let ids: IndexSet<_> = spots.iter().map(|spot| spot.case.id.as_str()).collect();
    match nearest(filter, ids).filter(|near| near != filter) {
        Some(near) => error.help(format!("did you mean `{near}`?")),
        None => error,
    }
}

fn nothing_for(what: &str) -> Error {
    Error::new(format!("the records have no value for {what} within the rest of the selection"))
}

impl WantedShell {
    fn new(named: &Named, spots: &[Spot<'_>]) -> Result<Self> {
        if named.path.is_some() {
            let name = &named.name;
            return Err(Error::new("`report` starts no shell, so --shell takes no path")
                .help(format!("write --shell {name}, or --shell {name}@VERSION for one build")));
        }
        let wanted = match named.name.split_once('@') {
            Some((name, version)) => Self { name: name.into(), version: Some(version.into()) },
            None => Self { name: named.name.clone(), version: None },
        };
        if spots.iter().any(|spot| wanted.takes(spot.shell, spot.version)) {
            return Ok(wanted);
        }
        let builds = spots.iter().filter(|spot| wanted.is_named(spot.shell));
        let builds = builds.filter(|spot| !spot.version.is_empty());
        let mut known: IndexSet<_> =
            builds.map(|spot| format!("{}@{}", spot.shell, spot.version)).collect();
        if known.is_empty() {
            known.extend(spots.iter().map(|spot| spot.shell.to_owned()));
        }
        Err(Error::new(format!("the records have no value for the shell {}", named.name))
            .help(format!("choose from: {}", Vec::from_iter(known).join(", "))))
    }

    fn is_named(&self, shell: &str) -> bool {
        let name = self.name.to_lowercase();
        shell.to_lowercase() == name.strip_suffix(".exe").unwrap_or(&name) || shell == self.name
    }

    fn takes(&self, shell: &str, version: &str) -> bool {
        // 7.5 takes in 7.5.1, but not 7.50.
        let is_build = |wanted: &String| {
            version
                .strip_prefix(wanted)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.is_named(shell) && self.version.as_ref().is_none_or(is_build)
    }
}

impl WantedVia {
    fn new(name: &str, spots: &[Spot<'_>], matrix: Option<&Path>) -> Result<Self> {
        if let Some(spot) = spots.iter().find(|spot| spot.via.eq_ignore_ascii_case(name)) {
            return Ok(Self::Recorded(spot.via.to_owned()));
        }
        let alone = Selection { vias: vec![name.to_owned()], ..Selection::default() };
        alone.vias(&Matrix::load(matrix)?).map(Self::Alias)
    }

    fn takes(&self, via: &str) -> bool {
        match self {
            // An agent's name takes in all its versions.
            Self::Recorded(name) => via == name || via.split('@').next() == Some(name),
            Self::Alias(vias) => vias.admit(via),
        }
    }
}
