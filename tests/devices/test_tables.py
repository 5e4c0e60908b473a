"""Kernel, device and image-format tables, against PyOpenCL's own queries."""

import copy
import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas
import pytest

import clnb
from clnb._launch.kernel_info import KernelInfo

SOURCE = """
kernel __attribute__((reqd_work_group_size(8, 2, 1)))
void tiled(global float *out, constant int *table, local float *scratch, int n) {
    local float tile[TILE];
    tile[get_local_id(0)] = table[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[n];
}
kernel void plain(read_only image2d_t photo, sampler_t edge, global const float *a) {}
"""
# Run apart, so that no driver is loaded into the process of the tests.
ASK_PYOPENCL = """
import copy
import json, sys, warnings, clnb, pyopencl as cl
warnings.simplefilter("ignore")
def answers(group, ask, prefix=""):
    for name in filter(str.isupper, dir(group)):
        try:
            yield prefix + name.lower(), ask(getattr(group, name))
        except cl.Error:
            pass
found = {}
for ours in clnb.devices(where=lambda device: device.platform != "clnb"):
    device = ours.to_pyopencl()
    context = cl.Context([device])
    kernel = cl.Program(context, sys.argv[1]).build("-DTILE=48").tiled
    group = cl.kernel_work_group_info
    found[ours.name] = {
        "device": dict(answers(cl.device_info, device.get_info))
        | dict(answers(cl.platform_info, device.platform.get_info, "platform_")),
        "kernel": dict(answers(group, lambda query: kernel.get_work_group_info(query, device))),
        "formats": [
            [(int(f.channel_order), int(f.channel_data_type))
             for f in cl.get_supported_image_formats(context, cl.mem_flags.READ_ONLY, kind)]
            for kind in (cl.mem_object_type.IMAGE2D, cl.mem_object_type.IMAGE3D)
        ],
    }
print(json.dumps(found, default=lambda value: None))
"""
DRIVEN = clnb.devices(where=lambda device: device.platform != "clnb")
every_device = pytest.mark.parametrize("device", DRIVEN, ids=lambda device: device.type)


@pytest.fixture(scope="module")
def pyopencl_says():
    command = [sys.executable, "-c", ASK_PYOPENCL, SOURCE]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.fixture(scope="module")
def program():
    return clnb.build(SOURCE, defines={"TILE": 48})


@pytest.fixture
def cpu():
    before = clnb.current_device()
    yield clnb.devices(type="cpu")[0]
    clnb.use(before)


def html(result):
    return result._repr_mimebundle_()["text/html"]


@every_device
def test_a_device_table_has_every_answer(device, pyopencl_says):
    import pyopencl as cl

    info, theirs = device.info(), pyopencl_says[device.name]["device"]
    assert theirs.keys() - info.keys() <= {"platform", "parent_device", "reference_count"}
    # PoCL works these out from the clock speed and free memory of the moment.
    moving = {"max_clock_frequency", "global_mem_size"}
    numbers = {name for name, value in info.items() if type(value) is int} - moving
    assert len(numbers) > 50
    assert {name: info[name] for name in numbers} == {name: theirs[name] for name in numbers}
    assert info["extensions"] == theirs["extensions"].split()
    assert info["platform_version"] == theirs["platform_version"].strip()
    for name, group in [
        ("single_fp_config", cl.device_fp_config),
        ("queue_properties", cl.command_queue_properties),
    ]:
        assert sum(getattr(group, word.upper()) for word in info[name]) == theirs[name]
    assert info["local_mem_type"] == {1: "local", 2: "global"}[theirs["local_mem_type"]]
    for form in repr(info), html(info):
        assert all(name in form for name in info)
    assert not any(word.startswith("bit ") for word in info.get("device_enqueue_capabilities", []))


def test_properties_have_units_and_stand_side_by_side(cpu):
    simulator = clnb.devices(type="simulator")[0]
    info = simulator.info(cpu)
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in repr(info).splitlines() if line}
    assert rows["local_mem_size"].startswith("48 KiB")
    assert rows["max_work_item_sizes"].startswith("1024 × 1024 × 1024 work-items")
    assert rows["image_support"] == "yes yes"
    assert rows["mem_base_addr_align"] == "1024 bits 1024 bits"
    assert rows["vendor_id"].startswith("no answer")
    frame = pandas.DataFrame(info.to_dict())
    assert list(frame.columns) == [simulator.name, cpu.name]
    assert frame.loc["local_mem_size", cpu.name] == cpu.info()["local_mem_size"]
    assert len(cpu.info(cpu).to_dict()) == 2
    with pytest.raises(KeyError, match="Did you mean local_mem_size"):
        info["local_memory_size"]


@every_device
def test_image_formats_are_the_drivers(device, pyopencl_says):
    from clnb._base.image_codes import ORDERS, TYPES

    for volume, theirs in zip([False, True], pyopencl_says[device.name]["formats"], strict=True):
        ours = device.image_formats(volume=volume, access="read_only")
        assert {(ORDERS[f.order], TYPES[f.type]) for f in ours} == set(map(tuple, theirs))
    found = device.image_formats(order="rgba", dtype=np.uint8)
    assert pandas.DataFrame(found.to_dict())[["type", "functions"]].values.tolist() == [
        ["UNORM_INT8", "read_imagef, write_imagef"],
        ["UNSIGNED_INT8", "read_imageui, write_imageui"],
    ]
    assert "UNORM_INT8" in html(found)
    assert repr(device.image_formats(dtype=float)) == "No image format matches."
    for bad in {"order": "RBGA"}, {"access": "read"}, {"dtype": "colour"}:
        with pytest.raises(clnb.ArgumentError, match=next(iter(bad.values()))):
            device.image_formats(**bad)


@every_device
def test_a_kernel_table_has_the_drivers_figures(device, program, pyopencl_says):
    info, theirs = program["tiled"].info(devices=[device]), pyopencl_says[device.name]["kernel"]
    assert info.max_work_group_size == theirs["work_group_size"]
    assert info.preferred_multiple == theirs["preferred_work_group_size_multiple"]
    assert info.private_mem_size == theirs["private_mem_size"]
    assert info.required_size == tuple(theirs["compile_work_group_size"]) == (8, 2, 1)
    assert info.local_mem_size == theirs["local_mem_size"]
    assert [p.name for p in info.parameters] == ["out", "table", "scratch", "n"]
    assert (info.registers is None) == ("NVIDIA" not in device.platform)
    local = f"{info.local_mem_size} bytes of" if info.local_mem_size else "none counted"
    for form in repr(info), html(info):
        assert local in form and "(8, 2, 1)" in form and "clnb.local" in form


def test_kernels_and_devices_side_by_side(program):
    tiled = program["tiled"]
    info = tiled.info(tiled.define(TILE=96), program["plain"], devices="simulator")
    frame = pandas.DataFrame(info.to_dict())
    assert frame.loc["local_mem_size"].to_dict() == {"tiled (1)": 192, "tiled (2)": 384, "plain": 0}
    assert frame.loc["required_size", "plain"] is None
    assert repr(info).count("Parameters of") == 2
    assert "An image that the kernel reads" in html(info)
    titles = list(tiled.info(devices=clnb.devices()).to_dict())
    assert titles == [f"tiled on {device.name}" for device in clnb.devices()]


def changed(original, **attributes):
    """A copy with other attributes, cached properties included."""
    twin = copy.copy(original)
    vars(twin).update(attributes)
    return twin


def test_local_memory_that_the_driver_does_not_count_is_not_shown_as_none(program):
    columns = program["tiled"].info(program["plain"], devices="cpu").columns.values()
    info = KernelInfo([changed(c, local_bytes=0, declares_local=c.declares_local) for c in columns])
    assert re.search(r"Local memory +none counted by the driver .* 0 bytes of", repr(info))


def test_registers_and_spills_come_from_nvidias_log(program):
    log = """
ptxas info    : Compiling entry function 'plain' for 'sm_90'
ptxas info    : Function properties for plain
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 8 registers, used 0 barriers
ptxas info    : Compiling entry function 'tiled' for 'sm_90'
ptxas info    : Function properties for tiled
ptxas         .     48 bytes stack frame, 44 bytes spill stores, 60 bytes spill loads
ptxas info    : Used 255 registers, used 1 barriers, 192 bytes smem
"""
    columns = program["tiled"].info(program["plain"]).columns.values()
    info = KernelInfo([changed(c, build=changed(c.build, log=log), local_bytes=1) for c in columns])
    assert (info.registers, info.spill_stores, info.spill_loads) == (255, 44, 60)
    assert info.to_dict()["plain"].items() >= {"registers": 8, "local_mem_size": 0}.items()
    assert "44 bytes stored, 60 loaded" in html(info)


def test_a_name_from_the_driver_stays_text(cpu):
    assert "&lt;b&gt;chip" in html(replace(cpu, name="<b>chip"))


@pytest.mark.parametrize("request_", [{"equally": 1}, {"counts": [1]}])
def test_a_sub_device_runs_kernels(cpu, request_):
    parts = cpu.partition(**request_)
    assert len(parts) == (cpu.info()["max_compute_units"] if "equally" in request_ else 1)
    count = clnb.build("kernel void count(global int *n) { atomic_inc(n); }")["count"]
    total = clnb.zeros(1, np.int32)
    for device in cpu, parts[-1]:
        clnb.use(device)
        count(total, global_size=100)
    assert total.get() == 200 and total.device == parts[-1] != cpu
    assert parts[-1].info()["max_compute_units"] == 1


def test_partitions_that_cannot_be(cpu):
    simulator, *oclgrind = clnb.devices(type="simulator")
    for device, request, message in [
        (cpu, {}, "exactly one"),
        (cpu, {"equally": 1, "counts": [1]}, "exactly one"),
        (cpu, {"equally": 0}, "cannot give"),
        (cpu, {"equally": 1.5}, "whole number"),
        (cpu, {"counts": 2}, "whole number"),
        (cpu, {"counts": [1, 9999]}, r"compute units.*\[1, 9999\]"),
        (cpu, {"affinity": "numa"}, "equally or by counts"),
        *[(whole, {"equally": 1}, "cannot be divided") for whole in oclgrind],
        (simulator, {"equally": 1}, "needs a real OpenCL driver"),
    ]:
        with pytest.raises(clnb.DeviceError, match=message):
            device.partition(**request)
