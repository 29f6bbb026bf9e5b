//! `dx.entryPoints`.

use midend::interface::Stage;

use super::metadata::Operand;
use super::{Reader, Result};
use crate::bitcode::Value;
use crate::dxil::keys::{element as element_key, entry as key};
use crate::dxil::{BySide, Flags, Start, unmangled};
use crate::reflection::{Attributes, Element, EntryKind, EntryPoint, unless_all_ones};

/// The operands of an entry point.
mod entry {
    pub const FUNCTION: usize = 0;
    pub const NAME: usize = 1;
    pub const SIGNATURES: usize = 2;
    pub const PROPERTIES: usize = 4;
}

/// The operands of an element of a signature.
mod element {
    pub const SEMANTIC: usize = 1;
    pub const COMPONENT: usize = 2;
    pub const SYSTEM_VALUE: usize = 3;
    pub const INDICES: usize = 4;
    pub const INTERPOLATION: usize = 5;
    pub const COLUMNS: usize = 7;
    pub const START_ROW: usize = 8;
    pub const START_COLUMN: usize = 9;
    pub const PROPERTIES: usize = 10;
}

pub fn flags(entry: Operand) -> Result<Flags> {
    if entry.is_null() {
        return Err(entry.damaged());
    }
    let bits = entry.get(entry::PROPERTIES).number_for(key::FLAGS)?;
    Ok(Flags::from_bits_retain(bits))
}

pub fn read(reader: &Reader) -> Result<Vec<EntryPoint>> {
    let stage = reader.profile.stage;
    if stage != Stage::Library {
        let only = reader.first("dx.entryPoints");
        return Ok(vec![entry_point(reader, only, EntryKind::Stage(stage))?]);
    }
    let mut entry_points = Vec::new();
    // The first stands for the library itself.
    for node in reader.named("dx.entryPoints").skip(1) {
        let stage = node.get(entry::PROPERTIES).property(key::STAGE)?;
        let stage = stage.ok_or(node.damaged())?;
        let kind = match stage.number()? {
            EntryKind::NODE_NUMBER => EntryKind::Node,
            _ => EntryKind::Stage(stage.case()?),
        };
        entry_points.push(entry_point(reader, node, kind)?);
    }
    Ok(entry_points)
}

fn entry_point(reader: &Reader, node: Operand, kind: EntryKind) -> Result<EntryPoint> {
    reader.budget.spend(size_of::<EntryPoint>())?;
    let name = node.get(entry::NAME).text()?;
    // A hull shader that only passes its patch on has no function.
    let symbol = match node.get(entry::FUNCTION).value() {
        Ok(Value::Function(function)) => &reader.module.functions[function].name,
        _ => &name,
    };
    let signatures = node.get(entry::SIGNATURES);
    Ok(EntryPoint {
        name: unmangled(&name).to_owned(),
        symbol: reader.budget.copy(symbol)?,
        kind,
        threads: threads(node.get(entry::PROPERTIES))?,
        signatures: BySide {
            inputs: signature(reader, signatures.get(0))?,
            outputs: signature(reader, signatures.get(1))?,
            patch: signature(reader, signatures.get(2))?,
        },
        attributes: attributes(node)?,
    })
}

fn threads(properties: Operand) -> Result<Option<[u32; 3]>> {
    let mesh = properties.property(key::MESH)?;
    let amplification = properties.property(key::AMPLIFICATION)?;
    let sizes = match mesh.or(amplification) {
        Some(state) => Some(state.get(0)),
        None => properties.property(key::THREADS)?,
    };
    sizes.map(Operand::numbers).transpose()
}

fn attributes(node: Operand) -> Result<Attributes> {
    let properties = node.get(entry::PROPERTIES);
    let mut attributes = Attributes {
        early_depth_stencil: flags(node)?.contains(Flags::EARLY_DEPTH_STENCIL),
        ..Attributes::default()
    };
    if let Some(geometry) = properties.property(key::GEOMETRY)? {
        let [primitive, max_vertices, _streams, topology, instances] = geometry.numbers()?;
        attributes.input_primitive = primitive;
        attributes.max_vertices = max_vertices;
        attributes.output_topology = topology;
        attributes.instances = instances;
    }
    if let Some(domain) = properties.property(key::DOMAIN)? {
        attributes.domain = Some(domain.get(0).case()?);
        attributes.input_control_points = domain.get(1).number()?;
    }
    if let Some(hull) = properties.property(key::HULL)? {
        attributes.input_control_points = hull.get(1).number()?;
        attributes.output_control_points = hull.get(2).number()?;
        attributes.domain = Some(hull.get(3).case()?);
        attributes.partitioning = hull.get(4).number()?;
        attributes.tessellator_output = hull.get(5).number()?;
    }
    Ok(attributes)
}

fn signature(reader: &Reader, list: Operand) -> Result<Vec<Element>> {
    list.items()?.map(|node| element(reader, node)).collect()
}

fn element(reader: &Reader, node: Operand) -> Result<Element> {
    const COLUMNS: u8 = 4;
    let semantic = node.get(element::SEMANTIC).text()?;
    let indices = node.get(element::INDICES).items()?.map(Operand::number);
    let indices = indices.collect::<Result<Vec<u32>>>()?;
    // Views repeat the name for each row.
    let names = semantic.len().saturating_mul(indices.len());
    reader.budget.spend(names)?;

    let columns = node.get(element::COLUMNS).number()?;
    let start = match unless_all_ones(node.get(element::START_ROW).number()?) {
        Some(row) => Some(Start {
            row,
            column: node.get(element::START_COLUMN).number()?,
        }),
        None => None,
    };
    if columns > COLUMNS || start.is_some_and(|start| start.column >= COLUMNS) {
        return Err(node.damaged());
    }
    let properties = node.get(element::PROPERTIES);
    let used_columns = properties.number_for(element_key::USED_COLUMNS)?;
    Ok(Element {
        semantic,
        indices,
        system_value: node.get(element::SYSTEM_VALUE).case()?,
        number: reader.number(node.get(element::COMPONENT).case()?),
        columns,
        start,
        locations: None,
        stream: properties.number_for(element_key::STREAM)?,
        interpolation: node.get(element::INTERPOLATION).case()?,
        used_columns: reader.records_use.then_some(used_columns),
        indexed_columns: properties.number_for(element_key::INDEXED_COLUMNS)?,
    })
}
