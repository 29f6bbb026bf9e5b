//! `IDxcContainerBuilder`.

use std::sync::Mutex;

use backend::container::{self, Container, DuplicatePart, Part};

use super::part_named;
use crate::api::{IDxcContainerBuilder, IDxcOperationResult, InBlob};
use crate::blob::Blob;
use crate::com::{Class, ComPtr, Entry, Error, OutPtr, Result, lock};
use crate::outcome::{Kind, Outcome};
use crate::validator;

/// The parts that the code does not depend on, and so the only ones that may come and go.
const EDITABLE: &[Part] = &[
    Part::DEBUG_MODULE,
    Part::DEBUG_NAME,
    Part::ROOT_SIGNATURE,
    Part::REFLECTION,
    Part::PRIVATE,
];

#[derive(Default)]
pub struct Builder(Mutex<Draft>);

#[derive(Default)]
struct Draft {
    container: Container,
    is_loaded: bool,
    has_new_root_signature: bool,
}

fn editable(code: u32) -> Result<Part> {
    let part = part_named(code);
    if !EDITABLE.contains(&part) {
        return Err(Error::INVALID_ARGUMENT);
    }
    Ok(part)
}

impl Class for Builder {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn IDxcContainerBuilder>()];
}

impl IDxcContainerBuilder for Builder {
    fn load(&self, container: InBlob) -> Result {
        let bytes = container.ok_or(Error::INVALID_ARGUMENT)?.bytes()?;
        let container = Container::parse(bytes).ok_or(Error::INVALID_ARGUMENT)?;
        let mut draft = lock(&self.0);
        if draft.is_loaded {
            return Err(Error::INVALID_ARGUMENT);
        }
        *draft = Draft {
            container,
            is_loaded: true,
            has_new_root_signature: false,
        };
        Ok(())
    }

    fn add_part(&self, part: u32, contents: InBlob) -> Result {
        let part = editable(part)?;
        let bytes = contents.ok_or(Error::INVALID_ARGUMENT)?.bytes()?;
        // A compiled root signature is a container, of which only the one part is meant.
        if container::parts(bytes).is_some() {
            return Err(Error::INVALID_ARGUMENT);
        }
        let mut draft = lock(&self.0);
        let added = draft.container.add(part, bytes.to_vec());
        added.map_err(|DuplicatePart(_)| Error::DUPLICATE_PART)?;
        draft.has_new_root_signature |= part == Part::ROOT_SIGNATURE;
        Ok(())
    }

    fn remove_part(&self, part: u32) -> Result {
        let part = editable(part)?;
        let mut draft = lock(&self.0);
        if !draft.container.remove(part) {
            return Err(Error::MISSING_PART);
        }
        draft.has_new_root_signature &= part != Part::ROOT_SIGNATURE;
        Ok(())
    }

    /// The result is signed if what was loaded was. A root signature that does not fit gives none.
    fn serialize(&self, out: OutPtr<dyn IDxcOperationResult>) -> Result {
        out.give(|| {
            let draft = lock(&self.0);
            let bytes = draft.container.finish();
            if draft.has_new_root_signature
                && let Err(refusal) = validator::check_root_signature(&bytes)
            {
                return Ok(ComPtr::new(refusal));
            }
            let mut outcome = Outcome::new(Ok(()), Kind::OBJECT);
            outcome.add(Kind::OBJECT, Blob::binary(bytes));
            Ok(ComPtr::new(outcome))
        })
    }
}
