//! What `bless` wrote, and what it would not.

use super::{BAD, GOOD, layout, paint, run};
use crate::bless::Blessing;
use crate::record::Record;
use crate::text::{count, printable};

/// In `record`, the blessed cells have passed.
pub fn render(record: &Record, blessings: &[(usize, Blessing)], width: usize) -> String {
    let (mut out, mut written) = (String::new(), 0);
    for (index, blessing) in blessings {
        let cell = &record.cells[*index];
        match blessing {
            Blessing::Written { file, rule } => {
                let was = cell
                    .expected
                    .map_or_else(|| "unverified".to_owned(), |old| format!("expected {old}"));
                out += &format!("{}\n", printable(&format!("{file}: {} (was {was})", cell.case)));
                out += &format!("  {}\n", paint(GOOD, format!("+ {}", printable(rule))));
                written += 1;
            }
            Blessing::Refused(why) => {
                out += &format!("{} {}: {why}\n", paint(BAD, "NOT BLESSED"), cell.heading());
                out += &layout::verbatim(&cell.account().join("\n"), "  ");
            }
        }
    }
    let gap = if out.is_empty() { "" } else { "\n" };
    format!("{out}{gap}Blessed {}.\n{}", count(written, "cell"), run::ending(record, width))
}
