//! Scrolls a grid, and moves the focus to rows that may not exist yet.

use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::KeyboardEvent;

use super::viewport::{ROW_PX, Rows, Slice};
use crate::browser::{find, painted};

/// The element that scrolls, and the rows in it.
#[derive(Clone, Copy)]
pub struct Scroller {
    pub element: NodeRef<html::Div>,
    scroll_px: RwSignal<usize>,
    details_px: RwSignal<usize>,
    count: Signal<usize>,
    open: Memo<Option<usize>>,
}

impl Scroller {
    pub fn new(count: Signal<usize>, open: Memo<Option<usize>>) -> Scroller {
        Scroller { element: NodeRef::new(), scroll_px: RwSignal::new(0), details_px: RwSignal::new(0), count, open }
    }

    pub fn slice(self) -> Slice {
        // No grid is taller than the window.
        let height_px = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
        self.rows().slice(self.scroll_px.get(), height_px as usize)
    }

    fn rows(self) -> Rows {
        Rows { count: self.count.get(), open: self.open.get(), details_px: self.details_px.get() }
    }

    pub fn measure(self) {
        let Some(element) = self.element.try_get_untracked().flatten() else { return };
        if let Some(details) = find(".grid .details") {
            self.details_px.set(details.offset_height() as usize);
        }
        self.scroll_px.set(element.scroll_top().max(0) as usize);
    }

    pub fn scroll_to(self, y_px: usize) {
        if let Some(element) = self.element.get_untracked() {
            element.set_scroll_top(y_px as i32);
            self.measure();
        }
    }

    /// Brings an opened row and its details into view, once they are laid out.
    pub fn reveal(self, position: usize) {
        spawn_local(async move {
            painted().await;
            let Some(element) = self.element.try_get_untracked().flatten() else { return };
            let top_px = position * ROW_PX;
            let bottom_px =
                find(".grid .details").map(|details| top_px + 2 * ROW_PX + details.offset_height() as usize);
            let lowest = bottom_px.map_or(top_px, |bottom| bottom.saturating_sub(element.client_height() as usize));
            self.scroll_to((element.scroll_top().max(0) as usize).max(lowest).min(top_px));
            element.scroll_into_view_with_scroll_into_view_options(&nearest());
        });
    }

    /// Moves the focus from the row at `position` as a key says.
    pub fn step(self, event: &KeyboardEvent, position: usize) {
        let last = self.count.get_untracked().saturating_sub(1);
        let page =
            self.element.get_untracked().map_or(0, |element| element.client_height() as usize / ROW_PX).max(3) - 2;
        let next = match event.key().as_str() {
            "ArrowDown" => last.min(position + 1),
            "ArrowUp" => position.saturating_sub(1),
            "PageDown" => last.min(position + page),
            "PageUp" => position.saturating_sub(page),
            "Home" => 0,
            "End" => last,
            _ => return,
        };
        event.prevent_default();
        self.focus(next);
    }

    /// Takes over from a link that led to this row, and left the focus with the panel.
    pub fn take_focus(self, position: usize) {
        spawn_local(async move {
            // The row exists once the grid has scrolled to it.
            painted().await;
            painted().await;
            if !self.element.is_disposed() && document().active_element().is_some_and(|it| it.id() == "panel") {
                self.focus(position);
            }
        });
    }

    pub fn focus(self, position: usize) {
        let focus = move || find(&format!(".grid [aria-rowindex='{}'] .label", position + 2)).map(|name| name.focus());
        if focus().is_none() {
            self.scroll_to(untrack(|| self.rows()).top_px(position));
            spawn_local(async move {
                painted().await;
                focus();
            });
        }
    }
}

fn nearest() -> web_sys::ScrollIntoViewOptions {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    options
}
