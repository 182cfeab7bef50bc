PYTHON ?= python3
BIN := .venv/bin
TORCH_CPU := https://download.pytorch.org/whl/cpu
LLM ?= granite3.3:2b
REAL ?= $(addprefix ../shared/data/,cwru cwru-large hit-mfs ims uestc spectraquest-gear adi-mfs brito wuhan fan)

.PHONY: demo faults stored test ollama ollama-setup vectors

demo: .venv/installed
	$(BIN)/vibdoc demo

# The tests start vibdoc hundreds of times, also where Python is told to keep no bytecode.
test: .venv/installed
	$(BIN)/python -m compileall -q src
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist loadgroup

# After a new fault, or a change to a pattern. REAL names the folders of the real machines that the judge is fitted on.
faults: vectors
	$(BIN)/vibdoc train judge $(REAL) --out src/vibdoc/diagnosis/weights.json
	$(BIN)/python -m vibdoc.agent.chat.intents
	UPDATE_SNAPSHOT=1 $(BIN)/pytest -q tests/diagnosis/test_snapshot.py

# For a release, once it has its number.
stored: .venv/installed
	$(BIN)/python tests/stored/write.py

# After a change to the knowledge texts.
vectors: .venv/installed
	$(BIN)/python -c 'from vibdoc.kb.hybrid import write_shipped_vectors as write; write()'

# A real Ollama server on loopback, with Granite 3.3 2B, LLM=granite3.3:8b or LLM=smollm2:135m imported. Needs micromamba.
ollama: ollama-setup
	$(BIN)/python tests/ollama_server.py serve $(LLM)

ollama-setup: .venv/installed .ollama/env/bin/ollama $(if $(findstring granite,$(LLM)),.ollama/llama/bin/llama-quantize)
	$(BIN)/python tests/ollama_server.py import $(LLM)

.ollama/env/bin/ollama:
	micromamba create --yes --quiet --prefix $(CURDIR)/.ollama/env --channel conda-forge 'ollama=*=cpu*'

.ollama/llama/bin/llama-quantize:
	micromamba create --yes --quiet --prefix $(CURDIR)/.ollama/llama --channel conda-forge 'llama.cpp=*=cpu*'
	$(BIN)/pip install --quiet gguf

# PyPI's torch for Linux brings gigabytes of CUDA. Where the CPU build's index cannot be reached, pip's own serves.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	-$(BIN)/pip install --quiet --no-deps --retries 0 --timeout 15 --index-url $(TORCH_CPU) torch==2.13.0
	$(BIN)/pip install --quiet --constraint constraints.txt torch==2.13.0
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@
