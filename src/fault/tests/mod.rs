//! The engine on real POSIX shells. PowerShell's half has its tests beside its reader.

mod causes;
mod harmless;
mod random;
mod slices;

use std::sync::LazyLock;

use crate::matrix::Matrix;
use crate::os::Os;
use crate::step::Step;

static MATRIX: LazyLock<Matrix> = LazyLock::new(|| Matrix::launchers().unwrap());

fn step(shell: &str, via: &str, text: &str) -> Step<'static> {
    let path = which::which(shell).unwrap().display().to_string().leak();
    let shell = MATRIX.shell(shell).unwrap();
    let launch = MATRIX.via(via).launch_for(shell, Os::CURRENT).unwrap();
    Step { text: text.to_owned(), shell, path, launch }
}
