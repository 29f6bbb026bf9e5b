//! The named metadata that describes a module to drivers. The keys and the order of fields are
//! those of DXC's `include/dxc/DXIL/DxilMetadataHelper.h`.

mod entry;
mod operand;
mod resources;

use midend::entity::Table;
use midend::interface::{DataType, Stage};
use midend::ir::FuncId;

pub(super) use self::operand::{ToMetadata, list, node};
use super::Program;
use super::flags::Flags;
use super::keys::entry as property;
use super::types::{Llvm, Use};
use crate::bitcode::{Constant, FunctionId, MetadataId, Operands, Value};

pub const PRODUCER: &str = concat!("shaderc-rs ", env!("CARGO_PKG_VERSION"));

/// Writes the metadata of one of a container's modules.
pub struct Describer<'m, 'a> {
    pub llvm: &'m mut Llvm<'a>,
    pub program: &'m Program<'a>,
    pub functions: &'m Table<FuncId, Option<FunctionId>>,
    /// Empty unless the module is a library's code.
    pub resource_globals: &'m [Value],
    /// Whether resources keep their names.
    pub named: bool,
}

impl Describer<'_, '_> {
    pub fn run(mut self) {
        let Program {
            interface, options, ..
        } = *self.program;
        let stage = interface.profile.stage;
        let model = u32::from(interface.profile.model);
        let mut named = vec![
            ("llvm.ident", vec![node!(self.llvm, PRODUCER)]),
            ("dx.version", vec![node!(self.llvm, 1u32, model)]),
            (
                "dx.valver",
                vec![node!(self.llvm, 1u32, u32::from(options.validator))],
            ),
            (
                "dx.shaderModel",
                vec![node!(self.llvm, stage.prefix(), 6u32, model)],
            ),
        ];
        let resources = self.resources();
        if let Some(resources) = resources {
            named.push(("dx.resources", vec![resources]));
        }

        let mut entries = Vec::new();
        if stage == Stage::Library {
            let mut properties = self.flags(self.program.flags);
            if let Some(space) = options.automatic_space {
                properties.extend(list!(self.llvm, property::AUTOMATIC_SPACE, &[space][..]));
            }
            entries.push(node!(self.llvm, None, "", None, resources, properties));
            if let Some(qualifiers) = self.payload_qualifiers() {
                named.push(("dx.dxrPayloadAnnotations", vec![qualifiers]));
            }
        } else if let Some(entry) = self.program.only_entry() {
            let words =
                self.program
                    .dependence
                    .serialize(stage, &entry.signatures, entry.reads_view_id);
            if words.iter().any(|&word| word != 0) {
                let ty = self
                    .llvm
                    .module
                    .array(self.llvm.module.i32, words.len() as u32);
                let array = self.llvm.constant(
                    ty,
                    Constant::Data(words.into_iter().map(u64::from).collect()),
                );
                named.push(("dx.viewIdState", vec![node!(self.llvm, array)]));
            }
        }
        for entry in self.program.entries {
            entries.push(self.entry(entry, resources.filter(|_| stage != Stage::Library)));
        }
        named.push(("dx.entryPoints", entries));
        for (name, nodes) in named {
            self.llvm.name_metadata(name, nodes);
        }
    }

    fn flags(&mut self, flags: Flags) -> Operands {
        if flags.is_empty() {
            list!(self.llvm)
        } else {
            list!(self.llvm, property::FLAGS, flags.bits())
        }
    }

    fn payload_qualifiers(&mut self) -> Option<MetadataId> {
        const STRUCTS: u32 = 0;
        const ACCESS: u32 = 0;
        let llvm = &mut *self.llvm;
        let interface = self.program.interface;
        let mut all = list!(llvm, STRUCTS);
        let mut seen = Vec::new();
        for (id, ty) in interface.types.iter() {
            let DataType::Struct(payload) = ty else {
                continue;
            };
            if payload.fields.iter().all(|field| field.access.is_empty()) {
                continue;
            }
            let ty = llvm.data(id, Use::Record);
            if !seen.contains(&ty) {
                let fields: Operands = payload
                    .fields
                    .iter()
                    .map(|field| [ACCESS, field.access.bits()][..].make(llvm))
                    .collect();
                seen.push(ty);
                all.extend(list!(llvm, llvm.undef(ty), fields));
            }
        }
        (!seen.is_empty() && interface.profile.model >= 6).then(|| llvm.meta_node(all))
    }
}
