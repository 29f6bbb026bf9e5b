//! Reads the declarations of a module.

use rustc_hash::FxHashMap;

use super::lex::{Cursor, LINE_END, Parsed};
use super::parse_body::{Definition, definition, parse_body};
use crate::entity::Entity;
use crate::interface::*;
use crate::ir::*;
use crate::source::Span;
use crate::target::Target;

/// Reads `text`, whose first position is `base`, exactly as it stands: nothing is folded or merged.
///
/// Each body must still pass [`verify_tree`](crate::verify::verify_tree).
pub fn parse(text: &str, base: u32) -> Parsed<Module> {
    let mut reader = Reader {
        cursor: Cursor::new(text, base),
        module: Module::new(Target::dxil(Profile::default()), Interface::default()),
        symbols: FxHashMap::default(),
        bodies: Vec::new(),
    };
    reader.declarations()?;
    // A body may call a function that is declared after it.
    for PendingBody {
        function,
        params,
        cursor,
    } in reader.bodies
    {
        let body = parse_body(cursor, &params, &reader.symbols, &reader.module)?;
        let function = &mut reader.module.functions[function];
        if function.results.is_empty()
            && let Some(&exit) = body
                .all_insts()
                .iter()
                .find(|&&inst| body.dfg[inst].op == Op::Return)
        {
            function.results = body
                .dfg
                .args(exit)
                .iter()
                .map(|&result| body.dfg.ty(result))
                .collect();
        }
        function.body = Some(body);
    }
    Ok(reader.module)
}

/// What a name outside any function stands for.
#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Resource(ResourceId),
    Heap(ResourceTypeId),
    Global(GlobalId),
    Function(FuncId),
}

struct PendingBody<'a> {
    function: FuncId,
    params: Vec<Definition<'a>>,
    cursor: Cursor<'a>,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    module: Module,
    symbols: FxHashMap<&'a str, Symbol>,
    bodies: Vec<PendingBody<'a>>,
}

impl<'a> Reader<'a> {
    fn declarations(&mut self) -> Parsed<()> {
        self.cursor.skip_lines();
        self.module.interface.all_resources_bound = self.cursor.eat("all_resources_bound");
        self.cursor.skip_lines();
        self.module.interface.resources_may_alias = self.cursor.eat("resources_may_alias");
        self.cursor.skip_lines();
        while !self.cursor.peek().is_empty() {
            let declare = match self.cursor.peek() {
                "resource" => Self::resource,
                "heap" => Self::heap,
                "global" => Self::global,
                "fn" => Self::function,
                _ => {
                    return self
                        .cursor
                        .fail("expected `resource`, `heap`, `global` or `fn`");
                }
            };
            self.cursor.take();
            if self.symbols.contains_key(self.cursor.peek()) {
                return self.cursor.fail("this name is declared twice");
            }
            let span = self.cursor.span();
            let name = self.cursor.word()?;
            let symbol = declare(self, name, span)?;
            self.symbols.insert(name, symbol);
            self.cursor.skip_lines();
        }
        Ok(())
    }

    fn resource_type(&mut self) -> Parsed<ResourceType> {
        let cursor = &mut self.cursor;
        cursor.expect("=")?;
        let class = cursor.keyword("a class of resource")?;
        let kind = cursor.keyword("a kind of resource")?;
        let contents = if cursor.eat("stride") {
            Contents::Elements {
                ty: DataTypeId::new(0),
                stride: cursor.keyword("a stride")?,
            }
        } else {
            Contents::Untyped
        };
        Ok(ResourceType {
            class,
            kind,
            contents,
            flags: cursor.flags()?,
        })
    }

    fn resource(&mut self, name: &'a str, span: Span) -> Parsed<Symbol> {
        let mut resource = Resource::new(name, self.resource_type()?, span);
        if self.cursor.eat("count") {
            resource.count = self.cursor.keyword("a count")?;
        }
        Ok(Symbol::Resource(
            self.module.interface.resources.push(resource),
        ))
    }

    fn heap(&mut self, _: &'a str, _: Span) -> Parsed<Symbol> {
        let ty = self.resource_type()?;
        Ok(Symbol::Heap(self.module.interface.resource_types.push(ty)))
    }

    fn global(&mut self, name: &'a str, span: Span) -> Parsed<Symbol> {
        let cursor = &mut self.cursor;
        cursor.expect("=")?;
        let storage = cursor.keyword("a storage class")?;
        let (len, ty) = array_type(cursor)?;
        let mut global = Global::array(
            name.strip_prefix('$').unwrap_or(name),
            storage,
            ty,
            len,
            span,
        );
        if cursor.eat("record") {
            global.record = Some(cursor.keyword("the number of a type")?);
        }
        if cursor.eat("[") {
            global.init =
                cursor.list(|cursor| cursor.read("a constant", |word| literal_bits(word, ty)))?;
            if global.init.len() != len as usize {
                return cursor.fail(format!("expected {len} elements"));
            }
            cursor.expect("]")?;
        }
        Ok(Symbol::Global(self.module.globals.push(global)))
    }

    fn function(&mut self, name: &'a str, span: Span) -> Parsed<Symbol> {
        let cursor = &mut self.cursor;
        let id = self.module.functions.next_id();
        let mut function = Function::new(name, Linkage::Exported, span);
        let mut params = Vec::new();
        cursor.expect("(")?;
        if cursor.peek().starts_with('%') {
            params = cursor.list(definition)?;
            function.params = Definition::types(&params)?;
        } else if cursor.peek() != ")" {
            function.params = cursor.list(|cursor| cursor.keyword("a type"))?;
        }
        cursor.expect(")")?;
        if cursor.eat("->") {
            function.results = cursor.list(|cursor| cursor.keyword("a type"))?;
        }
        if cursor.eat("[") {
            function.linkage = cursor.keyword("a linkage")?;
            cursor.expect("]")?;
        }
        if cursor.eat("threads") {
            let sizes = cursor.list(|cursor| cursor.keyword::<u32>("a size"))?;
            let Ok(threads) = sizes.try_into() else {
                return cursor.fail("expected three sizes");
            };
            let properties = Properties::Compute {
                threads,
                wave_size: None,
            };
            self.module
                .interface
                .entries
                .push(EntryPoint::new(name, id, properties, span));
        }
        if !matches!(cursor.peek(), LINE_END | "") {
            if params.len() != function.params.len() {
                return cursor.fail("the parameters of a function with a body need names");
            }
            self.bodies.push(PendingBody {
                function: id,
                params,
                cursor: cursor.clone(),
            });
            skip_braces(cursor)?;
        }
        Ok(Symbol::Function(self.module.functions.push(function)))
    }
}

fn skip_braces(cursor: &mut Cursor) -> Parsed<()> {
    let opening = cursor.clone();
    cursor.expect("{")?;
    let mut depth = 1;
    while depth > 0 {
        match cursor.take() {
            "{" if depth > MAX_DEPTH => {
                return cursor.fail(format!("scopes nest deeper than the limit of {MAX_DEPTH}"));
            }
            "{" => depth += 1,
            "}" => depth -= 1,
            "" => return opening.fail("this brace is never closed"),
            _ => {}
        }
    }
    Ok(())
}

/// A length and an element type: `4 x i32`.
pub(super) fn array_type(cursor: &mut Cursor) -> Parsed<(u32, Type)> {
    let len = cursor.keyword("a length")?;
    cursor.expect("x")?;
    Ok((len, cursor.keyword("a type")?))
}

/// The bits of the constant of type `ty` that `word` spells.
pub(super) fn literal_bits(word: &str, ty: Type) -> Option<u64> {
    if let Some(digits) = word.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16)
            .ok()
            .filter(|&bits| bits <= ty.mask());
    }
    match ty {
        Type::I1 => word.parse::<bool>().ok().map(u64::from),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => {
            let max = i128::from(ty.mask());
            let number = word
                .parse::<i128>()
                .ok()
                .filter(|number| (-max / 2 - 1..=max).contains(number))?;
            Some(number as u64 & ty.mask())
        }
        Type::F32 => word
            .parse::<f32>()
            .ok()
            .map(|number| number.to_bits().into()),
        Type::F16 | Type::F64 => word
            .parse()
            .ok()
            .map(|number| Const::float(ty, number).bits),
        Type::Ptr | Type::Handle | Type::Hit => (word == "null").then_some(0),
        Type::Void => None,
    }
}
