//! Copies of one part of each of some elements: the vertices of a patch, or those of an array in a
//! buffer that is reached by paths.

use crate::interface::{Contents, DataType, Interface, Supply};
use crate::ir::*;
use crate::passes::replay::Replay;

/// An array whose element `i` is a result of `first`, with `i` added to one constant operand.
pub struct ElementCopy {
    first: Inst,
    result: usize,
    /// The position of that operand.
    moving: usize,
}

impl ElementCopy {
    pub fn of(dfg: &Dfg, values: &[Value], interface: &Interface) -> Option<Self> {
        let [first, second] = values.first_chunk()?.map(|value| dfg.inst_of(value));
        let (first, second) = (first?, second?);
        let mut pairs = dfg.args(first).iter().zip(dfg.args(second));
        let copy = Self {
            first,
            result: dfg[first].results.position(values[0])?,
            moving: pairs.position(|(a, b)| a != b)?,
        };
        let is_regular = values
            .iter()
            .zip(0..)
            .all(|(&value, index)| copy.is_element(dfg, value, index));
        (is_regular && copy.may_be_indexed(dfg, interface) == Some(true)).then_some(copy)
    }

    fn is_element(&self, dfg: &Dfg, value: Value, index: u64) -> bool {
        let Some(load) = dfg.inst_of(value) else {
            return false;
        };
        let (own, first) = (&dfg[load], &dfg[self.first]);
        let mut pairs = dfg.args(load).iter().zip(dfg.args(self.first)).enumerate();
        own.is_pure()
            && (own.op, own.ty, own.flags) == (first.op, first.ty, first.flags)
            && own.results.position(value) == Some(self.result)
            && dfg.args(load).len() == dfg.args(self.first).len()
            && pairs.all(|(position, (&own, &first))| match dfg.as_bits(first) {
                Some(start) if position == self.moving => {
                    dfg.as_bits(own) == start.checked_add(index)
                }
                _ => position != self.moving && own == first,
            })
    }

    /// Whether the operand that moves may be computed. A struct's member must be a constant, and
    /// all lanes must agree on an index into push constants.
    fn may_be_indexed(&self, dfg: &Dfg, interface: &Interface) -> Option<bool> {
        let op = dfg[self.first].op;
        let role = op.info().operand(self.moving)?.role;
        if let Op::LoadInput | Op::LoadOutputControlPoint = op {
            return Some(role == Operand::Vertex);
        }
        if !matches!(op, Op::ConstantPathLoad | Op::PathLoad) || role != Operand::Path {
            return None;
        }
        let [handle, ref path @ ..] = dfg.args(self.first)[..self.moving] else {
            return None;
        };
        let (Op::Handle(resource), _) = dfg.view(handle)? else {
            return None;
        };
        let resource = &interface.resources[resource];
        if resource.descriptor.as_ref()?.supply == Supply::PushConstants {
            return None;
        }
        let (mut ty, path) = match (resource.ty.contents, path) {
            (Contents::Elements { .. }, []) => return Some(true),
            (Contents::Elements { ty, .. }, [_, path @ ..]) => (ty, path),
            (Contents::Constants { ty, .. }, _) => (ty, path),
            _ => return None,
        };
        for &step in path {
            ty = match &interface.types[ty] {
                DataType::Array { element, .. } => *element,
                DataType::Struct(layout) => layout.fields.get(dfg.as_bits(step)? as usize)?.ty,
                _ => return None,
            };
        }
        Some(matches!(
            interface.types[ty],
            DataType::Array { .. } | DataType::Matrix { .. }
        ))
    }

    /// Reads the element at the old `index`.
    pub fn read(&self, replay: &mut Replay, index: Value) -> Option<Value> {
        let dfg = &replay.old.tree.dfg;
        let args = dfg
            .args(self.first)
            .iter()
            .map(|&arg| replay.try_value(arg));
        let mut args: Values = args.collect::<Option<_>>()?;
        let index = replay.value(index);
        let InstData { op, ty, flags, .. } = dfg[self.first];
        args[self.moving] = replay.new.op(Op::Add, &[index, args[self.moving]]);
        replay.new.flags = flags;
        Some(replay.new.emit_as(op, ty, &args)[self.result])
    }
}
