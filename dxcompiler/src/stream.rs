//! A blob as an `IStream` that can only be read.

use std::ffi::c_ulong;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::api::{IDxcBlob, ISequentialStream, IStream, StreamStatus};
use crate::com::{Array, Class, ComPtr, Entry, Error, HResult, Out, OutPtr, Ref, Result};

/// `STREAM_SEEK`.
const FROM_START: u32 = 0;
const FROM_POSITION: u32 = 1;
const FROM_END: u32 = 2;
/// `STGTY_STREAM`.
const STREAM: u32 = 2;

pub struct BlobStream {
    blob: ComPtr<dyn IDxcBlob>,
    position: AtomicUsize,
}

impl BlobStream {
    pub fn new(blob: Ref<dyn IDxcBlob>) -> Self {
        Self {
            blob: blob.retain(),
            position: AtomicUsize::new(0),
        }
    }

    /// Up to `size` bytes.
    fn take(&self, size: usize) -> Result<&[u8]> {
        let position = self.position.load(Relaxed);
        let rest = self.blob.get().bytes()?.get(position..).unwrap_or_default();
        let taken = &rest[..size.min(rest.len())];
        self.position.store(position + taken.len(), Relaxed);
        Ok(taken)
    }
}

impl Class for BlobStream {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn IStream>()];
}

impl ISequentialStream for BlobStream {
    fn read(&self, into: *mut u8, size: c_ulong, read: Out<c_ulong>) -> HResult {
        if into.is_null() {
            return Err(Error::POINTER).into();
        }
        let bytes = match self.take(size as usize) {
            Ok(bytes) => bytes,
            Err(error) => return Err(error).into(),
        };
        // SAFETY: the caller has room for `size` bytes.
        unsafe { into.copy_from(bytes.as_ptr(), bytes.len()) };
        read.set_if_wanted(bytes.len() as c_ulong);
        if bytes.len() < size as usize {
            return HResult::FALSE;
        }
        Ok(()).into()
    }

    fn write(&self, _from: Array<u8>, _size: c_ulong, _written: Out<c_ulong>) -> Result {
        Err(Error::ACCESS_DENIED)
    }
}

impl IStream for BlobStream {
    fn seek(&self, distance: i64, origin: u32, position: Out<u64>) -> Result {
        let start = match origin {
            FROM_START => 0,
            FROM_POSITION => self.position.load(Relaxed),
            FROM_END => self.blob.get().buffer_size(),
            _ => return Err(Error::INVALID_ARGUMENT),
        };
        let target = isize::try_from(distance)
            .ok()
            .and_then(|distance| start.checked_add_signed(distance))
            .ok_or(Error::INVALID_ARGUMENT)?;
        self.position.store(target, Relaxed);
        position.set_if_wanted(target as u64);
        Ok(())
    }

    fn set_size(&self, _size: u64) -> Result {
        Err(Error::ACCESS_DENIED)
    }

    fn copy_to(&self, _: Option<Ref<dyn IStream>>, _: u64, _: Out<u64>, _: Out<u64>) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn commit(&self, _flags: u32) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn revert(&self) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn lock_region(&self, _offset: u64, _size: u64, _kind: u32) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn unlock_region(&self, _offset: u64, _size: u64, _kind: u32) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn status(&self, status: Out<StreamStatus>, _flags: u32) -> Result {
        status.set(StreamStatus {
            kind: STREAM,
            size: self.blob.get().buffer_size() as u64,
            ..StreamStatus::default()
        })
    }

    fn duplicate(&self, stream: OutPtr<dyn IStream>) -> Result {
        stream.give(|| Err(Error::NOT_IMPLEMENTED))
    }
}
