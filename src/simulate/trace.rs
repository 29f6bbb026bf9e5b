//! Which lanes ran each wave op, derivative and barrier, as text and as a picture.

use std::fmt::{self, Write};

use midend::interpret::Event;
use midend::source::SourceMap;

/// The lanes that ran each wave op, derivative and barrier. It prints with a line for each wave.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    groups: Vec<Group>,
}

#[derive(Clone, Debug)]
struct Group {
    id: [u32; 3],
    threads: u32,
    wave_size: u32,
    steps: Vec<Step>,
}

/// One op, as the waves of a group ran it side by side.
#[derive(Clone, Debug)]
struct Step {
    line: u32,
    source: String,
    /// Each wave's number, and its active lanes.
    waves: Vec<(u32, u128)>,
}

impl Trace {
    pub(super) fn new(events: &[Event], threads: u32, wave_size: u32, sources: &SourceMap) -> Self {
        let step = |events: &[Event]| {
            let location = sources.locate(events[0].span);
            let source = location.as_ref().map_or("", |at| at.line_text().trim());
            Step {
                line: location.as_ref().map_or(0, |at| at.line),
                source: source.replace(char::is_control, " "),
                waves: events.iter().map(|it| (it.wave, it.mask)).collect(),
            }
        };
        let is_same_step =
            |a: &Event, b: &Event| (a.op, a.span) == (b.op, b.span) && a.wave < b.wave;
        let group = |events: &[Event]| Group {
            id: events[0].group,
            threads,
            wave_size,
            steps: events.chunk_by(is_same_step).map(step).collect(),
        };
        let groups = events.chunk_by(|a, b| a.group == b.group);
        Self {
            groups: groups.map(group).collect(),
        }
    }

    /// Adds the steps of a later run.
    pub fn append(&mut self, mut later: Self) {
        self.groups.append(&mut later.groups);
    }

    /// An SVG picture with a row for each op and a box for each thread, for the first 1,000 rows.
    pub fn picture(&self) -> String {
        let mut picture = Picture::default();
        let widest = self.groups.iter().map(Group::picture_width).max();
        let text_start = 2 * MARGIN + widest.unwrap_or(0);
        for group in &self.groups {
            let [x, y, z] = group.id;
            let heading = format!("group ({x}, {y}, {z}), waves of {}", group.wave_size);
            picture.text_row(MARGIN, &heading, "bold");
            for step in &group.steps {
                picture.lanes(group, step);
                let source: String = step.source.chars().take(MAX_COLUMNS).collect();
                picture.text_row(text_start, &format!("{}: {source}", step.line), "normal");
            }
        }
        if self.groups.is_empty() {
            picture.text_row(MARGIN, "no wave op, derivative or barrier ran", "normal");
        }
        picture.finish()
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for group in &self.groups {
            let Group { id, wave_size, .. } = group;
            writeln!(f, "group {id:?}, waves of {wave_size}, lane 0 on the left")?;
            let last_wave = (group.threads - 1) / wave_size;
            let digits = last_wave.to_string().len();
            for Step {
                line,
                source,
                waves,
            } in &group.steps
            {
                for (wave, mask) in waves {
                    let mark = |lane| if mask >> lane & 1 == 0 { '.' } else { '#' };
                    let lanes: String = (0..group.wave_size.min(group.threads)).map(mark).collect();
                    writeln!(
                        f,
                        "  wave {wave:<digits$}  {lanes}  line {line:<4} {source}"
                    )?;
                }
            }
        }
        Ok(())
    }
}

const MAX_ROWS: u32 = 1000;
const MAX_COLUMNS: usize = 100;
// In pixels.
const MARGIN: u32 = 10;
const ROW: u32 = 20;
const CHARACTER: u32 = 8;

impl Group {
    /// From one lane's box to the next.
    fn pitch(&self) -> u32 {
        (512 / self.threads).clamp(2, 16)
    }

    /// Waves stand half a box apart.
    fn left_edge(&self, thread: u32) -> u32 {
        thread * self.pitch() + thread / self.wave_size * self.pitch().div_ceil(2)
    }

    fn picture_width(&self) -> u32 {
        self.left_edge(self.threads)
    }
}

#[derive(Default)]
struct Picture {
    shapes: String,
    /// Also those that are left out.
    rows: u32,
    width: u32,
}

impl Picture {
    fn lanes(&mut self, group: &Group, step: &Step) {
        if self.rows >= MAX_ROWS {
            return;
        }
        let mut paths = [String::new(), String::new()];
        for thread in 0..group.threads {
            let mut waves = step.waves.iter();
            let is_active = waves.any(|&(wave, mask)| {
                wave == thread / group.wave_size && mask >> (thread % group.wave_size) & 1 != 0
            });
            let x = MARGIN + group.left_edge(thread);
            let y = MARGIN + self.rows * ROW + 2;
            let width = group.pitch() - 1;
            _ = write!(
                paths[usize::from(is_active)],
                "M{x} {y}h{width}v15h-{width}z"
            );
        }
        for (path, colour) in paths.iter().zip(["#e1e4e8", "#d9640a"]) {
            _ = writeln!(self.shapes, r#"<path fill="{colour}" d="{path}"/>"#);
        }
    }

    /// Ends the row, with `text` from `x` on.
    fn text_row(&mut self, x: u32, text: &str, weight: &str) {
        if self.rows < MAX_ROWS {
            self.text(x, self.rows, text, weight);
        }
        self.rows += 1;
    }

    fn text(&mut self, x: u32, row: u32, text: &str, weight: &str) {
        self.width = self.width.max(x + CHARACTER * text.chars().count() as u32);
        let y = MARGIN + row * ROW + 14;
        let text = html_escape::encode_text(text);
        _ = writeln!(
            self.shapes,
            r#"<text x="{x}" y="{y}" font-weight="{weight}">{text}</text>"#
        );
    }

    fn finish(mut self) -> String {
        if self.rows > MAX_ROWS {
            let rest = format!("and {} more rows", self.rows - MAX_ROWS);
            self.text(MARGIN, MAX_ROWS, &rest, "bold");
        }
        let width = self.width + MARGIN;
        let height = self.rows.min(MAX_ROWS + 1) * ROW + 2 * MARGIN;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"13\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
            self.shapes
        )
    }
}
