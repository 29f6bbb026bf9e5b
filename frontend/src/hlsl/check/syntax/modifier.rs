//! The words ahead of a type, and which of them go together.

use midend::source::Span;

use super::Specifier;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, fixed_names, sym};
use crate::hlsl::token::TokenKind::Identifier;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Scalar, TypeId};

#[inline]
pub fn modifier(word: Symbol) -> Option<Modifiers> {
    Some(match word {
        sym::CONST => Modifiers::CONST,
        sym::STATIC => Modifiers::STATIC,
        sym::EXTERN => Modifiers::EXTERN,
        sym::UNIFORM => Modifiers::UNIFORM,
        sym::GROUPSHARED => Modifiers::GROUPSHARED,
        sym::PRECISE => Modifiers::PRECISE,
        sym::GLOBALLYCOHERENT => Modifiers::GLOBALLY_COHERENT,
        sym::REORDERCOHERENT => Modifiers::REORDER_COHERENT,
        sym::ROW_MAJOR => Modifiers::ROW_MAJOR,
        sym::COLUMN_MAJOR => Modifiers::COLUMN_MAJOR,
        sym::UNORM => Modifiers::UNORM,
        sym::SNORM => Modifiers::SNORM,
        sym::IN => Modifiers::IN,
        sym::OUT => Modifiers::OUT,
        sym::INOUT => Modifiers::DIRECTION,
        sym::LINEAR => Modifiers::LINEAR,
        sym::CENTROID => Modifiers::CENTROID,
        sym::NOINTERPOLATION => Modifiers::NOINTERPOLATION,
        sym::NOPERSPECTIVE => Modifiers::NOPERSPECTIVE,
        sym::SAMPLE => Modifiers::SAMPLE,
        sym::CENTER => Modifiers::CENTER,
        sym::POINT => Modifiers::POINT,
        sym::LINE => Modifiers::LINE,
        sym::TRIANGLE => Modifiers::TRIANGLE,
        sym::LINEADJ => Modifiers::LINE_ADJ,
        sym::TRIANGLEADJ => Modifiers::TRIANGLE_ADJ,
        sym::INDICES => Modifiers::INDICES,
        sym::VERTICES => Modifiers::VERTICES,
        sym::PRIMITIVES => Modifiers::PRIMITIVES,
        sym::PAYLOAD => Modifiers::PAYLOAD,
        sym::EXPORT => Modifiers::EXPORT,
        sym::INLINE => Modifiers::INLINE,
        sym::SHARED => Modifiers::SHARED,
        sym::VOLATILE => Modifiers::VOLATILE,
        sym::TYPEDEF => Modifiers::TYPEDEF,
        _ => return None,
    })
}

/// No declaration has a modifier from both sets of a pair.
const CONFLICTS: [[Modifiers; 2]; 5] = [
    [
        Modifiers::NOINTERPOLATION,
        Modifiers::INTERPOLATION.difference(Modifiers::NOINTERPOLATION),
    ],
    [
        Modifiers::STATIC,
        Modifiers::EXTERN
            .union(Modifiers::UNIFORM)
            .union(Modifiers::EXPORT),
    ],
    [Modifiers::UNIFORM, Modifiers::OUT],
    [Modifiers::ROW_MAJOR, Modifiers::COLUMN_MAJOR],
    [Modifiers::UNORM, Modifiers::SNORM],
];

/// How the first of some modifiers is written.
pub fn spelling(modifiers: Modifiers) -> &'static str {
    let first = modifiers.iter().next();
    let word = fixed_names().find(|&(word, _)| modifier(word) == first);
    word.map_or("", |(_, text)| text)
}

fn orientation(is_row_major: bool) -> Modifiers {
    if is_row_major {
        Modifiers::ROW_MAJOR
    } else {
        Modifiers::COLUMN_MAJOR
    }
}

impl Checker<'_> {
    /// The modifier at the cursor. A word such as `sample` is one only ahead of another word.
    #[inline]
    pub(super) fn modifier_here(&self) -> Option<Modifiers> {
        let word = self.cursor.token.symbol;
        modifier(word).filter(|_| word.is_reserved() || self.cursor.ahead(1).kind == Identifier)
    }

    #[inline]
    pub(super) fn modifiers(&mut self) -> Checked<Modifiers> {
        let mut all = Modifiers::empty();
        while let Some(next) = self.modifier_here() {
            if next.intersects(all & Modifiers::DIRECTION) {
                return fail!(
                    self,
                    self.cursor.span(),
                    "the parameter is already '{}'",
                    spelling(next & all)
                );
            }
            all |= next;
            self.cursor.advance();
        }
        Ok(all)
    }

    pub(super) fn check_type_modifiers(
        &mut self,
        ty: TypeId,
        modifiers: Modifiers,
        span: Span,
    ) -> Checked<()> {
        let types = &self.program.types;
        let inner = types.innermost(ty);
        let object = types.object(inner);
        let has = |wanted| modifiers.intersects(wanted) && !self.is_pattern(inner);
        if let Some([a, b]) = CONFLICTS
            .into_iter()
            .find(|pair| pair.iter().all(|&set| modifiers.intersects(set)))
        {
            return fail!(
                self,
                span,
                "'{}' and '{}' do not go together",
                spelling(a & modifiers),
                spelling(b & modifiers)
            );
        }
        let problem = if has(Modifiers::ORIENTATION)
            && !self
                .types()
                .is_matrix(object.map_or(inner, |object| object.element))
        {
            "'row_major' and 'column_major' apply to matrices"
        } else if has(Modifiers::NORMALISED) && !inner.as_scalar().is_some_and(Scalar::is_float) {
            "'unorm' and 'snorm' apply to floats"
        } else if has(Modifiers::GLOBALLY_COHERENT)
            && !object.is_some_and(|object| object.kind.is_writable())
        {
            "'globallycoherent' applies to writable resources"
        } else if has(Modifiers::REORDER_COHERENT) {
            if object.is_some_and(|object| object.kind.is_writable()) {
                return self.require_model_9("'reordercoherent'", span);
            }
            "'reordercoherent' applies to writable resources"
        } else {
            return Ok(());
        };
        fail!(self, span, "{problem}, not to '{}'", self.type_name(ty))
    }

    pub(super) fn orientation_by_pragma(&self) -> Option<Modifiers> {
        let before = self
            .matrix_pragmas
            .partition_point(|pragma| pragma.position < self.cursor.position());
        let latest = self.matrix_pragmas[..before].last()?;
        Some(orientation(latest.is_row_major))
    }

    /// Adds the default orientation, unless one is given.
    pub(in crate::hlsl::check) fn oriented(&self, modifiers: Modifiers) -> Modifiers {
        if modifiers.intersects(Modifiers::ORIENTATION) {
            return modifiers;
        }
        modifiers | orientation(self.dialect.row_major)
    }

    /// Refuses modifiers that make no sense on `what`.
    pub(super) fn allow_modifiers(
        &mut self,
        specifier: Specifier,
        allowed: Modifiers,
        what: &str,
    ) -> Checked<()> {
        let refused = specifier.modifiers.difference(allowed | Modifiers::OF_TYPE);
        if refused.is_empty() {
            Ok(())
        } else {
            fail!(
                self,
                specifier.span,
                "{what} cannot be '{}'",
                spelling(refused)
            )
        }
    }
}
