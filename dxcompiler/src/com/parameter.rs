//! The pointers among a method's parameters. Any of them may be null.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::{ComPtr, Error, Extends, Guid, IUnknown, Result};

/// `BOOL` in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bool(#[cfg(windows)] i32, #[cfg(not(windows))] u8);

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.0 != 0
    }
}

/// Where the caller wants a `T`.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

/// Where the caller wants an object with the interface `I`.
pub type OutPtr<'a, I> = Out<'a, Option<ComPtr<I>>>;

/// Where the caller wants an object with an interface that another parameter names.
pub type OutAny<'a> = OutPtr<'a, dyn IUnknown>;

impl<'a, T> Out<'a, T> {
    /// For a call that this library makes. The old value is overwritten, not dropped.
    pub fn new(place: &'a mut T) -> Self {
        // SAFETY: only values of `T` are ever written.
        Self(Some(unsafe { &mut *std::ptr::from_mut(place).cast() }))
    }

    pub fn null() -> Self {
        Self(None)
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    pub fn set(self, value: T) -> Result {
        self.0.ok_or(Error::POINTER)?.write(value);
        Ok(())
    }

    /// For a parameter that is optional.
    pub fn set_if_wanted(self, value: T) {
        if let Some(place) = self.0 {
            place.write(value);
        }
    }
}

/// `T` is a pointer, and `None` is null.
impl<T> Out<'_, Option<T>> {
    /// Makes it null, if it is wanted at all.
    pub fn clear(&mut self) {
        if let Some(place) = &mut self.0 {
            place.write(None);
        }
    }

    /// Hands over what `make` makes. After a failure the caller finds null.
    pub fn give(self, make: impl FnOnce() -> Result<T>) -> Result {
        let place = self.0.ok_or(Error::POINTER)?.write(None);
        *place = Some(make()?);
        Ok(())
    }

    /// What a method of another object hands over.
    pub fn receive(call: impl FnOnce(Out<Option<T>>) -> Result) -> Result<Option<T>> {
        // What a method has written before it failed may be anything, and so is not released.
        let mut place = MaybeUninit::new(None);
        call(Out(Some(&mut place)))?;
        // SAFETY: it was initialised above.
        Ok(unsafe { place.assume_init() })
    }
}

impl OutAny<'_> {
    /// Hands over the interface `iid` of what `make` makes.
    pub fn give_as<I: Extends<dyn IUnknown> + ?Sized>(
        self,
        iid: Option<&Guid>,
        make: impl FnOnce() -> Result<ComPtr<I>>,
    ) -> Result {
        self.give(|| {
            let iid = iid.ok_or(Error::POINTER)?;
            make()?.get().query_iid(iid)
        })
    }
}

/// The start of an array whose length is another parameter or field.
#[repr(transparent)]
pub struct Array<'a, T>(*const T, PhantomData<&'a [T]>);

impl<T> Clone for Array<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Array<'_, T> {}

impl<'a, T> Array<'a, T> {
    pub fn address(self) -> *const T {
        self.0
    }

    /// The elements. Null is an empty array.
    ///
    /// # Safety
    ///
    /// `length` must be what came with the pointer.
    pub unsafe fn with_length(self, length: usize) -> Result<&'a [T]> {
        if length == 0 {
            return Ok(&[]);
        }
        if self.0.is_null() || length > isize::MAX as usize / size_of::<T>() {
            return Err(Error::INVALID_ARGUMENT);
        }
        Ok(unsafe { std::slice::from_raw_parts(self.0, length) })
    }
}
