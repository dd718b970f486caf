//! The HTML around the viewer, for a page that holds everything and for one that fetches.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use warplens_site::page::{MANIFEST_ELEMENT, Manifest};

const WASM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/viewer.lzma"));
const UNPACKER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/viewer.unpacker"));
const STYLE: &str = include_str!(concat!(env!("OUT_DIR"), "/viewer.css"));
const SCRIPT: &str = concat!(include_str!(concat!(env!("OUT_DIR"), "/viewer.js")), "\n", include_str!("boot.js"));

/// What `boot.js` looks for.
const WASM_ELEMENT: &str = "warplens-wasm";
const UNPACKER_ELEMENT: &str = "warplens-unpacker";

/// Bytes that a self-contained page holds under an element id.
pub struct Block<'a> {
    pub id: String,
    pub bytes: &'a [u8],
}

/// A page that may make no request. The viewer starts once `early` is parsed, and finds `late` when it needs it.
pub fn self_contained(title: &str, manifest: &Manifest, early: &[Block<'_>], late: &[Block<'_>]) -> Result<String> {
    let script_hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    let sources = format!("script-src 'sha256-{script_hash}' 'wasm-unsafe-eval'; style-src 'unsafe-inline'");
    let mut html = opening(title, manifest, &sources, &format!("<style>{STYLE}</style>"))?;
    early.iter().for_each(|block| push_block(&mut html, &block.id, block.bytes));
    push_block(&mut html, WASM_ELEMENT, WASM);
    push_block(&mut html, UNPACKER_ELEMENT, UNPACKER);
    html.extend(["<script>", SCRIPT, "</script>\n"]);
    late.iter().for_each(|block| push_block(&mut html, &block.id, block.bytes));
    Ok(html + "</body>\n</html>\n")
}

/// A self-contained page without a run. A site's viewer fills it in, to offer a run as one file.
pub fn blank() -> Result<String> {
    self_contained("warplens", &Manifest::Report(Box::default()), &[], &[])
}

/// One of the viewer's files. Its path holds a hash of its bytes, so it can be cached for ever.
pub struct ViewerFile {
    /// Relative to the page.
    pub path: String,
    pub bytes: &'static [u8],
}

/// The files that a [`hosted`] page loads.
pub fn viewer_files() -> [ViewerFile; 4] {
    [(STYLE.as_bytes(), "css"), (SCRIPT.as_bytes(), "js"), (WASM, "wasmz"), (UNPACKER, "wasm")].map(
        |(bytes, extension)| {
            let hash: String = Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
            ViewerFile { path: format!("viewer/{hash}.{extension}"), bytes }
        },
    )
}

/// A page that fetches [`viewer_files`] and its data, from its own server only.
pub fn hosted(title: &str, manifest: &Manifest) -> Result<String> {
    let [style, script, wasm, unpacker] = viewer_files().map(|file| file.path);
    let sources = "script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; connect-src 'self'";
    let opening = opening(title, manifest, sources, &format!(r#"<link rel="stylesheet" href="{style}">"#))?;
    Ok(format!(
        r#"{opening}<script id="{WASM_ELEMENT}" type="application/octet-stream" data-url="{wasm}"></script>
<script id="{UNPACKER_ELEMENT}" type="application/octet-stream" data-url="{unpacker}"></script>
<script src="{script}"></script>
</body>
</html>
"#
    ))
}

fn opening(title: &str, manifest: &Manifest, sources: &str, style: &str) -> Result<String> {
    let title = title.replace('&', "&amp;").replace('<', "&lt;");
    // Only `<` can end a script element, and JSON has it only inside strings.
    let manifest = serde_json::to_string(manifest)?.replace('<', "\\u003c");
    let version = env!("CARGO_PKG_VERSION");
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; {sources}; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="warplens {version}">
<title>{title}</title>
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath d='M1 3.5h14M1 8h9M5 12.5h8' stroke='%232f6fde' stroke-width='3'/%3E%3C/svg%3E">
{style}
</head>
<body>
<p id="warplens-status" role="status" style="max-width: 36em; margin: 20vh auto; padding: 1em; text-align: center">This
warplens report needs JavaScript. If this message stays, scripts are blocked here: download the file and open it in a browser.</p>
<script id="{MANIFEST_ELEMENT}" type="application/json">{manifest}</script>
"#
    ))
}

fn push_block(html: &mut String, id: &str, bytes: &[u8]) {
    html.extend([r#"<script id=""#, id, r#"" type="application/octet-stream">"#]);
    BASE64_STANDARD.encode_string(bytes, html);
    html.push_str("</script>\n");
}

#[test]
fn nothing_in_the_viewer_ends_its_element_early() {
    for end in ["</script", "<!--", "</style"] {
        assert!(!SCRIPT.to_lowercase().contains(end) && !STYLE.to_lowercase().contains(end), "{end}");
    }
    // The parser drops carriage returns, which would change the script's hash.
    assert!(!SCRIPT.contains('\r'));
}
