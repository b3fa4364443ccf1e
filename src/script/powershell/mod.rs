//! Reads PowerShell steps, with the help of PowerShell's own parser.
//!
//! The caller runs [`PARSER`] once on a [`request`] for any number of texts, and [`scripts`] turns
//! its answer into a [`Script`] for each. This module starts nothing.

mod answer;
mod binding;
mod call;
mod command;
mod skeleton;
mod survey;
mod suspects;
#[cfg(all(test, unix))]
mod tests;
mod tree;

pub use self::suspects::causes::ALL as CAUSES;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use self::answer::Answer;
use self::survey::Survey;
use self::suspects::flow;
use self::tree::Tree;
use super::{Goal, Script, SyntaxError};
use crate::error::{Error, Result};

/// To be run with `-File`. It reads `request.json` in the current folder, and writes `answer.json`.
pub const PARSER: &str = include_str!("parse.ps1");

/// A chain of 80,000 overflows the parser's stack, and the other texts of its request are lost too.
const OPERATOR_LIMIT: usize = 30_000;

fn is_too_deep(text: &str) -> bool {
    text.matches(['+', '-', '*', '/', '%', '.', '[', '?', '&', '|']).count() > OPERATOR_LIMIT
}

/// The content of `request.json`.
pub fn request(texts: &[&str]) -> String {
    let encode = |text: &&str| {
        BASE64_STANDARD.encode(if is_too_deep(text) { "" } else { tree::without_bom(text) })
    };
    serde_json::Value::from_iter(texts.iter().map(encode)).to_string()
}

/// The script of each text, from the content of `answer.json`.
pub fn scripts(
    texts: &[&str],
    answer: &str,
    goal: Goal,
) -> Result<Vec<Result<Script, SyntaxError>>> {
    let answers: Vec<Answer> = serde_json::from_str(answer).map_err(|cause| {
        Error::new(format!("cannot read what PowerShell's parser wrote: {cause}"))
    })?;
    if answers.len() != texts.len() {
        let (read, given) = (answers.len(), texts.len());
        return Err(Error::new(format!("PowerShell's parser read {read} of {given} texts")));
    }
    let trees = texts.iter().zip(answers).map(|(text, answer)| {
        if is_too_deep(text) {
            let message = format!("it has more than the limit of {OPERATOR_LIMIT} operators");
            return Err(SyntaxError { offset: 0, message });
        }
        Tree::new(text, answer)
    });
    Ok(trees.map(|tree| tree.map(|tree| script(&tree, goal))).collect())
}

fn script(tree: &Tree, goal: Goal) -> Script {
    let survey = Survey::new(tree.root(), goal);
    let skeleton::Generated { mut skeleton, calls, opaque } = skeleton::generate(&survey);
    let is_tested = |&number: &usize| flow::opens_more(&survey, calls[number]);
    skeleton.tested = (0..calls.len()).filter(is_tested).collect();
    let suspects = suspects::of_calls(&survey, tree.text, &calls, goal);
    let calls = calls.into_iter().zip(suspects);
    let calls = calls.map(|(command, suspects)| call::describe(&survey, command, suspects));
    Script { skeleton, calls: calls.collect(), opaque, ..Script::default() }
}
