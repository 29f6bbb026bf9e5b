//! Runs what `Build::wgpu` generates through wgpu, beyond what `examples/engine` shows.

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

use shaderc_rs::{Compiler, Job};
use shaders::gather_main::{self, Key};
use shaders::{place_main, shade_main};
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BufferUsages, Features};

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    fn new() -> Self {
        let options = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let instance = wgpu::Instance::new(options);
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let options = wgpu::DeviceDescriptor {
            required_features: Features::PASSTHROUGH_SHADERS
                | Features::IMMEDIATES
                | Features::SUBGROUP & adapter.features(),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&options)).unwrap();
        Self { device, queue }
    }

    #[expect(unsafe_code)]
    fn load(&self, code: wgpu::ShaderModuleDescriptorPassthrough) -> wgpu::ShaderModule {
        // SAFETY: each test uses the layout that the code was compiled for.
        unsafe { self.device.create_shader_module_passthrough(code) }
    }

    fn buffer(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        let options = wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(words),
            usage,
        };
        self.device.create_buffer_init(&options)
    }

    /// Submits `encoder`, and gives the two words that `copy` leaves in a buffer.
    fn read(
        &self,
        mut encoder: wgpu::CommandEncoder,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> [u32; 2] {
        let buffer = self.buffer(&[0; 2], BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        copy(&mut encoder, &buffer);
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        let wait = wgpu::PollType::wait_indefinitely();
        self.device.poll(wait).unwrap();
        bytemuck::pod_read_unaligned(&buffer.get_mapped_range(..).unwrap())
    }

    /// Runs `code`, which is some form of `gather.hlsl`.
    fn gather(&self, code: wgpu::ShaderModuleDescriptorPassthrough) -> [u32; 2] {
        let device = &self.device;
        let layout = gather_main::ALL[0].1.layout;
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout.create(device)),
            module: &self.load(code),
            entry_point: Some(gather_main::ENTRY_POINT),
            compilation_options: Default::default(),
            cache: None,
        });
        let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let numbers = self.buffer(&Vec::from_iter(0..256), usage);
        let bias = self.buffer(&[500_000], usage);
        let results = self.buffer(&[0; 2], usage);
        let window = BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &numbers,
            offset: 0,
            size: wgpu::BufferSize::new(16),
        });
        let resources = [
            ("results", results.as_entire_binding()),
            ("items", window.clone()),
            ("scale", window),
            ("bias", bias.as_entire_binding()),
        ];

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_immediates(0, bytemuck::bytes_of(&[7u32, 0, 0, 0]));
        pass.set_bind_group(0, &layout.bind(device, 0, &resources), &[256, 512]);
        pass.set_bind_group(2, &layout.bind(device, 2, &resources), &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        self.read(encoder, |encoder, buffer| {
            encoder.copy_buffer_to_buffer(&results, 0, buffer, 0, 8);
        })
    }
}

/// The scale is word 64, and the items are words 128 to 131.
const GATHERED: u32 = 7 + 64 * (129 + 131);

#[test]
fn permutations_share_a_layout_with_offsets_and_immediates() {
    let gpu = Gpu::new();
    for (is_biased, first) in [(false, GATHERED), (true, GATHERED + 500_000)] {
        let biased = is_biased.into();
        let shader = gather_main::get(Key { biased }).unwrap();
        assert_eq!(gpu.gather(shader.passthrough()), [first, first + 1]);
    }
}

#[test]
fn a_shader_can_be_compiled_again_for_its_layout() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::new();
    let device = &gpu.device;
    let shader = gather_main::ALL[0].1;

    let mut flags = vec!["-T", "cs_6_0", "--wgpu-layout", shader.layout.flag];
    if device.adapter_info().backend == wgpu::Backend::Vulkan {
        flags.push("-spirv");
    }
    let job = Job::new("shaders/gather.hlsl", flags)?.with_define("BIASED", 1);
    let fresh = Compiler::new().compile(&job)?;
    let code = wgpu::ShaderModuleDescriptorPassthrough {
        dxil: Some(fresh.container.into()),
        spirv: fresh.spirv.map(Into::into),
        ..shader.passthrough()
    };

    assert_eq!(gpu.gather(code)[0], GATHERED + 500_000);
    Ok(())
}

#[test]
fn stages_from_two_files_share_a_layout() {
    let gpu = Gpu::new();
    let device = &gpu.device;
    let (vertex, pixel) = (place_main::SHADER, shade_main::SHADER);
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&vertex.layout.create(device)),
        vertex: wgpu::VertexState {
            module: &gpu.load(vertex.passthrough()),
            entry_point: Some(vertex.entry_point),
            compilation_options: Default::default(),
            buffers: &[vertex.vertex_buffer()],
        },
        fragment: Some(wgpu::FragmentState {
            module: &gpu.load(pixel.passthrough()),
            entry_point: Some(pixel.entry_point),
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let target = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let corners = [[0.0, 0.0], [-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0f32]];
    let corners = corners.map(|[x, y]| [10, x.to_bits(), y.to_bits()]);
    let corners = gpu.buffer(corners.as_flattened(), BufferUsages::VERTEX);
    let placement = gpu.buffer(&[4f32.to_bits()], BufferUsages::UNIFORM);
    let shading = gpu.buffer(&[99], BufferUsages::UNIFORM);
    let resources = [
        ("Placement", placement.as_entire_binding()),
        ("Shading", shading.as_entire_binding()),
    ];

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &pixel.layout.bind(device, 0, &resources), &[]);
    pass.set_vertex_buffer(0, corners.slice(..));
    pass.draw(1..4, 6..7);
    drop(pass);
    let [texel, _] = gpu.read(encoder, |encoder, buffer| {
        let layout = Default::default();
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(target.as_image_copy(), destination, target.size());
    });
    // The first vertex with its tag, the instance, Direct3D's `w`, and the second buffer.
    assert_eq!(texel.to_le_bytes(), [11, 6, 4, 99]);
}

/// The manual shows this line. Only Windows could run what follows from it.
#[test]
fn wgpu_can_be_given_the_drop_in_library() {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backend_options.dx12.shader_compiler = wgpu::Dx12Compiler::DynamicDxc {
        dxc_path: "dxcompiler.dll".into(),
    };
    let instance = wgpu::Instance::new(descriptor);
    assert!(pollster::block_on(instance.request_adapter(&Default::default())).is_ok());
}
