//! Small statistics.

/// Zero for no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    median_of_sorted(values.len(), |index| *values.select_nth_unstable_by(index, f64::total_cmp).1)
}

/// The median of `count` ascending values, which need not be in memory. Zero for none.
pub fn median_of_sorted(count: usize, mut value: impl FnMut(usize) -> f64) -> f64 {
    if count == 0 { 0.0 } else { (value((count - 1) / 2) + value(count / 2)) / 2.0 }
}

/// The median of all ascending values but the one at `left_out`.
pub fn median_of_others(sorted: &[f64], left_out: usize) -> f64 {
    median_of_sorted(sorted.len() - 1, |index| sorted[index + usize::from(index >= left_out)])
}

/// Zero for no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) = values.into_iter().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / f64::max(count, 1.0)
}

/// Zero for fewer than two values.
pub fn sample_deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len().max(2) - 1) as f64).sqrt()
}

/// Sums saturate, because a damaged file can hold any number.
#[inline]
pub fn add(sum: &mut u64, more: u64) {
    *sum = sum.saturating_add(more);
}

/// A sum stays unknown until one of its terms is known.
#[inline]
pub fn add_known(sum: &mut Option<u64>, more: Option<u64>) {
    if let Some(more) = more {
        add(sum.get_or_insert(0), more);
    }
}

pub fn sum(terms: impl IntoIterator<Item = u64>) -> u64 {
    terms.into_iter().fold(0, u64::saturating_add)
}

/// Pearson's. Zero if either is constant.
pub fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let moment = |a: &[f64], b: &[f64]| {
        let [a_mean, b_mean] = [a, b].map(|values| mean(values.iter().copied()));
        mean(a.iter().zip(b).map(|(a, b)| (a - a_mean) * (b - b_mean)))
    };
    moment(a, b) / (moment(a, a) * moment(b, b)).sqrt().max(f64::MIN_POSITIVE)
}
