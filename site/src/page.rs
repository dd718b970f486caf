//! What a page tells the viewer: it holds one [`Manifest`] as JSON, which lists the files of a report.

use serde::{Deserialize, Serialize};

/// The id of the `<script type="application/json">` element that holds the manifest.
pub const MANIFEST_ELEMENT: &str = "warplens-manifest";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "page", rename_all = "lowercase")]
pub enum Manifest {
    /// One run.
    Report(Box<Report>),
    /// A published site, whose data lies beside the page.
    Site,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// What the user called the run.
    pub title: Option<String>,
    /// Such as `a1b2c3d against main`.
    pub subtitle: Option<String>,
    /// A `.wlp` file.
    pub run: Pieces,
    /// An encoded comparison, deflated. In a page without a run, a scaling study instead.
    pub comparison: Option<Pieces>,
    /// The `.wlp` file of the comparison's reference baseline.
    pub baseline: Option<Pieces>,
}

/// A file cut into pieces, so that only what is looked at is decoded or fetched.
///
/// In a `.wlp` file, the first piece ends with the head and the second with the summary.
pub type Pieces = Vec<Piece>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// In bytes, once decoded.
    pub length: u64,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Location {
    /// The id of an inert `<script>` element with one line of padded base64 in it. It may come later in the page than the app.
    Element(String),
    /// Relative to the page. A site deletes the pieces after the summary when a timeline expires.
    Url(String),
}
