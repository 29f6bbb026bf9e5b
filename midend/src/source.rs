//! Positions in the text of one compilation.

/// A range in the one address space that all sources of a compilation share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first position.
    pub start: u32,
    /// One past the last position.
    pub end: u32,
}

impl Span {
    /// No position: no source starts at 0.
    pub const NONE: Span = Span { start: 0, end: 0 };

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}
