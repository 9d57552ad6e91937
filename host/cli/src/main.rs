//! The `rollcage` binary: the host, the client and the plugin tools.

mod client;
mod connect;
mod host;
mod plugin;
mod testing;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Rolls out DeploymentConfigs on Kubernetes, with strategies that run as sandboxed WebAssembly.
#[derive(Parser)]
#[command(name = "rollcage", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Client(client::Command),
    #[command(flatten)]
    Testing(testing::Command),
    #[command(flatten)]
    Plugin(plugin::Command),
    #[command(flatten)]
    Host(host::Command),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Client(command) => command.run(),
        Command::Testing(command) => command.run(),
        Command::Plugin(command) => command.run(),
        Command::Host(command) => command.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}", rollcage_api::text::inert(&format!("{error:#}")));
        // 1 is kept for a command that ran and found a failure.
        ExitCode::from(2)
    })
}
