//! Finds the lines that look most like a text that was not found, so that the model can correct itself.

use std::collections::VecDeque;
use std::fmt::Write;

use openclaw_api::text::head_and_tail;

const MAX_SHOWN_LINES: usize = 30;
const MAX_SHOWN_LINE_BYTES: usize = 300;

/// The runs of three bytes in a text, hashed. Indentation does not count.
struct Trigrams(Vec<bool>);

impl Trigrams {
    fn of_line(line: &str) -> impl Iterator<Item = usize> {
        let hash = |run: &[u8]| u32::from_le_bytes([run[0], run[1], run[2], 0]).wrapping_mul(0x9e37_79b1) >> 16;
        line.trim().as_bytes().windows(3).map(move |run| hash(run) as usize)
    }

    /// How many of the line's runs are in the set, and how many are not.
    fn compare(&self, line: &str) -> (usize, usize) {
        Self::of_line(line).fold((0, 0), |(hits, misses), run| match self.0[run] {
            true => (hits + 1, misses),
            false => (hits, misses + 1),
        })
    }
}

/// The index of the first line of the stretch most like `wanted`, in one pass over the text.
fn find(text: &str, wanted: &str) -> Option<usize> {
    let mut trigrams = Trigrams(vec![false; 1 << 16]);
    let total = wanted.lines().flat_map(Trigrams::of_line).map(|run| trigrams.0[run] = true).count();
    let height = wanted.lines().count();

    let (mut window, mut hits, mut misses) = (VecDeque::new(), 0, 0);
    let mut best = (0.0, None);
    for (index, line) in text.lines().enumerate() {
        let counts = trigrams.compare(line);
        window.push_back(counts);
        let gone = if window.len() > height { window.pop_front() } else { None }.unwrap_or_default();
        (hits, misses) = (hits + counts.0 - gone.0, misses + counts.1 - gone.1);
        // What is wanted may be a part of a long line, so extra text counts against a stretch only a little.
        let extra = misses + hits.saturating_sub(total);
        let score = hits.min(total) as f64 / (total as f64 + extra as f64 / 4.0);
        if hits * 3 >= total && score > best.0 {
            best = (score, Some(index + 1 - window.len()));
        }
    }
    best.1
}

/// A sentence that quotes the nearest lines, or says that there are none.
pub(crate) fn describe(text: &str, wanted: &str) -> String {
    let wanted = wanted.trim_matches('\n');
    let Some(first) = find(text, wanted) else { return "Nothing there is like it; read the file again.".into() };
    let mut message = format!("The nearest text starts at line {}:", first + 1);
    for line in text.lines().skip(first).take(wanted.lines().count().min(MAX_SHOWN_LINES)) {
        let _ = write!(message, "\n{}", head_and_tail(line, MAX_SHOWN_LINE_BYTES));
    }
    message
}
