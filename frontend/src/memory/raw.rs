//! Numbers in raw, structured and storage buffers, which move up to four scalars at a time.

use midend::ir::{Builder, Flags, Op, Type, Value, Values};
use smallvec::SmallVec;

use super::Offset;
use super::vectors::{Position, Vectors};

/// How many neighbouring scalars one load or store can move.
const WIDTH: u32 = 4;

/// A buffer that is read by bytes.
#[derive(Clone, Copy)]
pub struct RawView {
    pub handle: Value,
    /// In a structured buffer, the element whose bytes are meant.
    pub element: Option<Value>,
    /// What is added to every offset.
    pub start: Offset,
    pub is_writable: bool,
    pub load_flags: Flags,
}

/// A load, whose results serve all the scalars of one number that it covers.
pub(super) struct Fetch {
    pub address: [Value; 3],
    pub results: Values,
}

impl Fetch {
    pub fn value_and_status(&self, result: u32) -> (Value, Value) {
        (self.results[result as usize], self.results[WIDTH as usize])
    }
}

pub(super) type Fetches = SmallVec<[Fetch; 1]>;

/// A number at an offset of a buffer.
pub(super) struct RawVectors<'a> {
    view: RawView,
    vectors: &'a Vectors,
    offset: Offset,
    /// The distance between vectors, in scalars.
    pitch: u32,
}

impl RawView {
    /// `stride` is the bytes between vectors.
    pub(super) fn at(self, vectors: &Vectors, offset: Offset, stride: u32) -> RawVectors<'_> {
        let pitch = if vectors.count == 1 {
            vectors.len
        } else {
            stride / vectors.scalar.size()
        };
        RawVectors {
            view: self,
            vectors,
            offset,
            pitch,
        }
    }
}

impl RawVectors<'_> {
    /// The handle and the two coordinates of a scalar.
    pub fn address(&self, b: &mut Builder, position: Position) -> [Value; 3] {
        let scalars = position
            .vector
            .times(self.pitch)
            .multiplied_out(b, 1)
            .add(b, position.component);
        let bytes = scalars
            .times(self.vectors.scalar.size())
            .multiplied_out(b, 1);
        let offset = self.offset.add(b, bytes).add(b, self.view.start).value(b);
        match self.view.element {
            Some(element) => [self.view.handle, element, offset],
            None => [self.view.handle, offset, b.absent(Type::I32)],
        }
    }

    /// Where the load that covers `position` starts, and which of its results that is.
    fn fetch_for(&self, position: Position) -> (Position, u32) {
        let is_gapless = self.pitch == self.vectors.len;
        if !position.component.is_constant() {
            return (position, 0);
        }
        if is_gapless && position.vector.is_constant() {
            let index = self.vectors.constant_index(position);
            let start = Position {
                vector: Offset::zero(),
                component: Offset::constant(index - index % WIDTH),
            };
            return (start, index % WIDTH);
        }
        (
            Position {
                component: Offset::zero(),
                ..position
            },
            position.component.constant,
        )
    }

    /// Whether the number has a whole access's worth of scalars ahead of `start`.
    fn is_later_piece(&self, start: Position) -> bool {
        let Position { vector, component } = start;
        vector.is_constant()
            && component.is_constant()
            && u64::from(vector.constant) * u64::from(self.pitch) + u64::from(component.constant)
                >= WIDTH.into()
    }

    /// A scalar as it is stored, and its load's status. `fetches` has this number's loads so far.
    pub fn load(
        &self,
        b: &mut Builder,
        position: Position,
        fetches: &mut Fetches,
    ) -> (Value, Value) {
        let (start, result) = self.fetch_for(position);
        let address = self.address(b, start);
        let known = fetches.iter().position(|fetch| fetch.address == address);
        if known.is_none() {
            let outer = b.flags;
            b.flags |= self.view.load_flags;
            b.flags
                .set(Flags::NO_UNSIGNED_WRAP, self.is_later_piece(start));
            let results = b.emit_as(Op::RawLoad, self.vectors.scalar.raw_type(), &address);
            b.flags = outer;
            fetches.push(Fetch { address, results });
        }
        let newest = &fetches[fetches.len() - 1];
        let fetch = known.map_or(newest, |index| &fetches[index]);
        (
            fetch.results[result as usize],
            newest.results[WIDTH as usize],
        )
    }

    /// Stores each run of neighbouring scalars at once. All have the same run-time indices.
    pub fn store(&self, b: &mut Builder, scalars: &mut [(Position, Value)]) {
        let scalar = self.vectors.scalar;
        let rank = |(position, _): &(Position, Value)| {
            u64::from(position.vector.constant) * u64::from(self.pitch)
                + u64::from(position.component.constant)
        };
        scalars.sort_by_key(rank);
        let runs = scalars.chunk_by(|earlier, later| rank(earlier) + 1 == rank(later));
        for run in runs.flat_map(|run| run.chunks(WIDTH as usize)) {
            let (start, _) = run[0];
            let mut operands = Values::from_slice(&self.address(b, start));
            for &(_, value) in run {
                operands.push(scalar.resize(b, value, scalar.raw_type()));
            }
            let outer = b.flags;
            b.flags
                .set(Flags::NO_UNSIGNED_WRAP, self.is_later_piece(start));
            b.emit(Op::RawStore, &operands);
            b.flags = outer;
        }
    }
}
