//! Flags for diagnostics, and for looking into the compiler.

use super::Role::{ForDumpToo, Plain};
use super::{Flag, choose, dxc, own};
use crate::arguments::{ArgumentError, DiagnosticFormat};

pub const FLAGS: &[Flag] = &[
    dxc(&["WX", "Werror"], ForDumpToo)
        .help("Make errors of the warnings that DXC also has")
        .switch(|d| d.options.warnings.are_errors = true),
    dxc(&["no-warnings", "w"], ForDumpToo)
        .help("Show no warnings")
        .switch(|d| d.options.warnings.are_hidden = true),
    dxc(&["W"], Plain)
        .help("-Wno-NAME drops a warning and -Werror=NAME makes it an error")
        .joinable()
        .text("NAME", |d, value| d.options.warnings.request(value)),
    dxc(&["all-warnings"], Plain)
        .help("The same as -Wall")
        .switch(|d| d.options.warnings.request("all")),
    dxc(&["ferror-limit"], Plain)
        .help("Show no more errors than this, unless it is 0")
        .parsed("COUNT", |d, value| {
            let refusal = |_| ArgumentError::new(format!("'{value}' is not a count"));
            d.options.warnings.error_limit = value.parse().map_err(refusal)?;
            Ok(())
        }),
    dxc(&["fdiagnostics-show-option"], Plain)
        .help("Show each warning's name [default]")
        .switch(|d| d.options.warnings.hides_names = false),
    dxc(&["fno-diagnostics-show-option"], Plain)
        .help("Leave it out")
        .switch(|d| d.options.warnings.hides_names = true),
    dxc(&["Qunused-arguments"], ForDumpToo)
        .help("Ignore unknown flags")
        .switch(|d| d.pending.ignores_unknown_flags = true),
    dxc(&["Fe"], ForDumpToo)
        .help("Write diagnostics to a file")
        .joinable()
        .file(|d, path| d.outputs.diagnostics = Some(path)),
    dxc(&["fdiagnostics-format"], ForDumpToo)
        .help("clang [default], msvc, vi or json")
        .parsed("FORMAT", |d, value| {
            d.diagnostic_format = choose(value, FORMATS)?;
            Ok(())
        }),
    dxc(&["H", "Vi"], Plain)
        .help("List the files that were read")
        .switch(|d| d.lists_includes = true),
    own(&["remarks"], Plain)
        .help("Say where convergence stopped an optimisation")
        .switch(|d| d.options.passes.remarks = true),
    own(&["validate"], ForDumpToo)
        .help("Have Microsoft's validator check the container")
        .switch(|d| d.validates = true),
    own(&["verify-convergence"], Plain)
        .help("Check that the output keeps the lanes of every wave op")
        .switch(|d| d.options.passes.verify_convergence = true),
    own(&["verify-each"], Plain)
        .help("Verify the IR after each pass")
        .switch(|d| d.options.passes.verify_each = true),
    dxc(&["print-after-all"], Plain)
        .help("Print the IR after each pass")
        .switch(|d| d.options.passes.print_after_all = true),
    own(&["time-passes", "ftime-report"], Plain)
        .help("Print the time that each pass takes")
        .switch(|d| d.times_passes = true),
];

const FORMATS: &[(&str, DiagnosticFormat)] = &[
    ("clang", DiagnosticFormat::Clang),
    ("msvc", DiagnosticFormat::Msvc),
    ("msvc-fallback", DiagnosticFormat::Msvc),
    ("vi", DiagnosticFormat::Vi),
    ("json", DiagnosticFormat::Json),
];
