//! A web server for one user on this machine.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;

/// Generous, because a browser sends the cookies of everything that ever ran on localhost.
const MAX_REQUEST_BYTES: u64 = 1 << 20;
const MAX_HEADERS: usize = 100;

pub enum Files {
    /// The files under a folder, whose path is canonical.
    Folder(PathBuf),
    /// Files by their relative paths.
    Memory(HashMap<String, Vec<u8>>),
}

pub struct Server {
    listener: TcpListener,
    pub url: String,
}

struct Response<'a> {
    status: &'static str,
    media_type: &'static str,
    body: Cow<'a, [u8]>,
}

impl Server {
    /// Listens on loopback. Port 0 is any free one.
    pub fn bind(port: u16) -> Result<Server> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(|| format!("cannot listen on port {port}"))?;
        Ok(Server { url: format!("http://{}/", listener.local_addr()?), listener })
    }

    /// Answers requests until the process ends.
    pub fn run(&self, files: &Files) {
        // A thread for each connection: browsers open several at once and leave some idle, which starves a pool.
        std::thread::scope(|scope| {
            for stream in self.listener.incoming().flatten() {
                // A client that goes away, or speaks no HTTP, is no fault of ours.
                scope.spawn(move || converse(stream, files).ok());
            }
        });
    }
}

/// One request and its response.
fn converse(mut stream: TcpStream, files: &Files) -> Result<()> {
    let (mut reader, mut head) = (BufReader::new((&stream).take(MAX_REQUEST_BYTES)), Vec::new());
    while reader.read_until(b'\n', &mut head)? > "\r\n".len() {}
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&head)?;

    let Response { status, media_type, body } = answer(&request, files);
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {media_type}\r\nContent-Length: {}\r\nCache-Control: no-cache\r\n\
         X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(head.as_bytes())?;
    if request.method != Some("HEAD") {
        stream.write_all(&body)?;
    }
    Ok(())
}

fn answer<'a>(request: &httparse::Request<'_, '_>, files: &'a Files) -> Response<'a> {
    let refusal =
        |status, text: &'static str| Response { status, media_type: "text/plain", body: text.as_bytes().into() };
    let host = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("host"));
    if !host.is_some_and(|host| is_loopback(&String::from_utf8_lossy(host.value))) {
        return refusal("403 Forbidden", "Open this page as localhost or 127.0.0.1.\n");
    }
    if !matches!(request.method, Some("GET" | "HEAD")) {
        return refusal("405 Method Not Allowed", "Only GET and HEAD are served.\n");
    }
    let found =
        |path: String| Some(Response { status: "200 OK", media_type: media_type(&path), body: files.get(&path)? });
    request.path.and_then(relative_path).and_then(found).unwrap_or(refusal("404 Not Found", "There is no such file.\n"))
}

/// Any web site can point its own name at 127.0.0.1 and then read the answers. The port may be a tunnel's.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["localhost", "127.0.0.1", "[::1]"].iter().any(|loopback| name.eq_ignore_ascii_case(loopback))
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
    fn get(&self, path: &str) -> Option<Cow<'_, [u8]>> {
        match self {
            Files::Memory(files) => files.get(path).map(Cow::from),
            Files::Folder(root) => {
                // A symbolic link must not lead outside either.
                let path =
                    root.join(path).canonicalize().ok().filter(|path| path.starts_with(root) && path.is_file())?;
                fs::read(path).ok().map(Cow::from)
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
        Some("md") => "text/plain; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}
