//! Finds races: two threads at one slot between barriers, unless both only read or both only
//! accumulate.

use super::threads::Mask;
use crate::fuzz::expression::Binary;
use crate::fuzz::types::Scalar;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// An atomic whose result is not used. Those of one op and type give the same in any order.
    Accumulate(Binary, Scalar),
}

/// Who has been at a slot since the last barrier.
#[derive(Clone, Copy, Default)]
pub struct Visitors {
    threads: Mask,
    /// What all of them did, or `Write` if they did different things.
    access: Option<Access>,
}

impl Visitors {
    /// Adds a visit, and says whether it is free of races.
    pub fn admit(&mut self, thread: usize, access: Access) -> bool {
        let combined = if self.access.is_none_or(|earlier| earlier == access) {
            access
        } else {
            Access::Write
        };
        let threads = self.threads | 1 << thread;
        let is_safe = combined != Access::Write || threads.is_power_of_two();
        if is_safe {
            *self = Self {
                threads,
                access: Some(combined),
            };
        }
        is_safe
    }

    pub fn are_several(&self) -> bool {
        self.threads.count_ones() > 1
    }
}
