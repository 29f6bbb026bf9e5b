//! Addresses and samples textures. Cubes and multisampled textures can be measured but not sampled.

use std::cmp::Ordering;

use smallvec::smallvec;

use super::buffers::with_status;
use super::machine::{Args, Machine, Results, Step, unsupported};
use super::resources::{Address, Buffer, Sampler};
use crate::diagnostic::Diagnostic;
use crate::interface::ResourceKind;
use crate::ir::{Const, InstData, Op, Operand, Type};

/// A buffer seen as a texture.
pub struct Shape<'b> {
    buffer: &'b Buffer,
    /// The axes that shrink from level to level. In an array, the next one counts layers.
    axes: usize,
    is_cube: bool,
}

impl<'b> Shape<'b> {
    pub fn of(buffer: &'b Buffer, kind: ResourceKind) -> Option<Self> {
        use ResourceKind::*;
        let axes = match kind {
            Texture1D | Texture1DArray => 1,
            Texture2D | Texture2DArray | Texture2DMS | Texture2DMSArray | TextureCube
            | TextureCubeArray => 2,
            Texture3D => 3,
            _ => return None,
        };
        Some(Self {
            buffer,
            axes,
            is_cube: matches!(kind, TextureCube | TextureCubeArray),
        })
    }

    fn size(&self, level: u32) -> [u32; 3] {
        let full = self.buffer.size;
        [0, 1, 2].map(|axis| {
            if axis < self.axes {
                full[axis].unbounded_shr(level).max(1)
            } else {
                full[axis]
            }
        })
    }

    /// The results of `GetDimensions`.
    pub fn dimensions(&self, level: u32) -> [u32; 4] {
        let [width, height, depth] = if level < self.buffer.mip_levels {
            self.size(level)
        } else {
            [0; 3]
        };
        [
            width,
            height,
            if self.is_cube { depth / 6 } else { depth },
            self.buffer.mip_levels,
        ]
    }

    /// The byte offset of a texel, unless it is outside the texture.
    pub fn offset(&self, position: [i64; 3], level: u32) -> Option<usize> {
        let size = self.size(level).map(i64::from);
        if level >= self.buffer.mip_levels
            || (0..3).any(|axis| !(0..size[axis]).contains(&position[axis]))
        {
            return None;
        }
        let earlier: i64 = (0..level)
            .map(|level| self.size(level).map(i64::from).iter().product::<i64>())
            .sum();
        let index = earlier + (position[2] * size[1] + position[1]) * size[0] + position[0];
        Some(index as usize * self.buffer.texel_size())
    }

    fn level_of_detail(&self, gradients: [[f64; 3]; 2]) -> f64 {
        let squared_length = |gradient: [f64; 3]| -> f64 {
            (0..self.axes)
                .map(|axis| (gradient[axis] * f64::from(self.buffer.size[axis])).powi(2))
                .sum()
        };
        libm::log2(squared_length(gradients[0]).max(squared_length(gradients[1]))) / 2.0
    }
}

/// One look into a texture.
struct Lookup<'b> {
    shape: Shape<'b>,
    sampler: Sampler,
    coordinates: [f64; 3],
    offsets: [i64; 3],
    reference: Option<f64>,
}

impl Lookup<'_> {
    /// The nearest texel, or the first of those that a filter blends, and the weight of the next on
    /// each axis.
    fn footprint(&self, level: u32, is_linear: bool) -> ([i64; 3], [f64; 3]) {
        let size = self.shape.size(level);
        let mut position = [0; 3];
        let mut weights = [0.0; 3];
        for axis in 0..3 {
            if axis < self.shape.axes {
                let exact = self.coordinates[axis] * f64::from(size[axis])
                    - if is_linear { 0.5 } else { 0.0 };
                position[axis] = i64::from(exact.floor() as i32) + self.offsets[axis];
                weights[axis] = if is_linear {
                    exact - exact.floor()
                } else {
                    0.0
                };
            } else {
                position[axis] = (self.coordinates[axis].round_ties_even() as i64)
                    .min(i64::from(size[axis]) - 1)
                    .max(0);
            }
        }
        (position, weights)
    }

    /// The texel that is one step from `first` on each axis whose bit is set in `corner`.
    fn texel(&self, first: [i64; 3], corner: usize, level: u32, ty: Type) -> [u64; 4] {
        let size = self.shape.size(level).map(i64::from);
        let position = [0, 1, 2].map(|axis| {
            let at = first[axis] + (corner >> axis & 1) as i64;
            let size = size[axis].max(1);
            match self.sampler.address[axis] {
                Address::Clamp => at.clamp(0, size - 1),
                Address::Repeat => at.rem_euclid(size),
                Address::Mirror => at.rem_euclid(2 * size).min((!at).rem_euclid(2 * size)),
                Address::MirrorOnce => at.max(!at).min(size - 1),
                Address::Border => at,
            }
        });
        let read = |ty| {
            self.shape
                .offset(position, level)
                .map_or([0; 4], |at| self.shape.buffer.read_texel(at, ty))
        };
        let Some(reference) = self.reference else {
            return read(ty);
        };
        read(Type::F32).map(|bits| {
            let order = reference.partial_cmp(&Const::new(Type::F32, bits).to_f64());
            let [if_less, if_equal, if_greater] = self.sampler.passes;
            let passes = match order {
                Some(Ordering::Less) => if_less,
                Some(Ordering::Equal) => if_equal,
                Some(Ordering::Greater) => if_greater,
                None => false,
            };
            Const::float(ty, passes.into()).bits
        })
    }

    fn clamped(&self, lod: f64) -> f64 {
        let [lowest, highest] = self.sampler.lod_range.map(f64::from);
        (lod + f64::from(self.sampler.lod_bias))
            .min(highest)
            .max(lowest)
    }

    fn filter(&self, lod: f64, ty: Type) -> [u64; 4] {
        let is_linear = ty.is_float()
            && if lod > 0.0 {
                self.sampler.is_min_linear
            } else {
                self.sampler.is_mag_linear
            };
        let level = (lod.round() as u32).min(self.shape.buffer.mip_levels.saturating_sub(1));
        let (first, weights) = self.footprint(level, is_linear);
        if !is_linear {
            return self.texel(first, 0, level, ty);
        }
        let mut sums = [0.0; 4];
        for corner in 0..1 << self.shape.axes {
            let share = |axis: usize| {
                if corner >> axis & 1 == 0 {
                    1.0 - weights[axis]
                } else {
                    weights[axis]
                }
            };
            for (sum, bits) in sums
                .iter_mut()
                .zip(self.texel(first, corner, level, Type::F32))
            {
                *sum += Const::new(Type::F32, bits).to_f64() * share(0) * share(1) * share(2);
            }
        }
        sums.map(|sum| Const::float(ty, sum).bits)
    }

    fn gather(&self, channel: usize, ty: Type) -> [u64; 4] {
        let (first, _) = self.footprint(0, true);
        [0b10, 0b11, 0b01, 0b00].map(|corner| self.texel(first, corner, 0, ty)[channel % 4])
    }
}

impl Machine<'_> {
    /// Runs an op that takes a texture and a sampler. `gradients` are those of the quad's
    /// coordinates.
    pub(super) fn sample(
        &mut self,
        data: &InstData,
        args: Args,
        gradients: [[f64; 3]; 2],
    ) -> Step<Results> {
        let texture = self.resolve(data, args[Operand::Resource]);
        let sampler = self.resolve(data, args[Operand::Sampler]);
        let (Some((ty, texture)), Some((_, sampler))) = (texture, sampler) else {
            return Ok(smallvec![0; 5]);
        };
        let Some(shape) = Shape::of(&self.resources.buffers[texture], ty.kind) else {
            return unsupported(data);
        };
        if shape.is_cube {
            return Err(Diagnostic::error(
                data.span,
                "the interpreter cannot sample a cube",
            ));
        }
        let float = |role| args[role].to_f64();
        let vector = |role| std::array::from_fn(|axis| args.all(role)[axis].to_f64());
        let mut offsets = [0; 3];
        let given = [Operand::TexelOffset, Operand::GatherOffset].map(|role| args.all(role));
        for (offset, given) in offsets.iter_mut().zip(given.into_iter().flatten()) {
            *offset = given.signed();
        }
        let lookup = Lookup {
            shape,
            sampler: self.resources.samplers[sampler],
            coordinates: vector(Operand::Coordinate),
            offsets,
            reference: args.get(Operand::Reference).map(Const::to_f64),
        };
        // An absent clamp reads as 0, which changes nothing.
        let with_clamp = |lod| lookup.clamped(lod).max(float(Operand::Clamp));
        let implicit = lookup.shape.level_of_detail(gradients);
        let lod = match data.op {
            Op::Gather | Op::GatherCmp | Op::GatherRaw => {
                let channel = args
                    .get(Operand::Channel)
                    .map_or(0, |channel| channel.bits as usize);
                return Ok(with_status(lookup.gather(channel, data.ty)));
            }
            Op::CalculateLod => {
                let last = f64::from(lookup.shape.buffer.mip_levels.saturating_sub(1));
                let lod = if args[Operand::IsClamped].bits == 0 {
                    implicit
                } else {
                    lookup.clamped(implicit).clamp(0.0, last)
                };
                return Ok(smallvec![Const::float(Type::F32, lod).bits]);
            }
            Op::Sample | Op::SampleCmp => with_clamp(implicit),
            Op::SampleBias | Op::SampleCmpBias => with_clamp(implicit + float(Operand::Bias)),
            Op::SampleLevel | Op::SampleCmpLevel => lookup.clamped(float(Operand::Level)),
            Op::SampleCmpLevelZero => lookup.clamped(0.0),
            Op::SampleGrad | Op::SampleCmpGrad => {
                let gradients = [vector(Operand::Ddx), vector(Operand::Ddy)];
                with_clamp(lookup.shape.level_of_detail(gradients))
            }
            _ => return unsupported(data),
        };
        Ok(with_status(lookup.filter(lod, data.ty)))
    }
}
