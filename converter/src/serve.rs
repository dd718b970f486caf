//! A web server for one user on this machine.

use std::collections::HashMap;
use std::fs::File;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use percent_encoding::percent_decode_str;
use tiny_http::{Header, Method, Request, Response, ResponseBox};

pub enum Files {
    /// The files under a folder, whose path is canonical.
    Folder(PathBuf),
    /// Files by their relative paths.
    Memory(HashMap<String, Vec<u8>>),
}

pub struct Server(tiny_http::Server);

impl Server {
    /// Listens on loopback. Port 0 is any free one.
    pub fn bind(port: u16) -> Result<Server> {
        let server = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| anyhow!(error));
        Ok(Server(server.with_context(|| format!("cannot listen on port {port}"))?))
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.0.server_addr())
    }

    /// Answers requests until the process ends.
    pub fn run(&self, files: &Files) {
        std::thread::scope(|scope| {
            for request in self.0.incoming_requests() {
                // A browser that goes away in mid-answer is no fault of ours.
                scope.spawn(move || {
                    let response = answer(&request, files);
                    request.respond(response).ok()
                });
            }
        });
    }
}

fn answer(request: &Request, files: &Files) -> ResponseBox {
    let refusal = |status: u16, text: &str| Response::from_string(text).with_status_code(status).boxed();
    if !is_for_loopback(request) {
        return refusal(403, "Open this page as localhost or 127.0.0.1.\n");
    }
    if !matches!(request.method(), Method::Get | Method::Head) {
        return refusal(405, "Only GET and HEAD are served.\n");
    }
    let found = relative_path(request.url()).and_then(|path| Some((files.get(&path)?, media_type(&path))));
    let Some((response, media_type)) = found else { return refusal(404, "There is no such file.\n") };
    let headers = [("Content-Type", media_type), ("Cache-Control", "no-cache"), ("X-Content-Type-Options", "nosniff")];
    headers.into_iter().flat_map(|(name, value)| Header::from_bytes(name, value)).fold(response, Response::with_header)
}

/// Any web site can point its own name at 127.0.0.1 and then read the answers. The port may be a tunnel's.
fn is_for_loopback(request: &Request) -> bool {
    request.headers().iter().find(|header| header.field.equiv("Host")).is_some_and(|host| {
        let host = host.value.as_str();
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        ["localhost", "127.0.0.1", "[::1]"].iter().any(|loopback| name.eq_ignore_ascii_case(loopback))
    })
}

/// `None` for a path through `..` or a hidden name such as `.git`.
fn relative_path(url: &str) -> Option<String> {
    let path = percent_decode_str(url.split('?').next()?).decode_utf8().ok()?;
    let mut names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
    if path.ends_with('/') {
        names.push("index.html");
    }
    names.iter().all(|name| !name.starts_with('.')).then(|| names.join("/"))
}

impl Files {
    fn get(&self, path: &str) -> Option<ResponseBox> {
        match self {
            Files::Memory(files) => Some(Response::from_data(files.get(path)?.clone()).boxed()),
            Files::Folder(root) => {
                // A symbolic link must not lead outside either.
                let path =
                    root.join(path).canonicalize().ok().filter(|path| path.starts_with(root) && path.is_file())?;
                Some(Response::from_file(File::open(path).ok()?).boxed())
            }
        }
    }
}

fn media_type(path: &str) -> &'static str {
    match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    }
}
