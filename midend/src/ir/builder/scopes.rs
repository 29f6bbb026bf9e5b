//! Opening and closing scopes.
//!
//! Closing one simplifies it: a branch on a constant and a loop that never repeats become blocks, a
//! block shrinks to start at its first exit or vanishes, and a result or parameter that only ever
//! has one value is replaced by it.

use smallvec::SmallVec;
use std::ops::Range;

use super::*;
use crate::entity::Entity;

pub(super) struct OpenScope {
    scope: Scope,
    span: Span,
    debug_scope: DebugScope,
    /// Those that come ahead of it.
    notes: Range<usize>,
    /// The condition, the selector, or the loop's initial values.
    args: Values,
    /// Whether the scope itself can be reached.
    entered: bool,
    /// Whether all arms share one region, as at most one of them can run.
    single_path: bool,
    /// Whether a constant selector has matched a case yet.
    matched: bool,
    /// The cases of the arm being built, if one is.
    arm: Option<SmallVec<[u64; 2]>>,
    /// Where the scope's code starts in `pending`.
    start: usize,
    /// Where the statement that holds the first exit starts in `pending`.
    first_exit: usize,
    first_inst: Inst,
    first_value: usize,
    exits: SmallVec<[Inst; 4]>,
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
        let condition = self.innermost().args[0];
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
        let selector = self.innermost().args[0];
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

    /// Opens a loop, and gives its parameters.
    pub fn begin_loop(&mut self, initial: &[Value], hint: Hint) -> (Scope, ValueRange) {
        let scope = self.open_scope(ScopeKind::Loop, hint, initial);
        let types: SmallVec<[Type; 16]> = initial.iter().map(|&value| self.ty(value)).collect();
        let params = self.tree.dfg.add_params(types);
        self.tree.scopes[scope].params = params;
        self.open_arm(&[], true);
        (scope, params)
    }

    /// Leaves `scope`, giving it its results.
    pub fn exit(&mut self, scope: Scope, results: &[Value]) {
        if let Some(exit) = self.terminate(Op::Exit(scope), results) {
            let depth = self.depths[scope] as usize;
            debug_assert_eq!(
                self.open[depth].scope, scope,
                "an exit names a scope that is closed"
            );
            let statement = self
                .open
                .get(depth + 1)
                .map_or(self.pending.len() - 1, |inner| inner.start);
            let open = &mut self.open[depth];
            open.first_exit = open.first_exit.min(statement);
            open.exits.push(exit);
        }
    }

    /// Ends the body of the innermost scope, a loop, giving the next iteration its parameters.
    pub fn repeat(&mut self, next: &[Value]) {
        self.terminate(Op::Repeat, next);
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
            ScopeKind::Loop => self.drop_constant_params(),
            _ => {}
        }
        self.close_arm();
        let mut open = self.open.pop().expect("a scope is open");
        if !open.entered {
            return Values::new();
        }
        if open.single_path {
            // The scope may vanish, but its first instruction always runs.
            self.tree
                .notes
                .attach(open.notes.clone(), self.pending[open.start]);
            open.notes.start = open.notes.end;
            match open.exits[..] {
                [] => return Values::new(),
                [exit] if self.pending.last() == Some(&exit) => {
                    self.pending.pop();
                    self.tree.notes.detach(exit);
                    self.reachable = true;
                    return Values::from_slice(self.dfg().args(exit));
                }
                _ => self.make_block(&mut open),
            }
        }
        self.lanes_changed();
        self.place_scope(&open)
    }

    /// Whether any open scope is more than a block.
    pub fn is_in_branch_or_loop(&self) -> bool {
        let mut kinds = self
            .open
            .iter()
            .map(|open| self.tree.scopes[open.scope].kind);
        kinds.any(|kind| kind != ScopeKind::Block)
    }

    fn innermost(&mut self) -> &mut OpenScope {
        self.open.last_mut().expect("a scope is open")
    }

    fn zero_if_undef(&mut self, value: Value) -> Value {
        if self.dfg().def(value) == Def::Undef && self.target.refuses_undef {
            self.int(self.ty(value), 0)
        } else {
            value
        }
    }

    fn terminate(&mut self, op: Op, args: &[Value]) -> Option<Inst> {
        if !self.reachable {
            return None;
        }
        self.reachable = false;
        Some(self.push_variadic(op, args, &[], Flags::empty()))
    }

    fn open_scope(&mut self, kind: ScopeKind, hint: Hint, args: &[Value]) -> Scope {
        let data = ScopeData {
            kind,
            hint,
            params: ValueRange::default(),
            arms: SmallVec::new(),
            exits: SmallVec::new(),
            inst: None,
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
            args: Values::from_slice(args),
            entered: self.reachable,
            single_path,
            matched: false,
            arm: None,
            start: self.pending.len(),
            first_exit: usize::MAX,
            first_inst: self.positions.next_id(),
            first_value: self.dfg().value_count(),
            exits: SmallVec::new(),
        });
        self.tree.depth = self.tree.depth.max(self.open.len());
        scope
    }

    fn open_arm(&mut self, cases: &[u64], taken: bool) {
        let open = self.open.last_mut().expect("a scope is open");
        open.arm = Some(SmallVec::from_slice(cases));
        self.reachable = open.entered && taken;
        if !open.single_path {
            self.lanes_changed();
        }
    }

    fn close_arm(&mut self) {
        let OpenScope {
            scope,
            entered,
            single_path,
            start,
            ..
        } = *self.innermost();
        let Some(cases) = self.innermost().arm.take() else {
            return;
        };
        self.exit(scope, &[]);
        if entered && !single_path {
            let region = self.place_from(start);
            self.tree.scopes[scope].arms.push(Arm { cases, region });
        }
    }

    /// Ends a loop's body, and replaces each parameter that never changes with its initial value.
    fn drop_constant_params(&mut self) {
        self.repeat(&[]);
        let open = self.open.last_mut().expect("a scope is open");
        let dfg = &mut self.tree.dfg;
        let scope = &mut self.tree.scopes[open.scope];
        if !open.entered {
            return;
        }
        let last = *self.pending.last().expect("the body ends in a terminator");
        open.single_path = dfg[last].op != Op::Repeat;

        let old = scope.params;
        let initial = open.args.clone();
        let changes = |(index, param)| {
            !open.single_path && ![param, initial[index]].contains(&dfg.args(last)[index])
        };
        let changing: SmallVec<[bool; 16]> = old.iter().enumerate().map(changes).collect();
        if changing.iter().all(|&changes| changes) {
            return;
        }
        open.args = initial
            .iter()
            .zip(&changing)
            .filter(|(_, changes)| **changes)
            .map(|(&value, _)| value)
            .collect();
        let types: SmallVec<[Type; 16]> = open.args.iter().map(|&value| dfg.ty(value)).collect();
        scope.params = dfg.add_params(types);
        let mut replacements = initial;
        for (index, param) in (0..old.len())
            .filter(|&index| changing[index])
            .zip(scope.params.iter())
        {
            replacements[index] = param;
            dfg.pass_name(old.get(index), param);
        }
        if !open.single_path {
            dfg.retain_args(last, |index| changing[index]);
        }
        for operand in dfg.operands_since(open.first_inst) {
            if let Some(index) = old.position(*operand) {
                *operand = replacements[index];
            }
        }
        for note in self.tree.notes.since(open.notes.end) {
            if let Held::Computed(value) = note.held
                && let Some(index) = old.position(value)
            {
                note.held = Held::of(dfg, replacements[index]);
            }
        }
    }

    /// Turns a scope with one path into a block, leaving outside what comes before its first exit.
    fn make_block(&mut self, open: &mut OpenScope) {
        let region = self.place_from(open.first_exit);
        let data = &mut self.tree.scopes[open.scope];
        data.kind = ScopeKind::Block;
        data.hint = Hint::None;
        data.arms.push(Arm {
            cases: SmallVec::new(),
            region,
        });
        open.args.clear();
    }

    /// The value that every exit gives result `index`, if there is one and it is visible outside.
    fn common_result(&self, open: &OpenScope, index: usize) -> Option<Value> {
        let dfg = self.dfg();
        let given = open.exits.iter().map(|&exit| dfg.args(exit)[index]);
        if self.repeats_condition(open, index) {
            return Some(open.args[0]);
        }
        let mut defined = given.clone().filter(|&value| dfg.def(value) != Def::Undef);
        let Some(first) = defined.next() else {
            return given.into_iter().next();
        };
        let is_inner_param = dfg.def(first) == Def::Param && first.index() >= open.first_value;
        (defined.all(|other| other == first) && self.is_visible(first) && !is_inner_param)
            .then_some(first)
    }

    /// Whether result `index` of an if is true from its first arm and false from its second.
    fn repeats_condition(&self, open: &OpenScope, index: usize) -> bool {
        let dfg = self.dfg();
        let data = &self.tree.scopes[open.scope];
        let gives = |arm: usize, bits| {
            let exit = open.exits[arm];
            let value = dfg.args(exit)[index];
            exit == self.tree.terminator(data.arms[arm].region)
                && (value == open.args[0]
                    || dfg.as_const(value) == Some(Const::new(Type::I1, bits)))
        };
        data.kind == ScopeKind::If && open.exits.len() == 2 && gives(0, 1) && gives(1, 0)
    }

    fn place_scope(&mut self, open: &OpenScope) -> Values {
        let count = open
            .exits
            .first()
            .map_or(0, |&exit| self.dfg().args(exit).len());
        debug_assert!(
            open.exits
                .iter()
                .all(|&exit| self.dfg().args(exit).len() == count),
            "exits disagree"
        );
        let common: SmallVec<[_; 8]> = (0..count)
            .map(|index| self.common_result(open, index))
            .collect();
        if common.iter().any(Option::is_some) {
            for &exit in &open.exits {
                self.tree
                    .dfg
                    .retain_args(exit, |index| common[index].is_none());
            }
        }
        let given = open
            .exits
            .first()
            .map_or(&[][..], |&exit| self.dfg().args(exit));
        let types: SmallVec<[Type; 16]> = given.iter().map(|&value| self.ty(value)).collect();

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
            return common.into_iter().flatten().collect();
        }
        let inst = self.push_variadic(Op::Scope(open.scope), &open.args, &types, Flags::empty());
        self.tree.dfg[inst].span = open.span;
        self.tree.dfg[inst].scope = open.debug_scope;
        self.tree.notes.attach(open.notes.clone(), inst);
        let data = &mut self.tree.scopes[open.scope];
        data.inst = Some(inst);
        data.exits = open.exits.clone();
        self.tree
            .param_loops
            .extend(data.params.iter().map(|param| (param, open.scope)));
        if open.exits.is_empty() {
            self.unreachable();
        }
        let mut results = self.dfg()[inst].results.iter();
        common
            .into_iter()
            .filter_map(|common| common.or_else(|| results.next()))
            .collect()
    }
}
