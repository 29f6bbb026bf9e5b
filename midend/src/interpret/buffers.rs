//! Loads, stores and atomics on resources.

use smallvec::smallvec;

use super::machine::{Args, Machine, Results, Step, unsupported};
use super::memory::updated;
use super::resources::{Buffer, convert};
use super::textures::Shape;
use crate::interface::{Contents, ResourceKind, ResourceType};
use crate::ir::{Const, InstData, Op, Operand, ROW_BYTES, Type};

/// The status of a load that `CheckAccessFullyMapped` accepts.
const MAPPED: u64 = 1;

pub fn with_status(values: [u64; 4]) -> Results {
    values.into_iter().chain([MAPPED]).collect()
}

impl Machine<'_> {
    pub(super) fn access_resource(&mut self, data: &InstData, args: Args) -> Step<Results> {
        if data.op == Op::CheckAccessFullyMapped {
            return Ok(smallvec![(args[Operand::Status].bits == MAPPED).into()]);
        }
        let Some((ty, index)) = self.resolve(data, args[Operand::Resource]) else {
            return Ok(smallvec![0; 8]);
        };
        // Minimum precisions take 32 bits in a buffer.
        let stored = match data.ty {
            Type::I16 if !self.interface.native_16bit => Type::I32,
            Type::F16 if !self.interface.native_16bit => Type::F32,
            ty => ty,
        };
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
                    (buffer.bytes.len() / element_size(buffer, ty)) as u64,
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
    (offset < buffer.bytes.len()).then_some(offset)
}
