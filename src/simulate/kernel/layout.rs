//! Where the scalars and the named parts of a type are.

use crate::reflection::{Scalar, Type};

/// One scalar of a value.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub offset: usize,
    pub scalar: Scalar,
}

/// The scalars of `ty`, in the order of an initialiser: a matrix goes by rows, however it is
/// stored.
pub fn leaves(ty: &Type) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    add_leaves(ty, 0, &mut leaves);
    leaves
}

fn add_leaves(ty: &Type, start: u32, leaves: &mut Vec<Leaf>) {
    let leaf = |scalar, offset: u32| Leaf {
        offset: (start + offset) as usize,
        scalar,
    };
    match *ty {
        Type::Scalar { scalar } => leaves.push(leaf(scalar, 0)),
        Type::Vector { scalar, len } => {
            leaves.extend((0..len).map(|index| leaf(scalar, index * scalar.size())));
        }
        Type::Matrix {
            scalar,
            rows,
            columns,
            row_major,
            stride,
        } => {
            let (down, across) = if row_major {
                (stride, scalar.size())
            } else {
                (scalar.size(), stride)
            };
            for row in 0..rows {
                leaves
                    .extend((0..columns).map(|column| leaf(scalar, row * down + column * across)));
            }
        }
        Type::Array {
            ref element,
            len,
            stride,
        } => {
            for index in 0..len {
                add_leaves(element, start + index * stride, leaves);
            }
        }
        Type::Struct { ref fields, .. } => {
            for field in fields {
                add_leaves(&field.ty, start + field.offset, leaves);
            }
        }
    }
}

/// The offset and the type of the part of `ty` that a path such as `lights[1].colour` leads to.
pub fn part<'a>(ty: &'a Type, path: &str) -> Option<(u32, &'a Type)> {
    if path.is_empty() {
        return Some((0, ty));
    }
    let (start, inner, rest) = match ty {
        Type::Array {
            element,
            len,
            stride,
        } => {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            let index: u32 = index.parse().ok().filter(|index| index < len)?;
            (index * stride, &**element, rest)
        }
        Type::Struct { fields, .. } => {
            let path = path.strip_prefix('.').unwrap_or(path);
            let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            match fields.iter().find(|field| field.name == name) {
                Some(field) => (field.offset, &field.ty, rest),
                // A base class has no name.
                None => {
                    let base = fields.first().filter(|field| field.name.is_empty())?;
                    (base.offset, &base.ty, path)
                }
            }
        }
        _ => return None,
    };
    let (offset, part) = part(inner, rest)?;
    Some((start + offset, part))
}
