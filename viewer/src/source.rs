//! Where a file's bytes come from: the page itself, the site beside it, or the user's disk.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use js_sys::{JsString, Promise, Reflect, Uint8Array};
use leptos::prelude::{document, window};
use warplens_analysis::stored::UnreadableSummary;
use warplens_profile::wlp;
use warplens_site::page::{Location, Piece, Pieces};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, future_to_promise};

use crate::browser;

/// Each message is a sentence without its capital and full stop.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// The server answered 404. For a piece after the summary, it means that the timeline has expired.
    #[error("this part of the run is no longer on the site")]
    Missing,
    #[error("the data did not arrive: check the connection, and reload")]
    Unreachable,
    #[error("the server does not let you read this: sign in to it, or ask for access")]
    Forbidden,
    #[error("the page is cut off or damaged: download or make it again")]
    DamagedPage,
    #[error("the browser could not read the file")]
    UnreadableFile,
    #[error(transparent)]
    Wlp(#[from] wlp::Error),
    #[error(transparent)]
    Summary(#[from] UnreadableSummary),
}

/// A file that is read on demand. Clones share their downloads.
#[derive(Clone)]
pub struct Source(Arc<Origin>);

enum Origin {
    Pieces { pieces: Pieces, downloads: Mutex<HashMap<String, Promise>> },
    File(web_sys::File),
}

impl Source {
    pub fn from_pieces(pieces: Pieces) -> Source {
        Source(Arc::new(Origin::Pieces { pieces, downloads: Mutex::default() }))
    }

    pub fn from_file(file: web_sys::File) -> Source {
        Source(Arc::new(Origin::File(file)))
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        match &*self.0 {
            Origin::Pieces { pieces, .. } => pieces.iter().fold(0, |sum, piece| piece.length.saturating_add(sum)),
            Origin::File(file) => file.size() as u64,
        }
    }

    pub async fn read(&self, range: Range<u64>) -> Result<Vec<u8>, LoadError> {
        if range.end > self.size() {
            // The offline copy of a run whose timeline has expired ends after its summary.
            let has_expired = matches!(&*self.0, Origin::Pieces { pieces, .. } if pieces.len() == 2);
            return Err(if has_expired { LoadError::Missing } else { wlp::Error::Truncated.into() });
        }
        let (pieces, downloads) = match &*self.0 {
            Origin::Pieces { pieces, downloads } => (pieces, downloads),
            Origin::File(file) => return read_file(file, range).await.map_err(|_| LoadError::UnreadableFile),
        };
        let mut bytes = Vec::new();
        for (piece, within) in overlaps(pieces, range) {
            bytes.append(&mut match &piece.location {
                Location::Element(id) => read_element(id, within).await?,
                Location::Url(url) => read_download(downloads, url, within).await?,
            });
        }
        Ok(bytes)
    }
}

/// The whole of a file beside the page.
pub async fn fetch(url: &str) -> Result<Vec<u8>, LoadError> {
    Ok(download(url).await?.ok_or(LoadError::Missing)?.to_vec())
}

/// The pieces that hold `range`, each with the part of it that is wanted.
fn overlaps(pieces: &[Piece], range: Range<u64>) -> Vec<(&Piece, Range<u32>)> {
    let mut end = 0u64;
    let overlap = |piece: &'_ Piece, start: u64| {
        let clamp = |offset: u64| offset.saturating_sub(start).min(piece.length) as u32;
        clamp(range.start)..clamp(range.end)
    };
    let placed = pieces.iter().map(|piece| {
        let start = end;
        end = end.saturating_add(piece.length);
        (piece, overlap(piece, start))
    });
    placed.filter(|(_, within)| !within.is_empty()).collect()
}

async fn read_file(file: &web_sys::File, range: Range<u64>) -> Result<Vec<u8>, JsValue> {
    let slice = file.slice_with_f64_and_f64(range.start as f64, range.end as f64)?;
    Ok(Uint8Array::new(&JsFuture::from(slice.array_buffer()).await?).to_vec())
}

/// Decodes only the groups of four characters that hold `range`, waiting for them if the page is still arriving.
async fn read_element(id: &str, range: Range<u32>) -> Result<Vec<u8>, LoadError> {
    let (from, to) = (range.start / 3 * 4, range.end.div_ceil(3).saturating_mul(4));
    let text = loop {
        // The text stays a JavaScript string, because copying all of it would cost more than the decoding.
        let text = document().get_element_by_id(id).and_then(|element| Reflect::get(&element, &"text".into()).ok());
        match text.and_then(|text| text.dyn_into::<JsString>().ok()) {
            Some(text) if text.length() >= to => break String::from(text.slice(from, to)),
            _ if document().ready_state() == "loading" => browser::sleep(10).await,
            _ => return Err(LoadError::DamagedPage),
        }
    };
    let decoded = BASE64_STANDARD.decode(text).map_err(|_| LoadError::DamagedPage)?;
    let skipped = (range.start % 3) as usize;
    decoded.get(skipped..skipped + range.len()).map(<[u8]>::to_vec).ok_or(LoadError::DamagedPage)
}

async fn read_download(
    downloads: &Mutex<HashMap<String, Promise>>,
    url: &str,
    range: Range<u32>,
) -> Result<Vec<u8>, LoadError> {
    let start = |url: String| {
        future_to_promise(async move { download(&url).await.map(JsValue::from).map_err(|_| JsValue::UNDEFINED) })
    };
    let downloads = || downloads.lock().expect("there is one thread");
    let shared = downloads().entry(url.to_owned()).or_insert_with_key(|url| start(url.clone())).clone();
    let Ok(answer) = JsFuture::from(shared).await else {
        // Forget the failure, so that the next look tries again.
        downloads().remove(url);
        return Err(LoadError::Unreachable);
    };
    let bytes = answer.dyn_into::<Uint8Array>().map_err(|_| LoadError::Missing)?;
    if bytes.length() < range.end {
        return Err(wlp::Error::Truncated.into());
    }
    Ok(bytes.subarray(range.start, range.end).to_vec())
}

/// `None` if the server has no such file.
async fn download(url: &str) -> Result<Option<Uint8Array>, LoadError> {
    let unreachable = |_| LoadError::Unreachable;
    let response = JsFuture::from(window().fetch_with_str(url)).await.map_err(unreachable)?;
    let response: web_sys::Response = response.unchecked_into();
    match response.status() {
        404 => Ok(None),
        401 | 403 => Err(LoadError::Forbidden),
        _ if !response.ok() => Err(LoadError::Unreachable),
        _ => {
            let body = JsFuture::from(response.array_buffer().map_err(unreachable)?).await.map_err(unreachable)?;
            Ok(Some(Uint8Array::new(&body)))
        }
    }
}

#[test]
fn a_range_is_split_among_the_pieces_that_hold_it() {
    let pieces = [10, 0, 5, 20].map(|length| Piece { length, location: Location::Url(length.to_string()) });
    let split = |range| overlaps(&pieces, range).into_iter().map(|(piece, within)| (piece.length, within)).collect();
    let splits: [Vec<_>; 3] = [8..17, 10..15, 3..3].map(split);
    assert_eq!(splits, [vec![(10, 8..10), (5, 0..5), (20, 0..2)], vec![(5, 0..5)], vec![]]);
}
