//! Switching stacks on Windows, whose fibers also serve ARM and shadow stacks.

use std::arch::asm;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::{io, mem};

type Fiber = *mut c_void;

/// `FIBER_FLAG_FLOAT_SWITCH`.
const SWITCHES_FLOAT_STATE: u32 = 1;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn CreateFiberEx(
        commit: usize,
        reserve: usize,
        flags: u32,
        start: unsafe extern "system" fn(*mut c_void),
        parameter: *mut c_void,
    ) -> Fiber;
    fn DeleteFiber(fiber: Fiber);
    fn SwitchToFiber(fiber: Fiber);
    fn IsThreadAFiber() -> i32;
    fn ConvertThreadToFiberEx(parameter: *mut c_void, flags: u32) -> Fiber;
    fn ConvertFiberToThread() -> i32;
}

/// What the two fibers share. Each leaves a task for the other, or none when it is done.
struct Mailbox {
    ours: Cell<Fiber>,
    caller: Cell<Fiber>,
    task: Cell<Option<NonNull<dyn FnMut()>>>,
}

impl Mailbox {
    /// Leaves `task`, which stays borrowed until the other fiber has run it, and switches.
    unsafe fn send(&self, task: &mut dyn FnMut(), fiber: Fiber) {
        unsafe {
            let erased = mem::transmute::<&mut dyn FnMut(), NonNull<dyn FnMut()>>(task);
            self.task.set(Some(erased));
            SwitchToFiber(fiber);
        }
    }
}

pub struct Stack(NonNull<Mailbox>);

// SAFETY: between tasks the fiber holds nothing of the thread that ran it.
unsafe impl Send for Stack {}

pub struct Caller<'a>(&'a Mailbox);

impl Stack {
    pub fn new(size: usize) -> io::Result<Self> {
        let stack = Self(NonNull::from(Box::leak(Box::new(Mailbox {
            ours: Cell::new(ptr::null_mut()),
            caller: Cell::new(ptr::null_mut()),
            task: Cell::new(None),
        }))));
        let mailbox = stack.0.as_ptr().cast();
        // SAFETY: the mailbox outlives the fiber.
        let fiber = unsafe { CreateFiberEx(0, size, SWITCHES_FLOAT_STATE, serve, mailbox) };
        if fiber.is_null() {
            return Err(io::Error::last_os_error());
        }
        stack.mailbox().ours.set(fiber);
        Ok(stack)
    }

    fn mailbox(&self) -> &Mailbox {
        // SAFETY: it lives as long as this does.
        unsafe { self.0.as_ref() }
    }

    /// `task` must not panic.
    pub fn run(&mut self, task: &mut dyn FnMut(Caller)) {
        let mailbox = self.mailbox();
        // SAFETY: both fibers are alive, only one runs at a time, and a task's sender waits for it.
        unsafe {
            let was_a_fiber = IsThreadAFiber() != 0;
            let caller = if was_a_fiber {
                current_fiber()
            } else {
                ConvertThreadToFiberEx(ptr::null_mut(), SWITCHES_FLOAT_STATE)
            };
            assert!(!caller.is_null(), "there is no memory for a fiber");
            mailbox.caller.set(caller);
            let mut whole_task = || task(Caller(mailbox));
            mailbox.send(&mut whole_task, mailbox.ours.get());
            while let Some(mut callback) = mailbox.task.take() {
                callback.as_mut()();
                SwitchToFiber(mailbox.ours.get());
            }
            if !was_a_fiber {
                ConvertFiberToThread();
            }
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the fiber waits in `serve`, where it owns nothing, and `new` leaked the box.
        unsafe {
            let fiber = self.mailbox().ours.get();
            if !fiber.is_null() {
                DeleteFiber(fiber);
            }
            drop(Box::from_raw(self.0.as_ptr()));
        }
    }
}

impl Caller<'_> {
    /// `task` must not panic.
    pub fn run(&self, task: &mut dyn FnMut()) {
        // SAFETY: the caller's fiber waits in `Stack::run`.
        unsafe { self.0.send(task, self.0.caller.get()) };
    }
}

unsafe extern "system" fn serve(mailbox: *mut c_void) {
    // SAFETY: as in `Stack::run`.
    unsafe {
        let mailbox = &*mailbox.cast::<Mailbox>();
        loop {
            if let Some(mut task) = mailbox.task.take() {
                task.as_mut()();
            }
            SwitchToFiber(mailbox.caller.get());
        }
    }
}

/// `GetCurrentFiber`, which `winnt.h` has only as inline code: the thread block's `FiberData`.
unsafe fn current_fiber() -> Fiber {
    let fiber;
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, gs:[0x20]", out(reg) fiber);
        #[cfg(target_arch = "x86")]
        asm!("mov {}, fs:[0x10]", out(reg) fiber);
        #[cfg(any(target_arch = "aarch64", target_arch = "arm64ec"))]
        asm!("ldr {}, [x18, #0x20]", out(reg) fiber);
    }
    fiber
}
