GO      ?= go
MODULES := . gen bench

LINT_VERSION := 2.15.0
LINT         := $(CURDIR)/.tools/golangci-lint-$(LINT_VERSION)

.DEFAULT_GOAL := help
.PHONY: help run test lint generate generated check quality test-cluster
.PHONY: bench bench-compare bench-record bench-report peers

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile

run: ## Run every experiment and write results/report.html (ARGS="stagnation --seed 2")
	$(GO) run ./cmd/basin run $(ARGS)

test: ## Run the tests of every module
	@set -e; for module in $(MODULES); do $(GO) test -C $$module ./...; done

lint: $(LINT) ## Run go vet and golangci-lint on every module
	@set -e; for module in $(MODULES); do \
		echo "lint $$module"; \
		$(GO) vet -C $$module -tags quality ./...; \
		(cd $$module && $(LINT) run --build-tags quality); \
	done
	$(GO) vet -tags purego ./asm

$(LINT):
	GOBIN=$(@D) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
	mv $(@D)/golangci-lint $@

generate: ## Write the assembly from the generators in gen/
	$(GO) build -C gen -o ../.tools/gen .
	rm -f asm/*_gen_*
	cd gen && ../.tools/gen

generated: ## Fail if generating changes any file
	@before=$$(cksum asm/*_gen_*) && $(MAKE) -s generate && \
		if [ "$$before" != "$$(cksum asm/*_gen_*)" ]; then git status --short asm; echo "the generated files were stale"; exit 1; fi

check: generated lint test ## Run generated, lint and test

quality: ## Run the long tests of the noise and the norms (needs dieharder)
	$(GO) test -tags quality -run Quality -v -timeout 1h ./asm ./kernels
	$(GO) test -run AgainstSVD -v ./norms -matrices 10000

test-cluster: ## Run the Slurm example on a one-node cluster (needs Slurm and munge)
	.ci/test-cluster

bench: ## Time every kernel beside the machine's limit
bench-compare: ## Fail if the tree is slower than a revision (BASE=main)
bench-record: ## Add a run to the benchmark history
bench-report: ## Draw the benchmark history
peers: ## Measure basin beside other libraries (needs micromamba and a C++ compiler)
bench bench-compare bench-record bench-report peers:
	@$(MAKE) --no-print-directory -C bench $@
