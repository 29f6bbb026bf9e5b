//! The ops that involve other lanes: wave and quad ops, derivatives and barriers.

use super::Event;
use super::machine::{Args, Frame, Lane, Machine, Operands, Results, Step, unsupported};
use super::memory::combine;
use super::watch::as_mode;
use crate::diagnostic::Diagnostic;
use crate::ir::*;

/// What a read of an inactive lane gives: nothing that a test would expect, and finite as any
/// float.
const JUNK: u64 = 0x5BAD_5BAD_5BAD_5BAD;

/// From a lane of a quad to the one on its right.
const NEXT_X: usize = 1;
/// From a lane of a quad to the one below it.
const NEXT_Y: usize = 2;

/// The active lanes of one wave.
pub struct Wave<'l> {
    pub lanes: &'l [Lane],
    size: Lane,
}

impl Wave<'_> {
    pub fn mask(&self) -> u128 {
        self.lanes
            .iter()
            .fold(0, |mask, lane| mask | 1 << (lane % self.size))
    }
}

/// A wave's operands for one op, by each lane's index in the wave.
struct Exchange<'d> {
    data: &'d InstData,
    operands: Vec<Option<Operands>>,
}

impl Exchange<'_> {
    fn active(&self) -> impl Iterator<Item = (usize, &Operands)> + Clone {
        self.operands
            .iter()
            .enumerate()
            .filter_map(|(index, args)| Some((index, args.as_ref()?)))
    }

    fn value(&self, args: &[Const]) -> Const {
        self.data.op.named(args)[Operand::Value]
    }

    /// The lanes whose value passes `test`.
    fn ballot(&self, test: impl Fn(Const) -> bool) -> u128 {
        self.active()
            .filter(|(_, args)| test(self.value(args)))
            .fold(0, |mask, (index, _)| mask | 1 << index)
    }

    /// Combines the values of the active lanes among `mask`, in lane order.
    fn reduce(&self, reduction: Reduction, mask: u128) -> u64 {
        let ty = self.data.ty;
        let (op, identity) = match (reduction, ty.is_float()) {
            (Reduction::Sum, true) => (Op::FAdd, 0),
            (Reduction::Product, true) => (Op::FMul, Const::float(ty, 1.0).bits),
            (Reduction::Min | Reduction::UMin, true) => (Op::FMin, 0),
            (Reduction::Max | Reduction::UMax, true) => (Op::FMax, 0),
            (Reduction::Sum, _) => (Op::Add, 0),
            (Reduction::Product, _) => (Op::Mul, 1),
            (Reduction::Min, _) => (Op::SMin, 0),
            (Reduction::Max, _) => (Op::SMax, 0),
            (Reduction::UMin, _) => (Op::UMin, 0),
            (Reduction::UMax, _) => (Op::UMax, 0),
            (Reduction::And, _) => (Op::And, u64::MAX),
            (Reduction::Or, _) => (Op::Or, 0),
            (Reduction::Xor, _) => (Op::Xor, 0),
        };
        let values = self
            .active()
            .filter(|(index, _)| mask >> index & 1 != 0)
            .map(|(_, args)| self.value(args));
        values
            .reduce(|a, b| combine(op, a, b))
            .map_or(identity, |total| total.bits)
    }
}

impl Machine<'_> {
    pub(super) fn waves<'l>(&self, lanes: &'l [Lane]) -> impl Iterator<Item = Wave<'l>> + use<'l> {
        let size = self.options.wave_size as Lane;
        lanes
            .chunk_by(move |a, b| a / size == b / size)
            .map(move |lanes| Wave { lanes, size })
    }

    pub(super) fn record(&mut self, data: &InstData, lanes: &[Lane]) {
        if self.options.trace {
            for wave in self.waves(lanes) {
                let group = self.group;
                let mask = wave.mask();
                let wave = (wave.lanes[0] / wave.size).into();
                self.execution.events.push(Event {
                    op: data.op,
                    span: data.span,
                    group,
                    wave,
                    mask,
                });
            }
        }
    }

    pub(super) fn execute_convergent(
        &mut self,
        frame: &mut Frame,
        inst: Inst,
        lanes: &[Lane],
    ) -> Step {
        let data = &frame.dfg[inst];
        if data.op.info().class == OpClass::Barrier {
            let present = lanes.len();
            let all = self.lane_count();
            if present != all && waits_for_group(data.op.named(&frame.operands(inst, lanes[0]))) {
                let message = format!(
                    "only {present} of the group's {all} threads reach this barrier together"
                );
                return Err(Diagnostic::error(data.span, message));
            }
            return Ok(());
        }
        for Wave { lanes, size } in self.waves(lanes) {
            let mut wave = Exchange {
                data,
                operands: vec![None; size.into()],
            };
            for &lane in lanes {
                wave.operands[usize::from(lane % size)] = Some(frame.operands(inst, lane));
            }
            for (&lane, (index, args)) in lanes.iter().zip(wave.active()) {
                let results = self.exchange(&wave, index, data.op.named(args))?;
                frame.set(data.results.iter(), lane, &results);
            }
        }
        Ok(())
    }

    /// The results for the lane at `me`, whose operands are `args`.
    fn exchange(&mut self, wave: &Exchange, me: usize, args: Args) -> Step<Results> {
        let is_true = |value: Const| value.bits != 0;
        let words = |mask: u128| Ok((0..4).map(|word| (mask >> (32 * word)) as u64).collect());
        let below = (1u128 << me) - 1;
        let quad = me & !3;
        let partition = || {
            args.all(Operand::Lanes)
                .iter()
                .rfold(0, |mask, word| mask << 32 | u128::from(word.bits))
        };
        let first = wave.active().next().map_or(me, |(index, _)| index);
        let value = args.positions(Operand::Value).start;
        let mut read = |from| self.read(wave, me, from, value).bits;
        let bits = match wave.data.op {
            Op::WaveIsFirstLane => (me == first).into(),
            Op::WaveAny => (wave.ballot(is_true) != 0).into(),
            Op::WaveAll => (wave.ballot(|value| !is_true(value)) == 0).into(),
            Op::WaveAllEqual => {
                (wave.ballot(|value| !are_equal(value, args[Operand::Value])) == 0).into()
            }
            Op::WaveBallot => return words(wave.ballot(is_true)),
            Op::WaveMatch => return words(wave.ballot(|value| value == args[Operand::Value])),
            Op::WaveCountBits => wave.ballot(is_true).count_ones().into(),
            Op::WavePrefixCountBits => (wave.ballot(is_true) & below).count_ones().into(),
            Op::WaveMultiPrefixCountBits => (wave.ballot(is_true) & below & partition())
                .count_ones()
                .into(),
            Op::WaveReduce(reduction) => wave.reduce(reduction, u128::MAX),
            Op::WavePrefix(reduction) => wave.reduce(reduction, below),
            Op::WaveMultiPrefix(reduction) => wave.reduce(reduction, below & partition()),
            Op::WaveReadFirst => read(first),
            Op::WaveReadAt => read(args[Operand::Lane].bits as usize),
            Op::QuadReadAt => read(quad + args[Operand::Lane].bits as usize % 4),
            Op::QuadSwap(QuadDirection::X) => read(me ^ NEXT_X),
            Op::QuadSwap(QuadDirection::Y) => read(me ^ NEXT_Y),
            Op::QuadSwap(QuadDirection::Diagonal) => read(me ^ NEXT_X ^ NEXT_Y),
            Op::QuadAny => (wave.ballot(is_true) >> quad & 15 != 0).into(),
            Op::QuadAll => (wave.ballot(|value| !is_true(value)) >> quad & 15 == 0).into(),
            Op::DdxCoarse => self.slope(wave, me, quad, NEXT_X, value).bits,
            Op::DdyCoarse => self.slope(wave, me, quad, NEXT_Y, value).bits,
            Op::DdxFine => self.slope(wave, me, me & !NEXT_X, NEXT_X, value).bits,
            Op::DdyFine => self.slope(wave, me, me & !NEXT_Y, NEXT_Y, value).bits,
            op if op.info().class == OpClass::Sample => {
                let x = args.positions(Operand::Coordinate).start;
                let gradients = [NEXT_X, NEXT_Y].map(|step| {
                    [x, x + 1, x + 2].map(|axis| self.slope(wave, me, quad, step, axis).to_f64())
                });
                return self.sample(wave.data, args, gradients);
            }
            _ => return unsupported(wave.data),
        };
        Ok(Results::from_elem(bits, 1))
    }

    /// An operand of the lane at `from`, as the lane at `me` sees it.
    fn read(&mut self, wave: &Exchange, me: usize, from: usize, operand: usize) -> Const {
        if let Some(Some(args)) = wave.operands.get(from) {
            return args[operand];
        }
        self.hazard(wave.data.span, || {
            format!("lane {me} reads lane {from}, which is not active")
        });
        Const::new(
            wave.operands[me]
                .as_ref()
                .map_or(Type::I32, |args| args[operand].ty),
            JUNK,
        )
    }

    /// How an operand changes from the lane at `from` to the one `step` further.
    fn slope(
        &mut self,
        wave: &Exchange,
        me: usize,
        from: usize,
        step: usize,
        operand: usize,
    ) -> Const {
        combine(
            Op::FSub,
            self.read(wave, me, from + step, operand),
            self.read(wave, me, from, operand),
        )
    }
}

fn waits_for_group(barrier: Args) -> bool {
    as_mode(barrier).contains(BarrierMode::SYNC_GROUP)
}

fn are_equal(a: Const, b: Const) -> bool {
    if a.ty.is_float() {
        combine(Op::FCmp(FloatPredicate::Oeq), a, b).bits != 0
    } else {
        a == b
    }
}
