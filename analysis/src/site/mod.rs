//! What a published site stores, and the history of a case.
