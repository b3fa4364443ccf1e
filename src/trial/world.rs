//! What a trial tells its skeleton to do, and what the skeleton reports.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::outcome::Code;
use crate::script::protocol;

/// What is done to one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    Fails(Code),
    Missing,
    Hangs,
}

/// Something that a step's path depends on, and that the text does not settle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Switch {
    Choice(usize),
    /// A call whose status is tested.
    Call(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Injection {
    pub call: usize,
    pub fault: Fault,
    pub passes: Passes,
}

/// Which of the times that a call is reached have the fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passes {
    All,
    /// Counted from 1.
    Only(usize),
}

/// With no injection it is a control.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct World {
    pub flipped: BTreeSet<Switch>,
    pub injection: Option<Injection>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Called(usize),
    /// The call had its fault.
    Faulted(usize),
    /// A choice, with what is known of its test's operands.
    Chose(usize, String),
    Endless,
}

impl World {
    pub fn toggled(&self, switch: Switch) -> Self {
        let mut world = self.clone();
        if !world.flipped.remove(&switch) {
            world.flipped.insert(switch);
        }
        world
    }

    pub fn with(&self, injection: Option<Injection>) -> Self {
        Self { flipped: self.flipped.clone(), injection }
    }

    pub(super) fn variables(&self) -> BTreeMap<String, String> {
        let flipped = self.flipped.iter().map(|switch| match switch {
            Switch::Choice(number) => format!("t{number} "),
            Switch::Call(number) => format!("c{number} "),
        });
        let (call, pass, fault) = match self.injection {
            None => ("none".to_owned(), 0, "0".to_owned()),
            Some(Injection { call, fault, passes }) => (
                call.to_string(),
                if let Passes::Only(pass) = passes { pass } else { 0 },
                match fault {
                    Fault::Fails(code) => code.to_string(),
                    Fault::Missing => "missing".to_owned(),
                    Fault::Hangs => "hang".to_owned(),
                },
            ),
        };
        let variables = [
            (protocol::FLIPPED, format!(" {}", flipped.collect::<String>())),
            (protocol::CALL, call),
            (protocol::PASS, pass.to_string()),
            (protocol::FAULT, fault),
        ];
        variables.map(|(name, value)| (name.to_owned(), value)).into()
    }
}

impl Event {
    /// `None` for the rest of an operand that has several lines.
    pub(super) fn read(line: &str) -> Option<Self> {
        let mut words = line.trim_start_matches('\u{feff}').splitn(3, ' ');
        let kind = words.next()?;
        let mut number = || words.next()?.parse().ok();
        match kind {
            "c" => number().map(Self::Called),
            "f" => number().map(Self::Faulted),
            "t" => Some(Self::Chose(number()?, words.next().unwrap_or_default().to_owned())),
            "endless" => Some(Self::Endless),
            _ => None,
        }
    }

    pub fn call(&self) -> Option<usize> {
        match *self {
            Self::Called(call) | Self::Faulted(call) => Some(call),
            _ => None,
        }
    }
}

/// To follow a program's name: "exits 1".
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fails(code) => write!(f, "exits {code}"),
            Self::Missing => f.write_str("is missing"),
            Self::Hangs => f.write_str("hangs"),
        }
    }
}
