//! The C preprocessor, with DXC's predefined macros and pragmas.
//!
//! A file is lexed once, however many compilations in its workspace read it. Most of its tokens are
//! then copied to the output in long runs.

mod condition;
mod directive;
mod expand;
mod include;
mod lexer;
mod macros;
mod mentions;
mod pragma;
mod print;
mod search;
mod shelf;
pub mod survey;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use midend::diagnostic::{Diagnostic, Reported, Warning};
use midend::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::lexer::{LexedFile, has_name, scan};
use self::macros::{Body, Definition, MacroId, Macros};
pub use self::mentions::MacroMentions;
use self::pragma::PragmaLine;
pub use self::pragma::WarningPragmas;
pub use self::shelf::Shelf;
use self::shelf::SlotId;
use super::Options;
use super::symbol::Interner;
use super::token::{MatrixPragma, Token, TokenFlags, TokenKind};
use super::workspace::Workspace;
use crate::files::{File, Includes, Input};
use crate::{Cache, Report};

/// How many tokens files and macros may yield in all.
const MAX_TOKENS: usize = 1 << 23;
const MAX_ERRORS: usize = 20;

/// A translation unit, ready to parse.
pub struct Preprocessed {
    /// Ends with [`TokenKind::End`].
    pub tokens: Vec<Token>,
    pub matrix_pragmas: Vec<MatrixPragma>,
    /// The text of [`Options::root_signature_macro`], if that is defined.
    pub root_signature: Option<(String, Span)>,
    /// Every pragma but `once`.
    pragmas: Vec<PragmaLine>,
    mentions: Option<MacroMentions>,
}

pub fn preprocess(
    input: Input,
    options: &Options,
    workspace: &mut Workspace,
    report: &mut Report,
) -> Result<Preprocessed> {
    let Input {
        main,
        includes,
        cache,
    } = input;
    let mut preprocessor = Preprocessor::new(includes, cache, options, workspace, report);
    preprocessor.enter_main_file(main)?;
    preprocessor.read_all()?;
    if preprocessor.errors > 0 {
        return Err(Reported);
    }
    Ok(preprocessor.output)
}

/// Gives the tokens that there are, whatever errors lie between them.
pub fn preprocess_for_editor(
    input: Input,
    options: &Options,
    workspace: &mut Workspace,
    report: &mut Report,
) -> (Preprocessed, MacroMentions) {
    let Input {
        main,
        includes,
        cache,
    } = input;
    let mut preprocessor = Preprocessor::new(includes, cache, options, workspace, report);
    preprocessor.output.mentions = Some(MacroMentions::default());
    if preprocessor.enter_main_file(main).is_ok() {
        preprocessor.read_past_errors();
    }
    let mut output = preprocessor.output;
    output.tokens.retain(|token| token.kind != TokenKind::End);
    output.tokens.push(Token::end(0));
    let mentions = output.mentions.take().unwrap_or_default();
    (output, mentions)
}

/// Within the preprocessor, only an error after which nothing useful can follow is an `Err`.
type Result<T = ()> = std::result::Result<T, Reported>;

/// A file that this compilation has opened.
struct OpenFile {
    file: Arc<File>,
    lexed: Arc<LexedFile>,
    /// Its canonical path, once `#pragma once` has needed that.
    identity: Option<PathBuf>,
    slot: SlotId,
    /// How often it has been entered.
    inclusions: usize,
}

impl OpenFile {
    /// Token `index`, in the inclusion that starts at `base`.
    #[inline(always)]
    fn token(&self, index: usize, base: u32) -> Token {
        self.lexed.tokens[index].moved_by(base.wrapping_sub(self.lexed.base))
    }
}

/// A place in one inclusion of a file.
#[derive(Clone, Copy, Default)]
struct Reading {
    file: usize,
    base: u32,
    next: usize,
    /// How many conditionals were open when the file began.
    outer_conditionals: usize,
}

/// A macro that is being expanded.
struct ActiveMacro {
    id: MacroId,
    /// The length of `pending` at which its expansion is over.
    end: usize,
}

struct Preprocessor<'a> {
    options: &'a Options,
    includes: &'a mut dyn Includes,
    cache: &'a Cache,
    names: &'a mut Interner,
    shelf: &'a mut Shelf,
    report: &'a mut Report,
    errors: usize,
    budget: usize,
    output: Preprocessed,

    files: Vec<OpenFile>,
    /// Every path tried, with its place in `files` if it exists.
    file_indices: FxHashMap<OsString, Option<usize>>,
    once: FxHashSet<PathBuf>,
    reading: Reading,
    includers: Vec<Reading>,
    conditionals: Vec<directive::Conditional>,

    macros: Macros,
    /// Tokens to read before the file's, last first. An `End` among them bounds an argument or a
    /// directive.
    pending: Vec<Token>,
    /// The macros being expanded, innermost last.
    active: Vec<ActiveMacro>,
    /// Emptied vectors, kept for their capacity.
    free_buffers: Vec<Vec<Token>>,
    argument_depth: usize,
}

impl<'a> Preprocessor<'a> {
    fn new(
        includes: &'a mut dyn Includes,
        cache: &'a Cache,
        options: &'a Options,
        workspace: &'a mut Workspace,
        report: &'a mut Report,
    ) -> Self {
        Self {
            options,
            includes,
            cache,
            names: &mut workspace.names,
            shelf: &mut workspace.shelf,
            report,
            errors: 0,
            budget: MAX_TOKENS,
            output: Preprocessed {
                tokens: std::mem::take(&mut workspace.token_buffer),
                matrix_pragmas: Vec::new(),
                root_signature: None,
                pragmas: Vec::new(),
                mentions: None,
            },
            files: Vec::new(),
            file_indices: FxHashMap::default(),
            once: FxHashSet::default(),
            reading: Reading::default(),
            includers: Vec::new(),
            conditionals: Vec::new(),
            macros: Macros::default(),
            pending: Vec::new(),
            active: Vec::new(),
            free_buffers: Vec::new(),
            argument_depth: 0,
        }
    }

    fn read_all(&mut self) -> Result {
        loop {
            self.move_plain_pending_tokens();
            if self.pending.is_empty() {
                self.copy_plain_tokens();
                if self.copy_plain_macro()? {
                    continue;
                }
            }
            let token = self.next_expanded()?;
            match token.kind {
                TokenKind::End if self.leave_file()? => {}
                TokenKind::End => {
                    self.output.tokens.push(token);
                    return self.expand_root_signature();
                }
                TokenKind::Invalid => self.invalid_token(token)?,
                _ => self.output.tokens.push(token),
            }
        }
    }

    /// The fast path: copies tokens from the file up to the next macro, directive or fault.
    fn copy_plain_tokens(&mut self) {
        let Reading {
            file, base, next, ..
        } = self.reading;
        let lexed = &self.files[file].lexed;
        let end = next + self.macros.plain_prefix(&lexed.symbols[next..]);
        let output = &mut self.output.tokens;
        let start = output.len();
        output.extend_from_slice(&lexed.tokens[next..end]);
        if base != lexed.base {
            for token in &mut output[start..] {
                *token = token.moved_by(base.wrapping_sub(lexed.base));
            }
        }
        self.reading.next = end;
    }

    /// Likewise, for the result of a macro.
    fn move_plain_pending_tokens(&mut self) {
        while let Some(token) = self.pending.pop_if(|token| self.macros.is_plain(token)) {
            self.output.tokens.push(token);
        }
    }

    /// The other fast path: copies the body of the macro at the reading position, if that has no
    /// parameters and needs no second reading. Most are a number or a type's name.
    fn copy_plain_macro(&mut self) -> Result<bool> {
        let Reading {
            file, base, next, ..
        } = self.reading;
        let name = self.files[file].token(next, base);
        let Some(id) = self.macros.get(name.symbol) else {
            return Ok(false);
        };
        let Definition::Body(
            body @ Body {
                parameters: None, ..
            },
        ) = &self.macros[id].definition
        else {
            return Ok(false);
        };
        let tokens = &self.macros.tokens[body.tokens.clone()];
        if tokens.is_empty() || !tokens.iter().all(|token| self.macros.is_plain(token)) {
            return Ok(false);
        }
        let first = self.report.sources.add_expansion(body.span, name.span());
        let distance = first.wrapping_sub(body.span.start);
        let output = &mut self.output.tokens;
        let start = output.len();
        output.extend(tokens.iter().map(|token| token.moved_by(distance)));
        expand::inherit_space(&mut output[start..], name);
        self.reading.next += 1;
        self.spend(tokens.len() + 1, name.span())?;
        self.mention_macro(name, id);
        Ok(true)
    }

    /// The next token before expansion. Obeys directives on the way, and stays at the end of a
    /// file.
    #[inline]
    fn next_unexpanded(&mut self) -> Result<Token> {
        self.end_finished_macros();
        if let Some(token) = self.pending.pop() {
            return Ok(token);
        }
        loop {
            let Reading {
                file, base, next, ..
            } = self.reading;
            let token = self.files[file].token(next, base);
            match token.kind {
                TokenKind::Hash if token.flags.contains(TokenFlags::STARTS_LINE) => {
                    self.directive()?
                }
                TokenKind::End => return Ok(token),
                _ => {
                    self.reading.next += 1;
                    return Ok(token);
                }
            }
        }
    }

    fn expand_root_signature(&mut self) -> Result {
        if let Some(name) = &self.options.root_signature_macro
            && let Some(symbol) = self.names.get(name)
            && let Some(id) = self.macros.get(symbol)
        {
            let name = self.macros[id].name;
            let text = self.expand_to_text(Token { symbol, ..name })?;
            self.output.root_signature = Some((text, name.span()));
        }
        Ok(())
    }

    /// The expansion of the macro `name`, with its strings unquoted and joined.
    fn expand_to_text(&mut self, name: Token) -> Result<String> {
        let mut tokens = Vec::new();
        self.expand_all(&[name], &mut tokens)?;
        let mut text = String::new();
        for token in tokens {
            if token.flags.contains(TokenFlags::AFTER_SPACE) && token.kind != TokenKind::String {
                text.push(' ');
            }
            text += &pragma::unquote(self.spelling(token));
        }
        Ok(text)
    }

    fn invalid_token(&mut self, token: Token) -> Result {
        let message = match self.spelling(token) {
            text if text.starts_with('"') => "this string has no closing quote".to_owned(),
            text if text.starts_with('\'') => {
                "this character literal has no closing quote".to_owned()
            }
            "\u{FFFD}" => {
                "invalid bytes: source must be UTF-8, or UTF-16 with a byte order mark".to_owned()
            }
            other => format!("unexpected character '{}'", other.escape_debug()),
        };
        self.error(token.span(), message)
    }

    fn spelling(&self, token: Token) -> &str {
        spelling(token, self.names)
    }

    /// Counts `tokens` against the limit.
    #[inline]
    fn spend(&mut self, tokens: usize, span: Span) -> Result {
        match self.budget.checked_sub(tokens) {
            Some(left) => self.budget = left,
            None => self.fatal(
                span,
                format!("includes and macros exceed the limit of {MAX_TOKENS} tokens"),
            )?,
        }
        Ok(())
    }

    #[cold]
    fn error(&mut self, span: Span, message: impl Into<String>) -> Result {
        self.report
            .diagnostics
            .push(Diagnostic::error(span, message));
        self.errors += 1;
        if self.errors < MAX_ERRORS {
            Ok(())
        } else {
            Err(Reported)
        }
    }

    #[cold]
    fn fatal<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        self.error(span, message)?;
        Err(Reported)
    }

    #[cold]
    fn warn(&mut self, warning: Warning, span: Span, message: impl Into<String>) {
        self.report
            .diagnostics
            .push(Diagnostic::warning(warning, span, message));
    }
}

fn spelling(token: Token, names: &Interner) -> &str {
    if token.kind.has_symbol() {
        names.text(token.symbol)
    } else {
        token.kind.text()
    }
}

/// `tokens` as text, with one space wherever the source had any.
fn join(tokens: &[Token], names: &Interner) -> String {
    let mut text = String::new();
    for &token in tokens {
        if token.flags.contains(TokenFlags::AFTER_SPACE) && !text.is_empty() {
            text.push(' ');
        }
        text += spelling(token, names);
    }
    text
}
