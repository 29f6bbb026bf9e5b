//! Runs a shader at every wave size, and says where its results depend on the size.

use midend::diagnostic::{Diagnostic as Finding, Warning};
use midend::interpret::{Buffer, Watch, WaveOp};
use midend::ir::{Const, Op, Type};
use midend::source::Span;

use super::number::{Number, is_float};
use super::resource::Resource;
use super::{Dispatch, Outputs, layout, text};
use crate::{Diagnostic, Error};

/// How far apart two floats may be, for their size. Sums in another order round differently.
const TOLERANCE: f64 = 1e-5;
/// How many wave ops a difference is traced to.
const MAX_CAUSES: usize = 4;

/// A part of a resource.
#[derive(Clone, Copy)]
enum Part {
    Element(usize),
    Counter,
}

/// Where one resource first differs from what it is at the usual size.
struct Difference {
    resource: usize,
    part: Part,
    /// With the place of the write and the wave ops that differ, but as yet no message.
    finding: Finding,
}

/// Gives the outputs at `usual`, with the diagnostics and the traces of all sizes.
pub fn run(dispatch: &Dispatch, usual: u32) -> Result<Outputs, Error> {
    let run_at = |size| {
        dispatch.run_at(size).map_err(|mut error| {
            error
                .diagnostics
                .iter_mut()
                .for_each(|it| note_sizes(it, &[size]));
            error
        })
    };
    let (mut outputs, watch) = run_at(usual)?;
    let mut runs = Vec::new();
    let mut differences: Vec<Difference> = Vec::new();
    for size in dispatch.kernel.wave_sizes() {
        if size == usual {
            runs.push((size, outputs.clone()));
            continue;
        }
        let (other, other_watch) = run_at(size)?;
        for (index, (resource, buffer)) in outputs.resources.iter().enumerate() {
            if differences.iter().all(|known| known.resource != index)
                && let Some((part, offset)) =
                    first_difference(resource, buffer, &other.resources[index].1)
            {
                let writer = |watch: &Watch| watch.last_writer(index, offset?);
                let span = writer(&watch).or(writer(&other_watch));
                let mut finding =
                    Finding::warning(Warning::WaveSize, span.unwrap_or(Span::NONE), "");
                finding.notes = causes([(size, &other_watch), (usual, &watch)]);
                differences.push(Difference {
                    resource: index,
                    part,
                    finding,
                });
            }
        }
        runs.push((size, other));
    }

    outputs.is_same_at_every_size = differences.is_empty();
    let findings = differences.into_iter().map(|it| it.with_values(&runs));
    let findings = dispatch.kernel.locate(findings.collect());
    outputs.diagnostics = merged_diagnostics(&runs);
    outputs.diagnostics.extend(findings);
    outputs.trace = Default::default();
    for (_, run) in runs {
        outputs.trace.append(run.trace);
    }
    Ok(outputs)
}

/// With the offset of the scalar that differs.
fn first_difference(resource: &Resource, a: &Buffer, b: &Buffer) -> Option<(Part, Option<usize>)> {
    let leaves = layout::leaves(&resource.element());
    let elements = if a.bytes == b.bytes {
        0
    } else {
        a.bytes.len().max(b.bytes.len()) / resource.stride
    };
    for index in 0..elements {
        for leaf in &leaves {
            let offset = index * resource.stride + leaf.offset;
            let [x, y] = [a, b].map(|buffer| Number::read(leaf.scalar, &buffer.bytes, offset));
            if x != y && !(is_float(leaf.scalar) && are_close(x.to_f64(), y.to_f64())) {
                return Some((Part::Element(index), Some(offset)));
            }
        }
    }
    (a.counter != b.counter).then_some((Part::Counter, None))
}

fn are_close(x: f64, y: f64) -> bool {
    x.is_nan() && y.is_nan() || (x - y).abs() <= TOLERANCE * x.abs().min(y.abs())
}

impl Difference {
    fn with_values(mut self, runs: &[(u32, Outputs)]) -> Finding {
        let mut values: Vec<(String, Vec<u32>)> = Vec::new();
        let mut subject = String::new();
        for (size, outputs) in runs {
            let (resource, buffer) = &outputs.resources[self.resource];
            let name = &resource.name;
            let value;
            (subject, value) = match self.part {
                Part::Element(index) => (
                    format!("{name}{}", text::place(resource, buffer, index)),
                    text::element(resource, buffer, index),
                ),
                Part::Counter => (format!("the counter of {name}"), buffer.counter.to_string()),
            };
            match values.iter_mut().find(|(known, _)| *known == value) {
                Some((_, sizes)) => sizes.push(*size),
                None => values.push((value, vec![*size])),
            }
        }
        self.finding.message = format!("{subject} depends on the wave size");
        let notes = values.iter().map(|(value, sizes)| {
            (
                Span::NONE,
                format!("it is {value} at {}", wave_sizes(sizes)),
            )
        });
        self.finding.notes.splice(..0, notes);
        self.finding
    }
}

/// A note on each of the first wave ops whose results differ between two runs.
fn causes([(size, watch), (other_size, other)]: [(u32, &Watch); 2]) -> Vec<(Span, String)> {
    let find = |watch: &'_ Watch, op: &WaveOp| {
        let mut ops = watch.wave_ops.iter();
        ops.position(|known| (known.op, known.span) == (op.op, op.span))
    };
    let mut notes: Vec<(Span, String)> = Vec::new();
    for op in &watch.wave_ops {
        let Some(twin) = find(other, op).map(|index| &other.wave_ops[index]) else {
            continue;
        };
        if op.digest == twin.digest || notes.len() == MAX_CAUSES {
            continue;
        }
        let mut results = op.first_results.iter().zip(&twin.first_results).enumerate();
        let example = results.find_map(|(thread, pair)| match pair {
            (&Some(a), &Some(b)) if a != b => Some((thread, show(op.op, a), show(op.op, b))),
            _ => None,
        });
        let note = match example {
            Some((thread, a, b)) => format!(
                "thread {thread} gets {a} here at wave size {size}, and {b} at {other_size}"
            ),
            None => format!("this gives other results at wave size {size} than at {other_size}"),
        };
        notes.push((op.span, note));
    }
    notes
}

/// A result of `op`.
fn show(op: Op, value: Const) -> String {
    match value.ty {
        _ if matches!(op, Op::WaveBallot | Op::WaveMatch) => format!("{:#010x}", value.bits),
        Type::I1 => (value.bits != 0).to_string(),
        Type::F64 => format!("{:?}", value.to_f64()),
        ty if ty.is_float() => format!("{:?}", value.to_f64() as f32),
        // The IR does not say whether the source's type has a sign.
        _ if value.signed() < 0 => format!("{} (unsigned {})", value.signed(), value.bits),
        _ => value.bits.to_string(),
    }
}

/// Each finding once, with the sizes at which it was found unless that is all of them.
fn merged_diagnostics(runs: &[(u32, Outputs)]) -> Vec<Diagnostic> {
    let mut found: Vec<(Diagnostic, Vec<u32>)> = Vec::new();
    let places = |diagnostic: &Diagnostic| {
        let other = diagnostic.notes.first().map(|note| note.location.clone());
        (diagnostic.name.clone(), diagnostic.location.clone(), other)
    };
    for (size, outputs) in runs {
        for diagnostic in &outputs.diagnostics {
            match found
                .iter_mut()
                .find(|(known, _)| places(known) == places(diagnostic))
            {
                Some((_, sizes)) => sizes.push(*size),
                None => found.push((diagnostic.clone(), vec![*size])),
            }
        }
    }
    let with_sizes = |(mut diagnostic, mut sizes): (Diagnostic, Vec<u32>)| {
        sizes.dedup();
        if sizes.len() < runs.len() {
            note_sizes(&mut diagnostic, &sizes);
        }
        diagnostic
    };
    found.into_iter().map(with_sizes).collect()
}

fn note_sizes(diagnostic: &mut Diagnostic, sizes: &[u32]) {
    if diagnostic.location.is_some() {
        diagnostic.message += &format!(", at {}", wave_sizes(sizes));
    }
}

/// Such as "wave size 4" or "wave sizes 4, 8 and 16".
pub fn wave_sizes(sizes: &[u32]) -> String {
    let sizes: Vec<_> = sizes.iter().map(u32::to_string).collect();
    match &sizes[..] {
        [earlier @ .., last] if !earlier.is_empty() => {
            format!("wave sizes {} and {last}", earlier.join(", "))
        }
        _ => format!("wave size {}", sizes.concat()),
    }
}
