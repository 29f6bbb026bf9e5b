//! Numbers from LLVM 3.7's `Dwarf.def` and `Dwarf.h`.

// Tags.
pub const ARRAY_TYPE: u32 = 0x01;
pub const CLASS_TYPE: u32 = 0x02;
pub const MEMBER: u32 = 0x0d;
pub const STRUCTURE_TYPE: u32 = 0x13;
pub const TYPEDEF: u32 = 0x16;
pub const BASE_TYPE: u32 = 0x24;
pub const TEMPLATE_VALUE_PARAMETER: u32 = 0x30;
pub const AUTO_VARIABLE: u32 = 0x100;
pub const ARG_VARIABLE: u32 = 0x101;

// Encodings.
pub const BOOLEAN: u32 = 0x02;
pub const FLOAT: u32 = 0x04;
pub const SIGNED: u32 = 0x05;
pub const UNSIGNED: u32 = 0x08;

/// The operator that takes an offset and a size.
pub const BIT_PIECE: u64 = 0x9d;

pub const C_PLUS_PLUS: u32 = 4;
