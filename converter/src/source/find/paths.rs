//! What a path says: the language of its file, and which file of the checkout it was on the build machine.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    /// With C, CUDA and HIP.
    Cpp,
    Fortran,
    /// Usually in fixed form.
    OldFortran,
    Fypp,
}

impl Language {
    pub fn of(path: &str) -> Option<Language> {
        Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "c" | "cc" | "cpp" | "cxx" | "cu" | "hip" => Language::Cpp,
            "h" | "hh" | "hpp" | "hxx" | "cuh" | "inl" | "tpp" => Language::Cpp,
            "f90" | "f95" | "f03" | "f08" | "f18" | "cuf" => Language::Fortran,
            "f" | "for" | "ftn" | "f77" => Language::OldFortran,
            "fpp" | "fypp" => Language::Fypp,
            _ => return None,
        })
    }
}

/// The sources whose paths share the longest ending with `built`.
pub(super) fn ending_like<'a>(built: &str, sources: &[&'a str]) -> Vec<&'a str> {
    let built: Vec<&str> = built.rsplit(['/', '\\']).collect();
    // Build trees turn `m_x.fpp` into `m_x.fpp.f90`, and `m_x.F90` into `m_x.F90-pp.f90`.
    let original = built[0].rsplit_once('.').map(|(stem, _)| stem.trim_end_matches("-pp"));
    let likeness = |source: &str| {
        let mut parts = source.rsplit('/');
        let name = parts.next().filter(|&name| name == built[0] || Some(name) == original)?;
        Some((parts.zip(&built[1..]).take_while(|(own, other)| own == *other).count(), name == built[0]))
    };
    let alike: Vec<_> = sources.iter().filter_map(|&source| Some((likeness(source)?, source))).collect();
    let best = alike.iter().map(|&(likeness, _)| likeness).max();
    alike.into_iter().filter(|&(likeness, _)| Some(likeness) == best).map(|(_, source)| source).collect()
}
