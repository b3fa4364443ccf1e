//! Spares the trials of other calls the fork for `name=$(program)`.
//!
//! A slice leaves out such a line, but it cannot do that within a branch. There the substitution
//! runs only when its own call fails, and else the variable gets what the stand-in would print.

/// What takes the place of `statement`, if it is such an assignment.
pub fn spared(statement: &str) -> Option<String> {
    let (variable, call) = statement.strip_suffix(")\"")?.split_once("=\"$( _call ")?;
    let (number, rest) = call.split_once(' ')?;
    let input = if rest == "alone own" { "U" } else { rest.strip_prefix("silent own <<< ")? };
    let is_variable = variable.strip_prefix("_v")?.parse::<usize>().is_ok();
    // The input must be one word whose expansion does nothing.
    let is_plain = !input.contains(['(', ')', '?', '=', '@', '*', '<', '>', '|', '&', ';']);
    (is_variable && is_plain).then(|| {
        format!("if _spare {number} {input}; then {variable}=\"$_output\"; else {statement}; fi")
    })
}
