//! One self-contained page: the failures value by value, then every test at every wave size.

use super::{Entry, Report, Timing, Totals, escape};
use crate::suite::{Difference, Outcome};
use std::collections::{BTreeMap, BTreeSet};

const STYLE: &str = "
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse }
th, td { padding: .15rem .7rem; text-align: left; border-bottom: 1px solid #8884;
  overflow-wrap: anywhere }
th { white-space: nowrap }
pre, .values td { font: 13px/1.45 ui-monospace, monospace; white-space: pre-wrap }
h3 { margin-bottom: 0; font-size: 1rem; overflow-wrap: anywhere }
.passed { color: light-dark(#17702d, #6fd485) }
.failed { color: light-dark(#b3261e, #ff8a80); font-weight: 600 }
.skipped { color: light-dark(#666, #aaa) }
";

impl Report {
    /// The report as a web page.
    pub fn html(&self) -> String {
        let Totals {
            passed,
            failed,
            skipped,
        } = self.totals();
        let compiler = escape(&self.compiler);
        let device = escape(&self.device);
        let failures: String = self
            .results
            .iter()
            .enumerate()
            .filter_map(failure)
            .collect();
        let heading = if failures.is_empty() {
            ""
        } else {
            "<h2>Failures</h2>"
        };
        let results_table = self.results_table();
        let kernels = self.kernel_table();
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Shader conformance: {compiler}</title>
<style>{STYLE}</style>
<h1>Shader conformance</h1>
<p>Compiler: {compiler}<br>Device: {device}</p>
<p><span class="passed">{passed} passed</span>, <span class="failed">{failed} failed</span>,
<span class="skipped">{skipped} skipped</span></p>
{kernels}{heading}{failures}
<h2>All tests</h2>
{results_table}
</html>
"#
        )
    }

    fn kernel_table(&self) -> String {
        if self.kernels.is_empty() {
            return String::new();
        }
        let row = |timing: &Timing| {
            let Timing {
                name,
                milliseconds,
                dxc_milliseconds,
            } = timing;
            format!(
                "<tr><td>{}<td>{milliseconds:.3}<td>{dxc_milliseconds:.3}<td>{:.3}\n",
                escape(name),
                timing.ratio()
            )
        };
        let rows: String = self.kernels.iter().map(row).collect();
        let compiler = escape(&self.compiler);
        format!(
            "<h2>Kernels</h2>\n<table>\n<tr><th>Milliseconds<th>{compiler}<th>DXC<th>Ratio\n\
             {rows}</table>\n"
        )
    }

    fn results_table(&self) -> String {
        let sizes: BTreeSet<_> = self.results.iter().map(|entry| entry.wave_size).collect();
        let mut rows = BTreeMap::<&str, BTreeMap<_, _>>::new();
        for (index, entry) in self.results.iter().enumerate() {
            let cell = match &entry.outcome {
                Outcome::Passed { .. } => r#"<td class="passed">pass"#.to_owned(),
                Outcome::Failed { .. } => {
                    format!(r##"<td><a class="failed" href="#result{index}">fail</a>"##)
                }
                Outcome::Skipped { reason } => {
                    format!(r#"<td class="skipped">skip: {}"#, escape(reason))
                }
            };
            rows.entry(&entry.name)
                .or_default()
                .insert(entry.wave_size, cell);
        }
        let title = |size: &Option<u32>| {
            size.map_or("<th>Result".to_owned(), |lanes| {
                format!("<th>Wave&nbsp;{lanes}")
            })
        };
        let row = |(name, cells): (&str, BTreeMap<_, String>)| {
            let cells: String = sizes
                .iter()
                .map(|size| cells.get(size).map_or("<td>", String::as_str))
                .collect();
            format!("<tr><td>{}{cells}\n", escape(name))
        };
        let head: String = sizes.iter().map(title).collect();
        format!(
            "<table>\n<tr><th>Test{head}\n{}</table>",
            rows.into_iter().map(row).collect::<String>()
        )
    }
}

fn failure((index, entry): (usize, &Entry)) -> Option<String> {
    const SHOWN: usize = 256;
    let Outcome::Failed {
        message,
        differences,
    } = &entry.outcome
    else {
        return None;
    };
    let row = |Difference {
                   place,
                   expected,
                   actual,
               }: &Difference| {
        format!(
            "<tr><td>{}<td>{}<td>{}</tr>",
            escape(place),
            escape(expected),
            escape(actual)
        )
    };
    let mut text = format!(
        "\n<h3 id=\"result{index}\">{}</h3><pre>{}</pre>",
        escape(&entry.title()),
        escape(message)
    );
    if !differences.is_empty() {
        let rows: String = differences.iter().take(SHOWN).map(row).collect();
        text += &format!(
            r#"<table class="values"><tr><th>Value<th>Expected<th>Got</tr>{rows}</table>"#
        );
    }
    Some(text)
}
