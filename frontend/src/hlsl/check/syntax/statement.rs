//! Statements, and whether control can reach the end of one.

use std::mem;

use midend::source::Span;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Place;
use crate::hlsl::check::constant::convert_scalar;
use crate::hlsl::check::report::{Reported, fail};
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::{self, *};
use crate::hlsl::tree::{Case, ExprId, ExprKind, Hint, List, Stmt, StmtId, StmtKind, VarId};
use crate::hlsl::types::{Scalar, Type, TypeId};

/// What is known of control flow at the cursor. Conditions that are constant count.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub is_reachable: bool,
    /// Inside a loop or switch: whether a reachable `break` leaves it.
    breaks: Option<bool>,
    /// Inside a loop: whether it has a reachable `continue`.
    continues: Option<bool>,
}

impl Checker<'_> {
    fn emit(&mut self, kind: StmtKind, span: Span) {
        let statement = self.program.stmts.push(Stmt { kind, span });
        self.statements.push(statement);
    }

    pub(in crate::hlsl::check) fn emit_declaration(&mut self, var: VarId) {
        self.emit(StmtKind::Declare(var), self.program[var].span);
    }

    /// Takes the statements emitted since there were `first`.
    fn take_statements(&mut self, first: usize) -> List<StmtId> {
        let list = self.program.stmt_lists.add(&self.statements[first..]);
        self.statements.truncate(first);
        list
    }

    /// Runs `parse` in a block's scope, and gathers what it emits into one statement.
    fn scoped(&mut self, parse: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<StmtId> {
        let marks = self.scopes.open_block();
        let scope = self.context.scope;
        let statement = self.gathered(parse);
        self.scopes.close_block(marks);
        self.context.scope = scope;
        statement
    }

    fn gathered(&mut self, parse: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<StmtId> {
        let first = self.statements.len();
        let start = self.cursor.span();
        let parsed = parse(self);
        if let (Ok(()), &[only]) = (&parsed, &self.statements[first..]) {
            self.statements.pop();
            return Ok(only);
        }
        let kind = StmtKind::Block(self.take_statements(first));
        parsed.map(|()| {
            self.program.stmts.push(Stmt {
                kind,
                span: self.cursor.span_from(start),
            })
        })
    }

    /// A function's braces, which share the scope of its parameters.
    pub(super) fn body(&mut self) -> Checked<StmtId> {
        let first = self.statements.len();
        let start = self.cursor.span();
        let parsed = self.braces();
        let kind = StmtKind::Block(self.take_statements(first));
        parsed.map(|()| {
            self.program.stmts.push(Stmt {
                kind,
                span: self.cursor.span_from(start),
            })
        })
    }

    fn braces(&mut self) -> Checked<()> {
        self.expect(LeftBrace)?;
        while !matches!(self.cursor.token.kind, RightBrace | End) {
            self.recovering(Self::statement);
        }
        self.expect(RightBrace)
    }

    /// The statement that an `if` or a loop governs.
    fn branch(&mut self) -> Checked<StmtId> {
        self.scoped(|this| {
            if this.cursor.at(LeftBrace) {
                return this.nested(Self::braces);
            }
            this.recovering(Self::statement);
            Ok(())
        })
    }

    fn statement(&mut self) -> Checked<()> {
        self.chained = 0;
        let hint = if self.cursor.at(LeftBracket) {
            self.statement_hint()?
        } else {
            Hint::None
        };
        let token = self.cursor.token;
        let statement = match (token.kind, token.symbol) {
            (Semicolon, _) => return self.semicolon(),
            (LeftBrace, _) => self.scoped(Self::braces)?,
            (_, sym::IF) => self.scoped(|this| this.if_statement(hint))?,
            (_, sym::SWITCH) => self.scoped(|this| this.switch_statement(hint))?,
            (_, sym::WHILE) => self.scoped(|this| this.while_statement(hint))?,
            (_, sym::FOR) if self.is_hlsl_2021() => self.scoped(|this| this.for_statement(hint))?,
            (_, sym::FOR) => {
                let marks = self.scopes.open_block();
                let parsed = self.for_statement(hint);
                self.scopes.leak_block(marks);
                return parsed;
            }
            (_, sym::DO) => return self.do_statement(hint),
            (_, sym::RETURN) => return self.return_statement(),
            (_, sym::BREAK | sym::CONTINUE | sym::DISCARD) => return self.jump_statement(),
            (_, sym::USING) => return self.using_declaration(),
            (_, sym::STATIC_ASSERT) => return self.static_assertion(),
            (_, sym::CASE | sym::DEFAULT) => {
                return fail!(
                    self,
                    token.span(),
                    "a label must stand in the braces of a switch, outside any branch or loop"
                );
            }
            _ => return self.simple_statement(),
        };
        self.statements.push(statement);
        Ok(())
    }

    /// A declaration or an expression, with its `;`.
    fn simple_statement(&mut self) -> Checked<()> {
        if let Some(specifier) = self.declaration_start()? {
            return self.declarators(specifier, Default::default(), Place::Local);
        }
        let expr = self.expression()?;
        let expr = self.settle(expr)?;
        self.suspect_statement(expr);
        self.emit(StmtKind::Expr(expr), self.span_of(expr));
        self.semicolon()
    }

    /// Reads the specifier, if a declaration and not an expression starts here.
    fn declaration_start(&mut self) -> Checked<Option<super::Specifier>> {
        let start = self.cursor;
        match self.try_specifier()? {
            Some(_) if self.cursor.at(LeftParen) => self.backtrack(start).map(|()| None),
            None if start.at_name() && start.ahead(1).kind == Identifier => {
                match self.lookup(start.token.symbol) {
                    Some(Binding::Var(_)) => Ok(None),
                    _ => self.specifier().map(Some),
                }
            }
            found => Ok(found),
        }
    }

    /// An expression, or the declaration of a variable that stands for its value.
    fn tested_value(&mut self) -> Checked<ExprId> {
        let start = self.cursor.span();
        let Some(specifier) = self.declaration_start()? else {
            return self
                .expression()
                .inspect(|&value| self.suspect_condition(value, start));
        };
        let name = self.identifier()?;
        let var = self.variable(specifier, name.symbol, name.span(), Place::Local)?;
        match var.and_then(|var| Some((var, self.program.vars[var].init.take()?))) {
            Some((var, value)) => {
                self.program.vars[var].is_written = true;
                let place = self.add(ExprKind::Var(var), specifier.ty, name.span());
                Ok(self.add(ExprKind::Assign(place, value), specifier.ty, name.span()))
            }
            None => fail!(
                self,
                name.span(),
                "a variable declared as a condition needs a value"
            ),
        }
    }

    /// Parses a clause up to and including `closer`. After an error in it, the statement goes on.
    fn clause(
        &mut self,
        closer: TokenKind,
        parse: impl FnOnce(&mut Self) -> Checked<ExprId>,
    ) -> Checked<Option<ExprId>> {
        let start = self.cursor;
        match parse(self).and_then(|expr| self.expect(closer).map(|()| expr)) {
            Ok(expr) => Ok(Some(expr)),
            Err(Reported) => {
                self.rewind(start);
                self.cursor.skip_to(&[closer, Semicolon, LeftBrace]);
                if self.cursor.eat(closer) {
                    Ok(None)
                } else {
                    Err(Reported)
                }
            }
        }
    }

    /// A condition, and whether it can be true and can be false.
    fn test(&mut self, construct: &str, closer: TokenKind) -> Checked<(ExprId, [bool; 2])> {
        let span = self.cursor.span();
        let Some(test) = self.clause(closer, |this| {
            this.tested_value()
                .and_then(|value| this.condition(value, construct))
        })?
        else {
            return Ok((
                self.add(ExprKind::Literal(1), TypeId::BOOL, span),
                [true; 2],
            ));
        };
        Ok((
            test,
            self.scalar_constant(test)
                .map_or([true; 2], |value| [value != 0, value == 0]),
        ))
    }

    fn if_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        let (condition, [can_hold, can_fail]) = self.test("if", RightParen)?;
        let is_reachable = self.context.flow.is_reachable;
        self.context.flow.is_reachable &= can_hold;
        let then = self.branch()?;
        let falls_out = mem::replace(
            &mut self.context.flow.is_reachable,
            is_reachable && can_fail,
        );
        let otherwise = if self.cursor.eat_word(sym::ELSE) {
            Some(self.branch()?)
        } else {
            None
        };
        self.context.flow.is_reachable |= falls_out;
        self.emit(
            StmtKind::If {
                condition,
                then,
                otherwise,
                hint,
            },
            span,
        );
        Ok(())
    }

    /// The body, whether its end or a `continue` is reachable, and whether a `break` is.
    fn loop_body(&mut self, is_entered: bool) -> Checked<(StmtId, bool, bool)> {
        let inner = Flow {
            is_reachable: self.context.flow.is_reachable && is_entered,
            breaks: Some(false),
            continues: Some(false),
        };
        let outer = mem::replace(&mut self.context.flow, inner);
        let body = self.branch();
        let inner = mem::replace(&mut self.context.flow, outer);
        Ok((
            body?,
            inner.is_reachable || inner.continues == Some(true),
            inner.breaks == Some(true),
        ))
    }

    fn while_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        let (condition, [can_hold, can_fail]) = self.test("while", RightParen)?;
        let (body, _, breaks) = self.loop_body(can_hold)?;
        self.context.flow.is_reachable &= can_fail || breaks;
        self.emit(
            StmtKind::Loop {
                condition: Some(condition),
                step: None,
                body,
                tests_first: true,
                hint,
            },
            span,
        );
        Ok(())
    }

    fn do_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        let (body, is_tested, breaks) = self.loop_body(true)?;
        if !self.cursor.eat_word(sym::WHILE) {
            return self.expected("'while'");
        }
        self.expect(LeftParen)?;
        let (condition, [_, can_fail]) = self.test("while", RightParen)?;
        self.context.flow.is_reachable = is_tested && can_fail || breaks;
        self.emit(
            StmtKind::Loop {
                condition: Some(condition),
                step: None,
                body,
                tests_first: false,
                hint,
            },
            span,
        );
        self.semicolon()
    }

    fn for_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        if !self.cursor.eat(Semicolon) {
            self.recovering(Self::simple_statement);
        }
        let test = if self.cursor.eat(Semicolon) {
            None
        } else {
            Some(self.test("for", Semicolon)?)
        };
        let [can_hold, can_fail] = test.map_or([true, false], |(_, outcomes)| outcomes);
        let step = match self.cursor.eat(RightParen) {
            true => None,
            false => self.clause(RightParen, |this| {
                this.expression().and_then(|step| this.settle(step))
            })?,
        };
        let (body, _, breaks) = self.loop_body(can_hold)?;
        self.context.flow.is_reachable &= can_fail || breaks;
        self.emit(
            StmtKind::Loop {
                condition: test.map(|(test, _)| test),
                step,
                body,
                tests_first: true,
                hint,
            },
            span,
        );
        Ok(())
    }

    fn switch_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        let value = self.tested_value()?;
        self.expect(RightParen)?;
        let scalar = match self.program.types.numeric(self.settled_type(value)) {
            Some(numeric) if numeric.shape.components() == 1 => match numeric.scalar {
                scalar if scalar.is_integer() && scalar.bits() >= 32 => scalar,
                _ => Scalar::Int,
            },
            _ => {
                return fail!(
                    self,
                    self.span_of(value),
                    "'switch' tests an integer, not '{}'",
                    self.type_name_of(value)
                );
            }
        };
        let enumerators = match self.get(self.type_of(value)) {
            Type::Enum(id) => self.program.types.enums[id].values.clone(),
            _ => Vec::new(),
        };
        let selector = self.coerce(value, TypeId::scalar(scalar));
        let outer = self.context.flow;
        self.context.flow = Flow {
            is_reachable: false,
            breaks: Some(false),
            ..outer
        };
        let mut seen = FxHashSet::default();
        let cases = self.cases(scalar, outer.is_reachable, &mut seen);
        let inner = self.context.flow;
        let is_covered = seen.contains(&None)
            || !enumerators.is_empty()
                && enumerators.iter().all(|&value| seen.contains(&Some(value)));
        let is_skipped = !is_covered
            && !self
                .scalar_constant(selector)
                .is_some_and(|value| seen.contains(&Some(value)));
        let is_reachable =
            inner.is_reachable || inner.breaks == Some(true) || outer.is_reachable && is_skipped;
        self.context.flow = Flow {
            is_reachable,
            breaks: outer.breaks,
            ..inner
        };
        self.emit(
            StmtKind::Switch {
                selector,
                cases: cases?,
                hint,
            },
            span,
        );
        Ok(())
    }

    /// The body of a switch. `seen` gathers the labels, with `None` for `default`.
    fn cases(
        &mut self,
        scalar: Scalar,
        is_entered: bool,
        seen: &mut FxHashSet<Option<u64>>,
    ) -> Checked<List<Case>> {
        let is_braced = self.cursor.eat(LeftBrace);
        let is_label = |this: &Self| matches!(this.cursor.token.symbol, sym::CASE | sym::DEFAULT);
        // Labels may stand in plain blocks, so those only open scopes here.
        let mut blocks = SmallVec::<[_; 4]>::new();
        let is_end = |this: &Self, depth: usize| {
            this.cursor.at(End) || this.cursor.at(RightBrace) && depth == 0
        };
        let mut cases = SmallVec::<[Case; 8]>::new();
        while !is_end(self, blocks.len()) && (is_braced || cases.is_empty() || !blocks.is_empty()) {
            let mut labels = SmallVec::<[u64; 4]>::new();
            let mut is_default = false;
            while is_label(self) {
                let keyword = self.cursor.advance();
                let label = match keyword.symbol {
                    sym::CASE => self.case_label(scalar).map(Some),
                    _ if self.cursor.at(Colon) => Ok(None),
                    _ => self.expected("':'"),
                };
                self.cursor.skip_to(&[Colon, Semicolon]);
                self.cursor.eat(Colon);
                let Ok(label) = label else { continue };
                if !seen.insert(label) {
                    let _: Checked<()> =
                        fail!(self, keyword.span(), "the switch already has this label");
                }
                labels.extend(label);
                is_default |= label.is_none();
                self.context.flow.is_reachable |= is_entered;
            }
            let first = self.statements.len();
            while !is_label(self) && !is_end(self, blocks.len()) {
                if self.cursor.eat(LeftBrace) {
                    blocks.push(self.scopes.open_block());
                } else if let Some(outer) =
                    self.cursor.eat(RightBrace).then(|| blocks.pop()).flatten()
                {
                    self.scopes.close_block(outer);
                } else {
                    self.recovering(Self::statement);
                }
                if !is_braced && blocks.is_empty() {
                    break;
                }
            }
            cases.push(Case {
                labels: self.program.label_lists.add(&labels),
                is_default,
                body: self.take_statements(first),
            });
        }
        blocks
            .into_iter()
            .rev()
            .for_each(|outer| self.scopes.close_block(outer));
        if is_braced {
            self.expect(RightBrace)?;
        }
        Ok(self.program.case_lists.add(&cases))
    }

    fn case_label(&mut self, scalar: Scalar) -> Checked<u64> {
        let label = self.assignment_expression()?;
        let value = self.integer_constant(label, "a case label")?;
        if self.cursor.at(Colon) {
            Ok(convert_scalar(value, Scalar::Int64, scalar))
        } else {
            self.expected("':'")
        }
    }

    fn jump_statement(&mut self) -> Checked<()> {
        let token = self.cursor.advance();
        let flow = &mut self.context.flow;
        let (kind, target, place) = match token.symbol {
            sym::BREAK => (
                StmtKind::Break,
                &mut flow.breaks,
                "'break' is outside any loop or switch",
            ),
            sym::CONTINUE => (
                StmtKind::Continue,
                &mut flow.continues,
                "'continue' is outside any loop",
            ),
            _ => {
                self.emit(StmtKind::Discard, token.span());
                return self.semicolon();
            }
        };
        let Some(is_taken) = target else {
            return fail!(self, token.span(), "{place}");
        };
        *is_taken |= mem::take(&mut flow.is_reachable);
        self.emit(kind, token.span());
        self.semicolon()
    }

    fn return_statement(&mut self) -> Checked<()> {
        let span = self.cursor.advance().span();
        let (result, modifiers) = self
            .context
            .function
            .map(|id| (self.program[id].result, self.program[id].modifiers))
            .ok_or(Reported)?;
        let value = if self.cursor.at(Semicolon) {
            Ok(None)
        } else {
            self.expression().map(Some)
        };
        self.context.flow.is_reachable = false;
        let value = match (value?, result) {
            (None, TypeId::VOID) => None,
            (None, _) => {
                return fail!(
                    self,
                    span,
                    "the function must return a '{}'",
                    self.type_name(result)
                );
            }
            (Some(value), TypeId::VOID) if self.type_of(value) == TypeId::VOID => {
                self.emit(StmtKind::Expr(value), span);
                None
            }
            (Some(value), TypeId::VOID) => {
                return fail!(
                    self,
                    self.span_of(value),
                    "a void function cannot return a value"
                );
            }
            (Some(value), _) => {
                let value = self.convert(value, result)?;
                self.set_coherence(value, modifiers);
                Some(value)
            }
        };
        self.emit(StmtKind::Return(value), span);
        self.semicolon()
    }
}
