GO      ?= go
MODULES := . gen bench benchtrack

LINT_VERSION := 2.15.0
LINT         := $(CURDIR)/.tools/golangci-lint-$(LINT_VERSION)

APIDIFF_VERSION := 0.0.0-20260824195058-e88cd73687aa
export APIDIFF  := $(CURDIR)/.tools/apidiff-$(APIDIFF_VERSION)

MAMBA        ?= micromamba
PYTHON_TOOLS := $(CURDIR)/.tools/ruff-0.16.9-mypy-2.3.0
# These workers have no type annotations.
UNTYPED := ensemble jax_worker numpy_worker spectral torch_train torch_worker worker
PYTHON  := $(filter-out $(UNTYPED:%=bench/workers/%.py),$(wildcard bench/workers/*.py))

VERSION   ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
SHA256    := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.DEFAULT_GOAL := help
.PHONY: help run test lint lint-python generate generated api api-update api-release check quality test-cluster test-install dist
.PHONY: bench bench-compare bench-record bench-report peers model-arm64

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile

run: ## Run every experiment and write results/report.html (ARGS="stagnation --seed 2")
	$(GO) run ./cmd/basin run $(ARGS)

test: ## Run the tests of every module
	@set -e; for module in $(MODULES); do $(GO) test -C $$module ./...; done

lint: $(LINT) ## Run go vet and golangci-lint on every module
	@set -e; for module in $(MODULES) bench/workers/gomlx; do \
		echo "lint $$module"; \
		$(GO) vet -C $$module -tags quality ./...; \
		(cd $$module && $(LINT) run --build-tags quality); \
	done
	$(GO) vet -tags purego ./asm/...
	GOARCH=arm64 $(GO) vet ./asm/...

lint-python: $(PYTHON_TOOLS) ## Run ruff and mypy on the peers' workers (needs micromamba)
	$(PYTHON_TOOLS)/bin/ruff check --no-cache --config 'src = ["bench/workers"]' $(PYTHON)
	$(PYTHON_TOOLS)/bin/mypy --cache-dir=/dev/null --disallow-untyped-defs --ignore-missing-imports --follow-imports=silent $(PYTHON)

$(PYTHON_TOOLS):
	$(MAMBA) create -y -q -p $@ --override-channels -c conda-forge python=3.11 ruff=0.16.9 mypy=2.3.0

$(LINT):
	GOBIN=$(@D) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
	mv $(@D)/golangci-lint $@

generate: ## Write the assembly from the generators in gen/
	$(GO) build -C gen -o ../.tools/gen .
	touch .tools/gen && cd gen && ../.tools/gen
	find asm -name '*_gen_*' ! -newer .tools/gen -delete

generated: ## Fail if generating changes any file
	@before=$$(cksum asm/*/*_gen_*) && $(MAKE) -s generate && \
		if [ "$$before" != "$$(cksum asm/*/*_gen_*)" ]; then git status --short asm; echo "the generated files were stale"; exit 1; fi

api: $(APIDIFF) ## Fail if the exported API breaks its promise, or differs from its list
	.ci/api

api-update: $(APIDIFF) ## List new exported names in api/next.txt
	.ci/api update

api-release: $(APIDIFF) ## Take the names in api/next.txt into the promise
	.ci/api release

$(APIDIFF):
	GOBIN=$(@D) $(GO) install golang.org/x/exp/cmd/apidiff@v$(APIDIFF_VERSION)
	mv $(@D)/apidiff $@

check: generated api lint test ## Run generated, api, lint and test

quality: ## Run the long tests of the noise, the norms and the gonum back end (needs dieharder)
	$(GO) test -tags quality -run Quality -v -timeout 1h ./asm/... ./kernels
	$(GO) test -run AgainstSVD -v ./norms -matrices 10000
	.ci/test-gonum

test-cluster: ## Run the Slurm example on a one-node cluster (needs Slurm and munge)
	.ci/test-cluster

test-install: ## Install the last commit from a git URL, and run it elsewhere
	.ci/test-install

dist: ## Build static binaries and their checksums in dist/
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/} CGO_ENABLED=0; \
		file=dist/basin-$(VERSION)-$$GOOS-$$GOARCH$$($(GO) env GOEXE); \
		echo $$file; \
		$(GO) build -trimpath -ldflags "-s -w -X main.version=$(VERSION)" -o $$file ./cmd/basin; \
	done
	cd dist && $(SHA256) basin-* > SHA256SUMS

bench: ## Time every kernel beside the machine's limit
bench-compare: ## Fail if the tree is slower than a revision (BASE=main)
bench-record: ## Add a run to the benchmark history
bench-report: ## Draw the benchmark history
peers: ## Measure basin beside other libraries (needs micromamba and a C++ compiler)
model-arm64: ## Count and model instructions on arm64 (needs qemu-user, micromamba and cc)
bench bench-compare bench-record bench-report peers model-arm64:
	@$(MAKE) --no-print-directory -C bench $@
