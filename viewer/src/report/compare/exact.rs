//! The budgets that a run does not keep, and its exact changes.

use leptos::prelude::*;
use warplens_present::{units, words};
use warplens_verdict::{Comparison, ExactChange};

use crate::color;
use crate::report::links::Target;
use crate::report::sources;
use crate::ui::{card, muted, sentence, swatch};

const SHOWN_AT_FIRST: usize = 8;
const MAX_SHOWN: usize = 500;

pub fn budgets(comparison: &Comparison) -> AnyView {
    let notice = |text: String| view! { <p class="notice" role="status">{text}</p> };
    words::exact::budgets(&comparison.budgets).into_iter().map(notice).collect_view().into_any()
}

pub fn view(comparison: &Comparison) -> Option<AnyView> {
    let all = Some(&comparison.exact[..]).filter(|all| !all.is_empty())?;
    let list = |some: &[ExactChange]| {
        view! { <ul class="findings">{some.iter().take(MAX_SHOWN).map(item).collect_view()}</ul> }
    };
    let (first, rest) = all.split_at(SHOWN_AT_FIRST.min(all.len()));
    let rest = (!rest.is_empty())
        .then(|| view! { <details><summary>{format!("{} more", rest.len())}</summary>{list(rest)}</details> });
    Some(card("Exact changes", muted("By their time in the baseline"), (list(first), rest)))
}

fn item(change: &ExactChange) -> AnyView {
    let title = change.title.clone();
    view! {
        <li>
            <div class="stake">
                <b>{change.ns.filter(|&ns| ns > 0.0).map(units::duration)}</b>
                <span>{change.share.map(units::percent)}</span>
            </div>
            <div class="story">
                <h3>
                    {swatch(color::of(&change.name))}
                    {change.row.map_or(title.clone().into_any(), |row| Target::Row(row).link("plain", title))}
                    {change.target.clone().map(muted)}
                </h3>
                <p>{sentence(&words::exact::figures(change))}</p>
                {sources::in_comparison(change.source.as_ref(), None)}
            </div>
        </li>
    }
    .into_any()
}
