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
mod sweep;
mod unmark;
mod unroll;
pub(crate) mod wgpu;

pub(crate) use endless::endless_loops;
pub use linearize::linearize;
pub use structurize::{TooDeep, structurize};
pub use unmark::unmark;

use crate::diagnostic::Diagnostic;
use crate::entity::Table;
use crate::interface::Interface;
use crate::ir::{FuncId, Function, Global, GlobalId, Linkage, Tree, Type};
use crate::target::Target;

/// The most instructions that inlining or unrolling may make.
pub const MAX_INSTS: usize = 1 << 21;

/// What a pass may see and change besides the body it is given.
pub(crate) struct Context<'a> {
    pub functions: &'a Table<FuncId, Function>,
    pub globals: &'a mut Table<GlobalId, Global>,
    pub interface: &'a Interface,
    pub target: Target,
    /// The size of the thread groups that run the body, if that is known.
    pub group_size: Option<[u32; 3]>,
    pub linkage: Linkage,
    pub results: &'a [Type],
    pub optimize: bool,
    pub remarks: bool,
    pub warns_of_undef: bool,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

/// A named transformation of one body.
#[derive(Clone, Copy)]
pub struct Pass {
    /// Its name for `opt --passes`.
    pub name: &'static str,
    /// Gives the new body, or `None` if there is nothing to do.
    pub(crate) run: fn(&Tree, &mut Context) -> Option<Tree>,
    pub(crate) internal_bodies: InternalBodies,
}

/// What a pass does with the bodies of internal functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InternalBodies {
    /// It runs on them as on any other.
    Rebuilt,
    /// It copies them into their callers, and then they are dropped.
    Consumed,
}

impl Pass {
    const fn new(name: &'static str, run: fn(&Tree, &mut Context) -> Option<Tree>) -> Self {
        Self {
            name,
            run,
            internal_bodies: InternalBodies::Rebuilt,
        }
    }

    const fn consuming_internal_bodies(self) -> Self {
        Self {
            internal_bodies: InternalBodies::Consumed,
            ..self
        }
    }
}

macro_rules! passes {
    ($($constant:ident = $pass:expr;)*) => {
        $(#[allow(missing_docs)] pub const $constant: Pass = $pass;)*
        /// Every pass.
        pub const ALL: &[Pass] = &[$($constant),*];
    };
}

passes! {
    INLINE = Pass::new("inline", inline::run).consuming_internal_bodies();
    PROMOTE = Pass::new("promote", promote::run);
    UNROLL = Pass::new("unroll", unroll::run);
    MARKERS = Pass::new("markers", markers::run);
    HANDLES = Pass::new("handles", handles::run);
    ARRAYS = Pass::new("arrays", arrays::run);
    CLEAN = Pass::new("clean", |tree, cx| Some(replay::clean(tree, cx.target)));
    LINT = Pass::new("lint", lint::run);
    SIMPLIFY = Pass::new("simplify", simplify::run);
    MIRROR = Pass::new("mirror", mirror::run);
    PICK = Pass::new("pick", promote::pick::run);
    FORWARD = Pass::new("forward", forward::run);
    SWEEP = Pass::new("sweep", sweep::run);
    ROTATE = Pass::new("rotate", rotate::run);
    HOIST = Pass::new("hoist", hoist::run);
    FLATTEN = Pass::new("flatten", flatten::run);
    CHAIN = Pass::new("chain", chain::run);
    ENDLESS = Pass::new("endless", endless::run);
    BOUND = Pass::new("bound", bound::run);
    NEST = Pass::new("nest", nest::run);
    GUARD = Pass::new("guard", guard::run);
}

/// `promote`, for a body that a front end has made.
pub(crate) const FIRST_PROMOTE: Pass = Pass::new("promote", promote::run_first);

/// Ends the rounds of `unroll`, by reporting each `[unroll]` that is left. It changes nothing.
pub(crate) const CHECK_HINTS: Pass = Pass::new("unroll", |tree, cx| {
    unroll::check_hints(tree, cx);
    None
});

/// Only for a module that [`wgpu::prepare`] has seen.
pub(crate) const WGPU: Pass = Pass::new("wgpu", wgpu::run);
