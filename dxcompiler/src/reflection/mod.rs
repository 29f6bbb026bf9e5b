//! Direct3D's reflection interfaces, from `d3d12shader.h`, as a view of [`backend::reflection`].
//!
//! Engines are written against the answers of DXC's `lib/HLSL/DxilContainerReflection.cpp`, so its
//! oddities are kept, each with a comment. All objects are made at once and never change.

mod bindings;
mod buffers;
mod descriptions;
mod invalid;
mod library;
mod resources;
mod shader;
mod signatures;
mod text;
mod types;

use backend::reflection::{self as model, ReadError};
use midend::interface::Stage;

use crate::com::{ComPtr, Error, Guid, IUnknown, OutAny, Result};
use crate::stack::on_large_stack;

/// Hands over the interface `iid` to the reflection of whatever [`model::read`] takes.
pub fn create(bytes: &[u8], iid: Option<&Guid>, out: OutAny) -> Result {
    out.give(|| {
        let iid = iid.ok_or(Error::POINTER)?;
        on_large_stack(|_| object(bytes, iid))??
            .get()
            .query_iid(iid)
    })
}

fn object(bytes: &[u8], iid: &Guid) -> Result<ComPtr<dyn IUnknown>> {
    let reflection = model::read(bytes).map_err(|error| match error {
        ReadError::NotAShader | ReadError::Bitcode(_) => Error::INVALID_ARGUMENT,
        ReadError::NoModule => Error::MISSING_PART,
        ReadError::Metadata(_) => INCORRECT_METADATA,
        ReadError::RuntimeData => Error::CONTAINER_INVALID,
        ReadError::TooLarge => Error::OUT_OF_MEMORY,
    })?;
    match &reflection.entry_points[..] {
        [entry] if reflection.profile.stage != Stage::Library => {
            Ok(ComPtr::new(shader::Shader::new(&reflection, entry, iid)))
        }
        _ => Ok(ComPtr::new(library::Library::new(&reflection)?)),
    }
}

/// `DXC_E_INCORRECT_DXIL_METADATA`.
const INCORRECT_METADATA: Error = Error(0x80AA_000F);

/// The `Version` of a shader or a function.
fn version(kind: model::EntryKind, reflection: &model::Reflection) -> u32 {
    kind.number() << 16 | 6 << 4 | u32::from(reflection.profile.model)
}

/// `D3D_SHADER_REQUIRES_*`. They are the bits of the `SFI0` part, but for one.
fn requirements(features: u64, early_depth_stencil: bool) -> u64 {
    const EARLY_DEPTH_STENCIL: u64 = 1 << 1;
    if early_depth_stencil {
        features | EARLY_DEPTH_STENCIL
    } else {
        features & !EARLY_DEPTH_STENCIL
    }
}

/// The model's limits keep every list far shorter than this could overflow at.
fn count<T>(items: &[T]) -> u32 {
    items.len() as u32
}
