//! Writes a text so that another reader gets it back unchanged. Pure, so tested on every OS.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::os::Os;

/// One word of a POSIX shell.
pub fn posix(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A PowerShell string that expands nothing. Curly quotes end one too.
pub fn powershell(text: &str) -> String {
    let mut quoted = String::from('\'');
    for c in text.chars() {
        if matches!(c, '\'' | '\u{2018}'..='\u{201b}') {
            quoted.push(c);
        }
        quoted.push(c);
    }
    quoted + "'"
}

/// One argument on the command line of an MSYS2 program, such as Git Bash.
///
/// Its runtime (`globify`, in Cygwin's `dcrt0.cc`) halves every doubled backslash and expands
/// wildcards outside quotes, so the usual Windows quoting damages text.
pub fn msys(text: &str) -> String {
    // It reads no escapes in a word that starts like `C:`, unless something comes first.
    let drive = matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let escaped = text.replace('\\', r"\\").replace('"', r#"\""#);
    format!("{}\"{escaped}\"", if drive { "''" } else { "" })
}

/// The argument of PowerShell's `-EncodedCommand`.
pub fn encoded(text: &str) -> String {
    BASE64_STANDARD.encode(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
}

/// The lines of a make recipe.
pub fn recipe(text: &str) -> String {
    text.lines().map(|line| format!("\t{}\n", line.replace('$', "$$"))).collect()
}

/// A command to paste into the usual shell of `os`: a POSIX one, or PowerShell.
pub fn command_line<S: AsRef<str>>(os: Os, words: &[S]) -> String {
    let (quote, safe): (fn(&str) -> String, &str) = match os {
        Os::Windows => (powershell, r"-_./:=\"),
        _ => (posix, "-_./:=@,+"),
    };
    let plain = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || safe.contains(c))
    };
    let words = words.iter().map(AsRef::as_ref);
    let words: Vec<_> =
        words.map(|word| if plain(word) { word.to_owned() } else { quote(word) }).collect();
    let call = os == Os::Windows && words.first().is_some_and(|word| word.starts_with('\''));
    format!("{}{}", if call { "& " } else { "" }, words.join(" "))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const AWKWARD: &str = "(C:)?[a \\\\\"'%$*?{}\n\u{2019}한😀]{0,12}";

    /// MSYS2's reading of one argument, or `None` if a character is left open to expansion.
    fn read_msys(word: &str) -> Option<String> {
        let drive = word.as_bytes().get(2) == Some(&b':') && word.as_bytes()[1] == b'C';
        let (mut text, mut chars) = (String::new(), word.chars().peekable());
        while let Some(quote) = chars.next() {
            ['"', '\''].contains(&quote).then_some(())?;
            loop {
                match chars.next()? {
                    c if c == quote => break,
                    '\\' if !drive => {
                        text.push(chars.next_if(|&c| c == quote || c == '\\').unwrap_or('\\'));
                    }
                    c => text.push(c),
                }
            }
        }
        Some(text)
    }

    /// PowerShell's reading of a single-quoted string, or `None` if it ends early.
    fn read_powershell(word: &str) -> Option<String> {
        let is_quote = |c: &char| ['\'', '\u{2019}'].contains(c);
        let (mut text, mut chars) = (String::new(), word.strip_prefix('\'')?.chars().peekable());
        loop {
            match chars.next()? {
                c if !is_quote(&c) => text.push(c),
                _ => match chars.next_if(is_quote) {
                    Some(c) => text.push(c),
                    None => return chars.next().is_none().then_some(text),
                },
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn msys_reads_it_back(text in AWKWARD) {
            prop_assert_eq!(read_msys(&msys(&text)), Some(text));
        }

        #[test]
        fn powershell_reads_it_back(text in AWKWARD) {
            prop_assert_eq!(read_powershell(&powershell(&text)), Some(text));
        }

        #[test]
        fn encoded_is_utf16le(text in AWKWARD) {
            let bytes = BASE64_STANDARD.decode(encoded(&text)).unwrap();
            prop_assert_eq!(encoding_rs::UTF_16LE.decode_without_bom_handling(&bytes).0, text);
        }
    }

    #[test]
    fn a_quoted_program_is_called_on_windows() {
        let words = [r"C:\Program Files\pwsh.exe", "-Command", "exit '2'"];
        let expected = r"& 'C:\Program Files\pwsh.exe' -Command 'exit ''2'''";
        assert_eq!(command_line(Os::Windows, &words), expected);
    }
}
