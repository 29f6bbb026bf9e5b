//! The input and output variables of one entry point.

use midend::interface::{
    EntryPoint, InputPrimitive, Interpolation, Properties, Stage, SystemValue,
};
use midend::ir::{Op, Operand, Tree, Type};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op as Spv, StorageClass};
use rustc_hash::FxHashMap;

use super::Options;
use super::built_ins::{self, Outer, Shape};
use super::data::{Audience, DataTypes};
use super::locations::{self, Home, List, Locations, Placed};
use super::writer::{Id, Scalar, Writer};
use crate::Result;
use crate::dxil::BySide;

/// The vertices of a triangle, which `GetAttributeAtVertex` chooses among.
const CORNERS: u32 = 3;

/// How an element is found in its variable.
#[derive(Clone, Copy)]
pub struct Varying {
    pub variable: Id,
    pub class: StorageClass,
    pub built_in: Option<BuiltIn>,
    pub scalar: Scalar,
    /// The length of the variable's vectors.
    pub len: u8,
    /// Whether the first index is that of a vertex or a primitive.
    pub is_per_vertex: bool,
    pub rows: Rows,
}

/// The indices that a row of an element takes.
#[derive(Clone, Copy)]
pub enum Rows {
    /// None, as there is one row.
    One,
    /// One, into an array or a matrix.
    Indexed,
    /// One into an array, and one into its matrices of so many rows.
    Matrices(u32),
    /// With its column it makes one index into an array of scalars.
    Flat { first: u32, columns: u32 },
}

pub struct Varyings<'a> {
    entry: &'a EntryPoint,
    placed: Vec<Placed<'a>>,
    declared: Vec<Option<Varying>>,
    built_ins: FxHashMap<(BuiltIn, StorageClass), Id>,
    /// The inputs of a pixel shader that it reads at each vertex.
    uninterpolated: Vec<usize>,
}

impl<'a> Varyings<'a> {
    pub fn new(entry: &'a EntryPoint, body: &Tree, options: &Options) -> Result<Self> {
        let placed = locations::place(entry, options)?;
        let mut uninterpolated = Vec::new();
        if entry.stage() == Stage::Pixel {
            let dfg = &body.dfg;
            for &inst in body.all_insts() {
                if dfg[inst].op == Op::AttributeAtVertex {
                    let element = dfg.as_bits(dfg.named(inst)[Operand::Element]);
                    uninterpolated.extend(element.map(|element| element as usize));
                }
            }
        }
        Ok(Self {
            entry,
            declared: vec![None; placed.len()],
            placed,
            built_ins: FxHashMap::default(),
            uninterpolated,
        })
    }

    pub fn locations(&self) -> BySide<Vec<Option<Locations>>> {
        let of = |list| {
            let members = self.placed.iter().filter(|placed| placed.list == list);
            members.map(Placed::locations).collect()
        };
        BySide {
            inputs: of(List::Inputs),
            outputs: of(List::Outputs),
            patch: of(List::Patch),
        }
    }

    /// Declares what must exist even if the code never touches it.
    pub fn declare_fixed(&mut self, w: &mut Writer, data: &DataTypes, options: &Options) {
        for index in 0..self.placed.len() {
            let Placed { element, class, .. } = self.placed[index];
            let runs_per_sample = self.entry.stage() == Stage::Pixel
                && (element.system_value == SystemValue::SampleIndex
                    || is_per_sample(element.interpolation));
            if class == StorageClass::Output || runs_per_sample || options.keeps_unused_inputs {
                w.span = element.span;
                self.at(w, data, index);
            }
        }
    }

    pub fn element(
        &mut self,
        w: &mut Writer,
        data: &DataTypes,
        list: List,
        element: usize,
    ) -> Varying {
        let first = match list {
            List::Inputs => 0,
            List::Outputs => self.entry.inputs.len(),
            List::Patch => self.entry.inputs.len() + self.entry.outputs.len(),
        };
        self.at(w, data, first + element)
    }

    fn at(&mut self, w: &mut Writer, data: &DataTypes, index: usize) -> Varying {
        if let Some(known) = self.declared[index] {
            return known;
        }
        let varying = match self.placed[index].home {
            Home::Location(location) => self.declare_located(w, data, index, location),
            Home::BuiltIn(built_in) => {
                self.declare_built_in(w, index, built_in, built_ins::shape(built_in), 0)
            }
            Home::Distances {
                built_in,
                first,
                total,
            } => {
                let shape = Shape {
                    scalar: Scalar::plain(Type::F32),
                    len: 1,
                    outer: Outer::Array(total),
                };
                self.declare_built_in(w, index, built_in, shape, first)
            }
        };
        self.declared[index] = Some(varying);
        varying
    }

    /// The length of the array of vertices or primitives that an element is in.
    fn vertex_count(&self, index: usize) -> Option<u32> {
        let placed = &self.placed[index];
        if placed.element.system_value == SystemValue::PrimitiveId && placed.list == List::Inputs {
            return None;
        }
        match (self.entry.properties, placed.list) {
            (Properties::Pixel { .. }, List::Inputs) => {
                self.uninterpolated.contains(&index).then_some(CORNERS)
            }
            (Properties::Hull(hull), List::Inputs) => Some(hull.input_control_points),
            (Properties::Hull(hull), List::Outputs) => Some(hull.output_control_points),
            (
                Properties::Domain {
                    input_control_points,
                    ..
                },
                List::Inputs,
            ) => Some(input_control_points),
            (Properties::Geometry(geometry), List::Inputs) => Some(match geometry.input {
                InputPrimitive::Point => 1,
                InputPrimitive::Line => 2,
                InputPrimitive::Triangle => 3,
                InputPrimitive::LineWithAdjacency => 4,
                InputPrimitive::TriangleWithAdjacency => 6,
                InputPrimitive::Patch(count) => count,
            }),
            (Properties::Mesh(mesh), List::Outputs) => Some(mesh.max_vertices),
            (Properties::Mesh(mesh), List::Patch) => Some(mesh.max_primitives),
            _ => None,
        }
    }

    fn declare_located(
        &self,
        w: &mut Writer,
        data: &DataTypes,
        index: usize,
        location: u32,
    ) -> Varying {
        let placed = &self.placed[index];
        let element = placed.element;
        let source = placed.variable().expect("the source declared this");
        let scalar = data.scalar(element.component, Audience::Application);
        let matrix_rows = u32::from(source.matrix_rows);
        // Each render target is an element of its own, whatever it was declared in.
        let is_target = element.system_value == SystemValue::Target;
        let is_matrix = matrix_rows > 1 && !is_target;
        let is_array = source.is_array && !is_target;

        let mut ty = w.vector_type(scalar, element.columns.into());
        if is_matrix && scalar.ty.is_float() {
            ty = w.ty(Spv::TypeMatrix, &[ty, matrix_rows]);
        } else if is_matrix {
            ty = w.array_type(ty, matrix_rows);
        }
        if is_array {
            ty = w.array_type(ty, element.rows() / matrix_rows);
        }
        let vertices = self.vertex_count(index);
        if let Some(count) = vertices {
            ty = w.array_type(ty, count);
        }
        let variable = w.variable(placed.class, ty, None);
        w.mention(variable, placed.class);
        let side = if placed.class == StorageClass::Input {
            "in"
        } else {
            "out"
        };
        w.name(variable, &format!("{side}.var.{}", source.name));
        w.reflect_semantic(variable, &source.name);
        w.decorate(variable, Decoration::Location, &[location]);
        if let Some(blend_index) = source.index {
            if !is_target || blend_index > 1 {
                w.refuse("'vk::index' is 0 or 1, and applies only to a render target");
            }
            w.decorate(variable, Decoration::Index, &[blend_index]);
        }
        if data.is_relaxed(element.component) {
            w.decorate(variable, Decoration::RelaxedPrecision, &[]);
        }
        if scalar.ty.bits() == 16 {
            w.require(Capability::StorageInputOutput16);
        }
        self.decorate_rate(w, variable, placed);
        self.decorate_interpolation(w, variable, index, scalar);
        Varying {
            variable,
            class: placed.class,
            built_in: None,
            scalar,
            len: element.columns,
            is_per_vertex: vertices.is_some(),
            rows: match (is_array, is_matrix) {
                (false, false) => Rows::One,
                (true, true) => Rows::Matrices(matrix_rows),
                (true, false) | (false, true) => Rows::Indexed,
            },
        }
    }

    /// Says what there is one of a variable for, unless that is a vertex of the only stream.
    fn decorate_rate(&self, w: &mut Writer, variable: Id, placed: &Placed) {
        match (placed.list, self.entry.stage()) {
            (List::Patch, Stage::Mesh) => w.decorate(variable, Decoration::PerPrimitiveEXT, &[]),
            (List::Patch, _) => w.decorate(variable, Decoration::Patch, &[]),
            _ if placed.element.stream > 0 => {
                w.require(Capability::GeometryStreams);
                w.decorate(
                    variable,
                    Decoration::Stream,
                    &[placed.element.stream.into()],
                );
            }
            _ => {}
        }
    }

    fn decorate_interpolation(&self, w: &mut Writer, variable: Id, index: usize, scalar: Scalar) {
        use Interpolation::*;
        let placed = &self.placed[index];
        let is_interpolated = matches!(
            (self.entry.stage(), placed.class),
            (Stage::Pixel, StorageClass::Input)
                | (Stage::Vertex | Stage::Mesh, StorageClass::Output)
        );
        if !is_interpolated {
            return;
        }
        if placed.list == List::Inputs && self.uninterpolated.contains(&index) {
            w.require(Capability::FragmentBarycentricKHR);
            return w.decorate(variable, Decoration::PerVertexKHR, &[]);
        }
        let interpolation = placed.element.interpolation;
        if interpolation == Constant || !matches!(scalar.ty, Type::F16 | Type::F32) {
            return w.decorate(variable, Decoration::Flat, &[]);
        }
        if matches!(
            interpolation,
            NoPerspective | NoPerspectiveCentroid | NoPerspectiveSample
        ) {
            w.decorate(variable, Decoration::NoPerspective, &[]);
        }
        decorate_sampling(w, variable, interpolation);
    }

    fn declare_built_in(
        &mut self,
        w: &mut Writer,
        index: usize,
        built_in: BuiltIn,
        shape: Shape,
        first: u32,
    ) -> Varying {
        let vertices = self.vertex_count(index);
        let Placed { element, class, .. } = self.placed[index];
        if self.entry.stage() == Stage::Pixel && vertices.is_some() {
            w.refuse("Vulkan cannot read a built-in at each vertex");
        }
        let known = self.built_ins.get(&(built_in, class)).copied();
        let variable = known.unwrap_or_else(|| {
            let variable = self.new_built_in(w, built_in, class, shape, vertices);
            let placed = &self.placed[index];
            w.reflect_semantic(variable, placed.name());
            if placed.list == List::Patch {
                self.decorate_rate(w, variable, placed);
            }
            if self.entry.stage() == Stage::Pixel
                && class == StorageClass::Input
                && shape.scalar.ty.is_float()
            {
                decorate_sampling(w, variable, element.interpolation);
            }
            variable
        });
        Varying {
            variable,
            class,
            built_in: Some(built_in),
            scalar: shape.scalar,
            len: shape.len,
            is_per_vertex: vertices.is_some(),
            rows: match shape.outer {
                Outer::None => Rows::One,
                Outer::Array(_) | Outer::Matrix(_) => Rows::Flat {
                    first,
                    columns: element.columns.into(),
                },
            },
        }
    }

    /// The variable of a built-in that an op reads. `semantic` is what the source calls it.
    pub fn input(
        &mut self,
        w: &mut Writer,
        built_in: BuiltIn,
        semantic: Option<SystemValue>,
    ) -> Id {
        if let Some(&known) = self.built_ins.get(&(built_in, StorageClass::Input)) {
            return known;
        }
        let shape = built_ins::shape(built_in);
        let variable = self.new_built_in(w, built_in, StorageClass::Input, shape, None);
        if let Some(semantic) = semantic {
            w.reflect_semantic(variable, semantic.name());
        }
        if built_in == BuiltIn::TessCoord {
            w.decorate(variable, Decoration::Patch, &[]);
        }
        variable
    }

    /// The array that holds the indices of a mesh's `count` primitives.
    pub fn indices(&mut self, w: &mut Writer, built_in: BuiltIn, count: u32) -> Id {
        if let Some(&known) = self.built_ins.get(&(built_in, StorageClass::Output)) {
            return known;
        }
        let shape = built_ins::shape(built_in);
        self.new_built_in(w, built_in, StorageClass::Output, shape, Some(count))
    }

    fn new_built_in(
        &mut self,
        w: &mut Writer,
        built_in: BuiltIn,
        class: StorageClass,
        shape: Shape,
        vertices: Option<u32>,
    ) -> Id {
        let stage = self.entry.stage();
        built_ins::require_capabilities(w, built_in, stage);
        let mut ty = shape.declare(w);
        if let Some(count) = vertices {
            ty = w.array_type(ty, count);
        }
        let variable = w.variable(class, ty, None);
        w.mention(variable, class);
        w.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
        // VUID-StandaloneSpirv-Flat-04744.
        if stage == Stage::Pixel && class == StorageClass::Input && shape.scalar.ty == Type::I32 {
            w.decorate(variable, Decoration::Flat, &[]);
        }
        if built_ins::is_volatile(built_in, stage, w.version) {
            w.decorate(variable, Decoration::Volatile, &[]);
        }
        self.built_ins.insert((built_in, class), variable);
        variable
    }
}

impl Shape {
    pub fn declare(self, w: &mut Writer) -> Id {
        let vector = w.vector_type(self.scalar, self.len.into());
        match self.outer {
            Outer::None => vector,
            Outer::Array(len) => w.array_type(vector, len),
            Outer::Matrix(len) => w.ty(Spv::TypeMatrix, &[vector, len]),
        }
    }
}

pub fn is_per_sample(interpolation: Interpolation) -> bool {
    matches!(
        interpolation,
        Interpolation::Sample | Interpolation::NoPerspectiveSample
    )
}

fn decorate_sampling(w: &mut Writer, variable: Id, interpolation: Interpolation) {
    if is_per_sample(interpolation) {
        w.require(Capability::SampleRateShading);
        w.decorate(variable, Decoration::Sample, &[]);
    } else if matches!(
        interpolation,
        Interpolation::Centroid | Interpolation::NoPerspectiveCentroid
    ) {
        w.decorate(variable, Decoration::Centroid, &[]);
    }
}
