fn main() -> Result<(), shaderc_rs::Error> {
    shaderc_rs::Build::new()
        .wgpu()
        .derive(["bytemuck::Pod", "bytemuck::Zeroable"])
        .shader("shaders/scene.hlsl", "paint", "cs_6_0")
        .shader("shaders/scene.hlsl", "vertex", "vs_6_0")
        .shader("shaders/scene.hlsl", "pixel", "ps_6_0")
        .emit("shaders.rs")?;
    Ok(())
}
