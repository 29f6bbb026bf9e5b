//! Digests that stand for the beginnings of a translation unit.
//!
//! They cover the tokens with their symbols and positions, so they mean something only within one
//! workspace. The hash is XXH3 with 128 bits, as for the contents of files.

use xxhash_rust::xxh3::xxh3_128;
use zerocopy::IntoBytes;

use super::token::{MatrixPragma, Token};

/// Tokens are hashed in blocks of this many.
pub const BLOCK: usize = 256;

/// For each block, the digest of all tokens and pragmas up to its end.
pub fn of_prefixes(tokens: &[Token], mut pragmas: &[MatrixPragma]) -> Vec<u128> {
    let mut digests = Vec::with_capacity(tokens.len().div_ceil(BLOCK));
    let mut digest = 0;
    for block in tokens.chunks(BLOCK) {
        digest = join(digest, xxh3_128(block.as_bytes()));
        let end = (digests.len() + 1) * BLOCK;
        let inside = pragmas.partition_point(|pragma| pragma.position < end);
        if inside > 0 {
            digest = join(digest, crate::digest(&pragmas[..inside]));
            pragmas = &pragmas[inside..];
        }
        digests.push(digest);
    }
    digests
}

/// The digest of two others.
pub fn join(first: u128, second: u128) -> u128 {
    xxh3_128([first, second].as_bytes())
}
