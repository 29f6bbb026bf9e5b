//! What the command line tells the HLSL front end.

use std::path::PathBuf;

use midend::interface::{Profile, RootSignatureVersion, Stage};
use midend::target::{PathLayouts, Target};

use crate::wgpu::WgpuLayout;

/// A macro that is defined ahead of the source.
#[derive(Clone, Debug, Hash)]
pub struct Define {
    /// Its name, with its parameters if it has any.
    pub name: String,
    /// Its body. Only the first line counts.
    pub value: String,
}

impl Define {
    /// The line of source that defines it.
    pub(crate) fn directive(&self) -> String {
        let body = self.value.lines().next().unwrap_or("");
        // The comment keeps a final backslash from joining the next line.
        format!("#define {} {body} /**/\n", self.name)
    }
}

/// What `-spirv` and its flags change in the language and its lowering.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Vulkan {
    /// The `x` of SPIR-V 1.x.
    pub spirv_version: u8,
    /// `-fvk-use-dx-layout` and its like.
    pub layouts: PathLayouts,
    /// `-fspv-use-legacy-buffer-matrix-order`: byte-address buffers hold matrices by rows.
    pub raw_matrices_by_rows: bool,
    /// `-fspv-reflect`: each resource's type is wanted in words.
    pub names_types: bool,
}

/// The settings of one compilation.
#[derive(Clone, Debug, Hash)]
pub struct Options {
    /// `-T`.
    pub profile: Profile,
    /// `-E`. Without it: `main`, or else the only function that can be the stage's entry.
    pub entry: Option<String>,
    /// `-D`.
    pub defines: Vec<Define>,
    /// `-I`.
    pub include_dirs: Vec<PathBuf>,
    /// Treat every header as if it had `#pragma once`.
    pub include_once: bool,
    /// `-ignore-line-directives`.
    pub ignore_line_directives: bool,
    /// `-HV`: 2016, 2017, 2018, 2021, or 2029 for 202x.
    pub language_version: u16,
    /// `-enable-16bit-types`.
    pub native_16bit: bool,
    /// `-Zpr`: matrices are row-major unless they say otherwise.
    pub row_major: bool,
    /// `-flegacy-macro-expansion`.
    pub legacy_macro_expansion: bool,
    /// `-flegacy-resource-reservation`: unused resources keep their registers from others.
    pub reserve_unused_registers: bool,
    /// `-Gec`: globals may be written to, as in Direct3D 9.
    pub backward_compatible: bool,
    /// `-Gis`: all arithmetic is `precise`.
    pub ieee_strict: bool,
    /// `-all-resources-bound`.
    pub all_resources_bound: bool,
    /// `-res-may-alias`.
    pub resources_may_alias: bool,
    /// `-enable-payload-qualifiers` or `-disable-payload-qualifiers`; otherwise the model decides.
    pub payload_qualifiers: Option<bool>,
    /// `-rootsig-define`: the macro that holds the root signature.
    pub root_signature_macro: Option<String>,
    /// `-force-rootsig-ver`.
    pub root_signature_version: RootSignatureVersion,
    /// `-exports`, one entry for each use of the flag.
    pub exports: Vec<String>,
    /// `-export-shaders-only`.
    pub export_shaders_only: bool,
    /// `-default-linkage`: whether a library's plain functions are exported.
    pub external_linkage: Option<bool>,
    /// Whether debuggers are told of scopes and variables. The code is the same either way.
    pub describes_variables: bool,
    /// `-Od`: whether each statement is a place to stop, and unused values are kept. It needs
    /// `describes_variables`.
    pub marks_steps: bool,
    /// Set by `-spirv`.
    pub vulkan: Option<Vulkan>,
    /// `--wgpu-layout`.
    pub wgpu: Option<WgpuLayout>,
}

impl Options {
    /// Whether the `read` and `write` qualifiers of ray payloads are checked, and told to the
    /// driver.
    pub(super) fn uses_payload_qualifiers(&self) -> bool {
        self.profile.stage == Stage::Library
            && self.payload_qualifiers.unwrap_or(self.profile.model >= 7)
    }

    /// Those that still matter once the tokens are known.
    pub(super) fn after_preprocessing(&self) -> Self {
        Self {
            defines: Vec::new(),
            include_dirs: Vec::new(),
            ..self.clone()
        }
    }

    pub(super) fn target(&self) -> Target {
        match self.vulkan {
            Some(vulkan) => Target::vulkan(self.profile, vulkan.layouts),
            None => Target::dxil(self.profile),
        }
    }

    /// dxc's defaults for `profile`.
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            entry: None,
            defines: Vec::new(),
            include_dirs: Vec::new(),
            include_once: false,
            ignore_line_directives: false,
            language_version: 2021,
            native_16bit: false,
            row_major: false,
            legacy_macro_expansion: false,
            reserve_unused_registers: false,
            backward_compatible: false,
            ieee_strict: false,
            all_resources_bound: false,
            resources_may_alias: false,
            payload_qualifiers: None,
            root_signature_macro: None,
            root_signature_version: RootSignatureVersion::default(),
            exports: Vec::new(),
            export_shaders_only: false,
            external_linkage: None,
            describes_variables: false,
            marks_steps: false,
            vulkan: None,
            wgpu: None,
        }
    }
}
