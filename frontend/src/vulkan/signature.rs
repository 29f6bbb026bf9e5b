//! Inputs and outputs, declared by location.
//!
//! Direct3D links stages by register, and each is compiled alone, so a location fixes its row. All
//! that shares a location is one element of 32-bit components.

use std::ops::Range;

use midend::interface::{Component, Element, Interpolation, SignaturePoint, SystemValue};
use midend::ir::{Type, Value};
use midend::source::Span;
use rspirv::spirv::BuiltIn;

use super::waves::Waves;
use super::{Attributes, Kind, Marks, Place, Root, Shader, Stage, TypeId};
use crate::error::{Result, error};
use crate::memory::{Offset, Scalar, TypeLayout, Vertex};

/// The rows of a signature.
pub const ROWS: u32 = 32;
/// No signature has room for more scalars than this, at three vertices.
const MAX_LEAVES: u32 = 3 * 4 * ROWS;

/// What a [`Varying`] is linked by.
#[derive(Clone, Copy)]
pub enum Link {
    /// Counted in 32-bit components from the start of location 0. A 64-bit scalar takes two.
    Location(u32),
    BuiltIn(BuiltIn),
}

/// One scalar of an input or output variable.
#[derive(Clone, Copy)]
pub struct Varying {
    pub link: Link,
    pub scalar: Scalar,
    pub marks: Marks,
    /// For an input that is not interpolated, the vertex that it comes from.
    pub vertex: Option<u8>,
    /// Its slot in its variable, and which of the slot's scalars it is.
    pub slot: u32,
    pub index: u32,
    /// Its variable's declaration.
    pub span: Span,
}

impl Varying {
    /// How many components of a location it takes.
    pub fn words(&self) -> u32 {
        self.scalar.ty.bits().div_ceil(32)
    }
}

pub struct Input {
    pub varying: Varying,
    /// Whether any code names its variable.
    pub is_used: bool,
}

/// Outputs are private variables, which are written out at the end.
pub struct Output {
    pub varying: Varying,
    /// Its index in `Memory::arrays`.
    pub array: usize,
    pub is_initialized: bool,
}

/// The index of the element at each location.
pub type ElementByLocation = [u8; ROWS as usize];

#[derive(Default)]
pub struct Signature {
    pub inputs: Vec<Element>,
    pub outputs: Vec<Element>,
    /// Worked out at the start, if the shader asks.
    pub waves: Option<Waves>,
    /// Slot by slot.
    pub input_scalars: Vec<Input>,
    /// What a place in the signature points into: the range of `input_scalars` for each slot.
    pub input_slots: Vec<Range<u32>>,
    pub output_scalars: Vec<Output>,
    pub located_inputs: ElementByLocation,
}

/// What the outer parts of a variable say about the inner ones.
#[derive(Clone, Copy, Default)]
struct Inherited {
    marks: Marks,
    component: u32,
    built_in: Option<BuiltIn>,
    vertex: Option<u8>,
    slot: u32,
}

/// Lists the scalars of one variable.
struct Walk<'a> {
    types: &'a super::Types,
    span: Span,
    found: Vec<Varying>,
    /// How many each slot has so far.
    lengths: Vec<u32>,
    next_location: Option<u32>,
}

impl Walk<'_> {
    /// Adds what a variable's or a member's attributes say.
    fn enter(&mut self, outer: Inherited, attributes: &Attributes) -> Result<Inherited> {
        let &Attributes {
            marks,
            built_in,
            location,
            component,
            blend_source,
        } = attributes;
        ensure!(
            blend_source == 0 || blend_source == 1 && location == Some(0),
            "in Direct3D only location 0 has a second source for blending, of Index 1"
        );
        ensure!(component < 4, "a location has no component {component}");
        if let Some(location) = location {
            // The second source for blending is the second render target.
            self.next_location = Some(location.saturating_add(blend_source));
        }
        Ok(Inherited {
            marks: outer.marks | marks,
            component,
            built_in: built_in.or(outer.built_in),
            ..outer
        })
    }

    fn visit(&mut self, ty: TypeId, inherited: Inherited) -> Result {
        let types = self.types;
        let data = types[ty];
        if data.leaves == 0 {
            return Ok(());
        }
        match data.kind {
            Kind::Array {
                element,
                len: len @ ..=3,
                ..
            } if inherited.marks.contains(Marks::PER_VERTEX) && inherited.vertex.is_none() => {
                let location = self.next_location;
                for vertex in 0..len as u8 {
                    self.next_location = location;
                    self.visit(
                        element,
                        Inherited {
                            vertex: Some(vertex),
                            ..inherited
                        },
                    )?;
                }
            }
            Kind::Array { element, len, .. } | Kind::Matrix(element, len) => {
                for _ in 0..len {
                    self.visit(element, inherited)?;
                }
            }
            Kind::Struct(_) => {
                for member in types.members(ty) {
                    let mut inner = self.enter(inherited, &member.notes)?;
                    inner.slot += member.first_slot;
                    self.visit(member.ty, inner)?;
                }
            }
            Kind::Scalar(_) | Kind::Vector(..) => {
                self.add_vector(types.numeric(ty).scalar, data.leaves, inherited)?
            }
            _ => refuse!("only numbers can pass between stages"),
        }
        Ok(())
    }

    fn add_vector(&mut self, scalar: Scalar, len: u32, inherited: Inherited) -> Result {
        let Inherited {
            marks,
            component,
            built_in,
            vertex,
            slot,
        } = inherited;
        let width = scalar.ty.bits().div_ceil(32);
        let rows = (component + len * width).div_ceil(4);
        for step in 0..len {
            let link = match (built_in, self.next_location) {
                (Some(built_in), _) => Link::BuiltIn(built_in),
                (None, Some(location)) if location.saturating_add(rows) <= ROWS => {
                    Link::Location(location * 4 + component + step * width)
                }
                (None, Some(_)) => refuse!("Direct3D has only {ROWS} locations"),
                (None, None) => refuse!("this input or output has no Location"),
            };
            let index = self.lengths[slot as usize];
            self.lengths[slot as usize] += 1;
            self.found.push(Varying {
                link,
                scalar,
                marks,
                vertex,
                slot,
                index,
                span: self.span,
            });
        }
        self.next_location = self
            .next_location
            .map(|location| location.saturating_add(rows));
        Ok(())
    }
}

pub fn interpolation(marks: Marks) -> Interpolation {
    use Interpolation::*;
    match marks.contains(Marks::NO_PERSPECTIVE) {
        _ if marks.intersects(Marks::FLAT | Marks::PER_VERTEX) => Constant,
        true if marks.contains(Marks::SAMPLE) => NoPerspectiveSample,
        true if marks.contains(Marks::CENTROID) => NoPerspectiveCentroid,
        true => NoPerspective,
        false if marks.contains(Marks::SAMPLE) => Sample,
        false if marks.contains(Marks::CENTROID) => Centroid,
        false => Linear,
    }
}

impl Shader<'_> {
    /// Declares an input at the builder's span. It is read where it is loaded.
    pub fn declare_input(
        &mut self,
        ty: TypeId,
        attributes: &Attributes,
        is_used: bool,
    ) -> Result<Place> {
        let mut varyings = self.varyings(ty, attributes)?;
        varyings.sort_by_key(|varying| varying.slot);
        let Signature {
            input_scalars,
            input_slots,
            ..
        } = &mut self.signature;
        let first = input_slots.len() as u32;
        for slot in varyings.chunk_by(|a, b| a.slot == b.slot) {
            let start = input_scalars.len() as u32;
            input_scalars.extend(slot.iter().map(|&varying| Input { varying, is_used }));
            input_slots.push(start..input_scalars.len() as u32);
        }
        Ok(Place::new(
            ty,
            Root::Signature {
                first,
                index: Offset::zero(),
                vertex: Vertex::Only,
            },
        ))
    }

    /// Declares an output at the builder's span, which may start as the constants `init`.
    pub fn declare_output(
        &mut self,
        ty: TypeId,
        name: &str,
        attributes: &Attributes,
        init: Option<&[Value]>,
    ) -> Result<Place> {
        let varyings = self.varyings(ty, attributes)?;
        let first = self.memory.arrays.len();
        let place = self.private_variable(ty, name, init)?;
        for varying in varyings {
            let array = first + varying.slot as usize;
            self.signature.output_scalars.push(Output {
                varying,
                array,
                is_initialized: init.is_some(),
            });
        }
        Ok(place)
    }

    /// The scalars of a variable, in the order of its leaves.
    fn varyings(&mut self, ty: TypeId, attributes: &Attributes) -> Result<Vec<Varying>> {
        let leaves = self.types[ty].leaves;
        ensure!(
            leaves <= MAX_LEAVES,
            "this is too large to pass between stages"
        );
        self.spend(leaves as usize)?;
        let mut walk = Walk {
            types: &self.types,
            span: self.b.span,
            found: Vec::new(),
            lengths: vec![0; self.types.slots(ty) as usize],
            next_location: None,
        };
        let inherited = walk.enter(Inherited::default(), attributes)?;
        walk.visit(ty, inherited)?;
        Ok(walk.found)
    }

    /// Where values enter this stage.
    pub(super) fn input_point(&self) -> SignaturePoint {
        match self.stage {
            Stage::Vertex => SignaturePoint::VertexIn,
            Stage::Fragment => SignaturePoint::PixelIn,
            Stage::Compute => SignaturePoint::ComputeIn,
        }
    }

    /// Where they leave it. A compute shader has no outputs.
    pub(super) fn output_point(&self) -> SignaturePoint {
        match self.stage {
            Stage::Vertex => SignaturePoint::VertexOut,
            Stage::Fragment => SignaturePoint::PixelOut,
            Stage::Compute => SignaturePoint::ComputeIn,
        }
    }

    /// One element for each location that `varyings` take.
    pub(super) fn elements(
        &self,
        varyings: impl Iterator<Item = Varying>,
        point: SignaturePoint,
    ) -> Result<(Vec<Element>, ElementByLocation)> {
        // The first scalar at each location, and how many columns are used there.
        let mut locations: [Option<(Varying, u8)>; ROWS as usize] = [None; _];
        for varying in varyings {
            let Link::Location(first) = varying.link else {
                continue;
            };
            for word in first..first + varying.words() {
                let (_, columns) = locations[word as usize / 4].get_or_insert((varying, 0));
                *columns = (word as u8 % 4 + 1).max(*columns);
            }
        }
        let mut elements = Vec::new();
        let mut located = ElementByLocation::default();
        for (found, location) in locations.into_iter().zip(0..) {
            let Some((varying, columns)) = found else {
                continue;
            };
            located[location as usize] = elements.len() as u8;
            elements.push(self.element_at(location, &varying, columns, point)?);
        }
        Ok((elements, located))
    }

    fn element_at(
        &self,
        location: u32,
        varying: &Varying,
        columns: u8,
        point: SignaturePoint,
    ) -> Result<Element> {
        let (semantic, row) = match point {
            SignaturePoint::PixelOut => ("SV_Target", location),
            SignaturePoint::VertexIn if self.options.layout.is_wgpu => ("LOC", location),
            SignaturePoint::VertexIn => ("TEXCOORD", location),
            // Row 0 is the position's.
            _ => ("TEXCOORD", location + 1),
        };
        if row == ROWS {
            return error(
                varying.span,
                format!("only {} locations can pass between stages", ROWS - 1),
            );
        }
        let component = match varying.scalar.ty {
            Type::I1 | Type::I64 | Type::F64 => Component::U32,
            _ => varying
                .scalar
                .number
                .pick(Component::F32, Component::I32, Component::U32),
        };
        let mut element = Element::new(semantic, point, component, columns, varying.span);
        element.indices[0] = location;
        element.place = Some((row, 0));
        let is_between_stages =
            matches!(point, SignaturePoint::VertexOut | SignaturePoint::PixelIn);
        element.interpolation = match component {
            Component::F32 if is_between_stages => interpolation(varying.marks),
            Component::F32 => Interpolation::Linear,
            _ => Interpolation::Constant,
        };
        Ok(element)
    }

    pub(super) fn connect_inputs(&mut self) -> Result {
        let varyings = self
            .signature
            .input_scalars
            .iter()
            .map(|input| input.varying);
        let (elements, located) = self.elements(varyings, self.input_point())?;
        let has_any = !elements.is_empty() || !self.signature.output_scalars.is_empty();
        ensure!(
            !has_any || self.stage != Stage::Compute,
            "a compute shader has no inputs or outputs by location"
        );
        self.signature.inputs = elements;
        self.signature.located_inputs = located;
        if self.runs_per_sample() {
            self.built_in(BuiltIn::SampleId, 0)?;
        }
        Ok(())
    }

    /// Built-ins take the last rows, which the highest locations may want too.
    pub(super) fn check_rows(&self) -> Result {
        let row = |element: &Element| element.place.map(|(row, _)| row);
        for elements in [&self.signature.inputs, &self.signature.outputs] {
            let (located, built_in): (Vec<_>, Vec<_>) = elements
                .iter()
                .partition(|element| element.system_value == SystemValue::Arbitrary);
            for own in built_in {
                if let Some(rival) = located.iter().find(|rival| row(rival) == row(own)) {
                    refuse!(
                        "location {} has no room beside '{}'",
                        rival.indices[0],
                        own.semantic
                    );
                }
            }
        }
        Ok(())
    }
}
