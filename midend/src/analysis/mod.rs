//! Facts about a body, computed without changing it.

pub mod graph;
mod liveness;
mod summary;
mod trip_count;

pub use liveness::Liveness;
pub use summary::{Summaries, Summary};
pub use trip_count::TripCounter;
