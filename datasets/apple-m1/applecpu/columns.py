"""The columns of workloads.csv, each with the rule that gives its count."""

# Column -> rule. Each counts architecturally executed instructions in the measured
# region: unrolls x iterations copies of the body, plus two loop instructions per
# iteration. The harness's own MSR/ISB are left to the model's intercept.
COLUMNS = {
    "instructions": "every instruction",
    "branches": "B, BL, B.cond, CBZ, CBNZ, TBZ, TBNZ, including the loop branch",
    "branches_taken": "B and BL; the loop branch iterations-1 times; CBZ/CBNZ/TBZ/TBNZ from "
    "the value of x0. EMPTY if the body has a B.cond (flags on entry are unspecified)",
    "branches_conditional": "branches_bcond + branches_cbz_tbz",
    "branches_bcond": "B.cond, including the branch of a SUBS/B.cc loop. EMPTY for looped "
    "arm64e tests, whose loop caption is unreliable",
    "branches_cbz_tbz": "CBZ, CBNZ, TBZ, TBNZ, including the branch of a SUB/CBNZ loop. "
    "EMPTY for looped arm64e tests",
    "branches_indirect": "BR, BLR, RET (always 0: no page has one)",
    "calls": "BL",
    "returns": "RET (always 0: no page has one)",
    "loads": "int_loads + simd_loads; one per instruction, however many registers",
    "stores": "int_stores + simd_stores; one per instruction, however many registers",
    "int_loads": "LD* into W/X registers; not atomics, not prefetches",
    "int_stores": "ST* from W/X registers, with store-release and store-exclusive; not atomics",
    "simd_loads": "LD* into B/H/S/D/Q/V registers",
    "simd_stores": "ST* from B/H/S/D/Q/V registers",
    "int_alu": "data processing on general registers or flags only (with MOV, ADR, MUL, DIV, "
    "CRC, pointer authentication and the loop's SUB/SUBS); not NOP, MRS, MSR",
    "simd_ops": "non-memory instructions naming a SIMD/FP register, bar simd_to_gpr",
    "barriers": "DMB, DSB",
    "atomics": "read-modify-write: CAS*, SWP*, STADD*, STCLR*, STEOR*; not in loads or stores",
    "compare_and_swaps": "CAS*, CASP* (subset of atomics)",
    "store_exclusives": "STXR*, STLXR*, STXP, STLXP (subset of int_stores; no page has a "
    "load-exclusive, so all must fail)",
    "store_releases": "STLR*, STLLR* (subset of int_stores)",
    "nt_loads": "LDNP (subset of loads)",
    "nt_stores": "STNP (subset of stores)",
    "prefetches": "PRFM; not in loads",
    "nops": "NOP, YIELD",
    "isb": "ISB",
    "speculation_barriers": "SB, SSBB, PSSBB, CSDB",
    "clrex": "CLREX",
    "sysreg_reads": "MRS",
    "sysreg_writes": "MSR",
    "gpr_to_simd": "SIMD/FP destination and a general source (subset of simd_ops)",
    "simd_to_gpr": "general destination and a SIMD/FP source; in neither int_alu nor simd_ops",
    "int_multiplies": "MUL, MADD, MSUB, MNEG and long/high forms (subset of int_alu)",
    "int_divides": "SDIV, UDIV (subset of int_alu)",
    "crypto_ops": "AES*, SHA* (subset of simd_ops)",
    "conditional_ops": "non-branches with a condition code: CSEL family, CCMP, CCMN, FCSEL, "
    "FCCMP (subset of int_alu + simd_ops)",
    "shifted_operands": "a register operand is shifted or extended; full-width extensions, "
    "which do nothing, are not counted (subset of int_alu)",
    "address_writebacks": "pre- or post-indexed loads and stores",
}
