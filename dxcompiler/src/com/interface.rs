//! Interfaces, and their tables of methods.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Error, Guid, HResult, Result};

/// What [`interface!`] says of `dyn ThatTrait`.
///
/// # Safety
///
/// `Vtable` must be the layout of the interface's methods, starting with those of its base.
pub unsafe trait Interface: 'static {
    const IID: Guid;

    type Vtable;

    /// Whether `iid` names it or one of its bases.
    fn has_iid(iid: &Guid) -> bool;
}

/// `Self` is `Base`, or is derived from it.
///
/// # Safety
///
/// Its table must start with that of `Base`.
pub unsafe trait Extends<Base: ?Sized>: Interface {}

/// The table that leads to the methods of `T`.
///
/// # Safety
///
/// Its functions must expect a [`Face`](super::Face) of a `T`.
pub unsafe trait VtableFor<T>: Interface {
    const VTABLE: Self::Vtable;
    /// Where a copy of it lies for ever.
    const ADDRESS: *const c_void;
}

/// The base of an interface that lacks `IUnknown`, whose objects are [`Member`](super::Member)s.
pub trait NoBase {}

impl<T> NoBase for T {}

// SAFETY: there are no methods.
unsafe impl Interface for dyn NoBase {
    fn has_iid(_iid: &Guid) -> bool {
        false
    }

    const IID: Guid = Guid::parse("ffffffff-ffff-ffff-ffff-ffffffffffff");

    type Vtable = ();
}

// SAFETY: as above.
unsafe impl<T> VtableFor<T> for dyn NoBase {
    const VTABLE: () = ();
    const ADDRESS: *const c_void = std::ptr::null();
}

/// What a method may return.
pub trait Returned {
    /// What C++ sees.
    type Abi;

    /// The answer of a method that has panicked.
    const FAILURE: Self::Abi;

    fn into_abi(self) -> Self::Abi;

    fn from_abi(abi: Self::Abi) -> Self;
}

impl Returned for Result {
    type Abi = HResult;

    const FAILURE: HResult = HResult(Error::UNEXPECTED.0.cast_signed());

    fn into_abi(self) -> HResult {
        self.into()
    }

    fn from_abi(abi: HResult) -> Self {
        abi.into()
    }
}

/// `BOOL`. It fills a register, since clients outside Windows disagree on its size.
impl Returned for bool {
    type Abi = u32;

    const FAILURE: u32 = 0;

    fn into_abi(self) -> u32 {
        self.into()
    }

    fn from_abi(abi: u32) -> Self {
        abi as u8 != 0
    }
}

macro_rules! returned_unchanged {
    ($($(<$parameter:ident>)? for $type:ty = $failure:expr;)*) => {$(
        impl$(<$parameter>)? Returned for $type {
            type Abi = Self;

            const FAILURE: Self = $failure;

            fn into_abi(self) -> Self {
                self
            }

            fn from_abi(abi: Self) -> Self {
                abi
            }
        }
    )*};
}

returned_unchanged! {
    for () = ();
    for u32 = 0;
    for u64 = 0;
    for usize = 0;
    for HResult = <Result>::FAILURE;
    <T> for *const T = std::ptr::null();
    <T> for *mut T = std::ptr::null_mut();
}

/// Runs a method for a caller through which no panic may unwind.
pub fn guard<R: Returned>(method: impl FnOnce() -> R) -> R::Abi {
    match catch_unwind(AssertUnwindSafe(method)) {
        Ok(answer) => answer.into_abi(),
        Err(_) => R::FAILURE,
    }
}

/// Declares interfaces, each with its identifier, its bases from the nearest to the root, and its
/// methods in the order of the C++ header.
///
/// Each becomes a trait for classes to implement. A [`Ref`](super::Ref) to the interface gets the
/// same methods, which call the object behind it, whoever made that.
macro_rules! interface {
    ($(
        $(#[$attribute:meta])*
        interface $name:ident($iid:literal): $base:ident $(+ $ancestor:ident)* {$(
            $(#[$method_attribute:meta])*
            fn $method:ident(&self $(, $parameter:ident: $type:ty)* $(,)?) -> $returned:ty;
        )*}
    )*) => {$(
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments)]
        pub trait $name: $base {$(
            $(#[$method_attribute])*
            fn $method(&self $(, $parameter: $type)*) -> $returned;
        )*}

        #[allow(clippy::too_many_arguments, dead_code, unused_imports)]
        const _: () = {
            use std::ffi::c_void;

            use $crate::com::{Extends, Face, Guid, Interface, Ref, Returned, VtableFor, guard};

            #[repr(C)]
            pub struct Vtable {
                base: <dyn $base as Interface>::Vtable,
                $($method: unsafe extern "system" fn(
                    *const Face $(, $type)*
                ) -> <$returned as Returned>::Abi,)*
            }

            // SAFETY: the declaration follows the header.
            unsafe impl Interface for dyn $name {
                fn has_iid(iid: &Guid) -> bool {
                    *iid == Self::IID || <dyn $base>::has_iid(iid)
                }

                const IID: Guid = Guid::parse($iid);

                type Vtable = Vtable;
            }

            // SAFETY: each table starts with that of its base, and so with those of all ancestors.
            unsafe impl Extends<dyn $name> for dyn $name {}
            unsafe impl Extends<dyn $base> for dyn $name {}
            $(unsafe impl Extends<dyn $ancestor> for dyn $name
            where
                dyn $base: Extends<dyn $ancestor>,
            {})*

            // SAFETY: every function takes its face for that of a `T`.
            unsafe impl<T: $name> VtableFor<T> for dyn $name {
                const VTABLE: Vtable = Vtable {
                    base: <dyn $base as VtableFor<T>>::VTABLE,
                    $($method: {
                        unsafe extern "system" fn call<T: $name>(
                            this: *const Face $(, $parameter: $type)*
                        ) -> <$returned as Returned>::Abi {
                            // SAFETY: this table is put only in the faces of a `T`.
                            let this = unsafe { Face::value::<T>(this) };
                            guard(|| $name::$method(this $(, $parameter)*))
                        }
                        call::<T>
                    },)*
                };
                const ADDRESS: *const c_void =
                    std::ptr::from_ref(&<Self as VtableFor<T>>::VTABLE).cast();
            }

            impl Ref<'_, dyn $name> {$(
                pub fn $method(self $(, $parameter: $type)*) -> $returned {
                    // SAFETY: the object is alive and has this interface.
                    let abi = unsafe { (self.vtable().$method)(self.face() $(, $parameter)*) };
                    Returned::from_abi(abi)
                }
            )*}
        };
    )*};
}

pub(crate) use interface;
