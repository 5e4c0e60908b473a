"""What kind of work an instruction does, in a few words."""

import re

KINDS = ("load", "store", "atomic", "barrier", "branch", "call", "warp")
# The first pattern that matches the start of an instruction wins. PTX comes first, then AMD's.
_MEANINGS = [
    (r"ld\.param|st\.param|s_load_dword", "", "fetches an argument"),
    (r"ldmatrix", "load", "reads a warp's matrix from local memory"),
    (r"cp\.async\.c[ag]", "load", "starts a copy from global to local memory"),
    (r"cp\.async\.wait", "barrier", "waits for copies"),
    (r"ld\S*\.shared|ds_read", "load", "reads local memory"),
    (r"st\S*\.shared|ds_write", "store", "writes local memory"),
    (r"ld\S*\.local|scratch_load", "load", "reads a private array or a spill, in slow memory"),
    (r"st\S*\.local|scratch_store", "store", "writes a private array or a spill, in slow memory"),
    (r"ld\S*\.const", "load", "reads constant memory"),
    (r"ldu?\.|(global|flat|buffer)_load", "load", "reads global memory"),
    (r"st\.|(global|flat|buffer)_store", "store", "writes global memory"),
    (r"tex\.|suld\.|image_(load|sample)", "load", "reads an image"),
    (r"sust\.|image_store", "store", "writes an image"),
    (r"shfl\.|ds_b?permute|ds_swizzle", "warp", "takes a value from another work-item of the warp"),
    (r"vote\.", "warp", "asks the whole warp"),
    (r"mma\.|v_mfma", "warp", "multiplies matrices on a tensor core"),
    (r"atom\.|red\.|\w+_atomic|ds_(?!nop)", "atomic", "updates memory, one work-item at a time"),
    (r"bar\.warp", "barrier", "waits for the warp"),
    (r"bar(rier)?\.|s_barrier", "barrier", "waits for the work-group"),
    (r"s_waitcnt", "", "waits until memory has answered"),
    (r"s_\w+_saveexec", "branch", "switches off the work-items that do not go this way"),
    (r"@\S+ bra|s_cbranch", "branch", "jumps, if the test says so"),
    (r"bra\b|s_branch", "branch", "jumps"),
    (r"call\b|s_swappc", "call", "calls a function"),
    (r"fma\.|v_(pk_)?fmac?_", "", "multiplies and adds in one step"),
]
_PATTERNS = [
    (re.compile(rf"(@\S+ )??(?:{start})"), kind, words) for start, kind, words in _MEANINGS
]
_VECTOR = re.compile(r"\S*(?:\.v|dwordx)([2348])\b")


def meaning_of(instruction: str) -> tuple[str, str]:
    """Its kind, which is empty for arithmetic and the like, and what it does."""
    for pattern, kind, words in _PATTERNS:
        if pattern.match(instruction):
            wide = kind in ("load", "store") and _VECTOR.match(instruction)
            return kind, f"{words}, {wide[1]} words at once" if wide else words
    return "", ""
