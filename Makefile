PYTHON := .venv/bin/python

.PHONY: run test lint

# Simulates an example, and writes its trace and report.
run:
	scripts/setup run
	mkdir -p out
	cargo run --release --locked -- launch examples/transpose.toml \
		--trace out/transpose.pftrace --report out/transpose.html

test:
	scripts/setup test
	cargo test --workspace --locked
	cargo build --locked
	$(PYTHON) -m pytest

lint:
	scripts/setup test
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
