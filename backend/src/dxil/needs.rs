//! What functions and modules need of the runtime. The validator works this out again, by rules
//! that differ between its versions, and demands the same bits. Its rules are in DXC's
//! `lib/DXIL/DxilShaderFlags.cpp`.

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::Table;
use midend::interface::{Interface, ResourceClass, Stage, SubobjectKind};
use midend::ir::{Cfg, FuncId, Module};
use midend::source::Span;

use super::Options;
use super::bindings::Bindings;
use super::calls::CallGraph;
use super::emit::Emitted;
use super::flags::Flags;
use super::stages::Stages;

/// What some code needs of the runtime.
#[derive(Clone, Copy)]
pub struct Needs {
    pub flags: Flags,
    /// The stages that can run it.
    pub stages: Stages,
    /// The `x` of the first model 6.x that a linker can make it work on.
    pub model: u8,
}

impl Needs {
    const NOTHING: Self = Self {
        flags: Flags::empty(),
        stages: Stages::all(),
        model: 0,
    };

    /// What `function` needs before its code is looked at.
    pub fn of_declaration(interface: &Interface, options: &Options, function: FuncId) -> Self {
        let mut flags = interface
            .entry_point(function)
            .map_or(Flags::empty(), Flags::of_signatures);
        flags.set(Flags::UNOPTIMIZED, options.unoptimized);
        flags.set(Flags::ALL_RESOURCES_BOUND, interface.all_resources_bound);
        flags.set(Flags::NATIVE_16BIT, interface.native_16bit);
        flags.set(
            Flags::RAY_TRACING_1_1,
            options.validator < 8 && has_tier_1_1_subobject(interface),
        );
        Self {
            flags,
            ..Self::NOTHING
        }
    }

    pub fn add(&mut self, other: Self) {
        self.flags |= other.flags;
        self.stages &= other.stages;
        self.model = self.model.max(other.model);
    }
}

/// What each function needs together with the functions that it calls.
pub fn of_functions(
    emitted: &[Emitted],
    module: &Module<Cfg>,
    calls: &CallGraph,
) -> Table<FuncId, Needs> {
    let mut totals = Table::filled(module.functions.len(), Needs::NOTHING);
    for function in emitted {
        totals[function.source] = function.needs;
    }
    for function in emitted {
        for callee in calls.reached_from(function.source) {
            let inner = totals[callee];
            totals[function.source].add(inner);
        }
    }
    for entry in &module.interface.entries {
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
    functions: &Table<FuncId, Needs>,
    warnings: &mut Vec<Diagnostic>,
) -> Flags {
    let mut flags = bindings.flags(interface, options.validator)
        | functions.values().map(|needs| needs.flags).collect();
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
            // A reader takes a module without any flag to have the default, which is that views do
            // not overlap.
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
    // Of `D3D12_STATE_OBJECT_FLAGS`.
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
