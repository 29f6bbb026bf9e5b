//! The programs that the fuzzer writes: a small, well-defined part of HLSL, rich in divergent control flow.
//!
//! Every value is a `uint`, and a condition is one that is 0 or 1. Statements and expressions each have one
//! shape, so that the reducer needs to know none of their kinds.

/// A function's variables: first the free ones, of which a helper's parameters are the first two, then one
/// counter for each depth of loop.
pub const FREE_VARIABLES: usize = 4;
pub const COUNTERS: usize = 3;
/// The length of each function's local array.
pub const ARRAY_LENGTH: u32 = 4;
/// Each lane's output is a polynomial in this, of the values that it recorded.
pub const RECORD_FACTOR: u32 = 33;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Constant(u32),
    Variable(usize),
    Lane,
    /// The lane's own input.
    Input,
    /// Lane 0's input.
    UniformInput,
    Element,
    Add,
    Subtract,
    Multiply,
    BitAnd,
    BitXor,
    Min,
    ShiftRight(u32),
    Remainder(u32),
    Select,
    Less,
    Equal,
    Not,
    And,
    Or,
    Ballot,
    CountBits,
    Sum,
    BitOr,
    Max,
    PrefixSum,
    ReadFirst,
    IsFirst,
    Any,
    All,
    AllEqual,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub op: Op,
    pub args: Vec<Expression>,
}

/// What each kind does with its expressions `e` and blocks `b`.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `variable = e0`.
    Assign(usize),
    /// `array[e0] = e1`.
    SetElement,
    /// Folds `e0` into the lane's output.
    Record,
    /// `result = helper(e0, shared)`, whose second parameter is `inout`.
    Call {
        helper: usize,
        result: usize,
        shared: usize,
    },
    /// `if (e0) b0 else b1`.
    If,
    /// Runs on from the block that has the value of `e0` as its label, or else from the one labelled `None`.
    Switch(Vec<Option<u32>>),
    /// `for (counter = 0; counter < e0; counter++) b0`.
    For(usize),
    /// `counter = 0; do b0 while (++counter < e0)`.
    DoWhile(usize),
    /// `for (counter = 0;; counter++) { if (counter >= e0) { b1 break; } b0 }`.
    Forever(usize),
    /// Loops until `b0` has run once for each value of `e0`, leaving by a `break` or by a flag.
    Waterfall {
        counter: usize,
        has_flag: bool,
    },
    Break,
    Continue,
    /// `return e0`; in `main`, a plain `return`.
    Return,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: Kind,
    /// An attribute such as `[branch]`, or nothing.
    pub hint: &'static str,
    pub expressions: Vec<Expression>,
    pub blocks: Vec<Block>,
}

pub type Block = Vec<Statement>;

/// One wave's worth of work.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// Helpers, each of which calls only earlier ones, and last `main`. A helper that runs to its end returns
    /// its first variable.
    pub functions: Vec<Block>,
    /// One value a lane.
    pub inputs: Vec<u32>,
}

impl Op {
    pub fn of<const N: usize>(self, args: [Expression; N]) -> Expression {
        Expression { op: self, args: args.into() }
    }

    pub fn is_condition(self) -> bool {
        use Op::*;
        matches!(self, Less | Equal | Not | And | Or | IsFirst | Any | All | AllEqual)
    }
}

impl Kind {
    pub fn of(self, expressions: impl Into<Vec<Expression>>, blocks: impl Into<Vec<Block>>) -> Statement {
        Statement { kind: self, hint: "", expressions: expressions.into(), blocks: blocks.into() }
    }
}
