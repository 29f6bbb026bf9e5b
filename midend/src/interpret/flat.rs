//! Runs a graph under the two extremes between which drivers reconverge.

use std::mem::take;

use smallvec::SmallVec;

use super::Scheduler;
use super::graph::{self, Item};
use super::machine::{Frame, Lane, Machine, Step, unreachable};
use crate::entity::Table;
use crate::ir::{Block, Cfg, Terminator};

/// The lanes that go to each successor of a block.
type Parting = SmallVec<[(Block, Vec<Lane>); 2]>;

struct Walk<'w, 'a, 'f> {
    machine: &'w mut Machine<'a>,
    frame: &'w mut Frame<'f>,
    cfg: &'w Cfg,
}

impl Machine<'_> {
    pub(super) fn run_cfg(&mut self, cfg: &Cfg, frame: &mut Frame, lanes: &[Lane]) -> Step {
        let scheduler = self.options.scheduler;
        let mut walk = Walk {
            machine: self,
            frame,
            cfg,
        };
        match scheduler {
            Scheduler::Earliest => {
                let mut waiting = Table::filled(cfg.blocks.len(), Vec::new());
                waiting[Block::ENTRY] = lanes.to_vec();
                walk.in_order(&graph::nested_order(cfg), &mut waiting)
            }
            Scheduler::PostDominator => walk.by_post_dominators(lanes.to_vec()),
        }
    }
}

impl Walk<'_, '_, '_> {
    /// Runs each block once every lane that can still come to it in this iteration has.
    fn in_order(&mut self, items: &[Item], waiting: &mut Table<Block, Vec<Lane>>) -> Step {
        for item in items {
            match item {
                Item::Block(block) => self.release(*block, take(&mut waiting[*block]), waiting)?,
                Item::Cycle { entries, rest } => {
                    while entries.iter().any(|&entry| !waiting[entry].is_empty()) {
                        let starters: Vec<_> = entries
                            .iter()
                            .map(|&entry| take(&mut waiting[entry]))
                            .collect();
                        for (&entry, lanes) in entries.iter().zip(starters) {
                            self.release(entry, lanes, waiting)?;
                        }
                        self.in_order(rest, waiting)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn release(
        &mut self,
        block: Block,
        mut lanes: Vec<Lane>,
        waiting: &mut Table<Block, Vec<Lane>>,
    ) -> Step {
        if !lanes.is_empty() {
            lanes.sort_unstable();
            for (next, lanes) in self.block(block, &lanes)? {
                waiting[next].extend(lanes);
            }
        }
        Ok(())
    }

    /// Keeps a stack of lanes, each with the block they are at and the block where they stop to
    /// wait.
    fn by_post_dominators(&mut self, lanes: Vec<Lane>) -> Step {
        let joins = graph::post_dominators(self.cfg);
        let mut stack = vec![(Block::ENTRY, lanes, None)];
        while let Some((block, lanes, stop)) = stack.pop() {
            if Some(block) == stop {
                continue;
            }
            let parting = self.block(block, &lanes)?;
            let join = if parting.len() > 1 {
                joins[block].or(stop)
            } else {
                stop
            };
            if join != stop
                && let Some(join) = join
            {
                stack.push((join, lanes, stop));
            }
            stack.extend(
                parting
                    .into_iter()
                    .rev()
                    .map(|(next, lanes)| (next, lanes, join)),
            );
        }
        Ok(())
    }

    fn block(&mut self, block: Block, lanes: &[Lane]) -> Step<Parting> {
        let data = &self.cfg.blocks[block];
        for &inst in &data.insts {
            self.machine.execute(self.frame, inst, lanes)?;
        }
        self.machine.spend(lanes, data.span)?;
        let mut parting = Parting::new();
        for &lane in lanes {
            let taken = match &data.terminator {
                Terminator::Jump => 0,
                Terminator::Branch(condition) if self.frame.get(*condition, lane) != 0 => 0,
                Terminator::Branch(_) => 1,
                Terminator::Switch(selector, cases) => {
                    let selector = self.frame.get(*selector, lane);
                    cases
                        .iter()
                        .position(|&case| case == selector)
                        .map_or(0, |case| case + 1)
                }
                Terminator::Return(values) => {
                    self.frame.ret(values, &[lane]);
                    continue;
                }
                Terminator::Unreachable => return unreachable(data.span),
            };
            let edge = &data.edges[taken];
            self.frame.pass(
                &edge.args,
                self.cfg.blocks[edge.block].params.iter().copied(),
                &[lane],
            );
            match parting.iter_mut().find(|(next, _)| *next == edge.block) {
                Some((_, lanes)) => lanes.push(lane),
                None => parting.push((edge.block, vec![lane])),
            }
        }
        Ok(parting)
    }
}
