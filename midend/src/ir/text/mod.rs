//! A module of trees as text, which [`parse()`] reads back.
//!
//! ```text
//! resource Out = Uav StructuredBuffer stride 4
//! global $seen = GroupShared 8 x i32
//!
//! fn main() [Entry] threads 8, 1, 1 {
//!   %lane: i32 = ThreadIndexInGroup
//!   %sum: i32 = Loop @1 0, 0 as %i: i32, %total: i32 {
//!     %done: i1 = ICmp(Uge) %i, %lane
//!     If @2 %done {
//!       Exit @1 %total
//!     } else {
//!       Exit @2
//!     }
//!     %next: i32 = Add %i, 1
//!     %more: i32 = Add %total, %i
//!     Repeat %next, %more
//!   }
//!   Store $seen, %lane, %sum
//!   Return
//! }
//! ```
//!
//! A constant is an `i32`, a `float` or an `i1` by its spelling, unless it says otherwise: `1:i64`,
//! `0.5:half`. So are `undef`, and `_` for an absent operand. Unused results at the end of a list
//! are left out. `;` starts a comment. The module may start with the lines `all_resources_bound`
//! and `resources_may_alias`.
//!
//! Whoever writes a test may also leave out a type that the operands imply, the result types of a
//! function that nothing calls, a terminator without operands that only ends its region, and an
//! empty last arm.
//!
//! The text holds what the passes read. It has no signatures, layouts or source positions, so it
//! cannot become DXIL.

mod keywords;
mod lex;
mod names;
mod parse;
mod parse_body;
mod print;

pub(super) use keywords::Keyword;
pub use names::Names;
pub use parse::parse;
