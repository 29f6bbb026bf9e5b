//! Writes statements.

use super::Printer;
use super::declarations::{STORE_OUTPUT, recorder};
use super::expression::{raw_method, symbol};
use crate::fuzz::expression::{Binary, Expression, Op};
use crate::fuzz::program::*;

impl Printer<'_> {
    fn line(&mut self, text: &str) {
        self.text
            .extend(["  ".repeat(self.depth).as_str(), text, "\n"]);
    }

    pub(super) fn block(&mut self, block: &Block) {
        self.depth += 1;
        for statement in block {
            self.statement(statement);
        }
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        let line = match statement {
            Statement::Assign { place, op, value } => self.assignment(place, *op, value),
            Statement::Record(value) => {
                self.need_record(&value.ty);
                format!("{}({});", recorder(&value.ty), self.expression(value))
            }
            Statement::Call {
                helper,
                args,
                result,
            } => {
                self.helpers.insert(*helper);
                let args = self.list(
                    args.iter()
                        .map(|(Argument::Value(arg) | Argument::Lvalue(arg))| arg),
                );
                format!("{} = helper{helper}({args});", self.variable(*result).name)
            }
            Statement::Atomic(atomic) => self.atomic(atomic),
            Statement::Barrier(Barrier::Group) => "GroupMemoryBarrierWithGroupSync();".to_owned(),
            Statement::Barrier(Barrier::Device) => "DeviceMemoryBarrierWithGroupSync();".to_owned(),
            Statement::Barrier(Barrier::All) => "AllMemoryBarrierWithGroupSync();".to_owned(),
            Statement::If {
                hint,
                condition,
                then,
                otherwise,
            } => {
                return self.branch(*hint, condition, then, otherwise);
            }
            Statement::Switch { selector, cases } => return self.switch(selector, cases),
            Statement::Loop(repetition) => return self.repetition(repetition),
            Statement::Break => "break;".to_owned(),
            Statement::Continue => "continue;".to_owned(),
            Statement::Return(Some(value)) => format!("return {};", self.expression(value)),
            Statement::Return(None) if self.program.stores_each_record => "return;".to_owned(),
            Statement::Return(None) => format!("{STORE_OUTPUT} return;"),
        };
        self.line(&line);
    }

    fn assignment(&mut self, place: &Expression, op: Option<Binary>, value: &Expression) -> String {
        let value = self.expression(value);
        if let (Op::Raw, [buffer, address]) = (&place.op, &place.args[..]) {
            let method = raw_method("Store", &place.ty);
            return format!(
                "{}.{method}({}, {value});",
                self.expression(buffer),
                self.expression(address)
            );
        }
        format!(
            "{} {}= {value};",
            self.expression(place),
            op.and_then(symbol).unwrap_or_default()
        )
    }

    fn atomic(
        &mut self,
        Atomic {
            op,
            place,
            operands,
            original,
        }: &Atomic,
    ) -> String {
        let name = match op {
            AtomicOp::Combine(op) => format!("Interlocked{op:?}"),
            AtomicOp::CompareExchange if original.is_none() => "InterlockedCompareStore".to_owned(),
            AtomicOp::CompareExchange => "InterlockedCompareExchange".to_owned(),
            AtomicOp::Exchange => "InterlockedExchange".to_owned(),
        };
        let mut args = self.list(operands);
        if let Some(original) = *original {
            args += &format!(", {}", self.variable(original).name);
        }
        if let (Op::Raw, [buffer, address]) = (&place.op, &place.args[..]) {
            let suffix = if place.ty.scalar().bits() == 64 {
                "64"
            } else {
                ""
            };
            return format!(
                "{}.{name}{suffix}({}, {args});",
                self.expression(buffer),
                self.expression(address)
            );
        }
        format!("{name}({}, {args});", self.expression(place))
    }

    fn branch(
        &mut self,
        hint: Option<Hint>,
        condition: &Expression,
        then: &Block,
        otherwise: &Block,
    ) {
        let head = format!("{}if ({}) {{", attribute(hint), self.expression(condition));
        self.line(&head);
        self.block(then);
        if !otherwise.is_empty() {
            self.line("} else {");
            self.block(otherwise);
        }
        self.line("}");
    }

    fn switch(&mut self, selector: &Expression, cases: &[Case]) {
        let head = format!("switch ({}) {{", self.expression(selector));
        self.line(&head);
        for Case { label, body } in cases {
            self.line(&label.map_or("default:".to_owned(), |label| format!("case {label}:")));
            self.block(body);
        }
        // A label needs a statement.
        self.line(if cases.last().is_some_and(|case| case.body.is_empty()) {
            ";}"
        } else {
            "}"
        });
    }

    fn repetition(
        &mut self,
        Loop {
            form,
            hint,
            counter,
            bound,
            body,
        }: &Loop,
    ) {
        let i = &self.variable(*counter).name;
        let hint = attribute(*hint);
        let bound = self.operand(bound);
        match form {
            LoopForm::For => {
                self.line(&format!("{hint}for ({i} = 0; {i} < {bound}; {i}++) {{"));
                self.block(body);
            }
            LoopForm::DoWhile => {
                self.line(&format!("{i} = 0;"));
                self.line(&format!("{hint}do {{"));
                self.block(body);
                // The bound may read the counter, so the two are sequenced.
                return self.line(&format!("}} while (++{i} != 0 && {i} < {bound});"));
            }
            LoopForm::Forever { last } => {
                self.line(&format!("{hint}for ({i} = 0;; {i}++) {{"));
                self.exit(&format!("{i} >= {bound}"), last, "break;");
                self.block(body);
            }
            LoopForm::Waterfall { has_flag } => {
                let done = format!("done{}", self.depth);
                let head = if *has_flag {
                    format!("bool {done} = false; !{done};")
                } else {
                    ";;".to_owned()
                };
                let leave = if *has_flag {
                    format!("{done} = true;")
                } else {
                    "break;".to_owned()
                };
                self.line(&format!("{i} = {bound};"));
                self.line(&format!("{hint}for ({head}) {{"));
                self.exit(&format!("WaveReadLaneFirst({i}) == {i}"), body, &leave);
            }
        }
        self.line("}");
    }

    /// The branch by which threads leave a loop.
    fn exit(&mut self, condition: &str, block: &Block, leave: &str) {
        self.depth += 1;
        self.line(&format!("if ({condition}) {{"));
        self.block(block);
        self.line(&format!("  {leave}"));
        self.line("}");
        self.depth -= 1;
    }
}

fn attribute(hint: Option<Hint>) -> &'static str {
    match hint {
        None => "",
        Some(Hint::Branch) => "[branch] ",
        Some(Hint::Flatten) => "[flatten] ",
        Some(Hint::Loop) => "[loop] ",
        Some(Hint::Unroll) => "[unroll] ",
    }
}
