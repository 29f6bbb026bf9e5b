//! Function bodies that the entry point cannot reach.
//!
//! Engines include thousands of lines, of which a shader calls a few. A [`scan`] ahead of parsing
//! finds the others by name. Such a body is checked like any other, but its tree is dropped at
//! once. And in a batch it is checked only once, thanks to a [`memo`].

mod memo;
mod scan;

use std::mem;

use midend::entity::Entity;
use midend::interface::Stage;
use midend::source::Span;

pub use self::memo::CheckedBodies;
use self::memo::Key;
use self::scan::Scan;
use super::{Checked, Checker, CodeKind};
use crate::hlsl::Options;
use crate::hlsl::symbol::Interner;
use crate::hlsl::token::{MatrixPragma, Token};
use crate::hlsl::tree::{FunctionId, Mark, Modifiers, Stmt, StmtKind, VarId};

/// A body that may be skipped counts nothing towards the limit on work, so it may not take more
/// than this.
const MAX_FREE_WORK: u64 = 1 << 14;

/// In the order of the source.
#[derive(Default)]
pub struct UncalledBodies {
    bodies: Vec<UncalledBody>,
    /// Whether the memo is left out of this compilation.
    has_no_keys: bool,
}

struct UncalledBody {
    /// The position of its `{`.
    start: usize,
    /// The position after its `}`.
    end: usize,
    key: Key,
    verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// It is not checked yet, or has to be checked each time.
    Open,
    /// An earlier compilation has checked it.
    Remembered,
    /// This compilation has, and a later one need not.
    Clean,
}

impl UncalledBodies {
    pub fn find(
        tokens: &[Token],
        pragmas: &[MatrixPragma],
        names: &Interner,
        options: &Options,
        memo: &CheckedBodies,
    ) -> Self {
        // These have more roots than the entry point, or look at every function for a payload.
        if let Stage::Library | Stage::Hull | Stage::Amplification = options.profile.stage {
            return Self::default();
        }
        let scan = Scan::new(tokens);
        let entry = names.get(super::entry::unqualified(
            options.entry.as_deref().unwrap_or("main"),
        ));
        let Some(entry) = entry.filter(|&entry| scan.mentions(entry)) else {
            return Self::default();
        };
        let is_reached = scan.reached_names(tokens, entry, names.count());

        let has_keys = mem::replace(&mut memo.lock().is_in_use, true);
        let keys = if has_keys {
            memo::keys(&scan.bodies, tokens, pragmas, names, options)
        } else {
            vec![0; scan.bodies.len()]
        };
        let memo = memo.lock();
        let mut bodies = Vec::with_capacity(scan.bodies.len());
        for (body, key) in scan.bodies.iter().zip(keys) {
            if is_reached[body.name.index()] {
                continue;
            }
            let is_remembered = has_keys && memo.keys.contains(&key);
            let verdict = if is_remembered {
                Verdict::Remembered
            } else {
                Verdict::Open
            };
            bodies.push(UncalledBody {
                start: body.tokens.start,
                end: body.tokens.end,
                key,
                verdict,
            });
        }
        Self {
            bodies,
            has_no_keys: !has_keys,
        }
    }

    /// The index of the body whose `{` is at `position`.
    fn index_at(&self, position: usize) -> Option<usize> {
        self.bodies
            .binary_search_by_key(&position, |body| body.start)
            .ok()
    }

    /// A function declared inside a body joins the overloads of its namespace, and no key covers
    /// that.
    pub fn distrust_keys(&mut self) {
        self.has_no_keys = true;
    }

    /// For a compilation without errors.
    pub fn remember(&self, memo: &CheckedBodies) {
        if !self.has_no_keys {
            let clean = self
                .bodies
                .iter()
                .filter(|body| body.verdict == Verdict::Clean);
            memo.remember(clean.map(|body| body.key));
        }
    }
}

/// How many there are of the things that outlive a body and may point into its tree.
#[derive(PartialEq)]
struct Lasting {
    functions: usize,
    globals: usize,
    structs: usize,
    reparsed_tokens: usize,
}

impl Checker<'_> {
    /// The braces at the cursor, as the body of `id`.
    pub(super) fn function_body(&mut self, id: FunctionId) -> Checked<()> {
        let index = self.uncalled.index_at(self.cursor.position());
        let Some(index) = index.filter(|_| !self.context.is_instance()) else {
            return self.checked_body(id);
        };
        let body = &self.uncalled.bodies[index];
        if body.verdict == Verdict::Remembered && !self.uncalled.has_no_keys {
            self.cursor.seek(body.end);
        } else {
            self.uncalled.bodies[index].verdict = self.uncalled_body(id)?;
        }
        self.callables[id].is_dropped = true;
        let empty = Stmt {
            kind: StmtKind::Block(self.program.stmt_lists.add(&[])),
            span: Span::NONE,
        };
        self.program.functions[id].body = Some(self.program.stmts.push(empty));
        Ok(())
    }

    /// Checks the body and drops its tree. It is clean if skipping it would have come to the same.
    fn uncalled_body(&mut self, id: FunctionId) -> Checked<Verdict> {
        let mark = self.program.mark();
        let lasting = self.lasting();
        let calls = self.calls.len();
        let diagnostics = self.diagnostics.len();
        let template_uses = self.templates.uses;
        let work = self.work.get();

        let outer = mem::replace(&mut self.context.code, CodeKind::Uncalled);
        let checked = self.checked_body(id);
        self.context.code = outer;
        checked?;
        if self.lasting() != lasting {
            return Ok(Verdict::Open);
        }

        // An instance is made by its first use, wherever that is, and with more in sight than a
        // key covers.
        let uses_instance = self.templates.uses != template_uses
            || self.calls[calls..]
                .iter()
                .any(|call| self.program[call.callee].is_instance);
        self.calls.truncate(calls);
        self.drop_tree_since(mark);
        if uses_instance
            || self.diagnostics.len() > diagnostics
            || self.work.get() - work > MAX_FREE_WORK
        {
            return Ok(Verdict::Open);
        }
        self.work.set(work);
        Ok(Verdict::Clean)
    }

    /// The ids will be used again, so the side tables must forget them too.
    fn drop_tree_since(&mut self, mark: Mark) {
        for var in (mark.vars..self.program.vars.len()).map(VarId::new) {
            if self.program[var].modifiers.contains(Modifiers::CONST) {
                self.constants.remove(&var);
            }
        }
        self.written_orientations
            .retain(|expr, _| expr.index() < mark.exprs);
        self.program.truncate(mark);
    }

    fn lasting(&self) -> Lasting {
        Lasting {
            functions: self.program.functions.len(),
            globals: self.program.globals.len(),
            structs: self.program.types.structs.len(),
            reparsed_tokens: self.templates.reparsed,
        }
    }
}
