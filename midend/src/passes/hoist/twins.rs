//! Finds the instructions that would compute the same if they ran ahead of their scope.
//!
//! Two loads with the same operands are equal only if they read the same state, and two wave ops
//! only if they also run in the same lanes. That is known just of the candidates of one scope,
//! which could all run at its start. So nothing else is numbered here, and no number outlives the
//! scope.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Dfg, Flags, Inst, Op, Type, Value};

/// The instructions that compute one thing, and their arms, both in order.
#[derive(Default)]
pub(super) struct Class {
    pub insts: SmallVec<[Inst; 2]>,
    pub arms: SmallVec<[usize; 2]>,
}

/// The candidates of one scope, in classes.
pub(super) struct Twins {
    /// Each comes after the classes of its operands.
    classes: Vec<Class>,
    indices: FxHashMap<Inst, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    op: Op,
    ty: Type,
    /// Those of an impure op. The builder reconciles the flags of pure twins.
    flags: Option<Flags>,
    operands: SmallVec<[Value; 4]>,
}

impl Twins {
    /// Sorts the candidates of each arm. `follows` gives a convergent op one more operand: the one
    /// before it.
    pub fn among(
        dfg: &Dfg,
        arms: impl Iterator<Item = impl Iterator<Item = Inst>>,
        follows: &FxHashMap<Inst, Value>,
    ) -> Self {
        let mut twins = Twins {
            classes: Vec::new(),
            indices: FxHashMap::default(),
        };
        let mut known: FxHashMap<Key, usize> = FxHashMap::default();
        for (arm, candidates) in arms.enumerate() {
            for inst in candidates {
                let key = twins.key(dfg, inst, follows.get(&inst));
                let index = *known.entry(key).or_insert_with(|| {
                    twins.classes.push(Class::default());
                    twins.classes.len() - 1
                });
                twins.indices.insert(inst, index);
                let class = &mut twins.classes[index];
                class.insts.push(inst);
                if class.arms.last() != Some(&arm) {
                    class.arms.push(arm);
                }
            }
        }
        twins
    }

    pub fn classes(&self) -> impl Iterator<Item = &Class> {
        self.classes.iter()
    }

    pub fn class_of(&self, candidate: Inst) -> &Class {
        &self.classes[self.indices[&candidate]]
    }

    fn key(&self, dfg: &Dfg, inst: Inst, follows: Option<&Value>) -> Key {
        let data = &dfg[inst];
        let mut operands: SmallVec<[Value; 4]> = dfg
            .args(inst)
            .iter()
            .chain(follows)
            .map(|&operand| self.leader(dfg, operand))
            .collect();
        if data.op.info().commutative {
            operands[..2].sort_unstable();
        }
        Key {
            op: data.op,
            ty: data.ty,
            flags: (!data.is_pure()).then_some(data.flags),
            operands,
        }
    }

    /// The value that stands for `value` and its twins. What is no candidate equals only itself.
    fn leader(&self, dfg: &Dfg, value: Value) -> Value {
        if let Some(inst) = dfg.inst_of(value)
            && let Some(&class) = self.indices.get(&inst)
            && let Some(position) = dfg[inst].results.position(value)
        {
            dfg[self.classes[class].insts[0]].results.get(position)
        } else {
            value
        }
    }
}
