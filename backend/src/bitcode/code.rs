//! The numbers of blocks, and of the records in each kind of block. They are those of DXC's
//! `include/llvm/Bitcode/LLVMBitCodes.h`, whose enums are named below.

/// `FixedAbbrevIDs` and `BitCodeAbbrevOp::Encoding`, from `BitCodes.h` beside it.
pub mod stream {
    pub const OUTERMOST_ID_WIDTH: u32 = 2;

    pub const END_BLOCK: u32 = 0;
    pub const ENTER_BLOCK: u32 = 1;
    pub const DEFINE_ABBREVIATION: u32 = 2;
    pub const UNABBREVIATED: u32 = 3;
    pub const FIRST_ABBREVIATION: u32 = 4;

    pub const FIXED: u32 = 1;
    pub const VARIABLE: u32 = 2;
    pub const ARRAY: u32 = 3;
    pub const CHAR6: u32 = 4;
    pub const BLOB: u32 = 5;
}

/// `BlockInfoCodes`, from `BitCodes.h`.
pub mod block_info {
    pub const SET_BLOCK: u32 = 1;
}

/// `BlockIDs`.
pub mod block {
    pub const BLOCK_INFO: u32 = 0;
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTES: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    /// Starts the bitcode of LLVM 3.8 and later.
    pub const IDENTIFICATION: u32 = 13;
    pub const SYMBOLS: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
}

/// `ModuleCodes`.
pub mod module {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const SECTION_NAME: u32 = 5;
    pub const VARIABLE: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const COMDAT: u32 = 12;

    /// The version that numbers the operands of instructions backwards from the instruction.
    pub const RELATIVE_OPERANDS: u32 = 1;
    /// Among the flags of a variable: its type is that of its contents.
    pub const EXPLICIT_TYPE: u32 = 2;
}

/// `AttributeCodes`.
pub mod attribute {
    pub const SET: u32 = 2;
    pub const GROUP: u32 = 3;

    /// The subject of a group. The result is 0, and parameters count from 1.
    pub const WHOLE_FUNCTION: u32 = u32::MAX;

    // The forms of an attribute in a group.
    pub const BUILTIN: u32 = 0;
    pub const BUILTIN_WITH_NUMBER: u32 = 1;
    pub const KEY: u32 = 3;
    pub const KEY_AND_VALUE: u32 = 4;
}

/// `ValueSymtabCodes`.
pub mod symbol {
    pub const ENTRY: u32 = 1;
    pub const BLOCK_ENTRY: u32 = 2;
}

/// `TypeCodes`.
pub mod ty {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const LABEL: u32 = 5;
    pub const OPAQUE: u32 = 6;
    pub const INT: u32 = 7;
    pub const POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const METADATA: u32 = 16;
    pub const LITERAL_STRUCT: u32 = 18;
    pub const STRUCT_NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
}

/// `ConstantsCodes`.
pub mod constant {
    pub const SET_TYPE: u32 = 1;
    pub const NULL: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const REAL: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const STRING: u32 = 8;
    pub const TERMINATED_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const ADDRESS: u32 = 12;
    pub const SELECT: u32 = 13;
    pub const EXTRACT_ELEMENT: u32 = 14;
    pub const COMPARE: u32 = 17;
    pub const IN_BOUNDS_ADDRESS: u32 = 20;
    pub const DATA: u32 = 22;
}

/// `MetadataCodes`. The table of debug nodes has the rest.
pub mod metadata {
    pub const STRING: u32 = 1;
    pub const VALUE: u32 = 2;
    pub const NODE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_NODE: u32 = 5;
    pub const KIND: u32 = 6;
    pub const LOCATION: u32 = 7;
    pub const NAMED_NODE: u32 = 10;
    pub const ATTACHMENT: u32 = 11;
    pub const EXPRESSION: u32 = 29;
}

/// `FunctionCodes`.
pub mod function {
    pub const BLOCK_COUNT: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const SAME_LOCATION: u32 = 33;
    pub const CALL: u32 = 34;
    pub const LOCATION: u32 = 35;
    pub const ATOMIC_RMW: u32 = 38;
    pub const ADDRESS: u32 = 43;
    pub const STORE: u32 = 44;
    pub const COMPARE_EXCHANGE: u32 = 46;

    // Flags within records.
    pub const ALLOCA_ALIGNMENT: u32 = 31;
    pub const ALLOCA_EXPLICIT_TYPE: u32 = 64;
    pub const CALL_EXPLICIT_TYPE: u32 = 1 << 15;
    /// The scope of an atomic access.
    pub const ALL_THREADS: u32 = 1;

    /// `add`, `sub`, `mul` and `shl`, which can promise not to wrap.
    pub const WRAPPING_OPERATORS: [u8; 4] = [0, 1, 2, 7];
    /// `udiv`, `sdiv`, `lshr` and `ashr`, which can promise to be exact.
    pub const DIVIDING_OPERATORS: [u8; 4] = [3, 4, 8, 9];
}
