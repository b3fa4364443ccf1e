//! make's functions of words, which need nothing but their arguments.

/// `None` for a function that is not one of them.
pub fn apply(name: &str, arguments: &[&str]) -> Option<String> {
    let each = |list: &str, change: &dyn Fn(&str) -> Option<String>| {
        list.split_whitespace().filter_map(change).collect::<Vec<_>>().join(" ")
    };
    Some(match (name, arguments) {
        ("subst", [from, to, text]) if !from.is_empty() => text.replace(from, to),
        ("patsubst", [from, to, list]) => each(list, &|word| {
            Some(stem(from.trim(), word).map_or(word.to_owned(), |stem| to.replacen('%', stem, 1)))
        }),
        ("filter" | "filter-out", [patterns, list]) => each(list, &|word| {
            let matches = patterns.split_whitespace().any(|pattern| stem(pattern, word).is_some());
            (matches == (name == "filter")).then(|| word.to_owned())
        }),
        ("findstring", [part, text]) => if text.contains(part) { part } else { "" }.to_owned(),
        ("addprefix", [prefix, list]) => each(list, &|word| Some(format!("{prefix}{word}"))),
        ("addsuffix", [suffix, list]) => each(list, &|word| Some(format!("{word}{suffix}"))),
        ("strip", [list]) => each(list, &|word| Some(word.to_owned())),
        ("notdir", [list]) => each(list, &|word| word.rsplit('/').next().map(str::to_owned)),
        ("sort", [list]) => {
            Vec::from_iter(std::collections::BTreeSet::from_iter(list.split_whitespace())).join(" ")
        }
        ("firstword", [list]) => list.split_whitespace().next().unwrap_or_default().to_owned(),
        ("lastword", [list]) => list.split_whitespace().last().unwrap_or_default().to_owned(),
        ("or", _) => arguments
            .iter()
            .map(|value| value.trim())
            .find(|value| !super::expand::known(value).is_empty())?
            .to_owned(),
        _ => return None,
    })
}

/// What the `%` of `pattern` matches in `word`.
pub fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    match pattern.split_once('%') {
        Some((start, end)) => word.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == word).then_some(""),
    }
}
