//! The state of one thread group, and the instructions that both forms share.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::memory::Memory;
use super::resources::{Resources, View};
use super::{AnyBody, Behaviour, Body, Call, Execution, Options};
use crate::diagnostic::{Diagnostic, Warning};
use crate::entity::{Entity, Table};
use crate::interface::Interface;
use crate::ir::{
    Const, Convergence, Def, Dfg, FuncId, Inst, InstData, Module, Op, OpClass, Operand, Type,
    TypeRule, Value, evaluate,
};
use crate::source::Span;

const MAX_CALL_DEPTH: u32 = 256;

/// A thread's number in its group. Lists of lanes are in ascending order.
pub type Lane = u16;
pub type Operands = SmallVec<[Const; 16]>;
pub type Args<'a> = crate::ir::Named<'a, Const>;
pub type Results = SmallVec<[u64; 8]>;
pub type Step<T = ()> = Result<T, Diagnostic>;

/// The values of one call, for every lane.
pub struct Frame<'a> {
    pub dfg: &'a Dfg,
    lane_count: usize,
    bits: Vec<u64>,
    returned: Vec<Vec<u64>>,
    /// Which values are used. `None` if that is of no interest, or the body is a tree.
    used: Option<Table<Value, bool>>,
}

impl Frame<'_> {
    pub fn get(&self, value: Value, lane: Lane) -> u64 {
        match self.dfg.def(value) {
            Def::Result(_) | Def::Param => {
                self.bits[value.index() * self.lane_count + usize::from(lane)]
            }
            Def::Const(bits) => bits,
            Def::Global(global) => Memory::address_of(global.index()),
            Def::Undef | Def::Absent => 0,
        }
    }

    /// A bit for each result of `inst` that is used, among the first four.
    fn used_results(&self, inst: Inst) -> u8 {
        let is_used = |result| self.used.as_ref().is_none_or(|used| used[result]);
        let results = self.dfg[inst].results.iter().take(4);
        results.rfold(0, |mask, result| mask << 1 | u8::from(is_used(result)))
    }

    pub fn operands(&self, inst: Inst, lane: Lane) -> Operands {
        let operand = |&value| Const {
            ty: self.dfg.ty(value),
            bits: self.get(value, lane),
        };
        self.dfg.args(inst).iter().map(operand).collect()
    }

    /// Sets as many of `values` as there are `bits`, cutting numbers to their width.
    pub fn set(&mut self, values: impl Iterator<Item = Value>, lane: Lane, bits: &[u64]) {
        for (value, &bits) in values.zip(bits) {
            let ty = self.dfg.ty(value);
            let mask = if ty.bits() == 0 { u64::MAX } else { ty.mask() };
            self.bits[value.index() * self.lane_count + usize::from(lane)] = bits & mask;
        }
    }

    /// Assigns `from` to `to` all at once, as a jump does.
    pub fn pass(
        &mut self,
        from: &[Value],
        to: impl Iterator<Item = Value> + Clone,
        lanes: &[Lane],
    ) {
        for &lane in lanes {
            let bits: Results = from.iter().map(|&value| self.get(value, lane)).collect();
            self.set(to.clone(), lane, &bits);
        }
    }

    pub fn ret(&mut self, values: &[Value], lanes: &[Lane]) {
        for &lane in lanes {
            self.returned[usize::from(lane)] =
                values.iter().map(|&value| self.get(value, lane)).collect();
        }
    }
}

pub struct Machine<'a> {
    pub interface: &'a Interface,
    functions: Table<FuncId, (&'a str, Option<AnyBody<'a>>)>,
    pub options: Options,
    pub resources: &'a mut Resources,
    /// A handle is an index here.
    pub views: Vec<View>,
    pub memory: Memory<'a>,
    pub execution: Execution,
    hazard_spans: FxHashSet<Span>,
    threads: [u32; 3],
    /// Whether each run of four lanes is a square of threads, not a row.
    has_square_quads: bool,
    pub group: [u32; 3],
    steps: u64,
    call_depth: u32,
}

impl<'a> Machine<'a> {
    pub fn new<B: Body>(
        module: &'a Module<B>,
        threads: [u32; 3],
        resources: &'a mut Resources,
        options: Options,
    ) -> Self {
        let needs_quads = |op: Op| {
            op.info().convergence == Convergence::Derivative || op.info().class == OpClass::Quad
        };
        let uses_quads = module.bodies().any(|body| match body.form() {
            AnyBody::Tree(tree) => tree.has_op(needs_quads),
            AnyBody::Flat(cfg) => cfg.all_insts().any(|inst| needs_quads(cfg.dfg[inst].op)),
        });
        Self {
            interface: &module.interface,
            functions: module
                .functions
                .values()
                .map(|f| (&*f.name, f.body.as_ref().map(Body::form)))
                .collect(),
            options,
            resources,
            views: Vec::new(),
            memory: Memory::new(&module.globals, threads.iter().product::<u32>() as usize),
            execution: Execution::default(),
            hazard_spans: FxHashSet::default(),
            threads,
            has_square_quads: uses_quads
                && threads[0].is_multiple_of(2)
                && threads[1].is_multiple_of(2),
            group: [0; 3],
            steps: 0,
            call_depth: 0,
        }
    }

    pub fn lane_count(&self) -> usize {
        self.threads.iter().product::<u32>() as usize
    }

    pub fn run_group(
        &mut self,
        function: FuncId,
        group: [u32; 3],
        args: &[Vec<u64>],
    ) -> Step<Vec<Vec<u64>>> {
        self.group = group;
        self.steps = 0;
        self.memory.reset();
        if self.options.watch {
            let lanes = self.lane_count();
            self.execution
                .watch
                .start_group(group, lanes, self.options.wave_size);
        }
        self.execution.lanes = vec![Behaviour::default(); self.lane_count()];
        let (name, body) = self.functions[function];
        let body =
            body.ok_or_else(|| Diagnostic::error(Span::NONE, format!("`{name}` has no body")))?;
        let lanes: Vec<Lane> = (0..self.lane_count() as Lane).collect();
        self.run_body(body, &lanes, args)
    }

    /// Takes one list of arguments for each of `lanes`, and gives one list of results for every
    /// lane.
    fn run_body(
        &mut self,
        body: AnyBody<'a>,
        lanes: &[Lane],
        args: &[Vec<u64>],
    ) -> Step<Vec<Vec<u64>>> {
        let (dfg, params) = match body {
            AnyBody::Tree(tree) => (&tree.dfg, tree.params),
            AnyBody::Flat(cfg) => (&cfg.dfg, cfg.params),
        };
        let lane_count = self.lane_count();
        let bits = vec![0; dfg.value_count() * lane_count];
        let returned = vec![Vec::new(); lane_count];
        let mut frame = Frame {
            dfg,
            lane_count,
            bits,
            returned,
            used: match body {
                AnyBody::Flat(cfg) if self.options.watch => Some(cfg.used_values()),
                _ => None,
            },
        };
        for (&lane, args) in lanes.iter().zip(args) {
            frame.set(params.iter(), lane, args);
        }
        self.memory.enter_call();
        match body {
            AnyBody::Tree(tree) => self.run_tree(tree, &mut frame, lanes)?,
            AnyBody::Flat(cfg) => self.run_cfg(cfg, &mut frame, lanes)?,
        }
        self.memory.leave_call();
        Ok(frame.returned)
    }

    /// Counts one instruction of each of `lanes` against the step limit.
    pub fn spend(&mut self, lanes: &[Lane], span: Span) -> Step {
        self.steps += lanes.len() as u64;
        let limit = self.options.step_limit;
        if self.steps > limit {
            return Err(Diagnostic::error(
                span,
                format!("a thread group ran past the limit of {limit} steps"),
            ));
        }
        Ok(())
    }

    /// Warns that the code at `span` meets something undefined, unless it has been warned of.
    pub fn hazard(&mut self, span: Span, message: impl FnOnce() -> String) {
        self.warn(span, || {
            Diagnostic::warning(Warning::UndefinedValue, span, message())
        });
    }

    pub fn warn(&mut self, span: Span, warning: impl FnOnce() -> Diagnostic) {
        if self.hazard_spans.insert(span) {
            self.execution.hazards.push(warning());
        }
    }

    /// Runs an instruction that is neither a scope nor a terminator.
    pub fn execute(&mut self, frame: &mut Frame, inst: Inst, lanes: &[Lane]) -> Step {
        let data = frame.dfg[inst];
        self.spend(lanes, data.span)?;
        match data.op {
            Op::Call(callee) => return self.call(frame, inst, callee, lanes),
            _ if data.is_convergent() => {
                self.record(&data, lanes);
                self.execute_convergent(frame, inst, lanes)?;
            }
            _ => {
                let used = frame.used_results(inst);
                for &lane in lanes {
                    let args = frame.operands(inst, lane);
                    let results = self.execute_for(lane, inst, &data, args, used)?;
                    frame.set(data.results.iter(), lane, &results);
                }
            }
        }
        if self.options.watch {
            self.watch_instruction(frame, inst, lanes);
        }
        Ok(())
    }

    /// Runs an op that involves no other lane. `used` has a bit for each result that is used.
    fn execute_for(
        &mut self,
        lane: Lane,
        inst: Inst,
        data: &InstData,
        args: Operands,
        used: u8,
    ) -> Step<Results> {
        let named = data.op.named(&args);
        let one = |bits: u64| Ok(Results::from_elem(bits, 1));
        match data.op.info().class {
            OpClass::Operator | OpClass::Conversion | OpClass::Math => self.compute(data, args),
            OpClass::Marker => match data.op {
                Op::NonUniform => one(named[Operand::Value].bits),
                Op::OpaqueZero | Op::Precise | Op::Step => one(0),
                _ => unsupported(data),
            },
            OpClass::Address => match data.op {
                Op::Variable(len) => one(self.memory.variable(inst, len, data.span, lane)),
                _ => unsupported(data),
            },
            OpClass::Memory => one(self.access_memory(lane, data, named)),
            OpClass::Handle => match named.get(Operand::Index) {
                Some(index) => one(self.open(data, index.bits as u32)),
                None => unsupported(data),
            },
            OpClass::Resource => self.access_resource(lane, data, named, used),
            OpClass::Sample => self.sample(data, named, [[0.0; 3]; 2]),
            // A fence. Lanes run in lockstep, so memory is in order already.
            OpClass::Barrier => Ok(Results::new()),
            OpClass::Thread => one(self
                .thread_value(lane, data, named.get(Operand::Axis))?
                .into()),
            OpClass::Feedback | OpClass::Signature | OpClass::Stage | OpClass::Ray => {
                unsupported(data)
            }
            OpClass::Control
            | OpClass::Call
            | OpClass::Derivative
            | OpClass::Wave
            | OpClass::Quad => {
                unreachable!("{:?} is run for all lanes at once", data.op)
            }
        }
    }

    /// Direct3D's arithmetic takes 32-bit denormals for zeros. Moves keep them, as does all of
    /// LLVM.
    fn compute(&self, data: &InstData, mut args: Operands) -> Step<Results> {
        let mut operands = data.op.info().operands.iter();
        let flushes = !self.interface.entries.is_empty()
            && operands.any(|operand| operand.ty == TypeRule::FloatOverload);
        let flush = |value: Const| match value.ty {
            Type::F32 if flushes && f32::from_bits(value.bits as u32).is_subnormal() => {
                Const::new(Type::F32, value.bits & 1 << 31)
            }
            _ => value,
        };
        for arg in &mut args {
            *arg = flush(*arg);
        }
        match evaluate(data.op, data.ty, &args) {
            Some(results) => Ok(results.iter().map(|&result| flush(result).bits).collect()),
            None => unsupported(data),
        }
    }

    fn thread_value(&self, lane: Lane, data: &InstData, axis: Option<Const>) -> Step<u32> {
        let axis = axis.map_or(0, |axis| axis.bits as usize % 3);
        Ok(match data.op {
            Op::IsHelperLane => 0,
            Op::WaveLaneIndex => u32::from(lane) % self.options.wave_size,
            Op::WaveLaneCount => self.options.wave_size,
            Op::GroupId => self.group[axis],
            Op::ThreadIdInGroup => self.position(lane)[axis],
            Op::ThreadId => self.group[axis] * self.threads[axis] + self.position(lane)[axis],
            Op::ThreadIndexInGroup => self.thread_index(lane),
            _ => return unsupported(data),
        })
    }

    /// The lane's `SV_GroupIndex`.
    pub fn thread_index(&self, lane: Lane) -> u32 {
        let [width, height, _] = self.threads;
        let [x, y, z] = self.position(lane);
        (z * height + y) * width + x
    }

    /// The lane's `SV_GroupThreadID`.
    fn position(&self, lane: Lane) -> [u32; 3] {
        let [width, height, _] = self.threads;
        let z = u32::from(lane) / (width * height);
        let index = u32::from(lane) % (width * height);
        if self.has_square_quads {
            let quad = index / 4;
            let across = width / 2;
            [
                quad % across * 2 + index % 2,
                quad / across * 2 + index / 2 % 2,
                z,
            ]
        } else {
            [index % width, index / width, z]
        }
    }

    fn call(&mut self, frame: &mut Frame, inst: Inst, callee: FuncId, lanes: &[Lane]) -> Step {
        let data = frame.dfg[inst];
        let (name, Some(body)) = self.functions[callee] else {
            self.call_unknown(frame, inst, self.functions[callee].0, lanes);
            return Ok(());
        };
        if self.call_depth == MAX_CALL_DEPTH {
            let message =
                format!("this call to `{name}` is past the limit of {MAX_CALL_DEPTH} nested calls");
            return Err(Diagnostic::error(data.span, message));
        }
        let args = |&lane| {
            frame
                .operands(inst, lane)
                .iter()
                .map(|arg| arg.bits)
                .collect()
        };
        self.call_depth += 1;
        let results = self.run_body(body, lanes, &lanes.iter().map(args).collect::<Vec<_>>())?;
        self.call_depth -= 1;
        for &lane in lanes {
            frame.set(data.results.iter(), lane, &results[usize::from(lane)]);
        }
        Ok(())
    }

    fn call_unknown(&mut self, frame: &mut Frame, inst: Inst, name: &str, lanes: &[Lane]) {
        let data = frame.dfg[inst];
        if data.is_convergent() {
            self.record(&data, lanes);
        }
        let has_effects = !data.writes().is_empty();
        for wave in self.waves(lanes) {
            let mask = data.is_convergent().then_some(wave.mask());
            for &lane in wave.lanes {
                let operands = frame.operands(inst, lane);
                let show = |arg: &Const| {
                    if arg.ty == Type::Ptr {
                        self.memory.digest(arg.bits, lane)
                    } else {
                        arg.bits
                    }
                };
                let call = Call {
                    callee: name.to_owned(),
                    args: operands.iter().map(show).collect(),
                    mask,
                };
                let calls = &mut self.execution.lanes[usize::from(lane)].calls;
                // A function with effects may answer differently each time, which lets loops on it
                // end.
                let seed = hash((name, &call.args, mask, has_effects.then_some(calls.len())));
                if has_effects || mask.is_some() {
                    calls.push(call);
                }
                for pointer in operands
                    .iter()
                    .filter(|arg| has_effects && arg.ty == Type::Ptr)
                {
                    self.memory.scramble(pointer.bits, lane, seed);
                }
                let result = |value| {
                    arbitrary(
                        frame.dfg.ty(value),
                        hash((seed, data.results.position(value))),
                    )
                };
                let results: Results = data.results.iter().map(result).collect();
                frame.set(data.results.iter(), lane, &results);
            }
        }
    }
}

pub fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(FxBuildHasher.hash_one(value))
}

/// A value of `ty` chosen by `seed`. Most are small, so that tests against small constants go both
/// ways.
pub fn arbitrary(ty: Type, seed: u64) -> u64 {
    match ty {
        _ if ty.is_float() => Const::float(ty, (seed % 33) as f64 / 4.0 - 4.0).bits,
        Type::Ptr | Type::Handle | Type::Hit => seed >> 32,
        _ if seed.is_multiple_of(4) => seed >> 2 & ty.mask(),
        _ => seed >> 2 & 7 & ty.mask(),
    }
}

pub fn unsupported<T>(data: &InstData) -> Step<T> {
    Err(Diagnostic::error(
        data.span,
        format!("the interpreter cannot run `{}`", data.op.info().name),
    ))
}

pub fn unreachable<T>(span: Span) -> Step<T> {
    Err(Diagnostic::error(
        span,
        "a lane got to code that is marked unreachable",
    ))
}
