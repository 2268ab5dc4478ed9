package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/input/ggmlapi"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/proc"
)

// Versions stops a stack before ggml is compiled, if an engine uses a name that the stack's ggml lacks.
type Versions struct {
	Engine string `json:"engine"`
	// Provider names the engine whose source has the stack's ggml.
	Provider string `json:"provider"`
	// Waived turns the error into a warning.
	Waived bool `json:"waived,omitempty"`
}

// Name implements plan.Step.
func (v *Versions) Name() string { return v.Engine + " version" }

// Needs implements plan.Step.
func (v *Versions) Needs() plan.Needs {
	return plan.Needs{Inputs: []string{plan.GGMLSource, plan.Source(v.Engine)}, Early: true}
}

// Commands implements plan.Step.
func (v *Versions) Commands(context.Context, *plan.DryRun) (plan.Script, error) {
	return plan.Script{Comment: "check that " + title(v.Provider) + "'s ggml has every name that the engine uses"}, nil
}

// Run implements plan.Step.
func (v *Versions) Run(_ context.Context, env plan.Env, log *proc.Log) error {
	onGGML := registry.Engines.CMake(v.Engine).OnGGML
	code := ggmlapi.Engine{
		Source: os.DirFS(env.Path(plan.Source(v.Engine))), Files: onGGML.StackedCode, Macros: onGGML.StackMacros,
	}
	missing, err := code.Missing(os.DirFS(env.Path(plan.GGMLSource)))
	if err != nil || len(missing) == 0 {
		return err
	}
	if v.Waived {
		log.Printf("warning: %s", v.finding(missing))
		return nil
	}
	return errors.New(v.finding(missing) + "\n" + v.remedy(missing))
}

func (v *Versions) finding(missing []ggmlapi.Use) string {
	const most = 20
	text := fmt.Sprintf("this %s needs what the ggml in this %s lacks:", title(v.Engine), title(v.Provider))
	for _, use := range missing[:min(most, len(missing))] {
		text += fmt.Sprintf("\n  %s (%s:%d)", use.Name, use.File, use.Line)
	}
	if len(missing) > most {
		text += fmt.Sprintf("\n  and %d more", len(missing)-most)
	}
	return text
}

func (v *Versions) remedy(missing []ggmlapi.Use) string {
	provider, engine := registry.Engines.CMake(v.Provider), registry.Engines.CMake(v.Engine)
	lines := []string{fmt.Sprintf("choose versions of about the same date with --%s-ref and --%s-ref, "+
		"or with --%[1]s-source and --%[2]s-source; the defaults, %s and %s, go together",
		provider.OnGGML.Short, engine.OnGGML.Short, provider.Ref, engine.Ref)}
	if engine.OnGGML.StackAdvice != nil {
		var names []string
		for _, use := range missing {
			names = append(names, use.Name)
		}
		lines = append(lines, engine.OnGGML.StackAdvice(names))
	}
	lines = append(lines,
		"kiln read this from the source's text: if that code is not compiled, add --waive "+spec.VersionsCheck)
	return strings.Join(lines, "\n")
}
