//! Writes expressions and types. Every literal is given a type, so that the rules for untyped ones
//! play no part.

use super::{Printer, pipeline};
use crate::fuzz::expression::{Binary, Comparison, Expression, Op, Unary, WaveOp};
use crate::fuzz::program::{Variable, VariableId};
use crate::fuzz::types::{Scalar, Type};

/// How an op is written.
enum Syntax {
    Prefix(&'static str),
    Infix(&'static str),
    Call(String),
    /// In a way of its own.
    Other,
}

impl<'a> Printer<'a> {
    /// Notes that the variable is used.
    pub(super) fn variable(&mut self, id: VariableId) -> &'a Variable {
        self.variables.insert(id);
        &self.program.variables[id]
    }

    pub(super) fn list<'e>(&mut self, args: impl IntoIterator<Item = &'e Expression>) -> String {
        args.into_iter()
            .map(|arg| self.expression(arg))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// An expression that can stand beside any operator.
    pub(super) fn operand(&mut self, expression: &Expression) -> String {
        let text = self.expression(expression);
        let is_loose = match syntax(expression) {
            Syntax::Prefix(_) | Syntax::Infix(_) => true,
            Syntax::Call(_) => false,
            Syntax::Other => {
                matches!(expression.op, Op::Conditional | Op::Convert) || text.starts_with('-')
            }
        };
        if is_loose { format!("({text})") } else { text }
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> String {
        let Expression { ty, op, args } = expression;
        match syntax(expression) {
            Syntax::Prefix(symbol) => return format!("{symbol}{}", self.operand(&args[0])),
            Syntax::Infix(symbol) => {
                return format!(
                    "{} {symbol} {}",
                    self.operand(&args[0]),
                    self.operand(&args[1])
                );
            }
            Syntax::Call(name) => return format!("{name}({})", self.list(args)),
            Syntax::Other => {}
        }
        match *op {
            Op::Constant(bits) => literal(ty.scalar(), bits),
            Op::Variable(id) => self.variable(id).name.clone(),
            Op::Field(field) => format!("{}.f{field}", self.operand(&args[0])),
            Op::Index => format!("{}[{}]", self.operand(&args[0]), self.expression(&args[1])),
            Op::Swizzle(ref picked) => format!(
                "{}.{}",
                self.operand(&args[0]),
                swizzle(&args[0].ty, picked)
            ),
            Op::Raw => format!(
                "{}.{}({})",
                self.operand(&args[0]),
                raw_method("Load", ty),
                self.expression(&args[1])
            ),
            Op::Conditional => {
                format!(
                    "{} ? {} : {}",
                    self.operand(&args[0]),
                    self.operand(&args[1]),
                    self.operand(&args[2])
                )
            }
            Op::Convert => format!("({}){}", type_name(ty), self.operand(&args[0])),
            _ => unreachable!("{op:?} is an operator or a call"),
        }
    }
}

fn syntax(Expression { ty, op, args }: &Expression) -> Syntax {
    let call = |name: &str| Syntax::Call(name.to_owned());
    let is_bool = || ty.scalar() == Scalar::Bool;
    match *op {
        Op::Unary(Unary::Negate) => Syntax::Prefix("-"),
        Op::Unary(Unary::Not) => Syntax::Prefix(if is_bool() { "!" } else { "~" }),
        Op::Unary(Unary::Abs) => call("abs"),
        Op::Unary(Unary::CountBits) => call("countbits"),
        Op::Unary(Unary::ReverseBits) => call("reversebits"),
        Op::Unary(Unary::FirstBitLow) => call("firstbitlow"),
        Op::Unary(Unary::FirstBitHigh) => call("firstbithigh"),
        Op::Unary(Unary::Floor) => call("floor"),
        Op::Unary(Unary::Ceil) => call("ceil"),
        Op::Unary(Unary::Trunc) => call("trunc"),
        Op::Unary(Unary::Saturate) => call("saturate"),

        Op::Binary(op) | Op::Rounded(op) => match op {
            Binary::Min => call("min"),
            Binary::Max => call("max"),
            // An operator would make integers of bools.
            Binary::And if is_bool() => call("and"),
            Binary::Or if is_bool() => call("or"),
            _ => Syntax::Infix(symbol(op).expect("the others are operators")),
        },
        Op::Compare(comparison) => Syntax::Infix(match comparison {
            Comparison::Equal => "==",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
        }),
        Op::LogicalAnd => Syntax::Infix("&&"),
        Op::LogicalOr => Syntax::Infix("||"),
        Op::Convert if ty.is_aggregate() || ty.width() != args[0].ty.width() => Syntax::Other,
        Op::Convert | Op::Construct => Syntax::Call(type_name(ty)),
        Op::BitCast => call(match ty.scalar() {
            Scalar::I16 => "asint16",
            Scalar::U16 => "asuint16",
            Scalar::F16 => "asfloat16",
            Scalar::I32 => "asint",
            Scalar::U32 => "asuint",
            Scalar::F32 => "asfloat",
            other => unreachable!("no bit cast gives {other:?}"),
        }),
        Op::AsDouble => call("asdouble"),
        Op::NonUniform => call("NonUniformResourceIndex"),
        Op::Mad => call("mad"),
        Op::Select => call("select"),
        Op::Any => call("any"),
        Op::All => call("all"),
        Op::Dot => call("dot"),
        Op::MatrixProduct => call("mul"),
        Op::Transpose => call("transpose"),
        Op::Wave(op) => call(wave_function(op)),
        Op::Constant(_)
        | Op::Variable(_)
        | Op::Field(_)
        | Op::Index
        | Op::Swizzle(_)
        | Op::Raw
        | Op::Conditional => Syntax::Other,
    }
}

pub fn symbol(op: Binary) -> Option<&'static str> {
    Some(match op {
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply => "*",
        Binary::Divide => "/",
        Binary::Remainder => "%",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::ShiftLeft => "<<",
        Binary::ShiftRight => ">>",
        Binary::Min | Binary::Max => return None,
    })
}

fn wave_function(op: WaveOp) -> &'static str {
    match op {
        WaveOp::LaneIndex => "WaveGetLaneIndex",
        WaveOp::IsFirst => "WaveIsFirstLane",
        WaveOp::Any => "WaveActiveAnyTrue",
        WaveOp::All => "WaveActiveAllTrue",
        WaveOp::AllEqual => "WaveActiveAllEqual",
        WaveOp::Ballot => "WaveActiveBallot",
        WaveOp::CountBits => "WaveActiveCountBits",
        WaveOp::PrefixCountBits => "WavePrefixCountBits",
        WaveOp::ReadFirst => "WaveReadLaneFirst",
        WaveOp::ReadAt => "WaveReadLaneAt",
        WaveOp::Reduce(Binary::Add) => "WaveActiveSum",
        WaveOp::Reduce(Binary::Multiply) => "WaveActiveProduct",
        WaveOp::Reduce(Binary::And) => "WaveActiveBitAnd",
        WaveOp::Reduce(Binary::Or) => "WaveActiveBitOr",
        WaveOp::Reduce(Binary::Xor) => "WaveActiveBitXor",
        WaveOp::Reduce(Binary::Min) => "WaveActiveMin",
        WaveOp::Reduce(Binary::Max) => "WaveActiveMax",
        WaveOp::Prefix(Binary::Add) => "WavePrefixSum",
        WaveOp::Prefix(Binary::Multiply) => "WavePrefixProduct",
        WaveOp::Reduce(_) | WaveOp::Prefix(_) => unreachable!("HLSL has no {op:?}"),
    }
}

fn swizzle(of: &Type, picked: &[usize]) -> String {
    match *of {
        Type::Matrix { columns, .. } => picked
            .iter()
            .map(|at| format!("_m{}{}", at / columns, at % columns))
            .collect(),
        _ => picked.iter().map(|&at| ['x', 'y', 'z', 'w'][at]).collect(),
    }
}

/// The variant of a raw buffer's `Load` or `Store` that moves a `ty`.
pub fn raw_method(verb: &str, ty: &Type) -> String {
    match ty {
        Type::Scalar(Scalar::U32) => verb.to_owned(),
        Type::Vector(Scalar::U32, len) => format!("{verb}{len}"),
        _ => format!("{verb}<{}>", type_name(ty)),
    }
}

pub fn literal(scalar: Scalar, bits: u64) -> String {
    let integer = scalar.to_integer(bits);
    let float = scalar.to_float(bits);
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::I16 | Scalar::U16 | Scalar::I32 => format!("{}({integer})", scalar_name(scalar)),
        Scalar::U32 => format!("{integer}u"),
        Scalar::I64 => format!("int64_t({bits:#X}ull)"),
        Scalar::U64 => format!("{integer}ull"),
        Scalar::F16 => format!("{float:?}h"),
        Scalar::F32 => format!("{float:?}f"),
        Scalar::F64 => format!("{float:?}l"),
    }
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I16 => "int16_t",
        Scalar::U16 => "uint16_t",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::I64 => "int64_t",
        Scalar::U64 => "uint64_t",
        Scalar::F16 => "half",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::Scalar(scalar) => scalar_name(*scalar).to_owned(),
        Type::Vector(scalar, len) => format!("{}{len}", scalar_name(*scalar)),
        Type::Matrix {
            scalar,
            rows,
            columns,
        } => format!("{}{rows}x{columns}", scalar_name(*scalar)),
        Type::Array(..) => declarator(ty, "").replace(' ', ""),
        Type::Struct(declared) => declared.name.clone(),
        Type::Buffer(buffer) if buffer.is_raw => pipeline::kind(buffer).to_owned(),
        Type::Buffer(buffer) => {
            format!("{}<{}>", pipeline::kind(buffer), type_name(&buffer.element))
        }
    }
}

pub fn declarator(ty: &Type, name: &str) -> String {
    match ty {
        Type::Array(element, len) => declarator(element, &format!("{name}[{len}]")),
        _ => format!("{} {name}", type_name(ty)),
    }
}
