//! An entry point's signatures, with their defaults filled in and their elements placed in registers.

mod check;
mod pack;

use midend::interface::{
    Component, Element, EntryPoint, Interpolation, Role, SignaturePoint, Stage, SystemValue,
};
use midend::ir::Op;

pub use self::pack::has_room_for_view_id;
use crate::Result;

/// One of an entry point's three signatures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
    /// Patch constants, or a mesh shader's per-primitive outputs.
    Patch,
}

impl Side {
    /// The signature that `op` reads or writes. Its operands start with an element, a row and a column.
    pub fn accessed_by(op: Op) -> Option<Side> {
        match op {
            Op::LoadInput
            | Op::EvalSnapped
            | Op::EvalSampleIndex
            | Op::EvalCentroid
            | Op::AttributeAtVertex => Some(Side::Input),
            Op::StoreOutput | Op::StoreVertexOutput | Op::LoadOutputControlPoint => {
                Some(Side::Output)
            }
            Op::LoadPatchConstant | Op::StorePatchConstant | Op::StorePrimitiveOutput => {
                Some(Side::Patch)
            }
            _ => None,
        }
    }
}

/// The columns of an element that the code touches, one bit each.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub columns: u8,
    /// Those reached through a row that is not constant.
    pub indexed: u8,
}

/// An element, as it is written out.
pub struct Slot<'a> {
    pub element: &'a Element,
    pub role: Role,
    pub component: Component,
    pub interpolation: Interpolation,
    /// Its first row and column, unless it takes no register.
    pub place: Option<(u32, u8)>,
    pub usage: Usage,
}

impl<'a> Slot<'a> {
    pub fn name(&self) -> &'a str {
        match self.element.system_value {
            SystemValue::Arbitrary => &self.element.semantic,
            value => value.name(),
        }
    }

    pub fn first_column(&self) -> u8 {
        self.place.map_or(0, |place| place.1)
    }

    /// The columns that it takes in each of its registers.
    pub fn mask(&self) -> u8 {
        ((1 << self.element.columns) - 1) << self.first_column()
    }
}

pub struct Signatures<'a>(pub [Vec<Slot<'a>>; 3]);

impl<'a> std::ops::Index<Side> for Signatures<'a> {
    type Output = [Slot<'a>];

    fn index(&self, side: Side) -> &[Slot<'a>] {
        &self.0[side as usize]
    }
}

impl<'a> Signatures<'a> {
    pub fn new(entry: &'a EntryPoint, native_16bit: bool, tightly: bool) -> Result<Self> {
        use SignaturePoint::*;
        let [input, output, patch] = match entry.stage() {
            Stage::Vertex => [VertexIn, VertexOut, ComputeIn],
            Stage::Hull => [HullControlPointIn, HullControlPointOut, PatchConstantOut],
            Stage::Domain => [DomainControlPointIn, DomainOut, DomainIn],
            Stage::Geometry => [GeometryVertexIn, GeometryOut, ComputeIn],
            Stage::Pixel => [PixelIn, PixelOut, ComputeIn],
            Stage::Mesh => [MeshIn, MeshVertexOut, MeshPrimitiveOut],
            _ => [ComputeIn; 3],
        };
        let signature = |elements: &'a [Element], point| {
            let mut slots: Vec<_> = elements
                .iter()
                .map(|element| slot(element, point))
                .collect();
            check::elements(&slots, point)?;
            pack::place(&mut slots, point, native_16bit, tightly)?;
            Ok(slots)
        };
        Ok(Self([
            signature(&entry.inputs, input)?,
            signature(&entry.outputs, output)?,
            signature(&entry.patch, patch)?,
        ]))
    }

    /// The number of registers that one stream of a signature takes.
    pub fn rows(&self, side: Side, stream: u8) -> u32 {
        self.scalars(side, stream).div_ceil(4)
    }

    /// One past the last component that one stream of a signature takes, counting four to a register.
    pub fn scalars(&self, side: Side, stream: u8) -> u32 {
        let end = |slot: &Slot| {
            let (row, column) = slot.place?;
            Some((row + slot.element.rows() - 1) * 4 + u32::from(column + slot.element.columns))
        };
        self[side]
            .iter()
            .filter(|slot| slot.element.stream == stream)
            .filter_map(end)
            .max()
            .unwrap_or(0)
    }

    pub fn has(&self, side: Side, value: SystemValue) -> bool {
        self[side]
            .iter()
            .any(|slot| slot.element.system_value == value)
    }

    /// Whether a pixel shader runs once for each sample.
    pub fn per_sample(&self) -> bool {
        let sampled = |slot: &Slot| {
            matches!(
                slot.interpolation,
                Interpolation::Sample | Interpolation::NoPerspectiveSample
            )
        };
        self.has(Side::Input, SystemValue::SampleIndex) || self[Side::Input].iter().any(sampled)
    }
}

pub fn is_depth(value: SystemValue) -> bool {
    matches!(
        value,
        SystemValue::Depth | SystemValue::DepthLessEqual | SystemValue::DepthGreaterEqual
    )
}

fn slot(element: &Element, point: SignaturePoint) -> Slot<'_> {
    use SignaturePoint::*;
    let value = element.system_value;
    let interpolation = match (point, element.interpolation) {
        (VertexIn | PixelOut | PatchConstantOut | DomainIn, _) => Interpolation::Undefined,
        (MeshPrimitiveOut, Interpolation::Undefined) => Interpolation::Constant,
        (GeometryVertexIn, _) if value == SystemValue::PrimitiveId => Interpolation::Undefined,
        // As in DXC, `unorm` and `snorm` floats are not interpolated unless they ask for it.
        (_, Interpolation::Undefined)
            if matches!(element.component, Component::F16 | Component::F32) =>
        {
            Interpolation::Linear
        }
        (_, Interpolation::Undefined) => Interpolation::Constant,
        (_, declared) => declared,
    };
    // A position is in screen space by the time that it is interpolated.
    let interpolation = match (value, interpolation) {
        (SystemValue::Position, Interpolation::Linear) => Interpolation::NoPerspective,
        (SystemValue::Position, Interpolation::Centroid) => Interpolation::NoPerspectiveCentroid,
        (SystemValue::Position, Interpolation::Sample) => Interpolation::NoPerspectiveSample,
        _ => interpolation,
    };
    let component = match (value, element.component) {
        (SystemValue::IsFrontFace, Component::Bool)
        | (_, Component::PackedI8 | Component::PackedU8) => Component::U32,
        (_, component) => component,
    };
    let role = match (value, point) {
        (SystemValue::Arbitrary, _) => Role::Arbitrary,
        (_, GeometryVertexIn) if value.role(point) == Role::Unavailable => value.role(GeometryIn),
        _ => value.role(point),
    };
    Slot {
        element,
        role,
        component,
        interpolation,
        place: None,
        usage: Usage::default(),
    }
}
