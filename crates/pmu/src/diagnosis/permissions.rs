//! Who may count what, and why an event was refused.

use serde::Serialize;

use super::{Problem, Severity};
use crate::probe::try_open;
use crate::{Errno, Kernel, Pmu, Privilege, Refusal};

const CAP_SYS_ADMIN: u32 = 21;
const CAP_PERFMON: u32 = 38;

/// What the process has been granted, and what opening an event showed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Permissions {
    /// `kernel.perf_event_paranoid`.
    pub paranoid: Option<i32>,
    /// Whether CAP_PERFMON is among the effective capabilities.
    pub cap_perfmon: bool,
    /// Whether CAP_SYS_ADMIN is.
    pub cap_sys_admin: bool,
    /// Whether the effective user is root, who in a container may hold neither.
    pub is_root: bool,
    /// Capabilities that were gained in a user namespace do not count for perf.
    pub in_user_namespace: bool,
    /// Whether a seccomp filter is installed, whatever it blocks.
    pub seccomp: bool,
    /// Whether a software event opened for user mode.
    pub can_count_user: bool,
    /// Whether one opened for kernel mode too.
    pub can_count_kernel: bool,
}

impl Permissions {
    pub(crate) fn read(kernel: &dyn Kernel) -> Self {
        let status = kernel.value("/proc/self/status").unwrap_or_default();
        let line = |key| status.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        let held = line("CapEff:").and_then(|hex| u64::from_str_radix(hex, 16).ok()).unwrap_or(0);
        let maps_every_user = |map: String| map.split_whitespace().eq(["0", "0", "4294967295"]);
        let can_count = |privilege| try_open(kernel, &Pmu::software(), privilege).is_ok();
        Self {
            paranoid: kernel.number("/proc/sys/kernel/perf_event_paranoid"),
            cap_perfmon: held >> CAP_PERFMON & 1 == 1,
            cap_sys_admin: held >> CAP_SYS_ADMIN & 1 == 1,
            is_root: line("Uid:").and_then(|ids| ids.split_whitespace().nth(1)) == Some("0"),
            in_user_namespace: !kernel.value("/proc/self/uid_map").is_none_or(maps_every_user),
            seccomp: line("Seccomp:").is_some_and(|mode| mode != "0"),
            can_count_user: can_count(Privilege::User),
            can_count_kernel: can_count(Privilege::UserAndKernel),
        }
    }

    /// Why an event that is known to exist did not open.
    pub(crate) fn explain(&self, pmu: &Pmu, refusal: Refusal, privilege: Privilege) -> Problem {
        let needed = match (pmu.shared_on, privilege) {
            (Some(_), _) => 0,
            (None, Privilege::UserAndKernel) => 1,
            (None, Privilege::User) => 2,
        };
        let too_paranoid = self.paranoid.filter(|&level| level > needed && !self.overrides(level));
        match (refusal.errno, too_paranoid) {
            (Errno::PERM | Errno::NOSYS, _) if self.seccomp && !self.can_count_user => {
                let mut fix = self.way_past_seccomp();
                if too_paranoid.is_some_and(|level| level > 2) {
                    fix += &format!(" Also run `sudo sysctl kernel.perf_event_paranoid={needed}` on the host.");
                }
                Severity::Error.problem("seccomp", "a seccomp filter blocks perf_event_open", fix)
            }
            (Errno::NOSYS, _) => Severity::Error.problem(
                "no_perf_events",
                "this kernel, or the emulator or sandbox that stands in for it, has no perf_event_open",
                "Use a Linux kernel that was built with CONFIG_PERF_EVENTS.",
            ),
            (Errno::ACCESS | Errno::PERM, Some(level)) => self.paranoia(level, needed),
            (Errno::ACCESS | Errno::PERM, None) => Severity::Error.problem(
                "security_module",
                "perf_event_open is denied although perf_event_paranoid does not forbid it, \
                 probably by a security module",
                "Look for a `perf_event` denial in the audit log, and allow it in the policy.",
            ),
            _ => Severity::Error.problem(
                "refused",
                format!("`{}` refuses an event that it should know ({refusal})", pmu.name()),
                "`sudo dmesg | grep -iE 'perf|pmu'` shows what its driver found.",
            ),
        }
    }

    /// Docker's default profile allows the call to whoever holds one of the two capabilities.
    fn way_past_seccomp(&self) -> String {
        let held = match (self.cap_perfmon, self.cap_sys_admin) {
            (true, _) => "CAP_PERFMON",
            (false, true) => "CAP_SYS_ADMIN",
            (false, false) => {
                return "Start the container with `--cap-add PERFMON` (SYS_ADMIN on older \
                        runtimes), or allow the call in the service's filter."
                    .to_owned();
            }
        };
        format!(
            "{held} is already held, so the seccomp profile itself must allow perf_event_open: add \
             the call to the container's profile (`--security-opt seccomp=FILE`), or to the \
             service's `SystemCallFilter=`."
        )
    }

    /// Debian's levels above 2 yield only to CAP_SYS_ADMIN.
    fn overrides(&self, level: i32) -> bool {
        !self.in_user_namespace && (self.cap_sys_admin || (self.cap_perfmon && level <= 2))
    }

    fn paranoia(&self, level: i32, needed: i32) -> Problem {
        let forbidden = match needed {
            _ if !self.can_count_user => "all counting",
            0 => "counting a unit that cores share",
            _ => "counting in kernel mode",
        };
        let otherwise = if self.in_user_namespace {
            " on the host; being root in this user namespace does not help"
        } else if self.is_root && level > 2 {
            " on the host, or grant CAP_SYS_ADMIN, which root lacks here"
        } else if self.is_root {
            " on the host, or grant CAP_PERFMON, which root lacks here"
        } else if self.cap_perfmon {
            ", or run as root; CAP_PERFMON does not override this level"
        } else {
            ", or run as root"
        };
        Severity::Error.problem(
            "paranoid",
            format!("perf_event_paranoid is {level}, which forbids {forbidden}"),
            format!("Run `sudo sysctl kernel.perf_event_paranoid={needed}`{otherwise}."),
        )
    }
}
