//! The blocks of metadata.

use super::{Writer, foreign, id, optional};
use crate::bitcode::code::{self, block};
use crate::bitcode::stream::Stream;
use crate::bitcode::{Body, Metadata, Operands, Value};
use midend::entity::Entity;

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
        for metadata in self.module.metadata.iter().take(self.shared_metadata) {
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
                Metadata::Location { location, distinct } => {
                    let inlined_at = location.inlined_at.map_or(0, optional);
                    let fields = [
                        distinct.into(),
                        location.line,
                        location.column,
                        id(location.scope),
                        inlined_at,
                    ];
                    self.out.record(code::metadata::LOCATION, &fields);
                }
                Metadata::Expression(ref numbers) => {
                    const NOT_DISTINCT: bool = false;
                    self.out
                        .begin(code::metadata::EXPRESSION, 1 + numbers.len());
                    self.out.field(NOT_DISTINCT);
                    for &number in numbers {
                        self.out.field(number);
                    }
                }
                Metadata::Local(_) => unreachable!("functions write their own"),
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

    /// Writes and numbers the metadata by which `body` passes its own values to intrinsics.
    pub(super) fn local_metadata(&mut self, body: &Body) {
        self.local_metadata.clear();
        if self.shared_metadata == self.module.metadata.len() {
            return;
        }
        self.out.enter(block::METADATA);
        for &operand in &body.operands {
            let Value::Metadata(own) = operand else {
                continue;
            };
            if own.index() < self.shared_metadata || self.local_metadata.contains_key(&own) {
                continue;
            }
            let Metadata::Local(value) = self.module.metadata[own] else {
                foreign(own)
            };
            let number = self.shared_metadata + self.local_metadata.len();
            self.local_metadata.insert(own, number as u32);
            let ty = self.module.type_of(value, &body.locals);
            self.out
                .record(code::metadata::VALUE, &[id(ty), self.number(value)]);
        }
        self.out.end();
    }
}
