//! `try`.

use clap::Args;

use super::args::{Format, On};
use super::output;
use crate::error::Result;
use crate::outcome::Code;
use crate::plan::selection::Selection;
use crate::record::Conclusion;
use crate::report::terminal;
use crate::run::Runner;
use crate::try_command::{self, Expectation, Request};

#[derive(Args)]
pub struct Try {
    /// What the shells run
    text: String,
    #[command(flatten)]
    on: On,
    /// Only this via; repeatable [default: the plain vias and every host]
    #[arg(long = "via", value_name = "VIA", allow_hyphen_values = true)]
    vias: Vec<String>,
    /// Put a stand-in that exits with CODE in place of a name or relative path; repeatable
    #[arg(long = "stub", value_name = "PROGRAM=CODE", value_parser = stub)]
    stubs: Vec<(String, Code)>,
    /// Copy this file or folder into the scratch folder; repeatable
    #[arg(long, value_name = "PATH")]
    copy: Vec<String>,
    /// The code that must arrive, whichever call of a failing stub fails
    #[arg(long, value_name = "CODE|nonzero", allow_negative_numbers = true)]
    expect: Option<Expectation>,
    /// Give up on a cell after this long
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// Print it as a case to append to a matrix
    #[arg(long, conflicts_with = "format")]
    as_case: bool,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

fn stub(text: &str) -> Result<(String, Code), String> {
    let (program, code) =
        text.rsplit_once('=').ok_or("write PROGRAM=CODE, such as ./check.sh=1")?;
    Ok((program.to_owned(), code.parse()?))
}

pub fn try_command(args: Try) -> Result<Conclusion> {
    let Try { text, on, vias, stubs, copy, expect, timeout, as_case, format } = args;
    let selection = Selection {
        filter: Some(try_command::ID.to_owned()),
        exact: true,
        shells: on.shells(),
        vias: vias.clone(),
        ..Selection::default()
    };
    let request = Request { text, vias, stubs, copy, expect, timeout };
    let matrix = request.matrix(on.matrix.path.as_deref())?;
    let runner = Runner { detailed: true, ..Runner::new(&matrix, &selection, on.jobs)? };
    request.check(&runner)?;
    let mut record = output::with_progress(&runner)?;
    let swept = request.sweep(&runner, &mut record);
    if as_case {
        output::exact(&request.as_case(&record))?;
    } else {
        output::record(&record, format, || {
            terminal::try_command::render(&request, &record, &swept, output::width())
        })?;
    }
    Ok(record.conclusion())
}
