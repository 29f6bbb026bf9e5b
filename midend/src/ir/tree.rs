//! Control flow as a tree of scopes.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Dfg, Inst, Notes, Op, Value, ValueRange};
use crate::analysis::Findings;
use crate::entity::{Entity, Table};

crate::entity!(
    /// A block, if, switch or loop of one function; also the label that exits name.
    pub struct Scope = "@"
);

/// The deepest that scopes may nest, after inlining and the lowering of exits.
pub const MAX_DEPTH: usize = 1 << 14;

/// A sequence of instructions whose last one, and no other, is a terminator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub(super) start: u32,
    pub(super) end: u32,
}

/// How a scope chooses among its arms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// One arm, run once.
    Block,
    /// The arm for true, then the arm for false.
    If,
    /// Arms with disjoint cases, and last the default arm, which has none.
    Switch,
    /// One arm, which ends in `Repeat`.
    Loop,
}

/// What the source asked the optimiser to do with a scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hint {
    /// Nothing.
    #[default]
    None,
    /// Keep the branch.
    Branch,
    /// Turn the branch into selects.
    Flatten,
    /// Unroll the loop: with a count, if it repeats no more often than that; without one, or else
    /// fail.
    Unroll(Option<u32>),
    /// Keep the loop.
    Loop,
}

/// One way through a scope.
#[derive(Clone, Debug)]
pub struct Arm {
    /// The selector values that choose it, zero-extended.
    pub cases: SmallVec<[u64; 2]>,
    /// Its code.
    pub region: Region,
}

/// A scope. Its operands and results are those of its `Op::Scope` instruction.
#[derive(Clone, Debug)]
pub struct ScopeData {
    /// Block, if, switch or loop.
    pub kind: ScopeKind,
    /// The source's wish.
    pub hint: Hint,
    /// A loop's parameters.
    pub params: ValueRange,
    /// The arms, as [`ScopeKind`] describes them.
    pub arms: SmallVec<[Arm; 2]>,
    /// The exits that name it, in program order.
    pub exits: SmallVec<[Inst; 4]>,
    /// The instruction that runs it, if it is placed.
    pub inst: Option<Inst>,
    /// No more scopes than this hold its arms.
    pub(super) depth: u32,
    /// Where the instructions nested in it start among all.
    pub(super) first_placed: u32,
}

/// A function body. It never changes: a pass makes a new one with a [`Builder`](super::Builder).
///
/// Its values and instructions may include some that are not placed, and their ids have no order.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The values and instructions.
    pub dfg: Dfg,
    /// The function's parameters.
    pub params: ValueRange,
    /// Every scope. Not all of them are placed.
    pub scopes: Table<Scope, ScopeData>,
    /// The outermost region.
    pub body: Region,
    /// No scope is nested deeper than this.
    pub depth: usize,
    /// Where the source's variables are.
    pub notes: Notes,
    /// Whether a loop may be taken to end, if it has a way out and cannot be waiting for another
    /// thread.
    pub assumes_progress: bool,
    /// The instructions that learnt of an operand only after the builder had tried to fold them.
    pub(crate) unfolded: Vec<Inst>,
    pub(super) placed: Vec<Inst>,
    pub(crate) findings: Findings,
}

impl Tree {
    /// The instructions of `region`, in order.
    #[inline]
    pub fn insts(&self, region: Region) -> &[Inst] {
        &self.placed[region.start as usize..region.end as usize]
    }

    /// The last instruction of `region`.
    #[inline]
    pub fn terminator(&self, region: Region) -> Inst {
        self.placed[region.end as usize - 1]
    }

    /// Every placed instruction, each region after those nested in it.
    pub fn all_insts(&self) -> &[Inst] {
        &self.placed
    }

    /// Every instruction nested in `scope`, each region after those nested in it.
    pub fn insts_within(&self, scope: Scope) -> &[Inst] {
        &self.placed[self.positions_within(scope)]
    }

    /// Where those are among [all](Self::all_insts).
    #[inline]
    pub fn positions_within(&self, scope: Scope) -> Range<usize> {
        self.scopes[scope].first_placed as usize..self.end_order(scope) as usize
    }

    /// `outermost` and the scopes nested in it, in order, each with the instruction that runs it.
    pub(super) fn scopes_within(
        &self,
        outermost: Scope,
    ) -> impl Iterator<Item = (Inst, &ScopeData)> {
        let Range { start, end } = self.positions_within(outermost);
        let later = self.scopes.values().skip(outermost.index());
        let placed = later.filter_map(|data| Some((data.inst?, data)));
        // A block may have shrunk, and left some that were opened in it ahead of it.
        let placed = placed.filter(move |(_, data)| data.first_placed as usize >= start);
        placed.take_while(move |(_, data)| (data.first_placed as usize) < end)
    }

    /// The instructions whose ops pass `test`.
    pub fn insts_with(&self, test: impl Fn(Op) -> bool) -> Vec<Inst> {
        let insts = self.placed.iter().copied();
        insts.filter(|&inst| test(self.dfg[inst].op)).collect()
    }

    /// The scope that `inst` runs, if it is one.
    #[inline]
    pub fn scope_of(&self, inst: Inst) -> Option<Scope> {
        if let Op::Scope(scope) = self.dfg[inst].op {
            Some(scope)
        } else {
            None
        }
    }

    /// The regions of `scope`'s arms.
    pub fn regions(
        &self,
        scope: Scope,
    ) -> impl DoubleEndedIterator<Item = Region> + ExactSizeIterator {
        self.scopes[scope].arms.iter().map(|arm| arm.region)
    }

    /// The results of a placed scope.
    #[inline]
    pub fn results(&self, scope: Scope) -> ValueRange {
        self.scopes[scope]
            .inst
            .map_or(ValueRange::default(), |inst| self.dfg[inst].results)
    }

    /// The operands of a placed scope: its condition, its selector or its loop's initial values.
    #[inline]
    pub fn operands(&self, scope: Scope) -> &[Value] {
        self.scopes[scope]
            .inst
            .map_or(&[], |inst| self.dfg.args(inst))
    }

    /// Whether a lane can leave `scope` other than by its end. To ask of many scopes, use
    /// `Summaries`.
    pub fn is_escaped(&self, scope: Scope) -> bool {
        self.insts_within(scope)
            .iter()
            .any(|&inst| match self.dfg[inst].op {
                Op::Exit(target) => target < scope,
                op => op == Op::Return,
            })
    }

    /// If `value` is a scope's result or a loop's parameter, the values that it can take.
    pub fn merged_values(&self, value: Value) -> Option<impl Iterator<Item = Value>> {
        let (index, entry, givers) = match self.dfg.loop_of(value) {
            Some(scope) => {
                let data = &self.scopes[scope];
                let repeat = self.insts(data.arms[0].region).last()?;
                (
                    data.params.position(value)?,
                    data.inst,
                    std::slice::from_ref(repeat),
                )
            }
            None => {
                let inst = self.dfg.inst_of(value)?;
                let exits = &self.scopes[self.scope_of(inst)?].exits[..];
                (self.dfg[inst].results.position(value)?, None, exits)
            }
        };
        let givers = entry.into_iter().chain(givers.iter().copied());
        Some(givers.map(move |giver| self.dfg.args(giver)[index]))
    }

    /// A number above zero that is greater for a scope that ends later.
    pub fn end_order(&self, scope: Scope) -> u32 {
        self.regions(scope)
            .next_back()
            .map_or(0, |region| region.end)
    }

    /// The placed scopes.
    pub fn placed_scopes(&self) -> impl Iterator<Item = (Scope, &ScopeData)> {
        self.scopes.iter().filter(|(_, data)| data.inst.is_some())
    }

    /// The instructions that run the placed scopes which pass `test`.
    pub fn scope_insts(&self, mut test: impl FnMut(Scope) -> bool) -> Vec<Inst> {
        let passed = |(scope, data): (Scope, &ScopeData)| data.inst.filter(|_| test(scope));
        self.scopes.iter().filter_map(passed).collect()
    }

    /// Whether any instruction's op passes `test`.
    pub fn has_op(&self, mut test: impl FnMut(Op) -> bool) -> bool {
        self.placed.iter().any(|&inst| test(self.dfg[inst].op))
    }

    /// Each operand that is a pointer, with its instruction and its position there.
    pub fn pointer_uses(&self) -> Vec<(Inst, usize, Value)> {
        let mut uses = Vec::with_capacity(self.placed.len() / 8);
        for &inst in self
            .placed
            .iter()
            .filter(|&&inst| self.dfg[inst].may_take_pointers())
        {
            for (position, pointer) in self.dfg.pointer_args(inst) {
                uses.push((inst, position, pointer));
            }
        }
        uses
    }

    /// The instructions of some [`pointer_uses`](Self::pointer_uses), and those that make the
    /// pointers.
    pub fn makers_and_users(&self, uses: &[(Inst, usize, Value)]) -> impl Iterator<Item = Inst> {
        let both = |&(user, _, pointer)| self.dfg.inst_of(pointer).into_iter().chain([user]);
        uses.iter().flat_map(both)
    }

    /// Calls `visit` on each instruction of `region` in program order, a scope before its contents.
    pub fn walk(&self, region: Region, mut visit: impl FnMut(Inst)) {
        let mut stack: SmallVec<[&[Inst]; 16]> = SmallVec::new();
        stack.push(self.insts(region));
        while let Some(mut rest) = stack.pop() {
            while let [inst, after @ ..] = rest {
                visit(*inst);
                rest = after;
                if let Some(scope) = self.scope_of(*inst) {
                    stack.push(rest);
                    stack.extend(self.regions(scope).rev().map(|region| self.insts(region)));
                    break;
                }
            }
        }
    }
}
