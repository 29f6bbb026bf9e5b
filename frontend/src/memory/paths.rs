//! Numbers in buffers with declared types, which move a vector at a time.

use midend::ir::{Builder, Flags, Op, Type, Value, Values};

use super::Offset;
use super::raw::{Fetch, Fetches};
use super::vectors::{Position, Vectors};

/// Indices that lead into a value. They are kept in [`Memory::values`](super::Memory::values).
#[derive(Clone, Copy, Default)]
pub struct Path {
    first: u32,
    len: u32,
}

impl Path {
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// One step further.
    pub fn then(self, values: &mut Vec<Value>, step: Value) -> Self {
        let first = values.len() as u32;
        values.extend_from_within(self.first as usize..(self.first + self.len) as usize);
        values.push(step);
        Self {
            first,
            len: self.len + 1,
        }
    }

    pub fn steps(self, values: &[Value]) -> &[Value] {
        &values[self.first as usize..][..self.len as usize]
    }
}

/// A number in a buffer that is reached by paths.
#[derive(Clone, Copy)]
pub struct PathView {
    pub handle: Value,
    pub path: Path,
    pub access: PathAccess,
    pub load_flags: Flags,
}

/// What kind of buffer a path is in.
#[derive(Clone, Copy, PartialEq)]
pub enum PathAccess {
    Constants,
    /// Constants in Direct3D's rows, where even a matrix of one row or column has an orientation.
    ConstantRows,
    ReadOnly,
    Writable,
}

impl PathView {
    /// The path to the vector of `position`, or to its component if that is a run-time index.
    fn steps(
        &self,
        b: &mut Builder,
        values: &[Value],
        vectors: &Vectors,
        position: Position,
    ) -> Values {
        let mut steps = Values::from_slice(self.path.steps(values));
        if vectors.count > 1 {
            steps.push(position.vector.value(b));
        }
        if is_single(vectors, position) {
            steps.push(position.component.value(b));
        }
        steps
    }

    /// The path to one scalar.
    pub(super) fn address(
        &self,
        b: &mut Builder,
        values: &[Value],
        vectors: &Vectors,
        position: Position,
    ) -> Values {
        let mut steps = self.steps(b, values, vectors, position);
        if vectors.len > 1 && position.component.is_constant() {
            steps.push(position.component.value(b));
        }
        steps
    }

    /// A scalar as it is stored, and its load's status. `fetches` has this number's loads so far.
    pub(super) fn load(
        &self,
        b: &mut Builder,
        values: &[Value],
        vectors: &Vectors,
        position: Position,
        fetches: &mut Fetches,
    ) -> (Value, Value) {
        let (component, result) = if is_single(vectors, position) {
            (position.component.value(b), 0)
        } else {
            (b.absent(Type::I32), position.component.constant)
        };
        let address = [self.handle, position.vector.value(b), component];
        let known = fetches.iter().position(|fetch| fetch.address == address);
        let index = known.unwrap_or(fetches.len());
        if known.is_none() {
            let op = match self.access {
                PathAccess::Constants | PathAccess::ConstantRows => Op::ConstantPathLoad,
                PathAccess::ReadOnly | PathAccess::Writable => Op::PathLoad,
            };
            let mut operands = self.steps(b, values, vectors, position);
            operands.insert(0, self.handle);
            let outer = b.flags;
            b.flags |= self.load_flags;
            let results = b.emit_as(op, vectors.scalar.raw_type(), &operands);
            b.flags = outer;
            fetches.push(Fetch { address, results });
        }
        fetches[index].value_and_status(result)
    }

    /// Stores what belongs to one vector at once. All scalars have the same run-time indices.
    pub(super) fn store(
        &self,
        b: &mut Builder,
        values: &[Value],
        vectors: &Vectors,
        scalars: &mut [(Position, Value)],
    ) {
        let ty = vectors.scalar.raw_type();
        let vector_of = |(position, _): &(Position, Value)| position.vector.constant;
        scalars.sort_by_key(vector_of);
        let go_together = |earlier: &(Position, Value), later: &(Position, Value)| {
            vector_of(earlier) == vector_of(later) && !is_single(vectors, earlier.0)
        };
        for run in scalars.chunk_by(go_together) {
            let mut components = [b.absent(ty); 4];
            for &(position, value) in run {
                let component = if is_single(vectors, position) {
                    Offset::zero()
                } else {
                    position.component
                };
                components[component.constant as usize] = vectors.scalar.resize(b, value, ty);
            }
            let mut operands = Values::from_slice(&[self.handle]);
            operands.extend(components);
            operands.extend(self.steps(b, values, vectors, run[0].0));
            b.emit(Op::PathStore, &operands);
        }
    }
}

/// Whether the scalar must be reached by itself, not as part of its vector.
fn is_single(vectors: &Vectors, position: Position) -> bool {
    vectors.len > 1 && !position.component.is_constant()
}
