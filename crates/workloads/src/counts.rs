//! What one iteration of a workload does, tallied while its code is generated.

use std::ops::{AddAssign, Index};

use pmuscope_dataset::param;

macro_rules! kinds {
    (behaviours { $($behaviour:ident $name:literal,)* } others { $($(#[$doc:meta])* $other:ident,)* }) => {
        /// Something that is tallied.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($behaviour,)* $($(#[$doc])* $other,)* }

        impl Kind {
            /// The kinds that are behaviours, with their names in the vocabulary.
            pub(crate) const BEHAVIOURS: &[(Self, &str)] = &[$((Self::$behaviour, $name),)*];
            const COUNT: usize = [$(Self::$behaviour,)* $(Self::$other,)*].len();
        }
    };
}

kinds! {
    behaviours {
        Instructions "instructions",
        Loads "loads",
        Stores "stores",
        IntLoads "int_loads",
        IntStores "int_stores",
        SimdLoads "simd_loads",
        SimdStores "simd_stores",
        LoadPairs "load_pairs",
        StorePairs "store_pairs",
        NtLoads "nt_loads",
        NtStores "nt_stores",
        IntAlu "int_alu",
        IntMultiplies "int_multiplies",
        IntDivides "int_divides",
        SimdOps "simd_ops",
        SimdIntOps "simd_int_ops",
        CryptoOps "crypto_ops",
        GprToSimd "gpr_to_simd",
        SimdToGpr "simd_to_gpr",
        FpScalarOps "fp_scalar_ops",
        FpVectorOps "fp_vector_ops",
        FpScalarSingle "fp_scalar_single",
        FpScalarDouble "fp_scalar_double",
        Fp128Single "fp_128_single",
        Fp128Double "fp_128_double",
        Fp256Single "fp_256_single",
        Fp256Double "fp_256_double",
        Fp512Single "fp_512_single",
        Fp512Double "fp_512_double",
        FlopsSingle "flops_single",
        FlopsDouble "flops_double",
        FlopsAdd "flops_add",
        FlopsMultiply "flops_multiply",
        FlopsFma "flops_fma",
        FlopsDivide "flops_divide",
        Branches "branches",
        Taken "branches_taken",
        Conditional "branches_conditional",
        ConditionalTaken "branches_conditional_taken",
        ConditionalNotTaken "branches_conditional_not_taken",
        BCond "branches_bcond",
        CbzTbz "branches_cbz_tbz",
        Indirect "branches_indirect",
        Calls "calls",
        IndirectCalls "calls_indirect",
        Returns "returns",
        Atomics "atomics",
        CompareAndSwaps "compare_and_swaps",
        CasSuccesses "cas_successes",
        CasFailures "cas_failures",
        LoadExclusives "load_exclusives",
        StoreExclusives "store_exclusives",
        ExclusiveSuccesses "store_exclusive_successes",
        ExclusiveFailures "store_exclusive_failures",
        Barriers "barriers",
        Isb "isb",
        SpeculationBarriers "speculation_barriers",
        Prefetches "prefetches",
        CacheFlushes "cache_flushes",
        Nops "nops",
        Unaligned "unaligned_accesses",
        UnalignedLoads "unaligned_loads",
        UnalignedStores "unaligned_stores",
        LineSplits "line_splits",
        LineSplitLoads "line_split_loads",
        LineSplitStores "line_split_stores",
        PageSplits "page_splits",
        StoreForwards "store_forwards",
        StoreForwardFailures "store_forward_failures",
        ConditionalMispredicts "mispredicts_conditional",
        TakenMispredicts "mispredicts_conditional_taken",
        NotTakenMispredicts "mispredicts_conditional_not_taken",
        IndirectMispredicts "mispredicts_indirect",
        IndirectCallMispredicts "mispredicts_indirect_call",
        ReturnMispredicts "mispredicts_return",
        PageFaults "page_faults",
        Syscalls "syscalls",
        ContextSwitches "context_switches",
        TlbFlushes "tlb_flushes",
        Signals "signals",
        WrongPathLoads "wrong_path_loads",
        WrongPathLoadMisses "wrong_path_load_misses",
        WrongPathBranches "wrong_path_branches",
        AliasedLoads "aliased_loads",
        OrderViolations "memory_order_violations",
    }
    others {
        DataLoads,
        DataStores,
        DataUpdates,
        DataPrefetches,
        CodeFetches,
        DependentOps,
        /// A rough guess at the cycles spent waiting, which only sizes the window.
        Latency,
    }
}

impl Kind {
    /// The kinds that are parameters of a row.
    pub(crate) const PARAMS: [(Self, &str); 5] = [
        (Self::DataLoads, param::DATA_LOADS),
        (Self::DataStores, param::DATA_STORES),
        (Self::DataUpdates, param::DATA_UPDATES),
        (Self::DataPrefetches, param::DATA_PREFETCHES),
        (Self::CodeFetches, param::CODE_FETCHES),
    ];

    /// The wider kind that this one is always counted in too.
    fn whole(self) -> Option<Self> {
        use Kind::*;
        Some(match self {
            IntLoads | SimdLoads => Loads,
            IntStores | SimdStores => Stores,
            IntMultiplies | IntDivides => IntAlu,
            SimdIntOps | CryptoOps | GprToSimd | FpScalarOps | FpVectorOps => SimdOps,
            BCond | CbzTbz => Conditional,
            CasSuccesses | CasFailures => CompareAndSwaps,
            CompareAndSwaps => Atomics,
            LoadExclusives => IntLoads,
            ExclusiveSuccesses | ExclusiveFailures => StoreExclusives,
            StoreExclusives => IntStores,
            LineSplitLoads | LineSplitStores => LineSplits,
            TakenMispredicts | NotTakenMispredicts => ConditionalMispredicts,
            UnalignedLoads | UnalignedStores => Unaligned,
            IndirectCallMispredicts => IndirectMispredicts,
            _ => return None,
        })
    }
}

/// A count of every [`Kind`]. Unknown is NaN, so that it stays unknown whatever is added to it.
#[derive(Clone, Debug)]
pub struct Counts([f64; Kind::COUNT]);

impl Default for Counts {
    fn default() -> Self {
        Self([0.0; Kind::COUNT])
    }
}

impl Counts {
    pub(crate) const UNKNOWN: f64 = f64::NAN;

    pub(crate) fn add(&mut self, kind: Kind, count: f64) {
        self.0[kind as usize] += count;
        if let Some(whole) = kind.whole() {
            self.add(whole, count);
        }
    }

    pub(crate) fn forget(&mut self, kind: Kind) {
        self.0[kind as usize] = Self::UNKNOWN;
    }

    pub(crate) fn known(&self, kind: Kind) -> Option<f64> {
        Some(self[kind]).filter(|count| !count.is_nan())
    }

    pub(crate) fn times(&self, factor: u64) -> Self {
        Self(self.0.map(|count| count * factor as f64))
    }

    pub(crate) fn enters_kernel(&self) -> bool {
        self[Kind::Syscalls] > 0.0
    }
}

impl Index<Kind> for Counts {
    type Output = f64;

    fn index(&self, kind: Kind) -> &f64 {
        &self.0[kind as usize]
    }
}

impl AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }
}
