//! The flat form: blocks with arguments, and the marks that describe their nesting.

use crate::debug::DebugScope;
use smallvec::SmallVec;

use super::{Dfg, Hint, Inst, Note, Value, ValueRange};
use crate::entity::{Entity, Table};
use crate::source::Span;

crate::entity!(
    /// A basic block of one function.
    pub struct Block = "b"
);

impl Block {
    /// Where a function starts. No edge leads here.
    pub const ENTRY: Block = Block(0);
}

/// The part that a block's terminator plays in the nest of scopes, numbered as in `dx.BranchKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BranchKind {
    /// Opens an if that has an end block.
    IfBegin = 1,
    /// Leaves the block where an if's arms meet.
    IfEnd,
    /// Opens an if from which no arm falls out.
    IfNoEnd,
    /// Opens a switch that has an end block.
    SwitchBegin,
    /// Leaves the block where a switch's arms meet.
    SwitchEnd,
    /// Opens a switch from which no arm falls out.
    SwitchNoEnd,
    /// Jumps to the end of the innermost switch.
    SwitchBreak,
    /// Enters a loop that has an exit block.
    LoopBegin,
    /// Leaves the one block after a loop.
    LoopExit,
    /// Enters a loop without a break.
    LoopNoEnd,
    /// Jumps to the exit block of the innermost loop.
    LoopBreak,
    /// Jumps to the latch of the innermost loop.
    LoopContinue,
    /// Jumps from the latch to the header.
    LoopBackEdge,
}

impl BranchKind {
    /// The kind with this number.
    pub fn from_code(code: u32) -> Option<Self> {
        use BranchKind::*;
        let all = [
            IfBegin,
            IfEnd,
            IfNoEnd,
            SwitchBegin,
            SwitchEnd,
            SwitchNoEnd,
            SwitchBreak,
            LoopBegin,
            LoopExit,
            LoopNoEnd,
            LoopBreak,
            LoopContinue,
            LoopBackEdge,
        ];
        all.into_iter().find(|&kind| kind as u32 == code)
    }
}

/// A jump, with a value for each parameter of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The target.
    pub block: Block,
    /// Its arguments.
    pub args: SmallVec<[Value; 4]>,
}

impl Edge {
    /// An edge without arguments.
    pub fn to(block: Block) -> Self {
        Self {
            block,
            args: SmallVec::new(),
        }
    }
}

/// How a block chooses among its [`edges`](BlockData::edges).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// One edge.
    Jump,
    /// The edge for true, then the edge for false.
    Branch(Value),
    /// The default edge, then one for each of these zero-extended cases.
    Switch(Value, Vec<u64>),
    /// No edge.
    Return(SmallVec<[Value; 4]>),
    /// No edge.
    #[default]
    Unreachable,
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// LLVM's phis.
    pub params: SmallVec<[Value; 4]>,
    /// The instructions, among which is no scope and no terminator.
    pub insts: Vec<Inst>,
    /// How it ends.
    pub terminator: Terminator,
    /// Where it goes. Two edges to one block have the same arguments, as LLVM's phis demand.
    pub edges: SmallVec<[Edge; 2]>,
    /// The terminator's mark.
    pub mark: Option<BranchKind>,
    /// The hint of the if or switch that it opens, or of the loop whose back edge it takes.
    pub hint: Hint,
    /// The source of the terminator.
    pub span: Span,
    /// The scope of that source.
    pub scope: DebugScope,
    /// In order, each with the index among `insts` that it precedes.
    pub notes: Vec<(usize, Note)>,
    /// Its label in LLVM text.
    pub name: Option<Box<str>>,
}

impl BlockData {
    /// The targets of its edges, repeats included.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self.edges.iter().map(|edge| edge.block)
    }

    /// The terminator's own operands, without the edges' arguments.
    pub fn terminator_args(&self) -> &[Value] {
        match &self.terminator {
            Terminator::Branch(value) | Terminator::Switch(value, _) => std::slice::from_ref(value),
            Terminator::Return(values) => values,
            Terminator::Jump | Terminator::Unreachable => &[],
        }
    }

    /// The terminator's own operands and the edges' arguments, to replace them.
    pub fn outgoing_values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let own = match &mut self.terminator {
            Terminator::Branch(value) | Terminator::Switch(value, _) => std::slice::from_mut(value),
            Terminator::Return(values) => values,
            Terminator::Jump | Terminator::Unreachable => &mut [],
        };
        own.iter_mut()
            .chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// A function body as a graph. It is read, printed, interpreted and encoded, but never optimised.
///
/// One that [`linearize`](crate::passes::linearize) made lists its blocks in program order, all of
/// them reachable, so that only a back edge's arguments are used ahead of their definitions.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    /// The values and instructions.
    pub dfg: Dfg,
    /// The function's parameters.
    pub params: ValueRange,
    /// The blocks, [`Block::ENTRY`] first.
    pub blocks: Table<Block, BlockData>,
}

impl Cfg {
    /// For each block, the source of each edge that leads to it, with the edge's index there.
    pub fn incoming(&self) -> Table<Block, SmallVec<[(Block, u32); 2]>> {
        let mut incoming: Table<Block, SmallVec<_>> =
            Table::filled(self.blocks.len(), SmallVec::new());
        for (block, data) in self.blocks.iter() {
            for (index, target) in data.successors().enumerate() {
                incoming[target].push((block, index as u32));
            }
        }
        incoming
    }

    /// Every placed instruction, block by block.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks
            .values()
            .flat_map(|block| block.insts.iter().copied())
    }

    /// Every operand in `block`, its edges' arguments included.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self.blocks[block];
        let operands = data.insts.iter().flat_map(|&inst| self.dfg.args(inst));
        let passed = data.edges.iter().flat_map(|edge| &edge.args);
        operands
            .chain(data.terminator_args())
            .chain(passed)
            .copied()
    }

    /// Whether anything uses each value.
    pub fn used_values(&self) -> Table<Value, bool> {
        let mut used = Table::filled(self.dfg.value_count(), false);
        for block in self.blocks.ids() {
            for value in self.uses(block) {
                used[value] = true;
            }
        }
        used
    }

    /// Replaces every operand with what `replace` gives for it.
    pub fn map_uses(&mut self, mut replace: impl FnMut(Value) -> Value) {
        for block in self.blocks.values_mut() {
            for &inst in &block.insts {
                for arg in self.dfg.args_mut(inst) {
                    *arg = replace(*arg);
                }
            }
            for value in block.outgoing_values_mut() {
                *value = replace(*value);
            }
            for (_, note) in &mut block.notes {
                note.map_value(&mut replace);
            }
        }
    }

    /// The successors of each block by index, the form that graph algorithms take.
    pub fn successor_lists(&self) -> Vec<SmallVec<[u32; 2]>> {
        self.blocks
            .values()
            .map(|block| block.successors().map(|next| next.index() as u32).collect())
            .collect()
    }
}
