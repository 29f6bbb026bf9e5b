//! Constants, and the instructions that are neither phis nor terminators.

use midend::ir::*;
use midend::source::Span;

use super::body::{Address, Body};
use super::lex::{Cursor, Kind, Parsed, Token, fail};

/// A type other than `void`.
pub(super) fn value_type(cursor: &mut Cursor) -> Parsed<Type> {
    let span = cursor.peek().span;
    match cursor.ty()? {
        Type::Void => fail(span, "a value cannot have type void"),
        ty => Ok(ty),
    }
}

pub(super) fn constant(cursor: &mut Cursor, ty: Type) -> Parsed<Const> {
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let constant = match (cursor.peek().text, ty) {
        _ if cursor.peek().kind != Kind::Word => None,
        ("zeroinitializer", _) | ("null", Type::Ptr) | ("false", Type::I1) => {
            Some(Const::new(ty, 0))
        }
        ("true", Type::I1) => Some(Const::bool(true)),
        (text, _) if ty.is_int() => text
            .parse::<i128>()
            .ok()
            .map(|value| Const::new(ty, value as u64)),
        (text, Type::F16) if let Some(digits) = text.strip_prefix("0xH") => {
            hex(digits).map(|bits| Const::new(ty, bits))
        }
        (text, _) if ty.is_float() => {
            let value = text.strip_prefix("0x").map_or_else(
                || text.parse().ok(),
                |digits| hex(digits).map(f64::from_bits),
            );
            value.map(|value| Const::float(ty, value))
        }
        _ => None,
    };
    let Some(constant) = constant else {
        return cursor.unexpected(&format!("a value of type {ty}"));
    };
    cursor.next();
    Ok(constant)
}

const FAST_MATH: [&str; 7] = ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
const DROPPED_PROMISES: [&str; 6] = ["exact", "disjoint", "nneg", "samesign", "inbounds", "nusw"];
const VALUE_WORDS: [&str; 6] = [
    "true",
    "false",
    "null",
    "undef",
    "poison",
    "zeroinitializer",
];

impl Body<'_, '_> {
    fn flags(&mut self) -> Flags {
        let mut flags = Flags::PRECISE;
        loop {
            match self.cursor.peek().text {
                _ if self.cursor.peek().kind != Kind::Word => return flags,
                "nsw" => flags |= Flags::NO_SIGNED_WRAP,
                "nuw" => flags |= Flags::NO_UNSIGNED_WRAP,
                "volatile" => flags |= Flags::VOLATILE,
                "fast" => flags -= Flags::PRECISE,
                word if FAST_MATH.contains(&word) || DROPPED_PROMISES.contains(&word) => {}
                _ => return flags,
            }
            self.cursor.next();
        }
    }

    fn predicate<P: Copy>(&mut self, all: &[(P, &str)]) -> Parsed<P> {
        match all.iter().find(|(_, name)| self.cursor.eat(name)) {
            Some(&(predicate, _)) => Ok(predicate),
            None => self.cursor.unexpected("a predicate"),
        }
    }

    fn two_values(&mut self) -> Parsed<(Type, Values)> {
        let ty = value_type(&mut self.cursor)?;
        let first = self.value(ty)?;
        self.cursor.expect(",")?;
        Ok((ty, Values::from_slice(&[first, self.value(ty)?])))
    }

    fn comma_and_value(&mut self) -> Parsed<Value> {
        self.cursor.expect(",")?;
        self.typed_value()
    }

    fn append(
        &mut self,
        block: Block,
        op: Op,
        ty: Type,
        args: &[Value],
        flags: Flags,
        span: Span,
    ) -> Option<Value> {
        let flags = if ty.is_float() {
            flags
        } else {
            flags - Flags::PRECISE
        };
        let inst = self.cfg.dfg.add_inst(op, ty, args, flags, span);
        self.cfg.blocks[block].insts.push(inst);
        self.cfg.dfg[inst].results.iter().next()
    }

    /// Reads the rest of an instruction, and gives its value if it has one.
    pub(super) fn instruction(
        &mut self,
        block: Block,
        opcode: Token,
        span: Span,
    ) -> Parsed<Option<Value>> {
        if ["tail", "notail", "musttail"].contains(&opcode.text) {
            self.cursor.expect("call")?;
            return self.call(block, span);
        }
        let mut flags = self.flags();
        let (op, (ty, args)) = match opcode.text {
            "call" => return self.call(block, span),
            "getelementptr" => return self.address(block, span).map(Some),
            "icmp" => (
                Op::ICmp(self.predicate(&IntPredicate::ALL)?),
                self.two_values()?,
            ),
            "fcmp" => (
                Op::FCmp(self.predicate(&FloatPredicate::ALL)?),
                self.two_values()?,
            ),
            "fneg" | "freeze" => {
                let value = self.typed_value()?;
                let ty = self.cfg.dfg.ty(value);
                let (op, args) = match opcode.text {
                    "fneg" if ty.is_float() => (
                        Op::FSub,
                        vec![self.cfg.dfg.constant(Const::float(ty, -0.0)), value],
                    ),
                    "fneg" => return fail(span, "`fneg` needs a floating-point operand"),
                    // The IR has no poison, and reads `undef` as zero wherever it is computed with.
                    _ => (Op::Bitcast, vec![value]),
                };
                (op, (ty, args.into()))
            }
            "select" => {
                let args = Values::from_slice(&[
                    self.typed_value()?,
                    self.comma_and_value()?,
                    self.comma_and_value()?,
                ]);
                (Op::Select, (self.cfg.dfg.ty(args[1]), args))
            }
            "alloca" => match self.cursor.array_type()? {
                (Type::Void, _) => return fail(span, "a variable cannot have type void"),
                (ty, len) => (Op::Variable(len.unwrap_or(1)), (ty, Values::new())),
            },
            "load" => {
                let ty = value_type(&mut self.cursor)?;
                (Op::Load, (ty, self.accessed(ty)?))
            }
            "store" => {
                let value = self.typed_value()?;
                let ty = self.cfg.dfg.ty(value);
                (
                    Op::Store,
                    (ty, self.accessed(ty)?.into_iter().chain([value]).collect()),
                )
            }
            name => match LLVM_NAMES.iter().find(|(_, known)| *known == name) {
                Some(&(op, _)) if op.info().class == OpClass::Operator => (op, self.two_values()?),
                Some(&(op, _)) => {
                    let value = self.typed_value()?;
                    self.cursor.expect("to")?;
                    flags &= Flags::PRECISE;
                    (
                        op,
                        (value_type(&mut self.cursor)?, Values::from_slice(&[value])),
                    )
                }
                None => {
                    return fail(
                        opcode.span,
                        format!("`{name}` is not an instruction that is supported"),
                    );
                }
            },
        };
        Ok(self.append(block, op, ty, &args, flags, span))
    }

    /// The array and index that `, ptr %p` names, for an access of type `ty`.
    fn accessed(&mut self, ty: Type) -> Parsed<Values> {
        self.cursor.expect(",")?;
        let span = self.cursor.peek().span;
        if self.cursor.ty()? != Type::Ptr {
            return fail(span, "expected a pointer");
        }
        let pointer = self.operand(Type::Ptr)?;
        let first = self.cfg.dfg.constant(Const::new(Type::I32, 0));
        let whole = Address {
            array: pointer,
            index: first,
            element: ty,
        };
        let Address {
            array,
            index,
            element,
        } = self.addresses.get(&pointer).copied().unwrap_or(whole);
        let declared = match self.cfg.dfg.def(array) {
            Def::Result(inst) if matches!(self.cfg.dfg[inst].op, Op::Variable(_)) => {
                self.cfg.dfg[inst].ty
            }
            Def::Global(global) => self.module.module.globals[global].ty,
            _ => element,
        };
        if element != ty || declared != ty {
            return fail(
                span,
                format!("memory that holds another type cannot be accessed as {ty}"),
            );
        }
        Ok(Values::from_slice(&[array, index]))
    }

    fn address(&mut self, block: Block, span: Span) -> Parsed<Value> {
        let (element, len) = self.cursor.array_type()?;
        let [array, offset] = self.accessed(element)?[..] else {
            unreachable!("an address has two parts")
        };
        let mut index = self.comma_and_value()?;
        if len.is_some() {
            if self.cfg.dfg.as_bits(index) != Some(0) {
                return fail(span, "the first index into an array must be 0");
            }
            index = self.comma_and_value()?;
        }
        let from = self.cfg.dfg.ty(index);
        if from != Type::I32 {
            let resize = if from == Type::I64 {
                Op::Trunc
            } else {
                Op::SExt
            };
            index = match self.cfg.dfg.as_const(index) {
                Some(known) => self
                    .cfg
                    .dfg
                    .constant(Const::new(Type::I32, known.signed() as u64)),
                None => self
                    .append(block, resize, Type::I32, &[index], Flags::empty(), span)
                    .unwrap_or(index),
            };
        }
        if self.cfg.dfg.as_bits(offset) != Some(0) {
            index = self
                .append(
                    block,
                    Op::Add,
                    Type::I32,
                    &[offset, index],
                    Flags::empty(),
                    span,
                )
                .unwrap_or(index);
        }
        let address = self.stand_in(Type::Ptr);
        self.addresses.insert(
            address,
            Address {
                array,
                index,
                element,
            },
        );
        Ok(address)
    }

    fn call(&mut self, block: Block, span: Span) -> Parsed<Option<Value>> {
        self.cursor.skip_to_type();
        let results = match self.cursor.ty()? {
            Type::Void => Vec::new(),
            ty => vec![ty],
        };
        if self.cursor.peek().is("(") {
            self.cursor.skip();
            self.cursor.eat("*");
        }
        let name = self.cursor.take(Kind::Global, "the name of a function")?;
        let mut args = Values::new();
        self.cursor.expect("(")?;
        while !self.cursor.eat(")") {
            if !args.is_empty() {
                self.cursor.expect(",")?;
            }
            let ty = value_type(&mut self.cursor)?;
            let is_attribute = |token: Token| {
                token.kind == Kind::Word
                    && token.text.starts_with(['(', '_'])
                        | token.text.starts_with(char::is_alphabetic)
                    && !VALUE_WORDS.contains(&token.text)
            };
            while is_attribute(self.cursor.peek()) {
                self.cursor.eat("align");
                self.cursor.skip();
            }
            args.push(self.value(ty)?);
        }
        let attributes = self
            .cursor
            .skip_until(|token| token.starts_line || token.is(",") || token.is("}"));

        let stem = name.text.rsplit_once('.').map(|(stem, _)| stem);
        if let (Some(&(op, _)), &[ty]) = (
            LLVM_INTRINSICS
                .iter()
                .find(|&&(_, known)| Some(known) == stem),
            &results[..],
        ) {
            return Ok(self.append(block, op, ty, &args, Flags::empty(), span));
        }
        let params: Vec<Type> = args.iter().map(|&arg| self.cfg.dfg.ty(arg)).collect();
        let functions = &mut self.module.module.functions;
        let callee = *self.module.functions.entry(name.text).or_insert_with(|| {
            let undeclared = Function::new(name.text, Linkage::Exported, name.span);
            functions.push(Function {
                params: params.clone(),
                results: results.clone(),
                ..undeclared
            })
        });
        let function = &self.module.module.functions[callee];
        if (&function.params, &function.results) != (&params, &results)
            || self.module.globals.contains_key(name.text)
        {
            return fail(
                name.span,
                format!("this call does not match the type of `@{}`", name.text),
            );
        }
        let is_convergent =
            function.convergent || self.module.has_attribute(attributes, "convergent");
        let flags = if is_convergent {
            Flags::CONVERGENT
        } else {
            Flags::empty()
        };
        let inst =
            self.cfg
                .dfg
                .add_variadic(Op::Call(callee), Type::Void, &args, results, flags, span);
        self.cfg.blocks[block].insts.push(inst);
        Ok(self.cfg.dfg[inst].results.iter().next())
    }
}
