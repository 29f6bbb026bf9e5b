//! Compiles WGSL while it runs, with the registers that wgpu will use, and hands wgpu the DXIL.
//! On Vulkan wgpu needs no help with WGSL.

use engine::{Buffer, Gpu, Kernel};
use shaderc_rs::{Compiler, Job};

/// The entries of the bind group layout that `Gpu::dispatch` makes for the buffers below.
const LAYOUT: &str = "0.0=uniform, 0.1=read-only-storage, 0.2=storage";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/scan.wgsl");
    let job = Job::new(file, ["-T", "cs_6_0", "--wgpu-layout", LAYOUT])?.with_constant("scale", 10);
    let shader = Compiler::new().compile(&job)?;
    let gpu = Gpu::new()?;
    let kernel = if gpu.backend == wgpu::Backend::Dx12 {
        // SAFETY: the compiler writes valid code, and `LAYOUT` is that of the buffers.
        unsafe { gpu.load("scan", &shader.container, None) }
    } else {
        let source = wgpu::include_wgsl!("../../shaders/scan.wgsl");
        Kernel {
            module: gpu.device.create_shader_module(source),
            entry_point: "scan",
            constants: &[("scale", 10.0)],
        }
    };

    let offset = [0.5f32; 4];
    let numbers = [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let buffers = [
        Buffer {
            class: 'b',
            binding: 0,
            contents: bytemuck::bytes_of(&offset),
        },
        Buffer {
            class: 't',
            binding: 1,
            contents: bytemuck::bytes_of(&numbers),
        },
        Buffer {
            class: 'u',
            binding: 2,
            contents: &[0; 32],
        },
    ];
    let sums = gpu.dispatch(&kernel, &buffers, 2)?;

    assert_eq!(sums, [10.5, 30.5, 60.5, 100.5, 50.5, 110.5, 180.5, 260.5]);
    println!("{sums:?}");
    Ok(())
}

#[test]
fn the_gpu_scans_as_expected() {
    main().unwrap();
}
