//! Who calls whom, once all that can be is inlined.

use indexmap::IndexSet;
use midend::entity::Table;
use midend::interface::{EntryPoint, Interface, Stage};
use midend::ir::FuncId;
use rustc_hash::FxBuildHasher;

/// The functions that each function calls itself.
pub struct CallGraph {
    pub callees: Table<FuncId, Vec<FuncId>>,
}

impl CallGraph {
    pub fn has_calls(&self) -> bool {
        self.callees.values().any(|callees| !callees.is_empty())
    }

    /// The functions that `caller` calls, directly or not.
    pub fn reached_from(&self, caller: FuncId) -> impl Iterator<Item = FuncId> + use<> {
        let mut reached: IndexSet<_, FxBuildHasher> =
            self.callees[caller].iter().copied().collect();
        let mut next = 0;
        while let Some(&function) = reached.get_index(next) {
            reached.extend(&self.callees[function]);
            next += 1;
        }
        reached.into_iter()
    }
}

/// The entry point that `function` is, or is the patch constant function of.
pub fn entry_of(interface: &Interface, function: FuncId) -> Option<&EntryPoint> {
    let mut entries = interface.entries.iter();
    entries.find(|entry| entry.functions().any(|own| own == function))
}

/// The stage that `function` runs in: `Stage::Library` if that depends on its caller.
pub fn stage_of(interface: &Interface, function: FuncId) -> Stage {
    entry_of(interface, function).map_or(interface.profile.stage, EntryPoint::stage)
}
