//! Opening and closing scopes.
//!
//! Closing one simplifies it: a branch on a constant and a loop that never repeats become blocks, a
//! block shrinks to start at its first exit or vanishes, and a result that only ever has one value
//! is replaced by it.

use smallvec::SmallVec;
use std::ops::Range;

use super::locals::{Given, Mark};
use super::*;

pub(super) struct OpenScope {
    pub scope: Scope,
    span: Span,
    debug_scope: DebugScope,
    /// Those that come ahead of it.
    notes: Range<usize>,
    /// Where its condition, its selector or its loop's initial values start in `scope_args`.
    pub first_arg: usize,
    /// Whether the scope itself can be reached.
    pub entered: bool,
    /// Whether all arms share one region, as at most one of them can run.
    pub single_path: bool,
    /// Whether a constant selector has matched a case yet.
    matched: bool,
    /// Whether an arm is being built.
    is_in_arm: bool,
    /// Whether its one path has run straight to its only exit, so that it is as good as not there.
    is_straight: bool,
    /// Where the scope's code starts in `pending`.
    pub start: usize,
    /// Where the statement that holds the first exit starts in `pending`.
    first_exit: usize,
    pub locals: Mark,
    /// What its exits give for locals.
    pub given: Vec<Given>,
}

impl Builder {
    /// Opens a block.
    pub fn begin_block(&mut self) -> Scope {
        let scope = self.open_scope(ScopeKind::Block, Hint::None, &[]);
        self.open_arm(&[], true);
        scope
    }

    /// Opens an if, and its arm for true.
    pub fn begin_if(&mut self, condition: Value, hint: Hint) -> Scope {
        let condition = self.zero_if_undef(condition);
        let scope = self.open_scope(ScopeKind::If, hint, &[condition]);
        self.open_arm(&[], self.dfg().as_bits(condition) != Some(0));
        scope
    }

    /// Opens the innermost if's arm for false. Without this call it is empty.
    pub fn begin_else(&mut self) {
        self.close_arm();
        let condition = self.selector();
        self.open_arm(&[], self.dfg().as_bits(condition) != Some(1));
        self.innermost().matched = true;
    }

    /// Opens a switch. Each arm starts with [`begin_arm`](Self::begin_arm).
    pub fn begin_switch(&mut self, selector: Value, hint: Hint) -> Scope {
        let selector = self.zero_if_undef(selector);
        self.open_scope(ScopeKind::Switch, hint, &[selector])
    }

    /// Opens the innermost switch's next arm. The one without cases is the default: it comes last,
    /// and is empty if left out. Arms never fall through to each other.
    pub fn begin_arm(&mut self, cases: &[u64]) {
        self.close_arm();
        let selector = self.selector();
        let mask = self.ty(selector).mask();
        let cases: SmallVec<[u64; 2]> = cases.iter().map(|case| case & mask).collect();
        let chosen = self
            .dfg()
            .as_bits(selector)
            .map(|known| cases.is_empty() || cases.contains(&known));
        let open = self.innermost();
        let taken = chosen != Some(false) && !open.matched;
        open.matched |= chosen == Some(true) || cases.is_empty();
        self.open_arm(&cases, taken);
    }

    /// Leaves `scope`, giving it its results.
    pub fn exit(&mut self, scope: Scope, results: &[Value]) {
        let Some(exit) = self.terminate(Op::Exit(scope), results) else {
            return;
        };
        let depth = self.depths[scope] as usize;
        debug_assert_eq!(
            self.open[depth].scope, scope,
            "an exit names a scope that is closed"
        );
        let inner_start = self.open.get(depth + 1).map(|inner| inner.start);
        let statement = inner_start.unwrap_or(self.pending.len() - 1);
        let exits = &mut self.tree.scopes[scope].exits;
        let open = &mut self.open[depth];
        open.first_exit = open.first_exit.min(statement);
        open.is_straight = open.single_path && exits.is_empty() && inner_start.is_none();
        exits.push(exit);
        if !open.is_straight && !self.locals.is_empty() {
            self.give_locals(depth);
        }
    }

    /// Returns from the function.
    pub fn ret(&mut self, results: &[Value]) {
        self.terminate(Op::Return, results);
    }

    /// Says that no lane gets here.
    pub fn unreachable(&mut self) {
        self.terminate(Op::Unreachable, &[]);
    }

    /// Closes the innermost scope and gives its results. An arm whose end is reachable falls out
    /// with no results, or repeats with no parameters.
    pub fn end(&mut self) -> Values {
        let OpenScope { scope, matched, .. } = *self.innermost();
        match self.tree.scopes[scope].kind {
            ScopeKind::If if !matched => self.begin_else(),
            ScopeKind::Switch if !matched => self.begin_arm(&[]),
            ScopeKind::Loop => self.settle_params(),
            _ => {}
        }
        self.close_arm();

        let mut closed = self.open.pop().expect("a scope is open");
        if closed.is_straight {
            self.locals.hand_over(closed.locals, self.arm_start());
        } else {
            self.locals.rewind(closed.locals);
        }
        let results = if closed.given.is_empty() {
            self.close(&mut closed)
        } else {
            let locals = self.add_locals_to_exits(&closed);
            let mut results = self.close(&mut closed);
            self.take_locals_from(&mut results, &locals);
            results
        };
        self.scope_args.truncate(closed.first_arg);
        results
    }

    /// Places a scope or does without it, and gives its results.
    fn close(&mut self, open: &mut OpenScope) -> Values {
        if !open.entered {
            return Values::new();
        }
        if open.single_path {
            // The scope may vanish, but its first instruction always runs.
            self.tree
                .notes
                .attach(open.notes.clone(), self.pending[open.start]);
            open.notes.start = open.notes.end;
            match self.tree.scopes[open.scope].exits[..] {
                [] => {
                    self.discard(open.scope);
                    return Values::new();
                }
                [exit] if self.pending.last() == Some(&exit) => {
                    self.discard(open.scope);
                    self.pending.pop();
                    self.tree.notes.detach(exit);
                    self.reachable = true;
                    return Values::from_slice(self.dfg().args(exit));
                }
                _ => self.make_block(open),
            }
        }
        self.lanes_changed();
        self.place_scope(open)
    }

    /// Whether any open scope is more than a block.
    pub fn is_in_branch_or_loop(&self) -> bool {
        let mut kinds = self
            .open
            .iter()
            .map(|open| self.tree.scopes[open.scope].kind);
        kinds.any(|kind| kind != ScopeKind::Block)
    }

    /// Takes back the id of a scope that has vanished, as the blocks of most calls do.
    fn discard(&mut self, scope: Scope) {
        if scope.index() + 1 == self.tree.scopes.len() {
            self.tree.scopes.truncate(scope.index());
            self.depths.truncate(scope.index());
        }
    }

    #[inline]
    pub(super) fn innermost(&mut self) -> &mut OpenScope {
        self.open.last_mut().expect("a scope is open")
    }

    /// That of the innermost scope, an if or a switch.
    #[inline]
    fn selector(&self) -> Value {
        *self.scope_args.last().expect("a branch is open")
    }

    fn zero_if_undef(&mut self, value: Value) -> Value {
        if self.dfg().is_undef(value) && self.target.refuses_undef {
            self.int(self.ty(value), 0)
        } else {
            value
        }
    }

    #[inline]
    pub(super) fn terminate(&mut self, op: Op, args: &[Value]) -> Option<Inst> {
        if !self.reachable {
            return None;
        }
        self.reachable = false;
        Some(self.push_variadic(op, args, &[], Flags::empty()))
    }

    #[inline(always)]
    pub(super) fn open_scope(&mut self, kind: ScopeKind, hint: Hint, args: &[Value]) -> Scope {
        let data = ScopeData {
            kind,
            hint,
            params: ValueRange::default(),
            arms: SmallVec::new(),
            exits: SmallVec::new(),
            inst: None,
            depth: self.open.len() as u32 + 1,
            first_placed: self.tree.placed.len() as u32,
        };
        let scope = self.tree.scopes.push(data);
        let single_path = match kind {
            ScopeKind::Block => true,
            ScopeKind::If | ScopeKind::Switch => self.as_const(args[0]).is_some(),
            ScopeKind::Loop => false,
        };
        self.depths.push(self.open.len() as u32);
        self.open.push(OpenScope {
            scope,
            span: self.span,
            debug_scope: self.scope,
            notes: self.tree.notes.take_loose(),
            first_arg: self.scope_args.len(),
            entered: self.reachable,
            single_path,
            matched: false,
            is_in_arm: false,
            start: self.pending.len(),
            first_exit: usize::MAX,
            is_straight: false,
            locals: self.locals.open_scope(),
            given: Vec::new(),
        });
        self.scope_args.extend_from_slice(args);
        self.tree.depth = self.tree.depth.max(self.open.len());
        scope
    }

    #[inline(always)]
    pub(super) fn open_arm(&mut self, cases: &[u64], taken: bool) {
        let open = self.open.last_mut().expect("a scope is open");
        open.is_in_arm = true;
        self.reachable = open.entered && taken;
        if !open.single_path {
            self.tree.scopes[open.scope].arms.push(Arm {
                cases: SmallVec::from_slice(cases),
                region: Region::default(),
            });
            self.lanes_changed();
        }
    }

    fn close_arm(&mut self) {
        let open = self.innermost();
        let OpenScope {
            scope,
            entered,
            single_path,
            start,
            locals,
            ..
        } = *open;
        if !std::mem::take(&mut open.is_in_arm) {
            return;
        }
        if self.reachable {
            self.exit(scope, &[]);
        }
        if entered && !single_path {
            self.locals.rewind(locals);
            let region = self.place_from(start);
            let arm = self.tree.scopes[scope].arms.last_mut();
            arm.expect("an arm is open").region = region;
        }
    }

    /// Turns a scope with one path into a block, leaving outside what comes before its first exit.
    fn make_block(&mut self, open: &mut OpenScope) {
        let region = self.place_from(open.first_exit);
        let tree = &mut self.tree;
        let first_inner = tree
            .insts(region)
            .iter()
            .find_map(|&inst| tree.scope_of(inst));
        let first_placed =
            first_inner.map_or(region.start, |inner| tree.scopes[inner].first_placed);
        let data = &mut tree.scopes[open.scope];
        data.first_placed = first_placed;
        data.kind = ScopeKind::Block;
        data.hint = Hint::None;
        data.arms.clear();
        data.arms.push(Arm {
            cases: SmallVec::new(),
            region,
        });
        self.scope_args.truncate(open.first_arg);
    }

    fn is_open(&self, scope: Scope) -> bool {
        let open = self.open.get(self.depths[scope] as usize);
        open.is_some_and(|open| open.scope == scope)
    }

    /// The value that every exit gives result `index`, if there is one and it is visible outside.
    #[inline]
    fn common_result(&self, open: &OpenScope, given: &[&[Value]], index: usize) -> Option<Value> {
        let dfg = self.dfg();
        let mut agreed = given[0][index];
        if dfg.ty(agreed) == Type::I1 && self.repeats_condition(open, index) {
            return Some(self.selector());
        }
        for other in given[1..].iter().map(|args| args[index]) {
            if other != agreed && !dfg.is_undef(other) {
                if !dfg.is_undef(agreed) {
                    return None;
                }
                agreed = other;
            }
        }
        let is_outside = match dfg.loop_of(agreed) {
            Some(scope) => self.is_open(scope),
            None => self.is_visible(agreed),
        };
        is_outside.then_some(agreed)
    }

    /// Takes from the exits the results that need no merging. Gives the value of each of those, and
    /// for each other one the value that the scope's instruction will define if it is made next.
    fn take_common_results(&mut self, open: &OpenScope) -> Values {
        let exits = &self.tree.scopes[open.scope].exits[..];
        if self.tree.dfg.has_aliases() {
            for &exit in exits {
                self.tree.dfg.resolve_args(exit);
            }
        }
        let dfg = &self.tree.dfg;
        let mut results = Values::from_slice(dfg.args(exits[0]));
        let given: SmallVec<[&[Value]; 4]> = exits.iter().map(|&exit| dfg.args(exit)).collect();
        debug_assert!(
            given.iter().all(|args| args.len() == results.len()),
            "exits disagree"
        );
        let first_merged = dfg.value_count();
        let mut merged = 0;
        for (index, result) in results.iter_mut().enumerate() {
            *result = self.common_result(open, &given, index).unwrap_or_else(|| {
                merged += 1;
                Value::new(first_merged + merged - 1)
            });
        }
        drop(given);
        if merged < results.len() {
            let results = &results[..];
            for &exit in exits {
                self.tree
                    .dfg
                    .retain_args(exit, |index| results[index].index() >= first_merged);
            }
        }
        results
    }

    /// Whether result `index` of an if is true from its first arm and false from its second.
    fn repeats_condition(&self, open: &OpenScope, index: usize) -> bool {
        let dfg = self.dfg();
        let data = &self.tree.scopes[open.scope];
        let gives = |arm: usize, bits| {
            let exit = data.exits[arm];
            let value = dfg.args(exit)[index];
            exit == self.tree.terminator(data.arms[arm].region)
                && (value == dfg.resolve(self.selector())
                    || dfg.as_const(value) == Some(Const::new(Type::I1, bits)))
        };
        data.kind == ScopeKind::If && data.exits.len() == 2 && gives(0, 1) && gives(1, 0)
    }

    fn place_scope(&mut self, open: &OpenScope) -> Values {
        let first_exit = self.tree.scopes[open.scope].exits.first().copied();
        let mut results = Values::new();
        let mut types = SmallVec::<[Type; 32]>::new();
        if let Some(exit) = first_exit.filter(|&exit| !self.dfg().args(exit).is_empty()) {
            results = self.take_common_results(open);
            types.extend(self.dfg().args(exit).iter().map(|&value| self.ty(value)));
        }

        self.reachable = true;
        let tree = &mut self.tree;
        let falls_out_at_once = |region| match *tree.insts(region) {
            [only] => tree.dfg[only].op == Op::Exit(open.scope),
            _ => false,
        };
        if types.is_empty() && tree.regions(open.scope).all(falls_out_at_once) {
            tree.placed
                .truncate(tree.placed.len() - tree.scopes[open.scope].arms.len());
            if !open.single_path {
                tree.notes.rewind(open.notes.clone());
            }
            self.discard(open.scope);
            return results;
        }

        let op = Op::Scope(open.scope);
        let args = &self.scope_args[open.first_arg..];
        let types = types.iter().copied();
        let inst = tree
            .dfg
            .add_variadic(op, Type::Void, args, types, Flags::empty(), open.span);
        self.push(inst);
        self.tree.dfg[inst].scope = open.debug_scope;
        self.tree.notes.attach(open.notes.clone(), inst);
        self.tree.scopes[open.scope].inst = Some(inst);
        if first_exit.is_none() {
            self.unreachable();
        }
        results
    }
}
