//! Matrices as people type and save them.

use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, SHELL, assert_has, saved_as};

/// The message for a matrix that must be refused before anything runs.
fn refusal(project: &Project) -> String {
    let refused = project.run(&[]).code(2).stdout("");
    String::from_utf8_lossy(&refused.get_output().stderr).into_owned()
}

#[rstest]
#[case::key("expcet = 2", 4, &["`expcet`", "did you mean `expect`?"])]
#[case::key_in_capitals("Expect = 2", 4, &["did you mean `expect`?"])]
#[case::key_of_a_rule("expect = [\n{ code = 2 },\n{ shel = 'bash', code = 2 }]", 6, &["`shel`", "`shell`?"])]
#[case::shell("shells = [\n'zsh',\n'bsh']", 6, &["unknown shell `bsh`", "did you mean `bash`?"])]
#[case::shell_of_a_rule("expect = [{ shell = 'pwhs', code = 1 }]", 4, &["`pwhs`", "`pwsh`?"])]
#[case::dialect("expect = [{ dialect = 'psoix', code = 1 }]", 4, &["`posix`?"])]
#[case::via("via = 'comand'", 4, &["unknown via `comand`", "`command`?"])]
#[case::os("os = 'widnows'", 4, &["`windows`?"])]
#[case::cure("cure = 'b'", 4, &["unknown cure `b`"])]
#[case::duplicate("[[case]]\nid = 'a'\nrun = ''", 5, &["duplicate id `a`", "matrix.toml:2"])]
#[case::parent_folder("files.'../x' = ''", 4, &["`../x` leaves the cell's folder"])]
#[case::absolute_path("files.'/x' = ''", 4, &["leaves the cell's folder"])]
#[case::drive(r"files.'C:\x' = ''", 4, &["leaves the cell's folder"])]
#[case::stub_outside(r"stubs.'..\x' = 1", 4, &["leaves the cell's folder"])]
#[case::file_to_copy("copy = 'none.sh'", 4, &["cannot copy none.sh"])]
#[case::code("expect = 'two'", 4, &["`two` is not an exit code"])]
#[case::code_too_wide("expect = 4294967296", 4, &["32-bit"])]
#[case::rule_without_claim("expect = [{ shell = 'bash' }]", 4, &["exactly one of"])]
#[case::version("expect = [{ version = 5.1, code = 1 }]", 4, &["put it in quotes"])]
#[case::empty_list("shells = []", 4, &["an empty list"])]
#[case::empty_claim("stdout.has = ''", 2, &["checks nothing"])]
#[case::no_cell("shells = 'bash'\nvia = 'encoded'", 2, &["has no cell"])]
#[case::timeout("timeout = 0", 4, &["between 0 and"])]
#[case::windows_path(r#"about = "C:\Users\me""#, 4, &["single quotes"])]
#[case::windows_path_that_parses("[[case]]\nid = 'b'\nrun = \"& .\\test.ps1\"", 6, &[r"the `\t` in `.\test`", "single quotes"])]
#[case::hook_event("[[hook]]\nid = 'b'\nevent = 'Stpo'\nhandlers = [{}]\nexpect = 'block'", 5, &["`Stop`?"])]
#[case::override_of_nothing("[[override]]\nid = 'b'\nexpect = 1", 5, &["unknown case `b`"])]
fn a_mistake_is_named_with_its_line(
    #[case] rest: &str,
    #[case] line: usize,
    #[case] parts: &[&str],
) {
    let message = refusal(&Project::with(format!("[[case]]\nid = 'a'\nrun = 'exit 0'\n{rest}\n")));
    assert_has(&message, &[&[format!("matrix.toml:{line}\n").as_str()], parts].concat());
}

#[rstest]
#[case::cycle("include = ['matrix.toml']", "include cycle")]
#[case::missing("include = ['none.toml']", "cannot read none.toml")]
#[case::in_the_included_file("[[case]]\nid = 1", "more.toml:2")]
#[case::later_format("format = 2", "unknown matrix format 2")]
fn an_invalid_include_is_refused(#[case] included: &str, #[case] part: &str) {
    let project = Project::with("include = ['more.toml']");
    project.write("more.toml", included);
    assert_has(&refusal(&project), &[part]);
}

#[test]
fn a_large_matrix_is_read_whole_and_keeps_its_line_numbers() {
    let text = format!("'''\n{}'''", "[[case]]\n".repeat(96));
    let cases: String =
        (0..900).map(|id| format!("[[case]]\nid = '{id}'\nrun = {text}\n")).collect();
    Project::with(&cases).run(&["explain", "899"]).success().stdout(contains("matrix.toml:89902"));
    assert_has(&refusal(&Project::with(cases + "expcet = 1")), &["matrix.toml:90001"]);
}

#[test]
fn limits_are_refused_by_name() {
    let project = Project::with("include = ['0.toml']");
    for depth in 0..20 {
        project.write(&format!("{depth}.toml"), format!("include = ['{}.toml']", depth + 1));
    }
    assert_has(&refusal(&project), &["deeper than the limit of 16"]);
    std::fs::File::create(project.path("matrix.toml")).unwrap().set_len(65 << 20).unwrap();
    assert_has(&refusal(&project), &["limit of 64 MiB"]);
}

#[rstest]
#[case::ansi(b"# caf\xe9\n".to_vec())]
#[case::utf_16_without_a_mark(saved_as("utf-16le", "# a\n")[2..].to_vec())]
fn an_ambiguous_encoding_is_refused(#[case] bytes: Vec<u8>) {
    assert_has(&refusal(&Project::with(bytes)), &["not UTF-8", "matrix.toml:1"]);
}

#[rstest]
fn a_saved_matrix_gives_the_same_record(
    #[values("crlf", "bom", "utf-16le", "utf-16be")] form: &str,
) {
    let matrix = format!(
        "[[case]]\nid = '한글 id'\nshells = '{}'\nvia = 'file'\nrun = '''\necho '한글'\nexit 3\n'''\nfiles.'폴더 1/a b' = '''\nx\n'''\nexpect = 3\n",
        *SHELL
    );
    let (clean, saved) = (Project::with(&matrix), Project::with(saved_as(form, &matrix)));
    assert_eq!(saved.cell(0), clean.cell(0));
}

#[test]
fn names_and_codes_may_be_spelt_as_people_do() {
    let shell = format!("{}.EXE", SHELL.to_uppercase());
    let matrix = format!(
        "[[case]]\nid = 'a'\nshells = ['{shell}']\nvia = '-Command'\nrun = 'exit 2'\nexpect = '2'"
    );
    Project::with(matrix)
        .run(&["--shell", &shell, "--via", "-c"])
        .success()
        .stdout(contains("1 passed"));
}
