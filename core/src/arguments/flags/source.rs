//! Flags that say what the source is, and how to read it.

use frontend::vulkan::Origin;
use midend::interface::RootSignatureVersion;

use super::Role::{Plain, Recorded};
use super::{Flag, choose, dxc, own};
use crate::arguments::draft::Draft;
use crate::arguments::{ArgumentError, Result};
use crate::{Goal, Language};

pub const FLAGS: &[Flag] = &[
    PROFILE,
    dxc(&["E"], Recorded)
        .help("The entry point [default: main, or the only function that can be one]")
        .joinable()
        .text("NAME", |d, value| d.options.hlsl.entry = Some(value.into())),
    own(&["language"], Recorded)
        .help("hlsl, spirv, wgsl or glsl [default: by the file's extension]")
        .parsed("NAME", |d, value| {
            d.options.language = Some(choose(value, LANGUAGES)?);
            Ok(())
        }),
    // Debug information lists macros apart from flags.
    dxc(&["D"], Plain)
        .help("Define a macro, or set the override or specialization constant of that name")
        .joinable()
        .text("NAME[=VALUE]", |d, text| {
            let (name, value) = text.split_once('=').unwrap_or((text, "1"));
            d.options.define(name.into(), value.into(), Origin::Define);
        }),
    dxc(&["U"], Recorded)
        .help("Undo an earlier -D")
        .joinable()
        .text("NAME", |d, name| d.options.undefine(name)),
    dxc(&["I"], Recorded)
        .help("Look for includes in a folder")
        .joinable()
        .folder(|d, path| d.options.hlsl.include_dirs.push(path)),
    dxc(&["HV"], Recorded)
        .help("The version of HLSL: 2016, 2017, 2018, 2021 or 202x [default: 2021]")
        .joinable()
        .parsed("YEAR", |d, value| {
            d.options.hlsl.language_version = choose(value, LANGUAGE_VERSIONS)?;
            d.pending.has_language_version = true;
            Ok(())
        }),
    dxc(&["enable-16bit-types"], Recorded)
        .help("Make half and the min16 types exactly 16 bits wide")
        .switch(|d| d.options.hlsl.native_16bit = true),
    ROW_MAJOR,
    COLUMN_MAJOR,
    dxc(&["Gec"], Recorded)
        .help("Accept Direct3D 9 habits, such as writing to globals")
        .switch(|d| d.options.hlsl.backward_compatible = true),
    dxc(&["flegacy-macro-expansion"], Recorded)
        .help("Expand the operands of ## before pasting them")
        .switch(|d| d.options.hlsl.legacy_macro_expansion = true),
    dxc(&["ignore-line-directives"], Recorded)
        .help("Ignore #line")
        .switch(|d| d.options.hlsl.ignore_line_directives = true),
    dxc(&["enable-payload-qualifiers"], Recorded)
        .help("Check ray payload qualifiers [default from model 6.7]")
        .switch(|d| d.options.hlsl.payload_qualifiers = Some(true)),
    dxc(&["disable-payload-qualifiers"], Recorded)
        .help("Ignore ray payload qualifiers")
        .switch(|d| d.pending.disables_payload_qualifiers = true),
    dxc(&["rootsig-define"], Recorded)
        .help("Take the root signature from a macro")
        .text("MACRO", |d, value| {
            d.options.hlsl.root_signature_macro = Some(value.into())
        }),
    dxc(&["force-rootsig-ver", "force_rootsig_ver"], Recorded)
        .help("rootsig_1_0 or rootsig_1_1 [default]")
        .joinable()
        .parsed("VERSION", |d, value| {
            d.options.hlsl.root_signature_version = choose(value, ROOT_SIGNATURE_VERSIONS)?;
            Ok(())
        }),
    EXPORTS,
    EXPORT_SHADERS_ONLY,
    DEFAULT_LINKAGE,
];

pub const PROFILE: Flag = dxc(&["T"], Recorded)
    .help("Compile as a stage and a model, such as cs_6_6, lib_6_3 or rootsig_1_1")
    .joinable()
    .parsed("PROFILE", set_profile);

pub const ROW_MAJOR: Flag = dxc(&["Zpr"], Recorded)
    .help("Matrices are row-major unless they say otherwise")
    .switch(|d| d.options.hlsl.row_major = true);

pub const COLUMN_MAJOR: Flag = dxc(&["Zpc"], Recorded)
    .help("Matrices are column-major unless they say otherwise [default]")
    .switch(|d| d.options.hlsl.row_major = false);

pub const EXPORTS: Flag = dxc(&["exports"], Recorded)
    .help("Export only these from a library: name or new=old, joined by ';'")
    .text("LIST", |d, value| d.options.hlsl.exports.push(value.into()));

pub const EXPORT_SHADERS_ONLY: Flag = dxc(&["export-shaders-only"], Recorded)
    .help("Export only entry points from a library")
    .switch(|d| d.options.hlsl.export_shaders_only = true);

pub const DEFAULT_LINKAGE: Flag = dxc(&["default-linkage"], Recorded)
    .help("Whether a library's plain functions are internal or external")
    .parsed("LINKAGE", |d, value| {
        let is_external = choose(value, &[("internal", false), ("external", true)])?;
        d.options.hlsl.external_linkage = Some(is_external);
        Ok(())
    });

pub const EXTENSIONS: &[Flag] = &[own(&["include-once"], Plain)
    .help("Treat every header as if it had #pragma once")
    .switch(|d| d.options.hlsl.include_once = true)];

const LANGUAGES: &[(&str, Language)] = &[
    ("hlsl", Language::Hlsl),
    ("spirv", Language::Spirv),
    ("wgsl", Language::Wgsl),
    ("glsl", Language::Glsl),
];

const LANGUAGE_VERSIONS: &[(&str, u16)] = &[
    ("2016", 2016),
    ("2017", 2017),
    ("2018", 2018),
    ("2021", 2021),
    ("202x", 2029),
];

const ROOT_SIGNATURE_VERSIONS: &[(&str, RootSignatureVersion)] = &[
    ("rootsig_1_0", RootSignatureVersion::V1_0),
    ("rootsig_1_1", RootSignatureVersion::V1_1),
];

fn set_profile(draft: &mut Draft, value: &str) -> Result {
    let options = &mut draft.options;
    if value.starts_with("rootsig") {
        options.goal = Goal::RootSignature;
        options.hlsl.root_signature_version = choose(value, ROOT_SIGNATURE_VERSIONS)?;
    } else {
        options.goal = Goal::Shader;
        options.hlsl.profile = value.parse().map_err(ArgumentError::new)?;
    }
    draft.pending.has_profile = true;
    Ok(())
}
