//! `switch`, and its labels.

use midend::diagnostic::{Diagnostic, Warning};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Flow;
use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::BlockMarks;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::*;
use crate::hlsl::tree::{Case, ExprId, Hint, List, StmtKind};
use crate::hlsl::types::{Scalar, Type, TypeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Label {
    Case(u64),
    Default,
}

/// The switch whose body is being read.
struct OpenSwitch {
    /// The type of its selector.
    scalar: Scalar,
    is_reachable: bool,
    is_braced: bool,
    seen: FxHashSet<Label>,
    /// Labels may stand in plain blocks, so those only open scopes.
    blocks: SmallVec<[BlockMarks; 4]>,
}

impl OpenSwitch {
    fn has_case(&self, value: u64) -> bool {
        self.seen.contains(&Label::Case(value))
    }

    /// Whether a body without braces has had its one statement, given that it has begun.
    fn is_single_statement_over(&self) -> bool {
        !self.is_braced && self.blocks.is_empty()
    }
}

impl Checker<'_> {
    pub(super) fn switch_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        let value = self.tested_value()?;
        self.expect(RightParen)?;
        let scalar = self.selector_scalar(value)?;
        let ty = self.type_of(value);
        let enumerators = match self.get(ty) {
            Type::Enum(id) => self.types().enums[id].values.clone(),
            _ => Vec::new(),
        };
        let selector = self.coerce(value, TypeId::scalar(scalar));

        let outer = self.context.flow;
        self.context.flow = Flow {
            is_reachable: false,
            breaks: Some(false),
            ..outer
        };
        let mut switch = OpenSwitch {
            scalar,
            is_reachable: outer.is_reachable,
            is_braced: self.cursor.eat(LeftBrace),
            seen: FxHashSet::default(),
            blocks: SmallVec::new(),
        };
        let cases = self.cases(&mut switch);
        let inner = self.context.flow;

        let has_case = |value| switch.has_case(value);
        let has_default = switch.seen.contains(&Label::Default);
        let missing = enumerators
            .iter()
            .filter(|&&value| !has_case(value))
            .count();
        if missing > 0 && !has_default && cases.is_ok() && self.scalar_constant(selector).is_none()
        {
            let message = format!(
                "this has no 'default', and no case for {missing} of the values of '{}'",
                self.type_name(ty)
            );
            self.warn(Warning::Switch, span, message);
        }
        let always_matches = has_default
            || !enumerators.is_empty() && missing == 0
            || self.scalar_constant(selector).is_some_and(has_case);
        let can_be_skipped = outer.is_reachable && !always_matches;
        self.context.flow = Flow {
            is_reachable: inner.is_reachable || inner.breaks == Some(true) || can_be_skipped,
            breaks: outer.breaks,
            continues: inner.continues,
        };
        let kind = StmtKind::Switch {
            selector,
            cases: cases?,
            hint,
        };
        self.emit(kind, span);
        Ok(())
    }

    /// The type in which a switch compares `value` with its labels.
    fn selector_scalar(&mut self, value: ExprId) -> Checked<Scalar> {
        match self.types().numeric(self.concrete_type(value)) {
            Some(numeric) if numeric.shape.components() == 1 => {
                let is_wide_integer = numeric.scalar.is_integer() && numeric.scalar.bits() >= 32;
                Ok(if is_wide_integer {
                    numeric.scalar
                } else {
                    Scalar::Int
                })
            }
            _ => {
                let found = self.type_name_of(value);
                fail!(
                    self,
                    self.span_of(value),
                    "'switch' tests an integer, not '{found}'"
                )
            }
        }
    }

    fn at_label(&self) -> bool {
        matches!(self.cursor.token.symbol, sym::CASE | sym::DEFAULT)
    }

    fn at_end_of(&self, switch: &OpenSwitch) -> bool {
        self.cursor.at(End) || self.cursor.at(RightBrace) && switch.blocks.is_empty()
    }

    fn cases(&mut self, switch: &mut OpenSwitch) -> Checked<List<Case>> {
        let mut cases = SmallVec::<[Case; 8]>::new();
        while !self.at_end_of(switch) {
            cases.push(self.case(switch));
            if switch.is_single_statement_over() {
                break;
            }
        }
        while let Some(outer) = switch.blocks.pop() {
            self.scopes.close_block(outer);
        }
        if switch.is_braced {
            self.expect(RightBrace)?;
        }
        Ok(self.program.case_lists.add(&cases))
    }

    /// Any labels, and the statements up to the next one.
    fn case(&mut self, switch: &mut OpenSwitch) -> Case {
        let mut labels = SmallVec::<[u64; 4]>::new();
        let mut is_default = false;
        while self.at_label() {
            let span = self.cursor.span();
            let label = self.label(switch.scalar);
            self.cursor.skip_to(&[Colon, Semicolon]);
            self.cursor.eat(Colon);
            let Ok(label) = label else { continue };
            if !switch.seen.insert(label) {
                self.report(Diagnostic::error(span, "the switch already has this label"));
            }
            match label {
                Label::Case(value) => labels.push(value),
                Label::Default => is_default = true,
            }
            self.context.flow.is_reachable |= switch.is_reachable;
        }
        let first = self.statements.len();
        while !self.at_label() && !self.at_end_of(switch) {
            if self.cursor.eat(LeftBrace) {
                switch.blocks.push(self.scopes.open_block());
            } else if self.cursor.at(RightBrace)
                && let Some(outer) = switch.blocks.pop()
            {
                self.cursor.advance();
                self.scopes.close_block(outer);
            } else {
                self.recovering(Self::statement);
            }
            if switch.is_single_statement_over() {
                break;
            }
        }
        Case {
            labels: self.program.label_lists.add(&labels),
            is_default,
            body: self.take_statements(first),
        }
    }

    /// A label, up to its `:`.
    fn label(&mut self, scalar: Scalar) -> Checked<Label> {
        let label = if self.cursor.advance().symbol == sym::CASE {
            let value = self.assignment_expression()?;
            let value = self.integer_constant(value, "a case label")?;
            Label::Case(convert_scalar(value, Scalar::Int64, scalar))
        } else {
            Label::Default
        };
        if !self.cursor.at(Colon) {
            return self.expected("':'");
        }
        Ok(label)
    }
}
