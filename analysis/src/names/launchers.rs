//! Kernels that only run a lambda or a functor, as those of Kokkos, RAJA and AMReX do. The user's code is somewhere in
//! their template arguments.

use super::cpp::{function_part, split_outside_brackets, tidy};
use super::{Origin, clip};

/// Their launchers take functors too. Any kernel with a lambda for an argument counts as a launcher.
const FRAMEWORKS: [&str; 4] = ["Kokkos", "RAJA", "amrex", "alpaka"];
/// Namespaces of arguments that are not the user's.
const LIBRARIES: [&str; 4] = ["std", "cuda", "camp", "cub"];
/// PyTorch's kernels hold only its own lambdas.
const PYTORCH: &str = "at";
const PLAIN_TYPES: [&str; 9] = ["bool", "char", "int", "long", "float", "double", "void", "true", "false"];
const MAX_DEPTH: usize = 12;
const TITLE_CHARS: usize = 64;

/// A qualified name, cut at each `::` outside brackets.
type Scopes<'a> = Vec<&'a str>;

pub(super) fn user_code(kernel: &str) -> Option<Origin> {
    let tidied = kernel.contains('<').then(|| tidy(kernel))?;
    let launcher = scopes(function_part(&tidied));
    let namespace = bare(launcher[0]);
    if namespace == PYTORCH {
        return None;
    }
    let functor = || FRAMEWORKS.contains(&namespace).then(|| functor_in(&launcher, MAX_DEPTH)).flatten();
    let (function, number) = lambda_in(&launcher, MAX_DEPTH).or_else(|| Some((functor()?, None)))?;

    let function: Vec<&str> = function.into_iter().map(bare).filter(|scope| !scope.starts_with("operator")).collect();
    let short = clip(&function[function.len().saturating_sub(2)..].join("::"), TITLE_CHARS);
    let title = number.filter(|&number| number > 1).map_or(short.clone(), |number| format!("{short} #{number}"));
    let position = number.map(|number| (number, 0));
    (!short.is_empty()).then(|| Origin {
        routine: function.join("::"),
        position,
        line: None,
        role: "",
        title: Some(title),
    })
}

/// The function that holds the innermost lambda, since launchers wrap the user's in their own, and its number there.
fn lambda_in<'a>(name: &[&'a str], depth: usize) -> Option<(Scopes<'a>, Option<u32>)> {
    let lambda = name.iter().position(|scope| scope.trim_start_matches(['{', '[', '\'']).starts_with("lambda"));
    let holder = &name[..lambda.unwrap_or(name.len())];
    let depth = depth.checked_sub(1)?;
    let inner = arguments(holder).find_map(|argument| lambda_in(&argument, depth));
    inner.or_else(|| Some((holder.to_vec(), Some(lambda_number(name[lambda?])))))
}

/// From GCC's `{lambda(int)#2}`, NVIDIA's `[lambda(int) (instance 2)]` or LLVM's `'lambda0'(int)`.
fn lambda_number(scope: &str) -> u32 {
    if let Some((digits, _)) = scope.strip_prefix("'lambda").and_then(|rest| rest.split_once('\'')) {
        return digits.parse().map_or(1, |number: u32| number.saturating_add(2));
    }
    let end = scope.trim_end_matches([')', ']', '}']);
    end.rsplit(['#', ' ']).next().and_then(|digits| digits.parse().ok()).unwrap_or(1)
}

/// The first class among the template arguments that is the user's own.
fn functor_in<'a>(name: &[&'a str], depth: usize) -> Option<Scopes<'a>> {
    let depth = depth.checked_sub(1)?;
    arguments(name).find_map(|argument| {
        let first = bare(argument[0]);
        let is_class = first.starts_with(|c: char| c.is_alphabetic()) && !first.contains([' ', '*']);
        let is_known = [&FRAMEWORKS[..], &LIBRARIES, &PLAIN_TYPES].iter().any(|names| names.contains(&first));
        if is_class && !is_known { Some(argument) } else { functor_in(&argument, depth) }
    })
}

/// The template arguments of all scopes of a name.
fn arguments<'a>(name: &[&'a str]) -> impl Iterator<Item = Scopes<'a>> {
    let lists = name.iter().filter_map(|scope| {
        let before_parameters = split_outside_brackets(scope, "(").next()?;
        Some(before_parameters.split_once('<')?.1.rsplit_once('>')?.0)
    });
    lists.flat_map(|list| split_outside_brackets(list, ",")).map(|argument| {
        let argument = argument.trim();
        scopes(["void ", "const "].iter().fold(argument, |rest, word| rest.strip_prefix(word).unwrap_or(rest)))
    })
}

fn scopes(name: &str) -> Scopes<'_> {
    split_outside_brackets(name, "::").collect()
}

/// Without template arguments and parameters.
fn bare(scope: &str) -> &str {
    scope.split(['<', '(']).next().unwrap_or(scope).trim()
}

#[test]
fn a_launcher_is_named_after_the_users_code() {
    let kokkos = |functor: &str| {
        format!("void Kokkos::Impl::hip_parallel_launch<Kokkos::Impl::ParallelFor<{functor}, Kokkos::HIP>, 1024u>(int)")
    };
    let raja = "void RAJA::impl::forall_kernel<RAJA::exec<(RAJA::dim)0, (bool)1>, long, \
                perf::stream::TRIAD::run<(unsigned long)256>(perf::Id)::[lambda(long) (instance 1)], long>(T4, T3)";
    let amrex = "void amrex::launch_global<(int)256, void amrex::ParallelFor<(int)256, Castro::flux(int)::[lambda(int) \
                 (instance 3)]>(const amrex::Box &, T2 &&)::[lambda() (instance 1)]>(T2)";
    for (name, routine, title) in [
        (kokkos("Hydro::Fluxes(Driver*, int)::{lambda(int)#2}"), "Hydro::Fluxes", "Hydro::Fluxes #2"),
        (kokkos("step(Kokkos::View<double*>)::'lambda0'(int)"), "step", "step #2"),
        (kokkos("md::PairFunctor<md::PairLJ<Kokkos::HIP>, 1, true>"), "md::PairFunctor", "md::PairFunctor"),
        (raja.to_owned(), "perf::stream::TRIAD::run", "TRIAD::run"),
        (amrex.to_owned(), "Castro::flux", "Castro::flux #3"),
        ("void own::for_each<advect(Grid &)::[lambda(int) (instance 1)]>(T1)".to_owned(), "advect", "advect"),
    ] {
        assert_eq!((super::routine(&name).as_str(), super::short_kernel(&name).as_str()), (routine, title));
    }
    assert_eq!(user_code("void axpy<Vector, 4>(Vector *)"), None);
}
