import itertools
import threading
import time

import pytest

from manikin.runtime.atomic import (
    atomic_file,
    atomic_folder,
    check_output_file,
    check_output_folder,
)
from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.extras import require
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import listening, report, track
from manikin.runtime.randomness import stream
from manikin.runtime.wording import counted


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_new_run_removes_the_old_release_and_keeps_the_users_files(tmp_path):
    (tmp_path / "release").mkdir()
    (tmp_path / "notes.txt").touch()
    with atomic_folder(tmp_path) as scratch:
        (scratch / "withheld").mkdir()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "withheld"]


def test_an_input_is_never_replaced_even_by_force_or_through_a_link(tmp_path):
    source = tmp_path / "release" / "real.csv"
    source.parent.mkdir()
    source.touch()
    (tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(ManikinError, match="replace an input"):
        check_output_file(tmp_path / "link.csv", force=True, inputs=[source])
    with pytest.raises(ManikinError, match="replace an input"):
        check_output_folder(tmp_path, force=True, inputs=[source])


def test_results_keep_their_order_and_maps_nest():
    def slow(number):
        time.sleep(0.003 * (number % 3))
        return sum(parallel_map(abs, range(number)))

    assert list(parallel_map(slow, range(12))) == [sum(range(n)) for n in range(12)]


def test_endless_items_are_taken_only_a_few_ahead():
    items = itertools.count()
    results = parallel_map(abs, items, ahead=2)
    assert [next(results), next(results)] == [0, 1]
    results.close()
    assert next(items) == 4


def test_a_listener_hears_progress_and_can_cancel():
    heard = []

    def listener(*news):
        heard.append(news)
        if news[1] == 2:
            raise InterruptedError

    with listening(listener), pytest.raises(InterruptedError):
        list(track("abc", "Spelling", 3))
    assert heard == [("Spelling", done, 3) for done in (0, 1, 2)]


def test_streams_depend_on_seed_step_and_chunk_alone():
    keys = [(1, "a", 0), (1, "a", 0), (2, "a", 0), (1, "b", 0), (1, "a", 1)]
    draws = [stream(*key).random() for key in keys]
    assert draws[0] == draws[1] and len(set(draws)) == 4


def test_a_missing_extra_names_the_command_that_installs_it():
    with pytest.raises(ManikinError, match=r'pip install "\.\[neural\]"'):
        require("no_such_package", extra="neural", needed_for="The method vae")


def test_a_misspelt_name_gets_a_suggestion():
    assert "Did you mean 'Weight'?" in str(unknown("column", "wieght", ["Age", "Weight"]))


def test_work_that_nobody_waits_for_ends_at_its_next_report():
    started, finished = threading.Event(), []

    def work(steps):
        for step in range(steps):
            started.set()
            report("Training", step, steps)
            time.sleep(0.01)
        finished.append(steps)

    results = parallel_map(work, [0, 10_000])
    next(results)
    started.wait()
    results.close()
    assert finished == [0]


def test_only_one_of_a_thing_is_singular():
    assert [counted(n, "row") for n in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]
    assert counted(2, "diagnosis", "diagnoses") == "2 diagnoses"
