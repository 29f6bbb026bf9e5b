//! What outlasts every object: the cache and the idle stacks. Unloading the library frees both.
//!
//! They do not belong to a compiler object, because many engines make one for each shader.

use std::sync::{Arc, Mutex};

use shaderc_core::Cache;

use crate::com::lock;
use crate::stack::Stack;

/// More callers than this at once each pay for a new stack.
const MAX_IDLE_STACKS: usize = 64;

#[derive(Default)]
struct Shared {
    cache: Arc<Cache>,
    idle_stacks: Vec<Stack>,
}

static SHARED: Mutex<Option<Shared>> = Mutex::new(None);

pub fn cache() -> Arc<Cache> {
    with_shared(|shared| shared.cache.clone())
}

pub fn take_stack() -> Option<Stack> {
    with_shared(|shared| shared.idle_stacks.pop())
}

pub fn keep_stack(stack: Stack) {
    with_shared(|shared| {
        if shared.idle_stacks.len() < MAX_IDLE_STACKS {
            shared.idle_stacks.push(stack);
        }
    });
}

fn with_shared<R>(work: impl FnOnce(&mut Shared) -> R) -> R {
    work(lock(&SHARED).get_or_insert_with(|| {
        // SAFETY: a handler that a library registers is run when that library is unloaded.
        #[cfg(unix)]
        unsafe {
            libc::atexit(free_shared)
        };
        Shared::default()
    }))
}

/// A thread that still compiles while the process ends has its own stack and hold on the cache.
extern "C" fn free_shared() {
    if let Ok(mut shared) = SHARED.try_lock() {
        *shared = None;
    }
}

/// Windows calls this as the library comes and goes.
#[cfg(windows)]
#[unsafe(no_mangle)]
extern "system" fn DllMain(_module: *const (), reason: u32, process_ends: *const ()) -> i32 {
    const PROCESS_DETACH: u32 = 0;
    // When the process ends, its other threads have been stopped wherever they were.
    if reason == PROCESS_DETACH && process_ends.is_null() {
        free_shared();
    }
    1
}
