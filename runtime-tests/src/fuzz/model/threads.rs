//! Sets of threads, and a value for each.

use super::number::Number;

/// A set of threads, thread 0 in the lowest bit.
pub type Mask = u128;

pub fn first_threads(count: usize) -> Mask {
    Mask::MAX >> (Mask::BITS as usize - count)
}

/// The threads of `mask`, in order.
pub fn threads(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        first
    })
}

/// The threads of `mask` that pass `test`.
pub fn those(mask: Mask, test: impl Fn(usize) -> bool) -> Mask {
    threads(mask)
        .filter(|&thread| test(thread))
        .fold(0, |chosen, thread| chosen | 1 << thread)
}

/// The active threads of each wave that has any.
pub fn waves(mask: Mask, wave_size: usize) -> impl Iterator<Item = Mask> {
    let starts = (0..Mask::BITS).step_by(wave_size);
    starts
        .map(move |start| mask & first_threads(wave_size) << start)
        .filter(|&wave| wave != 0)
}

/// One value for each thread. Those of inactive threads mean nothing.
pub struct Values {
    pub width: usize,
    numbers: Vec<Number>,
}

impl Values {
    pub fn new(thread_count: usize, width: usize) -> Self {
        Self {
            width,
            numbers: vec![Number::default(); thread_count * width],
        }
    }

    /// A scalar stands for every component.
    pub fn get(&self, thread: usize, component: usize) -> Number {
        self.numbers[if self.width == 1 {
            thread
        } else {
            thread * self.width + component
        }]
    }

    pub fn set(&mut self, thread: usize, component: usize, number: Number) {
        self.numbers[thread * self.width + component] = number;
    }

    /// The value of a `uint`.
    pub fn word(&self, thread: usize) -> u32 {
        self.get(thread, 0).bits as u32
    }

    /// The threads of `mask` in which a bool is true.
    pub fn true_in(&self, mask: Mask) -> Mask {
        those(mask, |thread| self.get(thread, 0).is_true())
    }
}
