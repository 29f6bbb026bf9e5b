//! Function bodies: each call replays its callee's plan into the builder.

use midend::entity::{Entity, Table};
use midend::ir::{Hint, Op, Scope, Values};
use rspirv::spirv::{LoopControl, Op as Spv, SelectionControl};
use rustc_hash::FxHashMap;

use super::Translator;
use super::types::TypeId;
use super::value::{Class, Item};
use crate::spirv::binary::{At, Binary, Instruction};
use crate::spirv::fault::Result;
use crate::spirv::outline::{Block, BlockId};
use crate::spirv::plan::{Plan, Step};

/// How deeply calls may nest.
const MAX_CALL_DEPTH: usize = 256;

/// The functions that an entry point can reach.
pub struct Functions {
    plans: FxHashMap<At, Plan>,
    /// Whether they name an instruction's result.
    pub uses: Table<At, bool>,
    /// Whether they use it after its region has ended.
    pub escapes: Table<At, bool>,
}

impl Functions {
    pub fn reached_from(binary: &Binary, entry: At) -> Result<Self> {
        let none = Table::filled(binary.instructions.len(), false);
        let mut functions = Self {
            plans: FxHashMap::default(),
            uses: none.clone(),
            escapes: none,
        };
        ensure!(
            binary[entry].op == Spv::Function,
            "%{} is not a function",
            binary[entry].result
        );
        let mut pending = vec![entry];
        while let Some(function) = pending.pop() {
            let plan = Plan::new(binary, function)?;
            if plan.outline.blocks.len() > 1 {
                plan.mark_escapes(binary, &mut functions.escapes);
            }
            let body = binary
                .after(function)
                .take_while(|&(at, _)| at < plan.outline.end);
            for used in body
                .flat_map(|(_, inst)| inst.used_ids())
                .filter_map(|id| binary.find(id))
            {
                let is_new = !std::mem::replace(&mut functions.uses[used], true);
                pending.extend((is_new && binary[used].op == Spv::Function).then_some(used));
            }
            functions.plans.insert(function, plan);
        }
        Ok(functions)
    }
}

#[derive(Default)]
pub struct Calls {
    /// The functions being expanded, from the entry point's, each with the scope that it returns from.
    stack: Vec<(At, Scope)>,
    /// The globals that keep each result that escapes its region.
    pub saved: FxHashMap<At, Values>,
}

/// One expansion of a function.
struct Frame<'a> {
    plan: &'a Plan,
    result: TypeId,
    /// The open scope that each block follows.
    scopes: Table<BlockId, Option<Scope>>,
    /// The values for the phis of the next block.
    incoming: Values,
}

impl<'a> Translator<'a> {
    pub(super) fn entry_function(&mut self) -> Result {
        self.expand(self.entry.function, &[]).map(drop)
    }

    pub(super) fn call(&mut self, inst: &Instruction) -> Result<Item> {
        let call = self.at;
        let callee = self.binary.definition(inst.operands[0])?;
        let arguments: Vec<Item> = inst.operands[1..]
            .iter()
            .map(|&id| self.item(id))
            .collect::<Result<_>>()?;
        let results = self.expand(callee, &arguments)?;
        self.go_to(call);
        if self.b.is_reachable() {
            self.hold(self.ty(inst.ty)?, &results)
        } else {
            Ok(Item::Unset)
        }
    }

    fn expand(&mut self, function: At, arguments: &[Item]) -> Result<Values> {
        let binary = self.binary;
        let id = self.binary[function].result;
        let plan = self
            .functions
            .plans
            .get(&function)
            .ok_or_else(|| fault!("%{id} is not a function"))?;
        ensure!(
            self.calls.stack.iter().all(|call| call.0 != function),
            "%{id} calls itself, which no shader may"
        );
        ensure!(
            self.calls.stack.len() < MAX_CALL_DEPTH,
            "calls nest deeper than the limit of {MAX_CALL_DEPTH}"
        );
        self.annotations.of(function).check()?;
        self.spend(plan.outline.end.index() - function.index())?;

        let parameters = || {
            let header = binary
                .after(function)
                .take_while(|(_, inst)| inst.op != Spv::Label);
            header.filter(|(_, inst)| inst.op == Spv::FunctionParameter)
        };
        let count = parameters().count();
        ensure!(
            count == arguments.len(),
            "%{id} takes {count} arguments, not {}",
            arguments.len()
        );
        (function.index()..plan.outline.end.index())
            .for_each(|index| self.items[At::new(index)] = Item::Unset);
        for ((at, _), &argument) in parameters().zip(arguments) {
            self.go_to(at);
            self.define(argument)?;
        }

        let scopes = Table::filled(plan.outline.blocks.len(), None);
        let mut frame = Frame {
            plan,
            result: self.ty(binary[function].ty)?,
            scopes,
            incoming: Values::new(),
        };
        self.calls.stack.push((function, self.b.begin_block()));
        plan.steps
            .iter()
            .try_for_each(|step| self.step(step, &mut frame))?;
        self.calls.stack.pop();
        Ok(self.b.end())
    }

    fn step(&mut self, step: &Step, frame: &mut Frame<'a>) -> Result {
        let blocks = &frame.plan.outline.blocks;
        match *step {
            Step::Code(_) | Step::Edge { .. } | Step::Exit(_) if !self.b.is_reachable() => {
                frame.incoming.clear()
            }
            Step::Code(block) => self.code(&blocks[block], frame)?,
            Step::Edge { from, to } => {
                frame.incoming = self.phi_operands(&blocks[from], &blocks[to])?
            }
            Step::Exit(to) => self.b.exit(
                frame.scopes[to].expect("a plan exits open scopes"),
                &frame.incoming,
            ),
            Step::Blocks(ref ends) => ends
                .iter()
                .rev()
                .for_each(|&end| frame.scopes[end] = Some(self.b.begin_block())),
            Step::Select { header, merge } => {
                let scope = self.begin_selection(&blocks[header])?;
                merge
                    .into_iter()
                    .for_each(|merge| frame.scopes[merge] = Some(scope));
            }
            Step::Arm { header, arm } => match self.binary[blocks[header].terminator].op {
                Spv::Switch => self.b.begin_arm(&blocks[header].arms[arm as usize].1),
                _ if arm == 1 => self.b.begin_else(),
                _ => {}
            },
            Step::Loop { header, merge } => {
                self.go_to(blocks[header].merge.expect("a loop is declared"));
                // `Unroll` is only a wish, whereas the IR's hint makes failure an error.
                let stays = self.binary[self.at].operands[2] & LoopControl::DONT_UNROLL.bits() != 0;
                let (scope, params) = self
                    .b
                    .begin_loop(&frame.incoming, if stays { Hint::Loop } else { Hint::None });
                frame.incoming = params.iter().collect();
                merge
                    .into_iter()
                    .for_each(|merge| frame.scopes[merge] = Some(scope));
            }
            Step::Repeat => self.b.repeat(&frame.incoming),
            Step::End => frame.incoming = self.b.end(),
        }
        Ok(())
    }

    fn begin_selection(&mut self, header: &Block) -> Result<Scope> {
        self.go_to(header.terminator);
        let merge = header
            .merge
            .map(|merge| &self.binary[merge])
            .filter(|merge| merge.op == Spv::SelectionMerge);
        let hint = match merge.map(|merge| SelectionControl::from_bits_truncate(merge.operands[1]))
        {
            Some(SelectionControl::FLATTEN) => Hint::Flatten,
            Some(SelectionControl::DONT_FLATTEN) => Hint::Branch,
            _ => Hint::None,
        };
        let inst = &self.binary[header.terminator];
        let class = if inst.op == Spv::Switch {
            Class::Int
        } else {
            Class::Bool
        };
        let operand = if self.b.is_reachable() {
            self.scalar(inst.operands[0], class)?
        } else {
            self.b.bool(false)
        };
        Ok(if inst.op == Spv::Switch {
            self.b.begin_switch(operand, hint)
        } else {
            self.b.begin_if(operand, hint)
        })
    }

    fn phis(&self, block: &Block) -> impl Iterator<Item = (At, &'a Instruction<'a>)> + use<'a> {
        let may_lead = |(_, inst): &(At, &Instruction)| {
            matches!(inst.op, Spv::Phi | Spv::Line | Spv::NoLine | Spv::ExtInst)
        };
        self.binary
            .after(block.label)
            .take_while(may_lead)
            .filter(|(_, inst)| inst.op == Spv::Phi)
    }

    fn phi_operands(&mut self, from: &Block, to: &Block) -> Result<Values> {
        let label = self.binary[from.label].result;
        let mut incoming = Values::new();
        for (at, phi) in self.phis(to) {
            self.go_to(at);
            self.spend(1 + phi.operands.len() / 64)?;
            let Some(&[value, _]) = phi
                .operands
                .as_chunks()
                .0
                .iter()
                .find(|[_, parent]| *parent == label)
            else {
                refuse!("it has no value for its predecessor %{label}");
            };
            incoming.extend(self.data_as(value, self.ty(phi.ty)?)?);
        }
        Ok(incoming)
    }

    fn code(&mut self, block: &Block, frame: &Frame) -> Result {
        let mut incoming = &frame.incoming[..];
        for (at, phi) in self.phis(block) {
            self.go_to(at);
            let ty = self.ty(phi.ty)?;
            let leaves = incoming.split_off(..self.types[ty].leaves as usize);
            let item = self.hold(
                ty,
                leaves.ok_or_else(|| fault!("the first block cannot have phis"))?,
            )?;
            self.define(item)?;
        }
        for (at, inst) in self
            .binary
            .after(block.label)
            .filter(|(_, inst)| inst.op != Spv::Phi)
        {
            self.go_to(at);
            if at == block.terminator {
                return self.leave(inst, frame.result);
            }
            self.instruction(inst)?;
            // A call may never return.
            if !self.b.is_reachable() {
                break;
            }
        }
        Ok(())
    }

    /// Translates a terminator, unless it is a branch.
    fn leave(&mut self, inst: &Instruction, result: TypeId) -> Result {
        let outermost = self.calls.stack[0].1;
        let innermost = self.calls.stack[self.calls.stack.len() - 1].1;
        let returns_value = self.types[result].leaves > 0;
        match inst.op {
            Spv::Return if returns_value => refuse!("the function must return a value"),
            Spv::Return => self.b.exit(innermost, &[]),
            Spv::ReturnValue if innermost == outermost => {
                refuse!("an entry point cannot return a value")
            }
            Spv::ReturnValue => {
                let leaves = self.data_as(inst.operands[0], result)?;
                self.b.exit(innermost, &leaves);
            }
            Spv::Kill | Spv::TerminateInvocation => {
                self.discard();
                self.b.exit(outermost, &[]);
            }
            Spv::Unreachable => self.b.unreachable(),
            _ => {}
        }
        Ok(())
    }

    /// Makes the lane a helper.
    pub(super) fn discard(&mut self) -> Values {
        let always = self.b.bool(true);
        self.b.emit(Op::Discard, &[always])
    }
}
