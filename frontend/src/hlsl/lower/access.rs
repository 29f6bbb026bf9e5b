//! Reading and writing places.
//!
//! An aggregate is taken apart down to scalars, vectors and matrices, whose components are [`Cell`]s.
//! Where the storage cannot index an axis at run time, every candidate is read and one is selected.

use midend::ir::{Hint, IntPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};
use smallvec::SmallVec;

use super::buffer::Chunks;
use super::layout::{BitRange, Form, is_stored_by_rows, major_minor, stored_type};
use super::place::{Array, Offset, Owner, Place, Root};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::{number, value_type};
use crate::hlsl::types::{Numeric, Scalar};

/// A component in storage order: which vector of a matrix, then which component of that.
pub type Cell = [Offset; 2];

/// A whole scalar, vector or matrix in its storage.
#[derive(Clone, Copy)]
pub struct Grid {
    pub root: Root,
    pub numeric: Numeric,
    /// How many vectors there are, and their length.
    pub extent: [u32; 2],
    /// Whether it may lie in root constants, whose rows must not be indexed at run time.
    may_be_root_constants: bool,
}

impl Grid {
    /// Whether the storage takes a run-time index on an axis. A plain local does not, so that it stays promotable.
    fn indexes(&self, axis: usize) -> bool {
        match self.root {
            Root::Values { .. } | Root::Texel { .. } | Root::Range { .. } => false,
            Root::Arrays { index, owner, .. } => index.dynamic.is_some() || owner == Owner::Group,
            Root::Constants { .. } | Root::Signature { .. } => {
                axis == 0 && !self.may_be_root_constants
            }
            Root::Buffer { .. } | Root::Record { .. } => true,
        }
    }

    /// An axis on which `cell` has a run-time index that the storage does not take.
    fn selected_axis(&self, cell: Cell) -> Option<(usize, Value)> {
        (0..2).find_map(|axis| Some((axis, cell[axis].dynamic.filter(|_| !self.indexes(axis))?)))
    }
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn load(&mut self, place: Place) -> Result<Values> {
        let mut leaves = Values::new();
        self.spend_on_leaves(place.ty)?;
        self.load_into(place, &mut leaves)?;
        Ok(leaves)
    }

    pub(super) fn store(&mut self, place: Place, leaves: &[Value]) -> Result {
        self.spend(leaves.len())?;
        match self.layouts.form(place.ty) {
            _ if leaves.is_empty() => {}
            _ if matches!(place.root, Root::Texel { .. }) => self.store_in_texel(place, leaves)?,
            Form::Numeric(_) => self.store_numeric(place, leaves)?,
            Form::Array(ty, len) => {
                for (index, leaves) in (0..).zip(leaves.chunks(self.layouts.leaves(ty) as usize)) {
                    let element = self.element(place, ty, len, Offset::constant(index))?;
                    self.store(element, leaves)?;
                }
            }
            Form::Struct(layout) => {
                for (index, member) in layout.members.iter().enumerate() {
                    let leaves = &leaves[member.first_leaf as usize..]
                        [..self.layouts.leaves(member.ty) as usize];
                    let member = self.member(place, index, member);
                    self.store(member, leaves)?;
                }
            }
            Form::Opaque(_) => match place.root {
                Root::Arrays { first, index, .. } => {
                    let index = self.offset_value(index);
                    let object = if place.coherent {
                        self.make_coherent(leaves[0])
                    } else {
                        leaves[0]
                    };
                    self.b
                        .store(self.body.arrays[first as usize].pointer, index, object);
                }
                _ => return self.fail("only a local or static object can be assigned"),
            },
            Form::Void => {}
        }
        Ok(())
    }

    fn load_into(&mut self, place: Place, leaves: &mut Values) -> Result {
        let count = self.layouts.leaves(place.ty) as usize;
        match (place.root, self.layouts.form(place.ty)) {
            _ if count == 0 => {}
            (Root::Values { first, .. }, _) if place.part.is_none() && place.bits.is_none() => {
                let start = leaves.len();
                leaves.extend_from_slice(&self.body.values[first as usize..][..count]);
                if place.coherent {
                    for leaf in &mut leaves[start..] {
                        *leaf = self.make_coherent(*leaf);
                    }
                }
            }
            (Root::Texel { .. }, _) => {
                let copy = self.copy_texel(place);
                self.load_into(copy, leaves)?;
            }
            (_, Form::Numeric(numeric)) => {
                let grid = self.grid(&place);
                let mut chunks = Chunks::new();
                for cell in self.cells(&place, &grid) {
                    let value = self.load_cell(&grid, cell, &mut chunks)?;
                    leaves.push(
                        place
                            .bits
                            .map_or(value, |bits| self.extract_bits(value, bits, numeric.scalar)),
                    );
                }
            }
            (_, Form::Array(ty, len)) => {
                for index in 0..len {
                    let element = self.element(place, ty, len, Offset::constant(index))?;
                    self.load_into(element, leaves)?;
                }
            }
            (_, Form::Struct(layout)) => {
                for (index, member) in layout.members.iter().enumerate() {
                    let member = self.member(place, index, member);
                    self.load_into(member, leaves)?;
                }
            }
            (_, Form::Opaque(ty)) => leaves.push(self.load_object(place, ty)?),
            (_, Form::Void) => {}
        }
        Ok(())
    }

    fn load_object(&mut self, place: Place, ty: Type) -> Result<Value> {
        match place.root {
            Root::Arrays { first, index, .. } => {
                let index = self.offset_value(index);
                Ok(self
                    .b
                    .load(ty, self.body.arrays[first as usize].pointer, index))
            }
            Root::Range { resource, index } => {
                let index = self.offset_value(index);
                Ok(self.b.op(Op::Handle(resource), &[index]))
            }
            Root::Constants {
                resources: Some((var, leaf)),
                ..
            } if ty == Type::Handle => self.member_resource(var, leaf, place.ty),
            _ => self.fail("an object cannot be read from a buffer, a payload or a signature"),
        }
    }

    pub(super) fn grid(&self, place: &Place) -> Grid {
        let numeric = place
            .part
            .map_or_else(|| self.numeric(place.ty), |part| part.whole);
        let may_be_root_constants = match place.root {
            Root::Constants {
                handle,
                offset:
                    Offset {
                        dynamic: None,
                        constant,
                    },
                ..
            } => {
                constant < self.module.target.root_constant_bytes
                    && self
                        .module
                        .interface
                        .may_be_root_constants(self.b.dfg(), handle)
            }
            _ => false,
        };
        let extent = major_minor(numeric.shape, place.row_major).into();
        Grid {
            root: place.root,
            numeric,
            extent,
            may_be_root_constants,
        }
    }

    /// The cell of each leaf of a numeric place.
    pub(super) fn cells(&self, place: &Place, grid: &Grid) -> impl Iterator<Item = Cell> + use<> {
        let part = place.part;
        let shape = grid.numeric.shape;
        let width = u32::from(shape.extent().1);
        let by_rows = is_stored_by_rows(shape, place.row_major);
        (0..self.layouts.leaves(place.ty)).map(move |leaf| {
            let component = part.map_or(leaf, |part| part.components[leaf as usize].into());
            let row = Offset {
                dynamic: part.and_then(|part| part.row),
                constant: component / width,
            };
            let column = Offset {
                dynamic: part.and_then(|part| part.column),
                constant: component % width,
            };
            if by_rows {
                [row, column]
            } else {
                [column, row]
            }
        })
    }

    fn load_cell(&mut self, grid: &Grid, cell: Cell, chunks: &mut Chunks) -> Result<Value> {
        if let Some((axis, index)) = grid.selected_axis(cell) {
            let mut chosen = None;
            for (hit, candidate) in self.candidates(grid, cell, axis, index) {
                let value = self.load_cell(grid, candidate, chunks)?;
                chosen = Some(chosen.map_or(value, |chosen| self.b.select(hit, value, chosen)));
            }
            return Ok(chosen.expect("an axis has a component"));
        }
        let stored = match grid.root {
            Root::Values { first, .. } => {
                return Ok(self.body.values
                    [(first + cell[0].constant * grid.extent[1] + cell[1].constant) as usize]);
            }
            Root::Buffer { .. } => self.load_buffer_cell(grid, cell, chunks),
            Root::Constants { handle, offset, .. } => {
                self.load_constant_cell(handle, offset, grid, cell)
            }
            Root::Signature { .. } => return self.load_port(grid, cell),
            _ => {
                let (array, index) = self.cell_address(grid, cell);
                self.b.load(array.ty, array.pointer, index)
            }
        };
        Ok(self.resize(stored, grid.numeric.scalar, value_type(grid.numeric.scalar)))
    }

    /// Each cell that `cell` may be, with the condition under which it is.
    fn candidates(
        &mut self,
        grid: &Grid,
        cell: Cell,
        axis: usize,
        index: Value,
    ) -> SmallVec<[(Value, Cell); 4]> {
        let candidate = |step: u32| {
            let mut candidate = cell;
            candidate[axis] = Offset::constant(cell[axis].constant + step);
            (
                self.b
                    .op_imm(Op::ICmp(IntPredicate::Eq), index, step.into()),
                candidate,
            )
        };
        (0..grid.extent[axis] - cell[axis].constant)
            .map(candidate)
            .collect()
    }

    fn store_numeric(&mut self, place: Place, leaves: &[Value]) -> Result {
        let grid = self.grid(&place);
        let mut cells: SmallVec<[(Cell, Value); 4]> = self
            .cells(&place, &grid)
            .zip(leaves.iter().copied())
            .collect();
        for (cell, value) in &mut cells {
            if let Some(bits) = place.bits {
                let word = self.load_cell(&grid, *cell, &mut Chunks::new())?;
                *value = self.insert_bits(word, *value, bits);
            } else if place.precise {
                self.mark_precise(*value);
                let element = if let Root::Arrays { index, .. } = place.root {
                    index.dynamic
                } else {
                    None
                };
                for index in [element, cell[0].dynamic, cell[1].dynamic]
                    .into_iter()
                    .flatten()
                {
                    self.mark_precise(index);
                }
            }
        }
        match place.root {
            Root::Buffer { .. } => self.store_buffer_cells(&grid, &mut cells),
            Root::Signature { .. } if self.store_indices(&grid, &cells)? => Ok(()),
            _ => cells
                .into_iter()
                .try_for_each(|(cell, value)| self.store_cell(&grid, cell, value)),
        }
    }

    fn store_cell(&mut self, grid: &Grid, cell: Cell, value: Value) -> Result {
        if let Some((axis, index)) = grid.selected_axis(cell) {
            for (hit, candidate) in self.candidates(grid, cell, axis, index) {
                if let Root::Signature { .. } = grid.root {
                    self.b.begin_if(hit, Hint::None);
                    self.store_cell(grid, candidate, value)?;
                    self.b.end();
                } else {
                    let old = self.load_cell(grid, candidate, &mut Chunks::new())?;
                    let new = self.b.select(hit, value, old);
                    self.store_cell(grid, candidate, new)?;
                }
            }
            return Ok(());
        }
        match grid.root {
            Root::Values { first, .. } => {
                self.body.values
                    [(first + cell[0].constant * grid.extent[1] + cell[1].constant) as usize] =
                    value;
            }
            Root::Signature { .. } => self.store_port(grid, cell, value)?,
            Root::Arrays { .. } | Root::Record { .. } => {
                let (array, index) = self.cell_address(grid, cell);
                let stored = self.resize(value, grid.numeric.scalar, array.ty);
                self.b.store(array.pointer, index, stored);
            }
            _ => return self.fail("this is read-only"),
        }
        Ok(())
    }

    /// The array and the index of a cell of arrays or of a record.
    pub(super) fn cell_address(&mut self, grid: &Grid, [major, minor]: Cell) -> (Array, Value) {
        let (array, index) = match grid.root {
            Root::Arrays { first, index, .. } => (self.body.arrays[first as usize], index),
            root => {
                let ty = stored_type(value_type(grid.numeric.scalar));
                (
                    Array {
                        pointer: self.member_address(root),
                        ty,
                    },
                    Offset::ZERO,
                )
            }
        };
        let vector = self.stride_offset(index, grid.extent[0], major);
        let index = self.stride_offset(vector, grid.extent[1], minor);
        (array, self.offset_value(index))
    }

    pub(super) fn member_address(&mut self, root: Root) -> Value {
        let Root::Record {
            pointer,
            ty,
            first,
            len,
            ..
        } = root
        else {
            unreachable!("only a record has members")
        };
        let path = self.body.values[first as usize..][..len as usize]
            .iter()
            .copied();
        let operands: Values = std::iter::once(pointer).chain(path).collect();
        if len == 0 {
            pointer
        } else {
            self.b.op(Op::Member(ty), &operands)
        }
    }

    /// Converts between the type of a scalar and the type that stores it.
    pub(super) fn resize(&mut self, value: Value, scalar: Scalar, ty: Type) -> Value {
        math::convert(&mut self.b, value, number(scalar), ty, number(scalar))
    }

    /// A constant is marked too, for the sake of the conditions that chose it.
    pub(super) fn mark_precise(&mut self, value: Value) {
        if self.b.ty(value) != Type::Handle {
            self.b.emit(Op::Precise, &[value]);
        }
    }

    pub(super) fn extract_bits(
        &mut self,
        word: Value,
        BitRange { shift, width }: BitRange,
        scalar: Scalar,
    ) -> Value {
        let size = u64::from(self.b.ty(word).bits());
        if number(scalar) == Number::Signed {
            let raised =
                self.b
                    .op_imm(Op::Shl, word, size.saturating_sub(u64::from(shift + width)));
            self.b
                .op_imm(Op::AShr, raised, size.saturating_sub(width.into()))
        } else {
            let lowered = self
                .b
                .op_imm(Op::LShr, word, u64::from(shift).min(size - 1));
            self.b.op_imm(Op::And, lowered, low_bits(width))
        }
    }

    pub(super) fn insert_bits(
        &mut self,
        word: Value,
        value: Value,
        BitRange { shift, width }: BitRange,
    ) -> Value {
        let kept = self.b.op_imm(Op::And, word, !(low_bits(width) << shift));
        let field = self.b.op_imm(Op::And, value, low_bits(width));
        let moved = self.b.op_imm(Op::Shl, field, shift.into());
        self.b.op(Op::Or, &[kept, moved])
    }
}

fn low_bits(width: u8) -> u64 {
    u64::MAX.checked_shr(64 - u32::from(width)).unwrap_or(0)
}
