//! `ID3D12ShaderReflectionType`.

use backend::reflection::{self as model, Field, Number, Struct};
use midend::interface::Component;

use super::descriptions::TypeDescription;
use super::text::{Name, Text};
use super::{count, invalid};
use crate::com::{HResult, Member, NarrowStr, NoBase, Out, Result, Unowned, interface};

pub type TypePtr = Unowned<dyn ID3D12ShaderReflectionType>;

interface! {
    interface ID3D12ShaderReflectionType("e913c351-783d-48ca-a1d1-4f306284ad56"): NoBase {
        fn get_desc(&self, description: Out<TypeDescription>) -> Result;
        fn get_member_type_by_index(&self, index: u32) -> TypePtr;
        fn get_member_type_by_name(&self, name: NarrowStr) -> TypePtr;
        fn get_member_type_name(&self, index: u32) -> Text;
        fn is_equal(&self, other: TypePtr) -> HResult;
        fn get_sub_type(&self) -> TypePtr;
        fn get_base_class(&self) -> TypePtr;
        fn get_num_interfaces(&self) -> u32;
        fn get_interface_by_index(&self, index: u32) -> TypePtr;
        fn is_of_type(&self, other: TypePtr) -> HResult;
        fn implements_interface(&self, base: TypePtr) -> HResult;
    }
}

const S_FALSE: HResult = HResult(1);

/// `D3D_SHADER_VARIABLE_CLASS`.
mod class {
    pub const SCALAR: u32 = 0;
    pub const VECTOR: u32 = 1;
    pub const MATRIX_ROWS: u32 = 2;
    pub const MATRIX_COLUMNS: u32 = 3;
    pub const STRUCT: u32 = 5;
    pub const BIT_FIELD: u32 = 8;
}

pub type TypeObject = Member<dyn ID3D12ShaderReflectionType, Type>;

/// The default is the type of an element whose layout was stripped.
#[derive(Default)]
pub struct Type {
    name: Option<Name>,
    /// Without the name and the number of members.
    description: TypeDescription,
    members: Vec<NamedType>,
}

struct NamedType {
    name: Name,
    ty: TypeObject,
}

impl Type {
    /// An array is the type of its elements, with their number in all dimensions.
    pub fn new(layout: &model::Type) -> Self {
        match *layout {
            model::Type::Scalar(number) if number.component == Component::U32 => {
                Self::numeric(class::SCALAR, number, 1, 1).named("dword")
            }
            model::Type::Scalar(number) => {
                Self::numeric(class::SCALAR, number, 1, 1).named(scalar(number).name)
            }
            model::Type::Vector { number, len } => Self::numeric(class::VECTOR, number, 1, len)
                .named(&format!("{}{len}", scalar(number).name)),
            model::Type::Matrix(matrix) => {
                let model::Matrix { rows, columns, .. } = matrix;
                let class = if matrix.row_major {
                    class::MATRIX_ROWS
                } else {
                    class::MATRIX_COLUMNS
                };
                Self::numeric(class, matrix.number, rows.into(), columns.into())
                    .named(&format!("{}{rows}x{columns}", scalar(matrix.number).name))
            }
            model::Type::Array {
                ref element, len, ..
            } => {
                let element = Self::new(element);
                let elements = element.description.elements.max(1).saturating_mul(len);
                element.with_elements(elements)
            }
            model::Type::Struct(ref structure) => Self::structure(structure),
        }
    }

    pub fn with_elements(mut self, elements: u32) -> Self {
        self.description.elements = elements;
        self
    }

    fn named(mut self, name: &str) -> Self {
        self.name = Some(Name::new(name));
        self
    }

    fn numeric(class: u32, number: Number, rows: u32, columns: u32) -> Self {
        Self {
            description: TypeDescription {
                class,
                component: scalar(number).code,
                rows,
                columns,
                ..TypeDescription::default()
            },
            ..Self::default()
        }
    }

    /// A struct is one row, with a column for each scalar in it.
    fn structure(structure: &Struct) -> Self {
        let mut columns = 0u32;
        let mut members = Vec::new();
        for field in &structure.fields {
            let member = Self::field(field);
            columns = columns.saturating_add(member.scalars());
            members.push(member.into_member(&field.name));
        }
        Self {
            name: Some(Name::new(struct_name(&structure.symbol))),
            description: TypeDescription {
                class: class::STRUCT,
                rows: 1,
                columns,
                ..TypeDescription::default()
            },
            members,
        }
    }

    /// Bit-fields are members of their integer, with their offsets and widths in bits.
    fn field(field: &Field) -> Self {
        let mut ty = Self::new(&field.ty);
        ty.description.offset = field.offset;
        let mut offset = 0;
        for bits in &field.bit_fields {
            let member = Self {
                name: ty.name.clone(),
                description: TypeDescription {
                    class: class::BIT_FIELD,
                    columns: bits.width,
                    offset,
                    ..ty.description
                },
                members: Vec::new(),
            };
            ty.members.push(member.into_member(&bits.name));
            offset = offset.saturating_add(bits.width);
        }
        ty
    }

    fn into_member(self, name: &str) -> NamedType {
        NamedType {
            name: Name::new(name),
            ty: Member::new(self),
        }
    }

    /// DXC counts an empty struct as one scalar where it is an element of an array.
    fn scalars(&self) -> u32 {
        let TypeDescription {
            rows,
            columns,
            elements,
            ..
        } = self.description;
        match elements {
            0 => rows.saturating_mul(columns),
            _ => rows.saturating_mul(columns).max(1).saturating_mul(elements),
        }
    }
}

/// DXC means to drop three prefixes, but drops all leading letters that occur in each:
/// `struct.test` becomes `est`. Callers may have come to expect that.
fn struct_name(mut symbol: &str) -> &str {
    for prefix in ["dx.alignment.legacy.", "hostlayout.", "struct."] {
        symbol = symbol.trim_start_matches(|letter| prefix.contains(letter));
    }
    symbol
}

struct Scalar {
    /// `D3D_SHADER_VARIABLE_TYPE`.
    code: u32,
    name: &'static str,
}

fn scalar(number: Number) -> Scalar {
    use Component::*;
    let (code, name) = match number.component {
        PackedI8 | PackedU8 => (0, ""),
        Bool => (1, "bool"),
        I32 => (2, "int"),
        F32 | SNormF32 | UNormF32 => (3, "float"),
        U32 => (19, "uint"),
        F64 | SNormF64 | UNormF64 => (39, "double"),
        F16 | SNormF16 | UNormF16 if number.is_widened => (54, "min16float"),
        I16 if number.is_widened => (56, "min16int"),
        U16 if number.is_widened => (57, "min16uint"),
        I16 => (58, "int16_t"),
        U16 => (59, "uint16_t"),
        F16 | SNormF16 | UNormF16 => (60, "float16_t"),
        I64 => (61, "int64_t"),
        U64 => (62, "uint64_t"),
    };
    Scalar { code, name }
}

/// The methods from `is_equal` on are for the classes and interfaces of model 5, which DXIL lacks.
impl ID3D12ShaderReflectionType for Type {
    fn get_desc(&self, description: Out<TypeDescription>) -> Result {
        description.set(TypeDescription {
            name: self.name.as_ref().map_or(Text::NULL, Name::text),
            members: count(&self.members),
            ..self.description
        })
    }

    fn get_member_type_by_index(&self, index: u32) -> TypePtr {
        let member = self.members.get(index as usize);
        member.map_or(invalid::TYPE.pointer(), |member| member.ty.pointer())
    }

    /// Unlike all other searches, DXC's gives null for an unknown name.
    fn get_member_type_by_name(&self, name: NarrowStr) -> TypePtr {
        let Some(name) = name.text() else {
            return TypePtr::NULL;
        };
        let member = self.members.iter().find(|member| member.name.is(&name));
        member.map_or(TypePtr::NULL, |member| member.ty.pointer())
    }

    fn get_member_type_name(&self, index: u32) -> Text {
        let member = self.members.get(index as usize);
        member.map_or(Text::NULL, |member| member.name.text())
    }

    fn is_equal(&self, _other: TypePtr) -> HResult {
        S_FALSE
    }

    fn get_sub_type(&self) -> TypePtr {
        TypePtr::NULL
    }

    fn get_base_class(&self) -> TypePtr {
        TypePtr::NULL
    }

    fn get_num_interfaces(&self) -> u32 {
        0
    }

    fn get_interface_by_index(&self, _index: u32) -> TypePtr {
        TypePtr::NULL
    }

    fn is_of_type(&self, _other: TypePtr) -> HResult {
        S_FALSE
    }

    fn implements_interface(&self, _base: TypePtr) -> HResult {
        S_FALSE
    }
}
