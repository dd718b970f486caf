//! Where a run's rows are in the source code, and the addresses of those places on GitHub and GitLab.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::{Row, RowRef, Table, names};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The places of a run's kernels, routines, offload regions and sampled functions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sources {
    pub repository: Option<Repository>,
    pub rows: Vec<(RowRef, Source)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// From the root of the repository, with `/`.
    pub file: String,
    pub line: u32,
    /// The first and the last line of the routine that holds it.
    pub routine_lines: (u32, u32),
    /// The commit does not hold this text, because the file was edited or is a submodule's. So it gets no link.
    pub is_uncommitted: bool,
}

/// A commit on the web.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    /// Such as `https://github.com/OWNER/NAME`.
    pub url: String,
    pub commit: String,
}

/// Lines of a routine that the change under review touches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    pub first_line: u32,
    pub last_line: u32,
    pub url: Option<String>,
}

/// What a row tells of its place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// As the profile spells it, without template arguments. It can be empty if there is a `file`.
    pub routine: String,
    /// The line that the compiler put in a kernel's name, or that an OpenACC event carries.
    pub line: Option<u32>,
    /// The file that an OpenACC event names: a base name, or a path on the machine that built it.
    pub file: Option<String>,
    /// The demangled C++ name with its parameters, which tells overloads apart.
    pub signature: Option<String>,
    /// The routine is itself a GPU kernel, so no host function of that name may match.
    pub is_kernel: bool,
}

impl Query {
    /// The ways to look for a row, the surest first. There is none for a routine, whose place follows from its kernels'.
    pub fn all_for(table: Table, row: &Row) -> Vec<Query> {
        let in_library = || row.location.as_deref().and_then(names::libraries::kind).is_some();
        let of_region = || {
            let (file, line) = row.location.as_ref()?.rsplit_once(':')?;
            let (routine, line) = (row.routine.clone().unwrap_or_default(), Some(line.parse().ok()?));
            Some(Query { routine, line, file: Some(file.to_owned()), ..Query::default() })
        };
        match table {
            Table::Kernels => Query::of_symbol(&row.name, true),
            Table::Functions if !in_library() => Query::of_symbol(&row.name, false),
            Table::Offload => Vec::from_iter(of_region()),
            _ => Vec::new(),
        }
    }

    /// A name that looks made by a compiler can still be a function's own. One that only ends in a number or a hash
    /// says too little to look for anything else.
    fn of_symbol(name: &str, is_kernel: bool) -> Vec<Query> {
        let signature = name.contains('(').then(|| name.to_owned());
        let origin = names::origin(name).filter(|origin| origin.title.is_some());
        let own = Query { routine: names::function(name), signature: signature.clone(), is_kernel, ..Query::default() };
        // A launcher is a library's, even if the checkout has a copy of that.
        let own = Some(own).filter(|_| origin.is_none() || signature.is_none());
        let holder =
            origin.map(|origin| Query { routine: origin.routine, line: origin.line, signature, ..Query::default() });
        own.into_iter().chain(holder).collect()
    }
}

impl Sources {
    pub fn of(&self, wanted: RowRef) -> Option<&Source> {
        self.rows.iter().find(|(row, _)| *row == wanted).map(|(_, source)| source)
    }
}

impl Source {
    /// `m_weno.fpp:702`
    pub fn label(&self) -> String {
        format!("{}:{}", self.file.rsplit('/').next().unwrap_or_default(), self.line)
    }

    pub fn url(&self, repository: Option<&Repository>) -> Option<String> {
        let page = repository?.page(&format!("blob/{}/{}", repository?.commit, self.file))?;
        self.is_inside().then(|| format!("{page}#L{}", self.line)).filter(|_| !self.is_uncommitted)
    }

    /// Whether its path stays in the repository. One from a file that somebody else made may not.
    pub fn is_inside(&self) -> bool {
        self.file.split('/').all(|part| !["", ".", ".."].contains(&part))
    }
}

impl Repository {
    /// A GitLab whose host does not say so is given with `/-` at the end of its address.
    pub fn is_gitlab(&self) -> bool {
        self.url.ends_with("/-") || self.url.split('/').nth(2).is_some_and(|host| host.contains("gitlab"))
    }

    /// The address of a page such as `commit/SHA`. `None` unless the repository's is a web address.
    pub fn page(&self, path: &str) -> Option<String> {
        let (root, path) = (self.url.trim_end_matches("/-"), utf8_percent_encode(path, IN_PATH));
        is_web_address(root).then(|| format!("{root}{}/{path}", if self.is_gitlab() { "/-" } else { "" }))
    }

    pub fn pull_request_path(&self, number: u64) -> String {
        format!("{}/{number}", if self.is_gitlab() { "merge_requests" } else { "pull" })
    }
}

/// Whether `url` is one that a page may link to.
pub fn is_web_address(url: &str) -> bool {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"));
    rest.is_some_and(|rest| !rest.is_empty() && !rest.starts_with('/'))
}

#[test]
fn links_follow_the_host_and_need_a_web_address() {
    let source = Source { file: "src/a b#.f90".into(), line: 7, routine_lines: (1, 9), is_uncommitted: false };
    let url = |url: &str| source.url(Some(&Repository { url: url.into(), commit: "c1".into() }));
    assert_eq!(url("https://github.com/a/b").unwrap(), "https://github.com/a/b/blob/c1/src/a%20b%23.f90#L7");
    for gitlab in ["https://gitlab.example.org/a/b", "https://code.example.org/a/b/-"] {
        assert!(url(gitlab).unwrap().ends_with(".org/a/b/-/blob/c1/src/a%20b%23.f90#L7"));
    }
    assert_eq!(url("javascript:alert(1)"), None);
}
