//! The builds that `tools/with-shells --hosts` installs. No test runs any other.

use std::env::{self, consts::ARCH};
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Build {
    pub agent: &'static str,
    pub version: &'static str,
    /// Its executable, within its package.
    program: &'static str,
    /// Where a project keeps its hooks.
    pub settings: &'static str,
    pub before_tool: &'static str,
}

const fn claude(version: &'static str) -> Build {
    let settings = ".claude/settings.json";
    Build { agent: "claude-code", version, program: "claude", settings, before_tool: "PreToolUse" }
}

pub const CLAUDE: [Build; 4] =
    [claude("2.1.281"), claude("2.1.303"), claude("2.1.309"), claude("2.1.358")];

pub const OTHERS: [Build; 4] = [
    Build {
        agent: "codex",
        version: "0.177.4",
        program: "vendor/ARCH-unknown-linux-musl/bin/codex",
        settings: ".codex/hooks.json",
        before_tool: "PreToolUse",
    },
    Build {
        agent: "gemini-cli",
        version: "0.72.0",
        program: "bundle/gemini.js",
        settings: ".gemini/settings.json",
        before_tool: "BeforeTool",
    },
    Build {
        agent: "copilot-cli",
        version: "1.0.102",
        program: "copilot",
        settings: ".github/hooks/guard.json",
        before_tool: "preToolUse",
    },
    Build {
        agent: "qwen-code",
        version: "0.24.4",
        program: "cli-entry.js",
        settings: ".qwen/settings.json",
        before_tool: "PreToolUse",
    },
];

impl Build {
    /// As `--host` names it.
    pub fn host(&self) -> String {
        format!("{}@{}", self.agent, self.version)
    }

    /// `None` if it is not installed.
    pub fn executable(&self) -> Option<String> {
        // The variable names Claude Code's folder, and those of the others are beside it.
        let folder = Path::new(&env::var_os("EXITPROOF_HOSTS")?).with_file_name(self.agent);
        let path = folder.join(self.version).join(self.program.replace("ARCH", ARCH));
        path.is_file().then(|| path.display().to_string())
    }
}
