//! Any compiler's containers, part by part.

mod builder;
mod reader;

use backend::container::Part;

pub use self::builder::Builder;
pub use self::reader::Reader;

/// The part that a `DXC_FOURCC` names.
pub fn part_named(code: u32) -> Part {
    Part(code.to_le_bytes())
}
