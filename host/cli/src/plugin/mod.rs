use rollcage_sandbox::{CompileLimits, compile};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(name = compile::SUBCOMMAND, hide = true)]
    Compile { seconds: u32, memory_mib: u32 },
}

impl Command {
    pub fn run(self) -> anyhow::Result<std::process::ExitCode> {
        match self {
            Command::Compile { seconds, memory_mib } => Ok(compile::child(CompileLimits { seconds, memory_mib })),
        }
    }
}
