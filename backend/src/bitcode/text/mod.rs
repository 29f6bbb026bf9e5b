//! The text form, as LLVM 3.7 prints it.

mod attribute;
mod dwarf;
mod function;
mod instruction;
mod metadata;
mod order;
mod value;

use std::fmt::{self, Display, Write};

use self::function::Slots;
use self::order::Order;
use super::{Body, FunctionId, Linkage, Module, Placement, Type, Value, VariableId};

/// Says something about a call, given its callee and arguments.
pub type Commentator<'a> = &'a dyn Fn(FunctionId, &[Value]) -> Option<&'static str>;

/// Writes the text of `module`. It can be exponentially longer than the bitcode, so `out` should
/// have a limit if that came from elsewhere.
pub fn print(module: &Module, commentator: Commentator, out: &mut dyn Write) -> fmt::Result {
    let no_body = Body::default();
    let mut printer = Printer {
        module,
        commentator,
        order: Order::of(module),
        body: &no_body,
        slots: Slots::default(),
    };
    printer.module(out)
}

struct Printer<'a> {
    module: &'a Module,
    commentator: Commentator<'a>,
    order: Order,
    /// Of the current function.
    body: &'a Body,
    slots: Slots,
}

fn quoted(text: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in text {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

/// The name of a value, a block or a type, without its sigil.
fn name(text: &str) -> impl Display {
    let plain = !text.starts_with(|c: char| c.is_ascii_digit())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    fmt::from_fn(move |f| {
        if plain {
            f.write_str(text)
        } else {
            quoted(text.as_bytes()).fmt(f)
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

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn aligned(align: u32) -> impl Display {
    fmt::from_fn(move |f| match align {
        0 => Ok(()),
        _ => write!(f, ", align {align}"),
    })
}

impl Printer<'_> {
    fn module(&mut self, out: &mut dyn Write) -> fmt::Result {
        let module = self.module;
        let layout = quoted(module.data_layout.as_bytes());
        writeln!(out, "target datalayout = {layout}")?;
        writeln!(out, "target triple = {}", quoted(module.triple.as_bytes()))?;

        write!(out, "{}", when(!self.order.structs.is_empty(), "\n"))?;
        for &id in &self.order.structs {
            write!(out, "{} = type ", self.ty(id))?;
            match &module.types[id] {
                Type::Struct { fields, packed, .. } => {
                    writeln!(out, "{}", self.struct_body(fields, *packed))?;
                }
                _ => writeln!(out, "opaque")?,
            }
        }
        for &index in &self.order.comdats {
            let comdat = &module.comdats[index];
            let selection = comdat.selection.keyword();
            writeln!(out, "\n${} = comdat {selection}", name(&comdat.name))?;
        }
        write!(out, "{}", when(!module.variables.is_empty(), "\n"))?;
        for variable in module.variables.ids() {
            self.variable(variable, out)?;
        }
        for function in module.functions.ids() {
            self.function(function, out)?;
        }
        self.attribute_groups(out)?;
        self.all_metadata(out)
    }

    fn variable(&self, id: VariableId, out: &mut dyn Write) -> fmt::Result {
        let variable = &self.module.variables[id];
        let (ty, space) = self.module.pointee(variable.ty);
        write!(out, "{} = ", self.value(Value::Variable(id)))?;
        if variable.linkage != Linkage::External || variable.initializer.is_none() {
            write!(out, "{} ", variable.linkage.keyword())?;
        }
        out.write_str(when(variable.placement.unnamed_address, "unnamed_addr "))?;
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
        self.placement(&variable.name, variable.placement, ", ", out)?;
        writeln!(out)
    }

    fn placement(
        &self,
        owner: &str,
        placement: Placement,
        separator: &str,
        out: &mut dyn Write,
    ) -> fmt::Result {
        if let Some(section) = placement.section {
            let section = quoted(self.module.sections[section].as_bytes());
            write!(out, "{separator}section {section}")?;
        }
        if let Some(comdat) = placement.comdat {
            write!(out, "{separator}comdat")?;
            let comdat = &self.module.comdats[comdat].name;
            if comdat != owner {
                write!(out, "(${})", name(comdat))?;
            }
        }
        if placement.align != 0 {
            write!(out, "{separator}align {}", placement.align)?;
        }
        Ok(())
    }

    /// The name of a variable or a function, or its number if it has none.
    fn symbol(&self, value: Value, text: &str, f: &mut fmt::Formatter) -> fmt::Result {
        match self.order.unnamed.get_index_of(&value) {
            Some(number) => write!(f, "@{number}"),
            None => write!(f, "@{}", name(text)),
        }
    }
}
