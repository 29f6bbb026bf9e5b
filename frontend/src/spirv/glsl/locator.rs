//! From the files and lines that glslang names to spans in the user's sources.

use std::ops::Range;

use midend::source::{SourceMap, Span};
use rspirv::spirv::Op as Spv;
use rustc_hash::FxHashMap;

use super::staging;
use crate::hlsl::survey::{DirectiveKind, Survey};
use crate::spirv::{Spans, binary};

/// Lines that glslang numbers one after another: a file, or its part from one `#line` to the next.
struct Run {
    inclusion: usize,
    /// Counted from 0 in the file.
    lines: Range<usize>,
    /// glslang's number for the first.
    first: u32,
    /// The name that a `#line` has given the file.
    renamed: Option<String>,
}

/// A line of the user's.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub inclusion: usize,
    /// Without the space around it.
    pub text: &'a str,
    pub span: Span,
}

/// Finds what glslang names in the user's sources.
pub struct Locator<'a> {
    pub survey: &'a Survey,
    sources: &'a mut SourceMap,
    /// The position of the first byte of each inclusion.
    bases: Vec<u32>,
    /// By glslang's name for their file.
    runs: FxHashMap<String, Vec<Run>>,
}

impl<'a> Locator<'a> {
    /// `None` if the sources are too large to have positions.
    pub fn new(survey: &'a Survey, sources: &'a mut SourceMap) -> Option<Self> {
        let mut locator = Self {
            survey,
            sources,
            bases: Vec::new(),
            runs: FxHashMap::default(),
        };
        let mut included_by = FxHashMap::default();
        for (number, inclusion) in survey.inclusions.iter().enumerate() {
            let directive = included_by.get(&number).copied().unwrap_or(Span::NONE);
            let base = locator
                .sources
                .add_file(inclusion.source.clone(), directive)?;
            locator.bases.push(base);
            for directive in &inclusion.directives {
                if let DirectiveKind::Include(included) = directive.kind {
                    included_by
                        .entry(included)
                        .or_insert(locator.span(number, directive.bytes.clone()));
                }
            }
            locator.add_runs(number);
        }
        Some(locator)
    }

    fn add_runs(&mut self, inclusion: usize) {
        let file = &self.survey.inclusions[inclusion];
        let end = file.source.line_starts().len();
        let mut runs = vec![Run {
            inclusion,
            lines: 0..end,
            first: 1,
            renamed: None,
        }];
        for directive in &file.directives {
            if let DirectiveKind::Line { number, name } = &directive.kind
                && let Some(previous) = runs.last_mut()
            {
                let start = file.source.line_index(directive.bytes.end) + 1;
                previous.lines.end = start;
                let renamed = name.clone().or(previous.renamed.clone());
                let first = number.saturating_add(staging::line_bias(self.survey));
                runs.push(Run {
                    inclusion,
                    lines: start..end,
                    first,
                    renamed,
                });
            }
        }
        for run in runs {
            let name = run
                .renamed
                .clone()
                .unwrap_or_else(|| staging::name(inclusion));
            self.runs.entry(name).or_default().push(run);
        }
    }

    /// Where the source starts.
    pub fn start(&self) -> Span {
        self.span(0, 0..0)
    }

    pub fn span(&self, inclusion: usize, bytes: Range<usize>) -> Span {
        let base = self.bases[inclusion];
        Span {
            start: base + bytes.start as u32,
            end: base + bytes.end as u32,
        }
    }

    /// What glslang calls line `number` of `file`.
    pub fn line(&mut self, file: &str, number: u32) -> Option<Line<'a>> {
        let runs = self
            .runs
            .get(file)
            .or_else(|| self.runs.get(file.trim_start_matches("./")))?;
        let index_in = |run: &Run| run.lines.start + number.saturating_sub(run.first) as usize;
        let begun = || runs.iter().filter(|run| run.first <= number);
        // A `#line` in a skipped group ends no run.
        let run = begun()
            .find(|run| run.lines.contains(&index_in(run)))
            .or(begun().next())?;

        let source = &self.survey.inclusions[run.inclusion].source;
        let starts = source.line_starts();
        let start = starts[index_in(run).min(starts.len() - 1)] as usize;
        let whole = source.text[start..].lines().next().unwrap_or("");
        let indent = whole.len() - whole.trim_start().len();
        let text = whole.trim();
        if run.lines != (0..starts.len()) {
            let name = run.renamed.as_ref().unwrap_or(&source.name);
            self.sources.mark_line(
                self.bases[run.inclusion] + start as u32,
                number,
                Some(name.clone()),
            );
        }
        let span = self.span(run.inclusion, start + indent..start + indent + text.len());
        Some(Line {
            inclusion: run.inclusion,
            text,
            span,
        })
    }

    /// An instruction's place is the line of the last `OpLine` before it.
    pub fn of_instructions(&mut self, words: &[u32]) -> Spans {
        let mut names = FxHashMap::default();
        let mut current = self.start();
        let mut spans = vec![current];
        for frame in binary::frames(words) {
            match (Spv::from_u32(frame[0] & 0xFFFF), &frame[1..]) {
                (Some(Spv::String), [id, text @ ..]) => {
                    let bytes = text
                        .iter()
                        .flat_map(|word| word.to_le_bytes())
                        .take_while(|&byte| byte != 0);
                    names.insert(
                        *id,
                        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned(),
                    );
                }
                (Some(Spv::Line), [file, number, _]) => {
                    let line = names.get(file).and_then(|file| self.line(file, *number));
                    current = line.map_or(self.start(), |line| line.span);
                }
                _ => {}
            }
            spans.push(current);
        }
        Spans::Source(spans.into_iter().collect())
    }
}
