package stage

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"dagger/kiln/internal/ggmlapi"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
)

// VersionsCheck is the value of --waive for the Versions stage.
const VersionsCheck = "versions"

// Versions stops a stack before ggml is compiled, if an engine uses a name that llama.cpp's ggml lacks.
type Versions struct {
	Engine string `json:"engine"`
	// Waived turns the error into a warning.
	Waived bool `json:"waived,omitempty"`
}

func (v *Versions) run(env Env, log *proc.Log) error {
	engine := recipe.Get(v.Engine)
	code := ggmlapi.Engine{Source: os.DirFS(env.path(Source(v.Engine))), Files: engine.StackedCode, Macros: engine.StackMacros}
	missing, err := code.Missing(os.DirFS(env.path(GGMLSource)))
	if err != nil || len(missing) == 0 {
		return err
	}
	finding := describeMissing(engine, missing)
	if v.Waived {
		log.Printf("warning: %s", finding)
		return nil
	}
	return errors.New(finding + versionsRemedy(engine, missing))
}

func describeMissing(engine *recipe.Recipe, missing []ggmlapi.Use) string {
	const most = 20
	text := fmt.Sprintf("this %s needs what the ggml in this %s lacks:", engine.Title, recipe.Llama.Title)
	for _, use := range missing[:min(most, len(missing))] {
		text += fmt.Sprintf("\n  %s (%s:%d)", use.Name, use.File, use.Line)
	}
	if len(missing) > most {
		text += fmt.Sprintf("\n  and %d more", len(missing)-most)
	}
	return text
}

func versionsRemedy(engine *recipe.Recipe, missing []ggmlapi.Use) string {
	lines := []string{"", fmt.Sprintf(
		"choose versions of about the same date with --%s-ref and --%s-ref, or with --%[1]s-source and --%[2]s-source; "+
			"the defaults, %s and %s, go together",
		recipe.Llama.Short, engine.Short, recipe.Llama.Ref, engine.Ref)}
	if engine.StackAdvice != nil {
		var names []string
		for _, use := range missing {
			names = append(names, use.Name)
		}
		lines = append(lines, engine.StackAdvice(names))
	}
	lines = append(lines, "kiln read this from the source's text: if that code is not compiled, add --waive "+VersionsCheck)
	return strings.Join(lines, "\n")
}
