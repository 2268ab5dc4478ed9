# Downloads, linters and the tests' own kiln cache. Outside the checkout, which Dagger uploads.
export KILN_DEV_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kiln-dev

LINTERS := $(KILN_DEV_DIR)/linters-2
CLIENT := $(KILN_DEV_DIR)/llama.cpp-9222
SCCACHE := $(KILN_DEV_DIR)/sccache-0.11.0
MINGW := $(KILN_DEV_DIR)/mingw-ucrt
WINDOWS_PYTHON := $(KILN_DEV_DIR)/python-windows
WINDOWS_NODE := $(KILN_DEV_DIR)/node-windows
RUST := $(KILN_DEV_DIR)/rust-1.94.0
HEAVY_TOOLS := gdb lld mold wine wine64 gcc-mingw-w64-x86-64-win32 musl-tools

.PHONY: test test-heavy test-all test-dagger test-pytorch test-pytorch-macos test-inputs test-client test-mingw
.PHONY: test-windows-interpreters test-rust fuzz golden bench bench-cuda bench-shards lint generate lock ggml

# More tests at once than a runner has cores, since installs and CMake keep only one busy.
test: test-inputs
	go test -count=1 -parallel=4 -timeout=1h -skip=^TestHeavy $(TESTFLAGS) ./...

# The longer builds that CI also runs.
test-heavy: test-inputs test-mingw test-windows-interpreters
	.ci/scripts/test-tools.sh --bindings $(HEAVY_TOOLS)
	go test -count=1 -parallel=4 -timeout=1h -run=^TestHeavy $(TESTFLAGS) ./internal/e2e

test-all: test-inputs test-client test-mingw test-windows-interpreters test-rust
	.ci/scripts/test-tools.sh --bindings $(HEAVY_TOOLS) libvulkan-dev mesa-vulkan-drivers ocl-icd-opencl-dev bubblewrap mmdebstrap
	.ci/scripts/rocm-root.sh "$(KILN_DEV_DIR)/rocm-root"
	go test -count=1 -timeout=8h -tags=slow $(TESTFLAGS) ./...

# The defaults count inputs, because `go test` sometimes reports the end of a time limit as a failure. Without the limit
# on minimizing, a short run spends all its time on the first new input.
FUZZ := go test -run=^$$ -fuzzminimizetime=10x
fuzz:
	$(FUZZ) -fuzz=FuzzProjectFile -fuzztime=$(or $(FUZZTIME),30000x) ./internal/project
	$(FUZZ) -fuzz=FuzzPatch -fuzztime=$(or $(FUZZTIME),100000x) ./internal/input/patch
	$(FUZZ) -fuzz=FuzzExtractor -fuzztime=$(or $(FUZZTIME),3000x) ./internal/sys/archive

# Fails where there is no engine, where `make test` skips these. It has the slow ones too.
test-dagger: test-inputs
	dagger core version
	go test -count=1 -timeout=5h -tags=slow -run=^TestDagger $(TESTFLAGS) ./internal/e2e

# Real PyTorch, from Debian's source. Each takes hours on a small machine, and goes on from the cache when run again.
test-pytorch:
	.ci/scripts/test-tools.sh
	go test -v -count=1 -timeout=0 -tags=pytorch -run=^TestRealPyTorchForLinux $(TESTFLAGS) ./internal/e2e

test-pytorch-macos:
	.ci/scripts/test-tools.sh
	go test -v -count=1 -timeout=0 -tags=pytorch -run=^TestRealPyTorchForMacOS $(TESTFLAGS) ./internal/e2e

# Rewrites testdata/golden. TESTFLAGS=-short leaves out the files that need a build.
golden: test-inputs
	go test -count=1 -parallel=4 -timeout=1h -run=Golden $(TESTFLAGS) ./internal/e2e -update

bench: test-inputs test-client
	cd internal/e2e && go test -count=1 -timeout=4h -tags=bench -run=^TestBench $(TESTFLAGS)

# These two go on after an interruption, as long as kiln's code is the same.
bench-cuda: test-inputs
	test -x "$(SCCACHE)/bin/sccache" || \
	  micromamba create -y -q -p "$(SCCACHE)" --override-channels -c conda-forge sccache=0.11.0
	cd internal/e2e && go test -count=1 -timeout=0 -tags=bench -run=^TestCUDASample $(TESTFLAGS)

bench-shards: test-inputs
	cd internal/e2e && go test -count=1 -timeout=0 -tags=bench -run=^TestShardsOfTheWhole $(TESTFLAGS)

test-inputs:
	.ci/scripts/test-tools.sh
	.ci/scripts/ggml-source.sh 1.1.1 "$(KILN_DEV_DIR)"
	.ci/scripts/ggml-source.sh 0.17.0 "$(KILN_DEV_DIR)"
	.ci/scripts/vendored-sources.sh "$(KILN_DEV_DIR)"

# A real llama.cpp, to run models on kiln's ggml.
test-client:
	test -x "$(CLIENT)/bin/llama-bench" || \
	  micromamba create -y -q -p "$(CLIENT)" --override-channels -c conda-forge 'llama.cpp=9222=cpu*'

# A GCC for Windows that uses the UCRT, to link static trees. Debian's uses msvcrt.dll.
test-mingw:
	test -x "$(MINGW)/bin/x86_64-w64-mingw32-gcc" || \
	  micromamba create -y -q -p "$(MINGW)" --override-channels -c conda-forge gcc_impl_win-64=15

# Python and Node.js for Windows, to install and load packages under Wine.
test-windows-interpreters:
	test -f "$(WINDOWS_PYTHON)/python.exe" || \
	  micromamba create -y -q -p "$(WINDOWS_PYTHON)" --platform win-64 --override-channels -c conda-forge python=3.11
	test -f "$(WINDOWS_NODE)/node.exe" || \
	  micromamba create -y -q -p "$(WINDOWS_NODE)" --platform win-64 --override-channels -c conda-forge nodejs=22

# A Rust with standard libraries for other targets.
test-rust:
	test -x "$(RUST)/bin/cargo" || \
	  micromamba create -y -q -p "$(RUST)" --override-channels -c conda-forge rust=1.94.0 \
	    rust-std-aarch64-unknown-linux-gnu=1.94.0 rust-std-aarch64-apple-darwin=1.94.0

lint:
	test -x "$(LINTERS)/bin/shellcheck" || \
	  micromamba create -y -q -p "$(LINTERS)" --override-channels -c conda-forge golangci-lint=2.12.2 shellcheck=0.11.0 actionlint=1.7.12
	go vet -tags=slow,bench,pytorch ./...
	GOOS=darwin GOARCH=arm64 go vet ./cmd/kiln
	"$(LINTERS)/bin/golangci-lint" run
	"$(LINTERS)/bin/shellcheck" .ci/run images/*.sh .ci/scripts/*.sh internal/target/toolchain/extras/*/*.sh \
	  internal/target/toolchain/buildsystems/*.sh
	"$(LINTERS)/bin/shellcheck" --shell=bash internal/engine/sglang/sglang.env
	"$(LINTERS)/bin/actionlint" -shellcheck "$(LINTERS)/bin/shellcheck" -config-file .github/actionlint.yaml \
	  .github/workflows/*.yml examples/binding/.github/workflows/*.yml
	gofmt -d examples

# Writes the Dagger functions and kiln.schema.json from the option table. A test fails while either is stale.
generate:
	go run ./internal/run/generate

lock:
	go run ./images/relock $(LOCKS)

# Builds real ggml into out/, where upstream cannot be reached. FLAGS=--cuda and the like are passed on.
ggml:
	source=$$(.ci/scripts/ggml-source.sh 1.1.1 "$(KILN_DEV_DIR)") && go run ./cmd/kiln build-ggml --source "$$source" $(FLAGS) -o out
