//! The ops of ray-tracing pipelines.

use midend::ir::{Inst, Op, Operand, RayProperty, Type};
use rspirv::spirv::{BuiltIn, Op as Spv};

use super::Code;
use crate::spirv::resources::Aspect;
use crate::spirv::writer::{Id, Words};

fn built_in_of(property: RayProperty) -> BuiltIn {
    use RayProperty::*;
    match property {
        DispatchIndex => BuiltIn::LaunchIdKHR,
        DispatchDimensions => BuiltIn::LaunchSizeKHR,
        Flags => BuiltIn::IncomingRayFlagsKHR,
        TMin => BuiltIn::RayTminKHR,
        T => BuiltIn::RayTmaxKHR,
        WorldOrigin => BuiltIn::WorldRayOriginKHR,
        WorldDirection => BuiltIn::WorldRayDirectionKHR,
        ObjectOrigin => BuiltIn::ObjectRayOriginKHR,
        ObjectDirection => BuiltIn::ObjectRayDirectionKHR,
        ObjectToWorld => BuiltIn::ObjectToWorldKHR,
        WorldToObject => BuiltIn::WorldToObjectKHR,
        InstanceId => BuiltIn::InstanceCustomIndexKHR,
        InstanceIndex => BuiltIn::InstanceId,
        GeometryIndex => BuiltIn::RayGeometryIndexKHR,
        PrimitiveIndex => BuiltIn::PrimitiveId,
        HitKind => BuiltIn::HitKindKHR,
        InstanceContribution | Status | ProceduralNonOpaque | FrontFace | Barycentrics => {
            unreachable!("only a query has this")
        }
        IsHit | IsMiss | IsNothing | Shader => unreachable!("only a hit object has this"),
    }
}

impl Code<'_, '_> {
    pub(super) fn ray(&mut self, inst: Inst) {
        let named = self.dfg.named(inst);
        let is_nvidias = self.options.traces_like_nvidia();
        let op = self.dfg[inst].op;
        self.stage.repacks |= op.record().is_some();
        match op {
            Op::RayValue(property) => {
                let indices = self.property_indices(inst);
                let value = self.built_in(built_in_of(property), None, &indices);
                self.define(inst, value);
            }
            Op::TraceRay(_) => {
                let mut operands = Words::from_slice(&[self.scene(inst)]);
                for role in [
                    Operand::RayFlags,
                    Operand::InstanceMask,
                    Operand::HitGroupOffset,
                    Operand::HitGroupStride,
                    Operand::Shader,
                ] {
                    operands.push(self.id(named[role]));
                }
                operands.extend(self.ray_operands(inst));
                operands.push(self.payload(inst));
                self.w.act(
                    if is_nvidias {
                        Spv::TraceNV
                    } else {
                        Spv::TraceRayKHR
                    },
                    &operands,
                );
            }
            Op::CallShader(_) => {
                let operands = [self.id(named[Operand::Shader]), self.payload(inst)];
                self.w.act(
                    if is_nvidias {
                        Spv::ExecuteCallableNV
                    } else {
                        Spv::ExecuteCallableKHR
                    },
                    &operands,
                );
            }
            Op::ReportHit(_) => {
                let operands =
                    [Operand::Distance, Operand::HitKind].map(|role| self.id(named[role]));
                let is_accepted = self
                    .w
                    .compute(Spv::ReportIntersectionKHR, Type::I1, &operands);
                self.define(inst, is_accepted);
            }
            Op::IgnoreHit => self.end_hit(Spv::IgnoreIntersectionKHR, Spv::IgnoreIntersectionNV),
            Op::AcceptHitAndEndSearch => self.end_hit(Spv::TerminateRayKHR, Spv::TerminateRayNV),
            _ => self.query(inst),
        }
    }

    /// Where the scalar that `inst` reads is within its property. A matrix is made of columns.
    pub(super) fn property_indices(&mut self, inst: Inst) -> Words {
        let named = self.dfg.named(inst);
        let mut indices = Words::new();
        for index in [named[Operand::Column], named[Operand::Row]] {
            if !self.is_absent(index) {
                indices.push(self.immediate(index, "the component of a ray's property"));
            }
        }
        indices
    }

    pub(super) fn scene(&mut self, inst: Inst) -> Id {
        let descriptor = self.descriptor(self.dfg.named(inst)[Operand::Scene], Aspect::Contents);
        descriptor.map_or(0, |descriptor| self.load_descriptor(&descriptor))
    }

    pub(super) fn ray_operands(&mut self, inst: Inst) -> [Id; 4] {
        let named = self.dfg.named(inst);
        [
            Operand::Origin,
            Operand::TMin,
            Operand::Direction,
            Operand::TMax,
        ]
        .map(|role| self.vector(named.all(role)))
    }

    /// NVIDIA's ops name a payload by its location, which is the number of its variable.
    fn payload(&mut self, inst: Inst) -> Id {
        let variable = self
            .pointer(self.dfg.named(inst)[Operand::Payload])
            .variable;
        if self.options.traces_like_nvidia() {
            self.w.uint(variable)
        } else {
            variable
        }
    }

    fn end_hit(&mut self, terminator: Spv, nvidias: Spv) {
        if self.options.traces_like_nvidia() {
            self.w.act(nvidias, &[]);
            self.end_block(Spv::Return, &[]);
        } else {
            self.end_block(terminator, &[]);
        }
    }
}
