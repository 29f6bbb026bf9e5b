//! Reading a stage's inputs and writing its outputs.

use midend::interface::SystemValue;
use midend::ir::{Hint, Op, Type, Value, Values};
use midend::math::{self, Number};

use super::place::{Place, Root};
use super::{Lowering, Result};
use crate::memory::{self, Offset, Position, Vectors, Vertex};

/// What one slot of an input or output stands for.
#[derive(Clone, Copy)]
pub enum Varying {
    /// Accessed by `op`. If it is split, as render targets are, each row is an element of its own.
    Element {
        op: Op,
        element: u32,
        is_split: bool,
    },
    System(SystemValue),
    /// The vertex indices of a mesh's primitives.
    Indices,
}

/// How a system value is read, if no signature has it.
#[derive(Clone, Copy)]
pub enum SystemRead {
    Scalar(Op),
    /// The op takes the number of a component, as an `axis`.
    ByAxis {
        op: Op,
        axis: Type,
    },
}

impl SystemRead {
    pub fn of(value: SystemValue) -> Option<Self> {
        let by_axis = |op, axis| Self::ByAxis { op, axis };
        Some(match value {
            SystemValue::DispatchThreadId => by_axis(Op::ThreadId, Type::I32),
            SystemValue::GroupId => by_axis(Op::GroupId, Type::I32),
            SystemValue::GroupThreadId => by_axis(Op::ThreadIdInGroup, Type::I32),
            SystemValue::DomainLocation => by_axis(Op::DomainLocation, Type::I8),
            SystemValue::GroupIndex => Self::Scalar(Op::ThreadIndexInGroup),
            SystemValue::OutputControlPointId => Self::Scalar(Op::OutputControlPointId),
            SystemValue::PrimitiveId => Self::Scalar(Op::PrimitiveId),
            SystemValue::GsInstanceId => Self::Scalar(Op::GsInstanceId),
            SystemValue::SampleIndex => Self::Scalar(Op::SampleIndex),
            SystemValue::Coverage => Self::Scalar(Op::Coverage),
            SystemValue::InnerCoverage => Self::Scalar(Op::InnerCoverage),
            SystemValue::ViewId => Self::Scalar(Op::ViewId),
            SystemValue::StartVertexLocation => Self::Scalar(Op::StartVertexLocation),
            SystemValue::StartInstanceLocation => Self::Scalar(Op::StartInstanceLocation),
            _ => return None,
        })
    }
}

/// A place in a signature.
#[derive(Clone, Copy)]
struct Located {
    varying: Varying,
    index: Offset,
    vertex: Option<Value>,
}

fn is_store(op: Op) -> bool {
    !op.info().writes.is_empty()
}

impl Lowering<'_> {
    fn locate(&self, place: &Place) -> Located {
        let Root::Signature {
            first,
            index,
            vertex,
        } = place.root
        else {
            unreachable!("not a signature")
        };
        let vertex = match vertex {
            Vertex::At(vertex) => Some(vertex),
            Vertex::Only | Vertex::Unchosen => None,
        };
        Located {
            varying: self.body.varyings[first as usize],
            index,
            vertex,
        }
    }

    /// The element, the row and the column of a scalar.
    fn element_address(
        &mut self,
        located: Located,
        vectors: &Vectors,
        position: Position,
    ) -> Values {
        let Varying::Element {
            mut element,
            is_split,
            ..
        } = located.varying
        else {
            unreachable!("only an element has rows")
        };
        let b = &mut self.b;
        let mut row = vectors.vector_index(b, located.index, position);
        if is_split {
            element += row.constant;
            row = Offset::zero();
        }
        Values::from_slice(&[
            b.i32(element),
            row.value(b),
            b.i8(position.component.constant as u8),
        ])
    }

    pub(super) fn load_input(
        &mut self,
        place: &Place,
        vectors: &Vectors,
        position: Position,
    ) -> Result<Value> {
        let located = self.locate(place);
        let scalar = vectors.scalar;
        match located.varying {
            Varying::System(value) => {
                Ok(self.read_system_value(value, position.component.constant, scalar))
            }
            Varying::Element { op, .. } if !is_store(op) => {
                let mut args = self.element_address(located, vectors, position);
                match located.vertex {
                    Some(vertex) => args.push(vertex),
                    None if op == Op::LoadInput => args.push(self.b.absent(Type::I32)),
                    None => {}
                }
                let stored = self
                    .b
                    .op_as(op, self.module.target.stored_type(scalar.ty), &args);
                Ok(scalar.resize(&mut self.b, stored, scalar.ty))
            }
            Varying::Element { .. } | Varying::Indices => {
                self.fail("the outputs of a mesh shader cannot be read")
            }
        }
    }

    /// A fourth component is zero.
    fn read_system_value(
        &mut self,
        value: SystemValue,
        component: u32,
        scalar: memory::Scalar,
    ) -> Value {
        let b = &mut self.b;
        let read = match SystemRead::of(value) {
            Some(SystemRead::Scalar(op)) => b.op(op, &[]),
            Some(SystemRead::ByAxis { op, axis }) if component < 3 => {
                let axis = b.int(axis, component.into());
                b.op(op, &[axis])
            }
            Some(SystemRead::ByAxis { .. }) | None => return b.int(scalar.ty, 0),
        };
        let from = if b.ty(read).is_float() {
            Number::Float
        } else {
            Number::Unsigned
        };
        math::convert(b, read, from, scalar.ty, scalar.number)
    }

    pub(super) fn store_outputs(
        &mut self,
        place: &Place,
        vectors: &Vectors,
        scalars: &[(Position, Value)],
    ) -> Result {
        let located = self.locate(place);
        if let Varying::Indices = located.varying
            && let Some(primitive) = located.vertex
        {
            return self.store_indices(primitive, vectors, scalars);
        }
        for &(position, value) in scalars {
            self.store_output(located, vectors, position, value)?;
        }
        Ok(())
    }

    fn store_output(
        &mut self,
        located: Located,
        vectors: &Vectors,
        position: Position,
        value: Value,
    ) -> Result {
        // An output cannot be read back to select from, so a run-time component takes branches.
        if let Some(candidates) = memory::candidates(&mut self.b, vectors, position) {
            for (is_meant, candidate) in candidates {
                self.b.begin_if(is_meant, Hint::None);
                self.store_output(located, vectors, candidate, value)?;
                self.b.end();
            }
            return Ok(());
        }
        let (op, element) = match located.varying {
            Varying::Element { op, element, .. } if is_store(op) => (op, element),
            Varying::Element { .. } | Varying::System(_) | Varying::Indices => {
                return self.fail("an input is read-only");
            }
        };
        let stage = &mut self.body.stage;
        if op == Op::StoreOutput
            && stage.signatures.outputs[element as usize].system_value == SystemValue::Position
        {
            stage.position[position.component.constant as usize] = Some(value);
        }
        let mut args = self.element_address(located, vectors, position);
        let stored = self.module.target.stored_type(vectors.scalar.ty);
        args.push(vectors.scalar.resize(&mut self.b, value, stored));
        args.extend(located.vertex);
        self.b.emit(op, &args);
        Ok(())
    }

    fn store_indices(
        &mut self,
        primitive: Value,
        vectors: &Vectors,
        corners: &[(Position, Value)],
    ) -> Result {
        if corners.len() < vectors.len as usize {
            return self.fail("the indices of a primitive must be written all at once");
        }
        // A line's third index is 0, as in DXC.
        let mut indices = [self.b.i32(0); 3];
        for &(corner, index) in corners {
            indices[corner.component.constant as usize] = index;
        }
        let [first, second, third] = indices;
        self.b
            .emit(Op::EmitIndices, &[primitive, first, second, third]);
        Ok(())
    }
}
