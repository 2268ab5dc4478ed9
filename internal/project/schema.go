package project

import (
	"encoding/json"
	"strings"

	"dagger/kiln/internal/spec"
)

// SchemaFile is the schema's name in kiln's repository.
const SchemaFile = "kiln.schema.json"

type object = map[string]any

// Schema returns the JSON schema of a project file.
func Schema() ([]byte, error) {
	sources := object{}
	for _, name := range engineNames() {
		sources[name] = table(properties(sourceOptions(name)))
	}
	anyTarget := properties(allOptions())
	anyTarget[buildKey] = object{"description": "What to build: a command's name after build-.", "enum": buildNames()}
	anyTarget[runnerKey] = object{
		"description": "A macOS runner, on which CI builds the target with Xcode.", "type": "string",
	}
	anyTarget[matrixKey] = object{
		"description": "Keys with a list of values. Each combination is a target of its own.",
		"type":        "object", "additionalProperties": object{"type": "array", "minItems": 1},
	}
	var byBuild []any
	for _, command := range targetCommands() {
		name := object{"const": strings.TrimPrefix(command.Name, commandPrefix)}
		keys := append(keysOf(optionsOf(command)), buildKey, runnerKey, matrixKey)
		byBuild = append(byBuild, object{
			"if":   object{"properties": object{buildKey: name}, "required": []string{buildKey}},
			"then": object{"propertyNames": object{"enum": keys}},
		})
	}
	settings := object{"$ref": "#/definitions/settings"}
	inherited := object{"propertyNames": object{"not": object{"enum": []string{runnerKey, matrixKey}}}}
	schema := table(object{
		sourcesKey:  table(sources),
		defaultsKey: object{"allOf": []any{settings, inherited}},
		bindingsKey: tablesOfTrees(bindingOptions()),
		packagesKey: tablesOfTrees(packageOptions()),
		targetsKey: object{
			"type": "object", "minProperties": 1, "propertyNames": object{"pattern": TargetName.String()},
			"additionalProperties": object{"allOf": append([]any{settings}, byBuild...)},
		},
	})
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = spec.DefaultProjectFile
	schema["required"] = []string{targetsKey}
	schema["definitions"] = object{"settings": table(anyTarget)}
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}

func table(properties object) object {
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func tablesOfTrees(options []spec.Option) object {
	keys := properties(options)
	keys[treesKey] = object{
		"description": "The targets to make it of. Default: all trees", "type": []string{"array", "string"},
	}
	return object{"type": "object", "additionalProperties": table(keys)}
}

// properties describes what node.assign accepts.
func properties(options []spec.Option) object {
	text := []string{"string", "integer"}
	described := object{}
	for _, option := range options {
		property := object{"description": option.Usage()}
		field := option.In(&spec.Call{})
		if option.HasItems {
			field = new([]string)
		}
		switch field.(type) {
		case *bool:
			property["type"] = "boolean"
		case *int:
			property["type"] = "integer"
		case *[]string, *spec.Paths, *spec.Words:
			property["type"] = append([]string{"array"}, text...)
			property["items"] = object{"type": text}
		default:
			property["type"] = text
		}
		described[keyOf(option)] = property
	}
	return described
}
