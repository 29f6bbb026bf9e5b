//! The types of buffers and records.

use super::extent::Extent;
use midend::entity::Table;
use midend::interface::{Component, DataType, DataTypeId, Field, Interface, StructType};
use midend::ir::{Module, Type};
use midend::target::PathLayouts;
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
    extent: Extent,
    /// Whether it is a matrix, or arrays of one, that has been declared as an array of its rows.
    is_cut: bool,
}

pub struct DataTypes<'a> {
    interface: &'a Interface,
    /// The front end describes a type anew for each audience.
    declared: Table<DataTypeId, Option<Declared>>,
    forbids_straddling: bool,
}

impl<'a> DataTypes<'a> {
    pub fn new(module: &'a Module) -> Self {
        let interface = &module.interface;
        Self {
            forbids_straddling: module.target.paths == Some(PathLayouts::Relaxed),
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
        let declared = self.declare_anew(w, ty, audience, false);
        self.declared[ty] = Some(declared);
        declared
    }

    /// Direct3D puts the next member in the padding of a matrix's last row, which `spirv-val`
    /// counts as part of a matrix but not of an array. The same paths lead into both, so a type
    /// that `is_crowded` ends in an array.
    fn declare_anew(
        &mut self,
        w: &mut Writer,
        ty: DataTypeId,
        audience: Audience,
        is_crowded: bool,
    ) -> Declared {
        match self.interface.types[ty] {
            DataType::Scalar(component) => self.declare_vector(w, component, 1, audience),
            DataType::Vector(component, len) => self.declare_vector(w, component, len, audience),
            DataType::Matrix {
                component,
                rows,
                columns,
                row_major,
                stride,
            } => {
                let row = self.declare_vector(w, component, columns, audience);
                if is_crowded && row_major {
                    return Declared {
                        is_cut: true,
                        ..array(w, row, rows.into(), stride)
                    };
                }
                let [rows, columns] = [rows, columns].map(u32::from);
                let stride = stride.unwrap_or(0);
                let size = if row_major {
                    rows * stride
                } else {
                    (columns - 1) * stride + rows * row.extent.size / columns
                };
                Declared {
                    id: w.ty(Spv::TypeMatrix, &[row.id, rows]),
                    extent: Extent::of_matrix(size),
                    ..row
                }
            }
            DataType::Array {
                element,
                len,
                stride,
            } => {
                let element = if is_crowded {
                    self.declare_anew(w, element, audience, true)
                } else {
                    self.declare(w, element, audience)
                };
                array(w, element, len, stride)
            }
            DataType::Struct(ref described) => {
                self.declare_struct(w, described, &described.name, audience, is_crowded)
            }
        }
    }

    fn declare_vector(
        &self,
        w: &mut Writer,
        component: Component,
        len: u16,
        audience: Audience,
    ) -> Declared {
        let scalar = self.scalar(component, audience);
        Declared {
            id: w.vector_type(scalar, len.into()),
            has_16_bits: scalar.ty.bits() == 16,
            depth: 0,
            extent: Extent::of_vector(scalar.ty.bytes() * u32::from(len)),
            is_cut: false,
        }
    }

    /// The struct of a buffer of constants, which no other type is the same as.
    pub fn declare_block(&mut self, w: &mut Writer, described: &StructType) -> Declared {
        let name = format!("type.{}", described.name);
        let block = self.declare_struct(w, described, &name, Audience::Application, false);
        self.check_start(w, block);
        block
    }

    /// The type that a buffer holds one or more of.
    pub fn declare_element(&mut self, w: &mut Writer, ty: DataTypeId) -> Declared {
        let element = self.declare(w, ty, Audience::Application);
        self.check_start(w, element);
        element
    }

    /// DXC relaxes a vector by its offset in its own struct, wherever that struct comes to lie.
    fn check_start(&self, w: &mut Writer, outermost: Declared) {
        if self.forbids_straddling && outermost.extent.straddles() {
            w.refuse(
                "a vector of a nested struct would cross a boundary of 16 bytes in this \
 buffer; pad that struct, or use -fvk-use-gl-layout or -fvk-use-scalar-layout",
            );
        }
    }

    fn declare_struct(
        &mut self,
        w: &mut Writer,
        described: &StructType,
        name: &str,
        audience: Audience,
        is_crowded: bool,
    ) -> Declared {
        let fields = described
            .fields
            .iter()
            .filter(|field| self.is_member(field));
        let fields: Vec<&Field> = fields.collect();
        let mut starts: Vec<u32> = fields.iter().map(|field| field.offset).collect();
        starts.sort_unstable();
        let mut members = Vec::with_capacity(fields.len());
        let mut whole = Declared {
            id: 0,
            has_16_bits: false,
            depth: 1,
            extent: Extent::default(),
            is_cut: false,
        };
        for field in &fields {
            let mut member = self.declare(w, field.ty, audience);
            let next = starts.get(starts.partition_point(|&start| start <= field.offset));
            if next.map_or(is_crowded, |next| next - field.offset < member.extent.size)
                && audience == Audience::Application
            {
                member = self.declare_anew(w, field.ty, audience, true);
            }
            whole.has_16_bits |= member.has_16_bits;
            whole.depth = whole.depth.max(member.depth + 1);
            whole.extent.include(member.extent, field.offset);
            members.push(member);
        }
        if members.len() > MAX_MEMBERS || whole.depth > MAX_STRUCT_DEPTH {
            w.refuse(format!(
                "'{name}' is past SPIR-V's limits of {MAX_MEMBERS} members \
 and {MAX_STRUCT_DEPTH} nested structs"
            ));
        }

        let ids: Vec<Id> = members.iter().map(|member| member.id).collect();
        let id = w.new_type(Spv::TypeStruct, &ids);
        w.name(id, name);
        for ((field, member), index) in fields.into_iter().zip(members).zip(0..) {
            let name = field
                .bit_fields
                .first()
                .map_or(&field.name, |bits| &bits.name);
            if !name.is_empty() {
                w.name_member(id, index, name);
            }
            if audience == Audience::Application {
                w.decorate_member(id, index, Decoration::Offset, &[field.offset]);
            }
            if !member.is_cut {
                self.decorate_member(w, id, index, field.ty);
            }
        }
        Declared { id, ..whole }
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
        let scalar_name = |component| match (component, self.is_relaxed(component)) {
            (Component::Bool, _) => "bool",
            (Component::I16, true) => "min16int",
            (Component::U16, true) => "min16uint",
            (_, true) => "min16float",
            (Component::I16, _) => "short",
            (Component::U16, _) => "ushort",
            (Component::I32, _) => "int",
            (Component::U32 | Component::PackedI8 | Component::PackedU8, _) => "uint",
            (Component::I64, _) => "int64",
            (Component::U64, _) => "uint64",
            _ => component.storage().name(),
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

fn array(w: &mut Writer, element: Declared, len: u32, stride: Option<u32>) -> Declared {
    let Some(stride) = stride else {
        return Declared {
            id: w.array_type(element.id, len),
            ..element
        };
    };
    let len_id = w.uint(len);
    let id = w.new_type(Spv::TypeArray, &[element.id, len_id]);
    w.decorate(id, Decoration::ArrayStride, &[stride]);
    Declared {
        id,
        extent: element.extent.repeated(len, stride),
        ..element
    }
}
