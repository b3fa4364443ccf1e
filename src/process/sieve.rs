//! Picks out of a flood the lines in which a shell may have complained.

/// Each complaint of a shell that it could not start or parse something has one of these.
#[rustfmt::skip]
const SIGNS: [&str; 15] = [
    "ot found", "o such ", "ermission denied", "cannot execute", "cannot open", "an't open",
    "Cannot find module", "Unknown command", "not recognized", "yntax error", "unexpected EOF",
    "invalid option name", "parse error", "unmatched ", "ParserError",
];

/// How long one line may be. Twice as many bytes of lines are kept.
const LIMIT: usize = 128 * 1024;

#[derive(Clone, Debug)]
pub struct Sieve {
    kept: String,
    /// The line that has not ended yet.
    open: Vec<u8>,
    /// There were more such lines than it keeps.
    pub has_overflowed: bool,
}

impl Sieve {
    pub fn starting_with(open: &[u8]) -> Self {
        Self { kept: String::new(), open: open.to_vec(), has_overflowed: false }
    }

    pub fn sift(&mut self, bytes: &[u8]) {
        self.open.extend_from_slice(bytes);
        let rest = self.open.split_off(last_line_start(&self.open));
        let lines = String::from_utf8_lossy(&self.open);
        let has_sign = |text: &str| SIGNS.iter().any(|sign| text.contains(sign));
        if !self.has_overflowed && has_sign(&lines) {
            self.kept.extend(lines.split_inclusive('\n').filter(|line| has_sign(line)));
            self.has_overflowed = self.kept.len() > 2 * LIMIT;
        }
        self.open = if rest.len() < LIMIT { rest } else { Vec::new() };
    }

    pub fn lines(&self) -> String {
        self.kept.clone() + &String::from_utf8_lossy(&self.open)
    }
}

pub fn last_line_start(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)
}
