//! The nodes for the source's files, scopes and variables, each made when it is first needed.

use midend::debug::{DebugInfo, DebugScope, DebugTypeId, VariableId, VariableKind};
use midend::source::{SourceMap, Span};
use rustc_hash::FxHashMap;

use super::dwarf;
use crate::bitcode::debug::{self, Node, field};
use crate::bitcode::{Location, Metadata, MetadataId, Value};
use crate::dxil::metadata::node;
use crate::dxil::types::Llvm;

/// A scope in one expansion of its function.
#[derive(Clone, Copy)]
pub struct Frame {
    scope: MetadataId,
    file: MetadataId,
    inlined_at: Option<MetadataId>,
}

/// A place in the source.
#[derive(Clone, Copy)]
pub struct Position {
    pub file: MetadataId,
    pub line: u32,
    column: u32,
}

pub struct Nodes<'n, 'a> {
    pub llvm: &'n mut Llvm<'a>,
    pub info: &'n DebugInfo,
    sources: &'n SourceMap,
    pub main_file: MetadataId,
    /// What the compile unit lists.
    pub subprograms: Vec<MetadataId>,
    pub globals: Vec<MetadataId>,
    pub types: FxHashMap<DebugTypeId, MetadataId>,
    files: FxHashMap<&'n str, MetadataId>,
    /// Those of the function in hand.
    frames: FxHashMap<DebugScope, Frame>,
    variables: FxHashMap<VariableId, MetadataId>,
}

impl<'n, 'a> Nodes<'n, 'a> {
    pub fn new(
        llvm: &'n mut Llvm<'a>,
        info: &'n DebugInfo,
        sources: &'n SourceMap,
        main_file: &str,
    ) -> Self {
        Self {
            main_file: file_node(llvm, main_file),
            llvm,
            info,
            sources,
            subprograms: Vec::new(),
            globals: Vec::new(),
            types: FxHashMap::default(),
            files: FxHashMap::default(),
            frames: FxHashMap::default(),
            variables: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, node: Node) -> MetadataId {
        self.llvm.meta(Metadata::Debug(node))
    }

    pub fn text(&mut self, text: &str) -> MetadataId {
        self.llvm.meta_string(text.to_owned())
    }

    pub fn list(&mut self, nodes: &[MetadataId]) -> MetadataId {
        self.llvm
            .meta_node(nodes.iter().copied().map(Some).collect())
    }

    /// Line 0 of the main file, if `span` is nowhere.
    pub fn position(&mut self, span: Span) -> Position {
        let Some(at) = self.sources.locate(span) else {
            return Position {
                file: self.main_file,
                line: 0,
                column: 0,
            };
        };
        let file = self.files.entry(at.name);
        Position {
            file: *file.or_insert_with(|| file_node(self.llvm, at.name)),
            line: at.line,
            // LLVM keeps a column in 16 bits.
            column: if at.column > 0xffff { 0 } else { at.column },
        }
    }

    /// Starts on a function of the module.
    pub fn begin_function(&mut self, name: &str, span: Span, function: Value) {
        let frame = self.subprogram(name, span, Some(function));
        self.frames.clear();
        self.variables.clear();
        self.frames.insert(DebugScope::FUNCTION, frame);
    }

    fn subprogram(&mut self, name: &str, span: Span, function: Option<Value>) -> Frame {
        let Position { file, line, .. } = self.position(span);
        let llvm = &mut *self.llvm;
        let types = node!(llvm, None);
        let ty = self.add(Node::new(debug::SUBROUTINE_TYPE).with(field::TYPES, types));
        let mut node = Node::new(debug::SUBPROGRAM)
            .with(field::NAME, self.text(name))
            .with(field::SCOPE, file)
            .with(field::FILE, file)
            .with_number(field::LINE, line)
            .with_number(field::SCOPE_LINE, line)
            .with(field::TYPE, ty)
            .with_number(field::IS_DEFINITION, true);
        if let Some(function) = function {
            node = node.with(field::FUNCTION, self.llvm.meta_value(function));
        }
        let known = self.llvm.metadata.len();
        let scope = self.add(node);
        if self.llvm.metadata.len() > known {
            self.subprograms.push(scope);
        }
        Frame {
            scope,
            file,
            inlined_at: None,
        }
    }

    fn frame(&mut self, id: DebugScope) -> Frame {
        if let Some(&known) = self.frames.get(&id) {
            return known;
        }
        let source = self.info.scope(id).expect("a function has begun");
        let frame = match &source.callee {
            Some((name, definition)) => {
                let location = self.location(source.span, source.parent);
                let call = self.llvm.meta(Metadata::Location {
                    location,
                    distinct: true,
                });
                Frame {
                    inlined_at: Some(call),
                    ..self.subprogram(name, *definition, None)
                }
            }
            None => {
                let parent = self.frame(source.parent);
                let Position { file, line, column } = self.position(source.span);
                let block = Node::new(debug::LEXICAL_BLOCK)
                    .with(field::SCOPE, parent.scope)
                    .with(field::FILE, file)
                    .with_number(field::LINE, line)
                    .with_number(field::COLUMN, column);
                Frame {
                    scope: self.add(block),
                    file,
                    ..parent
                }
            }
        };
        self.frames.insert(id, frame);
        frame
    }

    pub fn location(&mut self, span: Span, scope: DebugScope) -> Location {
        let mut frame = self.frame(scope);
        let Position { file, line, column } = self.position(span);
        // A location's file is that of its scope.
        if file != frame.file && line > 0 {
            let part = Node::new(debug::LEXICAL_BLOCK_FILE)
                .with(field::SCOPE, frame.scope)
                .with(field::FILE, file);
            frame.scope = self.add(part);
        }
        Location {
            line,
            column,
            scope: frame.scope,
            inlined_at: frame.inlined_at,
        }
    }

    /// A variable that the function holds. As in DXC, a static is then called `global.NAME`.
    pub fn local_variable(&mut self, id: VariableId) -> MetadataId {
        if let Some(&known) = self.variables.get(&id) {
            return known;
        }
        let variable = &self.info.variables[id];
        let (tag, argument, prefix) = match variable.kind {
            VariableKind::Local => (dwarf::AUTO_VARIABLE, 0, ""),
            VariableKind::Parameter(number) => (dwarf::ARG_VARIABLE, number, ""),
            VariableKind::Global => (dwarf::AUTO_VARIABLE, 0, "global."),
        };
        let Position { file, line, .. } = self.position(variable.span);
        let node = Node::new(debug::LOCAL_VARIABLE)
            .with_number(field::TAG, tag)
            .with(field::SCOPE, self.frame(variable.scope).scope)
            .with(
                field::NAME,
                self.text(&format!("{prefix}{}", variable.name)),
            )
            .with(field::FILE, file)
            .with_number(field::LINE, line)
            .with(field::TYPE, self.ty(variable.ty))
            .with_number(field::ARGUMENT, argument);
        let node = self.add(node);
        self.variables.insert(id, node);
        node
    }

    /// Lists a variable that is all in the module's variable `global`.
    pub fn add_global_variable(&mut self, id: VariableId, global: Value) {
        let variable = &self.info.variables[id];
        let Position { file, line, .. } = self.position(variable.span);
        let node = Node::new(debug::GLOBAL_VARIABLE)
            .with(field::SCOPE, file)
            .with(field::NAME, self.text(&variable.name))
            .with(field::FILE, file)
            .with_number(field::LINE, line)
            .with(field::TYPE, self.ty(variable.ty))
            .with_number(field::IS_DEFINITION, true)
            .with(field::VARIABLE, self.llvm.meta_value(global));
        let node = self.add(node);
        if !self.globals.contains(&node) {
            self.globals.push(node);
        }
    }
}

fn file_node(llvm: &mut Llvm, name: &str) -> MetadataId {
    let name = llvm.meta_string(name.to_owned());
    let directory = llvm.meta_string("");
    let file = Node::new(debug::FILE)
        .with(field::FILE_NAME, name)
        .with(field::DIRECTORY, directory);
    llvm.meta(Metadata::Debug(file))
}
