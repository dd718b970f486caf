//! The names that offloading compilers give to loops, and Fortran compilers to routines.

use super::Origin;
use super::itanium::function_of;

const MIN_HASH_DIGITS: usize = 8;

impl Origin {
    fn at_line(routine: String, line: u32, tie_break: u32, role: &'static str) -> Origin {
        let title = Some(format!("{}:{line}{role}", without_module(&routine)));
        Origin { routine, position: Some((line, tie_break)), line: Some(line), role, title }
    }
}

pub(super) fn parse_region(name: &str) -> Option<Origin> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)) {
        return None;
    }
    [llvm, cray, gcc, nvhpc_openmp, nvhpc_openacc, hashed, numbered].iter().find_map(|parse| parse(name))
}

/// `m_weno_s_weno_702_gpu`, `reductions_871_gpu__red`, and `lb_247_gpu__1` for a second kernel on one line
fn nvhpc_openacc(name: &str) -> Option<Origin> {
    let (place, ending) = name.rsplit_once("_gpu")?;
    let (ending, role) = ending.strip_suffix("_red").map_or((ending, ""), |ending| (ending, " reduction"));
    let serial = match ending.trim_matches('_') {
        "" => 0,
        digits => digits.parse().ok()?,
    };
    let (symbol, line) = split_number(place, "_")?;
    Some(Origin::at_line(routine_of(without_file(symbol)), line, serial, role))
}

/// A static C function has its file before it, after that name's length: `_8layers_c_softmax`.
fn without_file(symbol: &str) -> &str {
    let function = || {
        let rest = symbol.strip_prefix('_')?;
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(length.parse().ok()?..)?.strip_prefix('_')
    };
    function().unwrap_or(symbol)
}

/// `nvkernel_solve_F1L210_2`. A region inside another has both places, the outer one first.
fn nvhpc_openmp(name: &str) -> Option<Origin> {
    fn split_place(text: &str) -> Option<(&str, u32, u32)> {
        let (rest, serial) = split_number(text.trim_end_matches('_'), "_")?;
        let (rest, line) = split_number(rest, "L")?;
        Some((split_number(rest, "_F")?.0, line, serial))
    }
    let innermost = split_place(name.strip_prefix("nvkernel_")?)?;
    let (symbol, ..) = std::iter::successors(Some(innermost), |&(rest, ..)| split_place(rest)).last()?;
    Some(Origin::at_line(routine_of(symbol), innermost.1, innermost.2, ""))
}

/// `s_cbc$m_cbc_$ck_L597_13`, maybe with `_cce$noloop$form`
fn cray(name: &str) -> Option<Origin> {
    let (symbol, place) = name.split_once("$ck_L")?;
    let mut numbers = place.split('_').map(str::parse::<u32>);
    let (line, serial) = (numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0));
    Some(Origin::at_line(routine_of(symbol), line, serial, ""))
}

/// `__omp_offloading_30_57b8c__QMlaplacian_modPlaplacian_l22`, where the two hex ids name the file
fn llvm(name: &str) -> Option<Origin> {
    let rest = name.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?;
    // Cray's C++ compiler is an LLVM too, and adds the form that it gave the loop.
    let rest = rest.split_once("_cce$").map_or(rest, |(rest, _)| rest);
    let rest = rest.strip_suffix("_debug__").unwrap_or(rest);
    // A second region on one line gets a count after the line.
    let (symbol, line, serial) = split_number(rest, "_l").map(|(symbol, line)| (symbol, line, 0)).or_else(|| {
        let (rest, serial) = split_number(rest, "_")?;
        split_number(rest, "_l").map(|(symbol, line)| (symbol, line, serial))
    })?;
    Some(Origin::at_line(routine_of(symbol), line, serial, ""))
}

/// `__m_heat_MOD_s_relax$_omp_fn$0`, with dots for dollars on AMD
fn gcc(name: &str) -> Option<Origin> {
    let (symbol, region) = split_number(name, "$_omp_fn$").or_else(|| split_number(name, "._omp_fn."))?;
    let routine = routine_of(symbol);
    let title = Some(format!("{} region {region}", without_module(&routine)));
    Some(Origin { routine, position: Some((region, 0)), line: None, role: "", title })
}

/// `jit_kernel_5f0e3a91c2d7`: a generator that names its kernels by a hash, which any change replaces
fn hashed(name: &str) -> Option<Origin> {
    let (routine, hash) = name.rsplit_once('_')?;
    let is_hash = hash.len() >= MIN_HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_hash && !routine.is_empty()).then(|| Origin {
        routine: routine.to_owned(),
        position: None,
        line: None,
        role: "",
        title: None,
    })
}

/// `update_grid_40`: older NVHPC names, and those of code generators that number their kernels
fn numbered(name: &str) -> Option<Origin> {
    let (routine, number) = split_number(name, "_")?;
    Some(Origin { routine: routine.to_owned(), position: Some((number, 0)), line: None, role: "", title: None })
}

/// Splits `text` into what precedes `separator` and the number that ends it.
fn split_number<'a>(text: &'a str, separator: &str) -> Option<(&'a str, u32)> {
    let (before, digits) = text.rsplit_once(separator)?;
    Some((before, digits.parse().ok()?)).filter(|_| !before.is_empty())
}

/// The routine that a linker's symbol stands for, in any language.
fn routine_of(symbol: &str) -> String {
    function_of(symbol).or_else(|| demangle_fortran(symbol)).unwrap_or_else(|| symbol.trim_end_matches('_').to_owned())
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
            ("lb_247_gpu__1", "lb", "lb:247"),
            ("main_63_gpu_red", "main", "main:63 reduction"),
            ("_8layers_c_softmax_forward_401_gpu__red", "softmax_forward", "softmax_forward:401 reduction"),
            ("nvkernel_mm_F1L271_18_F1L273_20", "mm", "mm:273"),
            ("nvkernel__Z5saxpyifPfS__F1L12_2", "saxpy", "saxpy:12"),
            ("__omp_offloading_73ac72ce_1f01e992_run_l28_cce$noloop$form", "run", "run:28"),
            ("__omp_offloading_30_40e0070__ZN5Field6put_toEd_l21", "Field::put_to", "put_to:21"),
            ("_Z3fooi$_omp_fn$1", "foo", "foo region 1"),
            ("jit_kernel_5f0e3a91c2d7", "jit_kernel", "jit_kernel_5f0e3a91c2d7"),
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
