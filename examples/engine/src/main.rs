//! Blurs some numbers on the GPU with one permutation of a shader, and checks them.

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

use engine::{Buffer, Gpu};
use shaders::blur_main::{self as blur, Key, Radius, Settings, Wrap};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source: [f32; 12] = std::array::from_fn(|index| (index * index) as f32);
    let mut settings = Settings {
        count: source.len() as u32,
        ..Settings::ZERO
    };
    for (row, weight) in settings.weights.iter_mut().zip([4.0, 2.0, 1.0]) {
        row[0] = weight;
    }

    let shader = blur::get(Key {
        radius: Radius::V2,
        wrap: Wrap::V1,
    })
    .ok_or("that permutation is skipped")?;
    let bind = |name, contents| {
        let mut descriptors = shader.descriptors.iter();
        let descriptor = descriptors.find(|found| found.name == name).ok_or(name)?;
        Ok::<_, &str>(Buffer {
            class: descriptor.class,
            binding: descriptor.binding,
            contents,
        })
    };
    let buffers = [
        bind("Settings", bytemuck::bytes_of(&settings))?,
        bind("source", bytemuck::cast_slice(&source))?,
        bind("blurred", &[0; 48])?,
    ];
    let groups = settings
        .count
        .div_ceil(shader.threads.ok_or("not a compute shader")?[0]);
    let gpu = Gpu::new()?;
    // SAFETY: the compiler writes valid code, and `buffers` are what it binds.
    let kernel = unsafe { gpu.load("main", shader.dxil, Some(&shader.spirv_words())) };
    let blurred = gpu.dispatch(&kernel, &buffers, groups)?;

    let at = |index: usize| source[index % source.len()];
    let expected =
        (12..24).map(|i| 4.0 * at(i) + 2.0 * (at(i - 1) + at(i + 1)) + at(i - 2) + at(i + 2));
    assert_eq!(blurred, expected.collect::<Vec<_>>());
    println!("{blurred:?}");
    Ok(())
}

#[test]
fn the_gpu_blurs_as_the_cpu_does() {
    main().unwrap();
}

#[test]
fn the_registers_are_those_that_wgpu_gives_on_direct3d() {
    for (_, shader) in blur::ALL {
        let registers = shader.bindings.iter().map(|at| (at.class, at.register));
        assert!(registers.eq(['b', 't', 'u'].map(|class| (class, Some(0)))));
    }
}

#[test]
fn skipped_permutations_are_absent() {
    assert_eq!(blur::ALL.len(), 5);
    assert!(
        blur::get(Key {
            radius: Radius::V3,
            wrap: Wrap::V1
        })
        .is_none()
    );
    assert_eq!(shaders::clear_main::SHADER.threads, Some([64, 1, 1]));
}
