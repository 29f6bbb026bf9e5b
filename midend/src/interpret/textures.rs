//! Addresses and samples textures. Cubes and multisampled textures can be measured but not sampled.

use smallvec::smallvec;

use super::buffers::with_status;
use super::machine::{Machine, Results, Step, unsupported};
use super::resources::{Address, Buffer, Sampler};
use crate::diagnostic::Diagnostic;
use crate::interface::ResourceKind;
use crate::ir::{Const, InstData, Op, Type};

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
    /// The nearest texel, or the first of those that a filter blends, and the weight of the next on each axis.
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
            Const::float(
                ty,
                f64::from(
                    order.is_some_and(|order| self.sampler.passes[(order as i8 + 1) as usize]),
                ),
            )
            .bits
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
    /// Runs an op that takes a texture and a sampler. `gradients` are those of the quad's coordinates.
    pub(super) fn sample(
        &mut self,
        data: &InstData,
        args: &[Const],
        gradients: [[f64; 3]; 2],
    ) -> Step<Results> {
        let Some(((ty, texture), (_, sampler))) =
            self.resolve(data, args[0]).zip(self.resolve(data, args[1]))
        else {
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
        let float = |index: usize| args[index].to_f64();
        let is_gather = matches!(data.op, Op::Gather | Op::GatherCmp | Op::GatherRaw);
        let compares = matches!(
            data.op,
            Op::GatherCmp
                | Op::SampleCmp
                | Op::SampleCmpBias
                | Op::SampleCmpLevel
                | Op::SampleCmpLevelZero
                | Op::SampleCmpGrad
        );
        let lookup = Lookup {
            shape,
            sampler: self.resources.samplers[sampler],
            coordinates: [2, 3, 4].map(float),
            offsets: [6, 7, 8].map(|index| {
                args.get(index)
                    .filter(|_| !is_gather || index < 8)
                    .map_or(0, |arg| arg.signed())
            }),
            reference: compares.then(|| float(9)),
        };
        // What follows the offsets and the reference. An absent clamp reads as 0, which changes nothing.
        let rest = |index: usize| float(9 + usize::from(compares) + index);
        let implicit = lookup.shape.level_of_detail(gradients);
        let lod = match data.op {
            Op::GatherRaw => return Ok(with_status(lookup.gather(0, data.ty))),
            _ if is_gather => {
                return Ok(with_status(lookup.gather(args[8].bits as usize, data.ty)));
            }
            Op::CalculateLod => {
                let last = f64::from(lookup.shape.buffer.mip_levels.saturating_sub(1));
                let lod = if args[5].bits == 0 {
                    implicit
                } else {
                    lookup.clamped(implicit).clamp(0.0, last)
                };
                return Ok(smallvec![Const::float(Type::F32, lod).bits]);
            }
            Op::Sample | Op::SampleCmp => lookup.clamped(implicit).max(rest(0)),
            Op::SampleBias | Op::SampleCmpBias => lookup.clamped(implicit + rest(0)).max(rest(1)),
            Op::SampleLevel | Op::SampleCmpLevel => lookup.clamped(rest(0)),
            Op::SampleCmpLevelZero => lookup.clamped(0.0),
            Op::SampleGrad | Op::SampleCmpGrad => lookup
                .clamped(
                    lookup
                        .shape
                        .level_of_detail([[0, 1, 2].map(rest), [3, 4, 5].map(rest)]),
                )
                .max(rest(6)),
            _ => return unsupported(data),
        };
        Ok(with_status(lookup.filter(lod, data.ty)))
    }
}
