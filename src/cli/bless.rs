//! `bless`.

use super::args::Select;
use super::output;
use crate::bless::{self, Blessing};
use crate::error::Result;
use crate::judge::Status;
use crate::matrix::Matrix;
use crate::record::Conclusion;
use crate::report::terminal;
use crate::run::Runner;

pub fn bless(select: &Select) -> Result<Conclusion> {
    let matrix = Matrix::load(select.on.matrix.path.as_deref())?;
    bless::check(&matrix)?;
    let mut runner = Runner::new(&matrix, &select.selection(), select.on.jobs)?;
    // The output of an unverified cell shows whether its programs were found.
    runner.detailed = true;
    let mut record = output::with_progress(&runner)?;
    let blessings = bless::bless(&runner, &record)?;
    let mut refused = false;
    for (index, blessing) in &blessings {
        match blessing {
            Blessing::Written { .. } | Blessing::Already => {
                record.cells[*index].status = Status::Pass
            }
            Blessing::Refused(_) => refused = true,
        }
    }
    output::human(&terminal::bless::render(&record, &blessings, output::width()))?;
    Ok(match record.conclusion() {
        Conclusion::Holds if refused => Conclusion::CannotTell,
        conclusion => conclusion,
    })
}
