//! Flags for SPIR-V, WGSL and GLSL.

use frontend::vulkan::{LayoutError, Register};
use frontend::wgpu::WgpuLayout;

use super::Role::{ChoosesGlsl, NotForHlsl};
use super::{Flag, expected, own};
use crate::arguments::{ArgumentError, Result};

pub const FLAGS: &[Flag] = &[
    own(&["constant"], NotForHlsl)
        .help("Set a specialization constant or an override, by its number or name")
        .parsed("KEY=VALUE", |d, text| {
            let Some((key, value)) = text.split_once('=') else {
                return Err(expected("KEY=VALUE", text));
            };
            d.options.set_constant(key.into(), value.into());
            Ok(())
        }),
    own(&["bind"], NotForHlsl)
        .help(
            "Choose a register, as in 0.3=t7,space1 [default: the binding, in its set's \
             space]",
        )
        .parsed("SET.BINDING=REGISTER", |d, value| {
            let layout = &mut d.options.spirv_input.layout;
            layout.bind(value).map_err(malformed)
        }),
    own(&["push-constants"], NotForHlsl)
        .help("Where push constants are [default: b0,space1000]")
        .parsed("REGISTER", |d, value| {
            d.options.spirv_input.layout.push_constants = Some(constant_buffer(value)?);
            Ok(())
        }),
    own(&["workgroup-count"], NotForHlsl)
        .help("Where the number of workgroups is [default: b1,space1000]")
        .parsed("REGISTER", |d, value| {
            d.options.spirv_input.layout.workgroup_count = constant_buffer(value)?;
            Ok(())
        }),
    own(&["draw-parameters"], NotForHlsl)
        .help(
            "Where a draw's first vertex, first instance and index are [default: \
             b2,space1000]",
        )
        .parsed("REGISTER", |d, value| {
            d.options.spirv_input.layout.draw_parameters = Some(constant_buffer(value)?);
            Ok(())
        }),
    own(&["tessellation"], NotForHlsl)
        .help("Say what a tessellation stage leaves open, as in quads,equal_spacing,cw,16")
        .parsed("LIST", |d, value| {
            d.options.spirv_input.tessellation = value.parse().map_err(ArgumentError::new)?;
            Ok(())
        }),
    own(&["zero-draw-offsets"], NotForHlsl)
        .help("Promise that every draw starts at vertex 0 and instance 0")
        .switch(|d| d.options.spirv_input.zero_draw_offsets = true),
    own(&["no-buffer-checks"], NotForHlsl)
        .help("Leave the bounds of WGSL's buffers to Direct3D")
        .switch(|d| d.options.spirv_input.trusts_buffer_views = true),
    own(&["no-loop-bounds"], NotForHlsl)
        .help("Promise that WGSL's loops end")
        .switch(|d| d.options.spirv_input.trusts_loops = true),
    WGPU_LAYOUT,
    own(&["flip-y"], NotForHlsl)
        .help("Negate the y of a vertex's position")
        .switch(|d| d.options.spirv_input.flip_y = true),
];

pub const WGPU_LAYOUT: Flag = own(&["wgpu-layout"], ChoosesGlsl)
    .help("Bind as a pipeline layout of wgpu does, in HLSL too: auto, or 0.0=uniform,0.1=sampler")
    .parsed("ENTRIES", |d, value| {
        let layout = value.parse().map_err(malformed)?;
        let input = &mut d.options.spirv_input;
        input.derives_wgpu_layout = matches!(layout, WgpuLayout::Derived);
        if let WgpuLayout::Listed(entries) = &layout {
            input.layout = entries.registers();
        }
        d.options.hlsl.wgpu = Some(layout);
        Ok(())
    });

fn constant_buffer(register: &str) -> Result<Register> {
    Register::of_constants(register).map_err(malformed)
}

fn malformed(error: LayoutError) -> ArgumentError {
    ArgumentError::new(error.to_string())
}
