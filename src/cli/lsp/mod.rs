//! `lsp`: a language server for HLSL.
//!
//! It keeps only the texts of the open documents and the jobs of their manifests. Each answer
//! comes from reading the shader again, which takes a few milliseconds, so none can be stale.

mod diagnostics;
mod hover;
mod navigation;
mod positions;
mod project;
mod server;
mod typing;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use ls_types::notification::{self, Notification as _};
use ls_types::request::{self, Request as _};
use ls_types::{
    CompletionOptions, HoverProviderCapability, OneOf, PublishDiagnosticsParams,
    ServerCapabilities, SignatureHelpOptions, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::diagnostics::Chore;
use self::server::Server;
use super::Outcome;
use crate::failure::{self, error};

/// How long the user must have stopped typing before shaders are compiled to the end.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Lsp {
    /// Speak over standard input and output, which is the only way. Some editors pass this
    #[arg(long)]
    stdio: bool,
    /// Flags such as -I and -D, for the files that have no shaders.toml
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Lsp {
    pub fn run(self) -> Outcome {
        let mut server = Server::new(self.flags)?;
        let (connection, threads) = Connection::stdio();
        let (id, parameters) = connection.initialize_start().map_err(lost)?;
        server.adopt_root(&parameters);
        let greeting = json!({
            "capabilities": capabilities(),
            "serverInfo": { "name": "shaderc-rs", "version": env!("CARGO_PKG_VERSION") },
        });
        connection.initialize_finish(id, greeting).map_err(lost)?;
        serve(&connection, &mut server)?;
        drop(connection);
        Ok(threads.join().map_err(lost)?)
    }
}

fn lost(cause: impl std::fmt::Display) -> Box<crate::Diagnostic> {
    error(format!("cannot talk to the editor: {cause}"))
}

fn capabilities() -> ServerCapabilities {
    let triggers = |characters: &str| Some(characters.chars().map(String::from).collect());
    let synchronisation = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(ls_types::TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    ServerCapabilities {
        text_document_sync: Some(synchronisation.into()),
        hover_provider: Some(HoverProviderCapability::Simple(true)),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: triggers("."),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: triggers("(,"),
            ..Default::default()
        }),
        ..Default::default()
    }
}

enum Event {
    Message(Message),
    Chore(Chore),
    Disconnection,
}

/// Messages come first, then the checker's diagnostics, and after `pause` all the others.
fn next_event(connection: &Connection, server: &Server, pause: Duration) -> Event {
    let Some(chore) = server.next_chore() else {
        let received = connection.receiver.recv();
        return received.map_or(Event::Disconnection, Event::Message);
    };
    let wait = if chore.is_urgent() {
        Duration::ZERO
    } else {
        pause
    };
    match connection.receiver.recv_timeout(wait) {
        Ok(message) => Event::Message(message),
        Err(cause) if cause.is_timeout() => Event::Chore(chore),
        Err(_) => Event::Disconnection,
    }
}

fn serve(connection: &Connection, server: &mut Server) -> failure::Result {
    let send = |message: Message| connection.sender.send(message).map_err(lost);
    let mut pause = PAUSE;
    loop {
        match next_event(connection, server, pause) {
            Event::Message(Message::Request(request)) => {
                if connection.handle_shutdown(&request).map_err(lost)? {
                    return Ok(());
                }
                send(answer(server, request).into())?;
            }
            Event::Message(Message::Notification(notification)) => {
                pause = PAUSE;
                if let Some(cleared) = take_in(server, notification) {
                    send(publication(cleared))?;
                }
            }
            Event::Message(Message::Response(_)) => {}
            Event::Chore(chore) => {
                // One pause is enough for all documents.
                if !chore.is_urgent() {
                    pause = Duration::ZERO;
                }
                if let Ok(Some(found)) = catch_unwind(AssertUnwindSafe(|| server.diagnose(chore))) {
                    send(publication(found))?;
                }
            }
            Event::Disconnection => return Err(lost("it left without a shutdown request")),
        }
    }
}

fn publication(diagnostics: PublishDiagnosticsParams) -> Message {
    let method = notification::PublishDiagnostics::METHOD;
    Notification::new(method.into(), diagnostics).into()
}

fn answer(server: &mut Server, request: Request) -> Response {
    use request::{
        Completion, DocumentSymbolRequest, GotoDefinition, HoverRequest, References,
        SignatureHelpRequest,
    };
    let Request { id, method, params } = request;
    let handle = || match method.as_str() {
        HoverRequest::METHOD => call::<HoverRequest>(server, params, Server::hover),
        GotoDefinition::METHOD => call::<GotoDefinition>(server, params, Server::definition),
        References::METHOD => call::<References>(server, params, Server::references),
        DocumentSymbolRequest::METHOD => {
            call::<DocumentSymbolRequest>(server, params, Server::symbols)
        }
        Completion::METHOD => call::<Completion>(server, params, Server::completions),
        SignatureHelpRequest::METHOD => {
            call::<SignatureHelpRequest>(server, params, Server::signature_help)
        }
        _ => Err((ErrorCode::MethodNotFound, format!("there is no '{method}'"))),
    };
    let fault = |_| Err((ErrorCode::InternalError, "internal error".into()));
    match catch_unwind(AssertUnwindSafe(handle)).unwrap_or_else(fault) {
        Ok(result) => Response::new_ok(id, result),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    }
}

fn call<R: request::Request>(
    server: &mut Server,
    parameters: Value,
    handler: fn(&mut Server, R::Params) -> R::Result,
) -> Result<Value, (ErrorCode, String)> {
    let parameters = serde_json::from_value(parameters)
        .map_err(|cause| (ErrorCode::InvalidParams, cause.to_string()))?;
    Ok(json!(handler(server, parameters)))
}

/// Obeys a notification. Closing a document gives the diagnostics that clear its list.
fn take_in(server: &mut Server, notification: Notification) -> Option<PublishDiagnosticsParams> {
    use notification::{
        DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument,
    };
    fn read<N: notification::Notification>(parameters: Value) -> Option<N::Params> {
        serde_json::from_value(parameters).ok()
    }
    let Notification { method, params } = notification;
    match method.as_str() {
        DidOpenTextDocument::METHOD => {
            let opened = read::<DidOpenTextDocument>(params)?.text_document;
            server.set_text(opened.uri, opened.version, opened.text);
        }
        DidChangeTextDocument::METHOD => {
            let mut changed = read::<DidChangeTextDocument>(params)?;
            let text = changed.content_changes.pop()?.text;
            let document = changed.text_document;
            server.set_text(document.uri, document.version, text);
        }
        DidSaveTextDocument::METHOD => server.forget_guesses(),
        DidCloseTextDocument::METHOD => {
            let uri = read::<DidCloseTextDocument>(params)?.text_document.uri;
            server.close(&uri);
            return Some(PublishDiagnosticsParams::new(uri, Vec::new(), None));
        }
        _ => {}
    }
    None
}
