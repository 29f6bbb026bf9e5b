//! An LLVM module for DXIL, and the LLVM types of the IR's scalars, data and resources.

use std::ops::{Deref, DerefMut};

use midend::interface::{
    Component, Contents, DataType, DataTypeId, Interface, Resource, ResourceClass, ResourceFlags,
    ResourceKind, ResourceType, Stage,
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
    scalars: [Option<TypeId>; ir::Type::Handle as usize + 1],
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
        let (scalars, structs, struct_names) = Default::default();
        Self {
            module: bitcode::Module::new("dxil-ms-dx", layout),
            interface,
            scalars,
            structs,
            struct_names,
        }
    }

    pub fn is_library(&self) -> bool {
        self.interface.profile.stage == Stage::Library
    }

    #[inline]
    pub fn scalar(&mut self, ty: ir::Type) -> TypeId {
        self.scalars[ty as usize].unwrap_or_else(|| self.new_scalar(ty))
    }

    /// The LLVM type of `ty`, if anything has asked for it.
    pub fn known_scalar(&self, ty: ir::Type) -> Option<TypeId> {
        self.scalars[ty as usize]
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
            integer => self.ty(Type::Int(integer.bits())),
        };
        *self.scalars[ty as usize].insert(id)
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
                let may_be_vector = purpose == Use::Buffer || self.is_library();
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
            DataType::Array { element, len } => {
                let element = self.data(element, purpose);
                self.array(element, len)
            }
            DataType::Struct(ref structure) => {
                let name = if structure.name.is_empty() {
                    "anon"
                } else {
                    &structure.name
                };
                self.data_struct(
                    id,
                    purpose,
                    if structure.is_class {
                        "class."
                    } else {
                        "struct."
                    },
                    name,
                )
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
        let same = |&&ty: &&TypeId| matches!(&self.module.types[ty], Type::Struct { fields: other, .. } if *other == fields);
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
        }))
    }

    /// The type of one element of `resource`. Reflection reads both its name and its first field.
    pub fn resource(&mut self, resource: &Resource) -> TypeId {
        let (prefix, argument, field) = match resource.ty.contents {
            Contents::Constants { ty, .. } => {
                return self.data_struct(ty, Use::Buffer, "", &resource.name);
            }
            Contents::Untyped => {
                return self.named_struct(
                    format!("struct.{}", class_name(resource.ty)),
                    Types::from_slice(&[self.i32]),
                );
            }
            Contents::Feedback(kind) => (
                "",
                [
                    "SAMPLER_FEEDBACK_MIN_MIP",
                    "SAMPLER_FEEDBACK_MIP_REGION_USED",
                ][kind as usize]
                    .into(),
                self.i32,
            ),
            Contents::Texels {
                component, count, ..
            } => {
                let element = self.scalar(component.storage());
                match count {
                    1 => ("", self.type_name(&DataType::Scalar(component)), element),
                    _ => (
                        "",
                        self.type_name(&DataType::Vector(component, count)),
                        self.ty(Type::Vector {
                            element,
                            len: count.into(),
                        }),
                    ),
                }
            }
            Contents::Elements { ty, .. } => {
                let field = self.data(ty, Use::Buffer);
                (
                    if self.differs_on_host(ty) {
                        HOST_LAYOUT
                    } else {
                        ""
                    },
                    self.type_name(&self.interface.types[ty]),
                    field,
                )
            }
        };
        let close = if argument.ends_with('>') { " >" } else { ">" };
        let name = [
            prefix,
            "class.",
            &class_name(resource.ty),
            "<",
            &argument,
            close,
        ]
        .concat();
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
            DataType::Array { element, len } => {
                format!("{} [{len}]", self.type_name(&self.interface.types[element]))
            }
            DataType::Struct(ref structure) => structure.name.clone(),
        }
    }

    /// The size and the alignment of `ty` in bytes. A vector is laid out as an array.
    pub fn layout(&self, ty: TypeId) -> (u64, u32) {
        let scalar = |bytes: u32| {
            let bytes = bytes.max(if self.interface.native_16bit { 2 } else { 4 });
            (bytes.into(), bytes)
        };
        match self.types[ty] {
            Type::Half | Type::Int(16) => scalar(2),
            Type::Double | Type::Int(64) => scalar(8),
            Type::Array { element, len } | Type::Vector { element, len } => {
                let (size, align) = self.layout(element);
                (size.saturating_mul(len.into()), align)
            }
            Type::Struct { ref fields, .. } => {
                // Sizes stop growing far above every limit, so that the sums cannot overflow.
                let add = |(end, most): (u64, u32), (size, align): (u64, u32)| {
                    (
                        end.next_multiple_of(align.into()) + size.min(u32::MAX.into()),
                        most.max(align),
                    )
                };
                let (end, align) = fields
                    .iter()
                    .map(|&field| self.layout(field))
                    .fold((0, 1), add);
                (end.next_multiple_of(align.into()), align)
            }
            _ => scalar(4),
        }
    }

    /// The size of a payload or of a hit's attributes.
    pub fn record_size(&mut self, record: Option<DataTypeId>) -> u32 {
        let ty = record.map(|record| self.data(record, Use::Record));
        ty.map_or(0, |ty| self.layout(ty).0.try_into().unwrap_or(u32::MAX))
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
    let prefixes = [
        (ResourceFlags::APPEND, "Append"),
        (ResourceFlags::CONSUME, "Consume"),
        (ResourceFlags::RASTERIZER_ORDERED, "RasterizerOrdered"),
    ];
    let plain = if ty.class == ResourceClass::Uav {
        "RW"
    } else {
        ""
    };
    [
        prefixes
            .iter()
            .find(|prefix| ty.flags.contains(prefix.0))
            .map_or(plain, |prefix| prefix.1),
        shape,
    ]
    .concat()
}
