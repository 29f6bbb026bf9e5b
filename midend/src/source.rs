//! Positions in the text of one compilation.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashSet;

/// A range in the one address space that all sources of a compilation share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first position.
    pub start: u32,
    /// One past the last position.
    pub end: u32,
}

impl Span {
    /// No position: no source starts at 0.
    pub const NONE: Span = Span { start: 0, end: 0 };

    /// The start of the first source, for what concerns all of it.
    pub const START: Span = Span { start: 1, end: 1 };

    /// Whether it starts in the body of a macro, and not in an argument or in plain text.
    pub fn is_from_macro(self) -> bool {
        self.start >= FIRST_EXPANSION
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end,
        }
    }
}

/// The decoded text of a file. Shared by every compilation that reads it.
#[derive(Debug)]
pub struct SourceFile {
    /// The path as it was opened, or a description such as `<command line>`.
    pub name: String,
    /// The contents.
    pub text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// A file called `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
        })
    }

    /// The offset at which each line starts.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            let ends = breaks.map(|offset| offset as u32 + 1);
            std::iter::once(0).chain(ends).collect()
        })
    }

    /// The line, counted from 0, that holds `offset`.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts()
            .partition_point(|&start| start as usize <= offset)
            - 1
    }
}

/// Where a [`Span`] is written.
#[derive(Clone, Debug)]
pub struct Location<'a> {
    /// The file that holds the text.
    pub file: &'a Arc<SourceFile>,
    /// The bytes in that file.
    pub range: Range<usize>,
    /// The file's name, after `#line`.
    pub name: &'a str,
    /// Counted from 1, after `#line`.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
}

impl Location<'_> {
    /// The line on which the span starts, without its line break.
    pub fn line_text(&self) -> &str {
        self.file.text[self.range.start + 1 - self.column as usize..]
            .lines()
            .next()
            .unwrap_or("")
    }
}

/// One reading of a file. A header that is included twice has two.
#[derive(Debug)]
struct Inclusion {
    start: u32,
    /// How many positions it has.
    len: u32,
    contents: Contents,
    directive: Span,
}

type MakeListing = Box<dyn FnOnce() -> Arc<SourceFile> + Send>;

#[derive(Debug)]
enum Contents {
    /// Each position is a byte.
    Text(Arc<SourceFile>),
    /// Each position is a line of a binary's listing, which is made only if it is looked at.
    Listing(LazyLock<Arc<SourceFile>, MakeListing>),
}

impl Inclusion {
    fn file(&self) -> &Arc<SourceFile> {
        match &self.contents {
            Contents::Text(file) => file,
            Contents::Listing(listing) => listing,
        }
    }

    /// The bytes from the position `start` to `end`, or none if that is elsewhere.
    fn bytes(&self, start: u32, end: u32) -> Range<usize> {
        let file = self.file();
        let offset = (start - self.start) as usize;
        if let Contents::Listing(_) = self.contents {
            let starts = file.line_starts();
            let first = starts[offset.min(starts.len() - 1)] as usize;
            return first..first + file.text[first..].lines().next().map_or(0, str::len);
        }
        let first = file.text.floor_char_boundary(offset);
        match end.checked_sub(self.start).map(|end| end as usize) {
            Some(end) if (first..=file.text.len()).contains(&end) => {
                first..file.text.ceil_char_boundary(end)
            }
            _ => first..first,
        }
    }
}

/// One use of a macro: a fresh copy of the positions of its body.
#[derive(Debug)]
struct Expansion {
    start: u32,
    body: u32,
    call: Span,
}

/// A `#line` directive, which holds to the end of that inclusion.
#[derive(Debug)]
struct LineMark {
    line: u32,
    name: Option<String>,
}

/// The most text that the inclusions of one compilation may have.
const MAX_TEXT: usize = 1 << 30;
/// Files take the positions below this one, with gaps, and macro expansions the rest.
const FIRST_EXPANSION: u32 = 3 << 29;

/// Gives meaning to the [`Span`]s of one compilation.
#[derive(Debug, Default)]
pub struct SourceMap {
    /// In the order of reading.
    inclusions: Vec<Inclusion>,
    /// The index of the inclusion that starts at each position.
    starts: BTreeMap<u32, usize>,
    /// The positions that they have.
    included: usize,
    expansions: Vec<Expansion>,
    expanded: u32,
    line_marks: BTreeMap<u32, LineMark>,
}

impl SourceMap {
    /// Reserves positions for `file`, which `directive` includes, and returns that of its first
    /// byte. Fails once the files add up to 1 GiB.
    pub fn add_file(&mut self, file: Arc<SourceFile>, directive: Span) -> Option<u32> {
        self.add_file_at(self.end(), file, directive)
    }

    /// The same, for a caller that chooses where each of its files starts, and keeps them apart.
    pub fn add_file_at(
        &mut self,
        start: u32,
        file: Arc<SourceFile>,
        directive: Span,
    ) -> Option<u32> {
        self.add(start, file.text.len(), Contents::Text(file), directive)
    }

    /// Reserves a position for each of up to `lines` lines of the listing that `make` gives, and
    /// returns that of the first. Most compilations never need the text.
    pub fn add_listing(
        &mut self,
        lines: usize,
        make: impl FnOnce() -> Arc<SourceFile> + Send + 'static,
    ) -> Option<u32> {
        self.add(
            self.end(),
            lines,
            Contents::Listing(LazyLock::new(Box::new(make))),
            Span::NONE,
        )
    }

    /// The first position after all files.
    fn end(&self) -> u32 {
        let last = self.inclusion(u32::MAX);
        last.map_or(1, |last| last.start + last.len + 1)
    }

    fn add(&mut self, start: u32, len: usize, contents: Contents, directive: Span) -> Option<u32> {
        self.included += len + 1;
        if self.included >= MAX_TEXT || start as usize + len >= FIRST_EXPANSION as usize {
            return None;
        }
        self.starts.insert(start, self.inclusions.len());
        self.inclusions.push(Inclusion {
            start,
            len: len as u32,
            contents,
            directive,
        });
        Some(start)
    }

    /// Reserves positions for the macro body at `body` as `call` expands it, and returns the first.
    /// When positions run out, that is the body's own.
    pub fn add_expansion(&mut self, body: Span, call: Span) -> u32 {
        let start = FIRST_EXPANSION + self.expanded;
        let len = body.end - body.start + 1;
        if u64::from(start) + u64::from(len) > u64::from(u32::MAX) - MAX_TEXT as u64 {
            return body.start;
        }
        self.expanded += len;
        self.expansions.push(Expansion {
            start,
            body: body.start,
            call,
        });
        start
    }

    /// How many expansions there have been.
    pub fn expansion_count(&self) -> usize {
        self.expansions.len()
    }

    /// Forgets all but the first `count` expansions, and gives their positions out again.
    pub fn truncate_expansions(&mut self, count: usize) {
        if let Some(first) = self.expansions.get(count) {
            self.expanded = first.start - FIRST_EXPANSION;
            self.expansions.truncate(count);
        }
    }

    /// Numbers the line that holds `position` as `line`, and renames the file from there on.
    pub fn mark_line(&mut self, position: u32, line: u32, name: Option<String>) {
        let inherited = || {
            self.line_mark(self.inclusion(position)?, position)?
                .1
                .name
                .clone()
        };
        let name = name.or_else(inherited);
        self.line_marks.insert(position, LineMark { line, name });
    }

    /// Each file once, in the order of first reading.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        let mut seen = FxHashSet::default();
        self.inclusions
            .iter()
            .map(Inclusion::file)
            .filter(move |file| seen.insert(&file.name))
    }

    /// The positions of the first reading of the file called `name`.
    pub fn positions_of(&self, name: &str) -> Option<Range<u32>> {
        let mut inclusions = self.inclusions.iter();
        let first = inclusions.find(|inclusion| inclusion.file().name == name)?;
        Some(first.start..first.start + first.len)
    }

    /// Where the user sees `span`: for text from a macro's body, that is the outermost use.
    pub fn locate(&self, mut span: Span) -> Option<Location<'_>> {
        if span == Span::START {
            let start = self.inclusions.first()?.start;
            span = Span { start, end: start };
        }
        let start = self
            .outermost_call(span.start)
            .map_or(span.start, |call| call.start);
        let last = span.end.saturating_sub(1);
        let end = self.outermost_call(last).map_or(span.end, |call| call.end);
        let inclusion = self.inclusion(start)?;
        let file = inclusion.file();
        let range = inclusion.bytes(start, end);
        let offset = range.start;
        let index = file.line_index(offset);
        let (name, line) = match self.line_mark(inclusion, start) {
            Some((position, mark)) => {
                let lines_below = index - file.line_index((position - inclusion.start) as usize);
                (
                    mark.name.as_ref().unwrap_or(&file.name),
                    mark.line.saturating_add(lines_below as u32),
                )
            }
            None => (&file.name, index as u32 + 1),
        };
        let column = offset as u32 - file.line_starts()[index] + 1;
        Some(Location {
            file,
            range,
            name,
            line,
            column,
        })
    }

    /// The places in macro bodies that `span` came through, innermost first.
    pub fn macro_chain(&self, span: Span) -> impl Iterator<Item = Span> {
        let mut span = span;
        std::iter::from_fn(move || {
            let expansion = self.expansion(span.start)?;
            let start = span.start - expansion.start + expansion.body;
            let whole = self
                .expansion(span.end)
                .is_some_and(|other| other.start == expansion.start);
            let len = if whole {
                span.end.saturating_sub(span.start)
            } else {
                1
            };
            span = expansion.call;
            Some(Span {
                start,
                end: start + len,
            })
        })
    }

    /// The `#include` directives that led to `span`, innermost first.
    pub fn include_chain(&self, span: Span) -> impl Iterator<Item = Span> {
        let includer = |span: &Span| {
            let start = self
                .outermost_call(span.start)
                .map_or(span.start, |call| call.start);
            Some(self.inclusion(start)?.directive).filter(|&directive| directive != Span::NONE)
        };
        std::iter::successors(includer(&span), includer)
    }

    /// A key that sorts spans in the order in which the preprocessor reads them.
    pub fn reading_order(&self, span: Span) -> Vec<u32> {
        let position = |span: Span| self.outermost_call(span.start).unwrap_or(span).start;
        let mut key: Vec<_> = std::iter::once(span)
            .chain(self.include_chain(span))
            .map(position)
            .collect();
        key.reverse();
        key
    }

    fn outermost_call(&self, position: u32) -> Option<Span> {
        let calls = std::iter::successors(self.expansion(position), |inner| {
            self.expansion(inner.call.start)
        });
        calls.last().map(|expansion| expansion.call)
    }

    fn expansion(&self, position: u32) -> Option<&Expansion> {
        if position < FIRST_EXPANSION {
            return None;
        }
        self.expansions[..self
            .expansions
            .partition_point(|other| other.start <= position)]
            .last()
    }

    fn inclusion(&self, position: u32) -> Option<&Inclusion> {
        let (_, &index) = self.starts.range(..=position).next_back()?;
        Some(&self.inclusions[index])
    }

    fn line_mark(&self, inclusion: &Inclusion, position: u32) -> Option<(u32, &LineMark)> {
        self.line_marks
            .range(inclusion.start..=position)
            .next_back()
            .map(|(&start, mark)| (start, mark))
    }
}
