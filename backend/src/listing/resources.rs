//! The table of bindings.

use std::fmt::{self, Write};

use midend::interface::{Component, ResourceClass, ResourceKind};

use super::one_line;
use crate::reflection::{Binding, Contents};

pub fn write(bindings: &[Binding], out: &mut dyn Write) -> fmt::Result {
    writeln!(out, ";\n; Resource Bindings:\n;")?;
    write!(out, "; Name                                 Type  Format ")?;
    writeln!(out, "        Dim      ID      HLSL Bind  Count")?;
    write!(out, "; ------------------------------ ---------- ------- ")?;
    writeln!(out, "----------- ------- -------------- ------")?;
    for binding in bindings {
        let (class, id_prefix, register_prefix) = match binding.class {
            ResourceClass::Srv => ("texture", "T", "t"),
            ResourceClass::Uav => ("UAV", "U", "u"),
            ResourceClass::CBuffer => ("cbuffer", "CB", "cb"),
            ResourceClass::Sampler => ("sampler", "S", "s"),
        };
        let name = one_line(&binding.name);
        let format = format(binding);
        let dimension = dimension(binding);
        let id = format!("{id_prefix}{}", binding.id);
        // As in dxc, what a library leaves to a linker shows as all ones.
        let mut register = format!("{register_prefix}{}", binding.register.unwrap_or(u32::MAX));
        if binding.space != Some(0) {
            write!(register, ",space{}", binding.space.unwrap_or(u32::MAX))?;
        }
        let count = binding
            .count
            .map_or("unbounded".into(), |count| count.to_string());
        writeln!(
            out,
            "; {name:31}{class:>10}{format:>8}{dimension:>12}{id:>8}{register:>15}{count:>6}"
        )?;
    }
    writeln!(out, ";")
}

fn format(binding: &Binding) -> &'static str {
    match binding.kind {
        ResourceKind::CBuffer | ResourceKind::Sampler => "NA",
        ResourceKind::RawBuffer => "byte",
        ResourceKind::StructuredBuffer => "struct",
        _ => binding.format.map_or("invalid", component),
    }
}

fn component(component: Component) -> &'static str {
    match component {
        Component::Bool => "i1",
        Component::I16 => "i16",
        Component::U16 => "u16",
        Component::I32 => "i32",
        Component::U32 => "u32",
        Component::I64 => "i64",
        Component::U64 => "u64",
        Component::F16 => "f16",
        Component::F32 => "f32",
        Component::F64 => "f64",
        Component::SNormF16 => "snorm_f16",
        Component::UNormF16 => "unorm_f16",
        Component::SNormF32 => "snorm_f32",
        Component::UNormF32 => "unorm_f32",
        Component::SNormF64 => "snorm_f64",
        Component::UNormF64 => "unorm_f64",
        Component::PackedI8 => "p32i8",
        Component::PackedU8 => "p32u8",
    }
}

fn dimension(binding: &Binding) -> String {
    use ResourceKind::*;
    let name = match binding.kind {
        CBuffer | Sampler => "NA",
        RawBuffer | StructuredBuffer if binding.class == ResourceClass::Srv => "r/o",
        RawBuffer | StructuredBuffer if binding.has_counter => "r/w+cnt",
        RawBuffer | StructuredBuffer => "r/w",
        TypedBuffer => "buf",
        TBuffer => "tbuffer",
        Texture1D => "1d",
        Texture2D => "2d",
        Texture2DMS => "2dMS",
        Texture3D => "3d",
        TextureCube => "cube",
        Texture1DArray => "1darray",
        Texture2DArray => "2darray",
        Texture2DMSArray => "2darrayMS",
        TextureCubeArray => "cubearray",
        AccelerationStructure => "ras",
        FeedbackTexture2D => "fbtex2d",
        FeedbackTexture2DArray => "fbtex2darray",
    };
    match binding.contents {
        Contents::Texels { samples, .. } if samples != 0 => format!("{name}{samples}"),
        _ => name.into(),
    }
}
