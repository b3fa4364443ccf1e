//! The kinds of loss that are only warnings, each beside the like loss that is an error.

use rstest::rstest;

use super::{findings, repository};

/// The level of the worst finding for line 7, the first of `text`, in a shell without `-e`.
fn level_of_first_line(text: &str) -> String {
    let text = text.replace('\n', "\n    ");
    let project =
        repository("ubuntu-latest", &format!("- run: |\n    {text}\n  shell: bash {{0}}"));
    let output = project.command(&["audit", "--format", "json"]).output().unwrap();
    let found = findings(&serde_json::from_slice(&output.stdout).unwrap());
    let own = found.iter().filter(|finding| finding.contains(" 7:"));
    own.filter_map(|finding| finding.split(' ').next()).min().unwrap_or("none").to_owned()
}

#[rstest]
#[case("xcrun simctl list devices\nmake", "warning")]
#[case("aws ec2 describe-images\nmake", "warning")]
#[case("make maintainer-clean\nmake", "warning")]
#[case("for i in 1 2; do crictl -r a.sock info && break; sleep 1; done", "warning")]
#[case("msbuild /version\nmake", "warning")]
#[case("cc --print-search-dirs\nmake", "warning")]
#[case("lister | sort", "warning")]
#[case("lister | sort >index", "error")]
#[case("./gradlew clean\nmake", "warning")]
#[case("./gradlew clean assemble\nmake", "error")]
#[case("make clean all\nmake", "error")]
#[case("brew install watch\necho done", "error")]
#[case("cargo test list\nmake", "error")]
#[case("fetch-deps --list deps.txt\nmake", "error")]
fn a_query_is_known_by_its_verbs_and_options(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("cp build/app dist\nmake", "warning")]
#[case("$SED -e s/a/b/ in >out\nmake", "warning")]
#[case("apt-get update && apt-get install -y cc\nmake", "warning")]
#[case("python3 -m pip install --upgrade pip\npip install six", "warning")]
#[case("curl -f \"$KEY\" | sudo tee /etc/apt/keyrings/a.asc", "warning")]
#[case("tuner 2>/dev/null\nmake", "warning")]
#[case("pytest 2>/dev/null\nmake", "error")]
#[case("$TEST\nmake", "error")]
#[case("for i in 1 2; do apt-get update && break; sleep 1; done", "error")]
fn a_chore_is_a_warning_unless_the_text_tries_to_check_it(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("npm ci\nnpm test", "warning")]
#[case("pip install -r needs.txt\npython tools/docs.py", "warning")]
#[case("cmake -DA=1 ..\nninja", "warning")]
#[case("dotnet tool install --global wix\nwix extension add ui", "warning")]
#[case("git clone https://a.invalid/lib.git\n./merge lib", "warning")]
#[case("unzip kit.zip\nkit/setup", "warning")]
#[case("cargo fetch\ncargo --config a.toml clippy", "warning")]
#[case("python3 -m venv box\nbox/bin/pip install six", "warning")]
#[case("npm ci\nnpm test || true", "error")]
#[case("conda install six python=3\npython -m pip install .", "error")]
#[case("brew install a\nbrew install b", "error")]
#[case("rustup default 1.70\ncargo test", "error")]
fn set_up_is_a_warning_if_the_work_after_it_would_fail(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("cmake --build out\nctest", "warning")]
#[case("make -j 4\nctest", "warning")]
#[case("bazel build //...\nbazel test //...", "warning")]
#[case("cargo build --release -v\ncargo test --release", "warning")]
#[case("cmake --build out\nctest\necho done", "error")]
#[case("cmake --build out --target docs\nctest", "error")]
#[case("make docs\nctest", "error")]
#[case("cmake --build out\nout/bin/unit", "warning")]
#[case("cmake --build out\nci/notify.py", "error")]
#[case("cargo build --no-default-features\ncargo test", "error")]
fn a_build_is_a_warning_if_a_checked_call_needs_all_of_it(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("curl -fO https://a.invalid/get.run\nsh get.run", "warning")]
#[case("wget \"$URL\"\nunzip \"$NAME\"", "warning")]
#[case("render -o page.html\n./minify page.html", "warning")]
#[case("render >got\ncmp got wanted", "warning")]
#[case("render >got\n./send got", "error")]
#[case("render -o page.html\nrender --dark -o page.html", "error")]
#[case("curl -fO https://a.invalid/data.bin\nmake", "warning")]
#[case("curl -fO https://a.invalid/data.bin\necho done", "error")]
#[case("pytest -o report.xml\n./send report.xml", "error")]
#[case("curl -fT app.zip \"$URL\"\nunzip app.zip", "error")]
fn a_product_that_a_later_call_needs_is_missed_there(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("render | diff - wanted", "warning")]
#[case("noise | squeeze | squeeze -t", "warning")]
#[case("lister | while read -r name; do echo \"$name\"; done", "warning")]
#[case("curl -f \"$URL\" | $SUDO tar -xz", "none")]
#[case("render | gzip >page.gz", "error")]
#[case("render | grep -v noise | grep -v chatter", "error")]
#[case("go test ./... | grep ok | cat", "error")]
fn output_that_is_taken_for_data_is_a_warning(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case::by_hand("tools/a.sh", "render", "make", "warning")]
#[case::build("tools/a.sh", "cargo build", "make", "warning")]
#[case::tests("tools/a.sh", "cargo test", "make", "error")]
#[case::after_a_failure("tools/a.sh", "render", "tools/a.sh\n  if: failure()", "warning")]
#[case::called("tools/a.sh", "render", "tools/a.sh", "error")]
#[case::named("tools/a.sh", "render", "builder --before tools/a.sh", "error")]
#[case::beside_ci("ci/a.sh", "render", "make", "error")]
#[case::copied("gradlew", "render", "./gradlew", "warning")]
fn a_script_that_ci_never_runs_has_errors_only_for_its_checks(
    #[case] path: &str,
    #[case] line: &str,
    #[case] step: &str,
    #[case] level: &str,
) {
    let project = repository("ubuntu-latest", &format!("- run: {step}"));
    project.write(path, format!("#!/bin/bash\n{line}\necho done\n"));
    assert_eq!(
        project.json(&["audit"], i32::from(level == "error"))["findings"][0]["level"],
        level
    );
    // With no CI in view, nothing says that it is run by hand.
    project.run(&["audit", path]).code(i32::from(path != "gradlew"));
}

#[rstest]
#[case("docs-clean", "warning")]
#[case("docs", "error")]
fn a_target_is_idle_by_its_last_word_too(#[case] target: &str, #[case] level: &str) {
    let project = repository("ubuntu-latest", "- run: make");
    project.write("Makefile", format!("{target}:\n\trender; echo done\n"));
    assert_eq!(
        project.json(&["audit"], i32::from(level == "error"))["findings"][0]["level"],
        level
    );
}

#[rstest]
#[case("pytest >log || true\nif grep -q FAILED log; then exit 1; fi", "error")]
#[case("render >log || true\nif grep -q error log; then exit 1; fi", "warning")]
#[case("pytest >log || true\ngrep FAILED log && exit 1\ngrep -q passed log", "warning")]
#[case("render >log || true\ngrep -q done log", "none")]
fn a_crash_that_the_search_of_a_log_misses_is_reported(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case::its_function("unpack a", "unpack() { tar xf $1 || exit; }", "warning")]
#[case::a_program("unpack a", "true", "error")]
#[case::its_option("make", "set -eu", "warning")]
#[case::another_option("make", "set -u # and no set -e", "error")]
#[case::its_pipefail("set -e; make | cat", "set -euo pipefail", "warning")]
#[case::no_pipefail("set -e; make | cat", "set -e", "error")]
fn a_sourced_library_may_catch_the_failure(
    #[case] line: &str,
    #[case] library: &str,
    #[case] level: &str,
) {
    let project = repository("ubuntu-latest", "- run: ci/a.sh");
    project.write("ci/lib.sh", library);
    project.write("ci/a.sh", format!("#!/bin/bash\n. ci/lib.sh\n{line}\necho done\n"));
    assert_eq!(
        project.json(&["audit"], i32::from(level == "error"))["findings"][0]["level"],
        level
    );
}

#[rstest]
#[case("render_all\n. lib.sh", "error")]
#[case(". venv/bin/activate; render_all\nmake", "error")]
fn only_a_library_that_came_before_counts(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[test]
fn a_file_of_terminal_colours_is_no_script() {
    let project = repository("ubuntu-latest", "- run: make");
    project.write("Makefile", "all:\n\t\x1b[38;2;242m make\x1b[0;1m\n");
    assert!(findings(&project.json(&["audit"], 0)).is_empty());
}

#[test]
fn a_generated_script_has_no_errors() {
    let project = repository("ubuntu-latest", "- run: ./configure");
    project.write("configure", "#!/bin/sh\n# Generated by a tool.\nmake\necho done\n");
    assert_eq!(findings(&project.json(&["audit"], 0)), ["warning no-errexit 3:make"]);
}

#[rstest]
#[case("if ! pytest >log; then grep -q FAILED log && exit 1; fi; true")]
#[case("rc=0; pytest >log || rc=$?\nif [ $rc != 0 ] && grep -q FAILED log; then exit 1; fi")]
#[case("pytest >log || ! grep -q FAILED log")]
#[case("pytest >log || true\nif [ $(grep -c FAILED log) -gt 0 ]; then exit 1; fi")]
#[case("pytest >log || true\nn=$(grep -c FAILED log)\nif [ $n -gt 0 ]; then exit 1; fi")]
#[case("flake8 >log || true\n[ -s log ] && exit 1\ntrue")]
#[case("out=$(flake8 || true)\ntest -z \"$out\"")]
#[case("out=$(pytest) || true\nif [[ $out == *FAILED* ]]; then exit 1; fi")]
#[case("out=$(pytest) || true\ncase $out in *FAILED*) exit 1;; esac")]
#[case("pytest --junitxml=a.xml || true\nif grep -q failure a.xml; then exit 1; fi")]
#[case("pytest | grep -c FAILED | grep -q '^0$'")]
fn every_way_to_judge_work_by_its_output_alone_is_an_error(#[case] text: &str) {
    assert_eq!(level_of_first_line(text), "error");
}

#[rstest]
#[case("pytest >log || { grep FAILED log; exit 1; }")]
#[case("out=$(pytest) || true\nif [ -n \"$out\" ]; then echo \"$out\"; fi")]
#[case("out=$(pytest) || true\nif [ -z \"$out\" ]; then exit 1; fi")]
fn a_failure_that_is_checked_or_handled_is_no_finding(#[case] text: &str) {
    assert_eq!(level_of_first_line(text), "none");
}

#[rstest]
#[case("go test | grep -E '^(ok|FAIL)'", "error")]
#[case("make | grep -i 'warning\\|error'", "error")]
#[case("pytest | grep --line-buffered .", "error")]
#[case("pytest | grep 'all passed'", "none")]
#[case("tester bad-input | grep -qE 'error|usage'", "none")]
fn a_search_that_lets_failures_through_checks_nothing(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("pytest; rc=$?\nmypy; rc=$?\nexit $rc", "error")]
#[case("(pytest || rc=1)\nexit $rc", "error")]
#[case("pytest; rc=$?\necho $rc\nexit 0", "warning")]
#[case("pytest; rc=$?\necho rc=$rc >>$GITHUB_OUTPUT\nmake || exit 1", "warning")]
#[case("pytest\nif [ $? != 0 ]; then echo again; tox || exit 1; fi\ntrue", "warning")]
#[case("pytest || docker compose logs", "error")]
#[case("ctest || cat last.log", "error")]
#[case("pytest || echo 'known to fail'", "warning")]
fn a_test_that_the_text_means_to_fail_by_is_an_error(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("script/test | cat", "error")]
#[case("/usr/bin/test -f a | cat", "none")]
#[case("until pytest || [ $((n += 1)) -ge 3 ]; do sleep 1; done", "error")]
#[case("ctest -V | cat", "error")]
#[case("./gradlew test --info | cat", "error")]
#[case("cargo -V | cat", "none")]
#[case("go build app\nmv app dist", "warning")]
#[case("go build app\nmv other dist", "error")]
#[case("cl app.c\n./app.exe", "warning")]
#[case("cl app.c\n./other.exe", "error")]
#[case("cc -o app a.c\n./app || true", "error")]
#[case("packer build --output-dir out\ninstaller ./out", "warning")]
#[case("pytest -o out\ninstaller ./out", "error")]
#[case("py -3.12 -m pip install six\npy -3.12 get.py", "warning")]
#[case("kit/bootstrap-vcpkg.sh\nkit/vcpkg integrate", "warning")]
#[case("sha256sum -c a && curl -o a.asc $URL; gpg --verify a.asc", "warning")]
#[case("sha256sum -c a && curl -o a.asc $URL; gpg --verify b.asc", "error")]
#[case("sha256sum -c a && curl -o a.asc $URL && gpg --verify a.asc; make", "error")]
#[case(". absent/lib.sh; fetch a\nmake", "warning")]
#[case(". absent/lib.sh; pytest\nmake", "error")]
#[case("docker build -t app .\ndocker run app", "warning")]
#[case("docker build -t app .\ndocker run other", "error")]
#[case("docker build -t app .\ndocker build -t app b", "error")]
#[case("make all.c\ncc all.c", "warning")]
#[case("make test\ncc test", "error")]
#[case("make tests.xml\n./send tests.xml", "error")]
#[case("pip wheel . --wheel-dir out/\nw=$(echo out/*.whl)\nretag $w", "warning")]
#[case("aclocal\n./configure", "warning")]
#[case("clang -arch arm64 --print-supported-cpus\nmake", "warning")]
#[case("vault init\nvault store", "warning")]
fn a_build_or_a_test_is_told_from_its_likes(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[test_with::executable(pwsh)]
#[test]
fn powershell_code_that_throws_needs_no_exit_code() {
    let steps = ["& ./a.ps1", "& ./b.ps1", "pwsh -File ./a.ps1", "& $action"];
    let steps = steps.map(|call| format!("- run: '{call}; make'"));
    let project = repository("windows-latest", &steps.join("\n"));
    project.write("a.ps1", "if ($args) { throw 'no' }");
    project.write("b.ps1", "if ($args) { throw 'no' }; exit $code");
    let found = findings(&project.json(&["audit"], 1));
    let levels = found.iter().map(|finding| finding.split(' ').next().unwrap());
    assert_eq!(Vec::from_iter(levels), ["warning", "error", "error", "warning"], "{found:?}");
}

#[test_with::executable(pwsh)]
#[test]
fn a_returned_verdict_that_other_output_spoils_is_an_error() {
    let text = "function f { 'testing'; pytest; return ($LASTEXITCODE -eq 0) }; \
                if (-not (f)) { exit 1 }; mypy";
    let project = repository("windows-latest", &format!("- run: |\n    {text}"));
    assert_eq!(findings(&project.json(&["audit"], 1)), ["error return-is-output 7:pytest"]);
}

#[rstest]
#[case("./download-data.sh\npytest", "warning")]
#[case("./download-data.sh\n./download-more.sh", "error")]
#[case("git clone \"$URL\"\ngit checkout v1", "warning")]
#[case("./setup.exe\nsdk=$(ls /opt/sdk)\nif [ -z \"$sdk\" ]; then exit 1; fi", "warning")]
#[case("./app --bad; if [ $? -eq 0 ]; then false; fi", "warning")]
#[case("wget https://a.invalid/a.data\npython train.py", "warning")]
#[case("set -e; curl -f https://sh.rustup.invalid | sh\nrustup default 1.70", "warning")]
#[case("set -e; curl -f https://a.invalid/setup | bash\nmake", "error")]
#[case("go run make.go app\nmv app app-linux", "warning")]
#[case("render >out\nif grep -q bad out; then note; fi", "warning")]
#[case("make\nif [ ! -f app ]; then exit 1; fi", "warning")]
#[case("make test\nif [ ! -f report ]; then exit 1; fi", "error")]
#[case("make\nif [ ! -f app ]; then echo none; fi\necho", "error")]
#[case("pip install six\n[ -d six ] || ./from-source.sh", "warning")]
#[case("fetch &\n[ -d six ] || ./from-source.sh\nwait", "error")]
#[case("pytest\n[ -d six ] || ./from-source.sh", "error")]
fn a_loss_is_a_warning_if_the_step_looks_at_the_result(#[case] text: &str, #[case] level: &str) {
    assert_eq!(level_of_first_line(text), level);
}

#[rstest]
#[case("sh -e \"$file\"", "warning")]
#[case("sh \"$file\"", "error")]
fn a_script_may_get_errexit_from_a_loop_over_its_folder(#[case] start: &str, #[case] level: &str) {
    let project =
        repository("ubuntu-latest", &format!("- run: for file in unit/*; do {start}; done"));
    project.write("unit/a.sh", "#!/bin/sh\npytest\nother\n");
    let report = project.json(&["audit"], i32::from(level == "error"));
    assert_eq!(findings(&report), [format!("{level} no-errexit 2:pytest")]);
}

#[test]
fn a_script_may_get_errexit_from_another_that_sources_it() {
    let project = repository("ubuntu-latest", "- run: make");
    project.write("ci/lib.sh", "#!/bin/sh\npytest\nother\n");
    project.run(&["audit"]).code(1);
    project.write("ci/run.sh", "#!/bin/sh\nset -eu\n. ci/lib.sh\n");
    assert_eq!(findings(&project.json(&["audit"], 0)), ["warning no-errexit 2:pytest"]);
}
