//! naga's types as ours.

use midend::ir::Type;
use midend::math::Number;
use naga::proc::TypeResolution;
use naga::{ArraySize, Handle, ImageClass, ImageDimension, ScalarKind, StorageFormat, TypeInner};
use rspirv::spirv::Dim;

use super::{Expr, Lowering, entry};
use crate::error::Result;
use crate::memory::Scalar;
use crate::vulkan::{Attributes, Channels, Field, ImageType, Kind, Marks, TypeId};

pub fn scalar(scalar: naga::Scalar) -> Scalar {
    let number = match scalar.kind {
        ScalarKind::Bool => return Scalar::new(Type::I1, Number::Unsigned),
        ScalarKind::Uint => Number::Unsigned,
        ScalarKind::Sint | ScalarKind::AbstractInt => Number::Signed,
        ScalarKind::Float | ScalarKind::AbstractFloat => Number::Float,
    };
    let ty = match scalar.width {
        2 => number.pick(Type::F16, Type::I16, Type::I16),
        4 => number.pick(Type::F32, Type::I32, Type::I32),
        _ => number.pick(Type::F64, Type::I64, Type::I64),
    };
    Scalar::new(ty, number)
}

fn channels(format: StorageFormat) -> Channels {
    use StorageFormat::*;
    match format {
        R8Uint | R8Sint | R16Uint | R16Sint | R16Float | R32Uint | R32Sint | R32Float | R64Uint => {
            Channels::plain(1)
        }
        Rg8Uint | Rg8Sint | Rg16Uint | Rg16Sint | Rg16Float | Rg32Uint | Rg32Sint | Rg32Float => {
            Channels::plain(2)
        }
        Rg11b10Ufloat => Channels::plain(3),
        Rgba8Uint | Rgba8Sint | Rgb10a2Uint | Rgba16Uint | Rgba16Sint | Rgba16Float
        | Rgba32Uint | Rgba32Sint | Rgba32Float => Channels::plain(4),
        R8Unorm | R16Unorm => Channels::unorm(1),
        Rg8Unorm | Rg16Unorm => Channels::unorm(2),
        Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm | Rgba16Unorm => Channels::unorm(4),
        R8Snorm | R16Snorm => Channels::snorm(1),
        Rg8Snorm | Rg16Snorm => Channels::snorm(2),
        Rgba8Snorm | Rgba16Snorm => Channels::snorm(4),
    }
}

/// For an external texture, the type of each of its planes.
fn image(dim: ImageDimension, is_arrayed: bool, class: ImageClass) -> ImageType {
    let plain = ImageType {
        sampled: scalar(naga::Scalar::F32),
        dim: match dim {
            ImageDimension::D1 => Dim::Dim1D,
            ImageDimension::D2 => Dim::Dim2D,
            ImageDimension::D3 => Dim::Dim3D,
            ImageDimension::Cube => Dim::DimCube,
        },
        is_depth: false,
        is_arrayed,
        is_multisampled: false,
        is_storage: false,
        channels: Channels::plain(4),
    };
    match class {
        ImageClass::Sampled { kind, multi } => ImageType {
            sampled: scalar(naga::Scalar { kind, width: 4 }),
            is_multisampled: multi,
            ..plain
        },
        ImageClass::Depth { multi } => ImageType {
            is_depth: true,
            is_multisampled: multi,
            ..plain
        },
        ImageClass::Storage { format, .. } => ImageType {
            sampled: scalar(format.into()),
            is_storage: true,
            channels: channels(format),
            ..plain
        },
        ImageClass::External => plain,
    }
}

impl Lowering<'_> {
    pub(super) fn type_of(&mut self, expr: Expr) -> Result<TypeId> {
        match self.resolution(expr) {
            TypeResolution::Handle(handle) => self.ty(*handle),
            TypeResolution::Value(inner) => self.unnamed_type(inner),
        }
    }

    /// The type of the leaves of a scalar, a vector or a matrix.
    pub(super) fn scalar_of(&self, expr: Expr) -> Scalar {
        scalar(
            self.inner(expr)
                .scalar()
                .expect("naga has checked that this is numeric"),
        )
    }

    pub(super) fn ty(&mut self, handle: Handle<naga::Type>) -> Result<TypeId> {
        if let Some(known) = self.declared_types[handle.index()] {
            return Ok(known);
        }
        let declared = &self.module.types[handle];
        let ty = self.nested(self.module.types.get_span(handle), |this| {
            match &declared.inner {
                TypeInner::Struct { members, .. } => {
                    this.struct_type(declared.name.clone().unwrap_or_default(), members)
                }
                inner => this.unnamed_type(inner),
            }
        })?;
        self.declared_types[handle.index()] = Some(ty);
        Ok(ty)
    }

    fn unnamed_type(&mut self, inner: &TypeInner) -> Result<TypeId> {
        if let Some(&known) = self.unnamed_types.get(inner) {
            return Ok(known);
        }
        let kind = match *inner {
            TypeInner::Scalar(leaf) | TypeInner::Atomic(leaf) => Kind::Scalar(scalar(leaf)),
            TypeInner::Vector { size, scalar } => {
                Kind::Vector(self.unnamed_type(&TypeInner::Scalar(scalar))?, size.into())
            }
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => Kind::Matrix(
                self.unnamed_type(&TypeInner::Vector { size: rows, scalar })?,
                columns.into(),
            ),
            TypeInner::Array { base, size, stride } => Kind::Array {
                element: self.ty(base)?,
                len: self.length(size)?,
                stride,
            },
            TypeInner::BindingArray { base, size } => Kind::Array {
                element: self.ty(base)?,
                len: self.length(size)?,
                stride: 0,
            },
            TypeInner::Image {
                dim,
                arrayed,
                class,
            } => Kind::Image(image(dim, arrayed, class)),
            TypeInner::Sampler { .. } => Kind::Sampler,
            TypeInner::AccelerationStructure { .. } => Kind::Scene,
            TypeInner::RayQuery { .. } => Kind::RayQuery,
            TypeInner::CooperativeMatrix { .. } => {
                refuse!("cooperative matrices are not supported")
            }
            TypeInner::HitObject => refuse!("hit objects are not supported"),
            TypeInner::Struct { .. } => unreachable!("naga names a struct by its handle"),
            TypeInner::Pointer { .. } | TypeInner::ValuePointer { .. } => {
                unreachable!("no pointer is ever stored")
            }
        };
        let ty = self.shader.types.add(kind)?;
        self.unnamed_types.insert(inner.clone(), ty);
        Ok(ty)
    }

    fn length(&mut self, size: ArraySize) -> Result<u32> {
        match size {
            ArraySize::Constant(len) => Ok(len.get()),
            ArraySize::Dynamic => Ok(0),
            ArraySize::Pending(handle) => {
                let item = self.override_value(handle)?;
                self.positive(item, "the length of an array")
            }
        }
    }

    fn struct_type(&mut self, name: String, members: &[naga::StructMember]) -> Result<TypeId> {
        let mut fields = Vec::with_capacity(members.len());
        for member in members {
            let mut field = self.field(member.ty, member.offset)?;
            field.name = member.name.clone().unwrap_or_default();
            if let Some(binding) = &member.binding {
                field.attributes = entry::attributes(binding, self.shader.stage);
            }
            fields.push(field);
        }
        self.shader.types.add_struct(name, Marks::empty(), fields)
    }

    /// A struct with one nameless member, since a buffer must be a struct.
    pub(super) fn block_of(&mut self, contents: Handle<naga::Type>) -> Result<TypeId> {
        let field = self.field(contents, 0)?;
        self.shader
            .types
            .add_struct(String::new(), Marks::empty(), vec![field])
    }

    fn field(&mut self, ty: Handle<naga::Type>, offset: u32) -> Result<Field> {
        let ty = self.ty(ty)?;
        let types = &self.shader.types;
        let (innermost, _) = types.innermost(ty);
        // A column is aligned as a vector is: one of three components like one of four.
        let matrix_stride = types[innermost].numeric.map_or(0, |numeric| {
            u32::from(numeric.columns).next_power_of_two() * numeric.scalar.size()
        });
        Ok(Field {
            name: String::new(),
            ty,
            offset: Some(offset),
            matrix_stride,
            attributes: Attributes::default(),
        })
    }
}
