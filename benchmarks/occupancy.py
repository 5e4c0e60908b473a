"""Occupancy beside CUDA's own calculator. It needs an NVIDIA GPU and CuPy.

It prints the rows of tests/launch/cuda_occupancy.csv.
"""

import itertools
import sys

import cupy

import clnb

# It wants far more registers than any limit below gives it.
HUNGRY = """extern "C" __global__ void hungry(float *x, int n) {
    float kept[200];
    #pragma unroll
    for (int j = 0; j < 200; j++) kept[j] = x[threadIdx.x + j * n];
    for (int t = 0; t < n; t++)
        #pragma unroll
        for (int j = 0; j < 200; j++) kept[j] *= kept[(j + 7) % 200];
    x[threadIdx.x] = kept[0];
}"""


def main():
    kernel = clnb.build("kernel void k(global int *x) { x[0] = 1; }", device="gpu")["k"]
    print("registers,local_bytes,group_size,groups")
    agree = []
    for most in 24, 33, 41, 72, 130, 250:
        theirs = cupy.RawKernel(HUNGRY, "hungry", options=(f"--maxrregcount={most}",))
        registers = theirs.num_regs
        for local, size in itertools.product((0, 6300, 18500, 49152), (32, 96, 200, 640, 1024)):
            groups = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(
                theirs.kernel.ptr, size, local
            )
            ours = kernel.occupancy(size, registers=registers, local_bytes=local)
            agree.append(ours.groups == groups)
            print(f"{registers},{local},{size},{groups}")
    print(f"{sum(agree)} of {len(agree)} agree on {ours.gpu.name}", file=sys.stderr)
    return 0 if all(agree) else 1


if __name__ == "__main__":
    sys.exit(main())
