//! The `dx.BranchKind` contract: walks a flat body by its marks alone, as a consumer does.

use super::{Verdict, Violation, require};
use crate::entity::Table;
use crate::ir::{Block, BranchKind, Cfg, ScopeKind, Terminator};

/// An if, switch or loop, as the marks describe it.
#[derive(Clone, Copy, Debug)]
pub struct MarkedScope {
    /// Which it is.
    pub kind: ScopeKind,
    /// The block that opens it.
    pub begin: Block,
    /// The block where its lanes meet.
    pub end: Option<Block>,
    /// The block that opens the innermost loop round it.
    pub outer_loop: Option<Block>,
    /// Whether there is a convergent op inside.
    pub is_convergent: bool,
    latch: Option<Block>,
}

/// Checks that the marks nest and cover every block once, and lists the scopes that they describe.
pub fn verify_nesting(cfg: &Cfg) -> Result<Vec<MarkedScope>, Violation> {
    let mut walker = Walker {
        cfg,
        visited: Table::filled(cfg.blocks.len(), false),
        open: Vec::new(),
        closed: Vec::new(),
    };
    walker.sequence(Block::ENTRY)?;
    for block in cfg.blocks.ids() {
        walker.require(walker.visited[block], block, "is never walked")?;
    }
    Ok(walker.closed)
}

struct Walker<'a> {
    cfg: &'a Cfg,
    visited: Table<Block, bool>,
    open: Vec<MarkedScope>,
    closed: Vec<MarkedScope>,
}

impl Walker<'_> {
    fn require(&self, holds: bool, block: Block, fault: &str) -> Verdict {
        require(holds, self.cfg.blocks[block].span, || {
            format!("block {block:?} {fault}")
        })
    }

    fn visit(&mut self, block: Block) -> Verdict {
        self.require(!self.visited[block], block, "is walked twice")?;
        self.visited[block] = true;
        let is_convergent = self.cfg.blocks[block]
            .insts
            .iter()
            .any(|&inst| self.cfg.dfg[inst].is_convergent());
        if let Some(scope) = self.open.last_mut() {
            scope.is_convergent |= is_convergent;
        }
        Ok(())
    }

    /// Records `block` as the end or the latch of the open scope at `index`, which must be of
    /// `kind`.
    fn arrive(
        &mut self,
        index: Option<usize>,
        block: Block,
        mark: BranchKind,
        kind: ScopeKind,
    ) -> Verdict {
        let scope = index
            .and_then(|index| self.open.get_mut(index))
            .filter(|scope| scope.kind == kind);
        let slot = scope.map(|scope| {
            if mark == BranchKind::LoopBackEdge {
                &mut scope.latch
            } else {
                &mut scope.end
            }
        });
        let is_own = slot.is_some_and(|slot| *slot.get_or_insert(block) == block);
        self.require(
            is_own && self.cfg.blocks[block].mark == Some(mark),
            block,
            "is not the end of the scope that reaches it",
        )
    }

    /// Follows an unmarked edge to `block`. Says whether that ends the sequence.
    fn falls_out(&mut self, block: Block) -> Result<bool, Violation> {
        let top = self.open.len().checked_sub(1);
        match self.cfg.blocks[block].mark {
            Some(mark @ BranchKind::IfEnd) => self.arrive(top, block, mark, ScopeKind::If)?,
            Some(mark @ BranchKind::SwitchEnd) => {
                self.arrive(top, block, mark, ScopeKind::Switch)?
            }
            Some(BranchKind::LoopExit | BranchKind::LoopBackEdge) => {
                self.require(false, block, "is entered without a break or a continue")?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn sequence(&mut self, mut block: Block) -> Verdict {
        use BranchKind::*;
        while !self.falls_out(block)? {
            self.visit(block)?;
            let data = &self.cfg.blocks[block];
            let innermost =
                |test: fn(ScopeKind) -> bool| self.open.iter().rposition(|scope| test(scope.kind));
            let innermost_loop = innermost(|kind| kind == ScopeKind::Loop);
            let innermost_breakable = innermost(|kind| kind != ScopeKind::If);
            let kind = match (data.mark, &data.terminator) {
                (None, Terminator::Return(_)) => break,
                (None, Terminator::Jump) => {
                    block = data.edges[0].block;
                    continue;
                }
                (Some(SwitchBreak), Terminator::Jump) => {
                    return self.arrive(
                        innermost_breakable,
                        data.edges[0].block,
                        SwitchEnd,
                        ScopeKind::Switch,
                    );
                }
                (Some(mark @ (LoopBreak | LoopContinue)), Terminator::Jump) => {
                    let target = if mark == LoopBreak {
                        LoopExit
                    } else {
                        LoopBackEdge
                    };
                    return self.arrive(
                        innermost_loop,
                        data.edges[0].block,
                        target,
                        ScopeKind::Loop,
                    );
                }
                (Some(IfBegin | IfNoEnd), Terminator::Branch(_))
                    if data.edges[0].block != data.edges[1].block =>
                {
                    ScopeKind::If
                }
                (Some(SwitchBegin | SwitchNoEnd), Terminator::Switch(..)) => ScopeKind::Switch,
                (Some(LoopBegin | LoopNoEnd), Terminator::Jump) => ScopeKind::Loop,
                _ => {
                    return self.require(
                        false,
                        block,
                        "has a mark that does not fit its terminator",
                    );
                }
            };
            let Some(end) = self.scope(kind, block)? else {
                break;
            };
            block = self.pass_through(end)?;
        }
        Ok(())
    }

    /// Walks the scope that `begin` opens, and gives its end block.
    fn scope(&mut self, kind: ScopeKind, begin: Block) -> Result<Option<Block>, Violation> {
        let data = &self.cfg.blocks[begin];
        let depth = self.open.len();
        let outer_loop = self.open.last().and_then(|outer| {
            if outer.kind == ScopeKind::Loop {
                Some(outer.begin)
            } else {
                outer.outer_loop
            }
        });
        self.open.push(MarkedScope {
            kind,
            begin,
            end: None,
            outer_loop,
            is_convergent: false,
            latch: None,
        });
        let mut seen = rustc_hash::FxHashSet::default();
        for arm in data.successors().filter(|&arm| seen.insert(arm)) {
            self.sequence(arm)?;
        }
        let scope = self.open.remove(depth);
        self.closed.push(scope);
        if let Some(outer) = self.open.last_mut() {
            outer.is_convergent |= scope.is_convergent;
        }

        if kind == ScopeKind::Loop {
            let header = match scope.latch {
                Some(latch) => Some(self.pass_through(latch)?),
                None => None,
            };
            self.require(
                header == Some(data.edges[0].block),
                begin,
                "opens a loop without its own back edge",
            )?;
        }
        let promises_end = matches!(
            data.mark,
            Some(BranchKind::IfBegin | BranchKind::SwitchBegin | BranchKind::LoopBegin)
        );
        self.require(
            promises_end == scope.end.is_some(),
            begin,
            "is wrong about whether its scope has an end",
        )?;
        Ok(scope.end)
    }

    /// Visits an end block or a latch, and gives its successor.
    fn pass_through(&mut self, block: Block) -> Result<Block, Violation> {
        self.visit(block)?;
        let data = &self.cfg.blocks[block];
        self.require(
            data.terminator == Terminator::Jump,
            block,
            "closes a scope but does not end in a jump",
        )?;
        Ok(data.edges[0].block)
    }
}
