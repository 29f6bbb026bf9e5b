//! DXIL's answers. Rules in capitals are those of Microsoft's validator, which DXC lists in
//! `docs/DXIL.rst`.

use super::{Capability, Missing, Packing, Target, Unrolling};
use crate::interface::Profile;
use crate::ir::{Operand, Type};

macro_rules! first_models {
    ($($model:literal $capability:ident,)*) => {
        /// The `x` of the first shader model 6.x with each of `CAPABILITIES`.
        const FIRST_MODELS: &[u8] = &[$($model),*];
        const CAPABILITIES: &[Missing] = &[$(Missing {
            capability: Capability::$capability,
            needs: concat!("shader model 6.", $model),
        }),*];
    };
}

// Oldest first, so that what a model lacks is a tail of the list.
first_models! {
    1 ViewId,
    1 Barycentrics,
    2 Native16Bit,
    4 PackedDot,
    4 ShadingRate,
    5 MultiPrefix,
    7 HelperLanesInWaves,
    8 DrawOffsets,
    8 ComparisonLod,
}

impl Target {
    /// DXIL, at the shader model of `profile`.
    pub fn dxil(profile: Profile) -> Self {
        debug_assert!(FIRST_MODELS.is_sorted());
        let present = FIRST_MODELS.partition_point(|&first| first <= profile.model);
        Self {
            missing: &CAPABILITIES[present..],
            // INSTR.NOREADINGUNINITIALIZED.
            refuses_undef: true,
            // INSTR.NOIDIVBYZERO and INSTR.NOUDIVBYZERO.
            refuses_zero_divisors: true,
            // INSTR.INBOUNDSACCESS and INSTR.IMMBIASFORSAMPLEB, among others.
            refuses_constants_out_of_range: true,
            // Texel offsets may vary from model 6.7 on, but then need an optional feature.
            immediates: &[
                Operand::TexelOffset,
                Operand::TriangleVertex,
                Operand::BarrierMemory,
                Operand::BarrierSemantics,
            ],
            // FLOW.DEADLOOP.
            needs_loop_exits: true,
            // DXIL has no merge blocks, and drivers run LLVM's passes on it again.
            opaque_guards: true,
            // DXIL has no memory of one bit.
            stored_bool: Type::I32,
            // A root signature holds 64 words. See Direct3D's ResourceBinding.md, "Using Constants
            // Directly in the Root Arguments".
            root_constant_bytes: 256,
            raw_packing: Packing::Scalars,
            constant_packing: Packing::Rows,
            paths: None,
            relaxes_precision: false,
            // DXC measures a loop by its bitcode, where a shader op is a call that spells out each
            // operand. With the same weights we leave to the driver the loops that DXC does.
            unrolling: Unrolling {
                budget: 150,
                operator: 1,
                memory: 2,
                call: 2,
                operand: 1,
                resource: 8,
                // DXC emits lifetime markers from model 6.6 on.
                counts_lifetimes: profile.model >= 6,
            },
        }
    }
}
