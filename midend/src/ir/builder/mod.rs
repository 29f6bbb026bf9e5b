//! The one way to make a [`Tree`]. It folds, numbers values and drops unreachable code as it goes,
//! so front ends emit naively and passes get that clean-up for free.

mod fold;
mod keep;
mod locals;
mod loops;
mod numbering;
mod scopes;
mod shorthand;
mod watch;

use super::dfg::Kinds;
use super::*;
use crate::debug::DebugScope;
use crate::entity::{Entity, Table};
use crate::source::Span;
use crate::target::Target;
use locals::Locals;
pub use locals::{Local, LocalRange};
use loops::LoopParam;
use numbering::Numbering;
use scopes::OpenScope;
use watch::Watchers;

/// Builds one function body, in program order.
///
/// After a terminator, and in an arm that a constant rules out, the builder is
/// [unreachable](Self::is_reachable): it accepts everything, emits nothing, and gives undefined
/// results. A scope that nothing exits has no results at all.
pub struct Builder {
    /// The source of what is emitted next.
    pub span: Span,
    /// The scope of that source.
    pub scope: DebugScope,
    /// The flags of what is emitted next. `PRECISE` and `RELAXED` reach only floating-point ops.
    pub flags: Flags,
    target: Target,
    tree: Tree,
    /// The instructions of all open regions, outermost first: exactly those that are visible.
    pending: Vec<Inst>,
    /// Where in `pending` each instruction was put.
    positions: Table<Inst, u32>,
    open: Vec<OpenScope>,
    /// Each scope's index in `open`, while it is open.
    depths: Table<Scope, u32>,
    /// The operands of all open scopes.
    scope_args: Vec<Value>,
    locals: Locals,
    watchers: Watchers,
    /// Room for those of one loop.
    loop_params: Vec<LoopParam>,
    /// The loops whose bodies may use aliases. `None` stands for the whole function.
    aliased_in: Vec<Option<Scope>>,
    /// An alias of each `undef`.
    withheld: ByType<Option<Value>>,
    reachable: bool,
    /// The latest of each pure or derivative instruction. It may no longer be visible.
    numbered: Numbering,
    /// Instructions from here on, if visible, ran with the lanes that are here now.
    same_lanes_since: Inst,
    has_zeroed_undef: bool,
}

impl Builder {
    /// Starts a body with parameters of these types.
    pub fn new(target: Target, params: &[Type]) -> Self {
        Self::with_capacity(target, params, 256)
    }

    /// Like [`new`](Self::new), with room for about `insts` instructions.
    pub fn with_capacity(target: Target, params: &[Type], insts: usize) -> Self {
        let mut dfg = Dfg::with_capacity(insts);
        let params = dfg.add_params(params.iter().copied());
        let mut builder = Self::on(dfg, params, target, insts, insts / 12);
        builder.positions = Table::with_capacity(insts);
        builder.numbered = Numbering::with_capacity(insts);
        builder
    }

    fn on(dfg: Dfg, params: ValueRange, target: Target, insts: usize, scopes: usize) -> Self {
        Self {
            span: Span::NONE,
            scope: DebugScope::FUNCTION,
            flags: Flags::empty(),
            target,
            tree: Tree {
                dfg,
                params,
                scopes: Table::with_capacity(scopes),
                body: Region::default(),
                depth: 0,
                notes: Notes::default(),
                assumes_progress: false,
                unfolded: Vec::new(),
                placed: Vec::with_capacity(insts),
                findings: Default::default(),
            },
            pending: Vec::with_capacity(insts),
            positions: Table::default(),
            open: Vec::new(),
            depths: Table::with_capacity(scopes),
            scope_args: Vec::new(),
            locals: Locals::default(),
            watchers: Watchers::default(),
            loop_params: Vec::new(),
            aliased_in: Vec::new(),
            withheld: ByType::default(),
            reachable: true,
            numbered: Numbering::with_capacity(0),
            same_lanes_since: Inst::new(0),
            has_zeroed_undef: false,
        }
    }

    /// Ends the body, with a return of nothing if its end is reachable.
    pub fn finish(mut self) -> Tree {
        assert!(self.open.is_empty(), "a scope was left open");
        self.ret(&[]);
        self.tree.body = self.place_from(0);
        if self.dfg().has_aliases() {
            self.remove_aliases();
        }
        self.tree
    }

    /// Sets [`Tree::assumes_progress`].
    pub fn assume_progress(&mut self, is_assumed: bool) {
        self.tree.assumes_progress = is_assumed;
    }

    /// What has been built so far.
    #[inline]
    pub fn dfg(&self) -> &Dfg {
        &self.tree.dfg
    }

    /// What the body is built for.
    #[inline]
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The function's parameters.
    pub fn params(&self) -> ValueRange {
        self.tree.params
    }

    /// Whether any lane can get here.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// Whether an op was to compute with `undef`, and got zero because the target refuses that.
    pub fn has_zeroed_undef(&self) -> bool {
        self.has_zeroed_undef
    }

    /// Gives `value` a name, unless it has one.
    pub fn name(&mut self, value: Value, name: &str) {
        self.tree
            .dfg
            .names
            .entry(value)
            .or_insert_with(|| name.into());
    }

    /// Tells debuggers where a variable is from here on.
    pub fn note(&mut self, note: Note) {
        if self.reachable {
            self.tree.notes.push(note);
        }
    }

    /// The value for a constant, a global or a placeholder.
    #[inline]
    pub fn intern(&mut self, ty: Type, def: Def) -> Value {
        self.tree.dfg.intern(ty, def)
    }

    /// Emits an op with one result, taking the overload type from the operands.
    #[inline]
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.op_as(op, self.dfg().overload(op, args), args)
    }

    /// Emits an op with one result at the overload `ty`: a conversion to `ty`, a load of `ty`.
    #[inline]
    pub fn op_as(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match *args {
            [a] => self.op_on(op, ty, [a]),
            [a, b] => self.op_on(op, ty, [a, b]),
            [a, b, c] => self.op_on(op, ty, [a, b, c]),
            _ => self.op_on(op, ty, args),
        }
    }

    /// The compiler's hottest code. The usual counts of operands each get a copy without loops.
    #[inline(never)]
    fn op_on(&mut self, op: Op, ty: Type, args: impl AsRef<[Value]>) -> Value {
        let args = args.as_ref();
        let info = op.info();
        debug_assert_eq!(info.results.len(), 1, "{op:?} does not have one result");
        let result = info.results[0].at(ty);
        if !self.reachable {
            return self.undef(result);
        }
        let kinds = self.dfg().kinds(args);
        if kinds.contains(Kinds::UNDEF) && self.computes_with_undef(op, args) {
            let args = self.zero_for_undef(args);
            return self.op_as(op, ty, &args);
        }
        match self.fold(op, ty, args, kinds) {
            Some(value) => value,
            None => self.number(op, ty, args, [result]).get(0),
        }
    }

    /// Emits an op with any number of results, taking the overload type from the operands.
    pub fn emit(&mut self, op: Op, args: &[Value]) -> Values {
        self.emit_as(op, self.dfg().overload(op, args), args)
    }

    /// Emits an op with any number of results at the overload `ty`.
    pub fn emit_as(&mut self, op: Op, ty: Type, args: &[Value]) -> Values {
        let info = op.info();
        debug_assert!(
            !info.is_variadic() && !info.terminator,
            "{op:?} has a method of its own"
        );
        if info.results.len() == 1 {
            return Values::from_slice(&[self.op_as(op, ty, args)]);
        }
        if !self.reachable {
            return info
                .results
                .iter()
                .map(|result| self.undef(result.at(ty)))
                .collect();
        }
        let kinds = self.dfg().kinds(args);
        if kinds.contains(Kinds::UNDEF) && self.computes_with_undef(op, args) {
            let args = self.zero_for_undef(args);
            return self.emit_as(op, ty, &args);
        }
        if let Some(results) = self.fold_many(op, ty, args, kinds) {
            return results;
        }
        let results = info.results.iter().map(|result| result.at(ty));
        self.number(op, ty, args, results).into()
    }

    /// Calls `callee`. Set `Flags::CONVERGENT` first if it may run wave ops and is not to be
    /// inlined.
    pub fn call(&mut self, callee: FuncId, args: &[Value], results: &[Type]) -> Values {
        if !self.reachable {
            return results.iter().map(|&ty| self.undef(ty)).collect();
        }
        let inst = self.push_variadic(Op::Call(callee), args, results, self.flags - Flags::PRECISE);
        self.lanes_changed();
        self.dfg()[inst].results.into()
    }

    /// Whether `value`, if an instruction defines it, may be used here.
    #[inline]
    pub fn is_visible(&self, value: Value) -> bool {
        self.dfg()
            .inst_of(value)
            .is_none_or(|inst| is_pending(&self.pending, &self.positions, inst))
    }

    /// Whether `op` would compute with `undef`, where the target only lets it be moved.
    #[cold]
    fn computes_with_undef(&self, op: Op, args: &[Value]) -> bool {
        let is_moved = |role| match op {
            Op::Select => role != Operand::Condition,
            Op::Store | Op::StoreOutput | Op::StorePatchConstant => role == Operand::Value,
            _ => false,
        };
        self.target.refuses_undef
            && args.iter().enumerate().any(|(index, &arg)| {
                self.dfg().def(arg) == Def::Undef
                    && self.ty(arg) != Type::Handle
                    && !op
                        .info()
                        .operand(index)
                        .is_some_and(|operand| is_moved(operand.role))
            })
    }

    #[cold]
    fn zero_for_undef(&mut self, args: &[Value]) -> Values {
        self.has_zeroed_undef = true;
        let mut define = |arg| match (self.dfg().def(arg), self.ty(arg)) {
            (Def::Undef, Type::Hit) => self.op(Op::HitNothing, &[]),
            (Def::Undef, ty) if ty != Type::Handle => self.int(ty, 0),
            _ => arg,
        };
        args.iter().map(|&arg| define(arg)).collect()
    }

    /// Emits an instruction, or finds a visible twin that can stand for it. Gives its results.
    #[inline(always)]
    fn number(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        results: impl IntoIterator<Item = Type>,
    ) -> ValueRange {
        let info = op.info();
        let flags = self.flags_for(ty);
        let dfg = &mut self.tree.dfg;
        let is_stateless =
            || flags.contains(Flags::INVARIANT) || (info.reads | info.writes).is_empty();
        if info.is_pure || is_stateless() && !info.unique {
            let entry = self.numbered.entry(dfg, op, ty, args);
            if let Some(twin) = entry.get()
                && is_pending(&self.pending, &self.positions, twin)
                && (info.convergence == Convergence::None || twin >= self.same_lanes_since)
            {
                dfg[twin].flags = dfg[twin].flags.merged(flags);
                return dfg[twin].results;
            }
            entry.set(self.positions.next_id());
        }
        let inst = dfg.add_variadic(op, ty, args, results, flags, self.span);
        let results = dfg[inst].results;
        self.push(inst);
        if info.writes.contains(State::LANES) {
            self.lanes_changed();
        }
        results
    }

    #[inline]
    fn flags_for(&self, ty: Type) -> Flags {
        if ty.is_float() {
            self.flags
        } else {
            self.flags - Flags::PRECISE - Flags::RELAXED
        }
    }

    fn lanes_changed(&mut self) {
        self.same_lanes_since = self.positions.next_id();
    }

    #[inline(always)]
    fn push(&mut self, inst: Inst) {
        self.tree.dfg[inst].scope = self.scope;
        self.positions.push(self.pending.len() as u32);
        self.pending.push(inst);
        self.attach_notes(inst);
    }

    /// Puts the notes that wait for an instruction ahead of `inst`.
    #[inline(always)]
    fn attach_notes(&mut self, inst: Inst) {
        if !self.tree.notes.is_empty() {
            let notes = self.tree.notes.take_loose();
            self.tree.notes.attach(notes, inst);
        }
    }

    #[inline(always)]
    fn push_variadic(&mut self, op: Op, args: &[Value], results: &[Type], flags: Flags) -> Inst {
        let inst = self.tree.dfg.add_variadic(
            op,
            Type::Void,
            args,
            results.iter().copied(),
            flags,
            self.span,
        );
        self.push(inst);
        inst
    }

    /// Makes a region of the pending instructions from `start` on.
    fn place_from(&mut self, start: usize) -> Region {
        let first = self.tree.placed.len() as u32;
        self.tree.placed.extend_from_slice(&self.pending[start..]);
        self.pending.truncate(start);
        Region {
            start: first,
            end: self.tree.placed.len() as u32,
        }
    }
}

#[inline]
fn is_pending(pending: &[Inst], positions: &Table<Inst, u32>, inst: Inst) -> bool {
    pending.get(positions[inst] as usize) == Some(&inst)
}
