//! What shaders hand to each other: the payloads of rays and of tasks, and the attributes of hits.
//!
//! Such a variable is a record with a field for each of its slots, so that it is reached like any
//! other variable. That is also HLSL's layout, unless the variable has an array of structs.

use midend::interface::{Component, DataType, DataTypeId, Field, Stage, StructType};
use midend::ir::{Global, Op, Storage, Type, Value, Values};

use super::{Place, Root, Shader, TypeId};
use crate::error::Result;
use crate::memory::{self, Array, Offset, Owner, TypeLayout};

/// What a record is for.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordKind {
    /// A payload that this shader sends with a ray or to a callable shader.
    Outgoing,
    /// The payload that it is started with.
    Incoming,
    HitAttributes,
    TaskPayload,
}

#[derive(Clone, Copy)]
pub struct Record {
    kind: RecordKind,
    pub ty: DataTypeId,
    pub pointer: Value,
    /// The first of its arrays in `Memory::arrays`, if it is a variable.
    first_array: Option<u32>,
}

/// The records that the function of a stage takes as parameters.
pub fn parameters(stage: Stage) -> &'static [RecordKind] {
    match stage {
        Stage::AnyHit | Stage::ClosestHit => &[RecordKind::Incoming, RecordKind::HitAttributes],
        Stage::Miss | Stage::Callable => &[RecordKind::Incoming],
        _ => &[],
    }
}

fn component(ty: Type) -> Component {
    match ty {
        Type::F16 => Component::F16,
        Type::F32 => Component::F32,
        Type::F64 => Component::F64,
        Type::I16 => Component::U16,
        Type::I64 => Component::U64,
        _ => Component::U32,
    }
}

impl Shader<'_> {
    pub fn record_variable(&mut self, kind: RecordKind, ty: TypeId, name: &str) -> Result<Place> {
        memory::spend_on_leaves(self, ty)?;
        ensure!(
            kind == RecordKind::Outgoing || self.record(kind).is_none(),
            "an entry point has at most one variable of this storage class"
        );
        let mut slots = Vec::new();
        self.types.each_slot(ty, 1, &mut |ty, len| {
            slots.push((self.module.target.stored_type(ty), len));
        });
        let mut record = self.new_record(kind, &slots, name)?;
        let first = self.memory.arrays.len() as u32;
        record.first_array = Some(first);
        self.records.push(record);
        for (&(ty, _), field) in slots.iter().zip(0..) {
            let field = self.b.i32(field);
            let pointer = self.b.op(Op::Member(record.ty), &[record.pointer, field]);
            self.memory.arrays.push(Array::new(pointer, ty));
        }
        let owner = match (kind, self.stage) {
            (RecordKind::TaskPayload, Stage::Amplification) => Owner::Group,
            (RecordKind::TaskPayload, _) => Owner::Frozen,
            (RecordKind::HitAttributes, Stage::AnyHit | Stage::ClosestHit) => Owner::Frozen,
            _ => Owner::Static,
        };
        let index = Offset::zero();
        Ok(Place::new(
            ty,
            Root::Arrays {
                first,
                index,
                owner,
            },
        ))
    }

    /// `slots` has the type and the length of each field.
    fn new_record(
        &mut self,
        kind: RecordKind,
        slots: &[(Type, u32)],
        name: &str,
    ) -> Result<Record> {
        let ty = self.record_type(if slots.is_empty() {
            &[(Type::I32, 1)]
        } else {
            slots
        });
        let parameter = parameters(self.stage).iter().position(|&own| own == kind);
        let pointer = match (kind, self.stage) {
            _ if let Some(index) = parameter => self.b.params().get(index),
            (RecordKind::Outgoing, _) | (RecordKind::HitAttributes, Stage::Intersection) => {
                self.b.op(Op::Record(ty), &[])
            }
            (RecordKind::TaskPayload, Stage::Mesh) => self.b.op(Op::MeshPayload(ty), &[]),
            (RecordKind::TaskPayload, Stage::Amplification) => {
                let mut global =
                    Global::array(name, Storage::GroupShared, Type::I32, 0, self.b.span);
                global.record = Some(ty);
                self.b.global(self.module.globals.push(global))
            }
            (_, stage) => refuse!("a {stage} shader has no variable of this storage class"),
        };
        Ok(Record {
            kind,
            ty,
            pointer,
            first_array: None,
        })
    }

    fn record_type(&mut self, slots: &[(Type, u32)]) -> DataTypeId {
        let mut fields = Vec::new();
        let mut size = 0u32;
        for (index, &(scalar, len)) in slots.iter().enumerate() {
            let mut ty = self.data_type(DataType::Scalar(component(scalar)));
            if len > 1 {
                ty = self.data_type(DataType::Array {
                    element: ty,
                    len,
                    stride: None,
                });
            }
            let offset = size.next_multiple_of(scalar.bytes());
            fields.push(Field::new(format!("_{index}"), ty, offset));
            size = offset + len * scalar.bytes();
        }
        self.data_type(DataType::Struct(StructType {
            name: "Record".into(),
            fields,
            size,
            ..StructType::default()
        }))
    }

    pub(super) fn record(&self, kind: RecordKind) -> Option<Record> {
        self.records
            .iter()
            .copied()
            .find(|record| record.kind == kind)
    }

    /// The record of a kind that Direct3D needs, even if the shader has no variable for it.
    pub(super) fn required_record(&mut self, kind: RecordKind) -> Result<Record> {
        if let Some(declared) = self.record(kind) {
            return Ok(declared);
        }
        // A triangle's attributes are its two barycentrics.
        let slot = if kind == RecordKind::HitAttributes {
            (Type::F32, 2)
        } else {
            (Type::I32, 1)
        };
        let record = self.new_record(kind, &[slot], "payload")?;
        self.records.push(record);
        Ok(record)
    }

    /// Runs another shader by `op`, with the payload at `place` after the `operands`.
    pub fn send(&mut self, op: fn(DataTypeId) -> Op, mut operands: Values, place: Place) -> Result {
        let is_there = |record: &&Record| matches!(place.root, Root::Arrays { first, .. } if record.first_array == Some(first));
        let Some(&Record { ty, pointer, .. }) = self.records.iter().find(is_there) else {
            refuse!("this must be given a variable for a ray's payload or a callable's data");
        };
        operands.push(pointer);
        self.b.emit(op(ty), &operands);
        Ok(())
    }

    /// Says whether the hit is accepted.
    pub fn report_hit(&mut self, distance: Value, kind: Value) -> Result<Value> {
        let Some(attributes) = self.record(RecordKind::HitAttributes) else {
            refuse!("only an intersection shader can report a hit");
        };
        let op = Op::ReportHit(attributes.ty);
        Ok(self.b.op(op, &[distance, kind, attributes.pointer]))
    }
}
