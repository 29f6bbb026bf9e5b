//! As much of COM as `dxcapi.h` needs.
//!
//! [`interface!`] declares an interface as a trait, and `dyn ThatTrait` names it in types. A
//! [`Class`] implements such traits, and [`ComPtr::new`] makes an object of it. Its methods take
//! the typed [parameters](parameter), and a panic in one becomes an error.
//!
//! ```text
//! interface! {
//!     interface ICounter("8ba5fb08-5195-40e2-ac58-0d989c3a0102"): IUnknown {
//!         fn count(&self, count: Out<u32>) -> Result;
//!     }
//! }
//!
//! impl Class for Counter {
//!     const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn ICounter>()];
//! }
//!
//! impl ICounter for Counter {
//!     fn count(&self, count: Out<u32>) -> Result {
//!         count.set(self.0)
//!     }
//! }
//! ```
//!
//! Outside Windows the ABI is that of DXC's `WinAdapter.h`: `wchar_t` has four bytes, `BOOL` one,
//! `ULONG` is a C `long`, and `IUnknown` has no virtual destructor.

mod guid;
mod hresult;
mod interface;
mod object;
mod parameter;
mod pointer;
mod string;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::guid::Guid;
pub use self::hresult::{Error, HResult, Result};
pub(crate) use self::interface::interface;
pub use self::interface::{Extends, Interface, NoBase, Returned, VtableFor, guard};
pub use self::object::{Class, Entry, Face, IUnknown, Member, Static};
pub use self::parameter::{Array, Bool, Out, OutAny, OutPtr};
pub use self::pointer::{ComPtr, Ref, Unowned};
pub use self::string::{Bstr, NarrowStr, TaskString, WideChar, WideStr, free_task_memory, to_wide};

/// The state of an object, even if a method has panicked while it held it.
pub fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
