//! Metadata nodes.

use std::fmt::{self, Display, Write};

use super::order::Node;
use super::{Printer, commas, dwarf, quoted, when};
use crate::bitcode::debug::{self, Field, Form, field};
use crate::bitcode::{Location, Metadata, MetadataId, Operands};

/// The name of a list of nodes, or of a kind of attachment.
pub fn identifier(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('!')?;
        for (index, byte) in text.bytes().enumerate() {
            let is_letter = byte.is_ascii_alphabetic() || b"-$._".contains(&byte);
            if is_letter || index > 0 && byte.is_ascii_digit() {
                f.write_char(byte.into())?;
            } else {
                write!(f, "\\{byte:02X}")?;
            }
        }
        Ok(())
    })
}

impl Printer<'_> {
    pub(super) fn all_metadata(&self, out: &mut dyn Write) -> fmt::Result {
        out.write_str(when(!self.module.named_metadata.is_empty(), "\n"))?;
        for (name, nodes) in &self.module.named_metadata {
            let nodes = commas(nodes.iter().map(|&node| self.operand(Some(node))));
            writeln!(out, "{} = !{{{nodes}}}", identifier(name))?;
        }
        out.write_str(when(!self.order.nodes.is_empty(), "\n"))?;
        for (number, &node) in self.order.nodes.iter().enumerate() {
            write!(out, "!{number} = ")?;
            match node {
                Node::Metadata(id) => self.node(id, out)?,
                Node::Location(location) => self.location(location, out)?,
            }
            writeln!(out)?;
        }
        Ok(())
    }

    pub(super) fn number(&self, node: Node) -> impl Display {
        let number = self.order.nodes.get_index_of(&node);
        let number = number.expect("each node that is used has a number");
        fmt::from_fn(move |f| write!(f, "!{number}"))
    }

    pub(super) fn operand(&self, id: Option<MetadataId>) -> impl Display {
        fmt::from_fn(move |f| {
            let Some(id) = id else {
                return f.write_str("null");
            };
            if let Some(node) = Node::of(self.module, id) {
                return self.number(node).fmt(f);
            }
            match &self.module.metadata[id] {
                Metadata::String(text) => write!(f, "!{}", quoted(text)),
                Metadata::Value(value) => self.typed(*value).fmt(f),
                // A local means something only as an argument.
                _ => f.write_str("<badref>"),
            }
        })
    }

    fn node(&self, id: MetadataId, out: &mut dyn Write) -> fmt::Result {
        match &self.module.metadata[id] {
            Metadata::Node(operands) => self.list(operands, out),
            Metadata::Distinct(operands) => {
                write!(out, "distinct ")?;
                self.list(operands, out)
            }
            Metadata::Location { location, distinct } => {
                out.write_str(when(*distinct, "distinct "))?;
                self.location(*location, out)
            }
            Metadata::Expression(numbers) => expression(numbers, out),
            Metadata::Debug(node) => {
                let shown = node
                    .kind
                    .text
                    .iter()
                    .filter(|&&field| is_shown(node, field));
                let fields = commas(shown.map(|&field| self.field(node, field)));
                let distinct = when(node.distinct, "distinct ");
                write!(out, "{distinct}!{}({fields})", node.kind.name)
            }
            Metadata::String(_) | Metadata::Value(_) | Metadata::Local(_) => {
                unreachable!("strings and values have no number")
            }
        }
    }

    fn list(&self, operands: &Operands, out: &mut dyn Write) -> fmt::Result {
        let operands = commas(operands.iter().map(|&id| self.operand(id)));
        write!(out, "!{{{operands}}}")
    }

    fn location(&self, at: Location, out: &mut dyn Write) -> fmt::Result {
        write!(out, "!DILocation(line: {}", at.line)?;
        if at.column != 0 {
            write!(out, ", column: {}", at.column)?;
        }
        write!(out, ", scope: {}", self.operand(Some(at.scope)))?;
        if at.inlined_at.is_some() {
            write!(out, ", inlinedAt: {}", self.operand(at.inlined_at))?;
        }
        write!(out, ")")
    }

    fn field(&self, node: &debug::Node, field: Field) -> impl Display {
        let number = node.number(field);
        fmt::from_fn(move |f| {
            write!(f, "{}: ", field.keyword)?;
            match field.form {
                Form::Text => {
                    let text = node.operand(field).and_then(|id| self.module.bytes_of(id));
                    quoted(text.unwrap_or_default()).fmt(f)
                }
                Form::Operand => self.operand(node.operand(field)).fmt(f),
                Form::Unsigned => number.fmt(f),
                Form::Signed => (number as i64).fmt(f),
                Form::Rotated if number & 1 == 1 => (!(number >> 1) as i64).fmt(f),
                Form::Rotated => (number >> 1).fmt(f),
                Form::Bool => (number != 0).fmt(f),
                Form::Flags => flags(number, f),
                Form::Tag | Form::Encoding | Form::Language | Form::Virtuality => {
                    match dwarf::keyword(field.form, number) {
                        Some(keyword) => f.write_str(keyword),
                        None => number.fmt(f),
                    }
                }
            }
        })
    }
}

fn is_shown(node: &debug::Node, field: Field) -> bool {
    let number = node.number(field);
    match field {
        field::TAG => number != node.kind.usual_tag,
        field::ARGUMENT => number != 0 || node.number(field::TAG) == dwarf::ARGUMENT_VARIABLE,
        _ => number != 0 || field.form == Form::Bool || node.kind.required.contains(&field),
    }
}

fn flags(mut bits: u64, f: &mut fmt::Formatter) -> fmt::Result {
    let mut separator = "";
    for flag in dwarf::FLAGS {
        if bits & flag.mask == flag.value {
            write!(f, "{separator}{}", flag.name)?;
            bits &= !flag.mask;
            separator = " | ";
        }
    }
    if bits != 0 {
        write!(f, "{separator}{bits}")?;
    }
    Ok(())
}

fn expression(numbers: &[u64], out: &mut dyn Write) -> fmt::Result {
    write!(out, "!DIExpression(")?;
    let mut operands_left = 0;
    for (index, &number) in numbers.iter().enumerate() {
        out.write_str(when(index > 0, ", "))?;
        match dwarf::operator(number) {
            Some((name, operands)) if operands_left == 0 => {
                out.write_str(name)?;
                operands_left = operands;
            }
            _ => {
                write!(out, "{number}")?;
                operands_left = operands_left.saturating_sub(1);
            }
        }
    }
    write!(out, ")")
}
