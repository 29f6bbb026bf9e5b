//! What a debugger needs to show the source of an instruction.

use midend::interface::Profile;
use midend::source::{SourceMap, Span};
use rspirv::spirv::{Op as Spv, SourceLanguage};
use rustc_hash::FxHashMap;

use super::Options;
use super::writer::{Id, Section, Writer};

/// The most bytes of text that fit in an `OpSource`, beside its other operands and a final zero.
const MAX_TEXT: usize = (Section::MAX_WORDS - 5) * 4;

pub struct Lines<'a> {
    sources: &'a SourceMap,
    is_wanted: bool,
    files: FxHashMap<&'a str, Id>,
    /// The operands of the `OpLine` that is in force.
    current: Option<[u32; 3]>,
}

impl<'a> Lines<'a> {
    /// Writes the module's language and, if they are wanted, its sources.
    pub fn begin(
        w: &mut Writer,
        sources: &'a SourceMap,
        profile: Profile,
        options: &Options,
    ) -> Self {
        let debug = &options.debug;
        let mut lines = Self {
            sources,
            is_wanted: debug.lines,
            files: FxHashMap::default(),
            current: None,
        };
        let language = SourceLanguage::HLSL as u32;
        let version = 600 + 10 * u32::from(profile.model);
        if !debug.files {
            w.sources.push(Spv::Source, &[language, version]);
        }
        // What the preprocessor makes up, such as the flags' macros, has a name in angle brackets.
        let files = sources
            .files()
            .filter(|file| debug.files && !file.name.starts_with('<'));
        for file in files {
            let head = [language, version, lines.file(w, &file.name)];
            if debug.sources {
                write_text(w, &head, &file.text);
            } else {
                w.sources.push(Spv::Source, &head);
            }
        }
        // SPIR-V 1.0 has no such instruction.
        if let Some(arguments) = debug.arguments.as_ref().filter(|_| w.version > 0) {
            let version = env!("CARGO_PKG_VERSION");
            let text = format!("shaderc-rs {version} {}", arguments.join(" "));
            w.processes.push_text(Spv::ModuleProcessed, &[], &text, &[]);
        }
        lines
    }

    fn file(&mut self, w: &mut Writer, name: &'a str) -> Id {
        *self.files.entry(name).or_insert_with(|| {
            let id = w.new_id();
            w.sources.push_text(Spv::String, &[id], name, &[]);
            id
        })
    }

    /// Says that the code from here on comes from `span`.
    #[inline]
    pub fn mark(&mut self, w: &mut Writer, span: Span) {
        if self.is_wanted
            && let Some(location) = self.sources.locate(span)
        {
            let operands = [self.file(w, location.name), location.line, location.column];
            if self.current.replace(operands) != Some(operands) {
                w.act(Spv::Line, &operands);
            }
        }
    }

    /// A line holds only to the end of its block.
    pub fn end_block(&mut self) {
        self.current = None;
    }
}

fn write_text(w: &mut Writer, head: &[u32], text: &str) {
    let (first, mut rest) = text.split_at(text.floor_char_boundary(MAX_TEXT));
    w.sources.push_text(Spv::Source, head, first, &[]);
    while !rest.is_empty() {
        let (next, later) = rest.split_at(rest.floor_char_boundary(MAX_TEXT));
        w.sources.push_text(Spv::SourceContinued, &[], next, &[]);
        rest = later;
    }
}
