//! Turns DXIL into SPIR-V, and Direct3D's registers into descriptors.

use crate::device::Unsupported;
use crate::gpu::program::{Code, Program, Slot, Stage, UNBOUNDED, View, fill};
use anyhow::{Context, Result, bail, ensure};
use dxil_spirv::binding::*;
use dxil_spirv::options::ConverterOption;
use dxil_spirv::{Converter, ParsedBlob, ShaderStage};
use std::sync::{Arc, Mutex};
use testcase::{Attribute, BindPoint, Class, Container, Pipeline, SignatureRow};

/// A range of registers that a shader declares, or the part of a heap that it sees as one type.
#[derive(Clone, Copy, PartialEq)]
struct Range {
    class: Class,
    view: View,
    first: BindPoint,
    size: u32,
}

/// The ranges of all stages, in the order of their Vulkan bindings.
#[derive(Clone, Default)]
struct Ranges(Arc<Mutex<Vec<Range>>>);

impl Ranges {
    fn bind(&self, class: Class, declared: &D3dBinding) -> VulkanBinding {
        let view = match declared.kind {
            _ if class == Class::Cbv => View::Uniform,
            _ if class == Class::Sampler => View::Sampler,
            ResourceKind::RawBuffer | ResourceKind::StructuredBuffer => View::Storage,
            ResourceKind::TypedBuffer | ResourceKind::TBuffer => View::Texels,
            ResourceKind::RtAccelerationStructure => View::Scene,
            _ => View::Image,
        };
        self.bind_as(class, view, declared)
    }

    fn bind_as(&self, class: Class, view: View, declared: &D3dBinding) -> VulkanBinding {
        let use_heap = declared.register_space == u32::MAX && declared.register_index == u32::MAX;
        let first = if use_heap {
            BindPoint::Heap(0)
        } else {
            BindPoint::Register {
                space: declared.register_space,
                register: declared.register_index,
            }
        };
        let range = Range {
            class,
            view,
            first,
            size: declared.range_size.min(UNBOUNDED),
        };
        let mut ranges = self.0.lock().expect("remappers do not panic");
        let binding = ranges
            .iter()
            .position(|&known| known == range)
            .unwrap_or_else(|| {
                ranges.push(range);
                ranges.len() - 1
            });
        let is_storage = matches!(view, View::Storage | View::Counter);
        VulkanBinding {
            set: 0,
            binding: binding as u32,
            root_constant_index: 0,
            bindless: Bindless {
                heap_root_offset: 0,
                use_heap,
            },
            descriptor_type: if is_storage {
                VulkanDescriptorType::Ssbo
            } else {
                VulkanDescriptorType::Identity
            },
        }
    }

    fn attach(&self, converter: &mut Converter) {
        let [srv, uav, cbv, sampler] = [(); 4].map(|()| self.clone());
        converter.set_srv_remapper(move |declared| {
            let buffer_binding = srv.bind(Class::Srv, declared);
            Some(SrvVulkanBinding {
                buffer_binding,
                offset_binding: buffer_binding,
            })
        });
        converter.set_uav_remapper(move |declared| {
            let buffer_binding = uav.bind(Class::Uav, &declared.binding);
            let counter_binding = if declared.has_counter {
                uav.bind_as(Class::Uav, View::Counter, &declared.binding)
            } else {
                buffer_binding
            };
            Some(UavVulkanBinding {
                buffer_binding,
                counter_binding,
                offset_binding: buffer_binding,
            })
        });
        converter.set_cbv_remapper(move |declared| {
            Some(CbvVulkanBinding::Uniform(cbv.bind(Class::Cbv, declared)))
        });
        converter
            .set_sampler_remapper(move |declared| Some(sampler.bind(Class::Sampler, declared)));
    }
}

impl Range {
    fn slot(self, binding: u32, pipeline: &Pipeline) -> Result<Slot> {
        let point = |index: u32| match self.first {
            BindPoint::Register { space, register } => BindPoint::Register {
                space,
                register: register.saturating_add(index),
            },
            BindPoint::Heap(first) => BindPoint::Heap(first + index),
            BindPoint::Root(_) | BindPoint::Descriptor { .. } => unreachable!("DXIL has neither"),
        };
        let find = |index| pipeline.find(self.class, point(index));
        let elements = fill(pipeline, self.view, self.size, find).with_context(|| {
            format!(
                "the shader uses a {:?} ({:?}) at {:?}, which is not bound",
                self.class,
                self.view,
                point(0)
            )
        })?;
        Ok(Slot {
            set: 0,
            binding,
            class: self.class,
            view: self.view,
            is_array: self.size != 1,
            elements,
        })
    }
}

pub fn for_vulkan(
    pipeline: &Pipeline,
    shaders: &[&[u8]],
    options: &[ConverterOption],
) -> Result<Program> {
    // With DXC's output too.
    let crashes = Unsupported::new(
        "validated only: dxil-spirv crashes on an array of acceleration structures",
    );
    ensure!(
        pipeline
            .scenes
            .iter()
            .all(|scene| scene.elements.len() == 1),
        crashes
    );
    let (sender, log) = std::sync::mpsc::channel();
    dxil_spirv::set_thread_log_callback(Some(move |_, line: &str| {
        drop(sender.send(line.to_owned()))
    }));
    let failure = || {
        format!(
            "dxil-spirv cannot translate the shader\n{}",
            log.try_iter().collect::<String>()
        )
    };
    // A library is translated once for each shader that is taken from it.
    let entries: Vec<(&[u8], Option<&str>)> = match (&pipeline.rays, shaders) {
        (Some(rays), [library]) => rays
            .shaders()
            .into_iter()
            .map(|name| (*library, Some(name)))
            .collect(),
        (Some(_), _) => bail!("a ray-tracing pipeline takes one library"),
        (None, _) => shaders.iter().map(|&shader| (shader, None)).collect(),
    };
    let ranges = Ranges::default();
    let mut stages = Vec::new();
    let mut link = None;
    for (shader, name) in entries {
        let blob = ParsedBlob::parse(shader).with_context(failure)?;
        let mut converter = Converter::new(&blob)?;
        let stage = match name {
            Some(name) => {
                converter.set_entry_point(name)?;
                blob.shader_stage_for_entry(name)
                    .with_context(|| format!("the library has no `{name}`"))?
            }
            None => blob.shader_stage(),
        };
        for option in options {
            converter.add_option(option)?;
        }
        ranges.attach(&mut converter);
        if let Some(draw) = &pipeline.draw {
            attach_attributes(&mut converter, draw.attributes.clone());
        }
        match link.take() {
            Some(Link::Patch { location }) => converter.set_patch_location_offset(location),
            Some(Link::Mesh(outputs)) => {
                converter.set_stage_input_remapper(move |input| outputs.find(input))
            }
            None => {}
        }
        converter.run().with_context(failure)?;
        link = match stage {
            ShaderStage::Hull => Some(Link::Patch {
                location: converter.patch_location_offset()?,
            }),
            ShaderStage::Mesh => Some(Link::Mesh(MeshOutputs {
                vertex: Container(shader).signature("OSG1").unwrap_or_default(),
                primitive: Container(shader).signature("PSG1").unwrap_or_default(),
                primitive_location: converter.patch_location_offset()?,
            })),
            _ => None,
        };
        stages.push((stage_of(stage)?, Code::main_of(converter.compiled_spirv()?)));
    }
    let ranges = ranges.0.lock().expect("remappers do not panic");
    Ok(Program {
        stages,
        slots: (0..)
            .zip(ranges.iter())
            .map(|(binding, range)| range.slot(binding, pipeline))
            .collect::<Result<_>>()?,
    })
}

/// What a stage must know of the one before it.
enum Link {
    Patch { location: u32 },
    Mesh(MeshOutputs),
}

/// Direct3D joins a mesh shader to a pixel shader by semantics, and Vulkan by locations.
struct MeshOutputs {
    vertex: Vec<SignatureRow>,
    primitive: Vec<SignatureRow>,
    primitive_location: u32,
}

impl MeshOutputs {
    fn find(&self, input: &D3dShaderStageIo) -> Option<VulkanShaderStageIo> {
        let find = |rows: &[SignatureRow], first_location: u32, flags| {
            let row = rows.iter().find(|row| {
                row.semantic.eq_ignore_ascii_case(&input.semantic)
                    && row.index == input.semantic_index
            })?;
            Some(VulkanShaderStageIo {
                location: first_location + row.register,
                component: row.component,
                flags,
            })
        };
        find(&self.vertex, 0, VulkanShaderStageIoFlags::None).or_else(|| {
            find(
                &self.primitive,
                self.primitive_location,
                VulkanShaderStageIoFlags::PerPrimitive,
            )
        })
    }
}

fn attach_attributes(converter: &mut Converter, attributes: Vec<Attribute>) {
    converter.set_vertex_input_remapper(move |input| {
        let position = |name: &str| {
            attributes
                .iter()
                .position(|field| field.semantic.eq_ignore_ascii_case(name))
        };
        let numbered = position(&format!("{}{}", input.semantic, input.semantic_index));
        let plain = position(&input.semantic).filter(|_| input.semantic_index == 0);
        Some(VulkanVertexInput {
            location: numbered.or(plain)? as u32,
        })
    });
}

fn stage_of(stage: ShaderStage) -> Result<Stage> {
    Ok(match stage {
        ShaderStage::Compute => Stage::Compute,
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Hull => Stage::Hull,
        ShaderStage::Domain => Stage::Domain,
        ShaderStage::Geometry => Stage::Geometry,
        ShaderStage::Pixel => Stage::Pixel,
        ShaderStage::Amplification => Stage::Amplification,
        ShaderStage::Mesh => Stage::Mesh,
        ShaderStage::RayGeneration => Stage::RayGeneration,
        ShaderStage::Intersection => Stage::Intersection,
        ShaderStage::AnyHit => Stage::AnyHit,
        ShaderStage::ClosestHit => Stage::ClosestHit,
        ShaderStage::Miss => Stage::Miss,
        ShaderStage::Callable => Stage::Callable,
        ShaderStage::Unknown => bail!("the container has no shader that a pipeline can take"),
    })
}
