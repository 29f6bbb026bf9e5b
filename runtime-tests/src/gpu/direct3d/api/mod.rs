//! The part of the Direct3D 12 API that the device uses, as `d3d12.h` declares it.
//!
//! Microsoft's `windows` crate is empty on other systems, and vkd3d keeps the calling convention of
//! Windows on Linux, so no published bindings serve both.

mod interfaces;
mod library;
mod types;

pub use interfaces::*;
pub use library::Library;
pub use types::*;

use anyhow::{Context, Result, ensure};
use std::ffi::c_void;
use std::ptr::NonNull;

/// The type of a function of the API.
#[cfg(target_arch = "x86_64")]
macro_rules! function {
    (($($parameter:ty),*) $(-> $result:ty)?) => {
        unsafe extern "win64" fn($($parameter),*) $(-> $result)?
    };
}
#[cfg(not(target_arch = "x86_64"))]
macro_rules! function {
    (($($parameter:ty),*) $(-> $result:ty)?) => {
        unsafe extern "system" fn($($parameter),*) $(-> $result)?
    };
}
use function;

/// An `HRESULT`.
#[must_use]
#[repr(transparent)]
pub struct Status(i32);

impl Status {
    /// An error unless the call that was to do `task` succeeded.
    pub fn check(self, task: &str) -> Result<()> {
        ensure!(
            self.0 >= 0,
            "Direct3D 12 failed to {task}: {:#010x}",
            self.0
        );
        Ok(())
    }
}

#[repr(C)]
pub struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    const fn new(number: u128) -> Self {
        Self(
            (number >> 96) as u32,
            (number >> 80) as u16,
            (number >> 64) as u16,
            (number as u64).to_be_bytes(),
        )
    }
}

/// A pointer to a COM object that holds no reference of its own.
pub type Raw = *mut c_void;

/// One counted reference to a COM object.
#[repr(transparent)]
struct Object(NonNull<*const *const c_void>);

impl Object {
    const ADD_REF: usize = 1;
    const RELEASE: usize = 2;

    fn raw(&self) -> Raw {
        self.0.as_ptr().cast()
    }

    /// # Safety
    /// The object's table must have a method of type `Function` at `slot`.
    unsafe fn method<Function: Copy>(&self, slot: usize) -> Function {
        unsafe { self.0.read().add(slot).cast::<Function>().read() }
    }
}

impl Clone for Object {
    fn clone(&self) -> Self {
        // SAFETY: every object has the methods of `IUnknown`.
        unsafe { self.method::<function!((Raw) -> u32)>(Self::ADD_REF)(self.raw()) };
        Self(self.0)
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: as for `clone`.
        unsafe { self.method::<function!((Raw) -> u32)>(Self::RELEASE)(self.raw()) };
    }
}

/// A counted reference to an object that has one interface.
pub trait Interface: Sized {
    const ID: Guid;

    /// # Safety
    /// `raw` must be null, or have this interface and a reference to give away.
    unsafe fn take(raw: Raw) -> Option<Self>;
}

/// Gets an object from a call that takes the interface's identifier and a place for the pointer.
///
/// # Safety
/// `call` must leave that place alone, or put there an object with the interface.
pub unsafe fn create<T: Interface>(
    task: &str,
    call: impl FnOnce(&Guid, &mut Raw) -> Status,
) -> Result<T> {
    let mut raw = std::ptr::null_mut();
    call(&T::ID, &mut raw).check(task)?;
    unsafe { T::take(raw) }
        .with_context(|| format!("Direct3D 12 was to {task}, but returned nothing"))
}
