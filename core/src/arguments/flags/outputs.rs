//! Flags that ask for outputs.

use super::Role::{ForDumpToo, Plain};
use super::{Flag, dxc, own};
use crate::arguments::draft::{Draft, Preprocess};
use crate::arguments::{ArgumentError, Result, is_identifier};

pub const FLAGS: &[Flag] = &[
    CONTAINER,
    dxc(&["Fc"], ForDumpToo)
        .help("Write the listing, which is printed if there is no other output")
        .joinable()
        .file(|d, path| {
            d.outputs.listing = Some(path);
            d.options.dxil.listing = true;
        }),
    HEADER,
    VARIABLE,
    dxc(&["Fd"], ForDumpToo)
        .help("Write the PDB file; in a folder that ends in a slash, it is named by the hash")
        .joinable()
        .file(|d, path| d.outputs.debug = Some(path)),
    dxc(&["Frs"], ForDumpToo)
        .help("Write the root signature")
        .file(|d, path| d.outputs.root_signature = Some(path)),
    EXTRACT_ROOT_SIGNATURE,
    dxc(&["getprivate"], ForDumpToo)
        .help("Write the private data")
        .joinable()
        .file(|d, path| d.outputs.private = Some(path)),
    dxc(&["Fre"], Plain)
        .help("Write reflection for Direct3D's API")
        .file(|d, path| {
            d.outputs.reflection_parts = Some(path);
            d.options.dxil.separate_reflection = true;
        }),
    dxc(&["Fsh"], ForDumpToo)
        .help("Write the shader's hash")
        .file(|d, path| d.outputs.hash = Some(path)),
    own(&["reflect"], Plain)
        .help("Write reflection as JSON")
        .file(|d, path| d.outputs.reflection = Some(path)),
    dxc(&["P"], Plain)
        .help("Only preprocess")
        .switch(|d| d.preprocess(Preprocess::Plain)),
    dxc(&["Po"], Plain)
        .help("Likewise, into the file that follows or the source's name with .i")
        .switch(|d| d.preprocess(Preprocess::ToFile)),
    own(&["fsyntax-only"], Plain)
        .help("Only check the source; without -T, as a library")
        .switch(|d| d.pending.only_checks = true),
    dxc(&["Fi"], Plain)
        .help("Write the preprocessed source, which is otherwise printed")
        .joinable()
        .file(|d, path| d.outputs.preprocessed = Some(path)),
    dxc(&["M"], Plain)
        .help("Print a make rule with the files that were read")
        .switch(|d| d.outputs.prints_rule = true),
    dxc(&["MD"], Plain)
        .help("Write that rule beside the first output, with .d for its extension")
        .switch(|d| d.outputs.writes_rule = true),
    dxc(&["MF"], Plain)
        .help("Write that rule to a file")
        .joinable()
        .file(|d, path| d.outputs.rule = Some(path)),
    dxc(&["MT"], Plain)
        .help("The target of that rule [default: the first output]")
        .text("TARGET", |d, value| {
            d.outputs.rule_target = Some(value.into())
        }),
];

pub const CONTAINER: Flag = dxc(&["Fo"], ForDumpToo)
    .help("Write the container, or the SPIR-V module")
    .joinable()
    .file(|d, path| d.outputs.container = Some(path));

pub const HEADER: Flag = dxc(&["Fh"], ForDumpToo)
    .help("Write that as a C array")
    .joinable()
    .file(|d, path| d.outputs.header = Some(path));

pub const VARIABLE: Flag = dxc(&["Vn"], ForDumpToo)
    .help("The name of that array [default: g_ and the entry point]")
    .joinable()
    .parsed("NAME", set_variable);

pub const EXTRACT_ROOT_SIGNATURE: Flag = dxc(&["extractrootsignature"], ForDumpToo)
    .help("Have -Fo write only the root signature")
    .switch(|d| d.pending.extracts_root_signature = true);

fn set_variable(draft: &mut Draft, name: &str) -> Result {
    if !name.split("::").all(is_identifier) {
        return Err(ArgumentError::new(format!("'{name}' is not an identifier")));
    }
    draft.outputs.variable = Some(name.into());
    Ok(())
}
