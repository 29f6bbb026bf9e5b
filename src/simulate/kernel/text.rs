//! Resources, printed by their declared types.

use std::fmt::Write;

use midend::interpret::Buffer;

use super::layout::{self, Leaf};
use super::number::Number;
use super::resource::{Resource, Words, count};
use crate::reflection::{BitField, Field, Scalar, Type};

const SCALARS_ON_A_LINE: usize = 8;

/// A heading, and then at most `most_lines` of elements.
pub fn resource(resource: &Resource, buffer: &Buffer, most_lines: usize) -> String {
    let ty = resource.element();
    let len = buffer.bytes.len() / resource.stride;
    let mut text = format!("{}: {}", resource.name, resource.kind);
    if !resource.is_raw() && !resource.holds_constants() {
        _ = write!(text, "<{}>", type_name(&ty));
    }
    if resource.is_texture() {
        _ = write!(
            text,
            ", {}",
            join(
                buffer.size[..resource.axes()].iter().map(u32::to_string),
                " x "
            )
        );
    } else if !resource.holds_constants() {
        let noun = if resource.is_raw() { "word" } else { "element" };
        _ = write!(text, ", {}", count(len, noun));
    }
    if resource.has_counter {
        _ = write!(text, ", counter {}", buffer.counter);
    }
    text.push('\n');

    let is_scalar = matches!(ty, Type::Scalar { .. } | Type::Vector { len: 1, .. });
    let on_a_line = if is_scalar { SCALARS_ON_A_LINE } else { 1 };
    let row = if resource.is_texture() {
        buffer.size[0] as usize
    } else {
        len
    };
    let (mut first, mut lines) = (0, 0);
    while first < len && lines < most_lines {
        let end = (first + on_a_line).min((first / row + 1) * row);
        let values = (first..end).map(|index| element(resource, buffer, index));
        _ = writeln!(
            text,
            "  {} {}",
            place(resource, buffer, first),
            join(values, ", ")
        );
        first = end;
        lines += 1;
    }
    if first < len {
        _ = writeln!(text, "  and {} more", len - first);
    }
    text
}

/// Only the scalars, with an element on each line.
pub fn table(resource: &Resource, buffer: &Buffer) -> String {
    let leaves = layout::leaves(&resource.element());
    let line = |bytes| {
        let show = |leaf: &Leaf| {
            let number = Number::read(leaf.scalar, bytes, leaf.offset);
            scalar(number, leaf.scalar, resource.words)
        };
        join(leaves.iter().map(show), ", ") + "\n"
    };
    buffer
        .bytes
        .chunks_exact(resource.stride)
        .map(line)
        .collect()
}

/// `[5]`, or in a texture `[1, 2]`.
pub fn place(resource: &Resource, buffer: &Buffer, index: usize) -> String {
    if !resource.is_texture() {
        return format!("[{index}]");
    }
    let [width, height, _] = buffer.size.map(|side| side as usize);
    let coordinates = [
        index % width,
        index / width % height,
        index / width / height,
    ];
    let coordinates = coordinates[..resource.axes()].iter().map(usize::to_string);
    format!("[{}]", join(coordinates, ", "))
}

/// One element, which is zeros past the end of the buffer.
pub fn element(resource: &Resource, buffer: &Buffer, index: usize) -> String {
    let ty = resource.element();
    let bytes = buffer
        .bytes
        .get(index * resource.stride..)
        .unwrap_or_default();
    let leaves = layout::leaves(&ty).into_iter();
    let mut numbers = leaves.map(|leaf| Number::read(leaf.scalar, bytes, leaf.offset));
    value(&ty, &mut numbers, resource.words)
}

/// A value of type `ty`, made of the next of `numbers`.
fn value(ty: &Type, numbers: &mut impl Iterator<Item = Number>, words: Words) -> String {
    let mut list = |ty, len: u32| {
        let next = numbers.take(len as usize);
        join(next.map(|number| scalar(number, ty, words)), ", ")
    };
    match *ty {
        Type::Scalar { scalar } | Type::Vector { scalar, len: 1 } => list(scalar, 1),
        Type::Vector { scalar, len } => format!("({})", list(scalar, len)),
        Type::Matrix {
            scalar,
            rows,
            columns,
            ..
        } => {
            let rows = (0..rows).map(|_| format!("({})", list(scalar, columns)));
            format!("({})", join(rows, ", "))
        }
        Type::Array {
            ref element, len, ..
        } => {
            let elements = (0..len).map(|_| value(element, numbers, words));
            format!("[{}]", join(elements, ", "))
        }
        Type::Struct { ref fields, .. } => {
            let members = fields.iter().map(|field| member(field, numbers, words));
            format!("{{ {} }}", join(members, ", "))
        }
    }
}

fn member(field: &Field, numbers: &mut impl Iterator<Item = Number>, words: Words) -> String {
    if !field.bit_fields.is_empty()
        && let Some(word) = numbers.next()
    {
        let named = |bits: &BitField| format!("{}: {}", bits.name, word.bit_field(bits));
        return join(field.bit_fields.iter().map(named), ", ");
    }
    match &*field.name {
        "" => value(&field.ty, numbers, words),
        name => format!("{name}: {}", value(&field.ty, numbers, words)),
    }
}

/// With as few digits as tell it from its neighbours.
fn scalar(number: Number, ty: Scalar, words: Words) -> String {
    match ty {
        Scalar::Bool => (number.to_f64() != 0.0).to_string(),
        Scalar::F16 | Scalar::F32 => format!("{:?}", number.to_f64() as f32),
        _ if words == Words::Hex => format!("{:#010x}", number.to_f64() as u32),
        _ => number.to_string(),
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts).join(separator)
}

pub fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I16 => "int16_t",
        Scalar::U16 => "uint16_t",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::I64 => "int64_t",
        Scalar::U64 => "uint64_t",
        Scalar::F16 => "half",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

fn type_name(ty: &Type) -> String {
    match *ty {
        Type::Scalar { scalar } | Type::Vector { scalar, len: 1 } => scalar_name(scalar).into(),
        Type::Vector {
            scalar,
            len: len @ ..=4,
        } => format!("{}{len}", scalar_name(scalar)),
        Type::Vector { scalar, len } => format!("vector<{}, {len}>", scalar_name(scalar)),
        Type::Matrix {
            scalar,
            rows,
            columns,
            ..
        } => format!("{}{rows}x{columns}", scalar_name(scalar)),
        Type::Array {
            ref element, len, ..
        } => format!("{}[{len}]", type_name(element)),
        Type::Struct { ref name, .. } => name.clone(),
    }
}
