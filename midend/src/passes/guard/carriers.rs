//! The locals in which a lane carries the results of the scope that it is leaving.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// The nth result of each type travels in the nth carrier of that type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CarrierKey {
    pub ty: Type,
    ordinal: u32,
}

pub(super) fn carrier_keys(types: impl Iterator<Item = Type>) -> impl Iterator<Item = CarrierKey> {
    let mut seen = ByType::<u32>::default();
    types.map(move |ty| {
        seen[ty] += 1;
        CarrierKey {
            ty,
            ordinal: seen[ty],
        }
    })
}

pub(super) fn declare_carriers(
    tree: &Tree,
    results: &[Type],
    new: &mut Builder,
) -> FxHashMap<CarrierKey, Local> {
    let of_scope =
        |(scope, _)| carrier_keys(tree.results(scope).iter().map(|result| tree.dfg.ty(result)));
    let keys = tree.placed_scopes().flat_map(of_scope);
    let mut carriers = FxHashMap::default();
    for key in keys.chain(carrier_keys(results.iter().copied())) {
        carriers
            .entry(key)
            .or_insert_with(|| new.declare_one(key.ty));
    }
    carriers
}
