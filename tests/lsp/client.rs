//! An editor, as far as the server can tell.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use fastrand::Rng;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

pub struct Client {
    pub process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    root: PathBuf,
    /// Numbers both requests and versions.
    counter: i32,
}

impl Client {
    pub fn start(program: &Path, root: &Path, flags: &[&str]) -> Self {
        let mut process = Command::new(program)
            .args(["lsp", "--"])
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client = Self {
            input: process.stdin.take().unwrap(),
            output: BufReader::new(process.stdout.take().unwrap()),
            process,
            root: root.canonicalize().unwrap(),
            counter: 0,
        };
        let greeting = json!({ "rootUri": client.uri(""), "capabilities": {} });
        client.request("initialize", greeting);
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        let uri = ls_types::Uri::from_file_path(self.root.join(name)).unwrap();
        uri.as_str().to_owned()
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        let message = Message::from(Notification::new(method.into(), parameters));
        message.write(&mut self.input).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = Message::read(&mut self.output).unwrap();
        message.expect("the server is still there")
    }

    /// The result. Diagnostics that come first are dropped.
    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.counter += 1;
        let request = Request::new(self.counter.into(), method.into(), &parameters);
        Message::from(request).write(&mut self.input).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                let fail = |error| panic!("{method} {parameters}: {error:?}");
                return response.response_result.unwrap_or_else(fail);
            }
        }
    }

    /// Asks about the place in `text` that is `offset` bytes in.
    pub fn ask(&mut self, what: &str, name: &str, text: &str, offset: usize) -> Value {
        let line = text[..offset].rsplit('\n').next().unwrap();
        let parameters = json!({
            "textDocument": { "uri": self.uri(name) },
            "position": {
                "line": text[..offset].matches('\n').count(),
                "character": line.encode_utf16().count(),
            },
            "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false },
        });
        self.request(&format!("textDocument/{what}"), parameters)
    }

    /// Gives the first diagnostics.
    pub fn open(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.counter += 1;
        let document = json!({
            "uri": self.uri(name), "languageId": "hlsl", "version": self.counter, "text": text,
        });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics(name, Some(self.counter))
    }

    /// Gives the first diagnostics.
    pub fn edit(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.counter += 1;
        let change = json!({
            "textDocument": { "uri": self.uri(name), "version": self.counter },
            "contentChanges": [{ "text": text }],
        });
        self.notify("textDocument/didChange", change);
        self.diagnostics(name, Some(self.counter))
    }

    /// Waits for the next ones of a document, perhaps of one version.
    pub fn diagnostics(&mut self, name: &str, version: Option<i32>) -> Vec<Value> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.receive()
                && params["uri"] == self.uri(name)
                && version.is_none_or(|version| params["version"] == version)
            {
                return params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    /// Makes a random edit to `text`, and asks one question at it. Now and then the text goes back
    /// to `original`, so that it stays much like a shader.
    pub fn edit_at_random(
        &mut self,
        name: &str,
        original: &str,
        text: &mut String,
        random: &mut Rng,
    ) {
        const PIECES: &[&str] = &[
            "(",
            ")",
            "{",
            "}",
            "[",
            "<",
            ">",
            ";",
            ",",
            ".",
            "::",
            "\"",
            "/*",
            "\\\n",
            "é😀",
            "\r\n",
            "\n#if 0\n",
            "\n#endif\n",
            "\n#define A(",
            "\n#include \"",
            "struct ",
            "float4 ",
            "template <typename T> ",
            "cbuffer C {",
            " : register(",
            "enum E { ",
            "return ",
        ];
        const QUESTIONS: &[&str] = &[
            "hover",
            "definition",
            "documentSymbol",
            "completion",
            "signatureHelp",
        ];
        if random.u8(..6) == 0 {
            original.clone_into(text);
        }
        let some_bytes = |text: &str, random: &mut Rng| {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            start..text.floor_char_boundary(start + random.usize(..40))
        };
        let place = some_bytes(text, random);
        let piece = match random.u8(..3) {
            0 => "",
            1 => random.choice(PIECES).unwrap(),
            _ => &original[some_bytes(original, random)],
        };
        let end = if piece.is_empty() {
            place.end
        } else {
            place.start
        };
        text.replace_range(place.start..end, piece);
        self.edit(name, text);
        let question = random.choice(QUESTIONS).unwrap();
        self.ask(question, name, text, place.start + piece.len());
    }

    /// Ends the server, which must have had no panic.
    pub fn finish(mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        let mut log = String::new();
        let mut errors = self.process.stderr.take().unwrap();
        errors.read_to_string(&mut log).unwrap();
        assert_eq!(log, "");
        assert!(self.process.wait().unwrap().success());
    }
}
