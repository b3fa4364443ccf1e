//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Reply, typed};

pub fn stream(reply: Reply<'_>, id: &str, model: &Value) -> String {
    let (block, delta, stop) = match reply {
        Reply::Call { tool, input } => (
            json!({ "type": "tool_use", "id": "toolu_exitproof", "name": tool, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
        Reply::Done => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "done" }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({
        "id": id, "type": "message", "role": "assistant", "model": model, "content": [],
        "usage": usage,
    });
    typed(&[
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}
