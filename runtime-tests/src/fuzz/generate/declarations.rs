//! Chooses types, and declares variables.

use super::Generator;
use super::memory::{INPUT, INPUT_WORDS, SLOT};
use crate::fuzz::program::{Direction, Storage, THREAD, Variable, VariableId};
use crate::fuzz::types::{Buffer, RAW_UNIT, Scalar, Struct, Type, UINT};
use std::rc::Rc;

/// The most scalars in an array or a struct. Every one costs time in each thread.
const MOST_SCALARS: usize = 16;
const LOOP_DEPTH: usize = 3;

impl Generator {
    pub(super) fn scalar(&mut self) -> Scalar {
        self.mix.scalars[self.random.usize(..self.mix.scalars.len())]
    }

    /// One of the program's scalar types that passes `test`, or else `uint`.
    pub(super) fn scalar_where(&mut self, test: impl Fn(Scalar) -> bool) -> Scalar {
        let fitting: Vec<_> = self
            .mix
            .scalars
            .iter()
            .copied()
            .filter(|&scalar| test(scalar))
            .collect();
        self.random.choice(fitting).unwrap_or(Scalar::U32)
    }

    pub(super) fn scalar_or_vector_of(&mut self, scalar: Scalar) -> Type {
        let is_vector = self.mix.has_vectors && self.chance(40);
        Type::scalar_or_vector(
            scalar,
            if is_vector {
                self.random.usize(2..=4)
            } else {
                1
            },
        )
    }

    pub(super) fn scalar_or_vector(&mut self) -> Type {
        let scalar = self.scalar();
        self.scalar_or_vector_of(scalar)
    }

    fn matrix_of(&mut self, scalar: Scalar) -> Type {
        Type::Matrix {
            scalar,
            rows: self.pick(&[2, 2, 3, 4]),
            columns: self.pick(&[2, 2, 3]),
        }
    }

    pub(super) fn returnable_type(&mut self) -> Type {
        if self.mix.has_matrices && self.chance(30) {
            let scalar = self.scalar_where(|scalar| scalar != Scalar::Bool);
            self.matrix_of(scalar)
        } else if !self.structs.is_empty() && self.chance(30) {
            Type::Struct(self.structs[self.random.usize(..self.structs.len())].clone())
        } else {
            self.scalar_or_vector()
        }
    }

    pub(super) fn any_type(&mut self) -> Type {
        let mut ty = self.returnable_type();
        while self.mix.has_arrays && 2 * ty.width() <= MOST_SCALARS && self.chance(30) {
            let len = self.random.usize(2..=(MOST_SCALARS / ty.width()).min(5));
            ty = Type::Array(Rc::new(ty), len);
        }
        ty
    }

    pub(super) fn initial_value(&mut self, ty: &Type) -> Vec<u64> {
        ty.scalars()
            .into_iter()
            .map(|scalar| self.number(scalar))
            .collect()
    }

    pub(super) fn declare(&mut self, prefix: &str, ty: &Type, storage: Storage) -> VariableId {
        let initial = self.initial_value(ty);
        let id = self.add_variable(prefix, ty.clone(), storage, initial);
        if matches!(storage, Storage::Local | Storage::PreciseLocal) {
            self.scope.function.locals.push(id);
        }
        id
    }

    /// Declares a local that any statement may use.
    pub(super) fn declare_local(&mut self, ty: &Type) -> VariableId {
        let id = self.declare("v", ty, Storage::Local);
        self.scope.variables.push(id);
        id
    }

    /// Declares the loop counters, a `uint` and `count` locals of any type.
    pub(super) fn declare_locals(&mut self, count: usize) {
        self.scope.counters = (0..LOOP_DEPTH)
            .map(|_| self.declare("i", &UINT, Storage::Local))
            .collect();
        self.declare_local(&UINT);
        for _ in 0..count {
            let ty = self.any_type();
            self.declare_local(&ty);
        }
    }

    pub(super) fn declare_parameters(&mut self) {
        for _ in 0..self.random.usize(1..=3) {
            let direction = self.pick(&[
                Direction::In,
                Direction::In,
                Direction::InOut,
                Direction::InOut,
                Direction::Out,
            ]);
            let ty = self.any_type();
            let id = self.declare("a", &ty, Storage::Parameter(direction));
            self.scope.function.parameters.push(id);
            self.scope.variables.push(id);
        }
    }

    pub(super) fn declare_globals(&mut self) {
        self.declare_fixed_globals();
        for number in 0..if self.mix.has_structs {
            self.random.usize(1..=2)
        } else {
            0
        } {
            self.declare_struct(number);
        }
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let ty = self.any_type();
            let id = self.declare("s", &ty, Storage::Static);
            self.statics.push(id);
        }
        if self.mix.has_arrays && self.random.bool() {
            let ty = Type::Array(Rc::new(self.scalar_or_vector()), self.random.usize(2..=6));
            let id = self.declare("table", &ty, Storage::StaticConst);
            self.constants.push(id);
        }
        for _ in 0..self.pick(&[0, 0, 0, 2, 4]) {
            let ty = self.cbuffer_member_type();
            let id = self.declare("c", &ty, Storage::CBuffer);
            self.constants.push(id);
        }
        self.declare_memories();
    }

    fn declare_fixed_globals(&mut self) {
        let word = |name: &str| Variable {
            name: name.to_owned(),
            ty: UINT,
            storage: Storage::Static,
            initial: vec![0],
        };
        let words = self.program.threads.max(INPUT_WORDS);
        let buffer = Buffer {
            element: Type::Scalar(RAW_UNIT),
            len: 2 * words,
            is_raw: true,
            is_writable: false,
        };
        let input = Variable {
            name: "In".to_owned(),
            ty: Type::Buffer(Rc::new(buffer)),
            storage: Storage::Resource,
            initial: (0..words)
                .flat_map(|_| [self.random.u64(..256), 0])
                .collect(),
        };
        for (id, variable) in [
            (THREAD, word("thread")),
            (INPUT, input),
            (SLOT, word("slot")),
        ] {
            self.program.variables.insert(id, variable);
        }
    }

    fn declare_struct(&mut self, number: usize) {
        let mut fields = vec![self.scalar_or_vector()];
        for _ in 0..self.random.usize(1..=3) {
            let field = self.any_type();
            if fields
                .iter()
                .chain([&field])
                .map(Type::width)
                .sum::<usize>()
                <= MOST_SCALARS
            {
                fields.push(field);
            }
        }
        self.random.shuffle(&mut fields);
        self.structs.push(Rc::new(Struct {
            name: format!("S{number}"),
            fields,
        }));
    }

    fn cbuffer_member_type(&mut self) -> Type {
        if self.mix.has_matrices && self.chance(30) {
            let scalar = self.scalar_where(|scalar| scalar.bits() == 32);
            return self.matrix_of(scalar);
        }
        let ty = self.scalar_or_vector();
        if self.mix.has_arrays && self.chance(40) {
            Type::Array(Rc::new(ty), self.random.usize(2..=4))
        } else {
            ty
        }
    }
}
