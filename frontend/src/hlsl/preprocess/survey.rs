//! The files that a source may include, found without expanding a macro or deciding a condition.
//!
//! This is for sources that another program preprocesses, and for those that failed before their
//! last include.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use midend::source::SourceFile;
use rustc_hash::FxHashMap;

use super::pragma::unquote;
use super::search::{Candidates, HeaderName, is_absent};
use super::{join, spelling};
use crate::Cache;
use crate::files::{File, Includes, Input};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::{Token, TokenKind};
use crate::hlsl::workspace::{Loan, Workspace};

const MAX_INCLUSIONS: usize = 1 << 14;

/// A source and all that it may include.
pub struct Survey {
    /// The source comes first.
    pub inclusions: Vec<Inclusion>,
    /// The paths that were tried and do not exist.
    pub missed: BTreeSet<PathBuf>,
}

/// A file, once for each list of folders that its own includes are looked for in.
pub struct Inclusion {
    /// As it was opened.
    pub path: PathBuf,
    /// The same for every name of the file.
    pub identity: PathBuf,
    /// Its text.
    pub source: Arc<SourceFile>,
    /// In order.
    pub directives: Vec<Directive>,
}

/// A directive that says where text comes from.
pub struct Directive {
    /// Where it is in its file.
    pub bytes: Range<usize>,
    /// What it says.
    pub kind: DirectiveKind,
}

/// What a [`Directive`] says.
pub enum DirectiveKind {
    /// `#include`, with the number of the inclusion.
    Include(usize),
    /// An `#include` that is an error if it is reached, with the message.
    FailedInclude(String),
    /// `#pragma once`.
    Once,
    /// GLSL's `#version`, ahead of all other tokens, with its operands.
    Version(String),
    /// `#line`.
    Line {
        /// That of the next line.
        number: u32,
        /// The file's name from here on.
        name: Option<String>,
    },
    /// One that is to have no effect.
    Ignored,
}

impl Survey {
    /// Follows every `#include` that spells its operand out.
    pub fn new(input: Input, include_dirs: &[PathBuf]) -> Self {
        let mut surveyor = Surveyor {
            main: input.main,
            includes: input.includes,
            cache: input.cache,
            workspace: input.cache.hlsl.lend(),
            include_dirs,
            chains: vec![vec![input.main.clone()]],
            numbers: FxHashMap::default(),
            missed: BTreeSet::new(),
        };
        let mut inclusions = Vec::new();
        while let Some(chain) = surveyor.chains.get(inclusions.len()).cloned() {
            inclusions.push(surveyor.visit(&chain));
        }
        Self {
            inclusions,
            missed: surveyor.missed,
        }
    }

    /// Makes every `#line` [`DirectiveKind::Ignored`].
    pub fn ignore_line_directives(&mut self) {
        for inclusion in &mut self.inclusions {
            for directive in &mut inclusion.directives {
                if matches!(directive.kind, DirectiveKind::Line { .. }) {
                    directive.kind = DirectiveKind::Ignored;
                }
            }
        }
    }

    /// Each file once, starting with the source.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut seen = BTreeSet::new();
        let paths = self.inclusions.iter().map(|inclusion| &inclusion.path);
        paths.filter(|&path| seen.insert(path)).cloned().collect()
    }
}

struct Surveyor<'a> {
    main: &'a Arc<File>,
    includes: &'a mut dyn Includes,
    cache: &'a Cache,
    workspace: Loan<'a>,
    include_dirs: &'a [PathBuf],
    /// For each inclusion, its file and then one includer from each other folder, innermost first.
    chains: Vec<Vec<Arc<File>>>,
    /// The inclusion for each path with the folders of its chain.
    numbers: FxHashMap<(PathBuf, Vec<PathBuf>), usize>,
    missed: BTreeSet<PathBuf>,
}

impl Surveyor<'_> {
    fn visit(&mut self, chain: &[Arc<File>]) -> Inclusion {
        let file = &chain[0];
        let Workspace { shelf, names, .. } = &mut *self.workspace;
        let slot = shelf.put(&file.path, file, names);
        let lexed = shelf.lexed(slot).clone();
        let mut directives = Vec::new();
        for &hash in &lexed.directives {
            let line = &lexed.tokens[hash as usize..lexed.next_line(hash as usize)];
            let offset = |position: u32| (position - lexed.base) as usize;
            let bytes = offset(line[0].start)..offset(line[line.len() - 1].span().end);
            if let Some(kind) = self.directive(&line[1..], hash == 0, chain) {
                directives.push(Directive { bytes, kind });
            }
        }
        let identity = self.includes.canonical(&file.path);
        Inclusion {
            path: file.path.clone(),
            identity,
            source: file.source.clone(),
            directives,
        }
    }

    fn directive(
        &mut self,
        line: &[Token],
        is_first: bool,
        chain: &[Arc<File>],
    ) -> Option<DirectiveKind> {
        let names = &self.workspace.names;
        let [name, first, rest @ ..] = line else {
            return None;
        };
        let operand = spelling(*first, names);
        match name.symbol {
            sym::INCLUDE => {
                let angled = first.kind == TokenKind::Less;
                let text = match rest
                    .iter()
                    .position(|token| token.kind == TokenKind::Greater)
                {
                    Some(close) if angled => join(&rest[..close], names),
                    _ if first.kind == TokenKind::String => operand.trim_matches('"').to_owned(),
                    _ => return None,
                };
                let span = first.span();
                Some(self.search(&HeaderName { text, angled, span }, chain))
            }
            sym::PRAGMA if operand == "once" => Some(DirectiveKind::Once),
            sym::LINE => {
                let name = rest.first().map(|&token| unquote(spelling(token, names)));
                operand
                    .parse()
                    .ok()
                    .map(|number| DirectiveKind::Line { number, name })
            }
            _ if is_first && spelling(*name, names) == "version" => {
                Some(DirectiveKind::Version(join(&line[1..], names)))
            }
            _ => None,
        }
    }

    fn search(&mut self, name: &HeaderName, chain: &[Arc<File>]) -> DirectiveKind {
        let mut candidates = Candidates::new(name, chain, self.include_dirs, self.includes);
        while let Some(path) = candidates.next(self.includes) {
            // The handler need not know of a source in memory.
            if path == self.main.path {
                return self.include(self.main.clone(), chain);
            }
            match self.includes.open(&path, self.cache) {
                Ok(file) => return self.include(file, chain),
                Err(error) if is_absent(&error) => _ = self.missed.insert(path),
                Err(error) => {
                    let message = format!("cannot read '{}': {error}", path.display());
                    return DirectiveKind::FailedInclude(message);
                }
            }
        }
        DirectiveKind::FailedInclude(format!("cannot find the include file '{}'", name.text))
    }

    fn include(&mut self, file: Arc<File>, includers: &[Arc<File>]) -> DirectiveKind {
        let mut chain = vec![file.clone()];
        chain.extend(
            includers
                .iter()
                .filter(|includer| includer.folder() != file.folder())
                .cloned(),
        );
        let key = (
            file.path.clone(),
            chain.iter().map(|file| file.folder().to_owned()).collect(),
        );
        if let Some(&known) = self.numbers.get(&key) {
            return DirectiveKind::Include(known);
        }
        let number = self.chains.len();
        if number == MAX_INCLUSIONS {
            let message = format!("the includes exceed the limit of {MAX_INCLUSIONS}");
            return DirectiveKind::FailedInclude(message);
        }
        self.numbers.insert(key, number);
        self.chains.push(chain);
        DirectiveKind::Include(number)
    }
}
