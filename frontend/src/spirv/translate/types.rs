//! SPIR-V's types, and how their values divide into leaves and their memory into columns.

use midend::entity::Table;
use midend::ir::Type;
use midend::math::Number;
use rspirv::spirv::{Dim, ImageFormat, Op as Spv};

use super::Translator;
use crate::spirv::annotations::{Marks, Notes};
use crate::spirv::binary::{At, Instruction};
use crate::spirv::fault::Result;

/// How deeply types may nest: the specification's universal limit for structs.
const MAX_NESTING: u16 = 255;

midend::entity!(
    pub struct TypeId = "type"
);

#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub ty: Type,
    /// Instructions say how they read an integer, so this matters only to the outside.
    pub is_signed: bool,
}

impl Scalar {
    pub fn number(self) -> Number {
        match (self.ty.is_float(), self.is_signed) {
            (true, _) => Number::Float,
            (_, true) => Number::Signed,
            _ => Number::Unsigned,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct ImageType {
    pub sampled: Scalar,
    pub dim: Dim,
    pub is_depth: bool,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_storage: bool,
    pub format: ImageFormat,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Also the type of a function.
    Void,
    Scalar(Scalar),
    Vector(TypeId, u32),
    /// The type of a column, and how many there are.
    Matrix(TypeId, u32),
    /// A runtime array has the length 0.
    Array(TypeId, u32),
    /// A range of [`Types::members`].
    Struct {
        first: u32,
        count: u32,
    },
    Pointer(TypeId),
    /// Its leaves are two integers: the number of its variable, and its index there. So are a sampler's.
    Image(ImageType),
    Sampler,
    /// The leaves of an image, then those of a sampler.
    SampledImage(ImageType),
    /// An acceleration structure, with leaves like an image's.
    Scene,
    RayQuery,
}

pub const NO_ADDRESSES: &str = "Direct3D has no PhysicalStorageBuffer addresses";

/// Whether `inst` declares a pointer into the device's memory.
pub fn is_address(inst: &Instruction) -> bool {
    inst.op == Spv::TypePointer
        && inst.operand(0) == rspirv::spirv::StorageClass::PhysicalStorageBuffer as u32
}

#[derive(Clone, Copy)]
pub struct TypeData {
    pub kind: Kind,
    pub at: At,
    /// For a scalar, vector or matrix, the type of every leaf.
    pub scalar: Option<Scalar>,
    /// Saturates, as does `columns`.
    pub leaves: u32,
    /// Memory has one array for each scalar, vector or matrix in a type, however many arrays surround it.
    pub columns: u32,
    /// The marks that any member has, at any depth.
    pub member_marks: Marks,
    nesting: u16,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub ty: TypeId,
    pub first_leaf: u32,
    pub first_column: u32,
    pub notes: &'a Notes,
}

#[derive(Default)]
pub struct Types<'a> {
    table: Table<TypeId, TypeData>,
    members: Vec<Member<'a>>,
}

impl std::ops::Index<TypeId> for Types<'_> {
    type Output = TypeData;

    #[inline]
    fn index(&self, ty: TypeId) -> &TypeData {
        &self.table[ty]
    }
}

impl<'a> Types<'a> {
    /// Empty for anything but a struct.
    pub fn members(&self, ty: TypeId) -> &[Member<'a>] {
        match self[ty].kind {
            Kind::Struct { first, count } => &self.members[first as usize..][..count as usize],
            _ => &[],
        }
    }

    /// The element and the length of a vector, a matrix or an array.
    pub fn sequence(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self[ty].kind {
            Kind::Vector(element, len) | Kind::Matrix(element, len) | Kind::Array(element, len) => {
                Some((element, len))
            }
            _ => None,
        }
    }

    /// How many members or elements a value has.
    pub fn part_count(&self, ty: TypeId) -> u32 {
        self.sequence(ty)
            .map_or(self.members(ty).len() as u32, |(_, len)| len)
    }

    /// The type of a member or an element, and its first leaf.
    pub fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        let count = self.part_count(ty);
        ensure!(
            index < count,
            "index {index} is past the end of a composite of {count}"
        );
        Ok(match self.sequence(ty) {
            Some((element, _)) => (element, index.saturating_mul(self[element].leaves)),
            None => (
                self.members(ty)[index as usize].ty,
                self.members(ty)[index as usize].first_leaf,
            ),
        })
    }

    /// What is left of a type without the arrays round it, and how many of that there are: 0 if unknown.
    pub fn innermost(&self, ty: TypeId) -> (TypeId, u32) {
        match self[ty].kind {
            Kind::Array(element, len) => {
                let (innermost, count) = self.innermost(element);
                (innermost, count.saturating_mul(len))
            }
            _ => (ty, 1),
        }
    }

    /// Visits each run of a value's leaves that one column holds: its type, its length, and that column.
    pub fn each_run(&self, ty: TypeId, column: u32, visit: &mut impl FnMut(Type, u32, u32)) {
        let data = &self[ty];
        match (data.kind, data.scalar) {
            _ if data.leaves == 0 => {}
            (_, Some(scalar)) => visit(scalar.ty, data.leaves, column),
            (Kind::Array(element, len), _) => {
                (0..len).for_each(|_| self.each_run(element, column, visit))
            }
            (Kind::Struct { .. }, _) => {
                self.members(ty).iter().for_each(|member| {
                    self.each_run(member.ty, column + member.first_column, visit)
                });
            }
            _ => visit(Type::I32, data.leaves, column),
        }
    }

    /// Visits the type and the length of each column of `count` values.
    pub fn each_column(&self, ty: TypeId, count: u32, visit: &mut impl FnMut(Type, u32)) {
        let data = &self[ty];
        match (data.kind, data.scalar) {
            _ if data.leaves == 0 => {}
            (Kind::Array(element, len), _) => self.each_column(element, count * len, visit),
            (Kind::Struct { .. }, _) => self
                .members(ty)
                .iter()
                .for_each(|member| self.each_column(member.ty, count, visit)),
            (_, scalar) => visit(
                scalar.map_or(Type::I32, |scalar| scalar.ty),
                count * data.leaves,
            ),
        }
    }
}

impl Translator<'_> {
    pub(super) fn declare_type(&mut self, inst: &Instruction) -> Result<TypeId> {
        let at = self.at;
        let operands = inst.operands;
        let plain = |kind, leaves: u32| TypeData {
            kind,
            at,
            scalar: None,
            leaves,
            columns: leaves.min(1),
            member_marks: Marks::empty(),
            nesting: 0,
        };
        let number = |ty, is_signed| {
            let scalar = Scalar { ty, is_signed };
            TypeData {
                scalar: Some(scalar),
                ..plain(Kind::Scalar(scalar), 1)
            }
        };
        let data = match (inst.op, operands) {
            (Spv::TypeVoid | Spv::TypeFunction, _) => plain(Kind::Void, 0),
            (Spv::TypeBool, _) => number(Type::I1, false),
            (Spv::TypeInt, &[16, signed]) => number(Type::I16, signed != 0),
            (Spv::TypeInt, &[32, signed]) => number(Type::I32, signed != 0),
            (Spv::TypeInt, &[64, signed]) => number(Type::I64, signed != 0),
            (Spv::TypeInt, _) => refuse!("Direct3D has no {}-bit integers", operands[0]),
            (Spv::TypeFloat, [16]) => number(Type::F16, true),
            (Spv::TypeFloat, [32]) => number(Type::F32, true),
            (Spv::TypeFloat, [64]) => number(Type::F64, true),
            (Spv::TypeFloat, _) => {
                refuse!("Direct3D has no floats but IEEE's of 16, 32 and 64 bits")
            }
            (Spv::TypeVector | Spv::TypeMatrix | Spv::TypeArray | Spv::TypeRuntimeArray, _) => {
                self.sequence_type(inst)?
            }
            (Spv::TypeStruct, _) => self.struct_type(operands)?,
            (Spv::TypePointer, _) => {
                ensure!(!is_address(inst), "{NO_ADDRESSES}");
                plain(Kind::Pointer(self.ty(operands[1])?), 0)
            }
            (Spv::TypeImage, _) => plain(Kind::Image(self.image_type(operands)?), 2),
            (Spv::TypeAccelerationStructureKHR, _) => plain(Kind::Scene, 2),
            (Spv::TypeRayQueryKHR, _) => plain(Kind::RayQuery, 0),
            (Spv::TypeSampler, _) => plain(Kind::Sampler, 2),
            (Spv::TypeSampledImage, _) => match self.types[self.ty(operands[0])?].kind {
                Kind::Image(image) => plain(Kind::SampledImage(image), 4),
                _ => refuse!("%{} is not the type of an image", operands[0]),
            },
            _ => return super::unsupported(inst.op),
        };
        ensure!(
            data.nesting <= MAX_NESTING,
            "types nest deeper than the limit of {MAX_NESTING}"
        );
        Ok(self.types.table.push(data))
    }

    fn sequence_type(&mut self, inst: &Instruction) -> Result<TypeData> {
        let element = self.ty(inst.operands[0])?;
        let count = inst.operand(1);
        let inner = self.types[element];
        let (kind, len) = match (inst.op, inner.kind) {
            (Spv::TypeRuntimeArray, _) => (Kind::Array(element, 0), 0),
            (Spv::TypeArray, _) => {
                let len = self.literal(count)?;
                ensure!(
                    (1..=i32::MAX as u32).contains(&len),
                    "an array cannot have the length {}",
                    len as i32
                );
                (Kind::Array(element, len), len)
            }
            _ if !(2..=4).contains(&count) => {
                refuse!("vectors and matrices have 2 to 4 parts, not {count}")
            }
            (Spv::TypeVector, Kind::Scalar(_)) => (Kind::Vector(element, count), count),
            (Spv::TypeMatrix, Kind::Vector(..)) => (Kind::Matrix(element, count), count),
            _ => refuse!("%{} cannot be the type of its parts", inst.operands[0]),
        };
        let leaves = inner.leaves.saturating_mul(len);
        let scalar = inner.scalar.filter(|_| !matches!(kind, Kind::Array(..)));
        Ok(TypeData {
            kind,
            at: self.at,
            scalar,
            leaves,
            columns: inner.columns.min(leaves),
            member_marks: inner.member_marks,
            nesting: inner.nesting + 1,
        })
    }

    fn struct_type(&mut self, members: &[u32]) -> Result<TypeData> {
        let kind = Kind::Struct {
            first: self.types.members.len() as u32,
            count: members.len() as u32,
        };
        let mut data = TypeData {
            kind,
            at: self.at,
            scalar: None,
            leaves: 0,
            columns: 0,
            member_marks: Marks::empty(),
            nesting: 0,
        };
        for (&member, index) in members.iter().zip(0..) {
            let ty = self.ty(member)?;
            let notes = self.annotations.of_member(self.at, index);
            notes.check()?;
            data.member_marks |= notes.marks | self.types[ty].member_marks;
            self.types.members.push(Member {
                ty,
                first_leaf: data.leaves,
                first_column: data.columns,
                notes,
            });
            data.leaves = data.leaves.saturating_add(self.types[ty].leaves);
            data.columns = data.columns.saturating_add(self.types[ty].columns);
            data.nesting = data.nesting.max(self.types[ty].nesting + 1);
        }
        Ok(data)
    }

    fn image_type(&self, operands: &[u32]) -> Result<ImageType> {
        let sampled = match self.types[self.ty(operands[0])?].kind {
            Kind::Scalar(scalar) if !matches!(scalar.ty, Type::I1 | Type::F64) => scalar,
            _ => refuse!("an image cannot hold %{}", operands[0]),
        };
        let dim = Dim::from_u32(operands[1])
            .ok_or_else(|| fault!("there is no dimensionality {}", operands[1]))?;
        let format = ImageFormat::from_u32(operands[6])
            .ok_or_else(|| fault!("there is no format {}", operands[6]))?;
        let [is_depth, is_arrayed, is_multisampled] = [2, 3, 4].map(|index| operands[index] == 1);
        let is_storage = operands[5] == 2 && dim != Dim::DimSubpassData;
        Ok(ImageType {
            sampled,
            dim,
            is_depth,
            is_arrayed,
            is_multisampled,
            is_storage,
            format,
        })
    }
}
