//! Finds how long a sleep must be on this machine to switch context.
//!
//! Linux arms the timer first and leaves the CPU afterwards. If the timer expires in between, the
//! call returns with no switch. That gap depends on the machine: about 10 µs in a KVM guest, and
//! about 100 µs under QEMU's emulation.

use std::num::NonZero;
use std::time::Duration;
use std::{iter, thread};

use crate::host;

/// The first length tried. It is enough in a KVM guest.
const SHORTEST: Duration = Duration::from_micros(25);
const LONGEST: Duration = Duration::from_millis(10);
/// Trial sleeps are cut to this share, which leaves room for a slower path while events count.
const TRIAL_SHARE: f64 = 0.75;
const TRIAL_SLEEPS: u64 = 32;
/// An interrupt can fill the gap of a sleep of any length.
const TOLERATED_MISSES: u64 = 1;

/// The length for this thread's sleeps, or `None` if no length makes them switch.
pub(super) fn prepare() -> Option<Duration> {
    // By default Linux may add 50 µs to each sleep. Failing to turn that off only costs time.
    let _ = rustix::thread::set_current_timer_slack(Some(NonZero::<u64>::MIN));
    let voluntary = || host::switches()[0];
    shortest_reliable(|length| {
        let before = voluntary();
        (0..TRIAL_SLEEPS).for_each(|_| thread::sleep(length));
        voluntary() - before
    })
}

/// `trial` sleeps [`TRIAL_SLEEPS`] times, and returns how many of them switched.
fn shortest_reliable(mut trial: impl FnMut(Duration) -> u64) -> Option<Duration> {
    iter::successors(Some(SHORTEST), |&length| Some(2 * length))
        .take_while(|&length| length <= LONGEST)
        .find(|length| trial(length.mul_f64(TRIAL_SHARE)) >= TRIAL_SLEEPS - TOLERATED_MISSES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sleeps_outlast_the_way_off_the_cpu_with_room_to_spare() {
        for (gap, expected) in [(3, 25), (12, 25), (24, 50), (90, 200), (4000, 6400)] {
            let gap = Duration::from_micros(gap);
            let found = shortest_reliable(|length| if length > gap { TRIAL_SLEEPS } else { 0 });
            assert_eq!(found, Some(Duration::from_micros(expected)), "{gap:?}");
        }
    }

    #[test]
    fn one_missed_switch_is_tolerated_and_two_are_not() {
        assert_eq!(shortest_reliable(|_| TRIAL_SLEEPS - 1), Some(SHORTEST));
        assert_eq!(shortest_reliable(|_| TRIAL_SLEEPS - 2), None);
    }
}
