//! The answers of SPIR-V for Vulkan. Rules are those of the Vulkan specification's appendix
//! "Vulkan Environment for SPIR-V".

use super::{PathLayouts, Target};
use crate::interface::Profile;
use crate::ir::Operand;

impl Target {
    /// SPIR-V for Vulkan, with buffers laid out by `layouts`.
    ///
    /// Where Vulkan leaves a choice it is DXIL's, so that one source behaves alike on both.
    pub fn vulkan(profile: Profile, layouts: PathLayouts) -> Self {
        Self {
            // What a device can do depends on its extensions, which the back end knows.
            missing: &[],
            // VUID-StandaloneSpirv-Offset-04663: only a gather's offset may vary.
            immediates: &[
                Operand::TexelOffset,
                Operand::BarrierMemory,
                Operand::BarrierSemantics,
            ],
            needs_loop_exits: false,
            // Merge blocks say where lanes meet.
            opaque_guards: false,
            root_constant_bytes: 0,
            paths: Some(layouts),
            relaxes_precision: true,
            ..Self::dxil(profile)
        }
    }
}
