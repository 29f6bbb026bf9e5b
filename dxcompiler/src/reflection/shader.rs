//! `ID3D12ShaderReflection`, and its two forerunners in Direct3D 11.

use backend::reflection::{Counts, EntryPoint, Reflection};
use midend::interface::Stage;

use super::buffers::{BufferPtr, VariablePtr};
use super::descriptions::{
    BindingDescription, OldBindingDescription, OldParameterDescription, ParameterDescription,
    ShaderDescription, Statistics,
};
use super::resources::Resources;
use super::signatures::{Direction, Signature};
use super::text::{Name, Text};
use super::{count, requirements, version};
use crate::com::{Class, Entry, Guid, IUnknown, Interface, NarrowStr, Out, Result, interface};

pub struct Shader {
    /// The one of the three interfaces that it was made for. DXC's objects deny the others.
    iid: Guid,
    creator: Option<Name>,
    /// Without the creator.
    description: ShaderDescription,
    resources: Resources,
    inputs: Signature,
    outputs: Signature,
    patch: Signature,
    geometry_input: u32,
    threads: [u32; 3],
    requirements: u64,
}

impl Shader {
    pub fn new(reflection: &Reflection, entry: &EntryPoint, iid: &Guid) -> Self {
        let signature =
            |elements, direction| Signature::new(elements, direction, entry.attributes.domain);
        let resources = Resources::new(&reflection.bindings);
        let inputs = signature(&entry.signatures.inputs, Direction::In);
        let outputs = signature(&entry.signatures.outputs, Direction::Out);
        // DXC takes these for outputs even in a domain shader.
        let patch = signature(&entry.signatures.patch, Direction::Out);
        Self {
            iid: if *iid == <dyn IUnknown>::IID {
                <dyn ID3D12ShaderReflection>::IID
            } else {
                *iid
            },
            creator: reflection.code.creator.as_deref().map(Name::new),
            description: ShaderDescription {
                buffers: count(&resources.buffers),
                bindings: count(&resources.bindings),
                inputs: count(&inputs.parameters),
                outputs: count(&outputs.parameters),
                patch_constants: count(&patch.parameters),
                ..describe(reflection, entry)
            },
            resources,
            inputs,
            outputs,
            patch,
            geometry_input: entry.attributes.input_primitive,
            threads: entry.threads.unwrap_or_default(),
            requirements: requirements(
                reflection.code.features,
                entry.attributes.early_depth_stencil,
            ),
        }
    }
}

/// All but the creator and the lengths of the lists.
fn describe(reflection: &Reflection, entry: &EntryPoint) -> ShaderDescription {
    /// One less than `D3D_PRIMITIVE_1_CONTROL_POINT_PATCH`.
    const EMPTY_PATCH: u32 = 7;
    let attributes = entry.attributes;
    let counts = reflection.code.counts;
    let (input_primitive, control_points) = match reflection.profile.stage {
        Stage::Hull => (
            attributes.input_control_points.saturating_add(EMPTY_PATCH),
            attributes.output_control_points,
        ),
        _ => (attributes.input_primitive, attributes.input_control_points),
    };
    ShaderDescription {
        version: version(entry.kind, reflection),
        statistics: statistics(counts),
        cuts: counts.cuts,
        emits: counts.emits,
        barriers: counts.barriers,
        atomics: counts.atomics,
        texture_stores: counts.texture_stores,
        output_topology: attributes.output_topology,
        max_vertices: attributes.max_vertices,
        input_primitive,
        instances: attributes.instances,
        control_points,
        tessellator_output: attributes.tessellator_output,
        partitioning: attributes.partitioning,
        domain: attributes.domain.map_or(0, |domain| domain as u32),
        ..ShaderDescription::default()
    }
}

fn statistics(counts: Counts) -> Statistics {
    Statistics {
        instructions: counts.instructions,
        temporary_arrays: counts.array_bytes,
        samples: counts.samples,
        texture_loads: counts.texture_loads,
        comparing_samples: counts.comparing_samples,
        biased_samples: counts.biased_samples,
        gradient_samples: counts.gradient_samples,
        floats: counts.floats,
        ints: counts.ints,
        uints: counts.uints,
        dynamic_branches: counts.branches,
        array_accesses: counts.array_accesses,
        ..Statistics::default()
    }
}

impl Class for Shader {
    const INTERFACES: &[Entry<Self>] = &[
        Entry::of::<dyn ID3D12ShaderReflection>(),
        Entry::of::<dyn ID3D11ShaderReflection>(),
        Entry::of::<dyn ID3D11ShaderReflection43>(),
    ];

    fn denies(&self, iid: &Guid) -> bool {
        *iid != self.iid && *iid != <dyn IUnknown>::IID
    }
}

/// Declares and implements interfaces that differ only in the structs that they fill.
macro_rules! shader_reflection {
    ($($name:ident($iid:literal): $binding:ty, $parameter:ty;)*) => {$(
        interface! {
            interface $name($iid): IUnknown {
                fn get_desc(&self, description: Out<ShaderDescription>) -> Result;
                fn get_constant_buffer_by_index(&self, index: u32) -> BufferPtr;
                fn get_constant_buffer_by_name(&self, name: NarrowStr) -> BufferPtr;
                fn get_resource_binding_desc(&self, index: u32, out: Out<$binding>) -> Result;
                fn get_input_parameter_desc(&self, index: u32, out: Out<$parameter>) -> Result;
                fn get_output_parameter_desc(&self, index: u32, out: Out<$parameter>) -> Result;
                fn get_patch_parameter_desc(&self, index: u32, out: Out<$parameter>) -> Result;
                fn get_variable_by_name(&self, name: NarrowStr) -> VariablePtr;
                fn get_binding_desc_by_name(&self, name: NarrowStr, out: Out<$binding>) -> Result;
                fn get_mov_instruction_count(&self) -> u32;
                fn get_movc_instruction_count(&self) -> u32;
                fn get_conversion_instruction_count(&self) -> u32;
                fn get_bitwise_instruction_count(&self) -> u32;
                fn get_gs_input_primitive(&self) -> u32;
                fn is_sample_frequency_shader(&self) -> bool;
                fn get_num_interface_slots(&self) -> u32;
                fn get_min_feature_level(&self, level: Out<u32>) -> Result;
                fn get_thread_group_size(&self, x: Out<u32>, y: Out<u32>, z: Out<u32>) -> u32;
                fn get_requires_flags(&self) -> u64;
            }
        }

        impl $name for Shader {
            fn get_desc(&self, description: Out<ShaderDescription>) -> Result {
                description.set(ShaderDescription {
                    creator: self.creator.as_ref().map_or(Text::NULL, Name::text),
                    ..self.description
                })
            }

            fn get_constant_buffer_by_index(&self, index: u32) -> BufferPtr {
                self.resources.buffer(index as usize)
            }

            fn get_constant_buffer_by_name(&self, name: NarrowStr) -> BufferPtr {
                self.resources.buffer_named(name)
            }

            fn get_resource_binding_desc(&self, index: u32, out: Out<$binding>) -> Result {
                self.resources.binding(index as usize, out)
            }

            fn get_input_parameter_desc(&self, index: u32, out: Out<$parameter>) -> Result {
                self.inputs.describe(index, out)
            }

            fn get_output_parameter_desc(&self, index: u32, out: Out<$parameter>) -> Result {
                self.outputs.describe(index, out)
            }

            fn get_patch_parameter_desc(&self, index: u32, out: Out<$parameter>) -> Result {
                self.patch.describe(index, out)
            }

            fn get_variable_by_name(&self, name: NarrowStr) -> VariablePtr {
                self.resources.variable_named(name)
            }

            fn get_binding_desc_by_name(&self, name: NarrowStr, out: Out<$binding>) -> Result {
                self.resources.binding_named(name, out)
            }

            // These four count instructions of model 5, which DXIL lacks.
            fn get_mov_instruction_count(&self) -> u32 {
                0
            }

            fn get_movc_instruction_count(&self) -> u32 {
                0
            }

            fn get_conversion_instruction_count(&self) -> u32 {
                0
            }

            fn get_bitwise_instruction_count(&self) -> u32 {
                0
            }

            fn get_gs_input_primitive(&self) -> u32 {
                self.geometry_input
            }

            /// DXC says this of every shader.
            fn is_sample_frequency_shader(&self) -> bool {
                false
            }

            fn get_num_interface_slots(&self) -> u32 {
                0
            }

            fn get_min_feature_level(&self, level: Out<u32>) -> Result {
                const LEVEL_12_0: u32 = 0xc000;
                level.set(LEVEL_12_0)
            }

            fn get_thread_group_size(&self, x: Out<u32>, y: Out<u32>, z: Out<u32>) -> u32 {
                for (out, size) in [x, y, z].into_iter().zip(self.threads) {
                    out.set_if_wanted(size);
                }
                self.threads.into_iter().fold(1, u32::saturating_mul)
            }

            fn get_requires_flags(&self) -> u64 {
                self.requirements
            }
        }
    )*};
}

shader_reflection! {
    ID3D12ShaderReflection("5a58797d-a72c-478d-8ba2-efc6b0efe88e"):
        BindingDescription, ParameterDescription;
    ID3D11ShaderReflection("8d536ca1-0cca-4956-a837-786963755584"):
        OldBindingDescription, ParameterDescription;
    ID3D11ShaderReflection43("0a233719-3960-4578-9d7c-203b8b1d9cc1"):
        OldBindingDescription, OldParameterDescription;
}
