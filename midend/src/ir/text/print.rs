//! Writes the text.

use std::fmt::{self, Display, Formatter};

use super::names::{Names, Symbols, literal};
use crate::entity::Table;
use crate::interface::{Contents, ResourceType};
use crate::ir::*;

/// Gives the remark, if any, to put beside the definition of a value.
type Comment<'a> = &'a dyn Fn(Value, &Names) -> Option<String>;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let symbols = Symbols::of(self);
        if self.interface.all_resources_bound {
            writeln!(f, "all_resources_bound")?;
        }
        if self.interface.resources_may_alias {
            writeln!(f, "resources_may_alias")?;
        }
        for (id, resource) in self.interface.resources.iter() {
            write!(
                f,
                "resource {} = {}",
                symbols.resources[id],
                resource_type(resource.ty)
            )?;
            if resource.count != 1 {
                write!(f, " count {}", resource.count)?;
            }
            writeln!(f)?;
        }
        for (id, &ty) in self.interface.resource_types.iter() {
            writeln!(f, "heap {id:?} = {}", resource_type(ty))?;
        }
        for (id, global) in self.globals.iter() {
            write!(
                f,
                "global {} = {:?} {} x {}",
                symbols.globals[id], global.storage, global.len, global.ty
            )?;
            if let Some(record) = global.record {
                write!(f, " record {record:?}")?;
            }
            if !global.init.is_empty() {
                let elements = global.init.iter().map(|&bits| {
                    literal(Const {
                        ty: global.ty,
                        bits,
                    })
                });
                write!(f, " [{}]", list(elements))?;
            }
            writeln!(f)?;
        }
        for id in self.functions.ids() {
            self.write_function(f, id, &symbols, &|_, _| None)?;
        }
        Ok(())
    }
}

impl Module {
    /// The text of one function.
    pub fn function_text(&self, id: FuncId) -> String {
        self.annotated(id, &|_, _| None)
    }

    /// The text of one function, where `comment` may add a remark to each value's definition.
    pub fn annotated(&self, id: FuncId, comment: Comment) -> String {
        fmt::from_fn(|f| self.write_function(f, id, &Symbols::of(self), comment)).to_string()
    }

    fn write_function(
        &self,
        f: &mut Formatter,
        id: FuncId,
        symbols: &Symbols,
        comment: Comment,
    ) -> fmt::Result {
        let function = &self.functions[id];
        let name = &symbols.functions[id];
        let Some(tree) = &function.body else {
            return writeln!(
                f,
                "fn {name}({}){}",
                list(function.params.iter()),
                self.header_end(id)
            );
        };
        let names = Names::of(tree, symbols);
        let labels = Table::filled(tree.scopes.len(), 0);
        let mut printer = Printer {
            tree,
            symbols,
            names: &names,
            comment,
            out: f,
            labels,
            depth: 0,
        };
        write!(printer.out, "fn {name}(")?;
        printer.definitions(tree.params)?;
        write!(printer.out, "){} {{", self.header_end(id))?;
        printer.end_line(tree.params.iter())?;
        printer.region(tree.body)?;
        f.write_str("}\n")
    }

    /// What follows a function's parameters.
    fn header_end(&self, id: FuncId) -> impl Display {
        let function = &self.functions[id];
        let entry = self
            .interface
            .entries
            .iter()
            .find(|entry| entry.function == id);
        fmt::from_fn(move |f| {
            if !function.results.is_empty() {
                write!(f, " -> {}", list(function.results.iter()))?;
            }
            if function.linkage != Linkage::Exported {
                write!(f, " [{:?}]", function.linkage)?;
            }
            if let Some(threads) = entry.and_then(|entry| entry.threads()) {
                write!(f, " threads {}", list(threads.iter()))?;
            }
            Ok(())
        })
    }
}

fn list(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, item) in items.clone().enumerate() {
            write!(f, "{}{item}", if index > 0 { ", " } else { "" })?;
        }
        Ok(())
    })
}

fn flags(flags: impl bitflags::Flags) -> impl Display {
    fmt::from_fn(move |f| {
        for (name, _) in flags.iter_names() {
            write!(f, " !{}", name.to_ascii_lowercase())?;
        }
        Ok(())
    })
}

fn resource_type(ty: ResourceType) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{:?} {:?}", ty.class, ty.kind)?;
        if let Contents::Elements { stride, .. } = ty.contents {
            write!(f, " stride {stride}")?;
        }
        flags(ty.flags).fmt(f)
    })
}

struct Printer<'a, 'f> {
    tree: &'a Tree,
    symbols: &'a Symbols,
    names: &'a Names<'a>,
    comment: Comment<'a>,
    out: &'a mut Formatter<'f>,
    /// A scope is labelled with its depth, which keeps differences between listings small.
    labels: Table<Scope, usize>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn indent(&mut self) -> fmt::Result {
        write!(self.out, "{:1$}", "", self.depth.min(60) * 2)
    }

    fn definitions(&mut self, values: ValueRange) -> fmt::Result {
        let shown = values.iter().filter(|&value| self.names.is_shown(value));
        let typed =
            shown.map(|value| format!("{}: {}", self.names.show(value), self.tree.dfg.ty(value)));
        write!(self.out, "{}", list(typed))
    }

    fn end_line(&mut self, defined: impl Iterator<Item = Value>) -> fmt::Result {
        for value in defined.filter(|&value| self.names.is_shown(value)) {
            if let Some(comment) = (self.comment)(value, self.names) {
                write!(self.out, "  ; {comment}")?;
            }
        }
        writeln!(self.out)
    }

    fn region(&mut self, region: Region) -> fmt::Result {
        self.depth += 1;
        for &inst in self.tree.insts(region) {
            self.inst(inst)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn inst(&mut self, inst: Inst) -> fmt::Result {
        let tree = self.tree;
        let data = &tree.dfg[inst];
        self.indent()?;
        if !data.results.is_empty() {
            self.definitions(data.results)?;
            self.out.write_str(" = ")?;
        }
        match data.op {
            Op::Scope(scope) => {
                self.labels[scope] = self.depth;
                write!(self.out, "{:?} @{}", tree.scopes[scope].kind, self.depth)?;
            }
            Op::Exit(scope) => write!(self.out, "Exit @{}", self.labels[scope])?,
            Op::Call(callee) => write!(self.out, "Call({})", self.symbols.functions[callee])?,
            Op::Handle(resource) => {
                write!(self.out, "Handle({})", self.symbols.resources[resource])?
            }
            Op::Variable(len) => write!(self.out, "Variable {len} x {}", data.ty)?,
            op => write!(self.out, "{op:?}")?,
        }
        let args = tree.dfg.args(inst);
        if !args.is_empty() {
            write!(
                self.out,
                " {}",
                list(args.iter().map(|&arg| self.names.show(arg)))
            )?;
        }
        write!(self.out, "{}", flags(data.flags))?;
        match data.op {
            Op::Scope(scope) => self.scope(scope),
            _ => self.end_line(data.results.iter()),
        }
    }

    /// Writes what follows the operands of a scope.
    fn scope(&mut self, scope: Scope) -> fmt::Result {
        let data = &self.tree.scopes[scope];
        if !data.params.is_empty() {
            self.out.write_str(" as ")?;
            self.definitions(data.params)?;
        }
        match data.hint {
            Hint::None => {}
            Hint::Unroll(None) => self.out.write_str(" [Unroll]")?,
            Hint::Unroll(Some(count)) => write!(self.out, " [Unroll {count}]")?,
            hint => write!(self.out, " [{hint:?}]")?,
        }
        for (index, arm) in data.arms.iter().enumerate() {
            match data.kind {
                ScopeKind::If if index == 1 => self.out.write_str(" else")?,
                ScopeKind::Switch if arm.cases.is_empty() => self.out.write_str(" default")?,
                ScopeKind::Switch => write!(self.out, " case {}", list(arm.cases.iter()))?,
                _ => {}
            }
            self.out.write_str(" {")?;
            let defined = self.tree.results(scope).iter().chain(data.params.iter());
            self.end_line(defined.filter(|_| index == 0))?;
            self.region(arm.region)?;
            self.indent()?;
            self.out.write_str("}")?;
        }
        writeln!(self.out)
    }
}
