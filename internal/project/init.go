package project

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"dagger/kiln/internal/engine/registry"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/version"
)

//go:embed templates
var templateFiles embed.FS

// Workflows use braces for their own expressions.
var templates = template.Must(template.New("").Delims("<%", "%>").ParseFS(templateFiles, "templates/*"))

var repositoryName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// Init returns the files of a new project, by their paths. build is a value of the key of that name, and repository is
// kiln's own repository on GitHub. Both have defaults.
func Init(build, repository string) (map[string][]byte, error) {
	build = strings.TrimPrefix(strings.ToLower(cmp.Or(build, "llama")), commandPrefix)
	repository = cmp.Or(repository, version.Repository)
	command, err := registry.Build(commandPrefix + build)
	if err != nil || !slices.Contains(buildNames(), build) {
		return nil, Errors{fmt.Sprintf("--build: unknown value %.64q: choose from %s",
			build, strings.Join(buildNames(), ", "))}
	}
	if !repositoryName.MatchString(repository) {
		return nil, Errors{fmt.Sprintf("--kiln-repo: invalid repository name %.120q: write it as OWNER/kiln",
			repository)}
	}
	target := Target{Command: command}
	_, isOnGGML := findOption(command.Options, "shared")
	data := map[string]any{
		"Build": build, "Sources": target.unchecked().Checkouts, "IsOnGGML": isOnGGML,
		"Repository": repository, "IsPlaceholder": repository == version.UnknownRepository,
		"Tag": "v" + version.Number, "Schema": SchemaFile,
	}
	written := map[string][]byte{}
	for _, name := range []string{spec.DefaultProjectFile, spec.WorkflowFile} {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, path.Base(name)+".tmpl", data); err != nil {
			return nil, err
		}
		written[name] = text.Bytes()
	}
	return written, nil
}
