//! The reflection of a shader that has just been compiled, in the words of its source.

use midend::interface::{self as source, DataType, DataTypeId, Interface};

use super::{
    Attributes, Binding, BitField, Code, Contents, Element, EntryKind, EntryPoint, Field, Matrix,
    Number, Packing, Reflection, Struct, Type, WgpuBinding, unless_all_ones, wgpu,
};
use crate::dxil::{self, BySide, Start, Starts};

/// What `interface` declares, in the registers that the back end gave it. It says nothing of code.
pub fn declared(
    interface: &Interface,
    bindings: &[dxil::Binding],
    starts: &[Starts],
) -> Reflection {
    let declarations = Declarations {
        interface,
        has_stand_ins: false,
        native_16bit: interface.native_16bit,
    };
    let entries = interface.entries.iter().zip(starts);
    Reflection {
        profile: interface.profile,
        entry_points: entries
            .map(|(entry, starts)| declarations.packed_entry_point(entry, starts))
            .collect(),
        bindings: bindings
            .iter()
            .map(|assigned| declarations.binding(assigned))
            .collect(),
        code: Code::default(),
        vulkan: None,
        wgpu: declarations.wgpu(),
    }
}

pub(super) struct Declarations<'a> {
    pub interface: &'a Interface,
    /// Whether a field that holds only resources is listed as an empty struct, as it is for Vulkan.
    pub has_stand_ins: bool,
    /// Whether a 16-bit component takes 16 bits.
    pub native_16bit: bool,
}

impl Declarations<'_> {
    fn packed_entry_point(&self, entry: &source::EntryPoint, starts: &Starts) -> EntryPoint {
        let signature = |elements: &[source::Element], starts: &[Option<Start>]| {
            let packed = |(element, &start)| Element {
                start,
                ..self.element(element)
            };
            elements.iter().zip(starts).map(packed).collect()
        };
        let signatures = BySide {
            inputs: signature(&entry.inputs, &starts.inputs),
            outputs: signature(&entry.outputs, &starts.outputs),
            patch: signature(&entry.patch, &starts.patch),
        };
        Self::entry_point(entry, signatures)
    }

    pub fn entry_point(entry: &source::EntryPoint, signatures: BySide<Vec<Element>>) -> EntryPoint {
        EntryPoint {
            name: entry.name.clone(),
            symbol: entry.symbol.clone(),
            kind: EntryKind::Stage(entry.stage()),
            threads: entry.threads(),
            signatures,
            attributes: Attributes::default(),
        }
    }

    /// All but its place.
    pub fn element(&self, element: &source::Element) -> Element {
        Element {
            semantic: element.semantic.clone(),
            indices: element.indices.clone(),
            system_value: element.system_value,
            number: self.number(element.component),
            columns: element.columns,
            start: None,
            locations: None,
            stream: element.stream.into(),
            interpolation: element.interpolation,
            used_columns: None,
            indexed_columns: 0,
        }
    }

    fn binding(&self, assigned: &dxil::Binding) -> Binding {
        let resource = &self.interface.resources[assigned.resource];
        let mut binding = Binding {
            id: assigned.id,
            space: unless_all_ones(assigned.space),
            register: unless_all_ones(assigned.first),
            has_counter: assigned.has_counter,
            format: dxil::format(resource.ty),
            ..self.resource(resource)
        };
        // A structured buffer keeps its type, though wgpu binds it as a raw one.
        if let Some(wgpu) = &self.interface.wgpu
            && let Some(declared) = wgpu.resources.get(assigned.resource)
        {
            binding.kind = declared.ty.kind;
            binding.contents = self.contents(declared.ty.contents);
        }
        binding
    }

    pub fn wgpu(&self) -> Option<Vec<WgpuBinding>> {
        let layout = self.interface.wgpu.as_ref()?;
        Some(wgpu::bindings(self.interface, layout))
    }

    /// All but what a back end decides.
    pub fn resource(&self, resource: &source::Resource) -> Binding {
        let exact = Declarations {
            native_16bit: true,
            ..*self
        };
        Binding {
            name: resource.name.clone(),
            class: resource.ty.class,
            kind: resource.ty.kind,
            flags: resource.ty.flags,
            id: 0,
            space: None,
            register: None,
            descriptor: None,
            count: unless_all_ones(resource.count),
            dimensions: u32::from(resource.count != 1),
            has_counter: false,
            format: None,
            contents: self.contents(resource.ty.contents),
            source_layout: resource
                .source_layout
                .map(|ty| exact.ty(ty, Packing::Tight)),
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
                let DataType::Struct(variables) = &self.interface.types[ty] else {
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
        match self.interface.types[id] {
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
                stride,
            } => Type::Matrix(Matrix {
                number: self.number(component),
                rows,
                columns,
                row_major,
                packing: stride.map_or(packing, Packing::Stride),
            }),
            DataType::Array {
                element,
                len,
                stride,
            } => Type::Array {
                element: Box::new(self.ty(element, packing)),
                len,
                packing: stride.map_or(packing, Packing::Stride),
            },
            DataType::Struct(ref structure) => Type::Struct(self.structure(structure, packing)),
        }
    }

    pub fn structure(&self, structure: &source::StructType, packing: Packing) -> Struct {
        let bit_field = |bits: &source::BitField| BitField {
            name: bits.name.clone(),
            width: bits.width.into(),
            is_signed: bits.component.is_signed(),
        };
        let field = |field: &source::Field| Field {
            name: field.name.clone(),
            offset: field.offset,
            ty: self.ty(field.ty, packing),
            is_used: None,
            bit_fields: field.bit_fields.iter().map(bit_field).collect(),
        };

        let is_stand_in = |field: &source::Field| {
            let ty = &self.interface.types[field.ty];
            self.has_stand_ins && matches!(ty, DataType::Struct(inner) if inner.has_resources)
        };
        let fields = structure.fields.iter().filter(|field| !is_stand_in(field));
        Struct {
            name: structure.name.clone(),
            symbol: String::new(),
            fields: fields.map(field).collect(),
            size: structure.size,
        }
    }

    pub fn number(&self, component: source::Component) -> Number {
        Number::new(component, self.native_16bit)
    }
}
