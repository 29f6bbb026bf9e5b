//! Finding, entering and leaving files.

use std::fmt::Write;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use midend::source::Span;
use smallvec::SmallVec;

use super::files::{CachedFile, FileSystem, normalize};
use super::{OpenFile, Preprocessor, Reading, Result, UNMAPPED, join};
use crate::hlsl::symbol::{FIXED_COUNT, Symbol};
use crate::hlsl::token::{Token, TokenKind};

const MAX_INCLUDE_DEPTH: usize = 200;

/// The operand of `#include`.
pub(super) struct HeaderName {
    pub text: String,
    pub angled: bool,
    pub span: Span,
}

/// The paths that `name` may mean, in the order in which they are tried. `open` starts with the includer.
///
/// They are in the folders of the open files and in the `-I` folders, which come first for `<name>`, and
/// then in the working folder. All of them follow again without regard to letter case.
pub(super) fn candidates<'a>(
    name: &HeaderName,
    open: &'a [Arc<CachedFile>],
    include_dirs: &'a [PathBuf],
    files: &'a dyn FileSystem,
) -> impl Iterator<Item = PathBuf> + use<'a> {
    let resolved = files.resolve_include(&name.text, &open[0].path);
    let mut folders = SmallVec::<[&Path; 16]>::new();
    if resolved.is_none() {
        folders.extend(open.iter().map(|file| file.folder()));
        let place = if name.angled { 0 } else { folders.len() };
        folders.insert_many(place, include_dirs.iter().map(PathBuf::as_path));
        folders.push(Path::new(""));
    }
    let relative = name.text.replace('\\', "/");
    let exact = folders
        .into_iter()
        .map(move |folder| normalize(&folder.join(&relative)));
    let in_any_case = exact
        .clone()
        .filter_map(|path| files.find_ignoring_case(&path));
    resolved
        .map(|path| normalize(&path))
        .into_iter()
        .chain(exact)
        .chain(in_any_case)
}

/// Whether the search for an include goes on after `error`.
pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
    )
}

impl Preprocessor<'_> {
    /// Starts on the file at `path`, behind a prologue that holds the `-D` definitions.
    pub(super) fn enter_main_file(&mut self, path: &Path) -> Result {
        let main = match self.cache.load(&normalize(path)) {
            Ok(main) => main,
            Err(error) => {
                self.report.paths_missed.push(path.to_owned());
                return self.fatal(
                    Span::NONE,
                    format!("cannot read '{}': {error}", path.display()),
                );
            }
        };
        self.report.files_read.push(main.path.clone());
        self.file_indices.insert(main.path.clone(), Some(0));
        let main = self.add_file(main);
        self.reading = self.begin_reading(main, Span::NONE)?;
        if !self.options.defines.is_empty() {
            let mut text = String::new();
            for (name, value) in &self.options.defines {
                // The comment keeps a final backslash from joining the next line.
                _ = writeln!(
                    text,
                    "#define {name} {} /**/",
                    value.lines().next().unwrap_or("")
                );
            }
            let prologue = self.add_file(CachedFile::new("<command line>".into(), text));
            self.enter(prologue, Span::NONE)?;
        }
        Ok(())
    }

    pub(super) fn include(&mut self, operand: &[Token], directive: Token) -> Result {
        let name = self.header_name(operand, directive)?;
        let Some(index) = self.search(&name)? else {
            return self.fatal(
                name.span,
                format!("cannot find the include file '{}'", name.text),
            );
        };
        let file = &mut self.files[index];
        let guard = file
            .cached
            .lexed
            .guard
            .map(|guard| file.symbol(guard, &mut self.output.names));
        if guard.is_some_and(|guard| self.macros.get(guard).is_some())
            || (!self.once.is_empty() && self.once.contains(self.cache.identity(&file.cached)))
        {
            return Ok(());
        }
        if self.includers.len() == MAX_INCLUDE_DEPTH {
            return self.fatal(
                name.span,
                format!("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"),
            );
        }
        self.enter(index, name.span)?;
        if self.options.include_once {
            self.mark_once();
        }
        Ok(())
    }

    pub(super) fn has_include(&mut self, operand: &[Token], operator: Token) -> Result<bool> {
        let name = self.header_name(operand, operator)?;
        Ok(self.search(&name)?.is_some())
    }

    /// Keeps the current file from being included again.
    pub(super) fn mark_once(&mut self) {
        self.once.insert(
            self.cache
                .identity(&self.files[self.reading.file].cached)
                .to_owned(),
        );
    }

    /// Goes back to the includer. False at the end of the main file.
    pub(super) fn leave_file(&mut self) -> Result<bool> {
        if let Some(offset) = self.files[self.reading.file].cached.lexed.open_comment {
            let start = self.reading.base + offset;
            return self.fatal(
                Span {
                    start,
                    end: start + 2,
                },
                "this comment has no '*/'",
            );
        }
        self.check_conditionals_closed()?;
        Ok(self
            .includers
            .pop()
            .map(|includer| self.reading = includer)
            .is_some())
    }

    fn enter(&mut self, file: usize, directive: Span) -> Result {
        let reading = self.begin_reading(file, directive)?;
        self.includers
            .push(std::mem::replace(&mut self.reading, reading));
        Ok(())
    }

    fn begin_reading(&mut self, file: usize, directive: Span) -> Result<Reading> {
        let lexed = &self.files[file].cached.lexed;
        let tokens = lexed.tokens.len();
        let Some(base) = self
            .report
            .sources
            .add_file(lexed.source.clone(), directive)
        else {
            return self.fatal(directive, "the included text exceeds the limit of 1 GiB");
        };
        self.spend(tokens + 16, directive)?;
        self.output.tokens.reserve(tokens);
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
                    text: join(&tokens[1..close], &self.output.names),
                    angled: true,
                    span,
                })
            }
            _ => self.fatal(directive.span(), "expected \"FILE\" or <FILE>"),
        }
    }

    fn search(&mut self, name: &HeaderName) -> Result<Option<usize>> {
        let readings = std::iter::once(&self.reading).chain(self.includers.iter().rev());
        let open: SmallVec<[_; 8]> = readings
            .map(|reading| self.files[reading.file].cached.clone())
            .collect();
        for path in candidates(
            name,
            &open,
            &self.options.include_dirs,
            self.cache.file_system(),
        ) {
            if let Some(file) = self.open(path, name.span)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn open(&mut self, path: PathBuf, span: Span) -> Result<Option<usize>> {
        if let Some(&known) = self.file_indices.get(&path) {
            return Ok(known);
        }
        let index = match self.cache.load(&path) {
            Ok(file) => {
                self.report.files_read.push(path.clone());
                Some(self.add_file(file))
            }
            Err(error) if is_absent(&error) => {
                self.report.paths_missed.push(path.clone());
                None
            }
            Err(error) => {
                return self.fatal(span, format!("cannot read '{}': {error}", path.display()));
            }
        };
        self.file_indices.insert(path, index);
        Ok(index)
    }

    fn add_file(&mut self, cached: Arc<CachedFile>) -> usize {
        let mut symbols: Vec<_> = (0..FIXED_COUNT).map(Symbol::new).collect();
        symbols.resize(cached.lexed.names.count(), UNMAPPED);
        self.files.push(OpenFile { cached, symbols });
        self.files.len() - 1
    }
}
