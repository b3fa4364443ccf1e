//! Google's `streamGenerateContent`.

use serde_json::json;

use super::Reply;

pub fn stream(reply: Reply<'_>) -> String {
    let part = match reply {
        Reply::Call { tool, input } => json!({ "functionCall": { "name": tool, "args": input } }),
        Reply::Done => json!({ "text": "done" }),
    };
    let content = json!({ "role": "model", "parts": [part] });
    let event = json!({ "candidates": [{ "content": content, "finishReason": "STOP" }] });
    format!("data: {event}\n\n")
}
