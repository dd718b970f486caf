//! Kernels' FLOPs per second against their FLOPs per byte, under the most that the GPU can do.

use leptos::prelude::*;
use warplens_analysis::{RowId, RowRef, names};
use warplens_present::units;
use warplens_profile::Peaks;
use wasm_bindgen::JsCast;
use web_sys::{Element, MouseEvent};

use crate::router::Router;
use crate::ui::{move_focus, percent, swatch};

/// Only the largest kernels are named, and only where no other name is.
const MAX_NAMED: usize = 5;
const MAX_NAME_LETTERS: usize = 32;
/// Of the largest kernel's time.
const NAMED_FROM_SHARE: f64 = 0.05;
const REACH_PX: f64 = 20.0;
const MAX_TICKS: f64 = 8.0;
const COLORS: [&str; 2] = ["var(--compute)", "var(--copies)"];

/// FLOPs per byte, and per second.
type Place = (f64, f64);

pub struct Dot {
    pub id: RowRef,
    pub title: String,
    pub at: Place,
    /// In the baseline.
    pub before: Option<Place>,
    pub share: f64,
    pub is_fp64: bool,
    pub link: Signal<String, LocalStorage>,
}

impl Dot {
    fn label(&self) -> String {
        let (intensity, rate) = (units::quantity(self.at.0, "FLOP per byte"), units::flops(self.at.1));
        format!("{}: {rate}/s at {intensity}, {} of the time", self.title, units::percent(self.share))
    }
}

/// A long title loses the words that it begins with like every other, and then its end.
fn short_name(title: &str, dots: &[Dot]) -> String {
    let word_ends = title.match_indices(['<', ' ', '_', ':']).map(|(at, _)| at + 1);
    let shared = word_ends
        .take_while(|&end| dots.len() > 1 && dots.iter().all(|dot| dot.title.starts_with(&title[..end])))
        .last();
    match shared.filter(|_| title.len() > MAX_NAME_LETTERS) {
        Some(end) => names::clip(&format!("…{}", &title[end..]), MAX_NAME_LETTERS),
        None => names::clip(title, MAX_NAME_LETTERS),
    }
}

/// From one power of ten to another.
#[derive(Clone, Copy)]
struct Axis(f64, f64);

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone) -> Axis {
        let high = (values.clone().fold(f64::MIN_POSITIVE, f64::max) * 1.5).log10().ceil();
        Axis((values.fold(f64::MAX, f64::min) / 1.5).log10().floor().min(high - 2.0), high)
    }

    fn place(self, value: f64) -> f64 {
        ((value.log10() - self.0) / (self.1 - self.0)).clamp(0.0, 1.0)
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        (self.0 as i32..=self.1 as i32)
            .step_by(((self.1 - self.0) / MAX_TICKS).ceil().max(1.0) as usize)
            .map(|power| 10f64.powi(power))
    }
}

/// `dots` come largest first.
pub fn roofline(dots: Vec<Dot>, peaks: Peaks) -> AnyView {
    let roofs: Vec<(&str, f64)> = [("FP32", peaks.fp32_flops), ("FP64", peaks.fp64_flops)]
        .into_iter()
        .filter_map(|(name, peak)| Some((name, peak?)))
        .collect();
    let ridges = roofs.iter().map(|&(_, peak)| (peaks.dram_bytes.map_or(dots[0].at.0, |bytes| peak / bytes), peak));
    let places = dots.iter().flat_map(|dot| [Some(dot.at), dot.before]).flatten().chain(ridges);
    let (across, up) = (Axis::around(places.clone().map(|it| it.0)), Axis::around(places.map(|it| it.1)));
    let shown = move |(x, y): Place| (across.place(x), 1.0 - up.place(y));
    let line = move |class: &'static str, from: Place, to: Place| {
        let [(x1, y1), (x2, y2)] = [from, to].map(shown).map(|(x, y)| (percent(x), percent(y)));
        view! { <line class=class x1=x1 y1=y1 x2=x2 y2=y2 /> }
    };
    let [left, right, bottom, top] = [across.0, across.1, up.0, up.1].map(|power| 10f64.powf(power));
    let mut lines: Vec<_> = across.ticks().map(|x| line("rule", (x, bottom), (x, top))).collect();
    lines.extend(up.ticks().map(|y| line("rule", (left, y), (right, y))));
    if let Some(bytes) = peaks.dram_bytes {
        let (from, to) = (
            left.max(bottom / bytes),
            right.min(roofs.iter().map(|roof| roof.1).reduce(f64::max).unwrap_or(top) / bytes),
        );
        lines.push(line("roof", (from, from * bytes), (to, to * bytes)));
    }
    for &(name, peak) in &roofs {
        lines.push(line(
            if name == "FP32" { "roof fp32" } else { "roof fp64" },
            (peaks.dram_bytes.map_or(left, |bytes| peak / bytes), peak),
            (right, peak),
        ));
    }
    let distance = |a: Place, b: Place| (shown(a).0 - shown(b).0).hypot(shown(a).1 - shown(b).1);
    lines.extend(
        dots.iter().filter_map(|dot| {
            Some(line("arrow", dot.before.filter(|&before| distance(before, dot.at) > 0.01)?, dot.at))
        }),
    );

    let marked = Router::get().memo(|route| route.row().map(|row| row.id).or(route.parsed::<RowId>("of")));
    let (pointed, places) =
        (RwSignal::new(None::<usize>), StoredValue::new(Vec::from_iter(dots.iter().map(|dot| shown(dot.at)))));
    let all = StoredValue::new_local(Vec::from_iter(dots.iter().map(|dot| (dot.id.id, dot.label(), dot.link))));
    // Points overlap, so the one on top is not always the one that is meant.
    let nearest = move |event: &MouseEvent| {
        let area = event.current_target()?.unchecked_into::<Element>().get_bounding_client_rect();
        let (x, y) = (f64::from(event.client_x()) - area.left(), f64::from(event.client_y()) - area.top());
        let distance = |&(left, top): &Place| (left * area.width() - x).hypot(top * area.height() - y);
        let distances: Vec<f64> = places.read_value().iter().map(distance).collect();
        (0..distances.len())
            .filter(|&at| distances[at] <= REACH_PX)
            .min_by(|&a, &b| distances[a].total_cmp(&distances[b]))
    };
    let open = move |event: MouseEvent| {
        // Enter is a click too, without a place. With Ctrl, the link opens in a new tab.
        if let Some(at) = nearest(&event).filter(|_| event.detail() > 0 && !event.ctrl_key() && !event.meta_key()) {
            event.prevent_default();
            _ = window().location().set_hash(&all.read_value()[at].2.get_untracked());
        }
    };
    let readout = move || {
        let all = all.read_value();
        let at = pointed.get().or_else(|| all.iter().position(|dot| Some(dot.0) == marked.get()));
        at.map_or("Point at a kernel for its figures, and click to open its row.".to_owned(), |at| all[at].1.clone())
    };
    let mut named: Vec<Place> = Vec::new();
    let dot = |(index, dot): (usize, &Dot)| {
        let ((x, y), id, link) = (shown(dot.at), dot.id.id, dot.link);
        let has_room = named.len() < MAX_NAMED && named.iter().all(|&other| (shown(other).1 - y).abs() > 0.06);
        let is_named = has_room && (named.is_empty() || dot.share >= NAMED_FROM_SHARE * dots[0].share);
        let name = is_named.then(|| short_name(&dot.title, &dots));
        named.extend(is_named.then_some(dot.at));
        let style = format!(
            "left:{};top:{};--size:{:.0}px;--color:{}",
            percent(x),
            percent(y),
            7.0 + 26.0 * dot.share.min(1.0).sqrt(),
            COLORS[usize::from(dot.is_fp64)]
        );
        view! {
            <a
                href=move || link.get()
                style=style
                class:named-left={x > 0.55}
                class:named-far-right={x > 0.8}
                aria-label=dot.label()
                aria-current=move || (marked.get() == Some(id)).then_some("true")
                tabindex=if index == 0 { 0 } else { -1 }
                on:focus=move |_| pointed.set(Some(index))
            >
                {name.map(|name| view! { <span>{name}</span> })}
            </a>
        }
    };
    let links = dots.iter().enumerate().map(dot).collect_view();
    let tick = |style: String, text: String| view! { <span style=style>{text}</span> };
    let y_ticks = up.ticks().map(|y| {
        tick(
            format!("top:{}", percent(shown((left, y)).1)),
            units::flops(y).replace(".00", "").replace(".0 ", " ").replace("FLOP", ""),
        )
    });
    let x_ticks = across.ticks().map(|x| {
        tick(
            format!("left:{}", percent(across.place(x))),
            if (1e-3..1e4).contains(&x) { format!("{}", x as f32) } else { format!("{x:.0e}") },
        )
    });
    let peak =
        |name: &str| roofs.iter().find(|roof| roof.0 == name).map(|roof| format!(", roof {}/s", units::flops(roof.1)));
    let key = |(name, color): (&'static str, &'static str)| view! { <span>{swatch(color)} " Mostly " {name} {peak(name)}</span> };
    view! {
        <p class="roofline-keys">
            {["FP32", "FP64"].into_iter().zip(COLORS).map(key).collect_view()}
            {peaks.dram_bytes.map(|bytes| view! { <span>"Sloping roof: memory, " {units::bytes(bytes)} "/s"</span> })}
        </p>
        <div class="plot-frame roofline">
            <span class="y-title">"FLOP/s"</span>
            <div class="y-ticks" aria-hidden="true">{y_ticks.collect_view()}</div>
            <div class="area" role="group" aria-label="Kernels" on:click=open on:pointermove=move |event| pointed.set(nearest(&event)) on:keydown=|event| _ = move_focus(&event)>
                {links}
                <svg aria-hidden="true">
                    <marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" /></marker>
                    {lines}
                </svg>
            </div>
            <div class="x-ticks" aria-hidden="true">{x_ticks.collect_view()}</div>
            <span class="x-title">"FLOP per byte of memory traffic"</span>
        </div>
        <p class="caption pointed">{readout}</p>
    }
    .into_any()
}
