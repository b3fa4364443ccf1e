//! OpenAI's Chat Completions and Responses APIs.

use serde_json::{Value, json};

use super::{Reply, typed};

pub fn chat(reply: Reply<'_>, id: &str, model: &Value) -> String {
    let (delta, finish) = match reply {
        Reply::Call { tool, input } => {
            let function = json!({ "name": tool, "arguments": input.to_string() });
            let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
            (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
        }
        Reply::Done => (json!({ "role": "assistant", "content": "done" }), "stop"),
    };
    let chunk = json!({
        "id": id, "object": "chat.completion.chunk", "model": model,
        "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }],
    });
    format!("data: {chunk}\n\ndata: [DONE]\n\n")
}

pub fn responses(reply: Reply<'_>, id: &str) -> String {
    let item = match reply {
        // A tool whose input is free text is of another kind than one that takes JSON.
        Reply::Call { tool, input: Value::String(text) } => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": tool, "input": text })
        }
        Reply::Call { tool, input } => json!({
            "type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string(),
        }),
        Reply::Done => json!({
            "type": "message", "role": "assistant",
            "content": [{ "type": "output_text", "text": "done" }],
        }),
    };
    typed(&[
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id } }),
    ])
}
