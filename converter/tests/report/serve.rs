use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};

use warplens_site::page::{Location, Piece};

use crate::common::{Expect, fixture, warplens};
use crate::{BASE, between, converted, manifest};

struct Server {
    process: Child,
    address: SocketAddr,
}

struct Answer {
    head: String,
    body: Vec<u8>,
}

impl Server {
    fn start(input: &Path) -> Server {
        let mut process = warplens("serve").arg(input).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut url).unwrap();
        Server { process, address: between(&url, "http://", "/").parse().unwrap() }
    }

    /// Written by hand, because HTTP clients tidy up paths and hosts.
    fn ask(&self, method: &str, path: &str, host: &str) -> Answer {
        let mut stream = TcpStream::connect(self.address).unwrap();
        write!(stream, "{method} {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let body = bytes.split_off(bytes.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4);
        Answer { head: String::from_utf8(bytes).unwrap(), body }
    }

    fn get(&self, path: &str) -> Answer {
        self.ask("GET", path, &self.address.to_string())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

impl Answer {
    fn status(&self) -> &str {
        between(&self.head, " ", " ")
    }
}

/// A folder with `site/` in it, and a file beside that.
fn site() -> (tempfile::TempDir, Server) {
    let folder = tempfile::tempdir().unwrap();
    for path in ["site/index.html", "site/run 1/a.json", "site/.git/config", "beside.txt"] {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), path).unwrap();
    }
    std::os::unix::fs::symlink("../beside.txt", folder.path().join("site/link")).unwrap();
    let server = Server::start(&folder.path().join("site"));
    (folder, server)
}

#[test]
fn serves_a_site_on_loopback() {
    let (_folder, server) = site();
    assert!(server.address.ip().is_loopback());
    assert_eq!(server.get("/?from=ci").body, b"site/index.html");
    assert!(server.get("/").head.contains("Content-Type: text/html"));
    assert_eq!(server.get("/run%201/a.json").body, b"site/run 1/a.json");
    assert_eq!(server.get("/missing").status(), "404");
    assert_eq!(server.ask("PUT", "/index.html", "localhost").status(), "405");
}

#[test]
fn idle_connections_hold_up_no_request() {
    let (_folder, server) = site();
    let _idle: Vec<_> = (0..50).map(|_| TcpStream::connect(server.address).unwrap()).collect();
    assert_eq!(server.get("/").status(), "200");
}

#[test]
fn serves_nothing_hidden_or_outside_the_folder() {
    let (folder, server) = site();
    let absolute = format!("/{}/beside.txt", folder.path().display());
    for path in
        ["/../beside.txt", "/%2e%2e/beside.txt", "/run%201/..%2f..%2fbeside.txt", &absolute, "/link", "/.git/config"]
    {
        assert_eq!(server.get(path).status(), "404", "{path}");
    }
}

#[test]
fn answers_only_to_its_own_names() {
    let (_folder, server) = site();
    for (host, status) in
        [("localhost:8080", "200"), ("[::1]", "200"), ("site.test", "403"), ("localhost.test:80", "403")]
    {
        assert_eq!(server.ask("GET", "/", host).status(), status, "{host}");
    }
}

#[test]
fn serves_a_trace_as_a_page_that_fetches_the_run() {
    let server = Server::start(&fixture(BASE));
    let html = String::from_utf8(server.get("/").body).unwrap();
    let fetch = |piece: &Piece| match &piece.location {
        Location::Url(url) => server.get(&format!("/{url}")).body,
        Location::Element(_) => panic!("a piece lies inside the page"),
    };
    assert_eq!(manifest(&html).run.iter().flat_map(fetch).collect::<Vec<u8>>(), converted(BASE));
    for attribute in [r#"stylesheet" href=""#, r#"data-url=""#, r#"<script src=""#] {
        assert_eq!(server.get(&format!("/{}", between(&html, attribute, "\""))).status(), "200");
    }
}

#[test]
fn a_port_in_use_is_named() {
    let (folder, server) = site();
    let port = server.address.port().to_string();
    let said = warplens("serve").arg(folder.path().join("site")).args(["--port", &port]).is_refused();
    assert!(said.contains(&format!("cannot listen on port {port}")), "{said}");
}
