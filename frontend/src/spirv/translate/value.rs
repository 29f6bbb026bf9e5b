//! What ids stand for. Operands are read and results are set only here, which checks their types.

use midend::diagnostic::Diagnostic;
use midend::ir::{Builder, Def, Global, Op, Storage, Type, Value, Values};
use midend::math::{self, Number};

use super::Translator;
use super::types::{NO_ADDRESSES, is_address};
use crate::error::Result;
use crate::memory::TypeLayout;
use crate::spirv::binary::{At, Id, Instruction};
use crate::vulkan::{Kind, Marks, Place, Shader, TypeId};

midend::entity!(
    pub struct PointerId = "pointer"
);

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
        match self {
            Class::Bool => "booleans",
            Class::Int => "integers",
            Class::Float => "floats",
            Class::Any => "numbers",
        }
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
            item = self.map_computed(item, |shader, value| {
                if Class::of(shader.b.ty(value)) == Class::Int {
                    shader.b.op(Op::NonUniform, &[value])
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
        mut replace: impl FnMut(&mut Shader, Value) -> Value,
    ) -> Result<Item> {
        let mut replace = |shader: &mut Shader, value: Value| match shader.b.dfg().def(value) {
            Def::Result(_) | Def::Param => replace(shader, value),
            _ => value,
        };
        Ok(match item {
            Item::Data(ty, first) => {
                self.shader.spend(self.shader.types[ty].leaves as usize)?;
                let start = self.leaves.len() as u32;
                for index in first..first + self.shader.types[ty].leaves {
                    let leaf = replace(&mut self.shader, self.leaves[index as usize]);
                    self.leaves.push(leaf);
                }
                Item::Data(ty, start)
            }
            Item::Pointer(id) => {
                let pointer = self.shader.map_address(self.pointers[id], replace);
                self.point(pointer)
            }
            other => other,
        })
    }

    /// Keeps a result for uses after its region has ended, in globals that the first pass promotes.
    fn save(&mut self, item: Item) -> Result {
        let mut slots = Values::new();
        self.map_computed(item, |shader, value| {
            let slot = Global::array("", Storage::Private, shader.b.ty(value), 1, shader.b.span);
            let slot = shader.b.global(shader.module.globals.push(slot));
            let zero = shader.b.i32(0);
            shader.b.store(slot, zero, value);
            slots.push(slot);
            value
        })?;
        self.saved.insert(self.at, slots);
        Ok(())
    }

    #[cold]
    fn restore(&mut self, at: At) -> Result<Item> {
        let mut slots = self.saved.get(&at).cloned().unwrap_or_default().into_iter();
        self.map_computed(self.items[at], |shader, value| match slots.next() {
            // The builder cannot tell whether a loop's parameter is still visible.
            Some(slot)
                if shader.b.dfg().def(value) == Def::Param || !shader.b.is_visible(value) =>
            {
                let zero = shader.b.i32(0);
                shader.b.load(shader.b.ty(value), slot, zero)
            }
            _ => value,
        })
    }

    #[inline]
    pub(super) fn item(&mut self, id: Id) -> Result<Item> {
        let at = self.binary.definition(id)?;
        match self.items[at] {
            Item::Unset => refuse!("%{id} has no value here"),
            Item::Refused(index) => Err(self.deferred_error(index)),
            _ if self.functions.escapes[at] => self.restore(at),
            item => Ok(item),
        }
    }

    #[inline]
    pub(super) fn ty(&self, id: Id) -> Result<TypeId> {
        let at = self.binary.definition(id)?;
        match self.items[at] {
            Item::Type(ty) => Ok(ty),
            Item::Refused(index) => Err(self.deferred_error(index)),
            // Only these pointers may be named ahead of their declaration.
            _ if is_address(&self.binary.instructions[at]) => refuse!("{NO_ADDRESSES}"),
            _ => refuse!("%{id} is not a type that is declared by now"),
        }
    }

    #[cold]
    pub(super) fn deferred_error(&self, index: u32) -> Box<Diagnostic> {
        Box::new(self.deferred[index as usize].clone())
    }

    pub(super) fn pointer(&mut self, id: Id) -> Result<Place> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(self.pointers[pointer]),
            _ => refuse!("%{id} does not point into a variable"),
        }
    }

    pub(super) fn point(&mut self, pointer: Place) -> Item {
        Item::Pointer(self.pointers.push(pointer))
    }

    /// A value of type `ty`.
    #[inline]
    pub(super) fn hold(&mut self, ty: TypeId, leaves: &[Value]) -> Result<Item> {
        ensure!(
            self.fits(ty, leaves),
            "its result type does not match what it gives"
        );
        self.shader.spend(leaves.len() / 4)?;
        self.leaves.extend_from_slice(leaves);
        Ok(Item::Data(ty, (self.leaves.len() - leaves.len()) as u32))
    }

    /// Whether `leaves` could be those of a `ty`.
    #[inline]
    pub(super) fn fits(&self, ty: TypeId, leaves: &[Value]) -> bool {
        let data = &self.shader.types[ty];
        let has_type =
            |leaves: &[Value], ty| leaves.iter().all(|&leaf| self.shader.b.ty(leaf) == ty);
        if leaves.len() != data.leaves as usize {
            return false;
        }
        if let Some(scalar) = data.scalar() {
            return has_type(leaves, scalar.ty);
        }
        let mut rest = leaves;
        let mut fits = true;
        self.shader.types.each_run(ty, &mut |scalar, len| {
            let (run, later) = rest.split_at(len as usize);
            fits &= has_type(run, scalar);
            rest = later;
        });
        fits
    }

    /// The type and the leaves of a value.
    #[inline]
    pub(super) fn data(&mut self, id: Id) -> Result<(TypeId, Values)> {
        match self.item(id)? {
            Item::Data(ty, first) => {
                let count = self.shader.types[ty].leaves as usize;
                self.shader.spend(count / 4)?;
                Ok((
                    ty,
                    Values::from_slice(&self.leaves[first as usize..][..count]),
                ))
            }
            Item::Zero(ty) => Ok((ty, self.shader.filled(ty, Def::Const(0))?)),
            Item::Undefined(ty) => Ok((ty, self.shader.filled(ty, Def::Undef)?)),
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
        let fits = self.shader.types[ty]
            .scalar()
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
                && self.shader.b.ty(all[index][0]) == self.shader.b.ty(all[0][0]);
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
        for word in &mut words {
            *word = math::convert(&mut self.shader.b, *word, number, ty, number);
        }
        Ok(words)
    }

    /// An integer, made 32 bits wide.
    pub(super) fn word(&mut self, id: Id) -> Result<Value> {
        Ok(self.words(id, Class::Int, 1)?[0])
    }

    /// A float, made 32 bits wide.
    pub(super) fn float(&mut self, id: Id) -> Result<Value> {
        Ok(self.words(id, Class::Float, 1)?[0])
    }

    pub(super) fn literal(&mut self, id: Id) -> Result<u32> {
        let word = self.word(id)?;
        self.shader
            .b
            .dfg()
            .as_bits(word)
            .map(|bits| bits as u32)
            .ok_or_else(|| fault!("%{id} must be a constant"))
    }

    /// The type of the components of an instruction's result.
    pub(super) fn result_scalar(&self, inst: &Instruction, class: Class) -> Result<Type> {
        let scalar = self.shader.types[self.ty(inst.ty)?]
            .scalar()
            .map(|scalar| scalar.ty);
        let scalar = scalar.filter(|&scalar| class == Class::Any || Class::of(scalar) == class);
        scalar.ok_or_else(|| fault!("its result must hold {}", class.noun()))
    }

    pub(super) fn result_len(&self, inst: &Instruction) -> Result<usize> {
        Ok(self.shader.types[self.ty(inst.ty)?].leaves as usize)
    }

    /// A matrix of floats, and the number of its rows.
    pub(super) fn matrix(&mut self, id: Id) -> Result<(Values, usize)> {
        let (ty, leaves) = self.data(id)?;
        match self.shader.types[ty].kind {
            Kind::Matrix(column, _) if self.shader.b.ty(leaves[0]).is_float() => {
                Ok((leaves, self.shader.types[column].leaves as usize))
            }
            _ => refuse!("%{id} must be a matrix"),
        }
    }

    /// Applies `compute` to the first components of operands that have one type, then to the
    /// second, and so on.
    #[inline]
    pub(super) fn componentwise<const N: usize>(
        &mut self,
        ids: &[Id],
        class: Class,
        mut compute: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Result<Values> {
        let operands = self.alike::<N>(ids, class)?;
        let component = |index| {
            compute(
                &mut self.shader.b,
                std::array::from_fn(|operand| operands[operand][index]),
            )
        };
        Ok((0..operands[0].len()).map(component).collect())
    }
}
