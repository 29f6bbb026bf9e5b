//! Variables, and loads and stores of whole values.
//!
//! A variable has one array for each column of its type, so that an array of structs needs no bytes
//! and no casts. The optimiser promotes the arrays that are only ever indexed by constants.

use midend::entity::Entity;
use midend::ir::{
    Builder, Def, Global, GlobalId, Hint, IntPredicate, Op, Storage, Type, Value, Values,
};
use rspirv::spirv::Op as Spv;

use super::Translator;
use super::coherence::memory_operands;
use super::pointer::{Offset, Pointer, Root};
use super::types::{Kind, TypeId};
use super::value::Item;
use crate::spirv::annotations::Marks;
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::fault::Result;

/// How many scalars a variable may hold.
const MAX_LEAVES: u32 = 1 << 19;
/// A longer array is set to zero by a loop.
const MAX_UNROLLED_FILL: u32 = 64;

#[derive(Clone, Copy)]
pub enum Column {
    Array(Array),
    /// A range of the signature's input cells.
    Input {
        first: u32,
        len: u32,
    },
}

#[derive(Clone, Copy)]
pub struct Array {
    pub pointer: Value,
    pub ty: Type,
    pub len: u32,
    /// Whether it has been given a value, by a store or an initializer.
    pub is_written: bool,
    /// Whether it is a global that nothing has stored to.
    is_constant: bool,
    /// Whether it is workgroup memory that must start as zeros.
    needs_zeros: bool,
}

/// Runs `body` for the index `first` and then every `step` further, while that is below `end`. `first` must be.
pub fn count_up(
    b: &mut Builder,
    first: Value,
    step: u32,
    end: Value,
    body: impl FnOnce(&mut Builder, Value),
) {
    let (scope, index) = b.begin_loop(&[first], Hint::Loop);
    body(b, index.get(0));
    let next = b.op_imm(Op::Add, index.get(0), step.into());
    let is_done = b.icmp(IntPredicate::Uge, next, end);
    b.begin_if(is_done, Hint::None);
    b.exit(scope, &[]);
    b.end();
    b.repeat(&[next]);
    b.end();
}

impl Translator<'_> {
    pub(super) fn local_variable(&mut self, inst: &Instruction) -> Result<Item> {
        let pointer = self.allocate(self.pointee(inst)?, |this, ty, len| {
            this.b.variable(ty, len)
        })?;
        if let Some(&initializer) = inst.operands.get(1) {
            self.assign(pointer, initializer)?;
        }
        Ok(self.point(pointer))
    }

    /// Gives each column of `ty` the array that `make` makes for its type and length.
    fn allocate(
        &mut self,
        ty: TypeId,
        mut make: impl FnMut(&mut Self, Type, u32) -> Value,
    ) -> Result<Pointer> {
        ensure!(
            self.types[ty].leaves <= MAX_LEAVES,
            "this variable has more scalars than the limit of {MAX_LEAVES}"
        );
        self.spend(self.types[ty].columns as usize)?;
        if let Some(query) = self.new_ray_query(ty) {
            return Ok(query);
        }
        let first = self.columns.len() as u32;
        let mut shapes = smallvec::SmallVec::<[_; 8]>::new();
        self.types
            .each_column(ty, 1, &mut |ty, len| shapes.push((ty, len)));
        for (ty, len) in shapes {
            let pointer = make(self, ty, len);
            self.columns.push(Column::Array(Array {
                pointer,
                ty,
                len,
                is_written: false,
                is_constant: false,
                needs_zeros: false,
            }));
        }
        Ok(Pointer::new(ty, Root::Columns(first)))
    }

    fn allocate_global(&mut self, ty: TypeId, storage: Storage) -> Result<Pointer> {
        let name = self.variable_name();
        self.allocate(ty, |this, ty, len| {
            this.b.global(this.module.globals.push(Global::array(
                &name,
                storage,
                ty,
                len,
                this.b.span,
            )))
        })
    }

    /// The name of the variable in hand, or else its id.
    pub(super) fn variable_name(&self) -> String {
        let name = self.annotations.of(self.at).name(self.binary);
        if name.is_empty() {
            format!("_{}", self.binary[self.at].result)
        } else {
            name
        }
    }

    /// The arrays of the variable that was allocated last.
    fn newest_arrays(&mut self, ty: TypeId) -> impl Iterator<Item = &mut Array> {
        let first = self.columns.len() - self.types[ty].columns as usize;
        self.columns[first..].iter_mut().filter_map(|column| {
            if let Column::Array(array) = column {
                Some(array)
            } else {
                None
            }
        })
    }

    /// Without an initializer it starts as zeros, which costs nothing where the program writes first.
    pub(super) fn private_variable(
        &mut self,
        ty: TypeId,
        initializer: Option<Id>,
    ) -> Result<Pointer> {
        let first = self.module.globals.len();
        let pointer = self.allocate_global(ty, Storage::Private)?;
        let leaves = match initializer {
            Some(initializer) => self.data_as(initializer, ty)?,
            None => self.filled(ty, Def::Const(0))?,
        };
        let mut bits = leaves
            .iter()
            .map(|&leaf| self.b.dfg().as_bits(leaf).unwrap_or(0));
        self.types
            .each_run(ty, first as u32, &mut |_, len, global| {
                let global = GlobalId::new(global as usize);
                self.module.globals[global]
                    .init
                    .extend(bits.by_ref().take(len as usize));
            });
        self.newest_arrays(ty).for_each(|array| {
            (array.is_written, array.is_constant) = (initializer.is_some(), true)
        });
        Ok(pointer)
    }

    pub(super) fn workgroup_variable(
        &mut self,
        ty: TypeId,
        initializer: Option<Id>,
    ) -> Result<Pointer> {
        let is_block = self
            .annotations
            .of(self.types[ty].at)
            .marks
            .contains(Marks::BLOCK);
        let is_aliased =
            is_block && std::mem::replace(&mut self.resources.has_workgroup_block, true);
        ensure!(
            !is_aliased,
            "Direct3D cannot alias workgroup memory, as WorkgroupMemoryExplicitLayoutKHR does"
        );
        let starts_as = initializer
            .map(|initializer| self.item(initializer))
            .transpose()?;
        ensure!(
            matches!(starts_as, None | Some(Item::Zero(_))),
            "workgroup memory can start only as OpConstantNull"
        );
        let marks = self.annotations.of(self.at).marks | self.types[ty].member_marks;
        self.resources.is_workgroup_volatile |= marks.contains(Marks::VOLATILE);
        let pointer = self.allocate_global(ty, Storage::GroupShared)?;
        self.newest_arrays(ty)
            .for_each(|array| array.needs_zeros = initializer.is_some());
        Ok(pointer)
    }

    /// The threads of the group share the work.
    pub(super) fn zero_workgroup_memory(&mut self) {
        let b = &mut self.b;
        let threads = self.signature.thread_count();
        let arrays = || {
            self.columns.iter().filter_map(|column| match column {
                Column::Array(array) if array.needs_zeros => Some(array),
                _ => None,
            })
        };
        for array in arrays() {
            let thread = b.op(Op::ThreadIndexInGroup, &[]);
            let zero = b.int(array.ty, 0);
            let end = b.i32(array.len);
            let has_share = if array.len < threads {
                b.icmp(IntPredicate::Ult, thread, end)
            } else {
                b.bool(true)
            };
            b.begin_if(has_share, Hint::None);
            if array.len <= threads {
                b.store(array.pointer, thread, zero);
            } else {
                count_up(b, thread, threads, end, |b, index| {
                    b.store(array.pointer, index, zero)
                });
            }
            b.end();
        }
        if arrays().next().is_some() {
            super::atomic::sync_group(b);
        }
    }

    /// A table that is only read need not be copied for each lane.
    pub(super) fn freeze_unwritten_globals(&mut self) {
        for column in &self.columns {
            if let Column::Array(Array {
                pointer,
                is_constant: true,
                len: 2..,
                ..
            }) = *column
                && let Def::Global(global) = self.b.dfg().def(pointer)
            {
                self.module.globals[global].storage = Storage::Constant;
            }
        }
    }

    pub(super) fn memory_access(&mut self, inst: &Instruction) -> Result<Values> {
        let pointer = self.pointer(inst.operands[0])?;
        if inst.op == Spv::ArrayLength {
            return Ok(Values::from_slice(&[
                self.array_length(pointer, inst.operands[1])?
            ]));
        }
        let (access, rest) =
            memory_operands(&inst.operands[if inst.op == Spv::Load { 1 } else { 2 }..])?;
        let flags = self.access_flags(pointer, access)?;
        let copied = match inst.op {
            Spv::Load => return self.with_flags(flags, |this| this.load(pointer)),
            Spv::Store => None,
            _ => {
                // A copy has operands for its target and then for its source, or one set for both.
                let source = self.pointer(inst.operands[1])?;
                let access = if rest.is_empty() {
                    access
                } else {
                    memory_operands(rest)?.0
                };
                let flags = self.access_flags(source, access)?;
                Some(self.with_flags(flags, |this| this.load(source))?)
            }
        };
        self.guard_write(pointer, |this| {
            this.with_flags(flags, |this| match copied {
                Some(leaves) => this.store(pointer, &leaves),
                None => this.assign(pointer, inst.operands[1]),
            })?;
            Ok(Values::new())
        })
    }

    /// Whether other lanes can reach the target.
    pub(super) fn is_shared(&self, pointer: Pointer) -> bool {
        let Root::Columns(first) = pointer.root else {
            return true;
        };
        matches!(self.columns.get(first as usize), Some(Column::Array(array))
            if matches!(self.b.dfg().def(array.pointer), Def::Global(global) if self.module.globals[global].storage == Storage::GroupShared))
    }

    fn assign(&mut self, pointer: Pointer, value: Id) -> Result {
        match (self.item(value)?, pointer.root) {
            (Item::Zero(ty), Root::Columns(first))
                if ty == pointer.ty && self.types[ty].leaves > MAX_UNROLLED_FILL =>
            {
                self.fill_with_zeros(pointer, first)
            }
            _ => self
                .data_as(value, pointer.ty)
                .and_then(|leaves| self.store(pointer, &leaves)),
        }
    }

    fn fill_with_zeros(&mut self, pointer: Pointer, first: u32) -> Result {
        let mut lengths = Vec::new();
        self.types
            .each_column(pointer.ty, 1, &mut |_, len| lengths.push(len));
        for (column, len) in (first..).zip(lengths) {
            self.spend(len.min(MAX_UNROLLED_FILL) as usize)?;
            let array = self.written_array(column)?;
            let b = &mut self.b;
            let start = pointer.offset.times(len);
            let zero = b.int(array.ty, 0);
            let store = |b: &mut Builder, index: Value| {
                let index = start.add(b, Offset::of(b, index)).value(b);
                b.store(array.pointer, index, zero);
            };
            if len > MAX_UNROLLED_FILL {
                let first = b.i32(0);
                let end = b.i32(len);
                count_up(b, first, 1, end, store);
            } else {
                (0..len).for_each(|index| {
                    let index = b.i32(index);
                    store(b, index);
                });
            }
        }
        Ok(())
    }

    pub(super) fn written_array(&mut self, column: u32) -> Result<Array> {
        let Column::Array(array) = &mut self.columns[column as usize] else {
            refuse!("an input cannot be written")
        };
        (array.is_written, array.is_constant) = (true, false);
        Ok(*array)
    }

    pub(super) fn load(&mut self, pointer: Pointer) -> Result<Values> {
        self.spend(self.types[pointer.ty].leaves as usize)?;
        let mut leaves = Values::new();
        self.load_into(pointer, &mut leaves)?;
        Ok(leaves)
    }

    fn load_into(&mut self, pointer: Pointer, leaves: &mut Values) -> Result {
        let data = self.types[pointer.ty];
        match (pointer.root, data.kind) {
            _ if data.leaves == 0 => {}
            (_, Kind::Array(..) | Kind::Struct { .. }) => {
                for index in 0..self.types.part_count(pointer.ty) {
                    self.spend(1)?;
                    let part = self.part_of(pointer, Offset::default().plus(index))?;
                    self.load_into(part, leaves)?;
                }
            }
            (Root::Columns(column), _) if data.scalar.is_some() => {
                for component in 0..data.leaves {
                    let index = pointer.offset.times(data.leaves).plus(component);
                    leaves.push(match self.columns[column as usize] {
                        Column::Array(array) => {
                            let index = index.value(&mut self.b);
                            self.b.load(array.ty, array.pointer, index)
                        }
                        Column::Input { first, len } => {
                            self.read_input(first..first + len, index, None)?
                        }
                    });
                }
            }
            (Root::Buffer(buffer), _) if data.scalar.is_some() => {
                self.load_from_buffer(pointer, buffer, leaves)?
            }
            (Root::Resources(variable), _) => {
                let resource = [
                    variable.leaf(&mut self.b),
                    pointer.offset.value(&mut self.b),
                ];
                leaves.extend(resource.into_iter().cycle().take(data.leaves as usize));
            }
            _ => refuse!("an image, a sampler or a texel cannot be loaded from here"),
        }
        Ok(())
    }

    pub(super) fn store(&mut self, pointer: Pointer, leaves: &[Value]) -> Result {
        let data = self.types[pointer.ty];
        self.spend(1)?;
        let scalar_fits = data
            .scalar
            .is_none_or(|scalar| leaves.iter().all(|&leaf| self.b.ty(leaf) == scalar.ty));
        ensure!(
            leaves.len() == data.leaves as usize && scalar_fits,
            "the value does not have its target's type"
        );
        match (pointer.root, data.kind) {
            _ if leaves.is_empty() => {}
            (_, Kind::Array(..) | Kind::Struct { .. }) => {
                for index in 0..self.types.part_count(pointer.ty) {
                    let (ty, first) = self.types.part(pointer.ty, index)?;
                    let part = self.part_of(pointer, Offset::default().plus(index))?;
                    self.store(
                        part,
                        &leaves[first as usize..][..self.types[ty].leaves as usize],
                    )?;
                }
            }
            (Root::Columns(column), _) if data.scalar.is_some() => {
                let array = self.written_array(column)?;
                for (&leaf, component) in leaves.iter().zip(0..) {
                    let index = pointer
                        .offset
                        .times(data.leaves)
                        .plus(component)
                        .value(&mut self.b);
                    self.b.store(array.pointer, index, leaf);
                }
            }
            (Root::Buffer(buffer), _) if data.scalar.is_some() => {
                self.store_in_buffer(pointer, buffer, leaves)?
            }
            _ => refuse!("an image, a sampler or a texel cannot be stored"),
        }
        Ok(())
    }
}
