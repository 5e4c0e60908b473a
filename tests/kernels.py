import clnb

ADD = """kernel void add(global const float *a, global const float *b, global float *out) {
    int i = get_global_id(0);
    out[i] = a[i] + b[i];
}"""


def kernel(parameters, body, before="", **options):
    """A kernel named k, in which i is the global id."""
    source = f"{before}\nkernel void k({parameters}) {{ int i = get_global_id(0); {body} }}"
    return clnb.build(source, **options)["k"]


def has_doubles(device):
    return "cl_khr_fp64" in device.extensions


def add():
    return clnb.build(ADD)["add"]
