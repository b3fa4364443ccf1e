//! Which files' hooks run: the user's, the project's, the administrator's and those of plugins.

use rstest::rstest;
use serde_json::{Value, json};

use super::build::{hooks, offline, session, write};
use crate::project::{Project, assert_has};

const USER: &str = "../home/.claude/settings.json";
const SHARED: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const MANAGED: &str = "../managed/managed-settings.json";
const INSTALLS: &str = "../home/.claude/plugins/installed_plugins.json";
const MARKETS: &str = "../home/.claude/plugins/known_marketplaces.json";
const MANIFEST: &str = "../home/.claude/plugins/cache/m/g/1/.claude-plugin/plugin.json";
const PLUGIN: &str = "../home/.claude/plugins/cache/m/g/1/hooks/hooks.json";
const EXTRA: &str = "../home/.claude/plugins/cache/m/g/1/extra.json";

const ON: &str = r#""enabledPlugins": {"g@m": true}"#;
const OFF: &str = r#""disableAllHooks": true"#;

/// Files with the keys of each, in which `GUARD` is a hook that blocks. Then the first build that
/// gives the other verdict, if there is one, and the verdict before it.
type Row = (&'static [(&'static str, &'static str)], Option<&'static str>, &'static str);

#[rustfmt::skip]
const ROWS: &[Row] = &[
    (&[(USER, "GUARD")], None, "block"),
    (&[(USER, r#"GUARD, "verbose": 1"#)], None, "allow"),
    (&[(USER, OFF), (SHARED, "GUARD")], None, "allow"),
    (&[(USER, "GUARD"), (LOCAL, OFF)], None, "allow"),
    (&[(USER, r#""disableAllHooks": true, "verbose": 1"#), (SHARED, "GUARD")], None, "block"),
    (&[(USER, OFF), (SHARED, r#"GUARD, "disableAllHooks": false"#)], Some("2.1.358"), "block"),
    (&[(USER, OFF), (LOCAL, r#"GUARD, "disableAllHooks": false"#)], None, "block"),
    (&[(SHARED, r#"GUARD, "allowManagedHooksOnly": true"#)], None, "block"),
    (&[(SHARED, r#"GUARD, "showTurnDuration": "false""#)], None, "allow"),
    (&[(SHARED, r#"GUARD, "allowedMarketplaces": 1"#)], None, "allow"),
    (&[(SHARED, r#"GUARD, "env": {"PreToolUse": "x"}"#)], None, "block"),
    (&[(SHARED, r#"GUARD, "old": {"a": [{"hooks": [{}]}]}"#)], None, "allow"),
    (&[(PLUGIN, "GUARD")], None, "allow"),
    (&[(PLUGIN, "GUARD"), (USER, ON)], None, "block"),
    (&[(PLUGIN, "GUARD"), (SHARED, ON)], None, "block"),
    (&[(PLUGIN, "GUARD"), (USER, ON), (SHARED, r#""enabledPlugins": {"g@m": false}"#)], None, "allow"),
    (&[(PLUGIN, "GUARD"), (USER, ON), (SHARED, OFF)], None, "allow"),
    (&[(PLUGIN, "GUARD"), (USER, ON), (MARKETS, "")], None, "allow"),
    (&[(PLUGIN, "GUARD"), (USER, ON), (INSTALLS, r#""version": 2, "plugins": {}"#)], None, "allow"),
    (&[(PLUGIN, r#"GUARD, "disableAllHooks": true, "verbose": 1"#), (USER, ON)], None, "block"),
    (&[(PLUGIN, r#"GUARD, "description": 1"#), (USER, ON)], None, "allow"),
    (&[(MANIFEST, r#"GUARD, "name": "g""#), (USER, ON)], None, "block"),
    (&[(MANIFEST, r#""name": "g", "hooks": "./extra.json""#), (EXTRA, "GUARD"), (USER, ON)], None, "block"),
    (&[(MANIFEST, r#""name": "g", "hooks": "extra.json""#), (PLUGIN, "GUARD"), (USER, ON)], None, "allow"),
    (&[(MANIFEST, r#""name": "g", "author": "me""#), (PLUGIN, "GUARD"), (USER, ON)], Some("2.1.358"), "allow"),
];

/// Builds 2.1.281 and 2.1.358 did this. They read it only from `/etc`, which no test may write.
#[rustfmt::skip]
const MANAGED_ROWS: &[Row] = &[
    (&[(MANAGED, "GUARD"), (SHARED, OFF)], None, "block"),
    (&[(MANAGED, r#"GUARD, "verbose": 3"#)], None, "block"),
    (&[(MANAGED, r#"GUARD, "disableAllHooks": true"#)], None, "allow"),
    (&[(MANAGED, r#""disableAllHooks": false"#), (SHARED, r#"GUARD, "disableAllHooks": true"#)], None, "block"),
    (&[("../managed/managed-settings.d/a.json", "GUARD")], None, "block"),
    (&[(MANAGED, r#""allowManagedHooksOnly": "true""#), (SHARED, "GUARD")], None, "allow"),
    (&[(MANAGED, r#""allowManagedHooksOnly": true"#), (PLUGIN, "GUARD"), (USER, ON)], None, "allow"),
    (&[(MANAGED, r#""allowManagedHooksOnly": true, "enabledPlugins": {"g@m": true}"#), (PLUGIN, "GUARD")], None, "block"),
    (&[(MANAGED, r#""strictPluginOnlyCustomization": ["hooks"]"#), (SHARED, "GUARD")], None, "allow"),
    (&[(MANAGED, r#""strictPluginOnlyCustomization": true"#), (PLUGIN, "GUARD"), (USER, ON)], None, "block"),
];

/// A project whose user has installed the plugin `g@m`, with `files` on top.
fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write(SHARED, "{}");
    project.write(MANIFEST, r#"{"name": "g"}"#);
    let plugins = project.path("../home/.claude/plugins").canonicalize().unwrap();
    let save = |file: &str, json: Value| project.write(file, json.to_string());
    let install =
        json!({ "scope": "user", "installPath": plugins.join("cache/m/g/1"), "version": "1" });
    save(INSTALLS, json!({ "version": 2, "plugins": { "g@m": [install] } }));
    let market = json!({
        "source": { "source": "github", "repo": "example/m" },
        "installLocation": plugins.join("marketplaces/m"),
        "lastUpdated": "2026-01-01T00:00:00Z",
    });
    save(MARKETS, json!({ "m": market }));
    save(
        "../home/.claude/plugins/marketplaces/m/.claude-plugin/marketplace.json",
        json!({ "name": "m", "owner": { "name": "o" }, "plugins": [{ "name": "g", "source": "./g" }] }),
    );
    let guard = format!(r#""hooks": {}"#, hooks("PreToolUse", &["exit 2"])["hooks"]);
    for (file, keys) in files {
        project.write(file, format!("{{{}}}", keys.replace("GUARD", &guard)));
    }
    project
}

fn check(rows: &[Row], version: &str, blocks: impl Fn(&Project) -> bool) {
    let is_wrong = |(files, turns, verdict): &&Row| {
        let has_turned = turns.is_some_and(|first| version >= first);
        blocks(&project(files)) != ((*verdict == "block") != has_turned)
    };
    assert_eq!(Vec::from_iter(rows.iter().filter(is_wrong)), Vec::<&Row>::new());
}

#[rstest]
fn hook_says_what_the_builds_did(#[values("2.1.281", "2.1.358")] version: &str) {
    check(&[ROWS, MANAGED_ROWS].concat(), version, |project| {
        offline(project, version, &["--tool=Write"])["verdict"] == "block"
    });
}

#[rstest]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.281")]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.303")]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.309")]
#[test_with::env(EXITPROOF_HOSTS)]
#[case("2.1.358")]
fn the_build_still_does(#[case] version: &str) {
    check(ROWS, version, |project| {
        let args = ["--permission-mode=acceptEdits"];
        let session = session(project, version, &args, &["go"], &[write(project, "out.txt")]);
        assert_eq!(session.turns, 2, "{}", session.said);
        !project.path("out.txt").exists()
    });
}

#[test]
fn the_file_that_switches_a_guard_off_is_named_and_a_row_does_not_read_it() {
    let project = project(&[(USER, OFF), (SHARED, "GUARD")]);
    let notes = offline(&project, "2.1.358", &["--tool=Write"])["notes"].to_string();
    assert_has(&notes, &["home/.claude/settings.json: `disableAllHooks` switches off 1 hook"]);
    let row =
        format!("[[hook]]\nid = 'a'\nsettings = '{SHARED}'\ntool = 'Write'\nexpect = 'block'");
    project.write("matrix.toml", row);
    let user = project.path("../home/.claude");
    project.command(&["run"]).env("CLAUDE_CONFIG_DIR", &user).assert().success();
    let ask = ["hook", "--tool=Write", "--expect=block"];
    project.command(&ask).env("CLAUDE_CONFIG_DIR", &user).assert().code(1);
}

#[rstest]
#[case::named(&["--settings=hooks/hooks.json"])]
#[case::found(&[])]
fn a_plugin_is_checked_in_its_own_folder(#[case] args: &[&str]) {
    let project = Project::new();
    project.write(".claude-plugin/plugin.json", r#"{"name": "g"}"#);
    let settings = hooks("PreToolUse", &[r#"sh "${CLAUDE_PLUGIN_ROOT}/guard.sh" || exit 2"#]);
    project.write("hooks/hooks.json", settings.to_string());
    project.write("guard.sh", "grep -q secret && exit 2\nexit 0\n");
    let ask =
        [&["hook", "--tool=Write", "--input=content=secret", "--expect=block"], args].concat();
    project.run(&ask).success();
    let drills = project.json(&[&ask[..], &["--drill"]].concat(), 1)["drills"].clone();
    let verdict =
        |fault| drills.as_array().unwrap().iter().find(|own| own["fault"] == fault).unwrap();
    assert_eq!([&verdict("crash")["verdict"], &verdict("hang")["verdict"]], ["block", "allow"]);
    std::fs::remove_file(project.path("guard.sh")).unwrap();
    assert_has(&project.text(&[&["hook"], args].concat(), 1), &["missing-guard"]);
}
