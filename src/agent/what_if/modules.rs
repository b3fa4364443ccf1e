//! The files that an import in Python or JavaScript may name.

use std::sync::LazyLock;

use regex_lite::Regex;

static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^\s*(?:from +\.?([\w.]*) +)?import +\(?\s*([\w., ]+)";
    Regex::new(pattern).expect("the pattern is valid")
});

static JAVASCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"\b(?:require|import|from)[ (]+["'](\.\.?/[^"']+)["']"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Paths from the folder of the script `text`. Most do not exist.
pub fn files(text: &str) -> Vec<String> {
    let mut files = Vec::new();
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
