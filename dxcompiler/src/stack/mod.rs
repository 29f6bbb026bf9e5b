//! A stack that holds the deepest program that the compiler admits, on the caller's own thread.
//!
//! Switching stacks costs less than waking a thread, leaves none running when the library is
//! unloaded, and lets an include handler run where its caller expects it to.

#[cfg(unix)]
mod coroutine;
#[cfg(windows)]
mod fiber;
mod float_mode;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[cfg(unix)]
use self::coroutine as system;
#[cfg(windows)]
use self::fiber as system;
use self::float_mode::DefaultFloatMode;
pub use self::system::Stack;
use crate::com::Result;
use crate::shared;

/// Address space only: pages are committed as they are touched.
const STACK_SIZE: usize = 256 << 20;

/// The way back from the large stack.
pub struct CallerStack<'a>(system::Caller<'a>);

impl CallerStack<'_> {
    /// Runs the caller's own code on its own stack, which a managed runtime may insist on.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let mut work = Some(work);
        let mut outcome = None;
        self.0
            .run(&mut || outcome = call_once(&mut work, |work| work()));
        conclude(outcome)
    }
}

/// Runs `work` on a large stack, with IEEE's rounding and denormals.
pub fn on_large_stack<R>(work: impl FnOnce(&CallerStack) -> R) -> Result<R> {
    let mut stack = match shared::take_stack() {
        Some(stack) => stack,
        None => Stack::new(STACK_SIZE)?,
    };
    let mut work = Some(work);
    let mut outcome = None;
    stack.run(&mut |caller| {
        let _float_mode = DefaultFloatMode::enter();
        outcome = call_once(&mut work, |work| work(&CallerStack(caller)));
    });
    shared::keep_stack(stack);
    Ok(conclude(outcome))
}

/// Uses `work` up. A panic is caught, since none may unwind from one stack to another.
fn call_once<Work, R>(
    work: &mut Option<Work>,
    call: impl FnOnce(Work) -> R,
) -> Option<std::thread::Result<R>> {
    let work = work.take();
    work.map(|work| catch_unwind(AssertUnwindSafe(|| call(work))))
}

fn conclude<R>(outcome: Option<std::thread::Result<R>>) -> R {
    match outcome.expect("the work is done once") {
        Ok(result) => result,
        Err(panic) => resume_unwind(panic),
    }
}
