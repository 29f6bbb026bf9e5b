//! `IDxcContainerReflection`.

use std::sync::Mutex;

use backend::container::{self, Part, pdb};

use super::part_named;
use crate::api::{IDxcBlob, IDxcContainerReflection, InBlob};
use crate::blob::Blob;
use crate::com::{Class, ComPtr, Entry, Error, Guid, Out, OutAny, OutPtr, Ref, Result, lock};
use crate::reflection;

/// The parts that hold a module.
const REFLECTED: &[Part] = &[Part::PROGRAM, Part::DEBUG_MODULE, Part::REFLECTION];

#[derive(Default)]
pub struct Reader(Mutex<Option<ComPtr<dyn IDxcBlob>>>);

impl Reader {
    fn loaded(&self) -> Result<ComPtr<dyn IDxcBlob>> {
        lock(&self.0).clone().ok_or(Error::NOT_VALID_STATE)
    }
}

fn parts_of(blob: Ref<'_, dyn IDxcBlob>) -> Result<Vec<(Part, &[u8])>> {
    container::parts(blob.bytes()?).ok_or(Error::INVALID_ARGUMENT)
}

fn part_at(blob: Ref<'_, dyn IDxcBlob>, index: u32) -> Result<(Part, &[u8])> {
    let parts = parts_of(blob)?;
    parts.get(index as usize).copied().ok_or(Error::BOUNDS)
}

impl Class for Reader {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn IDxcContainerReflection>()];
}

impl IDxcContainerReflection for Reader {
    /// Takes a container, a PDB file for the container in it, or null to let go of the last one.
    fn load(&self, container: InBlob) -> Result {
        let Some(given) = container else {
            *lock(&self.0) = None;
            return Ok(());
        };
        let blob = match pdb::container(given.bytes()?) {
            Ok(inner) => ComPtr::new(Blob::binary(inner)),
            Err(_) => given.retain(),
        };
        parts_of(blob.get())?;
        *lock(&self.0) = Some(blob);
        Ok(())
    }

    fn part_count(&self, count: Out<u32>) -> Result {
        count.set(parts_of(self.loaded()?.get())?.len() as u32)
    }

    fn part_kind(&self, index: u32, part: Out<u32>) -> Result {
        let (Part(name), _) = part_at(self.loaded()?.get(), index)?;
        part.set(u32::from_le_bytes(name))
    }

    fn part_content(&self, index: u32, out: OutPtr<dyn IDxcBlob>) -> Result {
        out.give(|| {
            let whole = self.loaded()?;
            let (_, bytes) = part_at(whole.get(), index)?;
            Ok(ComPtr::new(Blob::within(whole.get(), bytes)?))
        })
    }

    fn find_first_part_kind(&self, part: u32, index: Out<u32>) -> Result {
        let whole = self.loaded()?;
        let parts = parts_of(whole.get())?;
        let found = parts.iter().position(|&(name, _)| name == part_named(part));
        index.set(found.unwrap_or(0) as u32)?;
        found.map(drop).ok_or(Error::NOT_FOUND)
    }

    /// As in DXC, whichever module is named, the one that is made for reflection answers.
    fn part_reflection(&self, index: u32, iid: Option<&Guid>, mut out: OutAny) -> Result {
        out.clear();
        let whole = self.loaded()?;
        let (part, _) = part_at(whole.get(), index)?;
        if !REFLECTED.contains(&part) {
            return Err(Error::NOT_IMPLEMENTED);
        }
        reflection::create(whole.get().bytes()?, iid, out)
    }
}
