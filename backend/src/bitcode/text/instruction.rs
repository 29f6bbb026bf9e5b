//! Instructions.

use std::fmt::{self, Display, Write};

use super::{Printer, aligned, commas, when};
use crate::bitcode::*;

/// Each has a space before it.
pub fn keywords(promises: Promises) -> impl Display {
    const KEYWORDS: [(Promises, &str); 7] = [
        (Promises::NO_NANS, " nnan"),
        (Promises::NO_INFINITIES, " ninf"),
        (Promises::NO_SIGNED_ZEROS, " nsz"),
        (Promises::RECIPROCAL, " arcp"),
        (Promises::NO_UNSIGNED_WRAP, " nuw"),
        (Promises::NO_SIGNED_WRAP, " nsw"),
        (Promises::EXACT, " exact"),
    ];
    fmt::from_fn(move |f| {
        if promises.contains(Promises::UNSAFE_ALGEBRA) {
            return f.write_str(" fast");
        }
        for (promise, keyword) in KEYWORDS {
            f.write_str(when(promises.contains(promise), keyword))?;
        }
        Ok(())
    })
}

pub fn comparison(predicate: Operator) -> &'static str {
    if predicate.code < Operator::FIRST_INTEGER_PREDICATE {
        "fcmp"
    } else {
        "icmp"
    }
}

impl Printer<'_> {
    pub(super) fn instruction(
        &self,
        instruction: &Instruction,
        result: TypeId,
        out: &mut dyn Write,
    ) -> fmt::Result {
        use Instruction::*;
        let body = self.body;
        let ty = self.ty(result);
        match *instruction {
            Binary {
                operator,
                lhs,
                rhs,
                promises,
            } => {
                write!(out, "{}{} ", operator.name, keywords(promises))?;
                write!(out, "{}, {}", self.typed(lhs), self.value(rhs))
            }
            Compare {
                predicate,
                lhs,
                rhs,
                promises,
            } => {
                write!(out, "{}{} ", comparison(predicate), keywords(promises))?;
                write!(
                    out,
                    "{} {}, {}",
                    predicate.name,
                    self.typed(lhs),
                    self.value(rhs)
                )
            }
            Cast { operator, value } => {
                write!(out, "{} {} to {ty}", operator.name, self.typed(value))
            }
            Select {
                condition,
                then,
                otherwise,
            } => {
                write!(out, "select {}", self.values(&[condition, then, otherwise]))
            }
            ExtractValue {
                aggregate,
                index,
                ref deeper,
            } => {
                let path = commas(std::iter::once(&index).chain(body.indices(deeper)));
                write!(out, "extractvalue {}, {path}", self.typed(aggregate))
            }
            InsertValue {
                aggregate,
                value,
                index,
                ref deeper,
            } => {
                let path = commas(std::iter::once(&index).chain(body.indices(deeper)));
                write!(
                    out,
                    "insertvalue {}, {path}",
                    self.values(&[aggregate, value])
                )
            }
            ExtractElement { vector, index } => {
                write!(out, "extractelement {}", self.values(&[vector, index]))
            }
            InsertElement {
                vector,
                value,
                index,
            } => {
                write!(
                    out,
                    "insertelement {}",
                    self.values(&[vector, value, index])
                )
            }
            Shuffle {
                first,
                second,
                mask,
            } => {
                write!(out, "shufflevector {}", self.values(&[first, second, mask]))
            }
            Alloca { count, align } => {
                write!(out, "alloca {}", self.ty(self.module.pointee(result).0))?;
                let is_i32 = self.module.type_of(count, &body.locals) == self.module.i32;
                if !is_i32 || self.module.as_number(count) != Some(1) {
                    write!(out, ", {}", self.typed(count))?;
                }
                write!(out, "{}", aligned(align))
            }
            Address {
                ref operands,
                in_bounds,
            } => {
                let address = self.address(body.operands(operands));
                write!(
                    out,
                    "getelementptr{} {address}",
                    when(in_bounds, " inbounds")
                )
            }
            Load {
                pointer,
                align,
                volatile,
            } => {
                write!(out, "load{} ", when(volatile, " volatile"))?;
                write!(out, "{ty}, {}{}", self.typed(pointer), aligned(align))
            }
            Store {
                pointer,
                value,
                align,
                volatile,
            } => {
                write!(out, "store{} ", when(volatile, " volatile"))?;
                write!(out, "{}{}", self.values(&[value, pointer]), aligned(align))
            }
            AtomicRmw {
                operator,
                pointer,
                value,
                order,
            } => {
                write!(out, "atomicrmw {} ", operator.name)?;
                write!(
                    out,
                    "{} {}",
                    self.values(&[pointer, value]),
                    order.keyword()
                )
            }
            CompareExchange {
                pointer,
                expected,
                value,
                order,
                failure_order,
            } => {
                write!(out, "cmpxchg {} ", self.values(&[pointer, expected, value]))?;
                write!(out, "{} {}", order.keyword(), failure_order.keyword())
            }
            Call {
                function,
                ref arguments,
                style,
            } => self.call(function, body.operands(arguments), style, out),
            Phi(ref inputs) => {
                let input = |&(value, from): &(Value, Label)| {
                    fmt::from_fn(move |f| {
                        write!(f, "[ {}, {} ]", self.value(value), self.label(from))
                    })
                };
                write!(
                    out,
                    "phi {ty} {}",
                    commas(body.edges(inputs).iter().map(input))
                )
            }
            Jump(target) => write!(out, "br label {}", self.label(target)),
            Branch {
                condition,
                then,
                otherwise,
            } => {
                write!(out, "br {}, ", self.typed(condition))?;
                write!(
                    out,
                    "label {}, label {}",
                    self.label(then),
                    self.label(otherwise)
                )
            }
            Switch {
                selector,
                default,
                ref cases,
            } => {
                let default = self.label(default);
                writeln!(out, "switch {}, label {default} [", self.typed(selector))?;
                for &(value, target) in body.edges(cases) {
                    writeln!(
                        out,
                        "    {}, label {}",
                        self.typed(value),
                        self.label(target)
                    )?;
                }
                write!(out, "  ]")
            }
            Return(Some(value)) => write!(out, "ret {}", self.typed(value)),
            Return(None) => write!(out, "ret void"),
            Unreachable => write!(out, "unreachable"),
        }
    }

    fn call(
        &self,
        function: FunctionId,
        arguments: &[Value],
        style: CallStyle,
        out: &mut dyn Write,
    ) -> fmt::Result {
        let (result, parameters) = self.module.signature(function);
        let set = style.attribute_set();
        write!(out, "{}call", when(style.tail, "tail "))?;
        if style.convention != Convention::C {
            write!(out, " {}", style.convention.keyword())?;
        }
        let argument = |index: usize| {
            let ty = self.ty(parameters[index]);
            let attributes = self.attributes(set, Subject::Parameter(index as u32));
            let value = self.value(arguments[index]);
            fmt::from_fn(move |f| write!(f, "{ty}{attributes} {value}"))
        };
        write!(
            out,
            "{} {} {}({}){}",
            self.attributes(set, Subject::Result),
            self.ty(result),
            self.value(Value::Function(function)),
            commas((0..arguments.len()).map(argument)),
            self.attributes(set, Subject::Function),
        )
    }
}
