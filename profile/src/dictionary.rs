use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Detail, Label};

/// Declares a typed index into one of a part's lists.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use id;

id!(
    /// Indexes [`Dictionary::strings`].
    StringId
);
id!(
    /// Indexes [`Dictionary::labels`].
    LabelId
);
id!(
    /// Indexes [`Dictionary::frames`].
    FrameId
);

/// A function on a sampled call stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// Always an earlier frame.
    pub caller: Option<FrameId>,
    pub function: StringId,
    /// The base name of the executable or library.
    pub module: Option<StringId>,
}

/// What the ids in one part's events stand for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dictionary {
    pub strings: Vec<String>,
    pub labels: Vec<Label>,
    pub frames: Vec<Frame>,
}

impl Dictionary {
    pub fn string(&self, id: StringId) -> &str {
        &self.strings[id.index()]
    }

    pub fn name(&self, id: LabelId) -> &str {
        self.string(self.labels[id.index()].name)
    }

    #[inline]
    pub fn detail(&self, id: LabelId) -> Detail {
        self.labels[id.index()].detail
    }

    /// The frames of a stack, from the running function outwards.
    pub fn stack(&self, innermost: FrameId) -> impl Iterator<Item = Frame> + '_ {
        let frame = |id: FrameId| self.frames[id.index()];
        std::iter::successors(Some(frame(innermost)), move |inner| inner.caller.map(frame))
    }

    /// Whether every id points at something, so that lookups cannot fail.
    pub(crate) fn is_consistent(&self) -> bool {
        let has_string = |id: StringId| id.index() < self.strings.len();
        let label_is_whole = |mut label: Label| {
            let mut whole = true;
            label.for_each_string(|id| whole &= has_string(*id));
            whole && !matches!(label.detail, Detail::Sample { stack } if stack.index() >= self.frames.len())
        };
        self.labels.iter().copied().all(label_is_whole)
            && self.frames.iter().enumerate().all(|(index, frame)| {
                has_string(frame.function)
                    && frame.module.is_none_or(has_string)
                    && frame.caller.is_none_or(|caller| caller.index() < index)
            })
    }
}

/// A dictionary that is being filled, and holds each entry once.
#[derive(Default)]
pub(crate) struct Interner {
    pub dictionary: Dictionary,
    strings: FxHashMap<String, StringId>,
    labels: FxHashMap<Label, u32>,
    frames: FxHashMap<Frame, u32>,
}

impl Interner {
    pub fn string(&mut self, text: &str) -> StringId {
        if let Some(&id) = self.strings.get(text) {
            return id;
        }
        let id = StringId(self.dictionary.strings.len() as u32);
        self.dictionary.strings.push(text.to_owned());
        self.strings.insert(text.to_owned(), id);
        id
    }

    pub fn label(&mut self, label: Label) -> LabelId {
        LabelId(intern(&mut self.labels, &mut self.dictionary.labels, label))
    }

    pub fn frame(&mut self, frame: Frame) -> FrameId {
        FrameId(intern(&mut self.frames, &mut self.dictionary.frames, frame))
    }
}

/// The index of `item` in `list`, where it is added if new.
fn intern<T: Copy + Eq + Hash>(known: &mut FxHashMap<T, u32>, list: &mut Vec<T>, item: T) -> u32 {
    *known.entry(item).or_insert_with(|| {
        list.push(item);
        list.len() as u32 - 1
    })
}

/// Copies labels from one dictionary to another on first use, with the strings and frames they need.
pub(crate) struct Translation<'a> {
    from: &'a Dictionary,
    to: &'a mut Interner,
    labels: Vec<Option<LabelId>>,
    frames: Vec<Option<FrameId>>,
}

impl<'a> Translation<'a> {
    pub fn new(from: &'a Dictionary, to: &'a mut Interner) -> Self {
        Self { from, to, labels: vec![None; from.labels.len()], frames: vec![None; from.frames.len()] }
    }

    #[inline]
    pub fn label(&mut self, id: LabelId) -> LabelId {
        self.labels[id.index()].unwrap_or_else(|| self.copy_label(id))
    }

    fn copy_label(&mut self, id: LabelId) -> LabelId {
        let mut label = self.from.labels[id.index()];
        label.for_each_string(|string| *string = self.to.string(self.from.string(*string)));
        if let Detail::Sample { stack } = &mut label.detail {
            *stack = self.copy_stack(*stack);
        }
        *self.labels[id.index()].insert(self.to.label(label))
    }

    fn copy_stack(&mut self, innermost: FrameId) -> FrameId {
        let outwards = std::iter::successors(Some(innermost), |id| self.from.frames[id.index()].caller);
        let missing: Vec<FrameId> = outwards.take_while(|id| self.frames[id.index()].is_none()).collect();
        for id in missing.into_iter().rev() {
            let old = self.from.frames[id.index()];
            let new = Frame {
                caller: old.caller.and_then(|caller| self.frames[caller.index()]),
                function: self.to.string(self.from.string(old.function)),
                module: old.module.map(|module| self.to.string(self.from.string(module))),
            };
            self.frames[id.index()] = Some(self.to.frame(new));
        }
        self.frames[innermost.index()].expect("the stack was just copied")
    }
}
