//! Turns a batch of calls into HLSL, and into a `.test` file.
//!
//! Each scalar of an argument or result has a buffer element of its own, so no access can be merged
//! with another.

use crate::table::{self, Batch, Call};
use crate::value::{Number, Scalar, Value};
use anyhow::{Context, Result, ensure};
use conform::Job;
use std::path::{Path, PathBuf};

/// Stored ahead of each call and after the last, to tell their ops apart in a listing.
pub const MARK: u32 = 1_234_567_890;

/// How the values in a call reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arguments {
    /// From a buffer, so that the op really runs.
    Loaded,
    /// As constants, unless they differ between lanes, so that what can be folded is.
    Constant,
    /// As `Loaded`, with a [`MARK`] between calls.
    Marked,
}

/// The arguments of one type, or the results of one type and tolerance.
struct Buffer {
    name: String,
    scalar: &'static Scalar,
    role: Role,
    elements: Vec<Element>,
}

struct Element {
    /// The value, if the table gives one.
    number: Option<Number>,
    /// The index of its call.
    call: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Arguments,
    Results { tolerance: Option<f64> },
}

pub struct Shader<'b> {
    pub batch: &'b Batch,
    arguments: Arguments,
    host: String,
    lane_count: usize,
    buffers: Vec<Buffer>,
    body: String,
}

impl<'b> Shader<'b> {
    pub fn new(batch: &'b Batch, arguments: Arguments) -> Self {
        let lanes_in = |after_brace: &str| {
            after_brace
                .split('}')
                .next()
                .map_or(1, |v| v.split(';').count())
        };
        let lane_count = batch
            .calls
            .iter()
            .flat_map(|call| call.text.split('{').skip(1))
            .map(lanes_in)
            .max();
        let mut shader = Self {
            batch,
            arguments,
            host: std::fs::read_to_string(host_path(batch, "hlsl")).expect(&batch.host),
            lane_count: lane_count.unwrap_or(1),
            buffers: Vec::new(),
            body: String::new(),
        };
        for (index, call) in batch.calls.iter().enumerate() {
            shader.mark(index);
            let code = shader
                .translate(index)
                .unwrap_or_else(|e| panic!("{}\n{e:#}", batch.describe(call)));
            shader.body += &format!("#line {} {:?}\n{{ {code} }}\n", call.line, batch.table);
        }
        shader.mark(batch.calls.len());
        shader
    }

    fn mark(&mut self, index: usize) {
        if self.arguments == Arguments::Marked {
            self.body += &format!("Marks[{index}] = {MARK};\n");
        }
    }

    /// The statements that make a call and store its results.
    fn translate(&mut self, call: usize) -> Result<String> {
        let batch = self.batch;
        let text = batch.calls[call].text.as_str();
        let (text, tolerance) = match text.split_once('±') {
            Some((text, tolerance)) => (text, Some(tolerance.trim().parse()?)),
            None => (text, None),
        };
        let (mut rest, returned) = text
            .split_once("=>")
            .map_or((text, None), |(code, end)| (code, Some(end)));

        let mut results = Vec::new();
        let mut declarations = String::new();
        let mut code = String::new();
        while rest.contains('{') {
            let (before, value, after) = split_at_value(rest)?;
            rest = after;
            if let Some(before) = before.strip_suffix("out ") {
                let variable = format!("output{}", results.len());
                declarations += &format!("{} {variable}; ", value.ty);
                code.extend([before, &variable]);
                results.push((variable, value));
            } else {
                code.extend([before, &self.argument(&value, call)]);
            }
        }
        code += rest;

        if let Some(returned) = returned {
            let (_, value, _) = split_at_value(returned)?;
            let (statements, last) = code.rsplit_once(';').unwrap_or(("", &code));
            code = format!(
                "{statements}; {0} result = Exactly(({0})0, {last})",
                value.ty
            );
            results.push(("result".to_owned(), value));
        }
        ensure!(
            !results.is_empty() || !batch.is_run(),
            "a call that is run needs a result to check"
        );
        code += ";";
        for (variable, value) in &results {
            let tolerance = tolerance.filter(|_| value.scalar.format.is_float());
            let elements = self.elements(value, Role::Results { tolerance }, call);
            for (element, subscript) in elements.iter().zip(&value.subscripts) {
                code += &format!(" {element} = {variable}{subscript};");
            }
        }
        Ok(declarations + &code)
    }

    fn argument(&mut self, value: &Value, call: usize) -> String {
        let components = match &value.lanes[..] {
            [numbers] if self.arguments == Arguments::Constant => {
                numbers.iter().map(|number| number.to_hlsl()).collect()
            }
            _ => self.elements(value, Role::Arguments, call),
        };
        let components: Vec<_> = components
            .iter()
            .map(|code| format!("({}){code}", value.scalar.name))
            .collect();
        match &value.subscripts[..] {
            [subscript] if subscript.is_empty() => format!("({})", components[0]),
            _ => format!("{}({})", value.ty, components.join(", ")),
        }
    }

    /// Finds room for `value`, and gives this lane's element for each component.
    fn elements(&mut self, value: &Value, role: Role, call: usize) -> Vec<String> {
        let suits =
            |buffer: &Buffer| buffer.role == role && buffer.scalar.stored == value.scalar.stored;
        let index = self.buffers.iter().position(suits).unwrap_or_else(|| {
            let name = format!("Buffer{}", self.buffers.len());
            self.buffers.push(Buffer {
                name,
                scalar: value.scalar,
                role,
                elements: Vec::new(),
            });
            self.buffers.len() - 1
        });
        let buffer = &mut self.buffers[index];
        let lane = if self.lane_count > 1 { " + lane" } else { "" };
        let mut elements = Vec::new();
        for component in 0..value.subscripts.len() {
            elements.push(format!("{}[{}{lane}]", buffer.name, buffer.elements.len()));
            let numbers = value.across_lanes(component, self.lane_count);
            for number in numbers {
                buffer.elements.push(Element { number, call });
            }
        }
        elements
    }

    fn source(&self) -> String {
        let mut source = format!("#define LANES {}\n", self.lane_count);
        source += "template <typename T> T Exactly(T type, T value) { return value; }\n";
        source += "RWStructuredBuffer<uint> Marks : register(u0, space2);\n";
        for (
            register,
            Buffer {
                name, scalar, role, ..
            },
        ) in self.buffers.iter().enumerate()
        {
            let kind = role.buffer_type();
            let class = role.register_class();
            source += &format!(
                "{kind}<{}> {name} : register({class}{register}, space1);\n",
                scalar.stored
            );
        }
        let body = format!("\n{}#line 1 \"after the calls\"\n", self.body);
        source + &self.host.replacen("CALLS;", &body, 1)
    }

    /// The flags for each stage of the host.
    fn stages(&self) -> Vec<Vec<String>> {
        let stages = self
            .host
            .lines()
            .filter_map(|line| line.strip_prefix("// compile:"));
        let flags = |own: &str| {
            own.split_whitespace()
                .map(str::to_owned)
                .chain(self.batch.flags.clone())
                .collect()
        };
        stages.map(flags).collect()
    }

    fn file_stem(&self) -> String {
        format!(
            "{}-{}-{:?}",
            self.batch.table.trim_end_matches(".calls"),
            self.batch.line,
            self.arguments
        )
    }

    /// Writes the source into `folder`, and gives the job for the host's first stage.
    pub fn write_source(&self, folder: &Path) -> Job {
        let file = folder.join(self.file_stem() + ".hlsl");
        std::fs::write(&file, self.source()).unwrap();
        Job {
            file,
            flags: self.stages().remove(0),
        }
    }

    /// Writes the `.test` file into `folder`.
    pub fn write_test(&self, folder: &Path) -> PathBuf {
        let mut test = format!(
            "#--- source.hlsl\n{}#--- pipeline.yaml\n{}",
            self.source(),
            self.pipeline()
        );
        test += "#--- end\n# RUN: split-file %s %t\n";
        let mut run = "# RUN: %offloader %t/pipeline.yaml".to_owned();
        for (stage, flags) in self.stages().iter().enumerate() {
            test += &format!(
                "# RUN: %dxc_target {} -Fo %t.{stage} %t/source.hlsl\n",
                flags.join(" ")
            );
            run += &format!(" %t.{stage}");
        }
        let file = folder.join(self.file_stem() + ".test");
        std::fs::write(&file, test + &run + "\n").unwrap();
        file
    }

    /// The host's pipeline, with this shader's buffers added to its lists.
    fn pipeline(&self) -> String {
        let mut buffers = "Buffers:\n".to_owned();
        let mut bindings = "DescriptorSets:\n  - Resources:\n".to_owned();
        let mut results = "Results:\n".to_owned();
        for (register, buffer) in self.buffers.iter().enumerate() {
            let name = &buffer.name;
            let format = buffer.scalar.format;
            let layout = format!("Format: {format:?}, Stride: {}", format.size());
            let number = |&Element { number, call }: &Element| match number {
                Some(number) => number.to_yaml(format),
                None => panic!(
                    "{}\nlacks a value",
                    self.batch.describe(&self.batch.calls[call])
                ),
            };
            let data = buffer
                .elements
                .iter()
                .map(number)
                .collect::<Vec<_>>()
                .join(", ");
            let place = format!("DirectXBinding: {{ Register: {register}, Space: 1 }}");
            bindings += &format!(
                "      - {{ Name: {name}, Kind: {}, {place} }}\n",
                buffer.role.buffer_type()
            );
            let Role::Results { tolerance } = buffer.role else {
                buffers += &format!("  - {{ Name: {name}, {layout}, Data: [{data}] }}\n");
                continue;
            };
            // Filled with what no call gives, so that a lost store shows.
            let size = buffer.elements.len() * format.size();
            buffers +=
                &format!("  - {{ Name: {name}, {layout}, FillSize: {size}, FillValue: 0x5BAD }}\n");
            buffers += &format!("  - {{ Name: Expected{name}, {layout}, Data: [{data}] }}\n");
            let rule = match tolerance {
                Some(tolerance) => format!("BufferFloatEpsilon, Epsilon: {tolerance}"),
                None if format.is_float() => "BufferFloatULP, ULPT: 0".to_owned(),
                None => "BufferExact".to_owned(),
            };
            results += &format!(
                "  - {{ Result: {name}, Rule: {rule}, Actual: {name}, Expected: Expected{name} }}\n"
            );
        }
        let host = std::fs::read_to_string(host_path(self.batch, "yaml")).expect(&self.batch.host);
        let extend = |line| match line {
            "Buffers:" => buffers.clone(),
            "DescriptorSets:" => bindings.clone(),
            _ => format!("{line}\n"),
        };
        host.lines().map(extend).collect::<String>() + &results
    }

    /// The call that writes a place such as `Buffer2[7]`.
    pub fn call_at(&self, place: &str) -> Option<&'b Call> {
        let (name, index) = place.strip_suffix(']')?.split_once('[')?;
        let buffer = self.buffers.iter().find(|buffer| buffer.name == name)?;
        let &Element { call, .. } = buffer.elements.get(index.parse::<usize>().ok()?)?;
        self.batch.calls.get(call)
    }
}

impl Role {
    fn buffer_type(self) -> &'static str {
        match self {
            Self::Arguments => "StructuredBuffer",
            Self::Results { .. } => "RWStructuredBuffer",
        }
    }

    fn register_class(self) -> char {
        match self {
            Self::Arguments => 't',
            Self::Results { .. } => 'u',
        }
    }
}

fn host_path(batch: &Batch, extension: &str) -> PathBuf {
    table::folder()
        .join("hosts")
        .join(&batch.host)
        .with_extension(extension)
}

/// The first value in `text`, with what comes before and after it.
fn split_at_value(text: &str) -> Result<(&str, Value, &str)> {
    let (start, rest) = text.split_once('{').context("expected a value")?;
    let (contents, after) = rest.split_once('}').context("a `{` is not closed")?;
    let before = start.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    Ok((
        before,
        Value::parse(&start[before.len()..], contents)?,
        after,
    ))
}
