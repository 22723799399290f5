//! Keeps a second process, on this machine or another, from writing a dataset.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::stored::{checksum, read_stored, require_plain};
use crate::Error;

const LOCK: &str = ".lock";
const CLAIM: &str = ".claim";
const CLAIM_BYTES: u64 = 1 << 20;
/// With these mount options of NFS and Lustre, a lock is seen on one machine only.
const LOCAL_LOCK_OPTIONS: [&str; 4] =
    ["nolock", "local_lock=all", "local_lock=flock", "localflock"];

/// A file lock, which dies with its process and which Linux passes on to an NFS server. Where the
/// file system cannot share locks, a claim file that tells the machine from others is added.
#[derive(Debug)]
pub(super) struct Lock {
    file: File,
    claim: Option<PathBuf>,
}

impl Lock {
    pub(super) fn take(dataset: &Path) -> Result<Self, Error> {
        fs::create_dir_all(dataset).map_err(Error::io("create", dataset))?;
        let mounts = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let place = fs::canonicalize(dataset).map_err(Error::io("open", dataset))?;
        // A claim outlives `kill -9`, and so may be shared with the folder: it holds no host name.
        Self::take_as(&checksum(host.as_bytes()), dataset, locks_are_shared(&mounts, &place))
    }

    fn take_as(host: &str, dataset: &Path, locks_are_shared: bool) -> Result<Self, Error> {
        let path = dataset.join(LOCK);
        // NFS grants an exclusive lock only on a file that is open for writing.
        let file = require_plain(&path)
            .and_then(|()| File::options().create(true).append(true).open(&path));
        let file = file.map_err(Error::io("write", &path))?;
        let is_locked = match file.try_lock() {
            Ok(()) => true,
            Err(TryLockError::WouldBlock) => return Err(Error::Locked(dataset.to_owned())),
            Err(TryLockError::Error(_)) => false,
        };
        let path = dataset.join(CLAIM);
        match read_stored(&path, CLAIM_BYTES) {
            // Our lock proves that this machine's earlier claimant is dead.
            Ok(owner) if is_locked && owner == host.as_bytes() => {}
            Ok(_) => return Err(Error::Claimed(path)),
            Err(_) if is_locked && locks_are_shared => return Ok(Self { file, claim: None }),
            Err(_) => claim(&path, host)?,
        }
        Ok(Self { file, claim: Some(path) })
    }
}

/// Waits until no other process is in the middle of a short write to `folder`, and keeps them out
/// until the result is dropped. A file system that cannot lock a folder goes without.
pub(super) fn wait_for_turn(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

/// Exclusive creation is atomic from NFS version 3 on.
fn claim(path: &Path, host: &str) -> Result<(), Error> {
    let mut file = File::create_new(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Error::Locked(path.with_file_name("")),
        _ => Error::io("create", path)(cause),
    })?;
    file.write_all(host.as_bytes()).and_then(|()| file.sync_all()).map_err(|cause| {
        let _ = fs::remove_file(path);
        Error::io("write", path)(cause)
    })
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(claim) = &self.claim {
            let _ = fs::remove_file(claim);
        }
        // Closing is not enough while a child that is being started holds a copy of the descriptor.
        let _ = self.file.unlock();
    }
}

fn locks_are_shared(mounts: &str, place: &Path) -> bool {
    let mounts = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ');
        Some((fields.nth(1)?.replace("\\040", " "), fields.nth(1)?))
    });
    let nearest =
        mounts.filter(|(point, _)| place.starts_with(point)).max_by_key(|(point, _)| point.len());
    nearest.is_none_or(|(_, options)| {
        !options.split(',').any(|option| LOCAL_LOCK_OPTIONS.contains(&option))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_mount_decides_whether_locks_are_shared() {
        let mounts = "/dev/vda / ext4 rw 0 0\n\
                      files:/a /my\\040home nfs rw,vers=3,nolock,local_lock=all 0 0\n\
                      files:/b /my\\040home/me nfs4 rw,vers=4.2,local_lock=none 0 0\n";
        assert!(locks_are_shared(mounts, Path::new("/my homework")));
        assert!(!locks_are_shared(mounts, Path::new("/my home/you/run")));
        assert!(locks_are_shared(mounts, Path::new("/my home/me/run")));
    }

    #[test]
    fn without_shared_locks_a_claim_keeps_other_machines_out() {
        let folder = tempfile::tempdir().unwrap();
        let first = Lock::take_as("node1", folder.path(), false).unwrap();
        // This is what another machine sees, and also what `kill -9` leaves.
        first.file.unlock().unwrap();
        let refusal = Lock::take_as("node2", folder.path(), false).unwrap_err();
        assert!(matches!(refusal, Error::Claimed(_)), "{refusal}");

        drop(Lock::take_as("node1", folder.path(), false).unwrap());
        Lock::take_as("node2", folder.path(), false).unwrap();
    }
}
