//! Macro definitions. A body stays in its file until the macro is first used, as most never are.

use std::ops::{Index, IndexMut, Range};

use midend::diagnostic::{Diagnostic, Warning};
use midend::entity::Table;
use midend::interface::Stage;
use midend::source::Span;
use smallvec::SmallVec;

use super::{Preprocessor, Reading, Result};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::{Token, TokenFlags, TokenKind};

midend::entity!(pub(super) struct MacroId = "macro");

pub(super) struct Macro {
    pub name: Token,
    pub definition: Definition,
    /// Set while the macro expands.
    pub disabled: bool,
}

#[derive(Clone)]
pub(super) enum Definition {
    /// What follows the name, from `from.next` up to token `end`.
    Unread {
        from: Reading,
        end: usize,
    },
    Body(Body),
    Builtin(Builtin),
}

#[derive(Clone)]
pub(super) struct Body {
    /// In [`Macros::tokens`]. A parameter has the flag `PARAMETER`, and its number in place of a
    /// symbol.
    pub tokens: Range<usize>,
    /// How many there are, if the macro is function-like.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Builtin {
    Integer(u32),
    Number(&'static str),
    File,
    Line,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude,
    /// Clang's feature tests, which all answer no.
    HasNothing,
}

#[derive(Default)]
pub(super) struct Macros {
    definitions: Table<MacroId, Macro>,
    /// One more than the index of the macro that each name is, or 0.
    by_symbol: Vec<u32>,
    pub tokens: Vec<Token>,
    pub counter: u32,
    saved: Vec<Saved>,
}

/// What a name meant at a `#pragma push_macro`.
struct Saved {
    name: Symbol,
    id: Option<MacroId>,
}

impl Macros {
    #[inline]
    pub fn get(&self, name: Symbol) -> Option<MacroId> {
        let index = self.by_symbol.get(name.index())?.checked_sub(1)?;
        Some(MacroId(index))
    }

    /// Whether `token` goes to the output as it is, wherever it stands.
    #[inline]
    pub fn is_plain(&self, token: &Token) -> bool {
        !token.kind.is_special() && self.get(token.symbol).is_none()
    }

    /// How many tokens are plain, from the first of those that have these
    /// [`symbols`](super::LexedFile::symbols).
    #[inline]
    pub fn plain_prefix(&self, symbols: &[Symbol]) -> usize {
        let stops = |symbol: &Symbol| self.by_symbol.get(symbol.index()) != Some(&0);
        symbols.iter().position(stops).unwrap_or(symbols.len())
    }

    /// Makes room for every name so far.
    pub fn cover(&mut self, names: usize) {
        self.by_symbol.resize(names.max(self.by_symbol.len()), 0);
    }

    pub fn set(&mut self, name: Symbol, id: Option<MacroId>) {
        if name.index() >= self.by_symbol.len() {
            self.by_symbol.resize(name.index() + 256, 0);
        }
        self.by_symbol[name.index()] = id.map_or(0, |id| id.0 + 1);
    }

    /// `#pragma push_macro`.
    pub fn save(&mut self, name: Symbol) {
        let id = self.get(name);
        self.saved.push(Saved { name, id });
    }

    /// `#pragma pop_macro`.
    pub fn restore(&mut self, name: Symbol) {
        if let Some(index) = self.saved.iter().rposition(|saved| saved.name == name) {
            let saved = self.saved.remove(index);
            self.set(name, saved.id);
        }
    }

    fn add(&mut self, name: Token, definition: Definition) -> MacroId {
        let id = self.definitions.push(Macro {
            name,
            definition,
            disabled: false,
        });
        self.set(name.symbol, Some(id));
        id
    }
}

impl Index<MacroId> for Macros {
    type Output = Macro;

    fn index(&self, id: MacroId) -> &Macro {
        &self.definitions[id]
    }
}

impl IndexMut<MacroId> for Macros {
    fn index_mut(&mut self, id: MacroId) -> &mut Macro {
        &mut self.definitions[id]
    }
}

/// The DXC version is that of the release whose language this compiler follows.
const PREDEFINED: &[(&str, Builtin)] = &[
    ("__FILE__", Builtin::File),
    ("__LINE__", Builtin::Line),
    ("__COUNTER__", Builtin::Counter),
    ("__INCLUDE_LEVEL__", Builtin::IncludeLevel),
    ("_Pragma", Builtin::Pragma),
    ("__has_include", Builtin::HasInclude),
    ("__has_attribute", Builtin::HasNothing),
    ("__has_builtin", Builtin::HasNothing),
    ("__has_extension", Builtin::HasNothing),
    ("__has_feature", Builtin::HasNothing),
    ("__shaderc_rs", Builtin::Integer(1)),
    ("__hlsl_dx_compiler", Builtin::Integer(1)),
    ("__clang__", Builtin::Integer(1)),
    ("__DXC_VERSION_MAJOR", Builtin::Integer(1)),
    ("__DXC_VERSION_MINOR", Builtin::Integer(8)),
    ("__DXC_VERSION_RELEASE", Builtin::Integer(2405)),
    ("__DXC_VERSION_COMMITS", Builtin::Integer(0)),
    ("__SHADER_STAGE_PIXEL", stage(Stage::Pixel)),
    ("__SHADER_STAGE_VERTEX", stage(Stage::Vertex)),
    ("__SHADER_STAGE_GEOMETRY", stage(Stage::Geometry)),
    ("__SHADER_STAGE_HULL", stage(Stage::Hull)),
    ("__SHADER_STAGE_DOMAIN", stage(Stage::Domain)),
    ("__SHADER_STAGE_COMPUTE", stage(Stage::Compute)),
    ("__SHADER_STAGE_LIBRARY", stage(Stage::Library)),
    ("__SHADER_STAGE_MESH", stage(Stage::Mesh)),
    ("__SHADER_STAGE_AMPLIFICATION", stage(Stage::Amplification)),
    ("__FLT_MAX__", Builtin::Number("3.40282347e+38F")),
    ("__FLT_MIN__", Builtin::Number("1.17549435e-38F")),
    ("__FLT_EPSILON__", Builtin::Number("1.19209290e-7F")),
    ("__INT_MAX__", Builtin::Integer(i32::MAX as u32)),
];

/// The macros give each stage the number that DXIL does.
const fn stage(stage: Stage) -> Builtin {
    Builtin::Integer(stage as u32)
}

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self) {
        for &(name, builtin) in PREDEFINED {
            self.define_builtin(name, builtin);
        }
        let options = self.options;
        self.define_builtin(
            "__HLSL_VERSION",
            Builtin::Integer(options.language_version.into()),
        );
        self.define_builtin("__SHADER_TARGET_STAGE", stage(options.profile.stage));
        self.define_builtin("__SHADER_TARGET_MAJOR", Builtin::Integer(6));
        self.define_builtin(
            "__SHADER_TARGET_MINOR",
            Builtin::Integer(options.profile.model.into()),
        );
        if options.native_16bit {
            self.define_builtin("__HLSL_ENABLE_16_BIT", Builtin::Integer(1));
        }
        if let Some(vulkan) = options.vulkan {
            let minor = Builtin::Integer(vulkan.spirv_version.into());
            self.define_builtin("__spirv__", Builtin::Integer(1));
            self.define_builtin("__SPIRV_MAJOR_VERSION__", Builtin::Integer(1));
            self.define_builtin("__SPIRV_MINOR_VERSION__", minor);
        }
    }

    fn define_builtin(&mut self, name: &str, builtin: Builtin) {
        let name = Token {
            kind: TokenKind::Identifier,
            flags: TokenFlags::empty(),
            len: 0,
            symbol: self.names.intern(name),
            start: 0,
        };
        self.macros.add(name, Definition::Builtin(builtin));
    }

    /// Defines `name` as the tokens from `from` up to `end`.
    pub(super) fn define(&mut self, name: Token, from: Reading, end: usize) -> Result {
        self.mention_definition(name, from, end);
        let previous = self.macros.get(name.symbol);
        let id = self.macros.add(name, Definition::Unread { from, end });
        if let Some(previous) = previous
            && !self.same_definition(previous, id)?
        {
            let message = format!("the macro '{}' is redefined", self.spelling(name));
            let warning = Diagnostic::warning(Warning::MacroRedefined, name.span(), message);
            self.report
                .diagnostics
                .push(warning.with_note(self.macros[previous].name.span(), "it was defined here"));
        }
        Ok(())
    }

    fn same_definition(&mut self, a: MacroId, b: MacroId) -> Result<bool> {
        let (Definition::Body(a), Definition::Body(b)) = (self.definition(a)?, self.definition(b)?)
        else {
            return Ok(false);
        };
        let tokens = |body: &Body| {
            self.macros.tokens[body.tokens.clone()]
                .iter()
                .map(|token| (token.kind, token.symbol))
        };
        Ok(a.parameters == b.parameters && tokens(&a).eq(tokens(&b)))
    }

    /// The macro's definition, which is never `Unread`.
    #[inline]
    pub(super) fn definition(&mut self, id: MacroId) -> Result<Definition> {
        if let Definition::Unread { from, end } = self.macros[id].definition {
            self.macros[id].definition = Definition::Body(self.read_body(from, end)?);
        }
        Ok(self.macros[id].definition.clone())
    }

    /// Adds the names in `list`, which follows `open`, and tells whether the last is variadic.
    fn read_parameters(
        &mut self,
        open: Token,
        list: &[Token],
        names: &mut SmallVec<[Symbol; 8]>,
    ) -> Result<bool> {
        let mut follows_dots = false;
        for parameter in list.split(|token| token.kind == TokenKind::Comma) {
            let name = match *parameter {
                [name] if name.kind == TokenKind::Identifier => name.symbol,
                [dots] if dots.kind == TokenKind::Ellipsis => sym::VA_ARGS,
                [name, dots] if dots.kind == TokenKind::Ellipsis => name.symbol,
                _ => sym::EMPTY,
            };
            if name == sym::EMPTY || follows_dots || names.contains(&name) {
                let span = parameter.first().unwrap_or(&open).span();
                return self.fatal(
                    span,
                    "macro parameters must be distinct names, with any '...' last",
                );
            }
            names.push(name);
            follows_dots = parameter[parameter.len() - 1].kind == TokenKind::Ellipsis;
        }
        Ok(follows_dots)
    }

    fn read_body(&mut self, from: Reading, end: usize) -> Result<Body> {
        let line = self.file_tokens(from, end);
        let mut rest = &line[..];
        let mut names = SmallVec::<[Symbol; 8]>::new();
        let mut body = Body {
            tokens: 0..0,
            parameters: None,
            variadic: false,
            span: Span::NONE,
        };
        if let [open, after @ ..] = rest
            && open.kind == TokenKind::LeftParen
            && !open.flags.contains(TokenFlags::AFTER_SPACE)
        {
            let Some(close) = after
                .iter()
                .position(|token| token.kind == TokenKind::RightParen)
            else {
                return self.fatal(open.span(), "this macro parameter list has no ')'");
            };
            if close > 0 {
                body.variadic = self.read_parameters(*open, &after[..close], &mut names)?;
            }
            body.parameters = Some(names.len());
            rest = &after[close + 1..];
        }
        if let (Some(first), Some(last)) = (rest.first(), rest.last()) {
            if let Some(paste) = [first, last]
                .into_iter()
                .find(|token| token.kind == TokenKind::HashHash)
            {
                return self.fatal(paste.span(), "'##' needs a token on each side");
            }
            body.span = first.span().to(last.span());
        }
        let start = self.macros.tokens.len();
        self.macros.tokens.extend(rest.iter().map(|&token| {
            match names.iter().position(|&name| name == token.symbol) {
                Some(index) => Token {
                    symbol: Symbol::new(index),
                    flags: token.flags | TokenFlags::PARAMETER,
                    ..token
                },
                None => token,
            }
        }));
        body.tokens = start..self.macros.tokens.len();
        self.recycle(line);
        Ok(body)
    }
}
