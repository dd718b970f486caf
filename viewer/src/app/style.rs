//! The style sheets but `base.css`, which the page needs before the viewer runs. Inside it, they are sent compressed.

use leptos::prelude::document;
use wasm_bindgen::JsValue;

const SHEETS: [&str; 8] = [
    include_str!("../../../www/charts.css"),
    include_str!("../../../www/frame.css"),
    include_str!("../../../www/grid.css"),
    include_str!("../../../www/plots.css"),
    include_str!("../../../www/report.css"),
    include_str!("../../../www/review.css"),
    include_str!("../../../www/site.css"),
    include_str!("../../../www/timeline.css"),
];

pub fn install() -> Result<(), JsValue> {
    let style = document().create_element("style")?;
    style.set_text_content(Some(&SHEETS.concat()));
    document().query_selector("head")?.ok_or(JsValue::NULL)?.append_child(&style).map(drop)
}
