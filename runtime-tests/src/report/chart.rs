//! Compile times as a scatter plot on logarithmic axes.

use std::fmt::Write;

/// Pixels for a factor of ten, across and up.
const DECADE: [f64; 2] = [190.0, 90.0];
/// The powers of ten, in milliseconds, that each axis spans.
const ACROSS: [i32; 2] = [0, 3];
const UP: [i32; 2] = [-1, 2];
const MARGIN: f64 = 60.0;

fn x(time: f64) -> f64 {
    MARGIN
        + (time.log10().clamp(ACROSS[0].into(), ACROSS[1].into()) - f64::from(ACROSS[0]))
            * DECADE[0]
}

fn y(time: f64) -> f64 {
    MARGIN / 3.0 + (f64::from(UP[1]) - time.log10().clamp(UP[0].into(), UP[1].into())) * DECADE[1]
}

/// A dot for each job's times with the compiler called `title` and with DXC.
pub fn chart(times: impl Iterator<Item = [f64; 2]>, title: &str) -> String {
    let left = x(0.0);
    let right = x(f64::MAX);
    let top = y(f64::MAX);
    let bottom = y(0.0);
    let width = right + MARGIN;
    let height = bottom + MARGIN * 0.8;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' \
         font-size='13' text-anchor='middle'>\n<rect width='100%' height='100%' fill='white'/>\n"
    );
    let mut line = |[x1, y1, x2, y2]: [f64; 4], colour: &str, [x, y]: [f64; 2], label: String| {
        _ = writeln!(
            svg,
            "<path d='M{x1:.0} {y1:.0}L{x2:.0} {y2:.0}' stroke='{colour}'/>"
        );
        _ = writeln!(svg, "<text x='{x:.0}' y='{y:.0}'>{label}</text>");
    };
    for time in (ACROSS[0]..=ACROSS[1]).map(|power| 10f64.powi(power)) {
        line(
            [x(time), top, x(time), bottom],
            "#ddd",
            [x(time), bottom + 18.0],
            time.to_string(),
        );
    }
    for time in (UP[0]..=UP[1]).map(|power| 10f64.powi(power)) {
        line(
            [left, y(time), right, y(time)],
            "#ddd",
            [left - 18.0, y(time) + 4.0],
            time.to_string(),
        );
    }
    let [least, most] = UP.map(|power| 10f64.powi(power));
    for ratio in [1.0, 10.0, 30.0] {
        let [start, end] = [
            (least * ratio).max(1.0),
            (most * ratio).min(10f64.powi(ACROSS[1])),
        ];
        let x2 = x(end);
        let y2 = y(end / ratio);
        line(
            [x(start), y(start / ratio), x2, y2],
            "#888",
            [x2 + 20.0, y2 + 12.0],
            format!("{ratio}×"),
        );
    }
    for [ours, theirs] in times {
        _ = writeln!(
            svg,
            "<circle cx='{:.0}' cy='{:.0}' r='3' fill='#0957b8' opacity='.5'/>",
            x(theirs),
            y(ours)
        );
    }
    let across = (left + right) / 2.0;
    let up = (top + bottom) / 2.0;
    let title = super::escape(title);
    format!(
        "{svg}<text x='{across}' y='{:.0}'>DXC -Vd, milliseconds</text>\n\
         <text transform='translate(16 {up}) rotate(-90)'>{title}, milliseconds</text>\n</svg>\n",
        bottom + 40.0
    )
}
