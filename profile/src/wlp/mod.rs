//! The `.wlp` file. `docs/wlp-format.md` describes its bytes.
//!
//! ```text
//! preamble | head | summary | directory | part 0: catalog, chunks | part 1: ...
//! ```
//!
//! [`File`] reads a file that is all in memory. A reader that fetches on demand follows the same
//! path one [`Section`] at a time: [`Head`], [`Directory`], [`Catalog`], [`Chunk`].

mod annex;
mod catalog;
mod chunk;
mod directory;
mod error;
mod file;
mod head;
mod outline;
mod planes;
mod section;
mod series;
mod upgrade;
mod write;

pub use annex::decode_annex;
pub use catalog::{Catalog, ChunkEntry, CounterChunkEntry};
pub use chunk::Chunk;
pub use directory::{CounterEntry, Directory, PartEntry, TrackEntry};
pub use error::Error;
pub use file::File;
pub use head::{FORMAT_VERSION, Head, MAGIC, PREAMBLE_BYTES};
pub use outline::{OUTLINE_CELLS, OutlineRow};
pub use section::Section;
pub use series::CounterChunk;
pub use write::{EncodedPart, EncodedSummary, Timeline, assemble, pieces, write};
