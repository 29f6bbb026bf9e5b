//! Discarding, and the order of accesses to rasterizer-ordered views.
//!
//! In Direct3D a discarded lane stays as a helper. Vulkan has that only from 1.3 on or with an
//! extension. Its `OpKill` would spoil the derivatives of the lane's neighbours, so the lane is
//! marked instead, writes nothing more, and is killed once no derivative is left.

use std::ops::RangeInclusive;

use midend::interface::{ResourceFlags, Stage};
use midend::ir::{Convergence, Inst, Op, OpClass, Operand, Type, Value};
use rspirv::spirv::{BuiltIn, Capability, Op as Spv};

use super::Code;
use crate::spirv::writer::{Id, extension};

/// Positions are those of the instructions in the function's outermost region.
#[derive(Default)]
pub struct PixelState {
    /// The variable that marks a discarded lane, and the last position that still needs the lane.
    deferral: Option<(Id, usize)>,
    /// Where ordered views are accessed.
    ordered: Option<RangeInclusive<usize>>,
    position: usize,
}

impl PixelState {
    pub fn defers_discards(&self) -> bool {
        self.deferral.is_some()
    }
}

impl Code<'_, '_> {
    fn demotes(&self) -> bool {
        self.w.version >= 6 || self.options.extensions.names(extension::DEMOTE)
    }

    /// From the first to the last position that is or holds an instruction that passes `test`.
    fn extent(&self, test: impl Fn(Inst) -> bool) -> Option<RangeInclusive<usize>> {
        let passes = |&inst: &Inst| self.live.needs(inst) && test(inst);
        let holds = |inst: &Inst| match self.tree.scope_of(*inst) {
            Some(scope) => self.tree.insts_within(scope).iter().any(passes),
            None => passes(inst),
        };
        let insts = self.tree.insts(self.tree.body);
        Some(insts.iter().position(holds)?..=insts.iter().rposition(holds)?)
    }

    pub(super) fn plan_pixel(&mut self) {
        let interface = &self.module.interface;
        let is_ordered = |flags: ResourceFlags| flags.contains(ResourceFlags::RASTERIZER_ORDERED);
        let is_pixel = self.stage.entry.stage() == Stage::Pixel;
        if self
            .survey
            .sources
            .keys()
            .any(|source| is_ordered(source.ty(interface).flags))
        {
            self.pixel.ordered = self.extent(|inst| {
                let handle = self.dfg.named(inst).get(Operand::Resource);
                let ty = handle.and_then(|handle| interface.type_of_handle(self.dfg, handle));
                ty.is_some_and(|ty| is_ordered(ty.flags))
            });
            self.stage.has_interlock = self.pixel.ordered.is_some();
            if self.stage.has_interlock && !is_pixel {
                self.w
                    .refuse("only pixel shaders can use rasterizer-ordered views");
            }
        }

        let needs_helpers = |inst: Inst| {
            let data = &self.dfg[inst];
            data.convergence() == Convergence::Derivative || data.op.info().class == OpClass::Quad
        };
        if is_pixel
            && !self.demotes()
            && let Some(discards) = self.extent(|inst| self.dfg[inst].op == Op::Discard)
            && let Some(derivatives) = self.extent(needs_helpers)
            && discards.start() <= derivatives.end()
        {
            let ty = self.w.value_type(Type::I1);
            let no = self.w.int(Type::I1, 0);
            self.pixel.deferral = Some((self.local(ty, Some(no)), *derivatives.end()));
        }
    }

    /// Does what is due ahead of the instruction at `position`.
    #[inline]
    pub(super) fn reach_outermost(&mut self, position: usize) {
        self.pixel.position = position;
        if let Some(ordered) = &self.pixel.ordered {
            if position == *ordered.start() {
                self.w.act(Spv::BeginInvocationInterlockEXT, &[]);
            } else if position == ordered.end() + 1 {
                self.w.act(Spv::EndInvocationInterlockEXT, &[]);
            }
        }
        if self.pixel.deferral.is_some_and(|(_, last)| position > last) {
            self.kill_discarded();
            self.pixel.deferral = None;
        }
    }

    /// Does what is due before a return. Every lane must begin and end the interlock exactly once.
    pub(super) fn leave_pixel(&mut self) {
        if let Some(ordered) = &self.pixel.ordered {
            if self.pixel.position < *ordered.start() {
                self.w.act(Spv::BeginInvocationInterlockEXT, &[]);
            }
            if self.pixel.position <= *ordered.end() {
                self.w.act(Spv::EndInvocationInterlockEXT, &[]);
            }
        }
        self.kill_discarded();
    }

    fn is_discarded(&mut self) -> Option<Id> {
        let (mark, _) = self.pixel.deferral?;
        Some(self.w.compute(Spv::Load, Type::I1, &[mark]))
    }

    fn kill_discarded(&mut self) {
        if let Some(is_discarded) = self.is_discarded() {
            self.when(is_discarded, |code| code.end_block(Spv::Kill, &[]));
        }
    }

    /// Writes `inst` where marked lanes may still be running.
    pub(super) fn after_possible_discard(&mut self, inst: Inst) {
        let data = &self.dfg[inst];
        let class = data.op.info().class;
        if class == OpClass::Wave {
            // A helper takes no part, and the lanes of a wave op come before derivatives.
            self.kill_discarded();
        }
        if class != OpClass::Resource || data.writes().is_empty() {
            return self.operation(inst);
        }
        let is_discarded = self.is_discarded().expect("discards are deferred");
        let is_live = self.w.compute(Spv::LogicalNot, Type::I1, &[is_discarded]);
        let joined = self.when(is_live, |code| code.operation(inst));
        if let (Some(result), Some(taken)) = (data.results.iter().next(), joined.taken) {
            let ty = self.dfg.ty(result);
            let operands = [self.id(result), taken, self.w.undefined(ty), joined.skipped];
            self.ids[result] = self.w.compute(Spv::Phi, ty, &operands);
        }
    }

    pub(super) fn discard(&mut self, condition: Value) {
        let discard = |code: &mut Self| match code.pixel.deferral {
            Some((mark, _)) => {
                let yes = code.w.int(Type::I1, 1);
                code.w.act(Spv::Store, &[mark, yes]);
            }
            None if code.demotes() => {
                code.w.require(Capability::DemoteToHelperInvocation);
                code.w.act(Spv::DemoteToHelperInvocation, &[]);
            }
            None => code.end_block(Spv::Kill, &[]),
        };
        if self.dfg.as_bits(condition) == Some(1) {
            discard(self);
        } else {
            let condition = self.id(condition);
            self.when(condition, discard);
        }
    }

    pub(super) fn is_helper_lane(&mut self) -> Id {
        if self.stage.entry.stage() != Stage::Pixel {
            return self.w.int(Type::I1, 0);
        }
        if self.demotes() && self.w.version < 6 {
            self.w.require(Capability::DemoteToHelperInvocation);
            return self.w.compute(Spv::IsHelperInvocationEXT, Type::I1, &[]);
        }
        let is_helper = self.built_in(BuiltIn::HelperInvocation, None, &[]);
        match self.is_discarded() {
            Some(is_discarded) => {
                self.w
                    .compute(Spv::LogicalOr, Type::I1, &[is_helper, is_discarded])
            }
            None => is_helper,
        }
    }
}
