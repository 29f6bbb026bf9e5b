//! Finds the raw accesses that the front end has cut from one wider access.
//!
//! Only those are joined. Drivers do not wrap the addresses within an access, so two that are
//! merely neighbours, at -16 and at 0, can find words that one wide access would miss.

use midend::entity::Table;
use midend::ir::{Cfg, Dfg, Flags, Inst, Op, Operand, ResultShape, Value};

/// `kSM69MaxVectorLength` in DXC's `DxilConstants.h`.
const MAX_COMPONENTS: usize = 1024;

/// Loads or stores of consecutive scalars, with only pure instructions between them.
pub struct Run {
    pub accesses: Vec<Inst>,
    /// What they read, up to the last that is used, or what they write.
    pub values: Vec<Value>,
}

/// The runs that move more than one scalar.
pub fn runs(cfg: &Cfg, used: &Table<Value, bool>) -> Vec<Run> {
    let dfg = &cfg.dfg;
    let mut runs: Vec<Run> = Vec::new();
    for block in cfg.blocks.values() {
        let mut is_open = false;
        for &inst in &block.insts {
            let data = &dfg[inst];
            let values = match data.op {
                Op::RawStore => dfg.named(inst).all(Operand::Value).to_vec(),
                Op::RawLoad if !used[data.results.get(ResultShape::STATUS)] => {
                    data.results.iter().take(ResultShape::STATUS).collect()
                }
                _ => {
                    is_open &= data.is_pure();
                    continue;
                }
            };
            match runs.last_mut() {
                Some(run) if is_open && run.is_continued_by(dfg, inst) => {
                    run.accesses.push(inst);
                    run.values.extend(values);
                }
                _ => runs.push(Run {
                    accesses: vec![inst],
                    values,
                }),
            }
            is_open = true;
        }
    }
    for run in &mut runs {
        if dfg[run.accesses[0]].op == Op::RawLoad {
            let last_used = run.values.iter().rposition(|&value| used[value]);
            run.values.truncate(last_used.map_or(0, |last| last + 1));
        }
    }
    runs.retain(|run| run.values.len() > 1);
    runs
}

impl Run {
    fn is_continued_by(&self, dfg: &Dfg, next: Inst) -> bool {
        let first = self.accesses[0];
        let ty = dfg[first].ty;
        let mut end = Address::of(dfg, first);
        let size = ty.bytes() * self.values.len() as u32;
        end.bytes = end.bytes.wrapping_add(size);
        dfg[next].flags.contains(Flags::NO_UNSIGNED_WRAP)
            && (dfg[next].op, dfg[next].ty) == (dfg[first].op, ty)
            && Address::of(dfg, next) == end
            && self.values.len() + ResultShape::STATUS <= MAX_COMPONENTS
    }
}

/// Where an access starts.
#[derive(PartialEq)]
struct Address {
    resource: Value,
    /// Of a structured buffer.
    element: Option<Value>,
    /// The offset is the sum of these two.
    base: Option<Value>,
    bytes: u32,
}

impl Address {
    fn of(dfg: &Dfg, access: Inst) -> Self {
        let args = dfg.named(access);
        let counts_bytes = dfg.byte_operand(args);
        let mut base = args[counts_bytes];
        let mut bytes = 0u32;
        while let Some((Op::Add, &[rest, addend])) = dfg.view(base)
            && let Some(addend) = dfg.as_bits(addend)
        {
            base = rest;
            bytes = bytes.wrapping_add(addend as u32);
        }
        let constant = dfg.as_bits(base);
        Self {
            resource: args[Operand::Resource],
            element: (counts_bytes != Operand::Index).then(|| args[Operand::Index]),
            base: constant.is_none().then_some(base),
            bytes: bytes.wrapping_add(constant.unwrap_or(0) as u32),
        }
    }
}
