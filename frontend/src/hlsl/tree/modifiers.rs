//! The words ahead of a type.

use midend::interface::ResourceFlags;

bitflags::bitflags! {
    /// The words ahead of a declaration's type.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Modifiers: u64 {
        const CONST = 1;
        const STATIC = 1 << 1;
        const EXTERN = 1 << 2;
        const UNIFORM = 1 << 3;
        const GROUPSHARED = 1 << 4;
        const PRECISE = 1 << 5;
        const GLOBALLY_COHERENT = 1 << 6;
        /// Every checked declaration has this or `COLUMN_MAJOR`, with the default applied. It
        /// speaks of the declaration's own matrices, also as the bare elements of a buffer.
        const ROW_MAJOR = 1 << 7;
        const COLUMN_MAJOR = 1 << 8;
        const UNORM = 1 << 9;
        const SNORM = 1 << 10;
        /// Every checked parameter has this, `OUT` or both.
        const IN = 1 << 11;
        const OUT = 1 << 12;
        const LINEAR = 1 << 13;
        const CENTROID = 1 << 14;
        const NOINTERPOLATION = 1 << 15;
        const NOPERSPECTIVE = 1 << 16;
        const SAMPLE = 1 << 17;
        const CENTER = 1 << 18;
        const POINT = 1 << 19;
        const LINE = 1 << 20;
        const TRIANGLE = 1 << 21;
        const LINE_ADJ = 1 << 22;
        const TRIANGLE_ADJ = 1 << 23;
        const INDICES = 1 << 24;
        const VERTICES = 1 << 25;
        const PRIMITIVES = 1 << 26;
        const PAYLOAD = 1 << 27;
        const EXPORT = 1 << 28;
        const INLINE = 1 << 29;
        const SHARED = 1 << 30;
        const VOLATILE = 1 << 31;
        const TYPEDEF = 1 << 32;
        const REORDER_COHERENT = 1 << 33;
    }
}

impl Modifiers {
    pub const DIRECTION: Self = Self::IN.union(Self::OUT);
    pub const ORIENTATION: Self = Self::ROW_MAJOR.union(Self::COLUMN_MAJOR);
    pub const COHERENCE: Self = Self::GLOBALLY_COHERENT.union(Self::REORDER_COHERENT);
    pub const NORMALISED: Self = Self::UNORM.union(Self::SNORM);
    pub const INTERPOLATION: Self = Self::LINEAR
        .union(Self::CENTROID)
        .union(Self::NOINTERPOLATION)
        .union(Self::NOPERSPECTIVE)
        .union(Self::SAMPLE)
        .union(Self::CENTER);
    pub const PRIMITIVE: Self = Self::POINT
        .union(Self::LINE)
        .union(Self::TRIANGLE)
        .union(Self::LINE_ADJ)
        .union(Self::TRIANGLE_ADJ);
    pub const MESH: Self = Self::INDICES
        .union(Self::VERTICES)
        .union(Self::PRIMITIVES)
        .union(Self::PAYLOAD);
    /// Those that any type may have, and that a `typedef` carries along.
    pub const OF_TYPE: Self = Self::PRECISE
        .union(Self::COHERENCE)
        .union(Self::ORIENTATION)
        .union(Self::NORMALISED)
        .union(Self::CONST)
        .union(Self::VOLATILE);

    /// The coherence that these ask of a resource.
    pub fn coherence(self) -> ResourceFlags {
        if self.contains(Self::GLOBALLY_COHERENT) {
            ResourceFlags::GLOBALLY_COHERENT
        } else if self.contains(Self::REORDER_COHERENT) {
            ResourceFlags::REORDER_COHERENT
        } else {
            ResourceFlags::empty()
        }
    }
}
