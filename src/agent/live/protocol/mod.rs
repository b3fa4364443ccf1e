//! The wire formats in which agents talk to their models. Each streams server-sent events.

mod anthropic;
mod gemini;
mod openai;

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Anthropic,
    Gemini,
    OpenaiChat,
    OpenaiResponses,
}

/// What the model says in one turn.
#[derive(Clone, Copy)]
pub enum Reply<'a> {
    Call { tool: &'a str, input: &'a Value },
    Done,
}

impl Protocol {
    /// The body of the answer to `request`, which is the conversation's turn number `turn`.
    pub fn stream(self, reply: Reply<'_>, request: &Value, turn: usize) -> String {
        let id = format!("exitproof_{turn}");
        match self {
            Self::Anthropic => anthropic::stream(reply, &id, &request["model"]),
            Self::Gemini => gemini::stream(reply),
            Self::OpenaiChat => openai::chat(reply, &id, &request["model"]),
            Self::OpenaiResponses => openai::responses(reply, &id),
        }
    }
}

/// Whether `request` offers `tool`. One that does not is a side question, such as for a title.
pub fn offers(request: &Value, tool: &str) -> bool {
    fn names(value: &Value, tool: &str) -> bool {
        match value {
            Value::Array(items) => items.iter().any(|item| names(item, tool)),
            Value::Object(fields) => {
                value["name"] == tool || fields.values().any(|field| names(field, tool))
            }
            _ => false,
        }
    }
    names(&request["tools"], tool)
}

/// Events that each name their `type` on a line of its own too.
fn typed(events: &[Value]) -> String {
    let lines = |event: &Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
    };
    events.iter().map(lines).collect()
}
