//! Markdown as the words that a person would read out.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Leaves out the marks, the addresses of links, HTML tags and blocks of code.
pub fn plain_text(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (mut words, mut in_code) = (String::new(), false);
    for event in Parser::new_ext(markdown.trim(), options) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            // Markdown does not take `**` for emphasis between punctuation and a letter, as is usual in Chinese.
            Event::Text(text) if &*text == "*" && !words.ends_with(' ') => {}
            Event::Text(text) | Event::Code(text) if !in_code => words += &text,
            Event::SoftBreak => words.push(' '),
            Event::End(TagEnd::TableCell) => words += ", ",
            Event::HardBreak
            | Event::Start(Tag::Item)
            | Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableHead | TagEnd::TableRow,
            ) => {
                words.push('\n');
            }
            _ => {}
        }
    }
    let lines = words.lines().map(|line| line.strip_suffix(", ").unwrap_or(line).trim());
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// At most `limit` characters, ending with a sentence or else a word if one ends in the second half.
pub fn cut(words: &str, limit: usize) -> &str {
    let Some((end, _)) = words.char_indices().nth(limit) else { return words };
    let start = &words[..end];
    let after = |marks: &[&str]| {
        let ends = marks.iter().filter_map(|mark| Some(start.rfind(mark)? + mark.len()));
        ends.max().filter(|at| *at > end / 2)
    };
    start[..after(&[". ", "! ", "? ", "\n", "。", "！", "？"]).or_else(|| after(&[" "])).unwrap_or(end)].trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_are_left() {
        for (markdown, words) in [
            ("# Title\n\nA **bold** [link](https://example.com), `x`.", "Title\nA bold link, x."),
            ("Run:\n```sh\nrm x\n```\n- one\n  - two\n> ~~three~~", "Run:\none\ntwo\nthree"),
            ("| a | b |\r\n|---|---|\r\n| 1 | 2 |", "a, b\n1, 2"),
            ("2 * 3 is snake_case_name", "2 * 3 is snake_case_name"),
            ("**注意：**请看这里", "注意：请看这里"),
        ] {
            assert_eq!(plain_text(markdown), words);
        }
    }

    #[test]
    fn a_cut_falls_after_a_sentence_or_a_word() {
        assert_eq!(cut("One two three. Four five.", 20), "One two three.");
        assert_eq!(cut("One two three four five", 20), "One two three four");
        assert_eq!(cut("一二三四五六", 4), "一二三四");
    }
}
