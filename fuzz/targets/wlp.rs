//! A `.wlp` file is untrusted: whatever its sections hold, it is refused or can be summarized.
//!
//! Checksums stop nearly every random edit, so this edits a valid file's inflated sections and seals them again.
//! The `import` target tries raw bytes.

#![no_main]

use std::io::Write;
use std::sync::LazyLock;

use flate2::write::DeflateEncoder;
use libfuzzer_sys::fuzz_target;
use rmp_serde::to_vec_named;
use warplens_analysis::{Options, Summary, analyse};
use warplens_present::words;
use warplens_profile::wlp::{self, Catalog, Head, Section};
use warplens_profile::{CopyDirection, Detail, Launch, ProfileBuilder, Rank, RankSource};
use warplens_verdict::compare;

/// Which section, where in it, and the byte to put there.
type Edit = (u8, u16, u8);

static VALID: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut builder = ProfileBuilder::default();
    for number in 0..2_u32 {
        let part = builder.process(number.into());
        part.process.rank = Some(Rank { number, source: RankSource::Trace });
        let (thread, stream, stack) = (part.thread(1), part.stream(0, 7), part.frame(None, "main", None));
        let events = [
            (thread, part.label("step", Detail::RANGE), 0, 990),
            (thread, part.label("launch", Detail::Api), 10, 20),
            (thread, part.label("MPI_Allreduce", Detail::Mpi { bytes: Some(8) }), 800, 900),
            (thread, part.label("main", Detail::Sample { stack }), 0, 1_000),
            (stream, part.label("s_weno_702_gpu", Detail::Kernel(Launch::default())), 30, 600),
            (stream, part.copy_label(CopyDirection::DeviceToHost, Some(64), None), 600, 700),
        ];
        for (step, time) in (0..5).zip((0..).step_by(1_000)) {
            for (owner, label, start, end) in events {
                part.push(owner, label, time + start, time + end, (start > 0).then_some(step));
            }
            part.counter("memory", "B", Some(0)).push((time, 64.0));
        }
    }
    let profile = builder.finish();
    wlp::write(&profile, &analyse(&profile.clone().into_lazy_parts(), &Options::default()).unwrap().encode())
});

fuzz_target!(|edits: Vec<Edit>| {
    let bytes = Editor { edits, sections: 0 }.file(&VALID);
    let Ok(file) = wlp::File::open(&bytes) else {
        return;
    };
    let stored = file.summary().ok().and_then(|summary| Summary::decode(&summary, &file.head.diagnostics).ok());
    let computed = file.profile().ok().map(|profile| analyse(&profile.into_lazy_parts(), &Options::default()).unwrap());
    for summary in stored.iter().chain(&computed) {
        words::comparison::headline(&compare(summary, &[summary], None));
    }
});

struct Editor {
    edits: Vec<Edit>,
    /// How many have been sealed.
    sections: u8,
}

impl Editor {
    /// Writes `valid` again from its chunks up, since each level holds the checksums of the one below.
    fn file(&mut self, valid: &[u8]) -> Vec<u8> {
        let file = wlp::File::open(valid).unwrap();
        let at = |section: Section| &valid[section.offset as usize..][..section.length as usize];
        let (mut directory, mut parts) = (file.directory().unwrap(), Vec::new());
        for part in &mut directory.parts {
            let (mut catalog, mut chunks) = (Catalog::decode(part, at(part.catalog)).unwrap(), Vec::new());
            let sections = catalog.chunks.iter_mut().flatten().map(|chunk| &mut chunk.section);
            for section in sections.chain(catalog.series.iter_mut().flatten().map(|series| &mut series.section)) {
                *section = self.seal(section.inflate(at(*section)).unwrap(), &mut chunks);
            }
            part.catalog = self.seal(to_vec_named(&catalog).unwrap(), &mut parts);
            part.length = u64::from(part.catalog.length) + chunks.len() as u64;
            parts.append(&mut chunks);
        }
        let (mut head, mut body, mut sealed_head) = (Head::decode(valid).unwrap(), Vec::new(), Vec::new());
        head.summary = self.seal(file.summary().unwrap(), &mut body);
        head.directory = Some(self.seal(to_vec_named(&directory).unwrap(), &mut body));
        let section = self.seal(to_vec_named(&head).unwrap(), &mut sealed_head);
        let numbers = [wlp::FORMAT_VERSION, section.length, section.checksum].map(u32::to_le_bytes).concat();
        [&wlp::MAGIC[..], &numbers, &sealed_head, &body, &parts].concat()
    }

    /// Edits a section, and appends it to `output`.
    fn seal(&mut self, mut inflated: Vec<u8>, output: &mut Vec<u8>) -> Section {
        let length = inflated.len();
        for &(_, at, byte) in self.edits.iter().filter(|&&(section, ..)| section % 32 == self.sections) {
            inflated[usize::from(at) % length] = byte;
        }
        self.sections += 1;
        let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::none());
        encoder.write_all(&inflated).unwrap();
        let (deflated, mut crc) = (encoder.finish().unwrap(), flate2::Crc::new());
        crc.update(&deflated);
        let section = Section { offset: output.len() as u64, length: deflated.len() as u32, checksum: crc.sum() };
        output.extend(deflated);
        section
    }
}
