//! dxc's flags that cannot be honoured, and flags that nobody has.

use super::{ArgumentError, flags};

struct Unsupported {
    /// How the flags start. A value may be joined to any of them.
    starts: &'static [&'static str],
    reason: &'static str,
}

const UNSUPPORTED: &[Unsupported] = &[
    Unsupported {
        starts: &["metal"],
        reason: "shaderc-rs writes only DXIL and SPIR-V",
    },
    Unsupported {
        starts: &["link", "recompile"],
        reason: "shaderc-rs compiles only source",
    },
    Unsupported {
        starts: &["import-binding-table", "binding-table-define"],
        reason: "registers come only from the source and from -auto-binding-space",
    },
    Unsupported {
        starts: &["ftime-trace"],
        reason: "no trace is written; --time-passes prints the times",
    },
    Unsupported {
        starts: &["print-before", "print-after"],
        reason: "DXC's passes do not exist here; -print-after-all shows ours",
    },
    Unsupported {
        starts: &[
            "ast-dump",
            "fcgl",
            "Odump",
            "mllvm",
            "external",
            "skip-serialization",
            "verify",
        ],
        reason: "it concerns the inside of DXC",
    },
    Unsupported {
        starts: &["Fx"],
        reason: "the listing has one style",
    },
];

/// The refusal of `argument`, if it is one of dxc's flags.
pub fn unsupported(argument: &str) -> Option<ArgumentError> {
    let name = argument.trim_start_matches(['-', '/']);
    let is_meant = |row: &&Unsupported| row.starts.iter().any(|start| name.starts_with(start));
    let reason = UNSUPPORTED.iter().find(is_meant)?.reason;
    Some(ArgumentError::new(format!(
        "'{argument}' is not supported: {reason}"
    )))
}

pub fn unknown(argument: &str) -> ArgumentError {
    let loosely = |text: &str| {
        text.trim_start_matches('-')
            .to_ascii_lowercase()
            .replace('_', "-")
    };
    let mut names = flags::all().flat_map(|flag| flag.names);
    ArgumentError::new(
        match names.find(|known| loosely(known) == loosely(argument)) {
            Some(known) => format!("unknown flag '{argument}'; did you mean '-{known}'?"),
            None => format!("unknown flag '{argument}'; --help lists the flags"),
        },
    )
}
