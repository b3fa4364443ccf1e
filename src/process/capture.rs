//! Output as bytes, with the middle of a flood left out.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;

use super::secret;
use crate::text::shorten;

/// How much of each end of a stream is kept.
pub const KEPT: usize = 128 * 1024;

#[derive(Clone, Debug, Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: bool,
    /// The line that is being written past the head.
    line: Vec<u8>,
    /// The lines past the head that have one of [`SIGNS`].
    sifted: String,
}

/// Each complaint of a shell that it could not start or parse something has one of these.
#[rustfmt::skip]
const SIGNS: [&str; 15] = [
    "ot found", "o such ", "ermission denied", "cannot execute", "cannot open", "an't open",
    "Cannot find module", "Unknown command", "not recognized", "yntax error", "unexpected EOF",
    "invalid option name", "parse error", "unmatched ", "ParserError",
];

/// How much of a stream a message shows.
const LINES: usize = 6;
const COLUMNS: usize = 200;

impl Captured {
    /// The last lines, without the caller's secrets, and without the colours that PowerShell puts
    /// even in a pipe.
    pub fn excerpt(&self) -> String {
        let whole = match self.cut {
            // The gap may have cut a secret in two, and the half that is left would not be known.
            true => {
                let tail: Vec<_> = self.tail.iter().skip(secret::longest()).copied().collect();
                Cow::Owned(format!("[…]\n{}", String::from_utf8_lossy(&tail)))
            }
            false => self.text(),
        };
        let text = secret::mask(&whole);
        let lines = text.lines().rev().filter(|line| !line.trim().is_empty()).take(LINES);
        let plain = |line| anstream::adapter::strip_str(line).to_string();
        let mut lines: Vec<_> = lines.map(|line| shorten(&plain(line), COLUMNS)).collect();
        lines.reverse();
        lines.join("\n")
    }

    /// Whether the middle is missing.
    pub fn is_cut(&self) -> bool {
        self.cut
    }

    /// The lines in which a shell may have complained. None is cut, since half a secret could stand
    /// there.
    pub fn whole_lines(&self) -> Cow<'_, str> {
        if !self.cut {
            return self.text();
        }
        let head = String::from_utf8_lossy(&self.head[..last_line_start(&self.head)]);
        Cow::Owned([&*head, &self.sifted, &String::from_utf8_lossy(&self.line)].concat())
    }

    /// Keeps the lines of `bytes`, which follow the head, that may be complaints.
    fn sift(&mut self, bytes: &[u8]) {
        if self.tail.is_empty() {
            self.line = self.head[last_line_start(&self.head)..].to_vec();
        }
        self.line.extend_from_slice(bytes);
        let rest = self.line.split_off(last_line_start(&self.line));
        let lines = String::from_utf8_lossy(&self.line);
        let has_sign = |text: &str| SIGNS.iter().any(|sign| text.contains(sign));
        if self.sifted.len() < KEPT && has_sign(&lines) {
            self.sifted.extend(lines.split_inclusive('\n').filter(|line| has_sign(line)));
        }
        self.line = if rest.len() < KEPT { rest } else { Vec::new() };
    }

    /// All that was kept, for claims and verdicts. To show any of it, use [`secret::mask`].
    pub fn text(&self) -> Cow<'_, str> {
        if self.tail.is_empty() {
            return String::from_utf8_lossy(&self.head);
        }
        let (first, second) = self.tail.as_slices();
        let gap = if self.cut { "\n[…]\n" } else { "" };
        let bytes = [&self.head, gap.as_bytes(), first, second].concat();
        Cow::Owned(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn last_line_start(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)
}

impl io::Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend_from_slice(head);
        if !rest.is_empty() {
            self.sift(rest);
        }
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(KEPT);
        self.tail.drain(..excess);
        self.cut |= excess > 0;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
