//! The blocks of function bodies.

use super::{Writer, alignment, foreign, id, optional, signed};
use crate::bitcode::code::function::{ALL_THREADS, ALLOCA_EXPLICIT_TYPE, CALL_EXPLICIT_TYPE};
use crate::bitcode::code::{self, block};
use crate::bitcode::{Body, CallStyle, Instruction, TypeId, Value};

const NOT_VOLATILE: u32 = 0;
const NOT_WEAK: u32 = 0;
const NO_ATTRIBUTES: u32 = 0;

impl Writer<'_> {
    pub(super) fn body(&mut self, body: &Body) {
        self.out.enter(block::FUNCTION);
        self.out.record(code::function::BLOCK_COUNT, &[body.blocks]);
        let results = body
            .instructions
            .iter()
            .filter(|instruction| instruction.1.is_some())
            .count();
        self.numbering.enter(body, body.locals.len() - results);
        self.constants();
        self.local_metadata(body);
        let mut next = self.numbering.first_result();
        let mut last_location = None;
        for (index, (instruction, result)) in body.instructions.iter().enumerate() {
            self.instruction(body, instruction, result.unwrap_or(self.module.void), next);
            next += u32::from(result.is_some());
            match body.locations.get(index) {
                Some(&Some(at)) if last_location.replace(at) == Some(at) => {
                    self.out.begin(code::function::SAME_LOCATION, 0)
                }
                Some(&Some(at)) => {
                    let inlined_at = at.inlined_at.map_or(0, optional);
                    let fields = [at.line, at.column, optional(at.scope), inlined_at];
                    self.out.record(code::function::LOCATION, &fields);
                }
                _ => {}
            }
        }
        if !body.attachments.is_empty() {
            self.out.enter(block::ATTACHMENTS);
            for group in body
                .attachments
                .chunk_by(|a, b| a.instruction == b.instruction)
            {
                let Some(instruction) = group[0].instruction else {
                    foreign(group)
                };
                self.out
                    .begin(code::metadata::ATTACHMENT, 1 + 2 * group.len());
                self.out.field(instruction);
                for attachment in group {
                    let kind = self
                        .kinds
                        .iter()
                        .take_while(|&&kind| kind != attachment.kind)
                        .count();
                    self.out.field(kind as u32);
                    self.out.field(id(attachment.node));
                }
            }
            self.out.end();
        }
        self.out.end();
    }

    /// `next` is the number that the instruction's result gets.
    fn instruction(&mut self, body: &Body, instruction: &Instruction, result: TypeId, next: u32) {
        let module = self.module;
        let type_of = |value| module.type_of(value, &body.locals);
        let numbering = &self.numbering;
        let back = |value| {
            next.checked_sub(numbering.number(value))
                .expect("operands come before their users")
        };
        match *instruction {
            Instruction::Binary {
                operator,
                lhs,
                rhs,
                promises,
            }
            | Instruction::Compare {
                predicate: operator,
                lhs,
                rhs,
                promises,
            } => {
                let code = if matches!(instruction, Instruction::Binary { .. }) {
                    code::function::BINARY
                } else {
                    code::function::COMPARE
                };
                let fields = [
                    back(lhs),
                    back(rhs),
                    operator.code.into(),
                    promises.bits().into(),
                ];
                let len = if promises.is_empty() { 3 } else { 4 };
                self.out.record(code, &fields[..len]);
            }
            Instruction::Cast { operator, value } => self.out.record(
                code::function::CAST,
                &[back(value), id(result), operator.code.into()],
            ),
            Instruction::Select {
                condition,
                then,
                otherwise,
            } => {
                self.out.record(
                    code::function::SELECT,
                    &[back(then), back(otherwise), back(condition)],
                );
            }
            Instruction::ExtractValue {
                aggregate,
                index,
                ref deeper,
            } if deeper.is_empty() => self
                .out
                .record(code::function::EXTRACT_VALUE, &[back(aggregate), index]),
            Instruction::ExtractElement { vector, index } => self.out.record(
                code::function::EXTRACT_ELEMENT,
                &[back(vector), back(index)],
            ),
            Instruction::InsertElement {
                vector,
                value,
                index,
            } => {
                self.out.record(
                    code::function::INSERT_ELEMENT,
                    &[back(vector), back(value), back(index)],
                );
            }
            Instruction::Shuffle {
                first,
                second,
                mask,
            } => self.out.record(
                code::function::SHUFFLE,
                &[back(first), back(second), back(mask)],
            ),
            Instruction::Alloca { count, align } => {
                let ty = id(module.pointee(result).0);
                self.out.record(
                    code::function::ALLOCA,
                    &[
                        ty,
                        id(module.i32),
                        self.number(count),
                        alignment(align) | ALLOCA_EXPLICIT_TYPE,
                    ],
                );
            }
            Instruction::Address {
                ref operands,
                in_bounds,
            } => {
                let operands = body.operands(operands);
                self.out.begin(code::function::ADDRESS, 2 + operands.len());
                self.out.field(in_bounds);
                self.out.field(id(module.pointee(type_of(operands[0])).0));
                for &operand in operands {
                    self.out.field(back(operand));
                }
            }
            Instruction::Load {
                pointer,
                align,
                volatile,
            } => self.out.record(
                code::function::LOAD,
                &[back(pointer), id(result), alignment(align), volatile.into()],
            ),
            Instruction::Store {
                pointer,
                value,
                align,
                volatile,
            } => {
                self.out.record(
                    code::function::STORE,
                    &[
                        back(pointer),
                        back(value),
                        alignment(align),
                        volatile.into(),
                    ],
                );
            }
            Instruction::AtomicRmw {
                operator,
                pointer,
                value,
                order,
            } => {
                let fields = [
                    back(pointer),
                    back(value),
                    operator.code.into(),
                    NOT_VOLATILE,
                    order as u32,
                    ALL_THREADS,
                ];
                self.out.record(code::function::ATOMIC_RMW, &fields);
            }
            Instruction::CompareExchange {
                pointer,
                expected,
                value,
                order,
                failure_order,
            } => {
                let fields = [
                    back(pointer),
                    back(expected),
                    back(value),
                    NOT_VOLATILE,
                    order as u32,
                    ALL_THREADS,
                    failure_order as u32,
                    NOT_WEAK,
                ];
                self.out.record(code::function::COMPARE_EXCHANGE, &fields);
            }
            Instruction::Call {
                function,
                ref arguments,
                style: CallStyle::PLAIN,
            } => {
                self.out.begin(code::function::CALL, 4 + arguments.len());
                for field in [
                    NO_ATTRIBUTES,
                    CALL_EXPLICIT_TYPE,
                    id(module.functions[function].ty),
                    back(Value::Function(function)),
                ] {
                    self.out.field(field);
                }
                for &argument in body.operands(arguments) {
                    self.out.field(match argument {
                        // Metadata has numbers of its own, but LLVM takes the difference all the
                        // same.
                        Value::Metadata(node) => {
                            next.wrapping_sub(*self.local_metadata.get(&node).unwrap_or(&id(node)))
                        }
                        _ => back(argument),
                    });
                }
            }
            Instruction::Phi(ref inputs) => {
                self.out.begin(code::function::PHI, 1 + 2 * inputs.len());
                self.out.field(id(result));
                for &(value, label) in body.edges(inputs) {
                    self.out
                        .field(signed(i64::from(next) - i64::from(self.number(value))));
                    self.out.field(label);
                }
            }
            Instruction::Jump(target) => self.out.record(code::function::BRANCH, &[target]),
            Instruction::Branch {
                condition,
                then,
                otherwise,
            } => self
                .out
                .record(code::function::BRANCH, &[then, otherwise, back(condition)]),
            Instruction::Switch {
                selector,
                default,
                ref cases,
            } => {
                self.out.begin(code::function::SWITCH, 3 + 2 * cases.len());
                for field in [id(type_of(selector)), back(selector), default] {
                    self.out.field(field);
                }
                for &(value, label) in body.edges(cases) {
                    self.out.field(self.number(value));
                    self.out.field(label);
                }
            }
            Instruction::Return(Some(value)) => {
                self.out.record(code::function::RETURN, &[back(value)])
            }
            Instruction::Return(None) => self.out.begin(code::function::RETURN, 0),
            Instruction::Unreachable => self.out.begin(code::function::UNREACHABLE, 0),
            Instruction::ExtractValue { .. }
            | Instruction::InsertValue { .. }
            | Instruction::Call { .. } => foreign(instruction),
        }
    }
}
