//! The cells of structured, raw and constant buffers.

use midend::ir::{Flags, Op, Type, Value, Values};
use midend::math;

use super::access::{Cell, Grid};
use super::layout::{ROW, constant_vector_stride, scalar_size, stored_type};
use super::place::{Offset, Owner, Place, Root};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::tree::Modifiers;
use crate::hlsl::types::{Access, Object, ObjectKind, Scalar, TypeId};

/// A load from a raw or structured buffer, whose results serve all the cells of one value that it covers.
#[derive(Clone)]
pub struct Chunk {
    address: [Value; 3],
    results: Values,
}

/// The type that a raw or structured buffer holds a scalar as.
fn buffer_type(scalar: Scalar) -> Type {
    match (scalar.is_min_precision(), scalar.is_float()) {
        (true, true) => Type::F32,
        (true, false) => Type::I32,
        (false, _) => stored_type(value_type(scalar)),
    }
}

impl Lowering<'_> {
    /// An element of a structured buffer.
    pub(super) fn structured_element(&self, object: Object, handle: Value, index: Value) -> Place {
        let writable = object.kind != ObjectKind::StructuredBuffer(Access::Read);
        let owner = self.owner_of_buffer(writable);
        let root = Root::Buffer {
            handle,
            element: Some(index),
            offset: Offset::ZERO,
            writable,
            owner,
        };
        Place {
            row_major: self.holds_rows(object),
            ..Place::new(object.element, root)
        }
    }

    /// A `ty` at a byte offset of a raw buffer.
    pub(super) fn raw_bytes(
        &self,
        object: Object,
        handle: Value,
        offset: Value,
        ty: TypeId,
    ) -> Place {
        let writable = object.kind != ObjectKind::ByteAddressBuffer(Access::Read);
        let owner = self.owner_of_buffer(writable);
        let root = Root::Buffer {
            handle,
            element: None,
            offset: self.offset(offset),
            writable,
            owner,
        };
        Place {
            row_major: self.holds_rows(object),
            ..Place::new(ty, root)
        }
    }

    fn owner_of_buffer(&self, writable: bool) -> Owner {
        if writable || self.options.resources_may_alias {
            Owner::Group
        } else {
            Owner::Frozen
        }
    }

    /// Whether a bare matrix lies in the buffer by rows.
    fn holds_rows(&self, object: Object) -> bool {
        if object.modifiers.intersects(Modifiers::ORIENTATION) {
            object.modifiers.contains(Modifiers::ROW_MAJOR)
        } else {
            self.options.row_major
        }
    }

    /// The handle and the two coordinates of a cell.
    pub(super) fn buffer_address(&mut self, grid: &Grid, [major, minor]: Cell) -> [Value; 3] {
        let Root::Buffer {
            handle,
            element,
            offset,
            ..
        } = grid.root
        else {
            unreachable!("not a buffer")
        };
        let position = self.stride_offset(major, grid.extent[1], minor);
        let offset = self.stride_offset(position, scalar_size(grid.numeric.scalar), offset);
        let offset = self.offset_value(offset);
        match element {
            Some(element) => [handle, element, offset],
            None => [handle, offset, self.b.absent(Type::I32)],
        }
    }

    /// Loads four cells at a time. `chunks` holds what has been loaded for this value so far.
    pub(super) fn load_buffer_cell(
        &mut self,
        grid: &Grid,
        cell: Cell,
        chunks: &mut Chunks,
    ) -> Value {
        let (start, lane) = match cell {
            [
                Offset {
                    dynamic: None,
                    constant: major,
                },
                Offset {
                    dynamic: None,
                    constant: minor,
                },
            ] => {
                let position = major * grid.extent[1] + minor;
                (
                    [Offset::ZERO, Offset::constant(position & !3)],
                    position % 4,
                )
            }
            [
                major,
                Offset {
                    dynamic: None,
                    constant: minor,
                },
            ] => ([major, Offset::ZERO], minor),
            _ => (cell, 0),
        };
        let address = self.buffer_address(grid, start);
        if let Some(chunk) = chunks.iter().find(|chunk| chunk.address == address) {
            return chunk.results[lane as usize];
        }
        let writable = matches!(grid.root, Root::Buffer { writable: true, .. });
        let results = self.fetch(
            Op::RawLoad,
            buffer_type(grid.numeric.scalar),
            &address,
            writable,
        );
        let value = results[lane as usize];
        chunks.push(Chunk { address, results });
        value
    }

    /// Emits a load with four values and a status.
    pub(super) fn fetch(&mut self, op: Op, ty: Type, operands: &[Value], writable: bool) -> Values {
        let flags = if self.owner_of_buffer(writable) == Owner::Frozen {
            Flags::INVARIANT
        } else {
            Flags::empty()
        };
        let results = self.with_flags(flags, |this| this.b.emit_as(op, ty, operands));
        self.body.status = Some(results[4]);
        results
    }

    /// Stores each run of neighbouring cells at once.
    pub(super) fn store_buffer_cells(
        &mut self,
        grid: &Grid,
        cells: &mut [(Cell, Value)],
    ) -> Result {
        if !matches!(grid.root, Root::Buffer { writable: true, .. }) {
            return self.fail("this buffer is read-only");
        }
        let scalar = grid.numeric.scalar;
        let position = |cell: Cell| cell[0].constant * grid.extent[1] + cell[1].constant;
        cells.sort_by_key(|&(cell, _)| position(cell));
        for run in cells
            .chunk_by(|a, b| position(a.0) + 1 == position(b.0))
            .flat_map(|run| run.chunks(4))
        {
            let mut operands = Values::from_slice(&self.buffer_address(grid, run[0].0));
            operands.extend(
                run.iter()
                    .map(|&(_, value)| self.resize(value, scalar, buffer_type(scalar))),
            );
            self.b.emit(Op::RawStore, &operands);
        }
        Ok(())
    }

    pub(super) fn load_constant_cell(
        &mut self,
        handle: Value,
        offset: Offset,
        grid: &Grid,
        [major, minor]: Cell,
    ) -> Value {
        let scalar = grid.numeric.scalar;
        let size = scalar_size(grid.numeric.scalar);
        let vector = self.constant_stride_offset(
            major,
            constant_vector_stride(scalar, grid.extent[1]),
            offset,
        );
        let byte = vector.constant.wrapping_add(minor.constant * size);
        let row = self.offset_value(Offset {
            constant: byte / ROW,
            ..vector
        });
        let ty = stored_type(value_type(scalar));
        if !byte.is_multiple_of(size) {
            return self.load_misaligned(ty, [handle, row], byte % ROW);
        }
        self.b.emit_as(Op::CBufferLoad, ty, &[handle, row])[(byte % ROW / size) as usize]
    }

    /// Puts together a scalar that starts at `byte` of a row from the widest pieces that are aligned.
    fn load_misaligned(&mut self, ty: Type, row: [Value; 2], byte: u32) -> Value {
        let piece = if byte.is_multiple_of(4) {
            Type::I32
        } else {
            Type::I16
        };
        let pieces = self.b.emit_as(Op::CBufferLoad, piece, &row);
        let mut bits = self.b.int(ty.to_int(), 0);
        for index in 0..ty.bytes() / piece.bytes() {
            let widened = self.b.op_as(
                Op::ZExt,
                ty.to_int(),
                &[pieces[(byte / piece.bytes() + index) as usize]],
            );
            let moved = self
                .b
                .op_imm(Op::Shl, widened, (index * piece.bits()).into());
            bits = self.b.op(Op::Or, &[bits, moved]);
        }
        math::bitcast(&mut self.b, bits, ty)
    }
}

pub type Chunks = smallvec::SmallVec<[Chunk; 1]>;
