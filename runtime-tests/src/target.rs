//! What the compiler under test is to write.

use crate::compiler::Job;
use serde::{Deserialize, Serialize};
use testcase::Api;

/// Allows what the runner's device is opened with. Unless asked for maximal reconvergence, DXC's
/// optimiser moves an arm that breaks into its loop's merge block.
pub const SPIRV_FLAGS: &str = "-fspv-target-env=vulkan1.3 -fspv-enable-maximal-reconvergence \
    -fspv-extension=KHR -fspv-extension=SPV_EXT_descriptor_indexing \
    -fspv-extension=SPV_EXT_fragment_shader_interlock \
    -fspv-extension=SPV_EXT_mesh_shader -fspv-extension=SPV_EXT_shader_image_int64";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Dxil,
    /// With `-spirv` and these flags.
    Spirv(Vec<String>),
}

impl Target {
    pub fn api(&self) -> Api {
        match self {
            Self::Dxil => Api::Direct3d,
            Self::Spirv(_) => Api::Vulkan,
        }
    }

    /// `job` for this target, where its own flags have the last word. One that has `-spirv` already
    /// stays as it is.
    pub fn aim(&self, job: &Job) -> Job {
        match self {
            Self::Spirv(flags) if !job.writes_spirv() => {
                let bare = Job {
                    file: job.file.clone(),
                    flags: vec!["-spirv".to_owned()],
                };
                bare.with(flags).with(&job.flags)
            }
            _ => job.clone(),
        }
    }
}
