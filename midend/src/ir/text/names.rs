//! Gives each thing in the text a name of its own.

use std::fmt::{self, Display};

use rustc_hash::{FxHashMap, FxHashSet};

use super::lex::is_wordy;
use crate::entity::Table;
use crate::interface::ResourceId;
use crate::ir::*;

/// Hands out words, none of them twice.
#[derive(Default)]
struct Namespace {
    taken: FxHashSet<String>,
    /// How often each wish was refused.
    refusals: FxHashMap<String, usize>,
}

impl Namespace {
    /// `wish` as a word, with a number after it if that is taken.
    fn claim(&mut self, wish: &str) -> String {
        let word = if wish.is_empty() {
            "_".into()
        } else {
            wish.replace(|character| !is_wordy(character), "_")
        };
        let mut name = word.clone();
        while !self.taken.insert(name.clone()) {
            let refusals = self.refusals.entry(word.clone()).or_default();
            *refusals += 1;
            name = format!("{word}.{refusals}");
        }
        name
    }
}

/// The names of what a module declares.
pub(super) struct Symbols {
    pub resources: Table<ResourceId, String>,
    pub globals: Table<GlobalId, String>,
    pub functions: Table<FuncId, String>,
}

impl Symbols {
    pub fn of(module: &Module) -> Self {
        let mut words = Namespace::default();
        Self {
            resources: module
                .interface
                .resources
                .values()
                .map(|resource| words.claim(&resource.name))
                .collect(),
            globals: module
                .globals
                .values()
                .map(|global| words.claim(&format!("${}", global.name)))
                .collect(),
            functions: module
                .functions
                .values()
                .map(|function| words.claim(&function.name))
                .collect(),
        }
    }
}

/// The names of the values of one body. Those without one are numbered in order, which keeps
/// differences small.
pub struct Names<'a> {
    dfg: &'a Dfg,
    symbols: &'a Symbols,
    /// Empty for a result that the text leaves out.
    values: Table<Value, String>,
}

impl<'a> Names<'a> {
    pub(super) fn of(tree: &'a Tree, symbols: &'a Symbols) -> Self {
        let dfg = &tree.dfg;
        let defined = definitions(tree);
        let mut values = Table::filled(dfg.value_count(), String::new());
        let mut words = Namespace::default();
        for &value in &defined {
            if let Some(name) = dfg.names.get(&value) {
                values[value] = words.claim(name);
            }
        }
        let mut numbered = (0..)
            .map(|number| format!("v{number}"))
            .filter(|name| !words.taken.contains(name));
        for &value in defined
            .iter()
            .filter(|value| !dfg.names.contains_key(value))
        {
            values[value] = numbered.next().expect("there are always more numbers");
        }
        Self {
            dfg,
            symbols,
            values,
        }
    }

    pub(super) fn is_shown(&self, value: Value) -> bool {
        !self.values[value].is_empty()
    }

    /// `value` as an operand.
    pub fn show(&self, value: Value) -> impl Display {
        let ty = self.dfg.ty(value);
        fmt::from_fn(move |f| {
            let is_type_plain = match self.dfg.def(value) {
                Def::Result(_) | Def::Param => return write!(f, "%{}", self.values[value]),
                Def::Global(global) => return f.write_str(&self.symbols.globals[global]),
                Def::Const(bits) => {
                    let constant = Const { ty, bits };
                    literal(constant).fmt(f)?;
                    matches!(ty, Type::I1 | Type::I32)
                        || ty == Type::F32 && constant.to_f64().is_finite()
                }
                Def::Undef => {
                    f.write_str("undef")?;
                    ty == Type::I32
                }
                Def::Absent => {
                    f.write_str("_")?;
                    ty == Type::I32
                }
            };
            if is_type_plain {
                Ok(())
            } else {
                write!(f, ":{ty}")
            }
        })
    }
}

/// A constant without its type. A float that is not finite is shown by its bits.
pub(super) fn literal(constant: Const) -> impl Display {
    fmt::from_fn(move |f| {
        if constant.ty.is_float() && !constant.to_f64().is_finite() {
            write!(f, "{:#x}", constant.bits)
        } else {
            constant.fmt(f)
        }
    })
}

/// The values whose definitions the text shows, in its order.
fn definitions(tree: &Tree) -> Vec<Value> {
    let dfg = &tree.dfg;
    let used: FxHashSet<Value> = tree
        .all_insts()
        .iter()
        .flat_map(|&inst| dfg.args(inst))
        .copied()
        .collect();
    let mut defined: Vec<Value> = tree.params.iter().collect();
    tree.walk(tree.body, |inst| {
        let InstData { op, results, .. } = dfg[inst];
        let last_used = results.iter().rposition(|result| used.contains(&result));
        let shown = if op.info().is_variadic() {
            results.len()
        } else {
            last_used.unwrap_or(0) + 1
        };
        defined.extend(results.iter().take(shown));
        if let Op::Scope(scope) = op {
            defined.extend(tree.scopes[scope].params.iter());
        }
    });
    defined
}
