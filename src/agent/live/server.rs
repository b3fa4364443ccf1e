//! A scripted model on loopback: it asks for one Write, and ends every other turn.

use std::io::Read;
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::error::{Error, Result};
use crate::file::MIB;

/// Serves while `client` runs with the server's address. Gives the number of turns asked for.
pub fn serve<T>(write: &Value, client: impl FnOnce(&str) -> T) -> Result<(T, usize)> {
    let server = Server::http("127.0.0.1:0")
        .map_err(|cause| Error::new(format!("cannot listen on loopback: {cause}")))?;
    let address = format!("http://{}", server.server_addr());
    Ok(thread::scope(|scope| {
        let turns = scope.spawn(|| {
            server
                .incoming_requests()
                .fold(0, |turns, request| turns + answer(request, write, turns))
        });
        let result = client(&address);
        server.unblock();
        (result, turns.join().unwrap_or_default())
    }))
}

/// 1 if the request was a turn of the conversation, else 0.
fn answer(mut request: Request, write: &Value, turns: usize) -> usize {
    let body: Value =
        serde_json::from_reader(request.as_reader().take(64 * MIB)).unwrap_or_default();
    let is_turn = body["tools"]
        .as_array()
        .is_some_and(|tools| tools.iter().any(|tool| tool["name"] == "Write"));
    let (block, delta, stop) = if is_turn && turns == 0 {
        let block =
            json!({ "type": "tool_use", "id": "toolu_exitproof", "name": "Write", "input": {} });
        (
            block,
            json!({ "type": "input_json_delta", "partial_json": write.to_string() }),
            "tool_use",
        )
    } else {
        (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "done" }),
            "end_turn",
        )
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({
        "id": format!("msg_{turns}"), "type": "message", "role": "assistant", "model": body["model"],
        "content": [], "usage": usage,
    });
    let events = [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    let stream = events.map(|event| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
    });
    let header =
        Header::from_bytes("Content-Type", "text/event-stream").expect("the header is ASCII");
    // A client that has gone needs no answer.
    let _ = request.respond(Response::from_string(stream.concat()).with_header(header));
    usize::from(is_turn)
}
