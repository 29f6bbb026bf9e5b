//! Where LLVM's data layout puts things, which is where a structured buffer has them.

use super::{Budget, MAX_DEPTH, ReadError, Result};
use crate::bitcode::{Module, Type, TypeId};

/// What a type takes up, and the scalars in it.
#[derive(Clone, Copy)]
pub struct Extent {
    /// In bytes, with the padding at its end.
    pub size: u32,
    pub alignment: u32,
    pub count: u32,
    pub first: Option<TypeId>,
}

pub struct Sizes<'m> {
    module: &'m Module,
    budget: &'m Budget,
    /// Under minimum precision, no scalar takes less than a word.
    smallest: u32,
}

pub fn deeper(depth: u32) -> Result<u32> {
    if depth < MAX_DEPTH {
        Ok(depth + 1)
    } else {
        Err(ReadError::TooLarge)
    }
}

impl<'m> Sizes<'m> {
    pub fn new(module: &'m Module, budget: &'m Budget) -> Self {
        let widens = module.data_layout.contains("-i16:32");
        Self {
            module,
            budget,
            smallest: if widens { 4 } else { 1 },
        }
    }

    pub fn of(&self, ty: TypeId) -> Result<Extent> {
        self.measure(ty, 0)
    }

    /// Where each of a struct's fields starts.
    pub fn offsets(&self, fields: &[TypeId]) -> Result<Vec<u32>> {
        let mut offsets = Vec::new();
        self.place(fields, 0, |offset| offsets.push(offset))?;
        Ok(offsets)
    }

    fn measure(&self, ty: TypeId, depth: u32) -> Result<Extent> {
        self.budget.spend(1)?;
        let scalar = |bytes: u32| Extent {
            size: bytes.max(self.smallest),
            alignment: bytes.max(self.smallest),
            count: 1,
            first: Some(ty),
        };
        Ok(match self.module.types[ty] {
            Type::Int(2..=8) => scalar(1),
            Type::Half | Type::Int(16) => scalar(2),
            Type::Double | Type::Int(64) => scalar(8),
            // DXC's LLVM aligns a vector as it does an array.
            Type::Array { element, len } | Type::Vector { element, len } => {
                let element = self.measure(element, deeper(depth)?)?;
                Extent {
                    size: element.size.saturating_mul(len),
                    count: element.count.saturating_mul(len),
                    ..element
                }
            }
            Type::Struct { ref fields, .. } => self.place(fields, deeper(depth)?, |_| {})?,
            _ => scalar(4),
        })
    }

    fn place(&self, fields: &[TypeId], depth: u32, mut put: impl FnMut(u32)) -> Result<Extent> {
        let align = |offset: u32, to| offset.checked_next_multiple_of(to).unwrap_or(u32::MAX);
        let mut whole = Extent {
            size: 0,
            alignment: 1,
            count: 0,
            first: None,
        };
        for &field in fields {
            let field = self.measure(field, depth)?;
            let offset = align(whole.size, field.alignment);
            put(offset);
            whole = Extent {
                size: offset.saturating_add(field.size),
                alignment: whole.alignment.max(field.alignment),
                count: whole.count.saturating_add(field.count),
                first: whole.first.or(field.first),
            };
        }
        whole.size = align(whole.size, whole.alignment);
        Ok(whole)
    }
}
