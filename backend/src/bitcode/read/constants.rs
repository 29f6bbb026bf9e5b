//! The blocks of constants.

use midend::entity::Entity;

use super::{MAX_DEPTH, ReadError, Reader, Record, Result, known_operator, signed};
use crate::bitcode::code::constant::*;
use crate::bitcode::{Constant, ConstantId, Module, Operator, Type, TypeId, Value};

const MISMATCH: ReadError = ReadError::Damaged("a constant does not fit its type");

impl Reader<'_> {
    /// Constants keep their order, and are not merged, so a later one's id is known in advance.
    pub(super) fn constants(&mut self) -> Result {
        let first = self.module.constants.len();
        let mut ty = self.module.i32;
        let mut record = Record::default();
        while self.stream.next_record(&mut record)? {
            if record.code == SET_TYPE {
                ty = self.take_type(&mut record)?;
                continue;
            }
            let constant = self.constant(ty, &mut record)?;
            let id = self.module.constants.push((ty, constant));
            self.values.push(Value::Constant(id));
        }
        self.constant_depths.resize(self.module.constants.len(), 0);
        for index in first..self.module.constants.len() {
            let id = ConstantId::new(index);
            measure(&self.module, &mut self.constant_depths, id, MAX_DEPTH)?;
            if let Constant::Address { operands, .. } = &self.module.constants[id].1 {
                self.pointee(self.module.type_of(operands[0], &[]))?;
            }
        }
        Ok(())
    }

    fn constant(&self, ty: TypeId, record: &mut Record) -> Result<Constant> {
        let shape = &self.module.types[ty];
        let width = number_width(shape);
        let has_all_members = |count| match shape.member_count() {
            Some(members) if members == count => Ok(()),
            _ => Err(MISMATCH),
        };
        Ok(match record.code {
            UNDEF => Constant::Undef,
            NULL if width.is_some() => Constant::Number(0),
            NULL => Constant::Null,
            INTEGER => Constant::Number(truncate(signed(record.take()?) as u64, width)?),
            REAL => Constant::Number(truncate(record.take()?, width)?),
            AGGREGATE => {
                has_all_members(record.remaining())?;
                let members = (0..record.remaining()).map(|_| self.take_constant(record));
                Constant::Aggregate(members.collect::<Result<_>>()?)
            }
            code @ (DATA | STRING | TERMINATED_STRING) => {
                let width = number_width(&self.module.types[self.member(ty, None)?]);
                let end = (code == TERMINATED_STRING).then_some(&0);
                let numbers = record.take_rest().iter().chain(end);
                let numbers: Box<[u64]> = numbers
                    .map(|&bits| truncate(bits, width))
                    .collect::<Result<_>>()?;
                has_all_members(numbers.len())?;
                Constant::Data(numbers)
            }
            CAST => Constant::Cast {
                operator: known_operator(Operator::cast(record.take()?))?,
                value: self.take_typed_constant(record)?,
            },
            code @ (ADDRESS | IN_BOUNDS_ADDRESS) => {
                // An older form leaves out the type that is pointed to.
                if record.remaining() % 2 == 1 {
                    self.take_type(record)?;
                }
                let count = (record.remaining() / 2).max(1);
                let operands = (0..count).map(|_| self.take_typed_constant(record));
                Constant::Address {
                    operands: operands.collect::<Result<_>>()?,
                    in_bounds: code == IN_BOUNDS_ADDRESS,
                }
            }
            BINARY => {
                let operator = self.binary_operator(ty, record.take()?)?;
                Constant::Binary {
                    operator,
                    operands: [self.take_constant(record)?, self.take_constant(record)?],
                    promises: self.promises(ty, operator, record.take_or_zero()?),
                }
            }
            COMPARE => Constant::Compare {
                operands: [
                    self.take_typed_constant(record)?,
                    self.take_constant(record)?,
                ],
                predicate: known_operator(Operator::predicate(record.take()?))?,
            },
            SELECT => Constant::Select([
                self.take_constant(record)?,
                self.take_constant(record)?,
                self.take_constant(record)?,
            ]),
            EXTRACT_ELEMENT => Constant::ExtractElement([
                self.take_typed_constant(record)?,
                self.take_typed_constant(record)?,
            ]),
            _ => return Err(ReadError::Unsupported("a kind of constant")),
        })
    }

    /// A constant that is still to come is checked at the end of the block.
    fn take_constant(&self, record: &mut Record) -> Result<Value> {
        let number = record.take::<u32>()? as usize;
        match self.values.get(number) {
            Some(Value::Local(_)) => Err(ReadError::Damaged("a constant uses a parameter")),
            Some(&known) => Ok(known),
            None => {
                let ahead = number - self.values.len();
                let index = self.module.constants.len().saturating_add(ahead);
                Ok(Value::Constant(ConstantId::new(
                    index.min(u32::MAX as usize),
                )))
            }
        }
    }

    fn take_typed_constant(&self, record: &mut Record) -> Result<Value> {
        self.take_type(record)?;
        self.take_constant(record)
    }
}

/// Gives the depth of `id`, which may be at most `room`. A cycle runs out of room.
fn measure(module: &Module, depths: &mut [u32], id: ConstantId, room: u32) -> Result<u32> {
    let known = depths.get(id.index()).copied();
    let mut depth = known.ok_or(ReadError::Damaged("a value is not defined"))?;
    if depth == 0 && room > 0 {
        depth = 1;
        for &operand in module.constants[id].1.operands() {
            if let Value::Constant(operand) = operand {
                depth = depth.max(1 + measure(module, depths, operand, room - 1)?);
            }
        }
        depths[id.index()] = depth;
    }
    if depth == 0 || depth > room {
        return Err(ReadError::TooDeep);
    }
    Ok(depth)
}

fn number_width(ty: &Type) -> Option<u32> {
    match *ty {
        Type::Int(bits) => Some(bits.min(64)),
        Type::Half => Some(16),
        Type::Float => Some(32),
        Type::Double => Some(64),
        _ => None,
    }
}

fn truncate(bits: u64, width: Option<u32>) -> Result<u64> {
    Ok(bits & u64::MAX >> (64 - width.ok_or(MISMATCH)?))
}
