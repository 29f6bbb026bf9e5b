//! The order in which the text lists what it names or numbers: that of first use. Tools that read
//! DXC's listings see the same numbers in ours.

use indexmap::IndexSet;
use midend::entity::Entity;
use rustc_hash::FxBuildHasher;

use crate::bitcode::*;

type Set<T> = IndexSet<T, FxBuildHasher>;

/// What has a number after a `!`. Strings and values are written in place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Metadata(MetadataId),
    Location(Location),
}

impl Node {
    pub fn of(module: &Module, id: MetadataId) -> Option<Node> {
        match module.metadata[id] {
            Metadata::String(_) | Metadata::Value(_) | Metadata::Local(_) => None,
            Metadata::Location {
                location,
                distinct: false,
            } => Some(Node::Location(location)),
            Metadata::Node(_)
            | Metadata::Distinct(_)
            | Metadata::Location { .. }
            | Metadata::Expression(_)
            | Metadata::Debug(_) => Some(Node::Metadata(id)),
        }
    }

    fn operands(self, module: &Module) -> Vec<MetadataId> {
        let scopes = |at: Location| std::iter::once(at.scope).chain(at.inlined_at).collect();
        match self {
            Node::Location(location) => scopes(location),
            Node::Metadata(id) => match &module.metadata[id] {
                Metadata::Node(operands) | Metadata::Distinct(operands) => {
                    operands.iter().flatten().copied().collect()
                }
                Metadata::Location { location, .. } => scopes(*location),
                Metadata::Debug(node) => node.operands(),
                Metadata::String(_)
                | Metadata::Value(_)
                | Metadata::Local(_)
                | Metadata::Expression(_) => Vec::new(),
            },
        }
    }
}

#[derive(Default)]
pub struct Order {
    pub structs: Vec<TypeId>,
    pub comdats: Set<usize>,
    pub unnamed: Set<Value>,
    /// Those about whole functions.
    pub attribute_groups: Set<usize>,
    pub nodes: Set<Node>,
}

impl Order {
    pub fn of(module: &Module) -> Self {
        let mut order = Self {
            structs: StructFinder::run(module),
            ..Self::default()
        };
        for &node in module.named_metadata.iter().flat_map(|named| &named.1) {
            order.number(module, Node::of(module, node));
        }
        let variables = module.variables.iter();
        let unnamed = variables.filter(|(_, variable)| variable.name.is_empty());
        order
            .unnamed
            .extend(unnamed.map(|(id, _)| Value::Variable(id)));
        for (id, function) in module.functions.iter() {
            order.comdats.extend(function.placement.comdat);
            order.note_attributes(module, function.attributes);
            if function.name.is_empty() {
                order.unnamed.insert(Value::Function(id));
            }
        }
        for variable in module.variables.values() {
            order.comdats.extend(variable.placement.comdat);
        }
        for body in module.bodies() {
            order.body(module, body);
        }
        order
    }

    fn note_attributes(&mut self, module: &Module, set: Option<usize>) {
        self.attribute_groups
            .extend(module.attribute_group(set, Subject::Function));
    }

    fn body(&mut self, module: &Module, body: &Body) {
        for attachment in body.attachments_of(None) {
            self.number(module, Node::of(module, attachment.node));
        }
        for ((instruction, _), index) in body.instructions.iter().zip(0..) {
            if let Instruction::Call {
                arguments, style, ..
            } = instruction
            {
                self.note_attributes(module, style.attribute_set());
                for &argument in body.operands(arguments) {
                    if let Value::Metadata(id) = argument {
                        self.number(module, Node::of(module, id));
                    }
                }
            }
            self.number(module, body.location(index).map(Node::Location));
            for attachment in body.attachments_of(Some(index)) {
                self.number(module, Node::of(module, attachment.node));
            }
        }
    }

    /// Numbers `root` and then its operands, depth first.
    fn number(&mut self, module: &Module, root: Option<Node>) {
        let mut stack = Vec::from_iter(root);
        while let Some(node) = stack.pop() {
            if self.nodes.insert(node) {
                let operands = node.operands(module).into_iter().rev();
                stack.extend(operands.filter_map(|id| Node::of(module, id)));
            }
        }
    }
}

/// Finds the named structs that are used.
struct StructFinder<'a> {
    module: &'a Module,
    structs: Vec<TypeId>,
    seen_types: Vec<bool>,
    seen_constants: Vec<bool>,
    seen_metadata: Vec<bool>,
}

impl<'a> StructFinder<'a> {
    fn run(module: &'a Module) -> Vec<TypeId> {
        let mut finder = Self {
            module,
            structs: Vec::new(),
            seen_types: vec![false; module.types.len()],
            seen_constants: vec![false; module.constants.len()],
            seen_metadata: vec![false; module.metadata.len()],
        };
        for variable in module.variables.values() {
            finder.ty(variable.ty);
            if let Some(value) = variable.initializer {
                finder.value(value);
            }
        }
        for function in module.functions.values() {
            finder.ty(function.pointer);
            if let Some(body) = &function.body {
                finder.body(body);
            }
        }
        for &node in module.named_metadata.iter().flat_map(|named| &named.1) {
            finder.metadata(node);
        }
        finder.structs
    }

    fn body(&mut self, body: &Body) {
        for ((instruction, result), index) in body.instructions.iter().zip(0..) {
            if let Some(ty) = *result {
                self.ty(ty);
            }
            body.visit_operands(instruction, |operand| self.value(operand));
            for attachment in body.attachments_of(Some(index)) {
                self.metadata(attachment.node);
            }
        }
    }

    fn ty(&mut self, root: TypeId) {
        let mut is_new = |ty: &TypeId| !std::mem::replace(&mut self.seen_types[ty.index()], true);
        let mut stack = Vec::from_iter(Some(root).filter(&mut is_new));
        while let Some(id) = stack.pop() {
            let ty = &self.module.types[id];
            if let Type::Struct { name, .. } | Type::Opaque { name } = ty
                && !name.is_empty()
            {
                self.structs.push(id);
            }
            stack.extend(ty.parts().rev().filter(&mut is_new));
        }
    }

    fn value(&mut self, value: Value) {
        match value {
            Value::Metadata(id) => self.metadata(id),
            Value::Constant(id) if !self.seen_constants[id.index()] => {
                self.seen_constants[id.index()] = true;
                let (ty, constant) = &self.module.constants[id];
                self.ty(*ty);
                for &operand in constant.operands() {
                    self.value(operand);
                }
            }
            Value::Constant(_) | Value::Variable(_) | Value::Function(_) | Value::Local(_) => {}
        }
    }

    fn metadata(&mut self, root: MetadataId) {
        let mut stack = vec![root];
        while let Some(id) = stack.pop() {
            if std::mem::replace(&mut self.seen_metadata[id.index()], true) {
                continue;
            }
            match self.module.metadata[id] {
                Metadata::Value(value) | Metadata::Local(value) => self.value(value),
                _ => stack.extend(Node::Metadata(id).operands(self.module).into_iter().rev()),
            }
        }
    }
}
