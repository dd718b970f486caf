//! Kernels' FLOPs per second against their FLOPs per byte, under the most that the GPU can do.

use leptos::prelude::*;
use warplens_analysis::RowRef;
use warplens_present::units;
use warplens_profile::Peaks;

use crate::route::Route;
use crate::router::Router;
use crate::ui::{move_focus, percent, swatch};

/// Only the largest kernels are named, and only where no other name is.
const MAX_NAMED: usize = 5;
const MAX_NAME_BYTES: usize = 32;
const NAMED_FROM_SHARE: f64 = 0.03;
/// An axis spans at most so many powers of ten. A kernel below that lies on its edge.
const MAX_DECADES: f64 = 7.0;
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

/// From one power of ten to another.
#[derive(Clone, Copy)]
struct Axis(f64, f64);

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone) -> Axis {
        let high = (values.clone().fold(f64::MIN_POSITIVE, f64::max) * 1.5).log10().ceil();
        Axis((values.fold(f64::MAX, f64::min) / 1.5).log10().floor().max(high - MAX_DECADES).min(high - 2.0), high)
    }

    fn place(self, value: f64) -> f64 {
        ((value.log10() - self.0) / (self.1 - self.0)).clamp(0.0, 1.0)
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        (self.0 as i32..=self.1 as i32).map(|power| 10f64.powi(power))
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

    let (pointed, open) = (RwSignal::new(None::<String>), Router::get().memo(Route::row));
    let mut named: Vec<Place> = Vec::new();
    let dot = |(index, dot): (usize, &Dot)| {
        let ((x, y), id, link) = (shown(dot.at), dot.id, dot.link);
        let has_room = named.iter().all(|&other| (shown(other).1 - y).abs() > 0.06);
        // A long name would be cut to what many kernels share.
        let fits = dot.title.len() <= MAX_NAME_BYTES && named.len() < MAX_NAMED && has_room;
        let name = (fits && dot.share >= NAMED_FROM_SHARE).then(|| dot.title.clone());
        named.extend(name.as_ref().map(|_| dot.at));
        let (intensity, rate) = (units::quantity(dot.at.0, "FLOP per byte"), units::flops(dot.at.1));
        let label = StoredValue::new(format!(
            "{}: {rate}/s at {intensity}, {} of the time",
            dot.title,
            units::percent(dot.share)
        ));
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
                aria-label=label.get_value()
                aria-current=move || (open.get() == Some(id)).then_some("true")
                tabindex=if index == 0 { 0 } else { -1 }
                on:pointerenter=move |_| pointed.set(Some(label.get_value()))
                on:focus=move |_| pointed.set(Some(label.get_value()))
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
            <div class="area" role="group" aria-label="Kernels" on:keydown=|event| _ = move_focus(&event)>
                {links}
                <svg aria-hidden="true">
                    <marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" /></marker>
                    {lines}
                </svg>
            </div>
            <div class="x-ticks" aria-hidden="true">{x_ticks.collect_view()}</div>
            <span class="x-title">"FLOP per byte of memory traffic"</span>
        </div>
        <p class="caption pointed">{move || pointed.get().unwrap_or_else(|| "Point at a kernel for its figures, and click to open its row.".to_owned())}</p>
    }
    .into_any()
}
