//! `IDxcUtils`, and `IDxcLibrary`, which has the same methods under older names.

use backend::container;

use crate::api::{
    Buffer, Define, IDxcBlob, IDxcBlobEncoding, IDxcBlobUtf8, IDxcBlobWide, IDxcCompilerArgs,
    IDxcIncludeHandler, IDxcLibrary, IDxcUtils, IMalloc, IStream, InBlob,
};
use crate::arguments::{self, CompilerArgs, Pieces};
use crate::blob::{self, Blob};
use crate::com::{
    Array, Class, ComPtr, Entry, Error, Guid, Out, OutAny, OutPtr, Ref, Result, WideStr,
};
use crate::container::part_named;
use crate::includes::{self, DiskHandler};
use crate::stream::BlobStream;
use crate::text::CodePage;
use crate::{pdb, reflection};

pub struct Utils;

impl Class for Utils {
    const INTERFACES: &[Entry<Self>] =
        &[Entry::of::<dyn IDxcUtils>(), Entry::of::<dyn IDxcLibrary>()];
}

impl IDxcUtils for Utils {
    fn create_blob_from_blob(
        &self,
        blob: InBlob,
        offset: u32,
        size: u32,
        out: OutPtr<dyn IDxcBlob>,
    ) -> Result {
        out.give(|| {
            let blob = blob.ok_or(Error::POINTER)?;
            // To DXC this means the whole.
            if offset == 0 && size == 0 {
                return Ok(blob.retain());
            }
            let rest = blob.bytes()?.get(offset as usize..);
            let part = rest.and_then(|rest| rest.get(..size as usize));
            let part = part.ok_or(Error::INVALID_ARGUMENT)?;
            Ok(ComPtr::new(Blob::within(blob, part)?))
        })
    }

    fn create_blob_from_pinned(
        &self,
        data: Array<u8>,
        size: u32,
        code_page: u32,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        out.give(|| {
            // SAFETY: the caller keeps that many bytes for as long as the blob.
            let blob = unsafe { Blob::pinned(data.with_length(size as usize)?) };
            Ok(ComPtr::new(blob.declared(CodePage(code_page))))
        })
    }

    fn move_to_blob(
        &self,
        data: Array<u8>,
        allocator: Option<Ref<dyn IMalloc>>,
        size: u32,
        code_page: u32,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        out.give(|| {
            let allocation = data.address().cast_mut();
            // SAFETY: the caller gives up that many bytes, which came from its allocator or else
            // from COM's.
            let blob =
                unsafe { Blob::adopt(data.with_length(size as usize)?, allocation, allocator) };
            Ok(ComPtr::new(blob.declared(CodePage(code_page))))
        })
    }

    fn create_blob(
        &self,
        data: Array<u8>,
        size: u32,
        code_page: u32,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        out.give(|| {
            // SAFETY: the size came with the data.
            let bytes = unsafe { data.with_length(size as usize)? };
            Ok(ComPtr::new(Blob::copy_of(bytes, CodePage(code_page))))
        })
    }

    fn load_file(
        &self,
        name: WideStr,
        code_page: Option<&u32>,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        out.give(|| {
            let blob = Blob::binary(includes::read_file(name)?);
            Ok(ComPtr::new(match code_page {
                Some(&number) => blob.declared(CodePage(number)),
                None => blob,
            }))
        })
    }

    fn create_read_only_stream_from_blob(&self, blob: InBlob, out: OutPtr<dyn IStream>) -> Result {
        out.give(|| Ok(ComPtr::new(BlobStream::new(blob.ok_or(Error::POINTER)?))))
    }

    fn create_default_include_handler(&self, out: OutPtr<dyn IDxcIncludeHandler>) -> Result {
        out.give(|| Ok(ComPtr::new(DiskHandler)))
    }

    fn blob_as_utf8(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobUtf8>) -> Result {
        out.give(|| {
            let blob = blob.ok_or(Error::POINTER)?;
            blob.query()
                .or_else(|_| Ok(ComPtr::new(Blob::utf8(blob::text_of(blob)?))))
        })
    }

    fn blob_as_wide(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobWide>) -> Result {
        out.give(|| {
            let blob = blob.ok_or(Error::POINTER)?;
            blob.query().or_else(|_| {
                let text = blob::text_of(blob)?;
                Ok(ComPtr::new(Blob::wide(&String::from_utf8_lossy(&text))))
            })
        })
    }

    fn container_part(
        &self,
        container: Option<&Buffer>,
        part: u32,
        data: Out<*const u8>,
        size: Out<u32>,
    ) -> Result {
        let Some(container) = container.filter(|_| !data.is_null() && !size.is_null()) else {
            return Err(Error::INVALID_ARGUMENT);
        };
        let whole = container.bytes()?;
        container::parts(whole).ok_or(Error::CONTAINER_INVALID)?;
        let Some(bytes) = container::find(whole, part_named(part)) else {
            data.set(std::ptr::null())?;
            return Err(Error::MISSING_PART);
        };
        data.set(bytes.as_ptr())?;
        size.set(bytes.len() as u32)
    }

    fn create_reflection(&self, data: Option<&Buffer>, iid: Option<&Guid>, out: OutAny) -> Result {
        let data = data.ok_or(Error::INVALID_ARGUMENT)?;
        reflection::create(data.bytes()?, iid, out)
    }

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
    ) -> Result {
        out.give(|| {
            // SAFETY: each count came with its array.
            let pieces = Pieces {
                entry: entry.text().unwrap_or_default(),
                profile: profile.text().unwrap_or_default(),
                arguments: unsafe { arguments::words(arguments, argument_count)? },
                defines: unsafe { arguments::define_words(defines, define_count)? },
            };
            let list = CompilerArgs::default();
            list.add(source_name.text());
            list.add(pieces.into_words());
            Ok(ComPtr::new(list))
        })
    }

    fn pdb_contents(
        &self,
        pdb: InBlob,
        hash: OutPtr<dyn IDxcBlob>,
        container: OutPtr<dyn IDxcBlob>,
    ) -> Result {
        pdb::give_contents(pdb, hash, container)
    }
}

impl IDxcLibrary for Utils {
    /// DXC refuses this too.
    fn set_malloc(&self, _allocator: Option<Ref<dyn IMalloc>>) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn create_blob_from_blob(
        &self,
        blob: InBlob,
        offset: u32,
        size: u32,
        out: OutPtr<dyn IDxcBlob>,
    ) -> Result {
        IDxcUtils::create_blob_from_blob(self, blob, offset, size, out)
    }

    fn create_blob_from_file(
        &self,
        name: WideStr,
        code_page: Option<&u32>,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        self.load_file(name, code_page, out)
    }

    fn create_blob_with_encoding_from_pinned(
        &self,
        data: Array<u8>,
        size: u32,
        code_page: u32,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        self.create_blob_from_pinned(data, size, code_page, out)
    }

    fn create_blob_with_encoding_on_heap_copy(
        &self,
        data: Array<u8>,
        size: u32,
        code_page: u32,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        self.create_blob(data, size, code_page, out)
    }

    fn create_blob_with_encoding_on_malloc(
        &self,
        data: Array<u8>,
        allocator: Option<Ref<dyn IMalloc>>,
        size: u32,
        code_page: u32,
        out: OutPtr<dyn IDxcBlobEncoding>,
    ) -> Result {
        self.move_to_blob(data, allocator, size, code_page, out)
    }

    fn create_include_handler(&self, out: OutPtr<dyn IDxcIncludeHandler>) -> Result {
        self.create_default_include_handler(out)
    }

    fn create_stream_from_blob_read_only(&self, blob: InBlob, out: OutPtr<dyn IStream>) -> Result {
        self.create_read_only_stream_from_blob(blob, out)
    }

    fn blob_as_utf8(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobUtf8>) -> Result {
        IDxcUtils::blob_as_utf8(self, blob, out)
    }

    fn blob_as_wide(&self, blob: InBlob, out: OutPtr<dyn IDxcBlobWide>) -> Result {
        IDxcUtils::blob_as_wide(self, blob, out)
    }
}
