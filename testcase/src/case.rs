//! A test file: its sections and the meaning of its `RUN:` lines.

use crate::{Checks, Container, Error, Mismatch, Pipeline, Result, dump, yaml};
use std::ops::RangeInclusive;

/// What a test is to run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Direct3D 12, or whatever takes DXIL in its place.
    Direct3d,
    /// Vulkan, with SPIR-V.
    Vulkan,
}

/// A file inside the test, from its `#--- name` line to the next.
#[derive(Clone, Debug)]
pub struct Section {
    /// The file's name, without any folder.
    pub name: String,
    /// Its contents.
    pub text: String,
    /// The line of the test on which they start.
    pub first_line: usize,
}

/// One `%dxc_target` command.
#[derive(Clone, Debug)]
pub struct Compile {
    /// The index of the section to compile.
    pub source: usize,
    /// Its dxc flags as they are written, less the output.
    pub flags: Vec<String>,
    output: String,
}

/// One `%offloader` command.
#[derive(Clone, Debug)]
pub struct Run {
    /// What to run, with the buffers as they start.
    pub pipeline: Pipeline,
    /// The index of each stage's [`Compile`].
    pub shaders: Vec<usize>,
    checks: Checks,
}

/// One `obj2yaml` command.
#[derive(Clone, Debug)]
pub struct Inspection {
    /// The index of the [`Compile`] whose container is printed.
    pub shader: usize,
    /// What the printed container must match.
    pub checks: Checks,
}

/// A whole test.
#[derive(Clone, Debug)]
pub struct Case {
    /// What it was read for, or Vulkan if it compiles with `-spirv` itself.
    pub api: Api,
    /// The files inside it.
    pub sections: Vec<Section>,
    /// The shaders to compile.
    pub compiles: Vec<Compile>,
    /// The pipelines to run and judge.
    pub runs: Vec<Run>,
    /// The containers to print and check.
    pub inspections: Vec<Inspection>,
    /// The wave sizes at which the expected values hold, from `WAVE: 8`, `WAVE: >=8` or
    /// `WAVE: <=32`.
    wave_sizes: RangeInclusive<u32>,
    /// The features named on `REQUIRES:` lines, such as `Double`.
    pub requires: Vec<String>,
}

impl Run {
    /// Judges `finished`, a copy of this run's pipeline after the shaders have run.
    pub fn judge(&self, finished: &Pipeline) -> std::result::Result<(), Mismatch> {
        let differences: Vec<_> = self
            .pipeline
            .expectations
            .iter()
            .flat_map(|rule| rule.differences(&finished.buffers))
            .collect();
        let summary = match differences.len() {
            0 if self.checks.is_empty() => return Ok(()),
            0 => match self.checks.verify(&dump::buffers(&finished.buffers)) {
                Ok(()) => return Ok(()),
                Err(error) => error.to_string(),
            },
            1 => "1 value differs".to_owned(),
            count => format!("{count} values differ"),
        };
        Err(Mismatch {
            summary,
            differences,
        })
    }
}

impl Case {
    /// Reads a test for Direct3D.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_for(text, Api::Direct3d)
    }

    /// Reads a test, with the flags and the bindings that it has for `api`.
    pub fn parse_for(text: &str, api: Api) -> Result<Self> {
        let mut case = Self {
            api,
            sections: split(text)?,
            compiles: Vec::new(),
            runs: Vec::new(),
            inspections: Vec::new(),
            wave_sizes: 4..=128,
            requires: Vec::new(),
        };
        let mut command = String::new();
        for (line, content) in (1..).zip(text.lines()) {
            let comment = content
                .strip_prefix('#')
                .or_else(|| content.strip_prefix("//"));
            match comment.and_then(|comment| comment.trim().split_once(':')) {
                Some(("RUN", rest)) => match rest.strip_suffix('\\') {
                    Some(start) => command += start,
                    None => case.add_command(&(std::mem::take(&mut command) + rest), line, text)?,
                },
                Some(("WAVE", sizes)) => {
                    case.wave_sizes = wave_sizes(sizes.trim()).ok_or_else(|| {
                        Error::new(line, "expected a wave size such as `8`, `>=8` or `<=32`")
                    })?;
                }
                Some(("REQUIRES", features)) => {
                    let features = features
                        .split([',', '&', ' '])
                        .filter(|feature| !feature.is_empty());
                    case.requires.extend(features.map(str::to_owned));
                }
                _ => {}
            }
        }
        // SPIR-V keeps no `WaveSize` attribute to say this.
        for feature in &case.requires {
            if let Some(sizes) = feature.strip_prefix("WaveSize_").and_then(wave_sizes) {
                case.wave_sizes = sizes;
            }
        }
        if case.runs.is_empty() && case.inspections.is_empty() {
            return Err(Error::new(
                1,
                "no `RUN: %offloader` line: this is not a shader test",
            ));
        }
        Ok(case)
    }

    /// Whether the test and the `WaveSize` attributes of its compiled `shaders` all allow
    /// `wave_size`.
    pub fn allows(&self, wave_size: u32, shaders: &[Container]) -> bool {
        self.wave_sizes.contains(&wave_size)
            && shaders
                .iter()
                .all(|shader| shader.wave_sizes().contains(&wave_size))
    }

    fn add_command(&mut self, command: &str, line: usize, test: &str) -> Result<()> {
        let (command, checks) = match command.split_once('|') {
            Some((command, filter)) => (command, Checks::read(test, check_prefix(filter, line)?)?),
            None => (command, Checks::default()),
        };
        let words = live_words(command, self.api);
        let files: Vec<&str> = words
            .iter()
            .skip(1)
            .copied()
            .filter(|word| !word.starts_with('-'))
            .collect();
        match (words.first().copied().unwrap_or_default(), &files[..]) {
            ("split-file", _) => {}
            ("%dxc_target" | "%dxc_target_lib", _) => {
                if words.contains(&"-spirv") {
                    self.api = Api::Vulkan;
                }
                self.compiles.push(self.read_compile(&words[1..], line)?)
            }
            ("%offloader", [description, shaders @ ..]) if !shaders.is_empty() => {
                let section = &self.sections[self.section(description, line)?];
                let root = yaml::parse(&section.text, section.first_line)?;
                let pipeline = Pipeline::read(&root, self.api)?;
                if pipeline.expectations.is_empty()
                    && checks.is_empty()
                    && pipeline.unsupported.is_none()
                {
                    return Err(Error::new(
                        line,
                        "this run has neither `Results` nor `CHECK` lines",
                    ));
                }
                let shaders = shaders
                    .iter()
                    .map(|name| self.shader(name, line))
                    .collect::<Result<_>>()?;
                self.runs.push(Run {
                    pipeline,
                    shaders,
                    checks,
                });
            }
            ("obj2yaml", [name]) => self.inspections.push(Inspection {
                shader: self.shader(name, line)?,
                checks,
            }),
            _ => return Err(Error::new(line, format!("cannot run `{}`", command.trim()))),
        }
        Ok(())
    }

    fn read_compile(&self, words: &[&str], line: usize) -> Result<Compile> {
        let mut source = None;
        let mut output = None;
        let mut flags = Vec::new();
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            match word {
                "-Fo" => output = words.next(),
                _ if word.starts_with("%t") => source = Some(self.section(word, line)?),
                _ => flags.push(word.to_owned()),
            }
        }
        let (Some(source), Some(output)) = (source, output) else {
            return Err(Error::new(line, "a compile needs a source and `-Fo`"));
        };
        Ok(Compile {
            source,
            flags,
            output: output.to_owned(),
        })
    }

    fn section(&self, path: &str, line: usize) -> Result<usize> {
        let name = path.strip_prefix("%t/").unwrap_or(path);
        let index = self
            .sections
            .iter()
            .position(|section| section.name == name);
        index.ok_or_else(|| Error::new(line, format!("the test has no section `{name}`")))
    }

    fn shader(&self, name: &str, line: usize) -> Result<usize> {
        let index = self
            .compiles
            .iter()
            .rposition(|compile| compile.output == name);
        index.ok_or_else(|| Error::new(line, format!("no earlier command writes `{name}`")))
    }
}

fn split(text: &str) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    for (line, content) in (1..).zip(text.lines()) {
        if let Some(name) = content
            .strip_prefix("#--- ")
            .or_else(|| content.strip_prefix("//--- "))
        {
            // Runners write sections to a folder under these names.
            if name.contains(['/', '\\', ':']) {
                return Err(Error::new(line, "a section's name cannot hold a folder"));
            }
            sections.push(Section {
                name: name.trim().to_owned(),
                text: String::new(),
                first_line: line + 1,
            });
        } else if let Some(section) = sections.last_mut() {
            section.text.extend([content, "\n"]);
        }
    }
    Ok(sections)
}

fn wave_sizes(text: &str) -> Option<RangeInclusive<u32>> {
    Some(match text.split_at_checked(2) {
        Some((">=", size)) => size.trim().parse().ok()?..=128,
        Some(("<=", size)) => 4..=size.trim().parse().ok()?,
        _ => text.parse().ok()?..=text.parse().ok()?,
    })
}

fn check_prefix(filter: &str, line: usize) -> Result<&str> {
    let mut words = filter.split([' ', '=']).filter(|word| !word.is_empty());
    if words.next() != Some("FileCheck") {
        return Err(Error::new(line, "output can be piped only to FileCheck"));
    }
    Ok(words
        .skip_while(|word| !word.ends_with("-check-prefix"))
        .nth(1)
        .unwrap_or("CHECK"))
}

/// The words of a command, with each `%if FEATURE %{ … %} %else %{ … %}` decided for `api`.
fn live_words(command: &str, api: Api) -> Vec<&str> {
    let features = match api {
        Api::Direct3d => ["DXC", "DirectX"],
        Api::Vulkan => ["DXC", "Vulkan"],
    };
    let mut kept = Vec::new();
    let mut holds = true;
    let mut is_live = true;
    let mut words = command.split_whitespace();
    while let Some(word) = words.next() {
        match word {
            "%if" => {
                let condition = words.next().unwrap_or_default();
                holds = features.contains(&condition.trim_start_matches('!'))
                    != condition.starts_with('!');
            }
            "%else" => holds = !holds,
            "%{" => is_live = holds,
            "%}" => is_live = true,
            _ if is_live => kept.push(word),
            _ => {}
        }
    }
    kept
}
