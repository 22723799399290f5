use std::process::ExitCode;

use clap_complete::Shell;

use crate::console::print;

const EXAMPLES: &str = "\
Examples:
  pmuscope completions bash > ~/.local/share/bash-completion/completions/pmuscope
  pmuscope completions zsh > ~/.zfunc/_pmuscope
  pmuscope completions fish > ~/.config/fish/completions/pmuscope.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell that will load the script
    shell: Shell,
}

pub(crate) fn run(args: Args, mut command: clap::Command) -> anyhow::Result<ExitCode> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "pmuscope", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
