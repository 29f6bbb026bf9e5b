//! The rules for signatures' elements, barriers, and the other ops that belong to a stage.

use midend::interface::{Domain, Interpolation, Properties, SystemValue};
use midend::ir::{BarrierMemory, BarrierSemantics, Inst, Op, Operand};

use super::code::Checker;
use crate::Result;
use crate::dxil::barrier::{Barrier, older_mode};
use crate::dxil::geometry::vertex_count;
use crate::dxil::signature::Side;
use crate::dxil::stages::Stages;

impl Checker<'_> {
    pub(super) fn stage_op(&mut self, inst: Inst) -> Result {
        match self.dfg[inst].op {
            Op::Reinterpolate(_) => refuse!(
                self.span,
                "only an input of the pixel shader can be evaluated elsewhere"
            ),
            Op::AllocateRayQuery | Op::AllocateRayQueryWith => {
                _ = self.immediate(inst, Operand::RayFlags, "the flags of a ray query")?
            }
            Op::TraceRay(_) | Op::HitTrace(_) => {
                _ = self.resource_of(self.dfg.named(inst)[Operand::Scene])?
            }
            Op::Coverage => _ = self.uses.coverage.get_or_insert(self.span),
            Op::InnerCoverage => self.uses.reads_inner_coverage = true,
            Op::DomainLocation => {
                let properties = self.entry.map(|entry| entry.properties);
                let is_quad = matches!(
                    properties,
                    Some(Properties::Domain {
                        domain: Domain::Quad,
                        ..
                    })
                );
                let is_third = self
                    .constant(inst, Operand::Axis)
                    .is_some_and(|axis| axis >= 2);
                ensure!(
                    !(is_quad && is_third),
                    self.span,
                    "in the 'quad' domain, 'SV_DomainLocation' has two components"
                );
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn signature_access(&mut self, inst: Inst) -> Result {
        let op = self.dfg[inst].op;
        let span = self.span;
        let side = Side::accessed_by(op).expect("the op is of the class for signatures");
        let Some(entry) = self.entry else {
            refuse!(
                span,
                "only an entry point can reach a stage's inputs and outputs"
            )
        };
        let index = self.immediate(inst, Operand::Element, "the element of a signature")? as usize;
        let element = &side.elements(entry)[index];
        let name = &element.semantic;
        let row = self.constant(inst, Operand::Row);
        let column = self.immediate(
            inst,
            Operand::Column,
            "the component of a stage's input or output",
        )?;
        let is_within =
            row.is_none_or(|row| row < element.rows().into()) && column < element.columns.into();
        ensure!(is_within, span, "this index is past the end of '{name}'");

        let is_flat = element.interpolation == Interpolation::Constant
            || element.component.storage().is_int();
        match op {
            Op::EvalCentroid | Op::EvalSampleIndex | Op::EvalSnapped => {
                ensure!(
                    !is_flat,
                    span,
                    "'{name}' is not interpolated, so it cannot be evaluated elsewhere"
                );
                ensure!(
                    element.system_value != SystemValue::Position,
                    span,
                    "'SV_Position' cannot be evaluated elsewhere"
                );
            }
            Op::AttributeAtVertex => {
                ensure!(
                    is_flat,
                    span,
                    "'{name}' must be 'nointerpolation' to be read at a vertex"
                );
                self.vertex_within(inst, Operand::TriangleVertex, 3)?;
            }
            Op::LoadOutputControlPoint => {}
            // Only plain loads and stores count as uses of an element.
            _ => {
                let usage = &mut self.uses.elements[side][index];
                usage.columns |= 1 << column;
                if row.is_none() {
                    usage.indexed |= 1 << column;
                }
            }
        }
        if op != Op::LoadInput {
            return Ok(());
        }
        let vertices = match entry.properties {
            Properties::Geometry(geometry) => vertex_count(geometry.input),
            Properties::Hull(hull) => hull.input_control_points,
            Properties::Domain {
                input_control_points,
                ..
            } => input_control_points,
            _ => return Ok(()),
        };
        self.vertex_within(inst, Operand::Vertex, vertices)
    }

    fn vertex_within(&self, inst: Inst, role: Operand, vertices: u32) -> Result {
        let is_within = self
            .constant(inst, role)
            .is_none_or(|vertex| vertex < vertices.into());
        ensure!(
            is_within,
            self.span,
            "the input has only {vertices} vertices"
        );
        Ok(())
    }

    pub(super) fn barrier(&mut self, inst: Inst) -> Result {
        let op = self.dfg[inst].op;
        let span = self.span;
        let stage = self.stage;
        let Some(barrier) = Barrier::of(op, |role| self.constant(inst, role)) else {
            let has_constant_flags =
                op == Op::BarrierByType && self.constant(inst, Operand::BarrierSemantics).is_some();
            let what = if has_constant_flags {
                "memory types"
            } else {
                "flags"
            };
            refuse!(span, "the {what} of a barrier must be a constant");
        };
        if let Barrier::ByType(_, semantics) | Barrier::ByHandle(semantics) = barrier {
            ensure!(
                BarrierSemantics::all().contains(semantics),
                span,
                "{} is not a combination of barrier semantics",
                semantics.bits()
            );
        }
        if barrier.reorders() {
            ensure!(
                self.model >= 9,
                span,
                "'REORDER_SCOPE' needs shader model 6.9"
            );
            ensure!(
                Stages::REORDERERS.has(stage),
                span,
                "'REORDER_SCOPE' is not available in {stage} shaders"
            );
            self.uses.stages &= Stages::REORDERERS;
        }
        if let Barrier::ByType(memory, semantics) = barrier {
            let ordinary = BarrierMemory::RESOURCES | BarrierMemory::GROUP_SHARED;
            ensure!(
                ordinary.contains(memory) || memory == BarrierMemory::all(),
                span,
                "the memory types {} need a work graph",
                memory.bits()
            );
            ensure!(
                self.model >= 8 || older_mode(memory, semantics, stage).is_some(),
                span,
                "before shader model 6.8, a barrier must order some memory"
            );
        }
        if barrier.needs_group() {
            ensure!(
                Stages::GROUP_BARRIERS.has(stage),
                span,
                "{stage} shaders have no thread groups, so their only barrier is a fence on device \
                 memory"
            );
            self.uses.stages &= Stages::GROUP_BARRIERS;
        }
        Ok(())
    }
}
