fn main() -> std::process::ExitCode {
    warplens::cli::main()
}
