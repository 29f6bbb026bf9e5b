//! The ways to call a built-in, for the tests that must try them all.

use std::fmt;
use std::path::Path;

use midend::source::Span;

use super::{Intrinsic, Method, Param, Pattern, Signature};
use crate::hlsl::check::{OBJECTS, object_name};
use crate::hlsl::preprocess::preprocess;
use crate::hlsl::tree::{ExprId, ExprKind, Program};
use crate::hlsl::types::ObjectKind;
use crate::hlsl::{Options, Report, SourceCache, check_unit};

/// One overload of a built-in with one number of arguments, and for a method on one kind of object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallForm {
    /// The name of the function or method.
    pub name: &'static str,
    /// The type that has the method.
    pub object: Option<&'static str>,
    /// The position among the overloads that the function or object has.
    pub overload: usize,
    /// How many arguments are given.
    pub arguments: usize,
}

impl CallForm {
    /// Every form that the two tables allow.
    pub fn all() -> Vec<Self> {
        let mut callees: Vec<_> = Intrinsic::ALL
            .iter()
            .copied()
            .map(Callee::Function)
            .collect();
        for &method in Method::ALL {
            callees.extend(
                OBJECTS
                    .iter()
                    .map(|&(_, object)| Callee::Method(method, object)),
            );
        }
        let mut forms = Vec::new();
        for callee in callees {
            for (overload, params) in callee.overloads().iter().enumerate() {
                let counts = required(params)..=params.len();
                forms.extend(counts.map(|arguments| callee.form(overload, arguments)));
            }
        }
        forms
    }

    /// The calls in the file at `path`, as the checker resolves them. Gives nothing if it reported an error.
    pub fn in_file(
        path: &Path,
        options: &Options,
        report: &mut Report,
    ) -> Option<Vec<(Self, Span)>> {
        let cache = SourceCache::default();
        let mut unit = preprocess(path, options, &cache, report)?;
        let program = check_unit(&mut unit, options, &cache, &mut report.diagnostics)?;
        let exprs = program.exprs.values();
        Some(
            exprs
                .filter_map(|expr| Some((Self::of(expr.kind, &program)?, expr.span)))
                .collect(),
        )
    }

    fn of(kind: ExprKind, program: &Program) -> Option<Self> {
        match kind {
            ExprKind::Intrinsic(intrinsic, args) => {
                Callee::Function(intrinsic).resolve(&program[args], program)
            }
            ExprKind::Select {
                test, arms: [a, b], ..
            } => Callee::Function(Intrinsic::Select).resolve(&[test, a, b], program),
            ExprKind::Method(method, args) => {
                let (&receiver, args) = program[args].split_first()?;
                let object = program.types.object(program[receiver].ty)?;
                Callee::Method(method, object.kind).resolve(args, program)
            }
            _ => None,
        }
    }
}

impl fmt::Display for CallForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(object) = self.object {
            write!(f, "{object}.")?;
        }
        write!(
            f,
            "{}({}), overload {}",
            self.name,
            vec!["_"; self.arguments].join(", "),
            self.overload
        )
    }
}

#[derive(Clone, Copy)]
enum Callee {
    Function(Intrinsic),
    Method(Method, ObjectKind),
}

impl Callee {
    /// The parameters of each overload.
    fn overloads(self) -> Vec<Vec<Param>> {
        match self {
            Self::Function(intrinsic) => intrinsic
                .signatures()
                .iter()
                .map(|signature| signature.params.to_vec())
                .collect(),
            Self::Method(method, object) => {
                let params = |signature: &Signature| signature.params_on(Some(object)).collect();
                method.overloads(object).map(params).collect()
            }
        }
    }

    fn form(self, overload: usize, arguments: usize) -> CallForm {
        match self {
            Self::Function(intrinsic) => CallForm {
                name: intrinsic.name(),
                object: None,
                overload,
                arguments,
            },
            Self::Method(method, object) => CallForm {
                name: method.name(),
                object: Some(object_name(object)),
                overload,
                arguments,
            },
        }
    }

    /// The tree does not record the overload, but they all differ in their counts or in where they take numbers.
    fn resolve(self, args: &[ExprId], program: &Program) -> Option<CallForm> {
        let suits = |(param, &arg): (&Param, &ExprId)| {
            !matches!(param.pattern, Pattern::Numeric(..))
                || program.types.numeric(program[arg].ty).is_some()
        };
        let overload = self.overloads().iter().position(|params| {
            (required(params)..=params.len()).contains(&args.len())
                && params.iter().zip(args).all(suits)
        })?;
        Some(self.form(overload, args.len()))
    }
}

fn required(params: &[Param]) -> usize {
    params.iter().filter(|param| !param.is_optional).count()
}
