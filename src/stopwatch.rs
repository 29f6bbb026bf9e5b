//! `--time-passes`.

use std::cell::{Cell, RefCell};
use std::fmt::Write;
use std::time::Instant;

use shaderc_core::{Observer, Unobserved};

/// Times each step of a compilation.
#[derive(Default)]
pub struct Stopwatch {
    started: Cell<Option<Instant>>,
    log: RefCell<String>,
}

impl Stopwatch {
    /// The observer for a compilation that `is_timed` or not.
    pub fn observer(&self, is_timed: bool) -> &dyn Observer {
        if is_timed { self } else { &Unobserved }
    }

    /// A line for each step.
    pub fn into_log(self) -> String {
        self.log.into_inner()
    }
}

impl Observer for Stopwatch {
    fn begin(&self) {
        self.started.set(Some(Instant::now()));
    }

    fn end(&self, step: &'static str) {
        if let Some(started) = self.started.take() {
            let milliseconds = started.elapsed().as_secs_f64() * 1e3;
            _ = writeln!(self.log.borrow_mut(), "{milliseconds:10.3} ms  {step}");
        }
    }
}
