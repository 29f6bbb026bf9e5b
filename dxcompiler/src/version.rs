//! `IDxcVersionInfo` 1 to 3, by which clients choose shader models and flags.

use crate::api::{IDxcVersionInfo, IDxcVersionInfo2, IDxcVersionInfo3};
use crate::com::{Out, Result, TaskString};

pub struct Version<'a> {
    pub major: u32,
    pub minor: u32,
    pub flags: u32,
    pub commit_count: u32,
    pub commit: &'a str,
    pub name: &'a str,
}

/// Engines put this in the keys of their shader caches, so it tells us from DXC.
const OUR_NAME: &str = concat!("shaderc-rs-", env!("CARGO_PKG_VERSION"));

/// DXC 1.x has the shader models up to 6.x. The flag `DxcVersionInfoFlags_Internal` would mean that
/// containers are not signed.
pub const OURS: Version = Version {
    major: 1,
    minor: *backend::dxil::Options::VALIDATORS.end() as u32,
    flags: 0,
    commit_count: 0,
    commit: OUR_NAME,
    name: OUR_NAME,
};

/// A class that has the three interfaces.
pub trait Versioned {
    fn describe(&self) -> Version<'_>;
}

impl<T: Versioned> IDxcVersionInfo for T {
    fn version(&self, major: Out<u32>, minor: Out<u32>) -> Result {
        major.set(self.describe().major)?;
        minor.set(self.describe().minor)
    }

    fn flags(&self, flags: Out<u32>) -> Result {
        flags.set(self.describe().flags)
    }
}

impl<T: Versioned> IDxcVersionInfo2 for T {
    fn commit_info(&self, count: Out<u32>, hash: Out<Option<TaskString<u8>>>) -> Result {
        count.set(self.describe().commit_count)?;
        hash.give(|| TaskString::narrow(self.describe().commit))
    }
}

impl<T: Versioned> IDxcVersionInfo3 for T {
    fn custom_version_string(&self, version: Out<Option<TaskString<u8>>>) -> Result {
        version.give(|| TaskString::narrow(self.describe().name))
    }
}
