//! Who ran where. An export holds the whole environment too: nothing leaves it but the fields that are set here.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Clock, Diagnostics, Loss, Profile, Rank, RankSource, stable_hash};

use super::export::{Export, GlobalId, base_name, fit};
use super::gpus::Gpus;
use crate::sqlite::Database;
use crate::workers::RankEvidence;
use crate::{Notice, launcher_rank};

/// The newest major version of the schema that this reader knows.
const SCHEMA_MAJOR_VERSION: u32 = 3;
const ERROR_SEVERITY: i64 = 3;
const WARNING_SEVERITY: i64 = 2;
/// The warnings that bear on the figures have one of these words.
const SIGNS_OF_LOSS: [&str; 4] = ["dropped", "lost", "overflow", "not all cuda"];
const MAX_MESSAGES: usize = 5;

type ThreadNames = FxHashMap<GlobalId, String>;

pub fn describe(export: &Export, gpus: &Gpus, nvtx_names: &ThreadNames, profile: &mut Profile) -> Result<()> {
    let facts = read_facts(&export.database)?;
    let fact = |name: &str| facts.get(name).map(String::as_str).filter(|value| !value.is_empty());
    let version =
        fact("EXPORT_PRODUCT_VERSION").map(|version| version.split('.').take(3).collect::<Vec<_>>().join("."));
    let tool = version.map_or("Nsight Systems".to_owned(), |version| format!("Nsight Systems {version}"));
    // An export with `--ts-normalize` or `--ts-shift` has this added to every time.
    let shift = fact("EXPORT_CONFIG_TIME_SHIFT").and_then(|shift| shift.parse().ok()).unwrap_or(0);
    let clock =
        read_start(export)?.map_or(Clock::Unknown, |start| Clock::Wall { epoch_ns: start.saturating_sub(shift) });
    if fact("EXPORT_SCHEMA_VERSION_MAJOR").and_then(|major| major.parse().ok()) > Some(SCHEMA_MAJOR_VERSION) {
        profile.diagnostics.note("the export is of a newer kind than this warplens knows, so events may be missing");
    }

    let (programs, stream_names) = (read_programs(export)?, read_stream_names(export)?);
    let (thread_names, ranks) = (read_thread_names(export, nvtx_names)?, read_ranks(export, nvtx_names)?);
    for process in profile.parts.iter_mut().map(|part| &mut part.process) {
        let pid = process.pid;
        process.program = programs.get(&pid).cloned();
        process.rank = ranks.get(&pid).map(|&number| Rank { number, source: RankSource::Trace });
        process.tool = Some(tool.clone());
        process.driver = fact("NvDriverVersion").and_then(driver_version);
        process.node = fact("Hostname").map(|name| stable_hash(name) as u32);
        process.clock = clock;
        for thread in &mut process.threads {
            thread.name = thread_names.get(&GlobalId { pid, tid: thread.tid }).cloned();
        }
        for device in &mut process.devices {
            let gpu = gpus.get(pid, device.number);
            (device.model, device.identity) = gpu.map(|gpu| (gpu.model.clone(), gpu.identity)).unwrap_or_default();
        }
        for stream in &mut process.streams {
            stream.name = stream_names.get(&(pid, stream.number)).cloned();
        }
    }
    // Where MPI was not traced, the launcher still told nsys which rank it was profiling.
    if ranks.is_empty()
        && let [only] = RankEvidence::workers(&profile.parts.iter().map(RankEvidence::of).collect::<Vec<_>>())[..]
    {
        let number = read_launcher_rank(export)?;
        profile.parts[only].process.rank = number.map(|number| Rank { number, source: RankSource::Trace });
    }
    tell_profiler_messages(export, &mut profile.diagnostics)
}

/// The tables of names and values, together.
/// What an export says of the report that it was made from.
pub struct Origin {
    pub file: Option<String>,
    /// When the recording began, in UTC and in local time.
    pub began: Vec<String>,
    /// Only some tables or times were exported.
    pub is_partial: bool,
}

impl Origin {
    pub fn of(database: Database) -> Result<Origin> {
        let (mut facts, mut began) = (read_facts(&database)?, Vec::new());
        database.select("TARGET_INFO_SESSION_START_TIME", &["utcTime", "localTime"]).rows(|row| {
            began.extend([0, 1].into_iter().filter_map(|column| row.text(column).map(String::from)));
            Ok(())
        })?;
        let filters = ["EXPORT_PARAM_TABLES_TO_EXPORT", "EXPORT_PARAM_TIMES_TO_EXPORT"];
        let is_partial = filters.iter().any(|name| facts.get(*name).is_some_and(|filter| !filter.is_empty()));
        Ok(Origin { file: facts.remove("EXPORT_PARAM_INPUT_FILE"), began, is_partial })
    }
}

fn read_facts(database: &Database) -> Result<BTreeMap<String, String>> {
    let mut facts = BTreeMap::new();
    for table in ["TARGET_INFO_SYSTEM_ENV", "EXPORT_META_DATA", "META_DATA_EXPORT"] {
        database.select(table, &["name", "value"]).rows(|row| {
            facts.extend(row.text(0).map(String::from).zip(row.text(1).map(String::from)));
            Ok(())
        })?;
    }
    Ok(facts)
}

/// Older exports leave out the dots, and a machine without a driver has `0`.
fn driver_version(text: &str) -> Option<String> {
    match text.len() {
        _ if !text.bytes().all(|byte| byte.is_ascii_digit()) => Some(text.to_owned()),
        5 | 6 => Some(format!("{}.{}", &text[..3], &text[3..])),
        length @ (7 | 8) => Some(format!("{}.{}.{}", &text[..3], &text[3..length - 2], &text[length - 2..])),
        _ => None,
    }
}

fn read_start(export: &Export) -> Result<Option<i64>> {
    let mut start = None;
    export.database.select("TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"]).rows(|row| {
        start = row.int(0);
        Ok(())
    })?;
    Ok(start)
}

fn read_programs(export: &Export) -> Result<FxHashMap<u64, String>> {
    let mut programs = FxHashMap::default();
    export.database.select("PROCESSES", &["globalPid", "name"]).rows(|row| {
        let program = row.text(1).as_deref().and_then(program_name).map(str::to_owned);
        programs.extend(program.map(|program| (GlobalId::new(row.int(0)).pid, program)));
        Ok(())
    })?;
    Ok(programs)
}

/// A process may put its arguments into its title, and folders may have spaces in their names. Where a title can be read
/// both ways, either name could be private, and there is none.
fn program_name(title: &str) -> Option<&str> {
    let command = [" -", " /", " ."].iter().fold(title, |rest, argument| rest.split(argument).next().unwrap_or(rest));
    let (first, rest) = command.trim().split_once(char::is_whitespace).unwrap_or((command.trim(), ""));
    let is_ambiguous = [first, rest].iter().all(|part| part.contains(['/', '\\']));
    Some(base_name(first)).filter(|name| !name.is_empty() && !is_ambiguous)
}

/// The program's own names win over the operating system's.
fn read_thread_names(export: &Export, nvtx_names: &ThreadNames) -> Result<ThreadNames> {
    let mut names = ThreadNames::default();
    export.database.select("ThreadNames", &["globalTid", "nameId"]).rows(|row| {
        let name = export.strings.get(row.int(1)).filter(|name| !name.is_empty());
        let name = name.map(|name| if name.starts_with('/') { base_name(name) } else { name });
        names.extend(name.map(|name| (GlobalId::new(row.int(0)), name.to_owned())));
        Ok(())
    })?;
    names.extend(nvtx_names.clone());
    Ok(names)
}

/// By process and stream.
fn read_stream_names(export: &Export) -> Result<FxHashMap<(u64, u64), String>> {
    let mut names = FxHashMap::default();
    export.database.select("TARGET_INFO_NVTX_CUDA_STREAM", &["processId", "streamId", "name"]).rows(|row| {
        names.extend(row.uint(0).zip(row.uint(1)).zip(row.text(2).map(String::from)));
        Ok(())
    })?;
    Ok(names)
}

/// By process. Older exports say it only in the name of a thread.
fn read_ranks(export: &Export, nvtx_names: &ThreadNames) -> Result<FxHashMap<u64, u32>> {
    let named =
        nvtx_names.iter().filter_map(|(id, name)| Some((id.pid, name.strip_prefix("MPI Rank ")?.parse().ok()?)));
    let mut ranks: FxHashMap<u64, u32> = named.collect();
    export.database.select("MPI_RANKS", &["globalTid", "rank"]).rows(|row| {
        ranks.extend(fit(row.int(1)).map(|rank| (GlobalId::new(row.int(0)).pid, rank)));
        Ok(())
    })?;
    Ok(ranks)
}

fn read_launcher_rank(export: &Export) -> Result<Option<u32>> {
    let mut environment = BTreeMap::new();
    export.database.select("META_DATA_CAPTURE", &["name", "value"]).rows(|row| {
        let assignment = row.text(1).filter(|_| row.text(0).as_deref() == Some("PROCESS_0:ENVIRONMENT_VARIABLE"));
        let variable = assignment.as_deref().and_then(|assignment| assignment.split_once('='));
        environment.extend(variable.map(|(name, value)| (name.to_owned(), value.trim_matches('"').to_owned())));
        Ok(())
    })?;
    Ok(launcher_rank(|name| environment.get(name).cloned()))
}

/// nsys's own messages can hold paths, so the profile only says that there were some.
fn tell_profiler_messages(export: &Export, diagnostics: &mut Diagnostics) -> Result<()> {
    let mut messages = BTreeSet::new();
    export.database.select("DIAGNOSTIC_EVENT", &["severity", "text"]).rows(|row| {
        let matters = |text: &str| {
            row.int(0) == Some(ERROR_SEVERITY) || (row.int(0) == Some(WARNING_SEVERITY) && tells_of_loss(text))
        };
        let text = row.text(1).filter(|text| matters(text));
        messages.extend(text.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")));
        Ok(())
    })?;
    if messages.iter().any(|text| tells_of_loss(text)) {
        diagnostics.note_loss(Loss::Dropped, "nsys warned that it may have dropped events, so the figures can be too low: record less, or for a shorter time");
    }
    messages
        .into_iter()
        .take(MAX_MESSAGES)
        .for_each(|message| export.database.host().notify(Notice::ProfilerSaid(message)));
    Ok(())
}

fn tells_of_loss(message: &str) -> bool {
    SIGNS_OF_LOSS.iter().any(|sign| message.to_lowercase().contains(sign))
}

#[test]
fn a_program_name_has_no_folder_and_no_argument() {
    let titles = ["./solver", "solver inputs/secret.nml", "solver --key=/a/secret", "solver /a/secret", r"C:\a\solver"];
    assert_eq!(titles.map(program_name), [Some("solver"); 5]);
    assert_eq!(["/home/a b/solver", "/opt/solver inputs/secret"].map(program_name), [None; 2]);
}

#[test]
fn a_driver_version_has_its_dots() {
    let versions = ["580.95.05", "4705702", "52510517", "0"].map(driver_version);
    assert_eq!(
        versions.each_ref().map(Option::as_deref),
        [Some("580.95.05"), Some("470.57.02"), Some("525.105.17"), None]
    );
}
