//! Loads the library, and wraps its calls for the tests.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, ThreadId};

use libloading::Library;

use crate::api::{
    Buffer, IDxcBlob, IDxcBlobEncoding, IDxcBlobWide, IDxcCompiler3, IDxcIncludeHandler,
    IDxcOperationResult, IDxcResult, IDxcUtils,
};
use crate::com::{
    Array, Class, ComPtr, Entry, Error, Extends, Guid, HResult, IUnknown, Interface, Out, OutAny,
    OutPtr, Ref, Result, WideChar, WideStr, to_wide,
};

pub const COMPILER: Guid = Guid::parse("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0");
pub const UTILS: Guid = Guid::parse("6245d6af-66e0-48fd-80b4-4d271796748c");
pub const VALIDATOR: Guid = Guid::parse("8ca3e215-f728-4cf3-8cdd-88af917587a1");
pub const CONTAINER_REFLECTION: Guid = Guid::parse("b9f54489-55b8-400c-ba3a-1675e4728b91");
pub const CONTAINER_BUILDER: Guid = Guid::parse("94134294-411f-4574-b4d0-8741e25240d2");
pub const PDB_UTILS: Guid = Guid::parse("54621dfb-f2ce-457e-ae8c-ec355faeec7c");

pub const OBJECT: u32 = 1;
pub const ERRORS: u32 = 2;
pub const PDB: u32 = 3;
pub const SHADER_HASH: u32 = 4;
pub const HLSL: u32 = 6;
pub const TEXT: u32 = 7;
pub const REFLECTION: u32 = 8;
pub const ROOT_SIGNATURE: u32 = 9;

pub const UTF8: u32 = 65001;

pub const SHADER: &str = "
    RWStructuredBuffer<float> output : register(u0);
    [numthreads(8, 4, 1)] void main() { output[0] = 1; }";

pub type Create = unsafe extern "system" fn(Option<&Guid>, Option<&Guid>, OutAny) -> HResult;

/// Cargo builds it beside the tests.
pub fn library_path() -> PathBuf {
    let name = libloading::library_filename("dxcompiler");
    std::env::current_exe().unwrap().with_file_name(name)
}

pub static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new(library_path()) }.unwrap());

pub fn try_create<I: Extends<dyn IUnknown> + ?Sized>(
    library: &Library,
    class: Guid,
) -> Result<ComPtr<I>> {
    let create = unsafe { library.get::<Create>(b"DxcCreateInstance") }.unwrap();
    take_as(|iid, out| unsafe { create(Some(&class), iid, out) }.into())
}

pub fn create<I: Extends<dyn IUnknown> + ?Sized>(class: Guid) -> ComPtr<I> {
    try_create(&LIBRARY, class).unwrap()
}

/// The pointer that a method hands over.
pub fn take<T>(call: impl FnOnce(Out<Option<T>>) -> Result) -> Result<T> {
    Ok(Out::receive(call)?.expect("success comes with a pointer"))
}

/// The same for a method that is told the interface.
pub fn take_as<I: Extends<dyn IUnknown> + ?Sized>(
    call: impl FnOnce(Option<&Guid>, OutAny) -> Result,
) -> Result<ComPtr<I>> {
    take(|out| call(Some(&I::IID), out))?.get().query()
}

/// The number that a method writes.
pub fn number(call: impl FnOnce(Out<u32>) -> Result) -> Result<u32> {
    let mut number = u32::MAX;
    call(Out::new(&mut number)).map(|()| number)
}

pub fn array<T>(elements: &[T]) -> Array<'_, T> {
    unsafe { std::mem::transmute(elements.as_ptr()) }
}

/// For any parameter that is a pointer.
pub fn null<T>() -> T {
    assert_eq!(size_of::<T>(), size_of::<usize>());
    unsafe { std::mem::zeroed() }
}

pub fn buffer(bytes: &[u8], code_page: u32) -> Buffer<'_> {
    #[repr(C)]
    struct Fields(*const u8, usize, u32);
    unsafe { std::mem::transmute(Fields(bytes.as_ptr(), bytes.len(), code_page)) }
}

pub fn blob(bytes: &[u8], code_page: u32) -> ComPtr<dyn IDxcBlob> {
    let utils = create::<dyn IDxcUtils>(UTILS);
    let size = bytes.len() as u32;
    let copy = take(|out| utils.get().create_blob(array(bytes), size, code_page, out));
    copy.unwrap().into_base()
}

pub fn bytes_of<I>(blob: &ComPtr<I>) -> Vec<u8>
where
    I: Extends<dyn IDxcBlob> + Extends<dyn IUnknown> + ?Sized,
{
    blob.get().base::<dyn IDxcBlob>().bytes().unwrap().to_vec()
}

pub fn wide_text(blob: &ComPtr<dyn IDxcBlobWide>) -> String {
    let length = blob.get().string_length() + 1;
    let units: &[WideChar] =
        unsafe { std::slice::from_raw_parts(blob.get().string_pointer(), length) };
    WideStr::new(units).text().unwrap()
}

pub fn status_of(result: Ref<dyn IDxcOperationResult>) -> Result {
    let mut status = HResult(-1);
    result.status(Out::new(&mut status)).unwrap();
    status.into()
}

pub fn errors_of(result: Ref<dyn IDxcOperationResult>) -> String {
    let errors = OutPtr::<dyn IDxcBlobEncoding>::receive(|out| result.error_buffer(out)).unwrap();
    let text = String::from_utf8(errors.as_ref().map(bytes_of).unwrap_or_default()).unwrap();
    text.trim_end_matches('\0').to_owned()
}

pub struct Compiled(pub ComPtr<dyn IDxcResult>);

impl Compiled {
    pub fn status(&self) -> Result {
        status_of(self.0.get().base())
    }

    pub fn errors(&self) -> String {
        errors_of(self.0.get().base())
    }

    pub fn output(&self, kind: u32) -> Vec<u8> {
        assert_eq!(self.status(), Ok(()), "{}", self.errors());
        let blob = take_as::<dyn IDxcBlob>(|iid, out| self.0.get().output(kind, iid, out, null()));
        bytes_of(&blob.unwrap())
    }

    pub fn name(&self, kind: u32) -> Option<String> {
        let mut object = None;
        let iid = Some(&<dyn IDxcBlob>::IID);
        let name = Out::receive(|name| self.0.get().output(kind, iid, Out::new(&mut object), name));
        name.unwrap().as_ref().map(wide_text)
    }
}

/// `flags` are separated by spaces.
pub fn compile_with(
    library: &Library,
    source: &Buffer,
    flags: &str,
    handler: Option<Ref<dyn IDxcIncludeHandler>>,
) -> Compiled {
    let words: Vec<_> = flags.split_whitespace().map(to_wide).collect();
    let words: Vec<_> = words.iter().map(|word| WideStr::new(word)).collect();
    let count = words.len() as u32;
    let compiler = try_create::<dyn IDxcCompiler3>(library, COMPILER).unwrap();
    let compiler = compiler.get();
    let result =
        take_as(|iid, out| compiler.compile(Some(source), array(&words), count, handler, iid, out));
    Compiled(result.unwrap())
}

pub fn compile(source: &str, flags: &str) -> Compiled {
    compile_with(&LIBRARY, &buffer(source.as_bytes(), UTF8), flags, None)
}

/// The names that a handler was asked for, each with the thread that asked.
pub type Requests = Arc<Mutex<Vec<(String, ThreadId)>>>;

/// Serves files from a table, whose names have forward slashes.
struct Files {
    table: HashMap<String, Vec<u8>>,
    requests: Requests,
}

impl Class for Files {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn IDxcIncludeHandler>()];
}

impl IDxcIncludeHandler for Files {
    fn load_source(&self, name: WideStr, source: OutPtr<dyn IDxcBlob>) -> Result {
        let name = name.text().unwrap().replace(std::path::MAIN_SEPARATOR, "/");
        let found = self.table.get(&name);
        let mut requests = self.requests.lock().unwrap();
        requests.push((name, thread::current().id()));
        source.give(|| Ok(blob(found.ok_or(Error::FAIL)?, 0)))
    }
}

pub fn compile_among(source: &str, flags: &str, files: &[(&str, &[u8])]) -> (Compiled, Requests) {
    let requests = Requests::default();
    let own = |&(name, bytes): &(&str, &[u8])| (name.to_owned(), bytes.to_vec());
    let handler = ComPtr::<dyn IDxcIncludeHandler>::new(Files {
        table: files.iter().map(own).collect(),
        requests: requests.clone(),
    });
    let source = buffer(source.as_bytes(), UTF8);
    let compiled = compile_with(&LIBRARY, &source, flags, Some(handler.get()));
    (compiled, requests)
}

/// The contents of a container's part.
pub fn part(container: &[u8], name: &[u8; 4]) -> Option<Vec<u8>> {
    testcase::Container(container)
        .part(str::from_utf8(name).unwrap())
        .map(<[u8]>::to_vec)
}
