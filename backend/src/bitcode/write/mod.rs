//! The binary form, laid out as LLVM 3.7's own writer does it. Drivers and tools with readers of
//! their own have met nothing else: vkd3d, for one, needs the `metadata` type, and a constant
//! address in the function that uses it.

mod constants;
mod function;
mod metadata;
mod types;

use super::{Metadata, MetadataId};
use midend::entity::Entity;
use rustc_hash::FxHashMap;

use super::code::{self, block};
use super::numbering::Numbering;
use super::stream::{Stream, TextRecord};
use super::*;

/// The kinds of attachment that every module lists first, as `LLVMContext` numbers them.
const FIXED_KINDS: [&str; 14] = [
    "dbg",
    "tbaa",
    "prof",
    "fpmath",
    "range",
    "tbaa.struct",
    "invariant.load",
    "alias.scope",
    "noalias",
    "nontemporal",
    "llvm.mem.parallel_loop_access",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
];

/// Encodes `module`. The length is a multiple of four.
///
/// It must hold only what the compiler makes: where another compiler's has more, this panics or
/// leaves that out. Only a phi may use a value that comes later in the layout.
pub fn write(module: &Module) -> Vec<u8> {
    let bodies = || module.bodies();
    let size = 2048 + 8 * bodies().map(|body| body.instructions.len()).sum::<usize>();

    let mut kinds = FIXED_KINDS.to_vec();
    for attachment in bodies().flat_map(|body| &body.attachments) {
        if !kinds[FIXED_KINDS.len()..].contains(&&*attachment.kind) {
            kinds.push(&attachment.kind);
        }
    }

    let mut writer = Writer {
        module,
        out: Stream::new(size),
        numbering: Numbering::of(module),
        shared_metadata: module
            .metadata
            .iter()
            .take_while(|metadata| !matches!(metadata, Metadata::Local(_)))
            .count(),
        local_metadata: FxHashMap::default(),
        kinds,
    };
    writer.out.enter(block::MODULE);
    writer
        .out
        .record(code::module::VERSION, &[code::module::RELATIVE_OPERANDS]);
    let symbol = writer
        .out
        .abbreviate_text_in_every(block::SYMBOLS, code::symbol::ENTRY);
    writer.attributes();
    writer.types();
    writer.globals();
    writer.constants();
    writer.metadata();
    writer.symbols(symbol);
    for body in bodies() {
        writer.body(body);
    }
    writer.out.end();
    writer.out.finish()
}

struct Writer<'a> {
    module: &'a Module,
    out: Stream,
    numbering: Numbering<'a>,
    kinds: Vec<&'a str>,
    /// How much of the metadata is the module's. All that follows must be local to functions.
    shared_metadata: usize,
    /// The number of each of those in the function in hand.
    local_metadata: FxHashMap<MetadataId, u32>,
}

fn id(entity: impl Entity) -> u32 {
    entity.index() as u32
}

/// Where 0 stands for none.
fn optional(entity: impl Entity) -> u32 {
    id(entity) + 1
}

fn alignment(bytes: u32) -> u32 {
    bytes.ilog2() + 1
}

#[cold]
fn foreign(form: impl std::fmt::Debug) -> ! {
    panic!("the compiler never makes {form:?}")
}

/// The sign goes in the lowest bit.
fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

impl Writer<'_> {
    #[inline]
    fn number(&self, value: Value) -> u32 {
        self.numbering.number(value)
    }

    fn attributes(&mut self) {
        use code::attribute::{BUILTIN, KEY, KEY_AND_VALUE, WHOLE_FUNCTION};
        let groups = &self.module.attribute_groups;
        if groups.is_empty() {
            return;
        }
        self.out.enter(block::ATTRIBUTE_GROUPS);
        let mut fields = Vec::new();
        for (AttributeGroup { attributes, .. }, number) in groups.iter().zip(1..) {
            fields.clear();
            fields.extend([number, WHOLE_FUNCTION]);
            for attribute in &attributes.builtin {
                fields.extend([BUILTIN, attribute.code.into()]);
            }
            for TextAttribute { key, value } in &attributes.text {
                fields.push(if value.is_empty() { KEY } else { KEY_AND_VALUE });
                fields.extend(key.bytes().chain([0]).map(u32::from));
                if !value.is_empty() {
                    fields.extend(value.bytes().chain([0]).map(u32::from));
                }
            }
            self.out.record(code::attribute::GROUP, &fields);
        }
        self.out.end();
        self.out.enter(block::ATTRIBUTES);
        for set in &self.module.attribute_sets {
            self.out.begin(code::attribute::SET, set.len());
            for &group in set {
                self.out.field(group as u32 + 1);
            }
        }
        self.out.end();
    }

    fn globals(&mut self) {
        let module = self.module;
        self.out
            .record(code::module::TRIPLE, module.triple.as_bytes());
        self.out
            .record(code::module::DATA_LAYOUT, module.data_layout.as_bytes());
        for variable in module.variables.values() {
            let (ty, space) = module.pointee(variable.ty);
            let flags = u32::from(variable.constant) | code::module::EXPLICIT_TYPE | space << 2;
            let initializer = variable
                .initializer
                .map_or(0, |value| self.number(value) + 1);
            let fields = [
                id(ty),
                flags,
                initializer,
                variable.linkage as u32,
                alignment(variable.placement.align),
                0, // section
                0, // visibility
                0, // thread local
                1, // unnamed_addr
                0, // externally initialized
                0, // DLL storage class
                0, // comdat
            ];
            // The short form of the record ends with the section.
            let len = if variable.placement.unnamed_address {
                fields.len()
            } else {
                6
            };
            self.out.record(code::module::VARIABLE, &fields[..len]);
        }
        for function in module.functions.values() {
            let is_declaration = function.body.is_none();
            let attributes = function.attributes.map_or(0, |set| set as u32 + 1);
            let known = [
                id(function.ty),
                function.convention as u32,
                is_declaration.into(),
                function.linkage as u32,
                attributes,
            ];
            // The fields from the alignment to the personality function keep their defaults.
            let mut fields = [0; 15];
            fields[..known.len()].copy_from_slice(&known);
            self.out.record(code::module::FUNCTION, &fields);
        }
    }

    fn symbols(&mut self, symbol: TextRecord) {
        self.out.enter(block::SYMBOLS);
        let module = self.module;
        let variables = module.variables.values().map(|variable| &variable.name);
        let functions = module.functions.values().map(|function| &function.name);
        for (name, number) in variables.chain(functions).zip(0..) {
            self.out.text(symbol, Some(number), name);
        }
        self.out.end();
    }
}
