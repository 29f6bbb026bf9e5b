//! The order in which a matrix with no declaration of its own lies in a buffer. The rules are
//! DXC's.
//!
//! Orientation is no part of a type here, as it matters only in memory. DXC keeps it as a note on
//! the type, which some expressions pass on and others drop, and `Store` goes by that note.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::Checker;
use super::scope::ScopeKind;
use super::syntax::Specifier;
use crate::hlsl::token::TokenKind;
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers, VarId};
use crate::hlsl::types::{Object, Type, TypeId};

impl Checker<'_> {
    /// Whether `#pragma pack_matrix` reaches the type `ty`, written from token `start` up to the
    /// cursor. It does not reach an array behind a name, or a type that depends on a template's
    /// parameters.
    pub(super) fn takes_pragma(&mut self, ty: TypeId, start: usize) -> bool {
        if !self.types().is_matrix(ty) || ty.as_numeric().is_none() {
            return false;
        }
        if !self.context.is_instance {
            return true;
        }
        let scopes = &self.scopes;
        let is_inner = |scope: &_| scopes.table[*scope].kind != ScopeKind::Namespace;
        let inner: Vec<_> = scopes
            .outwards(self.context.scope)
            .take_while(is_inner)
            .collect();
        !(start..self.cursor.position()).any(|position| {
            let token = self.cursor.token_at(position);
            token.kind == TokenKind::Identifier
                && inner
                    .iter()
                    .any(|&scope| self.lookup_in(scope, token.symbol).is_some())
        })
    }

    /// Notes the orientation, or the lack of one, in the type that a cast, constructor or `Load`
    /// names.
    #[inline]
    pub(super) fn note_orientation(&mut self, expr: ExprId, written: Modifiers) {
        if self.types().is_matrix(self.type_of(expr)) {
            self.written_orientations
                .insert(expr, written & Modifiers::ORIENTATION);
        }
    }

    /// The same for a cast, which the pragma does not reach.
    #[inline]
    pub(super) fn note_cast_orientation(&mut self, cast: ExprId, to: Specifier) {
        let written = if to.is_oriented_by_pragma {
            Modifiers::empty()
        } else {
            to.modifiers
        };
        self.note_orientation(cast, written);
    }

    fn orientation_of(&self, mut expr: ExprId) -> Modifiers {
        let modifiers = loop {
            if let Some(&written) = self.written_orientations.get(&expr) {
                break written;
            }
            expr = match self.program[expr].kind {
                ExprKind::Var(var) => {
                    let var = &self.program[var];

                    break if var.is_named_constant() && var.ty.as_numeric().is_some() {
                        Modifiers::empty()
                    } else {
                        var.modifiers
                    };
                }
                ExprKind::Field(whole, index)
                    if let Type::Struct(id) = self.get(self.type_of(whole)) =>
                {
                    break self.program.types[id].fields[index as usize].modifiers;
                }
                ExprKind::Call(function, _) => break self.program[function].modifiers,
                // A scalar takes the type of the matrix beside it.
                ExprKind::Binary(op, left, right) if !op.is_comparison() => {
                    match self.program[left].kind {
                        ExprKind::Convert(scalar)
                            if !self.types().is_matrix(self.type_of(scalar))
                                && !self.written_orientations.contains_key(&left) =>
                        {
                            right
                        }
                        _ => left,
                    }
                }
                ExprKind::Index(inner, _)
                | ExprKind::Unary(_, inner)
                | ExprKind::Assign(inner, _)
                | ExprKind::Update { place: inner, .. }
                | ExprKind::Comma(_, inner) => inner,
                _ => break Modifiers::empty(),
            };
        };
        self.oriented(modifiers) & Modifiers::ORIENTATION
    }

    /// The order in which a `Load` reads a `loaded`, if it is not the buffer's own. `written` are
    /// the modifiers on the template argument, if there is one.
    pub(super) fn load_orientation(
        &self,
        loaded: TypeId,
        written: Option<Modifiers>,
    ) -> Option<Modifiers> {
        if !self.types().is_matrix(loaded) {
            None
        } else if loaded.as_numeric().is_some() {
            Some(Modifiers::ROW_MAJOR)
        } else {
            written.map(|written| self.oriented(written) & Modifiers::ORIENTATION)
        }
    }

    /// The same for a `Store` that writes `value` as a `stored`.
    pub(super) fn store_orientation(
        &self,
        stored: TypeId,
        written: Option<Modifiers>,
        value: ExprId,
    ) -> Option<Modifiers> {
        if !self.types().is_matrix(stored) {
            return None;
        }
        Some(match written {
            Some(written) => self.oriented(written) & Modifiers::ORIENTATION,
            None => self.orientation_of(value),
        })
    }

    /// `buffer`, as one that holds its matrices in this `orientation`.
    pub(super) fn oriented_buffer(
        &mut self,
        buffer: ExprId,
        object: Object,
        orientation: Modifiers,
    ) -> ExprId {
        let object = Object {
            modifiers: orientation,
            ..object
        };
        let ty = self.program.types.intern(Type::Object(object));
        self.add(ExprKind::Convert(buffer), ty, self.span_of(buffer))
    }

    /// For a built-in template whose element was written with `modifiers`.
    pub(super) fn lint_orientation(&mut self, ty: TypeId, modifiers: Modifiers, span: Span) {
        let is_default = self
            .oriented(Modifiers::empty())
            .contains(modifiers & Modifiers::ORIENTATION);
        if !is_default && self.types().object(ty).is_some() {
            let message = "as in DXC, a buffer ignores the orientation of a bare matrix; put the \
                           matrix in a struct";
            self.warn(Warning::MatrixOrientation, span, message);
        }
    }

    /// For a variable whose initialiser `value` is not in braces. DXC lays out a constant in the
    /// orientation of its constructor, and reads it in that of the variable.
    #[inline]
    pub(super) fn lint_constant_matrix(&mut self, id: VarId, value: ExprId) {
        let var = &self.program[id];
        let is_laid_out = var
            .modifiers
            .intersects(Modifiers::CONST | Modifiers::STATIC);
        let has_rows_and_columns = var
            .ty
            .as_numeric()
            .is_some_and(|numeric| matches!(numeric.shape.extent(), (2.., 2..)));
        if has_rows_and_columns
            && is_laid_out
            && matches!(self.program[value].kind, ExprKind::Construct(_))
            && !var.modifiers.contains(self.orientation_of(value))
            && self.is_constant(value)
        {
            let message = "DXC transposes this constant, as its orientation is not the default; \
                           here it keeps its value, and in braces it does in both";
            self.warn(Warning::MatrixOrientation, self.span_of(value), message);
        }
    }
}
