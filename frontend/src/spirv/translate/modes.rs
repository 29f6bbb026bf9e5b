//! What becomes of each execution mode.

use midend::ir::{Flags, Type};
use rspirv::spirv::ExecutionMode;

use super::Translator;
use crate::error::Result;
use crate::spirv::annotations::allows_fast_math;
use crate::vulkan::functions::rounding::Rounding;

impl Translator<'_> {
    /// Takes in the entry point's modes. One that is not named here is refused.
    pub(super) fn execution_modes(&mut self) -> Result {
        for &(mode, at) in &self.entry.modes {
            self.go_to(at);
            self.execution_mode(mode, &self.binary[at].operands[2..])?;
        }
        Ok(())
    }

    fn execution_mode(&mut self, mode: ExecutionMode, operands: &[u32]) -> Result {
        use ExecutionMode::*;
        match (mode, operands) {
            // Honoured by the entry point's properties, its signature, its resources and its
            // conversions.
            (LocalSize | LocalSizeId | EarlyFragmentTests | DerivativeGroupLinearKHR, _) => {}
            (DepthGreater | DepthLess | DepthReplacing | StencilRefReplacingEXT, _) => {}
            (PixelInterlockOrderedEXT | PixelInterlockUnorderedEXT, _) => {}
            (SampleInterlockOrderedEXT | SampleInterlockUnorderedEXT, _) => {}
            (RoundingModeRTE, _) => {}
            (Isolines | Triangles | Quads | PointMode | VertexOrderCw | VertexOrderCcw, _) => {}
            (SpacingEqual | SpacingFractionalEven | SpacingFractionalOdd, _) => {}
            (InputPoints | InputLines | InputLinesAdjacency | InputTrianglesAdjacency, _) => {}
            (OutputPoints | OutputLineStrip | OutputTriangleStrip | Invocations, _) => {}
            (OutputVertices | OutputPrimitivesEXT | OutputLinesEXT | OutputTrianglesEXT, _) => {}

            // DXIL has one switch for all of fast math.
            (SignedZeroInfNanPreserve | ContractionOff, _) => self.shader.b.flags |= Flags::PRECISE,
            (FPFastMathDefault, &[_, mask]) => {
                if !allows_fast_math(self.literal(mask)?) {
                    self.shader.b.flags |= Flags::PRECISE;
                }
            }

            // Direct3D does these anyway, or our own guarantee of convergence does.
            (
                OriginUpperLeft
                | DerivativeGroupQuadsKHR
                | QuadDerivativesKHR
                | RequireFullQuadsKHR,
                _,
            ) => {}
            (SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR, _) => {}
            (DenormPreserve, [16 | 64]) => {}

            // Hints, and promises that may go unused.
            (LocalSizeHint | LocalSizeHintId | DepthUnchanged, _) => {}
            (
                StencilRefUnchangedFrontAMD | StencilRefGreaterFrontAMD | StencilRefLessFrontAMD,
                _,
            ) => {}
            (StencilRefUnchangedBackAMD | StencilRefGreaterBackAMD | StencilRefLessBackAMD, _) => {}

            (DenormPreserve | DenormFlushToZero | RoundingModeRTZ, [width]) => {
                refuse!("the execution mode {mode:?} is not supported for floats of {width} bits")
            }
            _ => refuse!("the execution mode {mode:?} is not supported"),
        }
        Ok(())
    }

    /// How the instruction in hand must round when it narrows to `ty`, if the module says.
    pub(super) fn rounding_mode(&self, ty: Type) -> Option<Rounding> {
        let is_default = |&(mode, at): &(ExecutionMode, _)| {
            mode == ExecutionMode::RoundingModeRTE && self.binary[at].operand(2) == ty.bits()
        };
        let default = self
            .entry
            .modes
            .iter()
            .any(is_default)
            .then_some(Rounding::ToNearestEven);
        self.annotations.of(self.at).rounding.or(default)
    }
}
