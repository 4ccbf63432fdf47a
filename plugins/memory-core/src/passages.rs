//! Cuts a Markdown file into the passages that a search returns.

/// A passage ends at the first line that would take it past this.
const USUAL_BYTES: usize = 600;
/// A longer line is cut into pieces.
const MAX_BYTES: usize = 1200;

#[derive(Debug, PartialEq)]
pub struct Passage {
    /// Counted from 1.
    pub start_line: usize,
    pub end_line: usize,
    /// The nearest heading above it.
    pub heading: String,
    pub text: String,
}

pub fn split(file: &str) -> Vec<Passage> {
    let (mut passages, mut heading) = (Vec::<Passage>::new(), "");
    // A heading is no use without what follows it.
    let mut has_body = false;
    for (number, line) in (1..).zip(file.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let title = line.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(' '));
        heading = title.map_or(heading, |title| &title[..title.floor_char_boundary(200)]);
        for piece in pieces(line.trim_end()) {
            let room = if has_body { USUAL_BYTES } else { MAX_BYTES };
            match passages.last_mut() {
                Some(last) if last.text.len() + piece.len() < room && !(has_body && title.is_some()) => {
                    last.text.extend(["\n", piece]);
                    (last.end_line, last.heading) = (number, heading.into());
                }
                _ => {
                    let (heading, text) = (heading.into(), piece.into());
                    passages.push(Passage { start_line: number, end_line: number, heading, text });
                }
            }
            has_body = title.is_none();
        }
    }
    passages
}

/// Cuts between words where it can.
fn pieces(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = line.floor_char_boundary(MAX_BYTES);
        let gap = line[..most].rfind([' ', '。', '，']).filter(|gap| most < line.len() && *gap > MAX_BYTES / 2);
        let piece;
        (piece, line) = line.split_at(gap.unwrap_or(most));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_starts_a_passage_and_stays_with_its_text() {
        let passages = split("# Home\r\n\r\n## Pets\r\nA cat.\r\n\r\n## Work\r\nA desk.\r\n#tag");
        let found: Vec<_> = passages.iter().map(|it| (it.start_line, it.end_line, it.heading.as_str())).collect();
        assert_eq!(found, [(1, 4, "Pets"), (6, 8, "Work")]);
    }

    #[test]
    fn nothing_is_lost_and_nothing_is_too_long() {
        let visible = |text: &str| text.replace(char::is_whitespace, "");
        for unit in ["word ", "字", "x", "句子。", "# a\n", "- line\n\n"] {
            for count in [0, 1, 199, 400, 401, 3000] {
                let (file, mut kept) = (unit.repeat(count), String::new());
                for passage in split(&file) {
                    assert!(passage.text.len() <= MAX_BYTES);
                    kept += &passage.text;
                }
                assert_eq!(visible(&kept), visible(&file));
            }
        }
    }
}
