//! The built-in inputs of the tessellation, geometry and ray-tracing stages.

use midend::interface::{Domain, Stage, SystemValue};
use midend::ir::{Op, RayProperty, Type, Value};
use rspirv::spirv::BuiltIn;

use super::Shader;
use super::built_in::Need;
use super::signature::Side;
use crate::error::Result;

/// The shape of a property of a ray.
enum Shape {
    Scalar,
    Vector,
    /// Four columns of three rows.
    Matrix,
}

fn ray_property(built_in: BuiltIn) -> Option<(RayProperty, Type, Shape)> {
    use RayProperty::*;
    Some(match built_in {
        BuiltIn::LaunchIdKHR => (DispatchIndex, Type::I32, Shape::Vector),
        BuiltIn::LaunchSizeKHR => (DispatchDimensions, Type::I32, Shape::Vector),
        BuiltIn::IncomingRayFlagsKHR => (Flags, Type::I32, Shape::Scalar),
        BuiltIn::RayTminKHR => (TMin, Type::F32, Shape::Scalar),
        BuiltIn::RayTmaxKHR => (T, Type::F32, Shape::Scalar),
        BuiltIn::WorldRayOriginKHR => (WorldOrigin, Type::F32, Shape::Vector),
        BuiltIn::WorldRayDirectionKHR => (WorldDirection, Type::F32, Shape::Vector),
        BuiltIn::ObjectRayOriginKHR => (ObjectOrigin, Type::F32, Shape::Vector),
        BuiltIn::ObjectRayDirectionKHR => (ObjectDirection, Type::F32, Shape::Vector),
        BuiltIn::ObjectToWorldKHR => (ObjectToWorld, Type::F32, Shape::Matrix),
        BuiltIn::WorldToObjectKHR => (WorldToObject, Type::F32, Shape::Matrix),
        BuiltIn::InstanceCustomIndexKHR => (InstanceId, Type::I32, Shape::Scalar),
        BuiltIn::InstanceId => (InstanceIndex, Type::I32, Shape::Scalar),
        BuiltIn::RayGeometryIndexKHR => (GeometryIndex, Type::I32, Shape::Scalar),
        BuiltIn::PrimitiveId => (PrimitiveIndex, Type::I32, Shape::Scalar),
        BuiltIn::HitKindKHR => (HitKind, Type::I32, Shape::Scalar),
        _ => return None,
    })
}

impl Shader<'_> {
    /// One component of a built-in, if it is one that this stage reads in a way of its own.
    pub(super) fn stage_built_in(
        &mut self,
        built_in: BuiltIn,
        index: u32,
    ) -> Result<Option<Value>> {
        use BuiltIn::*;
        Ok(Some(match (self.stage, built_in) {
            (stage, _) if stage.is_ray_tracing() => return Ok(self.ray_built_in(built_in, index)),
            (Stage::Hull, InvocationId) => return Ok(self.phases.invocation),
            (Stage::Hull | Stage::Domain, PrimitiveId) => self.b.op(Op::PrimitiveId, &[]),
            (Stage::Hull | Stage::Domain, PatchVertices) => self.patch_vertices()?,
            (Stage::Domain, TessLevelOuter | TessLevelInner) => self.read_level(built_in, index)?,
            (Stage::Domain, TessCoord) if index < 2 || self.domain()? == Domain::Triangle => {
                let axis = self.b.i8(index.min(2) as u8);
                self.b.op(Op::DomainLocation, &[axis])
            }
            (Stage::Domain, TessCoord) => self.b.float(Type::F32, 0.0),
            (Stage::Geometry, InvocationId) => self.b.op(Op::GsInstanceId, &[]),
            (Stage::Geometry, PrimitiveId) => {
                self.system_element(
                    Need::without_register(SystemValue::PrimitiveId),
                    Side::Input,
                )?;
                self.b.op(Op::PrimitiveId, &[])
            }
            _ => return Ok(None),
        }))
    }

    fn ray_built_in(&mut self, built_in: BuiltIn, index: u32) -> Option<Value> {
        let (property, ty, shape) = ray_property(built_in)?;
        let b = &mut self.b;
        let row_and_column = match shape {
            Shape::Scalar => [b.absent(Type::I32), b.absent(Type::I8)],
            Shape::Vector => [b.absent(Type::I32), b.i8(index.min(2) as u8)],
            Shape::Matrix => [b.i32(index % 3), b.i8((index / 3).min(3) as u8)],
        };
        Some(b.op_as(Op::RayValue(property), ty, &row_and_column))
    }
}
