use std::fs;

use proptest::prelude::*;
use rstest::rstest;

use crate::matrix::Matrix;
use crate::matrix::source::{Origin, Source};
use crate::plan::selection::Selection;
use crate::plan::{Plan, PlannedCell};

const FILES: [&str; 11] = [
    "guard.py",
    "guard.js",
    "my guard.ps1",
    "gate.cmd",
    "check.sh",
    "rules.toml",
    "log",
    "make",
    "docs/index.md",
    "tools/lint.sh",
    "tools/given.sh",
];

/// What the cells of `matrix` lack.
fn lacking(matrix: &Matrix) -> Vec<String> {
    let plan = Plan::new(matrix, &Selection::default()).unwrap();
    let cells = plan.cells.iter().filter_map(|cell| match cell {
        PlannedCell::Case(cell) => Some(*cell),
        PlannedCell::Hook(_) => None,
    });
    cells.flat_map(|cell| super::find(matrix, cell, &|name| name == "make")).collect()
}

fn lacking_in(text: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for path in FILES.map(|path| folder.path().join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    let matrix = format!(
        "[[case]]\nid = 'a'\nshells = 'bash'\nrun = {}\ncopy = 'tools/given.sh'\n\
         stubs = {{ pytest = 1, './check.sh' = 1 }}",
        serde_json::Value::from(text)
    );
    let source = Source::new(Origin::Disk(folder.path().join("matrix.toml")), matrix);
    lacking(&Matrix::from_source(source).unwrap())
}

#[rstest]
#[case("python3 guard.py", "guard.py")]
#[case("python3 -u ./guard.py || exit 2", "guard.py")]
#[case("python3 \"$PWD/guard.py\"", "guard.py")]
#[case("python3 \"${PWD}/guard.py\"", "guard.py")]
#[case("python3 ${PWD}/guard.py", "guard.py")]
#[case("python3 \"$(pwd)/guard.py\"", "guard.py")]
#[case("python3 $(pwd)/guard.py", "guard.py")]
#[case("python3 -m guard", "guard.py")]
#[case("python3 <guard.py", "guard.py")]
#[case("python3 \\\n  guard.py", "guard.py")]
#[case("node guard", "guard.js")]
#[case("node -e \"require('./guard.js')\"", "guard.js")]
#[case("bash -c 'cat log; true'", "log")]
#[case("bash -c 'X=1 python3 guard.py'", "guard.py")]
#[case("echo \"got $(python3 guard.py)\"", "guard.py")]
#[case("echo x | python3 guard.py > log", "guard.py")]
#[case("if ! tools/lint.sh; then exit 2; fi", "tools/lint.sh")]
#[case("cd tools && sh lint.sh", "tools/lint.sh")]
#[case("cd docs", "docs")]
#[case("(cd tools && sh given.sh); python3 guard.py", "guard.py")]
#[case("pushd /srv; popd; python3 guard.py", "guard.py")]
#[case("cd \"$PWD\"; python3 guard.py", "guard.py")]
#[case("grep -q x docs/*.md", "docs")]
#[case("lint --config=rules.toml", "rules.toml")]
#[case("G=guard.py; python3 $G", "guard.py")]
#[case("sh make", "make")]
#[case("cat log; echo x > log", "log")]
#[case(r"pwsh my\ guard.ps1", "my guard.ps1")]
#[case(r"& '.\my guard.ps1'", "my guard.ps1")]
#[case(r"& '.\my guard'", "my guard.ps1")]
#[case(r#"& "$PSScriptRoot\my guard.ps1""#, "my guard.ps1")]
#[case(r"$out = python .\guard.py", "guard.py")]
#[case(r"Start-Process python -ArgumentList '-u','guard.py'", "guard.py")]
#[case(r"call %~dp0gate.cmd", "gate.cmd")]
#[case("@gate.cmd", "gate.cmd")]
#[case(r"^sh tools\lint.sh", "tools/lint.sh")]
fn a_file_that_is_read_is_found(#[case] text: &str, #[case] path: &str) {
    assert_eq!(lacking_in(text), [path]);
}

#[rstest]
#[case("lint > log; cat log")]
#[case("lint 2>>log")]
#[case("lint &> ./log")]
#[case("lint | tee -a log && grep x log")]
#[case("lint | Out-File -FilePath log")]
#[case("lint -o log")]
#[case("lint --output=log")]
#[case("LOG=log; lint > $LOG")]
#[case("cp tools/given.sh guard.py; python3 guard.py")]
#[case("mkdir docs; cd docs")]
#[case("cargo doc && make docs")]
#[case("make; env make")]
#[case("./check.sh rules.toml; sh check.sh")]
#[case("timeout 5 pytest guard.py")]
#[case("exitwith 2 --out guard.py")]
#[case("echo see guard.py # and rules.toml")]
#[case("git commit -m 'mend guard.py'")]
#[case("cat <<'END'\nsee guard.py\nEND")]
#[case("cd tools; sh given.sh; ls . .. ./ ../ / /log")]
#[case("python3 nowhere.py")]
#[case("cd /srv/project && python3 guard.py")]
#[case("cd \"$PROJECT\" && python3 guard.py")]
fn anything_else_is_not(#[case] text: &str) {
    assert_eq!(lacking_in(text), [""; 0]);
}

#[test]
fn the_catalogue_lacks_nothing_when_run_from_its_own_folder() {
    let matrix = Matrix::load(Some("matrix.toml".as_ref())).unwrap();
    assert_eq!(lacking(&matrix), [""; 0]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_text_before_a_new_line_hides_a_file(junk in r#"[ab한 $%{}()<>|&;=*,.\\^#-]{0,24}"#) {
        let found = lacking_in(&format!("{junk} x\npython3 guard.py"));
        // An unclosed `${` takes the rest of the text for a variable's name, as a shell would.
        prop_assume!(!junk.contains("${"));
        prop_assert_eq!(found, ["guard.py"]);
    }
}
