//! Counts a user's program from its start to its end, with all its processes.

use std::ffi::OsString;

use pmuscope_campaign::Error;
use pmuscope_dataset::{Metadata, Structure};
use pmuscope_workloads::Target;

use crate::{DumpFolder, Pass, Program, Totals};

/// A child begins with a copy of its parent's counts, and `exec` drops a process's own. Dumping
/// before each of these functions, which also zeroes the counts, has everything counted once.
const DUMP_BEFORE: [&str; 5] = ["fork", "vfork", "clone", "posix_spawn*", "execve"];

/// The arguments that follow a pass's own, and override them.
pub fn arguments_for_program(dumps: &DumpFolder) -> Vec<OsString> {
    // Each process writes files of its own.
    let mut destination = dumps.argument();
    destination.push(".%p");
    let fixed = [destination, "--instr-atstart=yes".into(), "--trace-children=yes".into()];
    fixed
        .into_iter()
        .chain(DUMP_BEFORE.map(|name| format!("--dump-before={name}").into()))
        .collect()
}

/// Valgrind, with the geometry of an earlier sweep.
pub struct WholeProgram {
    valgrind: Program,
    target: Target,
}

impl WholeProgram {
    /// Fails if there is no Valgrind, or if the dataset does not state every size.
    pub fn as_swept(swept: &Metadata) -> Result<Self, Error> {
        use Structure::{Dtlb, Itlb, L1d, L1i, L2, Stlb};
        let mut target = crate::target(swept.reported.clone());
        target.page_size = swept.machine.page_size.unwrap_or(target.page_size);
        target.line_size = swept.machine.line_size.unwrap_or(target.line_size);
        if let Some(lost) =
            [L1i, L1d, L2, Itlb, Dtlb, Stlb].iter().find(|it| !swept.reported.contains_key(it))
        {
            return Err(Error::failed(format!(
                "the dataset does not state the size of its {lost}"
            )));
        }
        target.validate().map_err(Error::failed)?;
        Ok(Self { valgrind: Program::find()?, target })
    }

    /// Counts what `run` starts under the launcher that it is given.
    pub fn count<T, E: From<Error>>(
        &self,
        pass: Pass,
        run: impl FnOnce(&[OsString]) -> Result<T, E>,
    ) -> Result<(T, Totals), E> {
        let dumps = DumpFolder::new()?;
        let valgrind = vec![OsString::from(&self.valgrind.path)];
        let own = [pass.arguments(&self.target), arguments_for_program(&dumps)].concat();
        // Even when quiet, it remarks on the host's caches. Standard error is the program's.
        let ending =
            run(&[valgrind, own, vec!["--log-file=/dev/null".into(), "--".into()]].concat())?;
        Ok((ending, dumps.take_sum()?))
    }
}
