//! The names that need no declaration. Each is recognised from its text when first looked up.

use midend::source::Span;

use super::report::fail;
use super::scope::{Binding, ScopeId, ScopeKind};
use super::template::TemplateArg;
use super::{Checked, Checker};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{Modifiers, SubobjectKind};
use crate::hlsl::types::Access::{RasterizerOrdered, Read, ReadWrite};
use crate::hlsl::types::Dimension::*;
use crate::hlsl::types::ObjectKind::{self, *};
use crate::hlsl::types::{Field, Numeric, Object, Scalar, Shape, Type, TypeId};

/// A built-in template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generic {
    Vector,
    Matrix,
    Object(ObjectKind),
    /// `std::is_same`, the only part of C++'s library that DXC declares.
    IsSame,
}

/// Each scalar's name, with its meaning without and with native 16-bit types.
const SCALARS: &[(&str, Option<Scalar>, Scalar)] = &[
    ("float", Some(Scalar::Float), Scalar::Float),
    ("uint", Some(Scalar::Uint), Scalar::Uint),
    ("int", Some(Scalar::Int), Scalar::Int),
    ("bool", Some(Scalar::Bool), Scalar::Bool),
    ("half", Some(Scalar::Half), Scalar::Float16),
    ("double", Some(Scalar::Double), Scalar::Double),
    ("dword", Some(Scalar::Uint), Scalar::Uint),
    (
        "min16float",
        Some(Scalar::Min16Float),
        Scalar::Min16FloatAs16,
    ),
    (
        "min10float",
        Some(Scalar::Min10Float),
        Scalar::Min10FloatAs16,
    ),
    ("min16int", Some(Scalar::Min16Int), Scalar::Min16IntAs16),
    ("min12int", Some(Scalar::Min12Int), Scalar::Min12IntAs16),
    ("min16uint", Some(Scalar::Min16Uint), Scalar::Min16UintAs16),
    ("float16_t", None, Scalar::Float16),
    ("float32_t", Some(Scalar::Float), Scalar::Float),
    ("float64_t", Some(Scalar::Double), Scalar::Double),
    ("int16_t", None, Scalar::Int16),
    ("int32_t", Some(Scalar::Int), Scalar::Int),
    ("int64_t", Some(Scalar::Int64), Scalar::Int64),
    ("uint16_t", None, Scalar::Uint16),
    ("uint32_t", Some(Scalar::Uint), Scalar::Uint),
    ("uint64_t", Some(Scalar::Uint64), Scalar::Uint64),
    (
        "int8_t4_packed",
        Some(Scalar::PackedInt8),
        Scalar::PackedInt8,
    ),
    (
        "uint8_t4_packed",
        Some(Scalar::PackedUint8),
        Scalar::PackedUint8,
    ),
];

pub const OBJECTS: &[(&str, ObjectKind)] = &[
    ("Texture1D", Texture(D1, Read)),
    ("Texture1DArray", Texture(D1Array, Read)),
    ("Texture2D", Texture(D2, Read)),
    ("Texture2DArray", Texture(D2Array, Read)),
    ("Texture2DMS", Texture(D2Ms, Read)),
    ("Texture2DMSArray", Texture(D2MsArray, Read)),
    ("Texture3D", Texture(D3, Read)),
    ("TextureCube", Texture(Cube, Read)),
    ("TextureCubeArray", Texture(CubeArray, Read)),
    ("RWTexture1D", Texture(D1, ReadWrite)),
    ("RWTexture1DArray", Texture(D1Array, ReadWrite)),
    ("RWTexture2D", Texture(D2, ReadWrite)),
    ("RWTexture2DArray", Texture(D2Array, ReadWrite)),
    ("RWTexture2DMS", Texture(D2Ms, ReadWrite)),
    ("RWTexture2DMSArray", Texture(D2MsArray, ReadWrite)),
    ("RWTexture3D", Texture(D3, ReadWrite)),
    ("RasterizerOrderedTexture1D", Texture(D1, RasterizerOrdered)),
    (
        "RasterizerOrderedTexture1DArray",
        Texture(D1Array, RasterizerOrdered),
    ),
    ("RasterizerOrderedTexture2D", Texture(D2, RasterizerOrdered)),
    (
        "RasterizerOrderedTexture2DArray",
        Texture(D2Array, RasterizerOrdered),
    ),
    ("RasterizerOrderedTexture3D", Texture(D3, RasterizerOrdered)),
    ("Buffer", Buffer(Read)),
    ("RWBuffer", Buffer(ReadWrite)),
    ("RasterizerOrderedBuffer", Buffer(RasterizerOrdered)),
    ("StructuredBuffer", StructuredBuffer(Read)),
    ("RWStructuredBuffer", StructuredBuffer(ReadWrite)),
    (
        "RasterizerOrderedStructuredBuffer",
        StructuredBuffer(RasterizerOrdered),
    ),
    ("ByteAddressBuffer", ByteAddressBuffer(Read)),
    ("RWByteAddressBuffer", ByteAddressBuffer(ReadWrite)),
    (
        "RasterizerOrderedByteAddressBuffer",
        ByteAddressBuffer(RasterizerOrdered),
    ),
    ("AppendStructuredBuffer", AppendBuffer),
    ("ConsumeStructuredBuffer", ConsumeBuffer),
    ("ConstantBuffer", ConstantBuffer),
    ("TextureBuffer", TextureBuffer),
    ("FeedbackTexture2D", FeedbackTexture(D2)),
    ("FeedbackTexture2DArray", FeedbackTexture(D2Array)),
    ("SamplerState", Sampler),
    ("sampler", Sampler),
    ("SamplerComparisonState", ComparisonSampler),
    ("RaytracingAccelerationStructure", AccelerationStructure),
    ("RayQuery", RayQuery),
    ("InputPatch", InputPatch),
    ("OutputPatch", OutputPatch),
    ("PointStream", PointStream),
    ("LineStream", LineStream),
    ("TriangleStream", TriangleStream),
];

pub fn object_name(kind: ObjectKind) -> &'static str {
    OBJECTS
        .iter()
        .find(|row| row.1 == kind)
        .map_or("effect object", |row| row.0)
}

/// The built-in names that a slip of the keyboard is likely to have missed.
pub fn names() -> Vec<String> {
    let suffixes = ["", "2", "3", "4", "3x3", "3x4", "4x3", "4x4"];
    let numeric = SCALARS
        .iter()
        .flat_map(|row| suffixes.map(|suffix| format!("{}{suffix}", row.0)));
    let functions = Intrinsic::all().filter(|row| row.belongs_to(None));
    let others = OBJECTS
        .iter()
        .map(|row| row.0)
        .chain(functions.map(|function| function.name));
    numeric.chain(others.map(String::from)).collect()
}

/// Why a name that other compilers know is missing.
pub fn absence(name: &str) -> Option<&'static str> {
    const SAMPLERS: [&str; 4] = ["tex1D", "tex2D", "tex3D", "texCUBE"];
    Some(match name {
        "DispatchNodeInputRecord"
        | "RWDispatchNodeInputRecord"
        | "GroupNodeInputRecords"
        | "RWGroupNodeInputRecords"
        | "ThreadNodeInputRecord"
        | "RWThreadNodeInputRecord"
        | "EmptyNodeInput"
        | "NodeOutput"
        | "NodeOutputArray"
        | "EmptyNodeOutput"
        | "EmptyNodeOutputArray"
        | "ThreadNodeOutputRecords"
        | "GroupNodeOutputRecords"
        | "GetRemainingRecursionLevels" => "belongs to work graphs, which are not supported",
        "dx"
        | "reordercoherent"
        | "GetGroupWaveIndex"
        | "GetGroupWaveCount"
        | "ClusterID"
        | "DebugBreak"
        | "TriangleObjectPositions"
        | "RAY_FLAG_FORCE_OMM_2_STATE"
        | "RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS" => {
            "needs shader model 6.9 or later, which is not supported"
        }
        "vk" => "exists only when compiling to SPIR-V",
        _ if SAMPLERS.iter().any(|prefix| name.starts_with(prefix)) => {
            "is Direct3D 9 sampling, which DXIL lacks; use a texture's Sample methods"
        }
        _ if split_numeric(name).is_some() => {
            if name.contains("16") {
                "needs -enable-16bit-types"
            } else {
                "needs HLSL 2018 or later"
            }
        }
        _ => return None,
    })
}

/// The row of [`SCALARS`] and the shape that a name such as `float3x4` spells.
fn split_numeric(name: &str) -> Option<(usize, Shape)> {
    let (stem, shape) = match *name.as_bytes() {
        [
            ref stem @ ..,
            rows @ b'1'..=b'4',
            b'x',
            columns @ b'1'..=b'4',
        ] => (stem, Shape::Matrix(rows - b'0', columns - b'0')),
        [ref stem @ .., len @ b'1'..=b'4'] => (stem, Shape::Vector(len - b'0')),
        ref stem => (stem, Shape::Scalar),
    };
    Some((
        SCALARS.iter().position(|row| row.0.as_bytes() == stem)?,
        shape,
    ))
}

fn constant(name: &str) -> Option<u64> {
    Some(match name {
        "RAY_FLAG_NONE"
        | "RAYQUERY_FLAG_NONE"
        | "RAYTRACING_PIPELINE_FLAG_NONE"
        | "HIT_KIND_NONE" => 0,
        "COMMITTED_NOTHING" | "CANDIDATE_NON_OPAQUE_TRIANGLE" | "SAMPLER_FEEDBACK_MIN_MIP" => 0,
        "COMMITTED_TRIANGLE_HIT"
        | "CANDIDATE_PROCEDURAL_PRIMITIVE"
        | "SAMPLER_FEEDBACK_MIP_REGION_USED" => 1,
        "COMMITTED_PROCEDURAL_PRIMITIVE_HIT" => 2,
        "RAY_FLAG_FORCE_OPAQUE" | "UAV_MEMORY" | "GROUP_SYNC" => 1,
        "RAY_FLAG_FORCE_NON_OPAQUE" | "GROUP_SHARED_MEMORY" | "GROUP_SCOPE" => 2,
        "RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH" | "NODE_INPUT_MEMORY" | "DEVICE_SCOPE" => 4,
        "RAY_FLAG_SKIP_CLOSEST_HIT_SHADER" | "NODE_OUTPUT_MEMORY" => 8,
        "ALL_MEMORY" => 0xF,
        "RAY_FLAG_CULL_BACK_FACING_TRIANGLES" => 0x10,
        "RAY_FLAG_CULL_FRONT_FACING_TRIANGLES" => 0x20,
        "RAY_FLAG_CULL_OPAQUE" => 0x40,
        "RAY_FLAG_CULL_NON_OPAQUE" => 0x80,
        "RAY_FLAG_SKIP_TRIANGLES" | "RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES" => 0x100,
        "RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES"
        | "RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES" => 0x200,
        "HIT_KIND_TRIANGLE_FRONT_FACE" => 0xFE,
        "HIT_KIND_TRIANGLE_BACK_FACE" => 0xFF,
        "STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS"
        | "STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS" => 1,
        "STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS"
        | "STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS" => 2,
        "STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS" => 4,
        _ => return None,
    })
}

fn subobject(name: &str) -> Option<SubobjectKind> {
    Some(match name {
        "StateObjectConfig" => SubobjectKind::StateObjectConfig,
        "GlobalRootSignature" => SubobjectKind::GlobalRootSignature,
        "LocalRootSignature" => SubobjectKind::LocalRootSignature,
        "SubobjectToExportsAssociation" => SubobjectKind::SubobjectToExportsAssociation,
        "RaytracingShaderConfig" => SubobjectKind::RaytracingShaderConfig,
        "RaytracingPipelineConfig" => SubobjectKind::RaytracingPipelineConfig,
        "RaytracingPipelineConfig1" => SubobjectKind::RaytracingPipelineConfig1,
        "TriangleHitGroup" => SubobjectKind::TriangleHitGroup,
        "ProceduralPrimitiveHitGroup" => SubobjectKind::ProceduralPrimitiveHitGroup,
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn builtin(&mut self, name: Symbol) -> Option<Binding> {
        const FLOAT3: TypeId = TypeId::vector(Scalar::Float, 3);
        let text = self.text(name);
        if let Some((row, shape)) = split_numeric(text) {
            let (stem, plain, native) = SCALARS[row];
            if self.options.language_version < 2018
                && stem.ends_with("_t")
                && !stem.ends_with("int64_t")
            {
                return None;
            }
            let scalar = if self.options.native_16bit {
                native
            } else {
                plain?
            };
            return Some(Binding::of_type(TypeId::of(scalar, shape)));
        }
        if let Some(intrinsic) = Intrinsic::find(text, None) {
            return Some(Binding::Intrinsic(intrinsic));
        }
        let ty = match text {
            "void" => TypeId::VOID,
            "string" => TypeId::STRING,
            "RAY_FLAG"
            | "RAYQUERY_FLAG"
            | "COMMITTED_STATUS"
            | "CANDIDATE_TYPE"
            | "MEMORY_TYPE_FLAG"
            | "BARRIER_SEMANTIC_FLAG" => TypeId::UINT,
            "vector" => return Some(Binding::Generic(Generic::Vector)),
            "matrix" => return Some(Binding::Generic(Generic::Matrix)),
            "std" => {
                let scope = self
                    .scopes
                    .open(Some(ScopeId::GLOBAL), ScopeKind::Namespace, name);
                self.scopes.bind(
                    scope,
                    self.names.intern("is_same"),
                    Binding::Generic(Generic::IsSame),
                );
                return Some(Binding::Namespace(scope));
            }
            "ResourceDescriptorHeap" => return Some(Binding::Heap { sampler: false }),
            "SamplerDescriptorHeap" => return Some(Binding::Heap { sampler: true }),
            "RayDesc" => self.builtin_struct(
                name,
                &[
                    ("Origin", FLOAT3),
                    ("TMin", TypeId::FLOAT),
                    ("Direction", FLOAT3),
                    ("TMax", TypeId::FLOAT),
                ],
            ),
            "BuiltInTriangleIntersectionAttributes" => {
                self.builtin_struct(name, &[("barycentrics", TypeId::vector(Scalar::Float, 2))])
            }
            "texture" | "Texture" | "sampler1D" | "sampler2D" | "sampler3D" | "samplerCUBE"
            | "BlendState" | "DepthStencilState" | "DepthStencilView" | "RasterizerState"
            | "RenderTargetView" | "ComputeShader" | "DomainShader" | "GeometryShader"
            | "HullShader" | "PixelShader" | "VertexShader" | "pixelshader" | "vertexshader"
            | "pixelfragment" | "vertexfragment" => self.plain_object(Effect),
            _ => match OBJECTS.iter().find(|row| row.0 == text) {
                Some(&(
                    _,
                    kind @ (ByteAddressBuffer(_)
                    | Sampler
                    | ComparisonSampler
                    | AccelerationStructure),
                )) => self.plain_object(kind),
                Some(&(_, kind)) => return Some(Binding::Generic(Generic::Object(kind))),
                None => {
                    let constant =
                        constant(text).map(|value| Binding::Constant(TypeId::UINT, value));
                    return constant.or_else(|| subobject(text).map(Binding::Subobject));
                }
            },
        };
        Some(Binding::of_type(ty))
    }

    pub(super) fn plain_object(&mut self, kind: ObjectKind) -> TypeId {
        let object = Object {
            kind,
            element: TypeId::VOID,
            count: 0,
            modifiers: Modifiers::empty(),
        };
        self.program.types.intern(Type::Object(object))
    }

    /// A struct whose `value` is the given one.
    fn truth_type(&mut self, value: bool) -> TypeId {
        let name = self
            .names
            .intern(if value { "true_type" } else { "false_type" });
        let (id, ty) = self.new_struct(name, Span::NONE, ScopeId::GLOBAL);
        self.scopes.bind(
            self.records[id].scope,
            self.names.intern("value"),
            Binding::Constant(TypeId::BOOL, value.into()),
        );
        self.records[id].finish();
        ty
    }

    fn builtin_struct(&mut self, name: Symbol, fields: &[(&str, TypeId)]) -> TypeId {
        let (id, ty) = self.new_struct(name, Span::NONE, ScopeId::GLOBAL);
        for (index, &(name, ty)) in fields.iter().enumerate() {
            let name = self.names.intern(name);
            self.scopes.bind(
                self.records[id].scope,
                name,
                Binding::Field(id, index as u32),
            );
            self.push_field(id, Field::new(Some(name), ty, Span::NONE));
        }
        self.records[id].finish();
        ty
    }

    /// The arguments that `ty` was made from, if it is an instance of `generic`.
    pub(super) fn generic_arguments(
        &self,
        generic: Generic,
        ty: TypeId,
    ) -> Option<[TemplateArg; 3]> {
        let size = |value: u8| TemplateArg::Value(value.into());
        let (element, second, third) = match (generic, self.get(ty)) {
            (
                Generic::Vector,
                Type::Numeric(Numeric {
                    scalar,
                    shape: Shape::Vector(len),
                }),
            ) => (TypeId::scalar(scalar), size(len), size(0)),
            (
                Generic::Matrix,
                Type::Numeric(Numeric {
                    scalar,
                    shape: Shape::Matrix(rows, columns),
                }),
            ) => (TypeId::scalar(scalar), size(rows), size(columns)),
            (Generic::Object(kind), Type::Object(object)) if object.kind == kind => {
                let count = TemplateArg::Value(object.count.into());
                if object.element == TypeId::VOID {
                    return Some([count, size(0), size(0)]);
                }
                (object.element, count, size(0))
            }
            _ => return None,
        };
        Some([TemplateArg::Type(element), second, third])
    }

    /// `generic<args>`. `modifiers` are those written on the element.
    pub(super) fn instantiate_generic(
        &mut self,
        generic: Generic,
        args: &[TemplateArg],
        modifiers: Modifiers,
        span: Span,
    ) -> Checked<TypeId> {
        use TemplateArg::{Type as Of, Value};
        let kind = match generic {
            Generic::Object(kind) => kind,
            Generic::IsSame => {
                let [Of(a), Of(b)] = *args else {
                    return fail!(self, span, "'is_same' takes two types");
                };
                return Ok(self.truth_type(a == b));
            }
            _ => return self.numeric_type(generic, args, span),
        };
        let is_multisampled = matches!(kind, Texture(dimension, _) if dimension.is_multisampled());
        let (element, count) = match (kind, args) {
            (RayQuery | FeedbackTexture(_), &[Value(count)])
            | (RayQuery, &[Value(count), Value(0)]) => (TypeId::VOID, count),
            (InputPatch | OutputPatch, &[Of(element), Value(count)]) => (element, count),
            (_, &[Of(element), Value(count)]) if is_multisampled => (element, count),
            (Texture(_, Read) | Buffer(Read), []) if !is_multisampled => {
                (TypeId::vector(Scalar::Float, 4), 0)
            }
            (RayQuery | FeedbackTexture(_) | InputPatch | OutputPatch, _)
            | (_, [] | [Value(_) | TemplateArg::Template(_)] | [_, _, ..]) => {
                let expected = match kind {
                    RayQuery => "constant ray flags",
                    FeedbackTexture(_) => "a feedback type",
                    InputPatch | OutputPatch => "an element type and a number of control points",
                    _ => "an element type",
                };
                return fail!(
                    self,
                    span,
                    "'{}' takes {expected} between '<' and '>'",
                    object_name(kind)
                );
            }
            (_, &[Of(element)]) => (element, 0),
        };
        if !matches!(kind, RayQuery | FeedbackTexture(_)) {
            self.check_element(kind, element, span)?;
        }
        let counts = match kind {
            InputPatch | OutputPatch => 1..=32,
            FeedbackTexture(_) => 0..=1,
            _ => 0..=u64::MAX,
        };
        if !counts.contains(&count) {
            let name = object_name(kind);
            let least = counts.start();
            let most = counts.end();
            return fail!(
                self,
                span,
                "the number in '{name}' must be from {least} to {most}, not {}",
                count as i64
            );
        }
        self.require_length(element, span)?;
        let modifiers = modifiers.intersection(Modifiers::UNORM | Modifiers::SNORM);
        Ok(self.program.types.intern(Type::Object(Object {
            kind,
            element,
            count: count as u32,
            modifiers,
        })))
    }

    fn check_element(&mut self, kind: ObjectKind, element: TypeId, span: Span) -> Checked<()> {
        // A struct may be defined later, as long as that is ahead of any such resource.
        let record = self
            .program
            .types
            .struct_id(element)
            .map(|id| &self.records[id]);
        if !record.is_some_and(|record| record.is_declared_only() && record.instance.is_none()) {
            self.complete(element, span)?;
        }
        let types = &self.program.types;
        let bits = types
            .numeric(element)
            .map_or(32, |numeric| numeric.scalar.bits().max(32));
        let problem = match kind {
            ConstantBuffer | TextureBuffer if types.struct_id(element).is_none() => {
                "is not a struct"
            }
            ConstantBuffer | TextureBuffer => return Ok(()),
            _ if types.has_objects(element) || element == TypeId::STRING => "is or holds an object",
            Texture(..) | Buffer(_) if types.leaves(element) * u64::from(bits) > 128 => {
                "does not fit in four 32-bit components"
            }
            Texture(..) | Buffer(_)
                if (1..types.leaves(element))
                    .any(|leaf| self.leaf_type(element, leaf) != self.leaf_type(element, 0)) =>
            {
                "has components of several types"
            }
            _ => return Ok(()),
        };
        fail!(
            self,
            span,
            "'{}' cannot be the element of a {}: it {problem}",
            self.type_name(element),
            object_name(kind)
        )
    }

    fn numeric_type(
        &mut self,
        generic: Generic,
        args: &[TemplateArg],
        span: Span,
    ) -> Checked<TypeId> {
        let name = if generic == Generic::Vector {
            "vector"
        } else {
            "matrix"
        };
        let scalar = match args.first() {
            None => Scalar::Float,
            Some(&TemplateArg::Type(ty)) => match self.program.types.numeric(ty) {
                Some(Numeric {
                    scalar,
                    shape: Shape::Scalar,
                }) => scalar,
                _ => {
                    return fail!(
                        self,
                        span,
                        "a {name} holds scalars, not '{}'",
                        self.type_name(ty)
                    );
                }
            },
            Some(_) => {
                return fail!(
                    self,
                    span,
                    "the first argument of '{name}' must be a scalar type"
                );
            }
        };
        let mut sizes = [4; 2];
        for (index, &arg) in args.iter().skip(1).enumerate() {
            match arg {
                _ if index > usize::from(generic == Generic::Matrix) => {
                    return fail!(self, span, "too many template arguments for '{name}'");
                }
                TemplateArg::Value(size @ 1..=4) => sizes[index] = size as u8,
                TemplateArg::Value(5..=1024) if generic == Generic::Vector => {
                    return fail!(
                        self,
                        span,
                        "a vector has 1 to 4 components; longer ones need shader model 6.9, which is not supported"
                    );
                }
                _ => return fail!(self, span, "a size of a {name} must be from 1 to 4"),
            }
        }
        let is_vector = generic == Generic::Vector;
        Ok(TypeId::of(
            scalar,
            if is_vector {
                Shape::Vector(sizes[0])
            } else {
                Shape::Matrix(sizes[0], sizes[1])
            },
        ))
    }
}
