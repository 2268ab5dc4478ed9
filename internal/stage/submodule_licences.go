package stage

import (
	"dagger/kiln/internal/files"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/sbom"
	"dagger/kiln/internal/source"
)

// submoduleLicencesFile lies beside the originFile of a source that has submodules. The stage that writes the SBOM
// gets the Origin, and not the source.
const submoduleLicencesFile = "submodule-licences.json"

func writeSubmoduleLicences(env Env, engine, checkout string, origin source.Origin) error {
	if len(origin.Submodules) == 0 {
		return nil
	}
	licences, err := sbom.FindSubmoduleLicences(checkout, origin.Submodules)
	if err != nil {
		return err
	}
	return files.WriteJSON(env.path(Origin(engine), submoduleLicencesFile), licences)
}

// readSubmoduleLicences returns them by each source's name.
func readSubmoduleLicences(env Env, origins []source.Origin) (map[string]sbom.SubmoduleLicences, error) {
	bySource := map[string]sbom.SubmoduleLicences{}
	for _, origin := range origins {
		if len(origin.Submodules) == 0 {
			continue
		}
		path := env.path(Origin(recipe.Titled(origin.Name).Name), submoduleLicencesFile)
		licences, err := files.ReadJSON[sbom.SubmoduleLicences](path)
		if err != nil {
			return nil, err
		}
		bySource[origin.Name] = licences
	}
	return bySource, nil
}
