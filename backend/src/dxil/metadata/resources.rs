//! The lists of resources.

use midend::interface::{Contents, ResourceClass, ResourceFlags};

use super::{Describer, list, node};
use crate::bitcode::{Constant, MetadataId, Operands, Operator, Value};
use crate::dxil::Binding;
use crate::dxil::keys::resource as tag;
use crate::dxil::types::format;

impl Describer<'_, '_> {
    pub(super) fn resources(&mut self) -> Option<MetadataId> {
        if self.program.bindings.is_empty() {
            return None;
        }
        let mut srvs = Operands::new();
        let mut uavs = Operands::new();
        let mut constants = Operands::new();
        let mut samplers = Operands::new();
        for (position, binding) in self.program.bindings.iter().enumerate() {
            let list = match self.program.interface.resources[binding.resource].ty.class {
                ResourceClass::Srv => &mut srvs,
                ResourceClass::Uav => &mut uavs,
                ResourceClass::CBuffer => &mut constants,
                ResourceClass::Sampler => &mut samplers,
            };
            let global = self.resource_globals.get(position).copied();
            list.push(Some(self.resource(binding, global)));
        }
        Some(node!(self.llvm, srvs, uavs, constants, samplers))
    }

    fn resource(&mut self, binding: &Binding, global: Option<Value>) -> MetadataId {
        let llvm = &mut *self.llvm;
        let resource = &self.program.interface.resources[binding.resource];
        let element = llvm.resource(resource);
        let contents = llvm.per_register(element, resource);
        let pointer = llvm.pointer(contents, 0);
        let symbol = match global {
            Some(global) if llvm.type_of(global, &[]) == pointer => global,
            Some(global) => llvm.constant(
                pointer,
                Constant::Cast {
                    operator: Operator::BITCAST,
                    value: global,
                },
            ),
            None => llvm.undef(pointer),
        };
        let name = if self.named {
            resource.name.clone()
        } else {
            String::new()
        };
        let mut fields = list!(
            llvm,
            binding.id,
            symbol,
            name,
            binding.space,
            binding.first,
            resource.count
        );

        let ty = resource.ty;
        let mut extras = match (format(ty), ty.contents) {
            (Some(component), _) => list!(llvm, tag::FORMAT, component as u32),
            (None, Contents::Elements { stride, .. }) => list!(llvm, tag::STRIDE, stride),
            (None, Contents::Feedback(kind)) => list!(llvm, tag::FEEDBACK, u32::from(kind)),
            (None, _) => list!(llvm),
        };
        if binding.has_atomic64 {
            extras.extend(list!(llvm, tag::ATOMIC64, 1u32));
        }
        let has = |flag| ty.flags.contains(flag);
        if has(ResourceFlags::REORDER_COHERENT) {
            extras.extend(list!(llvm, tag::REORDER_COHERENT, true));
        }
        fields.extend(match (ty.class, ty.contents) {
            (ResourceClass::Srv, Contents::Texels { samples, .. }) => {
                list!(llvm, ty.kind as u32, samples, extras)
            }
            (ResourceClass::Srv, _) => list!(llvm, ty.kind as u32, 0u32, extras),
            (ResourceClass::Uav, _) => {
                let coherent = has(ResourceFlags::GLOBALLY_COHERENT);
                let ordered = has(ResourceFlags::RASTERIZER_ORDERED);
                list!(
                    llvm,
                    ty.kind as u32,
                    coherent,
                    binding.has_counter,
                    ordered,
                    extras
                )
            }
            (_, Contents::Constants { size, .. }) => list!(llvm, size, extras),
            _ => list!(
                llvm,
                u32::from(has(ResourceFlags::COMPARISON_SAMPLER)),
                extras
            ),
        });
        llvm.meta_node(fields)
    }
}
