//! Facts about a body, computed without changing it.

mod counters;
mod edges;
pub mod graph;
mod interval;
mod liveness;
mod ranges;
pub mod report;
mod select_view;
mod summary;
mod trip_count;
mod uniformity;

use std::cell::OnceCell;

use crate::entity::Table;
use crate::ir::{Global, GlobalId, Tree};

pub(crate) use counters::{Counter, counters};
pub(crate) use edges::Edges;
pub use interval::Interval;
pub use liveness::Liveness;
pub use ranges::Ranges;
pub use select_view::{Condition, Connective, SelectView};
pub use summary::{Summaries, Summary};
pub use trip_count::TripCounter;
pub use uniformity::Uniformities;

/// The analyses that have been made of a tree. It never changes, so they hold for every pass that
/// leaves it alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    liveness: OnceCell<Liveness>,
    summaries: OnceCell<Summaries>,
    uniformities: OnceCell<Uniformities>,
}

impl Tree {
    /// What the body needs.
    pub fn liveness(&self) -> &Liveness {
        self.findings.liveness.get_or_init(|| Liveness::of(self))
    }

    /// What each scope holds.
    pub fn summaries(&self) -> &Summaries {
        self.findings.summaries.get_or_init(|| Summaries::of(self))
    }

    /// Which lanes agree on each value. `globals` are those of the body's module.
    pub fn uniformities(&self, globals: &Table<GlobalId, Global>) -> &Uniformities {
        self.findings
            .uniformities
            .get_or_init(|| Uniformities::of(self, globals))
    }
}
