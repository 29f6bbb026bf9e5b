//! The instructions that declare types.

use midend::ir::Type;
use midend::math::Number;
use rspirv::spirv::{Dim, ImageFormat, Op as Spv, StorageClass};

use super::Translator;
use crate::error::Result;
use crate::memory::Scalar;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::{Channels, Field, ImageType, Kind, TypeId};

pub const NO_ADDRESSES: &str = "Direct3D has no PhysicalStorageBuffer addresses";

/// Whether `inst` declares a pointer into the device's memory.
pub fn is_address(inst: &Instruction) -> bool {
    inst.op == Spv::TypePointer && inst.operand(0) == StorageClass::PhysicalStorageBuffer as u32
}

fn channels(format: ImageFormat) -> Channels {
    use ImageFormat::*;
    match format {
        R32f | R16f | R32i | R16i | R8i | R32ui | R16ui | R8ui | R64ui | R64i => Channels::plain(1),
        Rg32f | Rg16f | Rg32i | Rg16i | Rg8i | Rg32ui | Rg16ui | Rg8ui => Channels::plain(2),
        R11fG11fB10f => Channels::plain(3),
        R16 | R8 => Channels::unorm(1),
        Rg16 | Rg8 => Channels::unorm(2),
        Rgba16 | Rgba8 | Rgb10A2 => Channels::unorm(4),
        R16Snorm | R8Snorm => Channels::snorm(1),
        Rg16Snorm | Rg8Snorm => Channels::snorm(2),
        Rgba16Snorm | Rgba8Snorm => Channels::snorm(4),
        Unknown | Rgba32f | Rgba16f | Rgba32i | Rgba16i | Rgba8i | Rgba32ui | Rgba16ui
        | Rgba8ui | Rgb10a2ui => Channels::plain(4),
    }
}

fn integer(width: u32, signedness: u32) -> Result<Kind> {
    let ty = match width {
        16 => Type::I16,
        32 => Type::I32,
        64 => Type::I64,
        _ => refuse!("Direct3D has no {width}-bit integers"),
    };
    let number = if signedness == 0 {
        Number::Unsigned
    } else {
        Number::Signed
    };
    Ok(Kind::Scalar(Scalar::new(ty, number)))
}

/// An operand after the width names an encoding other than IEEE's.
fn float(operands: &[u32]) -> Result<Kind> {
    let ty = match operands {
        [16] => Type::F16,
        [32] => Type::F32,
        [64] => Type::F64,
        _ => refuse!("Direct3D has no floats but IEEE's of 16, 32 and 64 bits"),
    };
    Ok(Kind::Scalar(Scalar::new(ty, Number::Float)))
}

impl Translator<'_> {
    pub(super) fn declare_type(&mut self, inst: &Instruction) -> Result<TypeId> {
        let operands = inst.operands;
        let kind = match inst.op {
            Spv::TypeVoid | Spv::TypeFunction => Kind::Void,
            Spv::TypeBool => Kind::Scalar(Scalar::new(Type::I1, Number::Unsigned)),
            Spv::TypeInt => integer(operands[0], operands[1])?,
            Spv::TypeFloat => float(operands)?,
            Spv::TypeVector | Spv::TypeMatrix => self.vector_or_matrix(inst)?,
            Spv::TypeRuntimeArray => self.array(operands[0], 0)?,
            Spv::TypeArray => {
                let len = self.literal(operands[1])?;
                ensure!(
                    len as i32 > 0,
                    "an array cannot have the length {}",
                    len as i32
                );
                self.array(operands[0], len)?
            }
            Spv::TypeStruct => return self.declare_struct(operands),
            Spv::TypePointer if is_address(inst) => refuse!("{NO_ADDRESSES}"),
            Spv::TypePointer => Kind::Pointer(self.ty(operands[1])?),
            Spv::TypeImage => Kind::Image(self.image_type(operands)?),
            Spv::TypeAccelerationStructureKHR => Kind::Scene,
            Spv::TypeRayQueryKHR => Kind::RayQuery,
            Spv::TypeSampler => Kind::Sampler,
            Spv::TypeSampledImage => match self.shader.types[self.ty(operands[0])?].kind {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => refuse!("%{} is not the type of an image", operands[0]),
            },
            op => return super::unsupported(op),
        };
        self.shader.types.add(kind)
    }

    fn vector_or_matrix(&self, inst: &Instruction) -> Result<Kind> {
        let part = self.ty(inst.operands[0])?;
        let count = inst.operands[1];
        ensure!(
            (2..=4).contains(&count),
            "vectors and matrices have 2 to 4 parts, not {count}"
        );
        Ok(match (inst.op, self.shader.types[part].kind) {
            (Spv::TypeVector, Kind::Scalar(_)) => Kind::Vector(part, count),
            (Spv::TypeMatrix, Kind::Vector(..)) => Kind::Matrix(part, count),
            _ => refuse!("%{} cannot be the type of its parts", inst.operands[0]),
        })
    }

    fn array(&self, element: Id, len: u32) -> Result<Kind> {
        let stride = self.annotations.of(self.at).array_stride.unwrap_or(0);
        Ok(Kind::Array {
            element: self.ty(element)?,
            len,
            stride,
        })
    }

    fn declare_struct(&mut self, members: &[Id]) -> Result<TypeId> {
        let mut fields = Vec::with_capacity(members.len());
        for (&member, index) in members.iter().zip(0..) {
            let notes = self.annotations.of_member(self.at, index);
            let ty = self.ty(member)?;
            notes.check()?;
            fields.push(Field {
                name: notes.name(self.binary),
                ty,
                offset: notes.offset,
                matrix_stride: notes.matrix_stride,
                attributes: notes.attributes()?,
            });
        }
        let notes = self.annotations.of(self.at);
        self.shader
            .types
            .add_struct(notes.name(self.binary), notes.marks, fields)
    }

    fn image_type(&self, operands: &[u32]) -> Result<ImageType> {
        /// The value of the operand `Sampled` for an image that is used without a sampler.
        const STORAGE: u32 = 2;
        let Some(
            &[
                sampled_type,
                dim,
                depth,
                arrayed,
                multisampled,
                sampled,
                format,
            ],
        ) = operands.first_chunk()
        else {
            refuse!("it lacks operands");
        };
        let scalar = match self.shader.types[self.ty(sampled_type)?].kind {
            Kind::Scalar(scalar) if !matches!(scalar.ty, Type::I1 | Type::F64) => scalar,
            _ => refuse!("an image cannot hold %{sampled_type}"),
        };
        let Some(dim) = Dim::from_u32(dim) else {
            refuse!("there is no dimensionality {dim}")
        };
        let Some(format) = ImageFormat::from_u32(format) else {
            refuse!("there is no format {format}")
        };
        let is_storage = sampled == STORAGE && dim != Dim::DimSubpassData;
        Ok(ImageType {
            sampled: scalar,
            dim,
            is_depth: depth == 1,
            is_arrayed: arrayed == 1,
            is_multisampled: multisampled == 1,
            is_storage,
            channels: if is_storage {
                channels(format)
            } else {
                Channels::plain(4)
            },
        })
    }
}
