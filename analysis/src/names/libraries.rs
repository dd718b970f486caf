//! Tells the system's libraries from the user's own, which may be shared objects too.

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Library {
    /// Its time is work that the caller asked for.
    Works,
    /// Its time is mostly spent spinning until another rank, thread or GPU is done.
    Waits,
}

/// How the names of modules begin. `[` is the kernel, or code without a file.
const WORKING: &[&str] = &[
    "[",
    "ld-",
    "libc.",
    "libc-",
    "libm.",
    "libm-",
    "libmvec",
    "libpthread",
    "librt",
    "libdl",
    "libgcc",
    "libstdc++",
    "libc++",
    "libgfortran",
    "libquadmath",
    "libflang",
    "libifcore",
    "libimf",
    "libsvml",
    "libintlc",
    "libnv",
    "libpg",
    "libcray",
    "libf.",
    "libfi.",
    "libu.",
    "libblas",
    "liblapack",
    "libopenblas",
    "libblis",
    "libsci",
    "libmkl",
    "libfftw",
    "libhdf5",
    "libnetcdf",
    "libpnetcdf",
    "libz.",
    "libcublas",
    "libcufft",
    "librocblas",
];
const WAITING: &[&str] = &[
    "libmpi",
    "libopen-pal",
    "libopen-rte",
    "mca_",
    "libpmi",
    "libucp",
    "libucs",
    "libuct",
    "libfabric",
    "libpsm",
    "libgomp",
    "libomp",
    "libiomp",
    "libnvomp",
    "libacc",
    "libcuda",
    "libcupti",
    "libnccl",
    "libamdhip",
    "libhsa",
    "librccl",
    "libToolsInjection",
];

/// `None` for the user's own code.
pub(crate) fn kind(module: &str) -> Option<Library> {
    let is_among = |prefixes: &[&str]| prefixes.iter().any(|prefix| module.starts_with(prefix));
    if is_among(WAITING) { Some(Library::Waits) } else { is_among(WORKING).then_some(Library::Works) }
}

/// `pow` for `pow@@GLIBC_2.29`.
pub(crate) fn without_version(symbol: &str) -> &str {
    symbol.split('@').next().unwrap_or(symbol)
}
