//! Reads the tables of calls in `shaders/intrinsics`, whose README gives their format.

use std::path::{Path, PathBuf};

/// Who says whether the calls of a batch are compiled rightly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Judge {
    Interpreter,
    /// A device, given DXIL and again SPIR-V.
    Device,
    /// A device, given SPIR-V alone.
    Vulkan,
    /// DXC must emit the same ops, and the SPIR-V must be valid.
    Ops,
    /// The SPIR-V must be valid.
    SpirvVal,
    /// Validator 1.9 must accept the DXIL.
    Validator,
    /// Both compilers must refuse.
    Refusal,
}

/// The calls that share a shader.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The table's file name.
    pub table: String,
    /// The line of its heading.
    pub line: usize,
    /// The name of the shader that the calls are put into.
    pub host: String,
    pub judges: Vec<Judge>,
    /// Whether DXC is known to refuse or miscompile it.
    pub defeats_dxc: bool,
    pub flags: Vec<String>,
    pub calls: Vec<Call>,
}

/// A line of a table, with its variables replaced and its optional arguments decided.
#[derive(Clone, Debug)]
pub struct Call {
    pub line: usize,
    pub text: String,
}

/// An `each` line.
struct Loop<'t> {
    /// With their `$`.
    variables: Vec<String>,
    /// A value for each variable, in each round.
    rounds: Vec<Vec<&'t str>>,
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shaders/intrinsics")
}

/// The batches of all tables.
pub fn read_all() -> Vec<Batch> {
    let mut batches = Vec::new();
    for entry in walkdir::WalkDir::new(folder()).sort_by_file_name() {
        let entry = entry.unwrap();
        if entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "calls")
        {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            batches.extend(parse(&entry.file_name().to_string_lossy(), &text));
        }
    }
    batches
}

pub fn parse(table: &str, text: &str) -> Vec<Batch> {
    let mut batches = Vec::new();
    let mut loops = Vec::new();
    for (line, content) in (1..).zip(text.lines()) {
        if content.trim().is_empty() {
            loops.clear();
        } else if let Some(heading) = content.strip_prefix("shader ") {
            batches.push(Batch::from_heading(table, line, heading));
        } else if let Some(rest) = content.strip_prefix("each ") {
            loops.push(
                Loop::parse(rest)
                    .unwrap_or_else(|| panic!("{table}:{line}: this loop is malformed")),
            );
        } else if !content.starts_with('#') {
            let batch = batches
                .last_mut()
                .unwrap_or_else(|| panic!("{table}:{line}: a heading comes first"));
            batch.calls.extend(
                expand(content, &loops)
                    .into_iter()
                    .map(|text| Call { line, text }),
            );
        }
    }
    batches
}

impl Batch {
    fn from_heading(table: &str, line: usize, heading: &str) -> Self {
        let mut words = heading.split_whitespace();
        let host = words.next().unwrap_or_default().to_owned();
        let mut judges = Vec::new();
        let mut flags = Vec::new();
        let mut defeats_dxc = false;
        for word in words {
            match word {
                "interpreter" => judges.push(Judge::Interpreter),
                "device" => judges.push(Judge::Device),
                "validator" => judges.push(Judge::Validator),
                "vulkan" => judges.push(Judge::Vulkan),
                "spirv-val" => judges.push(Judge::SpirvVal),
                "ops" => judges.push(Judge::Ops),
                "refusal" => judges.push(Judge::Refusal),
                "defeats-dxc" => defeats_dxc = true,
                _ if word.starts_with('-') => flags.push(word.to_owned()),
                _ => panic!("{table}:{line}: `{word}` is neither a judge nor a flag"),
            }
        }
        assert!(
            !judges.is_empty(),
            "{table}:{line}: nobody judges this shader"
        );
        Self {
            table: table.to_owned(),
            line,
            host,
            judges,
            defeats_dxc,
            flags,
            calls: Vec::new(),
        }
    }

    pub fn is_run(&self) -> bool {
        self.judges
            .iter()
            .any(|judge| matches!(judge, Judge::Interpreter | Judge::Device | Judge::Vulkan))
    }

    /// Whether its calls exist only with `-spirv`.
    pub fn is_vulkans(&self) -> bool {
        self.judges
            .iter()
            .all(|judge| matches!(judge, Judge::Vulkan | Judge::SpirvVal))
    }

    /// How a failure names one of the calls.
    pub fn describe(&self, call: &Call) -> String {
        format!("{}:{}: {}", self.table, call.line, call.text)
    }
}

impl<'t> Loop<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let (names, rounds) = text.split_once(" in ")?;
        let variables: Vec<_> = names
            .split_whitespace()
            .map(|name| format!("${name}"))
            .collect();
        let values = |round: &'t str| {
            round
                .trim()
                .splitn(variables.len(), ' ')
                .collect::<Vec<_>>()
        };
        let rounds: Vec<_> = rounds.split('|').map(values).collect();
        rounds
            .iter()
            .all(|values| values.len() == variables.len())
            .then_some(Self { variables, rounds })
    }

    /// `text` for each round, or only once if it uses none of the variables.
    fn apply(&self, text: &str) -> Vec<String> {
        if !self
            .variables
            .iter()
            .any(|variable| text.contains(variable))
        {
            return vec![text.to_owned()];
        }
        let mut texts = Vec::new();
        for values in &self.rounds {
            let mut text = text.to_owned();
            for (variable, value) in self.variables.iter().zip(values) {
                text = text.replace(variable, value);
            }
            texts.push(text);
        }
        texts
    }
}

/// Later loops go first, as their values may use the variables of earlier ones.
fn expand(line: &str, loops: &[Loop]) -> Vec<String> {
    let mut texts = vec![line.to_owned()];
    for each in loops.iter().rev() {
        texts = texts.iter().flat_map(|text| each.apply(text)).collect();
    }
    texts
        .iter()
        .flat_map(|text| with_optional_arguments(text))
        .collect()
}

/// `f(a[, b][, c])` gives `f(a)`, `f(a, b)` and `f(a, b, c)`.
fn with_optional_arguments(text: &str) -> Vec<String> {
    let Some((start, rest)) = text.split_once("[,") else {
        return vec![text.to_owned()];
    };
    let mut groups: Vec<_> = rest.split("][,").collect();
    let (last, end) = groups
        .pop()
        .and_then(|group| group.split_once(']'))
        .expect("a `[,` is closed");
    groups.push(last);
    let with = |count: usize| [&[start], &groups[..count]].concat().join(",") + end;
    (0..=groups.len()).map(with).collect()
}

#[test]
fn loops_and_optional_arguments_multiply() {
    let table = "
shader compute ops
each T N in int 1 | uint 2, 3
f($T[, $N][, x]) => int{}
g()

h($T)";
    let batch = parse("example", table).remove(0);
    let texts: Vec<_> = batch
        .calls
        .iter()
        .map(|call| call.text.trim_end_matches(" => int{}"))
        .collect();
    let expected = [
        "f(int)",
        "f(int, 1)",
        "f(int, 1, x)",
        "f(uint)",
        "f(uint, 2, 3)",
        "f(uint, 2, 3, x)",
        "g()",
        "h($T)",
    ];
    assert_eq!(texts, expected);
}
