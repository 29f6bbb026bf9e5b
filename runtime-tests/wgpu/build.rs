//! Compiles the shaders of the tests.

fn main() -> Result<(), shaderc_rs::Error> {
    shaderc_rs::Build::new()
        .wgpu()
        .derive(["bytemuck::Pod", "bytemuck::Zeroable"])
        .shader("shaders/gather.hlsl", "main", "cs_6_0")
        .axis("BIASED", [false, true])
        .dynamic_offset("scale")
        .dynamic_offset("items")
        .shader("shaders/place.hlsl", "main", "vs_6_0")
        .pipeline("sprites")
        .shader("shaders/shade.hlsl", "main", "ps_6_0")
        .pipeline("sprites")
        .emit("shaders.rs")?;
    Ok(())
}
