//! A session of a real build, against a scripted model on loopback.

use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::project::Project;

pub struct Session {
    /// How often the model was asked.
    pub turns: usize,
    /// What the build printed, and all that it told the model.
    pub said: String,
}

/// Settings with one hook for each command.
pub fn hooks(event: &str, commands: &[&str]) -> Value {
    let handlers = commands.iter().map(|own| json!({ "type": "command", "command": own }));
    json!({ "hooks": { event: [{ "hooks": Vec::from_iter(handlers) }] } })
}

pub fn write(project: &Project, file: &str) -> (&'static str, Value) {
    ("Write", json!({ "file_path": project.path(file), "content": "x" }))
}

/// The JSON of `hook`, for a user whose home folder is beside the project.
pub fn offline(project: &Project, version: &str, args: &[&str]) -> Value {
    let host = format!("--host=claude-code@{version}");
    let mut command = project.command(&[&["hook", "--format=json", &host], args].concat());
    command.env("HOME", project.path("../home")).env_remove("CLAUDE_CONFIG_DIR");
    let output = command.env("EXITPROOF_MANAGED_SETTINGS", project.path("../managed")).output();
    let output = output.unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// The model makes `calls` in turn. Each prompt is sent when the one before has been answered.
pub fn session(
    project: &Project,
    version: &str,
    args: &[&str],
    prompts: &[&str],
    calls: &[(&str, Value)],
) -> Session {
    let server = Server::http("127.0.0.1:0").unwrap();
    let home = project.write("../home/.keep", "").parent().unwrap().canonicalize().unwrap();
    let mut command =
        project.program(format!("{}/{version}/claude", env::var("EXITPROOF_HOSTS").unwrap()));
    command.env_clear().env("HOME", home).env("TMPDIR", project.temporary()).envs([
        ("PATH", "/usr/bin:/bin"),
        ("ANTHROPIC_BASE_URL", &format!("http://{}", server.server_addr())),
        ("ANTHROPIC_API_KEY", "placeholder"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_ENABLE_TASKS", "1"),
        ("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"),
    ]);
    command.args(["-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]);
    command.args(args);
    let line = |prompt| json!({ "type": "user", "message": { "role": "user", "content": prompt } });
    let stdin: String = prompts.iter().map(|prompt| format!("{}\n", line(prompt))).collect();
    thread::scope(|scope| {
        let model = scope.spawn(|| {
            let mut session = Session { turns: 0, said: String::new() };
            server.incoming_requests().for_each(|request| answer(request, calls, &mut session));
            session
        });
        let mut command = assert_cmd::Command::from_std(command);
        let output = command.write_stdin(stdin).timeout(Duration::from_secs(300)).output();
        server.unblock();
        let (output, mut session) = (output.unwrap(), model.join().unwrap());
        session.said += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        session
    })
}

fn answer(mut request: Request, calls: &[(&str, Value)], session: &mut Session) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let is_turn = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
    let (block, delta, stop) = match calls.get(session.turns).filter(|_| is_turn) {
        Some((name, input)) => (
            json!({ "type": "tool_use", "id": format!("toolu_{}", session.turns), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "done" }),
            "end_turn",
        ),
    };
    session.turns += usize::from(is_turn);
    session.said += &body["messages"].to_string();
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({
        "id": format!("msg_{}", session.turns), "type": "message", "role": "assistant",
        "model": body["model"], "content": [], "usage": usage,
    });
    let events = [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    let stream =
        events.map(|own| format!("event: {}\ndata: {own}\n\n", own["type"].as_str().unwrap()));
    let header = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
    let _ = request.respond(Response::from_string(stream.concat()).with_header(header));
}
