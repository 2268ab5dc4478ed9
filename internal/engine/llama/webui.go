package llama

import (
	"dagger/kiln/internal/engine"
	"dagger/kiln/internal/spec"
)

const (
	// webUIDir is the directory of the source whose files the server embeds, whatever the switches for the web UI are.
	webUIDir  = "tools/ui/dist"
	webUIPage = "index.html"
)

func resolveWebUI(r *spec.Resolver) {
	switch {
	case r.WebUI == "":
	case !r.Contains(r.WebUI)(webUIPage):
		r.Problems.Addf("--web-ui", "there is no %s in it: give the directory that `npm run build` wrote", webUIPage)
	case len(r.Programs) == 0:
		r.Problems.Addf("--web-ui", "only a program embeds the web UI: add --programs llama-server")
	}
}

func needsWebUI(option string) engine.Unsupported {
	return engine.Unsupported{
		Option: option,
		Reason: "needs a download, and kiln builds offline: drop it, and give the built files with --web-ui DIR",
		Unless: func(r *spec.Resolver) bool {
			source := r.Source("llama").Dir
			return r.WebUI != "" || source != "" && r.Contains(source)(webUIDir+"/"+webUIPage)
		},
	}
}
