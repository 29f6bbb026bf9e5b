//! Flags that say what the container holds.

use backend::dxil::BranchMarks;

use super::Role::{ForDumpToo, Plain};
use super::{Flag, choose, dxc, own};

pub const FLAGS: &[Flag] = &[
    FULL_DEBUG,
    SLIM_DEBUG,
    EMBED_DEBUG,
    dxc(&["Qstrip_debug"], ForDumpToo)
        .help("Leave the debug information out of the container")
        .switch(|d| d.pending.debug.strip = true),
    HASH_SOURCE,
    HASH_CODE,
    dxc(&["Qstrip_reflect"], ForDumpToo)
        .help("Leave reflection out of the container")
        .switch(|d| d.options.dxil.strip_reflection = true),
    KEEP_REFLECTION,
    dxc(&["Qstrip_rootsignature"], ForDumpToo)
        .help("Leave the root signature out of the container")
        .switch(|d| d.options.dxil.strip_root_signature = true),
    STRIP_PRIVATE,
    SET_PRIVATE,
    PDB_IN_PRIVATE,
    dxc(&["setrootsignature"], ForDumpToo)
        .help("Take the root signature from a container, if it suits the shader")
        .joinable()
        .file(|d, path| d.root_signature_file = Some(path)),
    dxc(&["verifyrootsignature"], ForDumpToo)
        .help("Only check that the root signature in a container suits the shader")
        .joinable()
        .file(|d, path| d.verified_root_signature_file = Some(path)),
    dxc(&["dumpbin"], ForDumpToo)
        .help("Take a container for the source: list it, take parts out or edit it")
        .switch(|d| d.pending.dumps = true),
    own(&["branch-kind"], Plain)
        .help("Where dx.BranchKind marks go: reflection [default], side, inline or none")
        .parsed("PLACE", |d, value| {
            let marks = choose(value, BRANCH_MARKS)?;
            d.options.dxil.branch_marks = marks;
            d.options.passes.helper_blocks = marks != BranchMarks::None;
            Ok(())
        }),
];

pub const FULL_DEBUG: Flag = dxc(&["Zi"], Plain)
    .help("Make debug information; without -Fd, embed it")
    .switch(|d| d.pending.debug.full = true);

pub const SLIM_DEBUG: Flag = dxc(&["Zs"], Plain)
    .help("Make debug information for -Fd only")
    .switch(|d| d.pending.debug.slim = true);

pub const EMBED_DEBUG: Flag = dxc(&["Qembed_debug"], Plain)
    .help("Put the debug information in the container")
    .switch(|d| d.pending.debug.embed = true);

pub const HASH_SOURCE: Flag = dxc(&["Zss"], Plain)
    .help("Make the shader's hash cover its source")
    .switch(|d| d.pending.debug.hash_source = true);

pub const HASH_CODE: Flag = dxc(&["Zsb"], Plain)
    .help("Make the shader's hash cover only its code [default]")
    .switch(|d| d.pending.debug.hash_source = false);

pub const KEEP_REFLECTION: Flag = dxc(&["Qkeep_reflect_in_dxil"], Plain)
    .help("Keep reflection in spite of -Qstrip_reflect")
    .switch(|d| d.pending.keeps_reflection = true);

pub const STRIP_PRIVATE: Flag = dxc(&["Qstrip_priv"], ForDumpToo)
    .help("Leave private data and the table of branch marks out of the container")
    .switch(|d| {
        if d.options.dxil.branch_marks != BranchMarks::Inline {
            d.options.dxil.branch_marks = BranchMarks::None;
        }
    });

pub const SET_PRIVATE: Flag = dxc(&["setprivate"], ForDumpToo)
    .help("Make a file the private data")
    .joinable()
    .file(|d, path| d.private_file = Some(path));

pub const PDB_IN_PRIVATE: Flag = dxc(&["Qpdb_in_private"], Plain)
    .help("Make the PDB file the private data")
    .switch(|d| d.options.puts_pdb_in_private = true);

const BRANCH_MARKS: &[(&str, BranchMarks)] = &[
    ("reflection", BranchMarks::Reflection),
    ("side", BranchMarks::Side),
    ("inline", BranchMarks::Inline),
    ("none", BranchMarks::None),
];
