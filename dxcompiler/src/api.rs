//! The interfaces and records of `dxcapi.h`, and the two of `objidl.h` that it uses.

use std::ffi::{c_ulong, c_void};

use crate::com::{
    Array, Bool, Bstr, Error, Guid, HResult, IUnknown, NarrowStr, Out, OutAny, OutPtr, Ref, Result,
    TaskString, WideChar, WideStr, interface,
};

/// `DxcBuffer`.
#[repr(C)]
pub struct Buffer<'a> {
    start: Array<'a, u8>,
    size: usize,
    pub code_page: u32,
}

impl<'a> Buffer<'a> {
    pub fn bytes(&self) -> Result<&'a [u8]> {
        // SAFETY: the size belongs to the pointer.
        unsafe { self.start.with_length(self.size) }
    }
}

/// `DxcDefine`.
#[repr(C)]
pub struct Define<'a> {
    pub name: WideStr<'a>,
    pub value: WideStr<'a>,
}

/// `STATSTG`.
#[derive(Default)]
#[repr(C)]
pub struct StreamStatus {
    pub name: usize,
    pub kind: u32,
    pub size: u64,
    pub times: [[u32; 2]; 3],
    pub mode: u32,
    pub locks: u32,
    pub class: [u32; 4],
    pub state: u32,
    pub reserved: u32,
}

/// A blob that a caller passes.
pub type InBlob<'a> = Option<Ref<'a, dyn IDxcBlob>>;

impl<'a> Ref<'a, dyn IDxcBlob> {
    pub fn bytes(self) -> Result<&'a [u8]> {
        let start = self.buffer_pointer();
        let size = self.buffer_size();
        if size == 0 {
            return Ok(&[]);
        }
        if start.is_null() {
            return Err(Error::POINTER);
        }
        // SAFETY: a blob's memory lives as long as the blob.
        Ok(unsafe { std::slice::from_raw_parts(start, size) })
    }
}

interface! {
    /// The methods after `Free` are left out, as this library implements none.
    #[allow(dead_code)]
    interface IMalloc("00000002-0000-0000-c000-000000000046"): IUnknown {
        fn allocate(&self, size: usize) -> *mut c_void;
        fn reallocate(&self, memory: *mut c_void, size: usize) -> *mut c_void;
        fn free(&self, memory: *mut c_void) -> ();
    }

    interface ISequentialStream("0c733a30-2a1c-11ce-ade5-00aa0044773d"): IUnknown {
        fn read(&self, into: *mut u8, size: c_ulong, read: Out<c_ulong>) -> HResult;
        fn write(&self, from: Array<u8>, size: c_ulong, written: Out<c_ulong>) -> Result;
    }

    interface IStream("0000000c-0000-0000-c000-000000000046"): ISequentialStream + IUnknown {
        fn seek(&self, distance: i64, origin: u32, position: Out<u64>) -> Result;
        fn set_size(&self, size: u64) -> Result;
        fn copy_to(
            &self,
            target: Option<Ref<dyn IStream>>,
            size: u64,
            read: Out<u64>,
            written: Out<u64>,
        ) -> Result;
        fn commit(&self, flags: u32) -> Result;
        fn revert(&self) -> Result;
        fn lock_region(&self, offset: u64, size: u64, kind: u32) -> Result;
        fn unlock_region(&self, offset: u64, size: u64, kind: u32) -> Result;
        fn status(&self, status: Out<StreamStatus>, flags: u32) -> Result;
        fn duplicate(&self, stream: OutPtr<dyn IStream>) -> Result;
    }

    interface IDxcBlob("8ba5fb08-5195-40e2-ac58-0d989c3a0102"): IUnknown {
        fn buffer_pointer(&self) -> *mut u8;
        fn buffer_size(&self) -> usize;
    }

    interface IDxcBlobEncoding("7241d424-2646-4191-97c0-98e96e42fc68"): IDxcBlob + IUnknown {
        fn encoding(&self, is_known: Out<Bool>, code_page: Out<u32>) -> Result;
    }

    interface IDxcBlobWide("a3f84eab-0faa-497e-a39c-ee6ed60b2d84"):
        IDxcBlobEncoding + IDxcBlob + IUnknown
    {
        fn string_pointer(&self) -> *const WideChar;
        fn string_length(&self) -> usize;
    }

    interface IDxcBlobUtf8("3da636c9-ba71-4024-a301-30cbf125305b"):
        IDxcBlobEncoding + IDxcBlob + IUnknown
    {
        fn string_pointer(&self) -> *const u8;
        fn string_length(&self) -> usize;
    }

    interface IDxcIncludeHandler("7f61fc7d-950d-467f-b3e3-3c02fb49187c"): IUnknown {
        fn load_source(&self, name: WideStr, source: OutPtr<dyn IDxcBlob>) -> Result;
    }

    interface IDxcCompilerArgs("73effe2a-70dc-45f8-9690-eff64c02429d"): IUnknown {
        fn arguments(&self) -> *const *const WideChar;
        fn count(&self) -> u32;
        fn add_arguments(&self, arguments: Array<WideStr>, count: u32) -> Result;
        fn add_arguments_utf8(&self, arguments: Array<NarrowStr>, count: u32) -> Result;
        fn add_defines(&self, defines: Array<Define>, count: u32) -> Result;
    }

    interface IDxcLibrary("e5204dc7-d18c-4c3c-bdfb-851673980fe7"): IUnknown {
        fn set_malloc(&self, allocator: Option<Ref<dyn IMalloc>>) -> Result;
        fn create_blob_from_blob(
            &self,
            blob: InBlob,
            offset: u32,
            size: u32,
            out: OutPtr<dyn IDxcBlob>,
        ) -> Result;
        fn create_blob_from_file(
            &self,
            name: WideStr,
            code_page: Option<&u32>,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn create_blob_with_encoding_from_pinned(
            &self,
            data: Array<u8>,
            size: u32,
            code_page: u32,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn create_blob_with_encoding_on_heap_copy(
            &self,
            data: Array<u8>,
            size: u32,
            code_page: u32,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn create_blob_with_encoding_on_malloc(
            &self,
            data: Array<u8>,
            allocator: Option<Ref<dyn IMalloc>>,
            size: u32,
            code_page: u32,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn create_include_handler(&self, out: OutPtr<dyn IDxcIncludeHandler>) -> Result;
        fn create_stream_from_blob_read_only(
            &self,
            blob: InBlob,
            out: OutPtr<dyn IStream>,
        ) -> Result;
        fn blob_as_utf8(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobUtf8>) -> Result;
        fn blob_as_wide(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobWide>) -> Result;
    }

    interface IDxcUtils("4605c4cb-2019-492a-ada4-65f20bb7d67f"): IUnknown {
        fn create_blob_from_blob(
            &self,
            blob: InBlob,
            offset: u32,
            size: u32,
            out: OutPtr<dyn IDxcBlob>,
        ) -> Result;
        fn create_blob_from_pinned(
            &self,
            data: Array<u8>,
            size: u32,
            code_page: u32,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn move_to_blob(
            &self,
            data: Array<u8>,
            allocator: Option<Ref<dyn IMalloc>>,
            size: u32,
            code_page: u32,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn create_blob(
            &self,
            data: Array<u8>,
            size: u32,
            code_page: u32,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn load_file(
            &self,
            name: WideStr,
            code_page: Option<&u32>,
            out: OutPtr<dyn IDxcBlobEncoding>,
        ) -> Result;
        fn create_read_only_stream_from_blob(
            &self,
            blob: InBlob,
            out: OutPtr<dyn IStream>,
        ) -> Result;
        fn create_default_include_handler(&self, out: OutPtr<dyn IDxcIncludeHandler>) -> Result;
        fn blob_as_utf8(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobUtf8>) -> Result;
        fn blob_as_wide(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn container_part(
            &self,
            container: Option<&Buffer>,
            part: u32,
            data: Out<*const u8>,
            size: Out<u32>,
        ) -> Result;
        fn create_reflection(
            &self,
            data: Option<&Buffer>,
            iid: Option<&Guid>,
            out: OutAny,
        ) -> Result;
        fn build_arguments(
            &self,
            source_name: WideStr,
            entry: WideStr,
            profile: WideStr,
            arguments: Array<WideStr>,
            argument_count: u32,
            defines: Array<Define>,
            define_count: u32,
            out: OutPtr<dyn IDxcCompilerArgs>,
        ) -> Result;
        fn pdb_contents(
            &self,
            pdb: InBlob,
            hash: OutPtr<dyn IDxcBlob>,
            container: OutPtr<dyn IDxcBlob>,
        ) -> Result;
    }

    interface IDxcOperationResult("cedb484a-d4e9-445a-b991-ca21ca157dc2"): IUnknown {
        fn status(&self, status: Out<HResult>) -> Result;
        fn result(&self, out: OutPtr<dyn IDxcBlob>) -> Result;
        fn error_buffer(&self, out: OutPtr<dyn IDxcBlobEncoding>) -> Result;
    }

    interface IDxcResult("58346cda-dde7-4497-9461-6f87af5e0659"): IDxcOperationResult + IUnknown {
        fn has_output(&self, kind: u32) -> bool;
        fn output(
            &self,
            kind: u32,
            iid: Option<&Guid>,
            out: OutAny,
            name: OutPtr<dyn IDxcBlobWide>,
        ) -> Result;
        fn output_count(&self) -> u32;
        fn output_by_index(&self, index: u32) -> u32;
        fn primary_output(&self) -> u32;
    }

    interface IDxcCompiler("8c210bf3-011f-4422-8d70-6f9acb8db617"): IUnknown {
        fn compile(
            &self,
            source: InBlob,
            source_name: WideStr,
            entry: WideStr,
            profile: WideStr,
            arguments: Array<WideStr>,
            argument_count: u32,
            defines: Array<Define>,
            define_count: u32,
            handler: Option<Ref<dyn IDxcIncludeHandler>>,
            out: OutPtr<dyn IDxcOperationResult>,
        ) -> Result;
        fn preprocess(
            &self,
            source: InBlob,
            source_name: WideStr,
            arguments: Array<WideStr>,
            argument_count: u32,
            defines: Array<Define>,
            define_count: u32,
            handler: Option<Ref<dyn IDxcIncludeHandler>>,
            out: OutPtr<dyn IDxcOperationResult>,
        ) -> Result;
        fn disassemble(&self, program: InBlob, out: OutPtr<dyn IDxcBlobEncoding>) -> Result;
    }

    interface IDxcCompiler2("a005a9d9-b8bb-4594-b5c9-0e633bec4d37"): IDxcCompiler + IUnknown {
        fn compile_with_debug(
            &self,
            source: InBlob,
            source_name: WideStr,
            entry: WideStr,
            profile: WideStr,
            arguments: Array<WideStr>,
            argument_count: u32,
            defines: Array<Define>,
            define_count: u32,
            handler: Option<Ref<dyn IDxcIncludeHandler>>,
            out: OutPtr<dyn IDxcOperationResult>,
            pdb_name: Out<Option<TaskString<WideChar>>>,
            pdb: OutPtr<dyn IDxcBlob>,
        ) -> Result;
    }

    interface IDxcCompiler3("228b4687-5a6a-4730-900c-9702b2203f54"): IUnknown {
        fn compile(
            &self,
            source: Option<&Buffer>,
            arguments: Array<WideStr>,
            argument_count: u32,
            handler: Option<Ref<dyn IDxcIncludeHandler>>,
            iid: Option<&Guid>,
            out: OutAny,
        ) -> Result;
        fn disassemble(&self, program: Option<&Buffer>, iid: Option<&Guid>, out: OutAny) -> Result;
    }

    interface IDxcValidator("a6e82bd2-1fd7-4826-9811-2857e797f49a"): IUnknown {
        fn validate(
            &self,
            container: InBlob,
            flags: u32,
            out: OutPtr<dyn IDxcOperationResult>,
        ) -> Result;
    }

    interface IDxcValidator2("458e1fd1-b1b2-4750-a6e1-9c10f03bed92"): IDxcValidator + IUnknown {
        fn validate_with_debug(
            &self,
            container: InBlob,
            flags: u32,
            debug_module: Option<&Buffer>,
            out: OutPtr<dyn IDxcOperationResult>,
        ) -> Result;
    }

    interface IDxcContainerBuilder("334b1f50-2292-4b35-99a1-25588d8c17fe"): IUnknown {
        fn load(&self, container: InBlob) -> Result;
        fn add_part(&self, part: u32, contents: InBlob) -> Result;
        fn remove_part(&self, part: u32) -> Result;
        fn serialize(&self, out: OutPtr<dyn IDxcOperationResult>) -> Result;
    }

    interface IDxcContainerReflection("d2c21b26-8350-4bdc-976a-331ce6f4c54c"): IUnknown {
        fn load(&self, container: InBlob) -> Result;
        fn part_count(&self, count: Out<u32>) -> Result;
        fn part_kind(&self, index: u32, part: Out<u32>) -> Result;
        fn part_content(&self, index: u32, out: OutPtr<dyn IDxcBlob>) -> Result;
        fn find_first_part_kind(&self, part: u32, index: Out<u32>) -> Result;
        fn part_reflection(&self, index: u32, iid: Option<&Guid>, out: OutAny) -> Result;
    }

    interface IDxcVersionInfo("b04f5b50-2059-4f12-a8ff-a1e0cde1cc7e"): IUnknown {
        fn version(&self, major: Out<u32>, minor: Out<u32>) -> Result;
        fn flags(&self, flags: Out<u32>) -> Result;
    }

    interface IDxcVersionInfo2("fb6904c4-42f0-4b62-9c46-983af7da7c83"): IDxcVersionInfo + IUnknown {
        fn commit_info(&self, count: Out<u32>, hash: Out<Option<TaskString<u8>>>) -> Result;
    }

    interface IDxcVersionInfo3("5e13e843-9d25-473c-9ad2-03b2d0b44b1e"): IUnknown {
        fn custom_version_string(&self, version: Out<Option<TaskString<u8>>>) -> Result;
    }

    interface IDxcPdbUtils("e6c9647e-9d6a-4c3b-b94c-524b5a6c343d"): IUnknown {
        fn load(&self, pdb_or_container: InBlob) -> Result;
        fn source_count(&self, count: Out<u32>) -> Result;
        fn source(&self, index: u32, out: OutPtr<dyn IDxcBlobEncoding>) -> Result;
        fn source_name(&self, index: u32, name: Out<Option<Bstr>>) -> Result;
        fn flag_count(&self, count: Out<u32>) -> Result;
        fn flag(&self, index: u32, flag: Out<Option<Bstr>>) -> Result;
        fn argument_count(&self, count: Out<u32>) -> Result;
        fn argument(&self, index: u32, argument: Out<Option<Bstr>>) -> Result;
        fn pair_count(&self, count: Out<u32>) -> Result;
        fn pair(&self, index: u32, name: Out<Option<Bstr>>, value: Out<Option<Bstr>>) -> Result;
        fn define_count(&self, count: Out<u32>) -> Result;
        fn define(&self, index: u32, define: Out<Option<Bstr>>) -> Result;
        fn profile(&self, profile: Out<Option<Bstr>>) -> Result;
        fn entry(&self, entry: Out<Option<Bstr>>) -> Result;
        fn main_file_name(&self, name: Out<Option<Bstr>>) -> Result;
        fn hash(&self, out: OutPtr<dyn IDxcBlob>) -> Result;
        fn name(&self, name: Out<Option<Bstr>>) -> Result;
        fn is_full_pdb(&self) -> bool;
        fn full_pdb(&self, out: OutPtr<dyn IDxcBlob>) -> Result;
        fn version_info(&self, out: OutPtr<dyn IDxcVersionInfo>) -> Result;
        fn set_compiler(&self, compiler: Option<Ref<dyn IDxcCompiler3>>) -> Result;
        fn compile_for_full_pdb(&self, out: OutPtr<dyn IDxcResult>) -> Result;
        fn override_arguments(&self, pairs: Array<Define>, count: u32) -> Result;
        fn override_root_signature(&self, root_signature: WideStr) -> Result;
    }

    interface IDxcPdbUtils2("4315d938-f369-4f93-95a2-252017cc3807"): IUnknown {
        fn load(&self, pdb_or_container: InBlob) -> Result;
        fn source_count(&self, count: Out<u32>) -> Result;
        fn source(&self, index: u32, out: OutPtr<dyn IDxcBlobEncoding>) -> Result;
        fn source_name(&self, index: u32, name: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn library_pdb_count(&self, count: Out<u32>) -> Result;
        fn library_pdb(
            &self,
            index: u32,
            out: OutPtr<dyn IDxcPdbUtils2>,
            name: OutPtr<dyn IDxcBlobWide>,
        ) -> Result;
        fn flag_count(&self, count: Out<u32>) -> Result;
        fn flag(&self, index: u32, flag: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn argument_count(&self, count: Out<u32>) -> Result;
        fn argument(&self, index: u32, argument: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn pair_count(&self, count: Out<u32>) -> Result;
        fn pair(
            &self,
            index: u32,
            name: OutPtr<dyn IDxcBlobWide>,
            value: OutPtr<dyn IDxcBlobWide>,
        ) -> Result;
        fn define_count(&self, count: Out<u32>) -> Result;
        fn define(&self, index: u32, define: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn profile(&self, profile: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn entry(&self, entry: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn main_file_name(&self, name: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn hash(&self, out: OutPtr<dyn IDxcBlob>) -> Result;
        fn name(&self, name: OutPtr<dyn IDxcBlobWide>) -> Result;
        fn version_info(&self, out: OutPtr<dyn IDxcVersionInfo>) -> Result;
        fn custom_toolchain_id(&self, id: Out<u32>) -> Result;
        fn custom_toolchain_data(&self, out: OutPtr<dyn IDxcBlob>) -> Result;
        fn whole_dxil(&self, out: OutPtr<dyn IDxcBlob>) -> Result;
        fn is_full_pdb(&self) -> bool;
        fn is_pdb_reference(&self) -> bool;
    }
}
