//! The values that pass from one stage to the next, before they are packed into registers.

use super::{Component, Role, SignaturePoint, StageVariable, SystemValue};
use crate::source::Span;

/// One scalar, vector, matrix or array of them in a signature: `rows` registers of `columns`
/// components.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// The semantic as written, without its index.
    pub semantic: String,
    /// The semantic index of each row.
    pub indices: Vec<u32>,
    /// What the pipeline takes it for: [`SystemValue::Arbitrary`] where it gives the semantic no
    /// meaning.
    pub system_value: SystemValue,
    /// The type of each column.
    pub component: Component,
    /// From 1 to 4.
    pub columns: u8,
    /// As declared. The back end fills in defaults, and clears it where nothing is interpolated.
    pub interpolation: Interpolation,
    /// The stream of a geometry shader's output.
    pub stream: u8,
    /// Its first row and column, where the source language fixes them. Then it does so for the
    /// whole signature.
    pub place: Option<(u32, u8)>,
    /// Set if the target is Vulkan, or if HLSL is compiled for wgpu.
    pub variable: Option<Box<StageVariable>>,
    /// Its declaration.
    pub span: Span,
}

impl Element {
    /// An element of one row, for a semantic such as `TEXCOORD3` at `point`.
    pub fn new(
        semantic: &str,
        point: SignaturePoint,
        component: Component,
        columns: u8,
        span: Span,
    ) -> Self {
        let (name, index) = split_semantic(semantic);
        let system_value = SystemValue::from_name(name)
            .filter(|value| value.role(point) != Role::Arbitrary)
            .unwrap_or(SystemValue::Arbitrary);
        Self {
            semantic: name.to_owned(),
            indices: vec![index],
            system_value,
            component,
            columns,
            interpolation: Interpolation::Undefined,
            stream: 0,
            place: None,
            variable: None,
            span,
        }
    }

    /// The number of registers.
    pub fn rows(&self) -> u32 {
        self.indices.len() as u32
    }
}

/// Splits `TEXCOORD3` into `TEXCOORD` and 3. Without digits the index is 0; one that is too large
/// saturates.
pub fn split_semantic(semantic: &str) -> (&str, u32) {
    let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &semantic[name.len()..];
    let index = if digits.is_empty() {
        0
    } else {
        digits.parse().unwrap_or(u32::MAX)
    };
    (name, index)
}

/// How a pixel shader's input varies across a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Interpolation {
    Undefined = 0,
    Constant,
    Linear,
    Centroid,
    NoPerspective,
    NoPerspectiveCentroid,
    Sample,
    NoPerspectiveSample,
}

impl Interpolation {
    /// Every case.
    pub const ALL: &[Self] = &[
        Self::Undefined,
        Self::Constant,
        Self::Linear,
        Self::Centroid,
        Self::NoPerspective,
        Self::NoPerspectiveCentroid,
        Self::Sample,
        Self::NoPerspectiveSample,
    ];
}
