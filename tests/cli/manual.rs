//! The `console` examples of the README and the manual, run as they stand.

use std::fs;

use crate::project::{Project, away_from_home, names, source};

#[test_with::executable(pwsh, node, jq)]
#[test]
fn examples_give_what_they_show() {
    let project = Project::new();
    let pages = names(&source("docs"))
        .into_iter()
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!("docs/{name}"));
    let pages = pages
        .chain(["README.md".to_owned()])
        .map(|page| fs::read_to_string(source(&page)).unwrap());
    let examples: String = pages.filter(|page| page.contains("```console")).collect();
    assert!(examples.matches("\n$ exitproof").count() >= 6);
    // Any build will do.
    let examples =
        ["5.2.15", "7.6.6"].iter().fold(examples, |text, version| text.replace(version, "[..]"));
    for name in names(&source("examples/leaky-guard/.claude")) {
        project.write(
            &format!("examples.in/.claude/{name}"),
            fs::read(source("examples/leaky-guard/.claude").join(name)).unwrap(),
        );
    }
    let workflow = ".github/workflows/ci.yml";
    project.write(
        &format!("examples.in/{workflow}"),
        fs::read(source("examples/leaky-workflow").join(workflow)).unwrap(),
    );
    let cases = trycmd::TestCases::new();
    for (name, value) in away_from_home() {
        cases.env(name, value);
    }
    cases
        .env("CLAUDE_CONFIG_DIR", "")
        .register_bin("exitproof", std::path::Path::new(crate::project::BINARY))
        .env("COLUMNS", "100")
        .env("EXITPROOF_SHELLS", "")
        .case(project.write("examples.md", examples));
}
