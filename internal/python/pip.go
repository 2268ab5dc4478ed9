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

	"dagger/kiln/internal/proc"
)

// Index says where pip looks for packages.
type Index struct {
	// URL replaces pip's default. Extra is searched as well.
	URL, Extra string
	// Wheelhouse is a directory of wheels. With no URL beside it, pip looks nowhere else.
	Wheelhouse string
}

// Options are the indexes as lines of a requirements file: an option and its value each.
func (i Index) Options() (options [][]string) {
	for _, index := range [][]string{{"--index-url", i.URL}, {"--extra-index-url", i.Extra}} {
		if u, err := url.Parse(index[1]); err == nil && u.Scheme == "http" {
			// Without this pip would pass the index over, with only a warning.
			options = append(options, []string{"--trusted-host", u.Host})
		}
		if index[1] != "" {
			options = append(options, index)
		}
	}
	return options
}

// Pip runs pip in an Env, with none of the caller's settings for it. Their proxies and certificates still hold.
type Pip struct {
	Env   Env
	Index Index
	Cache string
	// Credentials are logins of the form https://user:token@host.
	Credentials []string
}

// Command is what Run runs. args start with pip's command.
func (p Pip) Command(args ...string) proc.Command {
	args = slices.Concat([]string{p.Env.Bin("python"), "-I", "-m", "pip"}, args,
		[]string{"--isolated", "--no-input", "--disable-pip-version-check", "--prefer-binary", "--progress-bar=off", "--cache-dir", p.Cache},
		slices.Concat(p.Index.Options()...))
	if p.Index.Wheelhouse != "" {
		if args = append(args, "--find-links", p.Index.Wheelhouse); p.Index.URL == "" && p.Index.Extra == "" {
			args = append(args, "--no-index")
		} else if p.Index.URL == "" {
			args = append(args, "--index-url", p.Index.Extra)
		}
	}
	return proc.Command{Args: args, Env: append(os.Environ(), "PIP_CONFIG_FILE="+os.DevNull)}
}

var pipError = regexp.MustCompile(`(?m)^ERROR: .*`)

// Run hands the logins to pip in a file in memory, so that neither its messages nor the process list show them,
// and a killed kiln leaves none behind.
func (p Pip) Run(ctx context.Context, log io.Writer, args ...string) error {
	command := p.Command(args...)
	if logins := p.netrc(); logins != "" {
		netrc, path, err := memoryFile(logins)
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
	return fmt.Errorf("pip failed (%w)\n%s\ncheck the version and --python, and that --index-url or --wheelhouse has the packages and can be reached",
		err, strings.Join(pipError.FindAllString(out, 3), "\n"))
}

func (p Pip) netrc() string {
	var text strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, credential := range p.Credentials {
		if u, err := url.Parse(credential); err == nil && u.User != nil {
			password, _ := u.User.Password()
			fmt.Fprintf(&text, "machine %s login \"%s\" password \"%s\"\n", u.Hostname(), quote.Replace(u.User.Username()), quote.Replace(password))
		}
	}
	return text.String()
}
