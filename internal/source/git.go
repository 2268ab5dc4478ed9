package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"dagger/kiln/internal/proc"
)

const fetchTries = 5

// Git fetches into a cache of bare repositories, and checks out from there.
type Git struct {
	// Cache is the directory of bare repositories.
	Cache string
	// Credentials are logins, in the format of CredentialsVariable.
	Credentials []string
	// Sparse, if set, names the only directories of a repository to fetch and check out.
	Sparse []string
	// FirstDelay is the wait after the first failed try; each later one is twice as long.
	FirstDelay time.Duration
	Log        *proc.Log
}

// A git hook that calls kiln has these set, and they would point every command at the user's repository.
var repositoryVariable = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE|SHALLOW_FILE)=`)

// local runs git with none of the user's settings, so that no line-end conversion, filter or hook changes a checkout.
func local(ctx context.Context, env []string, args ...string) (string, error) {
	return localCommand(env, args...).Output(ctx)
}

func localCommand(env []string, args ...string) proc.Command {
	// With no protocol allowed, a sparse repository cannot fetch behind kiln's back.
	env = append(slices.Clip(env), "PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=none")
	return proc.Command{Args: append([]string{"git"}, args...), Env: env}
}

// Answers that another try will not change.
var finalFailure = regexp.MustCompile(`(?i)no space left|not our ref|authentication failed|could not read (username|password)|` +
	`repository .*not found|does not appear to be a git repository|permission denied \(publickey|cannot run ssh|returned error: 40[134]`)

// remote runs git with the user's settings, for their proxies, mirrors and logins, and tries again if it fails.
func (g Git) remote(ctx context.Context, stdin string, args ...string) (string, error) {
	env := append(slices.DeleteFunc(os.Environ(), repositoryVariable.MatchString), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	// A transfer that stalls counts as a failed try.
	settings := []string{"git", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120", "-c", "maintenance.auto=false"}
	helpers, logins, err := g.credentialHelpers()
	if err != nil {
		return "", err
	}
	settings, env = append(settings, helpers...), append(env, logins...)
	command := proc.Command{Args: append(settings, args...), Env: env, Stdin: stdin}
	return backoff.Retry(ctx, func() (string, error) {
		out, err := command.Output(ctx)
		if err != nil && finalFailure.MatchString(err.Error()) {
			err = backoff.Permanent(err)
		}
		return out, err
	},
		backoff.WithMaxTries(fetchTries), backoff.WithMaxElapsedTime(0),
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: g.FirstDelay, Multiplier: 2, MaxInterval: time.Minute}),
		backoff.WithNotify(func(err error, wait time.Duration) { g.Log.Printf("%v\ntrying again in %v", err, wait) }),
	)
}

// credentialHelpers hands the logins to git through its environment. They are in no file, argument or URL, so neither
// git's messages nor the process list can show them, and a killed kiln leaves none behind.
func (g Git) credentialHelpers() (settings, env []string, err error) {
	if len(g.Credentials) > 0 {
		// The empty value clears the user's helpers, which would otherwise save these logins.
		settings = []string{"-c", "credential.helper="}
	}
	for i, credential := range g.Credentials {
		u, err := url.Parse(credential)
		if err != nil || u.User == nil || u.Host == "" {
			return nil, nil, errBadCredentials
		}
		password, _ := u.User.Password()
		if strings.ContainsAny(u.User.Username()+password, "\n\x00") {
			return nil, nil, errBadCredentials
		}
		variable := fmt.Sprint("KILN_GIT_LOGIN_", i)
		env = append(env, variable+"=username="+u.User.Username()+"\npassword="+password)
		helper := `!f() { test "$1" != get || printf '%s\n' "$` + variable + `"; }; f`
		settings = append(settings, "-c", "credential."+u.Scheme+"://"+u.Host+".helper="+helper)
	}
	return settings, env, nil
}

var errBadCredentials = errors.New("the git credentials are not in the format of ~/.git-credentials: " +
	"give a URL with user:token@ before its host on each line")
