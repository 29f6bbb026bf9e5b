//! Textures and typed buffers: loads and stores of their texels.

use midend::ir::{Op, Type, Value, Values};

use super::describe::access;
use super::intrinsic::Operands;
use super::layout::stored_type;
use super::place::{Place, Root};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::value_type;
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

pub fn dimension(object: Object) -> Option<Dimension> {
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

    pub(super) fn texel_type(&self, ty: TypeId) -> Type {
        stored_type(value_type(self.first_scalar(ty)))
    }

    pub(super) fn texel_leaves(&mut self, results: &[Value], ty: TypeId) -> Values {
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

    pub(super) fn load_texel(&mut self, operands: &Operands) -> Result<Values> {
        let (object, handle) = self.receiver(&operands.inputs);
        let axes = dimension(object).map_or(1, Dimension::coordinates);
        let (at, rest) = operands.inputs.after(0).split_at(axes.into());
        let texel = match rest.split_first() {
            Some((&level, offsets)) => self.texel(object, handle, at, Some(level), offsets),
            None => self.texel(object, handle, at, None, &[]),
        };
        self.load_with_status(texel, operands)
    }
}
