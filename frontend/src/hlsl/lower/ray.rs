//! Ray tracing, and the records that shaders hand to each other.

use midend::interface::DataTypeId;
use midend::ir::{Op, RayProperty, Type, Value, Values};

use super::intrinsic::Operands;
use super::place::{Owner, Place, Root};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::intrinsics::{Intrinsic, Method};
use crate::hlsl::tree::{ExprId, Modifiers};
use crate::hlsl::types::{Shape, TypeId};

/// The property that a function or method reads, by its name less `Candidate` or `Committed`.
fn property(name: &str) -> Option<RayProperty> {
    use RayProperty::*;
    Some(
        match name
            .strip_suffix("3x4")
            .or(name.strip_suffix("4x3"))
            .unwrap_or(name)
        {
            "DispatchRaysIndex" => DispatchIndex,
            "DispatchRaysDimensions" => DispatchDimensions,
            "RayFlags" => Flags,
            "RayTMin" => TMin,
            "RayTCurrent" | "RayT" | "TriangleRayT" => T,
            "WorldRayOrigin" => WorldOrigin,
            "WorldRayDirection" => WorldDirection,
            "ObjectRayOrigin" => ObjectOrigin,
            "ObjectRayDirection" => ObjectDirection,
            "ObjectToWorld" => ObjectToWorld,
            "WorldToObject" => WorldToObject,
            "InstanceID" => InstanceId,
            "InstanceIndex" => InstanceIndex,
            "InstanceContributionToHitGroupIndex" => InstanceContribution,
            "GeometryIndex" => GeometryIndex,
            "PrimitiveIndex" => PrimitiveIndex,
            "HitKind" => HitKind,
            "Type" | "Status" => Status,
            "ProceduralPrimitiveNonOpaque" => ProceduralNonOpaque,
            "TriangleFrontFace" => FrontFace,
            "TriangleBarycentrics" => Barycentrics,
            _ => return None,
        },
    )
}

impl Lowering<'_> {
    pub(super) fn ray_intrinsic(&mut self, intrinsic: Intrinsic, ty: TypeId) -> Option<Values> {
        let op = match intrinsic {
            Intrinsic::IgnoreHit => Op::IgnoreHit,
            Intrinsic::AcceptHitAndEndSearch => Op::AcceptHitAndEndSearch,
            _ => {
                return Some(self.ray_property(
                    Op::RayValue(property(intrinsic.name())?),
                    None,
                    ty,
                ));
            }
        };
        self.b.emit(op, &[]);
        self.b.unreachable();
        Some(Values::new())
    }

    pub(super) fn ray_query_method(
        &mut self,
        method: Method,
        query: Value,
        operands: &Operands,
        ty: TypeId,
    ) -> Values {
        let op = match method {
            Method::TraceRayInline => Op::RayQueryTrace,
            Method::Proceed => Op::RayQueryProceed,
            Method::Abort => Op::RayQueryAbort,
            Method::CommitNonOpaqueTriangleHit => Op::RayQueryCommitTriangle,
            Method::CommitProceduralPrimitiveHit => Op::RayQueryCommitProcedural,
            _ => {
                let (name, op): (_, fn(_) -> _) = match method.name().strip_prefix("Committed") {
                    Some(name) => (name, Op::RayQueryCommitted),
                    None => (
                        method.name().trim_start_matches("Candidate"),
                        Op::RayQueryCandidate,
                    ),
                };
                return self.ray_property(
                    op(property(name).expect("every other method reads")),
                    Some(query),
                    ty,
                );
            }
        };
        self.b.emit(op, &[&[query], operands.all()].concat())
    }

    fn ray_property(&mut self, op: Op, query: Option<Value>, ty: TypeId) -> Values {
        let numeric = self.numeric(ty);
        let b = &mut self.b;
        let component = |index: u32| {
            let position = match numeric.shape {
                Shape::Scalar => [b.absent(Type::I32), b.absent(Type::I8)],
                Shape::Vector(_) => [b.absent(Type::I32), b.i8(index as u8)],
                Shape::Matrix(3, _) => [b.i32(index / 4), b.i8(index as u8 % 4)],
                Shape::Matrix(..) => [b.i32(index % 3), b.i8(index as u8 / 3)],
            };
            let args: Values = query.into_iter().chain(position).collect();
            b.op_as(op, value_type(numeric.scalar), &args)
        };
        (0..numeric.shape.components()).map(component).collect()
    }

    /// The intrinsics whose last argument is a struct that another shader sees.
    pub(super) fn send_record(&mut self, intrinsic: Intrinsic, args: &[ExprId]) -> Result<Values> {
        let span = self.b.span;
        let (&last, others) = args
            .split_last()
            .expect("the checker counted the arguments");
        let place = self.place(last)?;
        let mut operands = Values::from_slice(self.operands(others)?.all());
        self.b.span = span;
        let is_sent_as_is = match place.root {
            Root::Record {
                owner: Owner::Group,
                ..
            } => intrinsic == Intrinsic::DispatchMesh,
            Root::Record { len, .. } => len == 0,
            _ => false,
        };
        let record = if is_sent_as_is {
            place
        } else {
            self.new_record(place.ty, Modifiers::empty())?
        };
        if !is_sent_as_is {
            self.copy(place, record)?;
        }
        let ty = self.record_type(place.ty, Modifiers::empty());
        operands.push(self.member_address(record.root));
        let (op, comes_back) = match intrinsic {
            Intrinsic::TraceRay => (Op::TraceRay(ty), true),
            Intrinsic::CallShader => (Op::CallShader(ty), true),
            Intrinsic::ReportHit => (Op::ReportHit(ty), false),
            _ => {
                self.body.stage.payload = Some(ty);
                (Op::DispatchMesh(ty), false)
            }
        };
        let results = self.b.emit(op, &operands);
        if comes_back && !is_sent_as_is {
            self.copy(record, place)?;
        }
        Ok(results)
    }

    pub(super) fn new_record(&mut self, ty: TypeId, modifiers: Modifiers) -> Result<Place> {
        let described = self.shared_type(ty, modifiers)?;
        let pointer = self.b.op(Op::Record(described), &[]);
        self.record_at(pointer, ty, modifiers)
    }

    pub(super) fn record_at(
        &mut self,
        pointer: Value,
        ty: TypeId,
        modifiers: Modifiers,
    ) -> Result<Place> {
        let root = Root::Record {
            pointer,
            ty: self.shared_type(ty, modifiers)?,
            first: 0,
            len: 0,
            owner: self.new_owner(),
        };
        Ok(Place::new(ty, root).declared(modifiers))
    }

    /// The description of a type that crosses to another shader or library.
    pub(super) fn shared_type(&mut self, ty: TypeId, modifiers: Modifiers) -> Result<DataTypeId> {
        if self.program.types.has_objects(ty) {
            return self
                .fail("a resource or other object cannot be passed to another shader or library");
        }
        Ok(self.record_type(ty, modifiers))
    }
}
