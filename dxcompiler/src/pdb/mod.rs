//! `IDxcPdbUtils` 1 and 2: how a shader was made. They differ mainly in their kind of string.

mod methods;
mod record;

use std::sync::{Arc, Mutex};

use backend::container::{self, Part, pdb};

use self::record::Record;
use crate::api::{IDxcBlob, IDxcPdbUtils, IDxcPdbUtils2, InBlob};
use crate::blob::Blob;
use crate::com::{Class, ComPtr, Entry, Error, OutPtr, Result, lock};
use crate::stack::on_large_stack;

/// Until something is loaded, everything is empty.
#[derive(Default)]
pub struct PdbUtils(Mutex<Arc<Record>>);

impl Class for PdbUtils {
    const INTERFACES: &[Entry<Self>] = &[
        Entry::of::<dyn IDxcPdbUtils2>(),
        Entry::of::<dyn IDxcPdbUtils>(),
    ];
}

impl PdbUtils {
    fn record(&self) -> Arc<Record> {
        lock(&self.0).clone()
    }

    fn read(&self, blob: InBlob) -> Result {
        let bytes = blob.ok_or(Error::POINTER)?.bytes()?;
        *lock(&self.0) = Arc::default();
        let info = on_large_stack(|_| pdb::read(bytes))?.map_err(|error| match error {
            pdb::PdbError::Unknown => Error::INVALID_ARGUMENT,
            pdb::PdbError::Damaged(_) | pdb::PdbError::Module(_) => Error::FAIL,
        })?;
        *lock(&self.0) = Arc::new(Record::new(info));
        Ok(())
    }
}

/// `IDxcUtils::GetPDBContents`. Its hash is the digest alone.
pub fn give_contents(
    file: InBlob,
    mut hash: OutPtr<dyn IDxcBlob>,
    container: OutPtr<dyn IDxcBlob>,
) -> Result {
    hash.clear();
    container.give(|| {
        let inner = pdb::container(file.ok_or(Error::POINTER)?.bytes()?).or(Err(Error::FAIL))?;
        let part = container::find(&inner, Part::HASH);
        let digest = part.and_then(<[u8]>::last_chunk::<16>);
        let digest = digest.ok_or(Error::MISSING_PART)?;
        hash.set_if_wanted(Some(ComPtr::new(Blob::binary(digest.to_vec()))));
        Ok(ComPtr::new(Blob::binary(inner)))
    })
}
