//! Ray queries. Their flags and their kinds of intersection have the same numbers in Direct3D.

use midend::ir::{Op, RayProperty, Type, Value, Values};
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::pointer::{Pointer, Root};
use super::resource::View;
use super::types::{Kind, TypeId};
use super::value::Class;
use crate::spirv::binary::Instruction;
use crate::spirv::fault::Result;

/// What an instruction reads.
fn property(op: Spv) -> Option<RayProperty> {
    use Spv::*;
    Some(match op {
        RayQueryGetRayTMinKHR => RayProperty::TMin,
        RayQueryGetRayFlagsKHR => RayProperty::Flags,
        RayQueryGetWorldRayOriginKHR => RayProperty::WorldOrigin,
        RayQueryGetWorldRayDirectionKHR => RayProperty::WorldDirection,
        RayQueryGetIntersectionTypeKHR => RayProperty::Status,
        RayQueryGetIntersectionTKHR => RayProperty::T,
        RayQueryGetIntersectionInstanceCustomIndexKHR => RayProperty::InstanceId,
        RayQueryGetIntersectionInstanceIdKHR => RayProperty::InstanceIndex,
        RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
            RayProperty::InstanceContribution
        }
        RayQueryGetIntersectionGeometryIndexKHR => RayProperty::GeometryIndex,
        RayQueryGetIntersectionPrimitiveIndexKHR => RayProperty::PrimitiveIndex,
        RayQueryGetIntersectionBarycentricsKHR => RayProperty::Barycentrics,
        RayQueryGetIntersectionFrontFaceKHR => RayProperty::FrontFace,
        RayQueryGetIntersectionCandidateAABBOpaqueKHR => RayProperty::ProceduralNonOpaque,
        RayQueryGetIntersectionObjectRayOriginKHR => RayProperty::ObjectOrigin,
        RayQueryGetIntersectionObjectRayDirectionKHR => RayProperty::ObjectDirection,
        RayQueryGetIntersectionObjectToWorldKHR => RayProperty::ObjectToWorld,
        RayQueryGetIntersectionWorldToObjectKHR => RayProperty::WorldToObject,
        _ => return None,
    })
}

/// The type and the number of a property's components.
fn shape(property: RayProperty) -> (Type, u8) {
    use RayProperty::*;
    match property {
        FrontFace | ProceduralNonOpaque => (Type::I1, 1),
        TMin | T => (Type::F32, 1),
        Barycentrics => (Type::F32, 2),
        WorldOrigin | WorldDirection | ObjectOrigin | ObjectDirection => (Type::F32, 3),
        ObjectToWorld | WorldToObject => (Type::F32, 12),
        _ => (Type::I32, 1),
    }
}

impl Translator<'_> {
    /// A variable that is a new ray query, if `ty` is the type of one.
    pub(super) fn new_ray_query(&mut self, ty: TypeId) -> Option<Pointer> {
        (self.types[ty].kind == Kind::RayQuery).then(|| {
            let no_flags = self.b.i32(0);
            Pointer::new(
                ty,
                Root::RayQuery(self.b.op(Op::AllocateRayQuery, &[no_flags])),
            )
        })
    }

    pub(super) fn ray_query(&mut self, inst: &Instruction) -> Result<Values> {
        let ids = inst.operands;
        let Root::RayQuery(query) = self.pointer(ids[0])?.root else {
            refuse!("a ray query must be a variable of its own, not part of an array or a struct");
        };
        let mut operands = Values::from_slice(&[query]);
        let op = match inst.op {
            Spv::RayQueryTerminateKHR => Op::RayQueryAbort,
            Spv::RayQueryConfirmIntersectionKHR => Op::RayQueryCommitTriangle,
            Spv::RayQueryProceedKHR => Op::RayQueryProceed,
            Spv::RayQueryGenerateIntersectionKHR => {
                operands.extend(self.words(ids[1], Class::Float, 1)?);
                Op::RayQueryCommitProcedural
            }
            Spv::RayQueryInitializeKHR => {
                let (_, scene) = self.data(ids[1])?;
                let variable = scene
                    .first()
                    .filter(|_| scene.len() == 2)
                    .map(|&leaf| self.variable_of(leaf))
                    .transpose()?;
                let Some((variable, Kind::Scene)) = variable else {
                    refuse!("%{} must be an acceleration structure", ids[1])
                };
                operands.extend([
                    self.handle(variable, View::Contents, scene[1])?.0,
                    self.word(ids[2])?,
                    self.word(ids[3])?,
                ]);
                for (&id, count) in ids[4..].iter().zip([3, 1, 3, 1]) {
                    operands.extend(self.words(id, Class::Float, count)?);
                }
                Op::RayQueryTrace
            }
            _ => return self.ray_property(inst, query),
        };
        Ok(self.b.emit(op, &operands))
    }

    fn ray_property(&mut self, inst: &Instruction, query: Value) -> Result<Values> {
        let Some(property) = property(inst.op) else {
            return super::unsupported(inst.op);
        };
        let is_committed = inst
            .operands
            .get(1)
            .map(|&id| self.literal(id))
            .transpose()?
            == Some(1);
        let op = if is_committed {
            Op::RayQueryCommitted(property)
        } else {
            Op::RayQueryCandidate(property)
        };
        let b = &mut self.b;
        let (ty, count) = shape(property);
        let component = |index: u8| {
            let [row, column] = match count {
                1 => [b.absent(Type::I32), b.absent(Type::I8)],
                12 => [b.i32((index % 3).into()), b.i8(index / 3)],
                _ => [b.absent(Type::I32), b.i8(index)],
            };
            let value = b.op_as(op, ty, &[query, row, column]);
            if property == RayProperty::ProceduralNonOpaque {
                b.not(value)
            } else {
                value
            }
        };
        Ok((0..count).map(component).collect())
    }
}
