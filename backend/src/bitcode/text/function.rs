//! Functions and their instructions.

use std::fmt::{self, Write};

use super::{Node, Printer, commas, name};
use crate::bitcode::*;

impl<'a> Printer<'a> {
    pub(super) fn function(&mut self, id: FunctionId, out: &mut String) -> fmt::Result {
        let function = &self.module.functions[id];
        let (result, parameters) = self.module.signature(id);
        let keyword = match (&function.body, function.linkage) {
            (None, _) => "declare",
            (Some(_), Linkage::External) => "define",
            (Some(_), Linkage::Internal) => "define internal",
        };
        write!(
            out,
            "\n{keyword} {} {}({})",
            self.ty(result),
            name('@', &function.name),
            self.types(parameters)
        )?;
        if let Some(set) = function.attributes {
            write!(out, " #{set}")?;
        }
        match &function.body {
            Some(body) => self.body(body, parameters.len() as u32, out),
            None => writeln!(out),
        }
    }

    fn body(&mut self, body: &'a Body, parameters: u32, out: &mut String) -> fmt::Result {
        // Parameters, blocks and results share one sequence of numbers.
        self.locals = &body.locals;
        self.slots = (0..parameters).collect();
        let mut labels = vec![parameters];
        let mut predecessors = vec![Vec::new(); body.blocks as usize];
        for (instruction, result) in &body.instructions {
            let next = (self.slots.len() + labels.len()) as u32;
            if result.is_some() {
                self.slots.push(next);
            } else if instruction.ends_block() {
                for to in body.successors(instruction) {
                    predecessors[to as usize].push(labels[labels.len() - 1]);
                }
                labels.push(next);
            }
        }

        out.push_str(" {\n");
        let mut results = self.slots[parameters as usize..].iter();
        let mut attachments = body.attachments.iter().peekable();
        let mut later_blocks = labels.iter().zip(&predecessors).skip(1);
        for (index, (instruction, result)) in body.instructions.iter().enumerate() {
            out.push_str("  ");
            if let Some(slot) = result.and_then(|_| results.next()) {
                write!(out, "%{slot} = ")?;
            }
            self.instruction(
                body,
                &labels,
                instruction,
                result.unwrap_or(self.module.void),
                out,
            )?;
            let location = body.locations.get(index).copied().flatten();
            if let Some(number) =
                location.and_then(|at| self.nodes.get_index_of(&Node::Location(at)))
            {
                write!(out, ", !dbg !{number}")?;
            }
            while let Some(attachment) =
                attachments.next_if(|attachment| attachment.instruction as usize == index)
            {
                write!(
                    out,
                    ", !{} {}",
                    attachment.kind,
                    self.operand(Some(attachment.node))
                )?;
            }
            if let Some(Location { line, column, .. }) = location {
                write!(out, " ; line:{line} col:{column}")?;
            }
            if let Instruction::Call {
                function,
                arguments,
            } = instruction
                && let Some(comment) = (self.commentator)(*function, body.operands(arguments))
            {
                write!(out, "  ; {comment}")?;
            }
            out.push('\n');
            if instruction.ends_block()
                && let Some((label, from)) = later_blocks.next()
            {
                writeln!(
                    out,
                    "\n; <label>:{label:<40}; preds = {}",
                    commas(from.iter().map(|from| format!("%{from}")))
                )?;
            }
        }
        writeln!(out, "}}")
    }

    fn instruction(
        &self,
        body: &Body,
        labels: &[u32],
        instruction: &Instruction,
        result: TypeId,
        out: &mut String,
    ) -> fmt::Result {
        let label = |label: Label| labels[label as usize];
        let flags = |fast| if fast { " fast" } else { "" };
        let typed = |value| self.typed(value);
        match *instruction {
            Instruction::Binary {
                operator,
                lhs,
                rhs,
                fast,
            } => {
                write!(
                    out,
                    "{}{} {}, {}",
                    operator.name,
                    flags(fast),
                    typed(lhs),
                    self.value(rhs)
                )
            }
            Instruction::Compare {
                predicate,
                lhs,
                rhs,
                fast,
            } => {
                let keyword = if predicate.code < Operator::FIRST_INTEGER_PREDICATE {
                    "fcmp"
                } else {
                    "icmp"
                };
                write!(
                    out,
                    "{keyword}{} {} {}, {}",
                    flags(fast),
                    predicate.name,
                    typed(lhs),
                    self.value(rhs)
                )
            }
            Instruction::Cast { operator, value } => {
                write!(
                    out,
                    "{} {} to {}",
                    operator.name,
                    typed(value),
                    self.ty(result)
                )
            }
            Instruction::Select {
                condition,
                then,
                otherwise,
            } => {
                write!(out, "select {}", self.values(&[condition, then, otherwise]))
            }
            Instruction::ExtractValue { aggregate, index } => {
                write!(out, "extractvalue {}, {index}", typed(aggregate))
            }
            Instruction::ExtractElement { vector, index } => {
                write!(out, "extractelement {}", self.values(&[vector, index]))
            }
            Instruction::InsertElement {
                vector,
                value,
                index,
            } => {
                write!(
                    out,
                    "insertelement {}",
                    self.values(&[vector, value, index])
                )
            }
            Instruction::Alloca { align, .. } => {
                write!(
                    out,
                    "alloca {}, align {align}",
                    self.ty(self.module.pointee(result).0)
                )
            }
            Instruction::Address {
                ref operands,
                in_bounds,
            } => {
                let promise = if in_bounds { " inbounds" } else { "" };
                write!(
                    out,
                    "getelementptr{promise} {}",
                    self.address(body.operands(operands))
                )
            }
            Instruction::Load { pointer, align } => {
                write!(
                    out,
                    "load {}, {}, align {align}",
                    self.ty(result),
                    typed(pointer)
                )
            }
            Instruction::Store {
                pointer,
                value,
                align,
            } => {
                write!(
                    out,
                    "store {}, align {align}",
                    self.values(&[value, pointer])
                )
            }
            Instruction::AtomicRmw {
                operator,
                pointer,
                value,
            } => {
                write!(
                    out,
                    "atomicrmw {} {} seq_cst",
                    operator.name,
                    self.values(&[pointer, value])
                )
            }
            Instruction::CompareExchange {
                pointer,
                expected,
                value,
            } => {
                write!(
                    out,
                    "cmpxchg {} seq_cst seq_cst",
                    self.values(&[pointer, expected, value])
                )
            }
            Instruction::Call {
                function,
                ref arguments,
            } => {
                let callee = self.value(Value::Function(function));
                write!(
                    out,
                    "call {} {callee}({})",
                    self.ty(result),
                    self.values(body.operands(arguments))
                )
            }
            Instruction::Phi(ref inputs) => {
                let input = |&(value, from): &(Value, Label)| {
                    format!("[ {}, %{} ]", self.value(value), label(from))
                };
                write!(
                    out,
                    "phi {} {}",
                    self.ty(result),
                    commas(body.edges(inputs).iter().map(input))
                )
            }
            Instruction::Jump(target) => write!(out, "br label %{}", label(target)),
            Instruction::Branch {
                condition,
                then,
                otherwise,
            } => {
                write!(
                    out,
                    "br {}, label %{}, label %{}",
                    typed(condition),
                    label(then),
                    label(otherwise)
                )
            }
            Instruction::Switch {
                selector,
                default,
                ref cases,
            } => {
                writeln!(
                    out,
                    "switch {}, label %{} [",
                    typed(selector),
                    label(default)
                )?;
                for &(value, target) in body.edges(cases) {
                    writeln!(out, "    {}, label %{}", typed(value), label(target))?;
                }
                write!(out, "  ]")
            }
            Instruction::Return(Some(value)) => write!(out, "ret {}", typed(value)),
            Instruction::Return(None) => write!(out, "ret void"),
            Instruction::Unreachable => write!(out, "unreachable"),
        }
    }
}
