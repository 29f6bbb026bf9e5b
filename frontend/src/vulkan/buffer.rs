//! Places in storage and uniform buffers, and keeping WGSL's indices inside them.

use midend::entity::Entity;
use midend::interface::ResourceClass;
use midend::ir::{IntPredicate, Op, Type, Value};

use super::registers::Route;
use super::resource::{VariableId, View};
use super::{Kind, Place, Root, Shader};
use crate::error::Result;
use crate::memory::{self, BufferKind, ConstantView, Offset, Owner, RawView};

/// Which buffer a place is in, and what is known of the indices that led there.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub variable: VariableId,
    /// Which of the variable's buffers it is.
    pub element: Value,
    /// The most bytes that indices which are within their bounds add to the offset at run time.
    pub reach: u32,
    /// Whether the indices were within their bounds, if accesses must test that.
    pub guard: Option<Value>,
}

/// What becomes of an index that is out of range.
#[derive(Clone, Copy, PartialEq)]
enum Bounds {
    /// The language leaves it undefined, or Direct3D is known to check the view.
    Unchecked,
    /// It means the last element.
    Clamped,
    /// A load gives zeros and a write is dropped, as where Direct3D checks. By default it does not:
    /// the static descriptors of a root signature 1.1 may become plain addresses. wgpu's root
    /// signatures are 1.0.
    Guarded,
}

impl Shader<'_> {
    /// Once a place is one of a variable's buffers, it is at that buffer's start.
    pub(super) fn enter_buffer(&mut self, place: Place) -> Place {
        let (Root::Range { range, index }, Kind::Struct(_)) =
            (place.root, self.types[place.ty].kind)
        else {
            return place;
        };
        let variable = VariableId::new(range as usize);
        let buffer = Buffer {
            variable,
            element: index.value(&mut self.b),
            reach: 0,
            guard: None,
        };
        let (kind, owner) = match self.resources.variables[variable].class {
            ResourceClass::CBuffer => (BufferKind::Constants, Owner::Frozen),
            _ => (BufferKind::Raw, Owner::Group),
        };
        Place::new(
            place.ty,
            Root::Buffer {
                buffer,
                kind,
                offset: Offset::zero(),
                owner,
            },
        )
    }

    pub(super) fn buffer_handle(&mut self, buffer: Buffer) -> Result<(Value, ResourceClass)> {
        self.handle(buffer.variable, View::Contents, buffer.element)
    }

    pub(super) fn view_of(&mut self, buffer: Buffer) -> Result<memory::View> {
        let (handle, class) = self.buffer_handle(buffer)?;
        let route = self.route(buffer.variable)?;
        if class == ResourceClass::CBuffer {
            let is_root = route == Route::RootConstants;
            let reach = is_root.then_some(buffer.reach);
            return Ok(memory::View::Constants(ConstantView {
                handle,
                may_be_root_constants: is_root,
                reach,
            }));
        }
        Ok(memory::View::Raw(RawView {
            handle,
            element: None,
            start: self.displacement(route),
            is_writable: class == ResourceClass::Uav,
            load_flags: self.load_flags(buffer.variable, class),
        }))
    }

    /// Where a storage buffer starts in its view.
    fn displacement(&mut self, route: Route) -> Offset {
        let Route::Displaced {
            offsets,
            word,
            words,
        } = route
        else {
            return Offset::zero();
        };
        let start = self.own_constant("dynamic_offsets", offsets, word, words);
        Offset::of(&self.b, start)
    }

    /// How many elements of a runtime array fit in its view.
    pub fn runtime_len(&mut self, array: &Place) -> Result<Value> {
        let (Root::Buffer { buffer, offset, .. }, Kind::Array { len: 0, stride, .. }) =
            (array.root, self.types[array.ty].kind)
        else {
            refuse!("this is not a runtime array in a buffer");
        };
        let memory::View::Raw(view) = self.view_of(buffer)? else {
            refuse!("Direct3D cannot tell the size of a uniform buffer");
        };
        let b = &mut self.b;
        let start = offset.add(b, view.start).value(b);
        let level = b.absent(Type::I32);
        let size = b.emit(Op::GetDimensions, &[view.handle, level])[0];
        let end = b.op(Op::UMax, &[size, start]);
        let bytes = b.op(Op::Sub, &[end, start]);
        Ok(b.op_imm(Op::UDiv, bytes, stride.into()))
    }

    fn bounds(&mut self, variable: VariableId) -> Result<Bounds> {
        Ok(if !self.modes.is_robust {
            Bounds::Unchecked
        } else if self.route(variable)? != Route::Direct {
            Bounds::Clamped
        } else if self.options.layout.is_wgpu || self.options.trusts_buffer_views {
            Bounds::Unchecked
        } else {
            Bounds::Guarded
        })
    }

    /// The index to use in `sequence`, which has `len` elements, or 0 if it is a runtime array.
    pub(super) fn confine(
        &mut self,
        buffer: &mut Buffer,
        sequence: &Place,
        len: u32,
        index: Offset,
    ) -> Result<Offset> {
        // WebGPU binds at least one element of a runtime array.
        if index.is_constant() && index.constant < len.max(1) {
            return Ok(index);
        }
        let bounds = self.bounds(buffer.variable)?;
        if bounds == Bounds::Unchecked {
            return Ok(index);
        }
        let len = if len == 0 {
            self.runtime_len(sequence)?
        } else {
            self.b.i32(len)
        };
        let b = &mut self.b;
        let index = index.value(b);
        let confined = if bounds == Bounds::Clamped {
            let len = b.op_imm(Op::UMax, len, 1);
            let last = b.op_imm(Op::Sub, len, 1);
            b.op(Op::UMin, &[index, last])
        } else {
            let is_inside = b.icmp(IntPredicate::Ult, index, len);
            buffer.guard = Some(match buffer.guard {
                Some(outer) => b.op(Op::And, &[outer, is_inside]),
                None => is_inside,
            });
            let first = b.i32(0);
            b.select(is_inside, index, first)
        };
        Ok(Offset::of(b, confined))
    }
}
