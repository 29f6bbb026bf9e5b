//! DXIL's numbers for what a geometry shader takes and emits.

use midend::interface::{Geometry, InputPrimitive};

pub fn vertex_count(primitive: InputPrimitive) -> u32 {
    match primitive {
        InputPrimitive::Point => 1,
        InputPrimitive::Line => 2,
        InputPrimitive::Triangle => 3,
        InputPrimitive::LineWithAdjacency => 4,
        InputPrimitive::TriangleWithAdjacency => 6,
        InputPrimitive::Patch(points) => points,
    }
}

/// `InputPrimitive` in DXC's `DxilConstants.h`.
pub fn primitive_code(primitive: InputPrimitive) -> u32 {
    match primitive {
        InputPrimitive::Point => 1,
        InputPrimitive::Line => 2,
        InputPrimitive::Triangle => 3,
        InputPrimitive::LineWithAdjacency => 6,
        InputPrimitive::TriangleWithAdjacency => 7,
        InputPrimitive::Patch(points) => points.saturating_add(7),
    }
}

/// A bit for each stream that is declared.
pub fn stream_mask(geometry: &Geometry) -> u32 {
    let streams = geometry.streams.iter();
    streams.rfold(0, |mask, stream| mask << 1 | u32::from(stream.is_some()))
}

/// The topology that all streams share.
pub fn topology_code(geometry: &Geometry) -> u32 {
    let first = geometry.streams.iter().flatten().next();
    first.map_or(0, |&topology| topology as u32)
}
