//! Gives each word of a step a number, so that the word itself stays out of the skeleton.

use indexmap::IndexSet;

/// Strings that mean something to PowerShell or to `helpers.ps1`.
const VOCABULARY: [&str; 20] = [
    "",
    "Continue",
    "Count",
    "ExitCode",
    "False",
    "HasExited",
    "Id",
    "Ignore",
    "IsPresent",
    "Key",
    "Keys",
    "Length",
    "Maximum",
    "Minimum",
    "Name",
    "SilentlyContinue",
    "Stop",
    "Sum",
    "True",
    "Value",
];

#[derive(Default)]
pub struct Names {
    variables: IndexSet<String>,
    environment: IndexSet<String>,
    functions: IndexSet<String>,
    labels: IndexSet<String>,
    strings: IndexSet<String>,
}

fn number(known: &mut IndexSet<String>, word: &str) -> usize {
    known.insert_full(word.to_lowercase()).0
}

impl Names {
    pub fn variable(&mut self, name: &str) -> String {
        format!("v{}", number(&mut self.variables, name))
    }

    /// The variable that stands for one of the environment.
    pub fn environment_variable(&mut self, name: &str) -> String {
        format!("$global:e{}", number(&mut self.environment, name))
    }

    pub fn environment(&self) -> impl Iterator<Item = String> {
        (0..self.environment.len()).map(|number| format!("$global:e{number}"))
    }

    pub fn function(&mut self, name: &str) -> String {
        format!("Use-F{}", number(&mut self.functions, name))
    }

    pub fn label(&mut self, name: &str) -> String {
        format!("l{}", number(&mut self.labels, name))
    }

    /// A literal that equals another exactly when the step's strings do, whatever their case.
    pub fn string(&mut self, value: &str) -> String {
        let mut vocabulary = VOCABULARY.into_iter().chain(["Values"]);
        if let Some(word) = vocabulary.find(|word| word.eq_ignore_ascii_case(value)) {
            return format!("'{word}'");
        }
        match value.parse::<i32>() {
            Ok(number) => format!("'{number}'"),
            Err(_) => format!("'text{}'", number(&mut self.strings, value)),
        }
    }
}
