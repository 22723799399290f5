//! The user's files, checked and laid out for gem5, and the checkpoint that booting them gives.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use flate2::{Crc, CrcReader};
use pmuscope_dataset::read_at_most;
use tempfile::TempDir;

use super::process::{Gem5Process, Patience};
use super::{Machine, elf, initramfs, kernel};
use pmuscope_campaign::Error;
use pmuscope_campaign::Progress;

const MACHINE: &str = include_str!("../../../gem5/machine.py");
const PMU_MODULE: &str = include_str!("../../../gem5/pmuscope_pmu.py");
/// Room for a kernel with debugging information.
const MOST_INPUT_BYTES: u64 = 2 << 30;
/// Short enough that Ctrl-C feels immediate.
const POLL: Duration = Duration::from_millis(200);

/// Everything that is needed to start the machine.
pub(super) struct Installation {
    pub machine: Machine,
    gem5: PathBuf,
    /// gem5's inputs and its output folder.
    scratch: TempDir,
    /// The guest's `pmuscope-collect`.
    pub program: Vec<u8>,
    checkpoint: PathBuf,
}

impl Installation {
    pub(super) fn new(machine: Machine) -> Result<Self, Error> {
        let gem5 = Input::new("gem5", &machine.gem5)?;
        let kernel = Input::new("gem5-kernel", &machine.kernel)?;
        let bootloader = Input::new("gem5-bootloader", &machine.bootloader)?;
        let collect = Input::new("gem5-collect", &machine.collect)?;

        let (loader, program) = (bootloader.read()?, collect.read()?);
        let image = kernel::to_elf(kernel.read()?)
            .ok_or_else(|| kernel.refuse("is not an AArch64 vmlinux, Image or Image.gz"))?;
        if elf::aarch64_header(&loader).is_none() {
            return Err(bootloader.refuse("is not an AArch64 ELF file; use gem5's boot.arm64"));
        }
        if !elf::is_static(&program) {
            return Err(collect.refuse(
                "is not a static AArch64 program; `scripts/build-static aarch64` builds one",
            ));
        }

        let scratch = TempDir::with_prefix("pmuscope-gem5-");
        let scratch = scratch.map_err(Error::io("create a temporary folder"))?;
        // A checkpoint is good for exactly what it was booted from.
        let mut key = gem5.checksum()?;
        for (name, contents) in [
            ("machine.py", MACHINE.as_bytes()),
            ("pmuscope_pmu.py", PMU_MODULE.as_bytes()),
            ("kernel", &image),
            ("bootloader", &loader),
            ("initrd", &initramfs::build()),
        ] {
            key.update(contents);
            write(&scratch.path().join(name), contents)?;
        }
        let checkpoint = checkpoint_folder(&machine)?.join(format!("{:08x}", key.sum()));
        // A bare name must not be looked up on PATH, where another gem5 may be.
        let gem5 = Path::new(".").join(gem5.path);
        Ok(Self { machine, gem5, scratch, program, checkpoint })
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub(super) fn is_booted(&self) -> bool {
        self.checkpoint.is_dir()
    }

    /// Boots Linux, unless an earlier run has left the checkpoint.
    pub(super) fn boot(&self, progress: &Progress) -> Result<(), Error> {
        let folder = self.checkpoint.parent().expect("a name was joined to it");
        let cannot_store = || Error::io(format!("store a checkpoint in {}", folder.display()));
        if self.is_booted() {
            return Ok(());
        }
        fs::create_dir_all(folder).map_err(cannot_store())?;
        // Shards that start together wait here for the first one's boot.
        let lock = File::create(self.checkpoint.with_extension("lock")).map_err(cannot_store())?;
        let is_taken = || matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        if is_taken() {
            progress.note("gem5: waiting for another run to finish booting");
            while is_taken() {
                pmuscope_campaign::stop::check()?;
                std::thread::sleep(POLL);
            }
        }
        if self.is_booted() {
            return Ok(());
        }

        progress.note(format_args!(
            "gem5: booting Linux, once; it is kept in {}",
            self.checkpoint.display()
        ));
        let draft = TempDir::with_prefix_in(".booting-", folder).map_err(cannot_store())?;
        let mut command = self.command("boot", draft.path());
        command.arg("--initrd").arg(self.file("initrd"));
        let (started, mut minutes) = (Instant::now(), 0);
        let tick = || {
            if started.elapsed().as_secs() / 60 > minutes {
                minutes += 1;
                progress.note(format_args!("gem5: still booting after {minutes} min"));
            }
        };
        let mut gem5 = Gem5Process::start(command, self.scratch.path())?;
        gem5.wait(self.boot_patience(), tick)?.map_err(Error::failed)?;
        fs::rename(draft.path(), &self.checkpoint).map_err(cannot_store())
    }

    /// Starts the booted machine, whose guest will fetch and run `readfile`.
    pub(super) fn restore(&self, readfile: &Path) -> Result<Gem5Process, Error> {
        let mut command = self.command("resume", &self.checkpoint);
        command.arg("--readfile").arg(readfile);
        let machine = self.machine.shape();
        command.args(machine.iter().map(|(name, value)| format!("--{name}={value}")));
        Gem5Process::start(command, self.scratch.path())
    }

    pub(super) fn boot_patience(&self) -> Patience {
        Patience { limit: self.machine.boot_timeout, flag: "--gem5-boot-timeout" }
    }

    fn command(&self, action: &str, checkpoint: &Path) -> Command {
        let mut command = Command::new(&self.gem5);
        command.arg("--outdir").arg(self.scratch.path());
        command.args(["--listener-mode=off", "--stats-file=text://stats.txt?spaces=False"]);
        command.arg(self.file("machine.py")).arg(action);
        command.arg("--kernel").arg(self.file("kernel"));
        command.arg("--bootloader").arg(self.file("bootloader"));
        command.arg("--checkpoint").arg(checkpoint);
        command
    }
}

/// A file that a flag names.
struct Input<'o> {
    flag: &'static str,
    path: &'o Path,
}

impl<'o> Input<'o> {
    fn new(flag: &'static str, path: &'o Option<PathBuf>) -> Result<Self, Error> {
        let path = path.as_deref().ok_or_else(|| {
            Error::Usage(format!(
                "--{flag} is missing: --source gem5 needs --gem5, --gem5-kernel, \
                 --gem5-bootloader and --gem5-collect"
            ))
        })?;
        Ok(Self { flag, path })
    }

    fn read(&self) -> Result<Vec<u8>, Error> {
        read_at_most(self.path, MOST_INPUT_BYTES).map_err(self.cannot_read())
    }

    /// Streamed, because a gem5 with debugging information takes a gigabyte.
    fn checksum(&self) -> Result<Crc, Error> {
        if self.path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(self.refuse("is not a plain file"));
        }
        let mut reader = CrcReader::new(File::open(self.path).map_err(self.cannot_read())?);
        io::copy(&mut reader, &mut io::sink()).map_err(self.cannot_read())?;
        let mut checksum = Crc::new();
        checksum.combine(reader.crc());
        Ok(checksum)
    }

    fn cannot_read(&self) -> impl FnOnce(io::Error) -> Error {
        Error::io(format!("read --{} {}", self.flag, self.path.display()))
    }

    fn refuse(&self, problem: &str) -> Error {
        Error::failed(format!("--{} {} {problem}", self.flag, self.path.display()))
    }
}

fn checkpoint_folder(machine: &Machine) -> Result<PathBuf, Error> {
    let variable =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    (machine.checkpoints.clone())
        .or(cache.map(|cache| cache.join("pmuscope/gem5")))
        .ok_or_else(|| Error::Usage("HOME is not set, so give --gem5-checkpoints".to_owned()))
}

pub(super) fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    fs::write(path, contents).map_err(Error::io(format!("write {}", path.display())))
}
