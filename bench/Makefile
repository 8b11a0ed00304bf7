# Benchmarks, peers and regression tracking; docs/benchmarks.md is the manual.
# The root Makefile delegates here.

GO    ?= go
MAMBA ?= micromamba
BIN   := out/bin

# ---- Regression tracking ----

BENCH   ?= .
HISTORY ?= $(CURDIR)/history

# A relative HISTORY is taken from the folder in which make was typed, not from this one.
history = $(if $(filter /% ~/%,$(firstword $(HISTORY))),,$(or $(PWD),$(CURDIR))/)$(subst ~/,$(HOME)/,$(HISTORY))
# The pattern goes by the environment, where neither make nor the shell reads its $ or its quotes.
override export BENCH_PATTERN := $(value BENCH)

# A burst says nothing of the worst pause.
benchtrack = $(GO) tool benchtrack $(1) -bench "$$BENCH_PATTERN" -skip GCPause
# The machine's limits: a loop of FMAs on registers, and a copy within the cache.
limits := -reference Peak,Copy

.PHONY: bench bench-compare bench-record bench-report
bench bench-compare bench-record bench-report: export GOWORK := off

bench:
	@$(call benchtrack,show) $(limits) $(ARGS)

bench-compare:
	@$(call benchtrack,compare) -base "$(BASE)" -rev "$(REV)" -out out $(ARGS)

bench-record:
	@$(call benchtrack,record) $(limits) -history "$(history)" -rev "$(REV)" $(ARGS)

bench-report:
	@$(GO) tool benchtrack report -history "$(history)" $(ARGS)

# ---- Peers ----

BASIN_PEERS ?= $(CURDIR)/.peers
override BASIN_PEERS := $(abspath $(BASIN_PEERS))
export BASIN_PEERS

packages_native := openblas=0.3.34 onednn=3.13.4 libxsmm=2.0.0 sysroot_linux-64=2.39
packages_blis   := blis=2.0
packages_mkl    := mkl=2025.3.1 mkl-devel mkl-include
packages_numpy  := python=3.12 numpy scipy 'libblas=*=*openblas'
packages_torch  := python=3.12 pytorch-cpu numpy 'onnxruntime=*=*cpu*' onnx safetensors transformers
packages_jax    := python=3.12 jax 'jaxlib=*=cpu*'
packages_llama  := 'llama.cpp=9222=cpu*'

installed = $(foreach environment,$(1),$(BASIN_PEERS)/$(environment)/.installed)

# A failed install or build is ignored: the table then shows that peer as missing.
$(call installed,native blis mkl numpy torch jax llama llvm): $(call installed,%):
	-$(MAMBA) create -y -q -p $(@D) --override-channels -c conda-forge $(packages_$*) && touch $@

# LIBXSMM wants glibc 2.38, so its worker is linked and run on conda-forge's C library.
sysroot := $(BASIN_PEERS)/native/x86_64-conda-linux-gnu/sysroot/lib64

environment_openblas := native
environment_onednn   := native
environment_libxsmm  := native
environment_blis     := blis
environment_mkl      := mkl
environment_llamacpp := llama
link_openblas := -lopenblas
link_onednn   := -ldnnl
link_libxsmm  := -lxsmm -Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,$(sysroot),-I,$(sysroot)/ld-linux-x86-64.so.2
link_blis     := -lblis
link_mkl      := -lmkl_intel_lp64 -lmkl_sequential -lmkl_core
link_llamacpp := -lllama -lggml -lggml-base -Wl,--allow-shlib-undefined

WORKERS := $(addprefix $(BIN)/,openblas onednn libxsmm blis mkl llamacpp)
prefix = $(BASIN_PEERS)/$(environment_$*)

.SECONDEXPANSION:
$(WORKERS): $(BIN)/%: workers/%.cc $(wildcard workers/*.h) | $$(call installed,$$(environment_$$*))
	@mkdir -p $(BIN) && rm -f $@
	-$(CXX) -std=c++17 -O3 -march=native -o $@ $< -I$(prefix)/include -L$(prefix)/lib \
		-Wl,--no-as-needed,-rpath,$(prefix)/lib $(link_$*)

# gomlx's vector code needs a later Go than basin does, which the go command fetches.
$(BIN)/gomlx: $(wildcard workers/gomlx/*)
	-GOWORK=off GOTOOLCHAIN=go1.27.3 GOEXPERIMENT=simd $(GO) build -C workers/gomlx -o ../../$@

RELEASE := 3278080

$(BIN)/basin-release:
	-mkdir -p out/release && git -C .. archive $(RELEASE) | tar -x -C out/release && \
		$(GO) build -C out/release -o ../bin/basin-release ./cmd/basin
	rm -rf out/release

.PHONY: peers peers-build
peers-build: $(BIN)/basin-release $(BIN)/gomlx
peers-build: $(WORKERS) $(call installed,numpy torch jax)
	$(GO) build -o $(BIN)/ ./cmd/peers
	$(GO) build -C .. -o bench/$(BIN)/ ./cmd/basin

peers: peers-build
	$(BIN)/peers $(ARGS)

# ---- arm64, counted and modelled ----

packages_llvm := llvm-tools=22

.PHONY: model-arm64
model-arm64: $(call installed,llvm)
	$(GO) run ./cmd/armmodel -llvm $(BASIN_PEERS)/llvm/bin $(ARGS)
