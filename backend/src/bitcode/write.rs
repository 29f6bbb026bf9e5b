//! The binary form, laid out as LLVM 3.7's own writer does it. Drivers and tools with readers of their own have met
//! nothing else: vkd3d, for one, needs the `metadata` type, and a constant address in the function that uses it.

use midend::entity::Entity;

use super::numbering::Numbering;
use super::stream::{Stream, TextRecord};
use super::*;

mod block {
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTES: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const SYMBOLS: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
}

/// The codes of records, each of which has its meaning in one kind of block.
mod code {
    macro_rules! codes {
        ($($name:ident = $code:literal),* $(,)?) => { $(pub const $name: u32 = $code;)* };
    }
    codes!(
        VERSION = 1,
        TRIPLE = 2,
        DATA_LAYOUT = 3,
        VARIABLE = 7,
        FUNCTION = 8
    );
    codes!(ATTRIBUTES = 2, ATTRIBUTE_GROUP = 3, SYMBOL = 1);
    codes!(
        TYPE_COUNT = 1,
        VOID = 2,
        FLOAT = 3,
        DOUBLE = 4,
        INT = 7,
        POINTER = 8,
        HALF = 10,
        ARRAY = 11
    );
    codes!(LABEL = 5, METADATA_TYPE = 16);
    codes!(
        VECTOR = 12,
        LITERAL_STRUCT = 18,
        STRUCT_NAME = 19,
        NAMED_STRUCT = 20,
        FUNCTION_TYPE = 21
    );
    codes!(
        SET_TYPE = 1,
        NULL = 2,
        UNDEF = 3,
        INTEGER = 4,
        REAL = 6,
        AGGREGATE = 7
    );
    codes!(CONSTANT_CAST = 11, CONSTANT_ADDRESS = 20, DATA = 22);
    codes!(
        STRING = 1,
        VALUE = 2,
        NODE = 3,
        NAME = 4,
        DISTINCT_NODE = 5,
        KIND = 6,
        NAMED_NODE = 10
    );
    codes!(
        ATTACHMENT = 11,
        FILE = 16,
        SUBROUTINE_TYPE = 19,
        COMPILE_UNIT = 20,
        SUBPROGRAM = 21,
        BLOCK_FILE = 23
    );
    codes!(
        BLOCK_COUNT = 1,
        BINARY = 2,
        CAST = 3,
        EXTRACT_ELEMENT = 6,
        INSERT_ELEMENT = 7
    );
    codes!(RETURN = 10, BRANCH = 11, SWITCH = 12, UNREACHABLE = 15);
    codes!(
        PHI = 16,
        ALLOCA = 19,
        LOAD = 20,
        EXTRACT_VALUE = 26,
        COMPARE = 28,
        SELECT = 29,
        SAME_LOCATION = 33
    );
    codes!(
        CALL = 34,
        LOCATION = 35,
        ATOMIC_RMW = 38,
        ADDRESS = 43,
        STORE = 44,
        COMPARE_EXCHANGE = 46
    );
}

const FAST_MATH: u32 = 0b11111;
const SEQUENTIALLY_CONSISTENT: u32 = 6;
const ALL_THREADS: u32 = 1;
/// The kinds of attachment that every module lists first, as `LLVMContext` numbers them.
const FIXED_KINDS: [&str; 14] = [
    "dbg",
    "tbaa",
    "prof",
    "fpmath",
    "range",
    "tbaa.struct",
    "invariant.load",
    "alias.scope",
    "noalias",
    "nontemporal",
    "llvm.mem.parallel_loop_access",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
];

/// Encodes `module`. The length is a multiple of four.
pub fn write(module: &Module) -> Vec<u8> {
    let bodies = || {
        module
            .functions
            .values()
            .filter_map(|function| function.body.as_ref())
    };
    let size = 2048 + 8 * bodies().map(|body| body.instructions.len()).sum::<usize>();

    let mut kinds = FIXED_KINDS.to_vec();
    for attachment in bodies().flat_map(|body| &body.attachments) {
        if !kinds[FIXED_KINDS.len()..].contains(&attachment.kind) {
            kinds.push(attachment.kind);
        }
    }

    let mut writer = Writer {
        module,
        out: Stream::new(size),
        numbering: Numbering::of(module),
        kinds,
    };
    writer.out.enter(block::MODULE);
    // Version 1 numbers the operands of instructions backwards from the instruction.
    writer.out.record(code::VERSION, &[1u32]);
    let symbol = writer
        .out
        .abbreviate_text_in_every(block::SYMBOLS, code::SYMBOL);
    writer.attributes();
    writer.types();
    writer.globals();
    writer.constants();
    writer.metadata();
    writer.symbols(symbol);
    for body in bodies() {
        writer.body(body);
    }
    writer.out.end();
    writer.out.finish()
}

struct Writer<'a> {
    module: &'a Module,
    out: Stream,
    numbering: Numbering<'a>,
    kinds: Vec<&'static str>,
}

fn id(entity: impl Entity) -> u32 {
    entity.index() as u32
}

/// Where 0 stands for none.
fn optional(entity: impl Entity) -> u32 {
    id(entity) + 1
}

fn alignment(bytes: u32) -> u32 {
    bytes.ilog2() + 1
}

/// The sign goes in the lowest bit.
fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

impl Writer<'_> {
    #[inline]
    fn number(&self, value: Value) -> u32 {
        self.numbering.number(value)
    }

    fn attributes(&mut self) {
        let sets = &self.module.attribute_sets;
        if sets.is_empty() {
            return;
        }
        self.out.enter(block::ATTRIBUTE_GROUPS);
        let mut fields = Vec::new();
        for (set, group) in sets.iter().zip(1..) {
            const WHOLE_FUNCTION: u32 = u32::MAX;
            fields.clear();
            fields.extend([group, WHOLE_FUNCTION]);
            for attribute in set {
                let text = |text: &'static str| text.bytes().map(u32::from).chain([0]);
                match *attribute {
                    Attribute::Builtin(number, _) => fields.extend([0, number.into()]),
                    Attribute::Text { key, value: "" } => {
                        fields.extend([3].into_iter().chain(text(key)))
                    }
                    Attribute::Text { key, value } => {
                        fields.extend([4].into_iter().chain(text(key)).chain(text(value)))
                    }
                }
            }
            self.out.record(code::ATTRIBUTE_GROUP, &fields);
        }
        self.out.end();
        self.out.enter(block::ATTRIBUTES);
        for group in 1..=sets.len() as u32 {
            self.out.record(code::ATTRIBUTES, &[group]);
        }
        self.out.end();
    }

    fn types(&mut self) {
        let out = &mut self.out;
        out.enter(block::TYPES);
        let struct_name = out.abbreviate_text(code::STRUCT_NAME);
        // Nothing refers to these by number.
        let mut bodies = self
            .module
            .functions
            .values()
            .filter_map(|function| function.body.as_ref());
        let has_branches = bodies.any(|body| body.blocks > 1);
        let unnumbered = &[code::METADATA_TYPE, code::LABEL][..1 + usize::from(has_branches)];
        out.record(
            code::TYPE_COUNT,
            &[(self.module.types.len() + unnumbered.len()) as u32],
        );
        // The leading 0 says that a struct is not packed, or a function not variadic.
        let list = |out: &mut Stream, code, first: Option<TypeId>, rest: &[TypeId]| {
            out.begin(code, 1 + first.iter().len() + rest.len());
            out.field(0u32);
            first.iter().chain(rest).for_each(|&ty| out.field(id(ty)));
        };
        for ty in self.module.types.iter() {
            match ty {
                Type::Void => out.begin(code::VOID, 0),
                Type::Half => out.begin(code::HALF, 0),
                Type::Float => out.begin(code::FLOAT, 0),
                Type::Double => out.begin(code::DOUBLE, 0),
                Type::Int(bits) => out.record(code::INT, &[*bits]),
                Type::Pointer { to, space } => out.record(code::POINTER, &[id(*to), *space]),
                Type::Array { element, len } => out.record(code::ARRAY, &[*len, id(*element)]),
                Type::Vector { element, len } => out.record(code::VECTOR, &[*len, id(*element)]),
                Type::Struct { name, fields } if name.is_empty() => {
                    list(out, code::LITERAL_STRUCT, None, fields)
                }
                Type::Struct { name, fields } => {
                    out.text(struct_name, None, name);
                    list(out, code::NAMED_STRUCT, None, fields);
                }
                Type::Function { result, parameters } => {
                    list(out, code::FUNCTION_TYPE, Some(*result), parameters)
                }
            }
        }
        for &code in unnumbered {
            out.begin(code, 0);
        }
        out.end();
    }

    fn globals(&mut self) {
        let module = self.module;
        self.out.record(code::TRIPLE, module.triple.as_bytes());
        self.out
            .record(code::DATA_LAYOUT, module.data_layout.as_bytes());
        for variable in module.variables.values() {
            const EXPLICIT_TYPE: u32 = 2;
            let (ty, space) = module.pointee(variable.ty);
            let flags = u32::from(variable.constant) | EXPLICIT_TYPE | space << 2;
            let initializer = variable
                .initializer
                .map_or(0, |value| self.number(value) + 1);
            let linkage = variable.linkage as u32;
            let fields = [
                id(ty),
                flags,
                initializer,
                linkage,
                alignment(variable.align),
                0,
                0,
                0,
                1,
                0,
                0,
                0,
            ];
            // Only the long form of the record has the field for `unnamed_addr`.
            self.out.record(
                code::VARIABLE,
                &fields[..if variable.has_unnamed_address() {
                    12
                } else {
                    6
                }],
            );
        }
        for function in module.functions.values() {
            let attributes = function.attributes.map_or(0, |set| set as u32 + 1);
            let mut fields = [0; 15];
            let known = [
                id(function.ty),
                0,
                function.body.is_none().into(),
                function.linkage as u32,
                attributes,
            ];
            fields[..known.len()].copy_from_slice(&known);
            self.out.record(code::FUNCTION, &fields);
        }
    }

    /// Writes the constants that were numbered last: the module's, or a function's.
    fn constants(&mut self) {
        let module = self.module;
        if self.numbering.latest().is_empty() {
            return;
        }
        self.out.enter(block::CONSTANTS);
        let mut current = None;
        for (ty, constant) in self
            .numbering
            .latest()
            .iter()
            .map(|&id| &module.constants[id])
        {
            if current.replace(*ty) != Some(*ty) {
                self.out.record(code::SET_TYPE, &[id(*ty)]);
            }
            let type_of = |value| module.type_of(value, &[]);
            match constant {
                Constant::Undef => self.out.begin(code::UNDEF, 0),
                Constant::Number(0) => self.out.begin(code::NULL, 0),
                Constant::Number(bits) => match module.types[*ty] {
                    Type::Int(width) => self
                        .out
                        .record(code::INTEGER, &[signed(sign_extend(*bits, width))]),
                    _ => self.out.record(code::REAL, &[*bits]),
                },
                Constant::Data(numbers) if numbers.iter().all(|&bits| bits == 0) => {
                    self.out.begin(code::NULL, 0)
                }
                Constant::Data(numbers) => self.out.record(code::DATA, numbers),
                Constant::Aggregate(members)
                    if members
                        .iter()
                        .all(|&member| module.as_number(member) == Some(0)) =>
                {
                    self.out.begin(code::NULL, 0)
                }
                Constant::Aggregate(members) => {
                    self.out.begin(code::AGGREGATE, members.len());
                    members
                        .iter()
                        .for_each(|&member| self.out.field(self.numbering.number(member)));
                }
                Constant::Bitcast(value) => {
                    let fields = [
                        Operator::BITCAST.code.into(),
                        id(type_of(*value)),
                        self.numbering.number(*value),
                    ];
                    self.out.record(code::CONSTANT_CAST, &fields);
                }
                Constant::Address(operands) => {
                    self.out
                        .begin(code::CONSTANT_ADDRESS, 1 + 2 * operands.len());
                    self.out.field(id(module.pointee(type_of(operands[0])).0));
                    for &operand in operands {
                        self.out.field(id(type_of(operand)));
                        self.out.field(self.numbering.number(operand));
                    }
                }
            }
        }
        self.out.end();
    }

    fn metadata(&mut self) {
        self.out.enter(block::METADATA);
        let string = self.out.abbreviate_text(code::STRING);
        let node = |out: &mut Stream, code, first: Option<MetadataId>, rest: &Operands| {
            out.begin(code, first.iter().len() + rest.len());
            first
                .into_iter()
                .for_each(|first| out.field(optional(first)));
            rest.iter()
                .for_each(|operand| out.field(operand.map_or(0, optional)));
        };
        for metadata in self.module.metadata.iter() {
            match *metadata {
                Metadata::String(ref text) => self.out.text(string, None, text),
                Metadata::Value(value) => {
                    self.out.record(
                        code::VALUE,
                        &[id(self.module.type_of(value, &[])), self.number(value)],
                    );
                }
                Metadata::Node(ref operands) => node(&mut self.out, code::NODE, None, operands),
                Metadata::SelfReferential(this, ref rest) => {
                    node(&mut self.out, code::DISTINCT_NODE, Some(this), rest)
                }
                // Each of the rest starts by saying whether it is distinct.
                Metadata::File { name, directory } => self
                    .out
                    .record(code::FILE, &[0, optional(name), optional(directory)]),
                Metadata::SubroutineType { types } => self
                    .out
                    .record(code::SUBROUTINE_TYPE, &[0, 0, optional(types)]),
                Metadata::LexicalBlockFile { scope, file } => {
                    self.out
                        .record(code::BLOCK_FILE, &[0, optional(scope), optional(file), 0]);
                }
                Metadata::Subprogram {
                    name,
                    file,
                    line,
                    ty,
                    function,
                } => {
                    let [name, file, ty, function] = [name, file, ty, function].map(optional);
                    let fields = [
                        0, file, name, 0, file, line, ty, 0, 1, line, 0, 0, 0, 0, 0, function, 0,
                        0, 0,
                    ];
                    self.out.record(code::SUBPROGRAM, &fields);
                }
                Metadata::CompileUnit {
                    file,
                    producer,
                    subprograms,
                } => {
                    const C_PLUS_PLUS: u32 = 4;
                    let [file, producer, subprograms] = [file, producer, subprograms].map(optional);
                    let fields = [
                        1,
                        C_PLUS_PLUS,
                        file,
                        producer,
                        0,
                        0,
                        0,
                        0,
                        1,
                        0,
                        0,
                        subprograms,
                        0,
                        0,
                        0,
                    ];
                    self.out.record(code::COMPILE_UNIT, &fields);
                }
            }
        }
        let node_name = self.out.abbreviate_text(code::NAME);
        for (name, nodes) in &self.module.named_metadata {
            self.out.text(node_name, None, name);
            self.out.begin(code::NAMED_NODE, nodes.len());
            nodes.iter().for_each(|&node| self.out.field(id(node)));
        }
        self.out.end();

        self.out.enter(block::METADATA);
        let kind_name = self.out.abbreviate_numbered_text(code::KIND);
        for (kind, number) in self.kinds.iter().zip(0..) {
            self.out.text(kind_name, Some(number), kind);
        }
        self.out.end();
    }

    fn symbols(&mut self, symbol: TextRecord) {
        self.out.enter(block::SYMBOLS);
        let variables = self
            .module
            .variables
            .values()
            .map(|variable| &variable.name);
        let functions = self
            .module
            .functions
            .values()
            .map(|function| &function.name);
        for (name, number) in variables.chain(functions).zip(0..) {
            self.out.text(symbol, Some(number), name);
        }
        self.out.end();
    }

    fn body(&mut self, body: &Body) {
        self.out.enter(block::FUNCTION);
        self.out.record(code::BLOCK_COUNT, &[body.blocks]);
        let results = body
            .instructions
            .iter()
            .filter(|instruction| instruction.1.is_some())
            .count();
        self.numbering.enter(body, body.locals.len() - results);
        self.constants();
        let mut next = self.numbering.first_result();
        let mut last_location = None;
        for (index, (instruction, result)) in body.instructions.iter().enumerate() {
            self.instruction(body, instruction, result.unwrap_or(self.module.void), next);
            next += u32::from(result.is_some());
            match body.locations.get(index) {
                Some(&Some(at)) if last_location.replace(at) == Some(at) => {
                    self.out.begin(code::SAME_LOCATION, 0)
                }
                Some(&Some(at)) => self
                    .out
                    .record(code::LOCATION, &[at.line, at.column, optional(at.scope), 0]),
                _ => {}
            }
        }
        if !body.attachments.is_empty() {
            self.out.enter(block::ATTACHMENTS);
            for group in body
                .attachments
                .chunk_by(|a, b| a.instruction == b.instruction)
            {
                self.out.begin(code::ATTACHMENT, 1 + 2 * group.len());
                self.out.field(group[0].instruction);
                for attachment in group {
                    let kind = self
                        .kinds
                        .iter()
                        .take_while(|&&kind| kind != attachment.kind)
                        .count();
                    self.out.field(kind as u32);
                    self.out.field(id(attachment.node));
                }
            }
            self.out.end();
        }
        self.out.end();
    }

    /// `next` is the number that the instruction's result gets.
    fn instruction(&mut self, body: &Body, instruction: &Instruction, result: TypeId, next: u32) {
        let module = self.module;
        let type_of = |value| module.type_of(value, &body.locals);
        macro_rules! back {
            ($value:expr) => {
                next.checked_sub(self.number($value))
                    .expect("operands come before their users")
            };
        }
        match *instruction {
            Instruction::Binary {
                operator,
                lhs,
                rhs,
                fast,
            }
            | Instruction::Compare {
                predicate: operator,
                lhs,
                rhs,
                fast,
            } => {
                let code = if matches!(instruction, Instruction::Binary { .. }) {
                    code::BINARY
                } else {
                    code::COMPARE
                };
                let fields = [back!(lhs), back!(rhs), operator.code.into(), FAST_MATH];
                self.out.record(code, &fields[..3 + usize::from(fast)]);
            }
            Instruction::Cast { operator, value } => self.out.record(
                code::CAST,
                &[back!(value), id(result), operator.code.into()],
            ),
            Instruction::Select {
                condition,
                then,
                otherwise,
            } => {
                self.out.record(
                    code::SELECT,
                    &[back!(then), back!(otherwise), back!(condition)],
                );
            }
            Instruction::ExtractValue { aggregate, index } => self
                .out
                .record(code::EXTRACT_VALUE, &[back!(aggregate), index]),
            Instruction::ExtractElement { vector, index } => self
                .out
                .record(code::EXTRACT_ELEMENT, &[back!(vector), back!(index)]),
            Instruction::InsertElement {
                vector,
                value,
                index,
            } => {
                self.out.record(
                    code::INSERT_ELEMENT,
                    &[back!(vector), back!(value), back!(index)],
                );
            }
            Instruction::Alloca { count, align } => {
                const EXPLICIT_TYPE: u32 = 64;
                let ty = id(module.pointee(result).0);
                self.out.record(
                    code::ALLOCA,
                    &[
                        ty,
                        id(module.i32),
                        self.number(count),
                        alignment(align) | EXPLICIT_TYPE,
                    ],
                );
            }
            Instruction::Address {
                ref operands,
                in_bounds,
            } => {
                let operands = body.operands(operands);
                self.out.begin(code::ADDRESS, 2 + operands.len());
                self.out.field(in_bounds);
                self.out.field(id(module.pointee(type_of(operands[0])).0));
                operands
                    .iter()
                    .for_each(|&operand| self.out.field(back!(operand)));
            }
            Instruction::Load { pointer, align } => self.out.record(
                code::LOAD,
                &[back!(pointer), id(result), alignment(align), 0],
            ),
            Instruction::Store {
                pointer,
                value,
                align,
            } => {
                self.out.record(
                    code::STORE,
                    &[back!(pointer), back!(value), alignment(align), 0],
                );
            }
            Instruction::AtomicRmw {
                operator,
                pointer,
                value,
            } => {
                let fields = [
                    back!(pointer),
                    back!(value),
                    operator.code.into(),
                    0,
                    SEQUENTIALLY_CONSISTENT,
                    ALL_THREADS,
                ];
                self.out.record(code::ATOMIC_RMW, &fields);
            }
            Instruction::CompareExchange {
                pointer,
                expected,
                value,
            } => {
                let order = SEQUENTIALLY_CONSISTENT;
                let fields = [
                    back!(pointer),
                    back!(expected),
                    back!(value),
                    0,
                    order,
                    ALL_THREADS,
                    order,
                    0,
                ];
                self.out.record(code::COMPARE_EXCHANGE, &fields);
            }
            Instruction::Call {
                function,
                ref arguments,
            } => {
                const EXPLICIT_TYPE: u32 = 1 << 15;
                self.out.begin(code::CALL, 4 + arguments.len());
                for field in [
                    0,
                    EXPLICIT_TYPE,
                    id(module.functions[function].ty),
                    back!(Value::Function(function)),
                ] {
                    self.out.field(field);
                }
                body.operands(arguments)
                    .iter()
                    .for_each(|&argument| self.out.field(back!(argument)));
            }
            Instruction::Phi(ref inputs) => {
                self.out.begin(code::PHI, 1 + 2 * inputs.len());
                self.out.field(id(result));
                for &(value, label) in body.edges(inputs) {
                    self.out
                        .field(signed(i64::from(next) - i64::from(self.number(value))));
                    self.out.field(label);
                }
            }
            Instruction::Jump(target) => self.out.record(code::BRANCH, &[target]),
            Instruction::Branch {
                condition,
                then,
                otherwise,
            } => self
                .out
                .record(code::BRANCH, &[then, otherwise, back!(condition)]),
            Instruction::Switch {
                selector,
                default,
                ref cases,
            } => {
                self.out.begin(code::SWITCH, 3 + 2 * cases.len());
                for field in [id(type_of(selector)), back!(selector), default] {
                    self.out.field(field);
                }
                for &(value, label) in body.edges(cases) {
                    self.out.field(self.number(value));
                    self.out.field(label);
                }
            }
            Instruction::Return(Some(value)) => self.out.record(code::RETURN, &[back!(value)]),
            Instruction::Return(None) => self.out.begin(code::RETURN, 0),
            Instruction::Unreachable => self.out.begin(code::UNREACHABLE, 0),
        }
    }
}

pub(super) fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}
