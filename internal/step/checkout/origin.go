package checkout

import (
	"cmp"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/sbom"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/sys/files"
)

const (
	originFile = "origin.json"
	// submoduleLicencesFile is beside the originFile of a source that has submodules, because the step that writes the
	// SBOM does not get the source itself.
	submoduleLicencesFile = "submodule-licences.json"
)

func writeOrigin(env plan.Env, engine, checkout string, origin source.Origin) error {
	if len(origin.Submodules) > 0 {
		licences, err := sbom.FindSubmoduleLicences(checkout, record(origin).Submodules)
		if err != nil {
			return err
		}
		if err := files.WriteJSON(env.Path(plan.Origin(engine), submoduleLicencesFile), licences); err != nil {
			return err
		}
	}
	return files.WriteJSON(env.Path(plan.Origin(engine), originFile), origin)
}

// ReadOrigin says where an engine's source came from. The engine's Copy step must have run.
func ReadOrigin(env plan.Env, engine string) (source.Origin, error) {
	return files.ReadJSON[source.Origin](env.Path(plan.Origin(engine), originFile))
}

// ReadSources returns the engines' origins for the manifest, and their submodules' licences by each source's name.
func ReadSources(env plan.Env, engines []string) ([]manifest.Source, map[string]sbom.SubmoduleLicences, error) {
	sources := []manifest.Source{}
	licences := map[string]sbom.SubmoduleLicences{}
	for _, engine := range engines {
		origin, err := ReadOrigin(env, engine)
		if err != nil {
			return nil, nil, err
		}
		sources = append(sources, record(origin))
		if len(origin.Submodules) == 0 {
			continue
		}
		path := env.Path(plan.Origin(engine), submoduleLicencesFile)
		licences[origin.Name], err = files.ReadJSON[sbom.SubmoduleLicences](path)
		if err != nil {
			return nil, nil, err
		}
	}
	return sources, licences, nil
}

func record(origin source.Origin) manifest.Source {
	recorded := manifest.Source{
		Name: origin.Name, Repo: cmp.Or(origin.RecordedAs, origin.Repo), Ref: origin.Ref, Commit: origin.Commit,
		Tags: origin.Tags, SHA256: origin.SHA256, WebUI: origin.WebUI, Patches: origin.Patches,
	}
	for _, submodule := range origin.Submodules {
		recorded.Submodules = append(recorded.Submodules, record(submodule))
	}
	return recorded
}

func title(engine string) string { return registry.Engines.Get(engine).Upstream().Title }
