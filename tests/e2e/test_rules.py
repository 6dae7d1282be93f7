"""Rules, known labels and modes, from the command line and through the API."""

import json
import random

import pytest

from tests.support import rpc, servers

THINGS = ["cat", "rocket", "coffee", "person", "beach", "pizza", "guitar", "bridge"]


@pytest.fixture
def rules(tmp_path):
    def write(text):
        (tmp_path / "mine.yaml").write_text(text)
        return tmp_path / "mine.yaml"

    return write


def by_name(record):
    return {label["name"]: label for label in record["labels"]}


def test_added_rules_act_alike_here_and_on_a_server(annotate, photos, rules):
    plain = [photos["chelsea"], "--only", "cat,rocket"]
    args = [*plain, "--rules", rules("implies: [{if: Cats, then: rocket}]")]
    [record] = annotate(*args)
    assert annotate(*args, at=None) == [record]
    before = by_name(annotate(*plain)[0])["rocket"]
    after = by_name(record)["rocket"]
    assert (before["accepted"], after["accepted"]) == (False, True)
    assert (after["change"]["effect"], after["change"]["rule"]) == ("added", "cat implies rocket")
    ignored = by_name(annotate(*args, "--reasoning", "none")[0])["rocket"]
    assert (ignored["accepted"], ignored["score"]) == (False, after["change"]["score_before"])


def test_the_table_shows_what_a_rule_did(tagbank, server, photos, rules):
    file = rules("implies: [{if: cat, then: rocket}]")
    args = ["annotate", photos["chelsea"], "--server", server.address, "--rules", file]
    table = tagbank(*args).stdout
    assert " +rocket " in table
    assert " cat " in table
    assert "before the rule: cat implies rocket" in tagbank(*args, "--explain").stdout


def test_the_rest_is_inferred_from_known_labels(annotate, photos):
    labels = by_name(annotate(photos["chelsea"], "--all", "--absent", "animal")[0])
    assert (labels["cat"]["score"], labels["cat"]["change"]["effect"]) == (0, "removed")
    assert "animal" in labels["cat"]["change"]["rule"]
    labels = by_name(annotate(photos["rocket"], "--present", "dogs,indoor")[0])
    assert (labels["animal"]["score"], labels["animal"]["change"]["effect"]) == (1, "added")
    assert "outdoor" not in labels


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("\nimplies: [{if: dgo, then: cat}]", [], 'mine.yaml: line 2: unknown label "dgo"'),
        ("implies: [{if: animal, then: cat}]", [], "mine.yaml: line 1: the rules form a cycle"),
        ("exclusive: [[cat, animal]]", [], 'mine.yaml: line 1: "cat" could never be true'),
        ("exclusive: [[cat, red vase]]", ["--only", "red vase"], "cannot name a typed label"),
        ("\0", [], "mine.yaml is not UTF-8"),
        ("", ["--present", "indoor,outdoor"], "indoor excludes outdoor"),
        ("", ["--present", "cat", "--absent", "cat"], "both --present and --absent"),
        ("", ["--absent", "qqqq"], 'unknown label "qqqq"'),
    ],
)
def test_a_mistake_ends_the_run_with_one_message(
    tagbank, server, photos, rules, text, flags, message
):
    where = ["--server", server.address, "--rules", rules(text)]
    result = tagbank("annotate", *photos.values(), *where, *flags)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("seed", range(4))
def test_a_cut_list_shows_no_contradiction(annotate, photos, rules, seed):
    chance = random.Random(seed)
    # The photo's own label implies others, which then tie with it. Those of the group imply nothing
    # and are no conclusions, so every label stays possible.
    order = ["cat", *chance.sample(THINGS[1:], len(THINGS) - 1)]
    chain, group = order[:-2], order[-2:]
    edges = [(a, chance.choice(chain[i + 1 :])) for i, a in enumerate(chain[:-1])]
    text = json.dumps({"implies": [{"if": a, "then": b} for a, b in edges], "exclusive": [group]})
    args = [photos["chelsea"], "--rules", rules(text)]
    whole = by_name(annotate(*args)[0])
    assert "cat" in whole
    for most in [*chance.sample(range(1, len(whole)), 2), len(whole) + 1]:
        names = list(by_name(annotate(*args, "--max-labels", most)[0]))
        assert len(names) == min(most, len(whole))
        assert set(names) <= set(whole)
        assert not set(group) <= set(names)
        for premise, conclusion in [*edges, ("cat", "animal")]:
            assert premise not in names or conclusion in names[: names.index(premise)]


def test_the_reasoner_works_alone_in_an_empty_home(home):
    request = rpc.messages("reasoner").ReasonRequest(
        labels=["spam", "ham", "mail"],
        scores=[0.7, 0.9, 0.2],
        rules="exclusive: [[spam, ham]]\nimplies: [{if: spam, then: mail}]",
        known={"ham": False},
    )
    with (
        servers.serve("--role", "reasoner", env=home.env) as running,
        rpc.connect(running.address) as channel,
    ):
        answer = rpc.services("reasoner").ReasonerStub(channel).Reason(request)
    assert list(answer.accepted) == [True, False, True]
    assert answer.changes[2].rule == "spam implies mail"
    assert home.requests == []
