//! What `--wgpu-layout` needs of lowering: both targets must declare the same resources, in the
//! same order, with their attributes.

use midend::entity::Entity;
use midend::interface::{Descriptor, ResourceId};

use super::descriptors::descriptor;
use crate::hlsl::lower::{Lowering, Result, error};
use crate::hlsl::tree::{Attribute, AttributeKind, Storage, VarId};

impl Lowering<'_> {
    /// Enters every resource. For Vulkan that is done in any case.
    pub(in crate::hlsl::lower) fn declare_for_wgpu(&mut self) -> Result {
        crate::wgpu::hlsl::check_stage(self.options.profile.stage)?;
        let program = self.program;
        for &id in &program.globals {
            let var = &program[id];
            let Storage::Uniform(block) = var.storage else {
                continue;
            };
            self.check_supply(id)?;
            if self.is_for_vulkan() {
                continue;
            }
            self.b.span = var.span;
            self.declare_resources_of(id)?;
            if self.is_in_block(id) {
                let attributes = block.map(|block| program.attributes_at(program[block].span));
                let resource = self.block(block)?;
                self.set_descriptor(resource, descriptor(attributes.unwrap_or_default()));
            }
        }
        Ok(())
    }

    /// Refuses a variable that DXIL would have in `$Globals`, and SPIR-V would not.
    fn check_supply(&self, id: VarId) -> Result {
        let var = &self.program[id];
        let has = |kind| Attribute::find(self.program.attributes_at(var.span), kind).is_some();
        if has(AttributeKind::ConstantId) {
            let message = "wgpu cannot set the specialization constants of compiled code; \
                           use a macro";
            return error(var.span, message);
        }
        if has(AttributeKind::PushConstant) && !self.is_object(var.ty) {
            let ty = self.program.types.name(var.ty);
            let message = format!("for wgpu, declare push constants as a ConstantBuffer<{ty}>");
            return error(var.span, message);
        }
        Ok(())
    }

    fn declare_resources_of(&mut self, id: VarId) -> Result {
        let var = &self.program[id];
        let types = &self.program.types;
        let described = descriptor(self.program.attributes_at(var.span));
        match types.object(types.innermost(var.ty)) {
            Some(object) if object.kind.is_resource() => {
                let resource = self.range(id, object)?;
                self.set_descriptor(resource, described);
            }
            None if types.has_objects(var.ty) => {
                let first = self.module.interface.resources.len();
                self.declare_member_resources(id)?;
                for (index, place) in (first..self.module.interface.resources.len()).zip(0..) {
                    let member = Descriptor {
                        place_in_struct: Some(place),
                        ..described.clone()
                    };
                    self.set_descriptor(ResourceId::new(index), member);
                }
            }
            Some(_) | None => {}
        }
        Ok(())
    }

    fn set_descriptor(&mut self, resource: ResourceId, descriptor: Descriptor) {
        self.module.interface.resources[resource].descriptor = Some(Box::new(descriptor));
    }
}
