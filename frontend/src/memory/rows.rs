//! Numbers in constant and uniform buffers, which are read a row at a time.

use midend::ir::{Builder, IntPredicate, Op, Type, Value, Values};
use midend::math;

use super::layout::Scalar;
use super::vectors::Position;
use super::{Offset, fail};
use crate::budget::Budget;
use crate::error::Result;

/// The bytes in a row.
pub const ROW: u32 = 16;

/// A buffer that is read by rows.
#[derive(Clone, Copy)]
pub struct ConstantView {
    pub handle: Value,
    /// Root constants must not be indexed at run time, so a matrix's vectors are all read.
    pub may_be_root_constants: bool,
    /// If they certainly are: the most bytes that run-time indices add to the offset, since the
    /// elements of arrays are then all read too.
    pub reach: Option<u32>,
}

/// The candidate at `index`, or the first if there is none.
pub fn pick(b: &mut Builder, candidates: &[Value], index: Value) -> Value {
    let mut chosen = candidates[0];
    for (&candidate, position) in candidates[1..].iter().zip(1..) {
        let is_meant = b.op_imm(Op::ICmp(IntPredicate::Eq), index, position);
        chosen = b.select(is_meant, candidate, chosen);
    }
    chosen
}

impl ConstantView {
    /// One scalar, as it is stored, of the number at `offset` whose vectors are `stride` apart.
    pub(super) fn load(
        self,
        b: &mut Builder,
        budget: &mut Budget,
        scalar: Scalar,
        offset: Offset,
        stride: u32,
        position: Position,
    ) -> Result<Value> {
        let vector = position.vector.times(stride).multiplied_out(b, ROW);
        let offset = offset
            .add(b, vector)
            .plus(position.component.constant * scalar.size());
        let (Some(reach), Some(index)) = (self.reach, offset.dynamic()) else {
            return self.load_at(b, scalar, offset);
        };
        let steps = reach / offset.scale();
        budget.spend(steps as usize, b.span)?;
        let mut candidates = Values::new();
        for step in 0..=steps {
            let candidate = Offset::constant(offset.constant).plus(step * offset.scale());
            candidates.push(self.load_at(b, scalar, candidate)?);
        }
        Ok(pick(b, &candidates, index))
    }

    fn load_at(self, b: &mut Builder, scalar: Scalar, offset: Offset) -> Result<Value> {
        let ty = scalar.row_type();
        let size = scalar.size();
        let byte = offset.constant % ROW;
        if offset.scale().is_multiple_of(ROW) {
            let row = [self.handle, offset.divided_by(ROW).value(b)];
            if byte.is_multiple_of(size) {
                return Ok(b.emit_as(Op::CBufferLoad, ty, &row)[(byte / size) as usize]);
            }
            if byte.is_multiple_of(2) && byte + ty.bytes() <= ROW {
                return Ok(load_misaligned(b, ty, row, byte));
            }
        } else if offset.scale().is_multiple_of(size) && byte.is_multiple_of(size) {
            // The stride is no whole number of rows, so the component too depends on the index.
            let index = offset.divided_by(size).value(b);
            let per_row = ROW / size;
            let row = b.op_imm(Op::UDiv, index, per_row.into());
            let component = b.op_imm(Op::URem, index, per_row.into());
            let scalars = b.emit_as(Op::CBufferLoad, ty, &[self.handle, row]);
            return Ok(pick(b, &scalars[..per_row as usize], component));
        }
        fail(
            b,
            format!("a member of a uniform buffer is not aligned to its {size} bytes"),
        )
    }
}

/// Puts together a scalar that starts at `byte` of a row from the widest pieces that are aligned.
fn load_misaligned(b: &mut Builder, ty: Type, row: [Value; 2], byte: u32) -> Value {
    let piece = if byte.is_multiple_of(4) {
        Type::I32
    } else {
        Type::I16
    };
    let pieces = b.emit_as(Op::CBufferLoad, piece, &row);
    let first = byte / piece.bytes();
    let mut bits = b.int(ty.to_int(), 0);
    for index in 0..ty.bytes() / piece.bytes() {
        let widened = b.op_as(Op::ZExt, ty.to_int(), &[pieces[(first + index) as usize]]);
        let moved = b.op_imm(Op::Shl, widened, (index * piece.bits()).into());
        bits = b.op(Op::Or, &[bits, moved]);
    }
    math::bitcast(b, bits, ty)
}
