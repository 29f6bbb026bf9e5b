//! The rules of the scope tree.

use rustc_hash::FxHashSet;

use super::{Verdict, check_signature, require, require_types};
use crate::entity::Table;
use crate::ir::*;

/// Checks types, visibility and the shape of every scope of a body that returns `results`.
pub fn verify_tree(tree: &Tree, results: &[Type]) -> Verdict {
    let mut verifier = Verifier {
        tree,
        results,
        visible: Table::filled(tree.dfg.value_count(), false),
        open: Table::filled(tree.scopes.len(), false),
    };
    verifier.show(tree.params, true);
    verifier.region(tree.body, None)
}

struct Verifier<'a> {
    tree: &'a Tree,
    results: &'a [Type],
    visible: Table<Value, bool>,
    open: Table<Scope, bool>,
}

impl Verifier<'_> {
    fn show(&mut self, values: ValueRange, visible: bool) {
        for value in values.iter() {
            self.visible[value] = visible;
        }
    }

    fn require_args_for(&self, inst: Inst, receivers: ValueRange) -> Verdict {
        let dfg = &self.tree.dfg;
        require_types(
            dfg,
            dfg.args(inst),
            receivers.iter().map(|value| dfg.ty(value)),
            dfg[inst].span,
        )
    }

    fn region(&mut self, region: Region, parent: Option<Scope>) -> Verdict {
        let tree = self.tree;
        let dfg = &self.tree.dfg;
        for &inst in tree.insts(region) {
            let InstData {
                op, span, results, ..
            } = dfg[inst];
            let is_last = inst == tree.terminator(region);
            require(op.info().terminator == is_last, span, || {
                format!("{op:?} is misplaced in its region")
            })?;
            for &arg in dfg.args(inst) {
                let is_visible =
                    self.visible[arg] || !matches!(dfg.def(arg), Def::Result(_) | Def::Param);
                require(is_visible, span, || {
                    format!("{op:?} uses {arg:?}, which is not visible there")
                })?;
            }
            check_signature(dfg, inst)?;
            let in_loop = parent.filter(|&scope| tree.scopes[scope].kind == ScopeKind::Loop);
            require(
                !is_last || (op == Op::Repeat) == in_loop.is_some(),
                span,
                || "a loop's body, and nothing else, ends in Repeat".into(),
            )?;
            match (op, in_loop) {
                (Op::Scope(scope), _) => self.scope(inst, scope)?,
                (Op::Exit(scope), _) => {
                    require(self.open[scope], span, || {
                        format!("{scope:?} does not enclose an exit from it")
                    })?;
                    self.require_args_for(inst, tree.results(scope))?;
                }
                (Op::Repeat, Some(scope)) => {
                    self.require_args_for(inst, tree.scopes[scope].params)?
                }
                (Op::Return, _) => {
                    require_types(dfg, dfg.args(inst), self.results.iter().copied(), span)?
                }
                _ => {}
            }
            self.show(results, true);
        }
        for &inst in tree.insts(region) {
            self.show(dfg[inst].results, false);
        }
        Ok(())
    }

    fn scope(&mut self, inst: Inst, scope: Scope) -> Verdict {
        let tree = self.tree;
        let dfg = &self.tree.dfg;
        let data = &tree.scopes[scope];
        let is_well_formed = match (data.kind, dfg.args(inst), &data.arms[..]) {
            (ScopeKind::Block, [], [_]) => true,
            (ScopeKind::If, &[condition], [_, _]) => dfg.ty(condition) == Type::I1,
            (ScopeKind::Switch, &[selector], [arms @ .., default]) => {
                let mut seen = FxHashSet::default();
                let has_new_cases = |arm: &Arm| {
                    !arm.cases.is_empty() && arm.cases.iter().all(|&case| seen.insert(case))
                };
                dfg.ty(selector).is_int()
                    && default.cases.is_empty()
                    && arms.iter().all(has_new_cases)
            }
            (ScopeKind::Loop, _, [_]) => self.require_args_for(inst, data.params).is_ok(),
            _ => false,
        };
        require(is_well_formed, dfg[inst].span, || {
            format!("a {:?} has the wrong operands or arms", data.kind)
        })?;

        self.open[scope] = true;
        self.show(data.params, true);
        for region in tree.regions(scope) {
            self.region(region, Some(scope))?;
        }
        self.show(data.params, false);
        self.open[scope] = false;
        Ok(())
    }
}
