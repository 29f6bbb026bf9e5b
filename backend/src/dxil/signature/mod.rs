//! An entry point's signatures, with their defaults filled in and their elements placed in
//! registers.

mod check;
mod pack;

use std::ops::{Index, IndexMut};

use midend::interface::{
    Component, Element, EntryPoint, Interpolation, Role, SignaturePoint, SystemValue,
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

/// One `T` for each of an entry point's signatures.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct BySide<T> {
    pub inputs: T,
    pub outputs: T,
    pub patch: T,
}

impl<T> BySide<T> {
    pub(super) fn from_fn(mut make: impl FnMut(Side) -> T) -> Self {
        Self {
            inputs: make(Side::Input),
            outputs: make(Side::Output),
            patch: make(Side::Patch),
        }
    }
}

impl<T> Index<Side> for BySide<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Input => &self.inputs,
            Side::Output => &self.outputs,
            Side::Patch => &self.patch,
        }
    }
}

impl<T> IndexMut<Side> for BySide<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Input => &mut self.inputs,
            Side::Output => &mut self.outputs,
            Side::Patch => &mut self.patch,
        }
    }
}

/// The first register of an element, and its first column there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Start {
    pub row: u32,
    pub column: u8,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Input, Side::Output, Side::Patch];

    pub fn elements(self, entry: &EntryPoint) -> &[Element] {
        match self {
            Side::Input => &entry.inputs,
            Side::Output => &entry.outputs,
            Side::Patch => &entry.patch,
        }
    }

    /// The signature that `op` reads or writes, if its class is `OpClass::Signature`.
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
pub struct Packed<'a> {
    pub element: &'a Element,
    pub role: Role,
    pub component: Component,
    pub interpolation: Interpolation,
    /// `None` if it takes no register.
    pub start: Option<Start>,
    pub usage: Usage,
}

impl<'a> Packed<'a> {
    pub fn name(&self) -> &'a str {
        match self.element.system_value {
            SystemValue::Arbitrary => &self.element.semantic,
            value => value.name(),
        }
    }

    pub fn first_column(&self) -> u8 {
        self.start.map_or(0, |start| start.column)
    }

    /// The columns that it takes in each of its registers.
    pub fn mask(&self) -> u8 {
        ((1 << self.element.columns) - 1) << self.first_column()
    }
}

pub type Signatures<'a> = BySide<Vec<Packed<'a>>>;

impl<'a> Signatures<'a> {
    /// Checks and packs the signatures of `entry`.
    pub(super) fn new(entry: &'a EntryPoint, native_16bit: bool, tightly: bool) -> Result<Self> {
        let [input, output, patch] = SignaturePoint::of_stage(entry.stage());
        let signature = |declared: &'a [Element], point| -> Result<_> {
            let mut elements: Vec<_> = declared
                .iter()
                .map(|element| with_defaults(element, point))
                .collect();
            check::elements(&elements, point)?;
            pack::assign_starts(&mut elements, point, native_16bit, tightly)?;
            Ok(elements)
        };
        Ok(Self {
            inputs: signature(&entry.inputs, input)?,
            outputs: signature(&entry.outputs, output)?,
            patch: signature(&entry.patch, patch)?,
        })
    }

    /// The elements of all three.
    pub(super) fn all(&self) -> impl Iterator<Item = &Packed<'a>> {
        self.inputs.iter().chain(&self.outputs).chain(&self.patch)
    }

    /// The number of registers that one stream of a signature takes.
    pub(super) fn rows(&self, side: Side, stream: u8) -> u32 {
        self.scalars(side, stream).div_ceil(4)
    }

    /// One past the last component that one stream of a signature takes, counting four to a
    /// register.
    pub(super) fn scalars(&self, side: Side, stream: u8) -> u32 {
        let end = |packed: &Packed| {
            let Start { row, column } = packed.start?;
            Some((row + packed.element.rows() - 1) * 4 + u32::from(column + packed.element.columns))
        };
        self[side]
            .iter()
            .filter(|packed| packed.element.stream == stream)
            .filter_map(end)
            .max()
            .unwrap_or(0)
    }

    pub(super) fn has(&self, side: Side, value: SystemValue) -> bool {
        self[side]
            .iter()
            .any(|packed| packed.element.system_value == value)
    }

    /// Whether a pixel shader runs once for each sample.
    pub(super) fn per_sample(&self) -> bool {
        let sampled = |packed: &Packed| {
            matches!(
                packed.interpolation,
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

fn with_defaults(element: &Element, point: SignaturePoint) -> Packed<'_> {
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
    Packed {
        element,
        role,
        component,
        interpolation,
        start: None,
        usage: Usage::default(),
    }
}
