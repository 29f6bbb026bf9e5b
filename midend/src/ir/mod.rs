//! The IR.

mod types;

pub use types::{Const, Type};

crate::entity!(
    /// A function of a module.
    pub struct FuncId = "fn"
);
