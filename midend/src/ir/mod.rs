//! One SSA IR, whose control flow is a tree of scopes.
//!
//! A body is a [`Region`]: a sequence of instructions that ends in a terminator. An instruction may
//! be a [`Scope`] (a block, an if, a switch or a loop), whose arms are regions again. There are no
//! phis: a scope has results, a loop also has parameters, and the one jump, `Exit`, leaves any
//! enclosing scope and gives it its results. An arm that "falls out" ends in an exit from its own
//! scope. A value is visible only later in its region and in the regions nested there.
//!
//! **Lanes that enter a scope together and reach its end leave it together, and they meet nowhere
//! else.** An if or a switch groups lanes by arm, and a loop by iteration. So an op's position
//! fixes the lanes that run it, and a pass keeps convergence by leaving convergent ops where they
//! are.
//!
//! Values are scalars. Memory is arrays of one scalar type, addressed as (pointer, index).
//! The flat form, [`Cfg`], exists only at the edges of the compiler.

mod args;
mod builder;
mod cfg;
mod dfg;
mod evaluate;
mod inliner;
mod inst;
mod module;
mod notes;
mod op;

mod text;
mod tree;
mod types;

pub use builder::{Builder, Local, LocalRange};
pub use cfg::{Block, BlockData, BranchKind, Cfg, Edge, Terminator};
pub use dfg::{Def, Dfg, Inst, Value, ValueRange, Values};
pub use evaluate::{Consts, evaluate};
pub use inliner::Inliner;
pub use inst::{Flags, InstData};
pub use module::{FuncId, Function, Global, GlobalId, Linkage, Module, Storage};
pub use notes::{Held, Note, Notes, Run};
pub use op::*;
pub use text::{Names, parse};
pub use tree::{Arm, Hint, MAX_DEPTH, Region, Scope, ScopeData, ScopeKind, Tree};
pub use types::{ByType, Const, Type};
