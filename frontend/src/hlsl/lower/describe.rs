//! HLSL's types in the terms of the module's interface.

use midend::interface::{
    BitField, Component, Contents, DataType, DataTypeId, Field, PayloadAccess, ResourceClass,
    ResourceFlags, ResourceKind, ResourceType, StructType, Supply,
};
use rustc_hash::FxHashMap;

use super::layout::{Form, StructLayout};
use super::vulkan::{LaidOut, LayoutRule};
use super::{Lowering, Result};
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{
    self, Access, Class, Dimension, Numeric, Object, ObjectKind, Scalar, Shape, TypeId,
};
use crate::memory::{BufferKind, Order, TypeLayout};

#[derive(Default)]
pub struct Descriptions {
    known: FxHashMap<(TypeId, Modifiers, BufferKind), DataTypeId>,
    /// Those for Vulkan.
    pub laid_out: FxHashMap<(TypeId, Order, LayoutRule), LaidOut>,
}

/// `modifiers` may make a float normalised.
pub fn component(scalar: Scalar, modifiers: Modifiers) -> Component {
    use Component::*;
    let by_width = |narrow, word, wide| match scalar.bits() {
        16 => narrow,
        32 => word,
        _ => wide,
    };
    match scalar.class() {
        _ if scalar == Scalar::PackedInt8 => PackedI8,
        _ if scalar == Scalar::PackedUint8 => PackedU8,
        Class::Bool => Bool,
        Class::Signed => by_width(I16, I32, I64),
        Class::Unsigned => by_width(U16, U32, U64),
        Class::Float if modifiers.contains(Modifiers::UNORM) => {
            by_width(UNormF16, UNormF32, UNormF64)
        }
        Class::Float if modifiers.contains(Modifiers::SNORM) => {
            by_width(SNormF16, SNormF32, SNormF64)
        }
        Class::Float => by_width(F16, F32, F64),
    }
}

fn payload_access(access: types::PayloadAccess) -> PayloadAccess {
    let stage = |index: u32| {
        u32::from(access.read >> index & 1 | (access.write >> index & 1) << 1) << (index * 4)
    };
    PayloadAccess::from_bits_truncate((0..4).map(stage).sum())
}

impl Lowering<'_> {
    pub(super) fn record_type(&mut self, ty: TypeId, modifiers: Modifiers) -> Result<DataTypeId> {
        if self.is_for_vulkan() {
            return Ok(self.lay_out(ty, Order::ByRows, LayoutRule::Unseen)?.id);
        }
        Ok(self.describe(ty, modifiers, BufferKind::Raw))
    }

    pub(super) fn describe(
        &mut self,
        ty: TypeId,
        modifiers: Modifiers,
        kind: BufferKind,
    ) -> DataTypeId {
        // Keep only what bears on the type, so that equal types get one id.
        let (modifiers, key_kind) = match self.layouts.form(self.program.types.innermost(ty)) {
            Form::Numeric(Numeric {
                shape: Shape::Matrix(..),
                ..
            }) => (modifiers & Modifiers::ROW_MAJOR, BufferKind::Raw),
            Form::Numeric(_) => (
                modifiers & (Modifiers::UNORM | Modifiers::SNORM),
                BufferKind::Raw,
            ),
            _ => (Modifiers::empty(), kind),
        };
        if let Some(&known) = self.descriptions.known.get(&(ty, modifiers, key_kind)) {
            return known;
        }
        let described = match self.layouts.form(ty) {
            _ if self.program.types.is_reflected_as_unsigned(ty) => {
                DataType::Scalar(Component::U32)
            }
            Form::Numeric(Numeric { scalar, shape }) => match (shape, component(scalar, modifiers))
            {
                (Shape::Scalar, component) => DataType::Scalar(component),
                (Shape::Vector(len), component) => DataType::Vector(component, len),
                (Shape::Matrix(rows, columns), component) => DataType::Matrix {
                    component,
                    rows,
                    columns,
                    row_major: modifiers.contains(Modifiers::ROW_MAJOR),
                    stride: None,
                },
            },
            Form::Array(element, len) => DataType::Array {
                element: self.describe(element, modifiers, kind),
                len,
                stride: None,
            },
            Form::Struct(layout) => DataType::Struct(self.describe_struct(ty, layout, kind)),
            Form::Opaque(_) | Form::Void => DataType::Struct(StructType::default()),
        };
        let id = self.module.interface.types.push(described);
        self.descriptions
            .known
            .insert((ty, modifiers, key_kind), id);
        id
    }

    fn describe_struct(
        &mut self,
        ty: TypeId,
        layout: &StructLayout,
        kind: BufferKind,
    ) -> StructType {
        let mut fields = Vec::with_capacity(layout.members.len());
        for (index, member) in layout.members.iter().enumerate() {
            if self.is_object(member.ty) {
                continue;
            }
            let declared = &self.fields(ty)[member.notes.field];
            let described = self.describe(member.ty, member.notes.modifiers, kind);
            let mut field = Field::new("", described, member.offset[kind]);
            field.bit_fields = self.bit_fields(ty, layout, index);
            if field.bit_fields.is_empty() {
                field.name = self.field_name(declared);
            }
            if self.options.uses_payload_qualifiers() {
                field.access = payload_access(declared.payload_access);
            }
            fields.push(field);
        }
        let types = &self.program.types;
        let declared = types.struct_id(ty).map(|id| &types[id]);
        StructType {
            name: declared.map_or(String::new(), |declared| declared.name.clone()),
            fields,
            size: layout.size[kind],
            is_class: declared.is_some_and(|declared| declared.is_class),
            has_resources: types.has_objects(ty),
        }
    }

    pub(super) fn field_name(&self, field: &types::Field) -> String {
        field.name.map_or("", |name| self.text(name)).to_owned()
    }

    /// The bit-fields that share one member of a struct.
    pub(super) fn bit_fields(
        &self,
        ty: TypeId,
        layout: &StructLayout,
        member: usize,
    ) -> Vec<BitField> {
        let first = layout.members[member].notes.field;
        let mut found = Vec::new();
        for (field, &(owner, bits)) in self.fields(ty).iter().zip(&layout.fields).skip(first) {
            if owner != member {
                break;
            }
            if let Some(bits) = bits
                && bits.width > 0
                && let Some(numeric) = self.program.types.numeric(field.ty)
            {
                found.push(BitField {
                    name: self.field_name(field),
                    component: component(numeric.scalar, Modifiers::empty()),
                    width: bits.width,
                });
            }
        }
        found
    }

    /// Whether the type is an object or a string, or an array of them.
    pub(super) fn is_object(&self, ty: TypeId) -> bool {
        matches!(
            self.layouts.form(self.program.types.innermost(ty)),
            Form::Opaque(_)
        )
    }

    /// The orientation of a matrix that has no declaration of its own.
    pub(super) fn default_orientation(&self) -> Modifiers {
        if self.options.row_major {
            Modifiers::ROW_MAJOR
        } else {
            Modifiers::empty()
        }
    }

    /// The type of the resource `name`.
    pub(super) fn resource_type(
        &mut self,
        object: Object,
        name: &str,
        coherence: ResourceFlags,
    ) -> Result<ResourceType> {
        let class = match object.kind.register_class() {
            Some(b't') => ResourceClass::Srv,
            Some(b'u') => ResourceClass::Uav,
            Some(b'b') => ResourceClass::CBuffer,
            Some(_) => ResourceClass::Sampler,
            None => {
                return self.fail("this kind of object cannot be a global, unless it is static");
            }
        };
        let (kind, contents) = match object.kind {
            ObjectKind::Texture(dimension, _) => {
                (texture_kind(dimension), self.texel_contents(object)?)
            }
            ObjectKind::Buffer(_) => (ResourceKind::TypedBuffer, self.texel_contents(object)?),
            ObjectKind::ByteAddressBuffer(_) => (ResourceKind::RawBuffer, Contents::Untyped),
            ObjectKind::SubpassInput { is_multisampled } => {
                let kind = if is_multisampled {
                    ResourceKind::Texture2DMS
                } else {
                    ResourceKind::Texture2D
                };
                (kind, self.texel_contents(object)?)
            }
            ObjectKind::StructuredBuffer(_)
            | ObjectKind::AppendBuffer
            | ObjectKind::ConsumeBuffer
                if self.is_for_vulkan() =>
            {
                (
                    ResourceKind::StructuredBuffer,
                    self.path_elements(object.element)?,
                )
            }
            ObjectKind::ConstantBuffer if self.is_for_vulkan() => (
                ResourceKind::CBuffer,
                self.block_of_struct(object, Supply::Set)?,
            ),
            ObjectKind::TextureBuffer if self.is_for_vulkan() => (
                ResourceKind::TBuffer,
                self.block_of_struct(object, Supply::Set)?,
            ),
            ObjectKind::StructuredBuffer(_)
            | ObjectKind::AppendBuffer
            | ObjectKind::ConsumeBuffer => {
                let ty = self.record_type(object.element, self.default_orientation())?;
                (
                    ResourceKind::StructuredBuffer,
                    Contents::Elements {
                        ty,
                        stride: self.layouts.size(object.element),
                    },
                )
            }
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer => {
                let ty = self.describe(
                    object.element,
                    self.default_orientation(),
                    BufferKind::Constants,
                );
                let size = self
                    .layouts
                    .packer(BufferKind::Constants)
                    .size(object.element, self.layouts.default_order);
                let kind = if class == ResourceClass::Srv {
                    ResourceKind::TBuffer
                } else {
                    ResourceKind::CBuffer
                };
                (
                    kind,
                    self.constants(name, vec![Field::new(name, ty, 0)], size, false),
                )
            }
            ObjectKind::FeedbackTexture(dimension) => {
                let kind = if dimension.is_array() {
                    ResourceKind::FeedbackTexture2DArray
                } else {
                    ResourceKind::FeedbackTexture2D
                };
                (kind, Contents::Feedback(object.count as u8))
            }
            ObjectKind::AccelerationStructure => {
                (ResourceKind::AccelerationStructure, Contents::Untyped)
            }
            _ => (ResourceKind::Sampler, Contents::Untyped),
        };
        let flags = match object.kind {
            ObjectKind::ComparisonSampler => ResourceFlags::COMPARISON_SAMPLER,
            ObjectKind::AppendBuffer => ResourceFlags::APPEND,
            ObjectKind::ConsumeBuffer => ResourceFlags::CONSUME,
            _ if access(object.kind) == Some(Access::RasterizerOrdered) => {
                ResourceFlags::RASTERIZER_ORDERED
            }
            _ => ResourceFlags::empty(),
        };
        let ty = ResourceType {
            class,
            kind,
            contents,
            flags,
        };
        Ok(ty.with_coherence(coherence))
    }

    pub(super) fn constants(
        &mut self,
        name: &str,
        fields: Vec<Field>,
        size: u32,
        has_resources: bool,
    ) -> Contents {
        let ty = self
            .module
            .interface
            .types
            .push(DataType::Struct(StructType {
                name: name.to_owned(),
                fields,
                size,
                is_class: false,
                has_resources,
            }));
        Contents::Constants { ty, size }
    }

    fn texel_contents(&self, object: Object) -> Result<Contents> {
        let scalar = self.first_scalar(object.element);
        let count = self.layouts.leaves(object.element);
        let mut is_texel = (1..=4).contains(&count);
        if is_texel {
            self.layouts.each_part(object.element, 0, &mut |part, _| {
                is_texel &= self.first_scalar(part) == scalar
            });
        }
        if !is_texel {
            return self.fail(
                "the element of a texture or typed buffer must be 1 to 4 scalars of one type",
            );
        }
        let scalar = match self.declared_scalar(object.element) {
            _ if !self.is_for_vulkan() => scalar,
            // DXC takes `half` for a format of 16 bits, although it has 32.
            Scalar::Half => Scalar::Min16Float,
            declared => declared,
        };
        Ok(Contents::Texels {
            component: component(scalar, object.modifiers),
            count: count as u8,
            samples: object.count,
        })
    }

    /// Like `first_scalar`, but a bare minimum precision stays one.
    pub(super) fn declared_scalar(&self, ty: TypeId) -> Scalar {
        ty.as_scalar().unwrap_or_else(|| self.first_scalar(ty))
    }

    /// The type of the first leaf, which in a texel is that of them all.
    pub(super) fn first_scalar(&self, ty: TypeId) -> Scalar {
        match self.layouts.form(ty) {
            Form::Numeric(numeric) => numeric.scalar,
            Form::Array(element, _) => self.first_scalar(element),
            Form::Struct(layout) => {
                let first = layout
                    .members
                    .iter()
                    .find(|member| self.layouts.leaves(member.ty) > 0);
                first.map_or(Scalar::Float, |member| self.first_scalar(member.ty))
            }
            Form::Opaque(_) | Form::Void => Scalar::Float,
        }
    }
}

pub fn access(kind: ObjectKind) -> Option<Access> {
    use ObjectKind::*;
    match kind {
        Texture(_, access)
        | Buffer(access)
        | StructuredBuffer(access)
        | ByteAddressBuffer(access) => Some(access),
        _ => None,
    }
}

fn texture_kind(dimension: Dimension) -> ResourceKind {
    match dimension {
        Dimension::D1 => ResourceKind::Texture1D,
        Dimension::D1Array => ResourceKind::Texture1DArray,
        Dimension::D2 => ResourceKind::Texture2D,
        Dimension::D2Array => ResourceKind::Texture2DArray,
        Dimension::D2Ms => ResourceKind::Texture2DMS,
        Dimension::D2MsArray => ResourceKind::Texture2DMSArray,
        Dimension::D3 => ResourceKind::Texture3D,
        Dimension::Cube => ResourceKind::TextureCube,
        Dimension::CubeArray => ResourceKind::TextureCubeArray,
    }
}
