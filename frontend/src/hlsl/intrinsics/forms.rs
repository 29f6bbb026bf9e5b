//! The ways to call an intrinsic, for the tests that must try them all.

use std::fmt;

use midend::diagnostic::Reported;
use midend::source::Span;

use super::Intrinsic;
use crate::files::Input;

use crate::hlsl::tree::{ExprKind, Program};
use crate::hlsl::types::{OBJECTS, ObjectKind, object_name};
use crate::hlsl::{Options, Report, Unit};

/// One row of the table with one number of arguments, and for a method on one kind of object.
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
    /// Every form that the table allows.
    pub fn all() -> Vec<Self> {
        let mut objects = vec![None];
        objects.extend(OBJECTS.iter().map(|&(_, object)| Some(object)));
        let mut forms = Vec::new();
        for row in Intrinsic::all() {
            for &object in objects.iter().filter(|&&object| row.belongs_to(object)) {
                let params = row.signature.params_on(object);
                let required = params.clone().filter(|param| !param.is_optional).count();
                for arguments in required..=params.count() {
                    forms.push(Self::new(row, object, arguments));
                }
            }
        }
        forms
    }

    /// The calls in `input`, as the checker resolves them.
    pub fn in_file(
        input: Input,
        options: &Options,
        report: &mut Report,
    ) -> Result<Vec<(Self, Span)>, Reported> {
        let program = Unit::new(input, options, report)?.program(&mut report.diagnostics)?;
        let exprs = program.exprs.values();
        Ok(exprs
            .filter_map(|expr| Some((Self::of(expr.kind, &program)?, expr.span)))
            .collect())
    }

    fn new(row: &Intrinsic, object: Option<ObjectKind>, arguments: usize) -> Self {
        let overload = row.overloads(object).position(|other| other == row);
        Self {
            name: row.name,
            object: object.map(object_name),
            overload: overload.expect("a row is one of its own overloads"),
            arguments,
        }
    }

    fn of(kind: ExprKind, program: &Program) -> Option<Self> {
        match kind {
            ExprKind::Intrinsic(row, args) => Some(Self::new(row, None, args.len())),
            ExprKind::Select { is_call: true, .. } => {
                Some(Self::new(Intrinsic::find("select", None)?, None, 3))
            }
            ExprKind::Method(row, args) => {
                let (&receiver, args) = program[args].split_first()?;
                let object = program.types.object(program[receiver].ty)?;
                Some(Self::new(row, Some(object.kind), args.len()))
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
        let arguments = vec!["_"; self.arguments].join(", ");
        write!(f, "{}({arguments}), overload {}", self.name, self.overload)
    }
}
