//! The modules of a guard in Python or JavaScript: their files, and how one is made to crash.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::agent::command::is_script;
use crate::agent::profile::regex_matches;

static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^\s*(?:from +\.?([\w.]*) +)?import +\(?\s*([\w., ]+)";
    Regex::new(pattern).expect("the pattern is valid")
});

static JAVASCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"\b(?:require|import|from)[ (]+["'](\.\.?/[^"']+)["']"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// What a script that finds its modules as it runs has in it.
const SEARCHES: &str = r"sys\.path|import_module|__import__|spec_from_file|readdirSync|require\(\w";

/// How many modules of one folder are taken.
const FOLDER_LIMIT: usize = 32;

/// Paths from `folder`, which holds the script `text`. Most do not exist.
pub fn files(text: &str, folder: Option<&Path>) -> Vec<String> {
    let searched = folder.filter(|_| regex_matches(SEARCHES, "", text));
    let mut files = searched.map(|folder| in_named_folders(text, folder)).unwrap_or_default();
    for found in PYTHON.captures_iter(text) {
        let package = found.get(1).map_or("", |own| own.as_str());
        let names = found[2].split(',').filter_map(|name| name.split_whitespace().next());
        for module in names.map(|name| format!("{package}.{name}")).chain([package.to_owned()]) {
            let path = module.trim_matches('.').replace('.', "/");
            files.extend([format!("./{path}.py"), format!("./{path}/__init__.py")]);
        }
    }
    for found in JAVASCRIPT.captures_iter(text) {
        files
            .extend(["", ".js", ".ts", "/index.js"].map(|ending| format!("{}{ending}", &found[1])));
    }
    files
}

/// The scripts in each folder that a string of `text` names, within `folder` or beside it.
fn in_named_folders(text: &str, folder: &Path) -> Vec<String> {
    let strings = text.lines().flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
    let names = strings.map(|own| own.trim_matches(['.', '/']));
    let mut files = Vec::new();
    for name in names.filter(|name| regex_matches(r"^[\w/-]+$", "", name)) {
        let folders = folder.ancestors().take(2).filter_map(|own| own.join(name).read_dir().ok());
        let scripts =
            folders.flatten().flatten().map(|own| own.path()).filter(|own| is_script(own));
        files.extend(scripts.take(FOLDER_LIMIT).map(|path| path.to_string_lossy().into_owned()));
    }
    files.sort();
    files
}

/// What takes the place of the module `text` at `path`. Where it can, it loads and then fails in
/// use, since a missing module already fails to load.
#[cfg(feature = "cli")]
pub fn crashing(path: &Path, text: &str) -> String {
    if path.extension().is_some_and(|own| own == "py") {
        return "def crash(*args, **keys): raise RuntimeError('crashed')\n\
                def __getattr__(name): return crash if name[0] != '_' else getattr(0, name)\n"
            .to_owned();
    }
    if regex_matches(r"^\s*export ", "m", text) {
        return format!("throw new Error('crashed');\n{text}");
    }
    "function crash() { throw new Error('crashed'); }\n\
     module.exports = new Proxy(crash, { get: () => crash });\n"
        .to_owned()
}
