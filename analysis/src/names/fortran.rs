//! The names that offloading compilers give to loops, and Fortran compilers to routines.

/// Where in the source a kernel comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// `module::routine` where the name tells them apart.
    pub routine: String,
    /// The line or region number, then a tie-break. It orders the kernels of a routine as the source does.
    pub position: (u32, u32),
    /// Tells a helper kernel, such as the second half of a reduction, from its loop.
    pub role: &'static str,
    /// `None` if the raw name is the best to show.
    pub title: Option<String>,
}

impl Origin {
    fn at_line(routine: String, line: u32, tie_break: u32, role: &'static str) -> Origin {
        let title = Some(format!("{}:{line}{role}", without_module(&routine)));
        Origin { routine, position: (line, tie_break), role, title }
    }
}

pub(crate) fn parse_region(name: &str) -> Option<Origin> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)) {
        return None;
    }
    [llvm, cray, gcc, nvhpc_openmp, nvhpc_openacc, numbered].iter().find_map(|parse| parse(name))
}

/// `m_weno_s_weno_702_gpu`, `reductions_871_gpu__red`
fn nvhpc_openacc(name: &str) -> Option<Origin> {
    let (name, role) = name.strip_suffix("__red").map_or((name, ""), |name| (name, " reduction"));
    let (routine, line) = split_number(name.strip_suffix("_gpu")?, "_")?;
    Some(Origin::at_line(routine.to_owned(), line, 0, role))
}

/// `nvkernel_solve_F1L210_2`
fn nvhpc_openmp(name: &str) -> Option<Origin> {
    let (rest, serial) = split_number(name.strip_prefix("nvkernel_")?.trim_end_matches('_'), "_")?;
    let (rest, line) = split_number(rest, "L")?;
    let (routine, _file) = split_number(rest, "_F")?;
    Some(Origin::at_line(routine.trim_end_matches('_').to_owned(), line, serial, ""))
}

/// `s_cbc$m_cbc_$ck_L597_13`, maybe with `_cce$noloop$form`
fn cray(name: &str) -> Option<Origin> {
    let (symbol, place) = name.split_once("$ck_L")?;
    let mut numbers = place.split('_').map(str::parse::<u32>);
    let (line, serial) = (numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0));
    let routine = demangle_fortran(symbol).unwrap_or_else(|| symbol.trim_end_matches('_').to_owned());
    Some(Origin::at_line(routine, line, serial, ""))
}

/// `__omp_offloading_30_57b8c__QMlaplacian_modPlaplacian_l22`, where the two hex ids name the file
fn llvm(name: &str) -> Option<Origin> {
    let rest = name.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?;
    let rest = rest.strip_suffix("_debug__").unwrap_or(rest);
    // A second region on one line gets a count after the line.
    let (symbol, line, serial) = split_number(rest, "_l").map(|(symbol, line)| (symbol, line, 0)).or_else(|| {
        let (rest, serial) = split_number(rest, "_")?;
        split_number(rest, "_l").map(|(symbol, line)| (symbol, line, serial))
    })?;
    Some(Origin::at_line(demangle_fortran(symbol).unwrap_or_else(|| symbol.to_owned()), line, serial, ""))
}

/// `__m_heat_MOD_s_relax$_omp_fn$0`, with dots for dollars on AMD
fn gcc(name: &str) -> Option<Origin> {
    let (symbol, region) = split_number(name, "$_omp_fn$").or_else(|| split_number(name, "._omp_fn."))?;
    let routine = demangle_fortran(symbol).unwrap_or_else(|| symbol.trim_end_matches('_').to_owned());
    let title = Some(format!("{} region {region}", without_module(&routine)));
    Some(Origin { routine, position: (region, 0), role: "", title })
}

/// `update_grid_40`: older NVHPC names, and those of code generators that number their kernels
fn numbered(name: &str) -> Option<Origin> {
    let (routine, number) = split_number(name, "_")?;
    Some(Origin { routine: routine.to_owned(), position: (number, 0), role: "", title: None })
}

/// Splits `text` into what precedes `separator` and the number that ends it.
fn split_number<'a>(text: &'a str, separator: &str) -> Option<(&'a str, u32)> {
    let (before, digits) = text.rsplit_once(separator)?;
    Some((before, digits.parse().ok()?)).filter(|_| !before.is_empty())
}

fn without_module(routine: &str) -> &str {
    if let Some((_, name)) = routine.rsplit_once("::") {
        return name;
    }
    // NVHPC joins module and routine with an underscore. Only the convention of m_, s_ and f_ prefixes shows where.
    let start = routine.find("_s_").or_else(|| routine.find("_f_")).filter(|_| routine.starts_with("m_"));
    start.map_or(routine, |at| &routine[at + 1..])
}

/// `module::routine` for a symbol made by GCC, LLVM, Cray or Intel Fortran.
pub fn demangle_fortran(symbol: &str) -> Option<String> {
    if !symbol.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)) {
        return None;
    }
    if let Some((module, routine)) = symbol.strip_prefix("__").and_then(|rest| rest.split_once("_MOD_")) {
        return Some(format!("{module}::{routine}"));
    }
    // LLVM: each scope is a capital letter for its kind, then a name in lower case.
    if let Some(scopes) = symbol.strip_prefix("_Q").filter(|rest| rest.starts_with(['M', 'F', 'P', 'Q'])) {
        let names: Vec<&str> = scopes.split(|c: char| c.is_ascii_uppercase()).filter(|name| !name.is_empty()).collect();
        return (!names.is_empty()).then(|| names.join("::"));
    }
    let symbol = symbol.strip_suffix('_')?;
    if symbol.contains('$') {
        return Some(symbol.rsplit('$').collect::<Vec<_>>().join("::"));
    }
    symbol.split_once("_mp_").map(|(module, routine)| format!("{module}::{routine}"))
}

#[cfg(test)]
mod tests {
    use crate::names::{demangle_fortran, routine, short_kernel};

    #[test]
    fn each_compilers_kernels_give_their_routine_and_a_short_name() {
        for (name, expected_routine, short) in [
            ("m_weno_s_weno_702_gpu", "m_weno_s_weno", "s_weno:702"),
            ("reductions_871_gpu__red", "reductions", "reductions:871 reduction"),
            ("update_grid_40", "update_grid", "update_grid_40"),
            ("nvkernel_solve_F1L210_2", "solve", "solve:210"),
            ("nvkernel_m_a_s_b__F1L7_4_", "m_a_s_b", "s_b:7"),
            ("s_cbc$m_cbc_$ck_L597_13", "m_cbc::s_cbc", "s_cbc:597"),
            ("s_cbc$m_cbc_$ck_L597_13_cce$noloop$form", "m_cbc::s_cbc", "s_cbc:597"),
            ("jacobi_$ck_L12_1", "jacobi", "jacobi:12"),
            ("__omp_offloading_30_57b8c__QMlaplacian_modPlaplacian_l22", "laplacian_mod::laplacian", "laplacian:22"),
            ("__omp_offloading_fd00_1a_main_l9_1", "main", "main:9"),
            ("__m_heat_MOD_s_relax$_omp_fn$0", "m_heat::s_relax", "s_relax region 0"),
            ("MAIN__._omp_fn.2", "MAIN", "MAIN region 2"),
        ] {
            assert_eq!((routine(name).as_str(), short_kernel(name).as_str()), (expected_routine, short));
        }
    }

    #[test]
    fn only_fortran_symbols_are_demangled() {
        for symbol in ["__m_MOD_f", "_QMmPf", "f$m_", "m_mp_f_"] {
            assert_eq!(demangle_fortran(symbol).as_deref(), Some("m::f"));
        }
        assert_eq!(["main", "__sin_fma", "_Queue", "f(a$b)_"].map(demangle_fortran), [None, None, None, None]);
    }
}
