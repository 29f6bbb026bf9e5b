//! Every flag of a compilation, with its help and its effect.

use backend::dxil::{self, BranchMarks, Denormals};
use frontend::spirv::{Layout, Origin, Register, Setting};
use midend::diagnostic::Warning;
use midend::interface::RootSignatureVersion;
use midend::ir::Hint;

use super::draft::{Draft, Preprocess};
use super::outputs::DiagnosticFormat;
use super::{Private, Product, is_identifier};
use crate::language::Language;

/// The section of the flags that HLSL has no use for.
pub const SPIRV_SECTION: &str = "SPIR-V, WGSL and GLSL";

#[derive(Clone, Copy, PartialEq)]
pub enum Arity {
    Switch,
    /// A value follows a space or an `=`.
    Value(&'static str),
    /// Likewise, or it follows the name directly.
    Joinable(&'static str),
    /// A value follows for each of these words.
    Several(&'static str),
}

pub struct Flag {
    pub section: &'static str,
    /// Its spellings, apart from the leading `-`, `--` or `/`.
    pub names: &'static [&'static str],
    pub arity: Arity,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub help: &'static str,
    pub apply: fn(&mut Draft, &str) -> Result<(), String>,
}

impl Flag {
    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// Its value, of which `joined` came with its name, or what should have been among the `arguments`.
    pub fn value(
        &self,
        joined: Option<&str>,
        arguments: &mut dyn Iterator<Item = String>,
    ) -> Result<String, &'static str> {
        match (self.arity, joined) {
            (Arity::Switch, _) => Ok(String::new()),
            (_, Some(joined)) => Ok(joined.to_owned()),
            (Arity::Value(what) | Arity::Joinable(what), None) => arguments.next().ok_or(what),
            (Arity::Several(what), None) => {
                let values: Option<Vec<_>> = what.split(' ').map(|_| arguments.next()).collect();
                values.map(|values| values.join(" ")).ok_or(what)
            }
        }
    }

    /// Whether dxc would need it to make the same shader.
    pub fn shapes_code(&self) -> bool {
        matches!(self.section, "Source" | SPIRV_SECTION | "Code")
    }
}

macro_rules! flags {
    ($($section:literal { $($($name:literal)|+ $($arity:ident($what:literal))? : $help:literal |$draft:pat_param, $value:pat_param| $apply:expr;)* })*) => {
        pub static FLAGS: &[Flag] = &[$($(Flag {
            section: $section,
            names: &[$($name),+],
            arity: [$(Arity::$arity($what),)? Arity::Switch][0],
            help: $help,
            apply: |$draft, $value| {
                $apply;
                Ok(())
            },
        },)*)*];
    };
}

flags! {
    "Source" {
        "T" Joinable("PROFILE"): "Compile as a stage and a model, such as cs_6_6, lib_6_3 or rootsig_1_1" |d, value| set_profile(d, value)?;
        "E" Joinable("NAME"): "The entry point [default: main, or the only function that can be one]" |d, value| d.job.source.entry = Some(value.into());
        "language" Value("NAME"): "hlsl, spirv, wgsl or glsl [default: by the file's extension]" |d, value| {
            let languages = [("hlsl", Language::Hlsl), ("spirv", Language::Spirv), ("wgsl", Language::Wgsl), ("glsl", Language::Glsl)];
            d.job.language = Some(choose(value, &languages)?);
        };
        "D" Joinable("NAME[=VALUE]"): "Define a macro, or set the override or specialization constant of that name" |d, value| {
            let (name, value) = value.split_once('=').unwrap_or((value, "1"));
            d.job.define(name.into(), value.into(), Origin::Define);
        };
        "U" Joinable("NAME"): "Undo an earlier -D" |d, value| {
            d.job.source.defines.retain(|define| define.0 != value);
            d.job.spirv.constants.retain(|setting| setting.origin != Origin::Define || setting.key != value);
        };
        "I" Joinable("FOLDER"): "Look for includes in a folder" |d, value| d.job.source.include_dirs.push(value.into());
        "HV" Joinable("YEAR"): "The version of HLSL: 2016, 2017, 2018, 2021 or 202x [default: 2021]" |d, value| {
            d.pending.has_language_version = true;
            d.job.source.language_version = choose(value, &[("2016", 2016), ("2017", 2017), ("2018", 2018), ("2021", 2021), ("202x", 2029)])?;
        };
        "enable-16bit-types": "Make half and the min16 types exactly 16 bits wide" |d, _| d.job.source.native_16bit = true;
        "Zpr": "Matrices are row-major unless they say otherwise" |d, _| d.job.source.row_major = true;
        "Zpc": "Matrices are column-major unless they say otherwise [default]" |d, _| d.job.source.row_major = false;
        "Gec": "Accept Direct3D 9 habits, such as writing to globals" |d, _| d.job.source.backward_compatible = true;
        "flegacy-macro-expansion": "Expand the operands of ## before pasting them" |d, _| d.job.source.legacy_macro_expansion = true;
        "ignore-line-directives": "Ignore #line" |d, _| d.job.source.ignore_line_directives = true;
        "enable-payload-qualifiers": "Check ray payload qualifiers [default from model 6.7]" |d, _| d.job.source.payload_qualifiers = Some(true);
        "disable-payload-qualifiers": "Ignore ray payload qualifiers" |d, _| d.pending.disables_payload_qualifiers = true;
        "rootsig-define" Value("MACRO"): "Take the root signature from a macro" |d, value| d.job.source.root_signature_macro = Some(value.into());
        "force-rootsig-ver" | "force_rootsig_ver" Joinable("VERSION"): "rootsig_1_0 or rootsig_1_1 [default]" |d, value| {
            d.job.source.root_signature_version = choose(value, &ROOT_SIGNATURE_VERSIONS)?;
        };
        "exports" Value("LIST"): "Export only these from a library: name or new=old, joined by ';'" |d, value| d.job.source.exports.push(value.into());
        "export-shaders-only": "Export only entry points from a library" |d, _| d.job.source.export_shaders_only = true;
        "default-linkage" Value("LINKAGE"): "Whether a library's plain functions are internal or external" |d, value| {
            d.job.source.external_linkage = Some(choose(value, &[("internal", false), ("external", true)])?);
        };
    }
    "SPIR-V, WGSL and GLSL" {
        "constant" Value("KEY=VALUE"): "Set a specialization constant or an override, by its number or name" |d, value| {
            let (key, value) = value.split_once('=').ok_or_else(|| format!("expected KEY=VALUE, not '{value}'"))?;
            d.job.spirv.constants.push(Setting { key: key.into(), value: value.into(), origin: Origin::Constant });
        };
        "bind" Value("SET.BINDING=REGISTER"): "Choose a register, as in 0.3=t7,space1 [default: the binding, in its set's space]" |d, value| {
            d.job.spirv.layout.bind(value)?;
        };
        "push-constants" Value("REGISTER"): "Where push constants are [default: b0,space1000]" |d, value| {
            d.job.spirv.layout.push_constants = Some(Register::of_constants(value)?);
        };
        "workgroup-count" Value("REGISTER"): "Where the number of workgroups is [default: b1,space1000]" |d, value| {
            d.job.spirv.layout.workgroup_count = Register::of_constants(value)?;
        };
        "draw-parameters" Value("REGISTER"): "Where a draw's first vertex, first instance and index are [default: b2,space1000]" |d, value| {
            d.job.spirv.layout.draw_parameters = Some(Register::of_constants(value)?);
        };
        "zero-draw-offsets": "Promise that every draw starts at vertex 0 and instance 0" |d, _| d.job.spirv.zero_draw_offsets = true;
        "no-buffer-checks": "Leave the bounds of WGSL's buffers to Direct3D" |d, _| d.job.spirv.trusts_buffer_views = true;
        "no-loop-bounds": "Promise that WGSL's loops end" |d, _| d.job.spirv.trusts_loops = true;
        "wgpu-layout" Value("ENTRIES"): "Use wgpu's registers for a pipeline layout, such as 0.0=uniform,0.1=sampler" |d, value| {
            d.job.spirv.layout = Layout::wgpu(value)?;
        };
        "flip-y": "Negate the y of a vertex's position" |d, _| d.job.spirv.flip_y = true;
    }
    "Code" {
        "O0": "Do only what valid DXIL needs" |d, _| (d.job.passes.optimize, d.job.target.unoptimized) = (false, false);
        "Od": "The same, and ask drivers not to optimise" |d, _| (d.job.passes.optimize, d.job.target.unoptimized) = (false, true);
        "O3" | "O1" | "O2" | "O4": "Optimise [default]" |d, _| (d.job.passes.optimize, d.job.target.unoptimized) = (true, false);
        "Gis": "Treat all arithmetic as precise" |d, _| d.job.source.ieee_strict = true;
        "precise-output" Value("SEMANTIC"): "Make an output precise, and all other arithmetic with it" |d, _| {
            d.job.source.ieee_strict = true;
        };
        "Gfa": "Ask drivers to flatten branches" |d, _| d.job.target.branch_hint = Hint::Flatten;
        "Gfp": "Ask drivers to keep branches" |d, _| d.job.target.branch_hint = Hint::Branch;
        "denorm" Joinable("MODE"): "What happens to float denormals: any, preserve or ftz" |d, value| {
            let modes = [("any", Denormals::Any), ("preserve", Denormals::Preserve), ("ftz", Denormals::FlushToZero)];
            d.job.target.denormals = Some(choose(value, &modes)?);
        };
        "all-resources-bound" | "all_resources_bound": "Promise that every resource is bound" |d, _| d.job.source.all_resources_bound = true;
        "res-may-alias" | "res_may_alias": "Assume that views may overlap" |d, _| d.job.source.resources_may_alias = true;
        "auto-binding-space" Value("SPACE"): "The space of automatic registers" |d, value| {
            d.job.target.automatic_space = Some(value.parse().map_err(|_| format!("'{value}' is not the number of a register space"))?);
        };
        "flegacy-resource-reservation": "Keep the registers of unused resources free" |d, _| {
            (d.job.source.reserve_unused_registers, d.job.target.reserve_unused_registers) = (true, true);
        };
        "pack-optimized" | "pack_optimized": "Pack signatures tightly; both stages must declare the same elements" |d, _| d.job.target.pack_tightly = true;
        "pack-prefix-stable" | "pack_prefix_stable": "Pack signatures in order [default]" |d, _| d.job.target.pack_tightly = false;
        "validator-version" Value("1.N"): "Write for an older validator and runtime: 1.5 to 1.8 [default: 1.8]" |d, value| {
            let minor = value.strip_prefix("1.").and_then(|minor| minor.parse().ok()).filter(|minor| dxil::Options::VALIDATORS.contains(minor));
            d.job.target.validator = minor.ok_or_else(|| format!("expected a version from 1.5 to 1.8, not '{value}'"))?;
        };
    }
    "Container" {
        "Zi": "Make debug information; without -Fd, embed it" |d, _| d.pending.debug.full = true;
        "fspv-debug" Value("KIND"): "The same as -Zi, as in dxc without -spirv" |d, value| {
            choose(value, &SPIRV_DEBUG_KINDS.map(|kind| (kind, ())))?;
            d.pending.debug.full = true;
        };
        "Zs": "Make debug information for -Fd only" |d, _| d.pending.debug.slim = true;
        "Qembed_debug": "Put the debug information in the container" |d, _| d.pending.debug.embed = true;
        "Qstrip_debug": "Leave the debug information out of the container" |d, _| d.pending.debug.strip = true;
        "Zss": "Make the shader's hash cover its source" |d, _| d.pending.debug.hash_source = true;
        "Zsb": "Make the shader's hash cover only its code [default]" |d, _| d.pending.debug.hash_source = false;
        "Qstrip_reflect": "Leave reflection out of the container" |d, _| d.job.target.strip_reflection = true;
        "Qkeep_reflect_in_dxil": "Keep reflection in spite of -Qstrip_reflect" |d, _| d.pending.keeps_reflection = true;
        "Qstrip_rootsignature": "Leave the root signature out of the container" |d, _| d.job.target.strip_root_signature = true;
        "Qstrip_priv": "Leave the table of branch marks out of the container" |d, _| {
            if d.job.target.branch_marks != BranchMarks::Inline {
                d.job.target.branch_marks = BranchMarks::None;
            }
        };
        "setprivate" Joinable("FILE"): "Make a file the private data" |d, value| {
            d.job.private = Some(Private::File(value.into()));
        };
        "Qpdb_in_private": "Make the PDB file the private data" |d, _| d.job.private = Some(Private::DebugInformation);
        "branch-kind" Value("PLACE"): "Where dx.BranchKind marks go: reflection [default], side, inline or none" |d, value| {
            let places = [("reflection", BranchMarks::Reflection), ("side", BranchMarks::Side), ("inline", BranchMarks::Inline), ("none", BranchMarks::None)];
            d.job.target.branch_marks = choose(value, &places)?;
            d.job.passes.helper_blocks = d.job.target.branch_marks != BranchMarks::None;
        };
    }
    "Outputs" {
        "Fo" Joinable("FILE"): "Write the container" |d, value| d.job.outputs.container = Some(value.into());
        "Fc" Joinable("FILE"): "Write the listing, which is printed if there is no other output" |d, value| {
            (d.job.outputs.listing, d.job.target.listing) = (Some(value.into()), true);
        };
        "Fh" Joinable("FILE"): "Write the container as a C array" |d, value| d.job.outputs.header = Some(value.into());
        "Vn" Joinable("NAME"): "The name of that array [default: g_ and the entry point]" |d, value| {
            d.job.outputs.variable = Some(value.split("::").all(is_identifier).then(|| value.into()).ok_or_else(|| format!("'{value}' is not an identifier"))?);
        };
        "Fd" Joinable("FILE"): "Write the PDB file; in a folder that ends in a slash, it is named by the hash" |d, value| d.job.outputs.debug = Some(value.into());
        "Frs" Value("FILE"): "Write the root signature" |d, value| d.job.outputs.root_signature = Some(value.into());
        "extractrootsignature": "Have -Fo write only the root signature" |d, _| d.pending.extracts_root_signature = true;
        "getprivate" Joinable("FILE"): "Write the private data" |d, value| d.job.outputs.private = Some(value.into());
        "Fre" Value("FILE"): "Write reflection for Direct3D's API" |d, value| {
            (d.job.outputs.reflection_parts, d.job.target.separate_reflection) = (Some(value.into()), true);
        };
        "Fsh" Value("FILE"): "Write the shader's hash" |d, value| d.job.outputs.hash = Some(value.into());
        "reflect" Value("FILE"): "Write reflection as JSON" |d, value| d.job.outputs.reflection = Some(value.into());
        "P": "Only preprocess" |d, _| d.preprocess(Preprocess::Plain);
        "Po": "Likewise, into the file that follows or the source's name with .i" |d, _| d.preprocess(Preprocess::ToFile);
        "Fi" Joinable("FILE"): "Write the preprocessed source, which is otherwise printed" |d, value| d.job.outputs.preprocessed = Some(value.into());
        "M": "Print a make rule with the files that were read" |d, _| d.job.outputs.print_dependencies = true;
        "MD": "Write that rule beside the first output, with .d for its extension" |d, _| d.job.outputs.write_dependencies = true;
        "MF" Joinable("FILE"): "Write that rule to a file" |d, value| d.job.outputs.dependencies = Some(value.into());
        "MT" Value("TARGET"): "The target of that rule [default: the first output]" |d, value| d.job.outputs.rule_target = Some(value.into());
    }
    "Diagnostics" {
        "WX" | "Werror": "Make errors of the warnings that DXC also has" |d, _| d.job.warnings.as_errors = true;
        "no-warnings" | "w": "Show no warnings" |d, _| d.job.warnings.silent = true;
        "W" Joinable("NAME"): "-Wno-NAME drops a warning and -Werror=NAME makes it an error" |d, value| d.job.warnings.named.push(value.into());
        "all-warnings": "The same as -Wall" |d, _| d.job.warnings.named.push("all".into());
        "ferror-limit" Value("COUNT"): "Show no more errors than this, unless it is 0" |d, value| {
            d.job.warnings.error_limit = value.parse().map_err(|_| format!("'{value}' is not a count"))?;
        };
        "fdiagnostics-show-option": "Show each warning's name [default]" |d, _| d.job.warnings.hides_names = false;
        "fno-diagnostics-show-option": "Leave it out" |d, _| d.job.warnings.hides_names = true;
        "Qunused-arguments": "Ignore unknown flags" |d, _| d.pending.ignores_unknown_flags = true;
        "Fe" Joinable("FILE"): "Write diagnostics to a file" |d, value| d.job.outputs.diagnostics = Some(value.into());
        "fdiagnostics-format" Value("FORMAT"): "clang [default], msvc, vi or json" |d, value| {
            use DiagnosticFormat::*;
            let formats = [("clang", Clang), ("msvc", Msvc), ("msvc-fallback", Msvc), ("vi", Vi), ("json", Json)];
            d.job.outputs.format = choose(value, &formats)?;
        };
        "H" | "Vi": "List the files that were read" |d, _| d.job.outputs.list_includes = true;
        "remarks": "Say where convergence stopped an optimisation" |d, _| d.job.passes.remarks = true;
        "validate": "Have Microsoft's validator check the container" |d, _| d.job.validates = true;
        "verify-convergence": "Check that the output keeps the lanes of every wave op" |d, _| d.job.passes.verify_convergence = true;
        "verify-each": "Verify the IR after each pass" |d, _| d.job.passes.verify_each = true;
        "print-after-all": "Print the IR after each pass" |d, _| d.job.passes.print_after_all = true;
        "time-passes" | "ftime-report": "Print the time that each pass takes" |d, _| d.job.passes.time_passes = true;
    }
    "Extensions" {
        "include-once": "Treat every header as if it had #pragma once" |d, _| d.job.source.include_once = true;
    }
    "Flags that change nothing here" {
        "nologo" | "Vd" | "Ges" | "enable_unbounded_descriptor_tables" | "disable-exception-handling" | "verbose" | "v":
            "For how dxc runs and checks" |_, _| {};
        "Qsource_in_debug_module": "The sources are always in the debug module" |_, _| {};
        "Qstrip_reflect_from_dxil": "Reflection always has a part of its own" |_, _| {};
        "encoding" Value("utf8"): "Text is always written as UTF-8" |_, value| choose(value, &[("utf8", ())])?;
        "no-legacy-cbuf-layout" | "not_use_legacy_cbuf_load": "Ignored with a warning, as in dxc" |d, _| {
            d.warn(Warning::IgnoredFlag, "-no-legacy-cbuf-layout is no longer supported and will be ignored");
        };
        "Cc" | "Ni" | "No" | "Lx": "The listing has one style" |d, _| {
            d.warn(Warning::IgnoredFlag, "-Cc, -Ni, -No and -Lx are ignored: the listing has one style");
        };
        "fdiagnostics-color" | "fshow-column" | "fshow-source-location" | "fspell-checking":
            "Diagnostics have one style, and colours on a terminal" |_, _| {};
        "ffinite-math-only" | "fno-finite-math-only": "As in dxc's DXIL, -Gis and 'precise' decide this" |_, _| {};
        "enable-lifetime-markers" | "disable-lifetime-markers" | "force-zero-store-lifetimes" | "fdisable-loc-tracking"
        | "fnew-inlining-behavior" | "preserve-intermediate-values" | "ignore-opt-semdefs":
            "For DXC's optimiser" |_, _| {};
        "opt-enable" Value("NAME"): "Likewise" |d, value| toggle(d, value, true)?;
        "opt-disable" Value("NAME"): "Likewise" |d, value| toggle(d, value, false)?;
        "opt-select" Several("NAME VARIANT"): "Likewise" |_, _| {};
        "memdep-block-scan-limit" | "ignore-semdef" | "override-semdef" | "ftime-trace-granularity" Value("VALUE"):
            "Likewise" |_, _| {};
        "fvk-auto-shift-bindings" | "fvk-invert-y" | "fvk-support-nonzero-base-instance" | "fvk-support-nonzero-base-vertex"
        | "fvk-use-dx-layout" | "fvk-use-dx-position-w" | "fvk-use-gl-layout" | "fvk-use-scalar-layout"
        | "fspv-enable-maximal-reconvergence" | "fspv-fix-func-call-arguments" | "fspv-flatten-resource-arrays"
        | "fspv-preserve-bindings" | "fspv-preserve-interface" | "fspv-print-all" | "fspv-reduce-load-size" | "fspv-reflect"
        | "fspv-use-descriptor-heap" | "fspv-use-emulated-heap" | "fspv-use-legacy-buffer-matrix-order"
        | "fspv-use-unknown-image-format" | "fspv-use-vulkan-memory-model":
            "For SPIR-V output, and ignored without it, as in dxc" |_, _| {};
        "fspv-entrypoint-name" | "fspv-extension" | "fspv-max-id" | "fspv-target-env" | "Oconfig" Value("VALUE"):
            "Likewise" |_, _| {};
        "fvk-stage-io-order" Value("ORDER"): "Likewise" |_, value| choose(value, &[("alpha", ()), ("decl", ())])?;
        "fvk-bind-globals" Several("BINDING SET"): "Likewise" |_, _| {};
        "fvk-bind-register" | "vkbr" Several("REGISTER SPACE BINDING SET"): "Likewise" |_, _| {};
    }
}

const SPIRV_DEBUG_KINDS: [&str; 8] = [
    "file",
    "source",
    "line",
    "tool",
    "rich",
    "rich-with-source",
    "vulkan",
    "vulkan-with-source",
];

const ROOT_SIGNATURE_VERSIONS: [(&str, RootSignatureVersion); 2] = [
    ("rootsig_1_0", RootSignatureVersion::V1_0),
    ("rootsig_1_1", RootSignatureVersion::V1_1),
];

fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    choices
        .iter()
        .find(|choice| choice.0.eq_ignore_ascii_case(value))
        .map(|choice| choice.1)
        .ok_or_else(|| {
            format!(
                "expected {}, not '{value}'",
                choices
                    .iter()
                    .map(|choice| choice.0)
                    .collect::<Vec<_>>()
                    .join(" or ")
            )
        })
}

fn toggle(draft: &mut Draft, name: &str, is_enabled: bool) -> Result<(), String> {
    match draft
        .pending
        .toggles
        .insert(name.to_ascii_lowercase(), is_enabled)
    {
        Some(earlier) if earlier != is_enabled => {
            Err(format!("'{name}' is both enabled and disabled"))
        }
        _ => Ok(()),
    }
}

fn set_profile(draft: &mut Draft, value: &str) -> Result<(), String> {
    draft.pending.has_profile = true;
    if value.starts_with("rootsig") {
        (draft.job.product, draft.job.source.root_signature_version) = (
            Product::RootSignature,
            choose(value, &ROOT_SIGNATURE_VERSIONS)?,
        );
    } else {
        (draft.job.product, draft.job.source.profile) = (Product::Shader, value.parse()?);
    }
    Ok(())
}

/// The flag with the longest name that `text` is a use of, and the value that is part of `text`.
pub fn find(text: &str) -> Option<(&'static Flag, Option<&str>)> {
    let uses = FLAGS
        .iter()
        .flat_map(|flag| flag.names.iter().map(move |name| (flag, name)))
        .filter(|(_, name)| name.as_bytes().first() == text.as_bytes().first())
        .filter_map(|(flag, name)| Some((flag, text.strip_prefix(name)?)));
    let well_formed = |&(flag, rest): &(&Flag, &str)| match flag.arity {
        Arity::Switch => rest.trim().is_empty(),
        Arity::Value(_) | Arity::Several(_) => rest.is_empty() || rest.starts_with([' ', '=']),
        Arity::Joinable(_) => true,
    };
    let (flag, rest) = uses.filter(well_formed).min_by_key(|found| found.1.len())?;
    Some((
        flag,
        (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest.trim_start())),
    ))
}
