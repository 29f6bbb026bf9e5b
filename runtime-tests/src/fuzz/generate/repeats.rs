//! Code that looks the same and is not: what value numbering, forwarding and hoisting must tell
//! apart.

use super::Generator;
use super::memory::{Memory, Sharing};
use super::mix::ValueKind;
use super::statements::Context;
use crate::fuzz::expression::{Binary, Comparison, Expression, Op};
use crate::fuzz::program::{Block, Statement, VariableId};
use crate::fuzz::types::Scalar;

impl Generator {
    /// Evaluates one expression twice, with something between that may change it.
    pub(super) fn revisit(&mut self, context: Context) -> Block {
        let repeated = self.consumer();
        let relatives = [
            self.declare_local(&repeated.ty),
            self.declare_local(&repeated.ty),
        ];
        let [before, after] =
            relatives.map(|variable| Statement::assign(self.variable(variable), repeated.clone()));
        let mut block = vec![before];
        block.extend(self.disturbance(&repeated, context));
        block.push(after);
        self.scope.relatives.push(relatives);
        if self.chance(60) {
            block.push(self.twin_branch(context));
        }
        if self.chance(40) {
            // Passes treat what is in a scope differently from what is at the top.
            let (condition, _) = self.test(
                context,
                if self.can_synchronize(context) {
                    100
                } else {
                    50
                },
            );
            block = vec![Statement::If {
                hint: None,
                condition,
                then: block,
                otherwise: Vec::new(),
            }];
        }
        block
    }

    /// Usually a load or a wave op: something whose value depends on more than its operands.
    fn consumer(&mut self) -> Expression {
        let ty = self.scalar_or_vector();
        let value = match self.random.u32(..10) {
            0..6 if let Some(load) = self.try_load(0) => Some(load),
            0..8 => self.try_value(ValueKind::Wave, &ty, 0),
            _ => None,
        };
        value.unwrap_or_else(|| self.value(&ty, 2))
    }

    /// Statements that write to what `value` reads, or near it.
    fn disturbance(&mut self, value: &Expression, context: Context) -> Block {
        let Some(write) = self.try_overwrite(value).filter(|_| self.chance(85)) else {
            return self.statements(context.nested());
        };
        match self.random.u32(..6) {
            0..3 if self.can_synchronize(context) => self.while_handed_over(vec![write]),
            3 => vec![Statement::If {
                hint: None,
                condition: self.condition(1),
                then: vec![write],
                otherwise: Vec::new(),
            }],
            _ => vec![write],
        }
    }

    fn try_overwrite(&mut self, value: &Expression) -> Option<Statement> {
        let is_writable = |variable: VariableId| {
            let is_owned = |memory: &Memory| memory.variable == variable && memory.is_writable;
            self.scope.variables.contains(&variable)
                || self.statics.contains(&variable)
                || self.sharing == Sharing::Owned && self.memories.iter().any(is_owned)
        };
        // A swizzle may name a component twice.
        let is_target = |node: &&Expression| {
            node.is_place()
                && !matches!(node.op, Op::Swizzle(_))
                && !node.ty.is_aggregate()
                && is_writable(node.root())
        };
        let place = value.nodes().into_iter().find(is_target)?.clone();
        let owner = self.program.owner(place.root());
        let views: Vec<_> = self
            .memories
            .iter()
            .copied()
            .filter(|memory| self.program.owner(memory.variable) == owner)
            .collect();
        match (self.random.choice(views), self.random.u32(..10)) {
            (Some(memory), 0..3) => self.try_store(memory),
            (Some(memory), 3) => self.try_atomic(memory),
            (None, 0..4) => {
                let neighbour = self.whole_or_part(self.variable(owner), 1);
                Some(self.assignment(neighbour))
            }
            _ => Some(self.assignment(place)),
        }
    }

    /// A branch whose arms are nearly the same. If there are relatives, they differ in which one
    /// they use.
    pub(super) fn twin_branch(&mut self, context: Context) -> Statement {
        let (condition, context) = self.test(context, 60);
        let relatives = self
            .scope
            .relatives
            .last()
            .copied()
            .filter(|_| self.chance(80));
        self.scope.focus = relatives.map(|[before, _]| before);
        let first = self.consumer();
        self.scope.focus = None;
        let mut then = vec![
            match self.try_part_of_type(&self.scope.variables.clone(), &first.ty) {
                Some(place) if self.random.bool() => Statement::assign(place, first),
                _ => Statement::Record(first),
            },
        ];
        if self.random.bool() {
            then.extend(self.arm(context));
        }
        let mut otherwise = then.clone();
        match relatives {
            Some([before, after]) => substitute_in_block(&mut otherwise, before, after),
            None => otherwise = self.near_twin(&then),
        }
        if self.random.bool() {
            std::mem::swap(&mut then, &mut otherwise);
        }
        Statement::If {
            hint: self.branch_hint(),
            condition,
            then,
            otherwise,
        }
    }

    /// A copy with at most one small change.
    pub(super) fn near_twin(&mut self, block: &Block) -> Block {
        let mut twin = block.clone();
        self.tweak_block(&mut twin);
        twin
    }

    fn tweak_block(&mut self, block: &mut Block) {
        let Some(statement) = self.random.choice(block) else {
            return;
        };
        // A call's first value may be the index of an `inout` argument.
        let is_guarded = matches!(statement, Statement::Call { .. });
        let parts = statement.parts_mut();
        if let Some(inner) = self.random.choice(parts.blocks) {
            self.tweak_block(inner);
        } else if let Some(value) = parts.values.into_iter().next() {
            self.tweak(value, is_guarded);
        }
    }

    /// In an index or a divisor, which `is_guarded`, operators and constants are what keeps it
    /// valid.
    fn tweak(&mut self, expression: &mut Expression, is_guarded: bool) {
        let guards_operands = expression.is_place()
            || matches!(
                expression.op,
                Op::Binary(Binary::Divide | Binary::Remainder)
            );
        if (is_guarded || guards_operands || self.chance(70))
            && let Some(operand) = self.random.choice(expression.operands_mut())
        {
            return self.tweak(operand, is_guarded || guards_operands);
        }
        match &mut expression.op {
            Op::Variable(variable) if self.scope.variables.contains(variable) => {
                let variables = self.scope.variables.iter().copied();
                let alike: Vec<_> = variables
                    .filter(|&other| self.program.variables[other].ty == expression.ty)
                    .collect();
                *variable = self.pick(&alike);
            }
            _ if is_guarded => {}
            Op::Constant(bits) => *bits = self.number(expression.ty.scalar()),
            Op::Compare(comparison) => *comparison = self.pick(&Comparison::ALL),
            Op::Binary(_) if self.random.bool() => expression.args.reverse(),
            Op::Binary(op) if expression.ty.scalar() != Scalar::Bool => {
                *op = self.pick(&[Binary::Add, Binary::Subtract, Binary::Min, Binary::Max]);
            }
            _ => {}
        }
    }
}

/// Makes `block` read `new` where it read `old`.
fn substitute_in_block(block: &mut Block, old: VariableId, new: VariableId) {
    for statement in block {
        let parts = statement.parts_mut();
        for value in parts.values {
            substitute(value, old, new);
        }
        for inner in parts.blocks {
            substitute_in_block(inner, old, new);
        }
    }
}

fn substitute(expression: &mut Expression, old: VariableId, new: VariableId) {
    if expression.op == Op::Variable(old) {
        expression.op = Op::Variable(new);
    }
    for arg in &mut expression.args {
        substitute(arg, old, new);
    }
}
