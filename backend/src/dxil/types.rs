//! An LLVM module for DXIL, and the LLVM types of the IR's scalars, data and resources.

use std::ops::{Deref, DerefMut};

use midend::interface::{
    Component, Contents, DataType, DataTypeId, Interface, Resource, ResourceClass, ResourceFlags,
    ResourceKind, ResourceType,
};
use midend::ir;
use rustc_hash::FxHashMap;

use crate::bitcode::{self, Type, TypeId, Types, Value};

const NATIVE_LAYOUT: &str =
    "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";
const MINIMUM_PRECISION_LAYOUT: &str =
    "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";

/// Marks a struct whose members were changed to the types that the host sees.
const HOST_LAYOUT: &str = "hostlayout.";
const WRAPPER: &str = "wrapped.array";

/// What a [`DataType`] is the type of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    /// The contents of a buffer, which only reflection looks into.
    Buffer,
    /// Memory that the code addresses. A matrix is a flat array.
    Record,
}

pub struct Llvm<'a> {
    pub module: bitcode::Module,
    pub interface: &'a Interface,
    scalars: ir::ByType<Option<TypeId>>,
    structs: FxHashMap<(DataTypeId, Use), TypeId>,
    struct_names: FxHashMap<String, Vec<TypeId>>,
}

impl Deref for Llvm<'_> {
    type Target = bitcode::Module;

    fn deref(&self) -> &bitcode::Module {
        &self.module
    }
}

impl DerefMut for Llvm<'_> {
    fn deref_mut(&mut self) -> &mut bitcode::Module {
        &mut self.module
    }
}

impl<'a> Llvm<'a> {
    pub fn new(interface: &'a Interface) -> Self {
        let layout = if interface.native_16bit {
            NATIVE_LAYOUT
        } else {
            MINIMUM_PRECISION_LAYOUT
        };

        Self {
            module: bitcode::Module::new("dxil-ms-dx", layout),
            interface,
            scalars: ir::ByType::default(),
            structs: FxHashMap::default(),
            struct_names: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn scalar(&mut self, ty: ir::Type) -> TypeId {
        self.scalars[ty].unwrap_or_else(|| self.new_scalar(ty))
    }

    /// The LLVM type of `ty`, if anything has asked for it.
    pub fn known_scalar(&self, ty: ir::Type) -> Option<TypeId> {
        self.scalars[ty]
    }

    fn new_scalar(&mut self, ty: ir::Type) -> TypeId {
        let id = match ty {
            ir::Type::Void => self.void,
            ir::Type::F16 => self.ty(Type::Half),
            ir::Type::F32 => self.ty(Type::Float),
            ir::Type::F64 => self.ty(Type::Double),
            ir::Type::Ptr => {
                let byte = self.scalar(ir::Type::I8);
                self.pointer(byte, 0)
            }
            ir::Type::Handle => {
                let pointer = self.scalar(ir::Type::Ptr);
                self.structure("dx.types.Handle", &[pointer])
            }
            ir::Type::Hit => {
                let pointer = self.scalar(ir::Type::Ptr);
                self.structure("dx.types.HitObject", &[pointer])
            }
            integer => self.ty(Type::Int(integer.bits())),
        };
        *self.scalars[ty].insert(id)
    }

    /// The constant of type `ty` with these bits.
    #[inline]
    pub fn bits(&mut self, ty: ir::Type, bits: u64) -> Value {
        let id = self.scalar(ty);
        self.number(id, bits & ty.mask())
    }

    pub fn data(&mut self, id: DataTypeId, purpose: Use) -> TypeId {
        match self.interface.types[id] {
            DataType::Scalar(component) => self.component(component, purpose),
            DataType::Vector(component, len) => {
                let element = self.component(component, purpose);
                let len = len.into();
                let may_be_vector = purpose == Use::Buffer || self.interface.is_library();
                self.ty(if may_be_vector {
                    Type::Vector { element, len }
                } else {
                    Type::Array { element, len }
                })
            }
            DataType::Matrix {
                component,
                rows,
                columns,
                row_major,
                ..
            } => {
                let element = self.component(component, purpose);
                if purpose == Use::Record {
                    return self.array(element, (rows * columns).into());
                }
                let (vectors, len) = if row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                let vector = self.ty(Type::Vector {
                    element,
                    len: len.into(),
                });
                if vectors == 1 {
                    vector
                } else {
                    self.array(vector, vectors.into())
                }
            }
            DataType::Array { element, len, .. } => {
                let element = self.data(element, purpose);
                self.array(element, len)
            }
            DataType::Struct(ref structure) => {
                let name = if structure.name.is_empty() {
                    "anon"
                } else {
                    &structure.name
                };
                let keyword = if structure.is_class {
                    "class."
                } else {
                    "struct."
                };
                self.data_struct(id, purpose, keyword, name)
            }
        }
    }

    /// The type of a whole record. The validator allows an array of arrays only inside a struct.
    pub fn record(&mut self, id: DataTypeId) -> TypeId {
        let ty = self.data(id, Use::Record);
        let is_array = |ty| matches!(self.types[ty], Type::Array { .. });
        if is_array(ty) && is_array(self.member(ty, 0)) {
            self.named_struct(WRAPPER.into(), Types::from_slice(&[ty]))
        } else {
            ty
        }
    }

    /// Whether [`record`](Self::record) made `ty` round an array.
    pub fn is_wrapper(&self, ty: TypeId) -> bool {
        self.struct_name(ty).starts_with(WRAPPER)
    }

    fn component(&mut self, component: Component, purpose: Use) -> TypeId {
        let widen = purpose == Use::Buffer && !self.interface.native_16bit;
        self.scalar(match component.storage() {
            ir::Type::F16 if widen => ir::Type::F32,
            ir::Type::I16 if widen => ir::Type::I32,
            storage => storage,
        })
    }

    fn data_struct(&mut self, id: DataTypeId, purpose: Use, keyword: &str, name: &str) -> TypeId {
        if let Some(&known) = self.structs.get(&(id, purpose)) {
            return known;
        }
        let DataType::Struct(structure) = &self.interface.types[id] else {
            return self.data(id, purpose);
        };
        let fields = structure
            .fields
            .iter()
            .map(|field| self.data(field.ty, purpose))
            .collect();
        let changed = purpose == Use::Buffer
            && (structure.has_resources
                || structure
                    .fields
                    .iter()
                    .any(|field| self.differs_on_host(field.ty)));
        let ty = self.named_struct(
            [if changed { HOST_LAYOUT } else { "" }, keyword, name].concat(),
            fields,
        );
        self.structs.insert((id, purpose), ty);
        ty
    }

    /// Any struct in `id` must have its LLVM type already.
    fn differs_on_host(&self, id: DataTypeId) -> bool {
        match self.interface.types[id] {
            DataType::Scalar(component) | DataType::Vector(component, _) => {
                component.storage().bits() == 16 && !self.interface.native_16bit
            }
            DataType::Matrix { .. } => !self.interface.native_16bit,
            DataType::Array { element, .. } => self.differs_on_host(element),
            DataType::Struct(_) => self
                .struct_name(self.structs[&(id, Use::Buffer)])
                .starts_with(HOST_LAYOUT),
        }
    }

    pub fn struct_name(&self, ty: TypeId) -> &str {
        if let Type::Struct { name, .. } = &self.types[ty] {
            name
        } else {
            ""
        }
    }

    /// Numbers the name if a different struct has it.
    fn named_struct(&mut self, name: String, fields: Types) -> TypeId {
        let namesakes = self.struct_names.entry(name.clone()).or_default();
        let same = |&&ty: &&TypeId| match &self.module.types[ty] {
            Type::Struct { fields: other, .. } => *other == fields,
            _ => false,
        };
        if let Some(&known) = namesakes.iter().find(same) {
            return known;
        }
        let name = if namesakes.is_empty() {
            name
        } else {
            format!("{name}.{}", namesakes.len() - 1)
        };
        *namesakes.push_mut(self.module.ty(Type::Struct {
            name: name.into(),
            fields,
            packed: false,
        }))
    }

    /// The type of one element of `resource`. Reflection reads both its name and its first field.
    pub fn resource(&mut self, resource: &Resource) -> TypeId {
        let mut prefix = "";
        let (argument, field) = match resource.ty.contents {
            Contents::Constants { ty, .. } => {
                return self.data_struct(ty, Use::Buffer, "", &resource.name);
            }
            Contents::Untyped => {
                let name = format!("struct.{}", class_name(resource.ty));
                return self.named_struct(name, Types::from_slice(&[self.i32]));
            }
            Contents::Feedback(0) => ("SAMPLER_FEEDBACK_MIN_MIP".into(), self.i32),
            Contents::Feedback(_) => ("SAMPLER_FEEDBACK_MIP_REGION_USED".into(), self.i32),
            Contents::Texels {
                component,
                count: 1,
                ..
            } => (
                self.type_name(&DataType::Scalar(component)),
                self.scalar(component.storage()),
            ),
            Contents::Texels {
                component, count, ..
            } => {
                let element = self.scalar(component.storage());
                let vector = self.ty(Type::Vector {
                    element,
                    len: count.into(),
                });
                (
                    self.type_name(&DataType::Vector(component, count.into())),
                    vector,
                )
            }
            Contents::Elements { ty, .. } => {
                let field = self.data(ty, Use::Buffer);
                if self.differs_on_host(ty) {
                    prefix = HOST_LAYOUT;
                }
                (self.type_name(&self.interface.types[ty]), field)
            }
        };
        let class = class_name(resource.ty);
        let close = if argument.ends_with('>') { " >" } else { ">" };
        let name = [prefix, "class.", &class, "<", &argument, close].concat();
        self.named_struct(name, Types::from_slice(&[field]))
    }

    /// `element`, or as many of them as `resource` has registers.
    pub fn per_register(&mut self, element: TypeId, resource: &Resource) -> TypeId {
        match resource.count {
            1 => element,
            Resource::UNBOUNDED => self.array(element, 0),
            count => self.array(element, count),
        }
    }

    fn type_name(&self, ty: &DataType) -> String {
        let scalar = |component: Component| match (component, self.interface.native_16bit) {
            (Component::Bool, _) => "bool",
            (Component::I16, true) => "short",
            (Component::I16, false) => "min16int",
            (Component::U16, true) => "unsigned short",
            (Component::U16, false) => "min16uint",
            (Component::I32, _) => "int",
            (Component::U32 | Component::PackedI8 | Component::PackedU8, _) => "unsigned int",
            (Component::I64, _) => "long long",
            (Component::U64, _) => "unsigned long long",
            (Component::F16 | Component::SNormF16 | Component::UNormF16, true) => "half",
            (Component::F16 | Component::SNormF16 | Component::UNormF16, false) => "min16float",
            (Component::F32 | Component::SNormF32 | Component::UNormF32, _) => "float",
            (Component::F64 | Component::SNormF64 | Component::UNormF64, _) => "double",
        };
        match *ty {
            DataType::Scalar(component) => scalar(component).into(),
            DataType::Vector(component, len) => format!("vector<{}, {len}>", scalar(component)),
            DataType::Matrix {
                component,
                rows,
                columns,
                ..
            } => {
                format!("matrix<{}, {rows}, {columns}>", scalar(component))
            }
            DataType::Array { element, len, .. } => {
                format!("{} [{len}]", self.type_name(&self.interface.types[element]))
            }
            DataType::Struct(ref structure) => structure.name.clone(),
        }
    }

    /// The alignment of `ty` in bytes, which is a scalar's size. A vector is laid out as an array.
    pub fn alignment(&self, ty: TypeId) -> u32 {
        match self.types[ty] {
            Type::Half | Type::Int(16) if self.interface.native_16bit => 2,
            Type::Double | Type::Int(64) => 8,
            Type::Array { element, .. } | Type::Vector { element, .. } => self.alignment(element),
            Type::Struct { ref fields, .. } => fields
                .iter()
                .map(|&field| self.alignment(field))
                .max()
                .unwrap_or(1),
            _ => 4,
        }
    }
}

/// The component that a texture is declared with in DXIL, where wide values are pairs of words.
pub fn texel_component(component: Component) -> Component {
    match component {
        Component::Bool | Component::PackedI8 | Component::PackedU8 => Component::U32,
        Component::SNormF16 => Component::SNormF32,
        Component::UNormF16 => Component::UNormF32,
        wide if wide.storage().bits() == 64 => Component::U32,
        other => other,
    }
}

/// The component that metadata gives a resource, if any.
pub fn format(ty: ResourceType) -> Option<Component> {
    match (ty.contents, ty.kind) {
        (Contents::Texels { component, .. }, _) => Some(texel_component(component)),
        (_, ResourceKind::TBuffer) => Some(Component::U32),
        (_, ResourceKind::AccelerationStructure) => Some(Component::I32),
        _ => None,
    }
}

/// HLSL's name for a type of resource.
pub fn class_name(ty: ResourceType) -> String {
    use ResourceKind::*;
    let shape = match ty.kind {
        Texture1D => "Texture1D",
        Texture2D => "Texture2D",
        Texture2DMS => "Texture2DMS",
        Texture3D => "Texture3D",
        TextureCube => "TextureCube",
        Texture1DArray => "Texture1DArray",
        Texture2DArray => "Texture2DArray",
        Texture2DMSArray => "Texture2DMSArray",
        TextureCubeArray => "TextureCubeArray",
        TypedBuffer => "Buffer",
        RawBuffer => "ByteAddressBuffer",
        StructuredBuffer => "StructuredBuffer",
        CBuffer => "ConstantBuffer",
        TBuffer => "TextureBuffer",
        Sampler if ty.flags.contains(ResourceFlags::COMPARISON_SAMPLER) => "SamplerComparisonState",
        Sampler => "SamplerState",
        AccelerationStructure => "RaytracingAccelerationStructure",
        FeedbackTexture2D => return "FeedbackTexture2D".into(),
        FeedbackTexture2DArray => return "FeedbackTexture2DArray".into(),
    };
    let prefix = if ty.flags.contains(ResourceFlags::APPEND) {
        "Append"
    } else if ty.flags.contains(ResourceFlags::CONSUME) {
        "Consume"
    } else if ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED) {
        "RasterizerOrdered"
    } else if ty.class == ResourceClass::Uav {
        "RW"
    } else {
        ""
    };
    [prefix, shape].concat()
}
