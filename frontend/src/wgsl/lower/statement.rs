//! Statements and calls.

use midend::ir::{AtomicOp, BarrierMode, Def, Hint, IntPredicate, Op, Value, Values};
use midend::math::Number;
use naga::valid::FunctionInfo;
use naga::{AtomicFunction, Barrier, Block, Handle, Statement, SwitchCase, SwitchValue, TypeInner};
use smallvec::SmallVec;

use super::{Expr, Frame, Item, Lowering};
use crate::error::Result;
use crate::memory;
use crate::vulkan::{Atomic, Kind, Place};

const WORKGROUP_BARRIER: BarrierMode = BarrierMode::SYNC_GROUP.union(BarrierMode::GROUP_SHARED);

fn fences(barrier: Barrier) -> BarrierMode {
    let mut fences = BarrierMode::empty();
    fences.set(
        BarrierMode::DEVICE_RESOURCES,
        barrier.intersects(Barrier::STORAGE | Barrier::TEXTURE),
    );
    fences.set(
        BarrierMode::GROUP_SHARED,
        barrier.contains(Barrier::WORK_GROUP),
    );
    fences
}

impl<'a> Lowering<'a> {
    /// Lowers the body of a function here, and gives its result. `number` tells it from all others.
    pub(super) fn expand(
        &mut self,
        number: usize,
        function: &'a naga::Function,
        info: &'a FunctionInfo,
        arguments: Vec<Item>,
    ) -> Result<Values> {
        let name = || format!("'{}'", function.name.as_deref().unwrap_or_default());
        self.shader
            .inliner
            .enter(&mut self.shader.b, number, name)?;
        self.shader.spend(function.expressions.len())?;
        let mut frame = Frame::new(&function.expressions, Some(info));
        frame.items = vec![None; function.expressions.len()];
        frame.arguments = arguments;
        let caller = std::mem::replace(&mut self.frame, frame);
        for (handle, local) in function.local_variables.iter() {
            let item = self.nested(function.local_variables.get_span(handle), |this| {
                this.local(local)
            })?;
            self.frame.locals.push(item);
        }
        self.block(&function.body)?;
        // naga lets a function with a result end in `discard`.
        if let Some(result) = &function.result
            && self.shader.b.is_reachable()
        {
            let ty = self.ty(result.ty)?;
            let zeros = self.shader.filled(ty, Def::Const(0))?;
            self.shader.inliner.ret(&mut self.shader.b, &zeros);
        }
        self.frame = caller;
        Ok(self.shader.inliner.leave(&mut self.shader.b))
    }

    fn local(&mut self, local: &naga::LocalVariable) -> Result<Item> {
        let ty = self.ty(local.ty)?;
        if self.shader.types[ty].kind == Kind::RayQuery {
            return Ok(Item::RayQuery(self.new_query()));
        }
        let place = memory::allocate(&mut self.shader, ty)?;
        match local.init {
            Some(init) => self.assign(place, init)?,
            None => self.shader.store_zeros(place)?,
        }
        Ok(Item::Place(place))
    }

    fn assign(&mut self, place: Place, value: Expr) -> Result {
        if let naga::Expression::ZeroValue(_) = self.frame.expressions[value] {
            return self.shader.store_zeros(place);
        }
        let leaves = self.value(value)?;
        self.shader.store(place, &leaves)
    }

    fn block(&mut self, block: &'a Block) -> Result {
        for (statement, &span) in block.span_iter() {
            if !self.shader.b.is_reachable() {
                break;
            }
            self.nested(span, |this| this.statement(statement))?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Result {
        match *statement {
            Statement::Emit(ref range) => {
                for expr in range.clone() {
                    let item = self.evaluate(expr)?;
                    self.frame.items[expr.index()] = Some(item);
                }
            }
            Statement::Block(ref body) => self.block(body)?,
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let condition = self.scalar(condition)?;
                self.shader.b.begin_if(condition, Hint::None);
                self.block(accept)?;
                self.shader.b.begin_else();
                self.block(reject)?;
                self.shader.b.end();
            }
            Statement::Switch {
                selector,
                ref cases,
            } => self.switch(selector, cases)?,
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => self.repeat(body, continuing, break_if)?,
            Statement::Break => {
                let target = self
                    .frame
                    .break_target
                    .expect("naga has checked that this is in a loop or a switch");
                self.shader.b.exit(target, &[]);
            }
            Statement::Continue => {
                let target = self
                    .frame
                    .continue_target
                    .expect("naga has checked that this is in a loop");
                self.shader.b.exit(target, &[]);
            }
            Statement::Return { value } => {
                let leaves = self.optional_value(value)?.unwrap_or_default();
                self.shader.inliner.ret(&mut self.shader.b, &leaves);
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => self.call(function, arguments, result)?,
            // The lane goes on, as a helper.
            Statement::Kill => self.shader.discard(),
            // The lanes of a wave that are together need not wait for each other.
            Statement::ControlBarrier(Barrier::SUB_GROUP) => {}
            Statement::ControlBarrier(barrier) => self
                .shader
                .barrier(fences(barrier) | BarrierMode::SYNC_GROUP)?,
            Statement::MemoryBarrier(barrier) => self.shader.barrier(fences(barrier))?,
            Statement::Store { pointer, value } => {
                let place = self.place(pointer)?;
                if self.is_atomic(pointer) {
                    // A plain store might stay in a cache that other groups do not see.
                    let value = self.scalar(value)?;
                    self.shader
                        .atomic(place, Atomic::Update(AtomicOp::Exchange, value))?;
                } else {
                    self.assign(place, value)?;
                }
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let place = self.place(pointer)?;
                self.shader.barrier(WORKGROUP_BARRIER)?;
                let leaves = self.shader.load(place)?;
                self.shader.barrier(WORKGROUP_BARRIER)?;
                self.set_result(result, &leaves)?;
            }
            Statement::Atomic {
                pointer,
                fun,
                value,
                result,
            } => {
                let place = self.place(pointer)?;
                let leaves = self.atomic(place, fun, value)?;
                if let Some(result) = result {
                    self.set_result(result, &leaves)?;
                }
            }
            Statement::ImageAtomic {
                image,
                coordinate,
                array_index,
                fun,
                value,
            } => {
                let image = self.value(image)?;
                let coordinates = self.texel_coordinates(coordinate, array_index)?;
                let ty = self.type_of(value)?;
                let place = self.shader.texel_place(&image, &coordinates, ty)?;
                self.atomic(place, fun, value)?;
            }
            Statement::ImageStore {
                image,
                coordinate,
                array_index,
                value,
            } => {
                let image = self.image(image)?;
                let coordinates = self.texel_coordinates(coordinate, array_index)?;
                let texel = self.value(value)?;
                self.shader
                    .write_texel(&image, &coordinates, None, &texel)?;
            }
            Statement::RayQuery { query, ref fun } => self.ray_query(query, fun)?,
            Statement::SubgroupBallot { result, predicate } => {
                let leaves = self.ballot(predicate)?;
                self.set_result(result, &leaves)?;
            }
            Statement::SubgroupGather {
                mode,
                argument,
                result,
            } => {
                let leaves = self.read_lane(mode, argument)?;
                self.set_result(result, &leaves)?;
            }
            Statement::SubgroupCollectiveOperation {
                op,
                collective_op,
                argument,
                result,
            } => {
                let leaves = self.combine_lanes(op, collective_op, argument)?;
                self.set_result(result, &leaves)?;
            }
            Statement::SubgroupBallotFindBit {
                order,
                argument,
                result,
            } => {
                let lane = self.find_in_ballot(order, argument)?;
                self.set_result(result, &[lane])?;
            }
            // Only Vulkan's validation layers print.
            Statement::DebugPrintf { .. } => {}
            Statement::RayPipelineFunction(_) | Statement::HitObject { .. } => {
                refuse!("ray-tracing pipelines are not supported")
            }
            Statement::CooperativeStore { .. } => refuse!("cooperative matrices are not supported"),
        }
        Ok(())
    }

    fn call(
        &mut self,
        callee: Handle<naga::Function>,
        arguments: &[Expr],
        result: Option<Expr>,
    ) -> Result {
        let arguments = arguments
            .iter()
            .map(|&argument| self.item(argument))
            .collect::<Result<_>>()?;
        let leaves = self.expand(
            callee.index(),
            &self.module.functions[callee],
            &self.info[callee],
            arguments,
        )?;
        let is_known = |&leaf| self.shader.b.as_const(leaf).is_some();
        self.frame.has_call_results |= !leaves.iter().all(is_known);
        match result {
            // A call may never return.
            Some(result) if self.shader.b.is_reachable() => self.set_result(result, &leaves),
            _ => Ok(()),
        }
    }

    fn switch(&mut self, selector: Expr, cases: &'a [SwitchCase]) -> Result {
        let selector = self.scalar(selector)?;
        let scope = self.shader.b.begin_switch(selector, Hint::None);
        let outer = self.frame.break_target.replace(scope);
        let mut default = None;
        // naga gives a clause of several selectors as empty cases that fall through to its body.
        for clause in cases.split_inclusive(|case| !case.fall_through) {
            let body = &clause[clause.len() - 1].body;
            let selectors = clause.iter().map(|case| match case.value {
                SwitchValue::I32(value) => Some(value as u64),
                SwitchValue::U32(value) => Some(value.into()),
                SwitchValue::Default => None,
            });
            match selectors.collect::<Option<SmallVec<[u64; 4]>>>() {
                Some(selectors) => {
                    self.shader.b.begin_arm(&selectors);
                    self.block(body)?;
                }
                None => default = Some(body),
            }
        }
        if let Some(body) = default {
            self.shader.b.begin_arm(&[]);
            self.block(body)?;
        }
        self.frame.break_target = outer;
        self.shader.b.end();
        Ok(())
    }

    /// `loop { block { body } continuing }`, so that lanes meet again after a `continue`.
    fn repeat(&mut self, body: &'a Block, continuing: &'a Block, break_if: Option<Expr>) -> Result {
        let (scope, _) = self.shader.b.begin_loop(&[], Hint::None);
        let outer_break = self.frame.break_target.replace(scope);
        let outer_continue = self
            .frame
            .continue_target
            .replace(self.shader.b.begin_block());
        self.block(body)?;
        self.shader.b.end();
        self.frame.break_target = outer_break;
        self.frame.continue_target = outer_continue;

        let was_continuing = std::mem::replace(&mut self.frame.is_continuing, true);
        self.block(continuing)?;
        if let Some(condition) = break_if
            && self.shader.b.is_reachable()
        {
            let condition = self.scalar(condition)?;
            let b = &mut self.shader.b;
            b.begin_if(condition, Hint::None);
            b.exit(scope, &[]);
            b.end();
        }
        self.frame.is_continuing = was_continuing;
        self.shader.b.end();
        Ok(())
    }

    pub(super) fn is_atomic(&self, pointer: Expr) -> bool {
        match *self.inner(pointer) {
            TypeInner::Pointer { base, .. } => {
                matches!(self.module.types[base].inner, TypeInner::Atomic(_))
            }
            _ => false,
        }
    }

    /// Gives the old value, and after a comparison also whether it was replaced.
    fn atomic(&mut self, place: Place, function: AtomicFunction, operand: Expr) -> Result<Values> {
        let number = self.scalar_of(operand).number;
        let value = self.scalar(operand)?;
        let by_sign = |signed, unsigned| {
            Atomic::Update(
                if number == Number::Signed {
                    signed
                } else {
                    unsigned
                },
                value,
            )
        };
        let atomic = match function {
            AtomicFunction::Add if number == Number::Float => Atomic::Float(Op::FAdd, value),
            AtomicFunction::Subtract if number == Number::Float => Atomic::Float(Op::FSub, value),
            AtomicFunction::Add => Atomic::Update(AtomicOp::Add, value),
            AtomicFunction::Subtract => Atomic::Subtract(value),
            AtomicFunction::And => Atomic::Update(AtomicOp::And, value),
            AtomicFunction::InclusiveOr => Atomic::Update(AtomicOp::Or, value),
            AtomicFunction::ExclusiveOr => Atomic::Update(AtomicOp::Xor, value),
            AtomicFunction::Min => by_sign(AtomicOp::SMin, AtomicOp::UMin),
            AtomicFunction::Max => by_sign(AtomicOp::SMax, AtomicOp::UMax),
            AtomicFunction::Exchange { compare: None } => Atomic::Update(AtomicOp::Exchange, value),
            AtomicFunction::Exchange {
                compare: Some(expected),
            } => return self.compare_exchange(place, expected, value),
        };
        Ok(Values::from_slice(&[self.shader.atomic(place, atomic)?]))
    }

    fn compare_exchange(&mut self, place: Place, expected: Expr, new: Value) -> Result<Values> {
        let expected = self.scalar(expected)?;
        let old = self
            .shader
            .atomic(place, Atomic::CompareExchange { expected, new })?;
        let is_exchanged = self.shader.b.icmp(IntPredicate::Eq, old, expected);
        Ok(Values::from_slice(&[old, is_exchanged]))
    }
}
