//! Rendered text as a row of short runs, each inside a span of markup. Any stretch of runs can be written as a
//! message of its own, so splitting is only choosing the stretches.

use super::Part;

/// The span around everything, which has no marks.
pub(super) const ROOT: usize = 0;

#[derive(Default)]
struct Span {
    parent: usize,
    open: String,
    close: String,
    /// The length of its marks and of all its ancestors'.
    overhead: usize,
}

/// White space, in the order of how good a place it is to end a message.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    #[default]
    None,
    Space,
    /// This many line breaks within a block.
    Lines(usize),
    /// This many line breaks between blocks.
    Blocks(usize),
}

pub(super) struct Run {
    pub span: usize,
    pub gap: Gap,
    pub text: String,
    pub plain: String,
}

pub(super) struct Document {
    /// Each after its parent.
    spans: Vec<Span>,
    pub runs: Vec<Run>,
}

impl Document {
    pub fn new() -> Self {
        Self { spans: vec![Span::default()], runs: Vec::new() }
    }

    /// `None` if the marks, with those around them, would be longer than `room`.
    pub fn span(&mut self, parent: usize, (open, close): (String, String), room: usize) -> Option<usize> {
        let overhead = self.spans[parent].overhead + length(&open) + length(&close);
        (overhead <= room).then(|| {
            self.spans.push(Span { parent, open, close, overhead });
            self.spans.len() - 1
        })
    }

    /// The innermost span that holds both.
    pub fn common(&self, mut one: usize, mut other: usize) -> usize {
        while one != other {
            (one, other) = (one.min(other), self.spans[one.max(other)].parent);
        }
        one
    }

    pub fn split(&self, limit: usize) -> Vec<Part> {
        let (mut parts, mut rest) = (Vec::new(), &self.runs[..]);
        while let Some(start) = rest.iter().position(|run| run.gap == Gap::None) {
            let runs;
            (runs, rest) = rest[start..].split_at(self.fitting(&rest[start..], limit));
            let end = runs.iter().rposition(|run| run.gap == Gap::None).unwrap_or_default();
            parts.push(self.write(&runs[..=end]));
        }
        parts.retain(|part| !part.plain.trim().is_empty());
        parts
    }

    /// How many runs go in the next message: up to the best gap in its second half, or else as many as fit.
    fn fitting(&self, runs: &[Run], limit: usize) -> usize {
        let (mut used, mut span, mut best) = (0, ROOT, (Gap::None, 1));
        for (at, run) in runs.iter().enumerate() {
            let gap = if used >= limit / 2 { run.gap } else { Gap::None };
            best = best.max((gap, at));
            used += self.spans[run.span].overhead - self.spans[self.common(span, run.span)].overhead;
            used += length(&run.text);
            span = run.span;
            if used > limit {
                return best.1;
            }
        }
        runs.len()
    }

    fn write(&self, runs: &[Run]) -> Part {
        let (mut part, mut span) = (Part::default(), ROOT);
        for run in runs {
            self.cross(span, run.span, &mut part.text);
            part.text += &run.text;
            part.plain += &run.plain;
            span = run.span;
        }
        self.cross(span, ROOT, &mut part.text);
        part
    }

    /// Writes the marks that lead out of one span and into another.
    fn cross(&self, from: usize, to: usize, text: &mut String) {
        if from > to {
            *text += &self.spans[from].close;
            self.cross(self.spans[from].parent, to, text);
        } else if from < to {
            self.cross(from, self.spans[to].parent, text);
            *text += &self.spans[to].open;
        }
    }
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}
