//! Hashes, HMAC and random bytes.

use boa_engine::JsResult;
use boa_engine::object::ObjectInitializer;
use hmac::digest::Digest;
use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};

use crate::values::{Bytes, type_error};

/// The host limits how much one request may ask for.
const RANDOM_AT_ONCE: usize = 16 << 10;

pub fn offer(native: &mut ObjectInitializer) {
    offer!(native: "digest" => digest, "random" => random);
}

/// The hash of `data`, or its HMAC if there is a key.
fn digest(algorithm: String, data: Bytes, key: Option<Bytes>) -> JsResult<Bytes> {
    match algorithm.as_str() {
        "md5" => digest_with::<md5::Md5>(data, key),
        "sha1" => digest_with::<sha1::Sha1>(data, key),
        "sha224" => digest_with::<sha2::Sha224>(data, key),
        "sha256" => digest_with::<sha2::Sha256>(data, key),
        "sha384" => digest_with::<sha2::Sha384>(data, key),
        "sha512" => digest_with::<sha2::Sha512>(data, key),
        _ => Err(type_error(format!("there is no hash named {algorithm}"))),
    }
}

fn digest_with<D: Digest + BlockSizeUser>(data: Bytes, key: Option<Bytes>) -> JsResult<Bytes> {
    let Some(key) = key else { return Ok(Bytes(D::digest(data.0).to_vec())) };
    let mac = SimpleHmac::<D>::new_from_slice(&key.0).map_err(type_error)?;
    Ok(Bytes(mac.chain_update(data.0).finalize().into_bytes().to_vec()))
}

fn random(length: usize) -> JsResult<Bytes> {
    let mut bytes = vec![0; length];
    bytes.chunks_mut(RANDOM_AT_ONCE).try_for_each(getrandom::fill).map_err(type_error)?;
    Ok(Bytes(bytes))
}
