//! The text form, as LLVM 3.7 reads it.

mod function;
mod metadata;
mod value;

use std::fmt::{self, Display, Write};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::*;

/// Says something about a call, given its callee and arguments.
pub type Commentator<'a> = &'a dyn Fn(FunctionId, &[Value]) -> Option<&'static str>;

/// Appends the text of `module` to `out`.
pub fn print(module: &Module, commentator: Commentator, out: &mut String) -> fmt::Result {
    let mut printer = Printer {
        module,
        commentator,
        nodes: IndexSet::default(),
        locals: &[],
        slots: Vec::new(),
    };
    printer.number_nodes();
    printer.module(out)
}

/// What has a number in the text. Strings and values are written in place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Metadata(MetadataId),
    Location(Location),
}

struct Printer<'a> {
    module: &'a Module,
    commentator: Commentator<'a>,
    nodes: IndexSet<Node, FxBuildHasher>,
    /// The type and the printed number of each local of the current function.
    locals: &'a [TypeId],
    slots: Vec<u32>,
}

fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for byte in text.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

fn name(sigil: char, text: &str) -> impl Display {
    let plain = !text.starts_with(|c: char| c.is_ascii_digit())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    fmt::from_fn(move |f| {
        if plain {
            write!(f, "{sigil}{text}")
        } else {
            write!(f, "{sigil}{}", quoted(text))
        }
    })
}

fn commas<I: Iterator<Item: Display> + Clone>(items: I) -> impl Display {
    fmt::from_fn(move |f| {
        let mut separator = "";
        for item in items.clone() {
            write!(f, "{separator}{item}")?;
            separator = ", ";
        }
        Ok(())
    })
}

impl Printer<'_> {
    fn module(&mut self, out: &mut String) -> fmt::Result {
        let module = self.module;
        writeln!(out, "target datalayout = \"{}\"", module.data_layout)?;
        writeln!(out, "target triple = \"{}\"\n", module.triple)?;
        for ty in module.types.iter() {
            if let Type::Struct { name: text, fields } = ty
                && !text.is_empty()
            {
                writeln!(
                    out,
                    "{} = type {{ {} }}",
                    name('%', text),
                    self.types(fields)
                )?;
            }
        }
        if !module.variables.is_empty() {
            out.push('\n');
        }
        for variable in module.variables.values() {
            self.variable(variable, out)?;
        }
        for function in module.functions.ids() {
            self.function(function, out)?;
        }
        out.push('\n');
        for (number, set) in module.attribute_sets.iter().enumerate() {
            write!(out, "attributes #{number} = {{")?;
            for attribute in set {
                match attribute {
                    Attribute::Builtin(_, name) => write!(out, " {name}")?,
                    Attribute::Text { key, value: "" } => write!(out, " \"{key}\"")?,
                    Attribute::Text { key, value } => write!(out, " \"{key}\"=\"{value}\"")?,
                }
            }
            out.push_str(" }\n");
        }
        out.push('\n');
        for (name, nodes) in &module.named_metadata {
            writeln!(
                out,
                "!{name} = !{{{}}}",
                commas(nodes.iter().map(|&node| self.operand(Some(node))))
            )?;
        }
        out.push('\n');
        for (number, &node) in self.nodes.iter().enumerate() {
            writeln!(out, "!{number} = {}", self.node(node))?;
        }
        Ok(())
    }

    fn variable(&self, variable: &Variable, out: &mut String) -> fmt::Result {
        let (ty, space) = self.module.pointee(variable.ty);
        write!(out, "{} = ", name('@', &variable.name))?;
        match (variable.linkage, variable.initializer) {
            (Linkage::Internal, _) => out.push_str("internal "),
            (Linkage::External, None) => out.push_str("external "),
            (Linkage::External, Some(_)) => {}
        }
        if variable.has_unnamed_address() {
            out.push_str("unnamed_addr ");
        }
        if space != 0 {
            write!(out, "addrspace({space}) ")?;
        }
        let keyword = if variable.constant {
            "constant"
        } else {
            "global"
        };
        write!(out, "{keyword} {}", self.ty(ty))?;
        if let Some(value) = variable.initializer {
            write!(out, " {}", self.value(value))?;
        }
        writeln!(out, ", align {}", variable.align)
    }
}
