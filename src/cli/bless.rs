//! `bless`.

use super::args::Select;
use super::output;
use super::run::observe;
use crate::bless::{self, Blessing};
use crate::error::Result;
use crate::judge::Status;
use crate::matrix::Matrix;
use crate::record::Conclusion;
use crate::report::terminal;

pub fn bless(select: &Select) -> Result<Conclusion> {
    let matrix = Matrix::load(select.on.matrix.path.as_deref())?;
    bless::check(&matrix)?;
    let mut record = observe(&matrix, select)?;
    let blessings = bless::bless(&matrix, &record)?;
    let mut refused = false;
    for (index, blessing) in &blessings {
        match blessing {
            Blessing::Written { .. } => record.cells[*index].status = Status::Pass,
            Blessing::Refused(_) => refused = true,
        }
    }
    output::human(&terminal::bless::render(&record, &blessings, output::width()))?;
    Ok(match record.conclusion() {
        Conclusion::Holds if refused => Conclusion::CannotTell,
        conclusion => conclusion,
    })
}
