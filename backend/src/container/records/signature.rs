//! The `ISG1`, `OSG1` and `PSG1` parts, from DXC's `include/dxc/DxilContainer/DxilContainer.h`.

use zerocopy::little_endian::{U16, U32};

records! {
    /// `DxilProgramSignature`. The rows follow, and then their names.
    struct Header[8] {
        row_count: U32,
        rows_offset: U32,
    }

    /// `DxilProgramSignatureElement`: one row of an element.
    struct Row[32] {
        stream: U32,
        /// From the start of the part.
        name_offset: U32,
        semantic_index: U32,
        /// `D3D_NAME`.
        system_value: U32,
        /// `DxilProgramSigCompType`.
        component: U32,
        /// All ones if it has none.
        register: U32,
        /// The columns that it takes.
        mask: u8,
        /// The columns that an input reads, or that an output never writes.
        usage_mask: u8,
        padding: U16,
        /// `DxilProgramSigMinPrecision`.
        min_precision: U32,
    }
}
