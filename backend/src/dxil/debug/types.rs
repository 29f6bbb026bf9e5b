//! The nodes for types. Debuggers know a vector or a matrix by its name and its template's
//! arguments.

use midend::debug::{DebugType, DebugTypeId, Encoding, Form, Member};
use midend::source::Span;

use super::dwarf;
use super::nodes::{Nodes, Position};
use crate::bitcode::MetadataId;
use crate::bitcode::debug::{self, Node, field};

impl Nodes<'_, '_> {
    pub fn ty(&mut self, id: DebugTypeId) -> MetadataId {
        if let Some(&known) = self.types.get(&id) {
            return known;
        }
        let ty = &self.info.types[id];
        let node = match ty.form {
            Form::Scalar { encoding, width } => self.basic_type(&ty.name, encoding, width, ty.bits),
            Form::Alias(other) => Node::new(debug::DERIVED_TYPE)
                .with_number(field::TAG, dwarf::TYPEDEF)
                .with(field::NAME, self.text(&ty.name))
                .with(field::BASE_TYPE, self.ty(other)),
            Form::Vector(scalar, len) => {
                let name = |index: u32| match len {
                    ..=4 => ["x", "y", "z", "w"][index as usize].to_owned(),
                    _ => format!("c{index}"),
                };
                self.numbers(ty, scalar, (0..len).map(name), &[("element_count", len)])
            }
            Form::Matrix(scalar, rows, columns) => {
                let name = |index| format!("_{}{}", index / columns + 1, index % columns + 1);
                let counts = [("row_count", rows), ("col_count", columns)];
                self.numbers(ty, scalar, (0..rows * columns).map(name), &counts)
            }
            Form::Array(..) => self.array(id),
            Form::Struct(span, ref members) => {
                self.record(ty, dwarf::STRUCTURE_TYPE, span, members)
            }
        };
        let node = self.add(node);
        self.types.insert(id, node);
        node
    }

    fn basic_type(&mut self, name: &str, encoding: Encoding, width: u32, align: u32) -> Node {
        let encoding = match encoding {
            Encoding::Bool => dwarf::BOOLEAN,
            Encoding::Signed => dwarf::SIGNED,
            Encoding::Unsigned => dwarf::UNSIGNED,
            Encoding::Float => dwarf::FLOAT,
        };
        Node::new(debug::BASIC_TYPE)
            .with_number(field::TAG, dwarf::BASE_TYPE)
            .with(field::NAME, self.text(name))
            .with_number(field::SIZE, width)
            .with_number(field::ALIGN, align)
            .with_number(field::ENCODING, encoding)
    }

    /// One node has all the lengths of an array of arrays.
    fn array(&mut self, id: DebugTypeId) -> Node {
        let whole = &self.info.types[id];
        let mut element = id;
        let mut ranges = Vec::new();
        while let Form::Array(inner, len) = self.info.types[element].form {
            ranges.push(self.add(Node::new(debug::SUBRANGE).with_number(field::COUNT, len)));
            element = inner;
        }
        Node::new(debug::COMPOSITE_TYPE)
            .with_number(field::TAG, dwarf::ARRAY_TYPE)
            .with(field::BASE_TYPE, self.ty(element))
            .with_number(field::SIZE, whole.bits)
            .with_number(field::ALIGN, whole.align)
            .with(field::ELEMENTS, self.list(&ranges))
    }

    fn record(&mut self, ty: &DebugType, tag: u32, span: Span, members: &[Member]) -> Node {
        let members: Vec<_> = members.iter().map(|member| self.member(member)).collect();
        let Position { file, line, .. } = self.position(span);
        Node::new(debug::COMPOSITE_TYPE)
            .with_number(field::TAG, tag)
            .with(field::NAME, self.text(&ty.name))
            .with(field::FILE, file)
            .with_number(field::LINE, line)
            .with_number(field::SIZE, ty.bits)
            .with_number(field::ALIGN, ty.align)
            .with(field::ELEMENTS, self.list(&members))
    }

    fn member(&mut self, member: &Member) -> MetadataId {
        let Position { file, line, .. } = self.position(member.span);
        let node = Node::new(debug::DERIVED_TYPE)
            .with_number(field::TAG, dwarf::MEMBER)
            .with(field::NAME, self.text(&member.name))
            .with(field::FILE, file)
            .with_number(field::LINE, line)
            .with(field::BASE_TYPE, self.ty(member.ty))
            .with_number(field::SIZE, member.bits)
            .with_number(field::ALIGN, self.info.types[member.ty].align)
            .with_number(field::OFFSET, member.offset);
        self.add(node)
    }

    /// A vector or a matrix, whose components have these `names`.
    fn numbers(
        &mut self,
        ty: &DebugType,
        scalar: DebugTypeId,
        names: impl Iterator<Item = String>,
        counts: &[(&str, u32)],
    ) -> Node {
        let bits = self.info.types[scalar].bits;
        let component = |(name, index): (String, u32)| Member {
            name,
            span: Span::NONE,
            ty: scalar,
            offset: index * bits,
            bits,
        };
        let members: Vec<_> = names.zip(0..).map(component).collect();

        let element = Node::new(debug::TEMPLATE_TYPE)
            .with(field::NAME, self.text("element"))
            .with(field::TYPE, self.ty(scalar));
        let mut arguments = vec![self.add(element)];
        let int = self.basic_type("int", Encoding::Signed, 32, 32);
        let int = self.add(int);
        for &(name, count) in counts {
            let argument = Node::new(debug::TEMPLATE_VALUE)
                .with_number(field::TAG, dwarf::TEMPLATE_VALUE_PARAMETER)
                .with(field::NAME, self.text(name))
                .with(field::TYPE, int)
                .with(field::VALUE, self.llvm.meta_u32(count));
            arguments.push(self.add(argument));
        }
        self.record(ty, dwarf::CLASS_TYPE, Span::NONE, &members)
            .with(field::TEMPLATE_PARAMETERS, self.list(&arguments))
    }
}
