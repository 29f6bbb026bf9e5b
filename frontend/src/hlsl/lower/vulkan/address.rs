//! `vk::RawBufferLoad` and `vk::RawBufferStore`, which reach memory by its address.

use midend::interface::{ResourceClass, ResourceKind, ResourceType};
use midend::ir::{Op, Value, Values};

use crate::hlsl::intrinsics::InArguments;
use crate::hlsl::lower::place::Place;
use crate::hlsl::lower::{Lowering, Result};
use crate::hlsl::types::TypeId;
use crate::memory::PathAccess;

const DEFAULT_ALIGNMENT: u32 = 4;

impl Lowering<'_> {
    pub(in crate::hlsl::lower) fn load_at_address(
        &mut self,
        inputs: &InArguments,
        ty: TypeId,
    ) -> Result<Values> {
        let place = self.at_address(inputs[0][0], inputs.optional(1), ty)?;
        self.load(place)
    }

    pub(in crate::hlsl::lower) fn store_at_address(
        &mut self,
        inputs: &InArguments,
    ) -> Result<Values> {
        let place = self.at_address(inputs[0][0], inputs.optional(2), inputs.ty(1))?;
        self.store(place, &inputs[1])?;
        Ok(Values::new())
    }

    /// As in DXC, the value is laid out like the element of a structured buffer.
    fn at_address(&mut self, address: Value, alignment: &[Value], ty: TypeId) -> Result<Place> {
        let alignment = match *alignment {
            [given] => given,
            _ => self.b.i32(DEFAULT_ALIGNMENT),
        };
        let bytes = self.b.dfg().as_bits(alignment);
        if !bytes.is_some_and(u64::is_power_of_two) {
            return self.fail("the alignment must be a constant power of two");
        }
        let contents = self.path_elements(ty)?;
        let buffer =
            ResourceType::new(ResourceClass::Uav, ResourceKind::StructuredBuffer, contents);
        let buffer = self.heap_type(buffer);
        let handle = self.b.op(Op::AddressHandle(buffer), &[address, alignment]);
        let first = self.b.i32(0);
        Ok(self.element_on_path(handle, first, ty, PathAccess::Writable))
    }
}
