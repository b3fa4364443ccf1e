//! The text of a record: JSON in which a changed cell is one changed line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

/// Gives each key of the object, and each item of its lists, a line.
pub fn write(value: &impl Serialize, mut out: impl Write) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Lines::default()))?;
    writeln!(out)
}

#[derive(Default)]
struct Lines {
    depth: usize,
    /// The list being written has an item on a line of its own.
    broken: bool,
}

impl Formatter for Lines {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(if self.depth == 0 { b"\n}" } else { b"}" })
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.separate(out, first, (self.depth == 1).then_some("\n  "))
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.broken |= self.depth == 1;
        self.separate(out, first, (self.depth == 1).then_some("\n    "))
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        let own_line = self.depth == 1 && std::mem::take(&mut self.broken);
        out.write_all(if own_line { b"\n  ]" } else { b"]" })
    }
}

impl Lines {
    fn separate<W: ?Sized + Write>(
        &self,
        out: &mut W,
        first: bool,
        line: Option<&str>,
    ) -> io::Result<()> {
        match (first, line) {
            (true, line) => out.write_all(line.unwrap_or_default().as_bytes()),
            (false, line) => write!(out, ",{}", line.unwrap_or(" ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::outcome::{Code, Outcome, Signal};
    use crate::record::cell::{Answer, Cell};
    use crate::record::{FORMAT, Record};
    use crate::workspace::probe::TraceEntry;

    fn outcome() -> impl Strategy<Value = Outcome> {
        prop_oneof![
            any::<i32>().prop_map(|code| Outcome::Exit(Code(code))),
            (1..64).prop_map(|signal| Outcome::Signal(Signal(signal))),
            Just(Outcome::TimedOut),
        ]
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_record_reads_back_to_the_same_bytes(
            cells in prop::collection::vec(("(?s).{0,8}", outcome(), outcome()), 0..4),
        ) {
            let mut record = Record { format: FORMAT, ..Record::default() };
            for (text, outcome, other) in &cells {
                let mut cell = Cell::new(text, "bash", "5.2", "command");
                cell.observed(*outcome, &[TraceEntry::new(text.clone(), *other)]);
                cell.expected = Some(Answer::Outcome(*other));
                record.cells.push(cell);
            }
            let (mut first, mut second) = (Vec::new(), Vec::new());
            write(&record, &mut first).unwrap();
            let read: Record = serde_json::from_slice(&first).unwrap();
            write(&read, &mut second).unwrap();
            prop_assert_eq!(first, second);
            for (cell, (_, outcome, _)) in read.cells.iter().zip(&cells) {
                prop_assert_eq!(cell.outcome(), Some(*outcome));
            }
        }
    }
}
