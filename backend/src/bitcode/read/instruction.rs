//! The records of instructions.

use super::body::{BodyReader, Typed};
use super::globals::{convention, take_default};
use super::{ReadError, Reader, Record, Result, alignment, known_operator, signed, take_optional};
use crate::bitcode::code::function::*;
use crate::bitcode::{
    CallStyle, Instruction, List, Operator, Order, Promises, Type, TypeId, Value,
};

/// An instruction, and the type of its result.
type Decoded = (Instruction, TypeId);

impl Reader<'_> {
    pub(super) fn binary_operator(&self, ty: TypeId, code: u8) -> Result<Operator> {
        known_operator(if self.holds_floats(ty) {
            Operator::float_binary(code)
        } else {
            Operator::integer_binary(code)
        })
    }

    /// What `bits` mean depends on the operator, and on the type that it takes.
    pub(super) fn promises(&self, ty: TypeId, operator: Operator, bits: u8) -> Promises {
        if self.holds_floats(ty) {
            return Promises::from_bits_retain(bits) & Promises::FAST;
        }
        let mut promises = Promises::empty();
        if WRAPPING_OPERATORS.contains(&operator.code) {
            promises.set(Promises::NO_UNSIGNED_WRAP, bits & 1 != 0);
            promises.set(Promises::NO_SIGNED_WRAP, bits & 2 != 0);
        } else if DIVIDING_OPERATORS.contains(&operator.code) {
            promises.set(Promises::EXACT, bits & 1 != 0);
        }
        promises
    }
}

impl BodyReader<'_, '_> {
    pub(super) fn instruction(&mut self, record: &mut Record) -> Result {
        let (instruction, result) = match record.code {
            BINARY => self.binary(record)?,
            COMPARE => self.compare(record)?,
            CAST => self.cast(record)?,
            SELECT => self.select(record)?,
            EXTRACT_VALUE => self.extract_value(record)?,
            INSERT_VALUE => self.insert_value(record)?,
            EXTRACT_ELEMENT => self.extract_element(record)?,
            INSERT_ELEMENT => self.insert_element(record)?,
            SHUFFLE => self.shuffle(record)?,
            ALLOCA => self.alloca(record)?,
            ADDRESS => self.address(record)?,
            LOAD => self.load(record)?,
            ATOMIC_RMW => self.atomic_rmw(record)?,
            COMPARE_EXCHANGE => self.compare_exchange(record)?,
            CALL => self.call(record)?,
            PHI => self.phi(record)?,
            _ => (self.statement(record)?, self.reader.module.void),
        };
        if result == self.reader.module.void {
            self.body.push(instruction);
        } else {
            let value = self.body.define(result, instruction);
            self.reader.values.push(value);
        }
        Ok(())
    }

    /// The instructions that never have a result.
    fn statement(&mut self, record: &mut Record) -> Result<Instruction> {
        Ok(match record.code {
            STORE => Instruction::Store {
                pointer: self.take_pointer(record)?.value,
                value: self.take_typed(record)?.value,
                align: alignment(record.take()?)?,
                volatile: record.take_flag()?,
            },
            BRANCH if record.remaining() == 1 => Instruction::Jump(self.take_label(record)?),
            BRANCH => {
                let bool = self.reader.intern_type(Type::Int(1))?;
                Instruction::Branch {
                    then: self.take_label(record)?,
                    otherwise: self.take_label(record)?,
                    condition: self.take_operand(record, bool)?,
                }
            }
            SWITCH => {
                let ty = self.reader.take_type(record)?;
                let selector = self.take_operand(record, ty)?;
                let default = self.take_label(record)?;
                let start = self.body.edges.len() as u32;
                while record.remaining() > 0 {
                    let case = (self.reader.value(record.take()?)?, self.take_label(record)?);
                    self.body.edges.push(case);
                }
                Instruction::Switch {
                    selector,
                    default,
                    cases: start..self.body.edges.len() as u32,
                }
            }
            RETURN if record.remaining() == 0 => Instruction::Return(None),
            RETURN => Instruction::Return(Some(self.take_typed(record)?.value)),
            UNREACHABLE => Instruction::Unreachable,
            _ => return Err(ReadError::Unsupported("a kind of instruction")),
        })
    }

    fn binary(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: lhs, ty } = self.take_typed(record)?;
        let rhs = self.take_operand(record, ty)?;
        let operator = self.reader.binary_operator(ty, record.take()?)?;
        let instruction = Instruction::Binary {
            operator,
            lhs,
            rhs,
            promises: self.reader.promises(ty, operator, record.take_or_zero()?),
        };
        Ok((instruction, ty))
    }

    fn compare(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: lhs, ty } = self.take_typed(record)?;
        let rhs = self.take_operand(record, ty)?;
        let predicate = known_operator(Operator::predicate(record.take()?))?;
        let instruction = Instruction::Compare {
            predicate,
            lhs,
            rhs,
            promises: self.reader.promises(ty, predicate, record.take_or_zero()?),
        };
        let bool = self.reader.intern_type(Type::Int(1))?;
        Ok((instruction, self.reader.shaped_like(ty, bool)?))
    }

    fn cast(&mut self, record: &mut Record) -> Result<Decoded> {
        let value = self.take_typed(record)?.value;
        let ty = self.reader.take_type(record)?;
        let operator = known_operator(Operator::cast(record.take()?))?;
        Ok((Instruction::Cast { operator, value }, ty))
    }

    fn select(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: then, ty } = self.take_typed(record)?;
        let instruction = Instruction::Select {
            then,
            otherwise: self.take_operand(record, ty)?,
            condition: self.take_typed(record)?.value,
        };
        Ok((instruction, ty))
    }

    /// Takes indices into `ty`, and leaves it at the member that they select.
    fn take_path(&mut self, record: &mut Record, ty: &mut TypeId) -> Result<(u32, List)> {
        let first: u32 = record.take()?;
        *ty = self.reader.member(*ty, Some(first.into()))?;
        let start = self.body.indices.len() as u32;
        while record.remaining() > 0 {
            let index: u32 = record.take()?;
            *ty = self.reader.member(*ty, Some(index.into()))?;
            self.body.indices.push(index);
        }
        Ok((first, start..self.body.indices.len() as u32))
    }

    fn extract_value(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value, mut ty } = self.take_typed(record)?;
        let (index, deeper) = self.take_path(record, &mut ty)?;
        let instruction = Instruction::ExtractValue {
            aggregate: value,
            index,
            deeper,
        };
        Ok((instruction, ty))
    }

    fn insert_value(&mut self, record: &mut Record) -> Result<Decoded> {
        let aggregate = self.take_typed(record)?;
        let value = self.take_typed(record)?.value;
        let mut member = aggregate.ty;
        let (index, deeper) = self.take_path(record, &mut member)?;
        let instruction = Instruction::InsertValue {
            aggregate: aggregate.value,
            value,
            index,
            deeper,
        };
        Ok((instruction, aggregate.ty))
    }

    fn extract_element(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: vector, ty } = self.take_typed(record)?;
        let index = self.take_typed(record)?.value;
        let instruction = Instruction::ExtractElement { vector, index };
        Ok((instruction, self.reader.member(ty, None)?))
    }

    fn insert_element(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: vector, ty } = self.take_typed(record)?;
        let instruction = Instruction::InsertElement {
            vector,
            value: self.take_operand(record, self.reader.member(ty, None)?)?,
            index: self.take_typed(record)?.value,
        };
        Ok((instruction, ty))
    }

    fn shuffle(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: first, ty } = self.take_typed(record)?;
        let second = self.take_operand(record, ty)?;
        let mask = self.take_typed(record)?;
        let instruction = Instruction::Shuffle {
            first,
            second,
            mask: mask.value,
        };
        let element = self.reader.member(ty, None)?;
        Ok((instruction, self.reader.shaped_like(mask.ty, element)?))
    }

    fn alloca(&mut self, record: &mut Record) -> Result<Decoded> {
        let ty = self.reader.take_type(record)?;
        let count_type = self.reader.take_type(record)?;
        let count = self.value(record.take()?, count_type)?;
        let flags: u32 = record.take()?;
        let pointer = if flags & ALLOCA_EXPLICIT_TYPE != 0 {
            self.reader.pointer(ty, 0)?
        } else {
            self.reader.pointee(ty).map(|_| ty)?
        };
        let align = alignment((flags & ALLOCA_ALIGNMENT).into())?;
        Ok((Instruction::Alloca { count, align }, pointer))
    }

    /// Gives the type that it points to.
    fn take_pointer(&mut self, record: &mut Record) -> Result<Typed> {
        let Typed { value, ty } = self.take_typed(record)?;
        let (ty, _) = self.reader.pointee(ty)?;
        Ok(Typed { value, ty })
    }

    fn address(&mut self, record: &mut Record) -> Result<Decoded> {
        let in_bounds = record.take_flag()?;
        self.reader.take_type(record)?;
        let base = self.take_typed(record)?;
        let (mut ty, space) = self.reader.pointee(base.ty)?;
        let start = self.body.operands.len();
        self.body.operands.push(base.value);
        while record.remaining() > 0 {
            let index = self.take_typed(record)?.value;
            // The first index steps over whole objects.
            if self.body.operands.len() > start + 1 {
                let constant = self.reader.module.as_number(index);
                ty = self.reader.member(ty, constant)?;
            }
            self.body.operands.push(index);
        }
        let instruction = Instruction::Address {
            operands: start as u32..self.body.operands.len() as u32,
            in_bounds,
        };
        Ok((instruction, self.reader.pointer(ty, space)?))
    }

    fn load(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: pointer, ty } = self.take_pointer(record)?;
        // An older form leaves out the type.
        if record.remaining() == 3 {
            self.reader.take_type(record)?;
        }
        let instruction = Instruction::Load {
            pointer,
            align: alignment(record.take()?)?,
            volatile: record.take_flag()?,
        };
        Ok((instruction, ty))
    }

    fn atomic_rmw(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: pointer, ty } = self.take_pointer(record)?;
        let instruction = Instruction::AtomicRmw {
            pointer,
            value: self.take_operand(record, ty)?,
            operator: known_operator(Operator::atomic(record.take()?))?,
            order: take_atomicity(record)?,
        };
        Ok((instruction, ty))
    }

    fn compare_exchange(&mut self, record: &mut Record) -> Result<Decoded> {
        let Typed { value: pointer, ty } = self.take_pointer(record)?;
        let instruction = Instruction::CompareExchange {
            pointer,
            expected: self.take_typed(record)?.value,
            value: self.take_operand(record, ty)?,
            order: take_atomicity(record)?,
            failure_order: take_order(record)?,
        };
        take_default(record, "a weak exchange")?;
        let bool = self.reader.intern_type(Type::Int(1))?;
        let pair = self.reader.intern_type(Type::Struct {
            name: "".into(),
            fields: [ty, bool].into_iter().collect(),
            packed: false,
        })?;
        Ok((instruction, pair))
    }

    fn call(&mut self, record: &mut Record) -> Result<Decoded> {
        let attributes = take_optional(record, self.reader.module.attribute_sets.len())?;
        let flags: u32 = record.take()?;
        if flags & CALL_EXPLICIT_TYPE != 0 {
            self.reader.take_type(record)?;
        }
        let style = CallStyle {
            attributes: attributes.map(|set| set as u32),
            convention: convention(u64::from(flags & !CALL_EXPLICIT_TYPE) >> 1)?,
            tail: flags & 1 != 0,
        };
        let Value::Function(function) = self.take_typed(record)?.value else {
            return Err(ReadError::Unsupported("an indirect call"));
        };
        let (result, parameters) = self.reader.module.signature(function);
        if record.remaining() != parameters.len() {
            return Err(ReadError::Damaged("a call has the wrong arguments"));
        }
        let start = self.body.operands.len() as u32;
        for index in 0..record.remaining() {
            let ty = self.reader.module.signature(function).1[index];
            let argument = if self.reader.module.types[ty] == Type::Metadata {
                let number = self.number_before(record.take()?);
                Value::Metadata(self.reader.metadata(number as usize)?)
            } else {
                self.take_operand(record, ty)?
            };
            self.body.operands.push(argument);
        }
        let instruction = Instruction::Call {
            function,
            arguments: start..self.body.operands.len() as u32,
            style,
        };
        Ok((instruction, result))
    }

    fn phi(&mut self, record: &mut Record) -> Result<Decoded> {
        let ty = self.reader.take_type(record)?;
        let start = self.body.edges.len() as u32;
        while record.remaining() > 0 {
            let number = self.number_before(signed(record.take()?) as u64);
            let input = (self.value(number, ty)?, self.take_label(record)?);
            self.body.edges.push(input);
        }
        Ok((Instruction::Phi(start..self.body.edges.len() as u32), ty))
    }
}

fn take_order(record: &mut Record) -> Result<Order> {
    Order::from_code(record.take()?).ok_or(ReadError::Damaged("an ordering is unknown"))
}

/// Takes whether an access is volatile, its ordering and its scope.
fn take_atomicity(record: &mut Record) -> Result<Order> {
    take_default(record, "a volatile atomic access")?;
    let order = take_order(record)?;
    if record.take::<u32>()? != ALL_THREADS {
        return Err(ReadError::Unsupported("an access atomic to one thread"));
    }
    Ok(order)
}
