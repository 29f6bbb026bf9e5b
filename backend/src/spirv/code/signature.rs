//! The inputs and outputs of a stage, which move a vector at a time.

use midend::interface::Stage;
use midend::ir::{Def, Inst, InstData, Op, Operand, Type, Value};
use rspirv::spirv::{BuiltIn, Capability, GlslStd450Op as Glsl, Op as Spv, StorageClass};

use super::Code;
use crate::spirv::locations::List;
use crate::spirv::varyings::{Rows, Varying};
use crate::spirv::writer::{Id, Scalar, Words, Writer};

/// Stores to the columns of one row, which wait for those to its other columns.
pub struct HeldStore {
    first: Inst,
    columns: [Option<Value>; 4],
}

/// A vector in a variable, and the component of it that an op means.
struct Cell {
    varying: Varying,
    indices: Words,
    /// Whether all the indices are constants.
    is_fixed: bool,
    component: usize,
}

fn list(op: Op) -> List {
    match op {
        Op::StoreOutput | Op::StoreVertexOutput | Op::LoadOutputControlPoint => List::Outputs,
        Op::LoadPatchConstant | Op::StorePatchConstant | Op::StorePrimitiveOutput => List::Patch,
        _ => List::Inputs,
    }
}

impl Cell {
    /// The address of the whole vector, and its type.
    fn address(&self, w: &mut Writer) -> (Id, Id) {
        let Varying {
            variable,
            class,
            scalar,
            len,
            ..
        } = self.varying;
        let ty = w.vector_type(scalar, len.into());
        (w.access(variable, class, &self.indices, ty), ty)
    }
}

impl Code<'_, '_> {
    pub(super) fn signature(&mut self, inst: Inst) {
        let op = self.dfg[inst].op;
        let named = self.dfg.named(inst);
        let column = self.immediate(
            named[Operand::Column],
            "the component of an input or output",
        ) as usize;
        if let Some(value) = named.get(Operand::Value) {
            let held = self.held_store.get_or_insert(HeldStore {
                first: inst,
                columns: [None; 4],
            });
            held.columns[column] = Some(value);
            return;
        }
        let cell = self.cell(inst, column);
        let value = match op {
            Op::EvalCentroid | Op::EvalSampleIndex | Op::EvalSnapped => {
                self.interpolate(inst, &cell)
            }
            _ => self.load_cell(&cell, self.dfg[inst].ty),
        };
        self.define(inst, value);
    }

    fn cell(&mut self, inst: Inst, column: usize) -> Cell {
        let named = self.dfg.named(inst);
        let element = self.immediate(named[Operand::Element], "the element of a signature");
        let varying = self.stage.varyings.element(
            self.w,
            self.data,
            list(self.dfg[inst].op),
            element as usize,
        );
        let row = named[Operand::Row];
        let mut cell = Cell {
            varying,
            indices: Words::new(),
            is_fixed: !self.dfg.is_computed(row),
            component: column,
        };
        if varying.is_per_vertex {
            let roles = [Operand::Vertex, Operand::Primitive, Operand::TriangleVertex];
            let given = roles.into_iter().find_map(|role| named.get(role));
            let vertex = match given.filter(|&vertex| !self.is_absent(vertex)) {
                Some(vertex) => {
                    cell.is_fixed &= !self.dfg.is_computed(vertex);
                    self.id(vertex)
                }
                None if varying.class == StorageClass::Output => {
                    self.built_in(BuiltIn::InvocationId, None, &[])
                }
                // What is not interpolated comes from the first vertex.
                None => self.w.uint(0),
            };
            cell.indices.push(vertex);
        }
        match varying.rows {
            Rows::One => {}
            Rows::Indexed => cell.indices.push(self.id(row)),
            Rows::Matrices(rows) => cell.indices.extend(self.divide(row, rows)),
            Rows::Flat { first, columns } => {
                let ahead = first + column as u32;
                cell.component = 0;
                cell.indices.push(match self.dfg.as_bits(row) {
                    Some(row) => self
                        .w
                        .int(Type::I32, row * u64::from(columns) + u64::from(ahead)),
                    None => {
                        let row = self.id(row);
                        let start = self
                            .w
                            .with_constant(Spv::IMul, Type::I32, row, columns.into());
                        self.w
                            .with_constant(Spv::IAdd, Type::I32, start, ahead.into())
                    }
                });
            }
        }
        cell
    }

    fn load_cell(&mut self, cell: &Cell, ty: Type) -> Id {
        let Varying {
            variable,
            class,
            built_in,
            scalar,
            len,
            ..
        } = cell.varying;
        if built_in == Some(BuiltIn::HelperInvocation) {
            let is_helper = self.is_helper_lane();
            return self.w.convert(is_helper, scalar, Scalar::plain(ty), 1);
        }
        let load = |w: &mut Writer| {
            let (pointer, vector) = cell.address(w);
            w.op(Spv::Load, vector, &[pointer])
        };
        let vector = if cell.is_fixed && class == StorageClass::Input {
            self.preload(variable, &cell.indices, load)
        } else {
            load(self.w)
        };
        let mut value = vector;
        if len > 1 {
            let component = self.w.scalar_type(scalar);
            value = self.w.op(
                Spv::CompositeExtract,
                component,
                &[vector, cell.component as u32],
            );
        }
        let value = self.as_in_direct3d(value, built_in, cell.component);
        self.w.convert(value, scalar, Scalar::plain(ty), 1)
    }

    /// Applies the flags that give a built-in input the meaning that Direct3D has for it.
    fn as_in_direct3d(&mut self, value: Id, built_in: Option<BuiltIn>, component: usize) -> Id {
        let base = match built_in {
            Some(BuiltIn::FragCoord) if component == 3 && self.options.inverts_position_w => {
                let one = self.w.float(Type::F32, 1.0);
                return self.w.compute(Spv::FDiv, Type::F32, &[one, value]);
            }
            Some(BuiltIn::VertexIndex) if self.options.subtracts_base_vertex => BuiltIn::BaseVertex,
            Some(BuiltIn::InstanceIndex) if self.options.subtracts_base_instance => {
                BuiltIn::BaseInstance
            }
            _ => return value,
        };
        let base = self.built_in(base, None, &[]);
        self.w.compute(Spv::ISub, Type::I32, &[value, base])
    }

    fn interpolate(&mut self, inst: Inst, cell: &Cell) -> Id {
        let InstData { op, ty, .. } = self.dfg[inst];
        let named = self.dfg.named(inst);
        let varying = cell.varying;
        if varying.built_in.is_some() || varying.is_per_vertex || varying.scalar.ty != Type::F32 {
            self.w.refuse(
                "Vulkan can evaluate only an interpolated input of 32-bit floats elsewhere",
            );
        }
        self.w.require(Capability::InterpolationFunction);
        let (pointer, vector_type) = cell.address(self.w);
        let mut operands = Words::from_slice(&[pointer]);
        let function = match op {
            Op::EvalSampleIndex => {
                operands.push(self.id(named[Operand::Sample]));
                Glsl::InterpolateAtSample
            }
            Op::EvalSnapped => {
                let offsets = named.all(Operand::PixelOffset);
                let offsets = [0, 1].map(|axis| self.pixel_fraction(offsets[axis]));
                operands.push(self.w.vector(Type::F32, &offsets));
                Glsl::InterpolateAtOffset
            }
            _ => Glsl::InterpolateAtCentroid,
        };
        let vector = self.w.glsl_as(function, vector_type, &operands);
        self.w
            .component(ty, vector, varying.len.into(), cell.component)
    }

    /// Direct3D takes the lowest four bits as signed sixteenths.
    fn pixel_fraction(&mut self, sixteenths: Value) -> Id {
        let operands = [self.id(sixteenths), self.w.uint(0), self.w.uint(4)];
        let steps = self.w.compute(Spv::BitFieldSExtract, Type::I32, &operands);
        let factors = [
            self.w.compute(Spv::ConvertSToF, Type::F32, &[steps]),
            self.w.float(Type::F32, 1.0 / 16.0),
        ];
        self.w.compute(Spv::FMul, Type::F32, &factors)
    }

    /// Whether `inst` stores to the row that is held.
    pub(super) fn joins_held_store(&self, inst: Inst) -> bool {
        let Some(HeldStore { first, .. }) = self.held_store else {
            return false;
        };
        let [held, new] = [first, inst].map(|inst| self.dfg.named(inst));
        let roles = [
            Operand::Element,
            Operand::Row,
            Operand::Vertex,
            Operand::Primitive,
        ];
        self.dfg[first].op == self.dfg[inst].op
            && roles
                .into_iter()
                .all(|role| held.get(role) == new.get(role))
    }

    pub(super) fn release_store(&mut self) {
        let Some(HeldStore { first, columns }) = self.held_store.take() else {
            return;
        };
        let is_defined = |value: &Value| self.dfg.def(*value) != Def::Undef;
        if !columns.iter().flatten().any(is_defined) {
            return;
        }
        let own = Scalar::plain(self.dfg[first].ty);
        let row = self.cell(first, 0);
        let Varying {
            variable,
            class,
            built_in,
            scalar,
            len,
            ..
        } = row.varying;
        let mut components = columns.map(|value| value.map(|value| self.id(value)));
        if built_in == Some(BuiltIn::Position)
            && self.options.inverts_y
            && self.stage.entry.stage() != Stage::Hull
        {
            components[1] = components[1].map(|y| self.w.compute(Spv::FNegate, own.ty, &[y]));
        }

        let len = usize::from(len);
        let whole: Option<Words> = components[..len].iter().copied().collect();
        if let Some(whole) = whole
            && !matches!(row.varying.rows, Rows::Flat { .. })
        {
            let vector = self.w.vector(own.ty, &whole);
            let stored = self.w.convert(vector, own, scalar, len);
            let (pointer, _) = row.address(self.w);
            return self.w.act(Spv::Store, &[pointer, stored]);
        }
        for (column, component) in components.into_iter().enumerate() {
            let Some(component) = component else { continue };
            let mut cell = self.cell(first, column);
            if len > 1 {
                cell.indices.push(self.w.uint(column as u32));
            }
            let ty = self.w.scalar_type(scalar);
            let pointer = self.w.access(variable, class, &cell.indices, ty);
            let stored = self.w.convert(component, own, scalar, 1);
            self.w.act(Spv::Store, &[pointer, stored]);
        }
    }
}
