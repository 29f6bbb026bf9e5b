//! Writes a random program from a seed.

use super::program::*;
use fastrand::Rng;

const MAX_NESTING: u32 = 5;

/// What a statement may do where it stands.
#[derive(Clone, Copy, Default)]
struct Context {
    nesting: u32,
    loops: usize,
    can_break: bool,
    can_continue: bool,
}

struct Generator {
    random: Rng,
    /// The helpers written so far.
    helpers: usize,
    /// The statements that the current function may still get.
    budget: u32,
    /// Earlier expressions. Repeating them tempts a compiler to merge ops and to thread jumps.
    values: Vec<Expression>,
    conditions: Vec<Expression>,
}

pub fn generate(seed: u64, lanes: u32) -> Program {
    let mut random = Rng::with_seed(seed);
    let inputs = (0..lanes).map(|_| random.u32(0..256)).collect();
    let helpers = random.usize(0..3);
    let mut generator =
        Generator { random, helpers: 0, budget: 0, values: Vec::new(), conditions: Vec::new() };
    let mut functions: Vec<Block> = (0..helpers).map(|_| generator.function(10)).collect();
    let mut main = generator.function(28);
    main.extend((0..FREE_VARIABLES).map(|variable| Kind::Record.of([Op::Variable(variable).of([])], [])));
    main.push(Kind::Record.of([ballot()], []));
    functions.push(main);
    Program { functions, inputs }
}

fn ballot() -> Expression {
    Op::Ballot.of([Op::Constant(1).of([])])
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn function(&mut self, most_statements: u32) -> Block {
        self.budget = self.random.u32(3..=most_statements);
        let mut body = Vec::new();
        while self.budget > 0 {
            body.push(self.statement(Context::default()));
        }
        self.helpers += 1;
        body
    }

    fn block(&mut self, context: Context) -> Block {
        let context = Context { nesting: context.nesting + 1, ..context };
        let length = self.pick(&[0, 1, 1, 1, 2, 2, 3]);
        (0..length).map(|_| self.statement(context)).collect()
    }

    /// A block that may end in a jump.
    fn arm(&mut self, context: Context) -> Block {
        let mut block = self.block(context);
        match self.random.u32(0..10) {
            0 | 1 if context.can_break => block.push(Kind::Break.of([], [])),
            2 | 3 if context.can_continue => block.push(Kind::Continue.of([], [])),
            4 if context.nesting > 0 || self.random.bool() => {
                block.push(Kind::Return.of([self.value(1)], []))
            }
            _ => {}
        }
        block
    }

    fn statement(&mut self, context: Context) -> Statement {
        let can_nest = self.budget > 0 && context.nesting < MAX_NESTING;
        self.budget = self.budget.saturating_sub(1);
        let variable = self.random.usize(..FREE_VARIABLES);
        match self.random.u32(0..if can_nest { 24 } else { 11 }) {
            0..3 => Kind::Record.of([if self.random.bool() { ballot() } else { self.value(2) }], []),
            3 => Kind::SetElement.of([self.value(1), self.value(2)], []),
            4 | 5 if self.helpers > 0 => {
                let (helper, shared) =
                    (self.random.usize(..self.helpers), self.random.usize(..FREE_VARIABLES));
                Kind::Call { helper, result: variable, shared }.of([self.value(1)], [])
            }
            4..8 => Kind::Assign(variable)
                .of([Op::Add.of([Op::Variable(variable).of([]), self.wave_value(1)])], []),
            8..11 => Kind::Assign(variable).of([self.value(2)], []),
            11..13 => self.switch(context),
            13..17 if context.loops < COUNTERS => self.repetition(context),
            _ => {
                let condition = self.condition(2);
                let then = self.arm(context);
                let otherwise = match self.random.u32(0..8) {
                    0 => then.iter().take(1).cloned().chain(self.arm(context)).collect(),
                    1..4 => self.arm(context),
                    _ => Vec::new(),
                };
                let hint = self.pick(&["", "", "", "", "[branch] ", "[flatten] "]);
                Statement { hint, ..Kind::If.of([condition], [then, otherwise]) }
            }
        }
    }

    fn switch(&mut self, context: Context) -> Statement {
        let selector = Op::Remainder(5).of([self.varying()]);
        let mut labels = vec![Some(0), Some(1), Some(2), Some(3), None];
        self.random.shuffle(&mut labels);
        labels.truncate(self.random.usize(1..=5));
        let case = |_| {
            let mut block = self.arm(Context { can_break: true, ..context });
            let falls_through = block
                .last()
                .is_none_or(|last| !matches!(last.kind, Kind::Break | Kind::Continue | Kind::Return));
            block.extend((falls_through && self.random.bool()).then(|| Kind::Break.of([], [])));
            block
        };
        let blocks: Vec<_> = labels.iter().map(case).collect();
        Kind::Switch(labels).of([selector], blocks)
    }

    fn repetition(&mut self, outer: Context) -> Statement {
        let counter = FREE_VARIABLES + outer.loops;
        let context = Context { loops: outer.loops + 1, can_break: true, can_continue: true, ..outer };
        let without_continue = Context { can_continue: false, ..context };
        let bound =
            Op::Remainder(4).of([if self.random.u32(0..4) == 0 { self.value(1) } else { self.varying() }]);
        let hint = self.pick(&["", "", "[loop] "]);
        let statement = match self.random.u32(0..8) {
            0 | 1 => {
                let bound = Op::Constant(self.random.u32(1..4)).of([]);
                let hint = self.pick(&["", "[loop] ", "[unroll] "]);
                return Statement { hint, ..Kind::For(counter).of([bound], [self.block(context)]) };
            }
            2 | 3 => Kind::For(counter).of([bound], [self.block(context)]),
            4 => Kind::DoWhile(counter).of([bound], [self.arm(context)]),
            5 | 6 => Kind::Forever(counter).of([bound], [self.block(context), self.arm(without_continue)]),
            _ => Kind::Waterfall { counter, has_flag: self.random.bool() }
                .of([bound], [self.arm(without_continue)]),
        };
        Statement { hint, ..statement }
    }

    /// A value on which lanes are likely to differ.
    fn varying(&mut self) -> Expression {
        let input = Op::ShiftRight(self.random.u32(0..6)).of([Op::Input.of([])]);
        match self.random.u32(0..8) {
            0 => Op::Lane.of([]),
            1 => Op::UniformInput.of([]),
            2..5 => Op::Add.of([input, self.variable()]),
            _ => input,
        }
    }

    fn variable(&mut self) -> Expression {
        Op::Variable(self.random.usize(..FREE_VARIABLES + COUNTERS)).of([])
    }

    fn wave_value(&mut self, depth: u32) -> Expression {
        match self.random.u32(0..8) {
            0..3 => ballot(),
            3 => self.pick(&[Op::Ballot, Op::CountBits]).of([self.condition(depth)]),
            _ => self
                .pick(&[Op::Sum, Op::BitOr, Op::Max, Op::PrefixSum, Op::ReadFirst])
                .of([self.value(depth)]),
        }
    }

    fn value(&mut self, depth: u32) -> Expression {
        let inner = depth.saturating_sub(1);
        let value = match self.random.u32(0..if depth == 0 { 5 } else { 15 }) {
            0 => return Op::Constant(self.pick(&[0, 1, 2, 3, 7, 255])).of([]),
            1 => return self.varying(),
            2..5 => return self.variable(),
            5 | 6 if !self.values.is_empty() => {
                return self.values[self.random.usize(..self.values.len())].clone();
            }
            5..9 => self.wave_value(inner),
            9 => Op::Element.of([self.value(inner)]),
            10 => Op::Select.of([self.condition(inner), self.value(inner), self.value(inner)]),
            11 => self.condition(inner),
            _ => {
                let op = self.pick(&[Op::Add, Op::Subtract, Op::Multiply, Op::BitAnd, Op::BitXor, Op::Min]);
                op.of([self.value(inner), self.value(inner)])
            }
        };
        self.values.push(value.clone());
        value
    }

    fn condition(&mut self, depth: u32) -> Expression {
        let inner = depth.saturating_sub(1);
        let condition = match self.random.u32(0..if depth == 0 { 10 } else { 16 }) {
            0..3 if !self.conditions.is_empty() => {
                return self.conditions[self.random.usize(..self.conditions.len())].clone();
            }
            0..7 => Op::Equal
                .of([Op::Remainder(self.random.u32(2..4)).of([self.varying()]), Op::Constant(0).of([])]),
            7 => Op::IsFirst.of([]),
            8 | 9 => self.pick(&[Op::Less, Op::Equal]).of([self.variable(), self.value(inner)]),
            10 | 11 => Op::Not.of([self.condition(inner)]),
            12 | 13 => self.pick(&[Op::And, Op::Or]).of([self.condition(inner), self.condition(inner)]),
            14 => self.pick(&[Op::Any, Op::All]).of([self.condition(inner)]),
            _ => Op::AllEqual.of([self.value(inner)]),
        };
        self.conditions.push(condition.clone());
        condition
    }
}
