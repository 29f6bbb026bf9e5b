//! The instructions of one function.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Convention, FunctionId, MetadataId, Operator, Order, Promises, TypeId, Value};

/// The number of a basic block, in order of layout.
pub type Label = u32;

/// Part of [`Body::operands`], [`Body::edges`] or [`Body::indices`].
pub type List = Range<u32>;

/// What a call says besides its callee and arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallStyle {
    /// An index into the module's attribute sets.
    pub attributes: Option<u32>,
    pub convention: Convention,
    pub tail: bool,
}

impl CallStyle {
    pub const PLAIN: Self = Self {
        attributes: None,
        convention: Convention::C,
        tail: false,
    };

    pub fn attribute_set(self) -> Option<usize> {
        self.attributes.map(|set| set as usize)
    }
}

/// An `align` of 0 means that none is given.
#[derive(Clone, Debug)]
pub enum Instruction {
    Binary {
        operator: Operator,
        lhs: Value,
        rhs: Value,
        promises: Promises,
    },
    Compare {
        predicate: Operator,
        lhs: Value,
        rhs: Value,
        promises: Promises,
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
        /// The indices into that member.
        deeper: List,
    },
    InsertValue {
        aggregate: Value,
        value: Value,
        index: u32,
        deeper: List,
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
    Shuffle {
        first: Value,
        second: Value,
        mask: Value,
    },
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
        volatile: bool,
    },
    Store {
        pointer: Value,
        value: Value,
        align: u32,
        volatile: bool,
    },
    AtomicRmw {
        operator: Operator,
        pointer: Value,
        value: Value,
        order: Order,
    },
    CompareExchange {
        pointer: Value,
        expected: Value,
        value: Value,
        order: Order,
        failure_order: Order,
    },
    Call {
        function: FunctionId,
        arguments: List,
        style: CallStyle,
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

/// Metadata on an instruction or a function.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// `None` for the function itself.
    pub instruction: Option<u32>,
    pub kind: Cow<'static, str>,
    pub node: MetadataId,
}

/// Where an instruction came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: MetadataId,
    pub inlined_at: Option<MetadataId>,
}

/// By the index of a local, or by a label.
pub type Names = FxHashMap<u32, String>;

#[derive(Default)]
pub struct Body {
    /// Each with the type of its result, if it has one.
    pub instructions: Vec<(Instruction, Option<TypeId>)>,
    /// The type of each [`Value::Local`].
    pub locals: Vec<TypeId>,
    pub operands: Vec<Value>,
    /// The inputs of phis and the cases of switches.
    pub edges: Vec<(Value, Label)>,
    pub indices: Vec<u32>,
    /// In order of instruction.
    pub attachments: Vec<Attachment>,
    /// Empty, or one for each instruction.
    pub locations: Vec<Option<Location>>,
    pub blocks: u32,
    /// Only a module that was read has these.
    pub local_names: Names,
    pub block_names: Names,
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
            instruction: Some(self.instructions.len() as u32 - 1),
            kind: kind.into(),
            node,
        });
    }

    /// Those of the instruction at an index, or of the function.
    pub fn attachments_of(&self, instruction: Option<u32>) -> &[Attachment] {
        let all = &self.attachments;
        let start = all.partition_point(|attachment| attachment.instruction < instruction);
        let end = all.partition_point(|attachment| attachment.instruction <= instruction);
        &all[start..end]
    }

    pub fn location(&self, instruction: u32) -> Option<Location> {
        self.locations.get(instruction as usize).copied().flatten()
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

    pub fn indices(&self, list: &List) -> &[u32] {
        &self.indices[list.start as usize..list.end as usize]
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
            | InsertValue {
                aggregate: a,
                value: b,
                ..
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
            | Shuffle {
                first: a,
                second: b,
                mask: c,
            }
            | CompareExchange {
                pointer: a,
                expected: b,
                value: c,
                ..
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
