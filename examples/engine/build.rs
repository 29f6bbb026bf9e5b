//! Compiles the engine's shaders into `shaders.rs`.

use shaderc_rs::{Build, Target};

fn main() -> Result<(), shaderc_rs::Error> {
    Build::new()
        .targets([Target::Dxil, Target::Spirv])
        .include("shaders/include")
        .derive(["bytemuck::Pod", "bytemuck::Zeroable"])
        .shader("shaders/blur.hlsl", "main", "cs_6_0")
        // Vulkan numbers `b0`, `t0` and `u0` together.
        .args_for(Target::Spirv, ["-fvk-t-shift", "1", "0"])
        .args_for(Target::Spirv, ["-fvk-u-shift", "2", "0"])
        .axis("RADIUS", [1, 2, 3])
        .axis("WRAP", [false, true])
        .skip(|p| p["RADIUS"] == 3 && p["WRAP"] == 1)
        .shader("shaders/clear.hlsl", "main", "cs_6_0")
        .emit("shaders.rs")?;
    Ok(())
}
