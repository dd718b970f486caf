//! What several runs say together: a comparison, a scaling study, and the trend of a history.

mod acceptance;
mod align;
mod compare;
mod comparison;
mod exact;
mod explain;
mod noise;
mod run_figures;
pub mod scaling;
mod setting;
mod trend;
mod upgrade;

pub use align::{Alignment, Band, EventPair, same_step};
pub use compare::design::{Design, PairChange};
pub use compare::{compare, compare_repeated};
pub use comparison::*;
pub use exact::{BudgetCheck, ExactChange, Excess, Moved, Unchecked, check_budgets};
pub use explain::alerts::lost_launches;
pub use run_figures::{RowFigure, RunFigures};
pub use setting::{Difference, Setting};
pub use trend::{Stretch, Trend, drift};
