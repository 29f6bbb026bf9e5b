//! Textures and typed buffers: loads and stores of their texels.

use midend::ir::{Op, Type, Value, Values};

use super::describe::access;
use super::intrinsic::Operands;

use super::place::{Place, Root};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::intrinsics::InArguments;
use crate::hlsl::types::{Access, Dimension, Object, ObjectKind, TypeId};
use crate::memory::TypeLayout;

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

    pub(super) fn read_texel(&mut self, texel: u32) -> Values {
        let Texel {
            object,
            handle,
            level,
            coordinates: [x, y, z],
            offsets: [u, v, w],
        } = self.body.texels[texel as usize];
        let ty = self.texel_type(object.element);
        let is_writable = is_writable(object);
        let results = match dimension(object) {
            Some(_) => self.fetch(
                Op::TextureLoad,
                ty,
                &[handle, level, x, y, z, u, v, w],
                is_writable,
            ),
            None => self.fetch(Op::BufferLoad, ty, &[handle, x], is_writable),
        };
        self.texel_leaves(&results, object.element)
    }

    /// Reads the pixel's own texel, or one of its samples.
    pub(super) fn load_subpass(&mut self, inputs: &InArguments) -> Values {
        let (object, handle) = self.receiver(inputs);
        let mut operands = [self.b.absent(Type::I32); 8];
        operands[0] = handle;
        if let &[sample] = inputs.optional(1) {
            operands[1] = sample;
        }
        let ty = self.texel_type(object.element);
        let results = self.fetch(Op::TextureLoad, ty, &operands, false);
        self.texel_leaves(&results, object.element)
    }

    pub(super) fn texel_type(&self, ty: TypeId) -> Type {
        let scalar = self.first_scalar(ty);
        self.module.target.stored_type(value_type(scalar))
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

    pub(super) fn write_texel(&mut self, texel: u32, leaves: &[Value]) -> Result {
        let Texel {
            object,
            handle,
            level,
            coordinates: [x, y, z],
            ..
        } = self.body.texels[texel as usize];
        if !is_writable(object) {
            return self.fail("this resource is read-only");
        }
        let scalar = self.first_scalar(object.element);
        let ty = self.texel_type(object.element);
        // The format may have more channels than the type. As in DXC, those get the first leaf.
        let [r, g, b, a] = std::array::from_fn(|channel| {
            let leaf = leaves.get(channel).unwrap_or(&leaves[0]);
            self.resize(*leaf, scalar, ty)
        });
        match dimension(object) {
            Some(dimension) if dimension.is_multisampled() => self.b.emit(
                Op::TextureStoreSample,
                &[handle, x, y, z, r, g, b, a, level],
            ),
            Some(_) => self
                .b
                .emit(Op::TextureStore, &[handle, x, y, z, r, g, b, a]),
            None => self.b.emit(Op::BufferStore, &[handle, x, r, g, b, a]),
        };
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
