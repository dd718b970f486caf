//! What compilers put in names, and short forms to show.

mod cpp;
mod distinct;
pub(crate) mod fold;
mod fortran;
mod itanium;
mod launchers;
pub(crate) mod libraries;

pub(crate) use cpp::function;
pub use cpp::short_cpp;
pub use distinct::make_distinct;
pub use fortran::demangle_fortran;
use warplens_profile::{OPERATORS, PYTHON};
use wildmatch::WildMatch;

/// Where in the source a kernel comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// `module::routine` where the name tells them apart.
    pub routine: String,
    /// The number of its line, region or lambda, then a tie-break. It orders a routine's kernels as the source does.
    pub position: Option<(u32, u32)>,
    /// Set if that number is a line.
    pub line: Option<u32>,
    /// Tells a helper kernel, such as the second half of a reduction, from its loop.
    pub role: &'static str,
    /// `None` if the raw name is the best to show.
    pub title: Option<String>,
}

/// `None` for a kernel that the user wrote and named as a function of its own.
pub(crate) fn origin(kernel: &str) -> Option<Origin> {
    fortran::parse_region(kernel).or_else(|| launchers::user_code(kernel))
}

/// `s_weno:821` for a compiler-made name, a shortened form for a C++ one.
pub fn short_kernel(name: &str) -> String {
    origin(name).and_then(|origin| origin.title).unwrap_or_else(|| short_cpp(name))
}

/// The source routine that a kernel belongs to. For C++ it is the function, without template arguments, and for a
/// launcher such as Kokkos's the user's function that it runs.
pub fn routine(kernel: &str) -> String {
    origin(kernel).map_or_else(|| function(kernel), |origin| origin.routine)
}

/// Whether a kernel is a library's that moves data between GPUs. Those mostly wait for other ranks, so they are not compute.
pub fn is_communication(kernel: &str) -> bool {
    const LIBRARIES: [&str; 5] = ["nccl", "rccl", "mscclKernel", "nvshmem", "rocshmem"];
    const OPERATIONS: [&str; 7] =
        ["allreduce", "allgather", "reducescatter", "alltoall", "crossdevicereduce", "ep::internode", "ep::intranode"];
    /// A kernel that has such a word too works on its own data.
    const WORK: [&str; 4] = ["gemm", "matmul", "pack", "layout"];
    let name = kernel.strip_prefix("void ").unwrap_or(kernel);
    let own = name.trim_start_matches("(anonymous namespace)::").split(['<', '(']).next().unwrap_or(name);
    let own = own.to_ascii_lowercase().replace('_', "");
    let has = |words: &[&str]| words.iter().any(|word| own.contains(word));
    LIBRARIES.iter().any(|prefix| name.starts_with(prefix))
        || has(&OPERATIONS) && !has(&WORK) && origin(kernel).is_none()
}

/// Whether a kernel is [a library's](is_communication), or one of the user's `own` by its full name, short name or routine.
pub(crate) fn communicates(kernel: &str, own: &[WildMatch]) -> bool {
    let is_it = |pattern: &WildMatch| {
        [kernel, &short_kernel(kernel), &routine(kernel)].iter().any(|name| pattern.matches(name))
    };
    is_communication(kernel) || own.iter().any(is_it)
}

/// What an MPI call does with other ranks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MpiRole {
    Send,
    /// Also a wait, a test or a probe.
    Receive,
    SendAndReceive,
    Collective,
    Other,
}

impl MpiRole {
    pub fn of(call: &str) -> MpiRole {
        let call = call.to_ascii_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| call.contains(word));
        match () {
            () if has(&["_file", "_win"]) => MpiRole::Other,
            () if has(&["sendrecv"]) => MpiRole::SendAndReceive,
            () if has(&["send", "start"]) => MpiRole::Send,
            () if has(&["recv", "wait", "test", "probe"]) => MpiRole::Receive,
            () if has(&["reduce", "barrier", "gather", "scatter", "alltoall", "bcast", "scan"]) => MpiRole::Collective,
            () => MpiRole::Other,
        }
    }
}

/// Whether a call of CUDA, HIP or HSA returns only once some GPU work is done.
pub(crate) fn waits_for_gpu(call: &str) -> bool {
    let blocks = ["Synchronize", "Memcpy", "Free", "signal_wait"].iter().any(|word| call.contains(word));
    blocks && !call.contains("Async")
}

/// Whether it only asks if some GPU work is done.
pub(crate) fn polls_gpu(call: &str) -> bool {
    call.contains("EventQuery") || call.contains("StreamQuery")
}

/// The name and the shapes of an operator as PyTorch spells it in NVTX: `aten::mm, op_id = 7, sizes = [[8, 4], [4, 2]]`.
pub(crate) fn nvtx_operator(range: &str) -> Option<(&str, Option<&str>)> {
    let (name, fields) = range.split_once(", ")?;
    ["seq = ", "op_id = ", "sizes = "].iter().find(|field| fields.starts_with(**field))?;
    let shapes = fields.split_once("sizes = ").and_then(|(_, rest)| rest.split(", input_op_ids").next());
    Some((name, shapes))
}

pub(crate) fn is_users_range(name: &str, domain: Option<&str>) -> bool {
    !matches!(domain, Some(OPERATORS | PYTHON)) && nvtx_operator(name).is_none()
}

/// Whether an MPI call polls or is one-sided, so that a trace does not show whom it waited for.
pub(crate) fn hides_a_wait(call: &str) -> bool {
    ["MPI_Test", "MPI_Iprobe", "MPI_Win_"].iter().any(|start| call.starts_with(start))
}

/// Whether an MPI call is `MPI_Init`, `MPI_Finalize` or their like.
pub(crate) fn starts_or_ends_mpi(call: &str) -> bool {
    call.starts_with("MPI_Init") || call.starts_with("MPI_Finalize")
}

/// Whether a kernel is one that a runtime uses for a copy or a fill.
pub(crate) fn is_runtime_copy(kernel: &str) -> bool {
    ["__amd_rocclr_copy", "__amd_rocclr_fill", "__pgi_uacc_cuda_fill"].iter().any(|prefix| kernel.starts_with(prefix))
}

/// Spells out the characters that would act instead of show: controls, line breaks and changes of direction.
pub fn visible(text: &str) -> String {
    let acts = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    // GitHub's runner and Azure Pipelines obey these anywhere in a line of the log.
    shown.replace("##[", "## [").replace("##vso[", "## vso[")
}

/// A name as a field of CSV. What a spreadsheet or a CI runner would take for a command gets a leading apostrophe.
pub fn for_csv(text: &str) -> String {
    let shown = visible(text);
    let start = shown.trim_start();
    if start.starts_with(['=', '+', '-', '@']) || start.starts_with("::") { format!("'{shown}") } else { shown }
}

/// What is left of a name without its counters and line numbers. `N` stands for a counter in a folded name.
pub fn without_digits(name: &str) -> String {
    name.chars().filter(|&it| !it.is_ascii_digit() && it != 'N').collect()
}

/// At most `limit` characters, with an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// A Python frame such as `train.py(42): forward`, without its line. Any other name stays as it is.
pub fn without_line(name: &str) -> String {
    let parts = name.split_once(".py(").and_then(|(file, rest)| Some((file, rest.split_once(')')?.1)));
    parts.map_or(name.to_owned(), |(file, function)| format!("{file}.py{function}"))
}
