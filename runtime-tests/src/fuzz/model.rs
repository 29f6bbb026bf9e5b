//! Works out what a program must give, straight from the language's rules and with no help from a compiler.
//!
//! Lanes part at a branch and meet where its statement ends, at the next `case` label, at the end of an
//! iteration, and after a call.

use super::program::*;
use std::mem::{replace, take};

/// A set of lanes.
type Mask = u128;
/// One value a lane. Those of inactive lanes mean nothing.
type Values = Vec<u32>;

/// More than any generated program needs. A reducer's edit can make a loop endless.
const MAX_ITERATIONS: u32 = 1_000_000;

struct Model<'a> {
    program: &'a Program,
    outputs: Values,
    iterations: u32,
    frame: Frame,
}

#[derive(Default)]
struct Frame {
    variables: Vec<Values>,
    array: Vec<[u32; ARRAY_LENGTH as usize]>,
    result: Values,
    /// The lanes that wait after the innermost loop or switch, and at the end of the innermost iteration.
    broken: Mask,
    continued: Mask,
}

/// Each lane's output, unless the program does not end.
pub fn outputs(program: &Program) -> Option<Values> {
    let zeros = vec![0; program.inputs.len()];
    let mut model = Model { program, outputs: zeros.clone(), iterations: 0, frame: Frame::default() };
    model.call(
        program.functions.len() - 1,
        [zeros.clone(), zeros],
        Mask::MAX >> (128 - program.inputs.len()),
    );
    (model.iterations < MAX_ITERATIONS).then_some(model.outputs)
}

fn lanes(mask: Mask) -> impl Iterator<Item = usize> + Clone {
    (0..128 - mask.leading_zeros() as usize).filter(move |lane| mask >> lane & 1 != 0)
}

fn those(mask: Mask, test: impl Fn(usize) -> bool) -> Mask {
    lanes(mask).filter(|&lane| test(lane)).fold(0, |chosen, lane| chosen | 1 << lane)
}

fn assign(target: &mut Values, values: &Values, mask: Mask) {
    lanes(mask).for_each(|lane| target[lane] = values[lane]);
}

impl Model<'_> {
    fn call(&mut self, function: usize, args: [Values; 2], mask: Mask) -> Frame {
        let zeros = vec![0; self.outputs.len()];
        let mut variables = Vec::from(args);
        variables.resize(FREE_VARIABLES + COUNTERS, zeros.clone());
        let frame = Frame { variables, array: vec![[0; _]; zeros.len()], result: zeros, ..Frame::default() };
        let caller = replace(&mut self.frame, frame);
        let at_end = self.block(&self.program.functions[function], mask);
        assign(&mut self.frame.result, &self.frame.variables[0], at_end);
        replace(&mut self.frame, caller)
    }

    /// Gives the lanes that reach the block's end.
    fn block(&mut self, block: &Block, mask: Mask) -> Mask {
        block.iter().fold(mask, |mask, statement| if mask == 0 { 0 } else { self.statement(statement, mask) })
    }

    fn statement(&mut self, statement: &Statement, mask: Mask) -> Mask {
        let Statement { kind, expressions, blocks, .. } = statement;
        if matches!(kind, Kind::For(_) | Kind::DoWhile(_) | Kind::Forever(_) | Kind::Waterfall { .. }) {
            return self.repetition(statement, mask);
        }
        let values: Vec<_> = expressions.iter().map(|expression| self.evaluate(expression, mask)).collect();
        match *kind {
            Kind::Assign(variable) => assign(&mut self.frame.variables[variable], &values[0], mask),
            Kind::SetElement => lanes(mask).for_each(|lane| {
                self.frame.array[lane][(values[0][lane] % ARRAY_LENGTH) as usize] = values[1][lane]
            }),
            Kind::Record => lanes(mask).for_each(|lane| {
                self.outputs[lane] =
                    self.outputs[lane].wrapping_mul(RECORD_FACTOR).wrapping_add(values[0][lane]);
            }),
            Kind::Call { helper, result, shared } => {
                let callee =
                    self.call(helper, [values[0].clone(), self.frame.variables[shared].clone()], mask);
                assign(&mut self.frame.variables[shared], &callee.variables[1], mask);
                assign(&mut self.frame.variables[result], &callee.result, mask);
            }
            Kind::If => {
                let taken = those(mask, |lane| values[0][lane] != 0);
                return self.block(&blocks[0], taken) | self.block(&blocks[1], mask & !taken);
            }
            Kind::Switch(ref labels) => {
                let outer = take(&mut self.frame.broken);
                let label_of =
                    |lane: usize| Some(values[0][lane]).filter(|&value| labels.contains(&Some(value)));
                let cases = labels.iter().zip(blocks);
                let at_end = cases.fold(0, |fallen, (&label, block)| {
                    self.block(block, fallen | those(mask, |lane| label_of(lane) == label))
                });
                return at_end
                    | those(mask, |lane| !labels.contains(&label_of(lane)))
                    | replace(&mut self.frame.broken, outer);
            }
            Kind::Break => self.frame.broken |= mask,
            Kind::Continue => self.frame.continued |= mask,
            _ => assign(&mut self.frame.result, &values[0], mask),
        }
        if matches!(kind, Kind::Break | Kind::Continue | Kind::Return) { 0 } else { mask }
    }

    fn repetition(
        &mut self,
        Statement { kind, expressions, blocks, .. }: &Statement,
        mut mask: Mask,
    ) -> Mask {
        let outer = (take(&mut self.frame.broken), take(&mut self.frame.continued));
        let (Kind::For(counter)
        | Kind::DoWhile(counter)
        | Kind::Forever(counter)
        | Kind::Waterfall { counter, .. }) = *kind
        else {
            unreachable!("only loops repeat")
        };
        let is_waterfall = matches!(kind, Kind::Waterfall { .. });
        let start =
            self.evaluate(&if is_waterfall { expressions[0].clone() } else { Op::Constant(0).of([]) }, mask);
        assign(&mut self.frame.variables[counter], &start, mask);
        let mut is_first = true;
        while mask != 0 && self.iterations < MAX_ITERATIONS {
            self.iterations += 1;
            let is_tested = !(take(&mut is_first) && matches!(kind, Kind::DoWhile(_)));
            if is_waterfall {
                let chosen = those(mask, |lane| start[lane] == start[mask.trailing_zeros() as usize]);
                self.frame.broken |= self.block(&blocks[0], chosen);
                mask = mask & !chosen | take(&mut self.frame.continued);
                continue;
            }
            if is_tested {
                let bound = self.evaluate(&expressions[0], mask);
                let done = those(mask, |lane| self.frame.variables[counter][lane] >= bound[lane]);
                self.frame.broken |= blocks.get(1).map_or(done, |last| self.block(last, done));
                mask &= !done;
            }
            mask = self.block(&blocks[0], mask) | take(&mut self.frame.continued);
            lanes(mask).for_each(|lane| self.frame.variables[counter][lane] += 1);
        }
        self.frame.continued = outer.1;
        replace(&mut self.frame.broken, outer.0)
    }

    fn evaluate(&self, Expression { op, args }: &Expression, mask: Mask) -> Values {
        let none = Values::new;
        let a = args.first().map_or_else(none, |first| self.evaluate(first, mask));
        let set = if a.is_empty() { 0 } else { those(mask, |lane| a[lane] != 0) };
        // `&&`, `||` and `?:` run an operand only for the lanes that need it.
        let b_mask = match op {
            Op::And | Op::Select => set,
            Op::Or => mask & !set,
            _ => mask,
        };
        let b = args.get(1).map_or_else(none, |second| self.evaluate(second, b_mask));
        let c = args.get(2).map_or_else(none, |third| self.evaluate(third, mask & !set));
        let (active, first) = (lanes(mask).map(|lane| a[lane]), mask.trailing_zeros() as usize);
        let value = |lane: usize| match *op {
            Op::Constant(value) => value,
            Op::Variable(variable) => self.frame.variables[variable][lane],
            Op::Lane => lane as u32,
            Op::Input => self.program.inputs[lane],
            Op::UniformInput => self.program.inputs[0],
            Op::Element => self.frame.array[lane][(a[lane] % ARRAY_LENGTH) as usize],
            Op::Add => a[lane].wrapping_add(b[lane]),
            Op::Subtract => a[lane].wrapping_sub(b[lane]),
            Op::Multiply => a[lane].wrapping_mul(b[lane]),
            Op::BitAnd => a[lane] & b[lane],
            Op::BitXor => a[lane] ^ b[lane],
            Op::Min => a[lane].min(b[lane]),
            Op::ShiftRight(count) => a[lane] >> count,
            Op::Remainder(divisor) => a[lane] % divisor,
            Op::Select => {
                if a[lane] != 0 {
                    b[lane]
                } else {
                    c[lane]
                }
            }
            Op::Less => (a[lane] < b[lane]).into(),
            Op::Equal => (a[lane] == b[lane]).into(),
            Op::Not => (a[lane] == 0).into(),
            Op::And => (a[lane] != 0 && b[lane] != 0).into(),
            Op::Or => (a[lane] != 0 || b[lane] != 0).into(),
            Op::Ballot => (0..4).fold(0, |sum: u32, word| sum.wrapping_add((set >> (32 * word)) as u32)),
            Op::CountBits => set.count_ones(),
            Op::Sum => active.clone().fold(0, u32::wrapping_add),
            Op::BitOr => active.clone().fold(0, |bits, value| bits | value),
            Op::Max => active.clone().fold(0, u32::max),
            Op::PrefixSum => lanes(mask & ((1 << lane) - 1)).map(|lane| a[lane]).fold(0, u32::wrapping_add),
            Op::ReadFirst => a[first],
            Op::IsFirst => (lane == first).into(),
            Op::Any => (set != 0).into(),
            Op::All => (set == mask).into(),
            Op::AllEqual => active.clone().all(|value| value == a[first]).into(),
        };
        (0..self.outputs.len()).map(|lane| if mask >> lane & 1 != 0 { value(lane) } else { 0 }).collect()
    }
}
