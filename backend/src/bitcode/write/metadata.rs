//! The blocks of metadata.

use super::{Writer, id, optional};
use crate::bitcode::code::{self, block};
use crate::bitcode::stream::Stream;
use crate::bitcode::{Metadata, MetadataId, Operands};

// The first field of each kind of debug node.
const UNIQUED: u32 = 0;
const DISTINCT: u32 = 1;

impl Writer<'_> {
    pub(super) fn metadata(&mut self) {
        self.out.enter(block::METADATA);
        let string = self.out.abbreviate_text(code::metadata::STRING);
        let node = |out: &mut Stream, code, first: Option<MetadataId>, rest: &Operands| {
            out.begin(code, first.iter().len() + rest.len());
            if let Some(first) = first {
                out.field(optional(first));
            }
            for operand in rest {
                out.field(operand.map_or(0, optional));
            }
        };
        for metadata in self.module.metadata.iter() {
            match *metadata {
                Metadata::String(ref text) => self.out.text(string, None, text),
                Metadata::Value(value) => {
                    self.out.record(
                        code::metadata::VALUE,
                        &[id(self.module.type_of(value, &[])), self.number(value)],
                    );
                }
                Metadata::Node(ref operands) => {
                    node(&mut self.out, code::metadata::NODE, None, operands)
                }
                Metadata::SelfReferential(this, ref rest) => node(
                    &mut self.out,
                    code::metadata::DISTINCT_NODE,
                    Some(this),
                    rest,
                ),
                Metadata::File { name, directory } => {
                    let fields = [UNIQUED, optional(name), optional(directory)];
                    self.out.record(code::metadata::FILE, &fields);
                }
                Metadata::SubroutineType { types } => {
                    let flags = 0;
                    let fields = [UNIQUED, flags, optional(types)];
                    self.out.record(code::metadata::SUBROUTINE_TYPE, &fields);
                }
                Metadata::LexicalBlockFile { scope, file } => {
                    let discriminator = 0;
                    let fields = [UNIQUED, optional(scope), optional(file), discriminator];
                    self.out.record(code::metadata::BLOCK_FILE, &fields);
                }
                Metadata::Subprogram {
                    name,
                    file,
                    line,
                    ty,
                    function,
                } => {
                    let fields = [
                        UNIQUED,
                        optional(file), // scope
                        optional(name),
                        0, // linkage name
                        optional(file),
                        line,
                        optional(ty),
                        0,    // is local to the unit
                        1,    // is a definition
                        line, // scope line
                        0,    // containing type
                        0,    // virtuality
                        0,    // virtual index
                        0,    // flags
                        0,    // is optimized
                        optional(function),
                        0, // template parameters
                        0, // declaration
                        0, // variables
                    ];
                    self.out.record(code::metadata::SUBPROGRAM, &fields);
                }
                Metadata::CompileUnit {
                    file,
                    producer,
                    subprograms,
                } => {
                    const C_PLUS_PLUS: u32 = 4;
                    const FULL_DEBUG: u32 = 1;
                    let fields = [
                        DISTINCT,
                        C_PLUS_PLUS,
                        optional(file),
                        optional(producer),
                        0, // is optimized
                        0, // flags
                        0, // runtime version
                        0, // split debug file
                        FULL_DEBUG,
                        0, // enums
                        0, // retained types
                        optional(subprograms),
                        0, // global variables
                        0, // imported entities
                        0, // DWO id
                    ];
                    self.out.record(code::metadata::COMPILE_UNIT, &fields);
                }
            }
        }
        let node_name = self.out.abbreviate_text(code::metadata::NAME);
        for (name, nodes) in &self.module.named_metadata {
            self.out.text(node_name, None, name);
            self.out.begin(code::metadata::NAMED_NODE, nodes.len());
            for &node in nodes {
                self.out.field(id(node));
            }
        }
        self.out.end();

        self.out.enter(block::METADATA);
        let kind_name = self.out.abbreviate_numbered_text(code::metadata::KIND);
        for (kind, number) in self.kinds.iter().zip(0..) {
            self.out.text(kind_name, Some(number), kind);
        }
        self.out.end();
    }
}
