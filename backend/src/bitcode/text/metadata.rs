//! Metadata nodes and their numbers.

use std::fmt::{self, Display};

use midend::entity::Entity;

use super::{Node, Printer, commas, quoted};
use crate::bitcode::*;

impl Printer<'_> {
    pub(super) fn number_nodes(&mut self) {
        let module = self.module;
        for &node in module.named_metadata.iter().flat_map(|named| &named.1) {
            self.number(node);
        }
        for body in module.bodies() {
            for attachment in &body.attachments {
                self.number(attachment.node);
            }
            for &location in body.locations.iter().flatten() {
                self.nodes.insert(Node::Location(location));
                self.number(location.scope);
            }
        }
    }

    fn number(&mut self, id: MetadataId) {
        let metadata = &self.module.metadata[id];
        if matches!(metadata, Metadata::String(_) | Metadata::Value(_))
            || !self.nodes.insert(Node::Metadata(id))
        {
            return;
        }
        let operands: Vec<_> = match *metadata {
            Metadata::Node(ref operands) | Metadata::SelfReferential(_, ref operands) => {
                operands.iter().flatten().copied().collect()
            }
            Metadata::SubroutineType { types } => vec![types],
            Metadata::Subprogram { file, ty, .. } => vec![file, ty],
            Metadata::LexicalBlockFile { scope, file } => vec![scope, file],
            Metadata::CompileUnit {
                file, subprograms, ..
            } => vec![file, subprograms],
            Metadata::String(_) | Metadata::Value(_) | Metadata::File { .. } => Vec::new(),
        };
        for operand in operands {
            self.number(operand);
        }
    }

    pub(super) fn operand(&self, id: Option<MetadataId>) -> impl Display {
        fmt::from_fn(move |f| {
            let Some(id) = id else {
                return f.write_str("null");
            };
            match &self.module.metadata[id] {
                Metadata::String(text) => write!(f, "!{}", quoted(text)),
                Metadata::Value(value) => self.typed(*value).fmt(f),
                _ => {
                    let number = self.nodes.get_index_of(&Node::Metadata(id));
                    write!(f, "!{}", number.unwrap_or(id.index()))
                }
            }
        })
    }

    pub(super) fn node(&self, node: Node) -> String {
        let at = |id| self.operand(Some(id));
        // Debug nodes write their strings without the `!`.
        let text = |id| at(id).to_string().split_off(1);
        let list =
            |operands: &Operands| commas(operands.iter().map(|&id| self.operand(id))).to_string();
        let metadata = match node {
            Node::Metadata(id) => &self.module.metadata[id],
            Node::Location(Location {
                line,
                column,
                scope,
            }) => {
                return format!(
                    "!DILocation(line: {line}, column: {column}, scope: {})",
                    at(scope)
                );
            }
        };
        match *metadata {
            Metadata::Node(ref operands) => format!("!{{{}}}", list(operands)),
            Metadata::SelfReferential(this, ref rest) => {
                format!("distinct !{{{}, {}}}", at(this), list(rest))
            }
            Metadata::File { name, directory } => {
                format!(
                    "!DIFile(filename: {}, directory: {})",
                    text(name),
                    text(directory)
                )
            }
            Metadata::SubroutineType { types } => {
                format!("!DISubroutineType(types: {})", at(types))
            }
            Metadata::LexicalBlockFile { scope, file } => {
                format!(
                    "!DILexicalBlockFile(scope: {}, file: {}, discriminator: 0)",
                    at(scope),
                    at(file)
                )
            }
            Metadata::Subprogram {
                name,
                file,
                line,
                ty,
                function,
            } => {
                let name = text(name);
                let file = at(file);
                let ty = at(ty);
                let function = at(function);
                format!(
                    "!DISubprogram(name: {name}, scope: {file}, file: {file}, line: {line}, \
                     type: {ty}, isDefinition: true, scopeLine: {line}, function: {function})"
                )
            }
            Metadata::CompileUnit {
                file,
                producer,
                subprograms,
            } => {
                let file = at(file);
                let producer = text(producer);
                let subprograms = at(subprograms);
                format!(
                    "distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: {file}, \
                     producer: {producer}, emissionKind: 1, subprograms: {subprograms})"
                )
            }
            Metadata::String(_) | Metadata::Value(_) => {
                unreachable!("strings and values have no number")
            }
        }
    }
}
