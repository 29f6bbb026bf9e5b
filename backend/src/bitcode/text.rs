//! The text form, as LLVM 3.7 reads it.

use std::fmt::{self, Display, Write};

use indexmap::IndexSet;
use midend::entity::Entity;
use rustc_hash::FxBuildHasher;

use super::write::sign_extend;
use super::*;

/// Says something about a call, given its callee and arguments.
pub type Commentator<'a> = &'a dyn Fn(FunctionId, &[Value]) -> Option<&'static str>;

/// Appends the text of `module` to `out`.
pub fn print(module: &Module, commentator: Commentator, out: &mut String) -> fmt::Result {
    let mut printer = Printer {
        module,
        commentator,
        nodes: IndexSet::default(),
        locals: &[],
        slots: Vec::new(),
    };
    printer.number_nodes();
    printer.module(out)
}

/// What has a number in the text. Strings and values are written in place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Metadata(MetadataId),
    Location(Location),
}

struct Printer<'a> {
    module: &'a Module,
    commentator: Commentator<'a>,
    nodes: IndexSet<Node, FxBuildHasher>,
    /// The type and the printed number of each local of the current function.
    locals: &'a [TypeId],
    slots: Vec<u32>,
}

fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for byte in text.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

fn name(sigil: char, text: &str) -> impl Display {
    let plain = !text.starts_with(|c: char| c.is_ascii_digit())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    fmt::from_fn(move |f| {
        if plain {
            write!(f, "{sigil}{text}")
        } else {
            write!(f, "{sigil}{}", quoted(text))
        }
    })
}

fn commas<I: Iterator<Item: Display> + Clone>(items: I) -> impl Display {
    fmt::from_fn(move |f| {
        let mut separators = std::iter::once("").chain(std::iter::repeat(", "));
        items
            .clone()
            .try_for_each(|item| write!(f, "{}{item}", separators.next().unwrap_or_default()))
    })
}

/// Decimal where seven digits are exact, else the bits of the equal double.
fn real(f: &mut fmt::Formatter, value: f64) -> fmt::Result {
    let short = format!("{value:.6e}");
    match short.split_once('e') {
        Some((digits, exponent)) if short.parse() == Ok(value) => {
            write!(
                f,
                "{digits}e{:+03}",
                exponent.parse::<i32>().map_err(|_| fmt::Error)?
            )
        }
        _ => write!(f, "0x{:016X}", value.to_bits()),
    }
}

/// Widens without quieting a signalling NaN.
fn widen(bits: u32) -> f64 {
    match f32::from_bits(bits) {
        value if value.is_nan() => {
            f64::from_bits(u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits << 9) << 20)
        }
        value => value.into(),
    }
}

impl<'a> Printer<'a> {
    fn number_nodes(&mut self) {
        let module = self.module;
        module
            .named_metadata
            .iter()
            .flat_map(|named| &named.1)
            .for_each(|&node| self.number(node));
        for body in module
            .functions
            .values()
            .filter_map(|function| function.body.as_ref())
        {
            body.attachments
                .iter()
                .for_each(|attachment| self.number(attachment.node));
            for &location in body.locations.iter().flatten() {
                self.nodes.insert(Node::Location(location));
                self.number(location.scope);
            }
        }
    }

    fn number(&mut self, id: MetadataId) {
        let metadata = &self.module.metadata[id];
        if matches!(metadata, Metadata::String(_) | Metadata::Value(_))
            || !self.nodes.insert(Node::Metadata(id))
        {
            return;
        }
        let operands: Vec<_> = match *metadata {
            Metadata::Node(ref operands) | Metadata::SelfReferential(_, ref operands) => {
                operands.iter().flatten().copied().collect()
            }
            Metadata::SubroutineType { types } => vec![types],
            Metadata::Subprogram { file, ty, .. } => vec![file, ty],
            Metadata::LexicalBlockFile { scope, file } => vec![scope, file],
            Metadata::CompileUnit {
                file, subprograms, ..
            } => vec![file, subprograms],
            Metadata::String(_) | Metadata::Value(_) | Metadata::File { .. } => Vec::new(),
        };
        operands
            .into_iter()
            .for_each(|operand| self.number(operand));
    }

    fn module(&mut self, out: &mut String) -> fmt::Result {
        let module = self.module;
        writeln!(
            out,
            "target datalayout = \"{}\"\ntarget triple = \"{}\"\n",
            module.data_layout, module.triple
        )?;
        for ty in module.types.iter() {
            if let Type::Struct { name: text, fields } = ty
                && !text.is_empty()
            {
                writeln!(
                    out,
                    "{} = type {{ {} }}",
                    name('%', text),
                    self.types(fields)
                )?;
            }
        }
        if !module.variables.is_empty() {
            out.push('\n');
        }
        module
            .variables
            .values()
            .try_for_each(|variable| self.variable(variable, out))?;
        module
            .functions
            .ids()
            .try_for_each(|function| self.function(function, out))?;
        out.push('\n');
        for (number, set) in module.attribute_sets.iter().enumerate() {
            write!(out, "attributes #{number} = {{")?;
            for attribute in set {
                match attribute {
                    Attribute::Builtin(_, name) => write!(out, " {name}")?,
                    Attribute::Text { key, value: "" } => write!(out, " \"{key}\"")?,
                    Attribute::Text { key, value } => write!(out, " \"{key}\"=\"{value}\"")?,
                }
            }
            out.push_str(" }\n");
        }
        out.push('\n');
        for (name, nodes) in &module.named_metadata {
            writeln!(
                out,
                "!{name} = !{{{}}}",
                commas(nodes.iter().map(|&node| self.operand(Some(node))))
            )?;
        }
        out.push('\n');
        self.nodes
            .iter()
            .enumerate()
            .try_for_each(|(number, &node)| writeln!(out, "!{number} = {}", self.node(node)))
    }

    fn variable(&self, variable: &Variable, out: &mut String) -> fmt::Result {
        let (ty, space) = self.module.pointee(variable.ty);
        write!(out, "{} = ", name('@', &variable.name))?;
        match (variable.linkage, variable.initializer) {
            (Linkage::Internal, _) => out.push_str("internal "),
            (Linkage::External, None) => out.push_str("external "),
            (Linkage::External, Some(_)) => {}
        }
        if variable.has_unnamed_address() {
            out.push_str("unnamed_addr ");
        }
        if space != 0 {
            write!(out, "addrspace({space}) ")?;
        }
        write!(
            out,
            "{} {}",
            if variable.constant {
                "constant"
            } else {
                "global"
            },
            self.ty(ty)
        )?;
        if let Some(value) = variable.initializer {
            write!(out, " {}", self.value(value))?;
        }
        writeln!(out, ", align {}", variable.align)
    }

    fn function(&mut self, id: FunctionId, out: &mut String) -> fmt::Result {
        let function = &self.module.functions[id];
        let (result, parameters) = self.module.signature(id);
        let keyword = match (&function.body, function.linkage) {
            (None, _) => "declare",
            (Some(_), Linkage::External) => "define",
            (Some(_), Linkage::Internal) => "define internal",
        };
        write!(
            out,
            "\n{keyword} {} {}({})",
            self.ty(result),
            name('@', &function.name),
            self.types(parameters)
        )?;
        if let Some(set) = function.attributes {
            write!(out, " #{set}")?;
        }
        match &function.body {
            Some(body) => self.body(body, parameters.len() as u32, out),
            None => writeln!(out),
        }
    }

    fn body(&mut self, body: &'a Body, parameters: u32, out: &mut String) -> fmt::Result {
        // Parameters, blocks and results share one sequence of numbers.
        self.locals = &body.locals;
        self.slots = (0..parameters).collect();
        let mut labels = vec![parameters];
        let mut predecessors = vec![Vec::new(); body.blocks as usize];
        for (instruction, result) in &body.instructions {
            let next = (self.slots.len() + labels.len()) as u32;
            if result.is_some() {
                self.slots.push(next);
            } else if instruction.ends_block() {
                body.successors(instruction)
                    .for_each(|to| predecessors[to as usize].push(labels[labels.len() - 1]));
                labels.push(next);
            }
        }

        out.push_str(" {\n");
        let mut results = self.slots[parameters as usize..].iter();
        let mut attachments = body.attachments.iter().peekable();
        let mut later_blocks = labels.iter().zip(&predecessors).skip(1);
        for (index, (instruction, result)) in body.instructions.iter().enumerate() {
            out.push_str("  ");
            if let Some(slot) = result.and_then(|_| results.next()) {
                write!(out, "%{slot} = ")?;
            }
            self.instruction(
                body,
                &labels,
                instruction,
                result.unwrap_or(self.module.void),
                out,
            )?;
            let location = body.locations.get(index).copied().flatten();
            if let Some(number) =
                location.and_then(|at| self.nodes.get_index_of(&Node::Location(at)))
            {
                write!(out, ", !dbg !{number}")?;
            }
            while let Some(attachment) =
                attachments.next_if(|attachment| attachment.instruction as usize == index)
            {
                write!(
                    out,
                    ", !{} {}",
                    attachment.kind,
                    self.operand(Some(attachment.node))
                )?;
            }
            if let Some(Location { line, column, .. }) = location {
                write!(out, " ; line:{line} col:{column}")?;
            }
            if let Instruction::Call {
                function,
                arguments,
            } = instruction
                && let Some(comment) = (self.commentator)(*function, body.operands(arguments))
            {
                write!(out, "  ; {comment}")?;
            }
            out.push('\n');
            if instruction.ends_block()
                && let Some((label, from)) = later_blocks.next()
            {
                writeln!(
                    out,
                    "\n; <label>:{label:<40}; preds = {}",
                    commas(from.iter().map(|from| format!("%{from}")))
                )?;
            }
        }
        writeln!(out, "}}")
    }

    fn instruction(
        &self,
        body: &Body,
        labels: &[u32],
        instruction: &Instruction,
        result: TypeId,
        out: &mut String,
    ) -> fmt::Result {
        let label = |label: Label| labels[label as usize];
        let flags = |fast| if fast { " fast" } else { "" };
        let typed = |value| self.typed(value);
        match *instruction {
            Instruction::Binary {
                operator,
                lhs,
                rhs,
                fast,
            } => {
                write!(
                    out,
                    "{}{} {}, {}",
                    operator.name,
                    flags(fast),
                    typed(lhs),
                    self.value(rhs)
                )
            }
            Instruction::Compare {
                predicate,
                lhs,
                rhs,
                fast,
            } => {
                let keyword = if predicate.code < Operator::FIRST_INTEGER_PREDICATE {
                    "fcmp"
                } else {
                    "icmp"
                };
                write!(
                    out,
                    "{keyword}{} {} {}, {}",
                    flags(fast),
                    predicate.name,
                    typed(lhs),
                    self.value(rhs)
                )
            }
            Instruction::Cast { operator, value } => {
                write!(
                    out,
                    "{} {} to {}",
                    operator.name,
                    typed(value),
                    self.ty(result)
                )
            }
            Instruction::Select {
                condition,
                then,
                otherwise,
            } => {
                write!(out, "select {}", self.values(&[condition, then, otherwise]))
            }
            Instruction::ExtractValue { aggregate, index } => {
                write!(out, "extractvalue {}, {index}", typed(aggregate))
            }
            Instruction::ExtractElement { vector, index } => {
                write!(out, "extractelement {}", self.values(&[vector, index]))
            }
            Instruction::InsertElement {
                vector,
                value,
                index,
            } => {
                write!(
                    out,
                    "insertelement {}",
                    self.values(&[vector, value, index])
                )
            }
            Instruction::Alloca { align, .. } => {
                write!(
                    out,
                    "alloca {}, align {align}",
                    self.ty(self.module.pointee(result).0)
                )
            }
            Instruction::Address {
                ref operands,
                in_bounds,
            } => {
                let promise = if in_bounds { " inbounds" } else { "" };
                write!(
                    out,
                    "getelementptr{promise} {}",
                    self.address(body.operands(operands))
                )
            }
            Instruction::Load { pointer, align } => {
                write!(
                    out,
                    "load {}, {}, align {align}",
                    self.ty(result),
                    typed(pointer)
                )
            }
            Instruction::Store {
                pointer,
                value,
                align,
            } => {
                write!(
                    out,
                    "store {}, align {align}",
                    self.values(&[value, pointer])
                )
            }
            Instruction::AtomicRmw {
                operator,
                pointer,
                value,
            } => {
                write!(
                    out,
                    "atomicrmw {} {} seq_cst",
                    operator.name,
                    self.values(&[pointer, value])
                )
            }
            Instruction::CompareExchange {
                pointer,
                expected,
                value,
            } => {
                write!(
                    out,
                    "cmpxchg {} seq_cst seq_cst",
                    self.values(&[pointer, expected, value])
                )
            }
            Instruction::Call {
                function,
                ref arguments,
            } => {
                let callee = self.value(Value::Function(function));
                write!(
                    out,
                    "call {} {callee}({})",
                    self.ty(result),
                    self.values(body.operands(arguments))
                )
            }
            Instruction::Phi(ref inputs) => {
                let input = |&(value, from): &(Value, Label)| {
                    format!("[ {}, %{} ]", self.value(value), label(from))
                };
                write!(
                    out,
                    "phi {} {}",
                    self.ty(result),
                    commas(body.edges(inputs).iter().map(input))
                )
            }
            Instruction::Jump(target) => write!(out, "br label %{}", label(target)),
            Instruction::Branch {
                condition,
                then,
                otherwise,
            } => {
                write!(
                    out,
                    "br {}, label %{}, label %{}",
                    typed(condition),
                    label(then),
                    label(otherwise)
                )
            }
            Instruction::Switch {
                selector,
                default,
                ref cases,
            } => {
                writeln!(
                    out,
                    "switch {}, label %{} [",
                    typed(selector),
                    label(default)
                )?;
                for &(value, target) in body.edges(cases) {
                    writeln!(out, "    {}, label %{}", typed(value), label(target))?;
                }
                write!(out, "  ]")
            }
            Instruction::Return(Some(value)) => write!(out, "ret {}", typed(value)),
            Instruction::Return(None) => write!(out, "ret void"),
            Instruction::Unreachable => write!(out, "unreachable"),
        }
    }

    fn ty(&self, id: TypeId) -> impl Display {
        fmt::from_fn(move |f| self.write_type(f, id))
    }

    fn types(&self, ids: &[TypeId]) -> impl Display {
        commas(ids.iter().map(|&id| self.ty(id)))
    }

    fn write_type(&self, f: &mut fmt::Formatter, id: TypeId) -> fmt::Result {
        match &self.module.types[id] {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Half => f.write_str("half"),
            Type::Float => f.write_str("float"),
            Type::Double => f.write_str("double"),
            Type::Pointer { to, space: 0 } => write!(f, "{}*", self.ty(*to)),
            Type::Pointer { to, space } => write!(f, "{} addrspace({space})*", self.ty(*to)),
            Type::Array { element, len } => write!(f, "[{len} x {}]", self.ty(*element)),
            Type::Vector { element, len } => write!(f, "<{len} x {}>", self.ty(*element)),
            Type::Struct { name, fields } if name.is_empty() => {
                write!(f, "{{ {} }}", self.types(fields))
            }
            Type::Struct { name: text, .. } => name('%', text).fmt(f),
            Type::Function { result, parameters } => {
                write!(f, "{} ({})", self.ty(*result), self.types(parameters))
            }
        }
    }

    fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match value {
            Value::Variable(id) => name('@', &self.module.variables[id].name).fmt(f),
            Value::Function(id) => name('@', &self.module.functions[id].name).fmt(f),
            Value::Local(index) => write!(f, "%{}", self.slots[index as usize]),
            Value::Constant(id) => {
                self.write_constant(f, self.module.constants[id].0, &self.module.constants[id].1)
            }
        })
    }

    fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            write!(
                f,
                "{} {}",
                self.ty(self.module.type_of(value, self.locals)),
                self.value(value)
            )
        })
    }

    fn values(&self, values: &[Value]) -> impl Display {
        commas(values.iter().map(|&value| self.typed(value)))
    }

    fn address(&self, operands: &[Value]) -> String {
        let (base, _) = self
            .module
            .pointee(self.module.type_of(operands[0], self.locals));
        format!("{}, {}", self.ty(base), self.values(operands))
    }

    fn write_constant(
        &self,
        f: &mut fmt::Formatter,
        ty: TypeId,
        constant: &Constant,
    ) -> fmt::Result {
        match (constant, &self.module.types[ty]) {
            (Constant::Undef, _) => f.write_str("undef"),
            (Constant::Number(bits), Type::Int(1)) => write!(f, "{}", *bits != 0),
            (Constant::Number(bits), Type::Int(width)) => {
                write!(f, "{}", sign_extend(*bits, *width))
            }
            (Constant::Number(bits), Type::Half) => write!(f, "0xH{bits:04X}"),
            (Constant::Number(bits), Type::Float) => real(f, widen(*bits as u32)),
            (Constant::Number(bits), _) => real(f, f64::from_bits(*bits)),
            (Constant::Data(numbers), _) if numbers.iter().all(|&bits| bits == 0) => {
                f.write_str("zeroinitializer")
            }
            (Constant::Data(numbers), _) => {
                let element = self.module.member(ty, 0);
                let number = |&bits| {
                    fmt::from_fn(move |f| {
                        write!(f, "{} ", self.ty(element))?;
                        self.write_constant(f, element, &Constant::Number(bits))
                    })
                };
                write!(f, "[{}]", commas(numbers.iter().map(number)))
            }
            (Constant::Aggregate(members), Type::Struct { .. }) => {
                write!(f, "{{ {} }}", self.values(members))
            }
            (Constant::Aggregate(members), _) => write!(f, "[{}]", self.values(members)),
            (Constant::Bitcast(value), _) => {
                write!(f, "bitcast ({} to {})", self.typed(*value), self.ty(ty))
            }
            (Constant::Address(operands), _) => {
                write!(f, "getelementptr inbounds ({})", self.address(operands))
            }
        }
    }

    fn operand(&self, id: Option<MetadataId>) -> impl Display {
        fmt::from_fn(
            move |f| match id.map(|id| (id, &self.module.metadata[id])) {
                None => f.write_str("null"),
                Some((_, Metadata::String(text))) => write!(f, "!{}", quoted(text)),
                Some((_, Metadata::Value(value))) => self.typed(*value).fmt(f),
                Some((id, _)) => {
                    write!(
                        f,
                        "!{}",
                        self.nodes
                            .get_index_of(&Node::Metadata(id))
                            .unwrap_or(id.index())
                    )
                }
            },
        )
    }

    fn node(&self, node: Node) -> String {
        let at = |id| self.operand(Some(id));
        // Debug nodes write their strings without the `!`.
        let text = |id| at(id).to_string().split_off(1);
        let list =
            |operands: &Operands| commas(operands.iter().map(|&id| self.operand(id))).to_string();
        let metadata = match node {
            Node::Metadata(id) => &self.module.metadata[id],
            Node::Location(Location {
                line,
                column,
                scope,
            }) => {
                return format!(
                    "!DILocation(line: {line}, column: {column}, scope: {})",
                    at(scope)
                );
            }
        };
        match *metadata {
            Metadata::Node(ref operands) => format!("!{{{}}}", list(operands)),
            Metadata::SelfReferential(this, ref rest) => {
                format!("distinct !{{{}, {}}}", at(this), list(rest))
            }
            Metadata::File { name, directory } => {
                format!(
                    "!DIFile(filename: {}, directory: {})",
                    text(name),
                    text(directory)
                )
            }
            Metadata::SubroutineType { types } => {
                format!("!DISubroutineType(types: {})", at(types))
            }
            Metadata::LexicalBlockFile { scope, file } => {
                format!(
                    "!DILexicalBlockFile(scope: {}, file: {}, discriminator: 0)",
                    at(scope),
                    at(file)
                )
            }
            Metadata::Subprogram {
                name,
                file,
                line,
                ty,
                function,
            } => {
                let name = text(name);
                let file = at(file);
                let ty = at(ty);
                let function = at(function);
                format!(
                    "!DISubprogram(name: {name}, scope: {file}, file: {file}, line: {line}, type: {ty}, \
                     isDefinition: true, scopeLine: {line}, function: {function})"
                )
            }
            Metadata::CompileUnit {
                file,
                producer,
                subprograms,
            } => {
                let file = at(file);
                let producer = text(producer);
                let subprograms = at(subprograms);
                format!(
                    "distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: {file}, producer: {producer}, \
                     emissionKind: 1, subprograms: {subprograms})"
                )
            }
            Metadata::String(_) | Metadata::Value(_) => {
                unreachable!("strings and values have no number")
            }
        }
    }
}
