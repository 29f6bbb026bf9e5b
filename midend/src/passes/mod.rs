//! The passes, each of which rebuilds a body through the builder.
//!
//! [`pipeline`](crate::pipeline) gives their order.

mod arrays;
mod bound;
mod chain;
mod endless;
mod flatten;
mod forward;
mod guard;
mod handles;
mod hoist;
mod inline;
mod linearize;
mod lint;
mod markers;
mod mirror;
mod nest;
mod promote;
mod replay;
mod rotate;
mod simplify;
mod structurize;
mod unmark;
mod unroll;

pub(crate) use endless::endless_loops;
pub use linearize::linearize;
pub use structurize::structurize;
pub use unmark::unmark;
pub(crate) use unroll::check_hints;

use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::interface::Interface;
use crate::ir::{FuncId, Function, Global, GlobalId, Linkage, Tree, Type};

/// The most instructions that inlining or unrolling may make.
pub const MAX_INSTS: usize = 1 << 21;

/// What a pass may see and change besides the body it is given.
pub(crate) struct Context<'a> {
    pub functions: &'a Table<FuncId, Function>,
    pub globals: &'a mut Table<GlobalId, Global>,
    pub interface: &'a Interface,
    /// The size of the thread groups that run the body, if that is known.
    pub group_size: Option<[u32; 3]>,
    pub linkage: Linkage,
    pub results: &'a [Type],
    pub optimize: bool,
    pub remarks: bool,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

/// A named transformation of one body.
#[derive(Clone, Copy)]
pub struct Pass {
    /// Its name for `opt --passes`.
    pub name: &'static str,
    /// Gives the new body, or `None` if there is nothing to do.
    pub(crate) run: fn(&Tree, &mut Context) -> Option<Tree>,
}

macro_rules! passes {
    ($($constant:ident $name:literal $run:expr;)*) => {
        $(#[doc = concat!("`", $name, "`.")] pub const $constant: Pass = Pass { name: $name, run: $run };)*

        /// Every pass.
        pub const ALL: &[Pass] = &[$($constant),*];
    };
}

passes! {
    INLINE "inline" inline::run;
    PROMOTE "promote" promote::run;
    UNROLL "unroll" unroll::run;
    MARKERS "markers" markers::run;
    HANDLES "handles" handles::run;
    ARRAYS "arrays" arrays::run;
    CLEAN "clean" |tree, _| Some(replay::clean(tree));
    LINT "lint" lint::run;
    SIMPLIFY "simplify" simplify::run;
    MIRROR "mirror" mirror::run;
    FORWARD "forward" forward::run;
    ROTATE "rotate" rotate::run;
    HOIST "hoist" hoist::run;
    FLATTEN "flatten" flatten::run;
    CHAIN "chain" chain::run;
    ENDLESS "endless" endless::run;
    BOUND "bound" bound::run;
    NEST "nest" nest::run;
    GUARD "guard" guard::run;
}
