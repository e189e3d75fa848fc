RUN := scripts/in-env
SHIPPED := __init__.py plugin.py algorithms common engine processing_provider ui
PYTEST := pytest -n 2 --dist loadfile

.PHONY: demo test test-engine test-windows test-oldest test-stock test-on-debian environments screen lint qgis zip bench docs

demo:
	$(RUN) python scripts/demo.py

test: lint screen
	$(RUN) $(PYTEST) tests

test-engine:
	$(RUN) $(PYTEST) tests/engine

# ONLY=telling runs the part of each of these two that CI does.
# The two sets of packages run side by side, each in one process: two would both compile every kernel.
test-windows:
	scripts/worker-python windows-2024 && scripts/worker-python windows-newest
	$(MAKE) -j 2 --output-sync test-windows-2024 test-windows-newest

test-windows-%:
	python=$$(scripts/worker-python windows-$*) && FORESTSTOCK_PYTHON=$$python \
		$(RUN) pytest tests/plugin -m "$(ONLY:%=% and) not own_worker and not not_in_wine"

# The engine's tests inside the oldest Python, and the plugin's in Debian's QGIS with that Python as its worker.
test-oldest: screen
	set -e; python=$$(scripts/worker-python oldest); \
	FORESTSTOCK_ENV=oldest $(RUN) $(PYTEST) tests/engine -m "$(ONLY:%=not once)"; \
	FORESTSTOCK_ENV=system FORESTSTOCK_PYTHON=$$python $(RUN) $(PYTEST) tests/plugin -m "$(ONLY:%=% and) not own_worker"

# Debian's own QGIS, with nothing of the development environment.
test-stock: screen
	scripts/apt-install qgis python3-qgis qgis-providers python3-pip
	python=$$(scripts/worker-python advised) && $(RUN) python scripts/try_stock.py "$$python"

test-on-debian:
	$(MAKE) -j 1 test-stock test-oldest

environments:
	FORESTSTOCK_ENV=system $(RUN) true
	for name in oldest advised windows-2024; do scripts/worker-python $$name || exit; done

screen:
	command -v xvfb-run >/dev/null || scripts/apt-install xvfb xauth

lint:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy -p foreststock
	$(RUN) lint-imports
	$(RUN) flake8 --select QGS --extend-ignore QGS105,QGS2 $(SHIPPED)
	$(RUN) bandit -q -r $(SHIPPED)

qgis: build/demo/demo.qgz
	$(RUN) python scripts/profiles.py $<

build/demo/demo.qgz:
	$(MAKE) demo

zip:
	$(RUN) python scripts/make_zip.py

# ONLY=name runs some of them.
bench:
	$(RUN) python benchmarks/run.py $(ONLY)

docs:
	$(RUN) python scripts/make_docs.py screenshots
