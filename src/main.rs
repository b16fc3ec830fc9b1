//! The `tickback` program, which runs the command line with the built-in game modes.
//!
//! A game with modes of its own makes the same call from its own `main`, and gets the same commands.

fn main() -> std::process::ExitCode {
    tickback::cli::run(tickback::cli::built_in())
}
