//! Runs a tree: lanes that enter a scope together wait for each other at its end.

use super::machine::{Frame, Lane, Machine, Step, unreachable};
use crate::entity::Table;
use crate::ir::{Inst, Op, Region, Scope, ScopeKind, Tree, ValueRange};

/// A scope that lanes are inside.
#[derive(Clone, Default)]
struct Open {
    results: ValueRange,
    /// The lanes that wait at its end.
    left: Vec<Lane>,
}

struct Walk<'w, 'a, 'f> {
    machine: &'w mut Machine<'a>,
    frame: &'w mut Frame<'f>,
    tree: &'w Tree,
    scopes: Table<Scope, Open>,
}

impl Machine<'_> {
    pub(super) fn run_tree(&mut self, tree: &Tree, frame: &mut Frame, lanes: &[Lane]) -> Step {
        let scopes = Table::filled(tree.scopes.len(), Open::default());
        let mut walk = Walk {
            machine: self,
            frame,
            tree,
            scopes,
        };
        walk.region(tree.body, ValueRange::default(), lanes.to_vec())?;
        Ok(())
    }
}

impl Walk<'_, '_, '_> {
    /// Gives the lanes that repeat, having set `params` for them.
    fn region(
        &mut self,
        region: Region,
        params: ValueRange,
        mut lanes: Vec<Lane>,
    ) -> Step<Vec<Lane>> {
        let dfg = &self.tree.dfg;
        for &inst in self.tree.insts(region) {
            match dfg[inst].op {
                _ if lanes.is_empty() => break,
                Op::Scope(scope) => lanes = self.scope(inst, scope, lanes)?,
                Op::Exit(scope) => {
                    self.frame
                        .pass(dfg.args(inst), self.scopes[scope].results.iter(), &lanes);
                    self.scopes[scope].left.append(&mut lanes);
                }
                Op::Repeat => {
                    self.machine.spend(&lanes, dfg[inst].span)?;
                    self.frame.pass(dfg.args(inst), params.iter(), &lanes);
                }
                Op::Return => self.frame.ret(dfg.args(inst), &std::mem::take(&mut lanes)),
                Op::Unreachable => return unreachable(dfg[inst].span),
                _ => self.machine.execute(self.frame, inst, &lanes)?,
            }
        }
        Ok(lanes)
    }

    /// Gives the lanes that reach the end of `scope`.
    fn scope(&mut self, inst: Inst, scope: Scope, mut lanes: Vec<Lane>) -> Step<Vec<Lane>> {
        let data = &self.tree.scopes[scope];
        let args = self.tree.dfg.args(inst);
        self.scopes[scope].results = self.tree.dfg[inst].results;
        match data.kind {
            ScopeKind::Block | ScopeKind::Loop => {
                self.frame.pass(args, data.params.iter(), &lanes);
                while !lanes.is_empty() {
                    lanes = self.region(data.arms[0].region, data.params, lanes)?;
                }
            }
            ScopeKind::If | ScopeKind::Switch => {
                let mut takers = vec![Vec::new(); data.arms.len()];
                for lane in lanes {
                    let selector = self.frame.get(args[0], lane);
                    let chosen = match data.kind {
                        ScopeKind::If => (selector != 0).then_some(0),
                        _ => data
                            .arms
                            .iter()
                            .position(|arm| arm.cases.contains(&selector)),
                    };
                    takers[chosen.unwrap_or(data.arms.len() - 1)].push(lane);
                }
                for (arm, lanes) in data.arms.iter().zip(takers) {
                    self.region(arm.region, data.params, lanes)?;
                }
            }
        }
        let mut left = std::mem::take(&mut self.scopes[scope].left);
        left.sort_unstable();
        Ok(left)
    }
}
