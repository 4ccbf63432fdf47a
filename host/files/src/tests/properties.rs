//! What must hold for every file, edit and patch.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::edit::{self, TextEdit};
use crate::patch::hunks;
use crate::patch::parse::{Line, Step, parse};

/// Text for one line, much of it chosen to look like the patch format.
fn line() -> impl Strategy<Value = String> {
    prop_oneof![4 => "[ab好 \t+@*-]{0,5}", 1 => r"\*\*\* (End Patch|Add File: x)|@@"]
}

fn patch_text(body: &str) -> String {
    format!("*** Begin Patch\n{body}*** End Patch\n")
}

/// A sound patch in which some stretches are replaced by pieces of the format.
fn damaged_patch() -> impl Strategy<Value = String> {
    let piece = r"\n?(\*\*\* ((Add|Update|Delete) File:|Move to:|End of File|(Begin|End) Patch)|@@|[ +好🦀\t-])?\n?";
    prop::collection::vec((any::<Index>(), 0..20usize, piece), 0..4).prop_map(|damages| {
        let mut text = patch_text(
            "*** Add File: 好\n+one\n\n*** Update File: b\n*** Move to: c\n@@ -1 +1 @@ f\n@@ 好\n kept\n-two\n+🦀\n\
             *** End of File\n*** Delete File: d\n",
        );
        for (at, length, piece) in damages {
            let at = at.index(text.len());
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), &piece);
        }
        text
    })
}

fn patched(content: &str, body: &str) -> Result<String, String> {
    let text = patch_text(&format!("*** Update File: f\n{body}"));
    match &parse(&text).map_err(|error| error.to_string())?[..] {
        [Step::Update { hunks, .. }] => hunks::apply(content, hunks),
        other => Err(format!("{other:?}")),
    }
}

/// The numbers after `offset=` and `cursor=` in the last line of a page, and the page without that line.
fn split_page(page: &str) -> (&str, Option<Value>) {
    let Some((text, note)) = page.rsplit_once("\n[Line") else { return (page, None) };
    let number =
        |name| note.split_once(name).map_or(0, |(_, rest)| rest.split([',', '.']).next().unwrap().parse().unwrap());
    (text, Some(json!({"offset": number("offset="), "cursor": number("cursor=")})))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_edit_keeps_every_byte_around_it(
        bom in "\u{feff}?", before in "([ab好]{0,3}\r?\n){0,4}[ab]?", after in "([ab好]{0,3}\r?\n){0,4}[ab]?",
        old in "<(x{0,2}\r?\n){0,3}>", new in "[yz好]{0,4}",
    ) {
        let edit = TextEdit { old_text: old.replace('\r', ""), new_text: new.clone() };
        let edited = edit::apply(&format!("{bom}{before}{old}{after}"), &[edit]);
        prop_assert_eq!(edited, Ok(format!("{bom}{before}{new}{after}")));
    }

    #[test]
    fn an_edit_succeeds_exactly_when_its_text_occurs_once(text in "[ab\n]{0,12}", old in "[ab\n]{1,3}", crlf: bool) {
        let saved = |text: &str| text.replace('\n', if crlf { "\r\n" } else { "\n" });
        let plain = format!("\n{text}");
        let edited = edit::apply(&saved(&plain), &[TextEdit { old_text: old.clone(), new_text: "x\ny".into() }]);
        let once = (0..plain.len()).filter(|&at| plain[at..].starts_with(&old)).count() == 1;
        prop_assert_eq!(edited.ok(), once.then(|| saved(&plain.replacen(&old, "x\ny", 1))));
    }

    #[test]
    fn among_many_edits_each_text_must_still_occur_once(text in "[ab\n]{0,12}", old in "[ab\n]{0,3}") {
        let mut edits = Vec::from_iter((0..99).map(|n| TextEdit { old_text: format!("<{n}>"), new_text: ".".into() }));
        let content = String::from_iter(edits.iter().map(|edit| edit.old_text.as_str())) + &text;
        edits.push(TextEdit { old_text: old, new_text: "x".into() });
        let one_by_one = edits.chunks(1).try_fold(content.clone(), |content, edit| edit::apply(&content, edit));
        prop_assert_eq!(edit::apply(&content, &edits).ok(), one_by_one.ok());
    }

    #[test]
    fn the_order_of_edits_does_not_matter(order in Just((0..6).collect::<Vec<u8>>()).prop_shuffle()) {
        // Each new text is another edit's old text, which must not be matched again.
        let edit = |n: &u8| TextEdit { old_text: n.to_string(), new_text: (n + 1).to_string() };
        prop_assert_eq!(edit::apply("012345", &order.iter().map(edit).collect::<Vec<_>>()), Ok("123456".into()));
    }

    #[test]
    fn a_patch_turns_the_old_file_into_the_new(
        changes in prop::collection::vec((select(&[' ', ' ', '-', '+'][..]), line(), any::<bool>()), 0..12),
        bom in "\u{feff}?", end in "\r?\n", final_end: bool,
    ) {
        // Numbers make each line unique, and so the place of each hunk.
        let (mut old, mut new) = (vec!["first".to_owned()], vec!["first".to_owned()]);
        let mut body = "@@\n first\n".to_owned();
        for (number, (mark, text, new_hunk)) in changes.into_iter().enumerate() {
            let text = format!("{text}{number}.");
            body += &format!("{}{mark}{text}\n", if new_hunk && mark != '+' { "@@\n" } else { "" });
            old.extend((mark != '+').then(|| text.clone()));
            new.extend((mark != '-').then_some(text));
        }
        let saved = |lines: &[String]| format!("{bom}{}{}", lines.join(&end), if final_end { &end[..] } else { "" });
        prop_assume!(final_end || old.len() > 1, "a file with no line end has no style to keep");
        prop_assert_eq!(patched(&saved(&old), &body), Ok(saved(&new)));
    }

    #[test]
    fn no_content_is_taken_for_a_marker(lines in prop::collection::vec(line(), 1..6), crlf: bool) {
        let marked = |mark| lines.iter().map(|line| format!("{mark}{line}\n")).collect::<String>();
        let text = patch_text(&format!("*** Add File: a\n{}*** Update File: b\n@@\n{}", marked('+'), marked(' ')));
        let text = if crlf { text.replace('\n', "\r\n") } else { text };
        let steps = parse(&text).unwrap();
        let [Step::Add { lines: added, .. }, Step::Update { hunks, .. }] = &steps[..] else { panic!("{steps:?}") };
        prop_assert_eq!(added, &lines);
        prop_assert_eq!(&hunks[0].lines, &lines.iter().map(|line| Line::Keep(line)).collect::<Vec<_>>());
    }

    #[test]
    fn a_patch_that_was_cut_short_is_refused(cut: Index) {
        let text = patch_text("*** Add File: a\n+one\n*** Update File: b\n@@ f\n-two\n+three\n*** Delete File: c\n");
        prop_assert!(parse(&text[..cut.index(text.trim_end().len())]).is_err());
    }

    #[test]
    fn a_damaged_patch_is_refused_at_a_line_that_it_has_and_reads_alike_however_it_is_saved(text in damaged_patch()) {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        prop_assert_eq!(parse(&saved), parse(&text));
        if let Err(error) = parse(&text).map_err(|error| error.to_string()) {
            let number: usize = error.split(' ').nth(1).unwrap().parse().unwrap();
            let line = text.trim_end().lines().nth(number - 1).unwrap_or_default();
            prop_assert!(error.contains(&format!("is {line:?}, but")), "{error}");
        }
    }

    #[test]
    fn hunks_that_apply_add_and_remove_just_their_own_lines(
        content in "\u{feff}?( ?[ab好]? ?\r?\n){0,8}[ab]?",
        body in r"((@@( [ab好])?\n){0,2}([ +-][ab好]?\n){1,3}(\*\*\* End of File\n)?){1,3}",
    ) {
        let Ok(new) = patched(&content, &body) else { return Ok(()) };
        for letter in ['a', 'b', '好', '\u{feff}'] {
            let marked = |mark| body.matches(&format!("\n{mark}{letter}")).count() + usize::from(body.starts_with(&format!("{mark}{letter}")));
            prop_assert_eq!(new.matches(letter).count() + marked('-'), content.matches(letter).count() + marked('+'));
        }
        prop_assert_eq!(new.matches('\r').count(), new.matches("\r\n").count());
    }

    #[test]
    fn hunks_that_only_keep_and_add_lose_no_line(
        content in "([ab ]{0,2}\n){0,6}",
        body in r"(@@( [ab])?\n|[ +][ab ]{0,2}\n|\n|\*\*\* End of File\n){0,6}",
    ) {
        let Ok(new) = patched(&content, &body) else { return Ok(()) };
        let mut new_lines = new.lines();
        prop_assert!(content.lines().all(|old| new_lines.any(|line| line == old)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_pages_of_a_file_join_up_to_the_file(
        runs in prop::collection::vec(("a|好|ab\n|\r\n", select(&[1, 7, 2000, 16_000, 48_000][..])), 1..4),
        limit in select(&[700, 2000, 1_000_000][..]),
    ) {
        let (home, runtime) = (Home::new("{}"), tokio::runtime::Builder::new_current_thread().build().unwrap());
        let content: String = runs.into_iter().map(|(text, count)| text.repeat(count)).collect();
        home.put(".openclaw/workspace/f", &content);
        let (mut joined, mut next) = (String::new(), Some(json!({})));
        while let Some(mut args) = next {
            (args["path"], args["limit"]) = ("f".into(), limit.into());
            let page = runtime.block_on(home.call("read", args)).unwrap();
            let (text, after) = split_page(&page);
            prop_assert!(!text.is_empty() && text.len() <= crate::tool::MAX_OUTPUT_BYTES);
            (joined, next) = (joined + text, after);
        }
        prop_assert!(joined == content);
    }
}
