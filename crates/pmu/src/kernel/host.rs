//! The running Linux kernel.

use std::{fs, io};

use perf_event_open_sys::{bindings, ioctls, perf_event_open};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use super::{Descriptor, Errno, Kernel, Mapping, Request, Target};

/// The running Linux kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Host;

impl Kernel for Host {
    fn read_file(&self, path: &str) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
    }

    fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn open(&self, request: &Request, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        let (pid, cpu) = match request.target {
            Target::ThisThread => (0, -1),
            Target::Child(pid) => (pid.try_into().map_err(|_| Errno::SRCH)?, -1),
            Target::Cpu(cpu) => (-1, cpu.try_into().map_err(|_| Errno::INVAL)?),
        };
        let leader = leader.map_or(-1, |leader| leader.0);
        let flags = bindings::PERF_FLAG_FD_CLOEXEC.into();
        // SAFETY: the attributes are initialised, and at least as large as their `size` says.
        let result = unsafe { perf_event_open(&mut attributes(request), pid, cpu, leader, flags) };
        checked(result as isize).map(|_| Descriptor(result))
    }

    #[inline]
    fn set_enabled(&self, event: Descriptor, enabled: bool) -> Result<(), Errno> {
        // SAFETY: these two requests take no pointer, and fail on anything but a perf event.
        let result = unsafe {
            if enabled { ioctls::ENABLE(event.0, 0) } else { ioctls::DISABLE(event.0, 0) }
        };
        checked(result as isize).map(drop)
    }

    #[inline]
    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        // SAFETY: the buffer is writable for the stated length, and any bytes are a valid `u64`.
        let bytes = unsafe { libc::read(leader.0, words.as_mut_ptr().cast(), size_of_val(words)) };
        checked(bytes).map(|bytes| bytes / size_of::<u64>())
    }

    fn close(&self, event: Descriptor) {
        // SAFETY: the descriptor came from `open`, and its one owner closes it once.
        unsafe { libc::close(event.0) };
    }

    fn allowed_cpus(&self) -> Vec<usize> {
        let Ok(set) = sched_getaffinity(None) else { return Vec::new() };
        (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect()
    }

    fn set_allowed_cpus(&self, cpus: &[usize]) -> Result<(), Errno> {
        let mut set = CpuSet::new();
        cpus.iter().filter(|&&cpu| cpu < CpuSet::MAX_CPU).for_each(|&cpu| set.set(cpu));
        sched_setaffinity(None, &set)
    }

    fn preemptions(&self) -> u64 {
        // SAFETY: `rusage` is plain numbers, for which zero is valid, and the call only fills it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
            usage
        };
        usage.ru_nivcsw as u64
    }

    fn map(&self, event: Descriptor, data_pages: usize) -> Result<Mapping, Errno> {
        Mapping::of_event(event.0, data_pages).map_err(|error| errno_of(&error))
    }

    #[cfg(target_arch = "x86_64")]
    fn cpuid(&self, leaf: u32, subleaf: u32) -> Option<[u32; 4]> {
        let result = std::arch::x86_64::__cpuid_count(leaf, subleaf);
        Some([result.eax, result.ebx, result.ecx, result.edx])
    }
}

fn attributes(request: &Request) -> bindings::perf_event_attr {
    let read_format = bindings::PERF_FORMAT_GROUP
        | bindings::PERF_FORMAT_TOTAL_TIME_ENABLED
        | bindings::PERF_FORMAT_TOTAL_TIME_RUNNING;
    let mut attr = bindings::perf_event_attr {
        // The layout of Linux 4.1, so that no kernel we support finds the structure too large.
        size: bindings::PERF_ATTR_SIZE_VER5,
        type_: request.pmu_type,
        config: request.config,
        bp_type: request.bp_type,
        read_format: read_format.into(),
        ..Default::default()
    };
    attr.config1 = request.config1;
    attr.config2 = request.config2;
    if request.sample_period != 0 {
        attr.sample_period = request.sample_period;
        attr.sample_type = bindings::PERF_SAMPLE_READ.into();
    }
    attr.set_disabled(request.disabled.into());
    attr.set_enable_on_exec(request.enable_on_exec.into());
    attr.set_inherit(request.inherit.into());
    attr.set_exclude_kernel(request.exclude_kernel.into());
    attr.set_exclude_hv(request.exclude_hv.into());
    attr.set_exclude_guest(request.exclude_guest.into());
    attr.set_precise_ip(request.precise_ip.into());
    attr
}

#[inline]
fn checked(result: isize) -> Result<usize, Errno> {
    usize::try_from(result).map_err(|_| errno_of(&io::Error::last_os_error()))
}

fn errno_of(error: &io::Error) -> Errno {
    Errno::from_io_error(error).unwrap_or(Errno::IO)
}
