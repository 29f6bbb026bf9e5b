//! Methods of built-in objects: those of buffers here, and the rest by their own modules.

use midend::ir::{Op, Type, Value, Values};

use super::intrinsic::Operands;
use super::place::Place;
use super::{Lowering, Result, atomic};
use crate::hlsl::intrinsics::Method;
use crate::hlsl::tree::ExprId;
use crate::hlsl::types::{Object, ObjectKind, Scalar, TypeId};

impl Lowering<'_> {
    pub(super) fn method(&mut self, method: Method, args: &[ExprId], ty: TypeId) -> Result<Values> {
        let object = self.object(args[0]);
        let span = self.b.span;
        let this = self.scalar(args[0])?;
        self.b.span = span;
        let operands = self.operands(&args[1..])?;
        let nothing = |()| Values::new();
        match object.kind {
            _ if method == Method::GetDimensions => {
                self.dimensions(object, this, &operands).map(nothing)
            }
            ObjectKind::RayQuery => Ok(self.ray_query_method(method, this, &operands, ty)),
            ObjectKind::PointStream | ObjectKind::LineStream | ObjectKind::TriangleStream => {
                self.stream_method(this, operands.get(0)).map(nothing)
            }
            ObjectKind::Texture(..) | ObjectKind::Buffer(_) | ObjectKind::FeedbackTexture(_) => {
                self.texture_method(method, object, this, &operands, ty)
            }
            ObjectKind::ByteAddressBuffer(_) => {
                let place = self.raw_bytes(
                    object,
                    this,
                    operands[0][0],
                    if operands.len() > 1 {
                        operands.ty(1)
                    } else {
                        ty
                    },
                );
                match (atomic::of_method(method), operands.get(1)) {
                    (Some(atomic), _) => self.atomic(atomic, place, &operands, 1).map(nothing),
                    (None, Some(value)) => self.store(place, value).map(nothing),
                    (None, None) => self.load_with_status(place, &operands),
                }
            }
            _ if method == Method::Load => self.load_with_status(
                self.structured_element(object, this, operands[0][0]),
                &operands,
            ),
            _ => {
                let step = self.b.i8(
                    if matches!(method, Method::IncrementCounter | Method::Append) {
                        1
                    } else {
                        u8::MAX
                    },
                );
                let counter = self.b.op(Op::UpdateCounter, &[this, step]);
                let element = self.structured_element(object, this, counter);
                match method {
                    Method::Append => self.store(element, &operands[0]).map(nothing),
                    Method::Consume => self.load(element),
                    _ => Ok(Values::from_slice(&[counter])),
                }
            }
        }
    }

    pub(super) fn load_with_status(&mut self, place: Place, operands: &Operands) -> Result<Values> {
        self.body.status = None;
        let leaves = self.load(place)?;
        let status = self.body.status.unwrap_or_else(|| self.b.undef(Type::I32));
        self.output(operands, 0, &[status])?;
        Ok(leaves)
    }

    fn dimensions(&mut self, object: Object, handle: Value, operands: &Operands) -> Result {
        let texture = if let ObjectKind::Texture(dimension, _) = object.kind {
            Some(dimension)
        } else {
            None
        };
        let level = match operands.get(0) {
            Some(level) => level[0],
            None if texture.is_some_and(|dimension| !dimension.is_multisampled()) => self.b.i32(0),
            None => self.b.absent(Type::I32),
        };
        let mut sizes = self.b.emit(Op::GetDimensions, &[handle, level]);
        match texture {
            // The count of levels or samples is always fourth.
            Some(dimension) if operands.len() > 0 || dimension.is_multisampled() => {
                sizes[operands.outputs.len() - 1] = sizes[3]
            }
            Some(_) => {}
            None => sizes[1] = self.b.i32(self.layouts.size(object.element)),
        }
        operands
            .outputs
            .iter()
            .zip(sizes)
            .enumerate()
            .try_for_each(|(index, (&(ty, _), size))| {
                let size = self.convert_scalar(size, Scalar::Uint, self.numeric(ty).scalar);
                self.output(operands, index, &[size])
            })
    }
}
