//! The `RDAT` part: a library's resources, functions and subobjects, as tables.
//!
//! The validator builds this part again and compares the bytes, so even the order of strings is
//! fixed.

use std::hash::Hash;

use midend::interface::{
    Profile, Properties, Resource, ResourceFlags, RootSignature, Stage, Subobject, SubobjectKind,
};
use midend::ir::FuncId;
use rustc_hash::FxHashMap;
use zerocopy::little_endian::U32;
use zerocopy::{Immutable, IntoBytes};

use super::stage_tables::{StageTables, signature_flags};
use crate::container::records::runtime_data::{self as records, NONE, Section, ShaderFlags};
use crate::container::records::union_of;
use crate::container::{Bytes, size};
use crate::dxil::emit::{Emitted, Emitter};
use crate::dxil::flags::Flags;
use crate::dxil::needs::Needs;
use crate::dxil::stages::Stages;
use crate::dxil::{Binding, Entry, Program, unmangled};

/// Bytes in which each distinct item is stored once.
#[derive(Default)]
struct Pool<K> {
    bytes: Vec<u8>,
    offsets: FxHashMap<K, u32>,
}

impl<K: Hash + Eq> Pool<K> {
    fn add(&mut self, key: K, write: impl FnOnce(&K, &mut Vec<u8>)) -> u32 {
        *self.offsets.entry(key).or_insert_with_key(|key| {
            let offset = self.bytes.len() as u32;
            write(key, &mut self.bytes);
            offset
        })
    }
}

#[derive(Default)]
pub(super) struct Pools<'a> {
    strings: Pool<&'a str>,
    lists: Pool<Vec<u32>>,
    blobs: Pool<Vec<u8>>,
}

impl<'a> Pools<'a> {
    pub(super) fn string(&mut self, text: &'a str) -> U32 {
        self.strings
            .add(text, |text, bytes| _ = bytes.string(text))
            .into()
    }

    pub(super) fn list(&mut self, items: Vec<u32>) -> U32 {
        let offset = self.lists.add(items, |items, bytes| {
            bytes.record(&size(items.len()));
            bytes.words(items.iter().copied());
        });
        (offset / 4).into()
    }

    fn optional_list(&mut self, items: Vec<u32>) -> U32 {
        if items.is_empty() {
            NONE.into()
        } else {
            self.list(items)
        }
    }

    fn root_signature(
        &mut self,
        signature: &RootSignature,
        extra_flags: u32,
    ) -> records::RootSignature {
        let blob = super::root_signature::serialize(signature, extra_flags);
        records::RootSignature {
            size: size(blob.len()),
            offset: self
                .blobs
                .add(blob, |blob, bytes| bytes.extend(blob))
                .into(),
        }
    }
}

/// A function that another library defines.
struct Import {
    function: FuncId,
    name: U32,
}

pub fn serialize(program: &Program, code: &Emitter, emitted: &[Emitted]) -> Vec<u8> {
    let mut pools = Pools::default();
    pools.string("");
    let resources: Vec<_> = program
        .bindings
        .iter()
        .map(|binding| resource_record(binding, program, &mut pools))
        .collect();
    let imports = imports(code, &mut pools);
    let mut stages = StageTables::default();
    let mut describe =
        |function| function_record(function, code, &imports, program, &mut pools, &mut stages);
    let functions: Vec<_> = emitted.iter().map(&mut describe).collect();
    let subobjects: Vec<_> = program
        .interface
        .subobjects
        .iter()
        .map(|subobject| subobject_record(subobject, &mut pools))
        .collect();

    let function_size = records::Function::size_for(program.options.validator);
    let mut sections = vec![
        (Section::Strings, pools.strings.bytes),
        (
            Section::Resources,
            table(&resources, size_of::<records::Resource>()),
        ),
        (Section::Functions, table(&functions, function_size)),
        (Section::Lists, pools.lists.bytes),
        (Section::Blobs, pools.blobs.bytes),
        (
            Section::Subobjects,
            table(&subobjects, size_of::<records::Subobject>()),
        ),
    ];
    sections.retain(|(_, bytes)| !bytes.is_empty());
    for (section, records) in stages.sections() {
        let records: Vec<_> = records.iter().map(Vec::as_slice).collect();
        sections.push((section, table_of_bytes(&records, records[0].len())));
    }

    let mut part = Vec::new();
    part.record(&records::Header {
        version: records::Header::VERSION.into(),
        section_count: size(sections.len()),
    });
    let start = part.len() + size_of::<U32>() * sections.len();
    let mut contents = Vec::new();
    for (kind, mut bytes) in sections {
        bytes.align();
        part.record(&size(start + contents.len()));
        contents.record(&records::SectionHeader {
            kind: (kind as u32).into(),
            size: size(bytes.len()),
        });
        contents.extend(bytes);
    }
    part.extend(contents);
    part
}

/// A section with the first `stride` bytes of each record.
fn table(records: &[impl IntoBytes + Immutable], stride: usize) -> Vec<u8> {
    let records: Vec<_> = records.iter().map(IntoBytes::as_bytes).collect();
    table_of_bytes(&records, stride)
}

fn table_of_bytes(records: &[&[u8]], stride: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    if !records.is_empty() {
        bytes.record(&records::TableHeader {
            count: size(records.len()),
            stride: size(stride),
        });
    }
    for record in records {
        bytes.extend(&record[..stride]);
    }
    bytes
}

/// In the order of their declarations.
fn imports<'a>(code: &'a Emitter, pools: &mut Pools<'a>) -> Vec<Import> {
    let mut declared = Vec::new();
    for (id, function) in code.module.functions.iter() {
        if function.body.is_none()
            && let Some(declaration) = code.functions[id]
        {
            declared.push((declaration, id));
        }
    }
    declared.sort_unstable();
    declared
        .into_iter()
        .map(|(declaration, function)| Import {
            function,
            name: pools.string(&code.llvm.functions[declaration].name),
        })
        .collect()
}

fn resource_record<'a>(
    binding: &Binding,
    program: &Program<'a>,
    pools: &mut Pools<'a>,
) -> records::Resource {
    use records::ResourceFlags as Bits;
    let Resource {
        name, ty, count, ..
    } = &program.interface.resources[binding.resource];
    let mut flags = Bits::empty();
    flags.set(
        Bits::GLOBALLY_COHERENT,
        ty.flags.contains(ResourceFlags::GLOBALLY_COHERENT),
    );
    flags.set(Bits::COUNTER, binding.has_counter);
    flags.set(
        Bits::RASTERIZER_ORDERED,
        ty.flags.contains(ResourceFlags::RASTERIZER_ORDERED),
    );
    flags.set(Bits::ATOMIC64, binding.has_atomic64);
    flags.set(
        Bits::REORDER_COHERENT,
        ty.flags.contains(ResourceFlags::REORDER_COHERENT),
    );
    // Counted from the first register, even where that is unassigned.
    let last = match *count {
        Resource::UNBOUNDED => u32::MAX,
        count => binding.first.wrapping_add(count.wrapping_sub(1)),
    };
    records::Resource {
        class: (ty.class as u32).into(),
        kind: (ty.kind as u32).into(),
        id: binding.id.into(),
        space: binding.space.into(),
        first: binding.first.into(),
        last: last.into(),
        name: pools.string(name),
        flags: flags.bits().into(),
    }
}

fn function_record<'a>(
    function: &Emitted,
    code: &'a Emitter,
    imports: &[Import],
    program: &Program<'a>,
    pools: &mut Pools<'a>,
    stages: &mut StageTables,
) -> records::Function {
    let symbol = &code.llvm.functions[function.function].name;
    let callees = &program.calls.callees[function.source];
    let called = imports
        .iter()
        .filter(|import| callees.contains(&import.function));
    let entry = program
        .entries
        .iter()
        .find(|entry| entry.point.function == function.source);
    let stage = entry.map_or(Stage::Library, |entry| entry.point.stage());
    let needs = match program.options.validator {
        validator @ ..8 => needs_before_1_8(function.needs, entry, validator),
        8.. => needs_since_1_8(program.needs[function.source], entry),
    };
    let mut record = records::Function {
        symbol: pools.string(symbol),
        name: pools.string(unmangled(symbol)),
        resources: pools.optional_list(function.bindings.clone()),
        imports: pools.optional_list(called.map(|import| import.name.get()).collect()),
        stage: (stage as u32).into(),
        features: needs.flags.feature_bits().into(),
        stages: u32::from(needs.stages.bits()).into(),
        least_version: super::program_version(Profile {
            stage,
            model: needs.model,
        })
        .into(),
        stage_info: NONE.into(),
        ..records::Function::default()
    };
    if let Some(entry) = entry
        && program.options.validator >= 9
    {
        let mut flags = signature_flags(entry);
        flags.set(
            ShaderFlags::READS_VIEW_ID,
            needs.flags.contains(Flags::VIEW_ID),
        );
        record.shader_flags = flags.bits().into();
        record.stage_info = stages.add(entry, pools).into();
    }
    match entry.map(|entry| (entry, entry.point.properties)) {
        Some((
            _,
            Properties::Compute {
                wave_size: Some(size),
                ..
            },
        )) => {
            record.min_wave_size = size.min as u8;
            record.max_wave_size = size.max.max(size.min) as u8;
        }
        Some((entry, Properties::Ray { .. })) => {
            record.payload_bytes = entry.payload_bytes.into();
            record.attribute_bytes = entry.attribute_bytes.into();
        }
        _ => {}
    }
    record
}

/// What validator 1.8 makes of a function, whose `needs` include those of its callees.
fn needs_since_1_8(mut needs: Needs, entry: Option<&Entry>) -> Needs {
    needs.model = needs.model.max(needs.flags.first_model());
    let Some(entry) = entry else { return needs };
    let stage = entry.point.stage();
    needs.stages &= Stages::of(stage);
    needs.model = needs.model.max(stage.first_model());
    if stage.has_groups() && needs.flags.contains(Flags::DERIVATIVES) {
        needs.model = needs.model.max(6);
    }
    if let Properties::Compute {
        wave_size: Some(size),
        ..
    } = entry.point.properties
    {
        needs.model = needs.model.max(if size.max > size.min { 8 } else { 6 });
    }
    needs
}

/// Earlier validators know less: no callees, no work graphs, no derivatives in groups, and few
/// features with a model.
fn needs_before_1_8(mut needs: Needs, entry: Option<&Entry>, validator: u8) -> Needs {
    let with_model =
        Flags::LOW_PRECISION | Flags::NATIVE_16BIT | Flags::VIEW_ID | Flags::BARYCENTRICS;
    needs.model = needs.model.max((needs.flags & with_model).first_model());
    if let Some(entry) = entry {
        needs.stages &= Stages::of(entry.point.stage());
    }
    needs.stages -= Stages::NODE;
    if needs.flags.contains(Flags::DERIVATIVES) {
        needs.stages -= Stages::GROUPS;
    }
    needs.flags -= Flags::PER_FUNCTION;
    if validator < 6 {
        needs.flags -= Flags::BARYCENTRICS;
    }
    needs
}

fn subobject_record<'a>(subobject: &'a Subobject, pools: &mut Pools<'a>) -> records::Subobject {
    use records::SubobjectKind as Kind;
    let name = pools.string(&subobject.name);
    let record = |kind: Kind, contents| records::Subobject {
        kind: (kind as u32).into(),
        name,
        contents,
    };
    match subobject.kind {
        SubobjectKind::StateObjectConfig { flags } => {
            let config = records::StateObjectConfig {
                flags: flags.into(),
            };
            record(Kind::StateObjectConfig, union_of(config))
        }
        SubobjectKind::GlobalRootSignature(ref signature) => {
            let blob = pools.root_signature(signature, 0);
            record(Kind::GlobalRootSignature, union_of(blob))
        }
        SubobjectKind::LocalRootSignature(ref signature) => {
            let blob = pools.root_signature(signature, RootSignature::LOCAL);
            record(Kind::LocalRootSignature, union_of(blob))
        }
        SubobjectKind::Association {
            ref subobject,
            ref exports,
        } => {
            let subobject = pools.string(subobject);
            let names = exports
                .iter()
                .map(|export| pools.string(export).get())
                .collect();
            let exports = pools.list(names);
            record(
                Kind::Association,
                union_of(records::Association { subobject, exports }),
            )
        }
        SubobjectKind::ShaderConfig {
            max_payload_size,
            max_attribute_size,
        } => {
            let config = records::ShaderConfig {
                max_payload_bytes: max_payload_size.into(),
                max_attribute_bytes: max_attribute_size.into(),
            };
            record(Kind::ShaderConfig, union_of(config))
        }
        SubobjectKind::PipelineConfig {
            max_recursion,
            flags,
        } => {
            let kind = if flags.is_some() {
                Kind::PipelineConfig1
            } else {
                Kind::PipelineConfig
            };
            let config = records::PipelineConfig {
                max_recursion: max_recursion.into(),
                flags: flags.unwrap_or(0).into(),
            };
            record(kind, union_of(config))
        }
        SubobjectKind::HitGroup {
            procedural,
            ref any_hit,
            ref closest_hit,
            ref intersection,
        } => {
            let group = records::HitGroup {
                is_procedural: u32::from(procedural).into(),
                any_hit: pools.string(any_hit),
                closest_hit: pools.string(closest_hit),
                intersection: pools.string(intersection),
            };
            record(Kind::HitGroup, union_of(group))
        }
    }
}
