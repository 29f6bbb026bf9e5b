//! Facts about a body, computed without changing it.

mod liveness;
mod summary;
mod trip_count;

pub use liveness::Liveness;
pub use summary::{Summaries, Summary};
pub use trip_count::TripCounter;
