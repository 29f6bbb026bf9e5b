//! Lines that start with `#`.

use midend::diagnostic::Warning;
use midend::source::Span;

use super::pragma::unquote;
use super::{Preprocessor, Reading, Result, join};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::{Token, TokenKind};

/// An `#if` whose `#endif` has not been read.
pub(super) struct Conditional {
    span: Span,
    /// Whether one of its groups has been chosen.
    taken: bool,
    seen_else: bool,
}

impl Preprocessor<'_> {
    /// Obeys the directive at the reading position.
    pub(super) fn directive(&mut self) -> Result {
        let Reading {
            file,
            base,
            next: hash,
            ..
        } = self.reading;
        let end = self.files[file].lexed.next_line(hash);
        self.reading.next = end;
        if end == hash + 1 {
            return Ok(());
        }
        let name = self.files[file].token(hash + 1, base);
        let operands = Reading {
            next: hash + 2,
            ..self.reading
        };
        match name.symbol {
            sym::DEFINE => match self.macro_name(name, operands, end)? {
                Some(name) => self.define(
                    name,
                    Reading {
                        next: hash + 3,
                        ..operands
                    },
                    end,
                ),
                None => Ok(()),
            },
            sym::UNDEF => {
                if let Some(name) = self.macro_name(name, operands, end)? {
                    self.mentioned_macro(name);
                    self.macros.set(name.symbol, None);
                }
                Ok(())
            }
            sym::IF | sym::IFDEF | sym::IFNDEF => {
                self.conditionals.push(Conditional {
                    span: name.span(),
                    taken: false,
                    seen_else: false,
                });
                self.begin_group(name, operands, end)
            }
            sym::ELIF | sym::ELSE | sym::ENDIF
                if self.conditionals.len() == self.reading.outer_conditionals =>
            {
                self.error(
                    name.span(),
                    format!("'#{}' has no '#if'", self.spelling(name)),
                )
            }
            sym::ELIF | sym::ELSE => self.begin_group(name, operands, end),
            sym::ENDIF => {
                self.conditionals.pop();
                Ok(())
            }
            _ => {
                let line = self.file_tokens(operands, end);
                self.other_directive(name, &line)?;
                self.recycle(line);
                Ok(())
            }
        }
    }

    fn other_directive(&mut self, name: Token, line: &[Token]) -> Result {
        match name.symbol {
            sym::INCLUDE => self.include(line, name),
            sym::PRAGMA => self.pragma(line, name),
            sym::LINE => self.line_directive(line, name),
            sym::ERROR => self.error(name.span(), format!("#error {}", join(line, self.names))),
            sym::WARNING => {
                self.warn(
                    Warning::WarningDirective,
                    name.span(),
                    join(line, self.names),
                );
                Ok(())
            }
            _ if name.kind == TokenKind::Number => {
                self.line_directive(&[&[name], line].concat(), name)
            }
            _ => self.error(
                name.span(),
                format!("unknown directive '#{}'", self.spelling(name)),
            ),
        }
    }

    fn macro_name(&mut self, directive: Token, at: Reading, end: usize) -> Result<Option<Token>> {
        let name = self.files[at.file].token(at.next, at.base);
        if at.next < end && name.kind == TokenKind::Identifier && name.symbol != sym::DEFINED {
            return Ok(Some(name));
        }
        self.error(
            directive.span(),
            format!("'#{}' needs a macro name", self.spelling(directive)),
        )?;
        Ok(None)
    }

    /// Enters the next group of the innermost conditional, or moves to the directive that ends it.
    fn begin_group(&mut self, name: Token, operands: Reading, end: usize) -> Result {
        let innermost = self.conditionals.len() - 1;
        if self.conditionals[innermost].seen_else {
            self.error(
                name.span(),
                format!("'#{}' follows '#else'", self.spelling(name)),
            )?;
        }
        let chosen = !self.conditionals[innermost].taken
            && match name.symbol {
                sym::ELSE => true,
                sym::IF | sym::ELIF => {
                    let line = self.file_tokens(operands, end);
                    let value = self.condition(&line, name)?;
                    self.recycle(line);
                    value
                }
                _ => {
                    let defined = self
                        .macro_name(name, operands, end)?
                        .and_then(|name| self.mentioned_macro(name));
                    defined.is_some() == (name.symbol == sym::IFDEF)
                }
            };
        self.conditionals[innermost].taken |= chosen;
        self.conditionals[innermost].seen_else |= name.symbol == sym::ELSE;
        if !chosen {
            let lexed = &self.files[self.reading.file].lexed;
            self.reading.next = lexed.group_end(end).unwrap_or(lexed.tokens.len() - 1);
        }
        Ok(())
    }

    /// Refuses a file that ends inside a conditional.
    pub(super) fn check_conditionals_closed(&mut self) -> Result {
        match self.conditionals.get(self.reading.outer_conditionals) {
            Some(open) => self.fatal(open.span, "this conditional has no '#endif'"),
            None => Ok(()),
        }
    }

    fn line_directive(&mut self, line: &[Token], name: Token) -> Result {
        if self.options.ignore_line_directives {
            return Ok(());
        }
        let mut operands = Vec::new();
        self.expand_all(line, &mut operands)?;
        let Some(number) = operands
            .first()
            .and_then(|&number| self.spelling(number).parse::<u32>().ok())
        else {
            return self.error(name.span(), "'#line' needs a line number");
        };
        let file_name = match operands.get(1) {
            Some(&token) if token.kind == TokenKind::String => Some(unquote(self.spelling(token))),
            Some(token) => {
                return self.error(token.span(), "the file name of '#line' must be a string");
            }
            None => None,
        };
        let Reading { file, base, .. } = self.reading;
        let end = line.last().unwrap_or(&name).start;
        let text = &self.files[file].file.source.text;
        if let Some(line_break) = text[(end - base) as usize..].find('\n') {
            self.report
                .sources
                .mark_line(end + line_break as u32 + 1, number, file_name);
        }
        Ok(())
    }
}
