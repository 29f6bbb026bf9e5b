//! Constructors and initialiser lists, which fill a value leaf by leaf.

use midend::source::Span;

use super::convert::Cast;
use super::report::fail;
use super::{Checked, Checker};
use crate::hlsl::tree::{Expr, ExprId, ExprKind};
use crate::hlsl::types::{ObjectKind, Shape, Type, TypeId};

impl Checker<'_> {
    /// A constructor call or initialiser list. An array of unknown length takes it from the items.
    pub(super) fn construct(
        &mut self,
        mut ty: TypeId,
        items: &mut [ExprId],
        span: Span,
    ) -> Checked<ExprId> {
        let types = &self.program.types;
        let leaves_of = |item: ExprId| match types.object(self.type_of(item)) {
            Some(object) if object.kind == ObjectKind::ConstantBuffer && !types.has_objects(ty) => {
                types.leaves(object.element)
            }
            _ => types.leaves(self.type_of(item)),
        };
        let have = items
            .iter()
            .map(|&item| leaves_of(item))
            .fold(0, u64::saturating_add);
        if let Type::Array(element, 0) = self.get(ty) {
            let len = have.div_ceil(types.leaves(element).max(1)).max(1);
            ty = self.array_type(element, len, span)?;
        }
        let want = self.types().leaves(ty);
        if have != want {
            let amount = if have < want { "few" } else { "many" };
            return fail!(
                self,
                span,
                "too {amount} values for '{}': it takes {want}, not {have}",
                self.type_name(ty)
            );
        }
        let mut next = 0;
        for item in items.iter_mut() {
            *item = self.construction_item(*item, ty, next)?;
            next += self.types().leaves(self.type_of(*item));
        }
        Ok(match *items {
            [only] if self.type_of(only) == ty => only,
            _ => {
                let items = self.program.expr_lists.add(items);
                self.add(ExprKind::Construct(items), ty, span)
            }
        })
    }

    /// Checks an item that fills `whole` from leaf `first` on, and gives it a type if it has none.
    fn construction_item(
        &mut self,
        mut item: ExprId,
        whole: TypeId,
        first: u64,
    ) -> Checked<ExprId> {
        let has_objects = self.types().has_objects(whole);
        if !has_objects {
            item = self.contents(item);
        }
        let Expr { ty, span, .. } = self.program[item];
        let leaf = self.types().leaf_type(whole, first);
        let types = &self.program.types;
        match (self.get(ty), types.numeric(leaf)) {
            (Type::Numeric(source), Some(target))
                if source.shape == Shape::Scalar || !has_objects =>
            {
                let is_exact = source.shape == Shape::Scalar || whole.as_numeric().is_some();
                return Ok(if source.scalar.is_literal() && is_exact {
                    self.coerce_components(item, target.scalar)
                } else {
                    self.type_literals_for(item, whole)
                });
            }
            (Type::Transient(_) | Type::Void | Type::String, _) => return self.convert(item, leaf),
            (Type::Enum(_), Some(_)) if whole.as_numeric().is_some() => {
                return self.convert(item, leaf);
            }
            _ => {}
        }
        if (has_objects || types.has_objects(ty)) && self.spend(types.leaves(ty)) {
            for index in 0..types.leaves(ty) {
                let from = self.types().leaf_type(ty, index);
                let to = self.types().leaf_type(whole, first + index);
                if !self.can_convert(from, to, Cast::Explicit) {
                    return fail!(
                        self,
                        span,
                        "cannot initialise '{}' with '{}'",
                        self.type_name(to),
                        self.type_name(from)
                    );
                }
            }
        }
        Ok(self.type_literals_for(item, whole))
    }
}
