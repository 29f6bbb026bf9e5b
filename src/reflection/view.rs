//! The back end's model of reflection, in the shape that has been promised to users.

use backend::reflection as model;
use backend::spirv::Heaps;
use midend::interface::{Component, ResourceClass, ResourceKind, Supply};

use super::{
    Binding, BitField, Block, Class, Descriptor, DescriptorType, Element, EntryPoint, Field, Heap,
    HeapKind, Reflection, Scalar, SpecializationConstant, Type, VERSION, wgpu,
};
use crate::Target;

pub fn reflection(model: model::Reflection) -> Reflection {
    let target = match model.vulkan {
        Some(_) => Target::Spirv,
        None => Target::Dxil,
    };
    let vulkan = model.vulkan.unwrap_or_default();
    let entries = model.entry_points.into_iter();
    Reflection {
        version: VERSION,
        target,
        profile: model.profile.to_string(),
        entry_points: entries.map(|entry| entry_point(entry, target)).collect(),
        bindings: model.bindings.into_iter().map(binding).collect(),
        push_constants: vulkan.push_constants.into_iter().map(block).collect(),
        shader_records: vulkan.shader_records.into_iter().map(block).collect(),
        specialization_constants: vulkan.spec_constants.into_iter().map(constant).collect(),
        heaps: heaps(vulkan.heaps),
        wgpu: model.wgpu.map(wgpu::layout),
    }
}

fn entry_point(entry: model::EntryPoint, target: Target) -> EntryPoint {
    EntryPoint {
        name: entry.name,
        symbol: (target == Target::Spirv).then_some(entry.symbol),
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
                location: element
                    .locations
                    .map(|at| at.first.saturating_add(row * at.per_row)),
                first_component: element.start.map_or(0, |start| start.column.into()),
                stream: element.stream,
            });
        }
    }
    rows
}

fn binding(binding: model::Binding) -> Binding {
    let descriptor = binding.descriptor.map(|at| descriptor(&binding, at));
    let kind = match descriptor.map(|descriptor| descriptor.ty) {
        Some(DescriptorType::InputAttachment) if binding.kind.is_multisampled() => {
            "SubpassInputMS".into()
        }
        Some(DescriptorType::InputAttachment) => "SubpassInput".into(),
        _ => binding.type_name(),
    };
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
        descriptor,
        count: binding.count,
        has_counter: binding.has_counter,
        contents,
        size,
        source_layout: binding.source_layout.map(ty),
    }
}

fn descriptor(binding: &model::Binding, descriptor: model::Descriptor) -> Descriptor {
    use ResourceKind::*;
    let is_writable = binding.class == ResourceClass::Uav;
    let ty = match binding.kind {
        _ if matches!(descriptor.supply, Supply::Attachment(_)) => DescriptorType::InputAttachment,
        Sampler => DescriptorType::Sampler,
        CBuffer => DescriptorType::UniformBuffer,
        RawBuffer | StructuredBuffer | TBuffer => DescriptorType::StorageBuffer,
        AccelerationStructure => DescriptorType::AccelerationStructure,
        TypedBuffer if is_writable => DescriptorType::StorageTexelBuffer,
        TypedBuffer => DescriptorType::UniformTexelBuffer,
        _ if is_writable => DescriptorType::StorageImage,
        _ if descriptor.is_combined => DescriptorType::CombinedImageSampler,
        _ => DescriptorType::SampledImage,
    };
    Descriptor {
        set: descriptor.slot.set,
        binding: descriptor.slot.binding,
        ty,
        counter_binding: descriptor.counter,
        attachment: match descriptor.supply {
            Supply::Attachment(index) => index,
            _ => None,
        },
    }
}

fn block(block: model::Block) -> Block {
    Block {
        name: block.name,
        contents: structure(block.layout),
    }
}

fn constant(constant: model::SpecConstant) -> SpecializationConstant {
    SpecializationConstant {
        name: constant.name,
        id: constant.id,
        scalar: scalar(constant.number),
        default_bits: constant.default_bits,
    }
}

fn heaps(slots: Heaps) -> Vec<Heap> {
    let all = [
        (HeapKind::Resources, slots.resources),
        (HeapKind::Samplers, slots.samplers),
        (HeapKind::Counters, slots.counters),
    ];
    let used = all.into_iter().filter_map(|(kind, slot)| {
        slot.map(|slot| Heap {
            kind,
            set: slot.set,
            binding: slot.binding,
        })
    });
    used.collect()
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
        bit_fields: bit_fields(field.bit_fields),
    };
    Type::Struct {
        name: layout.name,
        fields: layout.fields.into_iter().map(field).collect(),
        size: layout.size,
    }
}

/// One without a name only takes up bits.
fn bit_fields(all: Vec<model::BitField>) -> Vec<BitField> {
    let mut named = Vec::new();
    let mut first_bit = 0u32;
    for bits in all {
        if !bits.name.is_empty() {
            named.push(BitField {
                name: bits.name,
                first_bit,
                width: bits.width,
                is_signed: bits.is_signed,
            });
        }
        first_bit = first_bit.saturating_add(bits.width);
    }
    named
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
