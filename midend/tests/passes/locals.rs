//! The builder's locals, against the same seeded programs with their variables in memory.

use fastrand::Rng;
use midend::entity::Entity;
use midend::interpret::Scheduler;
use midend::ir::{Builder, FuncId, Hint, IntPredicate, Local, Module, Op, Scope, Type, Value};
use midend::verify::verify_tree;

use crate::judge::{self, Judge};

const SKELETON: &str = "fn main(%a: i32, %b: i32) {\nReturn %a, %b, %a\n}";
const OUTERMOST_VARIABLES: usize = 3;

#[derive(Clone, Copy)]
enum Variable {
    InMemory(Value),
    Local(Local),
}

struct Generator {
    rng: Rng,
    b: Builder,
    uses_locals: bool,
    variables: Vec<Variable>,
    open: Vec<Scope>,
    budget: usize,
}

impl Generator {
    fn declare(&mut self, initial: Value) {
        self.variables.push(if self.uses_locals {
            Variable::Local(self.b.declare_one(Type::I32))
        } else {
            Variable::InMemory(self.b.variable(Type::I32, 1))
        });
        self.set(self.variables.len() - 1, initial);
    }

    fn get(&mut self, variable: usize) -> Value {
        let first = self.b.i32(0);
        match self.variables[variable] {
            Variable::InMemory(array) => self.b.load(Type::I32, array, first),
            Variable::Local(local) => self.b.get(local),
        }
    }

    fn set(&mut self, variable: usize, value: Value) {
        let first = self.b.i32(0);
        match self.variables[variable] {
            Variable::InMemory(array) => self.b.store(array, first, value),
            Variable::Local(local) => self.b.set(local, value),
        }
    }

    fn any_variable(&mut self) -> usize {
        self.rng.usize(..self.variables.len())
    }

    /// Constants and plain copies are common, since they make scopes fold and parameters needless.
    fn value(&mut self) -> Value {
        let variable = self.any_variable();
        match self.rng.u8(..4) {
            0 => self.b.i32(self.rng.u32(..3)),
            1 => self.get(variable),
            _ => {
                let operands = [self.get(variable), self.value()];
                let op = [Op::Add, Op::Xor, Op::Sub][self.rng.usize(..3)];
                self.b.op(op, &operands)
            }
        }
    }

    fn condition(&mut self) -> Value {
        let value = self.value();
        let bit = self.b.op_imm(Op::And, value, 1 << self.rng.u8(..2));
        self.b.op_imm(Op::ICmp(IntPredicate::Ne), bit, 0)
    }

    fn region(&mut self) {
        let outer_variables = self.variables.len();
        for _ in 0..self.rng.usize(..5) {
            self.budget = self.budget.saturating_sub(1);
            self.statement();
        }
        if self.rng.u8(..4) == 0 {
            self.b
                .exit(self.open[self.rng.usize(..self.open.len())], &[]);
        }
        self.variables.truncate(outer_variables);
    }

    fn statement(&mut self) {
        let kinds = if self.budget > 0 { 10 } else { 5 };
        match self.rng.u8(..kinds) {
            0 => {
                let initial = self.value();
                self.declare(initial);
            }
            1..5 => {
                let (variable, value) = (self.any_variable(), self.value());
                self.set(variable, value);
            }
            5 => {
                let block = self.b.begin_block();
                self.contents(block, Self::region);
            }
            6 => self.switch(),
            7 => self.counting_loop(),
            _ => {
                let condition = self.condition();
                let branch = self.b.begin_if(condition, Hint::None);
                self.contents(branch, |this| {
                    this.region();
                    this.b.begin_else();
                    this.region();
                });
            }
        }
    }

    fn switch(&mut self) {
        let value = self.value();
        let selector = self.b.op_imm(Op::And, value, 3);
        let switch = self.b.begin_switch(selector, Hint::None);
        self.contents(switch, |this| {
            for cases in [&[0][..], &[1, 2], &[]] {
                this.b.begin_arm(cases);
                this.region();
            }
        });
    }

    fn counting_loop(&mut self) {
        let zero = self.b.i32(0);
        let (scope, params) = self.b.begin_loop(&[zero], Hint::None);
        self.contents(scope, |this| {
            this.region();
            let is_done = this.b.op_imm(Op::ICmp(IntPredicate::Eq), params.get(0), 2);
            this.b.begin_if(is_done, Hint::None);
            this.b.exit(scope, &[]);
            this.b.end();
            this.region();
            let next = this.b.op_imm(Op::Add, params.get(0), 1);
            this.b.repeat(&[next]);
        });
    }

    /// Fills the scope that has just been opened, and ends it.
    fn contents(&mut self, scope: Scope, fill: impl FnOnce(&mut Self)) {
        self.open.push(scope);
        fill(self);
        self.open.pop();
        self.b.end();
    }
}

fn program(seed: u64, uses_locals: bool) -> Module {
    let mut module = judge::parse(SKELETON);
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        b: Builder::new(module.target, &[Type::I32; 2]),
        uses_locals,
        variables: Vec::new(),
        open: Vec::new(),
        budget: 40,
    };
    for index in 0..OUTERMOST_VARIABLES {
        generator.declare(generator.b.params().get(index % 2));
    }
    while generator.budget > 0 {
        let block = generator.b.begin_block();
        generator.contents(block, Generator::region);
    }
    let results: Vec<_> = (0..OUTERMOST_VARIABLES)
        .map(|variable| generator.get(variable))
        .collect();
    generator.b.ret(&results);
    module.functions[FuncId::new(0)].body = Some(generator.b.finish());
    module
}

#[test]
fn locals_hold_what_memory_would() {
    for seed in 0..1500 {
        let in_memory = program(seed, false);
        let in_locals = program(seed, true);
        let body = in_locals.bodies().next().unwrap();
        assert_eq!(verify_tree(body, &[Type::I32; 3]), Ok(()), "{in_locals}");

        let judge = Judge::new(&in_memory, FuncId::new(0), 6, true);
        assert!(judge.has_trials());
        judge.check(&in_locals, Scheduler::Earliest, || {
            format!("seed {seed}:\n{in_memory}\nis not\n{in_locals}")
        });
    }
}
