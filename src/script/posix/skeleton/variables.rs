//! What is known of a text's variables, and their names and values in the skeleton.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

/// A value that is not known, and that may be empty.
pub const UNKNOWN: &str = "U";

#[derive(Default)]
pub struct Variables {
    /// The first pass is over.
    pub is_settled: bool,
    /// From the first pass.
    known: Facts,
    learning: Facts,
    /// Each variable's first value, in the order of their numbers.
    initial: IndexMap<String, &'static str>,
    tokens: IndexSet<String>,
    /// The calls whose output each variable may hold.
    pub sources: HashMap<String, Vec<usize>>,
}

#[derive(Default)]
struct Facts {
    assigned: HashSet<String>,
    /// It may hold something other than a number.
    textual: HashSet<String>,
    /// It may hold something other than `true` and `false`.
    varied: HashSet<String>,
    /// The variables that are computed from each.
    feeds: HashMap<String, Vec<String>>,
}

/// What an assignment gives a variable.
pub enum Value {
    /// A number, if these variables hold numbers.
    Number(Vec<String>),
    Boolean,
    Text,
}

impl Variables {
    /// What this pass has learnt, for the next one.
    pub fn settled(self) -> Self {
        let mut facts = self.learning;
        let inputs = facts.feeds.keys().filter(|name| !facts.assigned.contains(*name));
        let mut textual: Vec<_> = inputs.chain(&facts.textual).cloned().collect();
        while let Some(name) = textual.pop() {
            textual.extend(facts.feeds.remove(&name).unwrap_or_default());
            facts.textual.insert(name);
        }
        Self { known: facts, is_settled: true, ..Self::default() }
    }

    /// Notes an assignment, and gives the variable's name in the skeleton.
    pub fn assign(&mut self, name: &str, value: Value) -> String {
        let facts = &mut self.learning;
        facts.assigned.insert(name.to_owned());
        if !matches!(value, Value::Boolean) {
            facts.varied.insert(name.to_owned());
        }
        match value {
            Value::Number(sources) => {
                for source in sources {
                    facts.feeds.entry(source).or_default().push(name.to_owned());
                }
            }
            _ => drop(facts.textual.insert(name.to_owned())),
        }
        self.named(name, "")
    }

    /// The variable's name in the skeleton. `None` if the text never sets it, so that it is unknown.
    pub fn read(&mut self, name: &str) -> Option<String> {
        // One that is read before it is set comes from the environment.
        let initial = if self.is_number(name) { "" } else { UNKNOWN };
        self.known.assigned.contains(name).then(|| self.named(name, initial))
    }

    fn named(&mut self, name: &str, initial: &'static str) -> String {
        let entry = self.initial.entry(name.to_owned());
        let number = entry.index();
        entry.or_insert(initial);
        format!("_v{number}")
    }

    pub fn is_assigned(&self, name: &str) -> bool {
        self.known.assigned.contains(name)
    }

    pub fn is_number(&self, name: &str) -> bool {
        self.known.assigned.contains(name) && !self.known.textual.contains(name)
    }

    pub fn is_boolean(&self, name: &str) -> bool {
        self.known.assigned.contains(name) && !self.known.varied.contains(name)
    }

    pub fn initial_values(&self) -> String {
        self.initial
            .values()
            .enumerate()
            .map(|(number, value)| format!("_v{number}={value}; "))
            .collect()
    }

    /// A harmless stand-in for `text`. Equal words get equal tokens, and numbers and blanks stay.
    pub fn token(&mut self, text: &str) -> String {
        let words = text.split(char::is_whitespace).map(|word| match word {
            "" => String::new(),
            _ if is_number(word) => word.to_owned(),
            _ => format!("w{}_", self.tokens.insert_full(word.to_owned()).0),
        });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// Whether arithmetic would read `text` as the decimal number that it seems to be.
pub fn is_number(text: &str) -> bool {
    text.parse::<i32>().is_ok_and(|number| number.to_string() == text)
}
