# Every target sets up what it needs in .venv. It takes only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := pytest -q -n 2 --dist loadgroup

.PHONY: run test test-oldest lint quarto export outputs docs docs-check notebooks bench

# The usual comparison, with the models of both papers and LDA added.
run: .venv/.runtime
	$(BIN)/aecoc evaluate --models auto forest boosting logistic density aecoc annealed prototypes lda

test: .venv/.dev
	$(BIN)/$(PYTEST)

# The same tests on Python 3.11, with every lower bound in settings.ini as the version.
# Newer pyarrow needs NumPy 2.
test-oldest:
	$(PYTHON) -m venv .tools/oldest
	.tools/oldest/bin/pip install -q -e '.[dev]' 'pyarrow<21' \
		$$(sed -n 's/^\(dask_\)\{0,1\}requirements = //p' settings.ini | sed 's/>=/==/g')
	.tools/oldest/bin/$(PYTEST)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# nbdev looks for Quarto on the PATH, and Quarto's hooks for Python.
quarto export docs: export PATH := $(CURDIR)/$(BIN):$(PATH)

quarto: .venv/.dev
	tools/install_quarto.sh

# After editing a notebook: format it, strip its metadata, and write the package and the README.
export: quarto
	$(BIN)/ruff format .
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export
	$(BIN)/nbdev-readme

# Rerun every notebook and store its outputs, which are what the site shows.
outputs: export
	$(BIN)/nbdev-test --save --n-workers 1
	$(MAKE) export

# Build the site in _docs/, and check its links, equations and code.
# With AECOC_REPO_URL set, each page also links to its notebook in that repository.
docs: quarto
	$(BIN)/nbdev-docs
	$(BIN)/python tools/check_site.py _docs
	@echo "The site is in _docs/. To browse it with search: python3 -m http.server -d _docs"

# Open each page of that site in Chromium, at the widths of a desktop and of a phone, and try its search
# and its sliders.
docs-check: docs
	$(BIN)/python tools/browse_site.py _docs
	$(BIN)/python tools/move_sliders.py _docs

notebooks: .venv/.jupyter
	$(BIN)/jupyter lab --notebook-dir=. nbs/index.ipynb

# All the benchmarks, or some: make bench ONLY="speed threads"
bench: .venv/.runtime
	$(BIN)/pip install -q --disable-pip-version-check -e '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=/path/to/python")'
	$(PYTHON) -m venv .venv

.venv/.runtime: settings.ini pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e .
	@touch $@

.venv/.dev: settings.ini pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e '.[dev]'
	@touch $@ .venv/.runtime

.venv/.jupyter: .venv/.dev
	$(BIN)/pip install -q --disable-pip-version-check jupyterlab
	@touch $@
