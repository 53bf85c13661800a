PYTHON ?= python3.14
BIN := .venv/bin
VENDOR := app/console/static/vendor
TORCH := torch==2.15.0
# PyPI's torch for Linux is the CUDA build, several GB that a machine without a GPU cannot use.
# It does run there, so it is the one to take where PyTorch's own index is out of reach.
TORCH_INDEX := $(if $(shell nvidia-smi -L 2>/dev/null | grep GPU),,--index-url https://download.pytorch.org/whl/cpu)

.PHONY: install demo test drill lint lint-console vendor bench

install: .venv/installed

.venv/installed: pyproject.toml $(wildcard requirements/*.txt)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	-$(BIN)/pip install --quiet --no-deps --retries 1 $(TORCH_INDEX) $(TORCH)
	$(BIN)/pip install --quiet $(TORCH) --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/sitgraph demo $(if $(DATA),--data "$(DATA)")

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

drill: install
	$(BIN)/python -m tests.drill $(if $(FAULTS),--faults $(FAULTS)) $(if $(SEED),--seed $(SEED))

# mypy cannot follow the renaming in pyproject.toml, so it gets links under the installed names.
lint: install lint-console
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	mkdir -p build/names/sitgraph
	ln -sf ../../../app ../../../migrations ../../../workers build/names/sitgraph/
	MYPYPATH=build/names $(BIN)/mypy -p sitgraph -p sitgraph_client -p sitgraph_core -p benchmarks
	$(BIN)/lint-imports

node_modules/installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@

# The console's types for the API come from the API, so a reply that it misreads fails here.
# openapi-typescript is built on TypeScript 5, which is why there are two.
lint-console: install node_modules/installed
	mkdir -p build
	$(BIN)/python -m tests.console.openapi > build/openapi.json
	npx openapi-typescript build/openapi.json --output build/api.d.ts
	npx biome ci
	node node_modules/typescript-7/bin/tsc

vendor: node_modules/installed
	cp node_modules/preact/dist/preact.mjs $(VENDOR)/preact.js
	cp node_modules/preact/hooks/dist/hooks.mjs $(VENDOR)/hooks.js
	cp node_modules/htm/dist/htm.mjs $(VENDOR)/htm.js
	cp node_modules/preact/LICENSE $(VENDOR)/preact.LICENSE
	cp node_modules/htm/LICENSE $(VENDOR)/htm.LICENSE

# It resumes; delete build/speed to measure afresh.
bench: install
	$(if $(DATA),,$(error Name the folder of the graphs in docs/speed.md: make bench DATA=FOLDER))
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed "$(DATA)" $(if $(ONLY),--only '$(ONLY)')
