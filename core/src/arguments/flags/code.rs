//! Flags that shape the code.

use backend::dxil::{self, Denormals};
use midend::ir::Hint;

use super::Role::Recorded;
use super::{Flag, choose, dxc, expected, own};
use crate::arguments::draft::Draft;
use crate::arguments::{ArgumentError, Result};

pub const FLAGS: &[Flag] = &[
    dxc(&["O0"], Recorded)
        .help("Do only what valid DXIL needs")
        .switch(|d| {
            d.options.passes.optimize = false;
            d.options.dxil.unoptimized = false;
        }),
    dxc(&["Od"], Recorded)
        .help("The same, and keep each statement and value for debuggers")
        .switch(|d| {
            d.options.passes.optimize = false;
            d.options.dxil.unoptimized = true;
        }),
    dxc(&["O3", "O1", "O2", "O4"], Recorded)
        .help("Optimise [default]")
        .switch(|d| {
            d.options.passes.optimize = true;
            d.options.dxil.unoptimized = false;
        }),
    dxc(&["Gis"], Recorded)
        .help("Treat all arithmetic as precise")
        .switch(|d| d.options.hlsl.ieee_strict = true),
    dxc(&["precise-output"], Recorded)
        .help("Make an output precise, and all other arithmetic with it")
        .text("SEMANTIC", |d, _| d.options.hlsl.ieee_strict = true),
    FLATTEN,
    BRANCH,
    dxc(&["denorm"], Recorded)
        .help("What happens to float denormals: any, preserve or ftz")
        .joinable()
        .parsed("MODE", |d, value| {
            d.options.dxil.denormals = Some(choose(value, DENORMAL_MODES)?);
            Ok(())
        }),
    dxc(&["all-resources-bound", "all_resources_bound"], Recorded)
        .help("Promise that every resource is bound")
        .switch(|d| d.options.hlsl.all_resources_bound = true),
    dxc(&["res-may-alias", "res_may_alias"], Recorded)
        .help("Assume that views may overlap")
        .switch(|d| d.options.hlsl.resources_may_alias = true),
    dxc(&["auto-binding-space"], Recorded)
        .help("The space of automatic registers")
        .parsed("SPACE", set_automatic_space),
    dxc(&["flegacy-resource-reservation"], Recorded)
        .help("Keep the registers of unused resources free")
        .switch(|d| {
            d.options.hlsl.reserve_unused_registers = true;
            d.options.dxil.reserve_unused_registers = true;
        }),
    own(&["scalar-vectors"], Recorded)
        .help("In model 6.9, write no native vectors")
        .switch(|d| d.options.dxil.scalar_vectors = true),
    PACK_TIGHTLY,
    PACK_IN_ORDER,
    dxc(&["validator-version"], Recorded)
        .help("The validator and runtime to write for: 1.5 to 1.9 [default: 1.8, or as the model needs]")
        .parsed("1.N", set_validator),
];

pub const FLATTEN: Flag = dxc(&["Gfa"], Recorded)
    .help("Ask drivers to flatten branches")
    .switch(|d| d.options.dxil.branch_hint = Hint::Flatten);

pub const BRANCH: Flag = dxc(&["Gfp"], Recorded)
    .help("Ask drivers to keep branches")
    .switch(|d| d.options.dxil.branch_hint = Hint::Branch);

pub const PACK_TIGHTLY: Flag = dxc(&["pack-optimized", "pack_optimized"], Recorded)
    .help("Pack signatures tightly; both stages must declare the same elements")
    .switch(|d| d.options.dxil.pack_tightly = true);

pub const PACK_IN_ORDER: Flag = dxc(&["pack-prefix-stable", "pack_prefix_stable"], Recorded)
    .help("Pack signatures in order [default]")
    .switch(|d| d.options.dxil.pack_tightly = false);

const DENORMAL_MODES: &[(&str, Denormals)] = &[
    ("any", Denormals::Any),
    ("preserve", Denormals::Preserve),
    ("ftz", Denormals::FlushToZero),
];

fn set_automatic_space(draft: &mut Draft, value: &str) -> Result {
    let Ok(space) = value.parse() else {
        let message = format!("'{value}' is not the number of a register space");
        return Err(ArgumentError::new(message));
    };
    draft.options.dxil.automatic_space = Some(space);
    Ok(())
}

fn set_validator(draft: &mut Draft, value: &str) -> Result {
    if let Some(minor) = value.strip_prefix("1.")
        && let Ok(minor) = minor.parse()
        && dxil::Options::VALIDATORS.contains(&minor)
    {
        draft.pending.validator = Some(minor);
        return Ok(());
    }
    Err(expected("a version from 1.5 to 1.9", value))
}
