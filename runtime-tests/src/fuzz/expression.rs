//! Expressions. They have no side effects, so the order in which operands are evaluated never
//! matters.

use super::program::VariableId;
use super::types::{Scalar, Type, UINT};

#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    pub ty: Type,
    pub op: Op,
    pub args: Vec<Expression>,
}

/// An op that works component by component repeats a scalar operand for each.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// The bits of a scalar.
    Constant(u64),
    Variable(VariableId),
    Field(usize),
    /// `place[index]`.
    Index,
    /// These components of a vector or matrix.
    Swizzle(Vec<usize>),
    /// What a raw buffer holds at a byte address.
    Raw,
    /// `NonUniformResourceIndex`.
    NonUniform,
    Unary(Unary),
    Binary(Binary),
    /// Float arithmetic that may round. Its result must reach the output through `precise`
    /// variables alone.
    Rounded(Binary),
    Compare(Comparison),
    Mad,
    /// `select`, which evaluates all its operands.
    Select,
    /// `?:`, which like `&&` and `||` evaluates an operand only in the threads that need it.
    Conditional,
    LogicalAnd,
    LogicalOr,
    /// A cast to the same shape, or from a scalar to any type.
    Convert,
    BitCast,
    /// `asdouble(low, high)`.
    AsDouble,
    /// A vector or matrix of its operands' components.
    Construct,
    Any,
    All,
    Dot,
    /// `mul`, of a matrix and a vector or matrix.
    MatrixProduct,
    Transpose,
    Wave(WaveOp),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Negate,
    /// `~`, or `!` for a bool.
    Not,
    Abs,
    CountBits,
    ReverseBits,
    FirstBitLow,
    FirstBitHigh,
    Floor,
    Ceil,
    Trunc,
    Saturate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaveOp {
    LaneIndex,
    IsFirst,
    Any,
    All,
    AllEqual,
    Ballot,
    CountBits,
    PrefixCountBits,
    ReadFirst,
    ReadAt,
    Reduce(Binary),
    Prefix(Binary),
}

impl Op {
    pub fn of(self, ty: Type, args: impl Into<Vec<Expression>>) -> Expression {
        Expression {
            ty,
            op: self,
            args: args.into(),
        }
    }
}

impl Comparison {
    pub const ALL: [Self; 6] = [
        Self::Equal,
        Self::NotEqual,
        Self::Less,
        Self::LessOrEqual,
        Self::Greater,
        Self::GreaterOrEqual,
    ];
}

impl Expression {
    pub fn constant(scalar: Scalar, bits: u64) -> Self {
        Op::Constant(bits & scalar.mask()).of(Type::Scalar(scalar), [])
    }

    pub fn whole(scalar: Scalar, value: i64) -> Self {
        Self::constant(scalar, scalar.whole_bits(value))
    }

    pub fn uint(value: usize) -> Self {
        Self::constant(Scalar::U32, value as u64)
    }

    pub fn unary(self, op: Unary) -> Self {
        Op::Unary(op).of(self.ty.clone(), [self])
    }

    pub fn binary(self, op: Binary, other: Self) -> Self {
        Op::Binary(op).of(self.wider_type(&other).clone(), [self, other])
    }

    /// `self op value`, with `value` in the same scalar type.
    pub fn with(self, op: Binary, value: i64) -> Self {
        let constant = Self::whole(self.ty.scalar(), value);
        self.binary(op, constant)
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Op::Compare(comparison).of(
            self.wider_type(&other).with_scalar(Scalar::Bool),
            [self, other],
        )
    }

    pub fn convert(self, ty: &Type) -> Self {
        if self.ty == *ty {
            self
        } else {
            Op::Convert.of(ty.clone(), [self])
        }
    }

    pub fn index(self, index: Self) -> Self {
        debug_assert_eq!(index.ty, UINT);
        let (element, _) = self
            .ty
            .elements()
            .expect("only what has elements is indexed");
        Op::Index.of(element, [self, index])
    }

    pub fn swizzle(self, components: Vec<usize>) -> Self {
        let ty = Type::scalar_or_vector(self.ty.scalar(), components.len());
        Op::Swizzle(components).of(ty, [self])
    }

    fn wider_type<'a>(&'a self, other: &'a Self) -> &'a Type {
        if self.ty.is_scalar() {
            &other.ty
        } else {
            &self.ty
        }
    }

    /// Whether it names storage. Its first operand, if it has one, is then a place too.
    pub fn is_place(&self) -> bool {
        match self.op {
            Op::Variable(_) | Op::Field(_) | Op::Index | Op::Raw => true,
            Op::Swizzle(_) => matches!(self.args[0].op, Op::Variable(_) | Op::Field(_) | Op::Index),
            _ => false,
        }
    }

    /// The variable that a place is part of.
    pub fn root(&self) -> VariableId {
        match self.op {
            Op::Variable(variable) => variable,
            _ => self.args[0].root(),
        }
    }

    /// The outermost expressions in it whose values are used. Those of a place are its indices.
    pub fn operands_mut(&mut self) -> Vec<&mut Expression> {
        let is_place = self.is_place();
        let mut args = self.args.iter_mut();
        let base = if is_place { args.next() } else { None };
        base.into_iter()
            .flat_map(Self::operands_mut)
            .chain(args)
            .collect()
    }

    /// Itself and everything in it, from the outside in.
    pub fn nodes(&self) -> Vec<&Expression> {
        let mut nodes = vec![self];
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            nodes.extend(&node.args);
            next += 1;
        }
        nodes
    }
}
