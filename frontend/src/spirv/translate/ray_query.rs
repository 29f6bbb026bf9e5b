//! Ray queries.

use midend::ir::{Op, RayProperty, Value, Values};
use rspirv::spirv::{Op as Spv, RayQueryIntersection};

use super::Translator;

use crate::error::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::ray_query::{self, Intersection};
use crate::vulkan::{Kind, Root, View};

/// What an instruction reads.
pub fn property(op: Spv) -> Option<RayProperty> {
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

impl Translator<'_> {
    pub(super) fn ray_query(&mut self, inst: &Instruction) -> Result<Values> {
        let ids = inst.operands;
        let Root::Values { first, .. } = self.pointer(ids[0])?.root else {
            refuse!("a ray query must be a variable of its own, not part of an array or a struct");
        };
        let query = self.shader.memory.values[first as usize];
        let mut operands = Values::from_slice(&[query]);
        let op = match inst.op {
            Spv::RayQueryTerminateKHR => Op::RayQueryAbort,
            Spv::RayQueryConfirmIntersectionKHR => Op::RayQueryCommitTriangle,
            Spv::RayQueryProceedKHR => Op::RayQueryProceed,
            Spv::RayQueryGenerateIntersectionKHR => {
                operands.push(self.float(ids[1])?);
                Op::RayQueryCommitProcedural
            }
            Spv::RayQueryInitializeKHR => {
                let &[_, scene, flags, mask, origin, least, direction, greatest] = ids else {
                    refuse!("it takes 8 operands");
                };
                operands.extend([self.scene(scene)?, self.word(flags)?, self.word(mask)?]);
                operands.extend(self.ray([origin, least, direction, greatest])?);
                Op::RayQueryTrace
            }
            _ => return self.ray_property(inst, query),
        };
        Ok(self.shader.b.emit(op, &operands))
    }

    pub(super) fn scene(&mut self, id: Id) -> Result<Value> {
        let (ty, leaves) = self.data(id)?;
        if self.shader.types[ty].kind == Kind::Scene
            && let (variable, Kind::Scene) = self.shader.variable_of(leaves[0])?
        {
            let (handle, _) = self.shader.handle(variable, View::Contents, leaves[1])?;
            return Ok(handle);
        }
        refuse!("%{id} must be an acceleration structure")
    }

    fn ray_property(&mut self, inst: &Instruction, query: Value) -> Result<Values> {
        const COMMITTED: u32 = RayQueryIntersection::RayQueryCommittedIntersectionKHR as u32;
        let Some(property) = property(inst.op) else {
            return super::unsupported(inst.op);
        };
        let intersection = match inst.operands.get(1) {
            Some(&id) if self.literal(id)? == COMMITTED => Intersection::Committed,
            _ => Intersection::Candidate,
        };
        let mut leaves = ray_query::read(&mut self.shader.b, query, intersection, property);
        // SPIR-V asks whether it is opaque.
        if property == RayProperty::ProceduralNonOpaque {
            leaves[0] = self.shader.b.not(leaves[0]);
        }
        Ok(leaves)
    }
}
