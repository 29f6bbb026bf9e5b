//! Ray queries.
//!
//! In Direct3D a call out of order, or a malformed ray, is undefined. As in wgpu, such a call does
//! nothing here, and what it would read is zero. So each query has a variable for its [`State`].

use midend::ir::{
    Builder, Def, FloatPredicate, Hint, IntPredicate, Op, RayProperty, Type, Value, Values,
};
use naga::{RayFlag, RayQueryFunction, RayQueryIntersection};

use super::{Expr, Item, Lowering};
use crate::error::Result;
use crate::vulkan::ray_query::{self, Intersection};
use crate::vulkan::{TypeId, View};

/// Direct3D's `CANDIDATE_NON_OPAQUE_TRIANGLE`. Its committed kinds have naga's numbers.
const CANDIDATE_TRIANGLE: u64 = 0;

/// Flags of which a ray may have only one.
const EXCLUSIVE_FLAGS: [RayFlag; 3] = [
    RayFlag::FORCE_OPAQUE
        .union(RayFlag::FORCE_NO_OPAQUE)
        .union(RayFlag::CULL_OPAQUE)
        .union(RayFlag::CULL_NO_OPAQUE),
    RayFlag::SKIP_TRIANGLES
        .union(RayFlag::CULL_BACK_FACING)
        .union(RayFlag::CULL_FRONT_FACING),
    RayFlag::SKIP_TRIANGLES.union(RayFlag::SKIP_AABBS),
];

#[derive(Clone, Copy)]
enum State {
    /// It has no ray.
    Unused,
    Started,
    AtCandidate,
    Finished,
}

#[derive(Clone, Copy)]
pub struct Query {
    query: Value,
    /// An array of one [`State`].
    state: Value,
}

/// A `RayDesc`.
struct Ray {
    flags: Value,
    mask: Value,
    least: Value,
    greatest: Value,
    origin: [Value; 3],
    direction: [Value; 3],
}

impl Ray {
    fn new(leaves: &[Value]) -> Self {
        let &[flags, mask, least, greatest, x, y, z, dx, dy, dz] = leaves else {
            unreachable!("naga has checked that this is a RayDesc")
        };
        Self {
            flags,
            mask,
            least,
            greatest,
            origin: [x, y, z],
            direction: [dx, dy, dz],
        }
    }

    fn is_well_formed(&self, b: &mut Builder) -> Value {
        let zero = b.float(Type::F32, 0.0);
        let mut faults = Values::new();
        faults.push(b.fcmp(FloatPredicate::Olt, self.least, zero));
        faults.push(b.fcmp(FloatPredicate::Ogt, self.least, self.greatest));
        for &number in [self.least, self.greatest]
            .iter()
            .chain(&self.origin)
            .chain(&self.direction)
        {
            faults.push(b.op(Op::IsNaN, &[number]));
        }
        for &coordinate in self.origin.iter().chain(&self.direction) {
            faults.push(b.op(Op::IsInf, &[coordinate]));
        }
        for exclusive in EXCLUSIVE_FLAGS {
            let set = b.op_imm(Op::And, self.flags, exclusive.bits().into());
            let count = b.op(Op::CountBits, &[set]);
            faults.push(b.op_imm(Op::ICmp(IntPredicate::Ugt), count, 1));
        }
        let mut has_fault = b.bool(false);
        for fault in faults {
            has_fault = b.op(Op::Or, &[has_fault, fault]);
        }
        b.not(has_fault)
    }
}

/// Runs `run` where `condition` holds. Elsewhere its results are `otherwise`.
fn when(
    b: &mut Builder,
    condition: Value,
    otherwise: &[Value],
    run: impl FnOnce(&mut Builder) -> Values,
) -> Values {
    if b.dfg().as_bits(condition) == Some(0) {
        return Values::from_slice(otherwise);
    }
    let scope = b.begin_if(condition, Hint::None);
    let results = run(b);
    b.exit(scope, &results);
    b.begin_else();
    b.exit(scope, otherwise);
    b.end()
}

impl Query {
    fn store_state(self, b: &mut Builder, state: Value) {
        let index = b.i32(0);
        b.store(self.state, index, state);
    }

    fn set(self, b: &mut Builder, state: State) {
        let state = b.i32(state as u32);
        self.store_state(b, state);
    }

    fn is(self, b: &mut Builder, state: State) -> Value {
        let index = b.i32(0);
        let current = b.load(Type::I32, self.state, index);
        b.op_imm(Op::ICmp(IntPredicate::Eq), current, state as u64)
    }

    fn read(self, b: &mut Builder, intersection: Intersection, property: RayProperty) -> Values {
        ray_query::read(b, self.query, intersection, property)
    }

    fn trace(self, b: &mut Builder, scene: Value, ray: &Ray) {
        self.set(b, State::Unused);
        let is_well_formed = ray.is_well_formed(b);
        when(b, is_well_formed, &[], |b| {
            self.set(b, State::Started);
            let mut operands = Values::from_slice(&[self.query, scene, ray.flags, ray.mask]);
            operands.extend(ray.origin);
            operands.push(ray.least);
            operands.extend(ray.direction);
            operands.push(ray.greatest);
            b.emit(Op::RayQueryTrace, &operands)
        });
    }

    fn proceed(self, b: &mut Builder) -> Values {
        let under_way = [self.is(b, State::Started), self.is(b, State::AtCandidate)];
        let is_under_way = b.op(Op::Or, &under_way);
        let no = b.bool(false);
        when(b, is_under_way, &[no], |b| {
            let has_candidate = b.emit(Op::RayQueryProceed, &[self.query]);
            let at_candidate = b.i32(State::AtCandidate as u32);
            let finished = b.i32(State::Finished as u32);
            let state = b.select(has_candidate[0], at_candidate, finished);
            self.store_state(b, state);
            has_candidate
        })
    }

    fn candidate_is_triangle(self, b: &mut Builder) -> Value {
        let kind = self.read(b, Intersection::Candidate, RayProperty::Status)[0];
        b.op_imm(Op::ICmp(IntPredicate::Eq), kind, CANDIDATE_TRIANGLE)
    }

    /// Emits `op` with `operands` after the query, if there is a candidate that `suits` it.
    fn at_candidate(
        self,
        b: &mut Builder,
        op: Op,
        operands: &[Value],
        suits: impl FnOnce(&mut Builder) -> Value,
    ) {
        let is_at_candidate = self.is(b, State::AtCandidate);
        when(b, is_at_candidate, &[], |b| {
            let suits = suits(b);
            when(b, suits, &[], |b| {
                b.emit(op, &[&[self.query], operands].concat())
            })
        });
    }

    /// Whether the candidate is a box, and `distance` is within what is left of the ray.
    fn may_generate(self, b: &mut Builder, distance: Value) -> Value {
        let is_triangle = self.candidate_is_triangle(b);
        let is_box = b.not(is_triangle);
        let least = self.read(b, Intersection::Candidate, RayProperty::TMin)[0];
        let greatest = self.read(b, Intersection::Committed, RayProperty::T)[0];
        let bounds = [
            b.fcmp(FloatPredicate::Ole, least, distance),
            b.fcmp(FloatPredicate::Ole, distance, greatest),
        ];
        let is_within = b.op(Op::And, &bounds);
        b.op(Op::And, &[is_box, is_within])
    }

    /// The leaves of a `RayIntersection` of this kind.
    fn describe(self, b: &mut Builder, intersection: Intersection, kind: Value) -> Values {
        use RayProperty::*;
        let is_triangle = b.op_imm(
            Op::ICmp(IntPredicate::Eq),
            kind,
            RayQueryIntersection::Triangle as u64,
        );
        let zero = b.float(Type::F32, 0.0);
        let no = b.bool(false);
        let mut leaves = Values::from_slice(&[kind]);
        // A box has no distance until the shader gives it one.
        let has_distance = if intersection == Intersection::Committed {
            b.bool(true)
        } else {
            is_triangle
        };
        leaves.extend(when(b, has_distance, &[zero], |b| {
            self.read(b, intersection, T)
        }));
        for property in [
            InstanceId,
            InstanceIndex,
            InstanceContribution,
            GeometryIndex,
            PrimitiveIndex,
        ] {
            leaves.extend(self.read(b, intersection, property));
        }
        leaves.extend(when(b, is_triangle, &[zero, zero, no], |b| {
            let mut surface = self.read(b, intersection, Barycentrics);
            surface.extend(self.read(b, intersection, FrontFace));
            surface
        }));
        leaves.extend(self.read(b, intersection, ObjectToWorld));
        leaves.extend(self.read(b, intersection, WorldToObject));
        leaves
    }

    fn committed(self, b: &mut Builder, zeros: &[Value]) -> Values {
        let is_finished = self.is(b, State::Finished);
        when(b, is_finished, zeros, |b| {
            let kind = self.read(b, Intersection::Committed, RayProperty::Status)[0];
            let is_hit = b.op_imm(
                Op::ICmp(IntPredicate::Ne),
                kind,
                RayQueryIntersection::None as u64,
            );
            when(b, is_hit, zeros, |b| {
                self.describe(b, Intersection::Committed, kind)
            })
        })
    }

    fn candidate(self, b: &mut Builder, zeros: &[Value]) -> Values {
        let is_at_candidate = self.is(b, State::AtCandidate);
        when(b, is_at_candidate, zeros, |b| {
            let is_triangle = self.candidate_is_triangle(b);
            let triangle = b.i32(RayQueryIntersection::Triangle as u32);
            let aabb = b.i32(RayQueryIntersection::Aabb as u32);
            let kind = b.select(is_triangle, triangle, aabb);
            self.describe(b, Intersection::Candidate, kind)
        })
    }
}

impl Lowering<'_> {
    pub(super) fn new_query(&mut self) -> Query {
        let b = &mut self.shader.b;
        let query = Query {
            query: ray_query::allocate(b),
            state: b.variable(Type::I32, 1),
        };
        query.set(b, State::Unused);
        query
    }

    fn query(&mut self, expr: Expr) -> Result<Query> {
        match self.item(expr)? {
            Item::RayQuery(query) => Ok(query),
            Item::Place(_) | Item::External(_) => {
                refuse!("a ray query must be a local variable of its own")
            }
        }
    }

    pub(super) fn ray_query(&mut self, query: Expr, function: &RayQueryFunction) -> Result {
        let query = self.query(query)?;
        match *function {
            RayQueryFunction::Begin => query.set(&mut self.shader.b, State::Unused),
            RayQueryFunction::Initialize {
                acceleration_structure,
                descriptor,
            } => {
                let scene = self.value(acceleration_structure)?;
                let (variable, _) = self.shader.variable_of(scene[0])?;
                let (scene, _) = self.shader.handle(variable, View::Contents, scene[1])?;
                let ray = Ray::new(&self.value(descriptor)?);
                query.trace(&mut self.shader.b, scene, &ray);
            }
            RayQueryFunction::Proceed { result } => {
                let has_candidate = query.proceed(&mut self.shader.b);
                self.set_result(result, &has_candidate)?;
            }
            RayQueryFunction::GenerateIntersection { hit_t } => {
                let distance = self.scalar(hit_t)?;
                query.at_candidate(
                    &mut self.shader.b,
                    Op::RayQueryCommitProcedural,
                    &[distance],
                    |b| query.may_generate(b, distance),
                );
            }
            RayQueryFunction::ConfirmIntersection => {
                query.at_candidate(&mut self.shader.b, Op::RayQueryCommitTriangle, &[], |b| {
                    query.candidate_is_triangle(b)
                });
            }
            RayQueryFunction::Terminate => {
                query.at_candidate(&mut self.shader.b, Op::RayQueryAbort, &[], |b| b.bool(true))
            }
        }
        Ok(())
    }

    /// `ty` is `RayIntersection`.
    pub(super) fn intersection(
        &mut self,
        query: Expr,
        is_committed: bool,
        ty: TypeId,
    ) -> Result<Values> {
        let query = self.query(query)?;
        let zeros = self.shader.filled(ty, Def::Const(0))?;
        let b = &mut self.shader.b;
        Ok(if is_committed {
            query.committed(b, &zeros)
        } else {
            query.candidate(b, &zeros)
        })
    }
}
