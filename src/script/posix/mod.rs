//! The POSIX shells, with what bash adds.

pub mod causes;
mod frame;
mod options;
mod parse;
pub mod prelude;
mod skeleton;
mod tree;
mod word;

use std::rc::Rc;

use self::frame::Frame;
use super::{Goal, Script, SyntaxError, Word};

pub fn script(text: &str, goal: Goal) -> Result<Script, SyntaxError> {
    skeleton::generate(&[("", Rc::new(Frame::of_step(text, 0)?))], goal)
}

/// The script of a recipe, of which make gives each line to a shell of its own.
pub fn recipe(text: &str, goal: Goal) -> Result<Script, SyntaxError> {
    let mut frames = Vec::new();
    let mut start = 0;
    let ends = text.match_indices('\n').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('\\'));
    for end in ends.chain([text.len()]) {
        let line = text[start..end].trim_start_matches(['@', '-', '+', ' ', '\t']);
        let ignored = text[start..end - line.len()].contains('-');
        frames.push((
            if ignored { "-" } else { "" },
            Rc::new(Frame::of_step(line, end - line.len())?),
        ));
        start = end + 1;
    }
    skeleton::generate(&frames, goal)
}

/// The words of each simple command of `text`, wherever it stands, without its assignments and
/// redirections.
pub fn commands(text: &str) -> Result<Vec<Vec<Word>>, SyntaxError> {
    let mut commands = Vec::new();
    tree::walk(&parse::parse(text)?, &mut |command| {
        if !command.words().is_empty() {
            commands.push(command.words().iter().map(|word| word.shown(text)).collect());
        }
    });
    Ok(commands)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::*;
    use crate::quote;

    fn texts(text: &str) -> Vec<Vec<String>> {
        let commands = commands(text).unwrap().into_iter();
        commands.map(|words| words.into_iter().map(|word| word.text).collect()).collect()
    }

    #[rstest]
    #[case("A=1 git  'a b' 2>&1 >f # c; d", "git a b")]
    #[case("case $(a) in (x|y) b ;;\n *) c; d ;; esac; e", "a,b,c,d,e")]
    #[case("[[ x =~ (y|z) && -f $(w) ]] || a", "w,a")]
    #[case("if a; then b || c | d; elif ! e; then f; else g; fi", "a,b,c,d,e,f,g")]
    #[case("x=$(a \"`b`\") ; (c)", "a `b`,b,c")]
    #[case(r#""${DIR}"/g.sh \; x"#, "${DIR}/g.sh ; x")]
    #[case("a <<E | b\n$(c) 'x\nE\nd <<-'F'\n$(e)\n\tF\nf", "a,c,b,d,f")]
    #[case("x=$(case a in b) c;; esac) y=(1 $(d)\n2)", "c,d")]
    #[case("((a); b); (( n += $(c) )); d $((1 + (2)))", "a,b,c,d $((1 + (2)))")]
    #[case("f() { a; }; function g { b; }; for x in $(c); do d; done", "a,b,c,d")]
    #[case("a \\\n  b && \n c ${x:-$(d)} <(e)", "a b,c ${x:-$(d)} <(e),d,e")]
    #[case("rm !(a|b) \"${x//\\\"/'}'}\"", "rm !(a|b) ${x//\\\"/'}'}")]
    #[case("for ((i = 0; i < 2; i++)); do a done; done", "a done")]
    fn finds_the_commands(#[case] text: &str, #[case] expected: &str) {
        let found: Vec<_> = texts(text).iter().map(|words| words.join(" ")).collect();
        assert_eq!(found.join(","), expected);
    }

    #[rstest]
    #[case("if a; then", 10)]
    #[case("a | | b", 4)]
    #[case("a; fi", 3)]
    #[case("a \"b", 4)]
    #[case("a ${{ b }}", 4)]
    fn a_syntax_error_has_its_place(#[case] text: &str, #[case] offset: usize) {
        assert_eq!(commands(text).unwrap_err().offset, offset);
    }

    #[rstest]
    fn deep_nesting_is_refused(#[values("( ", "$(", "\"${a:-", "{ ", "a=(", "f() ")] open: &str) {
        assert!(commands(&open.repeat(5000)).unwrap_err().message.contains("limit"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_quoted_word_comes_back_whole(word in r#"[a ;|&$`'"\\(){}#\n한]{0,10}"#) {
            prop_assert_eq!(texts(&format!("x {}", quote::posix(&word))), [["x", &word]]);
        }

        #[test]
        fn every_span_can_be_sliced(text in r#"[a =;|&$`'"\\(){}<>#\[\]\n한]{0,12}"#) {
            for word in commands(&text).iter().flatten().flatten() {
                prop_assert!(text.get(word.span.clone()).is_some_and(|raw| !raw.is_empty()));
            }
        }
    }
}
