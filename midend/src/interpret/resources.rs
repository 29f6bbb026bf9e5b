//! What a dispatch binds, and how handles find it.

use rustc_hash::FxHashMap;

use super::machine::Machine;
use crate::interface::{ResourceClass, ResourceId, ResourceType};
use crate::ir::{Const, InstData, Op, Type};
use crate::source::Span;

/// How the channels of a texel are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Encoding {
    #[default]
    Unsigned,
    Signed,
    Float,
}

/// A buffer or texture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    /// Its contents. A texture's levels follow each other, the largest first, without padding.
    pub bytes: Vec<u8>,
    /// The hidden counter of a structured buffer.
    pub counter: u32,
    /// For typed views, what a channel holds.
    pub encoding: Encoding,
    /// For typed views, the bytes in a channel.
    pub channel_size: usize,
    /// For typed views, the channels in a texel.
    pub channels: usize,
    /// A texture's width, height, and depth or layers.
    pub size: [u32; 3],
    /// A texture's number of levels.
    pub mip_levels: u32,
    /// Whether its bytes only stand in for contents that it was never given.
    pub is_unset: bool,
    /// Set if it is a buffer that grows as it is written: the bytes that it tells shaders it has.
    pub claimed_len: Option<usize>,
}

/// What a sampler does outside a texture. The border is transparent black.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Address {
    Clamp,
    Repeat,
    Mirror,
    Border,
    MirrorOnce,
}

/// A sampler that takes the nearest level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// One mode an axis.
    pub address: [Address; 3],
    /// Whether it filters when the level of detail is above 0.
    pub is_min_linear: bool,
    /// Whether it filters otherwise.
    pub is_mag_linear: bool,
    /// Whether a comparison passes when the reference is less than, equal to, and greater than the
    /// texel.
    pub passes: [bool; 3],
    /// The lowest and highest level of detail.
    pub lod_range: [f32; 2],
    /// Added to the level of detail.
    pub lod_bias: f32,
}

/// Where a shader finds a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BindPoint {
    Register { space: u32, register: u32 },
    Heap(u32),
}

/// Everything that a dispatch can reach. What is not bound reads as zeros, with a warning.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resources {
    /// The buffers and textures.
    pub buffers: Vec<Buffer>,
    /// The samplers.
    pub samplers: Vec<Sampler>,
    /// The index of what is at each point, in `samplers` or `buffers` according to the class.
    pub bindings: FxHashMap<(ResourceClass, BindPoint), usize>,
}

/// What a handle stands for.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub ty: ResourceType,
    pub bound: Option<usize>,
    /// `None` for an entry of a heap.
    pub resource: Option<ResourceId>,
}

impl Machine<'_> {
    /// Runs `Handle` or `HeapHandle`.
    pub(super) fn open(&mut self, data: &InstData, index: u32) -> u64 {
        let (ty, point) = match data.op {
            Op::Handle(id) => {
                let resource = &self.interface.resources[id];
                let register = resource
                    .register
                    .filter(|_| index < resource.count)
                    .and_then(|r| r.checked_add(index));
                let space = resource.space.unwrap_or(0);
                (
                    resource.ty,
                    register.map(|register| BindPoint::Register { space, register }),
                )
            }
            Op::HeapHandle(id) => (
                self.interface.resource_types[id],
                Some(BindPoint::Heap(index)),
            ),
            _ => unreachable!("only handles are opened"),
        };
        let view = View {
            ty,
            resource: match data.op {
                Op::Handle(id) => Some(id),
                _ => None,
            },
            bound: point.and_then(|point| self.resources.bindings.get(&(ty.class, point)).copied()),
        };
        let handle = self
            .views
            .iter()
            .position(|&known| known == view)
            .unwrap_or_else(|| {
                self.views.push(view);
                self.views.len() - 1
            });
        handle as u64 + 1
    }

    /// The name and the declaration under which the code has reached one of the buffers.
    pub(super) fn buffer_declaration(&self, buffer: usize) -> (&str, Span) {
        let views = self.views.iter();
        let mut views = views.filter(|view| view.ty.class != ResourceClass::Sampler);
        let view = views.find(|view| view.bound == Some(buffer));
        match view.and_then(|view| view.resource) {
            Some(id) => {
                let resource = &self.interface.resources[id];
                (&resource.name, resource.span)
            }
            None => ("ResourceDescriptorHeap", Span::NONE),
        }
    }

    /// The type and index of what `handle` stands for, if anything.
    pub(super) fn resolve(
        &mut self,
        data: &InstData,
        handle: Const,
    ) -> Option<(ResourceType, usize)> {
        let view = self.views.get((handle.bits as usize).wrapping_sub(1));
        let resolved = view.and_then(|view| Some((view.ty, view.bound?)));
        if resolved.is_none() {
            self.hazard(data.span, || "nothing is bound to this resource".to_owned());
        }
        resolved
    }
}

impl Buffer {
    /// The `size` bytes at `offset` as a number. Outside the buffer, as in Direct3D, that is 0.
    pub(super) fn read(&self, offset: usize, size: usize) -> u64 {
        let bytes = self.bytes.iter().skip(offset).take(size);
        bytes.rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// Writes outside the buffer are dropped.
    pub(super) fn write(&mut self, offset: usize, size: usize, bits: u64) {
        if let Some(bytes) = self.bytes.get_mut(offset..offset + size) {
            bytes.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    }

    pub(super) fn texel_size(&self) -> usize {
        (self.channel_size * self.channels).max(1)
    }

    /// The channels of a texel as a shader that asks for `ty` sees them, and how many there are. A
    /// 64-bit channel is two narrow ones to any but a 64-bit op.
    fn channel_layout(&self, ty: Type) -> (Type, usize) {
        let size = if ty.bytes() == 8 {
            8
        } else {
            self.channel_size.clamp(1, 4)
        };
        let is_float = self.encoding == Encoding::Float && size == self.channel_size;
        let stored = match size {
            1 => Type::I8,
            2 if is_float => Type::F16,
            2 => Type::I16,
            4 if is_float => Type::F32,
            4 => Type::I32,
            _ => ty,
        };
        (stored, self.texel_size() / size)
    }

    /// The four channels of the texel at `offset`. Those that the format lacks are 0, or 1 for
    /// alpha.
    pub(super) fn read_texel(&self, offset: usize, ty: Type) -> [u64; 4] {
        let (stored, count) = self.channel_layout(ty);
        let size = stored.bytes() as usize;
        std::array::from_fn(|channel| match channel {
            _ if channel < count => {
                let value = Const::new(stored, self.read(offset + channel * size, size));
                convert(value, ty, self.encoding == Encoding::Signed)
            }
            3 if ty.is_float() => Const::float(ty, 1.0).bits,
            _ => u64::from(channel == 3),
        })
    }

    pub(super) fn write_texel(&mut self, offset: usize, values: &[Const]) {
        let (stored, count) = self.channel_layout(values[0].ty);
        let size = stored.bytes() as usize;
        for (channel, &value) in values.iter().take(count).enumerate() {
            self.write(
                offset + channel * size,
                size,
                convert(value, stored, self.encoding == Encoding::Signed),
            );
        }
    }
}

/// The bits of `value` at another width. Between integers and floats they are only reinterpreted.
pub fn convert(value: Const, to: Type, is_signed: bool) -> u64 {
    match value.ty {
        from if from == to => value.bits,
        from if from.is_float() && to.is_float() => Const::float(to, value.to_f64()).bits,
        _ if is_signed => value.signed() as u64 & to.mask(),
        _ => value.bits & to.mask(),
    }
}
