//! Variables, groupshared memory and buffers.
//!
//! Outside a buffer a load gives 0 and a store is dropped, scalar by scalar. Outside any other
//! array both are undefined.

use super::Model;
use super::number::{self, Number};
use super::races::{Access, Visitors};
use super::threads::{Mask, Values, first_threads, those, threads};
use crate::fuzz::expression::{Expression, Op};
use crate::fuzz::features::Features;
use crate::fuzz::program::{Atomic, AtomicOp, Barrier, Storage, Variable, VariableId};
use crate::fuzz::types::{RAW_UNIT, Scalar, Type};

/// The memory of one variable.
pub struct Store {
    /// Each holds a scalar or, in a raw buffer, a piece of one.
    slots: Vec<Number>,
    /// Slots from one thread's copy to the next; 0 if the threads share one.
    stride: usize,
    /// For each slot, if threads can race for it.
    histories: Vec<History>,
    /// The threads that have written outside it.
    strays: Mask,
}

#[derive(Clone, Copy, Default)]
struct History {
    visitors: Visitors,
    last_write: Option<Write>,
}

#[derive(Clone, Copy)]
struct Write {
    thread: usize,
    slots_per_scalar: usize,
}

/// The slots that a place names in each thread.
pub struct Location {
    store: VariableId,
    ty: Type,
    is_raw: bool,
    /// More than one only in a raw buffer.
    slots_per_scalar: usize,
    /// The first slot of each component, thread after thread; `None` outside a buffer.
    slots: Vec<Option<usize>>,
    width: usize,
}

impl Store {
    pub fn new(variable: &Variable, thread_count: usize) -> Self {
        let slots: Vec<_> = variable
            .initial
            .iter()
            .map(|&bits| Number::given(bits))
            .collect();
        let mut histories = Vec::new();
        match variable.storage {
            Storage::Local | Storage::PreciseLocal | Storage::Parameter(_) | Storage::Static => {
                return Self {
                    slots: slots.repeat(thread_count),
                    stride: slots.len(),
                    histories,
                    strays: 0,
                };
            }
            Storage::GroupShared => {
                histories.resize(slots.len(), History::default());
                for (slot, history) in histories.iter_mut().enumerate() {
                    history
                        .visitors
                        .admit(slot / (slots.len() / thread_count), Access::Write);
                }
            }
            Storage::Resource
                if variable
                    .ty
                    .buffer()
                    .is_some_and(|buffer| buffer.is_writable) =>
            {
                histories.resize(slots.len(), History::default());
            }
            Storage::Resource | Storage::Alias(_) | Storage::StaticConst | Storage::CBuffer => {}
        }
        Self {
            slots,
            stride: 0,
            histories,
            strays: 0,
        }
    }

    pub fn bits(&self) -> Vec<u64> {
        self.slots.iter().map(|slot| slot.bits).collect()
    }

    fn load(&self, location: &Location, thread: usize, component: usize) -> Number {
        let Some(first) = location.slots[thread * location.width + component] else {
            return Number::default();
        };
        let pieces = self.slots[first..][..location.slots_per_scalar].iter();
        Number {
            bits: pieces.rfold(0, |bits, piece| bits << RAW_UNIT.bits() | piece.bits),
            ..self.slots[first]
        }
    }

    fn save(&mut self, location: &Location, thread: usize, component: usize, number: Number) {
        let Some(first) = location.slots[thread * location.width + component] else {
            return;
        };
        let mask = if location.is_raw {
            RAW_UNIT.mask()
        } else {
            u64::MAX
        };
        for (position, piece) in (0..).zip(&mut self.slots[first..][..location.slots_per_scalar]) {
            *piece = Number {
                bits: number.bits >> (position * RAW_UNIT.bits()) & mask,
                ..number
            };
        }
    }
}

impl Model<'_> {
    pub(super) fn read(&mut self, place: &Expression, mask: Mask) -> Values {
        let location = self.locate(place, mask);
        self.visit(&location, Access::Read, mask);
        let mut values = Values::new(self.program.threads, location.width);
        for thread in threads(mask) {
            for component in 0..location.width {
                let number = self.stores[location.store].load(&location, thread, component);
                if location.is_raw && !number.is_ordinary(place.ty.scalar()) {
                    self.blame();
                } else {
                    values.set(thread, component, number);
                }
            }
        }
        values
    }

    pub(super) fn write(&mut self, place: &Expression, values: &Values, mask: Mask) {
        let location = self.locate(place, mask);
        self.write_at(&location, values, mask);
    }

    pub(super) fn write_at(&mut self, location: &Location, values: &Values, mask: Mask) {
        self.features |= Features::of_type(&location.ty);
        self.visit(location, Access::Write, mask);
        let is_output = self.program.variables[location.store].storage == Storage::Resource;
        for (component, scalar) in location.ty.scalars().into_iter().enumerate() {
            for thread in threads(mask) {
                let number = values.get(thread, component);
                if is_output && !number.has_known_bits(scalar) {
                    self.blame();
                }
                self.stores[location.store].save(location, thread, component, number);
            }
        }
    }

    pub(super) fn atomic(
        &mut self,
        Atomic {
            op,
            place,
            operands,
            original,
        }: &Atomic,
        mask: Mask,
    ) {
        self.features |= Features::ATOMICS;
        let scalar = place.ty.scalar();
        let operands: Vec<_> = operands
            .iter()
            .map(|operand| self.evaluate(operand, mask))
            .collect();
        let location = self.locate(place, mask);
        let access = match *op {
            AtomicOp::Combine(op) if original.is_none() => Access::Accumulate(op, scalar),
            _ => Access::Write,
        };
        self.visit(&location, access, mask);
        let mut originals = Values::new(self.program.threads, 1);
        for thread in threads(mask) {
            let old = self.stores[location.store].load(&location, thread, 0);
            let value = operands[operands.len() - 1].get(thread, 0);
            let new = match *op {
                AtomicOp::Combine(op) => {
                    number::binary(op, scalar, old, value).expect("no atomic divides")
                }
                AtomicOp::CompareExchange if operands[0].get(thread, 0).bits != old.bits => old,
                AtomicOp::Exchange | AtomicOp::CompareExchange => value,
            };
            self.stores[location.store].save(&location, thread, 0, new);
            originals.set(thread, 0, old);
            // Outside a buffer an atomic is dropped, but gives no defined value.
            if original.is_some() && location.slots[thread].is_none() {
                self.blame();
            }
        }
        if let Some(original) = *original {
            self.write(&self.variable(original), &originals, mask);
        }
    }

    pub(super) fn barrier(&mut self, barrier: Barrier, mask: Mask) {
        self.features |= Features::BARRIERS;
        if mask != first_threads(self.program.threads) {
            return self.blame();
        }
        for (store, variable) in self.stores.iter_mut().zip(&self.program.variables) {
            let needed = if variable.storage == Storage::GroupShared {
                Barrier::Group
            } else {
                Barrier::Device
            };
            if barrier == needed || barrier == Barrier::All {
                for history in &mut store.histories {
                    history.visitors = Visitors::default();
                }
            }
        }
    }

    /// Notes who uses the slots of `location`, and how.
    fn visit(&mut self, location: &Location, access: Access, mask: Mask) {
        if self.stores[location.store].histories.is_empty() {
            return;
        }
        let Location {
            slots_per_scalar,
            width,
            ..
        } = *location;
        let wave_size = self.program.wave_size;
        let mut is_safe = true;
        for thread in threads(mask) {
            let firsts = location.slots[thread * width..][..width].iter().flatten();
            for slot in firsts.flat_map(|&first| first..first + slots_per_scalar) {
                let history = &mut self.stores[location.store].histories[slot];
                is_safe &= history.visitors.admit(thread, access);
                if access != Access::Read {
                    history.last_write = Some(Write {
                        thread,
                        slots_per_scalar,
                    });
                    self.features |=
                        Features::CONTENDED_ATOMICS.only_if(history.visitors.are_several());
                } else if let Some(write) = history.last_write {
                    self.features |= Features::READS_FROM_OTHER_THREADS
                        .only_if(write.thread != thread)
                        | Features::READS_FROM_OTHER_WAVES
                            .only_if(write.thread / wave_size != thread / wave_size)
                        | Features::OVERLAPPING_WIDTHS
                            .only_if(write.slots_per_scalar != slots_per_scalar);
                }
            }
        }
        if !is_safe {
            self.blame();
        }
        if self.program.is_for_device {
            self.avoid_dropped_stores(location, access, mask);
        }
    }

    /// Mesa forwards a store to a later load even if it was out of range, and so dropped.
    fn avoid_dropped_stores(&mut self, location: &Location, access: Access, mask: Mask) {
        let outside = those(mask, |thread| {
            location.slots[thread * location.width..][..location.width].contains(&None)
        });
        if access != Access::Read {
            self.stores[location.store].strays |= outside;
        } else if self.stores[location.store].strays & outside != 0 {
            self.blame();
        }
    }

    pub(super) fn locate(&mut self, place: &Expression, mask: Mask) -> Location {
        let width = place.ty.width();
        let mut location = Location {
            store: self.program.owner(place.root()),
            ty: place.ty.clone(),
            is_raw: place.op == Op::Raw,
            slots_per_scalar: 1,
            slots: vec![None; self.program.threads * width],
            width,
        };
        let (whole, components) = match &place.op {
            Op::Raw => return self.locate_raw(place, location, mask),
            Op::Swizzle(picked) => {
                self.features |= Features::SWIZZLES;
                (&place.args[0], picked.clone())
            }
            _ => (place, (0..width).collect()),
        };
        let starts = self.starts(whole, mask);
        for thread in threads(mask) {
            for (slot, component) in location.slots[thread * width..].iter_mut().zip(&components) {
                *slot = starts[thread].map(|start| start + component);
            }
        }
        location
    }

    fn locate_raw(&mut self, place: &Expression, mut location: Location, mask: Mask) -> Location {
        let size = place.ty.scalar().bytes();
        let buffer_size = place.args[0].ty.width() * RAW_UNIT.bytes();
        location.slots_per_scalar = size / RAW_UNIT.bytes();
        let starts = self.starts(&place.args[0], mask);
        let addresses = self.evaluate(&place.args[1], mask);
        for thread in threads(mask) {
            let address = addresses.word(thread);
            // Drivers differ on whether the later components of one access wrap around to 0.
            let wraps = address
                .checked_add((location.width * size - 1) as u32)
                .is_none();
            if wraps || !(address as usize).is_multiple_of(size) {
                self.blame();
                continue;
            }
            for component in 0..location.width {
                let offset = address as usize + component * size;
                if offset + size <= buffer_size {
                    let slot = starts[thread].map(|start| start + offset / RAW_UNIT.bytes());
                    location.slots[thread * location.width + component] = slot;
                } else {
                    self.note_out_of_range(address);
                }
            }
        }
        location
    }

    fn note_out_of_range(&mut self, address: u32) {
        let is_negative = Scalar::I32.to_integer(address.into()) < 0;
        self.features |= if is_negative {
            Features::ADDRESSES_BELOW_ZERO
        } else {
            Features::ADDRESSES_PAST_THE_END
        };
    }

    /// For each thread, the first slot of a place whose slots follow each other.
    fn starts(&mut self, place: &Expression, mask: Mask) -> Vec<Option<usize>> {
        if let Op::Variable(variable) = place.op {
            self.features |= Features::of_variable(&self.program.variables[variable]);
            let stride = self.stores[variable].stride;
            return (0..self.program.threads)
                .map(|thread| Some(thread * stride))
                .collect();
        }
        let base = &place.args[0];
        self.features |= Features::STRUCTS.only_if(matches!(base.ty, Type::Struct(_)));
        let mut starts = self.starts(base, mask);
        if let (&Op::Field(field), Type::Struct(declared)) = (&place.op, &base.ty) {
            let offset: usize = declared.fields[..field].iter().map(Type::width).sum();
            return starts
                .into_iter()
                .map(|start| start.map(|start| start + offset))
                .collect();
        }
        let (element, len) = base
            .ty
            .elements()
            .expect("what is not a field is an element");
        let stride = element.width();
        let indices = self.evaluate(&place.args[1], mask);
        for thread in threads(mask) {
            let index = indices.word(thread);
            let is_varying = index != indices.word(mask.trailing_zeros() as usize);
            self.features |= Features::VARYING_INDICES
                .only_if(is_varying && !matches!(base.ty, Type::Buffer(_)));
            let is_in_range = (index as usize) < len;
            starts[thread] = starts[thread]
                .filter(|_| is_in_range)
                .map(|start| start + index as usize * stride);
            match base.ty {
                _ if is_in_range => {}
                Type::Buffer(_) => self.note_out_of_range(index),
                _ => self.blame(),
            }
        }
        starts
    }
}
