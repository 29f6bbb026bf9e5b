//! The kinds of code that the compiler writes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A kind of code, and so the API that takes it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// A signed container, for Direct3D 12.
    #[default]
    Dxil,
    /// A module for Vulkan, which `-spirv` asks for.
    Spirv,
}

impl Target {
    /// What the names of its files usually end in.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Dxil => "dxil",
            Self::Spirv => "spv",
        }
    }

    pub(crate) fn is_dxil(&self) -> bool {
        *self == Self::Dxil
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dxil => "DXIL",
            Self::Spirv => "SPIR-V",
        })
    }
}
