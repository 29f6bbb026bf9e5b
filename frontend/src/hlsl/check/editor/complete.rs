//! The names that could stand at the caret.
//!
//! The editor writes [`CURSOR`] there. The parser comes to that like to any other name, in or out
//! of a macro, and so knows the scope or the value whose members are meant.

use std::ops::Range;

use midend::source::Span;

use super::notes::Meaning;
use super::{Analysis, Kind};
use crate::hlsl::check::scope::{Binding, ScopeId, ScopeKind};
use crate::hlsl::check::{Checker, builtin};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::{Symbol, fixed_names, sym};
use crate::hlsl::token::TokenKind;
use crate::hlsl::types::{Shape, Type, TypeId};

/// The word that takes the place of the one that is being typed.
pub const CURSOR: &str = sym::CURSOR.fixed_text();

/// A name that could stand at the caret.
#[derive(Clone, Debug)]
pub struct Completion {
    /// What to write.
    pub name: String,
    /// What it stands for.
    pub kind: Kind,
    /// Its declaration, or nothing.
    pub detail: String,
}

impl Completion {
    fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            detail: String::new(),
        }
    }
}

impl Analysis<'_> {
    /// What could replace [`CURSOR`], by name. Nothing, if that is where a new name is declared.
    pub fn completions(&self) -> Vec<Completion> {
        let mut all = self.completions.clone();
        // Where a keyword may stand, so may a macro.
        if all.iter().any(|found| found.kind == Kind::Keyword) {
            let name = |name| Completion::new(self.checker.text(name), Kind::Macro);
            all.extend(self.macros.definitions.iter().map(|found| name(found.name)));
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all.dedup_by(|a, b| a.name == b.name);
        all
    }
}

impl Checker<'_> {
    /// Offers the members of `within`, or else all names in sight.
    pub(super) fn complete_name(&mut self, within: Option<ScopeId>) {
        let scopes: Vec<_> = match within {
            Some(scope) => self.scopes.with_imports(scope).to_vec(),
            None => self.scopes.in_sight(self.context.scope).collect(),
        };
        // Each struct has its own name as a member.
        let is_struct = |scope| matches!(self.scopes.table[scope].kind, ScopeKind::Struct(_));
        let is_own_name = |scope, name| is_struct(scope) && self.scopes.table[scope].name == name;
        let binding = |name: Symbol| {
            let local = self.scopes.local(name).filter(|_| within.is_none());
            let others = scopes.iter().filter(|&&scope| !is_own_name(scope, name));
            local.or_else(|| {
                others
                    .filter_map(|&scope| self.scopes.declared(scope, name))
                    .next()
            })
        };
        let mut found = Vec::new();
        for name in self.scopes.symbols() {
            match binding(name) {
                None | Some(Binding::Broken) => {}
                Some(_) if matches!(name, sym::EMPTY | sym::CURSOR) => {}
                Some(binding) => found.push(self.completion(name, binding)),
            }
        }
        if within.is_none() {
            found.extend(built_in_names());
        }
        self.offer(found);
    }

    fn completion(&self, name: Symbol, binding: Binding) -> Completion {
        let meaning = Meaning::Name(binding, Span::NONE);
        let name = self.text(name);
        Completion {
            detail: self.declaration_text(name, meaning),
            ..Completion::new(name, self.kind_of(meaning))
        }
    }

    /// Offers what may follow a value of the type `whole`, which is no struct, and a dot.
    pub(super) fn complete_member(&mut self, whole: TypeId) {
        let field = |name: &str| Completion::new(name, Kind::Field);
        let mut found = Vec::new();
        match self.get(whole) {
            Type::Object(object) => {
                let methods = Intrinsic::all().filter(|row| row.belongs_to(Some(object.kind)));
                found.extend(methods.map(|row| Completion {
                    detail: self.intrinsic_signature(row, Some(object)).label,
                    ..Completion::new(row.name, Kind::Method)
                }));
            }
            Type::Numeric(numeric) if let Shape::Matrix(rows, columns) = numeric.shape => {
                for row in 0..rows {
                    found.extend((0..columns).map(|column| field(&format!("_m{row}{column}"))));
                }
            }
            Type::Numeric(numeric) if !numeric.shape.is_long() => {
                for letters in ["xyzw", "rgba"] {
                    for end in 1..=numeric.shape.components() as usize {
                        found.extend([field(&letters[end - 1..end]), field(&letters[..end])]);
                    }
                }
            }
            _ => {}
        }
        self.offer(found);
    }

    /// An error may keep the parser from the caret. The names in sight are then the best guess,
    /// unless a member is wanted.
    pub(in crate::hlsl::check) fn complete_skipped(&mut self, skipped: Range<usize>) {
        let is_open = |notes: &super::Notes| notes.completions.is_empty();
        if !self.notes.as_deref().is_some_and(is_open) {
            return;
        }
        for position in skipped {
            let before = self.cursor.token_at(position.saturating_sub(1)).kind;
            if self.cursor.token_at(position).symbol == sym::CURSOR
                && !matches!(before, TokenKind::Dot | TokenKind::ColonColon)
            {
                return self.complete_name(None);
            }
        }
    }

    fn offer(&mut self, completions: Vec<Completion>) {
        if let Some(notes) = &mut self.notes {
            notes.completions = completions;
        }
    }
}

fn built_in_names() -> Vec<Completion> {
    let mut found = Vec::new();
    for name in builtin::names() {
        match Intrinsic::find(&name, None) {
            Some(_) if name.contains("::") => {}
            Some(_) => found.push(Completion::new(&name, Kind::Function)),
            None => found.push(Completion::new(&name, Kind::OtherType)),
        }
    }
    for (word, text) in fixed_names() {
        if word == sym::VOID || word.is_reserved() && !word.is_unused_keyword() {
            found.push(Completion::new(text, Kind::Keyword));
        }
    }
    found
}
