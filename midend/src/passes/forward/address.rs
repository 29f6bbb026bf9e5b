//! What a load reads, in a form in which its neighbours can be named without making code.

use crate::ir::{Dfg, Op, Type, Value, Values};

/// Loads with equal addresses read the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Address {
    op: Op,
    ty: Type,
    /// Those of the load, less the operand of a raw one that counts bytes.
    operands: Values,
    /// That operand is the sum of these.
    base: Option<Value>,
    offset: u32,
}

impl Address {
    pub fn of(dfg: &Dfg, op: Op, ty: Type, args: &[Value]) -> Self {
        let mut address = Self {
            op,
            ty,
            operands: Values::from_slice(args),
            base: None,
            offset: 0,
        };
        if op != Op::RawLoad {
            return address;
        }
        let access = op.named(args);
        let position = access.positions(dfg.byte_operand(access)).start;
        let bytes = address.operands.remove(position);
        (address.base, address.offset) = match (dfg.as_bits(bytes), dfg.view(bytes)) {
            (Some(offset), _) => (None, offset as u32),
            (_, Some((Op::Add, &[base, offset]))) if let Some(offset) = dfg.as_bits(offset) => {
                (Some(base), offset as u32)
            }
            _ => (Some(bytes), 0),
        };
        address
    }

    /// That of the raw load `bytes` further on.
    pub fn moved(&self, bytes: i32) -> Self {
        Self {
            offset: self.offset.wrapping_add_signed(bytes),
            ..self.clone()
        }
    }
}
