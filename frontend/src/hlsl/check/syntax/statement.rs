//! Statements, and whether control can reach the end of one.

use midend::diagnostic::Warning;
use std::mem;

use midend::source::Span;

use super::{Attributes, DeclaredIn, Specifier};
use crate::hlsl::check::operator::Tester;
use crate::hlsl::check::report::{Reported, fail};
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::{Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::{self, *};
use crate::hlsl::tree::{ExprId, ExprKind, Function, Hint, List, Stmt, StmtId, StmtKind, VarId};
use crate::hlsl::types::TypeId;

/// What is known of control flow at the cursor. Conditions that are constant count.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub is_reachable: bool,
    /// Inside a loop or switch: whether a reachable `break` leaves it.
    pub(super) breaks: Option<bool>,
    /// Inside a loop: whether it has a reachable `continue`.
    pub(super) continues: Option<bool>,
}

/// A condition, with the values that it can have.
#[derive(Clone, Copy)]
struct Test {
    condition: ExprId,
    can_hold: bool,
    can_fail: bool,
}

struct LoopBody {
    statement: StmtId,
    /// Whether its end or a `continue` is reachable.
    repeats: bool,
    /// Whether a `break` is.
    breaks: bool,
}

impl Checker<'_> {
    pub(super) fn emit(&mut self, kind: StmtKind, span: Span) {
        let statement = self.program.stmts.push(Stmt { kind, span });
        self.statements.push(statement);
    }

    pub(in crate::hlsl::check) fn emit_declaration(&mut self, var: VarId) {
        self.emit(StmtKind::Declare(var), self.program[var].span);
    }

    /// Takes the statements emitted since there were `first`.
    pub(super) fn take_statements(&mut self, first: usize) -> List<StmtId> {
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
        parsed?;
        let span = self.cursor.span_from(start);
        Ok(self.program.stmts.push(Stmt { kind, span }))
    }

    /// A function's braces, which share the scope of its parameters.
    pub(super) fn body(&mut self) -> Checked<StmtId> {
        let first = self.statements.len();
        let start = self.cursor.span();
        let parsed = self.braces();
        let kind = StmtKind::Block(self.take_statements(first));
        parsed?;
        let span = self.cursor.span_from(start);
        Ok(self.program.stmts.push(Stmt { kind, span }))
    }

    fn braces(&mut self) -> Checked<()> {
        self.items_in_braces(Self::statement)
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

    pub(super) fn statement(&mut self) -> Checked<()> {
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
            return self.declarators(specifier, Attributes::new(), DeclaredIn::Function);
        }
        let expr = self.expression()?;
        let expr = self.concretize(expr)?;
        self.lint_statement(expr);
        self.emit(StmtKind::Expr(expr), self.span_of(expr));
        self.semicolon()
    }

    /// Reads the specifier, if a declaration and not an expression starts here.
    fn declaration_start(&mut self) -> Checked<Option<Specifier>> {
        let start = self.cursor;
        match self.try_specifier()? {
            Some(_) if self.cursor.at(LeftParen) => {
                self.backtrack(start)?;
                Ok(None)
            }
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
    pub(super) fn tested_value(&mut self) -> Checked<ExprId> {
        let start = self.cursor.span();
        let Some(specifier) = self.declaration_start()? else {
            let value = self.expression()?;
            self.lint_condition(value, start);
            return Ok(value);
        };
        let name = self.identifier()?;
        let var = self.variable(specifier, name.symbol, name.span(), DeclaredIn::Function)?;
        let span = name.span();
        if let Some(var) = var
            && let Some(value) = self.program.vars[var].init.take()
        {
            self.program.vars[var].is_written = true;
            let ty = self.program[var].ty;
            let place = self.add(ExprKind::Var(var), ty, span);
            return Ok(self.add(ExprKind::Assign(place, value), ty, span));
        }
        fail!(
            self,
            span,
            "a variable declared as a condition needs a value"
        )
    }

    /// Parses a clause up to and including `closer`. After an error in it, the statement goes on.
    fn clause(
        &mut self,
        closer: TokenKind,
        parse: impl FnOnce(&mut Self) -> Checked<ExprId>,
    ) -> Checked<Option<ExprId>> {
        let start = self.cursor;
        if let Ok(expr) = parse(self)
            && self.expect(closer).is_ok()
        {
            return Ok(Some(expr));
        }
        self.rewind(start);
        self.cursor.skip_to(&[closer, Semicolon, LeftBrace]);
        if self.cursor.eat(closer) {
            Ok(None)
        } else {
            Err(Reported)
        }
    }

    /// The condition of the statement called `keyword`, up to and including `closer`.
    fn test(&mut self, keyword: &'static str, closer: TokenKind) -> Checked<Test> {
        let span = self.cursor.span();
        let parsed = self.clause(closer, |this| {
            let value = this.tested_value()?;
            this.condition(value, Tester::Named(keyword))
        })?;
        let known = parsed.and_then(|condition| self.scalar_constant(condition));
        Ok(Test {
            condition: parsed.unwrap_or_else(|| self.add(ExprKind::Literal(1), TypeId::BOOL, span)),
            can_hold: known.is_none_or(|value| value != 0),
            can_fail: known.is_none_or(|value| value == 0),
        })
    }

    fn if_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        let test = self.test("if", RightParen)?;
        let is_reachable = self.context.flow.is_reachable;
        self.context.flow.is_reachable = is_reachable && test.can_hold;
        let first = self.cursor.token;
        let is_empty = self.at_stray_semicolon();
        let then = self.branch()?;
        let then_completes = self.context.flow.is_reachable;
        self.context.flow.is_reachable = is_reachable && test.can_fail;
        let otherwise = if self.cursor.eat_word(sym::ELSE) {
            Some(self.branch()?)
        } else {
            None
        };
        self.context.flow.is_reachable |= then_completes;
        if otherwise.is_none() && is_empty {
            self.lint_empty_body(first.span());
        } else if otherwise.is_none()
            && first.symbol == sym::IF
            && let StmtKind::If {
                otherwise: Some(_), ..
            } = self.program[then].kind
        {
            let message = "the 'else' belongs to this inner 'if'; braces say which is meant";
            self.warn(Warning::DanglingElse, first.span(), message);
        }
        let kind = StmtKind::If {
            condition: test.condition,
            then,
            otherwise,
            hint,
        };
        self.emit(kind, span);
        Ok(())
    }

    fn loop_body(&mut self, is_entered: bool) -> Checked<LoopBody> {
        let inner = Flow {
            is_reachable: self.context.flow.is_reachable && is_entered,
            breaks: Some(false),
            continues: Some(false),
        };
        let outer = mem::replace(&mut self.context.flow, inner);
        let statement = self.branch();
        let inner = mem::replace(&mut self.context.flow, outer);
        Ok(LoopBody {
            statement: statement?,
            repeats: inner.is_reachable || inner.continues == Some(true),
            breaks: inner.breaks == Some(true),
        })
    }

    /// The body of a `while` or a `for`, whose clauses have been read.
    fn finish_loop(
        &mut self,
        test: Option<Test>,
        step: Option<ExprId>,
        hint: Hint,
        span: Span,
    ) -> Checked<()> {
        if self.at_stray_semicolon() && self.cursor.ahead(1).kind == LeftBrace {
            self.lint_empty_body(self.cursor.span());
        }
        let body = self.loop_body(test.is_none_or(|test| test.can_hold))?;
        self.context.flow.is_reachable &= body.breaks || test.is_some_and(|test| test.can_fail);
        let kind = StmtKind::Loop {
            condition: test.map(|test| test.condition),
            step,
            body: body.statement,
            tests_first: true,
            hint,
        };
        self.emit(kind, span);
        Ok(())
    }

    fn while_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        let test = self.test("while", RightParen)?;
        self.finish_loop(Some(test), None, hint, span)
    }

    fn do_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        let body = self.loop_body(true)?;
        if !self.cursor.eat_word(sym::WHILE) {
            return self.expected("'while'");
        }
        self.expect(LeftParen)?;
        let test = self.test("while", RightParen)?;
        self.context.flow.is_reachable = body.repeats && test.can_fail || body.breaks;
        let kind = StmtKind::Loop {
            condition: Some(test.condition),
            step: None,
            body: body.statement,
            tests_first: false,
            hint,
        };
        self.emit(kind, span);
        self.semicolon()
    }

    fn for_statement(&mut self, hint: Hint) -> Checked<()> {
        let span = self.cursor.advance().span();
        self.expect(LeftParen)?;
        if !self.cursor.eat(Semicolon) {
            self.recovering(Self::simple_statement);
        }
        let mut test = None;
        if !self.cursor.eat(Semicolon) {
            test = Some(self.test("for", Semicolon)?);
        }
        let mut step = None;
        if !self.cursor.eat(RightParen) {
            step = self.clause(RightParen, |this| {
                let step = this.expression()?;
                this.lint_statement(step);
                this.concretize(step)
            })?;
        }
        self.finish_loop(test, step, hint, span)
    }

    fn jump_statement(&mut self) -> Checked<()> {
        let token = self.cursor.advance();
        let flow = &mut self.context.flow;
        let (kind, target, misplaced) = match token.symbol {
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
            return fail!(self, token.span(), "{misplaced}");
        };
        *is_taken |= mem::take(&mut flow.is_reachable);
        self.emit(kind, token.span());
        self.semicolon()
    }

    fn return_statement(&mut self) -> Checked<()> {
        let span = self.cursor.advance().span();
        let function = self
            .context
            .function
            .expect("statements stand in functions");
        let Function {
            result, modifiers, ..
        } = self.program[function];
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
                self.lint_initial_value(value);
                let value = self.convert(value, result)?;
                self.set_coherence(value, modifiers);
                Some(value)
            }
        };
        self.emit(StmtKind::Return(value), span);
        self.semicolon()
    }
}
