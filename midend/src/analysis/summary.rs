//! What each scope holds, at any depth.

use crate::entity::Table;
use crate::ir::{Convergence, Dfg, Flags, Inst, Op, Region, Scope, ScopeKind, State, Tree};

/// The contents of one scope.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    /// 1 for a scope of the outermost region. A return counts as an exit to depth 0.
    pub depth: u32,
    /// How many loops hold its arms, itself included.
    pub loop_depth: u32,
    /// Whether a switch, itself perhaps, lies between its arms and the nearest loop.
    pub is_in_switch: bool,
    /// The least depth that an exit inside names.
    pub outermost_exit: u32,
    /// Likewise, leaving out the exits that name loops.
    pub outermost_skip: u32,
    /// How many convergent ops there are.
    pub convergent_ops: u32,
    /// Whether it is a loop or holds one.
    pub has_loop: bool,
    /// Whether an op may put the lanes into new waves.
    pub regroups: bool,
    /// Whether an op may see what other threads do.
    pub watches_others: bool,
    /// What is written.
    pub writes: State,
}

impl Summary {
    const EMPTY: Summary = Summary {
        depth: 0,
        loop_depth: 0,
        is_in_switch: false,
        outermost_exit: u32::MAX,
        outermost_skip: u32::MAX,
        convergent_ops: 0,
        has_loop: false,
        regroups: false,
        watches_others: false,
        writes: State::empty(),
    };

    /// Whether a lane can leave other than by the scope's end.
    pub fn is_escaped(&self) -> bool {
        self.outermost_exit < self.depth
    }

    fn absorb(&mut self, inner: Summary) {
        self.outermost_exit = self.outermost_exit.min(inner.outermost_exit);
        self.outermost_skip = self.outermost_skip.min(inner.outermost_skip);
        self.convergent_ops += inner.convergent_ops;
        self.has_loop |= inner.has_loop;
        self.regroups |= inner.regroups;
        self.watches_others |= inner.watches_others;
        self.writes |= inner.writes;
    }
}

/// A [`Summary`] for each scope of a body.
#[derive(Clone, Debug)]
pub struct Summaries {
    scopes: Table<Scope, Summary>,
    /// The summary of the body as a whole.
    pub body: Summary,
}

impl std::ops::Index<Scope> for Summaries {
    type Output = Summary;

    fn index(&self, scope: Scope) -> &Summary {
        &self.scopes[scope]
    }
}

impl Summaries {
    pub(super) fn of(tree: &Tree) -> Self {
        let mut all = Self {
            scopes: Table::filled(tree.scopes.len(), Summary::EMPTY),
            body: Summary::EMPTY,
        };
        all.body = all.region(tree, tree.body, Summary::EMPTY);
        all
    }

    fn region(&mut self, tree: &Tree, region: Region, parent: Summary) -> Summary {
        let mut total = Summary::EMPTY;
        for &inst in tree.insts(region) {
            let data = &tree.dfg[inst];
            match data.op {
                op if op.info().is_pure => {}
                Op::Scope(scope) => {
                    self.scopes[scope].depth = parent.depth + 1;
                    let kind = tree.scopes[scope].kind;
                    self.scopes[scope].loop_depth =
                        parent.loop_depth + u32::from(kind == ScopeKind::Loop);
                    self.scopes[scope].has_loop = kind == ScopeKind::Loop;
                    self.scopes[scope].is_in_switch =
                        kind == ScopeKind::Switch || parent.is_in_switch && kind != ScopeKind::Loop;
                    for region in tree.regions(scope) {
                        let arm = self.region(tree, region, self.scopes[scope]);
                        self.scopes[scope].absorb(arm);
                    }
                    total.absorb(self.scopes[scope]);
                }
                Op::Exit(target) => {
                    total.outermost_exit = total.outermost_exit.min(self.scopes[target].depth);
                    if tree.scopes[target].kind != ScopeKind::Loop {
                        total.outermost_skip = total.outermost_skip.min(self.scopes[target].depth);
                    }
                }
                Op::Return => {
                    total.outermost_exit = 0;
                    total.outermost_skip = 0;
                }
                _ => {
                    total.convergent_ops += u32::from(data.is_convergent());
                    total.writes |= data.writes();
                    total.regroups |= data.op.info().regroups;
                    total.watches_others |= watches_others(&tree.dfg, inst);
                }
            }
        }
        total
    }
}

#[inline]
fn watches_others(dfg: &Dfg, inst: Inst) -> bool {
    let data = &dfg[inst];
    let is_private_load = || {
        data.op == Op::Load
            && !data.flags.contains(Flags::VOLATILE)
            && matches!(dfg.view(dfg.args(inst)[0]), Some((Op::Variable(_), _)))
    };
    data.convergence() >= Convergence::Wave || !data.reads().is_empty() && !is_private_load()
}
