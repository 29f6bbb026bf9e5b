//! The tree as text, for people and for tests' expected results.

use std::fmt::{self, Display, Formatter};

use super::{Def, Dfg, Hint, Inst, Module, Op, Region, ScopeKind, Tree, Type, Value};
use crate::entity::{Entity, Table};

/// Shows a value as an operand: a constant, its name in LLVM text, or its number.
pub struct ValueName<'a>(pub &'a Dfg, pub Value);

impl Display for ValueName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(dfg, value) = *self;
        match (dfg.def(value), dfg.as_const(value), dfg.names.get(&value)) {
            (_, Some(constant), _) => constant.fmt(f),
            (Def::Global(global), ..) => write!(f, "{global:?}"),
            (Def::Undef, ..) => f.write_str("undef"),
            (Def::Absent, ..) => f.write_str("_"),
            (.., Some(name)) => write!(f, "%{name}"),
            _ => write!(f, "%v{}", value.index()),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, global) in self.globals.iter() {
            writeln!(f, "{id:?} = {:?} {} x {}  ; {}", global.storage, global.len, global.ty, global.name)?;
        }
        for (id, function) in self.functions.iter() {
            match &function.body {
                Some(body) => write!(f, "{id:?} {}{}", function.name, body.annotated(&|_| None))?,
                None => writeln!(f, "{id:?} {}", function.name)?,
            }
        }
        Ok(())
    }
}

impl Tree {
    /// The text of the body, where `comment` may add a remark to each value's definition.
    pub fn annotated<'a>(&'a self, comment: &'a dyn Fn(Value) -> Option<String>) -> impl Display + 'a {
        fmt::from_fn(move |out| {
            let labels = Table::filled(self.scopes.len(), 0);
            let mut printer = Printer { tree: self, comment, out, labels, depth: 0 };
            printer.out.write_str("(")?;
            printer.definitions(self.params.iter())?;
            printer.out.write_str(") {")?;
            printer.end_line(self.params.iter())?;
            printer.region(self.body)?;
            printer.out.write_str("}\n")
        })
    }
}

impl Display for Tree {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.annotated(&|_| None).fmt(f)
    }
}

struct Printer<'a, 'f> {
    tree: &'a Tree,
    comment: &'a dyn Fn(Value) -> Option<String>,
    out: &'a mut Formatter<'f>,
    /// A scope is labelled with its depth, which keeps differences between listings small.
    labels: Table<super::Scope, usize>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn indent(&mut self) -> fmt::Result {
        write!(self.out, "{:1$}", "", self.depth.min(60) * 2)
    }

    fn definitions(&mut self, values: impl Iterator<Item = Value>) -> fmt::Result {
        let dfg = &self.tree.dfg;
        for (index, value) in values.enumerate() {
            write!(
                self.out,
                "{}{}: {}",
                if index > 0 { ", " } else { "" },
                ValueName(dfg, value),
                dfg.ty(value)
            )?;
        }
        Ok(())
    }

    fn end_line(&mut self, defined: impl Iterator<Item = Value>) -> fmt::Result {
        for comment in defined.filter_map(self.comment) {
            write!(self.out, "  ; {comment}")?;
        }
        writeln!(self.out)
    }

    fn region(&mut self, region: Region) -> fmt::Result {
        self.depth += 1;
        self.tree.insts(region).iter().try_for_each(|&inst| self.inst(inst))?;
        self.depth -= 1;
        Ok(())
    }

    fn inst(&mut self, inst: Inst) -> fmt::Result {
        let tree = self.tree;
        let data = &tree.dfg[inst];
        self.indent()?;
        if !data.results.is_empty() {
            self.definitions(data.results.iter())?;
            self.out.write_str(" = ")?;
        }
        match data.op {
            Op::Scope(scope) => {
                self.labels[scope] = self.depth;
                write!(self.out, "{:?} @{}", tree.scopes[scope].kind, self.depth)?;
            }
            Op::Exit(scope) => write!(self.out, "Exit @{}", self.labels[scope])?,
            Op::Variable(len) if data.ty != Type::Void => write!(self.out, "Variable {len} x {}", data.ty)?,
            op => write!(self.out, "{op:?}")?,
        }
        for (index, &arg) in tree.dfg.args(inst).iter().enumerate() {
            write!(self.out, "{} {}", if index > 0 { "," } else { "" }, ValueName(&tree.dfg, arg))?;
        }
        for (flag, _) in data.flags.iter_names() {
            write!(self.out, " !{}", flag.to_ascii_lowercase())?;
        }
        let Op::Scope(scope) = data.op else { return self.end_line(data.results.iter()) };

        let scope = &tree.scopes[scope];
        if !scope.params.is_empty() {
            self.out.write_str(" as ")?;
            self.definitions(scope.params.iter())?;
        }
        if scope.hint != Hint::None {
            write!(self.out, " [{:?}]", scope.hint)?;
        }
        for (index, arm) in scope.arms.iter().enumerate() {
            match scope.kind {
                ScopeKind::If if index == 1 => self.out.write_str(" else")?,
                ScopeKind::Switch if arm.cases.is_empty() => self.out.write_str(" default")?,
                ScopeKind::Switch => write!(self.out, " case {:?}", arm.cases)?,
                _ => {}
            }
            self.out.write_str(" {")?;
            self.end_line(data.results.iter().chain(scope.params.iter()).filter(|_| index == 0))?;
            self.region(arm.region)?;
            self.indent()?;
            self.out.write_str("}")?;
        }
        writeln!(self.out)
    }
}
