"""Pixels outside an image.

Oclgrind answers a read there with zeros, and lets a write run on into the next row. So a prelude
tests the coordinates, and signals bad ones by reading an impossible address that spells them out.
"""

from __future__ import annotations

from .evidence import Evidence
from .log import Message

_SIGNAL = 0x7FFE  # a buffer's number, above 16 bits each for z, y and x

# A call with a sampler, or with commas in braces, has another count of arguments and is left alone.
PRELUDE = f"""\
__attribute__((overloadable)) ulong clnb_outside(int4 at, int4 size) {{
    if (all(at.xyz >= 0 && at.xyz < size.xyz)) return 0;
    return {_SIGNAL}UL << 48 | as_ulong(convert_short4_sat((int4)(at.xyz, 0)));
}}
__attribute__((overloadable)) ulong clnb_outside(int2 at, int2 size) {{
    return clnb_outside((int4)(at, 0, 0), (int4)(size, 1, 1));
}}
#define clnb_test(image, at) __typeof__(get_image_dim(image)) clnb_at = (at); \
ulong clnb_signal = clnb_outside(clnb_at, get_image_dim(image)); \
if (clnb_signal) *(volatile global char *)clnb_signal
#define clnb_read(f, image, at) ({{ clnb_test(image, at); f(image, clnb_at); }})
#define clnb_write(f, image, at, v) ({{ clnb_test(image, at) = 0; else f(image, clnb_at, v); }})
#define clnb_as_is(f, ...) f(__VA_ARGS__)
#define clnb_tenth(a, b, c, d, e, f, g, h, i, j, ...) j
#define clnb_by_count(two, three, ...) clnb_tenth(__VA_ARGS__, {"clnb_as_is, " * 6}three, two, 0)
""" + "".join(
    f"#define {name}(...) clnb_by_count({forms}, __VA_ARGS__)({name}, __VA_ARGS__)\n"
    for verb, forms in [("read", "clnb_read, clnb_as_is"), ("write", "clnb_as_is, clnb_write")]
    for name in (f"{verb}_imagef", f"{verb}_imagei", f"{verb}_imageui")
)


def is_signal(message: Message) -> bool:
    return message.kind == "invalid" and message.address >> 48 == _SIGNAL


def explain(evidence: Evidence, message: Message) -> tuple[str, str, str]:
    """The image's name, what the work-item did, and the cure."""
    verb = f"{message.facts['verb']}s"
    images = {
        variable.name: pixels
        for call in evidence.flow.instructions
        if call.site[:2] == message.site[:2] and call.builtin.startswith(f"{verb[:-1]}_image")
        for variable in evidence.touched(call.site)
        if variable.parameter is not None
        if (pixels := evidence.log.layout[variable.parameter].get("pixels"))
    }
    name = " or ".join(images) or "an image"
    sizes = list(dict.fromkeys(" × ".join(map(str, pixels)) for pixels in images.values()))
    axes = max(map(len, images.values()), default=2)
    at = tuple(((message.address >> 16 * axis) + 0x8000) % 0x10000 - 0x8000 for axis in range(axes))
    pixel = f"pixel {at}" if max(map(abs, at)) < 0x7FFF else "a pixel far outside the edges"
    what = f"{verb} {pixel} of {name}" + (f", which is {' or '.join(sizes)}" if sizes else "")
    cure = "Compare the coordinates with get_image_width and get_image_height first"
    return name, what, cure + ("." if verb == "writes" else ", or read with a sampler that clamps.")
