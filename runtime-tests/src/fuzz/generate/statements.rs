//! Blocks, and the statements that hold no others. Each `try_` method gives `None` where it cannot
//! stand.

use super::Generator;
use super::memory::{Memory, Sharing};
use super::mix::StatementKind;
use super::places::pieces;
use crate::fuzz::expression::{Binary, Expression, Op};
use crate::fuzz::program::{Argument, Atomic, AtomicOp, Block, Direction, Statement, Storage};
use crate::fuzz::types::{Scalar, Type, UINT};

const MAX_NESTING: u32 = 5;
const ATOMIC_OPS: [Binary; 7] = [
    Binary::Add,
    Binary::Add,
    Binary::And,
    Binary::Or,
    Binary::Xor,
    Binary::Min,
    Binary::Max,
];

/// What a statement may do where it stands.
#[derive(Clone, Copy)]
pub struct Context {
    pub nesting: u32,
    pub loops: usize,
    pub can_break: bool,
    pub can_continue: bool,
    /// Whether the whole group is here together, as a barrier needs.
    pub is_uniform: bool,
}

impl Context {
    pub const MAIN: Self = Self {
        nesting: 0,
        loops: 0,
        can_break: false,
        can_continue: false,
        is_uniform: true,
    };
    pub const HELPER: Self = Self {
        is_uniform: false,
        ..Self::MAIN
    };

    pub fn nested(self) -> Self {
        Self {
            nesting: self.nesting + 1,
            ..self
        }
    }

    pub fn divergent(self) -> Self {
        Self {
            is_uniform: false,
            ..self
        }
    }
}

impl Generator {
    pub(super) fn body(&mut self, most_statements: u32, context: Context) -> Block {
        self.scope.budget = self.random.u32(3..=most_statements);
        let mut body = Vec::new();
        while self.scope.budget > 0 {
            body.extend(self.statements(context));
        }
        body
    }

    pub(super) fn block(&mut self, context: Context) -> Block {
        let length = self.pick(&[0, 1, 1, 1, 2, 2, 3]);
        (0..length)
            .flat_map(|_| self.statements(context.nested()))
            .collect()
    }

    /// One statement, or a few that belong together.
    pub(super) fn statements(&mut self, context: Context) -> Block {
        self.scope.budget = self.scope.budget.saturating_sub(1);
        loop {
            let kind = self.mix.statements.pick(&mut self.random);
            if let Some(statements) = self.try_statements(kind, context) {
                return statements;
            }
        }
    }

    pub(super) fn can_synchronize(&self, context: Context) -> bool {
        self.mix.has_barriers && context.is_uniform && self.sharing == Sharing::Owned
    }

    fn try_statements(&mut self, kind: StatementKind, context: Context) -> Option<Block> {
        use StatementKind::*;
        let can_nest = self.scope.budget > 0 && context.nesting < MAX_NESTING;
        let statement = match kind {
            Branch | TwinBranch | Switch | Loop | SharedPhase | Revisit if !can_nest => {
                return None;
            }
            Handover | SharedPhase if !self.can_synchronize(context) => return None,
            Assign => {
                let place = self.assignable(1);
                self.assignment(place)
            }
            Record => self.record(),
            AddWaveValue => {
                let variables = self.scope.variables.clone();
                let place = self.try_part_of_type(&variables, &UINT)?;
                Statement::Assign {
                    place,
                    op: Some(Binary::Add),
                    value: self.try_wave_value(&UINT, 1)?,
                }
            }
            Store => {
                let memory = self.try_memory(|memory| memory.is_writable)?;
                self.try_store(memory)?
            }
            Atomic => {
                let memory = self.try_memory(|memory| memory.is_writable)?;
                self.try_atomic(memory)?
            }
            Call => self.try_call()?,
            Branch => self.branch(context),
            TwinBranch => self.twin_branch(context),
            Switch => self.switch(context),
            Loop => self.try_loop(context)?,
            Piecewise => return self.try_piecewise(),
            Handover => return self.try_message(),
            SharedPhase => return Some(self.shared_phase(context)),
            Revisit => return Some(self.revisit(context)),
            Precise => return self.try_precise(context),
        };
        Some(vec![statement])
    }

    pub(super) fn assignment(&mut self, place: Expression) -> Statement {
        let value = self.value(&place.ty, 2);
        let is_plain = place.op == Op::Raw || place.ty.is_aggregate() || self.chance(65);
        let op = match place.ty {
            _ if is_plain || place.ty.scalar() == Scalar::Bool => None,
            _ if place.ty.scalar().is_float() => Some(self.pick(&[Binary::Add, Binary::Subtract])),
            _ => Some(self.pick(&[
                Binary::Add,
                Binary::Add,
                Binary::Subtract,
                Binary::Multiply,
                Binary::Xor,
            ])),
        };
        Statement::Assign { place, op, value }
    }

    fn record(&mut self) -> Statement {
        let ty = self.returnable_type();
        Statement::Record(if self.chance(35) {
            self.active_lanes()
        } else {
            self.value(&ty, 2)
        })
    }

    pub(super) fn try_store(&mut self, memory: Memory) -> Option<Statement> {
        if self.sharing != Sharing::Owned {
            return self.try_atomic(memory);
        }
        let element = self.element(memory, 1);
        let place = if element.op == Op::Raw {
            element
        } else {
            self.whole_or_part(element, 1)
        };
        Some(self.assignment(place))
    }

    /// Loads or stores the pieces of something one by one, which invites a compiler to join them.
    fn try_piecewise(&mut self) -> Option<Block> {
        let memory = self.try_readable_memory()?;
        let raw_type = Type::Vector(self.raw_scalar(memory), self.random.usize(2..=4));
        let mut pieces = pieces(self.element_or_raw(memory, raw_type, 1));
        if self.chance(20) {
            self.random.shuffle(&mut pieces);
        }
        if self.chance(20) {
            pieces.remove(self.random.usize(..pieces.len()));
        }
        let stores_percent = if memory.is_writable && self.sharing == Sharing::Owned {
            self.pick(&[0, 50, 100])
        } else {
            0
        };
        let mut block = Vec::new();
        for piece in pieces {
            block.push(if self.chance(stores_percent) {
                let value = self.terminal(&piece.ty);
                Statement::assign(piece, value)
            } else {
                Statement::Record(piece)
            });
        }
        Some(block)
    }

    pub(super) fn try_atomic(&mut self, memory: Memory) -> Option<Statement> {
        let raw_scalar = self.scalar_where(|scalar| matches!(scalar, Scalar::U32 | Scalar::U64));
        let mut place = self.element_or_raw(memory, Type::Scalar(raw_scalar), 1);
        while place.ty.is_aggregate() {
            place = self.step(place, 0);
        }
        let ty = place.ty.clone();
        if !matches!(
            ty,
            Type::Scalar(Scalar::I32 | Scalar::U32 | Scalar::I64 | Scalar::U64)
        ) {
            return None;
        }
        let op = match (self.sharing, self.random.u32(..6)) {
            (Sharing::Read, _) => return None,
            (Sharing::Accumulated(op), _) => AtomicOp::Combine(op),
            (Sharing::Owned, 0) => AtomicOp::Exchange,
            (Sharing::Owned, 1) => AtomicOp::CompareExchange,
            (Sharing::Owned, _) => AtomicOp::Combine(self.pick(&ATOMIC_OPS)),
        };
        let mut operands = vec![self.value(&ty, 1)];
        if op == AtomicOp::CompareExchange {
            operands.insert(
                0,
                if self.random.bool() {
                    place.clone()
                } else {
                    self.terminal(&ty)
                },
            );
        }
        let has_original =
            op == AtomicOp::Exchange || self.sharing == Sharing::Owned && self.random.bool();
        let original = has_original.then(|| self.declare_local(&ty));
        Some(Statement::Atomic(Atomic {
            op,
            place,
            operands,
            original,
        }))
    }

    /// A store, a handover, and a load that may find what another thread stored.
    fn try_message(&mut self) -> Option<Block> {
        let memory = self.try_memory(|memory| memory.is_writable)?;
        let sent = self.element(memory, 1);
        let received = if self.chance(70) {
            sent.clone()
        } else {
            self.element(memory, 1)
        };
        self.remember(&received);
        Some(
            [
                vec![self.assignment(sent)],
                self.handover(),
                vec![Statement::Record(received)],
            ]
            .concat(),
        )
    }

    /// A stretch between barriers in which any thread may read, or else accumulate into, any slot.
    fn shared_phase(&mut self, context: Context) -> Block {
        let earlier = std::mem::take(&mut self.scope.earlier);
        self.sharing = if self.random.bool() {
            Sharing::Read
        } else {
            Sharing::Accumulated(self.pick(&ATOMIC_OPS))
        };
        let mut block = vec![self.barrier()];
        for _ in 0..self.random.usize(1..=2) {
            if let Some(memory) = self.try_memory(|memory| memory.is_writable) {
                block.extend(match self.sharing {
                    Sharing::Read => Some(Statement::Record(self.element(memory, 1))),
                    _ => self.try_atomic(memory),
                });
            }
        }
        block.extend(self.block(context));
        block.push(self.barrier());
        self.sharing = Sharing::Owned;
        self.scope.earlier = earlier;
        block
    }

    fn try_call(&mut self) -> Option<Statement> {
        // A helper assumes that each thread owns its slot.
        if self.program.functions.is_empty() || self.sharing != Sharing::Owned {
            return None;
        }
        let helper = self.random.usize(..self.program.functions.len());
        // The order of copying out is open, so no two arguments are parts of one variable. Nor is
        // any a static, which the helper might see: DXC passes those by reference.
        let mut unused = self.scope.variables.clone();
        let mut args = Vec::new();
        for parameter in self.program.functions[helper].parameters.clone() {
            let ty = self.program.variables[parameter].ty.clone();
            if self.program.variables[parameter].storage == Storage::Parameter(Direction::In) {
                args.push(Argument::Value(self.value(&ty, 1)));
                continue;
            }
            let place = self.try_part_of_type(&unused, &ty).unwrap_or_else(|| {
                let variable = self.declare_local(&ty);
                self.variable(variable)
            });
            unused.retain(|&variable| variable != place.root());
            args.push(Argument::Lvalue(place));
        }
        let ty = self.program.variables[self.program.functions[helper].result?]
            .ty
            .clone();
        let fitting = self
            .scope
            .variables
            .iter()
            .copied()
            .find(|&variable| self.program.variables[variable].ty == ty);
        let result = fitting.unwrap_or_else(|| self.declare_local(&ty));
        Some(Statement::Call {
            helper,
            args,
            result,
        })
    }
}
