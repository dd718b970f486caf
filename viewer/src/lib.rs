//! The browser app that shows a warplens profile.

pub mod browser;
pub mod route;
pub mod router;
pub mod run;
mod site;
pub mod source;
mod timeline;
