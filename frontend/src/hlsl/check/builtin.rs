//! The names that need no declaration. Each is recognised from its text when first looked up.

use midend::source::Span;

use super::generic::Generic;
use super::scope::{Binding, ScopeId, ScopeKind};
use super::{Checker, model_9};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{Modifiers, SubobjectKind};
use crate::hlsl::types::ObjectKind::{self, *};
use crate::hlsl::types::{Field, OBJECTS, Object, Scalar, Shape, Type, TypeId};

/// The name of a scalar type, which a shape such as `3x4` may follow.
struct ScalarName {
    name: &'static str,
    /// What it means without `-enable-16bit-types`, if anything.
    plain: Option<Scalar>,
    /// What it means with them.
    native: Scalar,
    /// The first version of HLSL that has it.
    version: u16,
}

const fn scalar(name: &'static str, scalar: Scalar) -> ScalarName {
    ScalarName {
        name,
        plain: Some(scalar),
        native: scalar,
        version: 0,
    }
}

impl ScalarName {
    const fn or_native(self, native: Scalar) -> Self {
        Self { native, ..self }
    }

    const fn only_native(self) -> Self {
        Self {
            plain: None,
            ..self
        }
    }

    const fn since(self, version: u16) -> Self {
        Self { version, ..self }
    }
}

const SCALARS: &[ScalarName] = &[
    scalar("float", Scalar::Float),
    scalar("uint", Scalar::Uint),
    scalar("int", Scalar::Int),
    scalar("bool", Scalar::Bool),
    scalar("half", Scalar::Half).or_native(Scalar::Float16),
    scalar("double", Scalar::Double),
    scalar("dword", Scalar::Uint),
    scalar("min16float", Scalar::Min16Float).or_native(Scalar::Min16FloatAs16),
    scalar("min10float", Scalar::Min10Float).or_native(Scalar::Min10FloatAs16),
    scalar("min16int", Scalar::Min16Int).or_native(Scalar::Min16IntAs16),
    scalar("min12int", Scalar::Min12Int).or_native(Scalar::Min12IntAs16),
    scalar("min16uint", Scalar::Min16Uint).or_native(Scalar::Min16UintAs16),
    scalar("float16_t", Scalar::Float16)
        .only_native()
        .since(2018),
    scalar("float32_t", Scalar::Float).since(2018),
    scalar("float64_t", Scalar::Double).since(2018),
    scalar("int16_t", Scalar::Int16).only_native().since(2018),
    scalar("int32_t", Scalar::Int).since(2018),
    scalar("int64_t", Scalar::Int64),
    scalar("uint16_t", Scalar::Uint16).only_native().since(2018),
    scalar("uint32_t", Scalar::Uint).since(2018),
    scalar("uint64_t", Scalar::Uint64),
    scalar("int8_t4_packed", Scalar::PackedInt8),
    scalar("uint8_t4_packed", Scalar::PackedUint8),
];

/// The built-in names that a slip of the keyboard is likely to have missed.
pub fn names() -> Vec<String> {
    let suffixes = ["", "2", "3", "4", "3x3", "3x4", "4x3", "4x4"];
    let numeric = SCALARS
        .iter()
        .flat_map(|row| suffixes.map(|suffix| format!("{}{suffix}", row.name)));
    let functions = Intrinsic::all().filter(|row| row.belongs_to(None));
    let others = OBJECTS
        .iter()
        .map(|&(name, _)| name)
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
        "GetGroupWaveIndex"
        | "GetGroupWaveCount"
        | "ClusterID"
        | "DebugBreak"
        | "TriangleObjectPositions" => "needs shader model 6.10, which is not supported",
        _ if name == "dx" || model_9::constant(name).is_some() => {
            "needs shader model 6.9 and DXIL output"
        }
        "vk" | "SubpassInput" | "SubpassInputMS" => "exists only when compiling to SPIR-V",
        _ if SAMPLERS.iter().any(|prefix| name.starts_with(prefix)) => {
            "is Direct3D 9 sampling, which DXIL lacks; use a texture's Sample methods"
        }
        _ if let Some((row, _)) = split_numeric(name) => match row.plain {
            None => "needs -enable-16bit-types",
            Some(_) => "needs HLSL 2018 or later",
        },
        _ => return None,
    })
}

/// The row of [`SCALARS`] and the shape that a name such as `float3x4` spells.
fn split_numeric(name: &str) -> Option<(&'static ScalarName, Shape)> {
    let (stem, shape) = match *name.as_bytes() {
        [
            ref stem @ ..,
            rows @ b'1'..=b'4',
            b'x',
            columns @ b'1'..=b'4',
        ] => (
            stem,
            Shape::Matrix((rows - b'0').into(), (columns - b'0').into()),
        ),
        [ref stem @ .., len @ b'1'..=b'4'] => (stem, Shape::Vector((len - b'0').into())),
        ref stem => (stem, Shape::Scalar),
    };
    let row = SCALARS.iter().find(|row| row.name.as_bytes() == stem)?;
    Some((row, shape))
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
            if self.dialect.language_version < row.version {
                return None;
            }
            let scalar = if self.dialect.native_16bit {
                row.native
            } else {
                row.plain?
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
            "vk" if self.dialect.is_vulkan => return Some(self.vulkan_namespace(name)),
            "dx" if self.dialect.has_model_9 => return Some(self.direct3d_namespace(name)),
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
            _ if let Some(&(_, kind)) = OBJECTS.iter().find(|&&(name, _)| name == text) => {
                match kind {
                    ByteAddressBuffer(_) | Sampler | ComparisonSampler | AccelerationStructure => {
                        self.plain_object(kind)
                    }
                    SubpassInput { .. } if !self.dialect.is_vulkan => return None,
                    _ => return Some(Binding::Generic(Generic::Object(kind))),
                }
            }
            _ if self.dialect.has_model_9
                && let Some(value) = model_9::constant(text) =>
            {
                return Some(Binding::Constant(TypeId::UINT, value));
            }
            _ if let Some(value) = constant(text) => {
                return Some(Binding::Constant(TypeId::UINT, value));
            }
            _ => return subobject(text).map(Binding::Subobject),
        };
        Some(Binding::of_type(ty))
    }

    fn vulkan_namespace(&mut self, name: Symbol) -> Binding {
        /// In the order of SPIR-V's numbers.
        const SCOPES: [&str; 6] = [
            "CrossDeviceScope",
            "DeviceScope",
            "WorkgroupScope",
            "SubgroupScope",
            "InvocationScope",
            "QueueFamilyScope",
        ];
        let scope = self.scope_of_intrinsics(ScopeId::GLOBAL, name, "vk::");
        for (name, value) in SCOPES.into_iter().zip(0..) {
            let constant = Binding::Constant(TypeId::UINT, value);
            self.scopes.bind(scope, self.names.intern(name), constant);
        }
        Binding::Namespace(scope)
    }

    /// A new scope with the functions whose rows are named `prefix` and one more word.
    pub(super) fn scope_of_intrinsics(
        &mut self,
        outer: ScopeId,
        name: Symbol,
        prefix: &str,
    ) -> ScopeId {
        let scope = self.scopes.open(Some(outer), ScopeKind::Namespace, name);
        for row in Intrinsic::all() {
            if let Some(name) = row.name.strip_prefix(prefix)
                && !name.contains(':')
            {
                self.scopes
                    .bind(scope, self.names.intern(name), Binding::Intrinsic(row));
            }
        }
        scope
    }

    pub(super) fn plain_object(&mut self, kind: ObjectKind) -> TypeId {
        let object = Object {
            kind,
            element: TypeId::VOID,
            count: 0,
            query_flags: 0,
            modifiers: Modifiers::empty(),
        };
        self.program.types.intern(Type::Object(object))
    }

    fn builtin_struct(&mut self, name: Symbol, fields: &[(&str, TypeId)]) -> TypeId {
        let (id, ty) = self.new_struct(name, Span::NONE, ScopeId::GLOBAL);
        for (index, &(name, ty)) in fields.iter().enumerate() {
            let name = self.names.intern(name);
            self.scopes.bind(
                self.struct_infos[id].scope,
                name,
                Binding::Field(id, index as u32),
            );
            self.push_field(id, Field::new(Some(name), ty, Span::NONE));
        }
        self.struct_infos[id].finish();
        ty
    }
}
