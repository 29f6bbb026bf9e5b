//! Parameters and results of entry points, as signature elements and system values.
//!
//! Each column of a type is a [`Port`]. An array of structs thus gives one element for each field,
//! with a row for each array element, while semantic indices count through the leaves in order.

use midend::diagnostic::Diagnostic;
use midend::interface::{
    Element, Interpolation, Role, SignaturePoint, SystemValue, split_semantic,
};
use midend::ir::{Op, Type, Value, Values};
use midend::math::{self, Number};
use midend::source::Span;

use super::access::{Cell, Grid};
use super::describe::component;
use super::layout::{Form, major_minor, stored_type};
use super::place::{Offset, Place, Root, Vertex};
use super::{Lowering, Result, error};
use crate::hlsl::arithmetic::{number, value_type};
use crate::hlsl::tree::{Modifiers, Semantic};
use crate::hlsl::types::{Numeric, TypeId};

/// No signature has room for more scalars than this, in one vertex.
const MAX_SIGNATURE_LEAVES: u32 = 1 << 10;

#[derive(Clone, Copy)]
pub enum Port {
    /// Accessed by this op. Each row of a render target is an element of its own, from this one on.
    Element {
        op: Op,
        element: u32,
        is_split: bool,
    },
    System(SystemValue),
    /// The vertex indices of a mesh's primitives.
    Indices,
}

/// One of an entry point's three lists of elements.
#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Inputs,
    Outputs,
    Patch,
}

/// Where some values enter or leave a stage, and the op that moves them.
#[derive(Clone, Copy)]
pub struct Gate {
    pub point: SignaturePoint,
    pub list: List,
    pub op: Op,
    /// Whether the outermost array counts vertices.
    pub per_vertex: bool,
    /// Whether the hull shader has already declared the elements.
    pub is_shared: bool,
    pub stream: u8,
}

impl Gate {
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
    pub span: Span,
}

struct Column {
    numeric: Numeric,
    declaration: Declaration,
    indices: Vec<u32>,
}

#[derive(Default)]
struct Columns {
    columns: Vec<Column>,
    /// The rows taken so far under each semantic, at the first column that it covers.
    rows_taken: Vec<u32>,
}

const INTERPOLATION: Modifiers = Modifiers::LINEAR
    .union(Modifiers::CENTROID)
    .union(Modifiers::NOINTERPOLATION)
    .union(Modifiers::NOPERSPECTIVE)
    .union(Modifiers::SAMPLE);

fn interpolation(modifiers: Modifiers) -> Interpolation {
    let has = |flag| modifiers.contains(flag);
    match (
        has(Modifiers::NOPERSPECTIVE),
        has(Modifiers::SAMPLE),
        has(Modifiers::CENTROID),
    ) {
        _ if has(Modifiers::NOINTERPOLATION) => Interpolation::Constant,
        (true, true, _) => Interpolation::NoPerspectiveSample,
        (true, _, true) => Interpolation::NoPerspectiveCentroid,
        (true, _, _) => Interpolation::NoPerspective,
        (_, true, _) => Interpolation::Sample,
        (_, _, true) => Interpolation::Centroid,
        _ if has(Modifiers::LINEAR) => Interpolation::Linear,
        _ => Interpolation::Undefined,
    }
}

/// The system value that a Direct3D 9 semantic stands for.
fn modernize(semantic: &str, point: SignaturePoint) -> Option<String> {
    const LEGACY: [(SignaturePoint, &str, SystemValue); 4] = [
        (SignaturePoint::VertexOut, "POSITION", SystemValue::Position),
        (SignaturePoint::PixelIn, "VPOS", SystemValue::Position),
        (SignaturePoint::PixelOut, "COLOR", SystemValue::Target),
        (SignaturePoint::PixelOut, "DEPTH", SystemValue::Depth),
    ];
    let (name, index) = split_semantic(semantic);
    let (.., value) = LEGACY
        .iter()
        .find(|row| row.0 == point && row.1.eq_ignore_ascii_case(name))?;
    Some(format!("{}{index}", value.name()))
}

/// The op that reads a system value. For a vector, it takes the axis.
fn system_op(value: SystemValue) -> Option<Op> {
    Some(match value {
        SystemValue::DispatchThreadId => Op::ThreadId,
        SystemValue::GroupId => Op::GroupId,
        SystemValue::GroupThreadId => Op::ThreadIdInGroup,
        SystemValue::GroupIndex => Op::ThreadIndexInGroup,
        SystemValue::DomainLocation => Op::DomainLocation,
        SystemValue::OutputControlPointId => Op::OutputControlPointId,
        SystemValue::PrimitiveId => Op::PrimitiveId,
        SystemValue::GsInstanceId => Op::GsInstanceId,
        SystemValue::SampleIndex => Op::SampleIndex,
        SystemValue::Coverage => Op::Coverage,
        SystemValue::InnerCoverage => Op::InnerCoverage,
        SystemValue::ViewId => Op::ViewId,
        SystemValue::StartVertexLocation => Op::StartVertexLocation,
        SystemValue::StartInstanceLocation => Op::StartInstanceLocation,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Declares the elements for a parameter or a result, and gives the place that stands for them.
    pub(super) fn connect(&mut self, gate: Gate, declaration: Declaration) -> Result<Place> {
        let one_vertex = match self.layouts.form(declaration.ty) {
            Form::Array(element, _) if gate.per_vertex => element,
            _ if gate.per_vertex => {
                return error(declaration.span, "this parameter must be an array");
            }
            _ => declaration.ty,
        };
        if self.layouts.leaves(one_vertex) > MAX_SIGNATURE_LEAVES {
            return error(declaration.span, "this is too large for a signature");
        }
        let mut found = Columns {
            columns: Vec::new(),
            rows_taken: vec![0; self.layouts.columns(one_vertex) as usize],
        };
        self.find_columns(
            Declaration {
                ty: one_vertex,
                ..declaration
            },
            0,
            0,
            &mut found,
        )?;
        let first = self.body.ports.len() as u32;
        for column in found.columns {
            let port = self.port(gate, column)?;
            self.body.ports.push(port);
        }
        let vertex = if gate.per_vertex {
            Vertex::Unchosen
        } else {
            Vertex::Only
        };
        Ok(Place::new(
            declaration.ty,
            Root::Signature {
                first,
                index: Offset::ZERO,
                vertex,
            },
        )
        .declared(declaration.modifiers))
    }

    /// An outer semantic covers the fields inside, whatever theirs are; `owner` is its first column.
    fn find_columns(
        &self,
        outer: Declaration,
        column: usize,
        owner: usize,
        found: &mut Columns,
    ) -> Result {
        match self.layouts.form(outer.ty) {
            _ if self.layouts.leaves(outer.ty) == 0 => Ok(()),
            Form::Numeric(numeric) => {
                let Some(semantic) = outer.semantic else {
                    return error(
                        outer.span,
                        "an input or output of an entry point needs a semantic",
                    );
                };
                if column == found.columns.len() {
                    found.columns.push(Column {
                        numeric,
                        declaration: outer,
                        indices: Vec::new(),
                    });
                }
                let (rows, _) = major_minor(
                    numeric.shape,
                    outer.modifiers.contains(Modifiers::ROW_MAJOR),
                );
                let start = split_semantic(self.text(semantic.name))
                    .1
                    .saturating_add(found.rows_taken[owner]);
                found.columns[column]
                    .indices
                    .extend((0..rows).map(|row| start.saturating_add(row)));
                found.rows_taken[owner] += rows;
                Ok(())
            }
            Form::Array(ty, len) => (0..len).try_for_each(|_| {
                self.find_columns(Declaration { ty, ..outer }, column, owner, found)
            }),
            Form::Struct(layout) => layout.members.iter().try_for_each(|member| {
                let field = &self.fields(outer.ty)[member.field];
                let column = column + member.first_column as usize;
                let inherited = if field.modifiers.intersects(INTERPOLATION) {
                    Modifiers::empty()
                } else {
                    INTERPOLATION
                };
                let modifiers = field.modifiers | outer.modifiers & inherited;
                let inner = Declaration {
                    ty: member.ty,
                    semantic: outer.semantic.or(field.semantic),
                    modifiers,
                    span: field.span,
                };
                self.find_columns(
                    inner,
                    column,
                    if outer.semantic.is_some() {
                        owner
                    } else {
                        column
                    },
                    found,
                )
            }),
            Form::Opaque(_) | Form::Void => error(
                outer.span,
                "an object cannot be an input or output of an entry point",
            ),
        }
    }

    fn port(
        &mut self,
        gate: Gate,
        Column {
            numeric,
            declaration,
            indices,
        }: Column,
    ) -> Result<Port> {
        let Semantic { name, span } = declaration.semantic.expect("a column has a semantic");
        let modernized =
            modernize(self.text(name), gate.point).filter(|_| self.options.backward_compatible);
        let text = modernized.as_deref().unwrap_or(self.text(name));
        let modifiers = declaration.modifiers;
        let (value, role) = self.system_value(text, gate.point, span)?;
        let (_, columns) = major_minor(numeric.shape, modifiers.contains(Modifiers::ROW_MAJOR));
        if matches!(role, Role::Intrinsic | Role::Shadow) {
            let is_vector = system_op(value).is_some_and(|op| !op.info().operands.is_empty());
            let is_float = value == SystemValue::DomainLocation;
            if indices.len() > 1
                || (columns > 1 && !is_vector)
                || numeric.scalar.is_float() != is_float
            {
                let kind = if is_float { "a float" } else { "an integer" };
                let shape = if is_vector {
                    " or a vector of them"
                } else {
                    ""
                };
                return error(span, format!("the type for '{text}' must be {kind}{shape}"));
            }
            if indices[0] != 0 {
                return error(span, format!("'{}' takes no index", value.name()));
            }
            if role == Role::Intrinsic {
                return Ok(Port::System(value));
            }
        }
        let element = Element::new(
            text,
            gate.point,
            component(numeric.scalar, modifiers),
            columns as u8,
            span,
        );
        let element = Element {
            indices,
            interpolation: interpolation(modifiers),
            stream: gate.stream,
            ..element
        };
        let list = &mut self.body.stage.elements[gate.list as usize];
        let mut first = list.len();
        let is_split = role == Role::Target;
        if gate.is_shared {
            let same = |other: &Element| {
                other.semantic.eq_ignore_ascii_case(&element.semantic)
                    && other.indices == element.indices
            };
            let fits = |&index: &usize| {
                list[index].columns >= element.columns
                    && list[index].component.storage() == element.component.storage()
            };
            let Some(index) = list.iter().position(same).filter(fits) else {
                return error(
                    span,
                    format!("the hull shader's control points have no '{text}' of this type"),
                );
            };
            first = index;
        } else if is_split {
            list.extend(element.indices.iter().map(|&index| Element {
                indices: vec![index],
                ..element.clone()
            }));
        } else {
            list.push(element);
        }
        Ok(if role == Role::Shadow {
            Port::System(value)
        } else {
            Port::Element {
                op: gate.op,
                element: first as u32,
                is_split,
            }
        })
    }

    fn system_value(
        &mut self,
        semantic: &str,
        point: SignaturePoint,
        span: Span,
    ) -> Result<(SystemValue, Role)> {
        let Some(value) = SystemValue::from_name(split_semantic(semantic).0) else {
            return error(span, format!("'{semantic}' is not a system value"));
        };
        let role = value.role(point);
        if role == Role::Unavailable {
            let stage = self.body.stage.stage;
            let mut refusal = Diagnostic::error(
                span,
                format!("the semantic '{semantic}' is not valid here in a {stage} shader"),
            );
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

    /// The element, row and column of a cell, and its vertex if it has one.
    fn port_address(
        &mut self,
        grid: &Grid,
        [major, minor]: Cell,
        element: u32,
        is_split: bool,
    ) -> (Values, Option<Value>) {
        let Root::Signature { index, vertex, .. } = grid.root else {
            unreachable!("not a signature")
        };
        let row = self.stride_offset(index, grid.extent[0], major);
        let (element, row) = if is_split {
            (element + row.constant, Offset::ZERO)
        } else {
            (element, row)
        };
        let address = [
            self.b.i32(element),
            self.offset_value(row),
            self.b.i8(minor.constant as u8),
        ];
        (
            Values::from_slice(&address),
            if let Vertex::At(vertex) = vertex {
                Some(vertex)
            } else {
                None
            },
        )
    }

    fn port_of(&self, grid: &Grid) -> Port {
        let Root::Signature { first, .. } = grid.root else {
            unreachable!("not a signature")
        };
        self.body.ports[first as usize]
    }

    pub(super) fn load_port(&mut self, grid: &Grid, cell: Cell) -> Result<Value> {
        let scalar = grid.numeric.scalar;
        let ty = value_type(grid.numeric.scalar);
        match self.port_of(grid) {
            Port::System(value) => {
                let Some(op) = system_op(value).filter(|_| cell[1].constant < 3) else {
                    return Ok(self.b.int(ty, 0));
                };
                let axis = match op.info().operands {
                    [] => None,
                    b"c" => Some(self.b.i8(cell[1].constant as u8)),
                    _ => Some(self.b.i32(cell[1].constant)),
                };
                let value = self.b.op(op, axis.as_slice());
                let from = if self.b.ty(value).is_float() {
                    Number::Float
                } else {
                    Number::Unsigned
                };
                Ok(math::convert(&mut self.b, value, from, ty, number(scalar)))
            }
            Port::Element {
                op,
                element,
                is_split,
            } if !op.info().results.is_empty() => {
                let (mut args, vertex) = self.port_address(grid, cell, element, is_split);
                args.extend(
                    vertex.or_else(|| (op == Op::LoadInput).then(|| self.b.absent(Type::I32))),
                );
                let stored = self.b.op_as(op, stored_type(ty), &args);
                Ok(self.resize(stored, scalar, ty))
            }
            _ => self.fail("the outputs of a mesh shader cannot be read"),
        }
    }

    pub(super) fn store_port(&mut self, grid: &Grid, cell: Cell, value: Value) -> Result {
        match self.port_of(grid) {
            Port::Element {
                op,
                element,
                is_split,
            } if op.info().results.is_empty() => {
                let stage = &mut self.body.stage;
                if op == Op::StoreOutput
                    && stage.elements[List::Outputs as usize][element as usize].system_value
                        == SystemValue::Position
                {
                    stage.position[cell[1].constant as usize] = Some(value);
                }
                let (mut args, vertex) = self.port_address(grid, cell, element, is_split);
                args.push(self.resize(value, grid.numeric.scalar, stored_type(self.b.ty(value))));
                args.extend(vertex);
                self.b.emit(op, &args);
                Ok(())
            }
            _ => self.fail("an input is read-only"),
        }
    }

    /// Stores the vertex indices of a primitive, if that is what the cells are.
    pub(super) fn store_indices(&mut self, grid: &Grid, cells: &[(Cell, Value)]) -> Result<bool> {
        let (
            Port::Indices,
            Root::Signature {
                vertex: Vertex::At(primitive),
                ..
            },
        ) = (self.port_of(grid), grid.root)
        else {
            return Ok(false);
        };
        if cells.len() < grid.extent[1] as usize {
            return self.fail("the indices of a primitive must be written all at once");
        }
        // A line's third index is 0, as in DXC.
        let mut args = [self.b.i32(0); 4];
        args[0] = primitive;
        cells
            .iter()
            .for_each(|&([_, corner], index)| args[1 + corner.constant as usize] = index);
        self.b.emit(Op::EmitIndices, &args);
        Ok(true)
    }
}
