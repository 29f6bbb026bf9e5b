//! Built-in variables, as system values.

use midend::diagnostic::{Diagnostic, Warning};
use midend::interface::{Component, Element, Interpolation, Role, SignaturePoint, SystemValue};
use midend::ir::{Op, Type, Value};
use midend::math;
use midend::target::Capability;
use rspirv::spirv::{BuiltIn, ExecutionMode};

use super::signature::{Cell, Port, ROWS, interpolation};
use super::subgroup::lanes_below;
use super::{Translator, float};
use crate::spirv::Layout;
use crate::spirv::annotations::Marks;
use crate::spirv::fault::Result;

/// The first of the two rows for clip and cull distances.
const DISTANCE_ROW: u32 = ROWS - 4;

/// The row and column of a system value between stages. They are fixed, so that any two stages agree.
fn place(value: SystemValue) -> Option<(u32, u8)> {
    Some(match value {
        SystemValue::Position => (0, 0),
        SystemValue::RenderTargetArrayIndex => (ROWS - 1, 0),
        SystemValue::ViewportArrayIndex => (ROWS - 1, 1),
        SystemValue::ShadingRate => (ROWS - 1, 2),
        _ => return None,
    })
}

/// An element that a built-in needs.
struct Need {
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
            place: place(value),
            interpolation: Interpolation::Undefined,
        }
    }

    fn word(value: SystemValue) -> Self {
        Self::new(value, Component::U32, 1)
    }

    /// The element for one of `len` distances. Clip distances fill their rows from the start and cull
    /// distances from the end, so that a stage can find one kind without knowing of the other.
    fn distance(built_in: BuiltIn, index: u32, len: u32) -> Result<Self> {
        ensure!(len <= 8, "Direct3D has at most 8 clip and cull distances");
        let (index, columns) = (index / 4, (len - index / 4 * 4).min(4) as u8);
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

impl Translator<'_> {
    /// The input cells of a built-in.
    fn cells_of(&self, built_in: BuiltIn) -> impl Iterator<Item = &Cell> {
        self.signature
            .input_cells
            .iter()
            .filter(move |cell| matches!(cell.port, Port::BuiltIn(other, _) if other == built_in))
    }

    pub(super) fn uses(&self, built_in: BuiltIn) -> bool {
        self.cells_of(built_in)
            .any(|cell| self.functions.uses[cell.variable])
    }

    pub(super) fn runs_per_sample(&self) -> bool {
        let is_sampled =
            |cell: &Cell| cell.marks.contains(Marks::SAMPLE) && self.functions.uses[cell.variable];
        self.points()[0] == SignaturePoint::PixelIn
            && (self.uses(BuiltIn::SampleId)
                || self.uses(BuiltIn::SamplePosition)
                || self.signature.input_cells.iter().any(is_sampled))
    }

    /// The index of an element among the inputs or the outputs, which gain it if it is new.
    fn system_element(&mut self, need: Need, is_output: bool) -> Result<u32> {
        let point = self.points()[usize::from(is_output)];
        let name = need.value.name();
        let stage = self.job.options.profile.stage;
        let is_available = !matches!(
            need.value.role(point),
            Role::Unavailable | Role::Arbitrary | Role::Intrinsic
        );
        ensure!(
            is_available,
            "a {stage} shader has no '{name}' among its {}",
            if is_output { "outputs" } else { "inputs" }
        );
        if let Some(capability) = need.value.capability()
            && let Some(needs) = self.module.target.lacks(capability)
        {
            refuse!("'{name}' needs {needs}");
        }
        let elements = if is_output {
            &mut self.signature.outputs
        } else {
            &mut self.signature.inputs
        };
        let known = elements.iter().position(|element| {
            element.system_value == need.value && element.indices == [need.index]
        });
        let index = known.unwrap_or(elements.len());
        if known.is_none() {
            // A vertex's inputs each have a row, and its system values take the first that are free.
            let is_free = |&row: &u32| {
                elements
                    .iter()
                    .all(|element| element.place.is_none_or(|place| place.0 != row))
            };
            let after = elements
                .iter()
                .filter_map(|element| element.place)
                .map(|place| place.0 + 1)
                .max()
                .unwrap_or(0);
            let place = match point {
                SignaturePoint::VertexIn => {
                    Some(((after..ROWS).chain(0..after).find(is_free).unwrap_or(0), 0))
                }
                _ => need.place,
            };
            let element = Element::new(name, point, need.component, need.columns, self.b.span);
            elements.push(Element {
                indices: vec![need.index],
                place,
                interpolation: need.interpolation,
                ..element
            });
        }
        ensure!(
            elements[index].columns == need.columns,
            "'{name}' is declared twice, with different sizes"
        );
        Ok(index as u32)
    }

    /// No stage writes what the rasterizer generates, so that needs no fixed row. As in DXC, it follows the
    /// other inputs: here those by location, which keeps the signature short.
    pub(super) fn place_generated_inputs(&mut self) {
        let inputs = &mut self.signature.inputs;
        let rows = || {
            inputs
                .iter()
                .filter_map(|element| element.place)
                .map(|(row, _)| row)
        };
        let after = rows()
            .filter(|&row| row < DISTANCE_ROW)
            .max()
            .map_or(0, |row| row + 1);
        // If none is free, the clash is reported.
        let row = (after..ROWS)
            .chain(1..after)
            .find(|&row| rows().all(|taken| taken != row))
            .unwrap_or(1);
        let is_generated = |element: &&mut Element| {
            matches!(
                element.system_value,
                SystemValue::PrimitiveId | SystemValue::IsFrontFace
            )
        };
        for (element, column) in inputs.iter_mut().filter(is_generated).zip(0..) {
            element.place = Some((row, column));
        }
    }

    fn system_input(&mut self, need: Need, column: u32) -> Result<Value> {
        ensure!(
            column < need.columns.into(),
            "'{}' has no component {column}",
            need.value.name()
        );
        self.system_element(need, false)
            .map(|element| self.load_input(element, column))
    }

    /// One component or element of a built-in input, as 32 bits or a boolean.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Value> {
        use BuiltIn::*;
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
            WorkgroupSize => b.i32(self.signature.threads[axis as usize]),
            NumWorkgroups => self.own_constant(
                "workgroup_count",
                self.job.options.layout.workgroup_count,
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
                    .ok_or_else(|| fault!("only a compute shader has {built_in:?}"))?;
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
            VertexIndex | InstanceIndex => {
                let (value, word) = if built_in == VertexIndex {
                    (SystemValue::VertexId, 0)
                } else {
                    (SystemValue::InstanceId, 1)
                };
                let terms = [
                    self.system_input(Need::word(value), 0)?,
                    self.draw_parameter(word),
                ];
                self.b.op(Op::Add, &terms)
            }
            BaseVertex => self.draw_parameter(0),
            BaseInstance => self.draw_parameter(1),
            DrawIndex => self.draw_parameter(2),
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
            _ => [zero, own],
        };
        let words = bounds.map(|end| lanes_below(b, end)[index.min(3) as usize]);
        b.op(Op::Xor, &words)
    }

    /// The first vertex, the first instance or the index of the draw. Direct3D counts vertices and
    /// instances from 0, and before model 6.8 only the application can say where a draw starts.
    fn draw_parameter(&mut self, word: u32) -> Value {
        let options = self.job.options;
        let offset = [Op::StartVertexLocation, Op::StartInstanceLocation].get(word as usize);
        match (offset, options.layout.draw_parameters) {
            (Some(_), _) if options.zero_draw_offsets => self.b.i32(0),
            (Some(&op), None) if self.target_has(Capability::DrawOffsets) => self.b.op(op, &[]),
            (_, register) => self.own_constant(
                "draw_parameters",
                register.unwrap_or(Layout::DRAW_PARAMETERS),
                word,
                3,
            ),
        }
    }

    fn fragment_built_in(&mut self, built_in: BuiltIn, index: u32) -> Result<Value> {
        use BuiltIn::*;
        let marks = self
            .cells_of(built_in)
            .next()
            .map_or(Marks::empty(), |cell| cell.marks)
            - Marks::FLAT;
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
                self.system_element(Need::word(SystemValue::SampleIndex), false)?;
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
                let own = super::bits::shift(&mut self.b, Op::Shl, one, sample);
                self.b.op(Op::And, &[coverage, own])
            }
            SampleMask => self.b.op(Op::Coverage, &[]),
            ClipDistance | CullDistance => {
                let len = self
                    .cells_of(built_in)
                    .filter_map(|cell| (cell.index >= index).then_some(cell.index + 1))
                    .max();
                self.system_input(
                    Need::distance(built_in, index, len.unwrap_or(index + 1))?,
                    index % 4,
                )?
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

    /// Writes one of the `len` components or elements of a built-in output.
    pub(super) fn write_built_in(
        &mut self,
        built_in: BuiltIn,
        index: u32,
        len: u32,
        mut word: Value,
    ) -> Result {
        use BuiltIn::*;
        let need = match built_in {
            Position => {
                if index == 1 && self.job.options.flip_y && self.b.ty(word) == Type::F32 {
                    word = self.b.neg(word);
                }
                Need::new(SystemValue::Position, Component::F32, 4)
            }
            PointSize => {
                let message = "PointSize is ignored: in Direct3D a point is always one pixel";
                self.diagnostics.push(Diagnostic::warning(
                    Warning::PointSize,
                    self.b.span,
                    message,
                ));
                return Ok(());
            }
            ClipDistance | CullDistance => Need::distance(built_in, index, len)?,
            Layer => Need::word(SystemValue::RenderTargetArrayIndex),
            ViewportIndex => Need::word(SystemValue::ViewportArrayIndex),
            PrimitiveShadingRateKHR => Need::word(SystemValue::ShadingRate),
            FragStencilRefEXT => Need::word(SystemValue::StencilRef),
            SampleMask if index > 0 => return Ok(()),
            SampleMask => Need::word(SystemValue::Coverage),
            // After early tests, Vulkan ignores the shader's depth.
            FragDepth if self.entry.has(ExecutionMode::EarlyFragmentTests) => return Ok(()),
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
        let element = self.system_element(need, true)?;
        self.store_output(element, column, word);
        Ok(())
    }

    /// A bound on depth is only a hint, and Direct3D would want the position at the centroid for it.
    fn depth_output(&self) -> SystemValue {
        let reads_position = self
            .signature
            .inputs
            .iter()
            .any(|element| element.system_value == SystemValue::Position);
        match [ExecutionMode::DepthGreater, ExecutionMode::DepthLess]
            .map(|mode| self.entry.has(mode) && !reads_position)
        {
            [true, _] => SystemValue::DepthGreaterEqual,
            [_, true] => SystemValue::DepthLessEqual,
            _ => SystemValue::Depth,
        }
    }
}
