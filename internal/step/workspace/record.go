package workspace

import (
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/files"
)

// toolchainFile is beside a part's packages, and holds the part's manifest.Toolchain.
const toolchainFile = "toolchain.json"

// WriteToolchain records the toolchain that made a part.
func WriteToolchain(env plan.Env, part string, record manifest.Toolchain) error {
	return files.WriteJSON(env.Path(plan.Part(part), toolchainFile), record)
}

// ReadToolchain returns what WriteToolchain wrote.
func ReadToolchain(env plan.Env, part string) (manifest.Toolchain, error) {
	return files.ReadJSON[manifest.Toolchain](env.Path(plan.Part(part), toolchainFile))
}
