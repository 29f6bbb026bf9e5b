//! Strings that end in a zero: the caller's, and those that it is to free.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

use widestring::WideCStr;
pub use widestring::WideChar;

use super::{Error, Result};

/// `LPCWSTR`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct WideStr<'a>(*const WideChar, PhantomData<&'a WideCStr>);

impl<'a> WideStr<'a> {
    /// `text` must end in a zero, as what [`to_wide`] makes does.
    pub fn new(text: &'a [WideChar]) -> Self {
        assert_eq!(text.last(), Some(&0));
        Self(text.as_ptr(), PhantomData)
    }

    /// `None` for null.
    pub fn text(self) -> Option<String> {
        if self.0.is_null() {
            return None;
        }
        // SAFETY: the type promises a zero.
        Some(unsafe { WideCStr::from_ptr_str(self.0) }.to_string_lossy())
    }
}

/// `LPCSTR`, in UTF-8.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct NarrowStr<'a>(*const c_char, PhantomData<&'a CStr>);

impl NarrowStr<'_> {
    /// `None` for null.
    pub fn text(self) -> Option<String> {
        if self.0.is_null() {
            return None;
        }
        // SAFETY: the type promises a zero.
        Some(unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into())
    }
}

/// `text` as `wchar_t`, with a zero after it.
pub fn to_wide(text: &str) -> Vec<WideChar> {
    let mut wide = widestring::WideString::from_str(text).into_vec();
    wide.push(0);
    wide
}

/// A string for the caller to pass to `CoTaskMemFree`.
#[repr(transparent)]
pub struct TaskString<Unit>(NonNull<Unit>);

impl<Unit: Copy> TaskString<Unit> {
    fn copy_of(units: &[Unit]) -> Result<Self> {
        // SAFETY: the memory is new, large enough, and aligned for anything.
        unsafe {
            let start = NonNull::new(allocate(size_of_val(units)).cast::<Unit>());
            let start = start.ok_or(Error::OUT_OF_MEMORY)?;
            start.copy_from_nonoverlapping(NonNull::from(units).cast(), units.len());
            Ok(Self(start))
        }
    }
}

impl TaskString<u8> {
    pub fn narrow(text: &str) -> Result<Self> {
        Self::copy_of(&[text.as_bytes(), &[0]].concat())
    }
}

impl TaskString<WideChar> {
    pub fn wide(text: &str) -> Result<Self> {
        Self::copy_of(&to_wide(text))
    }
}

/// `BSTR`, for the caller to pass to `SysFreeString`.
#[repr(transparent)]
pub struct Bstr(NonNull<WideChar>);

impl Bstr {
    #[cfg(windows)]
    pub fn new(text: &str) -> Result<Self> {
        let wide = to_wide(text);
        let length = u32::try_from(wide.len() - 1).map_err(|_| Error::OUT_OF_MEMORY)?;
        // SAFETY: the string has that many units.
        let start = unsafe { SysAllocStringLen(wide.as_ptr(), length) };
        NonNull::new(start).map(Self).ok_or(Error::OUT_OF_MEMORY)
    }

    /// `WinAdapter.cpp` keeps the size in bytes in the four bytes before the text.
    #[cfg(unix)]
    pub fn new(text: &str) -> Result<Self> {
        let mut wide = to_wide(text);
        let size = size_of_val(&wide[1..]);
        wide.insert(0, u32::try_from(size).map_err(|_| Error::OUT_OF_MEMORY)?);
        let TaskString(start) = TaskString::copy_of(&wide)?;
        // SAFETY: at least the zero follows the size.
        Ok(Self(unsafe { start.add(1) }))
    }
}

/// `CoTaskMemAlloc`.
#[cfg(unix)]
unsafe fn allocate(size: usize) -> *mut c_void {
    unsafe { libc::malloc(size) }
}

/// `CoTaskMemFree`.
#[cfg(unix)]
pub unsafe fn free_task_memory(memory: *mut c_void) {
    unsafe { libc::free(memory) }
}

#[cfg(windows)]
#[link(name = "ole32")]
unsafe extern "system" {
    #[link_name = "CoTaskMemAlloc"]
    fn allocate(size: usize) -> *mut c_void;
    #[link_name = "CoTaskMemFree"]
    pub fn free_task_memory(memory: *mut c_void);
}

#[cfg(windows)]
#[link(name = "oleaut32")]
unsafe extern "system" {
    fn SysAllocStringLen(text: *const WideChar, length: u32) -> *mut WideChar;
}
