//! Nested boxes as SVG. What runs in turn is stacked, and the arms of a scope stand side by side.

use std::fmt::Write;

use midend::ir::ScopeKind;

use super::nodes::{Arm, Node, Role};

/// In pixels. The font is monospaced, so a text's length gives its width.
const CHARACTER: usize = 8;
const LINE: usize = 18;
const GAP: usize = 6;

const FONTS: &str = "DejaVu Sans Mono, Menlo, Consolas, monospace";
const TEXT_INK: &str = "#24292f";

pub fn draw(functions: &[Node]) -> String {
    let boxes: Vec<_> = functions.iter().map(Measured::node).collect();
    let (width, height) = stacked(&boxes);
    let full_width = width + 2 * GAP;
    let full_height = height + GAP;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{full_width}\" height=\"{full_height}\" \
         viewBox=\"0 0 {full_width} {full_height}\" font-family=\"{FONTS}\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    );
    draw_stack(&mut svg, &boxes, GAP, GAP, width);
    svg + "</svg>\n"
}

/// A node, with the least size that holds it.
struct Measured<'a> {
    node: &'a Node,
    arms: Vec<MeasuredArm<'a>>,
    width: usize,
    height: usize,
}

struct MeasuredArm<'a> {
    label: &'a str,
    boxes: Vec<Measured<'a>>,
    width: usize,
    height: usize,
}

fn text_width(text: &str) -> usize {
    text.chars().count() * CHARACTER
}

fn text_height(text: &str) -> usize {
    if text.is_empty() { 0 } else { LINE }
}

/// The size of `boxes` above each other, with a gap below each.
fn stacked(boxes: &[Measured]) -> (usize, usize) {
    let width = boxes.iter().map(|next| next.width).max().unwrap_or(0);
    let height = boxes.iter().map(|next| next.height + GAP).sum();
    (width, height)
}

impl<'a> Measured<'a> {
    fn node(node: &'a Node) -> Self {
        let arms: Vec<_> = node.arms.iter().map(Self::arm).collect();
        let row: usize = arms.iter().map(|arm| arm.width + GAP).sum();
        let width =
            (row + GAP).max(text_width(&node.title).max(text_width(&node.caption)) + 2 * GAP);
        let tallest = arms.iter().map(|arm| arm.height).max().unwrap_or(0);
        Self {
            node,
            arms,
            width,
            height: Self::heading(node) + tallest,
        }
    }

    fn arm(arm: &'a Arm) -> MeasuredArm<'a> {
        let boxes: Vec<_> = arm.nodes.iter().map(Self::node).collect();
        let (width, height) = stacked(&boxes);
        let label = &*arm.label;
        MeasuredArm {
            label,
            boxes,
            width: width.max(text_width(label)),
            height: height + text_height(label),
        }
    }

    fn heading(node: &Node) -> usize {
        LINE + text_height(&node.caption) + GAP
    }

    fn draw(&self, svg: &mut String, x: usize, y: usize, width: usize) {
        let (fill, ink) = match self.node.role {
            Role::Function => ("#ffffff", TEXT_INK),
            Role::Scope(ScopeKind::Loop) => ("#eefaf0", "#1a7f37"),
            Role::Scope(ScopeKind::Switch) => ("#f6f0ff", "#6639ba"),
            Role::Scope(ScopeKind::If | ScopeKind::Block) => ("#eef6ff", "#0957b8"),
            Role::Convergent => ("#ffd8a8", "#9a3d00"),
            Role::Jump => ("#ffebe9", "#b3202c"),
            Role::Plain => ("#f3f4f6", "#6e7781"),
        };
        let height = self.height;
        _ = writeln!(
            svg,
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"4\" \
             fill=\"{fill}\" stroke=\"{ink}\"/>"
        );
        let weight = if self.node.role == Role::Plain {
            "normal"
        } else {
            "bold"
        };
        draw_text(svg, &self.node.title, x + GAP, y + GAP / 2, ink, weight);
        draw_text(
            svg,
            &self.node.caption,
            x + GAP,
            y + GAP / 2 + LINE,
            TEXT_INK,
            "normal",
        );

        let needed: usize = self.arms.iter().map(|arm| arm.width + GAP).sum();
        let extra = (width - GAP - needed) / self.arms.len().max(1);
        let mut left = x + GAP;
        let top = y + Self::heading(self.node);
        for arm in &self.arms {
            draw_text(svg, arm.label, left, top, ink, "normal");
            draw_stack(
                svg,
                &arm.boxes,
                left,
                top + text_height(arm.label),
                arm.width + extra,
            );
            left += arm.width + extra + GAP;
        }
    }
}

fn draw_stack(svg: &mut String, boxes: &[Measured], x: usize, mut y: usize, width: usize) {
    for measured in boxes {
        measured.draw(svg, x, y, width);
        y += measured.height + GAP;
    }
}

fn draw_text(svg: &mut String, text: &str, x: usize, top: usize, ink: &str, weight: &str) {
    if !text.is_empty() {
        let y = top + LINE * 3 / 4;
        let text = html_escape::encode_text(text);
        _ = writeln!(
            svg,
            r#"<text x="{x}" y="{y}" fill="{ink}" font-weight="{weight}">{text}</text>"#
        );
    }
}
