import math
from xml.etree import ElementTree

import pytest

NESTED = "S -> 'x' S 'y' [0.5] | [0.5]"


@pytest.fixture
def upload(service):
    return lambda text: f"/v1/grammars/{service.call('POST', '/v1/grammars', content=text)['id']}"


def test_a_batch_tells_accepted_rejected_unknown_and_overlong_apart(service, upload):
    words = ["x y", "y x", "x q", "x" * 2001, ["x", "y"], "xy"]
    reply = service.call("POST", upload("S -> 'x' 'y'") + "/parse", json={"words": words, "explain": True})
    accepted, rejected, unknown, overlong, *others = reply["results"]
    assert [accepted] * 2 == others
    assert accepted == {"accepted": True, "tree": "(S (T x) (T y))", "log_probability": 0}
    assert rejected == {"accepted": False, "tree": None, "log_probability": None, "viable_prefix": []}
    assert (unknown["unknown_tokens"], unknown["viable_prefix"]) == (["q"], ["x"])
    assert not overlong["accepted"] and "max_word_tokens is 2,000" in overlong["error"]


def test_recognition_probabilities_and_splitting_can_be_chosen(service, upload):
    path = upload(NESTED) + "/parse"

    def first(**request):
        return service.call("POST", path, json={"words": ["xy"], **request})["results"][0]

    assert first(trees=False) == {"accepted": True, "tree": None, "log_probability": None}
    assert first(trees=False, probabilities=True)["log_probability"] == pytest.approx(math.log(0.25))
    assert first(tokens="whitespace")["unknown_tokens"] == ["xy"]
    assert service.call("POST", path, json={"words": []})["results"] == []


def test_a_batch_that_is_shared_among_threads_keeps_its_order(service, upload):
    words = ["x" * (n % 150) + "y" * (n % 150 + n % 2) for n in range(4000)]
    results = service.call("POST", upload(NESTED) + "/parse", json={"words": words})["results"]
    assert [result["accepted"] for result in results] == [n % 2 == 0 for n in range(4000)]
    assert results[3998]["log_probability"] == pytest.approx(99 * math.log(0.5))


def test_lines_get_their_verdicts_in_columns(service, upload):
    text = "\ufeffxy\r\n\r\n" + "x" * 2001 + "\nx q\nx y"
    assert service.call("POST", upload(NESTED) + "/parse/lines?trees=false", content=text) == {
        "tokens": "auto",
        "accepted": [True, True, False, False, True],
        "tree": None,
        "log_probability": None,
        "remarks": [
            {"index": 2, "error": "the word has 2,001 tokens; the limit max_word_tokens is 2,000"},
            {"index": 3, "unknown_tokens": ["q"]},
        ],
    }


@pytest.mark.parametrize("tokens", ["characters", "whitespace"])
@pytest.mark.parametrize(("text", "count"), [("", 0), ("\n", 1), ("x", 1), ("x\n", 1), ("x\n\n", 2)])
def test_the_last_line_needs_no_line_feed(service, upload, tokens, text, count):
    reply = service.call("POST", upload(NESTED) + f"/parse/lines?tokens={tokens}", content=text)
    assert len(reply["accepted"]) == len(reply["tree"]) == count


@pytest.mark.parametrize("text", [b"xy\n\xff", b"xy\n\0"])
def test_lines_that_are_not_text_are_refused(service, upload, text):
    reply = service.http.post(upload(NESTED) + "/parse/lines", content=text)
    assert (reply.status_code, reply.json()["line"]) == (422, 2)
    assert "`encoding`" not in reply.text


def test_a_very_deep_tree(service, upload):
    reply = service.call("POST", upload("S -> 'x' S | 'x'") + "/parse", json={"words": ["x" * 1500]})
    assert reply["results"][0]["tree"].count("(S ") == 1500


def test_one_word_in_detail(service, upload):
    path = upload("S -> S S | 'x'") + "/inspect"
    assert (
        service.call("POST", path, json={"word": "x" * 30, "count": True})["derivations"]
        == "1002242216651368"
    )
    three = service.call("POST", path, json={"word": "xxx", "k": 5, "table": True})
    assert len({tree["tree"] for tree in three["trees"]}) == 2
    assert three["table"] == [[["S"]] * 3, [["S"]] * 2, [["S"]]]
    rejected = service.call("POST", path, json={"word": "xxq", "count": True})
    assert (rejected["accepted"], rejected["trees"], rejected["derivations"]) == (False, [], "0")
    assert (rejected["unknown_tokens"], rejected["viable_prefix"]) == (["q"], ["x", "x"])

    path = upload("S -> A [0.5] | 'x' [0.5]\nA -> S [1.0]") + "/inspect"
    cyclic = service.call("POST", path, json={"word": "x", "count": True})
    assert cyclic["derivations"] == "infinite"
    assert cyclic["log_probability"] == pytest.approx(0, abs=1e-6)
    assert cyclic["trees"] == [{"tree": "(S x)", "log_probability": pytest.approx(math.log(0.5))}]


def test_a_drawing_holds_tokens_as_text(service, upload, refused):
    path = upload("S -> '<script>' 'b'") + "/draw"
    reply = service.http.post(path, json={"word": "<script> b"})
    assert reply.headers["content-type"] == "image/svg+xml"
    assert "<script>" in ElementTree.fromstring(reply.text).itertext()
    assert refused(service.http.post(path, json={"word": "b"}), 422)["field"] == "word"


@pytest.mark.parametrize("query", ["format=json", "format=nltk", "cnf=true", "format=nltk&cnf=true"])
def test_a_download_can_be_uploaded_again(service, upload, query):
    again = upload(service.http.get(f"{upload(NESTED)}?{query}").content)
    reply = service.call("POST", f"{again}/generate", json={"mode": "all", "max_length": 6, "count": 3})
    assert (list(map("".join, reply["words"])), reply["truncated"]) == (["", "xy", "xxyy"], True)


def test_each_export_is_named_and_one_that_would_change_the_language_is_refused(service, upload, refused):
    for format, sign in {"bnf": "x", "lark": "start", "gbnf": "root ::=", "fuzzingbook": "<start>"}.items():
        reply = service.http.get(upload(NESTED), params={"format": format})
        assert sign in reply.text and f".{format}" in reply.headers["content-disposition"]
    quotes = upload('{"start": "S", "rules": [{"head": "S", "body": [{"terminal": "5\'6\\""}]}]}')
    assert "5" in refused(service.http.get(quotes, params={"format": "nltk"}), 422)["detail"]


def test_an_empty_language_is_pointed_out(service, upload):
    assert service.call("GET", upload("S -> 'x' S") + "/summary")["notes"] == ["S derives no word."]


def test_random_words_follow_the_seed_and_the_range(service, upload):
    path, request = upload(NESTED) + "/generate", {"count": 30, "min_length": 3, "max_length": 7}
    one, same, other = (service.call("POST", path, json=request | {"seed": s})["words"] for s in (1, 1, 2))
    assert one == same != other
    assert set(map("".join, one)) == {"xxyy", "xxxyyy"}


def test_evaluation_inline_and_on_a_stored_sample(service, upload):
    path, words = upload(NESTED) + "/evaluate", {"positive": ["xy", "yx"], "negative": ["x"]}
    scores = service.call("POST", path, json=words)
    assert (scores["true_positives"], scores["false_negatives"], scores["true_negatives"]) == (1, 1, 1)
    assert scores["misjudged"] == [{"index": 1, "word": ["y", "x"], "positive": True}]
    stored = service.call("POST", "/v1/samples", json=words)["id"]
    assert service.call("POST", path, json={"sample_id": stored}) == scores


def test_a_deleted_grammar_is_not_served_from_the_cache(stack, refused):
    path = f"/v1/grammars/{stack.call('POST', '/v1/grammars', content=NESTED)['id']}"
    stack.call("POST", f"{path}/parse", json={"words": ["xy"]})
    stack.call("DELETE", path)
    refused(stack.http.post(f"{path}/parse", json={"words": ["xy"]}), 404)
