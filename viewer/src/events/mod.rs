//! The events of a run, read a chunk at a time as they are looked at. All times here are on the run's clock.

mod block;
mod cache;
mod excerpt;
mod find;
#[cfg(test)]
pub mod fixture;
mod links;
mod messages;
mod part;
mod pyramid;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

pub use block::{Block, Curve, Row};
use cache::Cache;
pub use excerpt::{profile_within, rank_within};
pub use find::{Direction, Position};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use js_sys::Date;
pub use links::Projection;
pub use messages::Relation;
pub use part::{Matches, PartCatalog, function_name};
use warplens_profile::wlp::{Catalog, Chunk, CounterChunk, Directory, Head, PartEntry, TrackEntry};
use warplens_profile::{Span, TrackKind, Window};

use crate::browser;
use crate::run::Run;
use crate::source::LoadError;

// What each cache keeps beyond the screen. An event takes about 40 bytes, and a catalog 50 times its stored size.
const CACHED_CATALOG_BYTES: usize = 2 << 20;
const CACHED_EVENTS: usize = 3_000_000;
const CACHED_PROJECTED_EVENTS: usize = 1_000_000;
const CACHED_POINTS: usize = 2_000_000;

/// A pause takes some milliseconds itself, which is too long to spend on each small section of a thousand ranks.
const PAUSE_EVERY_MS: f64 = 3.0;

/// Why there are no events to show. Each message is a sentence without its capital and full stop.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("this file keeps the run's tables but not its events: make the report from the trace to see them")]
    NotKept,
    #[error("the timeline has expired: the site keeps the tables of an older run, but not its events")]
    Expired,
    #[error("the selected time holds too many events to add up in the browser: select a shorter one")]
    TooMany,
    #[error(transparent)]
    Unreadable(LoadError),
}

impl<E: Into<LoadError>> From<E> for Unavailable {
    fn from(error: E) -> Unavailable {
        match error.into() {
            LoadError::Missing => Unavailable::Expired,
            error => Unavailable::Unreadable(error),
        }
    }
}

pub type Result<T> = std::result::Result<T, Unavailable>;

/// Indexes the directory's parts, and a part's tracks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TrackId {
    pub part: usize,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkId {
    pub track: TrackId,
    pub index: usize,
}

/// One stored run of a counter's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CurveId {
    pub part: usize,
    pub counter: usize,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub track: TrackId,
    pub row: usize,
    pub span: Span,
}

/// Something that a frame would have drawn, had it been in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    Catalog(usize),
    Block(ChunkId),
    Projection(ChunkId),
    Curve(CurveId),
}

type Reader = Rc<dyn Fn(Range<u64>) -> LocalBoxFuture<'static, Result<Vec<u8>>>>;

/// Clones share their caches.
#[derive(Clone)]
pub struct Events {
    read: Reader,
    pub directory: Rc<Directory>,
    pub catalogs: Rc<Cache<usize, PartCatalog>>,
    pub blocks: Rc<Cache<ChunkId, Block>>,
    pub projections: Rc<Cache<ChunkId, Projection>>,
    pub curves: Rc<Cache<CurveId, Curve>>,
}

impl Events {
    /// Reads the directory.
    pub async fn open(run: &Run) -> Result<Events> {
        let (source, last_pause) = (run.source.clone(), Rc::new(Cell::new(0.0)));
        let read = move |range| {
            let (source, last_pause) = (source.clone(), last_pause.clone());
            let bytes = async move {
                let bytes = source.read(range).await?;
                // Decoding follows. A large section gets a task of its own, so that input and frames have their turn.
                if Date::now() - last_pause.get() >= PAUSE_EVERY_MS {
                    browser::sleep(0).await;
                    last_pause.set(Date::now());
                }
                Ok(bytes)
            };
            bytes.boxed_local()
        };
        Events::with_reader(&run.head, Rc::new(read)).await
    }

    async fn with_reader(head: &Head, read: Reader) -> Result<Events> {
        let section = head.directory.ok_or(Unavailable::NotKept)?;
        Ok(Events {
            directory: Rc::new(Directory::decode(section, &read(section.range()).await?)?),
            read,
            catalogs: Cache::new(CACHED_CATALOG_BYTES),
            blocks: Cache::new(CACHED_EVENTS),
            projections: Cache::new(CACHED_PROJECTED_EVENTS),
            curves: Cache::new(CACHED_POINTS),
        })
    }

    pub fn part(&self, part: usize) -> &PartEntry {
        &self.directory.parts[part]
    }

    pub fn track(&self, track: TrackId) -> &TrackEntry {
        &self.part(track.part).tracks[track.index]
    }

    pub fn tracks(&self, part: usize) -> impl Iterator<Item = (TrackId, &TrackEntry)> {
        self.part(part).tracks.iter().enumerate().map(move |(index, entry)| (TrackId { part, index }, entry))
    }

    /// From the first start to the last end of a part's events.
    pub fn extent(&self, part: usize) -> Option<Window> {
        let own = self.tracks(part).map(|(_, track)| track.extent).reduce(Window::hull);
        own.map(|extent| extent.shifted(self.part(part).process.offset_ns))
    }

    /// Lets the caches drop what the last frame showed, unless this one shows it too.
    pub fn begin_frame(&self) {
        self.catalogs.begin_frame();
        self.blocks.begin_frame();
        self.projections.begin_frame();
        self.curves.begin_frame();
    }

    pub async fn load(&self, wanted: Wanted) -> Result<()> {
        match wanted {
            Wanted::Catalog(part) => self.catalog(part).await.map(drop),
            Wanted::Block(chunk) => self.block(chunk).await.map(drop),
            Wanted::Projection(chunk) => self.projection(chunk).await.map(drop),
            Wanted::Curve(curve) => self.curve(curve).await.map(drop),
        }
    }

    pub async fn catalog(&self, part: usize) -> Result<Rc<PartCatalog>> {
        let (read, directory) = (self.read.clone(), self.directory.clone());
        let load = async move {
            let entry = &directory.parts[part];
            let catalog = Catalog::decode(entry, &read(entry.catalog.range()).await?)?;
            Ok(PartCatalog::new(catalog, entry.process.offset_ns))
        };
        self.catalogs.get(part, self.part(part).catalog.length as usize, load).await
    }

    async fn block(&self, id: ChunkId) -> Result<Rc<Block>> {
        let catalog = self.catalog(id.track.part).await?;
        let (events, offset_ns, chunk) = (catalog.entry(id).events, catalog.offset_ns, self.chunk(catalog, id));
        let arrange = if self.track(id.track).kind == TrackKind::Samples { Block::of_samples } else { Block::of_chunk };
        self.blocks.get(id, events as usize, async move { Ok(arrange(&chunk.await?, offset_ns)) }).await
    }

    /// A chunk as it is stored, on its process's own clock.
    fn chunk(&self, catalog: Rc<PartCatalog>, id: ChunkId) -> impl Future<Output = Result<Chunk>> + use<> {
        let (read, kind) = (self.read.clone(), self.track(id.track).kind);
        async move {
            let entry = catalog.entry(id);
            Ok(Chunk::decode(entry, kind, &catalog.stored.dictionary, &read(entry.section.range()).await?)?)
        }
    }

    async fn curve(&self, id: CurveId) -> Result<Rc<Curve>> {
        let (read, catalog) = (self.read.clone(), self.catalog(id.part).await?);
        let points = catalog.stored.series[id.counter][id.index].points;
        let load = async move {
            let entry = &catalog.stored.series[id.counter][id.index];
            Ok(Curve::new(CounterChunk::decode(entry, &read(entry.section.range()).await?)?, catalog.offset_ns))
        };
        self.curves.get(id, points as usize, load).await
    }
}
