package plan

// The directories of the work directory through which the steps pass on their results. Compilers see these names, so
// a change makes every cached object useless.
const (
	// GGMLSource is the one ggml that all engines are built on.
	GGMLSource = "src/ggml"
	// MaxName holds the GGML_MAX_NAME that an engine needs. It is separate from the engine's source, so that ggml's
	// step depends on nothing else of the engine.
	MaxName = "max-name"
	// Slots is shared by the steps that compile in parallel, so that together they keep to the cores and the memory.
	Slots = "slots"
	// Tree is the finished output.
	Tree = "tree"
	// Timings has a file for each step that has run. Like a note, a timing is in no step's key.
	Timings = "timings"
)

// StepFile has the step, in the work directory of a container.
const StepFile = "step.json"

// WorkFromBuild is the path of the work directory from a step's build directory. Compilers record paths in this form.
const WorkFromBuild = "../.."

// UserInputFile is the name, inside UserInput, of an input that is one file.
const UserInputFile = "given.whl"

// UserInput is one of the user's inputs, which is only read. name is a spec.Input's name.
func UserInput(name string) string { return "given/" + name }

// Pin holds the commit that a ref was resolved to.
func Pin(engine string) string { return "pins/" + engine }

// Source is the build's private copy of a source.
func Source(engine string) string { return "src/" + engine }

// Origin says where that copy came from.
func Origin(engine string) string { return "origins/" + engine }

// Part is one step's share of the output.
func Part(name string) string { return "parts/" + name }
