//! Reads server-sent events as they arrive.

use std::io::{self, BufRead};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Event {
    /// Empty if the server gave none.
    pub name: String,
    pub data: String,
}

/// An iterator over the events in a stream.
pub struct Events<R> {
    reader: R,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    after_cr: bool,
}

impl<R: BufRead> Events<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, after_cr: false }
    }

    fn next_event(&mut self) -> io::Result<Option<Event>> {
        let (mut name, mut data) = (String::new(), None::<String>);
        while let Some(line) = self.next_line()? {
            let line = String::from_utf8_lossy(&line);
            let line = line.trim_start_matches('\u{feff}');
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match (field, &mut data) {
                ("", Some(_)) if line.is_empty() => break,
                ("", None) if line.is_empty() => name.clear(),
                ("event", _) => name = value.into(),
                ("data", Some(data)) => data.extend(["\n", value]),
                ("data", None) => data = Some(value.into()),
                _ => {}
            }
        }
        // The standard drops a last event that has no blank line after it, but real servers send such events.
        Ok(data.map(|data| Event { name, data }))
    }

    fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = self.reader.fill_buf()?;
            if std::mem::take(&mut self.after_cr) && buffer.starts_with(b"\n") {
                self.reader.consume(1);
                continue;
            }
            if buffer.is_empty() {
                return Ok(Some(line).filter(|line| !line.is_empty()));
            }
            let end = buffer.iter().position(|&byte| byte == b'\n' || byte == b'\r');
            line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_cr = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.reader.consume(used);
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    }
}

impl<R: BufRead> Iterator for Events<R> {
    type Item = io::Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_event().transpose()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(text: &str, chunk: usize) -> Vec<Event> {
        Events::new(io::BufReader::with_capacity(chunk, text.as_bytes())).map(Result::unwrap).collect()
    }

    #[test]
    fn comments_unknown_fields_and_a_byte_order_mark_are_skipped() {
        let events = read("\u{feff}data:a\n: ping\nid: 1\n\nevent: lost\n\ndata: b", 64);
        assert_eq!(events, ["a", "b"].map(|data| Event { name: String::new(), data: data.into() }));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn events_survive_any_line_ending_and_any_chunking(
            sent in prop::collection::vec(("[a-z]{0,3}", "[a-c :好\n]{0,12}"), 0..5),
            ending in prop::sample::select(vec!["\n", "\r\n", "\r"]),
            chunk in 1..9usize,
        ) {
            let wire = |(name, data): &(String, String)| format!("event: {name}\ndata: {}\n\n", data.replace('\n', "\ndata: "));
            let text = sent.iter().map(wire).collect::<String>().replace('\n', ending);
            let sent: Vec<_> = sent.into_iter().map(|(name, data)| Event { name, data }).collect();
            prop_assert_eq!(read(&text, chunk), sent);
        }
    }
}
