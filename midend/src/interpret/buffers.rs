//! Loads, stores and atomics on resources.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::machine::{Args, Lane, Machine, Results, Step, unsupported};
use super::memory::updated;
use super::resources::{Buffer, convert};
use super::textures::Shape;
use super::watch::{Action, BufferUse};
use crate::diagnostic::{Diagnostic, Warning};
use crate::interface::{Contents, ResourceClass, ResourceFlags, ResourceKind, ResourceType};
use crate::ir::{Const, InstData, Op, Operand, ROW_BYTES, Type};

/// The status of a load that `CheckAccessFullyMapped` accepts.
const MAPPED: u64 = 1;
/// The most bytes that a buffer without a size grows to.
const MAX_GROWTH: usize = 64 << 20;

pub fn with_status(values: [u64; 4]) -> Results {
    values.into_iter().chain([MAPPED]).collect()
}

impl Machine<'_> {
    /// `used` has a bit for each result that is used.
    pub(super) fn access_resource(
        &mut self,
        lane: Lane,
        data: &InstData,
        args: Args,
        used: u8,
    ) -> Step<Results> {
        if data.op == Op::CheckAccessFullyMapped {
            return Ok(smallvec![(args[Operand::Status].bits == MAPPED).into()]);
        }
        let Some((ty, index)) = self.resolve(data, args[Operand::Resource]) else {
            return Ok(smallvec![0; 8]);
        };
        let buffer = &self.resources.buffers[index];
        if !self.options.watch && buffer.claimed_len.is_none() {
            return self.perform(data, args, ty, index);
        }
        let parts = self.touched(data, args, ty, index, used);
        let end = parts.last().map_or(0, |part| part.end);
        self.reach(lane, data, ty, index, end)?;
        let contents = |this: &Self, part: &Range<usize>| {
            this.resources.buffers[index]
                .bytes
                .get(part.clone())
                .map(SmallVec::<[u8; 32]>::from_slice)
        };
        let before: SmallVec<[_; 4]> = parts.iter().map(|part| contents(self, part)).collect();
        let results = self.perform(data, args, ty, index)?;
        if !self.options.watch || ty.class != ResourceClass::Uav {
            return Ok(results);
        }
        let buffer = &self.resources.buffers[index];
        let grows = buffer.claimed_len.is_some();
        let cell_size = match ty.contents {
            Contents::Texels { .. } => buffer.texel_size(),
            _ if self.interface.native_16bit => 2,
            _ => 4,
        };
        for (bytes, before) in parts.into_iter().zip(before) {
            if before.is_some() || grows {
                let used = BufferUse {
                    buffer: index,
                    keeps_value: contents(self, &bytes) == before,
                    bytes,
                    cell_size,
                    action: Action::of(data),
                    is_coherent: ty.flags.contains(ResourceFlags::GLOBALLY_COHERENT),
                };
                self.watch_buffer(lane, data, used);
            }
        }
        Ok(results)
    }

    /// Minimum precisions take 32 bits in a buffer.
    fn stored_type(&self, ty: Type) -> Type {
        match ty {
            Type::I16 if !self.interface.native_16bit => Type::I32,
            Type::F16 if !self.interface.native_16bit => Type::F32,
            ty => ty,
        }
    }

    /// The bytes of each scalar or texel that an access writes, or reads and uses, in order.
    fn touched(
        &self,
        data: &InstData,
        args: Args,
        ty: ResourceType,
        index: usize,
        used: u8,
    ) -> SmallVec<[Range<usize>; 4]> {
        let buffer = &self.resources.buffers[index];
        let scalars = match data.op {
            Op::RawLoad => used,
            Op::RawStore => (1 << args.all(Operand::Value).len()) - 1,
            Op::BufferLoad | Op::BufferStore | Op::TextureLoad | Op::TextureStore => 1,
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange => 1,
            _ => return SmallVec::new(),
        };
        let size = match ty.contents {
            Contents::Texels { .. } => buffer.texel_size(),
            _ => self.stored_type(data.ty).bytes() as usize,
        };
        let Some(start) = offset_of(buffer, ty, args) else {
            return SmallVec::new();
        };
        let scalars = (0..4).filter(|scalar| scalars >> scalar & 1 != 0);
        scalars
            .map(|scalar| start + scalar * size..start + (scalar + 1) * size)
            .collect()
    }

    /// Deals with an access up to the byte `end`, if that is past the end of a buffer.
    fn reach(
        &mut self,
        lane: Lane,
        data: &InstData,
        ty: ResourceType,
        index: usize,
        end: usize,
    ) -> Step {
        let buffer = &self.resources.buffers[index];
        let (len, grows) = (buffer.bytes.len(), buffer.claimed_len.is_some());
        let writes = Action::of(data) != Action::Read;
        if end <= len || grows && !writes {
            return Ok(());
        }
        let (size, unit) = match ty.kind {
            ResourceKind::RawBuffer => (4, "word"),
            _ => (element_size(buffer, ty), "element"),
        };
        if grows && end <= MAX_GROWTH {
            self.resources.buffers[index]
                .bytes
                .resize(end.next_multiple_of(size), 0);
            return Ok(());
        }
        let access = format!(
            "thread {} {} {unit} {} of '{}'",
            self.thread_index(lane),
            if writes { "writes" } else { "reads" },
            (end - 1) / size,
            self.buffer_declaration(index).0
        );
        if grows {
            let message = format!(
                "{access}, but a buffer without a size grows only to {} MiB",
                MAX_GROWTH >> 20
            );
            return Err(Diagnostic::error(data.span, message));
        }
        let message = format!("{access}, which has only {}", len / size);
        self.warn(data.span, || {
            Diagnostic::warning(Warning::PastBuffer, data.span, message)
        });
        Ok(())
    }

    fn perform(
        &mut self,
        data: &InstData,
        args: Args,
        ty: ResourceType,
        index: usize,
    ) -> Step<Results> {
        let stored = self.stored_type(data.ty);
        let size = stored.bytes() as usize;
        let buffer = &mut self.resources.buffers[index];

        let load = |offset: usize| {
            convert(
                Const::new(stored, buffer.read(offset, size)),
                data.ty,
                false,
            )
        };
        Ok(match data.op {
            Op::CBufferLoad => {
                let start = ROW_BYTES as usize * args[Operand::Row].bits as usize;
                (start..start + ROW_BYTES as usize)
                    .step_by(size)
                    .map(load)
                    .collect()
            }
            Op::RawLoad => match locate(buffer, ty, args) {
                Some(offset) => with_status([0, 1, 2, 3].map(|index| load(offset + index * size))),
                None => with_status([0; 4]),
            },
            Op::RawStore => {
                if let Some(offset) = locate(buffer, ty, args) {
                    for (index, &value) in args.all(Operand::Value).iter().enumerate() {
                        buffer.write(offset + index * size, size, convert(value, stored, false));
                    }
                }
                Results::new()
            }
            Op::BufferLoad | Op::TextureLoad => match locate(buffer, ty, args) {
                Some(offset) => with_status(buffer.read_texel(offset, data.ty)),
                None => with_status([0; 4]),
            },
            Op::BufferStore | Op::TextureStore => {
                if let Some(offset) = locate(buffer, ty, args) {
                    buffer.write_texel(offset, args.all(Operand::Value));
                }
                Results::new()
            }
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange => {
                let Some(offset) = locate(buffer, ty, args) else {
                    return Ok(smallvec![0]);
                };
                let old = buffer.read(offset, size);
                buffer.write(offset, size, updated(data, old, args));
                smallvec![old]
            }
            Op::UpdateCounter => {
                let old = buffer.counter;
                let step = args[Operand::Step].signed() as i32;
                buffer.counter = old.wrapping_add_signed(step);
                smallvec![if step > 0 { old } else { buffer.counter }.into()]
            }
            Op::GetDimensions => match Shape::of(buffer, ty.kind) {
                Some(shape) => shape
                    .dimensions(args[Operand::Level].bits as u32)
                    .map(u64::from)
                    .into_iter()
                    .collect(),
                None => smallvec![
                    (buffer.claimed_len.unwrap_or(buffer.bytes.len()) / element_size(buffer, ty))
                        as u64,
                    0,
                    0,
                    0
                ],
            },
            _ => return unsupported(data),
        })
    }
}

fn element_size(buffer: &Buffer, ty: ResourceType) -> usize {
    match ty.contents {
        Contents::Elements { stride, .. } => stride.max(1) as usize,
        _ if ty.kind == ResourceKind::TypedBuffer => buffer.texel_size(),
        _ => 1,
    }
}

/// The byte offset that an access names in a resource of any kind, unless that is outside it.
fn locate(buffer: &Buffer, ty: ResourceType, args: Args) -> Option<usize> {
    offset_of(buffer, ty, args).filter(|&offset| offset < buffer.bytes.len())
}

/// Likewise, but that of a buffer may be past its end.
fn offset_of(buffer: &Buffer, ty: ResourceType, args: Args) -> Option<usize> {
    let bits = |role| args.get(role).map_or(0, |arg| arg.bits as u32);
    let mut position = match args.all(Operand::Coordinate) {
        [x, y, z] => [x, y, z].map(|axis| axis.bits as u32),
        _ => [bits(Operand::Index), bits(Operand::ElementOffset), 0],
    };
    for (axis, offset) in position.iter_mut().zip(args.all(Operand::TexelOffset)) {
        *axis = axis.wrapping_add(offset.bits as u32);
    }
    if let Some(shape) = Shape::of(buffer, ty.kind) {
        return shape.offset(
            position.map(|axis| (axis as i32).into()),
            bits(Operand::Level),
        );
    }
    let [index, within, _] = position.map(|axis| axis as usize);
    let mut offset = index * element_size(buffer, ty);
    if ty.kind == ResourceKind::StructuredBuffer {
        offset += within;
    }
    Some(offset)
}
