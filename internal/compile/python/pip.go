package python

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/proc"
)

// Index says where pip looks for packages.
type Index struct {
	// URL replaces pip's default index. Extra is an additional index.
	URL, Extra string
	// Wheelhouse is a directory of wheels. If URL and Extra are empty, pip searches only the wheelhouse.
	Wheelhouse string
}

// Options returns pip's options for the indexes. Each element is an option and its value, which is also a valid line of
// a requirements file.
func (i Index) Options() [][]string {
	return slices.Concat(indexOptions("--index-url", i.URL), indexOptions("--extra-index-url", i.Extra))
}

func indexOptions(option, address string) [][]string {
	if address == "" {
		return nil
	}
	parsed, err := url.Parse(address)
	if err == nil && parsed.Scheme == "http" {
		// Without --trusted-host, pip skips an HTTP index with only a warning.
		return [][]string{{"--trusted-host", parsed.Host}, {option, address}}
	}
	return [][]string{{option, address}}
}

// wheelhouseArgs returns pip's arguments for the wheelhouse. With a wheelhouse, pip never uses its default index.
func (i Index) wheelhouseArgs() []string {
	if i.Wheelhouse == "" {
		return nil
	}
	args := []string{"--find-links", i.Wheelhouse}
	switch {
	case i.URL != "":
		return args
	case i.Extra != "":
		return append(args, "--index-url", i.Extra)
	}
	return append(args, "--no-index")
}

// Pip runs pip in an Env. It ignores the user's pip configuration, but keeps the user's proxy and certificate settings.
type Pip struct {
	Env   Env
	Index Index
	Cache string
	// Credentials lists URLs of the form https://user:token@host.
	Credentials []string
}

// Command returns the command that Run runs. args starts with a pip subcommand, such as install.
func (p Pip) Command(args ...string) proc.Command {
	pip := []string{p.Env.Bin("python"), "-I", "-m", "pip"}
	settings := []string{
		"--isolated", "--no-input", "--disable-pip-version-check", "--prefer-binary", "--progress-bar=off",
		"--cache-dir", p.Cache,
	}
	return proc.Command{
		Args: slices.Concat(pip, args, settings, slices.Concat(p.Index.Options()...), p.Index.wheelhouseArgs()),
		Env:  append(os.Environ(), "PIP_CONFIG_FILE="+os.DevNull),
	}
}

var pipError = regexp.MustCompile(`(?m)^ERROR: .*`)

// Run runs pip. It passes the credentials in an in-memory netrc file, so that they appear neither in pip's messages nor
// in the process list, and are not left on disk if kiln is killed.
func (p Pip) Run(ctx context.Context, log io.Writer, args ...string) error {
	command := p.Command(args...)
	credentials := p.netrc()
	if credentials != "" {
		netrc, path, err := memoryFile(credentials)
		if err != nil {
			return err
		}
		defer netrc.Close()
		command.Env = append(command.Env, "NETRC="+path)
	}
	out, err := command.Stream(ctx, log)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("pip failed (%w)\n%s\ncheck the version and --python, "+
		"and that --index-url or --wheelhouse has the packages and can be reached",
		err, strings.Join(pipError.FindAllString(out, 3), "\n"))
}

func (p Pip) netrc() string {
	var text strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, credential := range p.Credentials {
		parsed, err := url.Parse(credential)
		if err != nil || parsed.User == nil {
			continue
		}
		password, _ := parsed.User.Password()
		fmt.Fprintf(&text, "machine %s login \"%s\" password \"%s\"\n",
			parsed.Hostname(), quote.Replace(parsed.User.Username()), quote.Replace(password))
	}
	return text.String()
}
