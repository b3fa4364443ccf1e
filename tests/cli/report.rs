//! Reports, and users' text within them. `tools/test-page` drives the page in a browser.

mod pasted;
mod paths;

use rstest::rstest;

use crate::project::{Project, assert_has, case, source};

const MARKUP: &str = "a|b <img src=x> </script> [c](d) `e` ::error::f";

/// A project whose one case fails, with markup and control characters wherever they can be.
fn hostile() -> Project {
    let print = if cfg!(unix) { r"printf '\377\001\033[2J\n::warning::x <b>\n'; " } else { "" };
    let rest = "about = \"<i>\\u001b[2J\\n# x\"\nsource = 'javascript:alert(1)'\nfiles.a = \"```\\n\\u0000\"\nexpect = 2";
    let project = Project::with(case(MARKUP, &format!("{print}exit 3"), rest));
    project.run(&["record"]).code(1);
    project
}

#[rstest]
#[case(&["run"], 1)]
#[case(&["run", "--format", "json"], 1)]
#[case(&["run", "--format", "junit"], 1)]
#[case(&["run", "--format", "github"], 1)]
#[case(&["report", "records", "--format", "markdown"], 0)]
#[case(&["report", "records", "--format", "html"], 0)]
#[case(&["explain", MARKUP], 0)]
fn no_format_lets_a_control_character_through(#[case] args: &[&str], #[case] status: i32) {
    // Colour is forced so that nothing is stripped on the way out.
    let output = hostile()
        .command(args)
        .env("CLICOLOR_FORCE", "1")
        .assert()
        .code(status)
        .get_output()
        .stdout
        .clone();
    let text = String::from_utf8(output).unwrap();
    assert!(!text.contains(['\0', '\u{1}']) && !text.contains("\x1b[2J"), "{text:?}");
    assert!(text.contains("src=x"));
}

#[test]
fn junit_counts_only_passes_as_successes() {
    let project = hostile();
    let more = [
        case("pass", "exit 0", "expect = 0"),
        case("open", "exit 0", ""),
        case("skip", "exit 0", "needs = 'no-such-tool'"),
    ];
    project.write("matrix.toml", project.read("matrix.toml") + &more.concat());
    let xml = project.text(&["--format", "junit"], 1);
    let document = roxmltree::Document::parse(&xml).unwrap();
    let tests: Vec<_> =
        document.descendants().filter(|node| node.has_tag_name("testcase")).collect();
    let results: Vec<_> = tests
        .iter()
        .map(|test| test.first_element_child().map(|child| child.tag_name().name()))
        .collect();
    assert_eq!(results, [Some("failure"), None, Some("skipped"), Some("skipped")]);
    assert!(tests[0].attribute("name").unwrap().starts_with(MARKUP));
}

#[test]
fn github_gets_one_annotation_on_the_claims_line_and_a_summary() {
    let project = hostile();
    let summary = project.write("summary.md", "earlier\n");
    let output = project
        .command(&["--format", "github"])
        .env("GITHUB_STEP_SUMMARY", summary)
        .assert()
        .code(1);
    let output = String::from_utf8_lossy(&output.get_output().stdout);
    let lines: Vec<_> = output.lines().collect();
    assert!(lines[0].starts_with("::error file=matrix.toml,line=8,title=a|b "), "{output}");
    assert_has(lines[0], &["%3A%3Aerror%3A%3Af", "::expected 2 (matrix.toml:8), got 3%0A"]);
    assert_eq!(lines[1..], ["0 passed, 1 failed"]);
    assert_has(
        &project.read("summary.md"),
        &["earlier\n## exitproof: 0 passed, 1 failed", "| Case | Via |"],
    );
}

#[test]
fn markdown_escapes_markup() {
    let markdown = hostile().text(&["report", "records"], 0);
    let name = r"| [a\|b &lt;img src=x&gt; &lt;/script&gt; \[c\](d) \`e\` ::error::f](#ab-img-";
    assert_has(&markdown, &[name, "````text\n", "Source: javascript:alert(1)"]);
}

#[test]
fn html_keeps_markup_inside_its_data() {
    let project = hostile();
    project
        .run(&["report", "records", "--format", "html", "--out", "page.html"])
        .success()
        .stdout("");
    let page = project.read("page.html");
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(!page.contains("<img") && page.contains(r#""isLink":false"#));
}

#[test]
fn a_report_does_not_overwrite_its_record() {
    let project = Project::new();
    let record = std::fs::read_to_string(source("tests/data/format-1.json")).unwrap();
    project.write("a.json", &record);
    project.run(&["report", "a.json", "--out", "./a.json"]).code(2);
    assert_eq!(project.read("a.json"), record);
}
