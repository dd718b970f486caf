use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Part, RangeStyle, TrackKind};
use wildmatch::WildMatch;

use crate::names::fold::{Evidence, Numbered, Trail, fold};

/// Indexes [`RangeNames::names`].
pub(crate) type NameId = u32;

/// What makes ranges one row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RangeName {
    pub name: String,
    pub domain: Option<String>,
    pub style: RangeStyle,
}

/// The names of a run's ranges, numbered alike in all of its parts.
#[derive(Default)]
pub(crate) struct RangeNames {
    pub names: Vec<RangeName>,
    /// For each part, the name of each label that is a range.
    pub of_labels: Vec<Vec<Option<NameId>>>,
}

/// One part's ranges as the trace spells them.
pub(crate) struct PartNames {
    of_labels: Vec<Option<RangeName>>,
    evidence: FxHashMap<String, Vec<Evidence>>,
}

impl PartNames {
    pub fn of(part: &Part) -> PartNames {
        let text = |id| part.dictionary.string(id).to_owned();
        let of_labels = part.dictionary.labels.iter().map(|label| {
            let Detail::Range { domain, style, .. } = label.detail else { return None };
            Some(RangeName { name: text(label.name), domain: domain.map(text), style })
        });
        let mut evidence = FxHashMap::default();
        follow_numbers(part, &mut evidence);
        PartNames { of_labels: of_labels.collect(), evidence }
    }
}

impl RangeNames {
    pub fn exact(parts: &[PartNames]) -> RangeNames {
        Self::new(parts, str::to_owned)
    }

    /// Names that differ only by a counter become one.
    pub fn folded(parts: &[PartNames]) -> RangeNames {
        let mut evidence: FxHashMap<&str, Vec<Evidence>> = FxHashMap::default();
        for (template, own) in parts.iter().flat_map(|part| &part.evidence) {
            let places = evidence.entry(template).or_insert_with(|| vec![Evidence::default(); own.len()]);
            places.iter_mut().zip(own).for_each(|(place, own)| place.absorb(own));
        }
        Self::new(parts, |name| match Numbered::parse(name).and_then(|numbered| evidence.get(&*numbered.template)) {
            Some(places) => fold(name, places),
            None => name.to_owned(),
        })
    }

    pub fn get(&self, id: NameId) -> &RangeName {
        &self.names[id as usize]
    }

    pub fn matching(&self, pattern: &WildMatch) -> Vec<NameId> {
        (0..).zip(&self.names).filter(|(_, range)| pattern.matches(&range.name)).map(|(id, _)| id).collect()
    }

    fn new(parts: &[PartNames], spell: impl Fn(&str) -> String) -> RangeNames {
        let (mut all, mut ids) = (RangeNames::default(), FxHashMap::default());
        for part in parts {
            let of_labels = part.of_labels.iter().map(|own| {
                let RangeName { name, domain, style } = own.as_ref()?;
                let name = RangeName { name: spell(name), domain: domain.clone(), style: *style };
                Some(*ids.entry(name).or_insert_with_key(|name| {
                    all.names.push(name.clone());
                    all.names.len() as NameId - 1
                }))
            });
            all.of_labels.push(of_labels.collect());
        }
        all
    }
}

/// Adds how the numbers in range names move on each thread to the evidence on their templates.
fn follow_numbers(part: &Part, evidence: &mut FxHashMap<String, Vec<Evidence>>) {
    let dictionary = &part.dictionary;
    let numbered = dictionary.labels.iter().map(|label| match label.detail {
        Detail::Range { .. } => Numbered::parse(dictionary.string(label.name)),
        _ => None,
    });
    let numbered: Vec<Option<Numbered>> = numbered.collect();
    for track in part.tracks_of(TrackKind::Ranges) {
        let mut trails: FxHashMap<&str, Vec<Trail>> = FxHashMap::default();
        for name in track.spans.labels.iter().filter_map(|label| numbered[label.index()].as_ref()) {
            let places = trails.entry(&name.template).or_insert_with(|| vec![Trail::default(); name.values.len()]);
            places.iter_mut().zip(&name.values).for_each(|(trail, &value)| trail.step(value));
        }
        for (template, trails) in trails {
            let places = evidence.entry(template.to_owned()).or_insert_with(|| vec![Evidence::default(); trails.len()]);
            places.iter_mut().zip(&trails).for_each(|(place, trail)| place.add(trail));
        }
    }
}
