//! dxc's flags that cannot be honoured, and flags that nobody has.

use super::flags::FLAGS;

/// Flags by how they start, with the reason.
const UNSUPPORTED: &[(&[&str], &str)] = &[
    (&["spirv", "metal"], "shaderc-rs writes only DXIL"),
    (
        &[
            "fvk-b-shift",
            "fvk-s-shift",
            "fvk-t-shift",
            "fvk-u-shift",
            "fvk-bind-counter-heap",
            "fvk-bind-resource-heap",
            "fvk-bind-sampler-heap",
        ],
        "as in dxc it needs -spirv, and shaderc-rs writes only DXIL",
    ),
    (
        &["link", "recompile", "dumpbin"],
        "shaderc-rs compiles source, and does not take containers",
    ),
    (
        &["setrootsignature", "verifyrootsignature"],
        "root signatures are read only as text; name a macro with -rootsig-define",
    ),
    (
        &["import-binding-table", "binding-table-define"],
        "registers come only from the source and from -auto-binding-space",
    ),
    (
        &["ftime-trace"],
        "no trace is written; --time-passes prints the times",
    ),
    (
        &["print-before", "print-after"],
        "DXC's passes do not exist here; -print-after-all shows ours",
    ),
    (
        &[
            "ast-dump",
            "fcgl",
            "Odump",
            "mllvm",
            "external",
            "skip-serialization",
            "verify",
        ],
        "it concerns the inside of DXC",
    ),
    (&["Fx"], "the listing has one style"),
];

/// The refusal of `argument`, if it is one of dxc's flags.
pub fn unsupported(argument: &str) -> Option<String> {
    let name = argument.trim_start_matches(['-', '/']);
    let (_, reason) = UNSUPPORTED
        .iter()
        .find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)))?;
    Some(format!("'{argument}' is not supported: {reason}"))
}

pub fn unknown(argument: &str) -> String {
    let loosely = |text: &str| {
        text.trim_start_matches('-')
            .to_ascii_lowercase()
            .replace('_', "-")
    };
    match FLAGS
        .iter()
        .flat_map(|flag| flag.names)
        .find(|known| loosely(known) == loosely(argument))
    {
        Some(known) => format!("unknown flag '{argument}'; did you mean '-{known}'?"),
        None => format!("unknown flag '{argument}'; --help lists the flags"),
    }
}
