//! `IDxcAssembler`, which hassle-rs does not wrap. Each interface lists its methods up to the last one used.

#![allow(unsafe_code, clippy::transmute_ptr_to_ptr)]

use anyhow::{Context, Result, bail};
use com::{IID, Interface, interfaces::IUnknown};
use hassle_rs::{CLSID_DxcAssembler, CLSID_DxcLibrary, DxcCreateInstanceProc};
use std::path::Path;

com::interfaces! {
    #[uuid("8ba5fb08-5195-40e2-ac58-0d989c3a0102")]
    unsafe interface Blob: IUnknown {
        fn pointer(&self) -> *const u8;
        fn size(&self) -> usize;
    }

    #[uuid("e5204dc7-d18c-4c3c-bdfb-851673980fe7")]
    unsafe interface Library: IUnknown {
        fn set_malloc(&self);
        fn blob_from_blob(&self);
        fn blob_from_file(&self);
        fn blob_from_pinned(&self, text: *const u8, size: u32, code_page: u32, blob: *mut Option<Blob>) -> i32;
    }

    #[uuid("cedb484a-d4e9-445a-b991-ca21ca157dc2")]
    unsafe interface Outcome: IUnknown {
        fn status(&self, status: *mut i32) -> i32;
        fn output(&self, blob: *mut Option<Blob>) -> i32;
        fn errors(&self, blob: *mut Option<Blob>) -> i32;
    }

    #[uuid("091f7a26-1c1f-4948-904b-e6e3a8a771d5")]
    unsafe interface Assembler: IUnknown {
        fn assemble(&self, source: Blob, outcome: *mut Option<Outcome>) -> i32;
    }
}

/// Calls a method that hands back an object through a pointer.
fn receive<T, Status>(call: impl FnOnce(*mut Option<T>) -> Status) -> Result<T> {
    let mut object = None;
    call(&mut object);
    object.context("DXC's assembler returned nothing")
}

fn create<T: Interface>(library: &libloading::Library, class: &IID) -> Result<T> {
    // SAFETY: this is the type of DXC's one export.
    let create = unsafe { library.get::<DxcCreateInstanceProc<T>>(b"DxcCreateInstance\0") }?;
    receive(|object| create(class, &T::IID, object))
}

fn bytes(blob: Blob) -> Vec<u8> {
    // SAFETY: a blob that is not empty owns `size` bytes at `pointer`.
    unsafe {
        if blob.size() == 0 {
            Vec::new()
        } else {
            std::slice::from_raw_parts(blob.pointer(), blob.size()).into()
        }
    }
}

pub fn assemble(path: &Path, listing: &str) -> Result<Vec<u8>> {
    const UTF_8: u32 = 65001;
    // SAFETY: the caller keeps this library loaded, and `listing` outlives the blob that borrows it.
    unsafe {
        let library = libloading::Library::new(path)?;
        let blobs: Library = create(&library, &CLSID_DxcLibrary)?;
        let assembler: Assembler = create(&library, &CLSID_DxcAssembler)?;
        let source =
            receive(|blob| blobs.blob_from_pinned(listing.as_ptr(), listing.len() as u32, UTF_8, blob))?;
        let outcome = receive(|outcome| assembler.assemble(&source, outcome))?;
        let mut status = -1;
        outcome.status(&raw mut status);
        if status < 0 {
            bail!("{}", String::from_utf8_lossy(&bytes(receive(|blob| outcome.errors(blob))?)));
        }
        Ok(bytes(receive(|blob| outcome.output(blob))?))
    }
}
