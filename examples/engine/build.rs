//! Compiles the engine's shaders into `shaders.rs`.

fn main() -> Result<(), shaderc_rs::Error> {
    shaderc_rs::Build::new()
        .include("shaders/include")
        .derive(["bytemuck::Pod", "bytemuck::Zeroable"])
        .shader("shaders/blur.hlsl", "main", "cs_6_0")
        .axis("RADIUS", [1, 2, 3])
        .axis("WRAP", [false, true])
        .skip(|p| p["RADIUS"] == 3 && p["WRAP"] == 1)
        .shader("shaders/clear.hlsl", "main", "cs_6_0")
        .emit("shaders.rs")?;
    Ok(())
}
