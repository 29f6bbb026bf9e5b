//! A reader for the part of LLVM text that the IR can hold: scalars, arrays of scalars in memory,
//! and any control flow. Attributes other than `convergent` and `noinline` are dropped, and so is
//! metadata other than `dx.BranchKind`.

mod body;
mod instruction;
mod lex;

use lex::{Cursor, Kind, Parsed, Token, fail};
use midend::diagnostic::Diagnostic;
use midend::interface::{Interface, Profile};
use midend::ir::*;
use midend::target::Target;
use midend::verify::verify_cfg;
use rustc_hash::{FxHashMap, FxHashSet};

/// Reads and verifies a module. The first byte of `text` is at position `base` of the source map.
pub fn read(text: &str, base: u32) -> Result<Module<Cfg>, Box<Diagnostic>> {
    let tokens = lex::tokenize(text, base)?;
    let mut reader = Reader::new(&tokens);
    let mut cursor = Cursor { tokens: &tokens };
    let mut bodies = Vec::new();
    while cursor.peek().kind != Kind::End {
        bodies.extend(reader.declaration(&mut cursor)?);
    }
    for (id, params, cursor) in bodies {
        let body = body::read(&mut reader, id, &params, cursor)?;
        let function = &mut reader.module.functions[id];
        verify_cfg(&body, &function.results)
            .or_else(|violation| fail(violation.span, violation.message))?;
        function.body = Some(body);
    }
    Ok(reader.module)
}

/// A function whose body is yet to be read: its parameters' names, and the tokens after its `{`.
type PendingBody<'a> = (FuncId, Vec<Option<Token<'a>>>, Cursor<'a>);

struct Reader<'a> {
    module: Module<Cfg>,
    functions: FxHashMap<&'a str, FuncId>,
    globals: FxHashMap<&'a str, GlobalId>,
    /// Each attribute group with each word in it.
    groups: FxHashSet<(&'a str, &'a str)>,
    /// The metadata nodes of the form `!{i32 N}`.
    numbers: FxHashMap<&'a str, u32>,
}

impl<'a> Reader<'a> {
    /// Starts with the attribute groups and the metadata, which come after their uses.
    fn new(tokens: &'a [Token<'a>]) -> Self {
        let mut groups = FxHashSet::default();
        let mut numbers = FxHashMap::default();
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            match line {
                [keyword, group, words @ ..] if keyword.is("attributes") => {
                    groups.extend(
                        words
                            .iter()
                            .filter(|word| word.kind == Kind::Word)
                            .map(|word| (group.text, word.text)),
                    );
                }
                [node, _, _, _, ty, number, _] if node.kind == Kind::Metadata && ty.is("i32") => {
                    if let Ok(number) = number.text.parse() {
                        numbers.insert(node.text, number);
                    }
                }
                _ => {}
            }
        }
        Self {
            module: Module::new(Target::dxil(Profile::default()), Interface::default()),
            functions: Default::default(),
            globals: Default::default(),
            groups,
            numbers,
        }
    }

    fn has_attribute(&self, attributes: &[Token], name: &str) -> bool {
        attributes.iter().any(|token| {
            token.is(name) || token.kind == Kind::Group && self.groups.contains(&(token.text, name))
        })
    }

    fn declaration(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Option<PendingBody<'a>>> {
        let first = cursor.peek();
        match (first.kind, first.text) {
            (Kind::Word, "define" | "declare") => return self.function(cursor),
            (Kind::Global, _) => self.global(cursor)?,
            (Kind::Word, "source_filename" | "target" | "attributes") | (Kind::Metadata, _) => {
                cursor.skip()
            }
            (Kind::Local, _) => return fail(first.span, "named types are not supported"),
            _ => return cursor.unexpected("a function, a global, attributes or metadata"),
        }
        cursor.skip_until(|token| token.starts_line);
        Ok(None)
    }

    fn check_unused(&self, name: Token) -> Parsed<()> {
        if self.functions.contains_key(name.text) || self.globals.contains_key(name.text) {
            return fail(name.span, format!("`@{}` is defined twice", name.text));
        }
        Ok(())
    }

    fn global(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let name = cursor.next();
        self.check_unused(name)?;
        cursor.expect("=")?;
        let qualifiers = cursor.skip_to_type();
        let has = |word| qualifiers.iter().any(|token| token.is(word));
        if has("addrspace") || !has("global") && !has("constant") {
            return fail(name.span, "only plain globals and constants are supported");
        }
        let (ty, len) = cursor.array_type()?;
        if ty == Type::Void || len.is_some_and(|len| len > 1 << 20) {
            return fail(name.span, "a global must hold from 0 to 1048576 scalars");
        }
        let mut global =
            Global::array(name.text, Storage::Private, ty, len.unwrap_or(1), name.span);
        if has("external") || cursor.eat("undef") || cursor.eat("poison") {
            // Its contents are unknown.
        } else if cursor.eat("zeroinitializer") {
            global.init = vec![0; global.len as usize];
        } else if len.is_some() {
            cursor.expect("[")?;
            while global.init.len() < global.len as usize {
                cursor.expect(&ty.to_string())?;
                global.init.push(instruction::constant(cursor, ty)?.bits);
                cursor.eat(",");
            }
            cursor.expect("]")?;
        } else {
            global.init.push(instruction::constant(cursor, ty)?.bits);
        }
        if has("constant") && !global.init.is_empty() {
            global.storage = Storage::Constant;
        }
        self.globals
            .insert(name.text, self.module.globals.push(global));
        Ok(())
    }

    fn function(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Option<PendingBody<'a>>> {
        let has_body = cursor.next().is("define");
        cursor.skip_to_type();
        let result = cursor.ty()?;
        let name = cursor.take(Kind::Global, "the function's name")?;
        self.check_unused(name)?;
        let mut function = Function::new(name.text, Linkage::Exported, name.span);
        if result != Type::Void {
            function.results.push(result);
        }

        let mut names = Vec::new();
        cursor.expect("(")?;
        while !cursor.eat(")") {
            if !names.is_empty() {
                cursor.expect(",")?;
            }
            function.params.push(instruction::value_type(cursor)?);
            let rest = cursor.skip_until(|token| token.is(",") || token.is(")"));
            names.push(
                rest.last()
                    .copied()
                    .filter(|token| token.kind == Kind::Local),
            );
        }
        let attributes = cursor.skip_until(|token| {
            if has_body {
                token.is("{")
            } else {
                token.starts_line
            }
        });
        function.convergent = self.has_attribute(attributes, "convergent");
        if self.has_attribute(attributes, "noinline") {
            function.linkage = Linkage::NoInline;
        }
        let id = self.module.functions.push(function);
        self.functions.insert(name.text, id);
        if !has_body {
            return Ok(None);
        }
        let mut body = *cursor;
        body.expect("{")?;
        cursor.skip();
        Ok(Some((id, names, body)))
    }
}
