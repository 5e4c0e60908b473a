"""The exercises of the course. Display one to read its task, and `.grade(kernel)` an answer."""

from collections.abc import Mapping
from types import MappingProxyType

from .._base.errors import brief_traceback
from .._base.words import did_you_mean
from .._grading.exercise import Exercise, call_it
from ._animation import escape_time, life_step, ripple
from ._atomics import count_above, keep_positive, roll_call, team_records
from ._coalescing import keep_in_step, make_it_coalesce, no_bank_conflicts, tiled_transpose
from ._device_memory import crop, look_up, reverse_in_place
from ._devices import any_power, heed_the_warning, mend_the_build
from ._first_kernel import count_up, crossfade, double_it, to_fahrenheit
from ._images import box_blur, enlarge, to_grey, x_ray
from ._local_memory import nobody_leaves, pass_it_on, place_in_heat, smooth_five
from ._matmul import matmul_blocked, matmul_naive, matmul_overtaken, matmul_tiled
from ._project import gravity, gravity_tiled, heat_step
from ._reduction import cheapest, group_sums, running_total, warmest
from ._timing import any_launch, four_at_a_time, touch_it_once
from ._types import age_sparks, bounce, brighten, root_gap
from ._under_the_hood import cuda_leaky, cuda_matches, cuda_pool
from ._work_groups import above_the_leader, guard_the_end, times_table, upside_down

by_lesson: Mapping[str, tuple[Exercise, ...]] = MappingProxyType(
    {
        "01-first-kernel": (double_it, crossfade, count_up, to_fahrenheit),
        "02-devices": (mend_the_build, heed_the_warning, any_power),
        "03-work-groups": (guard_the_end, above_the_leader, times_table, upside_down),
        "04-types": (brighten, bounce, age_sparks, root_gap),
        "05-device-memory": (reverse_in_place, crop, look_up),
        "06-images": (to_grey, box_blur, enlarge, x_ray),
        "07-animation": (ripple, escape_time, life_step),
        "08-local-memory": (pass_it_on, nobody_leaves, smooth_five, place_in_heat),
        "09-atomics": (count_above, roll_call, keep_positive, team_records),
        "10-reduction": (group_sums, warmest, cheapest, running_total),
        "11-coalescing": (make_it_coalesce, tiled_transpose, no_bank_conflicts, keep_in_step),
        "12-timing": (touch_it_once, four_at_a_time, any_launch),
        "13-matmul": (matmul_naive, matmul_tiled, matmul_overtaken, matmul_blocked),
        "14-project": (heat_step, gravity, gravity_tiled),
        "15-under-the-hood": (cuda_leaky, cuda_pool, cuda_matches),
    }
)

_NAMES = [exercise.name for lesson in by_lesson.values() for exercise in lesson]
for _name in _NAMES:
    call_it(globals()[_name], f"exercises.{_name}")


def __getattr__(name: str) -> Exercise:
    cure = did_you_mean(name, _NAMES) or " exercises.by_lesson lists them all."
    error = AttributeError(f"There is no exercise named {name}.{cure}")
    vars(error)["_render_traceback_"] = lambda: brief_traceback(error, str(error))
    raise error
