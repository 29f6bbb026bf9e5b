//! Constant and structured buffers, which are reached by access chains and move whole vectors.

use midend::interface::{Component, Contents, DataType, DataTypeId};
use midend::ir::{Inst, Operand, ResultShape, Value};
use rspirv::spirv::{MemoryAccess, Op as Spv, StorageClass};
use smallvec::SmallVec;

use super::Code;
use super::atomics::Target;
use super::handles::Descriptor;
use crate::spirv::data::Audience;
use crate::spirv::resources::Aspect;
use crate::spirv::writer::{Id, Scalar, Words};

/// A scalar or a vector in a buffer.
struct Leaf {
    base: Base,
    indices: Words,
    scalar: Scalar,
    len: usize,
}

enum Base {
    Descriptor(Descriptor),
    /// The block at a device address, with the alignment of its start.
    Address {
        block: Id,
        alignment: u32,
    },
}

/// The address of a leaf or of one of its components, with the operands that an access needs.
struct Access {
    pointer: Id,
    ty: Id,
    operands: SmallVec<[u32; 2]>,
}

impl Code<'_, '_> {
    fn leaf(&mut self, inst: Inst) -> Option<Leaf> {
        let named = self.dfg.named(inst);
        let handle = named[Operand::Resource];
        let mut path = named.all(Operand::Path);
        let mut indices = Words::new();
        let contents = self
            .module
            .interface
            .type_of_handle(self.dfg, handle)
            .map(|ty| ty.contents);
        let (base, ty) = match (contents, self.device_address(handle)) {
            (Some(Contents::Elements { ty, .. }), Some([address, alignment])) => {
                indices.push(self.w.uint(0));
                path = &path[1..];
                (self.block_at(address, alignment, ty), ty)
            }
            _ => {
                let descriptor = self.descriptor(handle, Aspect::Contents)?;
                let ty = match contents {
                    Some(Contents::Constants { ty, .. }) => ty,
                    Some(Contents::Elements { ty, .. }) => {
                        indices.extend([self.w.uint(0), self.id(path[0])]);
                        path = &path[1..];
                        ty
                    }
                    _ => unreachable!("only these buffers have declared types"),
                };
                (Base::Descriptor(descriptor), ty)
            }
        };
        let (component, len) = self.follow(ty, path, &mut indices);
        let scalar = self.data.scalar(component, Audience::Application);
        Some(Leaf {
            base,
            indices,
            scalar,
            len: len.into(),
        })
    }

    fn block_at(&mut self, address: Value, alignment: Value, ty: DataTypeId) -> Base {
        let block = self.resources.addressed_block(self.w, self.data, ty);
        let pointer = self
            .w
            .pointer_type(StorageClass::PhysicalStorageBuffer, block);
        let address = self.id(address);
        Base::Address {
            block: self.w.op(Spv::ConvertUToPtr, pointer, &[address]),
            alignment: self.immediate(alignment, "an alignment"),
        }
    }

    /// Adds the indices for `path` into a `ty`, and gives the vector that it ends at.
    fn follow(&mut self, ty: DataTypeId, path: &[Value], indices: &mut Words) -> (Component, u16) {
        let (component, len, steps_to_vector) = match self.module.interface.types[ty] {
            DataType::Scalar(component) => (component, 1, 0),
            DataType::Vector(component, len) => (component, len, 0),
            DataType::Matrix {
                component, columns, ..
            } => (component, columns, 1),
            DataType::Array { .. } | DataType::Struct(_) => {
                let (index, part) = self.step_into(ty, path[0]);
                indices.push(index);
                return self.follow(part, &path[1..], indices);
            }
        };
        indices.extend(self.ids_of(path));
        (
            component,
            if path.len() > steps_to_vector { 1 } else { len },
        )
    }

    fn access(&mut self, leaf: &Leaf, component: Option<usize>) -> Access {
        let mut indices = leaf.indices.clone();
        let mut len = leaf.len;
        if let Some(component) = component
            && len > 1
        {
            indices.push(self.w.uint(component as u32));
            len = 1;
        }
        let ty = self.w.vector_type(leaf.scalar, len);
        match leaf.base {
            Base::Descriptor(ref descriptor) => Access {
                pointer: self.part_of(descriptor, &indices, ty),
                ty,
                operands: SmallVec::new(),
            },
            Base::Address { block, alignment } => {
                let least = leaf.scalar.ty.bytes();
                let alignment = if indices.len() == 1 {
                    alignment.max(least)
                } else {
                    least
                };
                Access {
                    pointer: self.w.access(
                        block,
                        StorageClass::PhysicalStorageBuffer,
                        &indices,
                        ty,
                    ),
                    ty,
                    operands: [MemoryAccess::ALIGNED.bits(), alignment].into(),
                }
            }
        }
    }

    pub(super) fn refuse_status(&mut self, load: Inst) {
        if self.is_used(load, ResultShape::STATUS) {
            self.w.refuse(
                "Vulkan has no status for a load from a structured or a byte-address buffer",
            );
        }
    }

    pub(super) fn path_load(&mut self, inst: Inst) {
        self.refuse_status(inst);
        let Some(leaf) = self.leaf(inst) else { return };
        let mut used = (0..leaf.len).filter(|&component| self.is_used(inst, component));
        let only = used.next().filter(|_| used.next().is_none());
        let access = self.access(&leaf, only);
        let loaded = self.w.new_id();
        self.w.code.push_parts(
            Spv::Load,
            &[access.ty, loaded, access.pointer],
            &access.operands,
        );
        match only {
            Some(component) => {
                let data = &self.dfg[inst];
                let value = self
                    .w
                    .convert(loaded, leaf.scalar, Scalar::plain(data.ty), 1);
                self.ids[data.results.get(component)] = value;
            }
            None => self.define_components(inst, loaded, leaf.scalar, leaf.len),
        }
    }

    pub(super) fn path_store(&mut self, inst: Inst) {
        let Some(leaf) = self.leaf(inst) else { return };
        let values = &self.dfg.named(inst).all(Operand::Value)[..leaf.len];
        if !values.iter().any(|&value| self.is_absent(value)) {
            return self.store_at(&leaf, None, values);
        }
        // Another lane may be writing the other components.
        for (component, &value) in values.iter().enumerate() {
            if !self.is_absent(value) {
                self.store_at(&leaf, Some(component), &[value]);
            }
        }
    }

    fn store_at(&mut self, leaf: &Leaf, component: Option<usize>, values: &[Value]) {
        let own = Scalar::plain(self.dfg.ty(values[0]));
        let vector = self.vector(values);
        let stored = self.w.convert(vector, own, leaf.scalar, values.len());
        let access = self.access(leaf, component);
        self.w
            .code
            .push_parts(Spv::Store, &[access.pointer, stored], &access.operands);
    }

    pub(super) fn path_atomic(&mut self, inst: Inst) {
        let Some(leaf) = self.leaf(inst) else { return };
        let class = match &leaf.base {
            Base::Descriptor(descriptor) => descriptor.variable.class,
            Base::Address { .. } => StorageClass::PhysicalStorageBuffer,
        };
        let pointer = self.access(&leaf, None).pointer;
        self.atomic(
            inst,
            Target {
                pointer,
                class,
                scalar: leaf.scalar,
            },
        );
    }
}
