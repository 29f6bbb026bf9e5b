//! Switching stacks on Unix.

use std::io;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

pub struct Stack(DefaultStack);

pub struct Caller<'a>(&'a Yielder<(), ()>);

/// corosensei asks for `Send` only to keep its yielder on its own stack, which the tasks never see.
struct Task<'a>(&'a mut dyn FnMut());

// SAFETY: it runs on the thread that made it.
unsafe impl Send for Task<'_> {}

impl Task<'_> {
    fn run(self) {
        self.0();
    }
}

impl Stack {
    pub fn new(size: usize) -> io::Result<Self> {
        DefaultStack::new(size).map(Self)
    }

    /// `task` must not panic.
    pub fn run(&mut self, task: &mut dyn FnMut(Caller)) {
        let body = |yielder: &Yielder<(), ()>, ()| task(Caller(yielder));
        // SAFETY: it never suspends, so it has ended before anything that it borrows does.
        unsafe { Coroutine::with_stack_unchecked(&mut self.0, body) }.resume(());
    }
}

impl Caller<'_> {
    /// `task` must not panic.
    pub fn run(&self, task: &mut dyn FnMut()) {
        let task = Task(task);
        self.0.on_parent_stack(move || task.run());
    }
}
