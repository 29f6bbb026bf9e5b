//! The files that a source may include, found without expanding a macro or deciding a condition.
//!
//! This is for sources that another program preprocesses, and for those that failed before their last include.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use midend::source::SourceFile;
use rustc_hash::FxHashMap;

use super::files::{CachedFile, SourceCache, normalize};
use super::include::{HeaderName, candidates, is_absent};
use super::pragma::unquote;
use super::{join, spelling};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::{Token, TokenKind};

const MAX_INCLUSIONS: usize = 1 << 14;

/// A source and all that it may include.
#[derive(Default)]
pub struct Survey {
    /// The source comes first. Empty if it cannot be read.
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
    /// In order, each with its bytes.
    pub directives: Vec<(Range<usize>, Directive)>,
}

/// A directive that says where text comes from.
pub enum Directive {
    /// The number of the inclusion, or why there is none.
    Include(Result<usize, String>),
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
    /// Follows every `#include` of the file at `path` that spells its operand out.
    pub fn new(path: &Path, include_dirs: &[PathBuf], cache: &SourceCache) -> Self {
        let Ok(main) = cache.load(&normalize(path)) else {
            return Self::default();
        };
        let mut surveyor = Surveyor {
            cache,
            include_dirs,
            chains: vec![vec![main]],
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

    /// Makes every `#line` [`Directive::Ignored`].
    pub fn ignore_line_directives(&mut self) {
        for (_, directive) in self
            .inclusions
            .iter_mut()
            .flat_map(|inclusion| &mut inclusion.directives)
        {
            if matches!(directive, Directive::Line { .. }) {
                *directive = Directive::Ignored;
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
    cache: &'a SourceCache,
    include_dirs: &'a [PathBuf],
    /// For each inclusion, its file and then one includer from each other folder, innermost first.
    chains: Vec<Vec<Arc<CachedFile>>>,
    /// The inclusion for each path with the folders of its chain.
    numbers: FxHashMap<(PathBuf, Vec<PathBuf>), usize>,
    missed: BTreeSet<PathBuf>,
}

impl Surveyor<'_> {
    fn visit(&mut self, chain: &[Arc<CachedFile>]) -> Inclusion {
        let file = &chain[0];
        let lexed = &file.lexed;
        let mut directives = Vec::new();
        for &hash in &lexed.directives {
            let line = &lexed.tokens[hash as usize..lexed.next_line(hash as usize)];
            let bytes = line[0].start as usize..line[line.len() - 1].span().end as usize;
            if let Some(directive) = self.directive(&line[1..], hash == 0, chain) {
                directives.push((bytes, directive));
            }
        }
        let identity = self.cache.identity(file).to_owned();
        Inclusion {
            path: file.path.clone(),
            identity,
            source: lexed.source.clone(),
            directives,
        }
    }

    fn directive(
        &mut self,
        line: &[Token],
        is_first: bool,
        chain: &[Arc<CachedFile>],
    ) -> Option<Directive> {
        let names = &chain[0].lexed.names;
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
                Some(Directive::Include(self.search(
                    &HeaderName {
                        text,
                        angled,
                        span: first.span(),
                    },
                    chain,
                )))
            }
            sym::PRAGMA if operand == "once" => Some(Directive::Once),
            sym::LINE => {
                let name = rest.first().map(|&token| unquote(spelling(token, names)));
                operand
                    .parse()
                    .ok()
                    .map(|number| Directive::Line { number, name })
            }
            _ if is_first && spelling(*name, names) == "version" => {
                Some(Directive::Version(join(&line[1..], names)))
            }
            _ => None,
        }
    }

    fn search(&mut self, name: &HeaderName, chain: &[Arc<CachedFile>]) -> Result<usize, String> {
        for path in candidates(name, chain, self.include_dirs, self.cache.file_system()) {
            match self.cache.load(&path) {
                Ok(file) => return self.number(file, chain),
                Err(error) if is_absent(&error) => _ = self.missed.insert(path),
                Err(error) => return Err(format!("cannot read '{}': {error}", path.display())),
            }
        }
        Err(format!("cannot find the include file '{}'", name.text))
    }

    fn number(
        &mut self,
        file: Arc<CachedFile>,
        includers: &[Arc<CachedFile>],
    ) -> Result<usize, String> {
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
            return Ok(known);
        }
        let number = self.chains.len();
        if number == MAX_INCLUSIONS {
            return Err(format!("the includes exceed the limit of {MAX_INCLUSIONS}"));
        }
        self.numbers.insert(key, number);
        self.chains.push(chain);
        Ok(number)
    }
}
