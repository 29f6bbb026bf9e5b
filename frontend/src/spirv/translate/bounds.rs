//! Keeping WGSL's indices inside their buffers.

use midend::ir::{Hint, IntPredicate, Op, Value, Values};

use super::Translator;
use super::pointer::{Buffer, Offset, Pointer, Root};
use super::resource::VariableId;
use crate::spirv::fault::Result;
use crate::spirv::layout::Route;

/// What becomes of an index that is out of range.
#[derive(Clone, Copy, PartialEq)]
enum Bounds {
    /// The language leaves it undefined, or Direct3D is known to check the view.
    Unchecked,
    /// It means the last element.
    Clamped,
    /// A load gives zeros and a write is dropped, as where Direct3D checks. By default it does not: the static
    /// descriptors of a root signature 1.1 may become plain addresses. wgpu's root signatures are 1.0.
    Guarded,
}

impl Translator<'_> {
    fn bounds(&mut self, variable: VariableId) -> Result<Bounds> {
        let options = self.job.options;
        Ok(if !self.job.clamps_indices {
            Bounds::Unchecked
        } else if self.route(variable)? != Route::Direct {
            Bounds::Clamped
        } else if options.layout.is_wgpu || options.trusts_buffer_views {
            Bounds::Unchecked
        } else {
            Bounds::Guarded
        })
    }

    /// The index to use in `sequence`, which has `len` elements, or 0 if it is a runtime array.
    pub(super) fn confine(
        &mut self,
        sequence: Pointer,
        buffer: &mut Buffer,
        len: u32,
        index: Offset,
    ) -> Result<Offset> {
        // WebGPU binds at least one element of a runtime array.
        let is_inside = index.dynamic.is_none() && index.constant < len.max(1);
        let bounds = if is_inside {
            Bounds::Unchecked
        } else {
            self.bounds(buffer.variable)?
        };
        if bounds == Bounds::Unchecked {
            return Ok(index);
        }
        let len = if len == 0 {
            self.runtime_len(sequence, *buffer)?
        } else {
            self.b.i32(len)
        };
        let b = &mut self.b;
        let index = index.value(b);
        let confined = if bounds == Bounds::Clamped {
            let len = b.op_imm(Op::UMax, len, 1);
            let last = b.op_imm(Op::Sub, len, 1);
            b.op(Op::UMin, &[index, last])
        } else {
            let is_inside = b.icmp(IntPredicate::Ult, index, len);
            buffer.guard = Some(
                buffer
                    .guard
                    .map_or(is_inside, |outer| b.op(Op::And, &[outer, is_inside])),
            );
            let first = b.i32(0);
            b.select(is_inside, index, first)
        };
        Ok(Offset::of(b, confined))
    }

    /// `value`, or zero if it was loaded from outside the buffer.
    pub(super) fn guard_load(&mut self, buffer: Buffer, value: Value) -> Value {
        let Some(guard) = buffer.guard else {
            return value;
        };
        let zero = self.b.int(self.b.ty(value), 0);
        self.b.select(guard, value, zero)
    }

    /// Runs `write` in the lanes whose `pointer` is inside its buffer. The others get zeros for its results.
    pub(super) fn guard_write(
        &mut self,
        pointer: Pointer,
        write: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<Values> {
        let Root::Buffer(Buffer {
            guard: Some(guard), ..
        }) = pointer.root
        else {
            return write(self);
        };
        let scope = self.b.begin_if(guard, Hint::None);
        let results = write(self)?;
        let zeros: Values = results
            .iter()
            .map(|&result| self.b.int(self.b.ty(result), 0))
            .collect();
        self.b.exit(scope, &results);
        self.b.begin_else();
        self.b.exit(scope, &zeros);
        Ok(self.b.end())
    }
}
