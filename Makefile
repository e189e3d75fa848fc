RUN := scripts/in-env

.PHONY: demo test lint qgis zip bench

demo:
	$(RUN) python scripts/demo.py

test: lint
	command -v xvfb-run >/dev/null || scripts/apt-install xvfb xauth
	QT_QPA_PLATFORM=offscreen $(RUN) pytest tests

lint:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy -p foreststock
	$(RUN) lint-imports

qgis: build/demo/demo.qgz
	$(RUN) python scripts/profiles.py $<

build/demo/demo.qgz:
	$(MAKE) demo

zip:
	$(RUN) python scripts/make_zip.py

# ONLY=name runs some of them.
bench:
	$(RUN) python benchmarks/run.py $(ONLY)
