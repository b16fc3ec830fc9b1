//! Lets one benchmark run another with that benchmark's default arguments.

use clap::Parser;

/// Parses `args` as a benchmark's own subcommand would, so that the arguments left out get their defaults.
pub fn parse_args<A: clap::Args>(args: &[&str]) -> A {
    #[derive(Parser)]
    struct Wrapper<A: clap::Args> {
        #[command(flatten)]
        args: A,
    }
    Wrapper::parse_from(["peers"].iter().chain(args)).args
}
