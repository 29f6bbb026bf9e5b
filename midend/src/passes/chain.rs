//! Turns a chain of tests on one value into a switch.
//!
//! ```text
//! if x == 1 { a } else {                  switch x { case 1 { a }
//!     if x == 2 { b } else { c } }   =>              case 2 { b } default { c } }
//! ```
//!
//! Each if of a chain has a join with its own phis, and the switch has only one. The same lanes run
//! each arm, and nothing stood between the joins. A chain with convergent ops or jumps stays, as a
//! switch would need guards for those.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Context;
use super::replay::{Replay, Rewrite};
use crate::analysis::{Liveness, Summaries};
use crate::entity::Table;
use crate::ir::*;

const FEWEST_TESTS: usize = 3;

pub(super) fn run(tree: &Tree, cx: &mut Context) -> Option<Tree> {
    let starts = tree.scope_insts(|scope| links(tree, scope).nth(FEWEST_TESTS - 1).is_some());
    if starts.is_empty() {
        return None;
    }
    let routes = Table::filled(tree.scopes.len(), None);
    let mut chainer = Chainer {
        replay: Replay::of_live_code(tree, cx.target, starts),
        summaries: tree.summaries(),
        routes,
    };
    chainer.body();
    Some(chainer.replay.new.finish())
}

/// An if that tests `selector == case`.
#[derive(Clone, Copy)]
struct Link {
    scope: Scope,
    selector: Value,
    case: u64,
    matched: Region,
    otherwise: Region,
}

impl Link {
    fn of(tree: &Tree, scope: Scope) -> Option<Self> {
        let data = &tree.scopes[scope];
        if data.kind != ScopeKind::If || data.hint != Hint::None {
            return None;
        }
        let (Op::ICmp(predicate), &[selector, case]) = tree.dfg.view(tree.operands(scope)[0])?
        else {
            return None;
        };
        let (matched, otherwise) = match (predicate, &data.arms[..]) {
            (IntPredicate::Eq, [then, otherwise]) => (then.region, otherwise.region),
            (IntPredicate::Ne, [then, otherwise]) => (otherwise.region, then.region),
            _ => return None,
        };
        let case = tree
            .dfg
            .as_const(case)
            .filter(|case| case.ty == Type::I32)?;
        Some(Self {
            scope,
            selector,
            case: case.bits,
            matched,
            otherwise,
        })
    }

    /// The link that is all there is to this one's other arm.
    fn next(&self, tree: &Tree) -> Option<Self> {
        let (&[inner, exit] | &[_, inner, exit]) = tree.insts(self.otherwise) else {
            return None;
        };
        let next = Self::of(tree, tree.scope_of(inner)?)?;
        let first = tree.insts(self.otherwise)[0];
        let only_tests =
            first == inner || tree.dfg.inst_of(tree.operands(next.scope)[0]) == Some(first);
        (only_tests && next.selector == self.selector && tree.dfg[exit].op == Op::Exit(self.scope))
            .then_some(next)
    }
}

fn links(tree: &Tree, first: Scope) -> impl Iterator<Item = Link> {
    std::iter::successors(Link::of(tree, first), |link| link.next(tree))
}

/// For each result of the switch, the old value that it takes when lanes leave one of the inner
/// ifs.
type Route = SmallVec<[Value; 4]>;

struct Chainer<'a> {
    replay: Replay<'a>,
    summaries: &'a Summaries,
    /// The first if of the chain that each later one belongs to.
    routes: Table<Scope, Option<(Scope, Route)>>,
}

/// The links from `first` on, as far as their cases differ and nothing else needs their tests.
fn usable_links(tree: &Tree, live: &Liveness, first: Scope) -> Vec<Link> {
    let mut cases = FxHashSet::default();
    let is_free =
        |link: &Link| link.scope == first || live.is_used_once(tree.operands(link.scope)[0]);
    links(tree, first)
        .take_while(|link| is_free(link) && cases.insert(link.case))
        .collect()
}

impl<'a> Rewrite<'a> for Chainer<'a> {
    fn replay(&mut self) -> &mut Replay<'a> {
        &mut self.replay
    }

    fn scope(&mut self, inst: Inst, scope: Scope) {
        let tree = self.replay.old.tree;
        let is_plain =
            self.summaries[scope].convergent_ops == 0 && !self.summaries[scope].is_escaped();
        let links = if is_plain {
            usable_links(tree, self.replay.old.live, scope)
        } else {
            Vec::new()
        };
        let Some(last) = links.last().filter(|_| links.len() >= FEWEST_TESTS) else {
            return self.copy_scope(inst, scope);
        };
        let mut route: Route = tree.results(scope).iter().collect();
        for [outer, inner] in links.array_windows() {
            let results = tree.results(outer.scope);
            let given = tree.dfg.args(tree.terminator(outer.otherwise));
            for value in &mut route {
                if let Some(position) = results.position(*value) {
                    *value = given[position];
                }
            }
            self.routes[inner.scope] = Some((scope, route.clone()));
        }

        let selector = self.replay.value(last.selector);
        self.replay.old.labels[scope] = self.replay.new.begin_switch(selector, Hint::None);
        for link in &links {
            self.replay.new.begin_arm(&[link.case]);
            self.region(link.matched, Some(link.scope));
        }
        self.replay.new.begin_arm(&[]);
        self.region(last.otherwise, Some(last.scope));
        self.replay.end(scope);
    }

    fn terminator(&mut self, inst: Inst, parent: Option<Scope>) {
        let tree = self.replay.old.tree;
        let args = self.terminator_args(inst, parent);
        let Op::Exit(target) = tree.dfg[inst].op else {
            return self.replay.emit(inst, &args);
        };
        let Some((first, route)) = &self.routes[target] else {
            return self.replay.emit(inst, &args);
        };
        let replay = &mut self.replay;
        replay.bind_all(tree.results(target), args);
        let results = replay.values_for(route, tree.results(*first));
        replay.new.exit(replay.old.labels[*first], &results);
    }
}
