//! JUnit's XML, as CI services read it.

use super::{Entry, Report, Totals, escape};
use crate::suite::Outcome;

impl Report {
    /// The report as JUnit XML.
    pub fn junit(&self) -> String {
        let Totals {
            failed, skipped, ..
        } = self.totals();
        let name = escape(&format!("{} on {}", self.compiler, self.device));
        let tests = self.results.len();
        let cases: String = self.results.iter().map(case).collect();
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="{name}" tests="{tests}" failures="{failed}" errors="0" skipped="{skipped}">
{cases}</testsuite>
</testsuites>
"#
        )
    }
}

fn case(entry: &Entry) -> String {
    let body = match &entry.outcome {
        Outcome::Passed { .. } => String::new(),
        Outcome::Skipped { reason } => format!(r#"<skipped message="{}"/>"#, escape(reason)),
        Outcome::Failed { message, .. } => {
            let summary = escape(message.lines().next().unwrap_or_default());
            format!(
                r#"<failure message="{summary}">{}</failure>"#,
                escape(&entry.to_string())
            )
        }
    };
    let name = escape(&entry.title());
    let time = entry.seconds;
    format!(
        "<testcase classname=\"shaderc-conform\" name=\"{name}\" time=\"{time:.3}\">\
         {body}</testcase>\n"
    )
}
