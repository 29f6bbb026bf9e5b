//! Runs a compute shader through wgpu: its DXIL on Direct3D 12, and its SPIR-V on Vulkan.

use std::error::Error;

use wgpu::util::DeviceExt;
use wgpu::{BufferBindingType, BufferUsages};

pub struct Gpu {
    pub device: wgpu::Device,
    pub backend: wgpu::Backend,
    queue: wgpu::Queue,
}

/// A compute shader that is ready for a pipeline.
pub struct Kernel<'a> {
    pub module: wgpu::ShaderModule,
    pub entry_point: &'a str,
    /// The values of overrides, where wgpu compiles WGSL itself.
    pub constants: &'a [(&'a str, f64)],
}

/// A buffer, and where the shader looks for it.
pub struct Buffer<'a> {
    /// `b`, `t` or `u`.
    pub class: char,
    pub binding: u32,
    pub contents: &'a [u8],
}

impl Gpu {
    /// Direct3D 12 on Windows and Vulkan elsewhere, unless `WGPU_BACKEND` says otherwise.
    pub fn new() -> Result<Self, Box<dyn Error>> {
        let usual = if cfg!(windows) {
            wgpu::Backends::DX12
        } else {
            wgpu::Backends::VULKAN
        };
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: wgpu::Backends::from_env().unwrap_or(usual),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        let features = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::PASSTHROUGH_SHADERS
                | wgpu::Features::SUBGROUP & adapter.features(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&features))?;
        Ok(Self {
            device,
            backend: adapter.get_info().backend,
            queue,
        })
    }

    /// Hands wgpu compiled code, of which the backend takes its own kind.
    ///
    /// # Safety
    ///
    /// wgpu checks nothing. The code must be valid, and be dispatched with the buffers it binds.
    pub unsafe fn load<'a>(
        &self,
        entry_point: &'a str,
        dxil: &[u8],
        spirv: Option<&[u32]>,
    ) -> Kernel<'a> {
        let entry = wgpu::PassthroughShaderEntryPoint {
            name: entry_point.into(),
            workgroup_size: (0, 0, 0),
        };
        let code = wgpu::ShaderModuleDescriptorPassthrough {
            entry_points: vec![entry].into(),
            dxil: Some(dxil.into()),
            spirv: spirv.map(Into::into),
            ..Default::default()
        };
        Kernel {
            // SAFETY: the caller's promise.
            module: unsafe { self.device.create_shader_module_passthrough(code) },
            entry_point,
            constants: &[],
        }
    }

    /// Binds `buffers` in one group, runs `groups` thread groups, and gives the floats in the last
    /// buffer.
    ///
    /// wgpu numbers the entries of a group anew, in order, and the shader must agree: in Vulkan its
    /// bindings run from 0 without a gap, and in Direct3D the registers of each class do.
    pub fn dispatch(
        &self,
        kernel: &Kernel,
        buffers: &[Buffer],
        groups: u32,
    ) -> Result<Vec<f32>, Box<dyn Error>> {
        let device = &self.device;
        let entries: Vec<_> = buffers.iter().map(layout_entry).collect();
        let layout = &device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let uploaded: Vec<_> = buffers.iter().map(|buffer| self.upload(buffer)).collect();
        let entries =
            buffers
                .iter()
                .zip(&uploaded)
                .map(|(buffer, uploaded)| wgpu::BindGroupEntry {
                    binding: buffer.binding,
                    resource: uploaded.as_entire_binding(),
                });
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries.collect::<Vec<_>>(),
        });
        let layouts = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(layout)],
            ..Default::default()
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &kernel.module,
            entry_point: Some(kernel.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: kernel.constants,
                ..Default::default()
            },
            cache: None,
        });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(groups, 1, 1);
        drop(pass);
        self.read_back(encoder, uploaded.last().ok_or("the shader binds nothing")?)
    }

    fn upload(&self, buffer: &Buffer) -> wgpu::Buffer {
        self.device
            .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: buffer.contents,
                usage: BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_SRC,
            })
    }

    /// Submits `encoder`, and gives the floats that it leaves in `output`.
    fn read_back(
        &self,
        mut encoder: wgpu::CommandEncoder,
        output: &wgpu::Buffer,
    ) -> Result<Vec<f32>, Box<dyn Error>> {
        let staging = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: output.size(),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        encoder.copy_buffer_to_buffer(output, 0, &staging, 0, output.size());
        self.queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::cast_slice(&staging.get_mapped_range(..)?).to_vec())
    }
}

fn layout_entry(buffer: &Buffer) -> wgpu::BindGroupLayoutEntry {
    let ty = match buffer.class {
        'b' => BufferBindingType::Uniform,
        class => BufferBindingType::Storage {
            read_only: class == 't',
        },
    };
    wgpu::BindGroupLayoutEntry {
        binding: buffer.binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    }
}
