//! Strings that reflection owns, and lends to its caller.

use std::ffi::CString;

use crate::com::Returned;

/// An `LPCSTR` that the caller reads: the address of a [`Name`], or null.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Text(usize);

impl Text {
    pub const NULL: Self = Self(0);

    pub fn new(text: &std::ffi::CStr) -> Self {
        Self(text.as_ptr().expose_provenance())
    }
}

impl Returned for Text {
    type Abi = usize;

    const FAILURE: usize = 0;

    fn into_abi(self) -> usize {
        self.0
    }

    fn from_abi(address: usize) -> Self {
        Self(address)
    }
}

#[derive(Clone)]
pub struct Name(CString);

impl Name {
    /// As much of `name` as C can see.
    pub fn new(name: &str) -> Self {
        let visible = name.split('\0').next().unwrap_or_default();
        Self(CString::new(visible).unwrap_or_default())
    }

    pub fn text(&self) -> Text {
        Text::new(&self.0)
    }

    pub fn is(&self, name: &str) -> bool {
        self.0.as_bytes() == name.as_bytes()
    }
}
