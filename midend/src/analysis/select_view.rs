//! A scope's result, read as a select over the conditions that lead to its exits.
//!
//! This is only a view. It often cannot be built, since a later condition may exist in one arm
//! alone, so `|` and `&` here short-circuit. [`Ranges`](super::Ranges) follows the same paths.

use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::*;

/// Views that would branch more often than this are not worth reading.
const MAX_BRANCHES: u32 = 32;

/// A value, or a choice between two.
#[derive(PartialEq)]
pub enum SelectView {
    /// This value.
    Value(Value),
    /// The first where the condition holds, else the second.
    Select(Condition, Rc<SelectView>, Rc<SelectView>),
}

/// What a [`SelectView`] tests.
#[derive(Clone, PartialEq)]
pub enum Condition {
    /// A boolean, or its negation if the flag is false.
    Is(Value, bool),
    /// Whether a selector is one of some cases.
    In(Value, Vec<u64>),
    /// Two conditions.
    Joined(Connective, Box<[Condition; 2]>),
}

/// How two conditions are joined.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Connective {
    And,
    Or,
}

impl SelectView {
    /// The view of `value`, if it is the result of a scope without loops on the way to its exits.
    pub fn of(tree: &Tree, value: Value) -> Option<Rc<SelectView>> {
        let inst = tree.dfg.inst_of(value)?;
        let scope = tree.scope_of(inst)?;
        let index = tree.dfg[inst].results.position(value)?;
        let mut viewer = Viewer {
            tree,
            scope,
            index,
            continuations: FxHashMap::default(),
            branches: 0,
        };
        viewer.scope(scope).ok().flatten()
    }

    /// The view as text.
    pub fn display<'a>(&'a self, names: &'a Names) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| match self {
            Self::Value(value) => write!(f, "{}", names.show(*value)),
            Self::Select(condition, a, b) => {
                write!(
                    f,
                    "select({}, {}, {})",
                    condition.text(names, None),
                    a.display(names),
                    b.display(names)
                )
            }
        })
    }
}

impl Condition {
    fn text(&self, names: &Names, within: Option<Connective>) -> String {
        match self {
            Self::Is(value, holds) => {
                format!("{}{}", if *holds { "" } else { "!" }, names.show(*value))
            }
            Self::In(value, cases) => format!("{} in {cases:?}", names.show(*value)),
            Self::Joined(connective, parts) => {
                let [a, b] = parts
                    .each_ref()
                    .map(|part| part.text(names, Some(*connective)));
                let text = match connective {
                    Connective::And => format!("{a} & {b}"),
                    Connective::Or => format!("{a} | {b}"),
                };
                if within.is_some_and(|outer| outer != *connective) {
                    format!("({text})")
                } else {
                    text
                }
            }
        }
    }
}

/// `None` on a path that never gives the result.
type Outcome = Option<Rc<SelectView>>;

fn select(condition: Condition, a: Outcome, b: Outcome) -> Outcome {
    let (Some(a), Some(b)) = (a.clone(), b.clone()) else {
        return a.or(b);
    };
    let join = |connective, inner: &Condition| {
        Condition::Joined(connective, Box::new([condition.clone(), inner.clone()]))
    };
    let negated = |inner: &Condition| {
        if let Condition::Is(value, holds) = *inner {
            Some(Condition::Is(value, !holds))
        } else {
            None
        }
    };
    Some(Rc::new(match (&*a, &*b) {
        _ if a == b => return Some(a),
        (_, SelectView::Select(inner, x, y)) if *x == a => {
            SelectView::Select(join(Connective::Or, inner), a, y.clone())
        }
        (SelectView::Select(inner, x, y), _) if *y == b => {
            SelectView::Select(join(Connective::And, inner), x.clone(), b)
        }
        (_, SelectView::Select(inner, x, y))
            if let Some(inner) = negated(inner).filter(|_| *y == a) =>
        {
            SelectView::Select(join(Connective::Or, &inner), a, x.clone())
        }
        _ => SelectView::Select(condition, a, b),
    }))
}

/// There is a loop on the way, or too many branches.
struct NoView;

struct Viewer<'a> {
    tree: &'a Tree,
    scope: Scope,
    index: usize,
    /// The code after each inner scope.
    continuations: FxHashMap<Scope, &'a [Inst]>,
    branches: u32,
}

impl<'a> Viewer<'a> {
    fn scope(&mut self, scope: Scope) -> Result<Outcome, NoView> {
        let tree = self.tree;
        let data = &self.tree.scopes[scope];
        self.branches += data.arms.len() as u32;
        if data.kind == ScopeKind::Loop || self.branches > MAX_BRANCHES {
            return Err(NoView);
        }
        let (last, others) = data.arms.split_last().expect("a scope has an arm");
        let mut outcome = self.sequence(tree.insts(last.region))?;
        for arm in others.iter().rev() {
            let operand = tree.operands(scope)[0];
            let condition = if data.kind == ScopeKind::If {
                Condition::Is(operand, true)
            } else {
                Condition::In(operand, arm.cases.to_vec())
            };
            outcome = select(condition, self.sequence(tree.insts(arm.region))?, outcome);
        }
        Ok(outcome)
    }

    fn sequence(&mut self, insts: &'a [Inst]) -> Result<Outcome, NoView> {
        let tree = self.tree;
        let dfg = &self.tree.dfg;
        for (position, &inst) in insts.iter().enumerate() {
            match dfg[inst].op {
                Op::Scope(inner) if tree.is_escaped(inner) => {
                    self.continuations.insert(inner, &insts[position + 1..]);
                    return self.scope(inner);
                }
                Op::Exit(target) if target == self.scope => {
                    return Ok(Some(Rc::new(SelectView::Value(dfg.args(inst)[self.index]))));
                }
                Op::Exit(target) if let Some(&continuation) = self.continuations.get(&target) => {
                    return self.sequence(continuation);
                }
                _ => {}
            }
        }
        Ok(None)
    }
}
