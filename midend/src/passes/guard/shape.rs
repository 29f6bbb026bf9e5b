//! Recognizes the exits and arms that need no lowering, and those that need more.

use crate::analysis::Summaries;
use crate::entity::Table;
use crate::ir::*;

/// For each scope, whether every exit in it already falls out or is a harmless jump, which is the
/// common case.
pub(super) fn lowered_scopes(tree: &Tree, summaries: &Summaries) -> Table<Scope, bool> {
    let is_plain = |scope: Scope, region: Region| match tree.dfg[tree.terminator(region)].op {
        Op::Exit(target) if target == scope => true,
        Op::Exit(target) if tree.scopes[target].kind == ScopeKind::Loop => {
            summaries[target].loop_depth == summaries[scope].loop_depth
                && summaries[target].convergent_ops == 0
                && !summaries[scope].is_in_switch
                || is_loop_test(tree, summaries, scope, region, target)
        }
        Op::Repeat => true,
        _ => false,
    };
    let mut is_lowered = Table::filled(tree.scopes.len(), true);
    // A scope opens before those inside it.
    for (scope, data) in tree
        .scopes
        .iter()
        .rev()
        .filter(|(_, data)| data.inst.is_some())
    {
        let is_arm_lowered = |arm: &Arm| {
            let mut inner = tree
                .insts(arm.region)
                .iter()
                .filter_map(|&inst| tree.scope_of(inst));
            is_plain(scope, arm.region)
                && !is_split(tree, summaries, scope, arm)
                && inner.all(|inner| is_lowered[inner])
        };
        is_lowered[scope] = data.kind != ScopeKind::Block && data.arms.iter().all(is_arm_lowered);
    }
    is_lowered
}

/// Whether `region`, an arm of `parent`, only computes values and then breaks out of `target`, from
/// directly inside its body. The lanes that stay meet nobody, and nothing is lost off the cycle.
pub(super) fn is_loop_test(
    tree: &Tree,
    summaries: &Summaries,
    parent: Scope,
    region: Region,
    target: Scope,
) -> bool {
    let [code @ .., _] = tree.insts(region) else {
        return false;
    };
    tree.scopes[parent].kind == ScopeKind::If
        && tree.scopes[target].kind == ScopeKind::Loop
        && summaries[parent].depth == summaries[target].depth + 1
        && code.iter().all(|&inst| tree.dfg[inst].is_pure())
}

/// Whether `arm` is a convergent arm of a switch that several selector values lead to.
pub(super) fn is_split(tree: &Tree, summaries: &Summaries, scope: Scope, arm: &Arm) -> bool {
    let is_convergent = |&inst: &Inst| match tree.scope_of(inst) {
        Some(inner) => summaries[inner].convergent_ops > 0,
        None => tree.dfg[inst].is_convergent(),
    };
    tree.scopes[scope].kind == ScopeKind::Switch
        && arm.cases.len() != 1
        && tree.insts(arm.region).iter().any(is_convergent)
}
