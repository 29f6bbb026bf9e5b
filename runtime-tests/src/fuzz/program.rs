//! The programs that the fuzzer writes: one thread group's worth of typed HLSL.
//!
//! Every variable is declared, with a value, before any statement. So whatever statement is
//! removed, the rest still compiles, which the generator's repairs and the reducer rely on.

use super::expression::{Binary, Expression};
use super::types::Type;

/// An index of [`Program::variables`].
pub type VariableId = usize;

/// Each thread's `SV_GroupIndex`.
pub const THREAD: VariableId = 0;
/// Each thread's output is a polynomial in this, of the words that it recorded.
pub const RECORD_FACTOR: u32 = 33;

#[derive(Clone, Debug)]
pub struct Program {
    pub threads: usize,
    pub wave_size: usize,
    /// The `x` of shader model 6.x.
    pub minor_model: u32,
    pub has_16_bit_types: bool,
    /// Whether a thread stores its output at each record, or only as it ends. A store keeps much
    /// from moving.
    pub stores_each_record: bool,
    /// Whether what Direct3D defines, but a known driver gets wrong, counts as undefined.
    pub is_for_device: bool,
    pub variables: Vec<Variable>,
    /// Helpers, each of which calls only earlier ones, and last `main`.
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub storage: Storage,
    /// The bits of each of its scalars at the start.
    pub initial: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Local,
    PreciseLocal,
    Parameter(Direction),
    Static,
    StaticConst,
    /// An array with an equal run of elements for each thread, which clears it.
    GroupShared,
    CBuffer,
    Resource,
    /// A resource that is bound to the same memory as another.
    Alias(VariableId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub parameters: Vec<VariableId>,
    pub locals: Vec<VariableId>,
    /// The local that a helper returns if it runs to its end.
    pub result: Option<VariableId>,
    pub body: Block,
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// `place = value`, or `place op= value`.
    Assign {
        place: Expression,
        op: Option<Binary>,
        value: Expression,
    },
    /// Folds a value of any type into the thread's output.
    Record(Expression),
    Call {
        helper: usize,
        args: Vec<Argument>,
        result: VariableId,
    },
    Atomic(Atomic),
    Barrier(Barrier),
    If {
        hint: Option<Hint>,
        condition: Expression,
        then: Block,
        otherwise: Block,
    },
    Switch {
        selector: Expression,
        cases: Vec<Case>,
    },
    Loop(Loop),
    Break,
    Continue,
    Return(Option<Expression>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value(Expression),
    /// For `out` and `inout`.
    Lvalue(Expression),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Atomic {
    pub op: AtomicOp,
    pub place: Expression,
    /// The value, after what to compare with if there is that.
    pub operands: Vec<Expression>,
    pub original: Option<VariableId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomicOp {
    Combine(Binary),
    Exchange,
    CompareExchange,
}

/// Which memory a barrier orders. Each waits for the whole group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Barrier {
    Group,
    Device,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hint {
    Branch,
    Flatten,
    Loop,
    Unroll,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// `None` for `default`.
    pub label: Option<u32>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub form: LoopForm,
    pub hint: Option<Hint>,
    pub counter: VariableId,
    pub bound: Expression,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LoopForm {
    /// `for (counter = 0; counter < bound; counter++) body`.
    For,
    /// `counter = 0; do body while (++counter < bound)`.
    DoWhile,
    /// `for (counter = 0;; counter++) { if (counter >= bound) { last break; } body }`.
    Forever { last: Block },
    /// Loops until the body has run once for each value of `bound` in the wave, leaving by a
    /// `break` or by a flag.
    Waterfall { has_flag: bool },
}

/// What is directly in a statement.
#[derive(Default)]
pub struct Parts<'a> {
    /// The expressions whose values it uses, among them the indices of the places that it writes.
    pub values: Vec<&'a mut Expression>,
    pub blocks: Vec<&'a mut Block>,
}

impl Statement {
    pub fn assign(place: Expression, value: Expression) -> Self {
        debug_assert_eq!(place.ty, value.ty);
        Self::Assign {
            place,
            op: None,
            value,
        }
    }

    pub fn is_jump(&self) -> bool {
        matches!(self, Self::Break | Self::Continue | Self::Return(_))
    }

    pub fn parts_mut(&mut self) -> Parts<'_> {
        let mut parts = Parts::default();
        match self {
            Self::Assign { place, value, .. } => {
                parts.values.push(value);
                parts.values.extend(place.operands_mut());
            }
            Self::Record(value) | Self::Return(Some(value)) => parts.values.push(value),
            Self::Call { args, .. } => {
                for arg in args {
                    match arg {
                        Argument::Value(value) => parts.values.push(value),
                        Argument::Lvalue(place) => parts.values.extend(place.operands_mut()),
                    }
                }
            }
            Self::Atomic(Atomic {
                place, operands, ..
            }) => {
                parts.values.extend(operands);
                parts.values.extend(place.operands_mut());
            }
            Self::If {
                condition,
                then,
                otherwise,
                ..
            } => {
                parts.values.push(condition);
                parts.blocks.extend([then, otherwise]);
            }
            Self::Switch { selector, cases } => {
                parts.values.push(selector);
                parts
                    .blocks
                    .extend(cases.iter_mut().map(|case| &mut case.body));
            }
            Self::Loop(Loop {
                form, bound, body, ..
            }) => {
                parts.values.push(bound);
                parts.blocks.push(body);
                if let LoopForm::Forever { last } = form {
                    parts.blocks.push(last);
                }
            }
            Self::Barrier(_) | Self::Break | Self::Continue | Self::Return(None) => {}
        }
        parts
    }
}

impl Program {
    /// The variable whose memory `variable` uses.
    pub fn owner(&self, variable: VariableId) -> VariableId {
        match self.variables[variable].storage {
            Storage::Alias(owner) => owner,
            _ => variable,
        }
    }

    /// Removes every statement that equals one of `unwanted`.
    pub fn remove(&mut self, unwanted: &[Statement]) {
        let mut blocks: Vec<_> = self
            .functions
            .iter_mut()
            .map(|function| &mut function.body)
            .collect();
        while let Some(block) = blocks.pop() {
            block.retain(|statement| !unwanted.contains(statement));
            blocks.extend(
                block
                    .iter_mut()
                    .flat_map(|statement| statement.parts_mut().blocks),
            );
        }
    }
}
