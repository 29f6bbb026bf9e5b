//! Variables that never reach memory: the builder keeps track of the value that each one has.
//!
//! ```text
//! x = a; if c { x = b }; use x    =>    r = if c { exit b } else { exit a }; use r
//! ```
//!
//! A scope gains a result for each outer local that is set on the way to one of its exits. Whether
//! a loop changes a local is known only at its end, so the body works on a placeholder, which then
//! becomes an [alias](Dfg::resolve) of a new parameter or of the value from before the loop.

use smallvec::SmallVec;

use super::loops::LoopParam;
use super::scopes::OpenScope;
use super::*;

crate::entity!(
    /// A scalar variable of the function that is being built.
    pub struct Local = "local"
);

/// Locals that were declared together, such as the components of a vector.
#[derive(Clone, Copy)]
pub struct LocalRange {
    first: u32,
    len: u32,
}

impl LocalRange {
    /// The local at `index`, if there is one.
    #[inline]
    pub fn get(self, index: u64) -> Option<Local> {
        (index < self.len.into()).then(|| Local(self.first + index as u32))
    }

    /// The locals, in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Local> {
        (self.first..self.first + self.len).map(Local)
    }
}

/// Counts the scopes that have been opened, twice each: once for the entry, and once for the arms.
type Time = u32;

#[derive(Clone, Copy)]
struct Binding {
    value: Value,
    since: Time,
}

/// The state of the locals at the start of a scope's arms.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    time: Time,
    trail: u32,
    /// The locals from here on belong to the scope.
    first_own: u32,
}

/// What an exit gives for a local. Of several for the same exit and local, the first counts.
#[derive(Clone, Copy)]
pub(super) struct Given {
    /// The exit's number among those of its scope.
    exit: u32,
    local: Local,
    value: Value,
}

/// An outer local that a loop has read or set.
struct Carried {
    local: Local,
    outside: Binding,
    placeholder: Value,
}

struct OpenLoop {
    scope: Scope,
    mark: Mark,
    carried: Vec<Carried>,
    /// The exits that leave it: the index of each one's scope in `open`, and its number there.
    exits: Vec<(usize, u32)>,
}

#[derive(Default)]
pub(super) struct Locals {
    bindings: Table<Local, Binding>,
    /// The bindings that the open scopes have replaced. Each scope records its first change only.
    trail: Vec<(Local, Binding)>,
    loops: Vec<OpenLoop>,
    /// The time of the latest scope.
    clock: Time,
    /// A binding from before this is from outside the innermost loop.
    loop_entry: Time,
}

impl Locals {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bindings.is_empty()
    }

    #[inline]
    pub fn open_scope(&mut self) -> Mark {
        self.clock += 2;
        Mark {
            time: self.clock,
            trail: self.trail.len() as u32,
            first_own: self.bindings.len() as u32,
        }
    }

    pub fn open_loop(&mut self, scope: Scope, mark: Mark) {
        self.loop_entry = mark.time - 1;
        self.loops.push(OpenLoop {
            scope,
            mark,
            carried: Vec::new(),
            exits: Vec::new(),
        });
    }

    /// Gives each local the value that it had at `mark`.
    #[inline]
    pub fn rewind(&mut self, mark: Mark) {
        while self.trail.len() > mark.trail as usize
            && let Some((local, earlier)) = self.trail.pop()
        {
            self.bindings[local] = earlier;
        }
    }

    /// Leaves the changes since `mark` in force, as those of the scope that starts at `outer`.
    #[inline]
    pub fn hand_over(&mut self, mark: Mark, outer: Mark) {
        let mut kept = mark.trail as usize;
        for index in mark.trail as usize..self.trail.len() {
            if self.trail[index].1.since < outer.time {
                self.trail[kept] = self.trail[index];
                kept += 1;
            }
        }
        self.trail.truncate(kept);
    }

    /// Notes for an exit from `target` what has changed since its start, or since that of a loop
    /// inside it. The rest follows when that loop ends.
    fn give_changes(&mut self, target: &mut OpenScope, depth: usize, exit: u32) {
        let mut start = target.locals;
        if let Some(inner) = self.loops.last_mut()
            && inner.mark.time >= start.time
        {
            start = inner.mark;
            inner.exits.push((depth, exit));
        }
        for &(local, earlier) in &self.trail[start.trail as usize..] {
            if earlier.since < start.time && local.0 < target.locals.first_own {
                let value = self.bindings[local].value;
                target.given.push(Given { exit, local, value });
            }
        }
    }
}

impl Builder {
    /// Declares `len` locals, which are undefined. They last until the current region ends.
    #[inline]
    pub fn declare(&mut self, ty: Type, len: u32) -> LocalRange {
        let binding = Binding {
            value: self.undef(ty),
            since: self.locals.clock,
        };
        let first = self.locals.bindings.len() as u32;
        let bindings = std::iter::repeat_n(binding, len as usize);
        self.locals.bindings.extend(bindings);
        LocalRange { first, len }
    }

    /// Declares one local.
    pub fn declare_one(&mut self, ty: Type) -> Local {
        Local(self.declare(ty, 1).first)
    }

    /// The value that `local` has here.
    #[inline]
    pub fn get(&mut self, local: Local) -> Value {
        self.binding(local).value
    }

    /// Gives `local` a new value.
    #[inline]
    pub fn set(&mut self, local: Local, value: Value) {
        if !self.reachable {
            return;
        }
        let earlier = self.binding(local);
        if earlier.since < self.arm_start().time {
            self.locals.trail.push((local, earlier));
        }
        let since = self.locals.clock;
        self.locals.bindings[local] = Binding { value, since };
        self.tell_watchers(local, value);
    }

    /// The value of `local`, if that is known without a new placeholder.
    pub(super) fn peek(&self, local: Local) -> Option<Value> {
        let Binding { value, since } = self.locals.bindings[local];
        (since >= self.locals.loop_entry).then_some(value)
    }

    #[inline]
    pub(super) fn arm_start(&self) -> Mark {
        self.open.last().map_or(Mark::default(), |open| open.locals)
    }

    #[inline]
    fn binding(&mut self, local: Local) -> Binding {
        if self.locals.bindings[local].since < self.locals.loop_entry && self.reachable {
            self.carry_into_loops(local);
        }
        self.locals.bindings[local]
    }

    /// Gives `local` a placeholder in each loop that has begun since it got its value.
    #[inline(never)]
    fn carry_into_loops(&mut self, local: Local) {
        let Locals {
            bindings, loops, ..
        } = &mut self.locals;
        let binding = &mut bindings[local];
        let ty = self.tree.dfg.ty(binding.value);
        let first = loops.partition_point(|open| open.mark.time - 1 <= binding.since);
        for open in &mut loops[first..] {
            let placeholder = self.tree.dfg.add_loop_params([ty], open.scope).get(0);
            open.carried.push(Carried {
                local,
                outside: *binding,
                placeholder,
            });
            *binding = Binding {
                value: placeholder,
                since: open.mark.time - 1,
            };
        }
        let value = binding.value;
        self.tell_watchers(local, value);
    }

    /// Notes the locals for the latest exit from the scope at `depth` in `open`.
    pub(super) fn give_locals(&mut self, depth: usize) {
        let target = &mut self.open[depth];
        let exit = self.tree.scopes[target.scope].exits.len() as u32 - 1;
        self.locals.give_changes(target, depth, exit);
    }

    /// Ends the innermost loop for the locals, and adds to `params` those that it changes.
    /// `repeats` says whether the end of its body was reached.
    pub(super) fn close_loop_locals(&mut self, repeats: bool, params: &mut Vec<LoopParam>) {
        let mut closed = self.locals.loops.pop().expect("a loop is open");
        let outer = self.locals.loops.last();
        self.locals.loop_entry = outer.map_or(0, |outer| outer.mark.time - 1);
        closed.carried.sort_unstable_by_key(|carried| carried.local);

        let mut changed = SmallVec::<[(Local, Value); 16]>::new();
        for carried in &closed.carried {
            let param = LoopParam {
                placeholder: carried.placeholder,
                initial: carried.outside.value,
                next: repeats.then_some(self.locals.bindings[carried.local].value),
            };
            if param.changes(self.dfg()) {
                changed.push((carried.local, carried.placeholder));
            }
            params.push(param);
        }
        self.tell_watchers_at_loop_start(&changed);

        self.locals.rewind(closed.mark);
        for carried in &closed.carried {
            self.locals.bindings[carried.local] = carried.outside;
        }
        for (depth, exit) in closed.exits {
            let target = &mut self.open[depth];
            for &(local, value) in &changed {
                if local.0 < target.locals.first_own {
                    target.given.push(Given { exit, local, value });
                }
            }
            if target.scope != closed.scope {
                self.locals.give_changes(target, depth, exit);
            }
        }
    }

    /// Adds to the operands of each exit from `closed` the values of the locals that any of them
    /// gives, and lists those locals.
    pub(super) fn add_locals_to_exits(&mut self, closed: &OpenScope) -> SmallVec<[Local; 16]> {
        let mut locals: SmallVec<_> = closed.given.iter().map(|given| given.local).collect();
        locals.sort_unstable();
        locals.dedup();

        let dfg = &mut self.tree.dfg;
        let exits = &self.tree.scopes[closed.scope].exits;
        for &exit in exits {
            let bindings = &self.locals.bindings;
            dfg.extend_args(exit, locals.iter().map(|&local| bindings[local].value));
        }
        for given in closed.given.iter().rev() {
            let args = dfg.args_mut(exits[given.exit as usize]);
            let first = args.len() - locals.len();
            args[first + locals.partition_point(|&local| local < given.local)] = given.value;
        }
        locals
    }

    /// Takes the values of `locals` from the end of a scope's `results`.
    pub(super) fn take_locals_from(&mut self, results: &mut Values, locals: &[Local]) {
        let own = results.len() - locals.len();
        for (&local, &value) in locals.iter().zip(&results[own..]) {
            self.set(local, value);
        }
        results.truncate(own);
    }
}
