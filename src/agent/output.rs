//! What the host makes of a handler's standard output.

use serde_json::Value;

use super::model::MODEL;

pub enum Output {
    /// No decision. It may come with the reason why a decision in it is not seen.
    Plain(Option<&'static str>),
    /// It asks to go on in the background.
    Async,
    /// It looks like JSON, but the host refuses it, for this reason.
    Invalid(String),
    Json(Value),
}

pub fn read(stdout: &str, stderr: &str) -> Output {
    // As JavaScript trims.
    let text = stdout.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let parse = |text: &str| serde_json::from_str::<Value>(text);
    let decides =
        |text: &str| text.contains("\"permissionDecision\"") || text.contains("\"decision\"");
    if text.lines().next().is_some_and(|line| parse(line).is_ok_and(|json| json["async"] == true)) {
        return Output::Async;
    }
    if !(text.starts_with('{') && text.ends_with('}')) {
        let hidden = decides(text).then_some("its JSON is lost in other text on standard output");
        return Output::Plain(
            hidden.or(decides(stderr)
                .then_some("its JSON is on standard error, where the host does not look")),
        );
    }
    match parse(text) {
        Ok(json) if json["async"] == true => {
            Output::Plain(Some("its JSON has `async`, which voids the rest"))
        }
        Ok(json) => match MODEL.shape["output"].fault(&json) {
            Some(fault) => Output::Invalid(format!("its JSON is void: {fault}")),
            None if json.get("permissionDecision").is_some()
                && json.get("hookSpecificOutput").is_none()
                && json.get("decision").is_none() =>
            {
                Output::Plain(Some("`permissionDecision` counts only inside `hookSpecificOutput`"))
            }
            None => Output::Json(json),
        },
        // Lines of JSON that set no field of an answer are just a log.
        Err(_)
            if text.lines().all(|line| {
                parse(line).is_ok_and(|json| !MODEL.shape["output"].touches(&json))
            }) =>
        {
            Output::Plain(None)
        }
        Err(cause) => Output::Invalid(format!("its JSON does not parse: {cause}")),
    }
}
