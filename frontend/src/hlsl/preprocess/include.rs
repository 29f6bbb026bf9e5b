//! Finding, entering and leaving files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use midend::diagnostic::Diagnostic;
use midend::source::Span;
use smallvec::SmallVec;

use super::search::{Candidates, HeaderName, is_absent};
use super::{OpenFile, Preprocessor, Reading, Result, SlotId, join};
use crate::files::{File, Includes};
use crate::hlsl::Define;
use crate::hlsl::token::{Token, TokenKind};

const MAX_INCLUDE_DEPTH: usize = 200;
/// What entering a file counts for against the limit on tokens, so that empty files count too.
const INCLUSION_COST: usize = 16;

impl OpenFile {
    fn identity(&mut self, includes: &mut dyn Includes) -> &Path {
        self.identity
            .get_or_insert_with(|| includes.canonical(&self.file.path))
    }
}

impl Preprocessor<'_> {
    /// Starts on `main`, behind a prologue that holds the `-D` definitions.
    pub(super) fn enter_main_file(&mut self, main: &Arc<File>) -> Result {
        self.predefine();
        let index = self.add_file(&main.path, main.clone());
        self.file_indices
            .insert(main.path.clone().into(), Some(index));
        self.reading = self.begin_reading(index, Span::NONE)?;
        if !self.options.defines.is_empty() {
            let text = self.options.defines.iter().map(Define::directive).collect();
            let file = File::new("<command line>".into(), text);
            let slot = self.shelf.put_definitions(&file, self.names);
            let prologue = self.add_shelved_file(file, slot);
            self.enter(prologue, Span::NONE)?;
        }
        Ok(())
    }

    pub(super) fn include(&mut self, operand: &[Token], directive: Token) -> Result {
        let name = self.header_name(operand, directive)?;
        let Some(index) = self.search(&name)? else {
            let message = format!("cannot find the include file '{}'", name.text);
            let mut error = Diagnostic::error(name.span, message);
            if let Some(folders) = self.searched_folders(&name) {
                error = error.with_note(
                    Span::NONE,
                    format!("it is in none of {folders}; -I adds a folder"),
                );
            }
            self.errors += 1;
            return Err(self.report.fail(error));
        };
        if let Some(mentions) = &mut self.output.mentions {
            let source = self.files[index].file.source.clone();
            mentions.includes.push((name.span, source));
        }
        if self.is_skipped(index) {
            return Ok(());
        }
        if self.includers.len() == MAX_INCLUDE_DEPTH {
            let message = format!("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}");
            return self.fatal(name.span, message);
        }
        self.enter(index, name.span)?;
        if self.options.include_once {
            self.mark_once();
        }
        Ok(())
    }

    /// Whether the file's guard is defined, or `#pragma once` has been seen in it.
    fn is_skipped(&mut self, index: usize) -> bool {
        let file = &mut self.files[index];
        if let Some(guard) = file.lexed.guard
            && self.macros.get(guard).is_some()
        {
            return true;
        }
        !self.once.is_empty() && self.once.contains(file.identity(self.includes))
    }

    pub(super) fn has_include(&mut self, operand: &[Token], operator: Token) -> Result<bool> {
        let name = self.header_name(operand, operator)?;
        Ok(self.search(&name)?.is_some())
    }

    /// Keeps the current file from being included again.
    pub(super) fn mark_once(&mut self) {
        let identity = self.files[self.reading.file].identity(self.includes);
        self.once.insert(identity.to_owned());
    }

    /// Goes back to the includer. False at the end of the main file.
    pub(super) fn leave_file(&mut self) -> Result<bool> {
        if self.is_for_editor() {
            self.conditionals.truncate(self.reading.outer_conditionals);
        } else if let Some(offset) = self.files[self.reading.file].lexed.open_comment {
            let start = self.reading.base + offset;
            let end = start + "/*".len() as u32;
            return self.fatal(Span { start, end }, "this comment has no '*/'");
        }
        self.check_conditionals_closed()?;
        let Some(includer) = self.includers.pop() else {
            return Ok(false);
        };
        self.reading = includer;
        Ok(true)
    }

    fn enter(&mut self, file: usize, directive: Span) -> Result {
        let reading = self.begin_reading(file, directive)?;
        self.includers
            .push(std::mem::replace(&mut self.reading, reading));
        Ok(())
    }

    fn begin_reading(&mut self, file: usize, directive: Span) -> Result<Reading> {
        let open = &mut self.files[file];
        let source = open.file.source.clone();
        let tokens = open.lexed.tokens.len();
        let base = self.shelf.base(open.slot, open.inclusions);
        open.inclusions += 1;
        if self
            .report
            .sources
            .add_file_at(base, source, directive)
            .is_none()
        {
            return self.fatal(directive, "the included text exceeds the limit of 1 GiB");
        }
        self.spend(tokens + INCLUSION_COST, directive)?;
        self.output.tokens.reserve(tokens);
        self.macros.cover(self.names.count());
        Ok(Reading {
            file,
            base,
            next: 0,
            outer_conditionals: self.conditionals.len(),
        })
    }

    fn header_name(&mut self, operand: &[Token], directive: Token) -> Result<HeaderName> {
        let mut expanded = Vec::new();
        let tokens = if operand
            .first()
            .is_some_and(|first| first.kind == TokenKind::Identifier)
        {
            self.expand_all(operand, &mut expanded)?;
            &expanded
        } else {
            operand
        };
        let close = tokens
            .iter()
            .position(|token| token.kind == TokenKind::Greater);
        match (tokens.first(), close) {
            (Some(&name), _) if name.kind == TokenKind::String => Ok(HeaderName {
                text: self.spelling(name).trim_matches('"').to_owned(),
                angled: false,
                span: name.span(),
            }),
            (Some(open), Some(close)) if open.kind == TokenKind::Less => {
                let span = open.span().to(tokens[close].span());
                Ok(HeaderName {
                    text: join(&tokens[1..close], self.names),
                    angled: true,
                    span,
                })
            }
            _ => self.fatal(directive.span(), "expected \"FILE\" or <FILE>"),
        }
    }

    /// The current file, then those that include it.
    fn open_files(&self) -> SmallVec<[Arc<File>; 8]> {
        let readings = std::iter::once(&self.reading).chain(self.includers.iter().rev());
        readings
            .map(|reading| self.files[reading.file].file.clone())
            .collect()
    }

    /// Those in which `name` is looked for, as a list for a message, unless the handler resolves
    /// it.
    fn searched_folders(&mut self, name: &HeaderName) -> Option<String> {
        let open = self.open_files();
        let candidates = Candidates::new(name, &open, &self.options.include_dirs, self.includes);
        let mut names = Vec::new();
        for folder in candidates.folders() {
            let name = if folder.as_os_str().is_empty() {
                "'.'".to_owned()
            } else {
                format!("'{}'", folder.display())
            };
            if !names.contains(&name) {
                names.push(name);
            }
        }
        (!names.is_empty()).then(|| names.join(", "))
    }

    fn search(&mut self, name: &HeaderName) -> Result<Option<usize>> {
        let open = self.open_files();
        let mut candidates =
            Candidates::new(name, &open, &self.options.include_dirs, self.includes);
        while let Some(path) = candidates.next(self.includes) {
            if let Some(file) = self.open(path, name.span)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn open(&mut self, path: PathBuf, span: Span) -> Result<Option<usize>> {
        if let Some(&known) = self.file_indices.get(path.as_os_str()) {
            return Ok(known);
        }
        let index = match self.includes.open(&path, self.cache) {
            Ok(file) => {
                self.report.files_read.push(path.clone());
                Some(self.add_file(&path, file))
            }
            Err(error) if is_absent(&error) => {
                self.report.paths_missed.push(path.clone());
                None
            }
            Err(error) => {
                return self.fatal(span, format!("cannot read '{}': {error}", path.display()));
            }
        };
        self.file_indices.insert(path.into(), index);
        Ok(index)
    }

    fn add_file(&mut self, path: &Path, file: Arc<File>) -> usize {
        let slot = self.shelf.put(path, &file, self.names);
        self.add_shelved_file(file, slot)
    }

    fn add_shelved_file(&mut self, file: Arc<File>, slot: SlotId) -> usize {
        self.files.push(OpenFile {
            file,
            lexed: self.shelf.lexed(slot).clone(),
            identity: None,
            slot,
            inclusions: 0,
        });
        self.files.len() - 1
    }
}
