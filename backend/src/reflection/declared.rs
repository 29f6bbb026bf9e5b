//! The reflection of a shader that has just been compiled, in the words of its source.

use midend::interface::{self as source, DataType, DataTypeId, Interface};

use super::{
    Attributes, Binding, BitField, Code, Contents, Element, EntryKind, EntryPoint, Field, Matrix,
    Number, Packing, Reflection, Struct, Type, unless_all_ones,
};
use crate::dxil::{self, BySide, Start, Starts};

/// What `interface` declares, in the registers that the back end gave it. It says nothing of code.
pub fn declared(
    interface: &Interface,
    bindings: &[dxil::Binding],
    starts: &[Starts],
) -> Reflection {
    let declarations = Declarations(interface);
    let entries = interface.entries.iter().zip(starts);
    Reflection {
        profile: interface.profile,
        entry_points: entries
            .map(|(entry, starts)| declarations.entry_point(entry, starts))
            .collect(),
        bindings: bindings
            .iter()
            .map(|assigned| declarations.binding(assigned))
            .collect(),
        code: Code::default(),
    }
}

struct Declarations<'a>(&'a Interface);

impl Declarations<'_> {
    fn entry_point(&self, entry: &source::EntryPoint, starts: &Starts) -> EntryPoint {
        EntryPoint {
            name: entry.name.clone(),
            symbol: entry.symbol.clone(),
            kind: EntryKind::Stage(entry.stage()),
            threads: entry.threads(),
            signatures: BySide {
                inputs: self.signature(&entry.inputs, &starts.inputs),
                outputs: self.signature(&entry.outputs, &starts.outputs),
                patch: self.signature(&entry.patch, &starts.patch),
            },
            attributes: Attributes::default(),
        }
    }

    fn signature(&self, elements: &[source::Element], starts: &[Option<Start>]) -> Vec<Element> {
        let mut signature = Vec::new();
        for (element, &start) in elements.iter().zip(starts) {
            signature.push(Element {
                semantic: element.semantic.clone(),
                indices: element.indices.clone(),
                system_value: element.system_value,
                number: self.number(element.component),
                columns: element.columns,
                start,
                stream: element.stream.into(),
                interpolation: element.interpolation,
                used_columns: None,
                indexed_columns: 0,
            });
        }
        signature
    }

    fn binding(&self, assigned: &dxil::Binding) -> Binding {
        let resource = &self.0.resources[assigned.resource];
        Binding {
            name: resource.name.clone(),
            class: resource.ty.class,
            kind: resource.ty.kind,
            flags: resource.ty.flags,
            id: assigned.id,
            space: unless_all_ones(assigned.space),
            register: unless_all_ones(assigned.first),
            count: unless_all_ones(resource.count),
            dimensions: u32::from(resource.count != 1),
            has_counter: assigned.has_counter,
            format: dxil::format(resource.ty),
            contents: self.contents(resource.ty.contents),
        }
    }

    fn contents(&self, contents: source::Contents) -> Contents {
        match contents {
            source::Contents::Untyped | source::Contents::Feedback(_) => Contents::Untyped,
            source::Contents::Texels {
                component,
                count,
                samples,
            } => Contents::Texels {
                number: self.number(component),
                count: count.into(),
                is_vector: count > 1,
                samples,
            },
            source::Contents::Elements { ty, stride } => Contents::Elements {
                layout: Some(self.ty(ty, Packing::Tight)),
                stride,
            },
            source::Contents::Constants { ty, size } => {
                let DataType::Struct(variables) = &self.0.types[ty] else {
                    unreachable!("a constant buffer holds a struct");
                };
                Contents::Constants {
                    layout: Some(self.structure(variables, Packing::Rows)),
                    size,
                }
            }
        }
    }

    fn ty(&self, id: DataTypeId, packing: Packing) -> Type {
        match self.0.types[id] {
            DataType::Scalar(component) => Type::Scalar(self.number(component)),
            DataType::Vector(component, len) => Type::Vector {
                number: self.number(component),
                len: len.into(),
            },
            DataType::Matrix {
                component,
                rows,
                columns,
                row_major,
                ..
            } => Type::Matrix(Matrix {
                number: self.number(component),
                rows,
                columns,
                row_major,
                packing,
            }),
            DataType::Array { element, len, .. } => Type::Array {
                element: Box::new(self.ty(element, packing)),
                len,
                packing,
            },
            DataType::Struct(ref structure) => Type::Struct(self.structure(structure, packing)),
        }
    }

    fn structure(&self, structure: &source::StructType, packing: Packing) -> Struct {
        let bit_field = |bits: &source::BitField| BitField {
            name: bits.name.clone(),
            width: bits.width.into(),
        };
        let field = |field: &source::Field| Field {
            name: field.name.clone(),
            offset: field.offset,
            ty: self.ty(field.ty, packing),
            is_used: None,
            bit_fields: field.bit_fields.iter().map(bit_field).collect(),
        };
        Struct {
            name: structure.name.clone(),
            symbol: String::new(),
            fields: structure.fields.iter().map(field).collect(),
            size: structure.size,
        }
    }

    fn number(&self, component: source::Component) -> Number {
        Number::new(component, self.0.native_16bit)
    }
}
