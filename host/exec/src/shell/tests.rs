//! What must hold for any text. `approvals::tests` compares well-formed commands with a real shell.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// Shell syntax, understood or not, with a space between pieces.
const SYNTAX: &str = r#"; & | && || |& ! ( ) { } {1.. [ ] [[ ]] ' " \ # $ $a $( ${ $(( $' ` < > <( << <<- 2>&1 >/dev/null
    = == =~ * ? ~ ~/ , - -f if then fi for in do done case esac function"#;

fn soup() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        6 => "(a|b|1|好|é|🦀)? ?",
        4 => select(Vec::from_iter(SYNTAX.split_whitespace().map(String::from))),
        1 => "\n|\r\n|\\\\\n|\t|\u{feff}|\u{a0}|\u{3000}",
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

fn arguments(source: &str) -> Option<Vec<String>> {
    match &parse(source, "/home").ok()?[..] {
        [Token::Command { words, .. }] => Some(words[1..].iter().map(|word| word.text.clone()).collect()),
        _ => None,
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn words_that_are_understood_can_be_spelt_again_and_a_refusal_quotes_the_command(source in soup()) {
        let tokens = match parse(&source, "/home") {
            Ok(tokens) => tokens,
            Err(unclear) => {
                assert!(source.contains(unclear.part));
                return Ok(());
            }
        };
        for token in tokens {
            let Token::Command { source: part, words } = token else { continue };
            prop_assert!(source.contains(part) && !words.is_empty());
            for word in words {
                prop_assert_eq!(Word::read(&word.quoted(), "/elsewhere").map(|again| again.text), Ok(word.text));
            }
        }
    }

    #[test]
    fn any_text_in_single_quotes_is_one_word(text in soup()) {
        let text = text.replace(['\'', '\0'], "");
        prop_assert_eq!(arguments(&format!("echo '{text}'")), Some(vec![text]));
    }
}

#[test]
fn a_high_code_point_after_a_brace_is_a_letter() {
    for word in ["{\u{10ffff}", "{\u{e0067}}", "{🦀}"] {
        assert_eq!(arguments(&format!("echo {word}")), Some(vec![word.into()]));
    }
    assert_eq!(arguments("echo {1..\u{10ffff}"), None);
}

#[test]
fn a_parse_that_is_given_up_does_not_touch_the_next() {
    let why = |source: &str| parse(source, "/home").err().map(|unclear| unclear.why);
    assert_eq!(why(&"a|".repeat(8000)), Some("is too long to check"));
    for broken in ["))", "$[", "a=(", "<<a\n"] {
        assert_eq!(why(&broken.repeat(4000)), Some("is not a complete shell command"));
    }
    for long in ["a ".repeat(8000), "a;".repeat(8000), format!("a '{}'", "好".repeat(5000)), "a".repeat(MAX_BYTES)] {
        assert_eq!(why(&long), None);
    }
    assert_eq!(why(&("a|".repeat(MAX_PIPES) + "a")), None);
}

#[test]
fn what_the_grammar_and_a_shell_read_differently_is_not_understood() {
    for (unclear, twin) in [
        ("a | ! b", "! a | b"),
        ("{! a; }", "{ ! a; }"),
        ("!\na", "! a"),
        ("a 2\\\n>&1", "a \\\n2>&1"),
        ("a ~''", "a ~"),
        ("a [b].*\\\n 2>&1", "a [b].* 2>&1"),
        ("a [b].*\\\n 1>/dev/null", "a>/dev/null"),
    ] {
        assert!(parse(unclear, "/home").is_err() && parse(twin, "/home").is_ok(), "{unclear}");
    }
}
