//! What a body with [`Op::Step`] keeps for a debugger, beyond what it needs.
//!
//! Each statement and each noted value is kept if that is harmless: if the shader then asks no more
//! of the application or the device, and cannot be refused or warned of for it. So an unused sum is
//! computed, and a sample of an otherwise unused texture is not.

use rustc_hash::FxHashSet;

use super::{Marker, Need};
use crate::ir::{Def, Hint, Inst, Op, OpClass, Operand, Type, Value};

struct Keeper<'m, 'a> {
    marker: &'m mut Marker<'a>,
    /// The ops that the body needs, each with its overload.
    needed: FxHashSet<(Op, Type)>,
    /// What is known to need something harmful, so that no chain of values is walked twice.
    refused: FxHashSet<Inst>,
}

pub(super) fn keep(marker: &mut Marker) {
    let tree = marker.tree;
    let dfg = &tree.dfg;
    let mut insts = Vec::with_capacity(tree.all_insts().len());
    tree.walk(tree.body, |inst| insts.push(inst));
    let needed = insts.iter().filter(|&&inst| marker.live.needs(inst));
    let mut keeper = Keeper {
        needed: needed.map(|&inst| (dfg[inst].op, dfg[inst].ty)).collect(),
        refused: FxHashSet::default(),
        marker,
    };
    for inst in insts {
        let noted = tree.notes.ahead_of(inst).iter();
        for value in noted.filter_map(|note| note.held.value_in(dfg)) {
            if !keeper.attempt(|marker| marker.use_value(value)) {
                let maker = dfg.inst_of(value);
                let is_alone = |&inst: &Inst| dfg[inst].results.len() == 1;
                keeper.refused.extend(maker.filter(is_alone));
            }
        }
        if dfg[inst].op == Op::Step && !keeper.attempt(|marker| marker.need(inst)) {
            keeper.refused.extend(keeper.marker.parents[inst]);
        }
    }
}

impl Keeper<'_, '_> {
    /// Marks all that `start` leads to, unless any of it is harmful.
    fn attempt(&mut self, start: impl FnOnce(&mut Marker)) -> bool {
        self.marker.newly_used = Some(Vec::new());
        start(self.marker);
        let mut visited = Vec::new();
        let mut is_harmless = true;
        while is_harmless && let Some(inst) = self.marker.next_late_inst() {
            visited.push(inst);
            is_harmless = self.is_harmless(inst);
            self.marker.visit_late(inst);
        }
        let used = self.marker.newly_used.take().unwrap_or_default();
        if is_harmless && used.iter().all(|&value| self.may_use(value)) {
            return true;
        }
        let marker = &mut *self.marker;
        for inst in visited.into_iter().chain(marker.late_insts.drain(..)) {
            marker.live.insts[inst] = Need::Passed;
        }
        for value in used {
            marker.live.uses[value] = 0;
        }
        marker.late_values.clear();
        false
    }

    fn is_harmless(&self, inst: Inst) -> bool {
        let tree = self.marker.tree;
        let dfg = &tree.dfg;
        let data = &dfg[inst];
        let args = dfg.args(inst);
        if self.refused.contains(&inst) {
            return false;
        }
        match data.op {
            // One that cannot be unrolled is an error.
            Op::Scope(scope) => return tree.scopes[scope].hint != Hint::Unroll(None),
            Op::Exit(_) | Op::Repeat | Op::Unreachable | Op::Step | Op::Store => return true,
            _ => {}
        }
        let is_basic = |ty: Type| !matches!(ty.bits(), 16 | 64);
        let mut values = args.iter().copied().chain(data.results.iter());
        let has_basic_types = values.all(|value| is_basic(dfg.ty(value)));
        let is_everywhere = match data.op {
            Op::Msad | Op::Dot2AddHalf | Op::Dot4AddI8 | Op::Dot4AddU8 => false,
            Op::Pack4x8 | Op::Unpack4x8 => false,
            Op::Variable(_) | Op::Load | Op::NonUniform | Op::CBufferLoad | Op::RawLoad => true,
            Op::ThreadId | Op::GroupId | Op::ThreadIdInGroup | Op::ThreadIndexInGroup => true,
            op => op.info().class.is_arithmetic(),
        };
        // The op of a handle names its resource, but that of an input does not name its element.
        let is_nothing_new = self.needed.contains(&(data.op, data.ty))
            && data.op.info().class != OpClass::Signature
            && !data.op.info().is_variadic()
            && !dfg
                .named(inst)
                .all(Operand::TexelOffset)
                .iter()
                .any(|&it| dfg.is_computed(it));
        (is_everywhere && has_basic_types || is_nothing_new)
            && args.iter().all(|&arg| dfg.def(arg) != Def::Undef)
    }

    /// A load's status needs a feature, and a choice between objects may be refused.
    fn may_use(&self, value: Value) -> bool {
        let dfg = &self.marker.tree.dfg;
        match dfg.ty(value) {
            Type::Handle | Type::Hit => matches!(dfg.view(value), Some((Op::Handle(_), _))),
            _ => !dfg.is_status(value),
        }
    }
}
