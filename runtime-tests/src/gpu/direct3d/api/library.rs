//! The functions that `d3d12.dll` and vkd3d both export.

use super::{Blob, Device, Guid, Interface, Raw, RootSignatureDesc, RootSignatureReader, Status};
use super::{ROOT_SIGNATURE_1_0, create, function};
use anyhow::{Context, Result};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

const NAME: &str = if cfg!(windows) {
    "d3d12.dll"
} else {
    "libvkd3d-utils.so.1"
};

/// It is never unloaded, since its threads and objects may outlive this handle.
pub struct Library(ManuallyDrop<libloading::Library>);

impl Library {
    pub fn load() -> Result<Self> {
        // SAFETY: loading it runs nothing but its own set-up.
        let library = unsafe { libloading::Library::new(NAME) }
            .with_context(|| format!("cannot load {NAME}"))?;
        Ok(Self(ManuallyDrop::new(library)))
    }

    /// # Safety
    /// `adapter` must be a DXGI adapter, or null for the default one.
    pub unsafe fn create_device(&self, adapter: Raw) -> Result<Device> {
        const FEATURE_LEVEL_11_0: u32 = 0xb000;
        unsafe {
            let call = self
                .0
                .get::<function!((Raw, u32, &Guid, &mut Raw) -> Status)>(b"D3D12CreateDevice\0")?;
            create("open a device", |id, device| {
                call(adapter, FEATURE_LEVEL_11_0, id, device)
            })
        }
    }

    /// # Safety
    /// The description's pointers must be valid.
    pub unsafe fn serialize(&self, description: &RootSignatureDesc) -> Result<Vec<u8>> {
        type Serialize = function!((&RootSignatureDesc, u32, &mut Raw, &mut Raw) -> Status);
        let mut errors = null_mut();
        unsafe {
            let call = self.0.get::<Serialize>(b"D3D12SerializeRootSignature\0")?;
            let blob = create::<Blob>("write a root signature", |_, blob| {
                call(description, ROOT_SIGNATURE_1_0, blob, &mut errors)
            });
            let errors = Blob::take(errors)
                .map(|errors| errors.to_vec())
                .unwrap_or_default();
            Ok(blob
                .with_context(|| String::from_utf8_lossy(&errors).into_owned())?
                .to_vec())
        }
    }

    /// Opens the root signature in a container.
    pub fn deserialize(&self, container: &[u8]) -> Result<RootSignatureReader> {
        type Deserialize = function!((*const u8, usize, &Guid, &mut Raw) -> Status);
        // SAFETY: this is the function's type, and it reads only the bytes that it is given.
        unsafe {
            let call = self
                .0
                .get::<Deserialize>(b"D3D12CreateVersionedRootSignatureDeserializer\0")?;
            create("read a root signature", |id, reader| {
                call(container.as_ptr(), container.len(), id, reader)
            })
        }
    }
}
