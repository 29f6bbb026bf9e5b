//! Errors, limits, and how functions are spelled in messages.

pub use midend::diagnostic::Reported;
use midend::diagnostic::{Diagnostic, Warning};
use midend::source::Span;

use super::Checker;
use crate::hlsl::symbol::Symbol;
use crate::hlsl::tree::{ExprId, FunctionId, Modifiers};
use crate::hlsl::types::TypeId;

pub type Checked<T> = Result<T, Reported>;

/// A bound on the input, which keeps time, memory and the depth of recursion in check.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: u32,
    what: &'static str,
}

impl Limit {
    pub const ERRORS: Self = Self {
        most: 20,
        what: "errors",
    };
    pub const NESTING: Self = Self {
        most: 4096,
        what: "levels of nesting",
    };
    pub const CHAIN: Self = Self {
        most: 16384,
        what: "chained operators and default arguments in one expression",
    };
    pub const TYPE_SIZE: Self = Self {
        most: 1 << 24,
        what: "scalars in one type",
    };
    pub const TYPE_DEPTH: Self = Self {
        most: 256,
        what: "levels of arrays and structs in one type",
    };
    pub const TEMPLATE_DEPTH: Self = Self {
        most: 512,
        what: "nested template instances",
    };
    pub const WORK: Self = Self {
        most: 1 << 25,
        what: "steps in look-ups, conversions and constants",
    };
    pub const REPARSE: Self = Self {
        most: 1 << 23,
        what: "tokens in all template instances",
    };
}

/// Reports an error with a formatted message, as an `Err`.
macro_rules! fail {
    ($checker:expr, $span:expr, $($format:tt)*) => {{
        let diagnostic = midend::diagnostic::Diagnostic::error($span, format!($($format)*));
        $checker.refuse(diagnostic)
    }};
}
pub(super) use fail;

impl Checker<'_> {
    /// Reports an error and abandons the construct.
    #[cold]
    pub(super) fn refuse<T>(&mut self, diagnostic: Diagnostic) -> Checked<T> {
        self.report(diagnostic);
        Err(Reported)
    }

    /// Reports an error after which checking can go on.
    #[cold]
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        if self.context.is_tentative || self.has_stopped {
            return;
        }
        if self.is_overworked() {
            return self.stop(Limit::WORK, diagnostic.span);
        }
        if self.notes.is_some() {
            // An editor wants every name, however many errors come first.
            self.errors += 1;
            return;
        }
        if self.errors == Limit::ERRORS.most {
            return self.stop(Limit::ERRORS, diagnostic.span);
        }
        self.errors += 1;
        let diagnostic = self.with_instance_notes(diagnostic);
        self.diagnostics.push(diagnostic);
    }

    #[cold]
    pub(super) fn warn(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        if !self.context.is_tentative && !self.has_stopped {
            self.diagnostics
                .push(Diagnostic::warning(warning, span, message));
        }
    }

    /// Counts steps whose number the length of the source does not bound. False once there have
    /// been too many.
    #[inline]
    pub(super) fn spend(&self, steps: u64) -> bool {
        self.work.set(self.work.get().saturating_add(steps));
        !self.is_overworked()
    }

    #[inline]
    pub(super) fn is_overworked(&self) -> bool {
        self.work.get() > Limit::WORK.most.into()
    }

    /// Reports a limit and gives up on the rest of the input.
    #[cold]
    pub(super) fn stop(&mut self, limit: Limit, span: Span) {
        if !self.has_stopped {
            let message = format!("over the limit of {} {}", limit.most, limit.what);
            self.diagnostics.push(Diagnostic::error(span, message));
            self.errors += 1;
            self.has_stopped = true;
        }
        self.cursor.seek_end();
    }

    /// [`Self::stop`], as an `Err`.
    #[cold]
    pub(super) fn exceed<T>(&mut self, limit: Limit, span: Span) -> Checked<T> {
        self.stop(limit, span);
        Err(Reported)
    }

    pub(super) fn text(&self, name: Symbol) -> &str {
        self.names.text(name)
    }

    pub(super) fn type_name(&self, ty: TypeId) -> String {
        self.types().name(ty)
    }

    pub(super) fn type_name_of(&self, expr: ExprId) -> String {
        self.type_name(self.type_of(expr))
    }

    pub(super) fn argument_types(&self, args: &[ExprId]) -> String {
        args.iter()
            .map(|&arg| self.type_name_of(arg))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn function_name(&self, id: FunctionId) -> String {
        let function = &self.program[id];
        format!("{}{}", function.qualifier, self.text(function.name))
    }

    pub(super) fn function_signature(&self, id: FunctionId) -> String {
        let params = self.declared_params(id).iter().map(|&param| {
            let param = &self.program[param];
            let direction = match param.modifiers & Modifiers::DIRECTION {
                Modifiers::IN => "",
                Modifiers::OUT => "out ",
                _ => "inout ",
            };
            format!("{direction}{}", self.type_name(param.ty))
        });
        let params: Vec<_> = params.collect();
        format!("{}({})", self.function_name(id), params.join(", "))
    }
}

/// "; did you mean 'x'?" for the closest of `known`, if it is close enough to be a slip.
pub fn suggestion<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> String {
    /// A distance takes time by the square of the length.
    const LONGEST: usize = 127;
    let lower = wanted.to_lowercase();
    let slack = wanted.len() / 3;
    let may_be_close = |name: &&str| {
        *name != wanted && name.len().abs_diff(wanted.len()) <= slack && name.len() <= LONGEST
    };
    let with_distance = |name: &'a str| (strsim::osa_distance(&lower, &name.to_lowercase()), name);
    match known.filter(may_be_close).map(with_distance).min() {
        Some((distance, name)) if distance <= slack => format!("; did you mean '{name}'?"),
        _ => String::new(),
    }
}
