//! Questions that need nothing but the tree.

use super::{ExprId, ExprKind, Function, Modifiers, Program, Var, VarId};

impl Program {
    /// The parameters without `this`.
    pub fn declared_params(&self, function: &Function) -> &[VarId] {
        &self[function.params][usize::from(function.has_this)..]
    }

    /// The parameters with `this`.
    pub fn params(&self, function: &Function) -> impl Iterator<Item = &Var> + Clone {
        self[function.params].iter().map(|&param| &self[param])
    }

    /// Whether two functions take the same parameters, `this` aside.
    pub fn have_same_params(&self, a: &Function, b: &Function) -> bool {
        let type_and_direction = |&param: &VarId| {
            let param = &self[param];
            (param.ty, param.modifiers & Modifiers::DIRECTION)
        };
        let a = self.declared_params(a).iter().map(type_and_direction);
        let b = self.declared_params(b).iter().map(type_and_direction);
        a.eq(b)
    }

    /// The variable that `place` is, or is a part of.
    pub fn root_variable(&self, mut place: ExprId) -> Option<VarId> {
        loop {
            place = match self[place].kind {
                ExprKind::Var(var) => return Some(var),
                ExprKind::Field(whole, _)
                | ExprKind::Index(whole, _)
                | ExprKind::Swizzle(whole, _) => whole,
                _ => return None,
            }
        }
    }

    /// Those of the variable, field or function that `expr` is, or is an element of.
    pub fn declared_modifiers(&self, expr: ExprId) -> Option<Modifiers> {
        match self[expr].kind {
            ExprKind::Var(var) => Some(self[var].modifiers),
            ExprKind::Call(function, _) => Some(self[function].modifiers),
            ExprKind::Index(array, _) => self.declared_modifiers(array),
            ExprKind::Field(whole, index) => {
                Some(self.types.field(self[whole].ty, index)?.modifiers)
            }
            _ => None,
        }
    }

    /// Whether evaluating it twice is plainly the same as once.
    pub fn is_repeatable(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        match self[expr].kind {
            Literal(_) | Var(_) => true,
            Field(inner, _) | Swizzle(inner, _) | Convert(inner) | Contents(inner) => {
                self.is_repeatable(inner)
            }
            Index(a, b) | Binary(_, a, b) => self.is_repeatable(a) && self.is_repeatable(b),
            Element {
                resource,
                index,
                level: None,
            } => self.is_repeatable(resource) && self.is_repeatable(index),
            _ => false,
        }
    }

    /// Calls `visit` on each expression directly inside `expr`.
    pub fn each_operand(&self, expr: ExprId, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        let operands: &[ExprId] = match self[expr].kind {
            Literal(_) | String(_) | Var(_) => &[],
            Field(a, _) | Swizzle(a, _) | Contents(a) | Convert(a) | Unary(_, a) => &[a],
            Heap { index, .. } => &[index],
            Out { place, .. } => &[place],
            Index(a, b) | Binary(_, a, b) | Assign(a, b) | Comma(a, b) => &[a, b],
            Update { place, value, .. } => &[place, value],
            Element {
                resource,
                index,
                level,
            } => match level {
                Some(level) => &[resource, index, level],
                None => &[resource, index],
            },
            Conditional(test, a, b) => &[test, a, b],
            Select { test, arms, .. } => &[test, arms[0], arms[1]],
            Construct(list) | Call(_, list) | Intrinsic(_, list) | Method(_, list) => &self[list],
        };
        for &operand in operands {
            visit(operand);
        }
    }

    /// Whether evaluating it may change any memory.
    pub fn may_have_effects(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        self.any_expr(expr, &|kind| {
            matches!(
                kind,
                Assign(..) | Update { .. } | Out { .. } | Call(..) | Method(..)
            )
        })
    }

    /// Whether `test` holds for the expression or for any inside it.
    pub fn any_expr(&self, expr: ExprId, test: &impl Fn(ExprKind) -> bool) -> bool {
        let mut found = test(self[expr].kind);
        self.each_operand(expr, |operand| {
            found = found || self.any_expr(operand, test)
        });
        found
    }
}
