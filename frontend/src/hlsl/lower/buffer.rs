//! Places in structured, raw and constant buffers.

use midend::ir::{Flags, Op, Type, Value, Values};

use super::Lowering;
use super::layout::order;
use super::place::{Place, Root};
use crate::hlsl::tree::{Modifiers, VarId};
use crate::hlsl::types::{Object, TypeId};
use crate::memory::{
    BufferKind, ConstantView, Offset, Order, Owner, Path, PathAccess, PathView, RawView, View,
};

/// Which buffer a place is in.
#[derive(Clone, Copy)]
pub enum Buffer {
    /// A raw buffer, or an element of a structured one.
    Raw {
        handle: Value,
        element: Option<Value>,
        is_writable: bool,
    },
    Constants {
        handle: Value,
        objects: Option<Objects>,
    },
    /// A constant or structured buffer, on a target that declares their types.
    Path {
        handle: Value,
        path: Path,
        access: PathAccess,
        objects: Option<Objects>,
    },
}

impl Buffer {
    #[inline]
    pub fn objects(mut self) -> Option<Objects> {
        self.objects_mut().copied()
    }

    #[inline]
    pub fn objects_mut(&mut self) -> Option<&mut Objects> {
        match self {
            Self::Constants { objects, .. } | Self::Path { objects, .. } => objects.as_mut(),
            Self::Raw { .. } => None,
        }
    }
}

/// The resources inside a uniform take no bytes. They are found by their leaf in that variable.
#[derive(Clone, Copy)]
pub struct Objects {
    pub variable: VarId,
    pub leaf: Offset,
}

/// A `ty` at a byte offset of a constant buffer. `variable` is the uniform, if it may hold
/// resources.
pub fn in_constants(ty: TypeId, handle: Value, offset: u32, variable: Option<VarId>) -> Place {
    let objects = variable.map(|variable| Objects {
        variable,
        leaf: Offset::zero(),
    });
    let root = Root::Buffer {
        buffer: Buffer::Constants { handle, objects },
        kind: BufferKind::Constants,
        offset: Offset::constant(offset),
        owner: Owner::Frozen,
    };
    Place::new(ty, root)
}

/// A `ty` in a buffer that nothing writes. `variable` is the uniform, if it may hold resources.
pub fn on_path(
    ty: TypeId,
    handle: Value,
    path: Path,
    access: PathAccess,
    variable: Option<VarId>,
) -> Place {
    let objects = variable.map(|variable| Objects {
        variable,
        leaf: Offset::zero(),
    });
    let root = Root::Buffer {
        buffer: Buffer::Path {
            handle,
            path,
            access,
            objects,
        },
        kind: match access {
            PathAccess::Constants | PathAccess::ConstantRows => BufferKind::Constants,
            PathAccess::ReadOnly | PathAccess::Writable => BufferKind::Raw,
        },
        offset: Offset::zero(),
        owner: Owner::Frozen,
    };
    Place::new(ty, root)
}

impl Lowering<'_> {
    /// Element `index` of a structured buffer that is reached by paths.
    pub(super) fn element_on_path(
        &mut self,
        handle: Value,
        index: Value,
        ty: TypeId,
        access: PathAccess,
    ) -> Place {
        let path = Path::default().then(&mut self.memory.values, index);
        let mut place = on_path(ty, handle, path, access, None);
        place.matrix.order = self.layouts.default_order;
        if let Root::Buffer { owner, .. } = &mut place.root
            && self.may_change(access == PathAccess::Writable)
        {
            *owner = Owner::Group;
        }
        place
    }

    /// An element of a structured buffer.
    pub(super) fn structured_element(
        &mut self,
        object: Object,
        handle: Value,
        index: Value,
    ) -> Place {
        if self.is_for_vulkan() {
            let access = if object.kind.is_writable() {
                PathAccess::Writable
            } else {
                PathAccess::ReadOnly
            };
            return self.element_on_path(handle, index, object.element, access);
        }
        self.in_raw_buffer(object, handle, Some(index), Offset::zero(), object.element)
    }

    /// A `ty` at a byte offset of a raw buffer.
    pub(super) fn raw_bytes(
        &self,
        object: Object,
        handle: Value,
        offset: Value,
        ty: TypeId,
    ) -> Place {
        self.in_raw_buffer(object, handle, None, Offset::of(&self.b, offset), ty)
    }

    fn in_raw_buffer(
        &self,
        object: Object,
        handle: Value,
        element: Option<Value>,
        offset: Offset,
        ty: TypeId,
    ) -> Place {
        let is_writable = object.kind.is_writable();
        let root = Root::Buffer {
            buffer: Buffer::Raw {
                handle,
                element,
                is_writable,
            },
            kind: BufferKind::Raw,
            offset,
            owner: if self.may_change(is_writable) {
                Owner::Group
            } else {
                Owner::Frozen
            },
        };
        let mut place = Place::new(ty, root);
        place.matrix.order = match self.options.vulkan {
            // DXC's SPIR-V ignores every orientation in a byte-address buffer.
            Some(vulkan) if vulkan.raw_matrices_by_rows => Order::ByRows,
            Some(_) => Order::ByColumns,
            // This matters to a bare matrix. One in a struct has its own.
            None if object.modifiers.intersects(Modifiers::ORIENTATION) => order(object.modifiers),
            None => self.layouts.default_order,
        };
        place
    }

    /// Whether a resource's contents may change while the shader runs.
    fn may_change(&self, is_writable: bool) -> bool {
        is_writable || self.options.resources_may_alias
    }

    fn load_flags(&self, is_writable: bool) -> Flags {
        if self.may_change(is_writable) {
            Flags::empty()
        } else {
            Flags::INVARIANT
        }
    }

    #[inline]
    pub(super) fn view_of(&self, buffer: Buffer, offset: Offset) -> View {
        match buffer {
            Buffer::Raw {
                handle,
                element,
                is_writable,
            } => View::Raw(RawView {
                handle,
                element,
                start: Offset::zero(),
                is_writable,
                load_flags: self.load_flags(is_writable),
            }),
            Buffer::Constants { handle, .. } => View::Constants(ConstantView {
                handle,
                may_be_root_constants: offset.is_constant()
                    && offset.constant < self.module.target.root_constant_bytes
                    && self
                        .module
                        .interface
                        .may_be_root_constants(self.b.dfg(), handle),
                reach: None,
            }),
            Buffer::Path {
                handle,
                path,
                access,
                ..
            } => View::Path(PathView {
                handle,
                path,
                access,
                load_flags: match access {
                    PathAccess::ReadOnly => self.load_flags(false),
                    PathAccess::Constants | PathAccess::ConstantRows | PathAccess::Writable => {
                        Flags::empty()
                    }
                },
            }),
        }
    }

    /// Emits a load from a texture or a typed buffer, which gives four values and a status.
    pub(super) fn fetch(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        is_writable: bool,
    ) -> Values {
        let flags = self.load_flags(is_writable);
        let results = self.with_flags(flags, |this| this.b.emit_as(op, ty, operands));
        self.memory.status = results.last().copied();
        results
    }
}
