//! A user's folder, with `exitproof` run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assert_cmd::assert::Assert;
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_exitproof");

/// A shell that this system has. Tests for every system use only texts that bash and PowerShell
/// read alike, such as `exitwith 2; exit 2`.
pub static SHELL: LazyLock<&str> = LazyLock::new(|| match cfg!(windows) {
    false => "bash",
    true if which::which("pwsh").is_ok() || std::env::var_os("EXITPROOF_WINE").is_some() => "pwsh",
    true => "powershell",
});

/// A case for [`SHELL`], of five lines if `rest` has one.
pub fn case(id: &str, run: &str, rest: &str) -> String {
    let [id, run] = [id, run].map(Value::from);
    format!("[[case]]\nid = {id}\nshells = [\"{}\"]\nrun = {run}\n{rest}\n", *SHELL)
}

/// A file of this repository. Cargo runs tests from its root.
pub fn source(path: &str) -> PathBuf {
    std::path::absolute(path).unwrap()
}

/// `hook` runs the user's own hooks too, and a test must not start those of the developer.
pub fn away_from_home() -> [(&'static str, String); 3] {
    let home = format!("{}/home", env!("CARGO_TARGET_TMPDIR"));
    fs::create_dir_all(&home).unwrap();
    ["HOME", "USERPROFILE", "EXITPROOF_MANAGED_SETTINGS"].map(|name| (name, home.clone()))
}

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(tempfile::Builder::new().prefix("my 프로젝트 ").tempdir().unwrap());
        fs::create_dir_all(project.path("")).unwrap();
        fs::create_dir(project.temporary()).unwrap();
        project
    }

    pub fn with(matrix: impl AsRef<[u8]>) -> Self {
        let project = Self::new();
        project.write("matrix.toml", matrix);
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join("project").join(relative)
    }

    /// Where its runs keep their scratch folders.
    pub fn temporary(&self) -> PathBuf {
        self.0.path().join("tmp")
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Written by `sh`, because a script that this process had open could be "busy" for a moment.
    #[cfg(unix)]
    pub fn script(&self, relative: &str, content: &str) -> String {
        let path = self.path(relative).display().to_string();
        let text = r#"mkdir -p "${1%/*}" && printf %s "$2" >"$1" && chmod +x "$1""#;
        assert!(
            self.program("sh").args(["-c", text, "sh", &path, content]).status().unwrap().success()
        );
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// A program to run in the folder, with nothing that a CI job would pass on to exitproof.
    pub fn program(&self, program: impl AsRef<Path>) -> std::process::Command {
        let mut command = std::process::Command::new(program.as_ref());
        command.current_dir(self.path("")).env("COLUMNS", "100");
        command.envs(["TMPDIR", "TMP"].map(|name| (name, self.temporary())));
        command.envs(away_from_home());
        for name in [
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "COPILOT_HOME",
            "EXITPROOF_SHELLS",
            "GITHUB_STEP_SUMMARY",
            "GITHUB_WORKSPACE",
            "CLICOLOR_FORCE",
            "NO_COLOR",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn command(&self, args: &[&str]) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::from_std(self.program(BINARY));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Assert {
        self.command(args).assert()
    }

    /// The output of a command that must end with `status`.
    pub fn text(&self, args: &[&str], status: i32) -> String {
        String::from_utf8(self.run(args).code(status).get_output().stdout.clone()).unwrap()
    }

    pub fn json(&self, args: &[&str], status: i32) -> Value {
        serde_json::from_str(&self.text(&[args, &["--format", "json"]].concat(), status)).unwrap()
    }

    /// The one cell of the matrix.
    pub fn cell(&self, status: i32) -> Value {
        let record = self.json(&["run"], status);
        assert_eq!(record["cells"].as_array().unwrap().len(), 1, "{record}");
        record["cells"][0].clone()
    }
}

/// The names in a folder, in order.
pub fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// `text` as Notepad and PowerShell 5.1 save it.
pub fn saved_as(form: &str, text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    match form {
        "crlf" => marked[3..].into(),
        "bom" => marked.into(),
        "utf-16le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => panic!("unknown form {form}"),
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
