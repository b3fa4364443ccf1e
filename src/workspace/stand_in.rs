//! Scripts that stand in for a user's own: each leaves a trace and exits with a given code.

use std::path::Path;

use crate::outcome::Code;
use crate::quote;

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

/// A script for `program`, in the language that its extension names, or else for `sh`.
pub fn script(program: &str, code: Code) -> String {
    let json = serde_json::Value::from(program);
    match extension(program).as_str() {
        "ps1" => {
            format!("\u{feff}exitwith {code} --as {}\nexit {code}\n", quote::powershell(program))
        }
        "cmd" | "bat" => {
            format!(
                "@exitwith {code} --as \"{}\"\r\n@exit /b {code}\r\n",
                program.replace('%', "%%")
            )
        }
        // `import()` works in both of node's module systems.
        "js" | "cjs" | "mjs" => format!(
            "#!/usr/bin/env node\nimport('node:child_process').then((child) => {{\n  \
             child.spawnSync('exitwith', ['{code}', '--as', {json}]);\n  process.exit({code});\n}});\n"
        ),
        "py" => format!(
            "#!/usr/bin/env python3\nimport subprocess\n\
             subprocess.call(['exitwith', '{code}', '--as', {json}])\nraise SystemExit({code})\n"
        ),
        _ => format!("#!/bin/sh\nexitwith {code} --as {}\nexit {code}\n", quote::posix(program)),
    }
}
