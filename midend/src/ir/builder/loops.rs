//! The parameters of loops, which are settled only when a loop ends.
//!
//! By then its body has been built. So a parameter that is not needed becomes an alias of the value
//! that it always has, and operands are put right once, when the whole body is finished.

use smallvec::SmallVec;

use super::*;

/// A value that each iteration of a loop may have anew.
pub(super) struct LoopParam {
    /// What the body has used for it.
    pub placeholder: Value,
    pub initial: Value,
    /// Its value in the next iteration, if there can be one.
    pub next: Option<Value>,
}

impl LoopParam {
    pub fn changes(&self, dfg: &Dfg) -> bool {
        let next = self.next.map(|next| dfg.resolve(next));
        next.is_some_and(|next| next != self.placeholder && next != dfg.resolve(self.initial))
    }
}

impl Builder {
    /// Opens a loop, and gives its parameters.
    pub fn begin_loop(&mut self, initial: &[Value], hint: Hint) -> (Scope, ValueRange) {
        let scope = self.open_scope(ScopeKind::Loop, hint, initial);
        let params = self.add_params_like(initial, scope);
        self.tree.scopes[scope].params = params;
        self.locals.open_loop(scope, self.arm_start());
        self.open_arm(&[], true);
        (scope, params)
    }

    /// Ends the body of the innermost scope, a loop, giving the next iteration its parameters.
    pub fn repeat(&mut self, next: &[Value]) {
        self.terminate(Op::Repeat, next);
    }

    /// `value`, except that nothing is computed from `undef` until the body is next replayed. That
    /// replay can then tell where a variable is used before it has a value.
    #[inline]
    pub fn withhold_undef(&mut self, value: Value) -> Value {
        if !self.dfg().is_undef(value) {
            return value;
        }
        let dfg = &mut self.tree.dfg;
        *self.withheld[dfg.ty(value)].get_or_insert_with(|| {
            self.aliased_in.push(None);
            dfg.add_alias(value)
        })
    }

    fn add_params_like(&mut self, values: &[Value], scope: Scope) -> ValueRange {
        let types: SmallVec<[Type; 32]> = values.iter().map(|&value| self.ty(value)).collect();
        self.tree.dfg.add_loop_params(types, scope)
    }

    /// Ends a loop's body. Of its parameters and its locals, those that change are its parameters.
    pub(super) fn settle_params(&mut self) {
        self.repeat(&[]);
        let open = self.innermost();
        let (scope, first_arg, entered) = (open.scope, open.first_arg, open.entered);
        let last = self.pending.last().copied();
        let repeat = last.filter(|&last| entered && self.dfg()[last].op == Op::Repeat);
        self.innermost().single_path = repeat.is_none();

        let declared = self.tree.scopes[scope].params;
        let mut params = std::mem::take(&mut self.loop_params);
        for (index, placeholder) in declared.iter().enumerate() {
            params.push(LoopParam {
                placeholder,
                initial: self.scope_args[first_arg + index],
                next: repeat.map(|repeat| self.dfg().args(repeat)[index]),
            });
        }
        self.close_loop_locals(repeat.is_some(), &mut params);

        let dfg = &mut self.tree.dfg;
        let is_changing: SmallVec<[bool; 32]> = params.iter().map(|it| it.changes(dfg)).collect();
        let (own, of_locals) = is_changing.split_at(declared.len());
        let is_as_declared = !own.contains(&false) && !of_locals.contains(&true);
        let mut is_changing = is_changing.iter();
        params.retain(|param| {
            let changes = is_changing.next() == Some(&true);
            if !changes {
                dfg.make_alias(param.placeholder, param.initial);
            }
            changes
        });
        if entered && (!is_as_declared || !of_locals.is_empty()) {
            // Values escape from a loop that never repeats, since it becomes a block or vanishes.
            self.aliased_in.push(repeat.map(|_| scope));
        }
        if !is_as_declared {
            self.replace_params(&params, repeat);
        }
        params.clear();
        self.loop_params = params;
    }

    fn replace_params(&mut self, params: &[LoopParam], repeat: Option<Inst>) {
        let open = self.innermost();
        let (scope, first_arg) = (open.scope, open.first_arg);
        let initial: Values = params.iter().map(|param| param.initial).collect();
        self.scope_args.truncate(first_arg);
        self.scope_args.extend_from_slice(&initial);

        let settled = self.add_params_like(&initial, scope);
        self.tree.scopes[scope].params = settled;
        let dfg = &mut self.tree.dfg;
        for (param, value) in params.iter().zip(settled.iter()) {
            dfg.make_alias(param.placeholder, value);
            dfg.pass_name(param.placeholder, value);
        }
        if let Some(repeat) = repeat {
            dfg.retain_args(repeat, |_| false);
            dfg.extend_args(repeat, params.iter().filter_map(|param| param.next));
        }
    }

    /// Replaces each alias with its value, and lists the instructions that may now fold.
    pub(super) fn remove_aliases(&mut self) {
        let tree = &mut self.tree;
        let mut stretches = Vec::new();
        for &place in &self.aliased_in {
            stretches
                .push(place.map_or(0..tree.placed.len(), |scope| tree.positions_within(scope)));
        }
        stretches.sort_unstable_by_key(|stretch| stretch.start);

        let mut done = 0;
        for stretch in stretches {
            for &inst in tree
                .placed
                .get(done.max(stretch.start)..stretch.end)
                .unwrap_or(&[])
            {
                let only_passes_on = |op| match op {
                    Op::Scope(scope) => tree.scopes[scope].kind == ScopeKind::Loop,
                    op => op.info().terminator,
                };
                if tree.dfg.resolve_args(inst) && !only_passes_on(tree.dfg[inst].op) {
                    tree.unfolded.push(inst);
                }
            }
            done = done.max(stretch.end);
        }
        for note in tree.notes.all_mut() {
            if let Held::Computed(value) = note.held {
                note.held = Held::of(&tree.dfg, tree.dfg.resolve(value));
            }
        }
    }
}
