use shaderc_rs::{Build, Target};

fn main() -> Result<(), shaderc_rs::Error> {
    Build::new()
        .include("shaders/include")
        .derive(["bytemuck::Pod", "bytemuck::Zeroable"])
        .shader("shaders/blur.hlsl", "main", "cs_6_0")
        .axis("RADIUS", [1, 2, 3])
        .axis("WRAP", [false, true])
        .skip(|p| p["RADIUS"] == 3 && p["WRAP"] == 1)
        .emit("shaders.rs")?;

    Build::new()
        .targets([Target::Dxil, Target::Spirv])
        .args_for(Target::Spirv, ["-fvk-u-shift", "32", "all"])
        .shader("shaders/clear.hlsl", "main", "cs_6_0")
        .named_axis("FILL", [("Zeros", 0), ("Ones", -1)])
        .emit("portable.rs")?;
    Ok(())
}
