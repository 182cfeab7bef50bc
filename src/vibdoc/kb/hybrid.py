"""Hybrid search with LlamaIndex: meaning through FAISS and keywords through BM25, with their scores fused.

Importing this module takes most of a second, so only a search that is not in the cache does.
"""

import logging
import math
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

import bm25s
import faiss
import numpy as np
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import BaseRetriever, QueryFusionRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from llama_index.core.vector_stores.types import VectorStoreQuery
from llama_index.vector_stores.faiss import FaissVectorStore

from vibdoc.kb.cache import knowledge_state
from vibdoc.kb.chunks import Chunk
from vibdoc.kb.embedder import SHIPPED_VECTORS, embed, embed_all, store_vectors
from vibdoc.kb.manuals import stored_chunks
from vibdoc.kb.topics import indexed_text, shipped_chunks
from vibdoc.kb.words import keywords

CANDIDATES = 20  # from each retriever
MEANING_WEIGHT = 0.4  # and the rest for keywords; chosen on the tuning questions of `eval retrieval`

logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG


class _ByMeaning(BaseRetriever):
    """The vectors are ours, so LlamaIndex never reaches for its default embedder, which calls OpenAI."""

    def __init__(self, nodes: list[TextNode], vectors: np.ndarray) -> None:
        super().__init__()
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        self._nodes, self._store = nodes, FaissVectorStore(index)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        vector = embed(query_bundle.query_str).tolist()
        found = self._store.query(VectorStoreQuery(query_embedding=vector, similarity_top_k=CANDIDATES))
        scored = zip(found.ids, found.similarities, strict=True)
        return [NodeWithScore(node=self._nodes[int(position)], score=float(score)) for position, score in scored]


class _ByKeywords(BaseRetriever):
    """Finds the part numbers and the terms that vectors blur."""

    def __init__(self, nodes: list[TextNode], words: list[list[str]]) -> None:
        super().__init__()
        self._nodes, self._bm25 = nodes, bm25s.BM25()
        self._bm25.index([own or ["-"] for own in words], show_progress=False)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        scores = self._bm25.get_scores_from_ids(self._bm25.get_tokens_ids(keywords(query_bundle.query_str)))
        best = np.argsort(-scores, kind="stable")[:CANDIDATES]
        return [NodeWithScore(node=self._nodes[i], score=float(scores[i])) for i in best if scores[i] > 0]


class Index:
    """FAISS's store can neither delete nor filter, so an index is built anew for each set of chunks."""

    def __init__(self, chunks: list[Chunk], vectors: np.ndarray, meaning_weight: float = MEANING_WEIGHT) -> None:
        self.chunks = chunks
        self._vectors = dict(zip(chunks, vectors, strict=True))
        nodes = [TextNode(id_=str(number), text=indexed_text(chunk)) for number, chunk in enumerate(chunks)]
        words = [keywords(node.text) for node in nodes]
        self._chunks_with = Counter(word for own in words for word in set(own))
        self._retriever: Any = QueryFusionRetriever(
            [_ByMeaning(nodes, vectors), _ByKeywords(nodes, words)],
            retriever_weights=[meaning_weight, 1 - meaning_weight],
            mode="relative_score",
            similarity_top_k=CANDIDATES,
            num_queries=1,  # the query as it stands, so that the language model is never called
            llm=MockLLM(),
            use_async=False,
        )

    def search(self, query: str) -> list[Chunk]:
        """The best chunks first."""
        return [self.chunks[int(found.node.id_)] for found in self._retriever.retrieve(query)]

    def rarity(self, keyword: str) -> float:
        return math.log(1 + len(self.chunks) / (1 + self._chunks_with[keyword]))

    def similarity(self, query: str, chunk: Chunk) -> float:
        return float(self._vectors[chunk] @ embed(query))


def with_vectors(groups: dict[str, list[Chunk]]) -> tuple[list[Chunk], np.ndarray]:
    """The chunks of all groups. Each group's vectors are kept under its name."""
    vectors = [embed_all([indexed_text(chunk) for chunk in chunks], name) for name, chunks in groups.items()]
    return [chunk for chunks in groups.values() for chunk in chunks], np.vstack(vectors)


@lru_cache(maxsize=4)
def _index(_state: str, manuals: tuple[Path, ...], shipped: bool) -> Index:
    groups = {"shipped": shipped_chunks()} if shipped else {}
    return Index(*with_vectors(groups | {file.stem: stored_chunks(file) for file in manuals}))


def index_of(manuals: list[Path], *, shipped: bool = True) -> Index:
    return _index(knowledge_state(), tuple(manuals), shipped)


def write_shipped_vectors() -> None:
    texts = [indexed_text(chunk) for chunk in shipped_chunks()]
    store_vectors(SHIPPED_VECTORS, texts, embed_all(texts, "shipped"))
