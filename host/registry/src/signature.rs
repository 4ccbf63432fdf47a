//! Ed25519 signatures over a whole component.
//!
//! The signature is the file's last section, and covers every byte before it. Its data is a version byte, the public
//! key, and the signature of `CONTEXT` followed by the SHA-256 of those bytes.

use std::io;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use openclaw_api::Digest;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};

use crate::component::{self, ComponentError};

const SECTION: &str = "openclaw.signature";
const VERSION: u8 = 1;
const CONTEXT: &[u8] = b"openclaw plugin signature 1\0";
const KEY_PREFIX: &str = "openclaw-signing-key-1:";

/// An author's private key.
pub struct Key(SigningKey);

impl Key {
    pub fn generate() -> io::Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let mut seed = [0; 32];
        hex::decode_to_slice(openclaw_api::text::without_bom(text).trim().strip_prefix(KEY_PREFIX)?, &mut seed).ok()?;
        Some(Self(SigningKey::from_bytes(&seed)))
    }

    pub fn to_text(&self) -> String {
        format!("{KEY_PREFIX}{}\n", hex::encode(self.0.as_bytes()))
    }

    /// The public key, as locks and people see it.
    pub fn signer(&self) -> String {
        name(&self.0.verifying_key())
    }

    /// The component with this key's signature in place of any other.
    pub fn sign(&self, wasm: &[u8]) -> Result<Vec<u8>, ComponentError> {
        let body = strip(wasm)?;
        let signature = self.0.sign(&message(&body)).to_bytes();
        let data = [&[VERSION][..], self.0.verifying_key().as_bytes(), &signature].concat();
        Ok([body, section(&data)].concat())
    }
}

pub fn strip(wasm: &[u8]) -> Result<Vec<u8>, ComponentError> {
    component::with_section(wasm, SECTION, None)
}

/// Who signed it, if anybody did. A signature that does not hold is an error, never the same as none.
pub fn signer(wasm: &[u8]) -> Result<Option<String>, String> {
    let last = Parser::new(0).parse_all(wasm).map_while(Result::ok).fold(None, |last, payload| match payload {
        Payload::CustomSection(section) if section.name() == SECTION => Some(section.data()),
        _ => last,
    });
    match last {
        None => Ok(None),
        Some(data @ [VERSION, rest @ ..]) => {
            let key = wasm.strip_suffix(&section(data)[..]).and_then(|body| verify(body, rest));
            key.map(|key| Some(name(&key))).ok_or("it was changed after it was signed; get it afresh".into())
        }
        Some(_) => Err("its signature is of a kind that this version cannot check; upgrade openclaw".into()),
    }
}

fn verify(body: &[u8], data: &[u8]) -> Option<VerifyingKey> {
    let (key, signature) = data.split_first_chunk()?;
    let key = VerifyingKey::from_bytes(key).ok()?;
    key.verify_strict(&message(body), &Signature::from_slice(signature).ok()?).is_ok().then_some(key)
}

fn message(body: &[u8]) -> Vec<u8> {
    [CONTEXT, &Digest::of(body).0].concat()
}

fn section(data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    CustomSection { name: SECTION.into(), data: data.into() }.append_to_component(&mut bytes);
    bytes
}

fn name(key: &VerifyingKey) -> String {
    format!("ed25519:{}", hex::encode(key.as_bytes()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn key(seed: u8) -> Key {
        Key::from_text(&Key(SigningKey::from_bytes(&[seed; 32])).to_text()).unwrap()
    }

    fn signed() -> Vec<u8> {
        key(1).sign(&wat::parse_str("(component (core module (func)))").unwrap()).unwrap()
    }

    #[test]
    fn signing_again_replaces_the_signer_and_appending_breaks_the_signature() {
        assert_eq!(signer(&signed()), Ok(Some(key(1).signer())));
        assert_eq!(signer(&key(2).sign(&signed()).unwrap()), Ok(Some(key(2).signer())));
        assert_eq!(signer(&strip(&signed()).unwrap()), Ok(None));
        assert!(signer(&component::with_section(&signed(), "more", Some(b"x")).unwrap()).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..Default::default() })]

        #[test]
        fn no_changed_file_keeps_its_signer(at: prop::sample::Index, flip in 1..=u8::MAX) {
            let mut wasm = signed();
            *at.get_mut(&mut wasm) ^= flip;
            prop_assert!(!matches!(signer(&wasm), Ok(Some(_))));
        }
    }
}
