//! Which uncalled bodies earlier compilations have checked.
//!
//! Whether a body is correct depends on its own tokens, the declarations in sight, the
//! `pack_matrix` pragmas among them and the options, so a hash of those is its key. Pragmas and
//! flags for warnings play no part, as a body that gives a warning is never remembered.
//!
//! The hash is XXH3: 128 bits, over 64 for each spelling. It is safe from chance, but not from a
//! forger, who could hide an error in a function that is never called. No code depends on it.

use std::hash::Hash;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::scan::ScannedBody;
use crate::hlsl::Options;
use crate::hlsl::symbol::Interner;
use crate::hlsl::token::{MatrixPragma, Token};

/// The memo starts afresh when it holds this many.
const MOST_REMEMBERED: usize = 1 << 20;

pub type Key = u128;

/// The keys of the bodies that earlier compilations found free of errors and warnings.
#[derive(Default)]
pub struct CheckedBodies(Mutex<Memo>);

#[derive(Default)]
pub struct Memo {
    /// Until there has been one compilation no key is made, as a lone one would hash in vain.
    pub is_in_use: bool,
    pub keys: FxHashSet<Key>,
}

impl CheckedBodies {
    pub(super) fn lock(&self) -> MutexGuard<'_, Memo> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn remember(&self, keys: impl Iterator<Item = Key>) {
        let mut memo = self.lock();
        if memo.keys.len() > MOST_REMEMBERED {
            memo.keys.clear();
        }
        memo.keys.extend(keys);
    }
}

/// For each body, a key that covers the options, its own tokens, and all the tokens outside bodies
/// that it can see.
pub fn keys(
    bodies: &[ScannedBody],
    tokens: &[Token],
    pragmas: &[MatrixPragma],
    names: &Interner,
    options: &Options,
) -> Vec<Key> {
    let mut hasher = TokenHasher {
        tokens,
        pragmas,
        spellings: names.hashes(),
        bytes: Vec::new(),
    };
    let mut keys = Vec::with_capacity(bodies.len());
    let mut outside = options_key(options);
    let mut position = 0;
    for siblings in bodies.chunk_by(|a, b| a.visible_end == b.visible_end) {
        for body in siblings {
            outside = hasher.extend(outside, position..body.tokens.start);
            position = body.tokens.end;
        }
        let visible_end = siblings[0].visible_end;
        outside = hasher.extend(outside, position..visible_end);
        position = visible_end;
        // Siblings see the same tokens, but each belongs to a function of its own.
        for (index, body) in siblings.iter().enumerate() {
            keys.push(hasher.extend(outside ^ index as Key, body.tokens.clone()));
        }
    }
    keys
}

struct TokenHasher<'a> {
    tokens: &'a [Token],
    pragmas: &'a [MatrixPragma],
    /// By symbol. Symbols differ between compilations, and these do not.
    spellings: Vec<u64>,
    bytes: Vec<u8>,
}

impl TokenHasher<'_> {
    /// The hash of `earlier` and a run of tokens, with the pragma in force and those inside.
    fn extend(&mut self, earlier: Key, run: Range<usize>) -> Key {
        let bytes = &mut self.bytes;
        bytes.clear();
        bytes.extend(earlier.to_le_bytes());
        bytes.extend(run.len().to_le_bytes());
        for token in &self.tokens[run.clone()] {
            let spelling = self.spellings[token.symbol.index()];
            bytes.extend((spelling ^ token.kind as u64).to_le_bytes());
        }
        let pragmas_up_to = |bound| {
            self.pragmas
                .partition_point(|pragma| pragma.position <= bound)
        };
        let in_force = pragmas_up_to(run.start).saturating_sub(1);
        for pragma in &self.pragmas[in_force..pragmas_up_to(run.end)] {
            bytes.extend(pragma.position.saturating_sub(run.start).to_le_bytes());
            bytes.push(pragma.is_row_major.into());
        }
        xxh3_128(bytes)
    }
}

/// Covers every option but those that only choose the tokens and the entry point.
fn options_key(options: &Options) -> Key {
    let relevant = Options {
        entry: None,
        defines: Vec::new(),
        include_dirs: Vec::new(),
        ..options.clone()
    };
    let mut hasher = Xxh3::new();
    relevant.hash(&mut hasher);
    hasher.digest128()
}
