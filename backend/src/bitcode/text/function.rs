//! Functions, their blocks, and what is written after each instruction.

use std::fmt::{self, Display, Write};

use super::metadata::identifier;
use super::order::Node;
use super::{Printer, commas, name, when};
use crate::bitcode::*;

/// The column of the comment that lists a block's predecessors.
const PREDECESSORS_COLUMN: usize = 50;

/// The numbers of the locals and the blocks that have no name. They share one sequence.
#[derive(Default)]
pub struct Slots {
    locals: Vec<u32>,
    blocks: Vec<u32>,
}

impl Slots {
    fn of(body: &Body, parameters: usize) -> Self {
        let mut slots = Self::default();
        let mut next = 0;
        let mut assign = |slots: &mut Vec<u32>, names: &Names| {
            let is_named = names.contains_key(&(slots.len() as u32));
            slots.push(next);
            next += u32::from(!is_named);
        };
        for _ in 0..parameters {
            assign(&mut slots.locals, &body.local_names);
        }
        for block in body
            .instructions
            .split_inclusive(|(last, _)| last.ends_block())
        {
            assign(&mut slots.blocks, &body.block_names);
            for _ in block.iter().filter(|(_, result)| result.is_some()) {
                assign(&mut slots.locals, &body.local_names);
            }
        }
        slots
    }
}

fn slot(index: u32, slots: &[u32], names: &Names) -> impl Display {
    fmt::from_fn(move |f| match names.get(&index) {
        Some(text) => write!(f, "%{}", name(text)),
        None => write!(f, "%{}", slots[index as usize]),
    })
}

impl<'a> Printer<'a> {
    pub(super) fn local(&self, index: u32) -> impl Display {
        slot(index, &self.slots.locals, &self.body.local_names)
    }

    pub(super) fn label(&self, label: Label) -> impl Display {
        slot(label, &self.slots.blocks, &self.body.block_names)
    }

    pub(super) fn function(&mut self, id: FunctionId, out: &mut dyn Write) -> fmt::Result {
        let function = &self.module.functions[id];
        let (result, parameters) = self.module.signature(id);
        let set = function.attributes;
        writeln!(out)?;
        self.attribute_comment(set, out)?;
        match &function.body {
            Some(body) => {
                self.body = body;
                self.slots = Slots::of(body, parameters.len());
                write!(out, "define")?;
            }
            None => write!(out, "declare")?,
        }
        if function.linkage != Linkage::External {
            write!(out, " {}", function.linkage.keyword())?;
        }
        if function.convention != Convention::C {
            write!(out, " {}", function.convention.keyword())?;
        }
        let this = &*self;
        let parameter = |(&ty, index): (&TypeId, u32)| {
            fmt::from_fn(move |f| {
                let attributes = this.attributes(set, Subject::Parameter(index));
                write!(f, "{}{attributes}", this.ty(ty))?;
                if function.body.is_some() && this.body.local_names.contains_key(&index) {
                    write!(f, " {}", this.local(index))?;
                }
                Ok(())
            })
        };
        write!(
            out,
            "{} {} {}({}){}{}",
            self.attributes(set, Subject::Result),
            self.ty(result),
            self.value(Value::Function(id)),
            commas(parameters.iter().zip(0..).map(parameter)),
            when(function.placement.unnamed_address, " unnamed_addr"),
            self.attributes(set, Subject::Function),
        )?;
        self.placement(&function.name, function.placement, " ", out)?;
        if function.body.is_some() {
            self.attachments(None, " ", out)?;
            write!(out, " {{")?;
            self.blocks(parameters.len() as u32, out)?;
            write!(out, "}}")?;
        }
        writeln!(out)
    }

    fn blocks(&self, parameters: u32, out: &mut dyn Write) -> fmt::Result {
        let body = self.body;
        let blocks = body
            .instructions
            .split_inclusive(|(last, _)| last.ends_block());
        let mut predecessors = vec![Vec::new(); body.blocks as usize];
        let terminators = blocks.clone().filter_map(|block| block.last());
        for ((terminator, _), from) in terminators.zip(0..) {
            for to in body.successors(terminator) {
                predecessors[to as usize].push(from);
            }
        }

        let mut index = 0;
        let mut local = parameters;
        for ((block, predecessors), label) in blocks.zip(&predecessors).zip(0..) {
            self.block_heading(label, predecessors, out)?;
            for (instruction, result) in block {
                write!(out, "  ")?;
                if result.is_some() {
                    write!(out, "{} = ", self.local(local))?;
                    local += 1;
                }
                self.instruction(instruction, result.unwrap_or(self.module.void), out)?;
                self.end_line(instruction, index, out)?;
                index += 1;
            }
        }
        Ok(())
    }

    fn block_heading(&self, label: Label, from: &[Label], out: &mut dyn Write) -> fmt::Result {
        let heading = match self.body.block_names.get(&label) {
            Some(text) => format!("\n{}:", name(text)),
            None if from.is_empty() => String::new(),
            None => format!("\n; <label>:{}", self.slots.blocks[label as usize]),
        };
        if label == 0 {
            return writeln!(out, "{heading}");
        }
        // Even a block that nothing leads to starts a line.
        let heading = heading.trim_start();
        write!(out, "\n{heading:0$} ", PREDECESSORS_COLUMN - 1)?;
        if from.is_empty() {
            return writeln!(out, "; No predecessors!");
        }
        let from = from.iter().rev().map(|&from| self.label(from));
        writeln!(out, "; preds = {}", commas(from))
    }

    /// Writes the metadata of the instruction at `index`, and the comments on it.
    fn end_line(&self, instruction: &Instruction, index: u32, out: &mut dyn Write) -> fmt::Result {
        let location = self.body.location(index);
        if let Some(location) = location {
            write!(out, ", !dbg {}", self.number(Node::Location(location)))?;
        }
        self.attachments(Some(index), ", ", out)?;
        if let Some(Location { line, column, .. }) = location
            && line != 0
        {
            write!(out, " ; line:{line} col:{column}")?;
        }
        if let Instruction::Call {
            function,
            arguments,
            ..
        } = instruction
            && let Some(comment) = (self.commentator)(*function, self.body.operands(arguments))
        {
            write!(out, "  ; {comment}")?;
        }
        writeln!(out)
    }

    fn attachments(&self, of: Option<u32>, separator: &str, out: &mut dyn Write) -> fmt::Result {
        for Attachment { kind, node, .. } in self.body.attachments_of(of) {
            let node = self.operand(Some(*node));
            write!(out, "{separator}{} {node}", identifier(kind))?;
        }
        Ok(())
    }
}
