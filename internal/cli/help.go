package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// topic is a heading in the help, and the flags below the heading.
type topic struct{ title, flags string }

// topics groups the flags of a command that has more than longList. A stack's --llama-ref is listed where --ref is.
var topics = []topic{
	{"Output", "output force shared programs single-library lib-suffix visibility debug-info private-headers"},
	{"Project", "target file built"},
	{"Manifest", "yes no-cache"},
	{"Source", "engines source tree engine-tree repo ref patch commit wheel"},
	{"Package", "version build-number package-version package-name python node npm-platforms profile from-source"},
	{"Package indexes", "index-url torch-index-url wheelhouse"},
	{"Platform", "platform libc cpu no-openmp macos-version macos-sdk"},
	{"GPUs and other backends", "cuda rocm backends gpu-archs cuda-version cuda-runtime cuda-options nvcc-threads " +
		"rocm-path blas-vendor mpi"},
	{"llama.cpp", "server openssl web-ui llama-version"},
	{"stable-diffusion.cpp", "webp webm sd-version"},
	{"Compiling", "toolchain build-type sanitize cmake-args cflags cxxflags"},
	{"Speed and caches", "jobs shard estimate commits ccache-remote ccache-read-only ccache-size"},
	{"Checks and help", "waive timings keep-work dry-run from-env help"},
}

const longList = 16

// topicOf returns the index of a flag's topic, or -1.
func topicOf(flag string) int {
	find := func(name string) int {
		return slices.IndexFunc(topics, func(t topic) bool { return slices.Contains(strings.Fields(t.flags), name) })
	}
	if i := find(flag); i >= 0 {
		return i
	}
	_, withoutEngine, _ := strings.Cut(flag, "-")
	return find(withoutEngine)
}

// groupFlags makes the help of root and its subcommands list their flags by topic, wrapped to the terminal.
func groupFlags(root *cobra.Command) {
	cobra.AddTemplateFunc("flagsByTopic", flagsByTopic)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Flags:\n{{.LocalFlags.FlagUsages |", "{{flagsByTopic .LocalFlags |", 1))
}

func flagsByTopic(flags *pflag.FlagSet) string {
	var visible []*pflag.Flag
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			visible = append(visible, flag)
		}
	})
	if len(visible) <= longList {
		return "Flags:\n" + flags.FlagUsagesWrapped(helpWidth())
	}
	var sections []string
	for i, t := range topics {
		section := pflag.NewFlagSet(t.title, pflag.ContinueOnError)
		section.SortFlags = false
		for _, flag := range visible {
			if topicOf(flag.Name) == i {
				section.AddFlag(flag)
			}
		}
		if section.HasFlags() {
			sections = append(sections, t.title+":\n"+section.FlagUsagesWrapped(helpWidth()))
		}
	}
	return strings.Join(sections, "\n")
}

func helpWidth() int {
	const widest = 100
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 {
		return widest
	}
	return min(width, widest)
}
