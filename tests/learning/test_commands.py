import json

import pytest

import fastbn as bn


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "pets.csv"
    path.write_text("Pet,Sound,Day\n" + "cat,miaow,Mon\ndog,woof,Mon\ncat,miaow,\ndog,woof,\n" * 10)
    return path


def test_learn_prints_one_json_object(cli, table):
    status, output, _ = cli("learn", table, "--json")
    answer, score = json.loads(output), bn.learn(table).score
    expected = {
        "variables": ["Pet", "Sound", "Day"],
        "rows": 40,
        "edges": [["Pet", "Sound"]],
        "score_name": "ebic",
        "score": score,
        "parameters": 4,
        "optimal": True,
        "proved_max_parents": None,
        "upper_bound": score,
        "method": "exact",
    }
    assert (status, {key: answer[key] for key in expected}) == (0, expected)
    assert answer["states"]["Pet"] == ["cat", "dog"]
    assert answer["seconds"] > 0
    assert any("Day" in note for note in answer["notes"])


def test_learn_leads_with_the_answer_and_marks_undecided_edges(cli, table):
    status, output, errors = cli("learn", table)
    lines = output.splitlines()
    assert (status, lines[0], lines[2:4]) == (
        0,
        "pets.csv: 40 rows, 3 variables",
        ["  Pet -- Sound", "No edges: Day"],
    )
    assert lines[1].startswith("EBIC -63.93, proved optimal; 1 edge, 4 parameters; ")
    assert errors.startswith("Note: ")
    assert "not proved optimal" in cli("learn", table, "--method", "search")[1]


@pytest.mark.parametrize(
    "flags",
    [("--forbid", "Pet", "Sound"), ("--require", "Sound", "Pet"), ("--tier", "Day, Sound", "--tier", "Pet")],
)
def test_constraints_decide_a_direction(cli, table, flags):
    output = cli("learn", table, *flags)[1]
    assert "  Sound -> Pet\n" in output
    assert "--" not in output


def test_score_takes_a_saved_network_or_a_model_string(cli, table, tmp_path):
    flags = ("--score", "bdeu", "--ess", 5, "--json")
    learned = json.loads(cli("learn", table, "-o", tmp_path / "pets.bif", *flags)[1])
    for network in (tmp_path / "pets.bif", "[Pet][Sound|Pet][Day]"):
        status, output, _ = cli("score", table, network, *flags)
        shares = bn.score("[Pet][Sound|Pet][Day]", bn.read_data(table), score="bdeu", ess=5, by_node=True)
        assert (status, json.loads(output)) == (0, {"score": learned["score"], "by_node": shares})
    assert cli("score", table, "[Pet]")[1].startswith("EBIC -29.570327\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("learn", "--forbid", "Pett", "Day"), 'Did you mean "Pet"?'),
        (("learn", "--require", "Pet", "Day", "--require", "Day", "Pet"), "cycle"),
        (("learn", "--max-parents", "-1"), "parents"),
        (("learn", "--time-limit", "0"), "limit"),
        (("learn", "--memory-limit", "plenty"), "2GB"),
        (("learn", "--score", "bci"), "bic"),
        (("learn", "-o", "network.docx"), ".bif"),
        (("learn", "-o", "no/such/folder/network.json"), "folder"),
        (("score", "[Pet][Sund|Pet]"), 'Did you mean "Sound"?'),
        (("score", "[Pet][Sound|"), "damaged"),
        (("score", "absent.json"), "absent.json"),
    ],
)
def test_a_users_error_is_one_message_and_status_2(cli, table, arguments, message):
    status, output, errors = cli(arguments[0], table, *arguments[1:])
    assert (status, output, errors.count("Error: ")) == (2, "", 1)
    assert message in errors
