//! What Discord must be told about a voice message, read from the pages of its Ogg file.

use base64::prelude::{BASE64_STANDARD, Engine};

const SAMPLES_A_SECOND: f64 = 48_000.0;
const MAX_POINTS: usize = 256;
const PAGE_HEADER: usize = 27;

/// Its seconds and its waveform, if it is Opus. Louder sound takes larger packets, so their sizes draw the waveform
/// with no decoding.
pub fn measure(mut ogg: &[u8]) -> Option<(f64, String)> {
    let (mut samples, mut sizes) = (0, Vec::new());
    ogg.get(PAGE_HEADER + 1..).filter(|packet| packet.starts_with(b"OpusHead"))?;
    while let Some((header, rest)) = ogg.split_first_chunk::<PAGE_HEADER>() {
        let (segments, rest) = rest.split_at_checked(header[26].into())?;
        // The pages that describe the file are at position 0.
        let position = i64::from_le_bytes(*header[6..].first_chunk()?);
        if position > 0 {
            samples = position;
            sizes.extend_from_slice(segments);
        }
        ogg = rest.get(segments.iter().map(|size| usize::from(*size)).sum()..)?;
    }
    let points = sizes.chunks(sizes.len().div_ceil(MAX_POINTS).max(1)).filter_map(|sizes| sizes.iter().max().copied());
    let largest = usize::from(*sizes.iter().max()?).max(1);
    let waveform = Vec::from_iter(points.map(|size| (usize::from(size) * 255 / largest) as u8));
    Some((samples as f64 / SAMPLES_A_SECOND, BASE64_STANDARD.encode(waveform)))
}
