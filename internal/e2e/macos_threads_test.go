package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHeavyEnginesForMacOSSizeTheirThreadsAndStayLoaded(t *testing.T) {
	t.Parallel()
	source := smallLlama(t)
	appendTo(t, source, "src/llama.cpp", `#include <thread>
		void llama_start() { std::thread([] {}).join(); }`)
	tree, _ := kiln("build-llama", "--source", source, "--platform", "darwin/arm64", "--build-type", "debug").build(t)
	checkTree(t, tree)
	imports := func(library string) string {
		return macConsumer(tree).command("llvm-nm", "-u", filepath.Join(tree, "lib", library)).run(t)
	}
	assert.Contains(t, imports("libllama.a"), "_pthread_attr_setstacksize")
	assert.Contains(t, imports("libggml-base.a"), "_dlopen")
}
