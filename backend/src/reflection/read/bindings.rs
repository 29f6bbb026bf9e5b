//! `dx.resources`.

use midend::interface::{Component, ResourceClass, ResourceFlags, ResourceKind};

use super::metadata::Operand;
use super::types::{Types, bare_name};
use super::{Reader, Result};
use crate::bitcode::{Type, TypeId};
use crate::dxil::keys::resource as key;
use crate::reflection::{Binding, Contents, unless_all_ones};

/// The operands that all classes share.
const ID: usize = 0;
const GLOBAL: usize = 1;
const NAME: usize = 2;
const SPACE: usize = 3;
const REGISTER: usize = 4;
const COUNT: usize = 5;

mod srv {
    pub const KIND: usize = 6;
    pub const SAMPLES: usize = 7;
    pub const PROPERTIES: usize = 8;
}

mod uav {
    pub const KIND: usize = 6;
    pub const IS_COHERENT: usize = 7;
    pub const HAS_COUNTER: usize = 8;
    pub const IS_ORDERED: usize = 9;
    pub const PROPERTIES: usize = 10;
}

const CONSTANTS_SIZE: usize = 6;
const SAMPLER_KIND: usize = 6;
/// `DXIL::SamplerKind::Comparison`.
const COMPARISON: u32 = 1;

pub fn read(reader: &Reader) -> Result<Vec<Binding>> {
    use ResourceClass::*;
    let types = Types::new(reader)?;
    let lists = reader.first("dx.resources");
    let mut bindings = Vec::new();
    for class in [CBuffer, Sampler, Srv, Uav] {
        // The lists are in the order of DXIL's numbers for the classes.
        for node in lists.get(class as usize).items()? {
            bindings.push(binding(&types, node, class)?);
        }
    }
    Ok(bindings)
}

fn binding(types: &Types, node: Operand, class: ResourceClass) -> Result<Binding> {
    let Reader { module, budget, .. } = *types.reader;
    budget.spend(size_of::<Binding>())?;
    let pointer = module.type_of(node.get(GLOBAL).value()?, &[]);
    let Type::Pointer { to: mut ty, .. } = module.types[pointer] else {
        return Err(node.damaged());
    };
    let mut dimensions = 0;
    while let Type::Array { element, .. } = module.types[ty] {
        dimensions = super::llvm_layout::deeper(dimensions)?;
        ty = element;
    }

    let mut binding = Binding {
        name: node.get(NAME).text()?,
        class,
        kind: match class {
            ResourceClass::CBuffer => ResourceKind::CBuffer,
            ResourceClass::Sampler => ResourceKind::Sampler,
            ResourceClass::Srv => node.get(srv::KIND).case()?,
            ResourceClass::Uav => node.get(uav::KIND).case()?,
        },
        flags: ResourceFlags::empty(),
        id: node.get(ID).number()?,
        space: unless_all_ones(node.get(SPACE).number()?),
        register: unless_all_ones(node.get(REGISTER).number()?),
        descriptor: None,
        count: unless_all_ones(node.get(COUNT).number()?),
        dimensions,
        has_counter: false,
        format: None,
        contents: Contents::Untyped,
        source_layout: None,
    };
    match class {
        ResourceClass::CBuffer => {
            binding.contents = Contents::Constants {
                layout: types.constants(ty)?,
                size: node.get(CONSTANTS_SIZE).number()?,
            };
        }
        ResourceClass::Sampler => {
            let compares = node.get(SAMPLER_KIND).number::<u32>()? == COMPARISON;
            let flags = &mut binding.flags;
            flags.set(ResourceFlags::COMPARISON_SAMPLER, compares);
        }
        ResourceClass::Srv => {
            let samples = node.get(srv::SAMPLES).number()?;
            binding.format = node.get(srv::PROPERTIES).case_for(key::FORMAT)?;
            binding.contents = view_contents(types, &binding, ty, samples)?;
        }
        ResourceClass::Uav => {
            binding.flags = uav_flags(node, types.symbol(ty))?;
            binding.has_counter = node.get(uav::HAS_COUNTER).flag()?;
            binding.format = node.get(uav::PROPERTIES).case_for(key::FORMAT)?;
            binding.contents = view_contents(types, &binding, ty, 0)?;
        }
    }
    Ok(binding)
}

fn uav_flags(node: Operand, symbol: &str) -> Result<ResourceFlags> {
    let is_coherent = node.get(uav::IS_COHERENT).flag()?;
    let is_ordered = node.get(uav::IS_ORDERED).flag()?;
    let survives_reordering = node
        .get(uav::PROPERTIES)
        .number_for::<u32>(key::REORDER_COHERENT)?
        != 0;
    // Only the name of its type tells these two from other structured buffers.
    let appends = bare_name(symbol).starts_with("AppendStructuredBuffer<");
    let consumes = bare_name(symbol).starts_with("ConsumeStructuredBuffer<");
    let mut flags = ResourceFlags::empty();
    flags.set(ResourceFlags::GLOBALLY_COHERENT, is_coherent);
    flags.set(ResourceFlags::REORDER_COHERENT, survives_reordering);
    flags.set(ResourceFlags::RASTERIZER_ORDERED, is_ordered);
    flags.set(ResourceFlags::APPEND, appends);
    flags.set(ResourceFlags::CONSUME, consumes);
    Ok(flags)
}

/// `ty` is that of the resource: a struct whose first field is an element or a texel.
fn view_contents(types: &Types, view: &Binding, ty: TypeId, samples: u32) -> Result<Contents> {
    Ok(match view.kind {
        ResourceKind::TBuffer => {
            let layout = types.constants(ty)?;
            Contents::Constants {
                size: layout.as_ref().map_or(0, |layout| layout.size),
                layout,
            }
        }
        ResourceKind::StructuredBuffer => Contents::Elements {
            layout: types.element(ty)?,
            stride: types.sizes.of(ty)?.size,
        },
        kind if kind.is_typed() => texels(types, ty, view.format, samples)?,
        _ => Contents::Untyped,
    })
}

fn texels(types: &Types, ty: TypeId, format: Option<Component>, samples: u32) -> Result<Contents> {
    let module = types.reader.module;
    let texel = types.fields(ty).first().copied().unwrap_or(module.i32);
    let scalars = types.sizes.of(texel)?;
    // The format has pairs of words for wide values, and words for booleans.
    let symbol = types.symbol(ty);
    let component = match scalars.first.map(|scalar| &module.types[scalar]) {
        Some(Type::Double) => Component::F64,
        Some(Type::Int(64)) if symbol.contains("<long long") => Component::I64,
        Some(Type::Int(64)) => Component::U64,
        _ if symbol.contains("<bool>") || symbol.contains("<bool,") => Component::Bool,
        _ => format.unwrap_or(Component::U32),
    };
    Ok(Contents::Texels {
        number: types.reader.number(component),
        count: scalars.count,
        is_vector: matches!(module.types[texel], Type::Vector { .. }),
        samples,
    })
}
