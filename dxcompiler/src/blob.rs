//! Bytes that cross the boundary, and their encoding.

use std::borrow::Cow;
use std::ptr::{self, NonNull};

use crate::api::{IDxcBlob, IDxcBlobEncoding, IDxcBlobUtf8, IDxcBlobWide, IMalloc};
use crate::com::{
    Bool, Class, ComPtr, Entry, Error, Guid, Interface, Out, Ref, Result, WideChar,
    free_task_memory, to_wide,
};
use crate::text::{self, CodePage};

/// Where an empty blob points, so that printing it as a string is safe.
static NOTHING: WideChar = 0;

pub struct Blob {
    /// Callers may write here, so no reference to it is kept.
    memory: NonNull<[u8]>,
    code_page: Option<CodePage>,
    owner: Owner,
}

enum Owner {
    /// The caller keeps the memory alive.
    Caller,
    Bytes(#[expect(dead_code, reason = "it is only kept")] Vec<u8>),
    Wide(#[expect(dead_code, reason = "it is only kept")] Vec<WideChar>),
    Blob(#[expect(dead_code, reason = "it is only kept")] ComPtr<dyn IDxcBlob>),
    Allocator {
        /// Without one, COM's own.
        allocator: Option<ComPtr<dyn IMalloc>>,
        allocation: *mut u8,
    },
}

// SAFETY: the library never writes to the memory, and its owners may go to any thread.
unsafe impl Send for Blob {}
unsafe impl Sync for Blob {}

impl Blob {
    pub fn binary(mut bytes: Vec<u8>) -> Self {
        Self {
            memory: memory_at(bytes.as_mut_ptr(), bytes.len()),
            code_page: None,
            owner: Owner::Bytes(bytes),
        }
    }

    /// As in DXC, the size of a string includes its zero, but an empty one has none.
    pub fn utf8(text: impl Into<Vec<u8>>) -> Self {
        let mut bytes = text.into();
        if !bytes.is_empty() {
            bytes.push(0);
        }
        Self::binary(bytes).labelled(CodePage::UTF8)
    }

    pub fn wide(text: &str) -> Self {
        let mut wide = to_wide(text);
        let size = if text.is_empty() {
            0
        } else {
            size_of_val(&wide[..])
        };
        Self {
            memory: memory_at(wide.as_mut_ptr().cast(), size),
            code_page: Some(CodePage::WIDE),
            owner: Owner::Wide(wide),
        }
    }

    /// A copy, which ends in a zero if it is UTF-8 or wide.
    pub fn copy_of(bytes: &[u8], code_page: CodePage) -> Self {
        let mut copy = bytes.to_vec();
        if let Some(size) = code_page.terminator_size()
            && !is_terminated(bytes, size)
        {
            copy.resize(copy.len() + size, 0);
        }
        Self::binary(copy).declared(code_page)
    }

    /// # Safety
    ///
    /// `bytes` must outlive the blob.
    pub unsafe fn pinned(bytes: &[u8]) -> Self {
        Self::view(bytes, Owner::Caller)
    }

    /// # Safety
    ///
    /// `allocation` must be null or come from `allocator`, hold `bytes`, and have no other owner.
    pub unsafe fn adopt(
        bytes: &[u8],
        allocation: *mut u8,
        allocator: Option<Ref<dyn IMalloc>>,
    ) -> Self {
        let owner = Owner::Allocator {
            allocator: allocator.map(Ref::retain),
            allocation,
        };
        Self::view(bytes, owner)
    }

    /// Shares `part`, which must lie within `whole`.
    pub fn within(whole: Ref<dyn IDxcBlob>, part: &[u8]) -> Result<Self> {
        let outer = whole.bytes()?.as_ptr_range();
        let inner = part.as_ptr_range();
        if !part.is_empty() && (inner.start < outer.start || inner.end > outer.end) {
            return Err(Error::INVALID_ARGUMENT);
        }
        Ok(Self::view(part, Owner::Blob(whole.retain())))
    }

    fn view(bytes: &[u8], owner: Owner) -> Self {
        Self {
            memory: memory_at(bytes.as_ptr().cast_mut(), bytes.len()),
            code_page: None,
            owner,
        }
    }

    /// With the encoding that a caller has named. As in DXC, text then loses its byte order mark,
    /// and a lone zero.
    pub fn declared(mut self, code_page: CodePage) -> Self {
        let mut bytes = self.bytes();
        let mut code_page = code_page;
        if code_page != CodePage::UNKNOWN
            && let Some((marked, rest)) = text::split_mark(bytes)
        {
            code_page = marked;
            bytes = rest;
        }
        if code_page.terminator_size() == Some(bytes.len()) && is_terminated(bytes, bytes.len()) {
            bytes = &[];
        }
        let skipped = self.memory.len() - bytes.len();
        let start = self.buffer_pointer().wrapping_add(skipped);
        self.memory = memory_at(start, bytes.len());
        self.labelled(code_page)
    }

    fn labelled(mut self, code_page: CodePage) -> Self {
        self.code_page = Some(code_page);
        self
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: the owner keeps it alive.
        unsafe { self.memory.as_ref() }
    }

    fn is_string_in(&self, code_page: CodePage) -> bool {
        let is_whole = |size| self.memory.is_empty() || is_terminated(self.bytes(), size);
        self.code_page == Some(code_page) && code_page.terminator_size().is_some_and(is_whole)
    }
}

fn memory_at(start: *mut u8, size: usize) -> NonNull<[u8]> {
    match NonNull::new(start) {
        Some(start) if size > 0 => NonNull::slice_from_raw_parts(start, size),
        _ => NonNull::slice_from_raw_parts(NonNull::from(&NOTHING).cast(), 0),
    }
}

fn is_terminated(bytes: &[u8], unit_size: usize) -> bool {
    let last = bytes.rchunks_exact(unit_size).next();
    bytes.len().is_multiple_of(unit_size) && last.is_some_and(|unit| unit.iter().all(|&b| b == 0))
}

impl Drop for Blob {
    fn drop(&mut self) {
        if let Owner::Allocator {
            allocator,
            allocation,
        } = &self.owner
            && !allocation.is_null()
        {
            match allocator {
                Some(allocator) => allocator.get().free(allocation.cast()),
                // SAFETY: `adopt` was given it.
                None => unsafe { free_task_memory(allocation.cast()) },
            }
        }
    }
}

impl Class for Blob {
    const INTERFACES: &[Entry<Self>] = &[
        Entry::of::<dyn IDxcBlobUtf8>(),
        Entry::of::<dyn IDxcBlobWide>(),
    ];

    fn denies(&self, iid: &Guid) -> bool {
        match *iid {
            <dyn IDxcBlobUtf8>::IID => !self.is_string_in(CodePage::UTF8),
            <dyn IDxcBlobWide>::IID => !self.is_string_in(CodePage::WIDE),
            _ => false,
        }
    }
}

impl IDxcBlob for Blob {
    fn buffer_pointer(&self) -> *mut u8 {
        self.memory.as_ptr().cast()
    }

    fn buffer_size(&self) -> usize {
        self.memory.len()
    }
}

impl IDxcBlobEncoding for Blob {
    fn encoding(&self, is_known: Out<Bool>, code_page: Out<u32>) -> Result {
        is_known.set(self.code_page.is_some().into())?;
        code_page.set(self.code_page.unwrap_or(CodePage::UNKNOWN).0)
    }
}

impl IDxcBlobUtf8 for Blob {
    fn string_pointer(&self) -> *const u8 {
        self.buffer_pointer()
    }

    fn string_length(&self) -> usize {
        self.memory.len().saturating_sub(1)
    }
}

impl IDxcBlobWide for Blob {
    fn string_pointer(&self) -> *const WideChar {
        self.buffer_pointer().cast()
    }

    fn string_length(&self) -> usize {
        (self.memory.len() / size_of::<WideChar>()).saturating_sub(1)
    }
}

/// The encoding that any blob declares.
pub fn code_page_of(blob: Ref<dyn IDxcBlob>) -> Result<CodePage> {
    let Ok(encoded) = blob.query::<dyn IDxcBlobEncoding>() else {
        return Ok(CodePage::UNKNOWN);
    };
    // Some clients outside Windows write a `BOOL` of four bytes.
    let mut is_known = 0_u32;
    let mut code_page = 0;
    // SAFETY: every `Bool` is a valid start of a `u32`, and the reverse.
    let flag = unsafe { &mut *ptr::from_mut(&mut is_known).cast::<Bool>() };
    encoded
        .get()
        .encoding(Out::new(flag), Out::new(&mut code_page))?;
    if is_known == 0 {
        return Ok(CodePage::UNKNOWN);
    }
    Ok(CodePage(code_page))
}

/// The text of any blob, as [`text::to_utf8`] gives it.
pub fn text_of(blob: Ref<'_, dyn IDxcBlob>) -> Result<Cow<'_, [u8]>> {
    text::to_utf8(blob.bytes()?, code_page_of(blob)?)
}
