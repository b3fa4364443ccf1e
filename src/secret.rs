//! Keeps the values of the caller's secret-looking variables out of what is printed or stored.

use std::borrow::Cow;
use std::env;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

/// A name is a secret's if it holds one of these.
#[rustfmt::skip]
const PARTS: &[&str] = &[
    "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY",
    "PRIVATEKEY", "AUTHORIZATION", "CONNECTION_STRING", "CONNECTIONSTRING", "WEBHOOK", "COOKIE",
];
/// So it is if one of these stands between its underscores.
const WORDS: &[&str] = &["KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "CREDS", "JWT", "DSN", "PSW"];

/// A shorter value is more often a setting, such as `false`, and would match ordinary output.
const SHORTEST: usize = 6;

const MASK: &str = "***";

static CALLERS: LazyLock<Secrets> = LazyLock::new(|| {
    let text = |it: std::ffi::OsString| it.to_string_lossy().into_owned();
    Secrets::among(env::vars_os().map(|(name, value)| (text(name), text(value))))
});

/// `text` with `***` for each of the caller's secrets, also one that colour codes, quotes or line
/// breaks have split. Call it before shortening a text, which could cut a value in two.
pub fn mask(text: &str) -> Cow<'_, str> {
    CALLERS.mask(text)
}

/// As [`mask`], for arguments, over which a shell may have spread one value.
pub fn mask_words(words: &mut Vec<String>) {
    if let Cow::Owned(masked) = mask(&words.join("\0")) {
        *words = masked.split('\0').map(str::to_owned).collect();
    }
}

/// The length of the longest secret, in bytes.
pub fn longest() -> usize {
    CALLERS.0.iter().map(String::len).max().unwrap_or(0)
}

/// Each value, as its [`essence`].
struct Secrets(Vec<String>);

impl Secrets {
    fn among(variables: impl Iterator<Item = (String, String)>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            values.extend(password_in_url(&value).map(|password| essence(password).0));
            // A variable such as SSH_AUTH_SOCK only says where a secret is.
            if is_secret(&name) && !(Path::new(&value).is_absolute() && Path::new(&value).exists())
            {
                // One line of a key may be printed alone.
                values.extend(value.lines().chain([&*value]).map(|part| essence(part).0));
            }
        }
        values.retain(|value| value.chars().count() >= SHORTEST);
        values.sort();
        values.dedup();
        Self(values)
    }

    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.0.iter().all(|secret| secret.len() > text.len()) {
            return Cow::Borrowed(text);
        }
        let (essence, offsets) = essence(text);
        let found = self.0.iter().flat_map(|secret| essence.match_indices(secret));
        let mut spans: Vec<Range<usize>> =
            found.map(|(at, secret)| offsets[at]..offsets[at + secret.len() - 1] + 1).collect();
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        spans.sort_by_key(|span| span.start);
        let mut masked = String::new();
        let mut done = 0;
        for span in spans {
            if span.start >= done {
                masked += &text[done..span.start];
                masked += MASK;
                done = span.start;
            }
            // The lines, and the words of `mask_words`, keep their number.
            for separator in text[done..span.end.max(done)].matches(['\n', '\0']) {
                masked.extend([separator, MASK]);
            }
            done = span.end.max(done);
        }
        Cow::Owned(masked + &text[done..])
    }
}

fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let has_word = name != "PWD" && name.split(['_', '-', '.']).any(|word| WORDS.contains(&word));
    has_word || PARTS.iter().any(|part| name.contains(part))
}

/// The password of `scheme://user:password@host`, or the token of `scheme://token@host`.
fn password_in_url(value: &str) -> Option<&str> {
    const SHORTEST_TOKEN: usize = 20;
    let authority = value.split_once("://")?.1.split('/').next()?;
    let credentials = authority.rsplit_once('@')?.0;
    match credentials.split_once(':') {
        Some((_, password)) => Some(password),
        None if credentials.len() >= SHORTEST_TOKEN => Some(credentials),
        None => None,
    }
}

/// `text` without what a shell may put within a value as it prints it: colour codes, quotes, and
/// a line break with PowerShell's margin. With it comes the offset in `text` of each byte.
fn essence(text: &str) -> (String, Vec<usize>) {
    let mut essence = String::new();
    let mut offsets = Vec::new();
    for plain in anstream::adapter::strip_str(text) {
        let start = plain.as_ptr().addr() - text.as_ptr().addr();
        for (at, c) in plain.char_indices() {
            if !(c.is_whitespace() || c.is_control() || matches!(c, '|' | '\'' | '"' | '\\')) {
                essence.push(c);
                offsets.extend(start + at..start + at + c.len_utf8());
            }
        }
    }
    (essence, offsets)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::Secrets;

    fn masked(variables: &[(&str, &str)], text: &str) -> String {
        let variables = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Secrets::among(variables).mask(text).into_owned()
    }

    #[rstest]
    #[case("API_TOKEN", "s3cr3t-value", "a s3cr3t-value b", "a *** b")]
    #[case("db_pass", "s3cr3t-value", "s3c\x1b[31mr3t\x1b[0m-value!", "***!")]
    #[case("SIGNING_KEY", "s3cr3t-value", "| s3cr3t-\r\n     | value.", "| ***\n***.")]
    #[case("MYSQL_PWD", "it's-a-secret", r"+ x 'it'\''s-a-secret'", "+ x '***'")]
    #[case("SSH_KEY", "first-line\nsecond-line", "got second-line", "got ***")]
    #[case("DATABASE_URL", "pg://me:hunter22@db/x", "pg://me:hunter22@db/x", "pg://me:***@db/x")]
    #[case("TOKENIZERS_PARALLELISM", "false", "false", "false")]
    #[case("KEYBOARD", "colemak", "colemak", "colemak")]
    #[case("PWD", "/no/such/folder", "/no/such/folder", "/no/such/folder")]
    fn masks(#[case] name: &str, #[case] value: &str, #[case] text: &str, #[case] shown: &str) {
        assert_eq!(masked(&[(name, value)], text), shown);
    }

    #[test]
    fn a_path_that_exists_is_no_secret() {
        let path = &std::env::current_dir().unwrap().display().to_string();
        assert_eq!(&masked(&[("SSH_AUTH_SOCK", path)], path), path);
    }

    #[test]
    fn secrets_that_overlap_are_one_mask() {
        assert_eq!(
            masked(&[("A_KEY", "abcdefgh"), ("B_KEY", "efghijkl")], "<abcdefghijkl>"),
            "<***>"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_letter_of_a_split_secret_is_left(
            pieces in prop::collection::vec(("[a-z한]", "(\n|\r\n|\0|\x1b\\[1m|)"), 6..20),
        ) {
            let value: String = pieces.iter().map(|(letter, _)| &**letter).collect();
            let text: String = pieces.iter().flat_map(|(letter, gap)| [&**letter, gap]).collect();
            let shown = masked(&[("TOKEN", &value)], &format!("é{text}é"));
            let shown = anstream::adapter::strip_str(&shown).to_string();
            prop_assert_eq!(shown.replace(['*', '\n', '\r'], ""), "éé");
        }
    }
}
