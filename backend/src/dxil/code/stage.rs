//! Ops that belong to a stage or to a wave, and stand-ins for those that older models lack.

use midend::entity::Table;
use midend::interface::{Domain, Interpolation, Properties, Stage, SystemValue};
use midend::ir::{Block, Cfg, Const, Def, Inst, IntPredicate, Op, QuadDirection, Storage, Type};

use super::Coder;
use crate::Result;
use crate::bitcode::{Instruction, Value};
use crate::dxil::flags::Flags;
use crate::dxil::limits::input_primitive;
use crate::dxil::operations::{GROUP_BARRIERS, operation, stages};
use crate::dxil::signature::Side;

/// The bits of the mode of DXIL's first barrier.
mod mode {
    pub const SYNC: u64 = 1;
    pub const DEVICE_FENCE: u64 = 2;
    pub const GROUP_FENCE: u64 = 4;
    pub const SHARED_FENCE: u64 = 8;
}

/// The bits of the two operands of model 6.8's barriers.
mod memory {
    pub const UAV: u64 = 1;
    pub const SHARED: u64 = 2;
    pub const ALL: u64 = 15;
}
mod semantics {
    pub const SYNC: u64 = 1;
    pub const GROUP_SCOPE: u64 = 2;
    pub const DEVICE_SCOPE: u64 = 4;
}

impl Coder<'_, '_> {
    pub(super) fn stage_op(&mut self) -> Result {
        let op = self.data.op;
        let ty = self.data.ty;
        let span = self.data.span;
        ensure!(
            !matches!(op, Op::Reinterpolate(..)),
            span,
            "only an input of the pixel shader can be evaluated elsewhere"
        );
        if let Some(side) = Side::accessed_by(op) {
            // As in DXC, an output that is given no value counts as not written, unless it is a patch constant.
            if self.data.results.is_empty()
                && op != Op::StorePatchConstant
                && self.cfg.dfg.def(self.args[3]) == Def::Undef
            {
                return Ok(());
            }
            self.note_signature_access(side)?;
        }
        let stand_in = match op {
            Op::IsHelperLane if self.model < 6 || !self.may_have_helpers() => {
                Some(self.is_helper())
            }
            Op::CheckAccessFullyMapped => {
                let status = self.arg(0);
                Some(self.test(IntPredicate::Ne, status))
            }
            Op::QuadAny | Op::QuadAll if self.model < 7 => Some(self.quad_vote()?),
            Op::IsNaN | Op::IsInf | Op::IsFinite | Op::IsNormal if ty == Type::F16 => {
                Some(self.widened(Op::FExt, Type::F32)?)
            }
            _ if ty == Type::I1 && operation(op).is_some_and(|row| !row.accepts(ty)) => {
                let wide = self.widened(Op::ZExt, Type::I32)?;
                Some(if op == Op::WaveMatch {
                    wide
                } else {
                    self.test(IntPredicate::Ne, wide)
                })
            }
            // The validator refuses a literal infinity here.
            Op::Asin
            | Op::Acos
            | Op::Log2
            | Op::DdxCoarse
            | Op::DdyCoarse
            | Op::DdxFine
            | Op::DdyFine => {
                let infinity = self
                    .cfg
                    .dfg
                    .as_const(self.args[0])
                    .map(Const::to_f64)
                    .filter(|value| value.is_infinite());
                infinity.map(|value| {
                    let result = if op == Op::Log2 && value > 0.0 {
                        value
                    } else {
                        f64::NAN
                    };
                    self.bits(ty, Const::float(ty, result).bits)
                })
            }
            Op::RayValue(_) | Op::RayQueryCandidate(_) | Op::RayQueryCommitted(_) => {
                let all = self.arguments()?.into_iter().enumerate();
                let present: Vec<_> = all
                    .filter(|&(index, _)| !self.is_absent(index))
                    .map(|entry| entry.1)
                    .collect();
                Some(self.evaluate(op, ty, &present)?)
            }
            _ => None,
        };
        if stand_in.is_some() {
            return self.set_results(stand_in);
        }

        match op {
            Op::Discard => self.track_discard(),
            Op::AllocateRayQuery => _ = self.immediate(0, "the flags of a ray query")?,
            Op::Coverage => {
                let inner = self
                    .cfg
                    .all_insts()
                    .any(|inst| self.cfg.dfg[inst].op == Op::InnerCoverage);
                ensure!(
                    !inner,
                    span,
                    "a shader cannot read both 'SV_Coverage' and 'SV_InnerCoverage'"
                );
            }
            Op::DomainLocation => {
                let quad = matches!(
                    self.entry.map(|entry| entry.properties),
                    Some(Properties::Domain {
                        domain: Domain::Quad,
                        ..
                    })
                );
                ensure!(
                    !quad || self.constant_arg(0) < Some(2),
                    span,
                    "in the 'quad' domain, 'SV_DomainLocation' has two components"
                );
            }
            _ => {}
        }
        self.plain_call()
    }

    /// Runs the op in hand on its first operand converted to `wide`.
    fn widened(&mut self, cast: Op, wide: Type) -> Result<Value> {
        let mut arguments = self.arguments()?;
        arguments[0] = self.cast(cast, arguments[0], wide);
        self.evaluate(self.data.op, wide, &arguments)
    }

    fn note_signature_access(&mut self, side: Side) -> Result {
        let op = self.data.op;
        let span = self.data.span;
        let Some(entry) = self.entry else {
            refuse!(
                span,
                "only an entry point can reach a stage's inputs and outputs"
            )
        };
        let index = self.immediate(0, "the element of a signature")? as usize;
        let element = &[&entry.inputs, &entry.outputs, &entry.patch][side as usize][index];
        let name = &element.semantic;
        let row = self.constant_arg(1);
        let column = self.immediate(2, "the component of a stage's input or output")?;
        let within =
            row.is_none_or(|row| row < element.rows().into()) && column < element.columns.into();
        ensure!(within, span, "this index is past the end of '{name}'");
        if op != Op::LoadOutputControlPoint
            && !matches!(
                op,
                Op::EvalCentroid | Op::EvalSampleIndex | Op::EvalSnapped | Op::AttributeAtVertex
            )
        {
            let usage = &mut self.facts.usage[side as usize][index];
            usage.columns |= 1 << column;
            usage.indexed |= u8::from(row.is_none()) << column;
        }

        let flat = element.interpolation == Interpolation::Constant
            || element.component.storage().is_int();
        let vertices = match (op, entry.properties) {
            (Op::EvalCentroid | Op::EvalSampleIndex | Op::EvalSnapped, _) => {
                ensure!(
                    !flat,
                    span,
                    "'{name}' is not interpolated, so it cannot be evaluated elsewhere"
                );
                ensure!(
                    element.system_value != SystemValue::Position,
                    span,
                    "'SV_Position' cannot be evaluated elsewhere"
                );
                return Ok(());
            }
            (Op::AttributeAtVertex, _) => {
                ensure!(
                    flat,
                    span,
                    "'{name}' must be 'nointerpolation' to be read at a vertex"
                );
                3
            }
            (Op::LoadInput, Properties::Geometry(geometry)) => input_primitive(geometry.input).0,
            (Op::LoadInput, Properties::Hull(hull)) => hull.input_control_points,
            (
                Op::LoadInput,
                Properties::Domain {
                    input_control_points,
                    ..
                },
            ) => input_control_points,
            _ => return Ok(()),
        };
        ensure!(
            self.constant_arg(3)
                .is_none_or(|vertex| vertex < vertices.into()),
            span,
            "the input has only {vertices} vertices"
        );
        Ok(())
    }

    pub(super) fn barrier(&mut self) -> Result {
        let op = self.data.op;
        let span = self.data.span;
        let operand = self.immediate(self.args.len() - 1, "the flags of a barrier")?;
        let mut arguments = self.arguments()?;
        let mut emitted = op;
        let mut needs_group = operand != mode::DEVICE_FENCE;
        if matches!(op, Op::BarrierByType | Op::BarrierByHandle) {
            ensure!(
                operand < 2 * semantics::DEVICE_SCOPE,
                span,
                "{operand} is not a combination of barrier semantics"
            );
            needs_group = operand & (semantics::SYNC | semantics::GROUP_SCOPE) != 0;
        }
        if op == Op::BarrierByType {
            let types = self.immediate(0, "the memory types of a barrier")?;
            ensure!(
                types <= memory::UAV | memory::SHARED || types == memory::ALL,
                span,
                "the memory types {types} need a work graph"
            );
            needs_group |= types != memory::ALL && types & memory::SHARED != 0;
            match older_mode(types, operand, self.stage) {
                Some(mode) if self.model < 8 => {
                    (emitted, arguments) =
                        (Op::Barrier, [self.u32(mode as u32)].into_iter().collect())
                }
                None if self.model < 8 => {
                    refuse!(
                        span,
                        "before shader model 6.8, a barrier must order some memory"
                    )
                }
                _ if operand & semantics::SYNC == 0
                    && older_mode(types, operand, Stage::Compute).is_none() =>
                {
                    self.facts.model = 8
                }
                _ => {}
            }
        }
        if needs_group {
            let message =
                "have no thread groups, so their only barrier is a fence on device memory";
            ensure!(
                GROUP_BARRIERS & stages(&[self.stage]) != 0,
                span,
                "{} shaders {message}",
                self.stage
            );
            self.facts.flags |= Flags::THREAD_GROUP;
            self.facts.stages &= GROUP_BARRIERS;
        }
        self.call(emitted, Type::Void, &arguments).map(drop)
    }

    fn quad_vote(&mut self) -> Result<Value> {
        let own = self.arg(0);
        let mut votes = self.cast(Op::ZExt, own, Type::I32);
        for direction in [QuadDirection::X, QuadDirection::Y] {
            let others = self.evaluate(Op::QuadSwap(direction), Type::I32, &[votes])?;
            votes = self.binary(
                if self.data.op == Op::QuadAny {
                    Op::Or
                } else {
                    Op::And
                },
                votes,
                others,
            );
        }
        Ok(self.test(IntPredicate::Ne, votes))
    }

    fn may_have_helpers(&self) -> bool {
        matches!(self.stage, Stage::Pixel | Stage::Library)
    }

    /// Before model 6.6, a lane is a helper if it starts with no coverage or has since been discarded.
    fn helper_state(&mut self) -> Option<Value> {
        let is_asked = || {
            let asks = |cfg: &Cfg| {
                cfg.all_insts()
                    .any(|inst| cfg.dfg[inst].op == Op::IsHelperLane)
            };
            self.emitter.module.bodies().any(asks)
        };
        if self.model >= 6 || !self.may_have_helpers() {
            return None;
        }
        if self.emitter.helper_state.is_none() && is_asked() {
            let word = self.emitter.llvm.i32;
            let zero = self.u32(0);
            self.emitter.helper_state =
                Some(
                    self.emitter
                        .variable("dx.ishelper", word, Storage::Private, Some(zero)),
                );
        }
        self.emitter.helper_state
    }

    pub(super) fn start_tracking_helpers(&mut self) -> Result {
        if self.entry.is_some()
            && let Some(pointer) = self.helper_state()
        {
            let inner = self
                .cfg
                .all_insts()
                .any(|inst| self.cfg.dfg[inst].op == Op::InnerCoverage);
            ensure!(
                !inner,
                self.data.span,
                "with 'SV_InnerCoverage', IsHelperLane needs shader model 6.6"
            );
            let coverage = self.evaluate(Op::Coverage, Type::Void, &[])?;
            let uncovered = self.test(IntPredicate::Eq, coverage);
            let value = self.cast(Op::ZExt, uncovered, Type::I32);
            self.body.push(Instruction::Store {
                pointer,
                value,
                align: 4,
            });
        }
        Ok(())
    }

    fn track_discard(&mut self) {
        if let Some(pointer) = self.emitter.helper_state {
            let before = self.define(Type::I32, Instruction::Load { pointer, align: 4 });
            let condition = self.arg(0);
            let now = self.cast(Op::ZExt, condition, Type::I32);
            let value = self.binary(Op::Or, before, now);
            self.body.push(Instruction::Store {
                pointer,
                value,
                align: 4,
            });
        }
    }

    fn is_helper(&mut self) -> Value {
        let Some(pointer) = self.helper_state() else {
            return self.bits(Type::I1, 0);
        };
        let state = self.define(Type::I32, Instruction::Load { pointer, align: 4 });
        self.test(IntPredicate::Ne, state)
    }

    /// A mesh shader sets its counts once, on every path to an output. An amplification shader dispatches once on every path.
    pub(super) fn check_mesh_ops(&self) -> Result {
        let Some(entry) = self
            .entry
            .filter(|_| matches!(self.stage, Stage::Mesh | Stage::Amplification))
        else {
            return Ok(());
        };
        let dfg = &self.cfg.dfg;
        let is_required =
            |&inst: &Inst| matches!(dfg[inst].op, Op::SetMeshOutputCounts | Op::DispatchMesh(_));
        if let Some(second) = self.cfg.all_insts().filter(is_required).nth(1) {
            refuse!(
                dfg[second].span,
                "{} can be called in only one place",
                dfg[second].op.info().name
            );
        }
        let mut reached = Table::filled(self.cfg.blocks.len(), false);
        let mut pending = vec![Block::ENTRY];
        while let Some(block) = pending.pop() {
            let data = &self.cfg.blocks[block];
            if !data.insts.iter().any(is_required) {
                for &inst in &data.insts {
                    let outputs = matches!(
                        dfg[inst].op,
                        Op::StoreVertexOutput | Op::StorePrimitiveOutput | Op::EmitIndices
                    );
                    ensure!(
                        !outputs,
                        dfg[inst].span,
                        "SetMeshOutputCounts must be called on every path that leads to an output"
                    );
                }
                ensure!(
                    self.stage == Stage::Mesh || !data.edges.is_empty(),
                    entry.span,
                    "DispatchMesh must be called on every path"
                );
                pending.extend(
                    data.successors()
                        .filter(|&next| !std::mem::replace(&mut reached[next], true)),
                );
            }
        }
        Ok(())
    }
}

/// The mode of the first barrier that does the same, if there is one.
fn older_mode(types: u64, flags: u64, stage: Stage) -> Option<u64> {
    let shared = types & memory::SHARED != 0
        && (types != memory::ALL || GROUP_BARRIERS & stages(&[stage]) != 0);
    let uav_fence = match flags {
        _ if types & memory::UAV == 0 => 0,
        _ if flags & semantics::DEVICE_SCOPE != 0 => mode::DEVICE_FENCE,
        _ if flags & semantics::GROUP_SCOPE != 0 => mode::GROUP_FENCE,
        _ => 0,
    };
    let fences = uav_fence | if shared { mode::SHARED_FENCE } else { 0 };
    (fences != 0).then_some(
        fences
            | if flags & semantics::SYNC != 0 {
                mode::SYNC
            } else {
                0
            },
    )
}
