//! Runs a compute shader's DXIL through wgpu.

use std::error::Error;

use wgpu::util::DeviceExt;
use wgpu::{BufferBindingType, BufferUsages};

/// A buffer, and where the shader looks for it.
pub struct Buffer<'a> {
    /// `b`, `t` or `u`.
    pub class: char,
    pub register: u32,
    pub contents: &'a [u8],
}

/// Binds `buffers` in one group, runs `groups` thread groups, and gives the floats in the last
/// buffer.
///
/// wgpu numbers the registers of each class from 0 in the order of the entries, and so must the
/// shader.
pub fn dispatch(dxil: &[u8], buffers: &[Buffer], groups: u32) -> Result<Vec<f32>, Box<dyn Error>> {
    let backends = if cfg!(windows) {
        wgpu::Backends::DX12
    } else {
        wgpu::Backends::VULKAN
    };
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let features = wgpu::DeviceDescriptor {
        required_features: wgpu::Features::PASSTHROUGH_SHADERS
            | wgpu::Features::SUBGROUP & adapter.features(),
        ..Default::default()
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&features))?;

    let mut entries = Vec::new();
    let mut bound = Vec::new();
    for (
        binding,
        &Buffer {
            class, contents, ..
        },
    ) in (0..).zip(buffers)
    {
        let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        bound.push(
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            }),
        );
        let ty = match class {
            'b' => BufferBindingType::Uniform,
            class => BufferBindingType::Storage {
                read_only: class == 't',
            },
        };
        let ty = wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        entries.push(wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        });
    }
    let layout = &device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    });
    let entries = (0..)
        .zip(&bound)
        .map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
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
    let entry = wgpu::PassthroughShaderEntryPoint {
        name: "main".into(),
        workgroup_size: (0, 0, 0),
    };
    let code = wgpu::ShaderModuleDescriptorPassthrough {
        entry_points: vec![entry].into(),
        ..code(dxil, buffers)?
    };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layouts)),
        // SAFETY: the shader is valid, and the layout was made from its bindings.
        module: &unsafe { device.create_shader_module_passthrough(code) },
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });

    let output = bound.last().ok_or("the shader binds nothing")?;
    let usage = BufferUsages::COPY_DST | BufferUsages::MAP_READ;
    let staging = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: output.size(),
        usage,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(groups, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(output, 0, &staging, 0, output.size());
    queue.submit([encoder.finish()]);
    staging.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(staging
        .get_mapped_range(..)?
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect())
}

type Code = wgpu::ShaderModuleDescriptorPassthrough<'static>;

#[cfg(windows)]
fn code(dxil: &[u8], _: &[Buffer]) -> Result<Code, Box<dyn Error>> {
    Ok(Code {
        dxil: Some(dxil.to_vec().into()),
        ..Default::default()
    })
}

/// The DXIL as SPIR-V, with each register at its position among the buffers.
#[cfg(not(windows))]
fn code(dxil: &[u8], buffers: &[Buffer]) -> Result<Code, Box<dyn Error>> {
    use dxil_spirv::binding::*;

    let registers: Vec<_> = buffers
        .iter()
        .map(|buffer| (buffer.class, buffer.register))
        .collect();
    let find = move |class, wanted: &D3dBinding| {
        let position = registers
            .iter()
            .position(|&register| register == (class, wanted.register_index))?;
        let descriptor_type = if class == 'b' {
            VulkanDescriptorType::Identity
        } else {
            VulkanDescriptorType::Ssbo
        };
        let bindless = Bindless {
            heap_root_offset: 0,
            use_heap: false,
        };
        Some(VulkanBinding {
            set: 0,
            binding: position as u32,
            root_constant_index: 0,
            bindless,
            descriptor_type,
        })
    };
    let [cbv, srv, uav] = [(); 3].map(|()| find.clone());
    let blob = dxil_spirv::ParsedBlob::parse(dxil)?;
    let mut converter = dxil_spirv::Converter::new(&blob)?;
    converter.add_option(&dxil_spirv::options::ConverterOption::SsboAlignment { alignment: 1 })?;
    converter.set_cbv_remapper(move |wanted| cbv('b', wanted).map(CbvVulkanBinding::Uniform));
    converter.set_srv_remapper(move |wanted| {
        srv('t', wanted).map(|at| SrvVulkanBinding {
            buffer_binding: at,
            offset_binding: at,
        })
    });
    converter.set_uav_remapper(move |wanted| {
        uav('u', &wanted.binding).map(|at| UavVulkanBinding {
            buffer_binding: at,
            counter_binding: at,
            offset_binding: at,
        })
    });
    converter.run()?;
    Ok(Code {
        spirv: Some(converter.compiled_spirv()?.into()),
        ..Default::default()
    })
}
