//! dxc's flags that are accepted and change nothing.

use midend::diagnostic::Warning;

use super::Role::{ForDumpToo, Plain};
use super::{Flag, check_among, dxc};
use crate::arguments::draft::Draft;
use crate::arguments::{ArgumentError, Result, TextEncoding};

pub const FLAGS: &[Flag] = &[
    dxc(
        &[
            "nologo",
            "Vd",
            "Ges",
            "enable_unbounded_descriptor_tables",
            "disable-exception-handling",
            "verbose",
            "v",
        ],
        ForDumpToo,
    )
    .help("For how dxc runs and checks")
    .ignored(&[]),
    SOURCE_IN_DEBUG_MODULE,
    STRIP_REFLECTION_FROM_DXIL,
    dxc(&["encoding"], ForDumpToo)
        .help("Text is always written as UTF-8")
        .parsed("utf8", set_encoding),
    dxc(
        &["no-legacy-cbuf-layout", "not_use_legacy_cbuf_load"],
        Plain,
    )
    .help("Ignored with a warning, as in dxc")
    .switch(|d| {
        let message = "-no-legacy-cbuf-layout is no longer supported and will be ignored";
        d.warn(Warning::IgnoredFlag, message);
    }),
    dxc(&["Cc", "Ni", "No", "Lx"], ForDumpToo)
        .help("The listing has one style")
        .switch(|d| {
            let message = "-Cc, -Ni, -No and -Lx are ignored: the listing has one style";
            d.warn(Warning::IgnoredFlag, message);
        }),
    dxc(
        &[
            "fdiagnostics-color",
            "fshow-column",
            "fshow-source-location",
            "fspell-checking",
        ],
        Plain,
    )
    .help("Diagnostics have one style, and colours on a terminal")
    .ignored(&[]),
    dxc(&["ffinite-math-only", "fno-finite-math-only"], Plain)
        .help("As in dxc's DXIL, -Gis and 'precise' decide this")
        .ignored(&[]),
    dxc(
        &[
            "enable-lifetime-markers",
            "disable-lifetime-markers",
            "force-zero-store-lifetimes",
            "fdisable-loc-tracking",
            "fnew-inlining-behavior",
            "preserve-intermediate-values",
            "ignore-opt-semdefs",
        ],
        Plain,
    )
    .help("For DXC's optimiser")
    .ignored(&[]),
    dxc(&["opt-enable"], Plain)
        .help("Likewise")
        .parsed("NAME", |d, name| toggle(d, name, true)),
    dxc(&["opt-disable"], Plain)
        .help("Likewise")
        .parsed("NAME", |d, name| toggle(d, name, false)),
    dxc(&["opt-select"], Plain)
        .help("Likewise")
        .ignored(&["NAME", "VARIANT"]),
    dxc(
        &[
            "memdep-block-scan-limit",
            "ignore-semdef",
            "override-semdef",
            "ftime-trace-granularity",
        ],
        Plain,
    )
    .help("Likewise")
    .ignored(&["VALUE"]),
    dxc(
        &[
            "fspv-fix-func-call-arguments",
            "fspv-print-all",
            "fspv-reduce-load-size",
        ],
        Plain,
    )
    .help("For the optimiser of DXC's SPIR-V")
    .ignored(&[]),
    dxc(&["fspv-max-id", "Oconfig"], Plain)
        .help("Likewise")
        .ignored(&["VALUE"]),
    dxc(&["fspv-use-emulated-heap"], Plain)
        .help("In SPIR-V a descriptor heap is always an array")
        .ignored(&[]),
    DESCRIPTOR_HEAP,
    VULKAN_MEMORY_MODEL,
];

pub const DESCRIPTOR_HEAP: Flag = dxc(&["fspv-use-descriptor-heap"], Plain)
    .help("An error with -spirv")
    .ignored(&[]);

pub const VULKAN_MEMORY_MODEL: Flag = dxc(&["fspv-use-vulkan-memory-model"], Plain)
    .help("Likewise")
    .ignored(&[]);

pub const SOURCE_IN_DEBUG_MODULE: Flag = dxc(&["Qsource_in_debug_module"], Plain)
    .help("The sources are always in the debug module")
    .ignored(&[]);

pub const STRIP_REFLECTION_FROM_DXIL: Flag = dxc(&["Qstrip_reflect_from_dxil"], Plain)
    .help("Reflection always has a part of its own")
    .ignored(&[]);

fn toggle(draft: &mut Draft, name: &str, is_enabled: bool) -> Result {
    let earlier = draft
        .pending
        .toggles
        .insert(name.to_ascii_lowercase(), is_enabled);
    if earlier.is_some_and(|was_enabled| was_enabled != is_enabled) {
        let message = format!("'{name}' is both enabled and disabled");
        return Err(ArgumentError::new(message));
    }
    Ok(())
}

/// Only the library has a choice.
fn set_encoding(draft: &mut Draft, name: &str) -> Result {
    if draft.call.is_some() && ["wide", "utf16", "utf32"].contains(&name) {
        draft.text_encoding = TextEncoding::Wide;
        return Ok(());
    }
    check_among(name, &["utf8"])
}
