//! The values that Claude Code takes at each key of its settings. One that it does not take makes
//! it ignore the whole file.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;

use crate::agent::profile::Agent;
use crate::agent::schema::{Mismatch, Schema};
use crate::version::Range;

const TABLES: &str = include_str!("../../../data/claude-code-keys.toml");

static KEYS: LazyLock<Vec<(Range, Schema)>> = LazyLock::new(|| {
    let tables: BTreeMap<String, Schema> = toml::from_str(TABLES).expect("the keys are valid");
    let ranged = |(range, keys): (String, _)| (range.parse().expect("it is a range"), keys);
    tables.into_iter().map(ranged).collect()
});

/// A second name of a key, and the first, which overrules it.
const ALIASES: [(&str, &str); 2] = [
    ("additionalMarketplaces", "extraKnownMarketplaces"),
    ("allowedMarketplaces", "strictKnownMarketplaces"),
];

pub fn mismatch(agent: &Agent, root: &Value) -> Option<Mismatch> {
    let mut root = root.clone();
    for (alias, key) in ALIASES {
        if let Some(value) = root.get(alias).filter(|_| root.get(key).is_none()).cloned() {
            root[key] = value;
        }
    }
    let mut tables = KEYS.iter().filter(|own| own.0.holds(&agent.host.version) == Some(true));
    tables.find_map(|(_, keys)| keys.mismatch(&root))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::collections::BTreeSet;

    use rstest::rstest;
    use serde_json::{Map, json};

    use super::*;

    // `test_with` decides at compile time, so this must be compiled again when the builds come.
    const _: Option<&str> = option_env!("EXITPROOF_HOSTS");

    /// Keys at which the builds forgive a wrong value.
    const FORGIVEN: [&str; 4] = ["theme", "effortLevel", "editorMode", "noSuchKey"];

    /// Settings that have `value` at `path`, and nothing else.
    fn only(path: &str, value: Value) -> Value {
        path.rsplit('.').fold(value, |mut inner, step| {
            let (step, case) = step.trim_end_matches('}').split_once('{').unwrap_or((step, ""));
            if let Some((tag, word)) = case.split_once('=') {
                inner[tag] = word.into();
            }
            let inner = step.matches("[]").fold(inner, |inner, _| json!([inner]));
            json!({ step.trim_end_matches("[]").replace('*', "name"): inner })
        })
    }

    /// The top keys for which the build says that it ignores the file.
    fn refused(version: &str, settings: &Map<String, Value>) -> BTreeSet<String> {
        let home = tempfile::tempdir().unwrap();
        let project = home.path().join("project");
        std::fs::create_dir_all(project.join(".claude")).unwrap();
        std::fs::write(project.join(".claude/settings.json"), json!(settings).to_string()).unwrap();
        // It makes no request of a model, but any that it did make would come here.
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", server.local_addr().unwrap());
        let env = [
            ("HOME", home.path().to_str().unwrap()),
            ("TMPDIR", home.path().to_str().unwrap()),
            ("PATH", "/usr/bin:/bin"),
            ("ANTHROPIC_BASE_URL", &address),
            ("ANTHROPIC_API_KEY", "placeholder"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ];
        let build = format!("{}/{version}/claude", std::env::var("EXITPROOF_HOSTS").unwrap());
        let args = ["-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"];
        let request = json!({ "subtype": "get_settings" });
        let question = json!({ "type": "control_request", "request_id": "1", "request": request });
        let command = duct::cmd(build, args).dir(project).full_env(env).stderr_null();
        let said = command.stdin_bytes(format!("{question}\n")).read().unwrap();
        let answer: Value = serde_json::from_str(said.lines().next().unwrap()).unwrap();
        let answer = &answer["response"]["response"];
        assert!(answer["effective"].is_object(), "{said}");
        let errors = answer["errors"].as_array().into_iter().flatten();
        errors.map(|error| top(error["path"].as_str().unwrap()).to_owned()).collect()
    }

    fn top(path: &str) -> &str {
        path.split(['.', '[', '{']).next().unwrap()
    }

    /// Each round tries one value under every top key at once, since the build lists every error.
    #[rstest]
    #[ignore = "tools/test-agents runs it"]
    #[case("2.1.281")]
    #[ignore = "tools/test-agents runs it"]
    #[case("2.1.303")]
    #[ignore = "tools/test-agents runs it"]
    #[case("2.1.309")]
    #[test_with::env(EXITPROOF_HOSTS)]
    #[case("2.1.358")]
    fn a_build_refuses_what_the_table_does(#[case] version: &str) {
        let agent = Agent::load(&format!("claude-code@{version}").parse().unwrap());
        let values =
            json!([null, true, false, "false", "", 0, 7, 0.5, [], ["a"], [1], {}, {"a": 1}]);
        let values = values.as_array().unwrap();
        let tables: BTreeMap<String, BTreeMap<String, String>> = toml::from_str(TABLES).unwrap();
        let mut paths: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in tables.values().flat_map(BTreeMap::keys).map(String::as_str).chain(FORGIVEN) {
            paths.entry(top(path)).or_default().push(path);
        }
        let mut wrong = BTreeSet::new();
        for round in 0..2 * values.len() {
            let tried = |(top, paths): (&&str, &Vec<&str>)| {
                let path = paths[(round * 7 + round / values.len()) % paths.len()];
                (top.to_string(), only(path, values[round % values.len()].clone())[top].take())
            };
            let settings: Map<_, _> = paths.iter().map(tried).collect();
            let refused = refused(version, &settings);
            assert!(!refused.is_empty());
            for (key, value) in &settings {
                let alone = json!({ key: value });
                if mismatch(&agent, &alone).is_some() != refused.contains(key) {
                    wrong.insert(format!("{alone} is refused: {}", refused.contains(key)));
                }
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
