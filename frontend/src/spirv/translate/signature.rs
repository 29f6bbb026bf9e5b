//! Inputs and outputs by location.
//!
//! Direct3D links stages by register, and each is compiled alone, so a location fixes its row. All that
//! shares a location is one element of 32-bit components. Inputs are read where they are loaded; outputs
//! are private variables, which are written out at the end.

use std::ops::Range;

use midend::interface::{Component, Element, Interpolation, SignaturePoint, Stage};
use midend::ir::{IntPredicate, Interpolant, Op, Type, Value, Values};
use midend::math;
use rspirv::spirv::BuiltIn;

use super::bits::{reinterpret, resize};
use super::memory::Column;
use super::pointer::{Offset, Pointer, Root};
use super::types::{Kind, Scalar, TypeId};
use super::waves::Waves;
use super::{Translator, describe};
use crate::spirv::annotations::{Marks, Notes};
use crate::spirv::binary::{At, Id};
use crate::spirv::fault::Result;

/// The rows of a signature.
pub const ROWS: u32 = 32;
/// No signature has room for more scalars than this, at three vertices.
const MAX_LEAVES: u32 = 3 * 4 * ROWS;

#[derive(Clone, Copy)]
pub enum Port {
    /// Counted in 32-bit components from the start of location 0. A 64-bit scalar takes two.
    Location(u32),
    /// A component or an element of a built-in.
    BuiltIn(BuiltIn, u32),
}

/// One scalar of an input or output variable.
#[derive(Clone, Copy)]
pub struct Cell {
    pub port: Port,
    pub scalar: Scalar,
    pub marks: Marks,
    /// For a `PerVertexKHR` input, the vertex that it comes from.
    vertex: Option<u8>,
    /// Its column among its variable's, or for an output among all, and its index there.
    pub column: u32,
    pub index: u32,
    pub variable: At,
}

#[derive(Default)]
pub struct Signature {
    pub inputs: Vec<Element>,
    pub outputs: Vec<Element>,
    pub threads: [u32; 3],
    /// Worked out at the start, if the shader asks.
    pub waves: Option<Waves>,
    /// Column by column.
    pub input_cells: Vec<Cell>,
    pub output_cells: Vec<Cell>,
    /// The input element at each location.
    located_inputs: [u8; ROWS as usize],
}

impl Signature {
    pub fn thread_count(&self) -> u32 {
        self.threads.into_iter().fold(1, u32::saturating_mul).max(1)
    }
}

/// What the outer parts of a variable say about the inner ones.
#[derive(Clone, Copy)]
struct Context {
    marks: Marks,
    component: u32,
    built_in: Option<BuiltIn>,
    vertex: Option<u8>,
    column: u32,
}

/// The cells of one variable so far.
struct Cells {
    list: Vec<Cell>,
    /// How many each column has.
    lengths: Vec<u32>,
    next_location: Option<u32>,
}

/// Where an input is interpolated, with the operands for that.
pub type Place = (Interpolant, [Value; 2]);

pub fn interpolation(marks: Marks) -> Interpolation {
    use Interpolation::*;
    let modes = match marks {
        _ if marks.intersects(Marks::FLAT | Marks::PER_VERTEX) => return Constant,
        _ if marks.contains(Marks::SAMPLE) => [Sample, NoPerspectiveSample],
        _ if marks.contains(Marks::CENTROID) => [Centroid, NoPerspectiveCentroid],
        _ => [Linear, NoPerspective],
    };
    modes[usize::from(marks.contains(Marks::NO_PERSPECTIVE))]
}

impl Translator<'_> {
    pub(super) fn declare_input(&mut self, ty: TypeId) -> Result<Pointer> {
        let mut cells = self.cells(ty)?;
        let first = self.columns.len() as u32;
        cells.sort_by_key(|cell| cell.column);
        for column in cells.chunk_by(|a, b| a.column == b.column) {
            self.columns.push(Column::Input {
                first: self.signature.input_cells.len() as u32,
                len: column.len() as u32,
            });
            self.signature.input_cells.extend_from_slice(column);
        }
        Ok(Pointer::new(ty, Root::Columns(first)))
    }

    pub(super) fn declare_output(
        &mut self,
        ty: TypeId,
        initializer: Option<Id>,
    ) -> Result<Pointer> {
        let cells = self.cells(ty)?;
        let first = self.columns.len() as u32;
        let pointer = self.private_variable(ty, initializer)?;
        self.signature
            .output_cells
            .extend(cells.into_iter().map(|cell| Cell {
                column: first + cell.column,
                ..cell
            }));
        Ok(pointer)
    }

    /// The cells of the variable in hand, in the order of its leaves.
    fn cells(&mut self, ty: TypeId) -> Result<Vec<Cell>> {
        ensure!(
            self.types[ty].leaves <= MAX_LEAVES,
            "this is too large to pass between stages"
        );
        self.spend(self.types[ty].leaves as usize)?;
        let notes = self.annotations.of(self.at);
        let mut cells = Cells {
            list: Vec::new(),
            lengths: vec![0; self.types[ty].columns as usize],
            next_location: None,
        };
        let outside = Context {
            marks: Marks::empty(),
            component: 0,
            built_in: None,
            vertex: None,
            column: 0,
        };
        let context = enter(outside, notes, &mut cells)?;
        match self.types[ty].kind {
            Kind::Array(element, len @ ..=3) if notes.marks.contains(Marks::PER_VERTEX) => {
                let location = cells.next_location;
                for vertex in 0..len as u8 {
                    cells.next_location = location;
                    self.find_cells(
                        element,
                        Context {
                            vertex: Some(vertex),
                            ..context
                        },
                        &mut cells,
                    )?;
                }
            }
            _ => self.find_cells(ty, context, &mut cells)?,
        }
        Ok(cells.list)
    }

    fn find_cells(&self, ty: TypeId, context: Context, cells: &mut Cells) -> Result {
        let data = self.types[ty];
        let scalar = match (data.kind, data.scalar) {
            _ if data.leaves == 0 => return Ok(()),
            (Kind::Array(element, len) | Kind::Matrix(element, len), _) => {
                return (0..len).try_for_each(|_| self.find_cells(element, context, cells));
            }
            (Kind::Struct { .. }, _) => {
                return self.types.members(ty).iter().try_for_each(|member| {
                    let context = Context {
                        column: context.column + member.first_column,
                        ..context
                    };
                    self.find_cells(member.ty, enter(context, member.notes, cells)?, cells)
                });
            }
            (_, Some(scalar)) => scalar,
            _ => refuse!("only numbers can pass between stages"),
        };
        let width = scalar.ty.bits().div_ceil(32);
        let location = cells.next_location;
        let end = context.component.saturating_add(data.leaves * width);
        for component in 0..data.leaves {
            let column = context.column;
            let index = cells.lengths[context.column as usize];
            let port = match (context.built_in, location) {
                (Some(built_in), _) => Port::BuiltIn(built_in, index),
                (_, Some(location)) if location.saturating_add(end.div_ceil(4)) <= ROWS => {
                    Port::Location(location * 4 + context.component + component * width)
                }
                (_, Some(_)) => refuse!("Direct3D has only {ROWS} locations"),
                _ => refuse!("this input or output has no Location"),
            };
            cells.lengths[column as usize] += 1;
            cells.list.push(Cell {
                port,
                scalar,
                marks: context.marks,
                vertex: context.vertex,
                column,
                index,
                variable: self.at,
            });
        }
        cells.next_location = location.map(|location| location.saturating_add(end.div_ceil(4)));
        Ok(())
    }

    /// One element for each location that `cells` take, and the index of each location's.
    fn elements(
        &self,
        cells: &[Cell],
        point: SignaturePoint,
    ) -> Result<(Vec<Element>, [u8; ROWS as usize])> {
        let mut found: [Option<(Cell, u8)>; ROWS as usize] = [None; _];
        for &cell in cells {
            let Port::Location(first) = cell.port else {
                continue;
            };
            for position in first..first + cell.scalar.ty.bits().div_ceil(32) {
                let (_, columns) = found[position as usize / 4].get_or_insert((cell, 0));
                *columns = (position as u8 % 4 + 1).max(*columns);
            }
        }
        let mut elements = Vec::new();
        let mut indices = [0; _];
        for (location, (cell, columns)) in (0..)
            .zip(found)
            .filter_map(|(location, found)| Some((location, found?)))
        {
            let (semantic, row) = match point {
                SignaturePoint::PixelOut => ("SV_Target", location),
                SignaturePoint::VertexIn if self.job.options.layout.is_wgpu => ("LOC", location),
                SignaturePoint::VertexIn => ("TEXCOORD", location),
                // Row 0 is the position's.
                _ => ("TEXCOORD", location + 1),
            };
            if row == ROWS {
                return Err(
                    fault!("only {} locations can pass between stages", ROWS - 1)
                        .or_at(cell.variable),
                );
            }
            let component = match cell.scalar.ty {
                Type::F16 | Type::F32 => Component::F32,
                Type::I16 | Type::I32 => describe::component(Scalar {
                    ty: Type::I32,
                    ..cell.scalar
                }),
                _ => Component::U32,
            };
            let mut element = Element::new(
                semantic,
                point,
                component,
                columns,
                self.job.spans.of(cell.variable),
            );
            (element.indices[0], element.place) = (location, Some((row, 0)));
            element.interpolation = if component == Component::F32 {
                interpolation(cell.marks)
            } else {
                Interpolation::Constant
            };
            indices[location as usize] = elements.len() as u8;
            elements.push(element);
        }
        Ok((elements, indices))
    }

    /// The points at which values enter and leave this stage.
    pub(super) fn points(&self) -> [SignaturePoint; 2] {
        match self.job.options.profile.stage {
            Stage::Vertex => [SignaturePoint::VertexIn, SignaturePoint::VertexOut],
            Stage::Pixel => [SignaturePoint::PixelIn, SignaturePoint::PixelOut],
            _ => [SignaturePoint::ComputeIn; 2],
        }
    }

    pub(super) fn connect_inputs(&mut self) -> Result {
        // A fault in an output matters even if no code touches it.
        for &id in &self.entry.interface {
            let at = self.binary.definition(id)?;
            if matches!(self.items[at], super::value::Item::Refused(_))
                && self.binary[at].operand(0) == rspirv::spirv::StorageClass::Output as u32
            {
                self.item(id)?;
            }
        }
        (self.signature.inputs, self.signature.located_inputs) =
            self.elements(&self.signature.input_cells, self.points()[0])?;
        let has_none = self.signature.inputs.is_empty() && self.signature.output_cells.is_empty();
        ensure!(
            has_none || self.points()[0] != SignaturePoint::ComputeIn,
            "a compute shader has no inputs or outputs by location"
        );
        if self.runs_per_sample() {
            self.built_in(BuiltIn::SampleId, 0)?;
        }
        Ok(())
    }

    /// The cell at `index` among `cells`. A dynamic index reads each that it may mean, and selects one.
    pub(super) fn read_input(
        &mut self,
        cells: Range<u32>,
        index: Offset,
        place: Option<Place>,
    ) -> Result<Value> {
        let first = cells
            .start
            .saturating_add(index.constant)
            .min(cells.end - 1);
        let mut chosen = self.read_cell(self.signature.input_cells[first as usize], place)?;
        let Some(dynamic) = index.dynamic else {
            return Ok(chosen);
        };
        for (cell, steps) in (first..cells.end)
            .step_by(index.scale as usize)
            .zip(0..)
            .skip(1)
        {
            self.spend(1)?;
            let candidate = self.read_cell(self.signature.input_cells[cell as usize], place)?;
            let is_meant = self.b.op_imm(Op::ICmp(IntPredicate::Eq), dynamic, steps);
            chosen = self.b.select(is_meant, candidate, chosen);
        }
        Ok(chosen)
    }

    pub(super) fn read_input_at(&mut self, pointer: Pointer, place: Place) -> Result<Values> {
        let data = self.types[pointer.ty];
        let column = if let Root::Columns(column) = pointer.root {
            self.columns.get(column as usize)
        } else {
            None
        };
        let (Some(&Column::Input { first, len }), Some(_)) = (column, data.scalar) else {
            refuse!("only a scalar or a vector that is an input can be interpolated");
        };
        let offset = pointer.offset.times(data.leaves);
        (0..data.leaves)
            .map(|component| {
                self.read_input(first..first + len, offset.plus(component), Some(place))
            })
            .collect()
    }

    fn read_cell(&mut self, cell: Cell, place: Option<Place>) -> Result<Value> {
        let ty = cell.scalar.ty;
        let first = match cell.port {
            Port::Location(first) => first,
            Port::BuiltIn(built_in, index) => {
                let value = self.built_in(built_in, index)?;
                let from = Scalar {
                    ty: self.b.ty(value),
                    is_signed: false,
                };
                return Ok(math::convert(
                    &mut self.b,
                    value,
                    from.number(),
                    ty,
                    cell.scalar.number(),
                ));
            }
        };
        let place = place.or(cell.vertex.map(|vertex| {
            (
                Interpolant::Vertex,
                [self.b.i32(vertex.into()), self.b.absent(Type::I32)],
            )
        }));
        let word = |position: u32| {
            let element = self.signature.located_inputs[position as usize / 4].into();
            let value = self.load_input(element, position % 4);
            let is_flat =
                self.signature.inputs[element as usize].interpolation == Interpolation::Constant;
            match place {
                Some((at, [x, y])) if is_flat == (at == Interpolant::Vertex) => {
                    self.b.op(Op::Reinterpolate(at), &[value, x, y])
                }
                _ => value,
            }
        };
        let words: Values = (first..first + ty.bits().div_ceil(32)).map(word).collect();
        if ty.bits() == 64 {
            let words: Values = words
                .into_iter()
                .map(|word| math::bitcast(&mut self.b, word, Type::I32))
                .collect();
            return Ok(reinterpret(&mut self.b, &words, ty)[0]);
        }
        let word = math::bitcast(
            &mut self.b,
            words[0],
            if ty.is_float() { Type::F32 } else { Type::I32 },
        );
        Ok(resize(&mut self.b, word, cell.scalar.number(), ty))
    }

    pub(super) fn load_input(&mut self, element: u32, column: u32) -> Value {
        let b = &mut self.b;
        let operands = [
            b.i32(element),
            b.i32(0),
            b.i8(column as u8),
            b.absent(Type::I32),
        ];
        b.op_as(
            Op::LoadInput,
            self.signature.inputs[element as usize].component.storage(),
            &operands,
        )
    }

    pub(super) fn store_output(&mut self, element: u32, column: u32, word: Value) {
        let b = &mut self.b;
        let word = math::bitcast(
            b,
            word,
            self.signature.outputs[element as usize].component.storage(),
        );
        let operands = [b.i32(element), b.i32(0), b.i8(column as u8), word];
        b.emit(Op::StoreOutput, &operands);
    }

    pub(super) fn write_outputs(&mut self) -> Result {
        let (cells, located);
        cells = std::mem::take(&mut self.signature.output_cells);
        (self.signature.outputs, located) = self.elements(&cells, self.points()[1])?;
        for cell in &cells {
            let Column::Array(array) = self.columns[cell.column as usize] else {
                unreachable!("an output is a variable")
            };
            self.go_to(cell.variable);
            let is_position = matches!(cell.port, Port::BuiltIn(BuiltIn::Position, _));
            let is_varying = matches!(cell.port, Port::Location(_))
                && self.points()[1] == SignaturePoint::VertexOut;
            if !(array.is_written || is_position || is_varying) {
                continue;
            }
            let index = self.b.i32(cell.index);
            let value = self.b.load(array.ty, array.pointer, index);
            if cell.marks.contains(Marks::INVARIANT) {
                self.b.emit(Op::Precise, &[value]);
            }
            let words = match array.ty.bits() {
                64 => reinterpret(&mut self.b, &[value], Type::I32),
                _ => {
                    let ty = if array.ty.is_float() {
                        Type::F32
                    } else {
                        Type::I32
                    };
                    Values::from_slice(&[resize(&mut self.b, value, cell.scalar.number(), ty)])
                }
            };
            match cell.port {
                Port::BuiltIn(built_in, index) => {
                    self.write_built_in(built_in, index, array.len, words[0])?
                }
                Port::Location(first) => {
                    (first..).zip(words).for_each(|(at, word)| {
                        self.store_output(located[at as usize / 4].into(), at % 4, word)
                    });
                }
            }
        }
        self.go_to(self.entry.at);
        self.place_generated_inputs();
        self.check_rows()
    }

    /// Built-ins take the last rows, which the highest locations may want too.
    fn check_rows(&self) -> Result {
        for elements in [&self.signature.inputs, &self.signature.outputs] {
            let (located, built_in): (Vec<_>, Vec<_>) = elements
                .iter()
                .partition(|element| element.semantic == "TEXCOORD" || element.semantic == "LOC");
            let row = |element: &Element| element.place.map(|(row, _)| row);
            for own in built_in {
                if let Some(rival) = located.iter().find(|rival| row(rival) == row(own)) {
                    refuse!(
                        "location {} has no room beside '{}'",
                        rival.indices[0],
                        own.semantic
                    );
                }
            }
        }
        Ok(())
    }
}

/// Adds what the decorations of a variable or a member say.
fn enter(outer: Context, notes: &Notes, cells: &mut Cells) -> Result<Context> {
    // The second source for blending is the second render target.
    ensure!(
        notes.index == 0 || notes.index == 1 && notes.location == Some(0),
        "in Direct3D only location 0 has a second source for blending, of Index 1"
    );
    cells.next_location = notes
        .location
        .map(|location| location.saturating_add(notes.index))
        .or(cells.next_location);
    let built_in = notes
        .built_in
        .map(|word| BuiltIn::from_u32(word).ok_or_else(|| fault!("there is no built-in {word}")));
    ensure!(
        notes.component < 4,
        "a location has no component {}",
        notes.component
    );
    Ok(Context {
        marks: outer.marks | notes.marks,
        component: notes.component,
        built_in: built_in.transpose()?.or(outer.built_in),
        ..outer
    })
}
