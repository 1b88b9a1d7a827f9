"""Sending only what changed leaves the browser with the page that sending everything would."""

import copy
import random

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_cache import populate_hash_if_needed

from attention_core.ui.internals.changes import PATIENCE_S, PICTURES_FIRST_S, Changes

WHOLE, FRAGMENT = ForwardMsg.FINISHED_SUCCESSFULLY, ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY
CUT_SHORT = ForwardMsg.FINISHED_EARLY_FOR_RERUN


def deltas(node, path=(0, 0)):
    """A node is a component's name, or a kind of container and a list of nodes."""
    message = ForwardMsg()
    message.metadata.delta_path[:] = path
    if isinstance(node, str):
        message.delta.new_element.bidi_component.component_name = node
    else:
        getattr(message.delta.add_block, node[0]).SetInParent()
    populate_hash_if_needed(message)
    yield message
    for index, child in enumerate([] if isinstance(node, str) else node[1]):
        yield from deltas(child, (*path, index))


def run(name, page, ending=FRAGMENT, sent=None):
    start, end = ForwardMsg(), ForwardMsg(script_finished=ending)
    start.new_session.SetInParent()
    for message in (start, end):
        message.metadata.run.script_run_id = name
        message.metadata.run.fragment_ids[:] = [] if ending == WHOLE else ["body"]
    return [start, *list(deltas(page))[:sent], end]


class Browser:
    """Streamlit's front end: it stamps what it is sent, and at a run's end removes what has an older stamp."""

    def __init__(self):
        self.run, self.page = None, {}

    def take(self, messages):
        for message in messages:
            if message.HasField("new_session"):
                self.run = message.metadata.run.script_run_id
            elif message.HasField("delta"):
                path, kind = tuple(message.metadata.delta_path), message.delta.add_block.WhichOneof("type")
                assert len(path) == 2 or self.page[path[:-1]][0], "its container is missing"
                assert not path[-1] or (*path[:-1], path[-1] - 1) in self.page, "it leaves a gap"
                if path in self.page and self.page[path][0] != kind:
                    self.page = {at: each for at, each in self.page.items() if at[: len(path)] != path}
                self.page[path] = kind, message.delta.new_element.bidi_component.component_name, self.run
            elif message.script_finished != CUT_SHORT:
                stamp = message.metadata.run.script_run_id
                self.page = {at: each for at, each in self.page.items() if each[2] == stamp}
        return {at: each[:2] for at, each in self.page.items()}


def edited(node, chance):
    if isinstance(node, str):
        return chance.choices([node, chance.choice(["a", "b", "a_view", "b_view"]), ("vertical", [node])], [16, 3, 1])[
            0
        ]
    kind, children = node[0], [edited(child, chance) for child in node[1]]
    longer, shorter, other = [*children, "new"], children[:-1], "popover" if kind == "vertical" else "vertical"
    return chance.choices([(kind, children), (kind, longer), (kind, shorter), (other, children)], [12, 3, 1, 1])[0]


@pytest.mark.parametrize("seed", range(20))
def test_any_runs_leave_the_same_page(seed):
    chance, changes, page, now = random.Random(seed), Changes(lambda _: None), ("vertical", ["a", "b"]), 0
    told_all, told_changes, spared = Browser(), Browser(), 0
    for number in range(30):
        page, ending = edited(page, chance), chance.choices([FRAGMENT, WHOLE, CUT_SHORT], [8, 1, 1])[0]
        messages = run(str(number), page, ending, chance.randrange(4) if ending == CUT_SHORT else None)
        wanted = told_all.take(copy.deepcopy(messages))
        for message in messages:
            now += chance.choices([0, PICTURES_FIRST_S, PATIENCE_S], [40, 4, 1])[0]
            found = told_changes.take(sent := changes.among([message], now))
            spared += 1 - len(sent)
        assert found == wanted
    assert spared > 0


def test_an_unchanged_element_stays_behind_and_a_slow_run_is_not_held():
    def names(messages):
        return [each.delta.new_element.bidi_component.component_name for each in messages]

    alarms = []
    changes = Changes(alarms.append)
    changes.among(run("first", ("vertical", ["a", "b", "c"]), WHOLE), 0)
    assert names(changes.among(run("second", ("vertical", ["a", "B", "c"])), 0)) == ["", "B", ""]
    *slow, _ = run("third", ("vertical", ["A", "a_view", "c"]))
    assert changes.among(slow, 0) == [] and alarms == [PICTURES_FIRST_S, PATIENCE_S] * 2
    assert names(changes.among([], PICTURES_FIRST_S)) == ["a_view"]
    assert changes.among([], PATIENCE_S) == slow
