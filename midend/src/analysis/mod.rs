//! Facts about a body, computed without changing it.

mod counters;
pub mod graph;
mod interval;
mod liveness;
mod ranges;
pub mod report;
mod select_view;
mod summary;
mod trip_count;
mod uniformity;

pub(crate) use counters::{Counter, counters};
pub use interval::Interval;
pub use liveness::Liveness;
pub use ranges::Ranges;
pub use select_view::{Condition, Connective, SelectView};
pub use summary::{Summaries, Summary};
pub use trip_count::TripCounter;
pub use uniformity::Uniformities;
