//! What the converter writes for the viewer to read: the page's manifest and tabs, and a site's files.
//!
//! These are built on the figures. Nothing that computes a figure knows of them.

pub mod page;
pub mod site;
