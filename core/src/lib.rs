//! One compilation, from dxc's arguments to its outputs, on the caller's thread.
//!
//! Neither this crate nor those below it start a thread or a program, or look at a clock, the
//! environment or a disk. Whatever they need of the world is borrowed through a [`Request`], so
//! the same request always has the same [`Outputs`].
//!
//! [`Arguments::parse`] reads flags into [`Options`], and [`compile`] does the rest.

#![deny(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

pub mod arguments;
mod cache;
pub mod diagnostic;
pub mod edit;
mod insight;
mod language;
mod options;
mod request;
mod session;
mod warnings;

pub use frontend::files::Includes;
pub use frontend::spirv::Glslang;
pub use midend::pipeline::{Observer, Unobserved};

pub use self::arguments::Arguments;
pub use self::cache::Cache;
pub use self::language::Language;
pub use self::options::{Goal, Options};
pub use self::request::{Outputs, Product, Request, Source, compile};
pub use self::session::{Lowered, Session};
pub use self::warnings::Warnings;
