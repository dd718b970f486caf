//! The figures of whatever is selected, for "Copy for review".

use std::sync::Arc;

use leptos::prelude::*;
use warplens_present::markdown;

/// A line of Markdown for each selection that is on the page.
#[derive(Clone, Copy)]
pub struct Selections(StoredValue<Vec<Arc<String>>>);

impl Selections {
    pub fn install() -> Selections {
        let selections = Selections(StoredValue::default());
        provide_context(selections);
        selections
    }

    pub fn lines(self) -> Vec<String> {
        self.0.read_value().iter().map(|line| line.to_string()).collect()
    }
}

/// They count for as long as the view that is being built lives.
pub fn offer(title: &str, figures: &[(&str, String)]) {
    let Some(Selections(all)) = use_context() else { return };
    let figures: Vec<String> = figures.iter().map(|(term, value)| format!("{term}: {value}")).collect();
    let line = Arc::new(format!("- {}: {}", markdown::code(title), markdown::text(&figures.join(" · "))));
    all.write_value().push(line.clone());
    on_cleanup(move || _ = all.try_update_value(|all| all.retain(|other| !Arc::ptr_eq(other, &line))));
}
