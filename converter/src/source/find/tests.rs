use std::fs;

use super::{Query, find};

/// Each case is a query and its answer. A query is `routine`, then any of ` line=N`, ` file=F`, ` kernel` and last
/// ` as SIGNATURE`. An answer is `file:line first-last`, or empty.
fn check(sources: &[(&str, &str)], cases: &[(&str, &str)]) {
    let queries: Vec<Query> = cases.iter().map(|(query, _)| parse(query)).collect();
    for line_end in ["\n", "\r\n"] {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in sources {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.replace('\n', line_end)).unwrap();
        }
        let files: Vec<String> = sources.iter().map(|(file, _)| file.to_string()).collect();
        for (found, (query, expected)) in find(root.path(), &files, &queries).into_iter().zip(cases) {
            let answer = found.map(|found| {
                format!("{}:{} {}-{}", found.file, found.line, found.routine_lines.start(), found.routine_lines.end())
            });
            assert_eq!(answer.unwrap_or_default(), *expected, "{query}");
        }
    }
}

fn parse(text: &str) -> Query {
    let (text, signature) = text.split_once(" as ").map_or((text, None), |(text, rest)| (text, Some(rest.to_owned())));
    let option = |key| text.split(' ').find_map(|word| word.strip_prefix(key));
    Query {
        routine: text.split(' ').next().unwrap().to_owned(),
        line: option("line=").map(|line| line.parse().unwrap()),
        file: option("file=").map(str::to_owned),
        signature,
        is_kernel: text.ends_with(" kernel"),
    }
}

const MODULE: &str = "\
MODULE m_flow
  interface
    subroutine outside(x)
    end
  end interface
  interface both; module procedure s_step; end interface
contains
  pure recursive Subroutine S_Step(a, & ! subroutine remark(x)
      ! between
      & b)
    print *, 'it''s; end subroutine', \"&
      &; end\"
    if (a) then; end = 1; end if
  contains
    real(kind(1d0)) function inner(x) result(y)
    endfunction
  end subroutine
  attributes(global) subroutine fill(x)
  end
#ifdef GPU
  subroutine either(x)
#else
  subroutine other(x, y)
#endif
  end subroutine
end module
subroutine jacobi; call outside(1); end
program heat
contains
  subroutine report
  end subroutine
end
";

#[test]
fn fortran_is_found_by_each_compilers_spelling() {
    check(
        &[("a.F90", MODULE)],
        &[
            ("m_flow_s_step line=13", "a.F90:13 8-17"),
            ("m_flow_s_step_ line=99", "a.F90:8 8-17"),
            ("s_step", "a.F90:8 8-17"),
            ("m_flow::s_step::inner", "a.F90:15 15-16"),
            ("m_flow_fill kernel", "a.F90:18 18-19"),
            ("m_flow::either", "a.F90:21 21-25"),
            ("m_flow::other", "a.F90:21 21-25"),
            ("jacobi_", "a.F90:27 27-27"),
            ("MAIN__", "a.F90:28 28-32"),
            ("heat_report", "a.F90:30 30-31"),
            ("m_flow_s_step kernel", ""),
            ("m_other::s_step", ""),
            ("m_other_s_step", ""),
            ("fill_", ""),
            ("outside", ""),
            ("remark", ""),
            ("m_flow", ""),
        ],
    );
}

#[test]
fn submodules_and_fixed_form_are_read() {
    let submodule = "submodule (grid:base) impl\ncontains\nmodule procedure refine\nend procedure\n\
                     module subroutine coarsen()\nend subroutine\nend submodule\n";
    let fixed = "C     SUBROUTINE OLD\n      REAL*8 FUNCTION\n     1 DOT(X,\nc remark\n     ! Y)\n   10 END\n";
    let free = "module wide\ncontains\n  subroutine run(a, &\n     b)\n  end subroutine\nend module\n";
    check(
        &[("s.f90", submodule), ("d.f", fixed), ("w.F", free)],
        &[
            ("grid::refine", "s.f90:3 3-4"),
            ("grid::impl::coarsen", "s.f90:5 5-6"),
            ("dot_", "d.f:2 2-6"),
            ("old", ""),
            ("wide_run", "w.F:3 3-5"),
        ],
    );
}

const FYPP: &str = "\
#:def helper(name)
  subroutine ${name}$
#:enddef
module m_halo
contains
  #:for D in ['x', &
    & 'y']
  subroutine s_pack_${D.lower()}$(q)
    $:LOOP(private='[i]', &
      & collapse=2)
    @:ALLOCATE(q)
  end subroutine s_pack_${D.lower()}$
  #:endfor
  subroutine s_pack_all
  end subroutine
  subroutine ${NAME}$_init
  end subroutine
end module
";

#[test]
fn fypp_names_are_wildcards() {
    check(
        &[("h.fpp", FYPP)],
        &[
            ("m_halo_s_pack_x line=9", "h.fpp:9 8-12"),
            ("s_pack_y", "h.fpp:8 8-12"),
            ("m_halo::s_pack_all line=9", "h.fpp:14 14-15"),
            ("m_halo::gas_init", "h.fpp:16 16-17"),
            ("mpi_init", ""),
            ("m_other_s_pack_x", ""),
        ],
    );
}

#[test]
fn twins_need_a_file_or_a_line() {
    let twin = "module m\ncontains\nsubroutine s\ncontains\nsubroutine t\nend subroutine\nend subroutine\nend module\n";
    let lower = format!("{}{twin}", "\n".repeat(10));
    check(
        &[("src/pre/m.fpp", twin), ("src/sim/m.fpp", &lower)],
        &[
            ("m_s", ""),
            ("m_s line=99", ""),
            ("m_s line=14", "src/sim/m.fpp:14 13-17"),
            ("s file=/build/pre/m.fpp.f90", "src/pre/m.fpp:3 3-7"),
            ("s file=n.fpp line=4", ""),
            (" file=/build/sim/m.fpp line=16", "src/sim/m.fpp:16 15-16"),
            (" file=/build/sim/m.fpp line=11", ""),
            (" file=m.fpp line=14", ""),
            (" line=14", ""),
        ],
    );
}

const CPP: &str = r#"namespace md { inline namespace v2 { namespace {
template <class T, bool B = (1 > 2), bool C = 1 < 2>
struct alignas(16) Pair final : Base<T> {
 public:
  Pair(int n = {}) : a{n}, b(n), c{1'000} {
  }
  bool operator<(Pair) const { return '}'; }
  KOKKOS_INLINE_FUNCTION void operator()(int) const { puts(R"x(}")x"); }
};
} } }
void declared(int); // void remark() {}
using namespace sim;
template <class T> [[nodiscard]] auto Hydro<T>::Fluxes(Driver* d) noexcept(true) -> decltype(f(d)) {
#if A
  if (d) {
#else
  if (!d) {
#endif
    each(d) { called(); }
  }
}
#if 0
void reduce() { don't
#endif
static void reduce(int) {}
namespace io { extern "C" { void flush_all(void) {} } void hidden() {} }
struct stat { int size; };
"#;

#[test]
fn cpp_names_must_agree_with_their_scopes() {
    check(
        &[("a.cpp", CPP)],
        &[
            ("md::v2::Pair", "a.cpp:2 2-9"),
            ("md::Pair::Pair", "a.cpp:5 5-6"),
            ("md::Pair::operator()", "a.cpp:8 8-8"),
            ("Hydro::Fluxes line=19", "a.cpp:19 13-21"),
            ("sim::Hydro::Fluxes", "a.cpp:13 13-21"),
            ("reduce", "a.cpp:25 25-25"),
            ("flush_all", "a.cpp:26 26-26"),
            ("hidden file=a.cpp", "a.cpp:26 26-26"),
            (" file=a.cpp line=8", "a.cpp:8 8-8"),
            ("at::native::reduce", ""),
            ("sim::reduce", ""),
            ("Reduce", ""),
            ("reduce kernel", ""),
            ("hidden", ""),
            ("declared", ""),
            ("remark", ""),
            ("each", ""),
            ("stat", ""),
        ],
    );
}

const CUDA: &str = r#"#define KERNEL extern "C" \
  __global__ void
#ifdef OLD
#define SWEEP sweep_1
#else
#define SWEEP sweep_2
#endif
KERNEL SWEEP(Grid g) {}
__global__ void __launch_bounds__(256) scale(float* __restrict__ x) {}
__global__ void scale([[maybe_unused]] double x[]) {}
template <class T> __global__ void scale(T* x, unsigned n) {}
void scale(Grid& g) { scale<<<1, 1>>>(g.x); }
void scale(const ns::Mesh<2, 3>& m) {}
"#;

#[test]
fn kernels_are_told_apart_by_macros_and_parameters() {
    check(
        &[("k.CU", CUDA)],
        &[
            ("sweep_1 kernel", "k.CU:8 8-8"),
            ("sweep_2 kernel", "k.CU:8 8-8"),
            ("scale kernel as scale(float *)", "k.CU:9 9-9"),
            ("scale kernel as scale(double*)", "k.CU:10 10-10"),
            ("scale kernel as void scale<float>(T1 *, unsigned int)", "k.CU:11 11-11"),
            ("scale as void run<scale(ns::Mesh<2, 3> const&)::{lambda(int)#1}>(int)", "k.CU:13 13-13"),
            ("scale kernel", ""),
            ("scale kernel as scale(int *)", ""),
        ],
    );
}

#[test]
fn damaged_sources_do_not_panic() {
    for source in [MODULE, FYPP, CPP, CUDA] {
        for at in 0..source.len() {
            let (before, after) = source.split_at(at);
            for text in [before, after, &format!("{before}é{after}")] {
                super::cpp::definitions(text);
                super::fortran::definitions(text, at % 2 == 0);
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn only_readable_plain_sources_count() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("a.c"), b"/* \xff */ void f() {}").unwrap();
    fs::write(root.path().join("a.txt"), "void f() {}").unwrap();
    std::os::unix::fs::symlink("a.c", root.path().join("link.c")).unwrap();
    let files = ["a.c", "a.txt", "link.c", "gone.c"].map(String::from);
    assert_eq!(find(root.path(), &files, &[parse("f")])[0].as_ref().unwrap().file, "a.c");
}
