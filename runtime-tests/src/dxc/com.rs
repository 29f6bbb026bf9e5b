//! The assembler and the readers of containers and of PDB files, which hassle-rs does not wrap.
//!
//! Each interface lists its methods up to the last one used.

#![allow(unsafe_code, clippy::transmute_ptr_to_ptr)]

use super::reflection::{Answers, Object};
use anyhow::{Context, Result, bail};
use com::{IID, Interface, interfaces::IUnknown};
use hassle_rs::{
    CLSID_DxcAssembler, CLSID_DxcContainerReflection, CLSID_DxcLibrary, DxcCreateInstanceProc,
};
use std::path::Path;

/// `DxcBuffer`.
#[repr(C)]
struct Buffer {
    start: *const u8,
    size: usize,
    code_page: u32,
}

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
        fn blob_from_pinned(
            &self, text: *const u8, size: u32, code_page: u32, blob: *mut Option<Blob>
        ) -> i32;
    }

    #[uuid("cedb484a-d4e9-445a-b991-ca21ca157dc2")]
    unsafe interface Outcome: IUnknown {
        fn status(&self, status: *mut i32) -> i32;
        fn output(&self, blob: *mut Option<Blob>) -> i32;
        fn errors(&self, blob: *mut Option<Blob>) -> i32;
    }

    #[uuid("d2c21b26-8350-4bdc-976a-331ce6f4c54c")]
    unsafe interface ContainerReader: IUnknown {
        fn load(&self, container: Blob) -> i32;
        fn part_count(&self);
        fn part_kind(&self);
        fn part_content(&self);
        fn find(&self, kind: u32, part: *mut u32) -> i32;
        fn reflect(&self, part: u32, interface: *const IID, object: *mut Option<IUnknown>) -> i32;
    }

    #[uuid("4605c4cb-2019-492a-ada4-65f20bb7d67f")]
    unsafe interface Utilities: IUnknown {
        fn blob_from_blob(&self);
        fn blob_from_pinned(&self);
        fn move_to_blob(&self);
        fn blob(&self);
        fn load_file(&self);
        fn stream_from_blob(&self);
        fn default_include_handler(&self);
        fn blob_as_utf8(&self);
        fn blob_as_wide(&self);
        fn container_part(&self);
        fn reflect(
            &self, data: *const Buffer, interface: *const IID, object: *mut Option<IUnknown>
        ) -> i32;
    }

    #[uuid("5a58797d-a72c-478d-8ba2-efc6b0efe88e")]
    unsafe interface ShaderReflection: IUnknown {}

    #[uuid("8d536ca1-0cca-4956-a837-786963755584")]
    unsafe interface ShaderReflection11: IUnknown {}

    #[uuid("0a233719-3960-4578-9d7c-203b8b1d9cc1")]
    unsafe interface FirstShaderReflection11: IUnknown {}

    #[uuid("8e349d19-54db-4a56-9dc9-119d87bdb804")]
    unsafe interface LibraryReflection: IUnknown {}

    #[uuid("4315d938-f369-4f93-95a2-252017cc3807")]
    unsafe interface PdbReader: IUnknown {
        fn load(&self, pdb: Blob) -> i32;
        fn source_count(&self, count: *mut u32) -> i32;
        fn source(&self, index: u32, text: *mut Option<Blob>) -> i32;
        fn source_name(&self, index: u32, name: *mut Option<Blob>) -> i32;
        fn library_count(&self);
        fn library(&self);
        fn flag_count(&self);
        fn flag(&self);
        fn argument_count(&self);
        fn argument(&self);
        fn pair_count(&self);
        fn pair(&self);
        fn define_count(&self, count: *mut u32) -> i32;
        fn define(&self, index: u32, define: *mut Option<Blob>) -> i32;
        fn profile(&self, profile: *mut Option<Blob>) -> i32;
        fn entry(&self, entry: *mut Option<Blob>) -> i32;
        fn main_file_name(&self, name: *mut Option<Blob>) -> i32;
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
    object.context("DXC returned nothing")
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

/// Calls `work` with DXC's library and a blob that borrows `contents`.
fn with_blob<T>(
    path: &Path,
    contents: &[u8],
    code_page: u32,
    work: impl FnOnce(&libloading::Library, Blob) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller keeps this library loaded, and `contents` outlives `work`, which the blob
    // does not.
    unsafe {
        let library = libloading::Library::new(path)?;
        let blobs: Library = create(&library, &CLSID_DxcLibrary)?;
        work(
            &library,
            receive(|blob| {
                blobs.blob_from_pinned(contents.as_ptr(), contents.len() as u32, code_page, blob)
            })?,
        )
    }
}

pub fn assemble(path: &Path, listing: &str) -> Result<Vec<u8>> {
    const UTF_8: u32 = 65001;
    // SAFETY: each method is given what its declaration above asks for.
    with_blob(path, listing.as_bytes(), UTF_8, |library, source| unsafe {
        let assembler: Assembler = create(library, &CLSID_DxcAssembler)?;
        let outcome = receive(|outcome| assembler.assemble(&source, outcome))?;
        let mut status = -1;
        outcome.status(&raw mut status);
        if status < 0 {
            bail!(
                "{}",
                String::from_utf8_lossy(&bytes(receive(|blob| outcome.errors(blob))?))
            );
        }
        Ok(bytes(receive(|blob| outcome.output(blob))?))
    })
}

/// What `IDxcPdbUtils2` says of `pdb`: its sources, defines, profile, entry point and main file.
pub fn describe_pdb(path: &Path, pdb: &[u8]) -> Result<Vec<String>> {
    const CLASS: IID = IID {
        data1: 0x5462_1dfb,
        data2: 0xf2ce,
        data3: 0x457e,
        data4: [0xae, 0x8c, 0xec, 0x35, 0x5f, 0xae, 0xec, 0x7c],
    };
    // SAFETY: as above.
    let answers = with_blob(path, pdb, 0, |library, pdb| unsafe {
        let reader: PdbReader = create(library, &CLASS)?;
        if reader.load(&pdb) < 0 {
            bail!("DXC cannot read the debug information");
        }
        let (mut sources, mut defines) = (0, 0);
        reader.source_count(&raw mut sources);
        reader.define_count(&raw mut defines);
        let mut answers = Vec::new();
        for index in 0..sources {
            answers.push(receive(|name| reader.source_name(index, name))?);
            answers.push(receive(|text| reader.source(index, text))?);
        }
        for index in 0..defines {
            answers.push(receive(|define| reader.define(index, define))?);
        }
        answers.push(receive(|profile| reader.profile(profile))?);
        answers.push(receive(|entry| reader.entry(entry))?);
        answers.push(receive(|name| reader.main_file_name(name))?);
        Ok(answers.into_iter().map(bytes).collect::<Vec<_>>())
    })?;
    // Most are wide strings of ASCII.
    let narrow = |answer: &Vec<u8>| String::from_utf8_lossy(answer).replace('\0', "");
    Ok(answers.iter().map(narrow).collect())
}

/// A way to reflection.
#[derive(Clone, Copy)]
pub enum Route {
    /// `IDxcContainerReflection::GetPartReflection`, of the `DXIL` part.
    Part,
    /// `IDxcUtils::CreateReflection`.
    Utilities,
}

/// What the library at `path` answers about `bytes`.
pub fn reflect(path: &Path, route: Route, bytes: &[u8]) -> Result<Answers> {
    const INTERFACES: [IID; 5] = [
        ShaderReflection::IID,
        LibraryReflection::IID,
        ShaderReflection11::IID,
        FirstShaderReflection11::IID,
        IUnknown::IID,
    ];
    // SAFETY: as above; and each walk gets the interface that it is named for.
    with_blob(path, bytes, 0, |library, blob| unsafe {
        let mut answers = Answers::default();
        for interface in INTERFACES {
            let mut found = None;
            let status = match route {
                Route::Part => reflect_part(library, &blob, &interface, &mut found)?,
                Route::Utilities => {
                    let utilities: Utilities = create(library, &CLSID_DxcLibrary)?;
                    let buffer = Buffer {
                        start: bytes.as_ptr(),
                        size: bytes.len(),
                        code_page: 0,
                    };
                    utilities.reflect(&raw const buffer, &raw const interface, &raw mut found)
                }
            };
            answers
                .interface
                .push(format!("{interface:?}: {status:#x}"));
            let Some(found) = found else { continue };
            let object = Object(found.as_raw().as_ptr().cast());
            answers.interfaces(object, &INTERFACES);
            if interface == ShaderReflection::IID {
                answers.shader(object);
            } else if interface == LibraryReflection::IID {
                answers.library(object);
            }
        }
        Ok(answers)
    })
}

fn reflect_part(
    library: &libloading::Library,
    container: &Blob,
    interface: &IID,
    found: &mut Option<IUnknown>,
) -> Result<i32> {
    let reader: ContainerReader = create(library, &CLSID_DxcContainerReflection)?;
    let mut part = 0;
    // SAFETY: as above.
    unsafe {
        if reader.load(container) < 0
            || reader.find(u32::from_le_bytes(*b"DXIL"), &raw mut part) < 0
        {
            bail!("no shader is in the container");
        }
        Ok(reader.reflect(part, interface, found))
    }
}
