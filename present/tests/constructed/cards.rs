//! The code or the card?

use warplens_analysis::Summary;
use warplens_present::words::comparison::headline;
use warplens_verdict::{Gate, Verdict, compare};

use crate::program::{US, diff, highlights, steps};

/// Four kernels, each at this percentage of its usual time.
fn on(card: u64, percents: [i64; 4]) -> Summary {
    steps(8, |program, _| {
        program.on_card(card);
        let kernels = [("a", 9), ("b", 6), ("c", 5), ("d", 2)].into_iter().zip(percents);
        kernels.for_each(|((name, us), percent)| program.kernel(name, us * percent * US));
    })
}

#[test]
fn what_moved_together_is_the_card_only_on_another_card() {
    let result = diff(&on(2, [108; 4]), &on(1, [100; 4]));
    assert_eq!(result.verdict, Verdict::Unchanged);
    assert!(
        headline(&result).contains("another card, where all kernels changed by about +8.0%"),
        "{}",
        headline(&result)
    );
    assert_eq!(diff(&on(1, [108; 4]), &on(1, [100; 4])).gate(0.05), Gate::Fails);
}

#[test]
fn a_kernel_that_moved_against_the_rest_is_caught() {
    for percents in [[108, 108, 108, 124], [92, 92, 92, 106]] {
        let result = diff(&on(2, percents), &on(1, [100; 4]));
        assert_eq!((result.gate(0.05), highlights(&result)), (Gate::Fails, vec!["d"]), "{percents:?}");
    }
}

#[test]
fn a_shift_too_large_for_a_card_is_not_excused() {
    let result = diff(&on(2, [111; 4]), &on(1, [100; 4]));
    assert_eq!(result.gate(0.05), Gate::Fails);
    assert!(headline(&result).contains("more than cards of one model differ by"), "{}", headline(&result));
}

#[test]
fn a_baseline_from_the_same_card_shows_what_the_others_do() {
    let baselines = [on(1, [100; 4]), on(2, [106; 4]), on(1, [100; 4]), on(2, [106; 4]), on(1, [100; 4])];
    let against_all = |percents| compare(&on(2, percents), &Vec::from_iter(&baselines), None);
    assert_eq!(highlights(&against_all([106, 106, 112, 106])), ["c"]);
    assert_eq!([106, 114].map(|all| against_all([all; 4]).gate(0.05)), [Gate::Passes, Gate::Fails]);
}

#[test]
fn a_card_need_not_slow_all_kernels_alike() {
    assert_eq!(diff(&on(2, [100, 100, 106, 100]), &on(1, [100; 4])).verdict, Verdict::Unchanged);
}
