//! Output as bytes, with the middle of a flood left out.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;

use super::secret;
use super::sieve::{Sieve, last_line_start};
use crate::text::shorten;

/// How much of each end of a stream is kept.
pub const KEPT: usize = 128 * 1024;

#[derive(Clone, Debug, Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: bool,
    /// It gets what follows the head's last whole line, once the head is full.
    sieve: Option<Box<Sieve>>,
}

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
        let Some(sieve) = self.sieve.as_ref().filter(|_| self.cut) else { return self.text() };
        let head = String::from_utf8_lossy(&self.head[..last_line_start(&self.head)]);
        Cow::Owned(head.into_owned() + &sieve.lines())
    }

    /// Whether [`Self::whole_lines`] may lack a complaint.
    pub fn may_hide_complaint(&self) -> bool {
        self.cut && self.sieve.as_ref().is_some_and(|sieve| sieve.has_overflowed)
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

impl io::Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend_from_slice(head);
        if !rest.is_empty() {
            let sieve = self.sieve.get_or_insert_with(|| {
                Box::new(Sieve::starting_with(&self.head[last_line_start(&self.head)..]))
            });
            sieve.sift(rest);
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
