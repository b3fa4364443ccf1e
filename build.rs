//! Compiles the probe as a small program of its own, and names the folders that `include_dir!`
//! reads.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const PROBE: &str = "src/workspace/probe/program.rs";

fn main() -> io::Result<()> {
    for path in ["cases", "scripts", "src/workspace/probe"] {
        println!("cargo::rerun-if-changed={path}");
    }
    // Tests that need confinement show as ignored where the building kernel lacks it.
    println!("cargo::rustc-check-cfg=cfg(can_confine)");
    if can_confine() {
        println!("cargo::rustc-cfg=can_confine");
    }
    let out = PathBuf::from(variable("OUT_DIR")?);
    let probe = out.join("exitwith");
    // An empty probe makes cells use a copy of the running executable.
    if env::var_os("CARGO_CFG_UNIX").is_none() {
        return fs::write(probe, "");
    }
    // `cargo check` for another system may have no linker, and no standard library on disk.
    if let Err(cause) = compile(&out, &probe) {
        println!("cargo::warning=cells will start slowly, as the probe was not built: {cause}");
        return fs::write(probe, "");
    }
    Ok(())
}

/// It is optimized in every profile, because each cell starts it.
fn compile(out: &Path, probe: &Path) -> io::Result<()> {
    let source = Path::new(&variable("CARGO_MANIFEST_DIR")?).join(PROBE);
    let main = out.join("exitwith.rs");
    fs::write(&main, format!("#[path = {source:?}] mod program; fn main() {{ program::run() }}"))?;
    let mut rustc = Command::new(variable("RUSTC")?);
    rustc.args(["--edition=2024", "--cap-lints=allow", "--target", &variable("TARGET")?]);
    rustc.args(["-Copt-level=s", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"]);
    rustc.args(variable("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let output = rustc.arg(main).arg("-o").arg(probe).output()?;
    if output.status.success() {
        return Ok(());
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(errors.lines().next().unwrap_or("rustc failed")))
}

/// Whether the kernel is Linux 6.12 or later, with Landlock in it.
fn can_confine() -> bool {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let release = read("/proc/sys/kernel/osrelease");
    let version: Vec<u32> = release.split('.').map_while(|part| part.parse().ok()).collect();
    // A container does not show this list.
    let modules = read("/sys/kernel/security/lsm");
    version >= vec![6, 12] && (modules.is_empty() || modules.contains("landlock"))
}

fn variable(name: &str) -> io::Result<String> {
    env::var(name).map_err(|cause| io::Error::other(format!("{name}: {cause}")))
}
