//! The blocks of a function, and the edges between them.

use midend::entity::{Entity, Table};
use rspirv::spirv::Op as Spv;
use smallvec::SmallVec;

use super::binary::{At, Binary, Id};
use crate::error::{OrAt, Result, error};

midend::entity!(
    /// A block of one function.
    pub struct BlockId = "block"
);

/// The selector values of an arm of a switch.
pub type Cases = SmallVec<[u64; 2]>;

/// One way out of a block.
#[derive(PartialEq)]
pub struct Arm {
    pub target: BlockId,
    /// Empty, unless it is an arm of a switch other than the default.
    pub cases: Cases,
}

pub struct Block {
    pub label: At,
    /// Its `OpSelectionMerge` or `OpLoopMerge`.
    pub merge: Option<At>,
    pub terminator: At,
    /// Each successor once: for true and then for false, or for each case and last by default.
    pub arms: SmallVec<[Arm; 2]>,
    /// How many blocks that can run lead here, other than by a back edge.
    pub predecessors: u32,
}

pub struct Graph {
    /// In the order of the file. The first is the entry.
    pub blocks: Table<BlockId, Block>,
    /// The `OpFunctionEnd`.
    pub end: At,
}

fn is_terminator(op: Spv) -> bool {
    use Spv::*;
    matches!(
        op,
        Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Kill
            | TerminateInvocation
            | IgnoreIntersectionKHR
            | TerminateRayKHR
            | EmitMeshTasksEXT
            | Unreachable
    )
}

impl Graph {
    pub fn new(binary: &Binary, function: At) -> Result<Self> {
        let mut graph = Self::cut(binary, function)?;
        for id in graph.blocks.ids() {
            let terminator = graph.blocks[id].terminator;
            graph.blocks[id].arms = graph
                .arms(binary, terminator)
                .or_at(binary.span(terminator))?;
        }
        graph.count_predecessors();
        Ok(graph)
    }

    fn cut(binary: &Binary, function: At) -> Result<Self> {
        let mut blocks = Table::default();
        let mut label = None;
        let mut merge = None;
        for (at, inst) in binary.after(function) {
            match (inst.op, label) {
                (Spv::Label, None) => label = Some(at),
                (Spv::FunctionEnd, None) if !blocks.is_empty() => {
                    return Ok(Self { blocks, end: at });
                }
                (Spv::FunctionEnd, None) => {
                    return error(binary.span(function), "the function has no body");
                }
                (Spv::Label | Spv::FunctionEnd, _) => {
                    return error(binary.span(at), "the block before has no terminator");
                }
                (Spv::Line | Spv::NoLine | Spv::ExtInst, _) => {}
                (Spv::FunctionParameter, None) if blocks.is_empty() => {}
                (_, None) => return error(binary.span(at), "it is outside any block"),
                (Spv::SelectionMerge | Spv::LoopMerge, _) => merge = Some(at),
                (op, Some(start)) if is_terminator(op) => {
                    let arms = SmallVec::new();
                    blocks.push(Block {
                        label: start,
                        merge: merge.take(),
                        terminator: at,
                        arms,
                        predecessors: 0,
                    });
                    label = None;
                }
                _ => {}
            }
        }
        error(
            binary.span(function),
            "the file ends before this function does",
        )
    }

    /// The block that starts at or before `at`.
    pub fn block_at(&self, at: At) -> Option<BlockId> {
        let following = self
            .blocks
            .values()
            .as_slice()
            .partition_point(|block| block.label <= at);
        following
            .checked_sub(1)
            .filter(|_| at < self.end)
            .map(BlockId::new)
    }

    pub fn labelled(&self, binary: &Binary, label: Id) -> Result<BlockId> {
        let at = binary.definition(label)?;
        let block = self
            .block_at(at)
            .filter(|&block| self.blocks[block].label == at);
        block.ok_or_else(|| fault!("%{label} is not a block of this function"))
    }

    fn arms(&self, binary: &Binary, terminator: At) -> Result<SmallVec<[Arm; 2]>> {
        let inst = &binary[terminator];
        let mut arms = SmallVec::new();
        let labels = match inst.op {
            Spv::Branch => &inst.operands[..1],
            Spv::BranchConditional => &inst.operands[1..3],
            Spv::Switch => &inst.operands[1..2],
            _ => &[],
        };
        for &label in labels {
            arms.push(Arm {
                target: self.labelled(binary, label)?,
                cases: Cases::new(),
            });
        }
        arms.dedup();
        if inst.op != Spv::Switch {
            return Ok(arms);
        }

        let selector = &binary[binary.definition(inst.operands[0])?];
        let selector_type = &binary[binary.definition(selector.ty)?];
        let literal_words = if selector_type.operand(0) > 32 { 2 } else { 1 };
        let mut cases = Vec::new();
        for case in inst.operands[2..].chunks(literal_words + 1) {
            ensure!(case.len() > literal_words, "its last case has no label");
            let value = case[..literal_words]
                .iter()
                .rfold(0, |value, &word| value << 32 | u64::from(word));
            cases.push((self.labelled(binary, case[literal_words])?, value));
        }
        cases.retain(|&(target, _)| target != arms[0].target);
        cases.sort_unstable();
        for (target, value) in cases {
            match arms.last_mut() {
                Some(arm) if arm.target == target => arm.cases.push(value),
                _ => arms.push(Arm {
                    target,
                    cases: Cases::from_slice(&[value]),
                }),
            }
        }
        arms.rotate_left(1);
        Ok(arms)
    }

    fn count_predecessors(&mut self) {
        let entry = BlockId::new(0);
        let mut is_on_path = Table::filled(self.blocks.len(), false);
        let mut path = vec![(entry, 0)];
        while let Some((block, arm)) = path.pop() {
            let next = self.blocks[block].arms.get(arm).map(|arm| arm.target);
            is_on_path[block] = next.is_some();
            let Some(next) = next else { continue };
            path.push((block, arm + 1));
            if !is_on_path[next] {
                self.blocks[next].predecessors += 1;
                if self.blocks[next].predecessors == 1 {
                    path.push((next, 0));
                }
            }
        }
    }
}
