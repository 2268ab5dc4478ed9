package project

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const releaseExample = `[defaults]
build = "ggml"
shared = true
[targets]
cpu.matrix.platform = ["linux/amd64", "windows/amd64"]
mac = { platform = "darwin/arm64", macos-sdk = "sdk" }
torch.build = "pytorch"
[bindings]
py = { source = "python", python = ["3.12", "3.13"], trees = "mac" }
js = { source = "node", node = true, trees = ["cpu"] }
[packages]
all = {}
libs = { trees = ["mac", "cpu-linux-amd64"], format = "wheel", name = "acme", version = 2 }
`

func selected(t *testing.T, p *Project, names ...string) string {
	targets, err := p.Select(names)
	require.NoError(t, err)
	var found []string
	for _, target := range targets {
		found = append(found, target.Name)
	}
	return strings.Join(found, " ")
}

func TestBindingsAndPackagesAreMadeOfTheirTrees(t *testing.T) {
	assert.True(t, fitsSchema(t, loadSchema(t), releaseExample))
	p := read(t, releaseExample)
	require.NoError(t, p.CheckBindings())
	const both = " --node --npm-platforms linux-x64,win32-x64"
	assert.Equal(t, []string{
		"py-mac: build-binding --source dir/python --tree mac --python 3.12,3.13 --macos-sdk dir/sdk",
		"js-cpu-linux-amd64: build-binding --source dir/node --tree cpu-linux-amd64" + both,
		"js-cpu-windows-amd64: build-binding --source dir/node --tree cpu-windows-amd64" + both, "",
	}, strings.Split(p.List(), "\n")[4:])

	require.Len(t, p.Packages, 2)
	assert.Equal(t, []string{"cpu-linux-amd64", "cpu-windows-amd64", "mac"}, p.Packages[0].Targets)
	assert.Equal(t, []string{"mac", "cpu-linux-amd64"}, p.Packages[1].Targets)
	options := p.Packages[1].Options.Package
	assert.Equal(t, []string{"wheel", "acme", "2"}, []string{options.Format, options.Name, options.Version})

	assert.Equal(t, "mac py-mac", selected(t, p, "py", "mac"))
	assert.Equal(t, "cpu-linux-amd64 js-cpu-linux-amd64 cpu-windows-amd64 js-cpu-windows-amd64", selected(t, p, "js"))
	assert.True(t, p.HasRelease())
	assert.False(t, read(t, example).HasRelease())
}

func TestAMistakeInAReleaseIsRefusedWithItsLine(t *testing.T) {
	const trees = "[targets]\nlinux.build = 'ggml'\ncuda = { build = 'ggml', cuda = true }\ntorch.build = 'pytorch'\n"
	for _, c := range [][2]string{
		{"[packages.a]\ntrees = ['linxu']", `:6: no target "linxu" builds a tree: did you mean "linux"?`},
		{"[packages.a]\ntrees = ['torch']", `:6: no target "torch" builds a tree`},
		{"[packages.a]\ntrees = []", ":5: a has no tree to be made of"},
		{"[packages.a]\nfromat = 'zip'", `:6: unknown key "fromat": did you mean "format"?`},
		{"[packages.a]\nforce = true", `:6: unknown key "force"`},
		{"[packages.a]\nversion = 1.10", ":6: version takes text"},
		{"[packages.a]\nformat = 'wheel'", ":5: linux and cuda would give packages of one name"},
		{"[packages.a]\nlabel = 'x'", ":5: linux and cuda would give packages of one name"},
		{"[packages]\nformat = 'zip'", `:6: "format" must be a table`},
		{"dist.build = 'ggml'\n[packages.a]", ":5: dist is the directory of the project's packages"},
		{"[bindings.a]\ntrees = 'linux'", ":5: the binding a needs a language"},
		{"[bindings.a]\nnode = true", ":5: linux and cuda would give packages of one name"},
		{"[bindings.a]\ntree = 'linux'", `:6: unknown key "tree": did you mean "trees"?`},
		{"[bindings.cuda]\nnode = true\ntrees = 'linux'", ":5: cuda is the name of another table too"},
		{"a.build = 'binding'", ":5: a binding has a table of its own: write [bindings.a]"},
	} {
		_, err := Read("kiln.toml", strings.NewReader(trees+c[0]))
		require.ErrorContains(t, err, "kiln.toml"+c[1], c[0])
	}
	p := read(t, trees+"[bindings.a]\nsource = 'a'\npython = '2.7'\ntrees = 'linux'")
	require.ErrorContains(t, p.CheckBindings(), "the target a-linux: --python")
}

func TestOnePackageTakesTreesThatItsNamesTellApart(t *testing.T) {
	for _, c := range [][2]string{
		{"format = 'wheel'", "matrix.libc = ['glibc', 'musl']"},
		{"format = 'wheel'", "matrix.ref = ['v1.0.0', 'v1.1.0']"},
		{"format = 'wheel'", "platform = 'darwin/arm64'\nmatrix.macos-version = ['14.0', '15.0']"},
		{"label = 'x'", "matrix.platform = ['linux/amd64', 'windows/amd64']"},
		{"label = 'x'", "matrix.build = ['llama', 'whisper']"},
	} {
		p := read(t, "[defaults]\nbuild = 'ggml'\n[packages.p]\n"+c[0]+"\n[targets.a]\n"+c[1])
		assert.Len(t, p.Packages[0].Targets, 2, c[1])
	}
}
