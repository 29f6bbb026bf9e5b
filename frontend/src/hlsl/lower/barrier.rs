//! `Barrier`, whose flags are arguments.

use midend::diagnostic::{Diagnostic, Warning};
use midend::ir::{BarrierMemory, BarrierSemantics, Op, Values};

use super::Lowering;
use crate::hlsl::intrinsics::{InArguments, Intrinsic};

impl Lowering<'_> {
    /// Also reports the uses that can be compiled but that DXC refuses by default.
    pub(super) fn barrier(&mut self, row: &Intrinsic, op: Op, inputs: &InArguments) -> Values {
        let span = self.b.span;
        let memory = self.b.dfg().as_bits(inputs[0][0]);
        let semantics = self.b.dfg().as_bits(inputs[1][0]);
        let stage = self.body.stage.stage;
        if let Some(message) = row.unavailability(stage, self.model()) {
            self.diagnostics
                .push(Diagnostic::warning(Warning::Availability, span, message));
        } else if let (Some(memory), Some(semantics)) = (memory, semantics)
            && let Some(message) = mismatch(memory, semantics)
        {
            self.diagnostics
                .push(Diagnostic::warning(Warning::Barrier, span, message));
        }
        self.b.emit(op, inputs.all())
    }
}

/// Why the scope among `semantics` does not suit the types of `memory`, if it does not.
fn mismatch(memory: u64, semantics: u64) -> Option<&'static str> {
    let memory = BarrierMemory::from_bits_retain(memory as u32);
    let semantics = BarrierSemantics::from_bits_retain(semantics as u32);
    let has_device_scope = semantics.contains(BarrierSemantics::DEVICE_SCOPE);
    let has_scope = has_device_scope || semantics.contains(BarrierSemantics::GROUP_SCOPE);
    if memory.is_empty() && has_scope {
        Some("this barrier has a scope but no memory to order")
    } else if memory == BarrierMemory::GROUP_SHARED && has_device_scope {
        Some("DEVICE_SCOPE does not apply to groupshared memory")
    } else {
        None
    }
}
