//! Function bodies: each call replays its callee's plan into the builder.

use midend::entity::{Entity, Table};
use midend::ir::{Hint, Op, Scope, Values};
use rspirv::spirv::{LoopControl, Op as Spv, SelectionControl};
use rustc_hash::FxHashMap;

use super::Translator;
use super::value::{Class, Item};
use crate::error::Result;
use crate::spirv::binary::{At, Binary, Instruction};
use crate::spirv::graph::{Block, BlockId};
use crate::spirv::plan::{Plan, Step};
use crate::vulkan::TypeId;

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
            if plan.graph.blocks.len() > 1 {
                plan.mark_escapes(binary, &mut functions.escapes);
            }
            let body = binary
                .after(function)
                .take_while(|&(at, _)| at < plan.graph.end);
            for used in body
                .flat_map(|(_, inst)| inst.used_ids())
                .filter_map(|id| binary.find(id))
            {
                let is_new = !std::mem::replace(&mut functions.uses[used], true);
                if is_new && binary[used].op == Spv::Function {
                    pending.push(used);
                }
            }
            functions.plans.insert(function, plan);
        }
        Ok(functions)
    }

    /// All their instructions, function by function in no order.
    pub fn instructions<'a>(
        &self,
        binary: &'a Binary,
    ) -> impl Iterator<Item = (At, &'a Instruction<'a>)> {
        self.plans.iter().flat_map(|(&function, plan)| {
            binary
                .after(function)
                .take_while(|&(at, _)| at < plan.graph.end)
        })
    }

    /// Whether the instruction at `at` is in `function`.
    pub fn holds(&self, function: At, at: At) -> bool {
        (function..self.plans[&function].graph.end).contains(&at)
    }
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
    pub(super) fn call(&mut self, inst: &Instruction) -> Result<Item> {
        let call = self.at;
        let callee = self.binary.definition(inst.operands[0])?;
        let arguments: Vec<Item> = inst.operands[1..]
            .iter()
            .map(|&id| self.item(id))
            .collect::<Result<_>>()?;
        let results = self.expand(callee, &arguments)?;
        self.go_to(call);
        if self.shader.b.is_reachable() {
            self.hold(self.ty(inst.ty)?, &results)
        } else {
            Ok(Item::Unset)
        }
    }

    pub(super) fn expand(&mut self, function: At, arguments: &[Item]) -> Result<Values> {
        let binary = self.binary;
        let id = binary[function].result;
        let Some(plan) = self.functions.plans.get(&function) else {
            refuse!("%{id} is not a function")
        };
        let shader = &mut self.shader;
        shader
            .inliner
            .enter(&mut shader.b, function.index(), || format!("%{id}"))?;
        self.annotations.of(function).check()?;
        self.shader
            .spend(plan.graph.end.index() - function.index())?;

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
        for index in function.index()..plan.graph.end.index() {
            self.items[At::new(index)] = Item::Unset;
        }
        for ((at, _), &argument) in parameters().zip(arguments) {
            self.go_to(at);
            self.define(argument)?;
        }

        let mut frame = Frame {
            plan,
            result: self.ty(binary[function].ty)?,
            scopes: Table::filled(plan.graph.blocks.len(), None),
            incoming: Values::new(),
        };
        for step in &plan.steps {
            self.step(step, &mut frame)?;
        }
        Ok(self.shader.inliner.leave(&mut self.shader.b))
    }

    fn step(&mut self, step: &Step, frame: &mut Frame<'a>) -> Result {
        let blocks = &frame.plan.graph.blocks;
        match *step {
            Step::Code(_) | Step::Edge { .. } | Step::Exit(_) if !self.shader.b.is_reachable() => {
                frame.incoming.clear()
            }
            Step::Code(block) => self.code(&blocks[block], frame)?,
            Step::Edge { from, to } => {
                frame.incoming = self.phi_operands(&blocks[from], &blocks[to])?
            }
            Step::Exit(to) => self.shader.b.exit(
                frame.scopes[to].expect("a plan exits open scopes"),
                &frame.incoming,
            ),
            Step::Blocks(ref ends) => {
                for &end in ends.iter().rev() {
                    frame.scopes[end] = Some(self.shader.b.begin_block());
                }
            }
            Step::Select { header, merge } => {
                let scope = self.begin_selection(&blocks[header])?;
                if let Some(merge) = merge {
                    frame.scopes[merge] = Some(scope);
                }
            }
            Step::Arm { header, arm } => match self.binary[blocks[header].terminator].op {
                Spv::Switch => self
                    .shader
                    .b
                    .begin_arm(&blocks[header].arms[arm as usize].cases),
                _ if arm == 1 => self.shader.b.begin_else(),
                _ => {}
            },
            Step::Loop { header, merge } => {
                self.go_to(blocks[header].merge.expect("a loop is declared"));
                // `Unroll` is only a wish, whereas the IR's hint makes failure an error.
                let stays = self.binary[self.at].operands[2] & LoopControl::DONT_UNROLL.bits() != 0;
                let (scope, params) = self
                    .shader
                    .b
                    .begin_loop(&frame.incoming, if stays { Hint::Loop } else { Hint::None });
                frame.incoming = params.iter().collect();
                if let Some(merge) = merge {
                    frame.scopes[merge] = Some(scope);
                }
            }
            Step::Repeat => self.shader.b.repeat(&frame.incoming),
            Step::End => frame.incoming = self.shader.b.end(),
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
        let operand = if self.shader.b.is_reachable() {
            self.scalar(inst.operands[0], class)?
        } else {
            self.shader.b.bool(false)
        };
        Ok(if inst.op == Spv::Switch {
            self.shader.b.begin_switch(operand, hint)
        } else {
            self.shader.b.begin_if(operand, hint)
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
            self.shader.spend(1 + phi.operands.len() / 64)?;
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
            let leaves = incoming.split_off(..self.shader.types[ty].leaves as usize);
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
            if !self.shader.b.is_reachable() {
                break;
            }
        }
        Ok(())
    }

    /// Translates a terminator, unless it is a branch.
    fn leave(&mut self, inst: &Instruction, result: TypeId) -> Result {
        let returns_value = self.shader.types[result].leaves > 0;
        match inst.op {
            Spv::Return if returns_value => refuse!("the function must return a value"),
            Spv::Return => self.shader.inliner.ret(&mut self.shader.b, &[]),
            Spv::ReturnValue if self.shader.inliner.depth() == 1 => {
                refuse!("an entry point cannot return a value")
            }
            Spv::ReturnValue => {
                let leaves = self.data_as(inst.operands[0], result)?;
                self.shader.inliner.ret(&mut self.shader.b, &leaves);
            }
            Spv::Kill | Spv::TerminateInvocation => {
                self.shader.discard();
                self.shader.inliner.unwind(&mut self.shader.b);
            }
            Spv::IgnoreIntersectionKHR => self.end_hit(Op::IgnoreHit),
            Spv::TerminateRayKHR => self.end_hit(Op::AcceptHitAndEndSearch),
            Spv::EmitMeshTasksEXT => self.emit_mesh_tasks(inst)?,
            Spv::Unreachable => self.shader.b.unreachable(),
            _ => {}
        }
        Ok(())
    }
}
