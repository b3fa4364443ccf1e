//! Stand-ins: what takes a program's place. Each hands its call to the probe's executable.

use std::path::{Path, PathBuf};

use super::probe::program;
use crate::outcome::Code;
use crate::quote;

/// What a stand-in does when it is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Exit(Code),
    /// Exits with `code` on call number `nth`, counted from 1, and with 0 on every other.
    FailCall {
        nth: usize,
        code: Code,
    },
    /// Never ends.
    Hang,
    /// Runs the real program, notes how it ended, and ends the same way.
    Watch(PathBuf),
}

/// Kernels before Linux 5.1 read no more of a `#!` line.
const SHEBANG_LIMIT: usize = 127;

/// One stand-in of a cell.
pub(super) struct StandIn<'a> {
    /// The name or path that it was asked for.
    pub program: &'a str,
    pub behaviour: &'a Behaviour,
    /// Its number among the cell's stand-ins.
    pub role: usize,
    /// The probe's executable.
    pub probe: String,
}

/// Whether a shell looks for `program` on PATH, rather than in the current folder.
pub fn is_on_path(program: &str) -> bool {
    !program.contains(['/', '\\'])
}

/// Whether an interpreter will read `program`, so that a native one could not replace it.
pub fn is_script(program: &str) -> bool {
    const SCRIPTS: [&str; 10] =
        ["sh", "bash", "zsh", "ps1", "cmd", "bat", "js", "cjs", "mjs", "py"];
    SCRIPTS.contains(&extension(program).as_str())
}

fn extension(program: &str) -> String {
    Path::new(program).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl StandIn<'_> {
    /// Its line in the file of roles. `path` is its place in the lane, and `name` is for the trace.
    pub fn role_line(&self, path: &Path, name: &str) -> String {
        let behaviour = match self.behaviour {
            Behaviour::Exit(code) => vec!["exit".to_owned(), code.to_string()],
            Behaviour::FailCall { nth, code } => {
                vec!["fail".to_owned(), nth.to_string(), code.to_string()]
            }
            Behaviour::Hang => vec!["hang".to_owned()],
            Behaviour::Watch(real) => vec!["watch".to_owned(), real.display().to_string()],
        };
        let place = [&*path.to_string_lossy(), name].map(str::to_owned);
        program::line(place.iter().chain(&behaviour).map(String::as_str))
    }

    /// A script in the language that its extension names, or else for `sh`. It will be at `path`
    /// in the lane.
    pub fn script(&self, path: &Path) -> String {
        let call = format!("--read-by={}", self.role);
        let json = serde_json::Value::from(&*self.probe);
        match extension(self.program).as_str() {
            "ps1" => self.powershell(&call),
            "cmd" | "bat" => {
                // cmd reads a script in the OEM code page, which may lack a letter of a full path.
                let up = r"..\".repeat(path.components().count() - 1);
                format!(
                    "@\"%~dp0{up}bin\\exitwith.exe\" \"{call}\" - %*\r\n@exit /b %errorlevel%\r\n"
                )
            }
            // `import()` works in both of node's module systems.
            "js" | "cjs" | "mjs" => format!(
                "{}\nimport('node:child_process').then((child) => {{\n  \
                 const args = ['{call}', process.execPath, ...process.argv.slice(2)];\n  \
                 const {{ status, signal }} = child.spawnSync({json}, args, {{ stdio: 'inherit' }});\n  \
                 if (signal) process.kill(process.pid, signal);\n  \
                 process.exit(status ?? 125);\n}});\n",
                self.shebang("/usr/bin/env node")
            ),
            "py" => format!(
                "{}\nimport subprocess\nimport sys\n\n\
                 sys.exit(subprocess.call([{json}, '{call}', sys.executable, *sys.argv[1:]]))\n",
                self.shebang("/usr/bin/env python3")
            ),
            // With no `exit`, a shell that sources it goes on.
            _ => {
                let reader = if is_script(self.program) { "\"${BASH:-/bin/sh}\"" } else { "-" };
                let probe = quote::posix(&self.probe);
                format!("{}\n{probe} {call} {reader} \"$@\"\n", self.shebang("/bin/sh"))
            }
        }
    }

    /// A `#!` line that starts the probe at once, or `interpreter` if the probe's path does not fit.
    fn shebang(&self, interpreter: &str) -> String {
        let direct = format!("#!{} --shebang={}", self.probe, self.role);
        let fits = direct.len() <= SHEBANG_LIMIT && !self.probe.contains(char::is_whitespace);
        if cfg!(unix) && fits { direct } else { format!("#!{interpreter}") }
    }

    fn powershell(&self, call: &str) -> String {
        // A script's `exit 1` is no native command's failure, so the preference must not see one.
        let probe = format!(
            "& {{ $PSNativeCommandUseErrorActionPreference = $false; & {} @args }}",
            quote::powershell(&self.probe)
        );
        let Behaviour::Watch(real) = self.behaviour else {
            return format!("\u{feff}{probe} '{call}' '-' @args\nexit $LASTEXITCODE\n");
        };
        // A script runs within its caller's PowerShell, where no program can start it.
        let name = quote::powershell(self.program);
        let real = quote::powershell(&real.to_string_lossy());
        format!(
            "\u{feff}$exitproofCall = [string][guid]::NewGuid()\n\
             {probe} '--note=' began $exitproofCall {name} @args\n\
             $exitproofCode = 1\n\
             try {{\n  \
               if ($MyInvocation.ExpectingInput) {{ (Get-Variable input).Value | & {real} @args }}\n  \
               else {{ & {real} @args }}\n  \
               $exitproofCode = if ($?) {{ 0 }} else {{ $LASTEXITCODE }}\n\
             }} finally {{ {probe} '--note=' ended $exitproofCall $exitproofCode }}\n\
             exit $exitproofCode\n"
        )
    }
}
