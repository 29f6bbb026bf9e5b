//! Macro expansion. Results are pushed back on the input and read again, as the C standard
//! describes.

use std::ops::Range;

use smallvec::SmallVec;

use super::lexer::scan;
use super::macros::{Body, Builtin, Definition, MacroId};
use super::{ActiveMacro, Preprocessor, Reading, Result, join};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::{Token, TokenFlags, TokenKind};

/// How deeply macro calls may nest in each other's arguments.
const MAX_ARGUMENT_DEPTH: usize = 1024;

/// The arguments of one call. Each is expanded when that is first needed.
#[derive(Default)]
struct Arguments {
    written: Vec<Token>,
    expanded: Vec<Token>,
    ranges: SmallVec<[ArgumentRanges; 4]>,
}

/// Where an argument is among the written tokens, and among the expanded ones.
#[derive(Clone)]
struct ArgumentRanges {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

impl ArgumentRanges {
    fn new(written: Range<usize>) -> Self {
        Self {
            written,
            expanded: None,
        }
    }
}

impl Arguments {
    fn written(&self, parameter: Token) -> &[Token] {
        &self.written[self.ranges[parameter.symbol.index()].written.clone()]
    }
}

impl Preprocessor<'_> {
    /// The next token that is not a macro to expand.
    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.next_painted()?;
            let Some(id) = self.mentioned_macro(token) else {
                return Ok(token);
            };
            if token.flags.contains(TokenFlags::PAINTED) || !self.expand(id, token)? {
                return Ok(token);
            }
        }
    }

    /// Appends the expansion of `tokens`, taken in isolation, to `result`.
    pub(super) fn expand_all(&mut self, tokens: &[Token], result: &mut Vec<Token>) -> Result {
        let Some(first) = tokens
            .iter()
            .position(|token| self.macros.get(token.symbol).is_some())
        else {
            result.extend_from_slice(tokens);
            return Ok(());
        };
        result.extend_from_slice(&tokens[..first]);
        self.push_bounded(&tokens[first..], tokens[tokens.len() - 1]);
        loop {
            let token = self.next_expanded()?;
            if token.kind == TokenKind::End {
                return Ok(());
            }
            result.push(token);
        }
    }

    /// Makes `tokens` the next input, followed by an `End` at the position of `last`.
    pub(super) fn push_bounded(&mut self, tokens: &[Token], last: Token) {
        self.pending.push(Token {
            kind: TokenKind::End,
            symbol: sym::EMPTY,
            ..last
        });
        self.pending.extend(tokens.iter().rev());
    }

    #[inline]
    pub(super) fn end_finished_macros(&mut self) {
        while let Some(ActiveMacro { id, .. }) = self
            .active
            .pop_if(|active| active.end >= self.pending.len())
        {
            self.macros[id].disabled = false;
        }
    }

    /// The file's tokens from `from` up to index `end`, in a vector to [`recycle`](Self::recycle).
    pub(super) fn file_tokens(&mut self, from: Reading, end: usize) -> Vec<Token> {
        let mut tokens = self.buffer();
        let file = &self.files[from.file];
        tokens.extend((from.next..end).map(|index| file.token(index, from.base)));
        tokens
    }

    pub(super) fn buffer(&mut self) -> Vec<Token> {
        self.free_buffers.pop().unwrap_or_default()
    }

    pub(super) fn recycle(&mut self, mut tokens: Vec<Token>) {
        tokens.clear();
        self.free_buffers.push(tokens);
    }

    #[inline]
    fn next_painted(&mut self) -> Result<Token> {
        let mut token = self.next_unexpanded()?;
        if self
            .macros
            .get(token.symbol)
            .is_some_and(|id| self.macros[id].disabled)
        {
            token.flags |= TokenFlags::PAINTED;
        }
        Ok(token)
    }

    fn at_left_paren(&self) -> bool {
        let in_file = &self.files[self.reading.file].lexed.tokens[self.reading.next];
        self.pending.last().unwrap_or(in_file).kind == TokenKind::LeftParen
    }

    /// Replaces the use of a macro that starts with `name`. False if `name` is function-like and
    /// not called.
    fn expand(&mut self, id: MacroId, name: Token) -> Result<bool> {
        let body = match self.definition(id)? {
            Definition::Body(body) => body,
            Definition::Builtin(builtin) => return self.expand_builtin(builtin, name),
            Definition::Unread { .. } => unreachable!("`definition` reads the body"),
        };
        let mut arguments = Arguments::default();
        if let Some(count) = body.parameters {
            if !self.at_left_paren() || self.is_call_half_typed() {
                return Ok(false);
            }
            arguments = self.collect_arguments(name, count, body.variadic)?;
        }
        let mut result = self.buffer();
        self.substitute(&body, name, &mut arguments, &mut result)?;
        self.spend(result.len() + 1, name.span())?;
        inherit_space(&mut result, name);
        self.macros[id].disabled = true;
        let end = self.pending.len();
        self.active.push(ActiveMacro { id, end });
        self.pending.extend(result.iter().rev());
        self.recycle(result);
        if body.parameters.is_some() {
            self.recycle(arguments.written);
            self.recycle(arguments.expanded);
        }
        Ok(true)
    }

    /// Reads from the `(` to its `)`.
    fn collect_arguments(
        &mut self,
        name: Token,
        count: usize,
        variadic: bool,
    ) -> Result<Arguments> {
        let mut written = self.buffer();
        let mut ranges = SmallVec::new();
        let mut depth = 0u32;
        let mut start = 0;
        self.next_unexpanded()?;
        loop {
            let token = self.next_painted()?;
            match token.kind {
                TokenKind::End => {
                    return self.fatal(
                        name.span(),
                        format!("the call of '{}' has no ')'", self.spelling(name)),
                    );
                }
                TokenKind::RightParen if depth == 0 => break,
                TokenKind::RightParen => depth -= 1,
                TokenKind::LeftParen => depth += 1,
                TokenKind::Comma if depth == 0 && !(variadic && ranges.len() + 1 == count) => {
                    ranges.push(ArgumentRanges::new(start..written.len()));
                    start = written.len();
                    continue;
                }
                _ => {}
            }
            written.push(token);
        }
        self.spend(written.len(), name.span())?;
        if count > 0 || !written.is_empty() {
            ranges.push(ArgumentRanges::new(start..written.len()));
        }
        let required = count - usize::from(variadic);
        if !(required..=count).contains(&ranges.len()) {
            let at_least = if variadic { "at least " } else { "" };
            let name_text = self.spelling(name);
            let given = ranges.len();
            let message = format!(
                "the macro '{name_text}' takes {at_least}{required} argument(s), not {given}"
            );
            self.error(name.span(), message)?;
        }
        ranges.resize(count, ArgumentRanges::new(0..0));
        Ok(Arguments {
            written,
            expanded: self.buffer(),
            ranges,
        })
    }

    fn substitute(
        &mut self,
        body: &Body,
        name: Token,
        arguments: &mut Arguments,
        result: &mut Vec<Token>,
    ) -> Result {
        if body.tokens.is_empty() {
            return Ok(());
        }
        let shift = self
            .report
            .sources
            .add_expansion(body.span, name.span())
            .wrapping_sub(body.span.start);
        let is_parameter = |token: &Token| token.flags.contains(TokenFlags::PARAMETER);
        // Where the left operand of a `##` starts in `result`, while its right operand is being
        // added.
        let mut paste_from = None;
        let mut index = body.tokens.start;
        while index < body.tokens.end {
            let mut token = self.macros.tokens[index];
            token.start = token.start.wrapping_add(shift);
            index += 1;
            let mut stringized = None;
            if token.kind == TokenKind::Hash && body.parameters.is_some() {
                if index == body.tokens.end || !is_parameter(&self.macros.tokens[index]) {
                    return self.fatal(token.span(), "'#' must be followed by a macro parameter");
                }
                stringized = Some(self.macros.tokens[index]);
                index += 1;
            }
            let before_paste =
                index < body.tokens.end && self.macros.tokens[index].kind == TokenKind::HashHash;
            if before_paste {
                index += 1;
            }

            let start = result.len();
            if let Some(parameter) = stringized {
                result.push(self.stringize(token, arguments.written(parameter))?);
            } else if is_parameter(&token) {
                let is_pasted = before_paste || paste_from.is_some();
                if is_pasted && !self.options.legacy_macro_expansion {
                    result.extend_from_slice(arguments.written(token));
                } else {
                    result.extend_from_slice(self.expanded_argument(arguments, token)?);
                }
                inherit_space(&mut result[start..], token);
                // The caller pays for the result, but this stops it from growing far past the
                // limit.
                if result.len() > self.budget {
                    self.spend(result.len(), name.span())?;
                }
            } else {
                result.push(token);
            }
            if paste_from.is_some_and(|left| left < start) {
                let is_variadic = is_parameter(&token)
                    && body.variadic
                    && body.parameters == Some(token.symbol.index() + 1);
                if is_variadic && result[start - 1].kind == TokenKind::Comma {
                    // `, ## __VA_ARGS__` drops the comma when there are no such arguments.
                    if result.len() == start {
                        result.pop();
                    }
                } else if start < result.len() {
                    let right = result.remove(start);
                    result[start - 1] = self.paste(result[start - 1], right)?;
                }
            }
            paste_from = if before_paste {
                paste_from.or(Some(start))
            } else {
                None
            };
        }
        Ok(())
    }

    fn expanded_argument<'a>(
        &mut self,
        arguments: &'a mut Arguments,
        parameter: Token,
    ) -> Result<&'a [Token]> {
        let ArgumentRanges { written, expanded } = &mut arguments.ranges[parameter.symbol.index()];
        if expanded.is_none() {
            if self.argument_depth == MAX_ARGUMENT_DEPTH {
                let message =
                    format!("macro calls nest deeper than the limit of {MAX_ARGUMENT_DEPTH}");
                return self.fatal(parameter.span(), message);
            }
            let start = arguments.expanded.len();
            self.argument_depth += 1;
            self.expand_all(&arguments.written[written.clone()], &mut arguments.expanded)?;
            self.argument_depth -= 1;
            *expanded = Some(start..arguments.expanded.len());
        }
        Ok(&arguments.expanded[expanded.clone().unwrap_or_default()])
    }

    fn stringize(&mut self, hash: Token, tokens: &[Token]) -> Result<Token> {
        let text = quote(&join(tokens, self.names));
        self.make_token(TokenKind::String, &text, hash)
    }

    fn paste(&mut self, left: Token, right: Token) -> Result<Token> {
        let text = [self.spelling(left), self.spelling(right)].concat();
        let (kind, len) = scan(&text);
        if len < text.len() {
            self.error(
                left.span(),
                format!("'##' forms '{text}', which is not one token"),
            )?;
            return Ok(left);
        }
        self.make_token(kind, &text, left)
    }

    /// A new token in the place of `at`. Its text counts against the limit, since pasting can
    /// double it.
    fn make_token(&mut self, kind: TokenKind, text: &str, at: Token) -> Result<Token> {
        self.spend(text.len() / 8, at.span())?;
        let symbol = if kind.has_symbol() {
            self.names.intern(text)
        } else {
            sym::EMPTY
        };
        Ok(Token {
            kind,
            symbol,
            flags: at.flags & TokenFlags::AFTER_SPACE,
            ..at
        })
    }

    fn expand_builtin(&mut self, builtin: Builtin, name: Token) -> Result<bool> {
        let location = || self.report.sources.locate(name.span());
        let text = match builtin {
            Builtin::Integer(value) => value.to_string(),
            Builtin::Number(text) => text.to_owned(),
            Builtin::File => quote(location().map_or("", |location| location.name)),
            Builtin::Line => location().map_or(0, |location| location.line).to_string(),
            Builtin::IncludeLevel => self.includers.len().to_string(),
            Builtin::Counter => {
                self.macros.counter += 1;
                (self.macros.counter - 1).to_string()
            }
            _ if !self.at_left_paren() => return Ok(false),
            Builtin::HasNothing => {
                self.collect_arguments(name, 1, true)?;
                "0".to_owned()
            }
            Builtin::HasInclude => {
                let operand = self.collect_arguments(name, 1, true)?.written;
                u8::from(self.has_include(&operand, name)?).to_string()
            }
            Builtin::Pragma => {
                let operand = self.collect_arguments(name, 1, true)?.written;
                self.pragma_operator(&operand, name)?;
                return Ok(true);
            }
        };
        let token = self.make_token(scan(&text).0, &text, name)?;
        self.pending.push(token);
        Ok(true)
    }
}

/// Puts a space ahead of `tokens` just if there is one ahead of the token that they replace.
pub(super) fn inherit_space(tokens: &mut [Token], replaced: Token) {
    if let Some(first) = tokens.first_mut() {
        let has_space = replaced.flags.contains(TokenFlags::AFTER_SPACE);
        first.flags.set(TokenFlags::AFTER_SPACE, has_space);
    }
}

pub(super) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
