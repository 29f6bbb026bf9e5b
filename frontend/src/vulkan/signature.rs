//! Inputs and outputs, declared by location.
//!
//! Direct3D links stages by register, and each is compiled alone, so a location fixes its row. All
//! that shares a location is one element of 32-bit components.

use super::tessellation::FACTOR_ROWS;
use std::ops::{Index, IndexMut, Range};

use midend::interface::{Component, Element, Interpolation, SignaturePoint, Stage, SystemValue};
use midend::ir::{Type, Value};
use midend::source::Span;
use rspirv::spirv::BuiltIn;

use super::waves::Waves;
use super::{Attributes, Kind, Marks, Place, Root, Shader, TypeId};
use crate::error::{Result, error};
use crate::memory::{Offset, Scalar, TypeLayout, Vertex};

/// The rows of a signature.
pub const ROWS: u32 = 32;
/// No signature has room for more scalars than this, at three vertices.
const MAX_LEAVES: u32 = 3 * 4 * ROWS;

/// What a [`Varying`] is linked by.
#[derive(Clone, Copy, PartialEq)]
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

/// But for those of a mesh, outputs are private variables, which are written out at the end.
#[derive(Clone, Copy)]
pub struct Output {
    pub varying: Varying,
    pub side: Side,
    /// How many scalars its slot has, for one vertex.
    pub len: u32,
    /// Its index in `Memory::arrays`.
    pub array: usize,
    pub is_initialized: bool,
    /// Whether a geometry shader has emitted a vertex without it.
    pub is_left_out: bool,
}

/// The index of the element at each location.
pub type ElementByLocation = [u8; ROWS as usize];

/// One of an entry point's three signatures.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
    /// Patch constants, or the outputs of a mesh's primitives.
    Patch,
}

#[derive(Default)]
pub struct BySide<T>([T; 3]);

impl<T> Index<Side> for BySide<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self.0[side as usize]
    }
}

impl<T> IndexMut<Side> for BySide<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self.0[side as usize]
    }
}

/// What a place in the signature points into.
#[derive(Clone)]
pub struct Slot {
    /// A range of `input_scalars`, or for an output of `mesh_scalars`.
    pub scalars: Range<u32>,
    pub is_output: bool,
}

#[derive(Default)]
pub struct Signature {
    pub elements: BySide<Vec<Element>>,
    pub located: BySide<ElementByLocation>,
    /// Worked out at the start, if the shader asks.
    pub waves: Option<Waves>,
    /// Slot by slot, as are the next.
    pub input_scalars: Vec<Input>,
    pub mesh_scalars: Vec<Varying>,
    pub slots: Vec<Slot>,
    pub output_scalars: Vec<Output>,
}

impl Signature {
    pub fn with_elements_of(other: Self) -> Self {
        Self {
            elements: other.elements,
            located: other.located,
            ..Self::default()
        }
    }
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
        let has_vertices = matches!(self.stage, Stage::Hull | Stage::Domain | Stage::Geometry)
            && self.is_per_vertex(ty, attributes);
        let (own, len) = self.without_vertices(ty, has_vertices)?;
        if has_vertices {
            self.note_patch_length(len);
        }
        let varyings = self.varyings(own, attributes)?;
        let first = self.signature.input_scalars.len();
        let (place, varyings) = self.add_slots(ty, varyings, first, has_vertices, false);
        let inputs = varyings
            .into_iter()
            .map(|varying| Input { varying, is_used });
        self.signature.input_scalars.extend(inputs);
        Ok(place)
    }

    /// Declares an output at the builder's span, which may start as the constants `init`.
    pub fn declare_output(
        &mut self,
        ty: TypeId,
        name: &str,
        attributes: &Attributes,
        init: Option<&[Value]>,
    ) -> Result<Place> {
        let has_vertices = self.stage == Stage::Mesh
            || self.stage == Stage::Hull && self.is_per_vertex(ty, attributes);
        let (own, len) = self.without_vertices(ty, has_vertices)?;
        let varyings = self.varyings(own, attributes)?;
        if self.stage == Stage::Mesh {
            let first = self.signature.mesh_scalars.len();
            let (place, varyings) = self.add_slots(ty, varyings, first, true, true);
            self.signature.mesh_scalars.extend(varyings);
            return Ok(place);
        }
        ensure!(
            !has_vertices || len >= self.modes.max_vertices,
            "this has fewer elements than the patch has control points"
        );
        let first = self.memory.arrays.len();
        let place = self.private_variable(ty, name, init)?;
        let mut lengths = Vec::new();
        self.types
            .each_slot(own, 1, &mut |_, len| lengths.push(len));
        for varying in varyings {
            self.signature.output_scalars.push(Output {
                varying,
                side: self.side_of(&varying, Side::Output),
                len: lengths[varying.slot as usize],
                array: first + varying.slot as usize,
                is_initialized: init.is_some(),
                is_left_out: false,
            });
        }
        Ok(place)
    }

    /// Whether a variable of a stage that sees several vertices is an array of them.
    fn is_per_vertex(&self, ty: TypeId, attributes: &Attributes) -> bool {
        use BuiltIn::*;
        let marks = attributes.marks | self.types[ty].member_marks;
        !marks.contains(Marks::PATCH)
            && matches!(
                attributes.built_in,
                None | Some(Position | PointSize | ClipDistance | CullDistance)
            )
    }

    /// What one vertex has of a `ty`, and how many there are.
    fn without_vertices(&self, ty: TypeId, has_vertices: bool) -> Result<(TypeId, u32)> {
        match self.types[ty].kind {
            _ if !has_vertices => Ok((ty, 1)),
            Kind::Array {
                element,
                len: len @ 1..,
                ..
            } => Ok((element, len)),
            _ => refuse!(
                "in a {} shader this must be an array of vertices",
                self.stage
            ),
        }
    }

    /// Gives the place of a variable, and its `varyings` in the order of their slots. They are to
    /// be listed from `first` on.
    fn add_slots(
        &mut self,
        ty: TypeId,
        mut varyings: Vec<Varying>,
        first: usize,
        has_vertices: bool,
        is_output: bool,
    ) -> (Place, Vec<Varying>) {
        varyings.sort_by_key(|varying| varying.slot);
        let slots = &mut self.signature.slots;
        let root = Root::Signature {
            first: slots.len() as u32,
            index: Offset::zero(),
            vertex: if has_vertices {
                Vertex::Unchosen
            } else {
                Vertex::Only
            },
        };
        let mut start = first as u32;
        for slot in varyings.chunk_by(|a, b| a.slot == b.slot) {
            let end = start + slot.len() as u32;
            slots.push(Slot {
                scalars: start..end,
                is_output,
            });
            start = end;
        }
        (Place::new(ty, root), varyings)
    }

    /// The signature of a scalar among the `usual` ones.
    pub(super) fn side_of(&self, varying: &Varying, usual: Side) -> Side {
        use BuiltIn::*;
        let is_of_patch = match (self.stage, usual, varying.link) {
            (Stage::Hull, Side::Output, Link::BuiltIn(TessLevelOuter | TessLevelInner)) => true,
            (Stage::Hull, Side::Output, _) | (Stage::Domain, Side::Input, _) => {
                varying.marks.contains(Marks::PATCH)
            }
            (Stage::Mesh, Side::Output, Link::Location(_)) => {
                varying.marks.contains(Marks::PER_PRIMITIVE)
            }
            (Stage::Mesh, Side::Output, Link::BuiltIn(built_in)) => {
                !matches!(built_in, Position | PointSize | ClipDistance | CullDistance)
            }
            _ => false,
        };
        if is_of_patch { Side::Patch } else { usual }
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

    /// Where the values of a signature enter or leave this stage.
    pub(super) fn point(&self, side: Side) -> SignaturePoint {
        BySide(SignaturePoint::of_stage(self.stage))[side]
    }

    /// One element for each location that `varyings` take.
    fn elements(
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
            SignaturePoint::PatchConstantOut | SignaturePoint::DomainIn => {
                ("TEXCOORD", location + FACTOR_ROWS)
            }
            // Row 0 is the position's.
            _ => ("TEXCOORD", location + 1),
        };
        if row >= ROWS {
            let room = ROWS - (row - location);
            return error(
                varying.span,
                format!("only {room} locations can pass between stages"),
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
        element.place = self.links_by_register().then_some((row, 0));
        let is_between_stages =
            !matches!(point, SignaturePoint::VertexIn | SignaturePoint::PixelOut);
        element.interpolation = match component {
            _ if point == SignaturePoint::MeshPrimitiveOut => Interpolation::Constant,
            Component::F32 if is_between_stages => interpolation(varying.marks),
            Component::F32 => Interpolation::Linear,
            _ => Interpolation::Constant,
        };
        Ok(element)
    }

    /// Direct3D links a mesh shader's outputs by name, and limits the rows of both kinds together.
    pub(super) fn links_by_register(&self) -> bool {
        self.stage != Stage::Mesh
    }

    /// Gives every location its element.
    pub(super) fn connect(&mut self) -> Result {
        if self.patch_function.is_some() {
            return Ok(());
        }
        let signature = &self.signature;
        let inputs = signature
            .input_scalars
            .iter()
            .map(|input| (input.varying, Side::Input));
        let outputs = signature
            .output_scalars
            .iter()
            .map(|output| output.varying)
            .chain(signature.mesh_scalars.iter().copied());
        let all: Vec<_> = inputs
            .chain(outputs.map(|varying| (varying, Side::Output)))
            .map(|(varying, usual)| (varying, self.side_of(&varying, usual)))
            .collect();
        for side in [Side::Input, Side::Output, Side::Patch] {
            let own = all.iter().filter(|&&(_, own)| own == side);
            let point = self.point(side);
            let (elements, located) =
                self.elements(own.clone().map(|&(varying, _)| varying), point)?;
            let is_empty = elements.is_empty() && (side == Side::Input || own.count() == 0);
            ensure!(
                is_empty || !matches!(point, SignaturePoint::ComputeIn | SignaturePoint::MeshIn),
                "a {} shader has no inputs or outputs by location",
                self.stage
            );
            self.signature.elements[side] = elements;
            self.signature.located[side] = located;
        }
        if self.stage == Stage::Domain {
            // Its inputs must be the very outputs of the hull shader, whether it reads them or not.
            self.declare_factors()?;
            self.declare_position_input()?;
        }
        if self.runs_per_sample() {
            self.built_in(BuiltIn::SampleId, 0)?;
        }
        Ok(())
    }

    /// Built-ins take the last rows, which the highest locations may want too.
    pub(super) fn check_rows(&self) -> Result {
        let row = |element: &Element| element.place.map(|(row, _)| row);
        for side in [Side::Input, Side::Output] {
            let elements = &self.signature.elements[side];
            let (located, built_in): (Vec<_>, Vec<_>) = elements
                .iter()
                .partition(|element| element.system_value == SystemValue::Arbitrary);
            for own in built_in.into_iter().filter(|own| own.place.is_some()) {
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
