//! The back end's model of reflection, in the shape that has been promised to users.

use backend::reflection as model;
use midend::interface::{Component, ResourceClass};

use super::{Binding, Class, Element, EntryPoint, Field, Reflection, Scalar, Type, VERSION};

pub fn reflection(model: model::Reflection) -> Reflection {
    Reflection {
        version: VERSION,
        profile: model.profile.to_string(),
        entry_points: model.entry_points.into_iter().map(entry_point).collect(),
        bindings: model.bindings.into_iter().map(binding).collect(),
    }
}

fn entry_point(entry: model::EntryPoint) -> EntryPoint {
    EntryPoint {
        name: entry.name,
        stage: entry.kind.name().into(),
        threads: entry.threads,
        inputs: signature(&entry.signatures.inputs),
        outputs: signature(&entry.signatures.outputs),
        patch: signature(&entry.signatures.patch),
    }
}

fn signature(elements: &[model::Element]) -> Vec<Element> {
    let mut rows = Vec::new();
    for element in elements {
        for (row, &index) in (0..).zip(&element.indices) {
            rows.push(Element {
                semantic: element.semantic.clone(),
                index,
                scalar: scalar(element.number),
                components: element.columns.into(),
                register: element.start.map(|start| start.row.saturating_add(row)),
                first_component: element.start.map_or(0, |start| start.column.into()),
                stream: element.stream,
            });
        }
    }
    rows
}

fn binding(binding: model::Binding) -> Binding {
    let kind = binding.type_name();
    let (contents, size) = match binding.contents {
        model::Contents::Untyped => (None, None),
        model::Contents::Texels { number, count, .. } => {
            (Some(ty(model::Type::Vector { number, len: count })), None)
        }
        model::Contents::Elements { layout, stride } => (layout.map(ty), Some(stride)),
        model::Contents::Constants { layout, size } => (layout.map(structure), Some(size)),
    };
    Binding {
        name: binding.name,
        class: match binding.class {
            ResourceClass::CBuffer => Class::Cbv,
            ResourceClass::Sampler => Class::Sampler,
            ResourceClass::Srv => Class::Srv,
            ResourceClass::Uav => Class::Uav,
        },
        kind,
        space: binding.space,
        register: binding.register,
        count: binding.count,
        has_counter: binding.has_counter,
        contents,
        size,
    }
}

fn ty(layout: model::Type) -> Type {
    match layout {
        model::Type::Scalar(number) => Type::Scalar {
            scalar: scalar(number),
        },
        model::Type::Vector { number, len } => Type::Vector {
            scalar: scalar(number),
            len,
        },
        model::Type::Matrix(matrix) => Type::Matrix {
            scalar: scalar(matrix.number),
            rows: matrix.rows.into(),
            columns: matrix.columns.into(),
            row_major: matrix.row_major,
            stride: matrix.stride(),
        },
        model::Type::Array {
            element,
            len,
            packing,
        } => Type::Array {
            stride: packing.stride(element.size()),
            element: Box::new(ty(*element)),
            len,
        },
        model::Type::Struct(layout) => structure(layout),
    }
}

fn structure(layout: model::Struct) -> Type {
    let field = |field: model::Field| Field {
        name: field.name,
        offset: field.offset,
        ty: ty(field.ty),
    };
    Type::Struct {
        name: layout.name,
        fields: layout.fields.into_iter().map(field).collect(),
        size: layout.size,
    }
}

fn scalar(number: model::Number) -> Scalar {
    use Component::*;
    match number.component {
        Bool => Scalar::Bool,
        I16 if number.is_widened => Scalar::I32,
        U16 if number.is_widened => Scalar::U32,
        F16 | SNormF16 | UNormF16 if number.is_widened => Scalar::F32,
        I16 => Scalar::I16,
        U16 => Scalar::U16,
        F16 | SNormF16 | UNormF16 => Scalar::F16,
        I32 => Scalar::I32,
        U32 | PackedI8 | PackedU8 => Scalar::U32,
        F32 | SNormF32 | UNormF32 => Scalar::F32,
        I64 => Scalar::I64,
        U64 => Scalar::U64,
        F64 | SNormF64 | UNormF64 => Scalar::F64,
    }
}
