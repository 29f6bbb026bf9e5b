//! Rebuilding a body through the builder, which is how every pass makes its changes.
//!
//! A pass implements [`Rewrite`] and handles the instructions it cares about. The rest are copied,
//! and the builder folds whatever the changes expose.
//!
//! A [thorough](Replay::thorough) replay starts afresh. It leaves out dead code, merges all twins,
//! and numbers what it makes in program order. Most passes change little, and a thorough one comes
//! after them anyway. So they make a [light](Replay::light) one, which starts with a copy of the
//! old values and instructions. The pass says which it will change, and sees only those, the scopes
//! round them, and what uses a value that it has replaced. The rest is [kept](keep) as it stands.

mod keep;

use self::keep::Visit;
use crate::analysis::Liveness;
use crate::entity::Table;
use crate::ir::{
    Builder, Def, Dfg, Held, Inst, InstData, MAX_DEPTH, Note, Op, Region, Scope, ScopeKind, Tree,
    Type, Value, ValueRange, Values,
};
use crate::target::Target;

/// What has become of an old value.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// In a light replay, nothing so far.
    Kept,
    /// In a thorough one, nothing so far.
    Unknown,
    /// A value that no rule of the builder can tell from the old one.
    Renamed(Value),
    Replaced(Value),
}

/// An old body, and what its values and scopes have become.
pub(super) struct Source<'a> {
    pub tree: &'a Tree,
    pub live: &'a Liveness,
    values: Table<Value, Fate>,
    pub labels: Table<Scope, Scope>,
}

impl<'a> Source<'a> {
    /// For a thorough replay.
    pub fn new(tree: &'a Tree) -> Self {
        Self::with_fate(tree, tree.liveness(), Fate::Unknown)
    }

    fn with_fate(tree: &'a Tree, live: &'a Liveness, fate: Fate) -> Self {
        Self {
            tree,
            live,
            values: Table::filled(tree.dfg.value_count(), fate),
            labels: tree.scopes.ids().collect(),
        }
    }
}

/// The state of a rebuild.
pub(super) struct Replay<'a> {
    pub old: Source<'a>,
    pub new: Builder,
    /// Whether every copy is folded and looks for a twin. Code that is copied twice needs that.
    pub refolds: bool,
    /// Empty in a thorough replay.
    visits: Table<Inst, Visit>,
    /// The position of the instruction that last kept a scope from being kept.
    obstacle: Option<usize>,
    /// Room for those of one instruction.
    operands: Vec<Value>,
}

impl<'a> Replay<'a> {
    pub fn thorough(tree: &'a Tree, target: Target) -> Self {
        Self::afresh(Source::new(tree), target)
    }

    pub fn light(tree: &'a Tree, target: Target, changed: impl IntoIterator<Item = Inst>) -> Self {
        Self::over(tree, Liveness::EVERYTHING, target, changed)
    }

    /// A light replay that leaves out dead code.
    pub fn of_live_code(
        tree: &'a Tree,
        target: Target,
        changed: impl IntoIterator<Item = Inst>,
    ) -> Self {
        Self::over(tree, tree.liveness(), target, changed)
    }

    fn afresh(old: Source<'a>, target: Target) -> Self {
        let tree = old.tree;
        let types: Vec<Type> = tree.params.iter().map(|param| tree.dfg.ty(param)).collect();
        // A little to spare is cheaper than growing every table near its end.
        let insts = tree.all_insts().len() * 9 / 8 + 8;
        let mut replay = Self {
            old,
            new: Builder::with_capacity(target, &types, insts),
            refolds: true,
            visits: Table::EMPTY,
            obstacle: None,
            operands: Vec::new(),
        };
        replay.new.assume_progress(tree.assumes_progress);
        replay.bind_all(tree.params, replay.new.params().iter());
        replay
    }

    fn over(
        tree: &'a Tree,
        live: &'a Liveness,
        target: Target,
        changed: impl IntoIterator<Item = Inst>,
    ) -> Self {
        // Only `bind` hands on the names of LLVM text.
        if !tree.dfg.names.is_empty() {
            return Self::afresh(Source::with_fate(tree, live, Fate::Unknown), target);
        }
        Self {
            old: Source::with_fate(tree, live, Fate::Kept),
            new: Builder::over(tree, target),
            refolds: false,
            visits: keep::visits(tree, live, changed),
            obstacle: None,
            operands: Vec::new(),
        }
    }

    /// What `old` has become.
    #[inline]
    pub fn value(&mut self, old: Value) -> Value {
        match self.old.values[old] {
            Fate::Renamed(new) | Fate::Replaced(new) => new,
            Fate::Kept => old,
            Fate::Unknown => self.first_use(old),
        }
    }

    #[inline(never)]
    fn first_use(&mut self, old: Value) -> Value {
        let dfg = &self.old.tree.dfg;
        debug_assert!(
            !matches!(dfg.def(old), Def::Result(_) | Def::Param),
            "{old:?} has not been replayed"
        );
        let new = self.new.intern(dfg.ty(old), dfg.def(old));
        self.old.values[old] = Fate::Renamed(new);
        new
    }

    /// What `old` has become, if it has been replayed or is interned.
    pub fn try_value(&mut self, old: Value) -> Option<Value> {
        let is_replayed = match self.old.values[old] {
            Fate::Kept => self.new.is_visible(old),
            Fate::Unknown => !self.old.tree.dfg.is_computed(old),
            Fate::Renamed(_) | Fate::Replaced(_) => true,
        };
        is_replayed.then(|| self.value(old))
    }

    /// Says what `old` has become.
    #[inline(always)]
    pub fn bind(&mut self, old: Value, new: Value) {
        self.old.values[old] = if !self.refolds && self.is_like(old, new) {
            Fate::Renamed(new)
        } else {
            Fate::Replaced(new)
        };
        if !self.old.tree.dfg.names.is_empty() {
            self.pass_name(old, new);
        }
    }

    /// Whether both values are parameters, or results of one opcode.
    fn is_like(&self, old: Value, new: Value) -> bool {
        let maker = |dfg: &Dfg, value| dfg.inst_of(value).map(|inst| dfg[inst].op.opcode());
        self.new.dfg().is_computed(new)
            && maker(&self.old.tree.dfg, old) == maker(self.new.dfg(), new)
    }

    #[cold]
    fn pass_name(&mut self, old: Value, new: Value) {
        if let Some(name) = self.old.tree.dfg.names.get(&old) {
            self.new.name(new, name);
        }
    }

    #[inline]
    pub fn bind_all(&mut self, old: ValueRange, new: impl IntoIterator<Item = Value>) {
        for (old, new) in old.iter().zip(new) {
            self.bind(old, new);
        }
    }

    /// The new operands of `inst`.
    #[inline(always)]
    pub fn args(&mut self, inst: Inst) -> Values {
        let mut args = Values::from_slice(self.old.tree.dfg.args(inst));
        for arg in args.as_mut_slice() {
            *arg = self.value(*arg);
        }
        args
    }

    /// The new operands that `inst` gives to `receivers`. An unused one is undefined, so the
    /// builder drops it.
    pub fn args_for(&mut self, inst: Inst, receivers: ValueRange) -> Values {
        self.values_for(self.old.tree.dfg.args(inst), receivers)
    }

    /// Likewise, for any old values.
    #[inline]
    pub fn values_for(&mut self, old: &[Value], receivers: ValueRange) -> Values {
        let mut values = Values::from_slice(&old[..receivers.len()]);
        self.translate_for(&mut values, receivers);
        values
    }

    #[inline]
    fn translate_for(&mut self, values: &mut [Value], receivers: ValueRange) {
        for (value, receiver) in values.iter_mut().zip(receivers.iter()) {
            *value = if self.old.live.is_used(receiver) {
                self.value(*value)
            } else {
                self.new.undef(self.old.tree.dfg.ty(*value))
            };
        }
    }

    /// The new operands of an exit from `scope`.
    pub fn exit_args(&mut self, exit: Inst, scope: Scope) -> Values {
        self.args_for(exit, self.old.tree.results(scope))
    }

    /// The new operands of a scope's instruction.
    pub fn scope_args(&mut self, inst: Inst, scope: Scope) -> Values {
        let data = &self.old.tree.scopes[scope];
        if data.kind == ScopeKind::Loop {
            self.args_for(inst, data.params)
        } else {
            self.args(inst)
        }
    }

    /// Makes what is emitted next look like `inst`.
    #[inline]
    pub fn adopt(&mut self, inst: Inst) {
        let data = &self.old.tree.dfg[inst];
        self.new.span = data.span;
        self.new.scope = data.scope;
        self.new.flags = data.flags;
    }

    /// Copies a note. Its value is unknown unless that has been replayed.
    pub fn copy_note(&mut self, mut note: Note) {
        if let Held::Computed(old) = note.held {
            let is_replayed = self.old.values[old] != Fate::Unknown;
            let new = is_replayed.then(|| self.value(old));
            let new = new.filter(|&new| self.new.can_note(new));
            note.held = new.map_or(Held::Unknown, |new| Held::of(self.new.dfg(), new));
        }
        self.new.note(note);
    }

    /// Opens a copy of `scope`. A loop may take more `args` than it had; all its parameters are
    /// returned.
    pub fn begin(&mut self, scope: Scope, args: &[Value]) -> ValueRange {
        let data = &self.old.tree.scopes[scope];
        let mut params = ValueRange::default();
        let label = match data.kind {
            ScopeKind::Block => self.new.begin_block(),
            ScopeKind::If => self.new.begin_if(args[0], data.hint),
            ScopeKind::Switch => self.new.begin_switch(args[0], data.hint),
            ScopeKind::Loop => {
                let (label, loop_params) = self.new.begin_loop(args, data.hint);
                params = loop_params;
                label
            }
        };
        self.old.labels[scope] = label;
        self.bind_all(data.params, params.iter());
        params
    }

    /// Opens arm `index` of the copy of `scope`.
    pub fn begin_arm(&mut self, scope: Scope, index: usize) {
        let data = &self.old.tree.scopes[scope];
        match data.kind {
            ScopeKind::If if index == 1 => self.new.begin_else(),
            ScopeKind::Switch => self.new.begin_arm(&data.arms[index].cases),
            _ => {}
        }
    }

    /// Closes the copy of `scope`, and returns all its results.
    pub fn end(&mut self, scope: Scope) -> Values {
        let results = self.new.end();
        self.bind_all(self.old.tree.results(scope), results.iter().copied());
        results
    }

    /// Emits `inst`, which is no scope and no terminator, with its new operands.
    #[inline(always)]
    fn copy_inst(&mut self, inst: Inst) {
        if !self.refolds && self.visits[inst] != Visit::Fold && self.rename_args(inst) {
            self.new.keep(inst);
        } else {
            self.refold(inst);
        }
    }

    /// Emits a terminator with its new operands. `parent` is the scope that directly holds it.
    pub fn copy_terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        let mut args = std::mem::take(&mut self.operands);
        args.clear();
        args.extend_from_slice(self.old.tree.dfg.args(inst));
        self.translate_terminator_args(inst, parent, &mut args);
        self.emit(inst, &args);
        self.operands = args;
    }

    #[inline]
    fn translate_terminator_args(&mut self, inst: Inst, parent: Option<Scope>, args: &mut [Value]) {
        let tree = self.old.tree;
        match (tree.dfg[inst].op, parent) {
            _ if args.is_empty() => {}
            (Op::Exit(scope), _) => self.translate_for(args, tree.results(scope)),
            (Op::Repeat, Some(scope)) => self.translate_for(args, tree.scopes[scope].params),
            _ => args.iter_mut().for_each(|arg| *arg = self.value(*arg)),
        }
    }

    #[inline(never)]
    fn refold(&mut self, inst: Inst) {
        let dfg = &self.old.tree.dfg;
        let InstData {
            op, ty, results, ..
        } = dfg[inst];
        let result = match *dfg.args(inst) {
            _ if results.len() != 1 || matches!(op, Op::Call(_)) => return self.refold_any(inst),
            [a] => {
                let args = [self.value(a)];
                self.new.op_as(op, ty, &args)
            }
            [a, b] => {
                let args = [self.value(a), self.value(b)];
                self.new.op_as(op, ty, &args)
            }
            [a, b, c] => {
                let args = [self.value(a), self.value(b), self.value(c)];
                self.new.op_as(op, ty, &args)
            }
            _ => return self.refold_any(inst),
        };
        self.bind(results.get(0), result);
    }

    fn refold_any(&mut self, inst: Inst) {
        let mut args = std::mem::take(&mut self.operands);
        args.clear();
        args.extend(
            self.old
                .tree
                .dfg
                .args(inst)
                .iter()
                .map(|&arg| self.value(arg)),
        );
        self.emit(inst, &args);
        self.operands = args;
    }

    /// Emits `inst`, which is no scope, with these operands.
    pub fn emit(&mut self, inst: Inst, args: &[Value]) {
        let dfg = &self.old.tree.dfg;
        let data = &dfg[inst];
        match data.op {
            Op::Exit(scope) => self.new.exit(self.old.labels[scope], args),
            Op::Repeat => self.new.repeat(args),
            Op::Return => self.new.ret(args),
            Op::Unreachable => self.new.unreachable(),
            Op::Call(callee) => {
                let types: Vec<Type> = data.results.iter().map(|result| dfg.ty(result)).collect();
                let results = self.new.call(callee, args, &types);
                self.bind_all(data.results, results);
            }
            op if data.results.len() == 1 => {
                let result = self.new.op_as(op, data.ty, args);
                self.bind(data.results.get(0), result);
            }
            op => {
                let results = self.new.emit_as(op, data.ty, args);
                self.bind_all(data.results, results.iter().copied());
            }
        }
    }
}

/// A rebuild with changes. The default methods change nothing.
pub(super) trait Rewrite<'a>: Sized {
    fn replay(&mut self) -> &mut Replay<'a>;

    /// Emits what a live instruction becomes. It is no scope and no terminator.
    #[inline]
    fn inst(&mut self, inst: Inst) {
        self.copy(inst);
    }

    /// Emits what a live scope becomes.
    fn scope(&mut self, inst: Inst, scope: Scope) {
        self.copy_scope(inst, scope);
    }

    /// Emits the contents of an arm that has just been opened.
    fn arm(&mut self, scope: Scope, index: usize) {
        let region = self.replay().old.tree.scopes[scope].arms[index].region;
        self.region(region, Some(scope));
    }

    /// Emits what a terminator becomes. `parent` is the scope that directly holds it.
    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        self.replay().copy_terminator(inst, parent);
    }

    /// Emits what a note becomes.
    fn note(&mut self, note: Note) {
        self.replay().copy_note(note);
    }

    /// Emits what the notes ahead of `inst` become, whether or not it is live.
    #[inline]
    fn notes_ahead_of(&mut self, inst: Inst) {
        let notes = &self.replay().old.tree.notes;
        if !notes.is_empty() {
            for &note in notes.ahead_of(inst) {
                self.note(note);
            }
        }
    }

    #[inline(always)]
    fn copy(&mut self, inst: Inst) {
        self.replay().copy_inst(inst);
    }

    fn copy_scope(&mut self, inst: Inst, scope: Scope) {
        let replay = self.replay();
        let args = replay.scope_args(inst, scope);
        replay.begin(scope, &args);
        self.arms(scope);
        self.replay().end(scope);
    }

    fn arms(&mut self, scope: Scope) {
        for index in 0..self.replay().old.tree.scopes[scope].arms.len() {
            self.replay().begin_arm(scope, index);
            self.arm(scope, index);
        }
    }

    fn terminator_args(&mut self, inst: Inst, parent: Option<Scope>) -> Values {
        let replay = self.replay();
        let mut args = Values::from_slice(replay.old.tree.dfg.args(inst));
        replay.translate_terminator_args(inst, parent, &mut args);
        args
    }

    fn region(&mut self, region: Region, parent: Option<Scope>) {
        let tree = self.replay().old.tree;
        self.sequence(tree.insts(region), parent);
    }

    /// Keeps what it can from the start of `insts`, once the notes ahead of those have been
    /// emitted. Says how many.
    #[inline(always)]
    fn keep(&mut self, insts: &[Inst]) -> usize {
        let replay = self.replay();
        let tree = replay.old.tree;
        let first = insts[0];
        match replay.visits.get(first).copied() {
            _ if replay.refolds => 0,
            Some(Visit::None) if tree.notes.is_empty() => replay.keep_run(insts),
            Some(Visit::None) => replay.keep_run(&[first]),
            Some(Visit::Control)
                if let Some(scope) = tree.scope_of(first)
                    && replay.keep_scope(first, scope) =>
            {
                if !tree.notes.is_empty() {
                    self.notes_in_kept_scope(scope);
                }
                1
            }
            _ => 0,
        }
    }

    #[cold]
    fn notes_in_kept_scope(&mut self, scope: Scope) {
        let tree = self.replay().old.tree;
        for region in tree.regions(scope) {
            tree.walk(region, |inst| {
                self.notes_ahead_of(inst);
                self.replay().new.note_in_kept_scope(inst);
            });
        }
    }

    /// Emits `insts`, as far as lanes can get.
    fn sequence(&mut self, mut insts: &'a [Inst], parent: Option<Scope>) {
        let Source { tree, live, .. } = self.replay().old;
        while let Some(&inst) = insts.first()
            && self.replay().new.is_reachable()
        {
            self.notes_ahead_of(inst);
            let kept = self.keep(insts);
            insts = &insts[kept.max(1)..];
            if kept > 0 || !live.needs(inst) {
                continue;
            }
            self.replay().adopt(inst);
            match tree.dfg[inst].op {
                Op::Scope(scope) => self.scope(inst, scope),
                Op::Exit(_) | Op::Repeat | Op::Return | Op::Unreachable => {
                    self.terminator(inst, parent)
                }
                _ => self.inst(inst),
            }
        }
    }

    /// Emits the whole body.
    fn body(&mut self) {
        let body = self.replay().old.tree.body;
        self.region(body, None);
    }
}

impl<'a> Rewrite<'a> for Replay<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        self
    }
}

/// Removes dead code, and folds once more.
pub(super) fn clean(tree: &Tree, target: Target) -> Tree {
    let mut replay = Replay::thorough(tree, target);
    replay.body();
    replay.new.finish()
}

/// The body that `built` holds, after a replay if it has instructions that are yet to be folded.
/// Also says whether an op was to compute with `undef`.
pub(super) fn finish_folded(built: Builder) -> (Tree, bool) {
    let target = *built.target();
    let has_zeroed_undef = built.has_zeroed_undef();
    let tree = built.finish();
    // The pipeline reports a body that is too deep.
    if tree.unfolded.is_empty() || tree.depth > MAX_DEPTH {
        return (tree, has_zeroed_undef);
    }
    let mut replay = Replay::light(&tree, target, []);
    replay.body();
    let has_zeroed_undef = has_zeroed_undef || replay.new.has_zeroed_undef();
    (replay.new.finish(), has_zeroed_undef)
}
