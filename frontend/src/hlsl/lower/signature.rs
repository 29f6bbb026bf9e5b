//! Parameters and results of entry points, declared as signature elements and system values.
//!
//! Each slot of a type is one [`Varying`]. An array of structs thus gives one element for each
//! field, with a row for each array element, while semantic indices count through the leaves in
//! order.

use midend::diagnostic::Diagnostic;
use midend::interface::{
    Element, Interpolation, Role, SignaturePoint, StageVariable, SystemValue, split_semantic,
};
use midend::ir::Op;
use midend::source::Span;

use super::describe::component;
use super::layout::{Form, order};
use super::place::{Place, Root};
use super::varying::{SystemRead, Varying};
use super::vulkan::StageWishes;
use super::{Lowering, Result, error};
use crate::hlsl::tree::{Modifiers, Semantic};
use crate::hlsl::types::{Numeric, TypeId};
use crate::memory::{self, Offset, Order, TypeLayout, Vertex};

/// No signature has room for more scalars than this, in one vertex.
const MAX_SIGNATURE_LEAVES: u32 = 1 << 10;

/// One of an entry point's signatures.
#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Inputs,
    Outputs,
    /// Patch constants, or a mesh's primitives.
    Patch,
}

#[derive(Default)]
pub struct Signatures {
    pub inputs: Vec<Element>,
    pub outputs: Vec<Element>,
    pub patch: Vec<Element>,
}

impl Signatures {
    fn list(&mut self, list: List) -> &mut Vec<Element> {
        match list {
            List::Inputs => &mut self.inputs,
            List::Outputs => &mut self.outputs,
            List::Patch => &mut self.patch,
        }
    }
}

/// Where some values enter or leave a stage, and the op that moves them.
#[derive(Clone, Copy)]
pub struct Boundary {
    pub point: SignaturePoint,
    pub list: List,
    pub op: Op,
    /// Whether the outermost array counts vertices.
    pub per_vertex: bool,
    /// Whether the hull shader has already declared the elements.
    pub is_shared: bool,
    pub stream: u8,
}

impl Boundary {
    pub const fn new(point: SignaturePoint, list: List, op: Op) -> Self {
        Self {
            point,
            list,
            op,
            per_vertex: false,
            is_shared: false,
            stream: 0,
        }
    }

    pub const fn per_vertex(self) -> Self {
        Self {
            per_vertex: true,
            ..self
        }
    }
}

/// A parameter, a result or a field.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub ty: TypeId,
    pub semantic: Option<Semantic>,
    pub modifiers: Modifiers,
    pub wishes: StageWishes,
    pub span: Span,
}

/// A scalar, vector or matrix of a parameter.
struct Slot {
    ty: TypeId,
    numeric: Numeric,
    semantic: Semantic,
    /// If the semantic is that of a struct round it, how many of the struct's slots come first.
    earlier_heirs: Option<u32>,
    modifiers: Modifiers,
    wishes: StageWishes,
    is_array: bool,
    /// The semantic index of each row.
    indices: Vec<u32>,
}

struct Slots {
    slots: Vec<Slot>,
    /// The rows taken so far under each semantic, at the first slot that it covers.
    rows_taken: Vec<u32>,
    /// How many arrays the walk is in, and how many structs with a semantic.
    arrays: u32,
    named_structs: u32,
}

const INTERPOLATION: Modifiers = Modifiers::LINEAR
    .union(Modifiers::CENTROID)
    .union(Modifiers::NOINTERPOLATION)
    .union(Modifiers::NOPERSPECTIVE)
    .union(Modifiers::SAMPLE);

fn interpolation(modifiers: Modifiers) -> Interpolation {
    let has = |flag| modifiers.contains(flag);
    match has(Modifiers::NOPERSPECTIVE) {
        _ if has(Modifiers::NOINTERPOLATION) => Interpolation::Constant,
        true if has(Modifiers::SAMPLE) => Interpolation::NoPerspectiveSample,
        true if has(Modifiers::CENTROID) => Interpolation::NoPerspectiveCentroid,
        true => Interpolation::NoPerspective,
        false if has(Modifiers::SAMPLE) => Interpolation::Sample,
        false if has(Modifiers::CENTROID) => Interpolation::Centroid,
        false if has(Modifiers::LINEAR) => Interpolation::Linear,
        false => Interpolation::Undefined,
    }
}

/// The system value that a Direct3D 9 semantic stands for.
fn modernize(semantic: &str, point: SignaturePoint) -> Option<String> {
    let (name, index) = split_semantic(semantic);
    let value = match (point, name.to_ascii_uppercase().as_str()) {
        (SignaturePoint::VertexOut, "POSITION") | (SignaturePoint::PixelIn, "VPOS") => {
            SystemValue::Position
        }
        (SignaturePoint::PixelOut, "COLOR") => SystemValue::Target,
        (SignaturePoint::PixelOut, "DEPTH") => SystemValue::Depth,
        _ => return None,
    };
    Some(format!("{}{index}", value.name()))
}

/// Checks the declaration of a system value that an op reads.
fn check_system_read(value: SystemValue, text: &str, slot: &Slot, columns: u32) -> Result {
    let span = slot.semantic.span;
    let is_vector = matches!(SystemRead::of(value), Some(SystemRead::ByAxis { .. }));
    let is_float = value == SystemValue::DomainLocation;
    if slot.indices.len() > 1
        || (columns > 1 && !is_vector)
        || slot.numeric.scalar.is_float() != is_float
    {
        let kind = if is_float { "a float" } else { "an integer" };
        let shape = if is_vector {
            " or a vector of them"
        } else {
            ""
        };
        return error(span, format!("the type for '{text}' must be {kind}{shape}"));
    }
    if slot.indices[0] != 0 {
        return error(span, format!("'{}' takes no index", value.name()));
    }
    Ok(())
}

/// The index of a control point's element that can be read as `wanted`.
fn find_shared(list: &[Element], wanted: &Element) -> Option<usize> {
    let index = list.iter().position(|element| {
        element.semantic.eq_ignore_ascii_case(&wanted.semantic) && element.indices == wanted.indices
    })?;
    let found = &list[index];
    let fits =
        found.columns >= wanted.columns && found.component.storage() == wanted.component.storage();
    fits.then_some(index)
}

impl Lowering<'_> {
    /// Declares the elements for a parameter or a result, and gives the place that stands for them.
    pub(super) fn connect(
        &mut self,
        boundary: Boundary,
        declaration: Declaration,
    ) -> Result<Place> {
        let (one_vertex, vertex) = match self.layouts.form(declaration.ty) {
            _ if !boundary.per_vertex => (declaration.ty, Vertex::Only),
            Form::Array(element, _) => (element, Vertex::Unchosen),
            _ => return error(declaration.span, "this parameter must be an array"),
        };
        if self.layouts.leaves(one_vertex) > MAX_SIGNATURE_LEAVES {
            return error(declaration.span, "this is too large for a signature");
        }
        let mut found = Slots {
            slots: Vec::new(),
            rows_taken: vec![0; self.layouts.slots(one_vertex) as usize],
            arrays: 0,
            named_structs: 0,
        };
        self.find_slots(
            Declaration {
                ty: one_vertex,
                ..declaration
            },
            0,
            0,
            &mut found,
        )?;
        let first = self.body.varyings.len() as u32;
        for slot in found.slots {
            let varying = self.declare_varying(boundary, slot)?;
            self.body.varyings.push(varying);
        }
        let root = Root::Signature {
            first,
            index: Offset::zero(),
            vertex,
        };
        Ok(Place::new(declaration.ty, root).declared(declaration.modifiers))
    }

    /// An outer semantic covers the fields inside, whatever theirs are; `owner` is its first slot.
    fn find_slots(
        &self,
        outer: Declaration,
        slot: usize,
        owner: usize,
        found: &mut Slots,
    ) -> Result {
        if self.layouts.leaves(outer.ty) == 0 {
            return Ok(());
        }
        match self.layouts.form(outer.ty) {
            Form::Numeric(numeric) => {
                let Some(semantic) = outer.semantic else {
                    return error(
                        outer.span,
                        "an input or output of an entry point needs a semantic",
                    );
                };
                if slot == found.slots.len() {
                    found.slots.push(Slot {
                        ty: outer.ty,
                        numeric,
                        semantic,
                        earlier_heirs: (found.named_structs > 0).then_some((slot - owner) as u32),
                        modifiers: outer.modifiers,
                        wishes: outer.wishes,
                        is_array: found.arrays > 0,
                        indices: Vec::new(),
                    });
                }
                let (rows, _) = self.rows_and_columns(numeric, outer.modifiers);
                let (_, first_index) = split_semantic(self.text(semantic.name));
                let start = first_index.saturating_add(found.rows_taken[owner]);
                found.slots[slot]
                    .indices
                    .extend((0..rows).map(|row| start.saturating_add(row)));
                found.rows_taken[owner] += rows;
            }
            Form::Array(ty, len) => {
                found.arrays += 1;
                for _ in 0..len {
                    self.find_slots(Declaration { ty, ..outer }, slot, owner, found)?;
                }
                found.arrays -= 1;
            }
            Form::Struct(layout) => {
                found.named_structs += u32::from(outer.semantic.is_some());
                for member in &layout.members {
                    let field = &self.fields(outer.ty)[member.notes.field];
                    let mut modifiers = field.modifiers;
                    if !modifiers.intersects(INTERPOLATION) {
                        modifiers |= outer.modifiers & INTERPOLATION;
                    }
                    let semantic = outer.semantic.or(field.semantic);
                    let inner = Declaration {
                        ty: member.ty,
                        semantic,
                        modifiers,
                        wishes: StageWishes::of(self.program.attributes_at(field.span)),
                        span: field.span,
                    };
                    let slot = slot + member.first_slot as usize;
                    let owner = if outer.semantic.is_some() {
                        owner
                    } else {
                        slot
                    };
                    self.find_slots(inner, slot, owner, found)?;
                }
                found.named_structs -= u32::from(outer.semantic.is_some());
            }
            Form::Opaque(_) | Form::Void => {
                return error(
                    outer.span,
                    "an object cannot be an input or output of an entry point",
                );
            }
        }
        Ok(())
    }

    /// The registers and the components that one number takes.
    fn rows_and_columns(&self, numeric: Numeric, modifiers: Modifiers) -> (u32, u32) {
        let numeric = memory::Numeric::from(numeric);
        let order = if self.is_for_vulkan() {
            numeric.path_order(Order::ByRows, false)
        } else {
            order(modifiers)
        };
        (numeric.vector_count(order), numeric.vector_len(order))
    }

    fn stage_variable(&self, slot: &Slot, semantic: &str, rows: u32) -> StageVariable {
        // For this name DXC counts members, and not their rows.
        let (stem, first_index) = split_semantic(semantic);
        let name = match slot
            .earlier_heirs
            .map(|heirs| first_index.saturating_add(heirs))
        {
            Some(index @ 1..) => format!("{stem}{index}"),
            _ => semantic.to_owned(),
        };
        let Signatures {
            inputs,
            outputs,
            patch,
        } = &self.body.stage.signatures;
        StageVariable {
            order: (inputs.len() + outputs.len() + patch.len()) as u32,
            matrix_rows: rows as u8,
            is_array: slot.is_array,
            ..slot.wishes.variable(name)
        }
    }

    fn declare_varying(&mut self, boundary: Boundary, slot: Slot) -> Result<Varying> {
        let Semantic { name, span } = slot.semantic;
        let written = self.text(name);
        let modernized = if self.options.backward_compatible {
            modernize(written, boundary.point)
        } else {
            None
        };
        let text = modernized.as_deref().unwrap_or(written);
        let (value, role) = match slot.wishes.built_in {
            Some(_) => (SystemValue::Arbitrary, Role::Arbitrary),
            None => self.system_value(text, boundary.point, span)?,
        };
        let (rows, columns) = self.rows_and_columns(slot.numeric, slot.modifiers);
        if matches!(role, Role::Intrinsic | Role::Shadow) {
            check_system_read(value, text, &slot, columns)?;
        }
        if role == Role::Intrinsic {
            return Ok(Varying::System(value));
        }

        let component = component(self.declared_scalar(slot.ty), slot.modifiers);
        let mut element = Element::new(text, boundary.point, component, columns as u8, span);
        // SPIR-V gives a matrix an attribute for each row, whatever its orientation.
        let is_wgpu_attribute =
            self.options.wgpu.is_some() && boundary.point == SignaturePoint::VertexIn;
        if is_wgpu_attribute
            && memory::Numeric::from(slot.numeric).is_transposed(order(slot.modifiers))
        {
            let message = "for wgpu, a matrix among a vertex's inputs must be 'row_major'";
            return error(span, message);
        }
        if self.is_for_vulkan() || is_wgpu_attribute {
            element.variable = Some(Box::new(self.stage_variable(&slot, written, rows)));
        }
        element.indices = slot.indices;
        element.interpolation = interpolation(slot.modifiers);
        element.stream = boundary.stream;
        let list = self.body.stage.signatures.list(boundary.list);
        let is_split = role == Role::Target;
        let mut first = list.len();
        if boundary.is_shared {
            let Some(index) = find_shared(list, &element) else {
                return error(
                    span,
                    format!("the hull shader's control points have no '{text}' of this type"),
                );
            };
            first = index;
        } else if is_split {
            for &index in &element.indices {
                list.push(Element {
                    indices: vec![index],
                    ..element.clone()
                });
            }
        } else {
            list.push(element);
        }
        Ok(match role {
            Role::Shadow => Varying::System(value),
            _ => Varying::Element {
                op: boundary.op,
                element: first as u32,
                is_split,
            },
        })
    }

    fn system_value(
        &mut self,
        semantic: &str,
        point: SignaturePoint,
        span: Span,
    ) -> Result<(SystemValue, Role)> {
        let (name, _) = split_semantic(semantic);
        let Some(value) = SystemValue::from_name(name) else {
            return error(span, format!("'{semantic}' is not a system value"));
        };
        let role = value.role(point);
        if role == Role::Unavailable {
            let stage = self.body.stage.stage;
            let message =
                format!("the semantic '{semantic}' is not valid here in a {stage} shader");
            let mut refusal = Diagnostic::error(span, message);
            if point == SignaturePoint::PixelOut {
                refusal = refusal.with_note(
                    Span::NONE,
                    "colours are 'SV_Target' and depth is 'SV_Depth'",
                );
            }
            return Err(refusal.into());
        }
        if role != Role::Arbitrary
            && let Some(capability) = value.capability()
            && let Some(needs) = self.module.target.lacks(capability)
        {
            return error(span, format!("'{semantic}' needs {needs}"));
        }
        Ok((value, role))
    }
}
