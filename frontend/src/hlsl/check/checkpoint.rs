//! Checking the tokens that translation units begin with only once.
//!
//! Between two top-level declarations, the checker's state follows from the dialect and from the
//! tokens and pragmas that it has looked at, and from nothing else. A copy of that state serves
//! every unit that begins the same way, whatever files and macros the tokens came from.
//!
//! A copy costs time and memory, so one is made only where a unit parts from an earlier one. That
//! finds the end of an engine's common headers, the first `#if` that tells permutations apart, and
//! the place where a file is being edited.

use std::cell::Cell;

use midend::diagnostic::Diagnostic;
use midend::entity::Table;
use midend::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::call::{Callable, Overloads, OverloadsId};
use super::call_graph::{CallEdge, GlobalWrite};
use super::constant::Leaves;
use super::dialect::Dialect;
use super::scope::{ScopeId, Scopes};
use super::syntax::{Attributes, Cursor, EarlyCall, StructInfo};
use super::template::Templates;
use super::{Checker, Context, Source};
use crate::Recent;
use crate::hlsl::digests::{self, BLOCK};
use crate::hlsl::symbol::Interner;
use crate::hlsl::token::{Token, TokenKind};
use crate::hlsl::tree::{ExprId, FunctionId, Modifiers, Program, VarId};
use crate::hlsl::types::{EnumId, StructId};

/// Keeping a state costs about as much as checking this fraction of its tokens, and this many more.
const COST_FRACTION: usize = 8;
const FIXED_COST: usize = 256;
/// About how far the parser looks past the end of a declaration.
const LOOKAHEAD: usize = 4;
/// About what a state takes for each token, if it shares nothing with others.
const BYTES_PER_TOKEN: usize = 48;
const MOST_SEEN: usize = 1 << 16;

/// Both are found by the digest of a dialect and of some whole blocks of tokens.
pub struct Checkpoints {
    states: Recent<State>,
    seen: FxHashSet<u128>,
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self {
            states: Recent::new(0),
            seen: FxHashSet::default(),
        }
    }
}

impl Checkpoints {
    pub fn set_bound(&mut self, bytes: usize) {
        self.states.set_bound(bytes);
    }

    /// The latest state among `keys`, or else the first of all, with room for `tokens` in all.
    fn resume(&mut self, keys: &[u128], tokens: usize) -> State {
        for &key in keys.iter().rev() {
            if let Some(state) = self.states.get(key) {
                return state.with_room(tokens - state.position);
            }
        }
        State::default().with_room(tokens)
    }

    /// The end of the last declaration that an earlier unit has had too, if a state there is worth
    /// keeping beside the one at `start`.
    fn place_for_next(&mut self, keys: &[u128], tokens: &[Token], start: usize) -> Option<usize> {
        let common = match self.count_seen(keys) {
            blocks if blocks == keys.len() => tokens.len(),
            blocks => (blocks * BLOCK).saturating_sub(LOOKAHEAD),
        };
        let gain = last_boundary(tokens.get(start..common)?);
        let place = start + gain;
        let fits = self.states.has_room_for(place * BYTES_PER_TOKEN);
        (fits && gain > place / COST_FRACTION + FIXED_COST).then_some(place)
    }

    /// How many of `keys` an earlier unit has had too.
    fn count_seen(&mut self, keys: &[u128]) -> usize {
        if self.seen.len() > MOST_SEEN {
            self.seen.clear();
        }
        let common = keys.partition_point(|key| self.seen.contains(key));
        self.seen.extend(&keys[common..]);
        common
    }
}

fn keys(dialect: Dialect, prefixes: &[u128]) -> Vec<u128> {
    let dialect = crate::digest(dialect);
    let key = |&prefix| digests::join(dialect, prefix);
    prefixes.iter().map(key).collect()
}

/// Where the last top-level declaration that ends within `tokens` seems to end.
fn last_boundary(tokens: &[Token]) -> usize {
    let mut boundary = 0;
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::LeftBrace => depth += 1,
            TokenKind::RightBrace if depth > 1 => depth -= 1,
            TokenKind::RightBrace => {
                depth = 0;
                boundary = position + 1;
            }
            TokenKind::Semicolon if depth == 0 => boundary = position + 1,
            _ => {}
        }
    }
    boundary
}

/// Declares the fields of [`Checker`] that last from one top-level declaration to the next.
macro_rules! lasting_fields {
    ($($field:ident: $ty:ty,)*) => {
        /// A checker that has found no error, between two top-level declarations.
        #[derive(Default)]
        struct State {
            position: usize,
            /// The last token that has been looked at.
            furthest: usize,
            warnings: Vec<Diagnostic>,
            program: Program,
            $($field: $ty,)*
        }

        impl State {
            /// A copy that can take in `tokens` more without growing.
            fn with_room(&self, tokens: usize) -> Self {
                Self {
                    position: self.position,
                    furthest: self.furthest,
                    warnings: self.warnings.clone(),
                    program: self.program.with_room(tokens),
                    $($field: self.$field.clone(),)*
                }
            }
        }

        impl<'a> Checker<'a> {
            fn state(&self) -> State {
                State {
                    position: self.cursor.position(),
                    furthest: self.cursor.furthest(),
                    warnings: self.diagnostics.clone(),
                    program: self.program.with_room(0),
                    $($field: self.$field.clone(),)*
                }
            }

            fn from_state(
                state: State,
                source: Source<'a>,
                furthest: &'a Cell<usize>,
                names: &'a mut Interner,
            ) -> Self {
                furthest.set(state.furthest);
                Self {
                    cursor: Cursor::new(source.tokens, state.position, furthest),
                    matrix_pragmas: source.matrix_pragmas,
                    names,
                    dialect: Dialect::of(source.options),
                    profile: source.options.profile,
                    has_read_profile: false,
                    diagnostics: state.warnings,
                    errors: 0,
                    abandoned: 0,
                    has_stopped: false,
                    notes: None,
                    program: state.program,
                    context: Context::new(ScopeId::GLOBAL),
                    statements: Vec::new(),
                    open_brace: Span::NONE,
                    nesting: 0,
                    chained: 0,
                    $($field: state.$field,)*
                }
            }
        }
    };
}

lasting_fields! {
    scopes: Scopes,
    struct_infos: Table<StructId, StructInfo>,
    enum_scopes: Table<EnumId, ScopeId>,
    hit_object_scope: Option<ScopeId>,
    callables: Table<FunctionId, Callable>,
    overloads: Table<OverloadsId, Overloads>,
    templates: Templates,
    constants: FxHashMap<VarId, Option<Leaves>>,
    written_orientations: FxHashMap<ExprId, Modifiers>,
    calls: Vec<CallEdge>,
    global_writes: Vec<GlobalWrite>,
    early_call: Option<EarlyCall>,
    default_weights: FxHashMap<ExprId, u32>,
    inner_attributes: Attributes,
    work: Cell<u64>,
}

impl<'a> Checker<'a> {
    /// A checker that has read nothing yet.
    pub(super) fn at_start(
        source: Source<'a>,
        furthest: &'a Cell<usize>,
        names: &'a mut Interner,
    ) -> Self {
        let state = State::default().with_room(source.tokens.len());
        Self::from_state(state, source, furthest, names)
    }

    /// A checker that has read all of `source`, though perhaps not by itself.
    pub(super) fn after_declarations(
        source: Source<'a>,
        furthest: &'a Cell<usize>,
        names: &'a mut Interner,
        checkpoints: &mut Checkpoints,
    ) -> Self {
        let keys = keys(Dialect::of(source.options), source.prefixes);
        let tokens = source.tokens;
        let state = checkpoints.resume(&keys, tokens.len());
        let start = state.position;
        let mut checker = Self::from_state(state, source, furthest, names);

        if let Some(parting) = checkpoints.place_for_next(&keys, tokens, start) {
            checker.declarations_up_to(parting);
            if checker.errors == 0 && checker.abandoned == 0 && !checker.has_read_profile {
                let key = keys[checker.cursor.furthest() / BLOCK];
                checker.program.freeze();
                checkpoints
                    .states
                    .insert(key, checker.state(), parting * BYTES_PER_TOKEN);
            }
        }
        checker.declarations_up_to(tokens.len());
        checker
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Input;
    use crate::hlsl::{Define, Options, Unit};
    use crate::{Cache, Report};

    /// Checks a shader with a long header, and tells what share of its tokens was skipped.
    fn share_skipped(cache: &Cache, name: &str, value: &str) -> f64 {
        let function = |number| format!("int f{number}(int x) {{ return x + {number}; }}\n");
        let header: String = (0..500).map(function).collect();
        let source = format!(
            "#if VALUE > 1\n#define {name}\n#endif\n#include \"header.h\"\n\
             float main() : SV_Target {{ return f7(VALUE); }}"
        );
        let mut options = Options::new("ps_6_0".parse().unwrap());
        options.defines.push(Define {
            name: "VALUE".into(),
            value: value.into(),
        });
        let input = Input {
            main: &cache.file(name.as_ref(), source.as_bytes()).unwrap(),
            includes: &mut |_: &std::path::Path| Ok(header.clone().into_bytes()),
            cache,
        };
        let mut unit = Unit::new(input, &options, &mut Report::default()).unwrap();
        let keys = keys(Dialect::of(&options), &unit.prefixes);
        let tokens = unit.preprocessed.tokens.len();
        let skipped = unit.workspace.checkpoints.resume(&keys, tokens).position;
        unit.check(&mut Vec::new()).unwrap();
        skipped as f64 / tokens as f64
    }

    #[test]
    fn the_third_shader_with_a_header_skips_it() {
        let cache = Cache::default();
        assert_eq!(share_skipped(&cache, "first", "1"), 0.0);
        assert_eq!(share_skipped(&cache, "second", "22"), 0.0);
        assert!(share_skipped(&cache, "third", "333") > 0.95);
    }
}
