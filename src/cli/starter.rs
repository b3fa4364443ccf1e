//! `init`, `schema` and `completions`: what helps to write a matrix or a command.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;

use super::args::{Cli, MatrixFile, Schema};
use super::output;
use crate::error::{Error, Result};
use crate::matrix::{DEFAULT_PATH, Document};
use crate::record::{Conclusion, Record};

pub fn init(matrix: &MatrixFile) -> Result<Conclusion> {
    let path = matrix.path.as_deref().unwrap_or(Path::new(DEFAULT_PATH));
    let mut file = File::create_new(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::new(format!("{} exists, and is left as it is", path.display()))
        }
        _ => Error::io("write", path, cause),
    })?;
    if let Err(cause) = file.write_all(include_bytes!("../../templates/matrix.toml")) {
        let _ = fs::remove_file(path);
        return Err(Error::io("write", path, cause));
    }
    output::human(&format!("Wrote {}. Run it with: exitproof\n", path.display()))?;
    Ok(Conclusion::Holds)
}

pub fn schema(of: Schema) -> Result<Conclusion> {
    // Draft 7 is the newest that the usual TOML editors read.
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let schema = match of {
        Schema::Matrix => generator.into_root_schema_for::<Document>(),
        Schema::Record => generator.into_root_schema_for::<Record>(),
    };
    output::exact(&format!("{:#}\n", schema.as_value()))?;
    Ok(Conclusion::Holds)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Conclusion> {
    // Given standard output, the generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "exitproof", &mut script);
    output::exact(&String::from_utf8_lossy(&script))?;
    Ok(Conclusion::Holds)
}
