//! Microsoft's `dxcompiler` library, as `dxcapi.h` declares it, on this compiler.
//!
//! `api` declares the interfaces, on the small COM layer of `com`. Most other modules are one
//! class each. Work that recurses runs on a large stack, on the caller's thread.

#![allow(unsafe_code)]

mod api;
mod arguments;
mod blob;
mod com;
mod compiler;
mod container;
mod includes;
mod outcome;
mod pdb;
mod reflection;
mod shared;
mod stack;
mod stream;
mod text;
mod utils;
mod validator;
mod version;

use self::api::IMalloc;
use self::com::{Class, ComPtr, Error, Guid, HResult, IUnknown, OutAny, Ref, Result, guard};

const COMPILER: Guid = Guid::parse("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0");
const COMPILER_ARGS: Guid = Guid::parse("3e56ae82-224d-470f-a1a1-fe3016ee9f9d");
/// `CLSID_DxcUtils` and `CLSID_DxcLibrary`.
const UTILS: Guid = Guid::parse("6245d6af-66e0-48fd-80b4-4d271796748c");
const VALIDATOR: Guid = Guid::parse("8ca3e215-f728-4cf3-8cdd-88af917587a1");
const CONTAINER_REFLECTION: Guid = Guid::parse("b9f54489-55b8-400c-ba3a-1675e4728b91");
const CONTAINER_BUILDER: Guid = Guid::parse("94134294-411f-4574-b4d0-8741e25240d2");
const PDB_UTILS: Guid = Guid::parse("54621dfb-f2ce-457e-ae8c-ec355faeec7c");

fn create(class: &Guid) -> Result<ComPtr<dyn IUnknown>> {
    fn object(value: impl Class) -> Result<ComPtr<dyn IUnknown>> {
        Ok(ComPtr::new(value))
    }
    match *class {
        COMPILER => object(compiler::Compiler),
        COMPILER_ARGS => object(arguments::CompilerArgs::default()),
        UTILS => object(utils::Utils),
        VALIDATOR => object(validator::Validator),
        CONTAINER_REFLECTION => object(container::Reader::default()),
        CONTAINER_BUILDER => object(container::Builder::default()),
        PDB_UTILS => object(pdb::PdbUtils::default()),
        // The assembler, the linker, the optimiser and the rewriter are among these.
        _ => Err(Error::CLASS_NOT_REGISTERED),
    }
}

/// Makes an object of `class`, and gives its interface `iid`.
#[unsafe(no_mangle)]
extern "system" fn DxcCreateInstance(
    class: Option<&Guid>,
    iid: Option<&Guid>,
    out: OutAny,
) -> HResult {
    guard(|| out.give_as(iid, || create(class.ok_or(Error::POINTER)?)))
}

/// The same. The library's memory never comes from the caller's allocator.
#[unsafe(no_mangle)]
extern "system" fn DxcCreateInstance2(
    _allocator: Option<Ref<dyn IMalloc>>,
    class: Option<&Guid>,
    iid: Option<&Guid>,
    out: OutAny,
) -> HResult {
    DxcCreateInstance(class, iid, out)
}
