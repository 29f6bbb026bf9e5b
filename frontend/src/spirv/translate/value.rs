//! What ids stand for. Operands are read, and results are set, only through here, which checks their types.

use midend::ir::{Def, Global, Op, Storage, Type, Value, Values};
use midend::math::{self, Number};

use super::Translator;
use super::pointer::{Pointer, PointerId};
use super::types::{Kind, NO_ADDRESSES, TypeId, is_address};
use crate::spirv::annotations::Marks;
use crate::spirv::binary::{At, Id, Instruction};
use crate::spirv::fault::Result;

#[derive(Clone, Copy)]
pub enum Item {
    Unset,
    Type(TypeId),
    /// A value whose leaves start at this index of [`Translator::leaves`].
    Data(TypeId, u32),
    /// These two get their leaves only when asked, as they may be large.
    Zero(TypeId),
    Undefined(TypeId),
    Pointer(PointerId),
    /// A declaration that cannot be used, by its index in [`Translator::deferred`].
    Refused(u32),
}

/// What the scalars of an operand must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Bool,
    Int,
    Float,
    Any,
}

impl Class {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::I1 => Class::Bool,
            _ if ty.is_int() => Class::Int,
            _ => Class::Float,
        }
    }

    fn noun(self) -> &'static str {
        ["booleans", "integers", "floats", "numbers"][self as usize]
    }
}

impl Translator<'_> {
    /// Makes `item` the result of the instruction in hand.
    #[inline]
    pub(super) fn define(&mut self, mut item: Item) -> Result {
        let notes = self.annotations.of(self.at);
        notes.check()?;
        if notes.marks.contains(Marks::COHERENT) {
            self.qualify(item, notes.marks)?;
        }
        if notes.marks.contains(Marks::NON_UNIFORM) {
            item = self.map_computed(item, |this, value| {
                if Class::of(this.b.ty(value)) == Class::Int {
                    this.b.op(Op::NonUniform, &[value])
                } else {
                    value
                }
            })?;
        }
        self.items[self.at] = item;
        if self.functions.escapes[self.at] {
            self.save(item)?;
        }
        Ok(())
    }

    /// `item`, with each number in it that is known only at run time replaced.
    fn map_computed(
        &mut self,
        item: Item,
        mut replace: impl FnMut(&mut Self, Value) -> Value,
    ) -> Result<Item> {
        let mut replace = |this: &mut Self, value: Value| match this.b.dfg().def(value) {
            Def::Result(_) | Def::Param => replace(this, value),
            _ => value,
        };
        Ok(match item {
            Item::Data(ty, first) => {
                self.spend(self.types[ty].leaves as usize)?;
                let start = self.leaves.len() as u32;
                for index in first..first + self.types[ty].leaves {
                    let leaf = replace(self, self.leaves[index as usize]);
                    self.leaves.push(leaf);
                }
                Item::Data(ty, start)
            }
            Item::Pointer(id) => {
                let mut pointer = self.pointers[id];
                pointer.each_value(|value| *value = replace(self, *value));
                self.point(pointer)
            }
            other => other,
        })
    }

    /// Keeps a result for uses after its region has ended, in globals that the first pass promotes.
    fn save(&mut self, item: Item) -> Result {
        let mut slots = Values::new();
        self.map_computed(item, |this, value| {
            let slot = Global::array("", Storage::Private, this.b.ty(value), 1, this.b.span);
            let slot = this.b.global(this.module.globals.push(slot));
            let zero = this.b.i32(0);
            this.b.store(slot, zero, value);
            slots.push(slot);
            value
        })?;
        self.calls.saved.insert(self.at, slots);
        Ok(())
    }

    #[cold]
    fn restore(&mut self, at: At) -> Result<Item> {
        let mut slots = self
            .calls
            .saved
            .get(&at)
            .cloned()
            .unwrap_or_default()
            .into_iter();
        self.map_computed(self.items[at], |this, value| match slots.next() {
            // The builder cannot tell whether a loop's parameter is still visible.
            Some(slot) if this.b.dfg().def(value) == Def::Param || !this.b.is_visible(value) => {
                let zero = this.b.i32(0);
                this.b.load(this.b.ty(value), slot, zero)
            }
            _ => value,
        })
    }

    #[inline]
    pub(super) fn item(&mut self, id: Id) -> Result<Item> {
        let at = self.binary.definition(id)?;
        match self.items[at] {
            Item::Unset => refuse!("%{id} has no value here"),
            Item::Refused(index) => Err(Box::new(self.deferred[index as usize].clone())),
            _ if self.functions.escapes[at] => self.restore(at),
            item => Ok(item),
        }
    }

    #[inline]
    pub(super) fn ty(&self, id: Id) -> Result<TypeId> {
        let at = self.binary.definition(id)?;
        match self.items[at] {
            Item::Type(ty) => Ok(ty),
            Item::Refused(index) => Err(Box::new(self.deferred[index as usize].clone())),
            // Only these pointers may be named ahead of their declaration.
            _ if is_address(&self.binary.instructions[at]) => refuse!("{NO_ADDRESSES}"),
            _ => refuse!("%{id} is not a type that is declared by now"),
        }
    }

    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(self.pointers[pointer]),
            _ => refuse!("%{id} does not point into a variable"),
        }
    }

    pub(super) fn point(&mut self, pointer: Pointer) -> Item {
        Item::Pointer(self.pointers.push(pointer))
    }

    /// A value of type `ty`.
    #[inline]
    pub(super) fn hold(&mut self, ty: TypeId, leaves: &[Value]) -> Result<Item> {
        ensure!(
            self.fits(ty, leaves),
            "its result type does not match what it gives"
        );
        self.spend(leaves.len() / 4)?;
        self.leaves.extend_from_slice(leaves);
        Ok(Item::Data(ty, (self.leaves.len() - leaves.len()) as u32))
    }

    #[inline]
    fn fits(&self, ty: TypeId, leaves: &[Value]) -> bool {
        let mut rest = leaves.iter();
        let mut fits = leaves.len() == self.types[ty].leaves as usize;
        if fits {
            self.types.each_run(ty, 0, &mut |scalar, len, _| {
                fits &= rest
                    .by_ref()
                    .take(len as usize)
                    .all(|&leaf| self.b.ty(leaf) == scalar);
            });
        }
        fits
    }

    /// The leaves of a value that is `def` throughout.
    pub(super) fn filled(&mut self, ty: TypeId, def: Def) -> Result<Values> {
        self.spend(self.types[ty].leaves as usize)?;
        let mut leaves = Values::new();
        self.types.each_run(ty, 0, &mut |scalar, len, _| {
            leaves.extend(std::iter::repeat_n(
                self.b.intern(scalar, def),
                len as usize,
            ));
        });
        Ok(leaves)
    }

    /// The type and the leaves of a value.
    #[inline]
    pub(super) fn data(&mut self, id: Id) -> Result<(TypeId, Values)> {
        match self.item(id)? {
            Item::Data(ty, first) => {
                let count = self.types[ty].leaves as usize;
                self.spend(count / 4)?;
                Ok((
                    ty,
                    Values::from_slice(&self.leaves[first as usize..][..count]),
                ))
            }
            Item::Zero(ty) => Ok((ty, self.filled(ty, Def::Const(0))?)),
            Item::Undefined(ty) => Ok((ty, self.filled(ty, Def::Undef)?)),
            Item::Pointer(_) => refuse!("%{id} is a pointer, and Direct3D has no VariablePointers"),
            _ => refuse!("%{id} is not a value"),
        }
    }

    /// The leaves of a value that could have the type `ty`.
    pub(super) fn data_as(&mut self, id: Id, ty: TypeId) -> Result<Values> {
        let (given, leaves) = self.data(id)?;
        ensure!(
            given == ty || self.fits(ty, &leaves),
            "%{id} has the wrong type"
        );
        Ok(leaves)
    }

    /// The components of a scalar, a vector or a matrix.
    #[inline]
    pub(super) fn numbers(&mut self, id: Id, class: Class) -> Result<Values> {
        let (ty, leaves) = self.data(id)?;
        let fits = self.types[ty]
            .scalar
            .is_some_and(|scalar| class == Class::Any || Class::of(scalar.ty) == class);
        ensure!(fits, "%{id} must hold {}", class.noun());
        Ok(leaves)
    }

    /// The components of operands that all have one type.
    #[inline]
    pub(super) fn alike<const N: usize>(
        &mut self,
        ids: &[Id],
        class: Class,
    ) -> Result<[Values; N]> {
        ensure!(ids.len() >= N, "it needs {N} operands");
        let mut all: [Values; N] = std::array::from_fn(|_| Values::new());
        for index in 0..N {
            all[index] = self.numbers(ids[index], class)?;
            let same = all[index].len() == all[0].len()
                && self.b.ty(all[index][0]) == self.b.ty(all[0][0]);
            ensure!(
                same,
                "%{} and %{} must have the same type",
                ids[0],
                ids[index]
            );
        }
        Ok(all)
    }

    pub(super) fn scalar(&mut self, id: Id, class: Class) -> Result<Value> {
        match self.numbers(id, class)?[..] {
            [only] => Ok(only),
            _ => refuse!("%{id} must be a scalar"),
        }
    }

    /// At least `count` integers or floats, of which that many are made 32 bits wide.
    pub(super) fn words(&mut self, id: Id, class: Class, count: usize) -> Result<Values> {
        let mut words = self.numbers(id, class)?;
        ensure!(words.len() >= count, "%{id} must have {count} components");
        words.truncate(count);
        let (number, ty) = if class == Class::Float {
            (Number::Float, Type::F32)
        } else {
            (Number::Signed, Type::I32)
        };
        words
            .iter_mut()
            .for_each(|word| *word = math::convert(&mut self.b, *word, number, ty, number));
        Ok(words)
    }

    /// An integer, made 32 bits wide.
    pub(super) fn word(&mut self, id: Id) -> Result<Value> {
        Ok(self.words(id, Class::Int, 1)?[0])
    }

    pub(super) fn literal(&mut self, id: Id) -> Result<u32> {
        let word = self.word(id)?;
        self.b
            .dfg()
            .as_bits(word)
            .map(|bits| bits as u32)
            .ok_or_else(|| fault!("%{id} must be a constant"))
    }

    /// The type of the components of an instruction's result.
    pub(super) fn result_scalar(&self, inst: &Instruction, class: Class) -> Result<Type> {
        let scalar = self.types[self.ty(inst.ty)?].scalar.map(|scalar| scalar.ty);
        let scalar = scalar.filter(|&scalar| class == Class::Any || Class::of(scalar) == class);
        scalar.ok_or_else(|| fault!("its result must hold {}", class.noun()))
    }

    pub(super) fn result_len(&self, inst: &Instruction) -> Result<usize> {
        Ok(self.types[self.ty(inst.ty)?].leaves as usize)
    }

    /// A matrix of floats, and the number of its rows.
    pub(super) fn matrix(&mut self, id: Id) -> Result<(Values, usize)> {
        let (ty, leaves) = self.data(id)?;
        match self.types[ty].kind {
            Kind::Matrix(column, _) if self.b.ty(leaves[0]).is_float() => {
                Ok((leaves, self.types[column].leaves as usize))
            }
            _ => refuse!("%{id} must be a matrix"),
        }
    }

    /// Applies `compute` to the first components of operands that have one type, then to the second, and so on.
    #[inline]
    pub(super) fn componentwise<const N: usize>(
        &mut self,
        ids: &[Id],
        class: Class,
        mut compute: impl FnMut(&mut midend::ir::Builder, [Value; N]) -> Value,
    ) -> Result<Values> {
        let operands = self.alike::<N>(ids, class)?;
        let component = |index| {
            compute(
                &mut self.b,
                std::array::from_fn(|operand| operands[operand][index]),
            )
        };
        Ok((0..operands[0].len()).map(component).collect())
    }
}
