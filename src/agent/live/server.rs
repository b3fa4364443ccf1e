//! A scripted model on loopback: it asks for one call, and ends every other turn.
//!
//! It is also the agent's proxy, and as that it refuses every request.

use std::io::Read;
use std::thread;

use serde_json::Value;
use tiny_http::{Header, Request, Response, Server};

use super::protocol::{self, Protocol, Reply};
use crate::error::{Error, Result};
use crate::file::MIB;

const FORBIDDEN: u16 = 403;

pub struct Model {
    server: Server,
    pub url: String,
}

/// The one call that the model asks for.
pub struct Script<'a> {
    pub protocol: Protocol,
    pub tool: &'a str,
    pub input: &'a Value,
}

impl Model {
    pub fn listen() -> Result<Self> {
        let server = Server::http("127.0.0.1:0")
            .map_err(|cause| Error::new(format!("cannot listen on loopback: {cause}")))?;
        Ok(Self { url: format!("http://{}", server.server_addr()), server })
    }

    /// Serves while `client` runs. Gives its result and the number of turns that it asked for.
    pub fn serve<T>(&self, script: &Script<'_>, client: impl FnOnce() -> T) -> (T, usize) {
        thread::scope(|scope| {
            let turns = scope.spawn(|| {
                let mut turns = 0;
                for request in self.server.incoming_requests() {
                    script.answer(request, &mut turns);
                }
                turns
            });
            let result = client();
            self.server.unblock();
            (result, turns.join().unwrap_or_default())
        })
    }
}

impl Script<'_> {
    fn answer(&self, mut request: Request, turns: &mut usize) {
        // A proxy is asked for a host, where a server is asked for a path.
        if !request.url().starts_with('/') {
            let _ = request.respond(Response::empty(FORBIDDEN));
            return;
        }
        let body: Value =
            serde_json::from_reader(std::io::BufReader::new(request.as_reader().take(64 * MIB)))
                .unwrap_or_default();
        let mut reply = Reply::Done;
        if protocol::offers(&body, self.tool) {
            if *turns == 0 {
                reply = Reply::Call { tool: self.tool, input: self.input };
            }
            *turns += 1;
        }
        let header =
            Header::from_bytes("Content-Type", "text/event-stream").expect("the header is ASCII");
        let stream = self.protocol.stream(reply, &body, *turns);
        // A client that has gone needs no answer.
        let _ = request.respond(Response::from_string(stream).with_header(header));
    }
}
