//! One tree drawn twice: by its time on the host, and by the GPU time that it launched.

use leptos::prelude::*;
use warplens_analysis::{RowId, RowRef};

use super::icicle_layout::{Bar, layout};
use crate::router::Router;
use crate::ui::{keep_focus, move_focus, muted, percent};

const TITLES: [&str; 2] = ["On the host", "Launched on the GPU"];

#[derive(PartialEq)]
pub struct IcicleNode {
    /// An earlier node.
    pub parent: Option<usize>,
    pub title: String,
    pub row: Option<RowRef>,
    /// On the host, and on the GPU.
    pub measures: [Option<Measure>; 2],
}

#[derive(PartialEq)]
pub struct Measure {
    pub size: f64,
    pub color: &'static str,
    /// The figure to show beside the title.
    pub text: String,
}

/// A click zooms both charts, which the URL keeps as `zoom`. `link` leads from the zoomed node to its row.
pub fn icicles(nodes: Memo<Vec<IcicleNode>>, link: fn(RowRef) -> AnyView) -> AnyView {
    let router = Router::get();
    let keys = Memo::new(move |_| path_keys(&nodes.read()));
    let wanted = router.memo(|route| route.parsed::<RowId>("zoom"));
    let zoom = Memo::new(move |_| wanted.get().and_then(|wanted| keys.read().iter().position(|&key| key == wanted)));
    let pointed = RwSignal::new(None::<usize>);
    // The zoomed node itself leads back out.
    let toggle = move |node: usize| {
        let key = Some(keys.read_untracked()[node]).filter(|_| zoom.get_untracked() != Some(node));
        router.push(|route| route.set("zoom", key));
    };

    let chart = move |measure: usize| {
        let bars = Memo::new(move |_| {
            let size =
                |node: &IcicleNode| (node.parent, node.measures[measure].as_ref().map_or(0.0, |measure| measure.size));
            layout(&nodes.read().iter().map(size).collect::<Vec<_>>(), zoom.get())
        });
        // Keyed by path, so that a button keeps the focus while a zoom moves it.
        let shown = move || {
            keep_focus();
            bars.read().iter().map(|bar| (keys.read()[bar.node], bar.node)).collect::<Vec<_>>()
        };
        let button = move |(_, node): (RowId, usize)| {
            let nodes = nodes.read_untracked();
            let (color, text) = nodes[node].measures[measure].as_ref().map_or(("", ""), |it| (it.color, &it.text));
            let style = move || bars.read().iter().find(|bar| bar.node == node).map(|bar| bar_style(bar, color));
            view! {
                <button
                    style=style
                    aria-label=format!("{} {text}", nodes[node].title)
                    tabindex=move || if bars.read().first().is_some_and(|bar| bar.node == node) { 0 } else { -1 }
                    on:click=move |_| toggle(node)
                    on:pointerenter=move |_| pointed.set(Some(node))
                    on:focus=move |_| pointed.set(Some(node))
                >
                    <span class="bar-text">{crate::ui::name(&nodes[node].title, nodes.iter().map(|other| other.title.as_str()))} " " <small>{text.to_owned()}</small></span>
                </button>
            }
        };
        let levels = move || bars.read().iter().map(|bar| bar.level + 1).max().unwrap_or(0);
        view! {
            <div hidden=move || bars.read().is_empty()>
                <h3>{TITLES[measure]}</h3>
                <div
                    class="icicle"
                    role="group"
                    aria-label=TITLES[measure]
                    style=move || format!("--levels:{}", levels())
                    on:keydown=|event| _ = move_focus(&event)
                    on:pointerleave=move |_| pointed.set(None)
                >
                    <For each=shown key=|&shown| shown children=button />
                </div>
            </div>
        }
    };
    let readout = move || match pointed.get().or(zoom.get()).and_then(|node| nodes.read().get(node).map(describe)) {
        Some(description) => description,
        None => muted("Click a bar to zoom in."),
    };
    let actions = move || {
        let node = zoom.get()?;
        let row = nodes.read()[node].row;
        // This button is about to go, so the keyboard goes to the chart.
        let zoom_out = move |_| {
            _ = crate::browser::find(".icicle button[tabindex='0']").map(|bar| bar.focus());
            toggle(node);
        };
        Some(view! { {row.map(link)} <button class="link" on:click=zoom_out>"Zoom out"</button> })
    };
    view! {
        <div class="icicles">{[0, 1].map(chart)}</div>
        <div class="readout"><span class="clip">{readout}</span> {actions}</div>
    }
    .into_any()
}

/// Names each node by the titles that lead to it.
fn path_keys(nodes: &[IcicleNode]) -> Vec<RowId> {
    let mut keys: Vec<RowId> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let above = node.parent.map(|parent| keys[parent].to_string()).unwrap_or_default();
        keys.push(RowId::of(&(above + &node.title)));
    }
    keys
}

fn bar_style(bar: &Bar, color: &str) -> String {
    format!("left:{};width:{};--level:{};--color:{color}", percent(bar.left), percent(bar.width), bar.level)
}

fn describe(node: &IcicleNode) -> AnyView {
    let figure = |(place, measure): (&str, &Option<Measure>)| Some(format!(" · {place} {}", measure.as_ref()?.text));
    let figures: String = ["host", "GPU"].into_iter().zip(&node.measures).filter_map(figure).collect();
    view! { <b>{node.title.clone()}</b> {figures} }.into_any()
}
