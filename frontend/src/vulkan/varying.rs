//! Reading a stage's inputs and writing its outputs.

use midend::interface::{Interpolation, Stage};
use midend::ir::{IntPredicate, Interpolant, Op, Type, Value, Values};
use midend::math::{self, Number};
use rspirv::spirv::BuiltIn;

use super::functions::bits::{reinterpret, resize};
use super::signature::{Link, Output, Side, Varying};
use super::{Marks, Place, Root, Shader};
use crate::error::{Result, error};
use crate::memory::{Offset, Vertex};

/// One 32-bit component of a signature.
#[derive(Clone, Copy)]
pub struct Cell {
    pub side: Side,
    pub element: u32,
    pub row: u32,
    pub column: u32,
    /// Or the primitive, in a stage that sees several.
    pub vertex: Option<Value>,
}

impl Cell {
    pub fn new(side: Side, element: u32, column: u32) -> Self {
        Self {
            side,
            element,
            row: 0,
            column,
            vertex: None,
        }
    }

    pub fn at(self, vertex: Option<Value>) -> Self {
        Self { vertex, ..self }
    }
}

/// Where an input is interpolated, with the operands for that.
#[derive(Clone, Copy)]
pub struct Interpolate {
    pub at: Interpolant,
    pub operands: [Value; 2],
}

/// The type that a scalar of up to 32 bits has between stages.
fn word_type(ty: Type) -> Type {
    if ty.is_float() { Type::F32 } else { Type::I32 }
}

impl Shader<'_> {
    /// One leaf of a numeric input. A run-time index reads each that it may mean, and selects one.
    pub(super) fn read_input(
        &mut self,
        place: &Place,
        leaf: u32,
        interpolate: Option<Interpolate>,
    ) -> Result<Value> {
        let Root::Signature {
            first,
            index,
            vertex,
        } = place.root
        else {
            unreachable!("this is no input")
        };
        let slot = self.signature.slots[first as usize].clone();
        ensure!(
            !slot.is_output,
            "the outputs of a mesh shader cannot be read"
        );
        let scalars = slot.scalars;
        let vertex = match vertex {
            Vertex::At(vertex) => Some(vertex),
            Vertex::Only | Vertex::Unchosen => None,
        };
        let index = index.times(self.types[place.ty].leaves).plus(leaf);
        let first = scalars
            .start
            .saturating_add(index.constant)
            .min(scalars.end - 1);
        let mut chosen = self.read_scalar(first, vertex, interpolate)?;
        let Some(dynamic) = index.dynamic() else {
            return Ok(chosen);
        };
        let candidates = (first..scalars.end).step_by(index.scale() as usize);
        for (scalar, steps) in candidates.zip(0..).skip(1) {
            self.spend(1)?;
            let candidate = self.read_scalar(scalar, vertex, interpolate)?;
            let is_meant = self.b.op_imm(Op::ICmp(IntPredicate::Eq), dynamic, steps);
            chosen = self.b.select(is_meant, candidate, chosen);
        }
        Ok(chosen)
    }

    /// An input, interpolated somewhere else than it is declared to be.
    pub fn interpolate(&mut self, place: &Place, interpolate: Interpolate) -> Result<Values> {
        let data = self.types[place.ty];
        let is_input = matches!(place.root, Root::Signature { .. }) && data.numeric.is_some();
        ensure!(
            is_input,
            "only a scalar or a vector that is an input can be interpolated"
        );
        (0..data.leaves)
            .map(|leaf| self.read_input(place, leaf, Some(interpolate)))
            .collect()
    }

    fn read_scalar(
        &mut self,
        index: u32,
        vertex: Option<Value>,
        mut interpolate: Option<Interpolate>,
    ) -> Result<Value> {
        let varying = self.signature.input_scalars[index as usize].varying;
        let scalar = varying.scalar;
        let first = match varying.link {
            Link::Location(first) => first,
            Link::BuiltIn(built_in) => {
                let value = match vertex {
                    Some(vertex) => self.vertex_built_in(built_in, varying.index, vertex)?,
                    None => self.built_in(built_in, varying.index)?,
                };
                let from = if self.b.ty(value).is_float() {
                    Number::Float
                } else {
                    Number::Unsigned
                };
                return Ok(math::convert(
                    &mut self.b,
                    value,
                    from,
                    scalar.ty,
                    scalar.number,
                ));
            }
        };
        if let (None, Some(vertex)) = (interpolate, varying.vertex) {
            let operands = [self.b.i32(vertex.into()), self.b.absent(Type::I32)];
            interpolate = Some(Interpolate {
                at: Interpolant::Vertex,
                operands,
            });
        }
        let side = self.side_of(&varying, Side::Input);
        let low = self.read_cell(self.cell_at(side, first).at(vertex), interpolate);
        if varying.words() == 1 {
            let word = math::bitcast(&mut self.b, low, word_type(scalar.ty));
            return Ok(resize(&mut self.b, word, scalar.number, scalar.ty));
        }
        let high = self.read_cell(self.cell_at(side, first + 1).at(vertex), interpolate);
        let words = [low, high].map(|word| math::bitcast(&mut self.b, word, Type::I32));
        Ok(reinterpret(&mut self.b, &words, scalar.ty)[0])
    }

    /// A component, counted from the start of location 0.
    fn cell_at(&self, side: Side, word: u32) -> Cell {
        Cell::new(
            side,
            self.signature.located[side][word as usize / 4].into(),
            word % 4,
        )
    }

    fn read_cell(&mut self, cell: Cell, interpolate: Option<Interpolate>) -> Value {
        let value = self.load_cell(cell);
        let is_flat = self.signature.elements[cell.side][cell.element as usize].interpolation
            == Interpolation::Constant;
        match interpolate {
            Some(Interpolate {
                at,
                operands: [x, y],
            }) if is_flat == (at == Interpolant::Vertex) => {
                self.b.op(Op::Reinterpolate(at), &[value, x, y])
            }
            _ => value,
        }
    }

    /// The type of a cell, and the element, the row and the column that ops find it by.
    fn address(&mut self, cell: Cell) -> (Type, Values) {
        let element = &self.signature.elements[cell.side][cell.element as usize];
        let b = &mut self.b;
        let operands = [
            b.i32(cell.element),
            b.i32(cell.row),
            b.i8(cell.column as u8),
        ];
        (element.component.storage(), Values::from_slice(&operands))
    }

    pub(super) fn load_cell(&mut self, cell: Cell) -> Value {
        let (ty, mut operands) = self.address(cell);
        if cell.side == Side::Patch {
            return self.b.op_as(Op::LoadPatchConstant, ty, &operands);
        }
        if let Some(vertex) = cell.vertex {
            self.note_point(vertex);
        }
        operands.push(cell.vertex.unwrap_or_else(|| self.b.absent(Type::I32)));
        self.b.op_as(Op::LoadInput, ty, &operands)
    }

    pub(super) fn store_cell(&mut self, cell: Cell, word: Value) {
        let (ty, mut operands) = self.address(cell);
        operands.push(math::bitcast(&mut self.b, word, ty));
        operands.extend(cell.vertex);
        let op = match (cell.side == Side::Patch, cell.vertex) {
            (false, None) => Op::StoreOutput,
            (true, None) => Op::StorePatchConstant,
            (false, Some(_)) => Op::StoreVertexOutput,
            (true, Some(_)) => Op::StorePrimitiveOutput,
        };
        self.b.emit(op, &operands);
    }

    /// Writes out what the variables of the outputs now hold.
    pub fn write_outputs(&mut self) -> Result {
        let span = self.b.span;
        let side = if self.is_patch_function() {
            Side::Patch
        } else {
            Side::Output
        };
        let has_points = self.stage == Stage::Hull && side == Side::Output;
        let point = has_points.then(|| self.b.op(Op::OutputControlPointId, &[]));
        self.spend(self.signature.output_scalars.len())?;
        for index in 0..self.signature.output_scalars.len() {
            let output = self.signature.output_scalars[index];
            let is_level =
                output.side == Side::Patch && matches!(output.varying.link, Link::BuiltIn(_));
            if output.side != side || is_level {
                continue;
            }
            if self.is_written(&output) || self.is_required(&output.varying) {
                self.b.span = output.varying.span;
                let words = self.output_words(&output, point);
                self.write_words(&output.varying, output.len, None, &words)?;
            } else {
                self.signature.output_scalars[index].is_left_out = true;
            }
        }
        self.b.span = span;
        if side == Side::Patch {
            self.write_factors()?;
        }
        Ok(())
    }

    fn is_written(&self, output: &Output) -> bool {
        output.is_initialized || self.memory.arrays[output.array].is_stored
    }

    /// Whether the next stage may read an output, so that it must have a value.
    fn is_required(&self, varying: &Varying) -> bool {
        match varying.link {
            Link::BuiltIn(built_in) => built_in == BuiltIn::Position,
            Link::Location(_) => self.stage != Stage::Pixel,
        }
    }

    /// A vertex takes the built-ins that are stored to ahead of it in the code. In a loop, a later
    /// store could be meant for it too.
    pub(super) fn check_emitted_outputs(&self) -> Result {
        let mut outputs = self.signature.output_scalars.iter();
        match outputs.find(|output| output.is_left_out && self.is_written(output)) {
            Some(late) => error(
                late.varying.span,
                "this output must be stored to ahead of the first place that emits a vertex",
            ),
            None => Ok(()),
        }
    }

    /// What an output holds, for the control `point` if it has one for each.
    pub(super) fn output_words(&mut self, output: &Output, point: Option<Value>) -> Values {
        let array = self.memory.arrays[output.array];
        let b = &mut self.b;
        let point = point.unwrap_or_else(|| b.i32(0));
        let index = Offset::of(b, point)
            .times(output.len)
            .plus(output.varying.index);
        let value = array.load(b, index);
        self.words_of(&output.varying, value)
    }

    pub(super) fn words_of(&mut self, varying: &Varying, value: Value) -> Values {
        let b = &mut self.b;
        if varying.marks.contains(Marks::INVARIANT) {
            b.emit(Op::Precise, &[value]);
        }
        match varying.words() {
            1 => Values::from_slice(&[resize(
                b,
                value,
                varying.scalar.number,
                word_type(varying.scalar.ty),
            )]),
            _ => reinterpret(b, &[value], Type::I32),
        }
    }

    /// Writes one of the `len` scalars of an output's slot.
    pub(super) fn write_words(
        &mut self,
        varying: &Varying,
        len: u32,
        vertex: Option<Value>,
        words: &[Value],
    ) -> Result {
        let side = self.side_of(varying, Side::Output);
        match varying.link {
            Link::BuiltIn(built_in) => {
                let mut word = words[0];
                let is_flipped = built_in == BuiltIn::Position
                    && varying.index == 1
                    && self.options.flip_y
                    && self.stage != Stage::Hull;
                if is_flipped && self.b.ty(word) == Type::F32 {
                    word = self.b.neg(word);
                }
                if let Some(cell) = self.built_in_output(built_in, varying.index, len, side)? {
                    self.store_cell(cell.at(vertex), word);
                }
            }
            Link::Location(first) => {
                for (at, &word) in (first..).zip(words) {
                    self.store_cell(self.cell_at(side, at).at(vertex), word);
                }
            }
        }
        Ok(())
    }
}
