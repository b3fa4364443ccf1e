//! The comments by which a file accepts a finding: `# exitproof: ignore[CAUSE, CAUSE]`.
//!
//! One beside a line covers that line, and one on a line of its own covers the next. With a line go
//! its continuations and all that is indented under it. So a comment above a YAML step, a job, a
//! make target or a `RUN` covers the whole of it, as does one at any key of a step.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::docker::instruction::here_documents;
use super::file::{File, Spot};

#[derive(Clone, Debug)]
pub struct Ignore {
    /// Its `#`.
    pub spot: Spot,
    /// As written, so they may name no known cause.
    pub causes: Vec<String>,
    /// The lines of its file that it covers.
    pub lines: RangeInclusive<usize>,
}

impl Ignore {
    pub fn covers(&self, cause: &str, spot: &Spot) -> bool {
        spot.file.path == self.spot.file.path
            && self.lines.contains(&spot.line())
            && self.causes.iter().any(|own| own.eq_ignore_ascii_case(cause))
    }
}

pub fn read(file: &Arc<File>) -> Vec<Ignore> {
    const MARK: &str = "exitproof:";
    if !file.text.contains(MARK) {
        return Vec::new();
    }
    let lines: Vec<_> = file.text.split('\n').collect();
    let is_yaml = file.path.extension().is_some_and(|end| end == "yml" || end == "yaml");
    let comment = |(at, _): (usize, &str)| {
        let hash = file.text[..at].trim_end_matches([' ', '\t']).strip_suffix('#')?.len();
        let list =
            file.text[at + MARK.len()..file.line_end(at)].trim_start().strip_prefix("ignore[")?;
        let causes = list.split_once(']')?.0.split(',').map(|cause| cause.trim().to_owned());
        let own = file.line(at) - 1;
        let mut first =
            (own..lines.len()).find(|&index| !code(lines[index]).is_empty()).unwrap_or(own);
        while first > 0 && continues(lines[first - 1], is_yaml) {
            first -= 1;
        }
        if is_yaml {
            first = item_of(&lines, first).unwrap_or(first);
        }
        let lines = first.min(own) + 1..=last_under(&lines, first, is_yaml).max(own) + 1;
        Some(Ignore { spot: Spot::new(file, hash), causes: causes.collect(), lines })
    };
    file.text.match_indices(MARK).filter_map(comment).collect()
}

/// A line without its comment.
fn code(line: &str) -> &str {
    let line = line.trim();
    let comment = line.trim_start_matches('@').starts_with('#');
    if comment { "" } else { line.split(" #").next().unwrap_or(line).trim_end() }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn opens_block(line: &str) -> bool {
    let start = code(line).trim_end_matches(['-', '+']).strip_suffix(['|', '>']);
    start.is_some_and(|start| start.trim_end().ends_with([':', '-']))
}

fn continues(line: &str, is_yaml: bool) -> bool {
    let ends = ["\\", " `", "|", "&&"].iter().any(|end| code(line).ends_with(end));
    ends && !(is_yaml && opens_block(line))
}

/// The first line of the list item of which line `index` is a key.
fn item_of(lines: &[&str], index: usize) -> Option<usize> {
    let (key, _) = code(lines[index]).split_once(':')?;
    let above = |&other: &usize| {
        !code(lines[other]).is_empty() && indent(lines[other]) < indent(lines[index])
    };
    let parent = (0..index).rfind(above).filter(|_| !key.contains(' '))?;
    let first_key = code(lines[parent]).strip_prefix("- ")?.trim_start();
    let column = indent(lines[parent]) + code(lines[parent]).len() - first_key.len();
    Some(parent)
        .filter(|_| column == indent(lines[index]) && first_key.contains(':') && key != "steps")
}

fn last_under(lines: &[&str], first: usize, is_yaml: bool) -> usize {
    let head = code(lines[first]);
    let mut last = first;
    let mut delimiter = here_documents(head).pop().map(|document| document.delimiter);
    for (index, line) in lines.iter().enumerate().skip(first + 1) {
        if let Some(end) = &delimiter {
            if line.trim() == end {
                delimiter = None;
                last = index;
            }
            continue;
        }
        if code(line).is_empty() {
            continue;
        }
        // A YAML list may stand level with its key.
        let level_item = is_yaml
            && head.ends_with(':')
            && !head.starts_with("- ")
            && indent(line) == indent(lines[first])
            && code(line).starts_with("- ");
        if !(indent(line) > indent(lines[first]) || level_item || continues(lines[last], is_yaml)) {
            break;
        }
        last = index;
    }
    last
}
