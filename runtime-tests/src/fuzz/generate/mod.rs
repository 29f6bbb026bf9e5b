//! Writes a random program from a seed.
//!
//! It aims at programs with one right answer: indices are brought into range, floats are kept
//! small, and a thread writes only to memory that it owns. It need not always hit, since the model
//! names each statement that misses, and those are removed.

mod algebra;
mod conditions;
mod control;
mod declarations;
mod memory;
mod mix;
mod numbers;
mod places;
mod precise;
mod repeats;
mod statements;
mod values;

use super::expression::{Expression, Op};
use super::model::{self, Answer, Undefined};
use super::program::{Function, Program, Statement, Storage, Variable, VariableId};
use super::types::{Struct, Type};
use fastrand::Rng;
use memory::{Memory, Sharing};
use mix::Mix;
use serde::{Deserialize, Serialize};
use statements::Context;
use std::rc::Rc;

/// No wave is smaller.
const FEWEST_LANES: usize = 4;
/// The most that the model can run.
const MOST_THREADS: usize = 128;

/// Where a program is to run.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Target {
    /// `None` if the device chooses.
    pub wave_size: Option<u32>,
    /// Whether it is a driver, and not the interpreter.
    pub is_device: bool,
    /// Whether dxil-spirv may stand before that driver.
    pub is_translated: bool,
}

struct Generator {
    random: Rng,
    target: Target,
    mix: Mix,
    program: Program,
    structs: Vec<Rc<Struct>>,
    statics: Vec<VariableId>,
    /// Variables that never change, and are the same in every thread.
    constants: Vec<VariableId>,
    memories: Vec<Memory>,
    sharing: Sharing,
    /// The bits of earlier integer constants. Rules and ranges turn on constants that are equal or
    /// adjacent.
    earlier_constants: Vec<u64>,
    scope: Scope,
}

/// What belongs to the function that is being written.
#[derive(Default)]
struct Scope {
    function: Function,
    /// The statements that it may still get.
    budget: u32,
    /// The parameters and locals that any statement may read and write, the most recently assigned
    /// last.
    variables: Vec<VariableId>,
    /// One for each depth of loop.
    counters: Vec<VariableId>,
    /// Earlier expressions. Repeating them tempts a compiler to merge ops and to thread jumps.
    earlier: Vec<Expression>,
    /// Pairs of variables that got their values from the same expression at different times.
    relatives: Vec<[VariableId; 2]>,
    /// A variable that the next terminal of an expression is to use.
    focus: Option<VariableId>,
}

/// A well-defined program, and what it gives.
pub fn generate(seed: u64, target: Target) -> (Program, Answer) {
    let mut program = Generator::new(seed, target).program();
    loop {
        match model::run(&program) {
            Ok(answer) => return (program, answer),
            Err(Undefined(statements)) => program.remove(&statements),
        }
    }
}

impl Target {
    pub fn lanes(self) -> usize {
        self.wave_size.map_or(FEWEST_LANES, |size| size as usize)
    }

    /// At 16 lanes lavapipe overruns its stack on some 64-bit arithmetic, whichever compiler wrote
    /// it.
    fn has_64_bit_types(self) -> bool {
        !(self.is_device && self.wave_size == Some(16))
    }

    fn thread_count(self, random: &mut Rng) -> usize {
        let lanes = self.lanes();
        match random.u32(..10) {
            _ if self.wave_size.is_none() => lanes,
            // Threads cost time, so most groups fill only part of a large wave.
            _ if lanes > 16 && random.usize(..lanes) >= 8 => 2 * random.usize(2..=6),
            0 => lanes + 2,
            1..4 => 2 * lanes,
            _ => lanes,
        }
        .min(MOST_THREADS)
    }
}

impl Generator {
    fn new(seed: u64, target: Target) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut mix = Mix::new(&mut random);
        if !target.has_64_bit_types() {
            mix.scalars.retain(|scalar| scalar.bits() < 64);
        }
        let is_all_32_bit = mix.scalars.iter().all(|scalar| scalar.bytes() == 4);
        let program = Program {
            threads: target.thread_count(&mut random),
            wave_size: target.lanes(),
            minor_model: if is_all_32_bit && random.bool() { 0 } else { 6 },
            has_16_bit_types: mix.scalars.iter().any(|scalar| scalar.bits() == 16),
            stores_each_record: random.u32(..4) == 0,
            is_for_device: target.is_device,
            variables: Vec::new(),
            functions: Vec::new(),
        };
        Self {
            random,
            target,
            mix,
            program,
            structs: Vec::new(),
            statics: Vec::new(),
            constants: Vec::new(),
            memories: Vec::new(),
            sharing: Sharing::Owned,
            earlier_constants: Vec::new(),
            scope: Scope::default(),
        }
    }

    fn program(mut self) -> Program {
        self.declare_globals();
        for _ in 0..self.random.usize(0..3) {
            self.helper();
        }
        self.main();
        self.program
    }

    fn helper(&mut self) {
        self.declare_parameters();
        let ty = self.returnable_type();
        self.scope.function.result = Some(self.declare_local(&ty));
        self.declare_locals(1);
        self.scope.function.body = self.body(8, Context::HELPER);
        self.finish_function();
    }

    fn main(&mut self) {
        let mut body = vec![self.take_own_slot()];
        let count = self.random.usize(2..6);
        self.declare_locals(count);
        // Otherwise the compiler would fold most of the program away.
        for variable in self.scope.variables.clone() {
            let place = self.part(self.variable(variable), 0);
            let input = self.varying();
            let value = self.adapt(input, &place.ty);
            body.push(Statement::assign(place, value));
        }
        body.extend(self.body(20, Context::MAIN));
        for variable in [self.scope.variables.clone(), self.statics.clone()].concat() {
            // What is never read again leaves dead stores.
            if self.chance(85) {
                body.push(Statement::Record(self.variable(variable)));
            }
        }
        body.extend(self.owned_groupshared().into_iter().map(Statement::Record));
        body.push(Statement::Record(self.active_lanes()));
        self.scope.function.body = body;
        self.finish_function();
    }

    fn finish_function(&mut self) {
        self.program
            .functions
            .push(std::mem::take(&mut self.scope).function);
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn add_variable(
        &mut self,
        prefix: &str,
        ty: Type,
        storage: Storage,
        initial: Vec<u64>,
    ) -> VariableId {
        let id = self.program.variables.len();
        self.program.variables.push(Variable {
            name: format!("{prefix}{id}"),
            ty,
            storage,
            initial,
        });
        id
    }

    fn variable(&self, id: VariableId) -> Expression {
        Op::Variable(id).of(self.program.variables[id].ty.clone(), [])
    }
}
