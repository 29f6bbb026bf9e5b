//! The scopes of a function, from the structure that it declares. Each block is placed once.
//!
//! A selection is an if or a switch that ends at its merge block. A loop is
//!
//! ```text
//! loop merge {  block header {  block continue { header; body }  continue construct  }  repeat  }
//! ```
//!
//! so an arm that breaks stays inside its loop, whatever the edges alone would suggest. Any other
//! block with several predecessors, such as a case that another falls into, is a *join*: it follows
//! a block scope round the innermost construct that holds all its predecessors, so their lanes meet
//! first.
//!
//! A plan is made once for each function, and replayed for each call.

use std::ops::Range;

use midend::entity::{Entity, Table};
use rspirv::spirv::Op as Spv;
use smallvec::SmallVec;

use super::binary::{At, Binary};
use super::graph::{Arm, BlockId, Graph};
use crate::error::{OrAt, Result};

/// How deeply constructs may nest: the specification's universal limit, and one for the function.
const MAX_NESTING: usize = 1024;

/// A scope is named by the block that follows it. Values for that block's phis are its results.
pub enum Step {
    /// The instructions of a block, with its terminator if that leaves the function.
    Code(BlockId),
    /// Works out the values for the phis of `to`.
    Edge {
        from: BlockId,
        to: BlockId,
    },
    Exit(BlockId),
    /// Opens block scopes, listed from the innermost.
    Blocks(SmallVec<[BlockId; 2]>),
    /// Opens an if or a switch for the terminator of `header`.
    Select {
        header: BlockId,
        merge: Option<BlockId>,
    },
    /// Starts an arm of it.
    Arm {
        header: BlockId,
        arm: u32,
    },
    Loop {
        header: BlockId,
        merge: Option<BlockId>,
    },
    Repeat,
    End,
}

pub struct Plan {
    pub graph: Graph,
    pub steps: Vec<Step>,
}

impl Plan {
    pub fn new(binary: &Binary, function: At) -> Result<Self> {
        let graph = Graph::new(binary, function)?;
        let states = Table::filled(graph.blocks.len(), State::default());
        let mut planner = Planner {
            binary,
            graph: &graph,
            states,
            steps: Vec::new(),
            ready: Vec::new(),
            depth: 0,
        };
        let body = planner.begin_construct();
        planner.chain(Some(BlockId::new(0)))?;
        planner.place_joins(body)?;
        if let Some((stranded, _)) = planner.states.iter().find(|(_, state)| state.arrivals > 0) {
            return Err(planner.unstructured(stranded));
        }
        Ok(Self {
            steps: planner.steps,
            graph,
        })
    }

    /// Marks each result that is used after the region that defines it has ended. SPIR-V allows
    /// that wherever the definition dominates the use, as a loop's header does the code after the
    /// loop.
    pub fn mark_escapes(&self, binary: &Binary, escapes: &mut Table<At, bool>) {
        let lifetimes = self.lifetimes();
        let mut note_use = |id, user: BlockId| {
            if let Some(at) = binary.find(id)
                && let Some(owner) = self.graph.block_at(at)
            {
                escapes[at] |= lifetimes[user].start > lifetimes[owner].end;
            }
        };
        for (id, block) in self.graph.blocks.iter() {
            for (_, inst) in binary
                .after(block.label)
                .take_while(|&(at, _)| at <= block.terminator)
            {
                match inst.op {
                    Spv::Phi => {
                        for &[value, parent] in inst.operands.as_chunks().0 {
                            // Only a phi that is translated is refused for a wrong parent.
                            if let Ok(parent) = self.graph.labelled(binary, parent) {
                                note_use(value, parent);
                            }
                        }
                    }
                    _ => {
                        for used in inst.used_ids() {
                            note_use(used, id);
                        }
                    }
                }
            }
        }
    }

    /// For each block, the step that holds its code and the step that ends its region.
    fn lifetimes(&self) -> Table<BlockId, Range<usize>> {
        let mut lifetimes = Table::filled(self.graph.blocks.len(), 0..usize::MAX);
        let mut visible = Vec::new();
        let mut starts = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            match step {
                &Step::Code(block) => {
                    lifetimes[block].start = index;
                    visible.push(block);
                }
                Step::Blocks(ends) => starts.extend(ends.iter().map(|_| visible.len())),
                Step::Select { .. } | Step::Loop { .. } => starts.push(visible.len()),
                Step::Arm { .. } | Step::End => {
                    let start = *starts.last().expect("a scope is open");
                    for block in visible.drain(start..) {
                        lifetimes[block].end = index;
                    }
                    if let Step::End = step {
                        starts.pop();
                    }
                }
                Step::Edge { .. } | Step::Exit(_) | Step::Repeat => {}
            }
        }
        lifetimes
    }
}

#[derive(Clone, Copy, Default)]
struct State {
    is_placed: bool,
    /// While it is the merge block, continue target or header of an open construct: the step that
    /// opened that.
    claimed_at: Option<usize>,
    /// Whether anything has branched to it since.
    is_reached: bool,
    /// For a join that waits for its place: how many predecessors have been placed, and at which
    /// step the first.
    arrivals: u32,
    first_arrival: usize,
}

/// Where a construct starts in `steps`, with a [`Step::Blocks`], and in `ready`.
#[derive(Clone, Copy)]
struct Construct {
    step: usize,
    ready: usize,
}

struct Planner<'a> {
    binary: &'a Binary<'a>,
    graph: &'a Graph,
    states: Table<BlockId, State>,
    steps: Vec<Step>,
    /// The joins whose predecessors are all placed.
    ready: Vec<BlockId>,
    depth: usize,
}

impl Planner<'_> {
    /// Places a block and all that follow it in its region.
    fn chain(&mut self, mut next: Option<BlockId>) -> Result {
        self.depth += 1;
        while let Some(id) = next {
            let block = &self.graph.blocks[id];
            if self.depth > MAX_NESTING {
                let limit = MAX_NESTING - 1;
                return Err(
                    fault!("control flow nests deeper than the limit of {limit}")
                        .or_at(self.binary.span(block.label)),
                );
            }
            next = match block.merge {
                Some(merge) if self.binary[merge].op == Spv::LoopMerge => {
                    self.place_loop(id, merge)?
                }
                merge => self.place(id, merge)?,
            };
        }
        self.depth -= 1;
        Ok(())
    }

    /// Places one block with its selection, and gives the block that comes next in the same region.
    fn place(&mut self, id: BlockId, merge: Option<At>) -> Result<Option<BlockId>> {
        if std::mem::replace(&mut self.states[id].is_placed, true) {
            return Err(self.unstructured(id));
        }
        self.steps.push(Step::Code(id));
        let block = &self.graph.blocks[id];
        match (&block.arms[..], merge) {
            ([], _) => Ok(None),
            ([only], None) => self.edge(id, only.target),
            ([first, second], None)
                if self.reach(first.target).min(self.reach(second.target)) < usize::MAX =>
            {
                // The arm that jumps further goes in an if, and the other carries on in this
                // region.
                let leaving = usize::from(self.reach(second.target) < self.reach(first.target));
                self.steps.push(Step::Select {
                    header: id,
                    merge: None,
                });
                for arm in 0..2 {
                    self.steps.push(Step::Arm {
                        header: id,
                        arm: arm as u32,
                    });
                    if arm == leaving {
                        self.edge(id, block.arms[arm].target)?;
                    }
                }
                self.steps.push(Step::End);
                self.edge(id, block.arms[1 - leaving].target)
            }
            _ => self.place_selection(id, merge),
        }
    }

    /// Less for a jump that leaves more scopes, and `usize::MAX` for an edge that is no jump.
    fn reach(&self, target: BlockId) -> usize {
        let is_join = self.graph.blocks[target].predecessors > 1;
        self.states[target]
            .claimed_at
            .unwrap_or(usize::MAX - usize::from(is_join))
    }

    fn place_selection(&mut self, header: BlockId, merge: Option<At>) -> Result<Option<BlockId>> {
        let merge = match merge {
            Some(merge) => {
                let end = self.target(merge, 0)?;
                self.claim(end)
            }
            None => None,
        };
        let construct = self.begin_construct();
        let arms = &self.graph.blocks[header].arms;
        let chooses = arms.len() > 1;
        if chooses {
            self.steps.push(Step::Select { header, merge });
        }
        for (arm, &Arm { target, .. }) in (0..).zip(arms) {
            if chooses {
                self.steps.push(Step::Arm { header, arm });
            }
            let first = self.edge(header, target)?;
            self.chain(first)?;
        }
        if chooses {
            self.steps.push(Step::End);
        }
        let has_joins = self.place_joins(construct)?;
        if chooses && has_joins {
            self.steps[construct.step + 1] = Step::Select {
                header,
                merge: None,
            };
        }
        if let Some(merge) = merge.filter(|_| has_joins || !chooses) {
            self.wrap(construct, merge);
        }
        Ok(merge.and_then(|merge| self.release(merge)))
    }

    fn place_loop(&mut self, header: BlockId, declaration: At) -> Result<Option<BlockId>> {
        let merge = self.target(declaration, 0)?;
        let continue_target = self.target(declaration, 1)?;
        let merge = self.claim(merge);
        self.steps.push(Step::Loop { header, merge });
        self.claim(header)
            .ok_or_else(|| self.unstructured(header))?;
        let body = self.begin_construct();
        let continue_target = self.claim(continue_target);

        let first = self.place(header, None)?;
        self.chain(first)?;
        self.place_joins(body)?;
        if let Some(continue_target) = continue_target {
            self.wrap(body, continue_target);
            let first = self.release(continue_target);
            self.chain(first)?;
            self.place_joins(body)?;
        }
        self.wrap(body, header);
        self.release(header);
        self.steps.extend([Step::Repeat, Step::End]);
        Ok(merge.and_then(|merge| self.release(merge)))
    }

    /// Follows an edge. Gives its target if that belongs here, and otherwise jumps to it.
    fn edge(&mut self, from: BlockId, to: BlockId) -> Result<Option<BlockId>> {
        self.steps.push(Step::Edge { from, to });
        let state = &mut self.states[to];
        let predecessors = self.graph.blocks[to].predecessors;
        if state.claimed_at.is_some() {
            state.is_reached = true;
        } else if state.is_placed {
            return Err(self.unstructured(to));
        } else if predecessors > 1 {
            if state.arrivals == 0 {
                state.first_arrival = self.steps.len();
            }
            state.arrivals += 1;
            self.ready
                .extend((state.arrivals == predecessors).then_some(to));
        } else {
            return Ok(Some(to));
        }
        self.steps.push(Step::Exit(to));
        Ok(None)
    }

    fn begin_construct(&mut self) -> Construct {
        self.steps.push(Step::Blocks(SmallVec::new()));
        Construct {
            step: self.steps.len() - 1,
            ready: self.ready.len(),
        }
    }

    /// Puts all of `construct` so far in a block scope that `next` follows.
    fn wrap(&mut self, construct: Construct, next: BlockId) {
        let Step::Blocks(ends) = &mut self.steps[construct.step] else {
            unreachable!("a construct starts so")
        };
        ends.push(next);
        self.steps.push(Step::End);
    }

    /// Places the joins that only `construct` leads to, and says whether there were any.
    fn place_joins(&mut self, construct: Construct) -> Result<bool> {
        let steps = self.steps.len();
        let mut index = construct.ready;
        while let Some(&join) = self.ready.get(index) {
            if self.states[join].first_arrival <= construct.step {
                index += 1;
                continue;
            }
            self.ready.swap_remove(index);
            self.states[join].arrivals = 0;
            self.wrap(construct, join);
            self.chain(Some(join))?;
        }
        Ok(self.steps.len() > steps)
    }

    /// The block that a merge instruction names.
    fn target(&self, merge: At, operand: usize) -> Result<BlockId> {
        self.graph
            .labelled(self.binary, self.binary[merge].operands[operand])
            .or_at(self.binary.span(merge))
    }

    /// Makes branches to `block` exits from the construct that starts here, unless an outer one has
    /// it.
    fn claim(&mut self, block: BlockId) -> Option<BlockId> {
        let state = &mut self.states[block];
        if state.claimed_at.is_some() {
            return None;
        }
        state.claimed_at = Some(self.steps.len());
        state.is_reached = false;
        Some(block)
    }

    /// Ends a claim, and gives the block if anything leads to it.
    fn release(&mut self, block: BlockId) -> Option<BlockId> {
        self.states[block].claimed_at = None;
        self.states[block].is_reached.then_some(block)
    }

    fn unstructured(&self, block: BlockId) -> Box<midend::diagnostic::Diagnostic> {
        fault!("a branch to this block breaks the rules of structured control flow")
            .or_at(self.binary.span(self.graph.blocks[block].label))
    }
}
