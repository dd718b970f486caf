//! The browser app that shows a warplens profile.
//!
//! `app` is the root. It shows a `report` or a `site`, which are built from `ui`, `charts` and the `timeline`.
//! Bytes come through `source`, and all view state is the URL's `route`.

mod app;
mod browser;
mod charts;
mod color;
mod events;
mod files;
mod notes;
mod report;
mod review;
mod route;
mod router;
mod run;
mod scaling;
mod site;
mod source;
mod theme;
mod timeline;
mod ui;
