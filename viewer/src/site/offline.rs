//! Makes a run of the site into one file that opens from disk.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use leptos::prelude::*;
use leptos::task::spawn_local;
use warplens_site::page::{Location, MANIFEST_ELEMENT, Manifest, Pieces};
use warplens_site::{KEPT_PIECES, Record, short_commit};

use crate::browser;
use crate::source::{LoadError, fetch};
use crate::ui::sentence;

pub fn button(record: Arc<Record>) -> AnyView {
    let is_busy = RwSignal::new(false);
    let download = move |_| {
        let record = record.clone();
        is_busy.set(true);
        spawn_local(async move {
            let name = format!("warplens-{}-{}.html", record.entry.case, short_commit(&record.entry.commit));
            match page(&record).await {
                Ok(html) => _ = browser::save(&name, &html),
                Err(error) => _ = window().alert_with_message(&sentence(&format!("the download failed: {error}"))),
            }
            is_busy.try_set(false);
        });
    };
    view! {
        <button class="link" title="Save this report as one file that opens offline" disabled=is_busy on:click=download>
            {move || if is_busy.get() { "Preparing…" } else { "Download" }}
        </button>
    }
    .into_any()
}

async fn page(record: &Record) -> Result<String, LoadError> {
    let (mut report, mut blocks) = (record.report.clone(), String::new());
    embed("run", &mut report.run, &mut blocks).await?;
    for (name, pieces) in [("comparison", &mut report.comparison), ("baseline", &mut report.baseline)] {
        if let Some(pieces) = pieces {
            embed(name, pieces, &mut blocks).await?;
        }
    }
    let blank = fetch(&record.blank_page).await?;
    fill(&String::from_utf8_lossy(&blank), &Manifest::Report(Box::new(report)), &blocks).ok_or(LoadError::DamagedPage)
}

/// Moves the pieces of a file into `blocks`. Those of an expired timeline are dropped.
async fn embed(name: &str, pieces: &mut Pieces, blocks: &mut String) -> Result<(), LoadError> {
    for index in 0..pieces.len() {
        let Location::Url(url) = &pieces[index].location else { continue };
        let bytes = match fetch(url).await {
            Err(LoadError::Missing) if index >= KEPT_PIECES => {
                pieces.truncate(KEPT_PIECES);
                break;
            }
            bytes => bytes?,
        };
        let id = format!("{name}-{index}");
        blocks.push_str(&format!(r#"<script id="{id}" type="application/octet-stream">"#));
        BASE64_STANDARD.encode_string(bytes, blocks);
        blocks.push_str("</script>\n");
        pieces[index].location = Location::Element(id);
    }
    Ok(())
}

/// Puts `manifest` in the place of the blank page's own, and `blocks` at the end.
fn fill(blank: &str, manifest: &Manifest, blocks: &str) -> Option<String> {
    let opening = format!(r#"<script id="{MANIFEST_ELEMENT}" type="application/json">"#);
    let (before, rest) = blank.split_once(&opening)?;
    let (between, after) = rest.split_once("</script>")?.1.rsplit_once("</body>")?;
    // Only `<` can end a script element, and JSON has it only inside strings.
    let json = serde_json::to_string(manifest).ok()?.replace('<', "\\u003c");
    Some([before, &opening, &json, "</script>", between, blocks, "</body>", after].concat())
}
