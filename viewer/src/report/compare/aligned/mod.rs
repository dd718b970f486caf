//! The events of a step in both runs, joined by ribbons, over the delay as it builds up.

mod chart;
mod draw;

use std::sync::Arc;

use leptos::html;
use leptos::prelude::*;
use warplens_present::words;
use warplens_profile::Window;
use warplens_verdict::{Alignment, EventPair};
use web_sys::{KeyboardEvent, PointerEvent, WheelEvent};

use self::chart::{Chart, key};
use self::draw::Painter;
use crate::route::Route;
use crate::router::Router;
use crate::timeline::{
    Canvas, Gesture, Intent, Look, Pose, Viewport, confine, format_window, parse_window, point, wheeled,
};
use crate::ui::{badge, facts, is_command, swatch};
use crate::{browser, review};

const PAIR_KEY: &str = "pair";
const WINDOW_KEY: &str = "pair-t";
const KEYS: &str =
    "Arrows move among events, N and P go to the next and previous that is inserted or removed, and W and S zoom.";

/// For another step.
pub fn reset(route: &mut Route) {
    [PAIR_KEY, WINDOW_KEY].into_iter().for_each(|key| route.remove(key));
}

#[derive(Clone, Copy)]
struct Aligned {
    router: Router,
    chart: StoredValue<Chart>,
    window: Memo<Window>,
    width: RwSignal<f64>,
    /// Indexes the pairs.
    selected: Memo<Option<usize>>,
}

/// Keeps `shown` at the pair that is selected.
pub fn view(alignment: Arc<Alignment>, shown: RwSignal<Option<EventPair>>) -> AnyView {
    let (router, chart) = (Router::get(), Chart::new(alignment.clone()));
    let (bounds, height, chart) = (chart.bounds, chart.height(), StoredValue::new(chart));
    let wanted = router.memo(|route| route.get(PAIR_KEY).map(str::to_owned));
    let selected = Memo::new(move |_| {
        let wanted = wanted.get()?;
        chart.read_value().alignment.pairs.iter().position(|pair| key(pair) == wanted)
    });
    let window =
        router.memo(move |route| confine(route.get(WINDOW_KEY).and_then(parse_window).unwrap_or(bounds), bounds));
    let aligned = Aligned { router, chart, window, width: RwSignal::new(0.0), selected };
    let pair = Memo::new(move |_| selected.get().map(|at| chart.read_value().alignment.pairs[at].clone()));
    Effect::new(move || shown.set(pair.get()));
    on_cleanup(move || _ = shown.try_set(None));

    let difference = |(at, text): (usize, String)| {
        let color = chart.read_value().looks[at].0;
        view! { <li><button class="link" on:click=move |_| aligned.go_to(at)>{swatch(color)} " " {text}</button></li> }
    };
    let differences = words::alignment::differences(&alignment).into_iter().map(difference).collect_view();
    let zoom = |label: &'static str, sign: &'static str, factor: f64| {
        view! { <button class="button" aria-label=label on:click=move |_| aligned.zoom(factor)>{sign}</button> }
    };
    view! {
        <div class="aligned-head">
            <p>{words::alignment::headline(&alignment)}</p>
            <div class="timeline-zoom">
                {zoom("Zoom out of the step", "−", 2.0)} {zoom("Zoom into the step", "+", 0.5)}
                <button class="button" on:click=move |_| aligned.show(bounds)>"Whole step"</button>
            </div>
        </div>
        {aligned.canvas(height)}
        <p class="roofline-keys">
            <span>{swatch("var(--worse)")} " Inserted: a wedge that widens downwards"</span>
            <span>{swatch("var(--better)")} " Removed: one that narrows"</span>
            <span>"Click an event to open it in both timelines below"</span>
        </p>
        <div aria-live="polite">{move || pair.get().map(|pair| details(&pair))}</div>
        <ul class="aligned-differences" aria-label="Largest differences">{differences}</ul>
    }
    .into_any()
}

fn details(pair: &EventPair) -> AnyView {
    let (title, figures) = (words::alignment::title(pair.event()), words::alignment::figures(pair));
    review::offer(&title, &figures);
    view! {
        <section class="aligned-pair" aria-label="Selected pair">
            <h3>{title} " " {badge(words::alignment::state(pair))}</h3>
            {facts(figures)}
        </section>
    }
    .into_any()
}

impl Aligned {
    fn viewport(self) -> Viewport {
        Viewport::new(self.window.get(), self.width.get())
    }

    fn show(self, window: Window) {
        let bounds = self.chart.read_value().bounds;
        let window = Some(confine(window, bounds)).filter(|&window| window != bounds);
        self.router.replace(|route| route.set(WINDOW_KEY, window.map(format_window)));
    }

    /// Around the selected event, or the middle.
    fn zoom(self, factor: f64) {
        let viewport = self.viewport();
        let selected =
            self.selected.get().map(|at| viewport.x(self.chart.read_value().alignment.pairs[at].event().window.start));
        let x = selected.filter(|x| (0.0..viewport.width).contains(x)).unwrap_or(viewport.width / 2.0);
        self.show(viewport.moved(x, x, factor));
    }

    fn select(self, at: Option<usize>) {
        let key = at.map(|at| key(&self.chart.read_value().alignment.pairs[at]));
        self.router.replace(|route| route.set(PAIR_KEY, key));
    }

    fn go_to(self, at: usize) {
        let window = self.chart.read_value().alignment.pairs[at].event().window;
        self.select(Some(at));
        self.show(self.viewport().revealing(window));
    }

    fn obey(self, key: &str) -> Option<()> {
        let (alignment, viewport, now) =
            (self.chart.read_value().alignment.clone(), self.viewport(), self.selected.get());
        let pairs = &alignment.pairs;
        let (mut earlier, mut later) = ((0..now.unwrap_or(pairs.len())).rev(), now.map_or(0, |at| at + 1)..pairs.len());
        let is_odd = |at: &usize| !pairs[*at].is_matched();
        match key {
            "arrowright" | "enter" => self.go_to(later.next()?),
            "arrowleft" => self.go_to(earlier.next()?),
            "n" => self.go_to(later.find(is_odd)?),
            "p" => self.go_to(earlier.find(is_odd)?),
            "arrowup" | "arrowdown" => {
                let (own, distance) = (&pairs[now?], |at: &usize| pairs[*at].windows[1].start);
                let others = (0..pairs.len()).filter(|&at| pairs[at].band != own.band);
                self.go_to(others.min_by_key(|at| distance(at).abs_diff(own.windows[1].start))?);
            }
            "w" | "+" | "=" => self.zoom(1.0 / 1.5),
            "s" | "-" => self.zoom(1.5),
            "a" => self.show(viewport.moved(0.0, 0.15 * viewport.width, 1.0)),
            "d" => self.show(viewport.moved(0.15 * viewport.width, 0.0, 1.0)),
            "0" => self.show(self.chart.read_value().bounds),
            "escape" => now.map(|_| self.select(None))?,
            _ => return None,
        }
        Some(())
    }

    fn canvas(self, height: f64) -> AnyView {
        let (element, gesture) = (NodeRef::<html::Canvas>::new(), StoredValue::new(Gesture::default()));
        self.keep_drawn(element);
        let pose = move || Pose { viewport: self.viewport(), scroll: 0.0 };
        let press = move |event: PointerEvent| {
            if event.button() == 0 {
                gesture.write_value().press(event.pointer_id(), point(&event), pose(), false);
                _ = element.get().map(|canvas| canvas.set_pointer_capture(event.pointer_id()));
            }
        };
        let drag = move |event: PointerEvent| {
            if let Some(Intent::Move(window, _)) = gesture.write_value().drag(event.pointer_id(), point(&event)) {
                self.show(window);
            }
        };
        let release = move |event: PointerEvent| {
            let intent = gesture.write_value().release(event.pointer_id(), pose());
            if let (Some(Intent::Click(at)), "pointerup") = (intent, event.type_().as_str()) {
                let reach = if event.pointer_type() == "touch" { 14.0 } else { 4.0 };
                let hit = self.chart.read_value().pair_at(&self.viewport(), (at.x, at.y), reach);
                self.select(hit);
            }
        };
        let turn =
            move |event: WheelEvent| wheeled(&event, self.viewport(), true).into_iter().for_each(|it| self.show(it));
        let pressed = move |event: KeyboardEvent| {
            if is_command(&event) && self.obey(&event.key().to_lowercase()).is_some() {
                event.prevent_default();
            }
        };
        view! {
            <canvas
                class="aligned"
                node_ref=element
                tabindex="0"
                role="application"
                aria-label=format!("Aligned step. {KEYS}")
                title=KEYS
                style:height=format!("{height}px")
                on:pointerdown=press
                on:pointermove=drag
                on:pointerup=release
                on:pointercancel=release
                on:wheel=turn
                on:keydown=pressed
            ></canvas>
        }
        .into_any()
    }

    fn keep_drawn(self, element: NodeRef<html::Canvas>) {
        let (look, canvas) = (Look::current(), StoredValue::new_local(None));
        element.on_load(move |element| {
            canvas.set_value(Canvas::new(element.clone()).ok());
            browser::on_resize(&element.clone(), move || _ = self.width.try_set(element.client_width().into()));
        });
        let draw = move || {
            let (viewport, look) = (self.viewport(), look.read());
            if let Some(canvas) = canvas.write_value().as_mut().filter(|_| viewport.width > 1.0) {
                let painter = Painter { canvas, chart: &self.chart.read_value(), viewport, look: &look };
                _ = painter.draw(self.selected.get()).map(|()| browser::mark("warplens:aligned"));
            }
        };
        let request = browser::once_a_frame(draw);
        Effect::new(move || {
            _ = (self.viewport(), self.selected.get(), look.read());
            request();
        });
    }
}
