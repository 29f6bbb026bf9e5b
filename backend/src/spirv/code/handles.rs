//! From a handle to its descriptor, or to what that holds.

use midend::interface::{ResourceClass, ResourceKind, ResourceType, Stage, Supply};
use midend::ir::{Flags, Op, Type, Value};
use rspirv::spirv::{Capability, Decoration, Dim, Op as Spv, StorageClass};

use super::Code;
use super::atomics::Target;
use crate::spirv::resources::{Aspect, Variable};
use crate::spirv::survey::Source;
use crate::spirv::writer::{Id, Scalar, Words};

/// One descriptor of a variable.
pub struct Descriptor {
    pub source: Source,
    pub variable: Variable,
    index: Option<Id>,
    /// Whether lanes may have different ones. All that is derived from it must then say so.
    pub is_non_uniform: bool,
}

fn non_uniform_indexing(variable: &Variable, ty: ResourceType) -> Option<Capability> {
    Some(match variable.image {
        Some(image) => match (image.dim, image.is_storage) {
            (Dim::DimSubpassData, _) => Capability::InputAttachmentArrayNonUniformIndexing,
            (Dim::DimBuffer, true) => Capability::StorageTexelBufferArrayNonUniformIndexing,
            (Dim::DimBuffer, false) => Capability::UniformTexelBufferArrayNonUniformIndexing,
            (_, true) => Capability::StorageImageArrayNonUniformIndexing,
            (_, false) => Capability::SampledImageArrayNonUniformIndexing,
        },
        None if ty.kind == ResourceKind::AccelerationStructure => return None,
        None => match ty.class {
            ResourceClass::Sampler => Capability::SampledImageArrayNonUniformIndexing,
            ResourceClass::CBuffer => Capability::UniformBufferArrayNonUniformIndexing,
            ResourceClass::Srv | ResourceClass::Uav => {
                Capability::StorageBufferArrayNonUniformIndexing
            }
        },
    })
}

impl Code<'_, '_> {
    pub(super) fn kind_of(&self, handle: Value) -> Option<ResourceKind> {
        let ty = self.module.interface.type_of_handle(self.dfg, handle);
        ty.map(|ty| ty.kind)
    }

    /// `None` if it has been refused.
    pub(super) fn descriptor(&mut self, handle: Value, aspect: Aspect) -> Option<Descriptor> {
        let Some((source, index)) = Source::of(self.dfg, handle) else {
            self.w
                .refuse("the resource is used before it is given a value");
            return None;
        };
        let constant = self.dfg.as_bits(index).map(|bits| bits as u32);
        if let (Source::Resource(id), Some(constant)) = (source, constant) {
            let resource = &self.module.interface.resources[id];
            if constant >= resource.count {
                let index = constant.cast_signed();
                self.w.refuse(format!(
                    "the index {index} is outside the array '{}'",
                    resource.name
                ));
                return None;
            }
        }
        let stage = self.stage.entry.stage();
        match self.resources.descriptor(source).supply {
            Supply::ShaderRecord if !stage.is_ray_tracing() => self
                .w
                .refuse("only a ray-tracing shader has a shader record"),
            Supply::Attachment(_) if stage != Stage::Pixel => {
                self.w.refuse("only a pixel shader has subpass inputs")
            }
            _ => {}
        }
        let variable = self
            .resources
            .variable(self.w, self.data, source, aspect, constant);
        self.claim(variable.id, variable.class);
        let mut descriptor = Descriptor {
            source,
            variable,
            index: None,
            is_non_uniform: false,
        };
        if !variable.is_array {
            return Some(descriptor);
        }
        let mut index = self.id(index);
        let maker = self.dfg.inst_of(handle).map(|inst| self.dfg[inst].flags);
        if constant.is_none() && maker.is_some_and(|flags| flags.contains(Flags::NON_UNIFORM)) {
            descriptor.is_non_uniform = true;
            self.w.require(Capability::ShaderNonUniform);
            if let Some(capability) =
                non_uniform_indexing(&variable, source.ty(&self.module.interface))
            {
                self.w.require(capability);
            }
            index = self.w.compute(Spv::CopyObject, Type::I32, &[index]);
            self.derive(&descriptor, index);
        }
        descriptor.index = Some(index);
        Some(descriptor)
    }

    /// Notes that `id` comes from `descriptor`.
    pub(super) fn derive(&mut self, descriptor: &Descriptor, id: Id) -> Id {
        if descriptor.is_non_uniform {
            self.w.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    /// The address of the `pointee` that `indices` lead to within `descriptor`.
    pub(super) fn part_of(&mut self, descriptor: &Descriptor, indices: &[Id], pointee: Id) -> Id {
        let Variable { id, class, .. } = descriptor.variable;
        let mut path = Words::from_slice(descriptor.index.as_slice());
        path.extend_from_slice(indices);
        let pointer = self.w.access(id, class, &path, pointee);
        self.derive(descriptor, pointer)
    }

    pub(super) fn scalar_in(
        &mut self,
        descriptor: &Descriptor,
        indices: &[Id],
        scalar: Scalar,
    ) -> Target {
        let ty = self.w.scalar_type(scalar);
        Target {
            pointer: self.part_of(descriptor, indices, ty),
            class: descriptor.variable.class,
            scalar,
        }
    }

    /// The address of the descriptor as a whole.
    pub(super) fn address_of(&mut self, descriptor: &Descriptor) -> Id {
        self.part_of(descriptor, &[], descriptor.variable.ty)
    }

    /// The image, the sampler or the acceleration structure itself.
    pub(super) fn load_descriptor(&mut self, descriptor: &Descriptor) -> Id {
        debug_assert!(descriptor.variable.class == StorageClass::UniformConstant);
        let pointer = self.address_of(descriptor);
        let loaded = self.w.op(Spv::Load, descriptor.variable.ty, &[pointer]);
        self.derive(descriptor, loaded)
    }

    /// The address and the alignment behind `handle`, if it is no descriptor.
    pub(super) fn device_address(&self, handle: Value) -> Option<[Value; 2]> {
        match self.dfg.view(handle)? {
            (Op::AddressHandle(_), &[address, alignment]) => Some([address, alignment]),
            _ => None,
        }
    }
}
