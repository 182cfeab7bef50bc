import numpy as np

from vibdoc.agent.chat import encoder, tuning
from vibdoc.agent.chat.intents import Classifier, classifier
from vibdoc.agent.chat.mentions import read_mentions
from vibdoc.kb.cache import DEFAULT_EMBEDDER
from vibdoc.kb.embedder import embed, tokenizer_of

TEXT = "is the outer race damaged?"


def test_untuned_it_is_the_embedder_in_numpy_and_in_torch():
    weights, tokenizer = encoder.weights_of(DEFAULT_EMBEDDER), tokenizer_of(DEFAULT_EMBEDDER)
    assert encoder.Encoder(tokenizer, weights, [], np.empty(0)).vector(TEXT) @ embed(TEXT) > 0.9999
    padded = tuning.Network(weights).eval()([tokenizer.encode(text).ids for text in (TEXT, TEXT * 2)])
    assert padded[0].detach().numpy() @ embed(TEXT) > 0.999


def test_tuning_learns_what_the_embedder_does_not_know():
    """Each intent has one text on either subject, so the subjects' own vectors cannot tell them apart."""
    labelled = [("red pump", "remark"), ("blue fan", "remark"), ("blue pump", "plot"), ("red fan", "plot")]
    adapter = tuning.tuned(labelled, epochs=12)
    tuned = encoder.adapted(DEFAULT_EMBEDDER, adapter)
    assert all(tuned.intents[tuned.logits(text).argmax()] == intent for text, intent in labelled)
    assert encoder.adapted(DEFAULT_EMBEDDER, adapter | {"fingerprint": "another's"}) is None


def test_without_the_encoder_the_words_alone_answer():
    whole = classifier()
    scores = Classifier(whole.vocabulary, whole.intents, whole.weights).scores(read_mentions("what is wrong?"))
    assert next(iter(scores)) == "diagnose" and scores["diagnose"] > 0.8
