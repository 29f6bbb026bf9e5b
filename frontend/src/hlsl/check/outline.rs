//! Function bodies that the entry point cannot reach, found by name ahead of parsing.
//!
//! Engines include thousands of lines of which a shader calls a few. Such a *spare* body is checked like
//! any other, but its tree is dropped at once. And in a batch it is checked only once: whether it is
//! correct depends on its own tokens, the declarations in sight, the pragmas among them and the options, so a hash
//! of those stands for it. Pragmas and flags for warnings play no part: a body that gives one is never remembered.

use std::hash::Hash;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use midend::interface::Stage;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::hlsl::Options;
use crate::hlsl::symbol::{Interner, Symbol};
use crate::hlsl::token::{Token, TokenKind::*};

/// The memory of checked bodies starts afresh when it holds this many.
const MOST_REMEMBERED: usize = 1 << 20;

/// The keys of the bodies that earlier compilations found free of errors and warnings.
/// Until there has been one compilation there is nothing, as a lone one would hash in vain.
#[derive(Default)]
pub struct CheckedBodies(Mutex<Option<FxHashSet<u128>>>);

impl CheckedBodies {
    fn lock(&self) -> MutexGuard<'_, Option<FxHashSet<u128>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Copy)]
pub struct Body {
    name: Symbol,
    /// The position of its `{`.
    start: usize,
    /// The position after its `}`.
    pub end: usize,
    /// Where the declaration, struct or namespace that holds it ends. It sees no name after that.
    horizon: usize,
    key: u128,
    /// Whether an earlier compilation has checked it.
    pub is_known: bool,
    /// Whether this one has, and another need not.
    pub is_clean: bool,
}

/// The spare bodies, in order.
#[derive(Default)]
pub struct Outline {
    spare: Vec<Body>,
    has_keys: bool,
}

impl Outline {
    pub fn new(
        tokens: &[Token],
        pragmas: &[(u32, bool)],
        names: &Interner,
        options: &Options,
        memory: &CheckedBodies,
    ) -> Self {
        // These stages have more roots than the entry point, or look at every function for a payload.
        if matches!(
            options.profile.stage,
            Stage::Library | Stage::Hull | Stage::Amplification
        ) {
            return Self::default();
        }
        let entry = options
            .entry
            .as_deref()
            .and_then(|name| name.rsplit(':').next())
            .unwrap_or("main");
        let (mut bodies, mut called) = find_bodies(tokens);
        let is_defined = |&entry: &Symbol| {
            called.contains(&entry) || bodies.iter().any(|body| body.name == entry)
        };
        let Some(entry) = names.get(entry).filter(is_defined) else {
            return Self::default();
        };
        called.push(entry);
        let is_reached = reached_names(tokens, &bodies, called, names.count());

        let has_keys = memory.lock().is_some();
        if has_keys {
            assign_keys(&mut bodies, tokens, pragmas, names, options);
        }
        bodies.retain(|body| !is_reached[body.name.index()]);
        let mut known = memory.lock();
        let known = known.get_or_insert_default();
        bodies
            .iter_mut()
            .for_each(|body| body.is_known = has_keys && known.contains(&body.key));
        Self {
            spare: bodies,
            has_keys,
        }
    }

    /// The spare body whose `{` is at `position`.
    pub fn spare_at(&mut self, position: usize) -> Option<&mut Body> {
        let index = self
            .spare
            .binary_search_by_key(&position, |body| body.start)
            .ok()?;
        Some(&mut self.spare[index])
    }

    /// A function declared inside a body joins the overloads of its namespace, and no key covers that.
    pub fn distrust_keys(&mut self) {
        if std::mem::take(&mut self.has_keys) {
            for body in &mut self.spare {
                body.is_known = false;
            }
        }
    }

    /// For a compilation without errors.
    pub fn remember(&self, memory: &CheckedBodies) {
        if let Some(known) = memory.lock().as_mut().filter(|_| self.has_keys) {
            if known.len() > MOST_REMEMBERED {
                known.clear();
            }
            known.extend(
                self.spare
                    .iter()
                    .filter(|body| body.is_clean)
                    .map(|body| body.key),
            );
        }
    }
}

/// Whether the first token may be the name in a call, as in `f(x)`, `f<T>(x)` or `(f)(x)`.
#[inline]
fn may_be_callee(&[token, next, after]: &[Token; 3]) -> bool {
    token.kind == Identifier
        && matches!(
            (next.kind, after.kind),
            (LeftParen | Less, _) | (RightParen, LeftParen | RightParen)
        )
}

/// Each `name(...) {...}`, and the names that the tokens outside those may call. A body in any other
/// form, such as that of an operator, counts as outside.
fn find_bodies(tokens: &[Token]) -> (Vec<Body>, Vec<Symbol>) {
    let mut bodies = Vec::<Body>::new();
    let mut called = Vec::new();
    let mut braces = 0usize;
    let mut parentheses = 0usize;
    let mut settled = 0;
    // The name ahead of the outermost open parenthesis.
    let mut head = None;
    let mut position = 0;
    while let [token, next, after, ..] = tokens[position..] {
        position += 1;
        match token.kind {
            Identifier
                if next.kind == LeftParen && parentheses == 0 && !token.symbol.is_reserved() =>
            {
                head = Some(token.symbol)
            }
            Identifier if may_be_callee(&[token, next, after]) => called.push(token.symbol),
            LeftParen => parentheses += 1,
            RightParen if parentheses > 1 => parentheses -= 1,
            RightParen => {
                parentheses = 0;
                match head.take() {
                    Some(name) if next.kind == LeftBrace => {
                        let start = position;
                        let end = end_of_braces(tokens, position);
                        let horizon = if braces == 0 { end } else { tokens.len() };
                        bodies.push(Body {
                            name,
                            start,
                            end,
                            horizon,
                            key: 0,
                            is_known: false,
                            is_clean: false,
                        });
                        position = end;
                    }
                    name => called.extend(name),
                }
            }
            LeftBrace => {
                settled = if braces == 0 { bodies.len() } else { settled };
                braces += 1;
            }
            RightBrace if braces == 1 => {
                bodies[settled..]
                    .iter_mut()
                    .for_each(|body| body.horizon = position);
                braces = 0;
            }
            RightBrace => braces = braces.saturating_sub(1),
            _ => {}
        }
    }
    (bodies, called)
}

fn end_of_braces(tokens: &[Token], start: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(token.kind == LeftBrace) - i32::from(token.kind == RightBrace);
        depth == 0
    };
    tokens[start..]
        .iter()
        .position(closes)
        .map_or(tokens.len() - 1, |last| start + last + 1)
}

/// For each symbol, whether it is in `called` or is called by a body with such a name.
fn reached_names(
    tokens: &[Token],
    bodies: &[Body],
    mut called: Vec<Symbol>,
    symbols: usize,
) -> Vec<bool> {
    let mut by_name: Vec<_> = bodies.iter().collect();
    by_name.sort_unstable_by_key(|body| body.name);
    let mut is_reached = vec![false; symbols];
    while let Some(name) = called.pop() {
        if std::mem::replace(&mut is_reached[name.index()], true) {
            continue;
        }
        let first = by_name.partition_point(|body| body.name < name);
        for body in by_name[first..].iter().take_while(|body| body.name == name) {
            let calls = tokens[body.start..body.end]
                .array_windows()
                .filter(|window| may_be_callee(window));
            called.extend(
                calls
                    .map(|[callee, ..]| callee.symbol)
                    .filter(|callee| !is_reached[callee.index()]),
            );
        }
    }
    is_reached
}

/// A body's key covers the options, its own tokens, and all those outside bodies up to its horizon.
fn assign_keys(
    bodies: &mut [Body],
    tokens: &[Token],
    pragmas: &[(u32, bool)],
    names: &Interner,
    options: &Options,
) {
    let spellings = names.hashes();
    let mut bytes = Vec::new();
    // The hash of `earlier` and a run of tokens, with the `pack_matrix` pragma in force and those inside.
    let mut extend = |earlier: u128, run: Range<usize>| {
        bytes.clear();
        bytes.extend(earlier.to_le_bytes());
        bytes.extend(run.len().to_le_bytes());
        for token in &tokens[run.clone()] {
            bytes.extend((spellings[token.symbol.index()] ^ token.kind as u64).to_le_bytes());
        }
        let [first, end] = [run.start, run.end]
            .map(|bound| pragmas.partition_point(|&(position, _)| position as usize <= bound));
        for &(position, row_major) in &pragmas[first.saturating_sub(1)..end] {
            bytes.extend((position as usize).saturating_sub(run.start).to_le_bytes());
            bytes.push(row_major.into());
        }
        xxh3_128(&bytes)
    };
    let mut outside = options_key(options);
    let mut position = 0;
    for group in bodies.chunk_by_mut(|a, b| a.horizon == b.horizon) {
        for body in &*group {
            outside = extend(outside, position..body.start);
            position = body.end;
        }
        outside = extend(outside, position..group[0].horizon);
        position = group[0].horizon;
        for (index, body) in group.iter_mut().enumerate() {
            body.key = extend(outside ^ index as u128, body.start..body.end);
        }
    }
}

/// Covers every option but those that only choose the tokens and the entry point.
fn options_key(options: &Options) -> u128 {
    let mut hasher = Xxh3::new();
    Options {
        entry: None,
        defines: Vec::new(),
        include_dirs: Vec::new(),
        ..options.clone()
    }
    .hash(&mut hasher);
    hasher.digest128()
}
