//! The blocks of one function: names, phis and terminators.

use midend::entity::Table;
use midend::ir::*;
use midend::source::Span;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Reader;
use super::instruction::{constant, value_type};
use super::lex::{Cursor, Kind, Parsed, Token, fail};

pub(super) fn read<'a>(
    module: &mut Reader<'a>,
    function: FuncId,
    param_names: &[Option<Token<'a>>],
    cursor: Cursor<'a>,
) -> Parsed<Cfg> {
    let mut cfg = Cfg::default();
    cfg.params = cfg
        .dfg
        .add_params(module.module.functions[function].params.iter().copied());

    let mut body = Body {
        module,
        cursor,
        cfg,
        values: FxHashMap::default(),
        addresses: FxHashMap::default(),
        forward: Vec::new(),
        labels: FxHashMap::default(),
        targets: Table::default(),
        phis: Vec::new(),
        next_number: 0,
    };
    for (&name, param) in param_names.iter().zip(body.cfg.params.iter()) {
        body.define(name, param)?;
    }
    loop {
        body.block()?;
        if body.cursor.eat("}") {
            return body.resolve();
        }
    }
}

/// A name, or the number that an unnamed value or block is given.
type Name<'a> = std::borrow::Cow<'a, str>;

/// A `getelementptr`.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub array: Value,
    pub index: Value,
    pub element: Type,
}

struct Phi<'a> {
    block: Block,
    span: Span,
    inputs: Vec<(Value, Token<'a>)>,
}

pub(super) struct Body<'a, 'm> {
    pub module: &'m mut Reader<'a>,
    pub cursor: Cursor<'a>,
    pub cfg: Cfg,
    values: FxHashMap<Name<'a>, Value>,
    /// By the value that stands in for each.
    pub addresses: FxHashMap<Value, Address>,
    /// A stand-in for each use of a name that was not defined yet.
    forward: Vec<(Value, Token<'a>)>,
    labels: FxHashMap<Name<'a>, Block>,
    /// The label of each edge of each block.
    targets: Table<Block, SmallVec<[Token<'a>; 2]>>,
    phis: Vec<Phi<'a>>,
    next_number: u32,
}

impl<'a> Body<'a, '_> {
    fn name(&mut self, token: Option<Token<'a>>) -> Name<'a> {
        let name = token.map_or_else(
            || self.next_number.to_string().into(),
            |token| Name::from(token.text),
        );
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    pub fn define(&mut self, token: Option<Token<'a>>, value: Value) -> Parsed<()> {
        let name = self.name(token);
        if matches!(self.cfg.dfg.def(value), Def::Result(_) | Def::Param) {
            self.cfg
                .dfg
                .names
                .entry(value)
                .or_insert_with(|| name.as_ref().into());
        }
        match self.values.insert(name.clone(), value) {
            Some(_) => fail(
                token.unwrap_or(self.cursor.peek()).span,
                format!("`%{name}` is defined twice"),
            ),
            None => Ok(()),
        }
    }

    /// A value that no instruction defines.
    pub fn stand_in(&mut self, ty: Type) -> Value {
        self.cfg.dfg.add_params([ty]).get(0)
    }

    /// An operand of type `ty`, which may be a `getelementptr`.
    pub fn operand(&mut self, ty: Type) -> Parsed<Value> {
        let token = self.cursor.peek();
        let value = match token.kind {
            Kind::Local => self.values.get(token.text).copied().unwrap_or_else(|| {
                let stand_in = self.stand_in(ty);
                self.forward.push((stand_in, token));
                stand_in
            }),
            Kind::Global => match self.module.globals.get(token.text) {
                Some(&global) => self.cfg.dfg.intern(Type::Ptr, Def::Global(global)),
                None => {
                    return fail(
                        token.span,
                        format!("`@{}` is not a global variable", token.text),
                    );
                }
            },
            _ if token.is("undef") || token.is("poison") => self.cfg.dfg.intern(ty, Def::Undef),
            _ => return Ok(self.cfg.dfg.constant(constant(&mut self.cursor, ty)?)),
        };
        self.cursor.next();
        self.check_type(token, value, ty)
    }

    /// An operand of type `ty` that is no `getelementptr`.
    pub fn value(&mut self, ty: Type) -> Parsed<Value> {
        let token = self.cursor.peek();
        let value = self.operand(ty)?;
        self.refuse_address(token, value)
    }

    pub fn typed_value(&mut self) -> Parsed<Value> {
        let ty = value_type(&mut self.cursor)?;
        self.value(ty)
    }

    fn check_type(&self, token: Token, value: Value, ty: Type) -> Parsed<Value> {
        match self.cfg.dfg.ty(value) {
            actual if actual == ty => Ok(value),
            actual => fail(
                token.span,
                format!("`{}` has type {actual}, not {ty}", token.text),
            ),
        }
    }

    fn refuse_address(&self, token: Token, value: Value) -> Parsed<Value> {
        if self.addresses.contains_key(&value) {
            return fail(
                token.span,
                "`getelementptr` is supported only as the address of a later load or store",
            );
        }
        Ok(value)
    }

    fn block(&mut self) -> Parsed<()> {
        let label = self.cursor.eat_kind(Kind::Label);
        let name = self.name(label);
        let block = self.cfg.blocks.push(BlockData {
            name: Some(name.as_ref().into()),
            ..BlockData::default()
        });
        self.targets.push(SmallVec::new());
        if self.labels.insert(name.clone(), block).is_some() {
            return fail(
                label.unwrap_or(self.cursor.peek()).span,
                format!("the label `{name}` is defined twice"),
            );
        }
        loop {
            let result = self.cursor.eat_kind(Kind::Local);
            if result.is_some() {
                self.cursor.expect("=")?;
            }
            let opcode = self.cursor.take(Kind::Word, "an instruction")?;
            let span = result.unwrap_or(opcode).span.to(opcode.span);
            if result.is_none() && self.terminator(block, opcode)? {
                self.cfg.blocks[block].mark = self.attachments()?;
                return Ok(());
            }
            let value = if opcode.is("phi") {
                Some(self.phi(block, span)?)
            } else {
                self.instruction(block, opcode, span)?
            };
            match (value, result) {
                (Some(value), _) => self.define(result, value)?,
                (None, Some(_)) => return fail(span, "this instruction has no value to name"),
                (None, None) => {}
            }
            self.attachments()?;
        }
    }

    /// Skips alignment and metadata, and gives the `dx.BranchKind` among them.
    fn attachments(&mut self) -> Parsed<Option<BranchKind>> {
        let mut mark = None;
        while self.cursor.eat(",") {
            if self.cursor.eat("align") {
                self.cursor.number()?;
                continue;
            }
            let name = self.cursor.take(Kind::Metadata, "`align` or metadata")?;
            let node = self.cursor.take(Kind::Metadata, "a metadata node")?;
            if node.text.is_empty() {
                self.cursor.skip();
            } else if name.text == "dx.BranchKind" {
                mark = self
                    .module
                    .numbers
                    .get(node.text)
                    .copied()
                    .and_then(BranchKind::from_code);
            }
        }
        Ok(mark)
    }

    fn phi(&mut self, block: Block, span: Span) -> Parsed<Value> {
        if block == Block::ENTRY || !self.cfg.blocks[block].insts.is_empty() {
            return fail(
                span,
                "a phi must come first in a block other than the entry",
            );
        }
        self.cursor.skip_to_type();
        let ty = value_type(&mut self.cursor)?;
        let mut inputs = Vec::new();
        while self.cursor.eat("[") {
            let value = self.value(ty)?;
            self.cursor.expect(",")?;
            inputs.push((value, self.cursor.take(Kind::Local, "a label")?));
            self.cursor.expect("]")?;
            if self.cursor.tokens.get(1).is_some_and(|next| next.is("[")) {
                self.cursor.expect(",")?;
            }
        }
        self.phis.push(Phi {
            block,
            span,
            inputs,
        });
        let param = self.stand_in(ty);
        self.cfg.blocks[block].params.push(param);
        Ok(param)
    }

    fn target(&mut self, block: Block) -> Parsed<()> {
        self.cursor.expect("label")?;
        let label = self.cursor.take(Kind::Local, "a label")?;
        self.targets[block].push(label);
        Ok(())
    }

    fn comma_and_target(&mut self, block: Block) -> Parsed<()> {
        self.cursor.expect(",")?;
        self.target(block)
    }

    /// Reads the rest of a terminator, if `opcode` starts one.
    fn terminator(&mut self, block: Block, opcode: Token) -> Parsed<bool> {
        self.cfg.blocks[block].terminator = match opcode.text {
            "unreachable" => Terminator::Unreachable,
            "ret" if self.cursor.eat("void") => Terminator::Return(SmallVec::new()),
            "ret" => Terminator::Return(smallvec![self.typed_value()?]),
            "br" if self.cursor.peek().is("label") => {
                self.target(block)?;
                Terminator::Jump
            }
            "br" => {
                let condition = self.typed_value()?;
                self.comma_and_target(block)?;
                self.comma_and_target(block)?;
                Terminator::Branch(condition)
            }
            "switch" => {
                let selector = self.typed_value()?;
                let mut cases = Vec::new();
                let ty = self.cfg.dfg.ty(selector);
                self.comma_and_target(block)?;
                self.cursor.expect("[")?;
                while !self.cursor.eat("]") {
                    self.cursor.expect(&ty.to_string())?;
                    cases.push(constant(&mut self.cursor, ty)?.bits);
                    self.comma_and_target(block)?;
                }
                Terminator::Switch(selector, cases)
            }
            _ => return Ok(false),
        };
        self.cfg.blocks[block].span = opcode.span;
        Ok(true)
    }

    fn label(&self, token: Token) -> Parsed<Block> {
        match self.labels.get(token.text) {
            Some(&block) => Ok(block),
            None => fail(
                token.span,
                format!("no block has the label `{}`", token.text),
            ),
        }
    }

    /// Connects the edges, turns phi inputs into their arguments, and replaces the stand-ins.
    fn resolve(mut self) -> Parsed<Cfg> {
        for (block, targets) in self.targets.iter() {
            let edges: Parsed<_> = targets
                .iter()
                .map(|&token| self.label(token).map(Edge::to))
                .collect();
            self.cfg.blocks[block].edges = edges?;
        }
        let mut defined = FxHashMap::default();
        for &(stand_in, token) in &self.forward {
            let Some(&value) = self
                .values
                .get(token.text)
                .filter(|&&value| value != stand_in)
            else {
                return fail(token.span, format!("`%{}` is not defined", token.text));
            };
            self.check_type(token, value, self.cfg.dfg.ty(stand_in))?;
            defined.insert(stand_in, self.refuse_address(token, value)?);
        }
        let resolve = |value| defined.get(&value).copied().unwrap_or(value);

        let incoming = self.cfg.incoming();
        for phi in &self.phis {
            let mut inputs = FxHashMap::default();
            for &(value, token) in &phi.inputs {
                if *inputs.entry(self.label(token)?).or_insert(resolve(value)) != resolve(value) {
                    return fail(
                        token.span,
                        format!("this phi has two different values for `%{}`", token.text),
                    );
                }
            }
            let edges = &incoming[phi.block];
            if edges.len() != phi.inputs.len()
                || edges.iter().any(|(from, _)| !inputs.contains_key(from))
            {
                return fail(
                    phi.span,
                    "a phi needs one entry for each edge into its block",
                );
            }
            for &(from, index) in edges {
                self.cfg.blocks[from].edges[index as usize]
                    .args
                    .push(inputs[&from]);
            }
        }
        self.cfg.map_uses(resolve);
        Ok(self.cfg)
    }
}
