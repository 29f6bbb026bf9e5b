//! Reads the body of a function. This makes a tree without the builder, which would fold what it is
//! told.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Keyword;
use super::lex::{Cursor, LINE_END, Parsed, fail};
use super::parse::{Symbol, array_type, literal_bits};
use crate::entity::Table;
use crate::ir::*;
use crate::source::Span;

/// A name for a new value, and its type if that is given: `%sum: i32`.
pub(super) struct Definition<'a> {
    name: &'a str,
    ty: Option<Type>,
    span: Span,
}

impl Definition<'_> {
    /// The types of values that no operand implies.
    pub fn types(all: &[Self]) -> Parsed<Vec<Type>> {
        all.iter()
            .map(|one| {
                one.ty
                    .map_or_else(|| fail(one.span, "this value needs its type"), Ok)
            })
            .collect()
    }
}

pub(super) fn definition<'a>(cursor: &mut Cursor<'a>) -> Parsed<Definition<'a>> {
    let span = cursor.span();
    let name = cursor.read("a name such as `%x`", |word| {
        word.strip_prefix('%').filter(|name| !name.is_empty())
    })?;
    let ty = if cursor.eat(":") {
        Some(cursor.keyword("a type")?)
    } else {
        None
    };
    Ok(Definition { name, ty, span })
}

/// Reads the body that starts at `cursor`.
pub(super) fn parse_body<'a>(
    cursor: Cursor<'a>,
    params: &[Definition<'a>],
    symbols: &FxHashMap<&'a str, Symbol>,
    module: &Module,
) -> Parsed<Tree> {
    let mut dfg = Dfg::default();
    let tree = Tree {
        notes: Notes::default(),
        assumes_progress: false,
        unfolded: Vec::new(),
        params: dfg.add_params(Definition::types(params)?),
        dfg,
        scopes: Table::default(),
        body: Region::default(),
        depth: 0,
        placed: Vec::new(),
        findings: Default::default(),
    };
    let mut reader = Reader {
        cursor,
        symbols,
        module,
        tree,
        values: FxHashMap::default(),
        open: Vec::new(),
    };
    reader.define(params, reader.tree.params)?;
    reader.tree.body = reader.region(Op::Return)?;
    Ok(reader.tree)
}

struct Reader<'a, 'm> {
    cursor: Cursor<'a>,
    symbols: &'m FxHashMap<&'a str, Symbol>,
    module: &'m Module,
    tree: Tree,
    /// The latest value of each name, so that two arms may use the same names.
    values: FxHashMap<&'a str, Value>,
    /// The open scopes with their labels, outermost first.
    open: Vec<(&'a str, Scope)>,
}

impl<'a> Reader<'a, '_> {
    fn define(&mut self, definitions: &[Definition<'a>], values: ValueRange) -> Parsed<()> {
        if let Some(extra) = definitions.get(values.len()) {
            return fail(extra.span, "the op has no such result");
        }
        for (definition, value) in definitions.iter().zip(values.iter()) {
            let ty = self.tree.dfg.ty(value);
            if definition.ty.is_some_and(|given| given != ty) {
                return fail(definition.span, format!("this value has type {ty}"));
            }
            self.values.insert(definition.name, value);
            self.tree.dfg.names.insert(value, definition.name.into());
        }
        Ok(())
    }

    /// Reads instructions in braces. Without a terminator of their own they end in `implied`.
    fn region(&mut self, implied: Op) -> Parsed<Region> {
        let mut insts = Vec::new();
        self.cursor.expect("{")?;
        self.cursor.skip_lines();
        while self.cursor.peek() != "}" {
            insts.push(self.inst()?);
            if self.cursor.peek() != "}" {
                self.cursor.expect(LINE_END)?;
            }
            self.cursor.skip_lines();
        }
        let region = self.place(insts, implied);
        self.cursor.take();
        Ok(region)
    }

    fn place(&mut self, mut insts: Vec<Inst>, implied: Op) -> Region {
        if insts
            .last()
            .is_none_or(|&last| !self.tree.dfg[last].op.info().terminator)
        {
            insts.push(self.add_variadic(implied, &[], &[], Flags::empty(), self.cursor.span()));
        }
        let start = self.tree.placed.len() as u32;
        self.tree.placed.extend(insts);
        Region {
            start,
            end: self.tree.placed.len() as u32,
        }
    }

    fn add_variadic(
        &mut self,
        op: Op,
        args: &[Value],
        results: &[Type],
        flags: Flags,
        span: Span,
    ) -> Inst {
        let inst =
            self.tree
                .dfg
                .add_variadic(op, Type::Void, args, results.iter().copied(), flags, span);
        if let Op::Exit(scope) = op {
            self.tree.scopes[scope].exits.push(inst);
        }
        inst
    }

    fn inst(&mut self) -> Parsed<Inst> {
        let mut results = Vec::new();
        if self.cursor.peek().starts_with('%') {
            results = self.cursor.list(definition)?;
            self.cursor.expect("=")?;
        }
        let span = self.cursor.span();
        let name = self.cursor.word()?;
        let inst = if let Some(kind) = ScopeKind::from_word(name) {
            self.scope(kind, &Definition::types(&results)?, span)?
        } else if name == "Variable" {
            let (len, ty) = array_type(&mut self.cursor)?;
            self.tree
                .dfg
                .add_inst(Op::Variable(len), ty, &[], self.cursor.flags()?, span)
        } else {
            let op = self.op(name, span)?;
            self.operation(op, &results, span)?
        };
        self.define(&results, self.tree.dfg[inst].results)?;
        Ok(inst)
    }

    /// Reads the rest of the op called `name`.
    fn op(&mut self, name: &str, span: Span) -> Parsed<Op> {
        if name == "Exit" {
            let find = |word| self.open.iter().rfind(|&&(label, _)| label == word);
            let &(_, scope) = self.cursor.read("the label of an enclosing scope", find)?;
            return Ok(Op::Exit(scope));
        }
        let mut payload = None;
        if self.cursor.eat("(") {
            payload = Some(self.cursor.word()?);
            self.cursor.expect(")")?;
        }
        match (name, payload.and_then(|word| self.symbols.get(word))) {
            ("Call", Some(&Symbol::Function(callee))) => Ok(Op::Call(callee)),
            ("Handle", Some(&Symbol::Resource(resource))) => Ok(Op::Handle(resource)),
            ("HeapHandle", Some(&Symbol::Heap(ty))) => Ok(Op::HeapHandle(ty)),
            _ => match Op::from_words(name, payload) {
                None | Some(Op::Scope(_) | Op::Call(_) | Op::Handle(_) | Op::HeapHandle(_)) => {
                    fail(span, "there is no such op, or nothing that it names")
                }
                Some(op) => Ok(op),
            },
        }
    }

    /// Reads the operands and flags of an op that is no scope.
    fn operation(&mut self, op: Op, results: &[Definition], span: Span) -> Parsed<Inst> {
        let args = self.operands()?;
        let flags = self.cursor.flags()?;
        let dfg = &mut self.tree.dfg;
        let info = op.info();
        if let Op::Call(callee) = op {
            let callee = &self.module.functions[callee];
            if !args
                .iter()
                .map(|&arg| dfg.ty(arg))
                .eq(callee.params.iter().copied())
            {
                return fail(
                    span,
                    format!("these are not the arguments that `{}` takes", callee.name),
                );
            }
            return Ok(self.add_variadic(op, &args, &callee.results, flags, span));
        }
        if info.is_variadic() {
            return Ok(self.add_variadic(op, &args, &[], flags, span));
        }
        let operand_types = info
            .operands
            .iter()
            .map(|operand| &operand.ty)
            .zip(args.iter().map(|&arg| Some(dfg.ty(arg))));
        let result_types = info
            .results
            .iter()
            .zip(results.iter().map(|result| result.ty));
        let overload = operand_types
            .chain(result_types)
            .find(|(rule, _)| rule.is_overload());
        let ty = overload.and_then(|(_, ty)| ty).unwrap_or(Type::Void);
        Ok(dfg.add_inst(op, ty, &args, flags, span))
    }

    fn operands(&mut self) -> Parsed<Values> {
        let mut args = Values::new();
        let next = self.cursor.peek();
        if !matches!(next, LINE_END | "{" | "}" | "[") && !next.starts_with('!') {
            args.push(self.operand()?);
            while self.cursor.eat(",") {
                args.push(self.operand()?);
            }
        }
        Ok(args)
    }

    fn operand(&mut self) -> Parsed<Value> {
        let span = self.cursor.span();
        let word = self.cursor.take();
        if let Some(name) = word.strip_prefix('%') {
            return self
                .values
                .get(name)
                .map_or_else(|| fail(span, "no value has this name"), |&value| Ok(value));
        }
        if let Some(&Symbol::Global(global)) = self.symbols.get(word) {
            return Ok(self.tree.dfg.intern(Type::Ptr, Def::Global(global)));
        }
        let ty = match word {
            _ if self.cursor.eat(":") => self.cursor.keyword("a type")?,
            "true" | "false" => Type::I1,
            "undef" | "_" => Type::I32,
            _ if literal_bits(word, Type::I64).is_some() => Type::I32,
            _ => Type::F32,
        };
        let def = match (word, literal_bits(word, ty)) {
            ("undef", _) => Def::Undef,
            ("_", _) => Def::Absent,
            (_, Some(bits)) => Def::Const(bits),
            (_, None) => {
                return fail(
                    span,
                    "expected a value, a global or a constant that fits its type",
                );
            }
        };
        Ok(self.tree.dfg.intern(ty, def))
    }

    fn scope(&mut self, kind: ScopeKind, results: &[Type], span: Span) -> Parsed<Inst> {
        let label = self.cursor.read("a label such as `@1`", |word| {
            word.starts_with('@').then_some(word)
        })?;
        let args = self.operands()?;
        let scope = self.tree.scopes.next_id();
        let mut params = ValueRange::default();
        if kind == ScopeKind::Loop && self.cursor.eat("as") {
            let definitions = self.cursor.list(definition)?;
            params = self
                .tree
                .dfg
                .add_loop_params(Definition::types(&definitions)?, scope);
            self.define(&definitions, params)?;
        }
        let hint = self.hint()?;

        let inst = self.add_variadic(Op::Scope(scope), &args, results, Flags::empty(), span);
        let data = ScopeData {
            kind,
            hint,
            params,
            arms: SmallVec::new(),
            exits: SmallVec::new(),
            inst: Some(inst),
            depth: self.open.len() as u32 + 1,
            first_placed: self.tree.placed.len() as u32,
        };
        self.tree.scopes.push(data);

        self.open.push((label, scope));
        self.tree.depth = self.tree.depth.max(self.open.len());
        self.arms(scope, kind)?;
        self.open.pop();
        Ok(inst)
    }

    fn hint(&mut self) -> Parsed<Hint> {
        if !self.cursor.eat("[") {
            return Ok(Hint::None);
        }
        let mut hint = self.cursor.read("a hint", |word| match word {
            "Branch" => Some(Hint::Branch),
            "Flatten" => Some(Hint::Flatten),
            "Loop" => Some(Hint::Loop),
            "Unroll" => Some(Hint::Unroll(None)),
            _ => None,
        })?;
        if hint == Hint::Unroll(None) && self.cursor.peek() != "]" {
            hint = Hint::Unroll(Some(self.cursor.keyword("a count")?));
        }
        self.cursor.expect("]")?;
        Ok(hint)
    }

    fn arms(&mut self, scope: Scope, kind: ScopeKind) -> Parsed<()> {
        let fall_out = Op::Exit(scope);
        match kind {
            ScopeKind::Block => self.arm(scope, &[], fall_out),
            ScopeKind::Loop => self.arm(scope, &[], Op::Repeat),
            ScopeKind::If => {
                self.arm(scope, &[], fall_out)?;
                self.last_arm(scope, "else")
            }
            ScopeKind::Switch => {
                while self.cursor.eat("case") {
                    let cases = self
                        .cursor
                        .list(|cursor| cursor.read("a case", |word| word.parse().ok()))?;
                    self.arm(scope, &cases, fall_out)?;
                }
                self.last_arm(scope, "default")
            }
        }
    }

    fn arm(&mut self, scope: Scope, cases: &[u64], implied: Op) -> Parsed<()> {
        let region = self.region(implied)?;
        self.tree.scopes[scope].arms.push(Arm {
            cases: cases.into(),
            region,
        });
        Ok(())
    }

    /// Reads the arm that starts with `keyword`, or else adds an empty one.
    fn last_arm(&mut self, scope: Scope, keyword: &str) -> Parsed<()> {
        if self.cursor.eat(keyword) {
            return self.arm(scope, &[], Op::Exit(scope));
        }
        let region = self.place(Vec::new(), Op::Exit(scope));
        self.tree.scopes[scope].arms.push(Arm {
            cases: SmallVec::new(),
            region,
        });
        Ok(())
    }
}
