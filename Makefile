RUN := scripts/in-env
SHIPPED := __init__.py plugin.py algorithms common engine processing_provider ui

.PHONY: demo test test-stock lint qgis zip bench docs

demo:
	$(RUN) python scripts/demo.py

test: lint
	command -v xvfb-run >/dev/null || scripts/apt-install xvfb xauth
	QT_QPA_PLATFORM=offscreen $(RUN) pytest tests -n 2 --dist loadfile

# Debian's own QGIS, with nothing of the development environment.
test-stock:
	scripts/apt-install qgis python3-qgis qgis-providers python3-pip xvfb xauth
	$(RUN) python scripts/try_stock.py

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
