//! `globallycoherent` and `reordercoherent`, which belong to a declaration and not to a type.

use super::syntax::spelling;
use midend::diagnostic::Warning;

use super::Checker;
use crate::hlsl::tree::{ExprId, ExprKind, Modifiers};

impl Checker<'_> {
    /// For the assignment of `value` to `place`.
    pub(super) fn inherit_coherence(&mut self, place: ExprId, value: ExprId) {
        if self.type_of(value).as_numeric().is_none()
            && let Some(modifiers) = self.program.declared_modifiers(place)
        {
            self.set_coherence(value, modifiers);
        }
    }

    /// For `value` going into something declared with `modifiers`. A heap's element becomes as
    /// coherent as that. Any other resource keeps what it was declared with, so a difference is
    /// likely to be a mistake.
    pub(super) fn set_coherence(&mut self, value: ExprId, modifiers: Modifiers) {
        let types = &self.program.types;
        let ty = self.type_of(value);
        if ty.as_numeric().is_some() || types.object(types.innermost(ty)).is_none() {
            return;
        }
        let wanted = modifiers.coherence();
        match &mut self.program.exprs[value].kind {
            ExprKind::Heap { coherence, .. } => *coherence |= wanted,
            &mut ExprKind::Conditional(_, a, b) if !wanted.is_empty() => {
                self.set_coherence(a, modifiers);
                self.set_coherence(b, modifiers);
            }
            _ => {
                let Some(declared) = self.program.declared_modifiers(value) else {
                    return;
                };
                if declared.coherence() != wanted {
                    // The stronger of the two is the one that comes or goes.
                    let word = if (declared | modifiers).contains(Modifiers::GLOBALLY_COHERENT) {
                        Modifiers::GLOBALLY_COHERENT
                    } else {
                        Modifiers::REORDER_COHERENT
                    };
                    let verb = if modifiers.contains(word) {
                        "adds"
                    } else {
                        "loses"
                    };
                    let message = format!(
                        "this conversion of '{}' {verb} '{}'",
                        self.type_name(ty),
                        spelling(word)
                    );
                    self.warn(Warning::Conversion, self.span_of(value), message);
                }
            }
        }
    }
}
