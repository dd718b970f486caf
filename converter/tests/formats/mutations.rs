//! Whatever is done to a trace, it is either read or refused by name. `fuzz/` searches further.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::formats::CASES;
use crate::harness::{Folder, files, import};

const CASES_FOR_EACH_FIXTURE: u32 = 40;
const SEED: u64 = 1;
const AWKWARD: &[&[u8]] =
    &[b"\"", b",", b"\n", b"\0", b"\xff", b"-", b"{", b"[", b"]", b"0", b"null", b"1e999", b"4611686018427387904"];
const EXTREME_NUMBERS: &[&str] = &["0", "-1", "4294967296", "9223372036854775807", "18446744073709551615"];

#[derive(Clone, Debug)]
enum Mutation {
    Cut,
    Set(u8),
    Insert(&'static [u8]),
    Remove(usize),
    Repeat(usize),
    /// Replaces the next run of digits.
    Number(&'static str),
}

impl Mutation {
    fn any() -> impl Strategy<Value = Mutation> {
        prop_oneof![
            1 => Just(Mutation::Cut),
            4 => any::<u8>().prop_map(Mutation::Set),
            2 => select(AWKWARD).prop_map(Mutation::Insert),
            1 => (1..200_usize).prop_map(Mutation::Remove),
            1 => (1..200_usize).prop_map(Mutation::Repeat),
            5 => select(EXTREME_NUMBERS).prop_map(Mutation::Number),
        ]
    }

    fn apply(&self, bytes: &mut Vec<u8>, place: Index) {
        let (at, end) = (place.index(bytes.len() + 1), bytes.len());
        let (replaced, by) = match *self {
            Mutation::Cut => (at..end, Vec::new()),
            Mutation::Set(byte) => (at..end.min(at + 1), vec![byte]),
            Mutation::Insert(text) => (at..at, text.to_vec()),
            Mutation::Remove(length) => (at..end.min(at + length), Vec::new()),
            Mutation::Repeat(length) => (at..at, bytes[at..end.min(at + length)].to_vec()),
            Mutation::Number(number) => {
                let start = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
                (start..start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count(), number.into())
            }
        };
        bytes.splice(replaced, by);
    }
}

#[test]
fn a_mutated_trace_is_read_or_refused_by_name() {
    for case in CASES {
        let files = files(case);
        if let Some(folder) = std::env::var_os("WARPLENS_FUZZ_SEEDS") {
            save_as_seeds(folder.as_ref(), case, &files);
        }
        let config = Config {
            cases: CASES_FOR_EACH_FIXTURE,
            rng_seed: RngSeed::Fixed(SEED),
            failure_persistence: None,
            ..Config::default()
        };
        let mutations = prop::collection::vec((any::<Index>(), any::<Index>(), Mutation::any()), 1..4);
        let outcome = TestRunner::new(config).run(&mutations, |mutations| {
            let mut files = files.clone();
            for (file, place, mutation) in mutations {
                mutation.apply(&mut file.get_mut(&mut files).1, place);
            }
            let folder = files.iter().fold(Folder::new(), |folder, (name, bytes)| folder.with(name, bytes));
            if let Err(error) = import(folder.path()) {
                prop_assert!(format!("{error:#}").contains(folder.path().to_str().unwrap()), "{error:#}");
            }
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{case}: {failure}"));
    }
}

fn save_as_seeds(folder: &std::path::Path, case: &str, files: &[(String, Vec<u8>)]) {
    std::fs::create_dir_all(folder).unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.join(format!("{}-{name}", case.replace('/', "-"))), bytes).unwrap();
    }
}
