//! A published run as an input, and a site as a baseline.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use warplens_site::{record_path, summary_paths};

use crate::Site;
use crate::common::{Expect, fixture, rows, warplens};

/// Serves `folder` under `/site/`, and redirects all else there. Gives its address, and the paths that were asked for.
fn serve(folder: PathBuf) -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (address, log) = (format!("http://{}", listener.local_addr().unwrap()), asked.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap().to_owned();
            let (status, body) = match path.strip_prefix("/site/").map(|path| fs::read(folder.join(path))) {
                Some(Ok(body)) => ("200 OK", body),
                Some(Err(_)) => ("404 Not Found", Vec::new()),
                None => ("302 Found\r\nlocation: /site/warplens.json", Vec::new()),
            };
            log.lock().unwrap().push(path);
            let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
            _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    (address, asked)
}

fn euler(name: &str) -> PathBuf {
    fixture(&format!("nsys/euler/{name}.sqlite.gz"))
}

#[test]
fn a_link_gives_what_its_trace_gives_and_only_export_fetches_events() {
    let site = Site::new();
    site.publish("euler/base-1", "a", "main").succeeds();
    let (address, asked) = serve(site.path());
    let link = format!("{address}/site/index.html#v=1&run={}&tab=kernels&note1=50%25r", site.records()[0].entry.id);

    assert_eq!(rows("kernels", [&link]), rows("kernels", [euler("base-1")]));
    assert_eq!(asked.lock().unwrap().len(), 3, "the record, the head and the summary");
    let mut diff = warplens("diff");
    assert_eq!(diff.arg(euler("spill")).args(["--baseline", &link, "--fail-above=5"]).outcome().status, Some(1));
    assert!(asked.lock().unwrap().iter().all(|path| !path.contains("timelines")));

    let [ours, theirs] = ["link.csv", "trace.csv"].map(|name| site.0.path().join(name));
    warplens("export").arg(&link).arg("-o").arg(&ours).succeeds();
    warplens("export").arg(euler("base-1")).arg("-o").arg(&theirs).succeeds();
    assert!(fs::read(&ours).unwrap() == fs::read(theirs).unwrap());

    fs::remove_dir_all(site.path().join("timelines")).unwrap();
    assert!(warplens("export").arg(&link).arg("-o").arg(ours).is_refused().contains("timeline has expired"));
    warplens("stats").arg(&link).succeeds();
}

#[test]
fn what_keeps_a_link_from_being_read_is_named() {
    let site = Site::new();
    site.publish("halo/base-1", "a", "main").succeeds();
    let (address, asked) = serve(site.path());
    let refusal = |link: String| warplens("stats").arg(link).is_refused();
    assert!(refusal(format!("{address}/site/#run=0000000000001234")).contains("few minutes to deploy"));
    assert!(refusal(format!("{address}/site/elsewhere/#run=0000000000001234")).contains("no warplens site"));
    assert!(refusal(format!("{address}/site/")).contains("`run=`"));
    asked.lock().unwrap().clear();
    assert!(refusal(format!("{address}/moved/#run=0000000000001234")).contains("redirects"));
    assert_eq!(asked.lock().unwrap().len(), 1);

    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let unreachable = refusal(format!("http://me:secret@{closed}/#run=0000000000001234"));
    assert!(unreachable.contains("cannot be reached") && !unreachable.contains("secret"), "{unreachable}");

    let id = site.records()[0].entry.id;
    let record = site.path().join(record_path(id));
    fs::write(&record, fs::read_to_string(&record).unwrap().replace("data/", "%2e%2e/")).unwrap();
    assert!(refusal(format!("{address}/site/#run={id}")).contains("leads out of the site"));
}

#[test]
fn a_site_gives_the_baselines_that_publishing_would_and_stays_as_it_is() {
    let site = Site::new();
    for (trace, commit) in [("euler/base-1", "a"), ("euler/base-2", "b")] {
        site.publish(trace, commit, "main").args(["--case", "euler"]).succeeds();
    }
    site.publish("euler/spill", "c", "topic").args(["--case", "euler", "--pr", "1"]).succeeds();
    site.publish("halo/base-1", "b", "main").args(["--case", "halo"]).succeeds();
    let (before, folder) = (crate::files(&site.path()), site.path().display().to_string());
    let diff = |run, baseline: &str| {
        let mut command = warplens("diff");
        command.arg(euler(run)).args(["--baseline", baseline, "--format=json"]);
        command
    };
    for baseline in [folder.clone(), format!("{}/site", serve(site.path()).0)] {
        let compared = diff("spill", &baseline).json();
        assert_eq!((compared["verdict"].as_str(), compared["baselines"].as_u64()), (Some("regressed"), Some(2)));
    }
    assert_eq!(diff("spill", &format!("{folder}#v=1&commit=a")).json()["baselines"], 1);
    for unknown in ["commit=z", "pr=1", "rn=1"] {
        diff("spill", &format!("{folder}#{unknown}")).is_refused();
    }
    let of_link = |at: usize| {
        let mut command = warplens("diff");
        command.arg(format!("{folder}#run={}", site.records()[at].entry.id));
        command.args(["--baseline", &folder, "--format=json"]);
        command
    };
    assert_eq!(of_link(1).json()["baselines"], 1, "only the commit before its own");
    assert!(of_link(0).is_refused().contains("none before"));
    assert!(crate::files(&site.path()) == before);

    site.publish("euler/longer", "b", "main").args(["--case", "long run"]).succeeds();
    assert!(diff("spill", &folder).is_refused().contains("#case="));
    assert_eq!(diff("spill", &format!("{folder}#case=long%20run")).json()["baselines"], 1);
    assert_eq!(of_link(2).json()["baselines"], 2, "a published run has its case");
}

#[test]
fn each_run_has_its_summary_beside_it() {
    let site = Site::new();
    site.publish("euler/base-1", "a", "main").succeeds();
    site.publish("euler/hostcopy", "b", "topic").args(["--pr", "4"]).succeeds();
    let [markdown, json] = summary_paths(site.records()[1].entry.id);
    let (markdown, json): (_, Value) = (fs::read_to_string(site.path().join(markdown)).unwrap(), site.json(&json));
    assert!(markdown.contains("3 copies to the host") && markdown.contains("Kernels"), "{markdown}");
    assert_eq!((json["pr"].as_u64(), json["diff"]["verdict"].as_str()), (Some(4), Some("regressed")));
    assert_eq!(json["stats"]["step"]["count"], 40);
    assert!(!format!("{markdown}{json}").contains("canary"));
}
