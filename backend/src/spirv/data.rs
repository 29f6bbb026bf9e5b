//! The types of buffers and records.

use midend::entity::Table;
use midend::interface::{Component, DataType, DataTypeId, Field, Interface, StructType};
use midend::ir::Type;
use rspirv::spirv::{Decoration, Op as Spv};

use super::writer::{Id, Scalar, Writer};

/// From the specification's "Universal Limits".
const MAX_MEMBERS: usize = 16_383;
const MAX_STRUCT_DEPTH: u32 = 255;

/// Who reads a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// The application, so it has offsets and no booleans.
    Application,
    /// Other shaders.
    Shaders,
}

#[derive(Clone, Copy)]
pub struct Declared {
    pub id: Id,
    pub has_16_bits: bool,
    /// How deeply structs nest in it.
    depth: u32,
}

pub struct DataTypes<'a> {
    interface: &'a Interface,
    /// The front end describes a type anew for each audience.
    declared: Table<DataTypeId, Option<Declared>>,
}

impl<'a> DataTypes<'a> {
    pub fn new(interface: &'a Interface) -> Self {
        Self {
            interface,
            declared: Table::filled(interface.types.len(), None),
        }
    }

    pub fn scalar(&self, component: Component, audience: Audience) -> Scalar {
        let ty = match component.storage() {
            _ if component == Component::Bool && audience == Audience::Shaders => Type::I1,
            Type::I16 if self.is_relaxed(component) => Type::I32,
            Type::F16 if self.is_relaxed(component) => Type::F32,
            ty => ty,
        };
        Scalar {
            ty,
            is_signed: component.is_signed(),
        }
    }

    /// Whether it is a minimum precision, which has 32 bits here.
    pub fn is_relaxed(&self, component: Component) -> bool {
        component.storage().bits() == 16 && !self.interface.native_16bit
    }

    /// Which member of SPIR-V's struct a field is. One that holds only resources is none.
    pub fn member_index(&self, described: &StructType, field: usize) -> u32 {
        let earlier = described.fields[..field].iter();
        earlier.filter(|field| self.is_member(field)).count() as u32
    }

    fn is_member(&self, field: &Field) -> bool {
        !matches!(&self.interface.types[field.ty], DataType::Struct(inner) if inner.has_resources)
    }

    pub fn declare(&mut self, w: &mut Writer, ty: DataTypeId, audience: Audience) -> Declared {
        if let Some(known) = self.declared[ty] {
            return known;
        }
        let number = |w: &mut Writer, component, len: u8| {
            let scalar = self.scalar(component, audience);
            Declared {
                id: w.vector_type(scalar, len.into()),
                has_16_bits: scalar.ty.bits() == 16,
                depth: 0,
            }
        };
        let declared = match self.interface.types[ty] {
            DataType::Scalar(component) => number(w, component, 1),
            DataType::Vector(component, len) => number(w, component, len),
            DataType::Matrix {
                component,
                rows,
                columns,
                ..
            } => {
                let row = number(w, component, columns);
                let id = w.ty(Spv::TypeMatrix, &[row.id, rows.into()]);
                Declared { id, ..row }
            }
            DataType::Array {
                element,
                len,
                stride,
            } => {
                let element = self.declare(w, element, audience);
                let id = match stride {
                    Some(stride) => {
                        let len = w.uint(len);
                        let id = w.new_type(Spv::TypeArray, &[element.id, len]);
                        w.decorate(id, Decoration::ArrayStride, &[stride]);
                        id
                    }
                    None => w.array_type(element.id, len),
                };
                Declared { id, ..element }
            }
            DataType::Struct(ref described) => {
                self.declare_struct(w, described, &described.name, audience)
            }
        };
        self.declared[ty] = Some(declared);
        declared
    }

    /// A struct that no other type is the same as.
    pub fn declare_struct(
        &mut self,
        w: &mut Writer,
        described: &StructType,
        name: &str,
        audience: Audience,
    ) -> Declared {
        let fields = described
            .fields
            .iter()
            .filter(|field| self.is_member(field));
        let fields: Vec<&Field> = fields.collect();
        let mut members = Vec::with_capacity(fields.len());
        let mut has_16_bits = false;
        let mut depth = 1;
        for field in &fields {
            let member = self.declare(w, field.ty, audience);
            members.push(member.id);
            has_16_bits |= member.has_16_bits;
            depth = depth.max(member.depth + 1);
        }
        if members.len() > MAX_MEMBERS || depth > MAX_STRUCT_DEPTH {
            w.refuse(format!(
                "'{name}' is past SPIR-V's limits of {MAX_MEMBERS} members \
                 and {MAX_STRUCT_DEPTH} nested structs"
            ));
        }
        let id = w.new_type(Spv::TypeStruct, &members);
        w.name(id, name);
        for (field, member) in fields.into_iter().zip(0..) {
            let name = field
                .bit_fields
                .first()
                .map_or(&field.name, |bits| &bits.name);
            if !name.is_empty() {
                w.name_member(id, member, name);
            }
            if audience == Audience::Application {
                w.decorate_member(id, member, Decoration::Offset, &[field.offset]);
            }
            self.decorate_member(w, id, member, field.ty);
        }
        Declared {
            id,
            has_16_bits,
            depth,
        }
    }

    /// Says how the numbers in a member of type `ty` are stored.
    pub fn decorate_member(&self, w: &mut Writer, id: Id, member: u32, mut ty: DataTypeId) {
        let types = &self.interface.types;
        while let DataType::Array { element, .. } = types[ty] {
            ty = element;
        }
        if let DataType::Matrix {
            row_major,
            stride: Some(stride),
            ..
        } = types[ty]
        {
            // HLSL's rows are SPIR-V's columns.
            let order = if row_major {
                Decoration::ColMajor
            } else {
                Decoration::RowMajor
            };
            w.decorate_member(id, member, Decoration::MatrixStride, &[stride]);
            w.decorate_member(id, member, order, &[]);
        }
        if let DataType::Scalar(component)
        | DataType::Vector(component, _)
        | DataType::Matrix { component, .. } = types[ty]
            && self.is_relaxed(component)
        {
            w.decorate_member(id, member, Decoration::RelaxedPrecision, &[]);
        }
    }

    /// What DXC calls a type within the name of a structured buffer's.
    pub fn name(&self, ty: DataTypeId) -> String {
        let scalar_name = |component| match self.scalar(component, Audience::Shaders) {
            Scalar { ty: Type::I1, .. } => "bool",
            Scalar {
                ty: Type::I16,
                is_signed: true,
            } => "short",
            Scalar { ty: Type::I16, .. } => "ushort",
            Scalar {
                ty: Type::I32,
                is_signed: true,
            } => "int",
            Scalar { ty: Type::I32, .. } => "uint",
            Scalar {
                ty: Type::I64,
                is_signed: true,
            } => "long",
            Scalar { ty: Type::I64, .. } => "ulong",
            Scalar { ty, .. } => ty.name(),
        };
        match self.interface.types[ty] {
            DataType::Scalar(component) => scalar_name(component).to_owned(),
            DataType::Vector(component, len) => format!("v{len}{}", scalar_name(component)),
            DataType::Matrix {
                component,
                rows,
                columns,
                ..
            } => {
                format!("mat{rows}v{columns}{}", scalar_name(component))
            }
            DataType::Array { .. } => String::new(),
            DataType::Struct(ref described) => described.name.clone(),
        }
    }
}
