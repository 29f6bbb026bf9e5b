//! The instructions of one function.

use std::ops::Range;

use super::{FunctionId, MetadataId, TypeId, Value};

/// The number of a basic block, in order of layout.
pub type Label = u32;

/// An operator's number in bitcode and its name in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator {
    pub code: u8,
    pub name: &'static str,
}

impl Operator {
    pub const BITCAST: Self = Self::new(11, "bitcast");
    /// Comparisons of floats have the lower numbers.
    pub const FIRST_INTEGER_PREDICATE: u8 = 32;

    pub const fn new(code: u8, name: &'static str) -> Self {
        Self { code, name }
    }
}

/// Part of [`Body::operands`] or of [`Body::edges`].
pub type List = Range<u32>;

#[derive(Clone, Debug)]
pub enum Instruction {
    Binary {
        operator: Operator,
        lhs: Value,
        rhs: Value,
        fast: bool,
    },
    Compare {
        predicate: Operator,
        lhs: Value,
        rhs: Value,
        fast: bool,
    },
    Cast {
        operator: Operator,
        value: Value,
    },
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    ExtractValue {
        aggregate: Value,
        index: u32,
    },
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        value: Value,
        index: Value,
    },
    /// `count` is the constant 1.
    Alloca {
        count: Value,
        align: u32,
    },
    /// A `getelementptr`: the base, then the indices.
    Address {
        operands: List,
        in_bounds: bool,
    },
    Load {
        pointer: Value,
        align: u32,
    },
    Store {
        pointer: Value,
        value: Value,
        align: u32,
    },
    AtomicRmw {
        operator: Operator,
        pointer: Value,
        value: Value,
    },
    CompareExchange {
        pointer: Value,
        expected: Value,
        value: Value,
    },
    Call {
        function: FunctionId,
        arguments: List,
    },
    Phi(List),
    Jump(Label),
    Branch {
        condition: Value,
        then: Label,
        otherwise: Label,
    },
    Switch {
        selector: Value,
        default: Label,
        cases: List,
    },
    Return(Option<Value>),
    Unreachable,
}

impl Instruction {
    pub fn ends_block(&self) -> bool {
        use Instruction::*;
        matches!(
            self,
            Jump(_) | Branch { .. } | Switch { .. } | Return(_) | Unreachable
        )
    }
}

/// Metadata on an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    pub instruction: u32,
    pub kind: &'static str,
    pub node: MetadataId,
}

/// Where an instruction came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: MetadataId,
}

/// Only a phi may use a value that comes later in the layout.
#[derive(Default)]
pub struct Body {
    /// Each with the type of its result, if it has one.
    pub instructions: Vec<(Instruction, Option<TypeId>)>,
    /// The type of each [`Value::Local`].
    pub locals: Vec<TypeId>,
    pub operands: Vec<Value>,
    /// The inputs of phis and the cases of switches.
    pub edges: Vec<(Value, Label)>,
    /// In order of instruction.
    pub attachments: Vec<Attachment>,
    /// Empty, or one for each instruction.
    pub locations: Vec<Option<Location>>,
    pub blocks: u32,
}

impl Body {
    /// An empty body, with room for `size` instructions.
    pub fn new(parameters: &[TypeId], size: usize) -> Self {
        let mut locals = Vec::with_capacity(parameters.len() + size);
        locals.extend_from_slice(parameters);
        Self {
            instructions: Vec::with_capacity(size),
            locals,
            operands: Vec::with_capacity(2 * size),
            ..Self::default()
        }
    }

    /// Appends an instruction with a result.
    pub fn define(&mut self, ty: TypeId, instruction: Instruction) -> Value {
        self.instructions.push((instruction, Some(ty)));
        self.locals.push(ty);
        Value::Local(self.locals.len() as u32 - 1)
    }

    /// Appends an instruction without one.
    pub fn push(&mut self, instruction: Instruction) {
        self.blocks += u32::from(instruction.ends_block());
        self.instructions.push((instruction, None));
    }

    /// Attaches `node` to the last instruction.
    pub fn attach(&mut self, kind: &'static str, node: MetadataId) {
        self.attachments.push(Attachment {
            instruction: self.instructions.len() as u32 - 1,
            kind,
            node,
        });
    }

    pub fn new_operands(&mut self, values: &[Value]) -> List {
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(values);
        start..self.operands.len() as u32
    }

    pub fn operands(&self, list: &List) -> &[Value] {
        &self.operands[list.start as usize..list.end as usize]
    }

    pub fn edges(&self, list: &List) -> &[(Value, Label)] {
        &self.edges[list.start as usize..list.end as usize]
    }

    /// Calls `visit` on each value that `instruction` takes, a callee aside.
    #[inline]
    pub fn visit_operands(&self, instruction: &Instruction, mut visit: impl FnMut(Value)) {
        use Instruction::*;
        let mut visit_all = |values: &[Value]| {
            for &value in values {
                visit(value);
            }
        };
        match *instruction {
            Binary { lhs: a, rhs: b, .. }
            | Compare { lhs: a, rhs: b, .. }
            | ExtractElement {
                vector: a,
                index: b,
            }
            | Store {
                pointer: a,
                value: b,
                ..
            }
            | AtomicRmw {
                pointer: a,
                value: b,
                ..
            } => visit_all(&[a, b]),
            Select {
                condition: a,
                then: b,
                otherwise: c,
            }
            | InsertElement {
                vector: a,
                value: b,
                index: c,
            }
            | CompareExchange {
                pointer: a,
                expected: b,
                value: c,
            } => visit_all(&[a, b, c]),
            Cast { value: a, .. }
            | ExtractValue { aggregate: a, .. }
            | Alloca { count: a, .. }
            | Load { pointer: a, .. }
            | Branch { condition: a, .. }
            | Switch { selector: a, .. }
            | Return(Some(a)) => visit_all(&[a]),
            Address {
                operands: ref list, ..
            }
            | Call {
                arguments: ref list,
                ..
            } => visit_all(self.operands(list)),
            Phi(_) | Jump(_) | Return(None) | Unreachable => {}
        }
        if let Phi(edges) | Switch { cases: edges, .. } = instruction {
            for &(value, _) in self.edges(edges) {
                visit_all(&[value]);
            }
        }
    }

    /// The blocks that `instruction` can go to.
    pub fn successors(&self, instruction: &Instruction) -> impl Iterator<Item = Label> {
        let (first, second, cases) = match instruction {
            Instruction::Jump(target) => (Some(*target), None, &[][..]),
            Instruction::Branch {
                then, otherwise, ..
            } => (Some(*then), Some(*otherwise), &[][..]),
            Instruction::Switch { default, cases, .. } => (Some(*default), None, self.edges(cases)),
            _ => (None, None, &[][..]),
        };
        first
            .into_iter()
            .chain(second)
            .chain(cases.iter().map(|case| case.1))
    }
}
