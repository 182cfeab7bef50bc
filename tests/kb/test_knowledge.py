import subprocess
import sys
import tomllib

import numpy as np
import pytest

from vibdoc.detectors.registry import LABELS
from vibdoc.kb import embedder
from vibdoc.kb.index import retrieve
from vibdoc.kb.passages import lookup
from vibdoc.kb.topics import TEXTS, Aspect, advice_on, criteria_of, indexed_text, knowledge_on, shipped_chunks
from vibdoc.models.card import RELIABILITY_THRESHOLDS


@pytest.mark.parametrize("label", LABELS)
def test_every_label_has_its_signs_causes_tests_and_remedies(label):
    assert [chunk.topic.rpartition(": ")[2] for chunk in knowledge_on(label)] == list(Aspect)
    assert advice_on(label) == knowledge_on(label, Aspect.REMEDIES)


def test_a_class_of_the_users_own_has_no_knowledge():
    assert knowledge_on("../terms") == []


@pytest.mark.parametrize(("metric", "threshold"), RELIABILITY_THRESHOLDS.items())
def test_a_metric_retrieves_its_criteria(metric, threshold):
    (criteria,) = criteria_of(metric)
    assert f"above {threshold:g}" in criteria.text
    assert criteria in retrieve(f"SHAP reliability: {metric.replace('_', ' ')}")


def test_the_shipped_vectors_are_those_of_todays_texts(monkeypatch, tmp_path):
    texts = [indexed_text(chunk) for chunk in shipped_chunks()]
    first = embedder.embed(texts[0])
    monkeypatch.setenv("VIBDOC_HOME", str(tmp_path))
    monkeypatch.setattr(embedder, "embed", lambda text: pytest.fail(f"Run `make vectors` for: {text}"))
    assert embedder.embed_all(texts)[0] @ first > 0.999


def test_the_top_three_are_retrieved():
    found = retrieve("What is BPFO?")
    assert len(found) == 3 and found[0].topic == "BPFO"


@pytest.mark.parametrize("question", ["", "?", "the", "Who won the cup final?", "轴承"])
def test_what_is_not_there_gets_no_passage(question):
    assert lookup(question) == []


def test_a_recurring_query_loads_no_search():
    topic = retrieve("oil whirl")[0].topic
    program = (
        "import sys; from vibdoc.kb.index import retrieve; print(retrieve('oil whirl')[0].topic);"
        "assert not {'llama_index', 'faiss', 'onnxruntime', 'tokenizers'} & set(sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.decode().strip()
        == topic
    )


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-40], lambda data: b"[]", lambda data: data[:-200] + bytes(200)]
)
def test_damaged_caches_are_rebuilt(own_home, damage):
    found, vectors = retrieve("soft foot"), embedder.embed_all(["A text of a manual."], "manual")
    for file in (*own_home.glob("searches/*/*.json"), *own_home.glob("vectors/*")):
        file.write_bytes(damage(file.read_bytes()))
    assert retrieve("soft foot") == found
    assert np.array_equal(embedder.embed_all(["A text of a manual."], "manual"), vectors)
    assert embedder.stored_vectors(own_home / "vectors/manual.safetensors")


def test_a_state_folder_that_cannot_be_written_stops_no_search(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("VIBDOC_HOME", str(tmp_path / "file/home"))
    assert retrieve("cavitation") and len(embedder.embed_all(["A new text."])) == 1


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("what does a 1x peak mean", "A high 1× line"),
        ("how do I know the repair worked", "Checking a repair"),
        ("spare motors keep failing in storage", "Standby machines and false brinelling"),
    ],
)
def test_a_passage_is_found_by_the_words_in_which_people_ask(question, topic):
    assert [chunk.topic for chunk in lookup(question)] == [topic]


def test_every_way_of_asking_is_for_a_topic_that_exists():
    asked = tomllib.loads((TEXTS / "asked.toml").read_text(encoding="utf-8"))["topics"]
    assert asked.keys() <= {name for chunk in shipped_chunks() for name in (chunk.topic, chunk.topic.split(": ")[0])}
