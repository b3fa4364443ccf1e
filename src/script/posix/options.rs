//! The options of `set`, `shopt` and a shell's command line that bear on a status.

const NAMED: [&str; 3] = ["errexit", "errtrace", "pipefail"];
const SHOPT: [&str; 2] = ["inherit_errexit", "lastpipe"];

#[derive(Default)]
pub struct Options {
    /// As `set` takes them. Each is one of this file's own words.
    pub flags: Vec<&'static str>,
    /// What they make of errexit, if they name it.
    pub errexit: Option<bool>,
    /// `-c` is among them.
    pub has_command: bool,
    /// How many words they take.
    pub length: usize,
}

impl Options {
    pub fn read(words: &[impl AsRef<str>]) -> Self {
        let mut options = Self::default();
        let mut words = words.iter().map(AsRef::as_ref);
        while let Some(word) = words.next().filter(|word| word.starts_with(['-', '+'])) {
            options.length += 1;
            if word.starts_with("--") {
                continue;
            }
            let is_on = word.starts_with('-');
            for letter in word[1..].chars() {
                let name = match letter {
                    'e' => "errexit",
                    'E' => "errtrace",
                    'o' | 'O' => {
                        options.length += 1;
                        words.next().unwrap_or_default()
                    }
                    _ => "",
                };
                options.has_command |= letter == 'c';
                if name == "errexit" {
                    options.errexit = Some(is_on);
                }
                if let Some(name) = NAMED.iter().find(|known| **known == name) {
                    options.flags.extend([if is_on { "-o" } else { "+o" }, name]);
                }
            }
        }
        options
    }

    pub fn of_shopt(words: &[String]) -> Self {
        let has = |wanted: &&str| words.iter().any(|word| word == wanted);
        let mut flags: Vec<_> = SHOPT.into_iter().filter(has).collect();
        match ["-s", "-u"].into_iter().find(has) {
            Some(switch) if !flags.is_empty() => flags.insert(0, switch),
            _ => flags.clear(),
        }
        Self { flags, ..Self::default() }
    }
}
