//! What Vulkan's "Offset and Stride Assignment" asks of a type, where DXC's layouts can break it.

/// The bytes whose boundaries a vector must not cross.
const ROW: u32 = 16;

/// The room that a type takes in a buffer.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// Up to the end of its last part, as `spirv-val` counts it.
    pub size: u32,
    /// A bit for each byte of a row, which is set if starting there makes a vector cross a
    /// boundary.
    bad_starts: u16,
}

impl Extent {
    pub fn of_vector(size: u32) -> Self {
        let straddles = |&start: &u32| start > 0 && start + size > ROW;
        Self {
            size,
            bad_starts: (0..ROW).filter(straddles).map(|start| 1 << start).sum(),
        }
    }

    /// A matrix is aligned in every layout that forbids straddling.
    pub fn of_matrix(size: u32) -> Self {
        Self {
            size,
            bad_starts: 0,
        }
    }

    /// Adds a `part` at `offset`.
    pub fn include(&mut self, part: Self, offset: u32) {
        self.size = self.size.max(offset.saturating_add(part.size));
        self.bad_starts |= part.bad_starts.rotate_right(offset % ROW);
    }

    pub fn repeated(self, len: u32, stride: u32) -> Self {
        let mut array = Self::default();
        // After so many elements their places within a row repeat.
        for index in (0..len.min(ROW)).chain(len.checked_sub(1)) {
            array.include(self, index.saturating_mul(stride));
        }
        array
    }

    /// Whether a vector crosses a boundary if this is at the start of its buffer.
    pub fn straddles(self) -> bool {
        self.bad_starts & 1 != 0
    }
}
