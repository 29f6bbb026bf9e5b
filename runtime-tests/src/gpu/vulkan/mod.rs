//! The Vulkan device beneath wgpu, for what wgpu cannot express.
//!
//! Every `unsafe` block in this module is a Vulkan call on objects of one [`Device`]. A [`Session`]
//! keeps them alive until the queue is idle.

mod descriptors;
mod modules;
mod pass;
mod pipeline;
mod rays;
mod resources;
mod translate;

use super::program::Program;
use crate::device::Unsupported;
use anyhow::{Context, Result, ensure};
use ash::{ext, khr, vk};
use dxil_spirv::options::ConverterOption;
use std::ffi::CStr;
use testcase::Pipeline;

/// Newer than ash. Its feature structure is that of NVIDIA's extension.
const COMPUTE_DERIVATIVES: &CStr = c"VK_KHR_compute_shader_derivatives";

pub struct Device {
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    raw: ash::Device,
    queue: vk::Queue,
    memory: vk::PhysicalDeviceMemoryProperties,
    extensions: Vec<&'static CStr>,
}

impl Device {
    /// The family that wgpu itself would choose.
    const QUEUE_FAMILY: u32 = 0;

    /// Opens the device with every feature that a shader may need, and shares it with
    /// wgpu, which never enables some of them, such as wave ops on 16- and 64-bit values.
    pub fn open(
        adapter: &wgpu::Adapter,
        descriptor: &wgpu::DeviceDescriptor,
    ) -> Result<(Self, (wgpu::Device, wgpu::Queue))> {
        let hal = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }
            .context("not a Vulkan adapter")?;
        let instance = hal.shared_instance().raw_instance();
        let physical = hal.raw_physical_device();
        let version = unsafe { instance.get_physical_device_properties(physical) }.api_version;
        ensure!(
            version >= vk::API_VERSION_1_3,
            "the adapter lacks Vulkan 1.3"
        );

        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut derivatives = vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default();
        let mut reconvergence = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default();
        let mut quads = vk::PhysicalDeviceShaderQuadControlFeaturesKHR::default();
        let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
        let mut image_atomics = vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT::default();
        let mut scenes = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default();
        let mut ray_query = vk::PhysicalDeviceRayQueryFeaturesKHR::default();
        let mut ray_pipelines = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default();
        let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
        let mut clock = vk::PhysicalDeviceShaderClockFeaturesKHR::default();
        let mut heaps = vk::PhysicalDeviceMutableDescriptorTypeFeaturesEXT::default();
        let mut interlock = vk::PhysicalDeviceFragmentShaderInterlockFeaturesEXT::default();
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); _] = [
            (COMPUTE_DERIVATIVES, &mut derivatives),
            (khr::shader_maximal_reconvergence::NAME, &mut reconvergence),
            (khr::shader_quad_control::NAME, &mut quads),
            (khr::acceleration_structure::NAME, &mut scenes),
            (khr::ray_query::NAME, &mut ray_query),
            (khr::ray_tracing_pipeline::NAME, &mut ray_pipelines),
            (khr::shader_clock::NAME, &mut clock),
            (ext::fragment_shader_interlock::NAME, &mut interlock),
            (ext::mesh_shader::NAME, &mut meshes),
            (ext::mutable_descriptor_type::NAME, &mut heaps),
            (ext::robustness2::NAME, &mut robustness),
            (ext::shader_image_atomic_int64::NAME, &mut image_atomics),
        ];
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
        let mut extensions = hal.required_device_extensions(descriptor.required_features);
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut v11)
            .push_next(&mut v12)
            .push_next(&mut v13);
        for (name, structure) in optional {
            if offered
                .iter()
                .any(|extension| extension.extension_name_as_c_str() == Ok(name))
            {
                features = features.push_next(structure);
                if !extensions.contains(&name) {
                    extensions.push(name);
                }
            }
        }
        unsafe { instance.get_physical_device_features2(physical, &mut features) };

        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(Self::QUEUE_FAMILY)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        unsafe {
            let raw = instance.create_device(physical, &info.push_next(&mut features), None)?;
            let features = descriptor.required_features;
            let limits = &descriptor.required_limits;
            let hints = &descriptor.memory_hints;
            let open = hal.device_from_raw(
                raw.clone(),
                None,
                &extensions,
                features,
                limits,
                hints,
                Self::QUEUE_FAMILY,
                0,
            )?;
            let queue = raw.get_device_queue(Self::QUEUE_FAMILY, 0);
            let memory = instance.get_physical_device_memory_properties(physical);
            let device = Self {
                instance: instance.clone(),
                physical,
                raw,
                queue,
                memory,
                extensions,
            };
            Ok((device, adapter.create_device_from_hal(open, descriptor)?))
        }
    }

    /// Takes modules as they are, and translates containers.
    pub fn program(&self, pipeline: &Pipeline, shaders: &[&[u8]]) -> Result<Program> {
        let needs = [
            (pipeline.rays.is_some(), khr::ray_tracing_pipeline::NAME),
            (
                pipeline
                    .draw
                    .as_ref()
                    .is_some_and(|draw| draw.vertices.is_none()),
                ext::mesh_shader::NAME,
            ),
        ];
        for (is_needed, name) in needs {
            if is_needed {
                self.require(name)?;
            }
        }
        if super::is_module(shaders[0]) {
            return modules::program(pipeline, shaders);
        }
        translate::for_vulkan(pipeline, shaders, &self.translation_options())
    }

    fn require(&self, extension: &CStr) -> Result<()> {
        ensure!(
            self.extensions.contains(&extension),
            Unsupported::new(format!("the device lacks {extension:?}"))
        );
        Ok(())
    }

    /// What dxil-spirv may assume of this device.
    fn translation_options(&self) -> Vec<ConverterOption> {
        let has = |name| self.extensions.contains(&name);
        vec![
            ConverterOption::SsboAlignment { alignment: 1 },
            ConverterOption::ScalarBlockLayout {
                supported: true,
                supports_per_component_robustness: true,
            },
            ConverterOption::ShaderDemoteToHelper { supported: true },
            ConverterOption::TypedUavReadWithoutFormat { supported: true },
            ConverterOption::ComputeShaderDerivatives {
                supports_nv: false,
                supports_khr: has(COMPUTE_DERIVATIVES),
            },
            ConverterOption::QuadControlReconvergence {
                supports_quad_control: has(khr::shader_quad_control::NAME),
                supports_maximal_reconvergence: has(khr::shader_maximal_reconvergence::NAME),
                force_maximal_reconvergence: false,
            },
        ]
    }

    pub fn run(
        &self,
        pipeline: &mut Pipeline,
        program: &Program,
        scenes: &mut [Vec<wgpu::Tlas>],
        wave_size: Option<u32>,
    ) -> Result<()> {
        let mut session = Session::begin(self)?;
        let mut resources = resources::Resources::new(program, scenes);
        let descriptors = descriptors::create(&mut session, &mut resources, pipeline, program)?;
        let constants = pipeline::Specializations::new(pipeline);
        let constants = constants.info();
        let shaders = pipeline::Shaders {
            stages: pipeline::stages(&mut session, program, &constants)?,
            descriptors,
        };
        match (&pipeline.rays, &pipeline.draw) {
            (Some(rays), _) => rays::trace(&mut session, rays, pipeline.groups, &shaders)?,
            (None, Some(draw)) => {
                let pass = pass::create(&mut session, &mut resources, pipeline, draw, program)?;
                pipeline::draw(
                    &mut session,
                    &mut resources,
                    pipeline,
                    draw,
                    &pass,
                    &shaders,
                )?;
            }
            (None, None) => pipeline::dispatch(&mut session, pipeline.groups, &shaders, wave_size)?,
        }
        resources.record_downloads(&session);
        session.submit()?;
        resources.read_back(pipeline);
        Ok(())
    }
}

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// One command buffer, and the objects that it uses.
struct Session<'a> {
    device: &'a Device,
    commands: vk::CommandBuffer,
    destructors: Vec<Destructor>,
}

impl<'a> Session<'a> {
    fn begin(device: &'a Device) -> Result<Self> {
        let mut session = Self {
            device,
            commands: vk::CommandBuffer::null(),
            destructors: Vec::new(),
        };
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(Device::QUEUE_FAMILY);
        let pool = session.create(
            &info,
            ash::Device::create_command_pool,
            ash::Device::destroy_command_pool,
        )?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        unsafe {
            session.commands = device.raw.allocate_command_buffers(&info)?[0];
            device
                .raw
                .begin_command_buffer(session.commands, &Default::default())?;
        }
        Ok(session)
    }

    /// Makes an object that lasts as long as the session.
    fn create<Info, Object: Copy + 'static>(
        &mut self,
        info: &Info,
        create: unsafe fn(
            &ash::Device,
            &Info,
            Option<&vk::AllocationCallbacks>,
        ) -> ash::prelude::VkResult<Object>,
        destroy: unsafe fn(&ash::Device, Object, Option<&vk::AllocationCallbacks>),
    ) -> Result<Object> {
        let object = unsafe { create(&self.device.raw, info, None) }?;
        self.destructors.push(Box::new(move |device| unsafe {
            destroy(device, object, None)
        }));
        Ok(object)
    }

    /// Makes everything recorded so far finish, and its writes visible, before anything later
    /// starts.
    fn barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(
                vk::AccessFlags::MEMORY_READ
                    | vk::AccessFlags::MEMORY_WRITE
                    | vk::AccessFlags::HOST_READ,
            );
        let later = stages | vk::PipelineStageFlags::HOST;
        let flags = vk::DependencyFlags::empty();
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                self.commands,
                stages,
                later,
                flags,
                &[memory],
                &[],
                images,
            )
        };
    }

    fn submit(&self) -> Result<()> {
        let Device { raw, queue, .. } = self.device;
        self.barrier(&[]);
        unsafe {
            raw.end_command_buffer(self.commands)?;
            raw.queue_submit(
                *queue,
                &[vk::SubmitInfo::default().command_buffers(&[self.commands])],
                vk::Fence::null(),
            )?;
            Ok(raw.queue_wait_idle(*queue)?)
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        while let Some(destroy) = self.destructors.pop() {
            destroy(&self.device.raw);
        }
    }
}
