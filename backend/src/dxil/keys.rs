//! The keys of the lists of properties in metadata, from DXC's
//! `include/dxc/DXIL/DxilMetadataHelper.h`.

/// Of an entry point.
pub mod entry {
    pub const FLAGS: u32 = 0;
    pub const GEOMETRY: u32 = 1;
    pub const DOMAIN: u32 = 2;
    pub const HULL: u32 = 3;
    pub const THREADS: u32 = 4;
    pub const AUTOMATIC_SPACE: u32 = 5;
    pub const PAYLOAD_SIZE: u32 = 6;
    pub const ATTRIBUTES_SIZE: u32 = 7;
    pub const STAGE: u32 = 8;
    pub const MESH: u32 = 9;
    pub const AMPLIFICATION: u32 = 10;
    pub const WAVE_SIZE: u32 = 11;
    pub const WAVE_SIZE_RANGE: u32 = 23;
}

/// Of an element of a signature.
pub mod element {
    pub const STREAM: u32 = 0;
    pub const INDEXED_COLUMNS: u32 = 2;
    pub const USED_COLUMNS: u32 = 3;
}

/// Of a resource.
pub mod resource {
    pub const FORMAT: u32 = 0;
    pub const STRIDE: u32 = 1;
    pub const FEEDBACK: u32 = 2;
    pub const ATOMIC64: u32 = 3;
    pub const REORDER_COHERENT: u32 = 4;
}

/// Of a field's annotation.
pub mod field {
    pub const MATRIX: u32 = 2;
    pub const OFFSET: u32 = 3;
    pub const NAME: u32 = 6;
    pub const COMPONENT: u32 = 7;
    pub const USED: u32 = 9;
    pub const RESOURCE: u32 = 10;
    pub const BIT_FIELDS: u32 = 11;
    pub const WIDTH: u32 = 12;
    pub const VECTOR_SIZE: u32 = 13;

    /// What starts each of the two lists in `dx.typeAnnotations`.
    pub const OF_STRUCTS: u32 = 0;
    pub const OF_FUNCTIONS: u32 = 1;

    /// The last operand of a [`MATRIX`].
    pub const ROW_MAJOR: u32 = 1;
    pub const COLUMN_MAJOR: u32 = 2;
}
