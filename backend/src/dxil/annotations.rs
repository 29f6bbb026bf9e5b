//! `dx.typeAnnotations`, and the module in the `STAT` part: no code, but the names and layouts that
//! Direct3D's reflection reports.

use midend::entity::Table;
use midend::interface::{Contents, DataType, DataTypeId, Field, Parameter, Properties};
use rustc_hash::FxHashSet;

use super::Program;
use super::emit::{ConstantRead, Emitter};
use super::keys::field as tag;
use super::metadata::{Describer, list, node};
use super::types::{Llvm, Use};
use crate::bitcode::{self, Attributes, MetadataId, Operands, TypeId};

/// The bitcode of the `STAT` part.
pub fn reflection_module(program: &Program, code: &Emitter) -> Vec<u8> {
    let mut llvm = Llvm::new(program.interface);
    let mut functions = Table::filled(code.functions.len(), None);
    // Reflection looks up every function of a library by name, and trusts that it is there.
    for (id, function) in code.functions.iter() {
        let Some(original) = *function else { continue };
        let name = code.llvm.functions[original].name.clone();
        let void = llvm.void;
        functions[id] = Some(llvm.function(name, void, Default::default(), Attributes::default()));
    }
    Describer {
        llvm: &mut llvm,
        program,
        functions: &functions,
        resource_globals: &[],
        named: true,
    }
    .run();
    annotate(&mut llvm, program, &code.constant_reads);
    let bodies = code
        .llvm
        .functions
        .values()
        .filter_map(|function| function.body.as_ref());
    let instructions = bodies
        .map(|body| body.instructions.len() as u32)
        .sum::<u32>();
    let counters = node!(&mut llvm, "insts", instructions);
    llvm.name_metadata("dx.counters", vec![counters]);
    bitcode::write(&llvm)
}

/// Describes the result and the parameters of each function of a library, for linkers.
pub fn annotate_functions(code: &mut Emitter) {
    // `DxilParamInputQual`.
    const IN: u32 = 0;
    const OUT: u32 = 1;
    const IN_OUT: u32 = 2;
    let interface = &code.module.interface;
    let llvm = &mut code.llvm;
    let mut all = list!(llvm, tag::OF_FUNCTIONS);
    for (id, function) in code.functions.iter() {
        let Some(function) = *function else { continue };
        let entry = interface.entry_point(id);
        // The result comes first. Only what has a component needs its type.
        let mut parameters = vec![(IN, None); 1 + llvm.signature(function).1.len()];
        match (entry.map(|entry| entry.properties), interface.export(id)) {
            (Some(Properties::Ray { .. }), _) => {
                for ((direction, _), actual) in parameters.iter_mut().zip([OUT, IN_OUT]) {
                    *direction = actual;
                }
            }
            (None, Some(export)) => {
                parameters[0] = (OUT, export.result);
                for (parameter, declared) in parameters[1..].iter_mut().zip(&export.parameters) {
                    *parameter = match *declared {
                        Parameter::Value(ty) => (IN, Some(ty)),
                        Parameter::Reference(ty) => (IN_OUT, Some(ty)),
                    };
                }
            }
            _ => {}
        }
        let annotate = |(direction, ty): (u32, Option<DataTypeId>)| {
            let empty = node!(llvm);
            let field = match ty.map(|ty| &interface.types[ty]) {
                Some(
                    &(DataType::Scalar(component)
                    | DataType::Vector(component, _)
                    | DataType::Matrix { component, .. }),
                ) => {
                    node!(llvm, tag::COMPONENT, component as u32)
                }
                _ => empty,
            };
            Some(node!(llvm, direction, field, empty))
        };
        let annotations: Operands = parameters.into_iter().map(annotate).collect();
        all.extend(list!(llvm, function, annotations));
    }
    if all.len() > 1 {
        let node = llvm.meta_node(all);
        llvm.name_metadata("dx.typeAnnotations", vec![node]);
    }
}

/// Adds `dx.typeAnnotations` for the contents of every buffer.
fn annotate(llvm: &mut Llvm, program: &Program, reads: &[ConstantRead]) {
    let all = list!(llvm, tag::OF_STRUCTS);
    let mut annotator = Annotator {
        llvm,
        validator: program.options.validator,
        all,
        seen: FxHashSet::default(),
    };
    // Constant buffers come first, so a struct that is also an element has their offsets.
    // Reflection computes the others.
    for binding in program.bindings {
        let resource = &program.interface.resources[binding.resource];
        match resource.ty.contents {
            Contents::Constants { ty, .. } => {
                let mut offsets: Vec<_> = reads
                    .iter()
                    .filter(|read| read.buffer == binding.resource)
                    .map(|read| read.offset)
                    .collect();
                offsets.sort_unstable();
                let buffer = annotator.llvm.resource(resource);
                annotator.structure(ty, buffer, &offsets);
            }
            Contents::Elements { ty, stride } => {
                let buffer = annotator.llvm.resource(resource);
                if annotator.seen.insert(buffer) {
                    let element = annotator.field(&Field::new("h", ty, 0), false);
                    annotator.all.extend(list!(
                        annotator.llvm,
                        annotator.llvm.undef(buffer),
                        node!(annotator.llvm, stride, element)
                    ));
                }
            }
            _ => {}
        }
    }
    if !annotator.seen.is_empty() {
        let node = annotator.llvm.meta_node(annotator.all);
        llvm.name_metadata("dx.typeAnnotations", vec![node]);
    }
}

struct Annotator<'m, 'a> {
    llvm: &'m mut Llvm<'a>,
    validator: u8,
    all: Operands,
    seen: FxHashSet<TypeId>,
}

impl Annotator<'_, '_> {
    /// `reads` are the sorted offsets that the code reads, after a `None` if it indexes some
    /// member.
    fn structure(&mut self, id: DataTypeId, ty: TypeId, reads: &[Option<u32>]) {
        let types = &self.llvm.interface.types;
        let DataType::Struct(structure) = &types[id] else {
            return;
        };
        if structure.fields.is_empty() || !self.seen.insert(ty) {
            return;
        }
        let mut starts: Vec<_> = structure.fields.iter().map(|field| field.offset).collect();
        starts.sort_unstable();
        let mut operands = list!(self.llvm, structure.size);
        for field in &structure.fields {
            let end = starts
                .get(starts.partition_point(|&start| start <= field.offset))
                .copied()
                .unwrap_or(u32::MAX);
            let is_read = reads
                .get(reads.partition_point(|&read| read < Some(field.offset)))
                .is_some_and(|&read| read < Some(end));
            let may_be_indexed = reads.first() == Some(&None)
                && !matches!(types[field.ty], DataType::Scalar(_) | DataType::Vector(..));
            operands.push(Some(self.field(field, is_read || may_be_indexed)));
        }
        self.all
            .extend(list!(self.llvm, self.llvm.undef(ty), operands));
    }

    fn field(&mut self, field: &Field, used: bool) -> MetadataId {
        let types = &self.llvm.interface.types;
        let mut innermost = field.ty;
        while let DataType::Array { element, .. } = types[innermost] {
            innermost = element;
        }
        if let DataType::Struct(_) = types[innermost] {
            let ty = self.llvm.data(innermost, Use::Buffer);
            self.structure(innermost, ty, &[]);
        }

        let llvm = &mut *self.llvm;
        let mut all = list!(llvm, tag::OFFSET, field.offset);
        let name = match &types[field.ty] {
            DataType::Struct(base) if field.name.is_empty() => base.bare_name(),
            _ => &field.name,
        };
        if !name.is_empty() {
            all.extend(list!(llvm, tag::NAME, name.to_owned()));
        }
        if let DataType::Scalar(component)
        | DataType::Vector(component, _)
        | DataType::Matrix { component, .. } = types[innermost]
        {
            all.extend(list!(llvm, tag::COMPONENT, component as u32));
        }
        match types[innermost] {
            DataType::Matrix {
                rows,
                columns,
                row_major,
                ..
            } => {
                let orientation = if row_major {
                    tag::ROW_MAJOR
                } else {
                    tag::COLUMN_MAJOR
                };
                let matrix = [rows.into(), columns.into(), orientation];
                all.extend(list!(llvm, tag::MATRIX, &matrix[..]));
            }
            DataType::Vector(_, len) if self.validator >= 8 => {
                all.extend(list!(llvm, tag::VECTOR_SIZE, u32::from(len)))
            }
            _ => {}
        }
        if used {
            all.extend(list!(llvm, tag::USED, true));
        }
        if !field.bit_fields.is_empty() && self.validator >= 7 {
            let mut members = Operands::new();
            let mut offset = 0;
            for bits in &field.bit_fields {
                let name = bits.name.clone();
                let component = bits.component as u32;
                let width = u32::from(bits.width);
                members.push(Some(node!(
                    llvm,
                    tag::NAME,
                    name,
                    tag::OFFSET,
                    offset,
                    tag::COMPONENT,
                    component,
                    tag::WIDTH,
                    width
                )));
                offset += width;
            }
            all.extend(list!(llvm, tag::BIT_FIELDS, members));
        }
        llvm.meta_node(all)
    }
}
