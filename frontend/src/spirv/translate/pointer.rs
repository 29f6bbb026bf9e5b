//! Pointers, which are followed here and leave no trace in the IR.

use midend::ir::{Builder, Op, Value};

use super::Translator;
use super::resource::VariableId;
use super::types::{Kind, TypeId};
use super::value::Item;
use crate::spirv::annotations::Marks;
use crate::spirv::binary::Instruction;
use crate::spirv::fault::Result;

midend::entity!(
    pub struct PointerId = "pointer"
);

/// `dynamic * scale + constant`. Keeping the parts apart shows which rows and components an access can touch.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    pub dynamic: Option<Value>,
    pub scale: u32,
    pub constant: u32,
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Offset {
    pub fn of(b: &Builder, value: Value) -> Self {
        match b.dfg().as_bits(value) {
            Some(bits) => Self::default().plus(bits as u32),
            None => Self {
                dynamic: Some(value),
                scale: 1,
                constant: 0,
            },
        }
    }

    pub fn plus(self, constant: u32) -> Self {
        Self {
            constant: self.constant.wrapping_add(constant),
            ..self
        }
    }

    pub fn times(self, factor: u32) -> Self {
        let scale = self.scale.wrapping_mul(factor);
        Self {
            dynamic: self.dynamic.filter(|_| scale != 0),
            scale,
            constant: self.constant.wrapping_mul(factor),
        }
    }

    pub fn add(self, b: &mut Builder, other: Self) -> Self {
        match (self.dynamic, other.dynamic) {
            (_, None) => self.plus(other.constant),
            (None, _) => other.plus(self.constant),
            (Some(own), Some(others)) => {
                let scale = gcd(self.scale, other.scale);
                let terms = [(own, self.scale), (others, other.scale)];
                let terms =
                    terms.map(|(value, factor)| b.op_imm(Op::Mul, value, (factor / scale).into()));
                Self {
                    dynamic: Some(b.op(Op::Add, &terms)),
                    scale,
                    ..self.plus(other.constant)
                }
            }
        }
    }

    pub fn value(self, b: &mut Builder) -> Value {
        let Some(dynamic) = self.dynamic else {
            return b.i32(self.constant);
        };
        let scaled = b.op_imm(Op::Mul, dynamic, self.scale.into());
        b.op_imm(Op::Add, scaled, self.constant.into())
    }
}

/// Where the target of a pointer is, and so what its offset counts.
#[derive(Clone, Copy)]
pub enum Root {
    /// In the columns from this one on. The offset counts values of the target's type.
    Columns(u32),
    /// Among the resources of a variable. The offset counts values of the target's type.
    Resources(VariableId),
    /// In one of a variable's buffers. The offset counts bytes.
    Buffer(Buffer),
    /// The leaves of an image, and three coordinates.
    Texel([Value; 2], [Value; 3]),
    RayQuery(Value),
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub variable: VariableId,
    /// Which of the variable's buffers it is.
    pub element: Value,
    /// The layout of matrices, from the struct member that holds the target.
    pub matrix_stride: u32,
    pub is_row_major: bool,
    /// Whether the target is a column of a row-major matrix, whose components are a stride apart.
    pub is_strided: bool,
    /// The most bytes that indices which are within their bounds add to the offset at run time.
    pub reach: u32,
    /// Whether the indices were within their bounds, if accesses must test that.
    pub guard: Option<Value>,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    /// The type of its target.
    pub ty: TypeId,
    pub root: Root,
    pub offset: Offset,
}

impl Pointer {
    pub fn new(ty: TypeId, root: Root) -> Self {
        Self {
            ty,
            root,
            offset: Offset::default(),
        }
    }

    pub fn each_value(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.offset.dynamic.iter_mut().for_each(&mut visit);
        match &mut self.root {
            Root::Buffer(buffer) => buffer
                .guard
                .iter_mut()
                .chain([&mut buffer.element])
                .for_each(visit),
            Root::Texel(image, coordinates) => image.iter_mut().chain(coordinates).for_each(visit),
            Root::Columns(_) | Root::Resources(_) | Root::RayQuery(_) => {}
        }
    }
}

impl Translator<'_> {
    pub(super) fn access_chain(&mut self, inst: &Instruction) -> Result<Item> {
        let mut pointer = self.pointer(inst.operands[0])?;
        for &index in &inst.operands[1..] {
            let index = self.word(index)?;
            pointer = self.part_of(pointer, Offset::of(&self.b, index))?;
        }
        Ok(self.point(pointer))
    }

    /// A pointer to a member or an element.
    pub(super) fn part_of(&mut self, whole: Pointer, index: Offset) -> Result<Pointer> {
        let Some((ty, len)) = self.types.sequence(whole.ty) else {
            ensure!(
                index.dynamic.is_none(),
                "only an array, a vector or a matrix takes an index that is not constant"
            );
            return self.member_of(whole, index.constant);
        };
        let Root::Buffer(mut buffer) = whole.root else {
            let offset = whole.offset.times(len).add(&mut self.b, index);
            return Ok(self.enter_buffer(Pointer {
                ty,
                offset,
                ..whole
            }));
        };
        let size = self.types[ty]
            .scalar
            .map_or(0, |scalar| super::buffer::stored(scalar.ty).bytes());
        let stride = match self.types[whole.ty].kind {
            Kind::Vector(..) if buffer.is_strided => buffer.matrix_stride,
            Kind::Vector(..) => size,
            Kind::Matrix(..) => {
                ensure!(
                    buffer.matrix_stride > 0,
                    "a matrix in a buffer needs a MatrixStride"
                );
                buffer.is_strided = buffer.is_row_major;
                if buffer.is_row_major {
                    size
                } else {
                    buffer.matrix_stride
                }
            }
            _ => self.array_stride(whole.ty)?,
        };
        let index = self.confine(whole, &mut buffer, len, index)?;
        if index.dynamic.is_some() {
            buffer.reach = buffer
                .reach
                .saturating_add(len.wrapping_sub(1).saturating_mul(stride));
        }
        Ok(Pointer {
            ty,
            root: Root::Buffer(buffer),
            offset: whole.offset.add(&mut self.b, index.times(stride)),
        })
    }

    pub(super) fn array_stride(&self, array: TypeId) -> Result<u32> {
        let stride = self
            .annotations
            .of(self.types[array].at)
            .array_stride
            .filter(|&stride| stride > 0);
        stride.ok_or_else(|| fault!("an array in a buffer needs an ArrayStride"))
    }

    fn member_of(&mut self, whole: Pointer, index: u32) -> Result<Pointer> {
        let (ty, _) = self.types.part(whole.ty, index)?;
        let member = self.types.members(whole.ty)[index as usize];
        Ok(match whole.root {
            Root::Columns(first) => Pointer {
                ty,
                root: Root::Columns(first + member.first_column),
                ..whole
            },
            Root::Buffer(buffer) => {
                let offset = member
                    .notes
                    .offset
                    .ok_or_else(|| fault!("a member of a buffer needs an Offset"))?;
                let is_row_major = member.notes.marks.contains(Marks::ROW_MAJOR);
                let buffer = Buffer {
                    matrix_stride: member.notes.matrix_stride,
                    is_row_major,
                    ..buffer
                };
                Pointer {
                    ty,
                    root: Root::Buffer(buffer),
                    offset: whole.offset.plus(offset),
                }
            }
            Root::Resources(_) | Root::Texel(..) | Root::RayQuery(_) => {
                refuse!("this has no members")
            }
        })
    }

    /// Once a pointer has picked one of a variable's buffers, it points at that buffer's start.
    pub(super) fn enter_buffer(&mut self, pointer: Pointer) -> Pointer {
        match (pointer.root, self.types[pointer.ty].kind) {
            (Root::Resources(variable), Kind::Struct { .. }) => {
                let element = pointer.offset.value(&mut self.b);
                let buffer = Buffer {
                    variable,
                    element,
                    matrix_stride: 0,
                    is_row_major: false,
                    is_strided: false,
                    reach: 0,
                    guard: None,
                };
                Pointer::new(pointer.ty, Root::Buffer(buffer))
            }
            _ => pointer,
        }
    }
}
