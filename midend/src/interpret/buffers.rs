//! Loads, stores and atomics on resources.

use smallvec::smallvec;

use super::machine::{Machine, Results, Step, unsupported};
use super::memory::updated;
use super::resources::{Buffer, convert};
use super::textures::Shape;
use crate::interface::{Contents, ResourceKind, ResourceType};
use crate::ir::{Const, InstData, Op, Type};

/// The status of a load that `CheckAccessFullyMapped` accepts.
const MAPPED: u64 = 1;

pub fn with_status(values: [u64; 4]) -> Results {
    values.into_iter().chain([MAPPED]).collect()
}

impl Machine<'_> {
    pub(super) fn access_resource(&mut self, data: &InstData, args: &[Const]) -> Step<Results> {
        match data.op {
            Op::Handle(_) | Op::HeapHandle(_) => {
                return Ok(smallvec![self.open(data, args[0].bits as u32)]);
            }
            Op::CheckAccessFullyMapped => return Ok(smallvec![(args[0].bits == MAPPED).into()]),
            _ if args.first().is_none_or(|arg| arg.ty != Type::Handle) => return unsupported(data),
            _ if args.get(1).is_some_and(|arg| arg.ty == Type::Handle) => {
                return self.sample(data, args, [[0.0; 3]; 2]);
            }
            _ => {}
        }
        let Some((ty, index)) = self.resolve(data, args[0]) else {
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
        let args = &args[1..];
        let load = |offset: usize| {
            convert(
                Const::new(stored, buffer.read(offset, size)),
                data.ty,
                false,
            )
        };
        Ok(match data.op {
            Op::CBufferLoad => (0..16 / size)
                .map(|index| load(16 * args[0].bits as usize + index * size))
                .collect(),
            Op::RawLoad => match locate(buffer, ty, args, 0) {
                Some(offset) => with_status([0, 1, 2, 3].map(|index| load(offset + index * size))),
                None => with_status([0; 4]),
            },
            Op::RawStore => {
                if let Some(offset) = locate(buffer, ty, args, 0) {
                    for (index, &value) in args[2..].iter().enumerate() {
                        buffer.write(offset + index * size, size, convert(value, stored, false));
                    }
                }
                Results::new()
            }
            Op::BufferLoad | Op::TextureLoad => {
                let offset = match args {
                    [level, x, y, z, offsets @ ..] => {
                        let moved =
                            |axis: usize| [x, y, z][axis].bits.wrapping_add(offsets[axis].bits);
                        locate(
                            buffer,
                            ty,
                            &[0, 1, 2].map(|axis| Const::new(Type::I32, moved(axis))),
                            level.bits as u32,
                        )
                    }
                    _ => locate(buffer, ty, args, 0),
                };
                with_status(offset.map_or([0; 4], |offset| buffer.read_texel(offset, data.ty)))
            }
            Op::BufferStore | Op::TextureStore => {
                if let Some(offset) = locate(buffer, ty, args, 0) {
                    buffer.write_texel(offset, &args[args.len() - 4..]);
                }
                Results::new()
            }
            Op::ResourceAtomic(_) | Op::ResourceCompareExchange => {
                let Some(offset) = locate(buffer, ty, args, 0) else {
                    return Ok(smallvec![0]);
                };
                let old = buffer.read(offset, size);
                buffer.write(offset, size, updated(data, old, &args[3..]));
                smallvec![old]
            }
            Op::UpdateCounter => {
                let old = buffer.counter;
                let step = args[0].signed() as i32;
                buffer.counter = old.wrapping_add_signed(step);
                smallvec![if step > 0 { old } else { buffer.counter }.into()]
            }
            Op::GetDimensions => match Shape::of(buffer, ty.kind) {
                Some(shape) => shape
                    .dimensions(args[0].bits as u32)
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

/// The byte offset that `address` names in a resource of any kind, unless that is outside it.
fn locate(buffer: &Buffer, ty: ResourceType, address: &[Const], level: u32) -> Option<usize> {
    if let Some(shape) = Shape::of(buffer, ty.kind) {
        return shape.offset([0, 1, 2].map(|axis| address[axis].signed()), level);
    }
    let within = if ty.kind == ResourceKind::StructuredBuffer {
        address[1].bits as usize
    } else {
        0
    };
    Some(address[0].bits as usize * element_size(buffer, ty) + within)
        .filter(|&offset| offset < buffer.bytes.len())
}
