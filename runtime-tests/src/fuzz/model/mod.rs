//! Works out what a program must give, straight from the language's rules and with no help from a
//! compiler.
//!
//! Threads part at a branch and meet where its statement ends, at the next `case` label, at the end
//! of an iteration, and after a call. The model is also the judge of whether a program has one
//! right answer: it notes each statement that races, rounds or does anything else that the language
//! leaves open.

mod evaluate;
mod memory;
mod number;
mod races;
mod threads;
mod wave;

use super::expression::{Binary, Expression, Op};
use super::features::Features;
use super::program::*;
use super::types::UINT;
use memory::Store;
use number::Number;
use std::mem::{replace, take};
use threads::{Mask, Values, first_threads, those, threads, waves};

/// For all loops together. It keeps programs quick, and ends a loop that a reducer's edit made
/// endless.
const MAX_ITERATIONS: u32 = 200;

/// What a well-defined program gives.
pub struct Answer {
    /// Each thread's output.
    pub outputs: Vec<u32>,
    /// For each variable, the bits of its scalars at the end.
    pub contents: Vec<Vec<u64>>,
    pub features: Features,
}

/// The statements that leave a program without one right answer.
pub struct Undefined(pub Vec<Statement>);

struct Model<'a> {
    program: &'a Program,
    /// One for each variable. Nothing recurses, so a local needs only one.
    stores: Vec<Store>,
    outputs: Vec<u32>,
    features: Features,
    iterations: u32,
    current: Option<&'a Statement>,
    undefined: Vec<&'a Statement>,
    frame: Frame,
}

#[derive(Default)]
struct Frame {
    result: Option<VariableId>,
    /// The threads that wait after the innermost loop or switch.
    broken: Mask,
    /// The threads that wait at the end of the innermost iteration.
    continued: Mask,
}

pub fn run(program: &Program) -> Result<Answer, Undefined> {
    let mut model = Model {
        program,
        stores: program
            .variables
            .iter()
            .map(|variable| Store::new(variable, program.threads))
            .collect(),
        outputs: vec![0; program.threads],
        features: Features::empty(),
        iterations: 0,
        current: None,
        undefined: Vec::new(),
        frame: Frame::default(),
    };
    let everyone = first_threads(program.threads);
    let indices = model.tabulate(&UINT, everyone, |thread, _| {
        Some(Number::given(thread as u64))
    });
    model.write(&model.variable(THREAD), &indices, everyone);
    model.function(
        program.functions.last().expect("a program has a `main`"),
        everyone,
    );
    if !model.undefined.is_empty() {
        return Err(Undefined(model.undefined.into_iter().cloned().collect()));
    }
    let contents = model.stores.iter().map(Store::bits).collect();
    Ok(Answer {
        outputs: model.outputs,
        contents,
        features: model.features,
    })
}

impl<'a> Model<'a> {
    /// Notes that the current statement has no one result. The run goes on, to find the other such
    /// statements.
    fn blame(&mut self) {
        let statement = self.current.expect("only statements can be undefined");
        if !self
            .undefined
            .iter()
            .any(|&known| std::ptr::eq(known, statement))
        {
            self.undefined.push(statement);
        }
    }

    fn variable(&self, variable: VariableId) -> Expression {
        Op::Variable(variable).of(self.program.variables[variable].ty.clone(), [])
    }

    fn function(&mut self, function: &'a Function, mask: Mask) {
        for &local in &function.locals {
            self.stores[local] = Store::new(&self.program.variables[local], self.program.threads);
        }
        let caller = replace(
            &mut self.frame,
            Frame {
                result: function.result,
                ..Frame::default()
            },
        );
        self.block(&function.body, mask);
        self.frame = caller;
    }

    /// Gives the threads that reach the block's end.
    fn block(&mut self, block: &'a Block, mut mask: Mask) -> Mask {
        let outer = self.current;
        for statement in block {
            if mask == 0 {
                break;
            }
            self.current = Some(statement);
            mask = self.statement(statement, mask);
        }
        self.current = outer;
        mask
    }

    fn statement(&mut self, statement: &'a Statement, mask: Mask) -> Mask {
        match statement {
            Statement::Assign { place, op, value } => self.assign(place, *op, value, mask),
            Statement::Record(value) => self.record(value, mask),
            Statement::Call {
                helper,
                args,
                result,
            } => self.call(*helper, args, *result, mask),
            Statement::Atomic(atomic) => self.atomic(atomic, mask),
            Statement::Barrier(barrier) => self.barrier(*barrier, mask),
            Statement::If {
                condition,
                then,
                otherwise,
                ..
            } => {
                let taken = self.evaluate(condition, mask).true_in(mask);
                let is_uniform = taken == 0 || taken == mask;
                self.features |= if is_uniform {
                    Features::UNIFORM_BRANCHES
                } else {
                    Features::DIVERGENT_BRANCHES
                };
                return self.block(then, taken) | self.block(otherwise, mask & !taken);
            }
            Statement::Switch { selector, cases } => return self.switch(selector, cases, mask),
            Statement::Loop(repetition) => return self.repeat(repetition, mask),
            Statement::Break => self.frame.broken |= mask,
            Statement::Continue => self.frame.continued |= mask,
            Statement::Return(value) => {
                self.features |= Features::EARLY_RETURNS;
                if let Some((value, result)) = value.as_ref().zip(self.frame.result) {
                    self.assign(&self.variable(result), None, value, mask);
                }
            }
        }
        if statement.is_jump() { 0 } else { mask }
    }

    fn assign(&mut self, place: &Expression, op: Option<Binary>, value: &Expression, mask: Mask) {
        let mut values = self.evaluate(value, mask);
        if let Some(op) = op {
            let old = self.evaluate(place, mask);
            values = self.tabulate(&place.ty, mask, |thread, at| {
                number::binary(
                    op,
                    place.ty.scalar(),
                    old.get(thread, at),
                    values.get(thread, at),
                )
            });
        }
        self.write(place, &values, mask);
    }

    fn record(&mut self, value: &Expression, mask: Mask) {
        let values = self.evaluate(value, mask);
        for (component, scalar) in value.ty.scalars().into_iter().enumerate() {
            for thread in threads(mask) {
                for word in number::recorded_words(scalar, values.get(thread, component)) {
                    self.outputs[thread] = self.outputs[thread]
                        .wrapping_mul(RECORD_FACTOR)
                        .wrapping_add(word);
                }
            }
        }
    }

    fn call(&mut self, helper: usize, args: &[Argument], result: VariableId, mask: Mask) {
        self.features |= Features::CALLS;
        let function = &self.program.functions[helper];
        let mut copied_out = Vec::new();
        for (arg, &parameter) in args.iter().zip(&function.parameters) {
            let (Argument::Value(passed) | Argument::Lvalue(passed)) = arg;
            let is_out =
                self.program.variables[parameter].storage == Storage::Parameter(Direction::Out);
            // A helper begins by clearing its `out` parameters.
            let values = if is_out {
                Values::new(self.program.threads, passed.ty.width())
            } else {
                self.evaluate(passed, mask)
            };
            self.write(&self.variable(parameter), &values, mask);
            if let Argument::Lvalue(place) = arg {
                self.features |= if is_out {
                    Features::OUT_PARAMETERS
                } else {
                    Features::INOUT_PARAMETERS
                };
                copied_out.push((parameter, self.locate(place, mask)));
            }
        }
        self.function(function, mask);
        for (parameter, location) in copied_out {
            let values = self.evaluate(&self.variable(parameter), mask);
            self.write_at(&location, &values, mask);
        }
        let returned = self.variable(function.result.expect("a helper has a result"));
        self.assign(&self.variable(result), None, &returned, mask);
    }

    fn switch(&mut self, selector: &Expression, cases: &'a [Case], mask: Mask) -> Mask {
        let selector = self.evaluate(selector, mask);
        let has_case = |label| cases.iter().any(|case| case.label == label);
        let label_of = |thread| Some(selector.word(thread)).filter(|&value| has_case(Some(value)));
        let outer = take(&mut self.frame.broken);
        let mut fallen = 0;
        for case in cases {
            if fallen != 0 {
                self.features |= Features::FALL_THROUGH;
            }
            fallen = self.block(
                &case.body,
                fallen | those(mask, |thread| label_of(thread) == case.label),
            );
        }
        let unmatched = those(mask, |thread| !has_case(label_of(thread)));
        fallen | unmatched | replace(&mut self.frame.broken, outer)
    }

    fn repeat(&mut self, repetition: &'a Loop, mut mask: Mask) -> Mask {
        self.features |= Features::LOOPS;
        let Loop {
            form, bound, body, ..
        } = repetition;
        let counter = self.variable(repetition.counter);
        let is_waterfall = matches!(form, LoopForm::Waterfall { .. });
        let outer_broken = take(&mut self.frame.broken);
        let outer_continued = take(&mut self.frame.continued);
        let zero = Expression::uint(0);
        self.assign(
            &counter,
            None,
            if is_waterfall { bound } else { &zero },
            mask,
        );
        let mut is_tested = *form != LoopForm::DoWhile;
        while mask != 0 {
            self.iterations += 1;
            if self.iterations > MAX_ITERATIONS {
                self.blame();
                break;
            }
            let counts = self.evaluate(&counter, mask);
            if is_waterfall {
                let like_first = |wave: Mask| {
                    those(wave, |thread| {
                        counts.word(thread) == counts.word(wave.trailing_zeros() as usize)
                    })
                };
                let chosen = waves(mask, self.program.wave_size).map(like_first).sum();
                self.frame.broken |= self.block(body, chosen);
                mask = mask & !chosen | take(&mut self.frame.continued);
                continue;
            }
            if replace(&mut is_tested, true) {
                let bounds = self.evaluate(bound, mask);
                let done = those(mask, |thread| counts.word(thread) >= bounds.word(thread));
                self.frame.broken |= match form {
                    LoopForm::Forever { last } => self.block(last, done),
                    _ => done,
                };
                mask &= !done;
            }
            mask = self.block(body, mask) | take(&mut self.frame.continued);
            self.assign(&counter, Some(Binary::Add), &Expression::uint(1), mask);
        }
        self.frame.continued = outer_continued;
        replace(&mut self.frame.broken, outer_broken)
    }
}
