//! Whether the constant indices of an access stay inside its array or record.

use midend::interface::{DataType, DataTypeId, Parameter};
use midend::ir::{Def, Op, Storage, Value};

use super::Planner;

/// What is at an address.
#[derive(Clone, Copy)]
enum Pointee {
    /// One scalar, whatever the index, or something unknown.
    Unindexed,
    Scalars(u32),
    Data(DataTypeId),
    /// Nothing: an index on the way was past the end.
    OutOfBounds,
}

impl Planner<'_> {
    pub(super) fn is_in_bounds(&self, pointer: Value, index: Value) -> bool {
        !matches!(
            self.step(self.pointee(pointer), index),
            Pointee::OutOfBounds
        )
    }

    fn pointee(&self, pointer: Value) -> Pointee {
        let dfg = &self.cfg.dfg;
        let array = |len| {
            if len == 1 {
                Pointee::Unindexed
            } else {
                Pointee::Scalars(len)
            }
        };
        match dfg.def(pointer) {
            Def::Global(global) => {
                let global = &self.module.globals[global];
                match global.record {
                    Some(record) => Pointee::Data(record),
                    None if global.storage == Storage::GroupShared => Pointee::Scalars(global.len),
                    None => array(global.len),
                }
            }
            Def::Result(inst) => match (dfg[inst].op, dfg.args(inst)) {
                (Op::Variable(len), _) => array(len),
                (Op::Record(record) | Op::MeshPayload(record), _) => Pointee::Data(record),
                (Op::Member(record), [outer, path @ ..]) => {
                    let mut pointee = match self.pointee(*outer) {
                        Pointee::Unindexed => Pointee::Data(record),
                        known => known,
                    };
                    for &index in path {
                        pointee = self.step(pointee, index);
                    }
                    pointee
                }
                _ => Pointee::Unindexed,
            },
            Def::Param => self
                .referent(pointer)
                .map_or(Pointee::Unindexed, Pointee::Data),
            Def::Const(_) | Def::Undef | Def::Absent => Pointee::Unindexed,
        }
    }

    /// The type behind a pointer that another library passes.
    fn referent(&self, parameter: Value) -> Option<DataTypeId> {
        let interface = &self.module.interface;
        let export = interface
            .exports
            .iter()
            .find(|export| export.function == self.function)?;
        let mut references = export
            .parameters
            .iter()
            .filter_map(|parameter| match *parameter {
                Parameter::Reference(ty) => Some(ty),
                Parameter::Value(_) => None,
            });
        let dfg = &self.cfg.dfg;
        let mut pointers = self
            .cfg
            .params
            .iter()
            .filter(|&other| dfg.ty(other) == dfg.ty(parameter));
        references.nth(pointers.position(|other| other == parameter)?)
    }

    fn step(&self, outer: Pointee, index: Value) -> Pointee {
        let index = self.constant(index).unwrap_or(0);
        let within = |len: u32, inner| {
            if index < len.into() {
                inner
            } else {
                Pointee::OutOfBounds
            }
        };
        match outer {
            Pointee::Unindexed | Pointee::OutOfBounds => outer,
            Pointee::Scalars(len) => within(len, Pointee::Unindexed),
            Pointee::Data(ty) => match self.module.interface.types[ty] {
                DataType::Scalar(_) => Pointee::Unindexed,
                DataType::Vector(_, len) => within(len.into(), Pointee::Unindexed),
                DataType::Matrix { rows, columns, .. } => {
                    within((rows * columns).into(), Pointee::Unindexed)
                }
                DataType::Array { element, len, .. } => within(len, Pointee::Data(element)),
                DataType::Struct(ref structure) => match structure.fields.get(index as usize) {
                    Some(field) => Pointee::Data(field.ty),
                    None => Pointee::OutOfBounds,
                },
            },
        }
    }
}
