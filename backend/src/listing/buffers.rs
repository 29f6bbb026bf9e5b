//! The layouts of buffers.

use std::fmt::{self, Write};

use midend::interface::{Component, ResourceKind};

use super::one_line;
use crate::reflection::{Binding, Contents, Number, Struct, Type};

/// The indentation of a buffer's contents, and what each struct adds.
const FIRST_INDENT: usize = 3;
const INDENT: usize = 4;
/// The width of a declaration with its indentation.
const WIDTH: usize = 53;

pub fn write(bindings: &[Binding], out: &mut dyn Write) -> fmt::Result {
    writeln!(out, ";\n; Buffer Definitions:\n;")?;
    for binding in bindings {
        let name = one_line(&binding.name);
        let whole = |size| Place {
            indent: FIRST_INDENT,
            offset: 0,
            size,
        };
        match &binding.contents {
            Contents::Untyped | Contents::Texels { .. } => continue,
            Contents::Constants { layout, size } => {
                let keyword = match binding.kind {
                    ResourceKind::TBuffer => "tbuffer",
                    _ => "cbuffer",
                };
                writeln!(out, "; {keyword} {name}\n; {{\n;")?;
                match layout {
                    Some(layout) => structure(layout, &name, whole(*size), out)?,
                    None => stripped(*size, out)?,
                }
            }
            Contents::Elements { layout, stride } => {
                writeln!(out, "; Resource bind info for {name}\n; {{\n;")?;
                match layout {
                    Some(layout) => variable(layout, "$Element", whole(*stride), out)?,
                    None => stripped(*stride, out)?,
                }
            }
        }
        writeln!(out, ";\n; }}\n;")?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Place {
    indent: usize,
    /// From the start of the buffer.
    offset: u32,
    /// 0 but for a buffer's whole contents.
    size: u32,
}

fn stripped(size: u32, out: &mut dyn Write) -> fmt::Result {
    writeln!(out, ";   [{size} x i8] (type annotation not present)")
}

/// As in dxc, an array of arrays is shown as one.
fn variable(ty: &Type, name: &str, place: Place, out: &mut dyn Write) -> fmt::Result {
    let mut innermost = ty;
    let mut count: Option<u32> = None;
    while let Type::Array { element, len, .. } = innermost {
        count = Some(count.unwrap_or(1).saturating_mul(*len));
        innermost = element;
    }
    let mut declarator = one_line(name);
    if let Some(count) = count {
        write!(declarator, "[{count}]")?;
    }
    let type_name = match innermost {
        Type::Scalar(number) => scalar(*number).to_owned(),
        Type::Vector { number, len } => format!("{}{len}", scalar(*number)),
        Type::Matrix(matrix) => {
            let order = if matrix.row_major { "row" } else { "column" };
            let scalar = scalar(matrix.number);
            format!("{order}_major {scalar}{}x{}", matrix.rows, matrix.columns)
        }
        Type::Struct(layout) => return structure(layout, &declarator, place, out),
        Type::Array { .. } => unreachable!("the loop leaves no array"),
    };
    line(&format!("{type_name} {declarator};"), place, out)
}

fn structure(layout: &Struct, declarator: &str, place: Place, out: &mut dyn Write) -> fmt::Result {
    let indent = " ".repeat(place.indent);
    writeln!(out, ";{indent}struct {}", one_line(&layout.symbol))?;
    writeln!(out, ";{indent}{{\n;")?;
    for field in &layout.fields {
        let inner = Place {
            indent: place.indent + INDENT,
            offset: place.offset.saturating_add(field.offset),
            size: 0,
        };
        variable(&field.ty, &field.name, inner, out)?;
    }
    writeln!(out, ";")?;
    line(&format!("}} {declarator};"), place, out)?;
    if place.indent > FIRST_INDENT {
        writeln!(out, ";")?;
    }
    Ok(())
}

fn line(declaration: &str, place: Place, out: &mut dyn Write) -> fmt::Result {
    let text = " ".repeat(place.indent) + declaration;
    write!(out, ";{text:WIDTH$}; Offset:{:5}", place.offset)?;
    if place.size != 0 {
        write!(out, " Size: {:5}", place.size)?;
    }
    writeln!(out)
}

fn scalar(number: Number) -> &'static str {
    match number.component {
        Component::I16 if number.is_widened => "min16i",
        Component::U16 if number.is_widened => "min16ui",
        Component::F16 if number.is_widened => "min16float",
        Component::SNormF16 if number.is_widened => "snorm_min16float",
        Component::UNormF16 if number.is_widened => "unorm_min16float",
        Component::Bool => "bool",
        Component::I16 => "int16_t",
        Component::U16 => "uint16_t",
        Component::I32 => "int",
        Component::U32 => "uint",
        Component::I64 => "int64_t",
        Component::U64 => "uint64_t",
        Component::F16 => "half",
        Component::F32 => "float",
        Component::F64 => "double",
        Component::SNormF16 => "snorm_half",
        Component::UNormF16 => "unorm_half",
        Component::SNormF32 => "snorm_float",
        Component::UNormF32 => "unorm_float",
        Component::SNormF64 => "snorm_double",
        Component::UNormF64 => "unorm_double",
        Component::PackedI8 => "int8_t4_packed",
        Component::PackedU8 => "uint8_t4_packed",
    }
}
