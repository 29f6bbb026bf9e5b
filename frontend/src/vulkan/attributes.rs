//! What a declaration says beside its type: SPIR-V's decorations and WGSL's attributes.

use rspirv::spirv::BuiltIn;

bitflags::bitflags! {
    /// Those that take no operand, by SPIR-V's names.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Marks: u32 {
        const BUFFER_BLOCK = 1;
        const ROW_MAJOR = 1 << 1;
        const NO_PERSPECTIVE = 1 << 2;
        const FLAT = 1 << 3;
        const CENTROID = 1 << 4;
        const SAMPLE = 1 << 5;
        const PER_VERTEX = 1 << 6;
        const INVARIANT = 1 << 7;
        const COHERENT = 1 << 8;
        const VOLATILE = 1 << 9;
        const NON_WRITABLE = 1 << 10;
        const PRECISE = 1 << 11;
        const NON_UNIFORM = 1 << 12;
        const BLOCK = 1 << 13;
        const ALIASED = 1 << 14;
        const PATCH = 1 << 15;
        const PER_PRIMITIVE = 1 << 16;
    }
}

/// Of a variable, or of a member of a struct.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub marks: Marks,
    pub built_in: Option<BuiltIn>,
    pub location: Option<u32>,
    /// The first component that it takes at its location.
    pub component: u32,
    /// Which source of dual-source blending it is.
    pub blend_source: u32,
}
