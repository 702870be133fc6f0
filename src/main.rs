fn main() -> std::process::ExitCode {
    quietclash::cli::main()
}
