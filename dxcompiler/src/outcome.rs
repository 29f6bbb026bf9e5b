//! What an operation gives back: a status, and outputs of several kinds.

use std::collections::BTreeMap;

use crate::api::{IDxcBlob, IDxcBlobEncoding, IDxcBlobWide, IDxcOperationResult, IDxcResult};
use crate::blob::Blob;
use crate::com::{Class, ComPtr, Entry, Error, Guid, HResult, Out, OutAny, OutPtr, Result};

/// `DXC_OUT_KIND`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind(u32);

impl Kind {
    pub const NONE: Self = Self(0);
    pub const OBJECT: Self = Self(1);
    pub const ERRORS: Self = Self(2);
    pub const PDB: Self = Self(3);
    pub const SHADER_HASH: Self = Self(4);
    pub const DISASSEMBLY: Self = Self(5);
    pub const HLSL: Self = Self(6);
    pub const TEXT: Self = Self(7);
    pub const REFLECTION: Self = Self(8);
    pub const ROOT_SIGNATURE: Self = Self(9);
    pub const REMARKS: Self = Self(11);
}

pub struct Output {
    pub blob: ComPtr<dyn IDxcBlobEncoding>,
    /// The file that the caller is to write it to.
    pub name: Option<String>,
}

pub struct Outcome {
    pub status: Result,
    /// The kind that `GetResult` gives.
    pub primary: Kind,
    outputs: BTreeMap<Kind, Output>,
}

impl Outcome {
    pub fn new(status: Result, primary: Kind) -> Self {
        Self {
            status,
            primary,
            outputs: BTreeMap::new(),
        }
    }

    /// An outcome with only a message.
    pub fn failure(error: Error, message: &str) -> Self {
        let mut outcome = Self::new(Err(error), Kind::NONE);
        outcome.add(Kind::ERRORS, Blob::utf8(format!("error: {message}\n")));
        outcome
    }

    pub fn add(&mut self, kind: Kind, blob: Blob) {
        self.add_named(kind, blob, None);
    }

    pub fn add_named(&mut self, kind: Kind, blob: Blob, name: Option<String>) {
        let blob = ComPtr::new(blob);
        self.outputs.insert(kind, Output { blob, name });
    }

    pub fn get(&self, kind: Kind) -> Option<&Output> {
        self.outputs.get(&kind)
    }

    fn blob(&self, kind: Kind) -> Option<ComPtr<dyn IDxcBlobEncoding>> {
        self.get(kind).map(|output| output.blob.clone())
    }
}

impl Class for Outcome {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn IDxcResult>()];
}

impl IDxcOperationResult for Outcome {
    fn status(&self, status: Out<HResult>) -> Result {
        status.set(self.status.into())
    }

    fn result(&self, out: OutPtr<dyn IDxcBlob>) -> Result {
        out.set(self.blob(self.primary).map(ComPtr::into_base))
    }

    fn error_buffer(&self, out: OutPtr<dyn IDxcBlobEncoding>) -> Result {
        out.set(self.blob(Kind::ERRORS))
    }
}

impl IDxcResult for Outcome {
    fn has_output(&self, kind: u32) -> bool {
        self.get(Kind(kind)).is_some()
    }

    fn output(
        &self,
        kind: u32,
        iid: Option<&Guid>,
        out: OutAny,
        name: OutPtr<dyn IDxcBlobWide>,
    ) -> Result {
        let kind = Kind(kind);
        let given = out.give_as(iid, || self.blob(kind).ok_or(Error::INVALID_ARGUMENT));
        let text = match self.get(kind) {
            Some(output) if given.is_ok() => output.name.as_deref(),
            _ => None,
        };
        name.set_if_wanted(text.map(|text| ComPtr::new(Blob::wide(text))));
        given
    }

    fn output_count(&self) -> u32 {
        self.outputs.len() as u32
    }

    fn output_by_index(&self, index: u32) -> u32 {
        let kind = self.outputs.keys().nth(index as usize);
        kind.unwrap_or(&Kind::NONE).0
    }

    fn primary_output(&self) -> u32 {
        self.primary.0
    }
}
