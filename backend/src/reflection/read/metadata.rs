//! Walks metadata whose shape cannot be trusted.

use midend::interface::{Component, Domain, Interpolation, ResourceKind, Stage, SystemValue};

use super::{Budget, ReadError, Result};
use crate::bitcode::{MetadataId, Module, Value};

/// An operand of a node. One that is missing is null, and null is also an empty list.
#[derive(Clone, Copy)]
pub struct Operand<'m> {
    module: &'m Module,
    budget: &'m Budget,
    /// The named metadata that it was reached from.
    root: &'static str,
    id: Option<MetadataId>,
}

pub fn named<'m>(
    module: &'m Module,
    budget: &'m Budget,
    root: &'static str,
) -> impl Iterator<Item = Operand<'m>> + use<'m> {
    let null = Operand::null(module, budget, root);
    module
        .named(root)
        .iter()
        .map(move |&id| null.with(Some(id)))
}

impl<'m> Operand<'m> {
    pub fn null(module: &'m Module, budget: &'m Budget, root: &'static str) -> Self {
        Self {
            module,
            budget,
            root,
            id: None,
        }
    }

    fn with(self, id: Option<MetadataId>) -> Self {
        Self { id, ..self }
    }

    fn operands(self) -> &'m [Option<MetadataId>] {
        let operands = self.id.and_then(|id| self.module.operands_of(id));
        operands.unwrap_or_default()
    }

    pub fn damaged(self) -> ReadError {
        ReadError::Metadata(self.root)
    }

    pub fn is_null(self) -> bool {
        self.id.is_none()
    }

    pub fn get(self, index: usize) -> Self {
        self.with(self.operands().get(index).copied().flatten())
    }

    pub fn items(self) -> Result<impl Iterator<Item = Self>> {
        let operands = self.operands();
        self.budget.spend(operands.len() * Budget::ITEM)?;
        Ok(operands.iter().map(move |&id| self.with(id)))
    }

    /// The items of a list of keys and values.
    pub fn pairs(self) -> Result<impl Iterator<Item = (Self, Self)>> {
        Ok(in_pairs(self.items()?))
    }

    /// What such a list has for `tag`.
    pub fn property(self, tag: u32) -> Result<Option<Self>> {
        let (pairs, _) = self.operands().as_chunks();
        self.budget.spend(pairs.len())?;
        for &[key, value] in pairs {
            if self.with(key).number::<u32>()? == tag {
                return Ok(Some(self.with(value)));
            }
        }
        Ok(None)
    }

    /// The number that such a list has for `tag`, or 0.
    pub fn number_for<T: TryFrom<u64> + Default>(self, tag: u32) -> Result<T> {
        self.property(tag)?.map_or(Ok(T::default()), Self::number)
    }

    /// The case that such a list has for `tag`, unless that is 0, which is DXIL's "invalid".
    pub fn case_for<T: Numbered>(self, tag: u32) -> Result<Option<T>> {
        match self.number_for(tag)? {
            0 => Ok(None),
            number => Ok(Some(T::from_number(number).ok_or(self.damaged())?)),
        }
    }

    pub fn text(self) -> Result<String> {
        let bytes = self.id.and_then(|id| self.module.bytes_of(id));
        let bytes = bytes.ok_or(self.damaged())?;
        self.budget.spend(bytes.len())?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    pub fn value(self) -> Result<Value> {
        let value = self.id.and_then(|id| self.module.value_of(id));
        value.ok_or(self.damaged())
    }

    pub fn number<T: TryFrom<u64>>(self) -> Result<T> {
        let bits = self.module.as_number(self.value()?);
        bits.and_then(|bits| bits.try_into().ok())
            .ok_or(self.damaged())
    }

    pub fn flag(self) -> Result<bool> {
        Ok(self.number::<u64>()? != 0)
    }

    /// The first items of a list of numbers.
    pub fn numbers<const COUNT: usize>(self) -> Result<[u32; COUNT]> {
        let mut numbers = [0; COUNT];
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = self.get(index).number()?;
        }
        Ok(numbers)
    }

    pub fn case<T: Numbered>(self) -> Result<T> {
        T::from_number(self.number()?).ok_or(self.damaged())
    }
}

pub fn in_pairs<T>(mut items: impl Iterator<Item = T>) -> impl Iterator<Item = (T, T)> {
    std::iter::from_fn(move || items.next().zip(items.next()))
}

/// An enum whose cases have their numbers in DXIL.
pub trait Numbered: Sized {
    fn from_number(number: u32) -> Option<Self>;
}

macro_rules! numbered {
    ($($ty:ty),*) => {$(
        impl Numbered for $ty {
            fn from_number(number: u32) -> Option<Self> {
                Self::ALL.iter().copied().find(|&case| case as u32 == number)
            }
        }
    )*};
}

numbered!(
    Component,
    Domain,
    Interpolation,
    ResourceKind,
    Stage,
    SystemValue
);
