//! Whether a buffer has the same bytes in SPIR-V as in DXIL, so that one struct serves both.
//!
//! Types cannot be compared as they are, since SPIR-V has some matrices as vectors or arrays. So
//! each is taken apart into its runs of numbers.

use std::collections::HashMap;

use super::layouts::Repetition;
use crate::failure::{Result, error};
use crate::reflection::{Field, Scalar, Type};

/// What a constant buffer, a structured buffer or a block holds.
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    pub name: &'a str,
    pub contents: &'a Type,
    /// That of a structured buffer.
    pub stride: Option<u32>,
}

impl Buffer<'_> {
    /// Whether this buffer of SPIR-V's is `dxil`, or an element that was split from that array.
    pub fn stands_for(self, dxil: Buffer) -> bool {
        // The paths into a struct of resources are `a[0].b` and `a.0.b`.
        let path = self.name.replace('[', ".").replace(']', "");
        let is_subscripts = |rest: &str| rest.chars().all(|c| c == '.' || c.is_ascii_digit());
        let is_namesake = match path.strip_prefix(dxil.name) {
            Some("") => true,
            Some(rest) => rest.starts_with('.') && is_subscripts(rest),
            None => false,
        };
        is_namesake && self.stride.is_some() == dxil.stride.is_some()
    }
}

/// The numbers of one variable that is no struct.
struct Run {
    at: Position,
    scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
struct Dimension {
    len: u32,
    stride: u32,
}

/// Fails unless SPIR-V has everything where DXIL does. DXIL may have more, as it keeps push
/// constants and specialization constants in `$Globals`.
pub fn check(dxil: Buffer, spirv: Buffer) -> Result {
    let Some(difference) = difference(dxil, spirv) else {
        return Ok(());
    };
    Err(error(format!(
        "'{}' is not laid out alike for both targets: {difference}. Pad or reorder its members. \
         -fvk-use-dx-layout ends most such differences, but needs a device with Vulkan's \
         scalarBlockLayout enabled",
        dxil.name
    )))
}

fn difference(dxil: Buffer, spirv: Buffer) -> Option<String> {
    let known = runs(dxil.contents);
    let known: HashMap<_, _> = known.iter().map(|run| (&run.at.path, run)).collect();
    for run in runs(spirv.contents) {
        let subject = match &*run.at.path {
            "" => "its element".to_owned(),
            path => format!("'{path}'"),
        };
        let Some(other) = known.get(&run.at.path) else {
            return Some(format!("only SPIR-V has {subject}"));
        };
        if let Some(difference) = run_difference(other, &run) {
            return Some(format!("{subject} {difference}"));
        }
    }
    match (dxil.stride?, spirv.stride?) {
        (first, second) if first == second => None,
        (first, second) => Some(format!(
            "its stride is {first} in DXIL and {second} in SPIR-V"
        )),
    }
}

fn run_difference(dxil: &Run, spirv: &Run) -> Option<String> {
    let both = |what, first, second| format!("{what} {first} in DXIL and {second} in SPIR-V");
    if dxil.at.offset != spirv.at.offset {
        return Some(both("is at byte", dxil.at.offset, spirv.at.offset));
    }
    let number = |run: &Run| {
        let is_float = matches!(run.scalar, Scalar::F16 | Scalar::F32 | Scalar::F64);
        (run.scalar.size(), is_float)
    };
    let lengths = |run: &Run| Vec::from_iter(run.at.dimensions.iter().map(|each| each.len));
    let orders = dxil.at.is_row_major.zip(spirv.at.is_row_major);
    if number(dxil) != number(spirv)
        || lengths(dxil) != lengths(spirv)
        || orders.is_some_and(|(first, second)| first != second)
    {
        return Some("has another type in each".to_owned());
    }
    let mut pairs = dxil.at.dimensions.iter().zip(&spirv.at.dimensions);
    let (first, second) = pairs.find(|(first, second)| first != second)?;
    Some(both("has a stride of", first.stride, second.stride))
}

fn runs(contents: &Type) -> Vec<Run> {
    let mut found = Vec::new();
    add_runs(contents, Position::default(), &mut found);
    found
}

/// Where a walk through a type has got to.
#[derive(Clone, Default)]
struct Position {
    /// As in `lights.colour`.
    path: String,
    offset: u32,
    /// Outermost first. Those of length one are left out.
    dimensions: Vec<Dimension>,
    /// Set within a matrix.
    is_row_major: Option<bool>,
}

impl Position {
    fn repeat(&mut self, len: u32, stride: u32) {
        if len != 1 {
            self.dimensions.push(Dimension { len, stride });
        }
    }

    fn enter(&self, field: &Field, index: usize) -> Self {
        // Only DXIL puts a namespace in the name of a variable.
        let name = match field.name.rsplit("::").next() {
            Some("") | None => &format!("(member {index})"),
            Some(name) => name,
        };
        let dot = if self.path.is_empty() { "" } else { "." };
        Self {
            path: format!("{}{dot}{name}", self.path),
            offset: self.offset.saturating_add(field.offset),
            ..self.clone()
        }
    }
}

fn add_runs(ty: &Type, mut at: Position, found: &mut Vec<Run>) {
    let scalar = match *ty {
        Type::Scalar { scalar } => scalar,
        Type::Vector { scalar, len } => {
            at.repeat(len, scalar.size());
            scalar
        }
        Type::Matrix { .. } | Type::Array { .. } => {
            if let Type::Matrix { row_major, .. } = *ty {
                at.is_row_major = Some(row_major);
            }
            let repetition = Repetition::of(ty).expect("these repeat");
            at.repeat(repetition.len, repetition.stride);
            return add_runs(&repetition.element, at, found);
        }
        Type::Struct { ref fields, .. } => {
            let sized = fields.iter().filter(|field| field.ty.size() > 0);
            for (index, field) in sized.enumerate() {
                add_runs(&field.ty, at.enter(field, index), found);
            }
            return;
        }
    };
    found.push(Run { at, scalar });
}
