"""Which columns one AArch64 instruction adds to, judged from its text alone."""

import functools
import re

SIMD_REG = re.compile(r"\b[vqdshb]\d+\b")
GENERAL_REG = re.compile(r"\b[xw](\d+|zr)\b")
SIMPLE = {  # mnemonic -> the single class it belongs to
    "dmb": "barriers",
    "dsb": "barriers",
    "isb": "isb",
    "clrex": "clrex",
    "sb": "speculation_barriers",
    "ssbb": "speculation_barriers",
    "pssbb": "speculation_barriers",
    "csdb": "speculation_barriers",
    "nop": "nops",
    "yield": "nops",
    "prfm": "prefetches",
    "mrs": "sysreg_reads",
    "msr": "sysreg_writes",
}
CONDITIONAL_OPS = re.compile(r"cs(el|et|etm|inc|inv|neg)|c(inc|inv|neg)|ccm[pn]|fcsel|fccmpe?")
SHIFTED = re.compile(r"\b[xw](\d+|zr), (lsl|lsr|asr|ror|[su]xt[bhwx])")
FULL_WIDTH_EXTEND = re.compile(r"w.*[su]xtw|x.*[su]xtx")
# No page has these, so no rule below covers them.
UNCOVERED = re.compile(r"(br|blr|ret)(a[ab]z?)?|ld(a?x|add|clr|eor|set).*")
ADRP_MASK, ADRP_BITS = 0x9F000000, 0x90000000


@functools.cache
def classify(line: str) -> tuple[str, ...]:
    """The columns to which one execution of one instruction adds 1 (bar branches_taken)."""
    op, _, args = line.partition(" ")
    if op == ".word" and int(args, 16) & ADRP_MASK == ADRP_BITS:
        op, args = "adrp", "x0"
    if op == ".word" or UNCOVERED.fullmatch(op):
        raise ValueError(f"no rule covers the instruction {line!r}")
    if op in SIMPLE:
        return ("instructions", SIMPLE[op])
    return ("instructions", *(_branch(op) or _memory(op, args) or _computation(op, args)))


def _branch(op: str) -> list[str]:
    if op == "b":
        return ["branches"]
    if op == "bl":
        return ["branches", "calls"]
    if op.startswith("b."):
        return ["branches", "branches_conditional", "branches_bcond"]
    if op in ("cbz", "cbnz", "tbz", "tbnz"):
        return ["branches", "branches_conditional", "branches_cbz_tbz"]
    return []


def _memory(op: str, args: str) -> list[str]:
    if op.startswith("cas"):
        return ["atomics", "compare_and_swaps"]
    if re.match(r"swp|st(add|clr|eor)", op):
        return ["atomics"]
    if not op.startswith(("ld", "st")):
        return []
    kind = "loads" if op.startswith("ld") else "stores"
    found = [kind, ("simd_" if SIMD_REG.search(args) else "int_") + kind]
    if op in ("ldnp", "stnp"):
        found.append("nt_" + kind)
    if re.match(r"stl?x[rp]", op):
        found.append("store_exclusives")
    if re.match(r"stll?r", op):
        found.append("store_releases")
    if re.search(r"\[(x\d+|sp)[^\]]*\]\s*[!,]", args):
        found.append("address_writebacks")
    return found


def _computation(op: str, args: str) -> list[str]:
    found = ["conditional_ops"] if CONDITIONAL_OPS.fullmatch(op) else []
    if not SIMD_REG.search(args):
        found.append("int_alu")
        if re.fullmatch(r"mul|madd|msub|mneg|[su](mull|mulh|maddl|msubl|mnegl)", op):
            found.append("int_multiplies")
        if op in ("sdiv", "udiv"):
            found.append("int_divides")
        if SHIFTED.search(args) and not FULL_WIDTH_EXTEND.fullmatch(args):
            found.append("shifted_operands")
    elif GENERAL_REG.match(args):
        found.append("simd_to_gpr")
    else:
        found.append("simd_ops")
        if GENERAL_REG.search(args):
            found.append("gpr_to_simd")
        if op.startswith(("aes", "sha1", "sha256", "sha512")):
            found.append("crypto_ops")
    return found
