//! What a picture shows of a module: its scopes and convergent ops, and only a count of the rest.

use midend::analysis::Liveness;
use midend::ir::{Inst, Module, Op, Region, Scope, ScopeKind, Tree};
use midend::source::SourceMap;

/// How many characters of a source line or a list of cases are shown.
const MAX_CAPTION: usize = 56;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Function,
    Scope(ScopeKind),
    Convergent,
    Jump,
    Plain,
}

/// A box with a title and a caption, round its arms if it has any.
pub struct Node {
    pub role: Role,
    pub title: String,
    pub caption: String,
    pub arms: Vec<Arm>,
}

pub struct Arm {
    pub label: String,
    pub nodes: Vec<Node>,
}

impl Node {
    fn titled(role: Role, title: impl Into<String>) -> Self {
        Self {
            role,
            title: title.into(),
            caption: String::new(),
            arms: Vec::new(),
        }
    }
}

pub fn of(module: &Module, sources: &SourceMap) -> Vec<Node> {
    let mut functions = Vec::new();
    for function in module.functions.values() {
        let Some(tree) = &function.body else { continue };
        let maker = NodeMaker {
            module,
            tree,
            live: tree.liveness(),
            sources,
        };
        let body = Arm {
            label: String::new(),
            nodes: maker.region(tree.body, None),
        };
        functions.push(Node {
            arms: vec![body],
            ..Node::titled(Role::Function, shortened(&function.name))
        });
    }
    functions
}

fn shortened(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(MAX_CAPTION).collect();
    if characters.next().is_some() {
        start + "…"
    } else {
        start
    }
}

struct NodeMaker<'a> {
    module: &'a Module,
    tree: &'a Tree,
    live: &'a Liveness,
    sources: &'a SourceMap,
}

impl NodeMaker<'_> {
    fn region(&self, region: Region, parent: Option<Scope>) -> Vec<Node> {
        let mut nodes = Vec::new();
        let mut plain = 0;
        let mut last_scope = None;
        for &inst in self.tree.insts(region) {
            if !self.live.needs(inst) {
                continue;
            }
            let data = &self.tree.dfg[inst];
            let node = match data.op {
                // A guard takes the place in the source of the scope whose exits it serves.
                Op::Scope(scope) if last_scope.replace(data.span) == Some(data.span) => {
                    Some(self.guard(inst, scope))
                }
                Op::Scope(scope) => Some(self.scope(inst, scope)),
                Op::Exit(target) if Some(target) != parent => {
                    Some(Node::titled(Role::Jump, "break"))
                }
                Op::Return if parent.is_some() => Some(Node::titled(Role::Jump, "return")),
                op if op.info().terminator => None,
                Op::Call(callee) if data.is_convergent() => Some(self.located(
                    Role::Convergent,
                    shortened(&self.module.functions[callee].name),
                    inst,
                )),
                op if data.is_convergent() => {
                    Some(self.located(Role::Convergent, format!("{op:?}"), inst))
                }
                _ => {
                    plain += 1;
                    continue;
                }
            };
            match std::mem::take(&mut plain) {
                0 => {}
                1 => nodes.push(Node::titled(Role::Plain, "1 op")),
                count => nodes.push(Node::titled(Role::Plain, format!("{count} ops"))),
            }
            nodes.extend(node);
        }
        if nodes.is_empty() {
            nodes.push(Node::titled(Role::Plain, "no ops"));
        }
        nodes
    }

    fn guard(&self, inst: Inst, scope: Scope) -> Node {
        let node = self.scope(inst, scope);
        match node.role {
            Role::Scope(ScopeKind::If) => Node {
                caption: "lanes have jumped past this point".into(),
                ..node
            },
            _ => node,
        }
    }

    fn located(&self, role: Role, title: String, inst: Inst) -> Node {
        let place = self.sources.locate(self.tree.dfg[inst].span);
        let caption =
            place.map(|place| shortened(&format!("{}: {}", place.line, place.line_text().trim())));
        Node {
            caption: caption.unwrap_or_default(),
            ..Node::titled(role, title)
        }
    }

    fn scope(&self, inst: Inst, scope: Scope) -> Node {
        let data = &self.tree.scopes[scope];
        let arm = |(index, arm): (usize, &midend::ir::Arm)| {
            let label = match data.kind {
                ScopeKind::If => if index == 0 { "then" } else { "else" }.to_owned(),
                ScopeKind::Switch if arm.cases.is_empty() => "default".to_owned(),
                ScopeKind::Switch => {
                    let cases: Vec<_> = arm.cases.iter().map(|case| case.to_string()).collect();
                    shortened(&format!("case {}", cases.join(", ")))
                }
                ScopeKind::Block | ScopeKind::Loop => String::new(),
            };
            Arm {
                label,
                nodes: self.region(arm.region, Some(scope)),
            }
        };
        let title = match data.kind {
            ScopeKind::Block => "block",
            ScopeKind::If => "if",
            ScopeKind::Switch => "switch",
            ScopeKind::Loop => "loop",
        };
        Node {
            arms: data.arms.iter().enumerate().map(arm).collect(),
            ..self.located(Role::Scope(data.kind), title.into(), inst)
        }
    }
}
