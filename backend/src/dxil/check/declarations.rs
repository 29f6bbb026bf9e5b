//! The rules for functions' signatures and symbols, and for subobjects.

use midend::interface::{Properties, Subobject, SubobjectKind};
use midend::ir::{Cfg, FuncId, Module};
use rustc_hash::FxHashSet;

use super::root_signature;
use crate::Result;

/// `D3D12_STATE_OBJECT_FLAGS`, all of them.
const STATE_OBJECT_FLAGS: u32 = 0x7;
/// `D3D12_RAYTRACING_PIPELINE_FLAGS`: those that skip geometry, and the one for opacity micromaps.
const SKIPPING_FLAGS: u32 = 0x300;
const MICROMAP_FLAG: u32 = 0x400;

/// Checks each function that has a body.
pub fn check_definitions(module: &Module<Cfg>) -> Result {
    let mut symbols = FxHashSet::default();
    for (id, function) in module.functions.iter() {
        if function.body.is_none() {
            continue;
        }
        check_function(module, id)?;
        if module.functions.len() > 1 {
            let symbol = module.interface.symbol_of(id);
            let is_new = symbols.insert(symbol.unwrap_or(&function.name));
            ensure!(
                is_new || symbol.is_none(),
                function.span,
                "two functions are exported as '{}'",
                function.name
            );
        }
    }
    Ok(())
}

/// Checks a function that is defined or called.
pub fn check_function(module: &Module<Cfg>, id: FuncId) -> Result {
    let interface = &module.interface;
    let function = &module.functions[id];
    let name = &function.name;
    let span = function.span;
    ensure!(
        function.body.is_some() || interface.is_library(),
        span,
        "'{name}' is called but never defined"
    );
    let properties = interface.entry_point(id).map(|entry| entry.properties);
    let may_take_records = match properties {
        Some(properties) => matches!(properties, Properties::Ray { .. }),
        None => interface.export(id).is_some(),
    };
    let is_scalar = function.results.len() <= 1 && function.params.iter().all(|ty| ty.bits() > 0);
    ensure!(
        may_take_records || is_scalar,
        span,
        "'{name}' is not inlined, so it can only take and return scalars"
    );
    if let Some(Properties::Pixel {
        wave_ops_include_helper_lanes: true,
        ..
    }) = properties
    {
        ensure!(
            interface.profile.model >= 7,
            span,
            "'WaveOpsIncludeHelperLanes' needs shader model 6.7"
        );
    }
    Ok(())
}

pub fn check_subobjects(subobjects: &[Subobject], model: u8) -> Result {
    let mut names = FxHashSet::default();
    for Subobject { name, span, .. } in subobjects {
        ensure!(
            names.insert(name),
            *span,
            "two subobjects are called '{name}'"
        );
    }
    for subobject in subobjects {
        match subobject.kind {
            SubobjectKind::StateObjectConfig { flags } => {
                ensure!(
                    flags & !STATE_OBJECT_FLAGS == 0,
                    subobject.span,
                    "{flags} is not a combination of STATE_OBJECT_FLAGS"
                );
            }
            SubobjectKind::PipelineConfig { flags, .. } => {
                let flags = flags.unwrap_or(0);
                ensure!(
                    flags & MICROMAP_FLAG == 0 || model >= 9,
                    subobject.span,
                    "opacity micromaps need shader model 6.9"
                );
                ensure!(
                    flags & !(SKIPPING_FLAGS | MICROMAP_FLAG) == 0,
                    subobject.span,
                    "{flags} is not a combination of RAYTRACING_PIPELINE_FLAGS"
                );
            }
            SubobjectKind::GlobalRootSignature(ref signature) => {
                root_signature::check_global(signature)?
            }
            SubobjectKind::LocalRootSignature(ref signature) => root_signature::check(signature)?,
            SubobjectKind::Association { .. }
            | SubobjectKind::ShaderConfig { .. }
            | SubobjectKind::HitGroup { .. } => {}
        }
    }
    Ok(())
}
