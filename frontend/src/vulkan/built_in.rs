//! Built-in variables, as system values.

use midend::diagnostic::{Diagnostic, Warning};
use midend::interface::{
    Component, Element, Interpolation, Role, SignaturePoint, Stage, SystemValue,
};
use midend::ir::{Op, Type, Value};
use midend::math;
use midend::target::Capability;
use rspirv::spirv::BuiltIn;

use super::functions::subgroup::lanes_below;
use super::functions::{bits, float};
use super::signature::{Input, Link, ROWS, Side, interpolation};
use super::varying::Cell;
use super::{DepthBound, Marks, PipelineLayout, Shader};
use crate::error::Result;

/// The first of the two rows for clip and cull distances.
const DISTANCE_ROW: u32 = ROWS - 4;

/// The row and column of a system value between stages. They are fixed, so that any two stages
/// agree.
fn fixed_register(value: SystemValue) -> Option<(u32, u8)> {
    Some(match value {
        SystemValue::Position => (0, 0),
        SystemValue::RenderTargetArrayIndex => (ROWS - 1, 0),
        SystemValue::ViewportArrayIndex => (ROWS - 1, 1),
        SystemValue::ShadingRate => (ROWS - 1, 2),
        SystemValue::PrimitiveId => (ROWS - 1, 3),
        _ => return None,
    })
}

/// An element that a built-in needs.
pub struct Need {
    value: SystemValue,
    index: u32,
    component: Component,
    columns: u8,
    place: Option<(u32, u8)>,
    interpolation: Interpolation,
}

impl Need {
    fn new(value: SystemValue, component: Component, columns: u8) -> Self {
        Self {
            value,
            index: 0,
            component,
            columns,
            place: fixed_register(value),
            interpolation: Interpolation::Undefined,
        }
    }

    fn word(value: SystemValue) -> Self {
        Self::new(value, Component::U32, 1)
    }

    pub fn without_register(value: SystemValue) -> Self {
        Self {
            place: None,
            ..Self::word(value)
        }
    }

    /// The element for one of `len` distances. Clip distances fill their rows from the start and
    /// cull distances from the end, so that a stage can find one kind without knowing of the other.
    fn distance(built_in: BuiltIn, index: u32, len: u32) -> Result<Self> {
        ensure!(len <= 8, "Direct3D has at most 8 clip and cull distances");
        let index = index / 4;
        let columns = (len - index * 4).min(4) as u8;
        let (value, place) = match built_in {
            BuiltIn::ClipDistance => (SystemValue::ClipDistance, (DISTANCE_ROW + index, 0)),
            _ => (
                SystemValue::CullDistance,
                (DISTANCE_ROW + 1 - index, 4 - columns),
            ),
        };
        Ok(Self {
            index,
            place: Some(place),
            ..Self::new(value, Component::F32, columns)
        })
    }
}

/// The words of the constant buffer `draw_parameters`.
#[derive(Clone, Copy)]
enum DrawParameter {
    FirstVertex = 0,
    FirstInstance = 1,
    Index = 2,
}

/// The first free row after every element that is before the end of `usual`, or else a gap from its
/// start on. If none is free, the clash is reported later.
fn free_row(elements: &[Element], usual: std::ops::Range<u32>) -> u32 {
    let rows = || {
        elements
            .iter()
            .filter_map(|element| element.place)
            .map(|(row, _)| row)
    };
    let after = rows()
        .filter(|&row| row < usual.end)
        .max()
        .map_or(0, |row| row + 1);
    let mut candidates = (after..ROWS).chain(usual.start..after);
    candidates
        .find(|&row| rows().all(|taken| taken != row))
        .unwrap_or(usual.start)
}

impl Shader<'_> {
    /// The scalars of the variables that are a built-in input.
    fn inputs_of(&self, built_in: BuiltIn) -> impl Iterator<Item = &Input> {
        let inputs = self.signature.input_scalars.iter();
        inputs.filter(
            move |input| matches!(input.varying.link, Link::BuiltIn(other) if other == built_in),
        )
    }

    pub(super) fn uses(&self, built_in: BuiltIn) -> bool {
        self.inputs_of(built_in).any(|input| input.is_used)
    }

    pub(super) fn runs_per_sample(&self) -> bool {
        let is_sampled =
            |input: &Input| input.is_used && input.varying.marks.contains(Marks::SAMPLE);
        self.stage == Stage::Pixel
            && (self.uses(BuiltIn::SampleId)
                || self.uses(BuiltIn::SamplePosition)
                || self.signature.input_scalars.iter().any(is_sampled))
    }

    /// The index of an element among the inputs or the outputs, which gain it if it is new.
    pub(super) fn system_element(&mut self, need: Need, side: Side) -> Result<u32> {
        let name = need.value.name();
        let stage = self.stage;
        let point = self.point(side);
        let noun = if side == Side::Input {
            "inputs"
        } else {
            "outputs"
        };
        let links_by_register = self.links_by_register();
        let elements = &mut self.signature.elements[side];
        let role = match (need.value, point) {
            (SystemValue::PrimitiveId, SignaturePoint::GeometryVertexIn) => Role::Shadow,
            (value, _) => value.role(point),
        };
        if matches!(role, Role::Unavailable | Role::Arbitrary | Role::Intrinsic) {
            refuse!("a {stage} shader has no '{name}' among its {noun}");
        }
        if let Some(capability) = need.value.capability()
            && let Some(needs) = self.module.target.lacks(capability)
        {
            refuse!("'{name}' needs {needs}");
        }
        let is_needed = |element: &Element| {
            element.system_value == need.value && element.indices == [need.index]
        };
        if let Some(known) = elements.iter().position(is_needed) {
            ensure!(
                elements[known].columns == need.columns,
                "'{name}' is declared twice, with different sizes"
            );
            return Ok(known as u32);
        }
        let mut element = Element::new(name, point, need.component, need.columns, self.b.span);
        element.indices = vec![need.index];
        element.interpolation = need.interpolation;
        element.place = match point {
            // A vertex's inputs each have a row, and its system values take the next that is free.
            SignaturePoint::VertexIn => Some((free_row(elements, 0..ROWS), 0)),
            _ => need.place.filter(|_| links_by_register),
        };
        elements.push(element);
        Ok(elements.len() as u32 - 1)
    }

    /// No stage writes which way a primitive faces, so that needs no fixed row. As in DXC, it
    /// follows the other inputs: here those by location, which keeps the signature short.
    pub(super) fn place_generated_inputs(&mut self) {
        let inputs = &mut self.signature.elements[Side::Input];
        let row = free_row(inputs, 1..DISTANCE_ROW);
        for element in inputs {
            if element.system_value == SystemValue::IsFrontFace {
                element.place = Some((row, 0));
            }
        }
    }

    /// Gives the position of the vertices that come in an element, if the shader declares it.
    pub(super) fn declare_position_input(&mut self) -> Result {
        if self.inputs_of(BuiltIn::Position).next().is_some() {
            self.system_element(
                Need::new(SystemValue::Position, Component::F32, 4),
                Side::Input,
            )?;
        }
        Ok(())
    }

    /// One component or element of a built-in of one of the vertices that come in.
    pub(super) fn vertex_built_in(
        &mut self,
        built_in: BuiltIn,
        index: u32,
        vertex: Value,
    ) -> Result<Value> {
        let cell = match built_in {
            BuiltIn::Position => {
                self.input_cell(Need::new(SystemValue::Position, Component::F32, 4), index)?
            }
            BuiltIn::ClipDistance | BuiltIn::CullDistance => {
                self.distance_input(built_in, index)?
            }
            BuiltIn::PointSize => return Ok(self.b.float(Type::F32, 1.0)),
            _ => refuse!("in Direct3D a vertex has nothing like the built-in {built_in:?}"),
        };
        Ok(self.load_cell(cell.at(Some(vertex))))
    }

    fn distance_input(&mut self, built_in: BuiltIn, index: u32) -> Result<Cell> {
        let indices = self.inputs_of(built_in).map(|input| input.varying.index);
        let last = indices.fold(index, u32::max);
        self.input_cell(Need::distance(built_in, index, last + 1)?, index % 4)
    }

    fn system_input(&mut self, need: Need, column: u32) -> Result<Value> {
        let cell = self.input_cell(need, column)?;
        Ok(self.load_cell(cell))
    }

    fn input_cell(&mut self, need: Need, column: u32) -> Result<Cell> {
        ensure!(
            column < need.columns.into(),
            "'{}' has no component {column}",
            need.value.name()
        );
        let element = self.system_element(need, Side::Input)?;
        Ok(Cell::new(Side::Input, element, column))
    }

    /// One component or element of a built-in input, as 32 bits or a boolean.
    pub fn built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Value> {
        use BuiltIn::*;
        if let Some(value) = self.stage_built_in(built_in, index)? {
            return Ok(value);
        }
        let b = &mut self.b;
        let axis = index.min(2);
        let mut along_axis = |op| {
            let axis = b.i32(axis);
            b.op(op, &[axis])
        };
        Ok(match built_in {
            GlobalInvocationId => along_axis(Op::ThreadId),
            LocalInvocationId => along_axis(Op::ThreadIdInGroup),
            WorkgroupId => along_axis(Op::GroupId),
            LocalInvocationIndex => b.op(Op::ThreadIndexInGroup, &[]),
            WorkgroupSize => b.i32(self.modes.threads[axis as usize]),
            NumWorkgroups => self.own_constant(
                "workgroup_count",
                self.options.layout.workgroup_count,
                axis,
                3,
            ),
            DeviceIndex => b.i32(0),
            ViewIndex => b.op(Op::ViewId, &[]),
            HelperInvocation => b.op(Op::IsHelperLane, &[]),
            FullyCoveredEXT => b.op(Op::InnerCoverage, &[]),
            SubgroupId | NumSubgroups => {
                let waves = self
                    .signature
                    .waves
                    .ok_or_else(|| fault!("only a workgroup has {built_in:?}"))?;
                if built_in == SubgroupId {
                    waves.own
                } else {
                    waves.count
                }
            }
            SubgroupSize
            | SubgroupLocalInvocationId
            | SubgroupEqMask
            | SubgroupGeMask
            | SubgroupGtMask
            | SubgroupLeMask
            | SubgroupLtMask => self.subgroup_built_in(built_in, index),
            VertexIndex => self.index_in_draw(SystemValue::VertexId, DrawParameter::FirstVertex)?,
            InstanceIndex => {
                self.index_in_draw(SystemValue::InstanceId, DrawParameter::FirstInstance)?
            }
            BaseVertex => self.draw_parameter(DrawParameter::FirstVertex),
            BaseInstance => self.draw_parameter(DrawParameter::FirstInstance),
            DrawIndex => self.draw_parameter(DrawParameter::Index),
            _ => self.fragment_built_in(built_in, index)?,
        })
    }

    fn subgroup_built_in(&mut self, built_in: BuiltIn, index: u32) -> Value {
        let b = &mut self.b;
        let size = b.op(Op::WaveLaneCount, &[]);
        let own = b.op(Op::WaveLaneIndex, &[]);
        let zero = b.i32(0);
        let next = b.op_imm(Op::Add, own, 1);
        let bounds = match built_in {
            BuiltIn::SubgroupSize => return size,
            BuiltIn::SubgroupLocalInvocationId => return own,
            BuiltIn::SubgroupEqMask => [own, next],
            BuiltIn::SubgroupGeMask => [own, size],
            BuiltIn::SubgroupGtMask => [next, size],
            BuiltIn::SubgroupLeMask => [zero, next],
            BuiltIn::SubgroupLtMask => [zero, own],
            _ => unreachable!("this is no built-in of a subgroup"),
        };
        let words = bounds.map(|end| lanes_below(b, end)[index.min(3) as usize]);
        b.op(Op::Xor, &words)
    }

    /// Direct3D counts vertices and instances from 0, wherever the draw starts.
    fn index_in_draw(&mut self, value: SystemValue, first: DrawParameter) -> Result<Value> {
        let count = self.system_input(Need::word(value), 0)?;
        let first = self.draw_parameter(first);
        Ok(self.b.op(Op::Add, &[count, first]))
    }

    /// From the device if the target can ask it, and otherwise from the application.
    fn draw_parameter(&mut self, parameter: DrawParameter) -> Value {
        let offset = match parameter {
            DrawParameter::FirstVertex => Some(Op::StartVertexLocation),
            DrawParameter::FirstInstance => Some(Op::StartInstanceLocation),
            DrawParameter::Index => None,
        };
        match (offset, self.options.layout.draw_parameters) {
            (Some(_), _) if self.options.zero_draw_offsets => self.b.i32(0),
            (Some(op), None) if self.has(Capability::DrawOffsets) => self.b.op(op, &[]),
            (_, register) => {
                let register = register.unwrap_or(PipelineLayout::DRAW_PARAMETERS);
                self.own_constant("draw_parameters", register, parameter as u32, 3)
            }
        }
    }

    fn fragment_built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Value> {
        use BuiltIn::*;
        let declared = self.inputs_of(built_in).next();
        let marks = declared.map_or(Marks::empty(), |input| input.varying.marks) - Marks::FLAT;
        Ok(match built_in {
            FragCoord => {
                let interpolation = interpolation(if self.runs_per_sample() {
                    Marks::SAMPLE
                } else {
                    Marks::empty()
                });
                let value = self.system_input(
                    Need {
                        interpolation,
                        ..Need::new(SystemValue::Position, Component::F32, 4)
                    },
                    index,
                )?;
                if index == 3 {
                    math::reciprocal(&mut self.b, value)
                } else {
                    value
                }
            }
            FrontFacing => self.system_input(Need::word(SystemValue::IsFrontFace), 0)?,
            PrimitiveId => self.system_input(Need::word(SystemValue::PrimitiveId), 0)?,
            Layer => self.system_input(Need::word(SystemValue::RenderTargetArrayIndex), 0)?,
            ViewportIndex => self.system_input(Need::word(SystemValue::ViewportArrayIndex), 0)?,
            // Both put the logarithm of the width in bits 2 and 3, and that of the height below.
            ShadingRateKHR => self.system_input(Need::word(SystemValue::ShadingRate), 0)?,
            SampleId => {
                self.system_element(Need::word(SystemValue::SampleIndex), Side::Input)?;
                self.b.op(Op::SampleIndex, &[])
            }
            SamplePosition => {
                let sample = self.built_in(SampleId, 0)?;
                let from_centre =
                    self.b.emit(Op::RenderTargetSamplePosition, &[sample])[index.min(1) as usize];
                float::with_constant(&mut self.b, Op::FAdd, from_centre, 0.5)
            }
            SampleMask if index > 0 => self.b.i32(0),
            SampleMask if self.runs_per_sample() => {
                let sample = self.built_in(SampleId, 0)?;
                let one = self.b.i32(1);
                let coverage = self.b.op(Op::Coverage, &[]);
                let own = bits::shift(&mut self.b, Op::Shl, one, sample);
                self.b.op(Op::And, &[coverage, own])
            }
            SampleMask => self.b.op(Op::Coverage, &[]),
            ClipDistance | CullDistance => {
                let cell = self.distance_input(built_in, index)?;
                self.load_cell(cell)
            }
            BaryCoordKHR | BaryCoordNoPerspKHR => {
                let marks = if built_in == BaryCoordKHR {
                    marks - Marks::NO_PERSPECTIVE
                } else {
                    marks | Marks::NO_PERSPECTIVE
                };
                let need = Need::new(SystemValue::Barycentrics, Component::F32, 3);
                self.system_input(
                    Need {
                        index: (built_in != BaryCoordKHR).into(),
                        interpolation: interpolation(marks),
                        ..need
                    },
                    index,
                )?
            }
            _ => refuse!("Direct3D has no input like the built-in {built_in:?}"),
        })
    }

    /// Where one of the `len` components or elements of a built-in output goes, if anywhere.
    pub(super) fn built_in_output(
        &mut self,
        built_in: BuiltIn,
        index: u32,
        len: u32,
        side: Side,
    ) -> Result<Option<Cell>> {
        use BuiltIn::*;
        let need = match built_in {
            Position => Need::new(SystemValue::Position, Component::F32, 4),
            PrimitiveId => Need::word(SystemValue::PrimitiveId),
            CullPrimitiveEXT => Need::new(SystemValue::CullPrimitive, Component::Bool, 1),
            PrimitivePointIndicesEXT => refuse!("in Direct3D a mesh is of lines or triangles"),
            PointSize => {
                let message = "PointSize is ignored: in Direct3D a point is always one pixel";
                let warning = Diagnostic::warning(Warning::PointSize, self.b.span, message);
                // Each vertex of a geometry shader, and each run of a hull shader, gets here.
                if self.diagnostics.iter().all(|said| said.message != message) {
                    self.diagnostics.push(warning);
                }
                return Ok(None);
            }
            ClipDistance | CullDistance => Need::distance(built_in, index, len)?,
            Layer => Need::word(SystemValue::RenderTargetArrayIndex),
            ViewportIndex => Need::word(SystemValue::ViewportArrayIndex),
            PrimitiveShadingRateKHR => Need::word(SystemValue::ShadingRate),
            FragStencilRefEXT => Need::word(SystemValue::StencilRef),
            SampleMask if index > 0 => return Ok(None),
            SampleMask => Need::word(SystemValue::Coverage),
            // After early tests, Vulkan ignores the shader's depth.
            FragDepth if self.modes.early_fragment_tests => return Ok(None),
            FragDepth => Need::new(self.depth_output(), Component::F32, 1),
            _ => refuse!("Direct3D has no output like the built-in {built_in:?}"),
        };
        let column = if matches!(built_in, ClipDistance | CullDistance) {
            index % 4
        } else {
            index
        };
        ensure!(
            column < need.columns.into(),
            "the built-in {built_in:?} has no component {column}"
        );
        let element = self.system_element(need, side)?;
        Ok(Some(Cell::new(side, element, column)))
    }

    /// A bound on depth is only a hint, and Direct3D would want the position at the centroid for
    /// it.
    fn depth_output(&self) -> SystemValue {
        let reads_position = self.signature.elements[Side::Input]
            .iter()
            .any(|element| element.system_value == SystemValue::Position);
        match self.modes.depth_bound {
            Some(DepthBound::Greater) if !reads_position => SystemValue::DepthGreaterEqual,
            Some(DepthBound::Less) if !reads_position => SystemValue::DepthLessEqual,
            _ => SystemValue::Depth,
        }
    }
}
