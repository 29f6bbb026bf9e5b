//! Ray queries.
//!
//! The IR passes a query about as a number, but SPIR-V's is a variable that cannot be copied.
//! Mostly each op names the allocation itself, which then has a variable of its own. Otherwise all
//! are in one array, and the number holds an index and the query's flags.

use midend::ir::{Inst, InstData, Op, Operand, RayProperty, Type, Value};
use rspirv::spirv::{Capability, Op as Spv, RayQueryIntersection, StorageClass};

use super::Code;
use crate::spirv::built_ins::{Outer, Shape};
use crate::spirv::writer::{Id, Scalar, Words};

/// The flags take the bits below this one.
const INDEX_SHIFT: u64 = 16;

#[derive(Default)]
pub struct Queries {
    array: Option<Id>,
    allocated: u32,
}

/// The instruction that reads a property, and whether it asks which hit is meant.
fn reader(property: RayProperty) -> (Spv, bool) {
    use RayProperty::*;
    let of_hit = match property {
        Flags => return (Spv::RayQueryGetRayFlagsKHR, false),
        TMin => return (Spv::RayQueryGetRayTMinKHR, false),
        WorldOrigin => return (Spv::RayQueryGetWorldRayOriginKHR, false),
        WorldDirection => return (Spv::RayQueryGetWorldRayDirectionKHR, false),
        ProceduralNonOpaque => return (Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR, false),
        Status => Spv::RayQueryGetIntersectionTypeKHR,
        T => Spv::RayQueryGetIntersectionTKHR,
        ObjectOrigin => Spv::RayQueryGetIntersectionObjectRayOriginKHR,
        ObjectDirection => Spv::RayQueryGetIntersectionObjectRayDirectionKHR,
        ObjectToWorld => Spv::RayQueryGetIntersectionObjectToWorldKHR,
        WorldToObject => Spv::RayQueryGetIntersectionWorldToObjectKHR,
        InstanceId => Spv::RayQueryGetIntersectionInstanceCustomIndexKHR,
        InstanceIndex => Spv::RayQueryGetIntersectionInstanceIdKHR,
        InstanceContribution => {
            Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        }
        GeometryIndex => Spv::RayQueryGetIntersectionGeometryIndexKHR,
        PrimitiveIndex => Spv::RayQueryGetIntersectionPrimitiveIndexKHR,
        FrontFace => Spv::RayQueryGetIntersectionFrontFaceKHR,
        Barycentrics => Spv::RayQueryGetIntersectionBarycentricsKHR,
        DispatchIndex | DispatchDimensions | HitKind | IsHit | IsMiss | IsNothing | Shader => {
            unreachable!("only a pipeline has this")
        }
    };
    (of_hit, true)
}

impl Code<'_, '_> {
    fn query_type(&mut self) -> Id {
        self.w.require(Capability::RayQueryKHR);
        self.w.ty(Spv::TypeRayQueryKHR, &[])
    }

    /// The flags of `query`, if it comes straight from its allocation.
    fn own_flags(&self, query: Value) -> Option<Value> {
        match self.dfg.view(query)? {
            (Op::AllocateRayQuery, &[flags]) => Some(flags),
            _ => None,
        }
    }

    pub(super) fn declare_queries(&mut self) {
        if !self.survey.has_queries {
            return;
        }
        let needed = self
            .tree
            .all_insts()
            .iter()
            .filter(|&&inst| self.live.needs(inst));
        let mut used = needed
            .clone()
            .filter_map(|&inst| self.dfg.named(inst).get(Operand::Query));
        if used.any(|query| self.own_flags(query).is_none()) {
            let count = needed
                .filter(|&&inst| self.dfg[inst].op == Op::AllocateRayQuery)
                .count();
            let query = self.query_type();
            let array = self.w.array_type(query, count.max(1) as u32);
            self.queries.array = Some(self.local(array, None));
        }
    }

    fn allocate_query(&mut self, flags: Value) -> Id {
        if self.queries.array.is_none() {
            let ty = self.query_type();
            return self.local(ty, None);
        }
        let flags = self.immediate(flags, "the flags of a ray query");
        self.queries.allocated += 1;
        self.w
            .uint((self.queries.allocated - 1) << INDEX_SHIFT | flags & u32::from(u16::MAX))
    }

    fn query_address(&mut self, query: Value) -> Id {
        let id = self.id(query);
        let Some(array) = self.queries.array else {
            return id;
        };
        let index = self
            .w
            .with_constant(Spv::ShiftRightLogical, Type::I32, id, INDEX_SHIFT);
        let ty = self.query_type();
        self.w.access(array, StorageClass::Function, &[index], ty)
    }

    pub(super) fn query(&mut self, inst: Inst) {
        let op = self.dfg[inst].op;
        let named = self.dfg.named(inst);
        let Some(query) = named.get(Operand::Query) else {
            let allocated = self.allocate_query(named[Operand::RayFlags]);
            return self.define(inst, allocated);
        };
        let address = self.query_address(query);
        match op {
            Op::RayQueryTrace => self.start_query(inst, address),
            Op::RayQueryProceed => {
                let goes_on = self
                    .w
                    .compute(Spv::RayQueryProceedKHR, Type::I1, &[address]);
                self.define(inst, goes_on);
            }
            Op::RayQueryAbort => self.w.act(Spv::RayQueryTerminateKHR, &[address]),
            Op::RayQueryCommitTriangle => {
                self.w.act(Spv::RayQueryConfirmIntersectionKHR, &[address])
            }
            Op::RayQueryCommitProcedural => {
                let distance = self.id(named[Operand::Distance]);
                self.w
                    .act(Spv::RayQueryGenerateIntersectionKHR, &[address, distance]);
            }
            Op::RayQueryCandidate(property) => {
                self.read_query(
                    inst,
                    address,
                    property,
                    RayQueryIntersection::RayQueryCandidateIntersectionKHR,
                );
            }
            Op::RayQueryCommitted(property) => {
                self.read_query(
                    inst,
                    address,
                    property,
                    RayQueryIntersection::RayQueryCommittedIntersectionKHR,
                );
            }
            _ => _ = self.unsupported(op),
        }
    }

    fn start_query(&mut self, inst: Inst, address: Id) {
        let named = self.dfg.named(inst);
        let query = named[Operand::Query];
        let fixed = match self.own_flags(query) {
            Some(flags) => self.id(flags),
            None => {
                let number = self.id(query);
                self.w
                    .with_constant(Spv::BitwiseAnd, Type::I32, number, u16::MAX.into())
            }
        };
        let given = self.id(named[Operand::RayFlags]);
        let flags = self.w.compute(Spv::BitwiseOr, Type::I32, &[fixed, given]);
        let mut operands = Words::from_slice(&[
            address,
            self.scene(inst),
            flags,
            self.id(named[Operand::InstanceMask]),
        ]);
        operands.extend(self.ray_operands(inst));
        self.w.act(Spv::RayQueryInitializeKHR, &operands);
    }

    fn read_query(
        &mut self,
        inst: Inst,
        address: Id,
        property: RayProperty,
        hit: RayQueryIntersection,
    ) {
        let InstData { ty, .. } = self.dfg[inst];
        let indices = self.property_indices(inst);
        let shape = Shape {
            scalar: Scalar::plain(ty),
            len: match property {
                _ if indices.is_empty() => 1,
                RayProperty::Barycentrics => 2,
                _ => 3,
            },
            outer: if indices.len() == 2 {
                Outer::Matrix(4)
            } else {
                Outer::None
            },
        };
        let whole_type = shape.declare(self.w);
        let (read, takes_hit) = reader(property);
        let mut operands = Words::from_slice(&[address]);
        if takes_hit {
            operands.push(self.w.uint(hit as u32));
        }
        let whole = self.w.op(read, whole_type, &operands);
        let mut value = self.extract(whole, ty, &indices);
        if property == RayProperty::ProceduralNonOpaque {
            value = self.w.compute(Spv::LogicalNot, Type::I1, &[value]);
        }
        self.define(inst, value);
    }
}
