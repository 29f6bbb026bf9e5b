//! Scalars, vectors and matrices at byte offsets of storage and uniform buffers.

use midend::interface::ResourceClass;
use midend::ir::{Flags, Op, Type, Value, Values};
use midend::math::{self, Number};
use smallvec::SmallVec;

use super::Translator;
use super::composite::pick;
use super::pointer::{Buffer, Offset, Pointer, Root};
use super::types::Kind;
use crate::spirv::fault::Result;
use crate::spirv::layout::Route;

/// The bytes in a row of a constant buffer.
pub const ROW: u32 = 16;

/// The type that a buffer holds a scalar as.
pub fn stored(ty: Type) -> Type {
    if ty == Type::I1 { Type::I32 } else { ty }
}

/// A scalar, a vector or a matrix as it lies in a buffer: `count` runs of neighbouring components.
struct Runs {
    ty: Type,
    count: u32,
    len: u32,
    stride: u32,
    /// Whether the runs are the rows of a matrix, whose leaves go by columns.
    are_rows: bool,
}

impl Translator<'_> {
    fn runs(&self, pointer: Pointer, buffer: Buffer) -> Result<Runs> {
        let data = self.types[pointer.ty];
        let (count, are_rows) = match data.kind {
            Kind::Matrix(..) if buffer.matrix_stride == 0 => {
                refuse!("a matrix in a buffer needs a MatrixStride")
            }
            Kind::Matrix(_, columns) if buffer.is_row_major => (data.leaves / columns, true),
            Kind::Matrix(_, columns) => (columns, false),
            _ => (if buffer.is_strided { data.leaves } else { 1 }, false),
        };
        let ty = data.scalar.expect("only numbers are read whole").ty;
        Ok(Runs {
            ty,
            count,
            len: data.leaves / count,
            stride: buffer.matrix_stride,
            are_rows,
        })
    }

    pub(super) fn load_from_buffer(
        &mut self,
        pointer: Pointer,
        buffer: Buffer,
        leaves: &mut Values,
    ) -> Result {
        let runs = self.runs(pointer, buffer)?;
        let mut values = SmallVec::<[Value; 16]>::new();
        let (handle, class) = self.buffer_handle(buffer)?;
        let ty = stored(runs.ty);
        for run in 0..runs.count {
            let start = pointer.offset.plus(run.wrapping_mul(runs.stride));
            if class == ResourceClass::CBuffer {
                for component in 0..runs.len {
                    let offset = start.plus(component * ty.bytes());
                    values.push(match self.route(buffer.variable)? {
                        Route::RootConstants => {
                            self.load_root_constant(handle, offset, buffer.reach, ty)?
                        }
                        _ => self.load_constant(handle, offset, ty)?,
                    });
                }
            } else {
                let address = [
                    handle,
                    self.byte_address(buffer, start),
                    self.b.absent(Type::I32),
                ];
                let flags = self.load_flags(buffer.variable, class);
                let results =
                    self.with_flags(flags, |this| this.b.emit_as(Op::RawLoad, ty, &address));
                values.extend_from_slice(&results[..runs.len as usize]);
            }
        }
        if runs.are_rows {
            values = SmallVec::from_slice(&math::transpose(&values, runs.len as usize));
        }
        for value in values {
            let value = self.guard_load(buffer, value);
            leaves.push(math::convert(
                &mut self.b,
                value,
                Number::Unsigned,
                runs.ty,
                Number::Unsigned,
            ));
        }
        Ok(())
    }

    pub(super) fn store_in_buffer(
        &mut self,
        pointer: Pointer,
        buffer: Buffer,
        leaves: &[Value],
    ) -> Result {
        let runs = self.runs(pointer, buffer)?;
        let (handle, class) = self.buffer_handle(buffer)?;
        ensure!(class == ResourceClass::Uav, "this buffer is read-only");
        let values = if runs.are_rows {
            math::transpose(leaves, runs.count as usize)
        } else {
            Values::from_slice(leaves)
        };
        for (values, run) in values.chunks(runs.len as usize).zip(0u32..) {
            let address =
                self.byte_address(buffer, pointer.offset.plus(run.wrapping_mul(runs.stride)));
            let mut operands = Values::from_slice(&[handle, address, self.b.absent(Type::I32)]);
            let widened = |&value| {
                math::convert(
                    &mut self.b,
                    value,
                    Number::Unsigned,
                    stored(runs.ty),
                    Number::Unsigned,
                )
            };
            operands.extend(values.iter().map(widened));
            self.b.emit(Op::RawStore, &operands);
        }
        Ok(())
    }

    /// Where an offset in a storage buffer is in its view.
    pub(super) fn byte_address(&mut self, buffer: Buffer, offset: Offset) -> Value {
        let start = self.displacement(buffer.variable);
        offset.add(&mut self.b, start).value(&mut self.b)
    }

    /// Root constants cannot be indexed at run time, so this reads each scalar that `offset` may mean, and selects.
    fn load_root_constant(
        &mut self,
        handle: Value,
        offset: Offset,
        reach: u32,
        ty: Type,
    ) -> Result<Value> {
        let Some(index) = offset.dynamic else {
            return self.load_constant(handle, offset, ty);
        };
        let steps = reach / offset.scale;
        self.spend(steps as usize)?;
        let candidates = (0..=steps).map(|step| {
            self.load_constant(
                handle,
                Offset::default()
                    .plus(offset.constant)
                    .plus(step * offset.scale),
                ty,
            )
        });
        let candidates = candidates.collect::<Result<Values>>()?;
        Ok(pick(&mut self.b, &candidates, index))
    }

    /// A scalar of a constant buffer, which is read by rows.
    fn load_constant(&mut self, handle: Value, offset: Offset, ty: Type) -> Result<Value> {
        let b = &mut self.b;
        let size = ty.bytes();
        let is_aligned = offset.constant.is_multiple_of(size) && offset.scale.is_multiple_of(size);
        ensure!(
            is_aligned,
            "a member of a uniform buffer is not aligned to its {size} bytes"
        );
        if offset.scale.is_multiple_of(ROW) {
            let row = Offset {
                scale: offset.scale / ROW,
                constant: offset.constant / ROW,
                ..offset
            }
            .value(b);
            return Ok(b.emit_as(Op::CBufferLoad, ty, &[handle, row])
                [(offset.constant % ROW / size) as usize]);
        }
        // The stride is no whole number of rows, so the component too is known only at run time.
        let index = Offset {
            scale: offset.scale / size,
            constant: offset.constant / size,
            ..offset
        }
        .value(b);
        let per_row = u64::from(ROW / size);
        let row = b.op_imm(Op::UDiv, index, per_row);
        let component = b.op_imm(Op::URem, index, per_row);
        let row = b.emit_as(Op::CBufferLoad, ty, &[handle, row]);
        Ok(pick(b, &row[..per_row as usize], component))
    }

    /// The length of the runtime array that is a member of a buffer.
    pub(super) fn array_length(&mut self, block: Pointer, member: u32) -> Result<Value> {
        let array = self.part_of(block, Offset::default().plus(member))?;
        let (Root::Buffer(buffer), Kind::Array(_, 0)) = (array.root, self.types[array.ty].kind)
        else {
            refuse!("member {member} is not a runtime array in a buffer");
        };
        self.runtime_len(array, buffer)
    }

    /// How many elements of a runtime array fit in its view.
    pub(super) fn runtime_len(&mut self, array: Pointer, buffer: Buffer) -> Result<Value> {
        let stride = self.array_stride(array.ty)?;
        let (handle, class) = self.buffer_handle(buffer)?;
        ensure!(
            class != ResourceClass::CBuffer,
            "Direct3D cannot tell the size of a uniform buffer"
        );
        let start = self.byte_address(buffer, array.offset);
        let level = self.b.absent(Type::I32);
        let size = self.b.emit(Op::GetDimensions, &[handle, level])[0];
        let end = self.b.op(Op::UMax, &[size, start]);
        let bytes = self.b.op(Op::Sub, &[end, start]);
        Ok(self.b.op_imm(Op::UDiv, bytes, stride.into()))
    }

    /// The flags of a load from one of a variable's resources.
    pub(super) fn load_flags(
        &self,
        variable: super::resource::VariableId,
        class: ResourceClass,
    ) -> Flags {
        match class {
            ResourceClass::Uav if self.is_volatile(variable) => Flags::VOLATILE,
            ResourceClass::Uav => Flags::empty(),
            ResourceClass::Srv if self.module.interface.resources_may_alias => Flags::empty(),
            _ => Flags::INVARIANT,
        }
    }
}
