//! Finds the variables of a skeleton that can bear on a status.
//!
//! Most values only go into other variables and then into arguments, which a skeleton drops.

use std::collections::{HashMap, HashSet};

use super::effects::placed_words;

/// Those that `texts` use in any other way than to copy them, and all that is copied into these.
pub fn live_variables<'a>(texts: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    let mut used = Vec::new();
    let mut sources = HashMap::<_, Vec<_>>::new();
    for text in texts {
        // The variable that is being assigned, and where the plain start of its value ends.
        let mut copy = ("", 0);
        for (at, name) in placed_words(text).filter(|(_, word)| word.starts_with("_v")) {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let is_assigned = after.starts_with("=\"") || after.starts_with("=;") || after == "=";
            if at < copy.1 {
                sources.entry(copy.0).or_default().push(name);
            } else if is_assigned {
                copy = (name, at + name.len() + 1 + plain_length(&after[1..]));
            } else if !before.ends_with("for ") {
                used.push(name);
            }
        }
    }
    let mut live = HashSet::new();
    while let Some(name) = used.pop() {
        used.extend(sources.remove(name).unwrap_or_default());
        live.insert(name);
    }
    live
}

/// How much of `value` is quoted text that can neither run a command, nor fail, nor assign.
fn plain_length(value: &str) -> usize {
    let mut rest = value;
    while let Some((quoted, next)) = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'))
        && !quoted.contains(['(', '?', '='])
    {
        rest = next;
    }
    value.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case(r#"_v0="U"; _v1="w0_""${_v0-}"; for _v2 in U; do :; done"#, "")]
    #[case(r#"_v0="U"; _v1="w0_""${_v0-}"; _f0 "${_v1-}""#, "_v0 _v1")]
    #[case(r#"_v1="$( _call 0 silent own <<< "${_v0-}")""#, "_v0")]
    #[case(r#"_v2="${_v0:?}""${_v1-}""#, "_v0 _v1")]
    #[case(r#"_v2="${_v0:=${_v1-}}""#, "_v0 _v1")]
    #[case(r#"_v1="$((_v0 + 1))""#, "_v0")]
    fn finds_what_is_used(#[case] skeleton: &str, #[case] expected: &str) {
        let mut live = Vec::from_iter(super::live_variables([skeleton].into_iter()));
        live.sort_unstable();
        assert_eq!(live.join(" "), expected);
    }
}
