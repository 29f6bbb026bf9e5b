//! The blocks of metadata.

use super::{Writer, foreign, id, optional};
use crate::bitcode::code::{self, block};
use crate::bitcode::stream::Stream;
use crate::bitcode::{Metadata, Operands};

impl Writer<'_> {
    pub(super) fn metadata(&mut self) {
        self.out.enter(block::METADATA);
        let string = self.out.abbreviate_text(code::metadata::STRING);
        let node = |out: &mut Stream, code, operands: &Operands| {
            out.begin(code, operands.len());
            for operand in operands {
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
                Metadata::Node(ref operands) => node(&mut self.out, code::metadata::NODE, operands),
                Metadata::Distinct(ref operands) => {
                    node(&mut self.out, code::metadata::DISTINCT_NODE, operands)
                }
                Metadata::Debug(ref node) => {
                    self.out.begin(node.kind.code, 1 + node.numbers.len());
                    self.out.field(node.distinct);
                    for &number in &node.numbers {
                        self.out.field(number);
                    }
                }
                Metadata::Local(_) | Metadata::Location { .. } | Metadata::Expression(_) => {
                    foreign(metadata)
                }
            }
        }
        let node_name = self.out.abbreviate_text(code::metadata::NAME);
        for (name, nodes) in &self.module.named_metadata {
            self.out.text(node_name, None, name.as_bytes());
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
