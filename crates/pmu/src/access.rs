//! Settling, by trial, how a PMU will be counted.

use crate::diagnosis::Permissions;
use crate::machine::Platform;
use crate::probe::{known_event, try_open};
use crate::{
    Error, Family, Group, GroupOptions, Kernel, Pinned, Pmu, Privilege, ReadMode, Refusal,
};

/// gem5 advertises 31 counters, but touching a seventh crashes its guest.
const GEM5_COUNTERS: usize = 6;

/// The options with which a PMU's groups have been seen to open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// Its read mode is never `Auto`.
    pub options: GroupOptions,
    /// A group size that must not be exceeded, even as a trial.
    pub group_limit: Option<usize>,
    /// Sentences on where the result falls short of the request.
    pub notes: Vec<String>,
}

impl Access {
    /// Core PMUs count kernel mode only if `include_kernel` is set; all others whenever they may.
    /// An error says why nothing can be counted, and what would fix it.
    pub fn negotiate(
        kernel: &dyn Kernel,
        pmu: &Pmu,
        cpu: usize,
        include_kernel: bool,
        read: ReadMode,
    ) -> Result<Self, Error> {
        let _pinned = Pinned::to(kernel, cpu)?;
        let mut notes = Vec::new();
        let privilege = choose_privilege(kernel, pmu, include_kernel, &mut notes)?;
        notes.extend(pmu.shared_on.filter(|&served| served != cpu).map(|served| {
            format!(
                "`{}` counted the unit that serves CPU {served}, while the workloads ran on CPU \
                 {cpu}. Unless both share that unit, its counts say nothing about them.",
                pmu.name()
            )
        }));
        let wanted = GroupOptions::new(privilege, read);
        let read = match (read, check_read_mode(kernel, pmu, wanted)) {
            (ReadMode::Auto, Ok(())) => ReadMode::User,
            (ReadMode::Auto, Err(_)) => ReadMode::Syscall,
            (read, Ok(())) => read,
            (read, Err(why)) => {
                let name = pmu.name();
                notes.push(format!("`--read {read}` fell back to read() on `{name}`: {why}."));
                ReadMode::Syscall
            }
        };
        Ok(Self {
            options: GroupOptions { read, ..wanted },
            group_limit: group_limit(kernel, pmu),
            notes,
        })
    }
}

pub(crate) fn group_limit(kernel: &dyn Kernel, pmu: &Pmu) -> Option<usize> {
    (pmu.is_core() && Platform::detect(kernel) == Platform::Gem5).then_some(GEM5_COUNTERS)
}

fn choose_privilege(
    kernel: &dyn Kernel,
    pmu: &Pmu,
    include_kernel: bool,
    notes: &mut Vec<String>,
) -> Result<Privilege, Error> {
    let attempt = |privilege| try_open(kernel, pmu, privilege).map(|()| privilege);
    let explain = |refusal: Refusal, privilege| {
        Permissions::read(kernel).explain(pmu, refusal, privilege).to_string()
    };
    let denied = |refusal, privilege| Error::Denied {
        pmu: pmu.name().to_owned(),
        explanation: explain(refusal, privilege),
    };
    if pmu.is_core() && !include_kernel {
        return attempt(Privilege::User).map_err(|refusal| denied(refusal, Privilege::User));
    }
    let Err(refusal) = attempt(Privilege::UserAndKernel) else {
        return Ok(Privilege::UserAndKernel);
    };
    // Most other units cannot tell the modes apart, and refuse to be asked.
    let may_do_without = !include_kernel && pmu.shared_on.is_none();
    match attempt(Privilege::User) {
        Ok(privilege) if may_do_without => {
            let why = explain(refusal, Privilege::UserAndKernel);
            notes.push(format!("`{}` counted user mode only: {why}", pmu.name()));
            Ok(privilege)
        }
        Err(refusal) if may_do_without && pmu.family() != Family::Other => {
            Err(denied(refusal, Privilege::User))
        }
        _ => Err(denied(refusal, Privilege::UserAndKernel)),
    }
}

/// Says why a mode does not work, if it does not. `Auto` is checked as `User`.
pub(crate) fn check_read_mode(
    kernel: &dyn Kernel,
    pmu: &Pmu,
    options: GroupOptions,
) -> Result<(), String> {
    let open_mapped = |config, read| {
        let group = Group::open(kernel, pmu, &[config], &GroupOptions { read, ..options })
            .map_err(|refusal| refusal.to_string())?;
        if group.is_mapped() { Ok(group) } else { Err("an event cannot be mapped".to_owned()) }
    };
    match (options.read, known_event(pmu)) {
        (ReadMode::Syscall, _) => Ok(()),
        (ReadMode::Sample, Some(config)) => open_mapped(config, ReadMode::Sample).map(drop),
        (ReadMode::Sample, None) if pmu.family() == Family::Tracepoint => Ok(()),
        (ReadMode::Sample, None) => Err("the PMU is not known to sample".to_owned()),
        (_, Some(config)) if pmu.is_core() => {
            open_mapped(config, ReadMode::User)?.check_direct_reads().map_err(str::to_owned)
        }
        _ => Err("its counts are not in registers that user space can read".to_owned()),
    }
}
