//! Checks bytes against a digest, in any of the ways that registries write one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openclaw_api::text::one_line;
use sha2::{Digest, Sha256, Sha384, Sha512};

use crate::SourceError;

/// `expected` is hex, `sha256:<hex>`, or a list like `sha512-<base64> sha1-<base64>` of which the strongest counts.
pub(crate) fn verify(what: &str, bytes: &[u8], expected: &str) -> Result<(), SourceError> {
    let wanted = expected.split_whitespace().filter_map(decode).max_by_key(Vec::len).unwrap_or_default();
    let actual = match wanted.len() {
        20 => <sha1::Sha1 as sha1::Digest>::digest(bytes).to_vec(),
        32 => Sha256::digest(bytes).to_vec(),
        48 => Sha384::digest(bytes).to_vec(),
        64 => Sha512::digest(bytes).to_vec(),
        _ => {
            return Err(SourceError::Refused(format!(
                "{what} cannot be checked: `{}` is not a digest",
                one_line(expected)
            )));
        }
    };
    if actual == wanted {
        return Ok(());
    }
    Err(SourceError::Mismatch { what: what.into(), expected: hex::encode(wanted), actual: hex::encode(actual) })
}

fn decode(digest: &str) -> Option<Vec<u8>> {
    match digest.split_once('-') {
        Some((_, encoded)) => STANDARD.decode(encoded.split('?').next()?).ok(),
        None => hex::decode(digest.rsplit(':').next()?).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHA1: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";
    const SHA256: &str = "sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=";

    #[test]
    fn each_spelling_passes_the_right_bytes_only() {
        for digest in [SHA1, SHA256, "sha256:BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD"] {
            assert!(verify("it", b"abc", digest).is_ok() && verify("it", b"abd", digest).is_err(), "{digest}");
        }
    }

    #[test]
    fn neither_a_weaker_digest_nor_an_unreadable_one_lets_bytes_pass() {
        for digest in [&format!("{SHA1} sha256:{}", "0".repeat(64)), "", "md5-kAFQmDzST7DWlj99KOF/cg=="] {
            assert!(verify("it", b"abc", digest).is_err(), "{digest}");
        }
    }
}
