fn main() -> std::process::ExitCode {
    // Past `ulimit -f`, a write then fails like any other, instead of killing us with temporary files about.
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    warplens::cli::main()
}
