//! Thresholds of the clusters, and of the leads, which say something about an event that no formula fits.

/// An entry into the kernel stirs the caches and predictors as much as this many instructions do...
pub(crate) const WORK_OF_AN_ENTRY: f32 = 1000.0;
/// ...and where the kernel's own work is counted, it is about this many.
pub(crate) const WORK_OF_A_COUNTED_ENTRY: f32 = 20_000.0;

/// A behaviour is this many times as frequent in one workload of a contrast as in the other.
pub(crate) const CONTRAST_FACTOR: f32 = 3.0;
/// A behaviour that is known in only one of two workloads may differ by this much, in the square
/// root of its count for each instruction.
pub(crate) const UNKNOWN_DIFFERENCE: f32 = 0.1;
/// Workloads of two families differ in ways that no column states, by about this much.
pub(crate) const OTHER_FAMILY: f32 = 0.5;
/// An event rises if it grows by this factor, beyond its noise. Loop overheads move it by less.
pub(crate) const SMALLEST_RISE: f32 = 1.25;
/// It responds to a behaviour if it rises in this share of the contrasts.
pub(crate) const RISING_SHARE: f32 = 0.5;
/// The false-discovery rate of responses. The bound allows for any dependence between the tests,
/// so unrelated events get a response several times less often.
pub(crate) const FALSE_DISCOVERIES: f64 = 0.03;
/// A response is listed if it is at least this share as particular as the best.
pub(crate) const LESSER_RESPONSE: f32 = 0.7;
/// A response to a user's behaviour must be this particular. An event that is equally busy
/// everywhere scores at most the square root of 3/300 with three such workloads among 300.
pub(crate) const USERS_RESPONSE: f32 = 0.25;

/// A response names a topic if it is this particular...
pub(crate) const PARTICULAR: f32 = 0.45;
/// ...and this many times as particular as any of another topic.
pub(crate) const CLEAR_MARGIN: f32 = 1.1;
/// An event that is active in this share of the workloads needs no special cause.
pub(crate) const BUSY_SHARE: f32 = 0.6;

/// The workloads that stress one part name a topic if they hold this share of the activity...
pub(crate) const NEARLY_ALL: f32 = 0.85;
/// ...and if strays would fall in as many of them with no more than this chance.
pub(crate) const LUCKY_PLACES: f32 = 0.005;
/// A loop stresses the branch unit if this share of its instructions are branches. The shortest
/// loop of anything else has a fifth.
pub(crate) const BRANCHY: f64 = 0.3;

/// An event fires in the places that hold this share of its activity...
pub(crate) const MOST_ACTIVITY: f32 = 0.75;
/// ...if they are no more than these...
pub(crate) const FEW_PLACES: usize = 5;
/// ...and no more than this share of all places.
pub(crate) const SMALL_PART: f32 = 0.25;
/// Families with more workloads than this, on average, are broad classes and not designed contrasts.
pub(crate) const FINE_FAMILIES: usize = 12;

/// Two events resemble each other if they have this share of their activity in common. Two that are
/// only equally busy everywhere have about 0.6.
pub(crate) const LEAST_OVERLAP: f64 = 0.75;
/// Noise may loosen an identity between events by this much, and no more.
pub(crate) const IDENTITY_NOISE: f32 = 0.03;

/// Events of one cluster agree within this tolerance...
pub(crate) const CLUSTER_TOLERANCE: f32 = 0.05;
/// ...on this share of their active workloads, because each may have been timed in another run...
pub(crate) const CLUSTER_AGREEMENT: f32 = 0.9;
/// ...and differ by more than this on fewer than the decisive number of workloads.
pub(crate) const CLUSTER_SPLIT: f32 = 0.25;
