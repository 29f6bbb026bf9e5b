//! The parameters and the result of one overload of an intrinsic.
//!
//! A signature has at most one generic component type, drawn from a [`Family`], and one generic
//! shape. The checker infers both from the arguments and converts each argument to its parameter.

use crate::hlsl::types::{ObjectKind, Scalar, Shape};

/// The component types that a generic parameter takes. Others convert to the first, unless the
/// family is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Any,
    /// All but `bool`.
    Number,
    /// Floats of at most 32 bits.
    Real,
    AnyFloat,
    Integer,
    Integer32,
    Integer64,
    Integer16Or32,
    ExactSigned16Or32,
    ExactUnsigned,
    ExactDouble,
    Exact16,
    Exact32,
    /// `uint` or `float`, as sizes are reported.
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComponentType {
    Generic,
    Fixed(Scalar),
    /// That of the object's element.
    Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamShape {
    Generic,
    /// The generic shape, which must be a vector.
    GenericVector,
    Fixed(Shape),
    /// A position in the object, layer included.
    Coordinate,
    /// A coordinate, and the mip level where the object has them.
    Location,
    /// One component per axis of the texture.
    Axes,
    /// As `Axes`, but a cube has no such parameter.
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamType {
    Void,
    Numeric(ComponentType, ParamShape),
    /// The object's element type.
    Element,
    /// The explicit template argument, else the argument's own type, else `uint`.
    Chosen,
    /// An integer or `float` place in shared memory. It fixes the generic type and is passed bare.
    Atomic,
    Sampler,
    ComparisonSampler,
    AnySampler,
    /// A read-only texture with the object's dimension.
    SampledTexture,
    AccelerationStructure,
    RayQuery,
    HitObject,
    WritableResource,
    /// The struct of `Origin`, `TMin`, `Direction` and `TMax`.
    RayDesc,
    AnyStruct,
    String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: ParamType,
    pub is_in: bool,
    pub is_out: bool,
    /// Whether a call may stop short of it.
    pub is_optional: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub family: Family,
    pub params: &'static [Param],
    pub result: Param,
}

impl Param {
    /// Whether its argument has a say in the generic component type.
    pub fn is_generic(self) -> bool {
        matches!(
            self.ty,
            ParamType::Atomic | ParamType::Numeric(ComponentType::Generic, _)
        )
    }
}

impl Signature {
    pub(super) const fn new(params: &'static [Param], result: Param) -> Self {
        Self {
            family: Family::Any,
            params,
            result,
        }
    }

    pub(super) const fn of(self, family: Family) -> Self {
        Self { family, ..self }
    }

    /// The parameters that a call on `object` has: a cube takes no offsets.
    pub fn params_on(&self, object: Option<ObjectKind>) -> impl Iterator<Item = Param> + Clone {
        let is_cube =
            matches!(object, Some(ObjectKind::Texture(dimension, _)) if dimension.is_cube());
        let exists = move |param: &Param| {
            !(is_cube && matches!(param.ty, ParamType::Numeric(_, ParamShape::Offset)))
        };
        self.params.iter().copied().filter(exists)
    }
}

/// The words that the table's signatures are written in.
pub(super) mod vocabulary {
    pub use super::Family::*;
    use super::{ComponentType, Param, ParamShape, ParamType, Scalar, Shape};
    pub use crate::hlsl::types::Scalar::{Double, Float, Float16, Int, Int16, Uint, Uint16};

    pub const fn param(ty: ParamType) -> Param {
        Param {
            ty,
            is_in: true,
            is_out: false,
            is_optional: false,
        }
    }

    pub const fn out(param: Param) -> Param {
        Param {
            is_in: false,
            is_out: true,
            ..param
        }
    }

    pub const fn inout(param: Param) -> Param {
        Param {
            is_out: true,
            ..param
        }
    }

    pub const fn opt(param: Param) -> Param {
        Param {
            is_optional: true,
            ..param
        }
    }

    pub const fn sized(scalar: Scalar, extent: ParamShape) -> Param {
        param(ParamType::Numeric(ComponentType::Fixed(scalar), extent))
    }

    pub const fn scalar(scalar: Scalar) -> Param {
        sized(scalar, ParamShape::Fixed(Shape::Scalar))
    }

    pub const fn vector(scalar: Scalar, len: u16) -> Param {
        sized(scalar, ParamShape::Fixed(Shape::Vector(len)))
    }

    /// The generic shape with a fixed component type.
    pub const fn each(scalar: Scalar) -> Param {
        sized(scalar, ParamShape::Generic)
    }

    const fn generic(extent: ParamShape) -> Param {
        param(ParamType::Numeric(ComponentType::Generic, extent))
    }

    /// The generic component type in the generic shape.
    pub const T: Param = generic(ParamShape::Generic);
    /// The same, but no matrix.
    pub const TN: Param = generic(ParamShape::GenericVector);
    pub const T1: Param = generic(ParamShape::Fixed(Shape::Scalar));
    pub const T3: Param = generic(ParamShape::Fixed(Shape::Vector(3)));
    pub const T4: Param = generic(ParamShape::Fixed(Shape::Vector(4)));

    pub const VOID: Param = param(ParamType::Void);
    pub const BOOL: Param = scalar(Scalar::Bool);
    pub const BOOLS: Param = each(Scalar::Bool);
    pub const INT: Param = scalar(Int);
    pub const UINT: Param = scalar(Uint);
    pub const UINT2: Param = vector(Uint, 2);
    pub const UINT3: Param = vector(Uint, 3);
    pub const UINT4: Param = vector(Uint, 4);
    pub const FLOAT: Param = scalar(Float);
    pub const FLOAT2: Param = vector(Float, 2);
    pub const FLOAT3: Param = vector(Float, 3);
    pub const FLOAT4: Param = vector(Float, 4);
    pub const FLOAT3X4: Param = sized(Float, ParamShape::Fixed(Shape::Matrix(3, 4)));
    pub const FLOAT4X3: Param = sized(Float, ParamShape::Fixed(Shape::Matrix(4, 3)));
    pub const SCENE: Param = param(ParamType::AccelerationStructure);
    pub const RAY_QUERY: Param = param(ParamType::RayQuery);
    pub const HIT_OBJECT: Param = param(ParamType::HitObject);
    pub const RAY: Param = param(ParamType::RayDesc);
    pub const STRUCT: Param = param(ParamType::AnyStruct);
    pub const ELEMENT: Param = param(ParamType::Element);
    /// What `CheckAccessFullyMapped` takes.
    pub const STATUS: Param = opt(out(UINT));
}
