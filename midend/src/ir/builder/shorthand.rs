//! Short ways to say common things.

use super::*;

impl Builder {
    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.dfg().ty(value)
    }

    /// `value`, if it is known to be a constant.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<Const> {
        self.dfg().as_const(value)
    }

    /// The value for `constant`.
    #[inline]
    pub fn constant(&mut self, constant: Const) -> Value {
        self.tree.dfg.constant(constant)
    }

    /// The constant of type `ty` with the low bits of `bits`.
    #[inline]
    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.constant(Const::new(ty, bits))
    }

    /// An `I32` constant.
    #[inline]
    pub fn i32(&mut self, value: u32) -> Value {
        self.int(Type::I32, value.into())
    }

    /// An `I8` constant.
    pub fn i8(&mut self, value: u8) -> Value {
        self.int(Type::I8, value.into())
    }

    /// An `I1` constant.
    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Const::bool(value))
    }

    /// `value`, rounded to the floating-point type `ty`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(Const::float(ty, value))
    }

    /// An uninitialised value.
    #[inline]
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(ty, Def::Undef)
    }

    /// The placeholder for an operand that does not apply, such as a 2D texture's third coordinate.
    pub fn absent(&mut self, ty: Type) -> Value {
        self.intern(ty, Def::Absent)
    }

    /// The address of a global.
    pub fn global(&mut self, global: GlobalId) -> Value {
        self.intern(Type::Ptr, Def::Global(global))
    }

    /// A new undefined array, which lives until the current region ends.
    pub fn variable(&mut self, ty: Type, len: u32) -> Value {
        self.op_as(Op::Variable(len), ty, &[])
    }

    /// Element `index` of an array of `ty`.
    #[inline]
    pub fn load(&mut self, ty: Type, array: Value, index: Value) -> Value {
        self.op_as(Op::Load, ty, &[array, index])
    }

    /// Sets element `index` of an array.
    pub fn store(&mut self, array: Value, index: Value, value: Value) {
        self.emit_as(Op::Store, self.ty(value), &[array, index, value]);
    }

    /// The barrier or fence that `mode` describes, or nothing if it is empty.
    pub fn barrier(&mut self, mode: BarrierMode) {
        if mode.is_empty() {
            return;
        }
        let op = if mode.contains(BarrierMode::SYNC_GROUP) {
            Op::Barrier
        } else {
            Op::Fence
        };
        let mode = self.i32(mode.bits());
        self.emit(op, &[mode]);
    }

    /// `op` on a value and a constant of the same type.
    #[inline]
    pub fn op_imm(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.int(self.ty(value), bits);
        self.op(op, &[value, constant])
    }

    /// Compares integers.
    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.op(Op::ICmp(predicate), &[a, b])
    }

    /// Compares floats.
    pub fn fcmp(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        self.op(Op::FCmp(predicate), &[a, b])
    }

    /// `a` if `condition` holds, else `b`.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(Op::Select, &[condition, a, b])
    }

    /// Flips every bit of an integer or a boolean.
    pub fn not(&mut self, value: Value) -> Value {
        self.op_imm(Op::Xor, value, u64::MAX)
    }

    /// Negates an integer or a float.
    pub fn neg(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let (op, zero) = if ty.is_float() {
            (Op::FSub, self.float(ty, -0.0))
        } else {
            (Op::Sub, self.int(ty, 0))
        };
        self.op(op, &[zero, value])
    }
}
