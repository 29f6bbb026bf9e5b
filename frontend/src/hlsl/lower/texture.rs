//! Textures and typed buffers: loads, stores and sampling.

use midend::ir::{Op, Type, Value, Values};
use midend::math;

use super::describe::access;
use super::intrinsic::Operands;
use super::layout::stored_type;
use super::place::{Place, Root};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::intrinsics::Method::{self, *};
use crate::hlsl::types::{Access, Dimension, Object, ObjectKind, TypeId};

/// An element of a texture or typed buffer, which is only ever read or written whole.
#[derive(Clone, Copy)]
pub struct Texel {
    object: Object,
    handle: Value,
    /// The mip level or the sample.
    level: Value,
    coordinates: [Value; 3],
    offsets: [Value; 3],
}

/// One group of a sampling op's operands. All but `Channel` take the method's next argument.
#[derive(Clone, Copy)]
enum Slot {
    /// A handle, a reference value or a level.
    Single,
    /// Padded to this many operands.
    Floats(usize),
    Offsets(usize),
    Bias,
    Channel(u32),
}

/// The op behind a method, and its operands after the object. DXIL's order is the method's, except
/// that the offsets come straight after the coordinates.
fn sampling_op(method: Method) -> (Op, &'static [Slot]) {
    use Slot::*;
    const AT: Slot = Floats(4);
    const GRADIENT: Slot = Floats(3);
    const CLAMP: Slot = Floats(1);
    match method {
        Sample => (Op::Sample, &[Single, AT, Offsets(3), CLAMP]),
        SampleBias => (Op::SampleBias, &[Single, AT, Bias, Offsets(3), CLAMP]),
        SampleGrad => (
            Op::SampleGrad,
            &[Single, AT, GRADIENT, GRADIENT, Offsets(3), CLAMP],
        ),
        SampleLevel => (Op::SampleLevel, &[Single, AT, Single, Offsets(3)]),
        SampleCmp => (Op::SampleCmp, &[Single, AT, Single, Offsets(3), CLAMP]),
        SampleCmpBias => (
            Op::SampleCmpBias,
            &[Single, AT, Single, Bias, Offsets(3), CLAMP],
        ),
        SampleCmpGrad => (
            Op::SampleCmpGrad,
            &[Single, AT, Single, GRADIENT, GRADIENT, Offsets(3), CLAMP],
        ),
        SampleCmpLevel => (
            Op::SampleCmpLevel,
            &[Single, AT, Single, Single, Offsets(3)],
        ),
        SampleCmpLevelZero => (Op::SampleCmpLevelZero, &[Single, AT, Single, Offsets(3)]),
        CalculateLevelOfDetail | CalculateLevelOfDetailUnclamped => {
            (Op::CalculateLod, &[Single, Floats(3)])
        }
        GatherRaw => (Op::GatherRaw, &[Single, AT, Offsets(2)]),
        Gather | GatherRed => (Op::Gather, &[Single, AT, Channel(0), Offsets(2)]),
        GatherGreen => (Op::Gather, &[Single, AT, Channel(1), Offsets(2)]),
        GatherBlue => (Op::Gather, &[Single, AT, Channel(2), Offsets(2)]),
        GatherAlpha => (Op::Gather, &[Single, AT, Channel(3), Offsets(2)]),
        GatherCmp | GatherCmpRed => (Op::GatherCmp, &[Single, AT, Channel(0), Single, Offsets(2)]),
        GatherCmpGreen => (Op::GatherCmp, &[Single, AT, Channel(1), Single, Offsets(2)]),
        GatherCmpBlue => (Op::GatherCmp, &[Single, AT, Channel(2), Single, Offsets(2)]),
        GatherCmpAlpha => (Op::GatherCmp, &[Single, AT, Channel(3), Single, Offsets(2)]),
        WriteSamplerFeedback => (Op::WriteFeedback, &[Single, Single, AT, CLAMP]),
        WriteSamplerFeedbackBias => (Op::WriteFeedbackBias, &[Single, Single, AT, Bias, CLAMP]),
        WriteSamplerFeedbackGrad => (
            Op::WriteFeedbackGrad,
            &[Single, Single, AT, GRADIENT, GRADIENT, CLAMP],
        ),
        WriteSamplerFeedbackLevel => (Op::WriteFeedbackLevel, &[Single, Single, AT, Single]),
        _ => unreachable!("{method:?} does not sample"),
    }
}

/// Where a sampling op's offsets start: after two handles and four coordinates.
const FIRST_OFFSET: usize = 6;
/// The range of a mip bias.
const BIAS: (f64, f64) = (-16.0, 15.99);

fn dimension(object: Object) -> Option<Dimension> {
    match object.kind {
        ObjectKind::Texture(dimension, _) | ObjectKind::FeedbackTexture(dimension) => {
            Some(dimension)
        }
        _ => None,
    }
}

fn is_writable(object: Object) -> bool {
    access(object.kind) != Some(Access::Read)
}

impl Lowering<'_> {
    pub(super) fn texel(
        &mut self,
        object: Object,
        handle: Value,
        at: &[Value],
        level: Option<Value>,
        offsets: &[Value],
    ) -> Place {
        let absent = self.b.absent(Type::I32);
        let has_level = dimension(object)
            .is_some_and(|dimension| dimension.is_multisampled() || !is_writable(object));
        let level = if has_level {
            level.unwrap_or_else(|| self.b.i32(0))
        } else {
            absent
        };
        let padded = |given: &[Value]| {
            std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(absent))
        };
        self.body.texels.push(Texel {
            object,
            handle,
            level,
            coordinates: padded(at),
            offsets: padded(offsets),
        });
        Place::new(
            object.element,
            Root::Texel {
                texel: self.body.texels.len() as u32 - 1,
                leaf: 0,
            },
        )
    }

    /// Loads the whole texel, and gives the same part of the copy.
    pub(super) fn copy_texel(&mut self, place: Place) -> Place {
        let Root::Texel { texel, leaf } = place.root else {
            unreachable!("not a texel")
        };
        let Texel {
            object,
            handle,
            level,
            coordinates: [x, y, z],
            offsets: [u, v, w],
        } = self.body.texels[texel as usize];
        let ty = self.texel_type(object.element);
        let results = match dimension(object) {
            Some(_) => self.fetch(
                Op::TextureLoad,
                ty,
                &[handle, level, x, y, z, u, v, w],
                is_writable(object),
            ),
            None => self.fetch(Op::BufferLoad, ty, &[handle, x], is_writable(object)),
        };
        let first = self.body.values.len() as u32;
        let leaves = self.texel_leaves(&results, object.element);
        self.body.values.extend(leaves);
        Place {
            root: Root::Values {
                first: first + leaf,
                constant: false,
            },
            ..place
        }
    }

    fn texel_type(&self, ty: TypeId) -> Type {
        stored_type(value_type(self.first_scalar(ty)))
    }

    fn texel_leaves(&mut self, results: &[Value], ty: TypeId) -> Values {
        let scalar = self.first_scalar(ty);
        let stored = results[..4]
            .iter()
            .cycle()
            .take(self.layouts.leaves(ty) as usize);
        stored
            .map(|&stored| self.resize(stored, scalar, value_type(scalar)))
            .collect()
    }

    /// A store to part of a texel reads the rest first.
    pub(super) fn store_in_texel(&mut self, place: Place, leaves: &[Value]) -> Result {
        let Root::Texel { texel, .. } = place.root else {
            unreachable!("not a texel")
        };
        let Texel {
            object,
            handle,
            level,
            coordinates,
            ..
        } = self.body.texels[texel as usize];
        if !is_writable(object) {
            return self.fail("this resource is read-only");
        }
        let first = self.body.values.len();
        let copy = self.copy_texel(place);
        self.store(copy, leaves)?;
        let scalar = self.first_scalar(object.element);
        let ty = self.texel_type(object.element);
        let whole = Values::from_slice(
            &self.body.values[first..][..self.layouts.leaves(object.element) as usize],
        );
        let (op, axes, sample) = match dimension(object) {
            Some(dimension) if dimension.is_multisampled() => {
                (Op::TextureStoreSample, 3, Some(level))
            }
            Some(_) => (Op::TextureStore, 3, None),
            None => (Op::BufferStore, 1, None),
        };
        let mut args = Values::from_slice(&[handle]);
        args.extend_from_slice(&coordinates[..axes]);
        // The format may have more channels than the type. Like DXC, give those the first component.
        args.extend(
            whole
                .iter()
                .chain([&whole[0]; 3])
                .take(4)
                .map(|&leaf| self.resize(leaf, scalar, ty))
                .chain(sample),
        );
        self.b.emit(op, &args);
        Ok(())
    }

    /// The handle and coordinates of a texel that an atomic operation may change.
    pub(super) fn atomic_texel(&self, texel: u32) -> Result<Values> {
        let Texel {
            object,
            handle,
            coordinates: [x, y, z],
            ..
        } = self.body.texels[texel as usize];
        if !is_writable(object) || self.layouts.leaves(object.element) != 1 {
            return self.fail(
                "an atomic operation needs a writable typed resource whose elements are scalars",
            );
        }
        Ok(Values::from_slice(&[handle, x, y, z]))
    }

    pub(super) fn texture_method(
        &mut self,
        method: Method,
        object: Object,
        handle: Value,
        operands: &Operands,
        ty: TypeId,
    ) -> Result<Values> {
        let (Some(dimension), false) = (dimension(object), method == Load) else {
            let axes = dimension(object).map_or(1, |dimension| dimension.coordinates().into());
            let (at, rest) = operands.all().split_at(axes);
            let texel = self.texel(
                object,
                handle,
                at,
                rest.first().copied(),
                rest.get(1..).unwrap_or(&[]),
            );
            return self.load_with_status(texel, operands);
        };
        if method == GetSamplePosition {
            return Ok(self.b.emit(Op::SamplePosition, &[handle, operands[0][0]]));
        }
        let (op, slots) = sampling_op(method);
        let (mut args, used) = self.sampling_operands(handle, slots, operands, dimension);
        if op == Op::CalculateLod {
            args.push(self.b.bool(method == CalculateLevelOfDetail));
        }
        if op.info().results.len() < 5 {
            return Ok(self.b.emit(op, &args));
        }
        let mut results = self.b.emit_as(op, self.texel_type(ty), &args);
        // With an offset for each corner, a gather is four.
        for (corner, extra) in (1..).zip(used..operands.len()) {
            args[FIRST_OFFSET..][..2].copy_from_slice(&operands[extra]);
            results[corner] = self.b.emit_as(op, self.texel_type(ty), &args)[corner];
        }
        self.output(operands, 0, &[results[4]])?;
        Ok(self.texel_leaves(&results, ty))
    }

    /// The operands of a sampling op, and how many arguments they have used.
    fn sampling_operands(
        &mut self,
        handle: Value,
        slots: &[Slot],
        operands: &Operands,
        dimension: Dimension,
    ) -> (Values, usize) {
        let b = &mut self.b;
        let mut args = Values::with_capacity(20);
        let mut used = 0;
        let mut next = || {
            used += 1;
            operands.get(used - 1).unwrap_or(&[])
        };
        args.push(handle);
        for &slot in slots {
            match slot {
                Slot::Single => args.push(next()[0]),
                Slot::Channel(channel) => args.push(b.i32(channel)),
                Slot::Bias => {
                    let bias = next()[0];
                    let limits = [b.float(Type::F32, BIAS.0), b.float(Type::F32, BIAS.1)];
                    let is_checked =
                        b.as_const(bias).is_some() && b.target().refuses_constants_out_of_range;
                    args.push(if is_checked {
                        math::clamp(b, math::Number::Float, bias, limits[0], limits[1])
                    } else {
                        bias
                    });
                }
                Slot::Floats(count) => args.extend(
                    next()
                        .iter()
                        .copied()
                        .chain([b.absent(Type::F32); 4])
                        .take(count),
                ),
                Slot::Offsets(count) => {
                    let mut offsets = Values::new();
                    if !dimension.is_cube() {
                        offsets.extend_from_slice(next());
                        offsets.resize(dimension.axes().into(), b.i32(0));
                    }
                    offsets.resize(count, b.absent(Type::I32));
                    args.insert_from_slice(FIRST_OFFSET, &offsets);
                }
            }
        }
        (args, used)
    }
}
