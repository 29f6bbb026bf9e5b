//! The flat form as modern LLVM text, for `opt` and the reducer.
//!
//! Shaders do not come this way: their listing is DXIL. An op that LLVM has no instruction for
//! prints as a call.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter, Write};

use midend::entity::{Entity, Table};
use midend::ir::*;
use rustc_hash::FxHashSet;

/// The text of `module`, whose functions and ops each have at most one result.
pub fn print(module: &Module<Cfg>) -> String {
    let mut printer = Printer {
        module,
        out: String::new(),
        marks: BTreeSet::new(),
        needs_break_global: false,
        helpers: BTreeMap::new(),
    };
    _ = printer.module();
    printer.out
}

/// A name after its sigil, quoted where LLVM needs that.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_plain = self
            .0
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-$._".contains(c))
            && self
                .0
                .starts_with(|c: char| !c.is_ascii_digit() && c != '-');
        if is_plain {
            f.write_str(self.0)
        } else {
            write!(f, "\"{}\"", self.0)
        }
    }
}

fn constant(constant: Const) -> String {
    match constant.ty {
        Type::F16 => format!("0xH{:04X}", constant.bits),
        Type::F32 | Type::F64 => match constant.to_f64() {
            value if value.abs() < 1e9 && (value * 256.0).fract() == 0.0 => format!("{value:?}"),
            value => format!("0x{:016X}", value.to_bits()),
        },
        _ => constant.to_string(),
    }
}

fn join(items: impl Iterator<Item = impl Display>) -> String {
    items
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

struct Printer<'a> {
    module: &'a Module<Cfg>,
    out: String,
    marks: BTreeSet<u8>,
    /// Whether `dx.break.cond` is read, and is not one of the module's globals.
    needs_break_global: bool,
    /// The declaration of each function that stands for an op.
    helpers: BTreeMap<String, String>,
}

impl Printer<'_> {
    fn module(&mut self) -> fmt::Result {
        for global in self.module.globals.values() {
            let Global { ty, len, init, .. } = global;
            let kind = if global.storage == Storage::Constant {
                "constant"
            } else {
                "global"
            };
            let elements = join(
                init.iter()
                    .map(|&bits| format!("{ty} {}", constant(Const::new(*ty, bits)))),
            );
            let (linkage, init) = if init.is_empty() {
                ("external ", String::new())
            } else {
                ("", format!(" [{elements}]"))
            };
            writeln!(
                self.out,
                "@{} = {linkage}{kind} [{len} x {ty}]{init}\n",
                Quoted(&global.name)
            )?;
        }
        for function in self.module.functions.values() {
            self.function(function)?;
        }
        if self.needs_break_global {
            writeln!(
                self.out,
                "; Always zero. It keeps the code before a break inside its loop.\n"
            )?;
        }
        for declaration in self.helpers.values() {
            writeln!(self.out, "{declaration}\n")?;
        }
        if self.needs_break_global {
            writeln!(
                self.out,
                "@dx.break.cond = internal constant [1 x i32] zeroinitializer\n"
            )?;
        }
        for mark in &self.marks {
            writeln!(self.out, "!{mark} = !{{i32 {mark}}}")?;
        }
        self.out.truncate(self.out.trim_end().len());
        writeln!(self.out)
    }

    fn function(&mut self, function: &Function<Cfg>) -> fmt::Result {
        let name = Quoted(&function.name);
        let result = function.results.first().unwrap_or(&Type::Void);
        let mut attributes = String::new();
        if function.convergent {
            attributes += " convergent";
        }
        if function.linkage == Linkage::NoInline {
            attributes += " noinline";
        }
        let Some(cfg) = &function.body else {
            return writeln!(
                self.out,
                "declare {result} @{name}({}){attributes}\n",
                join(function.params.iter())
            );
        };
        let mut body = Body::new(self.module, cfg);
        writeln!(
            self.out,
            "define {result} @{name}({}){attributes} {{",
            join(cfg.params.iter().map(|param| body.typed(param)))
        )?;
        let incoming = cfg.incoming();
        for (block, data) in cfg.blocks.iter() {
            writeln!(
                self.out,
                "{}{}:",
                if block == Block::ENTRY { "" } else { "\n" },
                body.labels[block]
            )?;
            for (position, &param) in data.params.iter().enumerate() {
                let inputs = incoming[block].iter().map(|&(from, index)| {
                    format!(
                        "[ {}, %{} ]",
                        body.value(cfg.blocks[from].edges[index as usize].args[position]),
                        body.labels[from]
                    )
                });
                writeln!(
                    self.out,
                    "  {} = phi {} {}",
                    body.value(param),
                    cfg.dfg.ty(param),
                    join(inputs)
                )?;
            }
            for &inst in &data.insts {
                if cfg.dfg[inst].op != Op::Step {
                    self.inst(&mut body, inst)?;
                }
            }
            write!(self.out, "  {}", body.terminator(data))?;
            if let Some(mark) = data.mark {
                self.marks.insert(mark as u8);
                write!(self.out, ", !dx.BranchKind !{}", mark as u8)?;
            }
            writeln!(self.out)?;
        }
        writeln!(self.out, "}}\n")
    }

    fn inst(&mut self, body: &mut Body, inst: Inst) -> fmt::Result {
        let dfg = &body.cfg.dfg;
        let &InstData {
            op,
            ty,
            flags,
            results,
            ..
        } = &dfg[inst];
        let args = dfg.args(inst);
        let word = |flag, word| if flags.contains(flag) { word } else { "" };
        let fast = if ty.is_float() && !flags.contains(Flags::PRECISE) {
            " fast"
        } else {
            ""
        };
        let volatile = word(Flags::VOLATILE, " volatile");
        let result = results.iter().next();
        let result_type = result.map_or(Type::Void, |result| dfg.ty(result));
        let typed_args = join(args.iter().map(|&arg| body.typed(arg)));

        let text = match (op, args, LLVM_NAMES.iter().find(|(known, _)| *known == op)) {
            (_, &[_], Some((_, name))) => format!("{name} {typed_args} to {ty}"),
            (_, &[a, b], Some((_, name))) => {
                let wrap = [
                    word(Flags::NO_UNSIGNED_WRAP, " nuw"),
                    word(Flags::NO_SIGNED_WRAP, " nsw"),
                ]
                .concat();
                format!("{name}{wrap}{fast} {}, {}", body.typed(a), body.value(b))
            }
            (Op::ICmp(test), &[a, b], _) => {
                format!("icmp {} {}, {}", test.name(), body.typed(a), body.value(b))
            }
            (Op::FCmp(test), &[a, b], _) => {
                format!(
                    "fcmp{fast} {} {}, {}",
                    test.name(),
                    body.typed(a),
                    body.value(b)
                )
            }
            (Op::Select, ..) => format!("select {typed_args}"),
            (Op::Variable(1), ..) => format!("alloca {ty}"),
            (Op::Variable(len), ..) => format!("alloca [{len} x {ty}]"),
            (Op::Load, &[array, index], _) => {
                format!(
                    "load{volatile} {ty}, ptr {}",
                    self.address(body, ty, array, index)?
                )
            }
            (Op::Store, &[array, index, value], _) => {
                format!(
                    "store{volatile} {}, ptr {}",
                    body.typed(value),
                    self.address(body, ty, array, index)?
                )
            }
            (Op::OpaqueZero, ..) => {
                let mut globals = self.module.globals.values();
                self.needs_break_global = globals.all(|global| global.name != "dx.break.cond");
                "load volatile i32, ptr @dx.break.cond".into()
            }
            (Op::Call(callee), ..) => {
                let callee = &self.module.functions[callee];
                let convergent = if callee.convergent {
                    ""
                } else {
                    word(Flags::CONVERGENT, " convergent")
                };
                format!(
                    "call {result_type} @{}({typed_args}){convergent}",
                    Quoted(&callee.name)
                )
            }
            _ => {
                let name = match LLVM_INTRINSICS.iter().find(|&&(known, _)| known == op) {
                    Some((_, name)) => format!("{name}.{ty}"),
                    None => format!("dx.{}.{ty}", op.info().name),
                };
                if self
                    .module
                    .functions
                    .values()
                    .all(|function| function.name != name)
                {
                    let params = join(args.iter().map(|&arg| dfg.ty(arg)));
                    self.helpers.insert(
                        name.clone(),
                        format!("declare {result_type} @{name}({params})"),
                    );
                }
                format!("call {result_type} @{name}({typed_args})")
            }
        };
        match result {
            Some(result) => writeln!(self.out, "  {} = {text}", body.value(result)),
            None => writeln!(self.out, "  {text}"),
        }
    }

    /// The address of an element, after printing the `getelementptr` that it may need.
    fn address(
        &mut self,
        body: &mut Body,
        ty: Type,
        array: Value,
        index: Value,
    ) -> Result<String, fmt::Error> {
        if body.cfg.dfg.as_bits(index) == Some(0) {
            return Ok(body.value(array));
        }
        let name = format!("%{}", body.fresh("element"));
        writeln!(
            self.out,
            "  {name} = getelementptr {ty}, {}, {}",
            body.typed(array),
            body.typed(index)
        )?;
        Ok(name)
    }
}

/// The names of one function.
struct Body<'a> {
    module: &'a Module<Cfg>,
    cfg: &'a Cfg,
    taken: FxHashSet<String>,
    names: Table<Value, String>,
    labels: Table<Block, String>,
}

impl<'a> Body<'a> {
    fn new(module: &'a Module<Cfg>, cfg: &'a Cfg) -> Self {
        let names = Table::filled(cfg.dfg.value_count(), String::new());
        let mut body = Self {
            module,
            cfg,
            taken: FxHashSet::default(),
            names,
            labels: Table::default(),
        };
        let defined = cfg.blocks.values().flat_map(|block| {
            block.params.iter().copied().chain(
                block
                    .insts
                    .iter()
                    .flat_map(|&inst| cfg.dfg[inst].results.iter()),
            )
        });
        for (count, value) in cfg.params.iter().chain(defined).enumerate() {
            let name = cfg
                .dfg
                .names
                .get(&value)
                .map_or_else(|| format!("t{count}"), |name| lettered(name, 'v'));
            body.names[value] = body.fresh(&name);
        }
        for (block, data) in cfg.blocks.iter() {
            let name = match (&data.name, data.mark) {
                (Some(name), _) => lettered(name, 'b'),
                _ if block == Block::ENTRY => "entry".into(),
                (_, Some(BranchKind::IfEnd)) => format!("endif{}", block.index()),
                (_, Some(BranchKind::SwitchEnd)) => format!("endswitch{}", block.index()),
                (_, Some(BranchKind::LoopExit)) => format!("endloop{}", block.index()),
                (_, Some(BranchKind::LoopBackEdge)) => format!("latch{}", block.index()),
                _ => format!("{block:?}"),
            };
            let label = body.fresh(&name);
            body.labels.push(label);
        }
        body
    }

    /// `name` as it is printed, made unique.
    fn fresh(&mut self, name: &str) -> String {
        let mut unique = name.to_string();
        while !self.taken.insert(unique.clone()) {
            unique = format!("{unique}{}", self.taken.len());
        }
        Quoted(&unique).to_string()
    }

    fn value(&self, value: Value) -> String {
        match self.cfg.dfg.def(value) {
            Def::Const(bits) => constant(Const::new(self.cfg.dfg.ty(value), bits)),
            Def::Global(global) => format!("@{}", Quoted(&self.module.globals[global].name)),
            Def::Undef | Def::Absent => "undef".into(),
            Def::Result(_) | Def::Param => format!("%{}", self.names[value]),
        }
    }

    fn typed(&self, value: Value) -> String {
        format!("{} {}", self.cfg.dfg.ty(value), self.value(value))
    }

    fn terminator(&self, block: &BlockData) -> String {
        let mut targets = block
            .successors()
            .map(|target| format!("label %{}", self.labels[target]));
        match &block.terminator {
            Terminator::Jump => format!("br {}", join(targets)),
            Terminator::Branch(condition) => {
                format!("br {}, {}", self.typed(*condition), join(targets))
            }
            Terminator::Switch(selector, cases) => {
                let ty = self.cfg.dfg.ty(*selector);
                let default = targets.next().unwrap_or_default();
                let case =
                    |(&bits, target)| format!("    {ty} {}, {target}\n", Const::new(ty, bits));
                format!(
                    "switch {}, {default} [\n{}  ]",
                    self.typed(*selector),
                    cases.iter().zip(targets).map(case).collect::<String>()
                )
            }
            Terminator::Return(values) => {
                format!(
                    "ret {}",
                    values
                        .first()
                        .map_or("void".into(), |&value| self.typed(value))
                )
            }
            Terminator::Unreachable => "unreachable".into(),
        }
    }
}

/// LLVM wants numbered names in order, so a number gets a letter in front.
fn lettered(name: &str, letter: char) -> String {
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{letter}{name}")
    } else {
        name.into()
    }
}
