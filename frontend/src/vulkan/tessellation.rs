//! What the tessellator does, and the factors that tell it how finely.
//!
//! Vulkan lets either stage declare each mode, and leaves the size of a patch to the pipeline.
//! Direct3D wants all of it in the hull shader, and the domain and the size in both.

use midend::diagnostic::{Diagnostic, Warning};
use midend::interface::{
    Component, Domain, Element, Hull, Partitioning, Properties, Stage, SystemValue,
    TessellatorOutput,
};
use midend::ir::{FuncId, Type, Value};
use rspirv::spirv::BuiltIn;

use super::signature::{Link, Side};
use super::varying::Cell;
use super::{Place, Root, Shader};
use crate::error::Result;

/// The most control points of a patch, and the length that GLSL gives every input patch.
pub const MAX_POINTS: u32 = 32;
/// The rows that the factors of any domain fit in. Patch constants by location follow.
pub const FACTOR_ROWS: u32 = 6;

/// As much as is known of a tessellation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tessellation {
    pub(crate) domain: Option<Domain>,
    pub(crate) partitioning: Option<Partitioning>,
    pub(crate) winding: Option<TessellatorOutput>,
    pub(crate) makes_points: bool,
    /// The control points that come into the stage.
    pub(crate) input_points: Option<u32>,
}

impl std::str::FromStr for Tessellation {
    type Err = String;

    /// Reads GLSL's layout qualifiers and a number of control points, as in `quads,cw,16`.
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let mut found = Self::default();
        for word in text.split(',').map(str::trim) {
            match word {
                "isolines" => found.domain = Some(Domain::Isoline),
                "triangles" => found.domain = Some(Domain::Triangle),
                "quads" => found.domain = Some(Domain::Quad),
                "equal_spacing" => found.partitioning = Some(Partitioning::Integer),
                "fractional_even_spacing" => {
                    found.partitioning = Some(Partitioning::FractionalEven)
                }
                "fractional_odd_spacing" => found.partitioning = Some(Partitioning::FractionalOdd),
                "cw" => found.winding = Some(TessellatorOutput::TriangleClockwise),
                "ccw" => found.winding = Some(TessellatorOutput::TriangleCounterClockwise),
                "point_mode" => found.makes_points = true,
                _ if let Ok(points @ 1..=MAX_POINTS) = word.parse() => {
                    found.input_points = Some(points)
                }
                _ => {
                    return Err(format!(
                        "'{word}' is neither a layout qualifier of a tessellation evaluation \
                         shader nor a number of control points from 1 to {MAX_POINTS}"
                    ));
                }
            }
        }
        Ok(found)
    }
}

impl Tessellation {
    /// What `self` says, and else what `other` does.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            domain: self.domain.or(other.domain),
            partitioning: self.partitioning.or(other.partitioning),
            winding: self.winding.or(other.winding),
            makes_points: self.makes_points || other.makes_points,
            input_points: self.input_points.or(other.input_points),
        }
    }
}

/// What the code gives away about a tessellation that nothing declares.
#[derive(Clone, Copy, Default)]
pub struct Clues {
    /// One more than the highest outer and inner level that is written.
    outer_levels: u32,
    inner_levels: u32,
    /// One more than the highest control point that is read by a constant.
    points: u32,
    has_indexed_points: bool,
}

impl Clues {
    fn domain(self) -> Domain {
        match (self.outer_levels, self.inner_levels) {
            (4.., _) | (_, 2..) => Domain::Quad,
            (3, _) | (_, 1) => Domain::Triangle,
            _ => Domain::Isoline,
        }
    }
}

/// Each kind of factor, with its built-in, its first row and its number of rows.
fn factors(domain: Domain) -> [(SystemValue, BuiltIn, u32, u32); 2] {
    let (edges, inside) = match domain {
        Domain::Isoline => (2, 0),
        Domain::Triangle => (3, 1),
        Domain::Quad => (4, 2),
    };
    [
        (SystemValue::TessFactor, BuiltIn::TessLevelOuter, 0, edges),
        (
            SystemValue::InsideTessFactor,
            BuiltIn::TessLevelInner,
            edges,
            inside,
        ),
    ]
}

impl Shader<'_> {
    /// For a store in a hull shader.
    pub(super) fn note_level(&mut self, place: &Place) {
        // The patch function has fixed the factors by now.
        if self.patch_function.is_some() {
            return;
        }
        let Root::Arrays { first, index, .. } = place.root else {
            return;
        };
        let outputs = &self.signature.output_scalars;
        let Some(output) = outputs.iter().find(|output| output.array == first as usize) else {
            return;
        };
        let levels = match output.varying.link {
            Link::BuiltIn(BuiltIn::TessLevelOuter) => &mut self.clues.outer_levels,
            Link::BuiltIn(BuiltIn::TessLevelInner) => &mut self.clues.inner_levels,
            _ => return,
        };
        let end = if index.is_constant() {
            index.constant.saturating_add(self.types[place.ty].leaves)
        } else {
            output.len
        };
        *levels = end.max(*levels);
    }

    /// For a read of an input's control point.
    pub(super) fn note_point(&mut self, point: Value) {
        match self.b.dfg().as_bits(point) {
            Some(point) => {
                self.clues.points = self
                    .clues
                    .points
                    .max(point.min(MAX_POINTS.into()) as u32 + 1)
            }
            None => self.clues.has_indexed_points = true,
        }
    }

    /// Takes the length of an array of control points for their number, unless it is GLSL's.
    pub(super) fn note_patch_length(&mut self, len: u32) {
        if len < MAX_POINTS {
            self.modes.tessellation.input_points.get_or_insert(len);
        }
    }

    pub(super) fn domain(&self) -> Result<Domain> {
        match self.modes.tessellation.domain {
            Some(domain) => Ok(domain),
            None if self.stage == Stage::Hull => Ok(self.clues.domain()),
            None => refuse!("Direct3D must know what is tessellated; say so with --tessellation"),
        }
    }

    pub(super) fn patch_vertices(&mut self) -> Result<Value> {
        let Some(points) = self.modes.tessellation.input_points else {
            refuse!("Direct3D must know the size of a patch; give it with --tessellation");
        };
        Ok(self.b.i32(points))
    }

    /// Adds the elements of the factors to the patch constants.
    pub(super) fn declare_factors(&mut self) -> Result {
        const LAST_COLUMN: u8 = 3;
        let point = self.point(Side::Patch);
        for (value, _, row, rows) in factors(self.domain()?) {
            if rows > 0 {
                let mut element = Element::new(value.name(), point, Component::F32, 1, self.b.span);
                element.indices = (0..rows).collect();
                element.place = Some((row, LAST_COLUMN));
                self.signature.elements[Side::Patch].push(element);
            }
        }
        Ok(())
    }

    /// Where a level is among the patch constants, if the domain has it.
    fn factor(&self, built_in: BuiltIn, index: u32) -> Result<Option<Cell>> {
        let kinds = factors(self.domain()?);
        let Some(&(value, ..)) = kinds
            .iter()
            .find(|&&(_, own, _, rows)| own == built_in && index < rows)
        else {
            return Ok(None);
        };
        let mut elements = self.signature.elements[Side::Patch].iter();
        let element = elements.position(|element| element.system_value == value);
        Ok(element.map(|element| Cell {
            row: index,
            ..Cell::new(Side::Patch, element as u32, 0)
        }))
    }

    pub(super) fn read_level(&mut self, built_in: BuiltIn, index: u32) -> Result<Value> {
        Ok(match self.factor(built_in, index)? {
            Some(cell) => self.load_cell(cell),
            None => self.b.float(Type::F32, 0.0),
        })
    }

    /// Writes every factor, as zero where the shader has no such level.
    pub(super) fn write_factors(&mut self) -> Result {
        self.declare_factors()?;
        for (_, built_in, _, rows) in factors(self.domain()?) {
            for index in 0..rows {
                let output = self.signature.output_scalars.iter().find(|output| {
                    output.varying.link == Link::BuiltIn(built_in) && output.varying.index == index
                });
                let level = match output.copied() {
                    Some(output) => self.output_words(&output, None)[0],
                    None => self.b.float(Type::F32, 0.0),
                };
                let cell = self.factor(built_in, index)?;
                self.store_cell(cell.expect("the factors are declared"), level);
            }
        }
        Ok(())
    }

    fn input_points(&mut self, guesses: &mut Vec<String>) -> u32 {
        self.modes.tessellation.input_points.unwrap_or_else(|| {
            let points = match self.stage {
                Stage::Hull => self.clues.points.max(self.modes.max_vertices),
                _ if self.clues.has_indexed_points => MAX_POINTS,
                _ => self.clues.points.max(1),
            };
            guesses.push(points.to_string());
            points
        })
    }

    fn warn_of_guesses(&mut self, guesses: &[String]) {
        if !guesses.is_empty() {
            let message = format!(
                "Direct3D needs more than this stage declares, so it is compiled as with \
                 '--tessellation {}'; give what the pipeline uses",
                guesses.join(",")
            );
            let warning = Diagnostic::warning(Warning::GuessedTessellation, self.b.span, message);
            self.diagnostics.push(warning);
        }
    }

    pub(super) fn domain_properties(&mut self) -> Result<Properties> {
        let mut guesses = Vec::new();
        let input_control_points = self.input_points(&mut guesses);
        self.warn_of_guesses(&guesses);
        Ok(Properties::Domain {
            domain: self.domain()?,
            input_control_points,
        })
    }

    /// What is not declared is as GLSL has it by default.
    pub(super) fn hull_properties(&mut self, patch_function: FuncId) -> Result<Properties> {
        let known = self.modes.tessellation;
        let domain = self.domain()?;
        let mut guesses = Vec::new();
        let mut guess = |word: &str| guesses.push(word.to_owned());
        if known.domain.is_none() {
            guess(match domain {
                Domain::Isoline => "isolines",
                Domain::Triangle => "triangles",
                Domain::Quad => "quads",
            });
        }
        let partitioning = known.partitioning.unwrap_or_else(|| {
            guess("equal_spacing");
            Partitioning::Integer
        });
        let output = match known.winding {
            _ if known.makes_points => TessellatorOutput::Point,
            _ if domain == Domain::Isoline => TessellatorOutput::Line,
            Some(winding) => winding,
            None => {
                guess("ccw");
                TessellatorOutput::TriangleCounterClockwise
            }
        };
        let input_control_points = self.input_points(&mut guesses);
        self.warn_of_guesses(&guesses);
        Ok(Properties::Hull(Hull {
            patch_function,
            domain,
            partitioning,
            output,
            input_control_points,
            output_control_points: self.modes.max_vertices,
            max_tess_factor: 64.0,
        }))
    }
}
