mod gpu;
mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

use gpu::Gpu;
use shaders::{Shader, scene_paint, scene_pixel, scene_vertex};
use wgpu::{BindingResource, BufferUsages, TextureUsages};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::new()?;
    let usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
    let board = gpu.texture(8, usage);
    let screen = gpu.texture(256, TextureUsages::RENDER_ATTACHMENT);

    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    paint(&gpu, &mut encoder, &board);
    draw(&gpu, &mut encoder, &board, &screen);
    gpu.queue.submit([encoder.finish()]);
    gpu.save(screen.texture(), "triangle.png")
}

fn load(device: &wgpu::Device, shader: &Shader) -> wgpu::ShaderModule {
    // SAFETY: the code is valid, and is only used with `shader.layout`.
    unsafe { device.create_shader_module_passthrough(shader.passthrough()) }
}

fn paint(gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, board: &wgpu::TextureView) {
    let device = &gpu.device;
    let shader = scene_paint::SHADER;
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&shader.layout.create(device)),
        module: &load(device, shader),
        entry_point: Some(shader.entry_point),
        compilation_options: Default::default(),
        cache: None,
    });
    let palette = scene_paint::Palette {
        even: [1.0, 0.4, 0.0, 1.0],
        odd: [1.0, 1.0, 1.0, 1.0],
    };
    let palette = gpu.buffer(bytemuck::bytes_of(&palette), BufferUsages::UNIFORM);
    let resources = [
        ("palette", palette.as_entire_binding()),
        ("canvas", BindingResource::TextureView(board)),
    ];

    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &shader.layout.bind(device, 0, &resources), &[]);
    pass.dispatch_workgroups(1, 1, 1);
}

fn draw(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    board: &wgpu::TextureView,
    screen: &wgpu::TextureView,
) {
    let device = &gpu.device;
    let (vertex, pixel) = (scene_vertex::SHADER, scene_pixel::SHADER);
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&pixel.layout.create(device)),
        vertex: wgpu::VertexState {
            module: &load(device, vertex),
            entry_point: Some(vertex.entry_point),
            compilation_options: Default::default(),
            buffers: &[vertex.vertex_buffer()],
        },
        fragment: Some(wgpu::FragmentState {
            module: &load(device, pixel),
            entry_point: Some(pixel.entry_point),
            compilation_options: Default::default(),
            targets: &[Some(screen.texture().format().into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    // Each row is the shader's `position`, and then its `uv`.
    let corners: [[f32; 4]; 3] = [
        [-1.0, -1.0, 0.0, 1.0],
        [1.0, -1.0, 1.0, 1.0],
        [0.0, 1.0, 0.5, 0.0],
    ];
    let corners = gpu.buffer(bytemuck::bytes_of(&corners), BufferUsages::VERTEX);
    let sampler = device.create_sampler(&Default::default());
    let resources = [
        ("picture", BindingResource::TextureView(board)),
        ("nearest", BindingResource::Sampler(&sampler)),
    ];

    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: screen,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                store: wgpu::StoreOp::Store,
            },
        })],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &pixel.layout.bind(device, 0, &resources), &[]);
    pass.set_vertex_buffer(0, corners.slice(..));
    pass.draw(0..3, 0..1);
}
