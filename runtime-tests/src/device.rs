//! What GPUs and the interpreter have in common.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The adapter name that chooses the interpreter.
pub const INTERPRETER: &str = "interpreter";

/// A device as a report names it.
pub struct Description {
    /// The adapter, API and driver.
    pub name: String,
    /// The wave sizes that can be asked for; empty if the device chooses.
    pub wave_sizes: Vec<u32>,
}

/// The way a shader reached its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// Through wgpu.
    Wgpu,
    /// Through ash, on wgpu's device.
    Vulkan,
    /// Through the Direct3D 12 API itself.
    Direct3d,
    /// On the CPU, in shaderc-rs's interpreter.
    Interpreter,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Wgpu => "through wgpu",
            Self::Vulkan => "through ash beneath wgpu",
            Self::Direct3d => "through the Direct3D 12 API",
            Self::Interpreter => "on the interpreter",
        })
    }
}

/// The error that makes a test a skip and not a failure: the device cannot run it.
#[derive(Debug)]
pub struct Unsupported(String);

impl Unsupported {
    /// Gives the reason.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

/// What one binding of a SPIR-V module's set 0 holds.
#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub struct Descriptor {
    pub binding: testcase::Binding,
    /// The length of its array, or 1.
    pub count: usize,
    /// The sampler that an image is combined with.
    pub combined: Option<usize>,
}
