fn main() -> std::process::ExitCode {
    // Past `ulimit -f`, a write then fails like any other, instead of killing us with temporary files about.
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    // Left alone, glibc keeps the old buffers of growing vectors up to 32 MB: a tenth of a large run's memory.
    // SAFETY: no other thread exists yet.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20)
    };
    warplens::cli::main()
}
