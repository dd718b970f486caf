use leptos::prelude::*;

#[derive(Clone, Copy)]
pub enum Icon {
    Check,
    Chevron,
    Close,
    Download,
    Keys,
    Link,
    Moon,
    Note,
    Open,
    Pin,
    Review,
    Search,
    Sun,
    Timeline,
}

impl Icon {
    /// Decoration only: the control around it carries the label.
    pub fn view(self) -> AnyView {
        let outline = match self {
            Icon::Check => "M3 8.5l3.2 3.2L13 4.8",
            Icon::Chevron => "M6 4l4 4-4 4",
            Icon::Close => "M4 4l8 8M12 4l-8 8",
            Icon::Download => "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
            Icon::Keys => "M5.6 5.8a2.4 2.4 0 1 1 3.6 2.1C8.4 8.4 8 8.8 8 9.8M8 12.4v.2",
            Icon::Link => {
                "M6.4 9.6l3.2-3.2M7.2 4.4l1-1a3.1 3.1 0 0 1 4.4 4.4l-1 1M8.8 11.6l-1 1a3.1 3.1 0 0 1-4.4-4.4l1-1"
            }
            Icon::Moon => "M13.5 9.6A5.7 5.7 0 1 1 6.4 2.5a5.2 5.2 0 0 0 7.1 7.1z",
            Icon::Open => "M2 12.5v-9h4l1.5 2H14v7z",
            Icon::Note => "M3 13l.6-3L11 2.6l2.4 2.4L6 12.4zM9.5 4.1l2.4 2.4",
            Icon::Pin => "M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5v4",
            Icon::Review => "M2.5 3h11v8H8l-3 2.5V11H2.5z",
            Icon::Search => "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.4 10.4l3.1 3.1",
            Icon::Sun => {
                "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1\
                 M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7"
            }
            Icon::Timeline => "M2.5 4h7M5.5 8h8M4 12h5",
        };
        view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=outline /></svg> }.into_any()
    }
}
