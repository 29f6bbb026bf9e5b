//! Reading a stage's inputs and writing its outputs.

use midend::interface::Interpolation;
use midend::ir::{Def, IntPredicate, Interpolant, Op, Type, Value, Values};
use midend::math::{self, Number};
use rspirv::spirv::BuiltIn;

use super::functions::bits::{reinterpret, resize};
use super::signature::{ElementByLocation, Link, Output, Varying};
use super::{Marks, Place, Root, Shader, Stage};
use crate::error::Result;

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
        let Root::Signature { first, index, .. } = place.root else {
            unreachable!("this is no input")
        };
        let scalars = self.signature.input_slots[first as usize].clone();
        let index = index.times(self.types[place.ty].leaves).plus(leaf);
        let first = scalars
            .start
            .saturating_add(index.constant)
            .min(scalars.end - 1);
        let mut chosen = self.read_scalar(first, interpolate)?;
        let Some(dynamic) = index.dynamic() else {
            return Ok(chosen);
        };
        let candidates = (first..scalars.end).step_by(index.scale() as usize);
        for (scalar, steps) in candidates.zip(0..).skip(1) {
            self.spend(1)?;
            let candidate = self.read_scalar(scalar, interpolate)?;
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

    fn read_scalar(&mut self, index: u32, mut interpolate: Option<Interpolate>) -> Result<Value> {
        let varying = self.signature.input_scalars[index as usize].varying;
        let scalar = varying.scalar;
        let first = match varying.link {
            Link::Location(first) => first,
            Link::BuiltIn(built_in) => {
                let value = self.built_in(built_in, varying.index)?;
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
        let low = self.read_word(first, interpolate);
        if varying.words() == 1 {
            let word = math::bitcast(&mut self.b, low, word_type(scalar.ty));
            return Ok(resize(&mut self.b, word, scalar.number, scalar.ty));
        }
        let high = self.read_word(first + 1, interpolate);
        let words = [low, high].map(|word| math::bitcast(&mut self.b, word, Type::I32));
        Ok(reinterpret(&mut self.b, &words, scalar.ty)[0])
    }

    /// A component, counted from the start of location 0.
    fn read_word(&mut self, word: u32, interpolate: Option<Interpolate>) -> Value {
        let element = self.signature.located_inputs[word as usize / 4].into();
        let value = self.load_input(element, word % 4);
        let is_flat =
            self.signature.inputs[element as usize].interpolation == Interpolation::Constant;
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

    pub(super) fn load_input(&mut self, element: u32, column: u32) -> Value {
        let ty = self.signature.inputs[element as usize].component.storage();
        let b = &mut self.b;
        let operands = [
            b.i32(element),
            b.i32(0),
            b.i8(column as u8),
            b.absent(Type::I32),
        ];
        b.op_as(Op::LoadInput, ty, &operands)
    }

    pub(super) fn store_output(&mut self, element: u32, column: u32, word: Value) {
        let ty = self.signature.outputs[element as usize].component.storage();
        let b = &mut self.b;
        let word = math::bitcast(b, word, ty);
        let operands = [b.i32(element), b.i32(0), b.i8(column as u8), word];
        b.emit(Op::StoreOutput, &operands);
    }

    pub(super) fn write_outputs(&mut self) -> Result {
        let entry = self.b.span;
        let outputs = std::mem::take(&mut self.signature.output_scalars);
        let varyings = outputs.iter().map(|output| output.varying);
        let (elements, located) = self.elements(varyings, self.output_point())?;
        self.signature.outputs = elements;
        for output in &outputs {
            let is_written = output.is_initialized || self.memory.arrays[output.array].is_stored;
            if is_written || self.is_required(&output.varying) {
                self.b.span = output.varying.span;
                self.write_scalar(output, &located)?;
            }
        }
        self.b.span = entry;
        self.place_generated_inputs();
        self.check_rows()
    }

    /// Whether the next stage may read an output, so that it must have a value.
    fn is_required(&self, varying: &Varying) -> bool {
        match varying.link {
            Link::BuiltIn(built_in) => built_in == BuiltIn::Position,
            Link::Location(_) => self.stage == Stage::Vertex,
        }
    }

    fn write_scalar(&mut self, output: &Output, located: &ElementByLocation) -> Result {
        let varying = output.varying;
        let array = self.memory.arrays[output.array];
        let b = &mut self.b;
        let index = b.i32(varying.index);
        let value = b.load(array.ty, array.pointer, index);
        if varying.marks.contains(Marks::INVARIANT) {
            b.emit(Op::Precise, &[value]);
        }
        let words = match varying.words() {
            1 => {
                Values::from_slice(&[resize(b, value, varying.scalar.number, word_type(array.ty))])
            }
            _ => reinterpret(b, &[value], Type::I32),
        };
        match varying.link {
            Link::BuiltIn(built_in) => {
                let Def::Global(global) = b.dfg().def(array.pointer) else {
                    unreachable!("an output is a global")
                };
                let len = self.module.globals[global].len;
                self.write_built_in(built_in, varying.index, len, words[0])?;
            }
            Link::Location(first) => {
                for (at, word) in (first..).zip(words) {
                    self.store_output(located[at as usize / 4].into(), at % 4, word);
                }
            }
        }
        Ok(())
    }
}
