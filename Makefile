INSTALL_INPUTS := pyproject.toml constraints.txt .python-version

.PHONY: install install-dev serve test lint graphs up

install: .venv/installed

install-dev: .venv/installed-dev

.venv/installed: $(INSTALL_INPUTS)
	@sh deploy/create-venv.sh .
	@touch $@

.venv/installed-dev: $(INSTALL_INPUTS)
	@sh deploy/create-venv.sh '.[dev]'
	@touch .venv/installed $@

serve: install
	.venv/bin/qa4ie serve

test: install-dev
	.venv/bin/pytest --numprocesses=auto --maxprocesses=8 --dist=loadfile

lint: install-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports
	.venv/bin/mypy

# Regenerates the bundled ONNX templates, after a change to the network's code or a bundled reader's architecture.
graphs: install
	.venv/bin/python -m qa4ie_model.inference.runtimes.preparing

up:
	sh deploy/write-env.sh
	docker compose up --build --detach --wait
	@echo "qa4ie is running. Its API key is QA4IE_API_KEY in .env."
