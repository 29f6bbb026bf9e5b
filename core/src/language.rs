//! The source languages, and how a file shows which it is in.

use std::path::Path;

/// A source language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Language {
    Hlsl,
    Spirv,
    Wgsl,
    Glsl,
}

impl Language {
    /// `None` if the extension names a stage, as those of both GLSL and HLSL do. HLSL has too many
    /// others to list.
    pub fn by_extension(file: &Path) -> Option<Self> {
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.as_encoded_bytes() {
            b"spv" | b"spirv" => Some(Self::Spirv),
            b"wgsl" => Some(Self::Wgsl),
            b"glsl" => Some(Self::Glsl),
            b"comp" | b"vert" | b"frag" | b"geom" | b"tesc" | b"tese" | b"mesh" | b"task"
            | b"rgen" | b"rint" | b"rahit" | b"rchit" | b"rmiss" | b"rcall" => None,
            _ => Some(Self::Hlsl),
        }
    }

    /// Whether `file` has an extension that says nothing, so that HLSL is only a guess.
    pub(crate) fn is_guessed_for(file: &Path) -> bool {
        const OF_HLSL: &[&str] = &[
            "hlsl", "hlsli", "fx", "fxh", "h", "i", "usf", "ush", "compute", "shader",
        ];
        let Some(extension) = file.extension() else {
            return false;
        };
        Self::by_extension(file) == Some(Self::Hlsl)
            && !OF_HLSL
                .iter()
                .any(|known| extension.eq_ignore_ascii_case(known))
    }

    /// Tells GLSL from HLSL, which has no `#version`.
    pub fn by_text(text: &str) -> Self {
        let mut directives = text
            .split(['\n', '\r'])
            .filter_map(|line| line.trim_start().strip_prefix('#'));
        if directives.any(|rest| rest.trim_start().starts_with("version")) {
            Self::Glsl
        } else {
            Self::Hlsl
        }
    }

    /// What messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hlsl => "HLSL",
            Self::Spirv => "SPIR-V",
            Self::Wgsl => "WGSL",
            Self::Glsl => "GLSL",
        }
    }
}
