"""A student's source reads nothing outside the student's folder."""

import pytest
from submissions import cl, kernel, marked_here, write
from systems import unix_only

import clnb
from clnb._base import confinement
from clnb._building.sealing import sealed
from clnb._clang.compiler import CompileError, run_clang

DEVICES = ["simulator", *["cpu"] * bool(clnb.devices("cpu"))]
OUTSIDE = {
    "absolute": ("", '#include "{top}/outside.h"'),
    "dots": ("", '#include "../outside.h"'),
    "backslashes": ("", r'#include "sub\..\..\outside.h"'),
    "a folder whose name starts the same": ("", '#include "../ann2/outside.h"'),
    "the teacher's current folder": ("", '#include "outside.h"'),
    "a macro": ("", '#define H "../outside.h"\n#include H'),
    "a macro on the line": ("""-D 'H="../outside.h"'""", "#include H"),
    "a header": ("", '#include "sub/leads_out.h"'),
    "-I": ("-I ..", "#include <outside.h>"),
    "-I for the compiler": ("""-o '-I "{top}"'""", "#include <outside.h>"),
    "another option": ("-o -include../outside.h", ""),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clnb.current_device()
    for name in DEVICES:  # their workers outlive the test, so they must start before the change
        clnb.build(kernel(), device=name)
    monkeypatch.setenv(confinement.VARIABLE, "1")
    for name in "outside.h", "ann2/outside.h":
        write(tmp_path / name, "#define K 2\n#warning private words\n")
    write(tmp_path / "ann/sub/inside.h", '#include "../two.h"\n')
    write(tmp_path / "ann/two.h", "#define K 2\n")
    write(tmp_path / "ann/sub/leads_out.h", '#include "../../outside.h"\n')
    return tmp_path / "ann"


def assert_refused(result):
    assert (result.score, result.stage) == (0, "build"), result.feedback
    assert "private words" not in result.feedback


@pytest.mark.parametrize("device", DEVICES)
def test_the_students_own_headers_are_read(folder, device):
    above = '// #include "old.h"\n#define H <inside.h>\n#include H\n#include <pyopencl-complex.h>'
    result = marked_here(folder, cl("K * a[i]", "-I sub -o -Werror", above), device=device)
    assert result.score == 1, result.feedback


@pytest.mark.parametrize("case", OUTSIDE)
def test_no_header_outside_is_read(folder, case):
    line, above = (text.format(top=folder.parent.as_posix()) for text in OUTSIDE[case])
    result = marked_here(folder, cl("K * a[i]", line, above))
    assert_refused(result)
    assert "Marking" in result.feedback


def test_no_source_outside_is_read(folder):
    write(folder.parent / "solution.cl", kernel())
    assert_refused(marked_here(folder, "%cl ../solution.cl"))


@unix_only("symbolic links for every user")
def test_no_link_leads_outside(folder):
    (folder / "link.h").symlink_to(folder.parent / "outside.h")
    (folder / "up").symlink_to(folder.parent)
    for name in "link.h", "up/outside.h":
        assert_refused(marked_here(folder, cl("K * a[i]", above=f'#include "{name}"')))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "above",
    [
        "#if __has_include({file})\n#define K 2\n#endif",
        "#define HAS(x) __has_##x\n#if HAS(include)({file})\n#define K 2\n#endif",
        "constant char bytes[] = {{\n#embed {file}\n}};\n#define K 2",
        "#if 0\n' /*\n#endif\n#include {file}\n// */",  # to a compiler, no comment starts here
    ],
)
def test_the_compiler_opens_no_file_by_itself(folder, device, above):
    above = above.format(file=f'"{folder.parent.as_posix()}/outside.h"')
    assert_refused(marked_here(folder, cl("K * a[i]", above=above), device=device))


@pytest.mark.parametrize("directive", ["#include", "#embed", "#pragma GCC dependency"])
def test_clang_sees_no_file_but_its_prelude(folder, monkeypatch, directive):
    source = f'{directive} "{folder.as_posix()}/two.h"\n'
    with pytest.raises(CompileError, match="not found"):
        run_clang(source, ["-E"])
    monkeypatch.delenv(confinement.VARIABLE)
    assert run_clang(source, ["-E"]).text


def test_sealing_spoils_directives_and_leaves_code():
    code = "int include = 1, embed = 2; /* a */ int important;\n#define import 3\n"
    assert sealed(code) == code
    assert sealed("%\\\n: /**/ inc\\\nlude <a>") == "%\\\n: /**/ INC\\\nLUDE <a>"
