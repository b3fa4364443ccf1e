//! Tells whose a file is, by its path and, for YAML, by what it holds.

use std::io::Read;
use std::path::Path;

use super::command::Command;
use super::walk::Entry;
use super::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Workflow,
    Action,
    Gitlab,
    Azure,
    /// YAML whose path does not say whose it is.
    Yaml,
    Package,
    Makefile,
    Dockerfile,
    Script,
}

/// The path from the top of the repository, in lower case and with `/` before each part.
fn spelled(entry: &Entry) -> String {
    let path = entry.path.strip_prefix(&entry.root).unwrap_or(&entry.path);
    format!("/{}", path.display()).to_lowercase().replace('\\', "/")
}

/// Whether it is a test's input, which may be broken on purpose.
pub fn is_fixture(entry: &Entry) -> bool {
    let folders = ["test", "tests", "testdata", "test-data", "test_data", "__tests__", "spec"];
    let is_tests = |part: &str| folders.contains(&part) || part.contains("fixture");
    !entry.named && spelled(entry).rsplit('/').skip(1).any(is_tests)
}

/// Whether Autotools or Perl makes the real file from it.
pub fn is_template(entry: &Entry) -> bool {
    [".am", ".in", ".pl"].iter().any(|end| spelled(entry).ends_with(end))
}

/// What `Makefile.` is followed by in a file that GNU make runs. Most other endings name another
/// make or a template, so such a file is read only if a step or the user names it.
#[rustfmt::skip]
const MAKEFILE_ENDINGS: [&str; 16] = [
    "ci", "test", "tests", "lint", "check", "build", "release", "deploy", "docker", "docs", "dev",
    "local", "common", "linux", "unix", "gnu",
];

pub fn by_path(entry: &Entry) -> Option<Kind> {
    let path = spelled(entry);
    let (folder, name) = path.rsplit_once('/')?;
    let (stem, extension) =
        name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
    let docker = |word: &str| word == "dockerfile" || word == "containerfile";
    // These make or describe a Dockerfile.
    let not_docker = [
        "dockerignore",
        "md",
        "txt",
        "in",
        "j2",
        "jinja",
        "jinja2",
        "tmpl",
        "tpl",
        "template",
        "erb",
        "go",
        "rs",
        "py",
        "js",
        "ts",
        "rb",
        "json",
        "toml",
        "html",
        "snap",
        "patch",
        "vim",
        "svg",
        "png",
        "java",
        "cs",
        "lua",
        "c",
        "h",
        "cpp",
        "tsx",
        "rst",
        "xml",
    ];
    Some(match extension {
        "yml" | "yaml" if folder == "/.github/workflows" => Kind::Workflow,
        "yml" | "yaml"
            if stem == "action" && (folder.is_empty() || folder.starts_with("/.github/")) =>
        {
            Kind::Action
        }
        "yml" | "yaml" if stem == ".gitlab-ci" => Kind::Gitlab,
        "yml" | "yaml" if stem.trim_start_matches('.').starts_with("azure-pipelines") => {
            Kind::Azure
        }
        "yml" | "yaml" => Kind::Yaml,
        "sh" | "bash" | "ps1" => Kind::Script,
        "mk" => Kind::Makefile,
        _ if name == "makefile" || name == "gnumakefile" => Kind::Makefile,
        "make" | "makefile" if !folder.contains("/cmakefiles") => Kind::Makefile,
        _ if stem == "makefile"
            && (MAKEFILE_ENDINGS.contains(&extension) || (entry.named && !is_template(entry))) =>
        {
            Kind::Makefile
        }
        _ if name == "package.json" => Kind::Package,
        _ if docker(extension) => Kind::Dockerfile,
        _ if name.split(['.', '-', '_']).next().is_some_and(docker)
            && !not_docker.contains(&extension) =>
        {
            Kind::Dockerfile
        }
        _ if (extension.is_empty() || entry.named) && starts_a_shell(&entry.path) => Kind::Script,
        _ => return None,
    })
}

fn starts_a_shell(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    let (text, ..) = encoding_rs::UTF_8.decode(&start);
    read.is_ok() && Command::shebang(&text).is_some_and(|command| command.is_ok())
}

/// Whether YAML with this text is worth parsing.
pub fn may_hold_steps(text: &str) -> bool {
    ["script:", "steps:", "template:"].iter().any(|key| text.contains(key))
}

pub fn by_content(entry: &Entry, top: &Node) -> Option<Kind> {
    let path = spelled(entry);
    let foreign = ["apiVersion", "kind", "language", "openapi", "package", "pipelines"];
    if top.at(&["runs", "using"]).is_some() {
        Some(Kind::Action)
    } else if top.get("on").is_some() && top.get("jobs").is_some_and(Node::is_map) {
        Some(Kind::Workflow).filter(|_| entry.named || path.contains("workflow"))
    } else if is_azure(top) {
        Some(Kind::Azure)
    } else if foreign
        .iter()
        .any(|key| top.get(key).is_some_and(|value| value.get("script").is_none()))
    {
        None
    } else {
        Some(Kind::Gitlab).filter(|_| is_gitlab(top, &path))
    }
}

fn is_azure(top: &Node) -> bool {
    const TOP: [&str; 19] = [
        "name",
        "trigger",
        "pr",
        "schedules",
        "resources",
        "variables",
        "parameters",
        "pool",
        "stages",
        "jobs",
        "steps",
        "extends",
        "strategy",
        "container",
        "services",
        "workspace",
        "lockBehavior",
        "appendCommitMessageToRunName",
        "continueOnError",
    ];
    // Azure wants the key that says what an item is to come first.
    const FIRST: [&str; 10] = [
        "script",
        "bash",
        "pwsh",
        "powershell",
        "task",
        "template",
        "checkout",
        "job",
        "deployment",
        "stage",
    ];
    let is_item = |item: &Node| {
        item.entries().next().is_some_and(|(key, _)| FIRST.contains(&key) || key.starts_with("${{"))
    };
    let mut lists = ["stages", "jobs", "steps"].into_iter().filter_map(|key| top.get(key));
    let lists_items = lists.any(|list| list.items().iter().any(is_item) || is_item(list));
    top.entries().all(|(key, _)| TOP.contains(&key) || key.starts_with("${{"))
        && (lists_items || top.at(&["extends", "template"]).is_some())
}

fn is_gitlab(top: &Node, path: &str) -> bool {
    let own = ["stage", "extends", "rules", "needs", "artifacts", "allow_failure", "before_script"];
    let named =
        path.contains("gitlab-ci") || path.contains("/.gitlab/") || top.get("stages").is_some();
    top.entries().any(|(_, job)| {
        let runs = ["script", "before_script"]
            .iter()
            .any(|key| job.get(key).is_some_and(|script| !script.is_map()));
        runs && (named || own.iter().any(|key| job.get(key).is_some()))
    })
}
