//! What functions and modules need of the runtime. The validator works this out again, by rules that differ
//! between its versions, and demands the same bits.

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::Table;
use midend::interface::{Interface, ResourceClass, Stage, SubobjectKind};
use midend::ir::{Cfg, FuncId, Module};
use midend::source::Span;

use super::Options;
use super::bindings::Bindings;
use super::code::{Emitted, Facts};
use super::flags::Flags;

/// What each function needs together with the functions that it calls.
pub fn of_functions(
    emitted: &mut [Emitted],
    module: &Module<Cfg>,
    options: &Options,
) -> Table<FuncId, Facts> {
    let interface = &module.interface;
    let mut everywhere = Flags::empty();
    everywhere.set(Flags::UNOPTIMIZED, options.unoptimized);
    everywhere.set(Flags::ALL_RESOURCES_BOUND, interface.all_resources_bound);
    everywhere.set(Flags::NATIVE_16BIT, interface.native_16bit);
    everywhere.set(
        Flags::RAY_TRACING_1_1,
        options.validator < 8 && has_tier_1_1_subobject(interface),
    );

    let mut totals = Table::filled(
        module.functions.len(),
        Facts {
            stages: u16::MAX,
            ..Facts::default()
        },
    );
    for function in emitted.iter_mut() {
        function.facts.flags |= everywhere;
        totals[function.source] = std::mem::take(&mut function.facts);
    }
    for entry in &interface.entries {
        totals[entry.function].flags |= Flags::of_signatures(entry);
    }
    for function in emitted.iter_mut() {
        let Facts {
            flags,
            stages,
            model,
            ..
        } = totals[function.source];
        function.facts = Facts {
            flags,
            stages,
            model,
            ..Facts::default()
        };
    }

    let mut changed = true;
    while std::mem::take(&mut changed) {
        for caller in emitted.iter().map(|function| function.source) {
            for callee in totals[caller].callees.clone() {
                let inner = totals[callee].clone();
                let outer = &mut totals[caller];
                let before = (outer.flags, outer.stages, outer.model, outer.shared.len());
                outer.flags |= inner.flags;
                outer.stages &= inner.stages;
                outer.model = outer.model.max(inner.model);
                outer.shared.extend(inner.shared);
                outer.shared.sort_unstable();
                outer.shared.dedup();
                changed |= before != (outer.flags, outer.stages, outer.model, outer.shared.len());
            }
        }
    }

    for entry in &interface.entries {
        let flags = &mut totals[entry.function].flags;
        if flags.contains(Flags::DERIVATIVES)
            && matches!(entry.stage(), Stage::Mesh | Stage::Amplification)
        {
            *flags |= Flags::MESH_DERIVATIVES;
        }
    }
    totals
}

pub fn of_module(
    interface: &Interface,
    options: &Options,
    bindings: &Bindings,
    functions: &Table<FuncId, Facts>,
    warnings: &mut Vec<Diagnostic>,
) -> Flags {
    let mut flags = bindings.flags(interface, options.validator)
        | functions.values().map(|facts| facts.flags).collect();
    flags -= Flags::PER_FUNCTION;
    if options.validator < 6 {
        flags -= Flags::BARYCENTRICS;
    }

    let is_uav = |binding: &super::Binding| {
        interface.resources[binding.resource].ty.class == ResourceClass::Uav
    };
    if interface.profile.model >= 7 && bindings.list.iter().any(is_uav) {
        if !interface.resources_may_alias {
            flags |= Flags::RESOURCES_DO_NOT_ALIAS;
        } else if flags.is_empty() {
            // A reader takes a module without any flag to have the default, which is that views do not overlap.
            flags = Flags::UNOPTIMIZED;
            let message =
                "this shader can record -res-may-alias only by asking drivers not to optimise it";
            warnings.push(Diagnostic::warning(
                Warning::ResourcesMayAlias,
                Span::NONE,
                message,
            ));
        }
    }
    flags
}

fn has_tier_1_1_subobject(interface: &Interface) -> bool {
    const ALLOW_ADDITIONS: u32 = 4;
    interface
        .subobjects
        .iter()
        .any(|subobject| match subobject.kind {
            SubobjectKind::StateObjectConfig { flags } => flags & ALLOW_ADDITIONS != 0,
            SubobjectKind::PipelineConfig { flags, .. } => flags.is_some(),
            _ => false,
        })
}
