//! The `RDAT` part: a library's resources, functions and subobjects, as tables.
//!
//! The validator builds this part again and compares the bytes, so even the order of strings is fixed.

use std::hash::Hash;

use midend::entity::Table;
use midend::interface::{Profile, Properties, ResourceFlags, Stage, Subobject, SubobjectKind};
use midend::ir::FuncId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::container::Bytes;
use crate::dxil::code::{Emitted, Emitter, Facts};
use crate::dxil::flags::Flags;
use crate::dxil::operations::{GROUPS, NODE, stages};
use crate::dxil::{Binding, Program};

const NONE: u32 = u32::MAX;
const STATE_OBJECT_FLAGS: u32 = 0x7;
const PIPELINE_FLAGS: u32 = 0x300;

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
struct Pools<'a> {
    strings: Pool<&'a str>,
    lists: Pool<Vec<u32>>,
    blobs: Pool<Vec<u8>>,
}

impl<'a> Pools<'a> {
    fn string(&mut self, text: &'a str) -> u32 {
        self.strings.add(text, |text, bytes| _ = bytes.string(text))
    }

    fn list(&mut self, items: Vec<u32>) -> u32 {
        self.lists.add(items, |items, bytes| {
            bytes.words(
                [items.len() as u32]
                    .into_iter()
                    .chain(items.iter().copied()),
            )
        }) / 4
    }

    fn optional_list(&mut self, items: Vec<u32>) -> u32 {
        if items.is_empty() {
            NONE
        } else {
            self.list(items)
        }
    }
}

pub fn serialize(
    program: &Program,
    code: &Emitter,
    emitted: &[Emitted],
    totals: &Table<FuncId, Facts>,
) -> Result<Vec<u8>> {
    let mut pools = Pools::default();
    pools.string("");
    let resources: Vec<_> = program
        .bindings
        .iter()
        .map(|binding| resource(binding, program, &mut pools))
        .collect();

    let is_import = |&id: &FuncId| code.module.functions[id].body.is_none();
    let mut imports: Vec<_> = code
        .functions
        .ids()
        .filter(is_import)
        .filter_map(|id| Some((code.functions[id]?, id)))
        .collect();
    imports.sort_unstable();
    let imports: Vec<_> = imports
        .into_iter()
        .map(|(function, id)| (id, pools.string(&code.llvm.functions[function].name)))
        .collect();

    let mut functions = Vec::new();
    for function in emitted {
        let symbol = &code.llvm.functions[function.function].name;
        let facts = &totals[function.source];
        let plain_name = symbol
            .strip_prefix("\x01?")
            .and_then(|mangled| mangled.split('@').next())
            .unwrap_or(symbol);
        let names = [pools.string(symbol), pools.string(plain_name)];
        let used = pools.optional_list(
            facts
                .resources
                .iter()
                .map(|&resource| code.bindings.position(resource) as u32)
                .collect(),
        );
        let called = pools.optional_list(
            imports
                .iter()
                .filter(|import| facts.callees.contains(&import.0))
                .map(|import| import.1)
                .collect(),
        );
        let facts = if program.options.validator < 8 {
            &function.facts
        } else {
            facts
        };
        functions.push(function_record(
            names,
            [used, called],
            function.source,
            facts,
            program,
        ));
    }
    let mut names = FxHashSet::default();
    if let Some(second) = program
        .interface
        .subobjects
        .iter()
        .find(|subobject| !names.insert(&subobject.name))
    {
        refuse!(second.span, "two subobjects are called '{}'", second.name);
    }
    let subobjects = program
        .interface
        .subobjects
        .iter()
        .map(|subobject| subobject_record(subobject, &mut pools))
        .collect::<Result<Vec<_>>>()?;

    let sections = [
        (1, pools.strings.bytes),
        (3, table(resources, 8)),
        (
            4,
            table(
                functions,
                if program.options.validator < 8 {
                    11
                } else {
                    13
                },
            ),
        ),
        (2, pools.lists.bytes),
        (5, pools.blobs.bytes),
        (6, table(subobjects, 6)),
    ];
    let sections: Vec<_> = sections
        .into_iter()
        .filter(|section| !section.1.is_empty())
        .collect();
    const VERSION: u32 = 0x10;
    let mut part = Vec::new();
    let mut contents = Vec::new();
    let start = 8 + 4 * sections.len();
    part.words([VERSION, sections.len() as u32]);
    for (kind, mut bytes) in sections {
        bytes.align();
        part.words([(start + contents.len()) as u32]);
        contents.words([kind, bytes.len() as u32]);
        contents.extend(bytes);
    }
    part.extend(contents);
    Ok(part)
}

/// Keeps the first `words` of each record.
fn table<const WORDS: usize>(records: Vec<[u32; WORDS]>, words: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    if !records.is_empty() {
        bytes.words([records.len() as u32, 4 * words as u32]);
        bytes.words(
            records
                .into_iter()
                .flat_map(|record| record.into_iter().take(words)),
        );
    }
    bytes
}

fn resource<'a>(binding: &Binding, program: &Program<'a>, pools: &mut Pools<'a>) -> [u32; 8] {
    let resource = &program.interface.resources[binding.resource];
    let has = |flag| resource.ty.flags.contains(flag);
    let bits = [
        has(ResourceFlags::GLOBALLY_COHERENT),
        binding.has_counter,
        has(ResourceFlags::RASTERIZER_ORDERED),
        false,
        binding.has_atomic64,
    ];
    let flags = bits
        .into_iter()
        .zip(0..)
        .map(|(set, bit)| u32::from(set) << bit)
        .sum();
    // Counted from the first register, even where that is unassigned.
    let last = if resource.count == u32::MAX {
        u32::MAX
    } else {
        binding.first.wrapping_add(resource.count.wrapping_sub(1))
    };
    [
        resource.ty.class as u32,
        resource.ty.kind as u32,
        binding.id,
        binding.space,
        binding.first,
        last,
        pools.string(&resource.name),
        flags,
    ]
}

fn function_record(
    [symbol, name]: [u32; 2],
    [resources, imports]: [u32; 2],
    id: FuncId,
    facts: &Facts,
    program: &Program,
) -> [u32; 13] {
    let entry = program
        .entries
        .iter()
        .find(|entry| entry.point.function == id);
    let stage = entry.map_or(Stage::Library, |entry| entry.point.stage());
    let mut model = facts.model.max(facts.flags.first_model());
    let mut mask = facts.stages;
    let mut wave_sizes = 0;
    let mut sizes = [0; 2];
    if let Some(entry) = entry {
        mask &= stages(&[stage]);
        model = model.max(stage.first_model());
        if stage.has_groups() && facts.flags.contains(Flags::DERIVATIVES) {
            model = model.max(6);
        }
        match entry.point.properties {
            Properties::Compute {
                wave_size: Some(size),
                ..
            } => {
                model = model.max(if size.max > size.min { 8 } else { 6 });
                wave_sizes = size.min | size.max.max(size.min) << 8;
            }
            Properties::Ray { .. } => sizes = [entry.payload_bytes, entry.attribute_bytes],
            _ => {}
        }
    }
    let mut flags = facts.flags;
    if program.options.validator < 8 {
        // Earlier versions know less: no work graphs, no derivatives in groups, and few features with a model.
        let early =
            Flags::LOW_PRECISION | Flags::NATIVE_16BIT | Flags::VIEW_ID | Flags::BARYCENTRICS;
        model = facts.model.max((flags & early).first_model());
        mask &= if flags.contains(Flags::DERIVATIVES) {
            !GROUPS
        } else {
            !NODE
        };
        flags -= Flags::PER_FUNCTION
            | if program.options.validator < 6 {
                Flags::BARYCENTRICS
            } else {
                Flags::empty()
            };
    }
    let features = flags.feature_bits();
    let target = super::version(Profile { stage, model });
    let [payload, attributes] = sizes;
    [
        symbol,
        name,
        resources,
        imports,
        stage as u32,
        payload,
        attributes,
        features as u32,
        (features >> 32) as u32,
        mask.into(),
        target,
        wave_sizes,
        NONE,
    ]
}

fn subobject_record<'a>(subobject: &'a Subobject, pools: &mut Pools<'a>) -> Result<[u32; 6]> {
    let name = pools.string(&subobject.name);
    let (kind, [a, b, c, d]) = match &subobject.kind {
        SubobjectKind::StateObjectConfig { flags } => {
            ensure!(
                flags & !STATE_OBJECT_FLAGS == 0,
                subobject.span,
                "{flags} is not a combination of STATE_OBJECT_FLAGS"
            );
            (0, [*flags, 0, 0, 0])
        }
        SubobjectKind::GlobalRootSignature(signature)
        | SubobjectKind::LocalRootSignature(signature) => {
            let local = matches!(subobject.kind, SubobjectKind::LocalRootSignature(_));
            let bytes = super::root_signature::serialize(signature, local)?;
            let size = bytes.len() as u32;
            (
                1 + u32::from(local),
                [
                    pools.blobs.add(bytes, |blob, bytes| bytes.extend(blob)),
                    size,
                    0,
                    0,
                ],
            )
        }
        SubobjectKind::Association { subobject, exports } => {
            let subobject = pools.string(subobject);
            let exports = exports.iter().map(|export| pools.string(export)).collect();
            (8, [subobject, pools.list(exports), 0, 0])
        }
        SubobjectKind::ShaderConfig {
            max_payload_size,
            max_attribute_size,
        } => (9, [*max_payload_size, *max_attribute_size, 0, 0]),
        SubobjectKind::PipelineConfig {
            max_recursion,
            flags,
        } => {
            let bits = flags.unwrap_or(0);
            ensure!(
                bits & !PIPELINE_FLAGS == 0,
                subobject.span,
                "{bits} is not a combination of RAYTRACING_PIPELINE_FLAGS"
            );
            (
                if flags.is_some() { 12 } else { 10 },
                [*max_recursion, bits, 0, 0],
            )
        }
        SubobjectKind::HitGroup {
            procedural,
            any_hit,
            closest_hit,
            intersection,
        } => (
            11,
            [
                u32::from(*procedural),
                pools.string(any_hit),
                pools.string(closest_hit),
                pools.string(intersection),
            ],
        ),
    };
    Ok([kind, name, a, b, c, d])
}
