package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"dagger/kiln/internal/sys/proc"
)

const maxAttempts = 5

// Git fetches commits into a cache of bare repositories, and checks the commits out from that cache.
type Git struct {
	// Cache is the directory that holds the bare repositories.
	Cache string
	// Credentials are lines in the format of CredentialsVariable.
	Credentials []string
	// Sparse, if set, lists the only directories of a repository to fetch and check out.
	Sparse []string
	// RecordedAs is as in Origin, for the repository that is checked out.
	RecordedAs string
	// FirstDelay is the delay after the first failed attempt. The delay doubles after each further attempt.
	FirstDelay time.Duration
	Log        *proc.Log
}

// bareDir returns the cached bare repository for a remote. Each set of sparse directories has its own repository.
func (g Git) bareDir(repo string) string {
	key := strings.Join(append([]string{repo}, g.Sparse...), "\x00")
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(g.Cache, fmt.Sprintf("%x.git", sum[:8]))
}

// isolatedCommand returns a git command that ignores the user's configuration, so that no line-ending conversion,
// filter or hook changes a checkout.
func isolatedCommand(env []string, args ...string) proc.Command {
	isolation := []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_ATTR_NOSYSTEM=1",
		// Otherwise git would fetch the missing objects of a sparse repository on demand.
		"GIT_ALLOW_PROTOCOL=none",
	}
	return proc.Command{Args: append([]string{"git"}, args...), Env: slices.Concat(env, isolation)}
}

// runInCache runs an isolated git command in the cached bare repository for repo, and returns the output.
func (g Git) runInCache(ctx context.Context, repo string, args ...string) (string, error) {
	args = append([]string{"--git-dir", g.bareDir(repo)}, args...)
	return isolatedCommand(nil, args...).Output(ctx)
}

// repositoryVariable matches the variables that git sets for a hook. If a hook calls kiln, these variables would
// point every git command at the user's repository.
var repositoryVariable = regexp.MustCompile(
	`^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE|SHALLOW_FILE)=`)

// userEnv returns the environment for a git command that must use the user's configuration.
func userEnv() []string { return slices.DeleteFunc(os.Environ(), repositoryVariable.MatchString) }

// runRemote runs a remoteCommand, and retries if the command fails.
func (g Git) runRemote(ctx context.Context, stdin string, args ...string) (string, error) {
	command, err := g.remoteCommand(stdin, args...)
	if err != nil {
		return "", err
	}
	return g.retry(ctx, command)
}

// remoteCommand returns a git command that contacts a remote. The command uses the user's configuration, which may set
// proxies, mirrors and credentials.
func (g Git) remoteCommand(stdin string, args ...string) (proc.Command, error) {
	credentialArgs, credentialEnv, err := credentialHelpers(g.Credentials)
	// The speed limit makes a stalled transfer count as a failed attempt.
	config := []string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120", "-c", "maintenance.auto=false"}
	return proc.Command{
		Args:  slices.Concat([]string{"git"}, config, credentialArgs, args),
		Env:   slices.Concat(userEnv(), []string{"GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}, credentialEnv),
		Stdin: stdin,
	}, err
}

// permanentFailure matches the git errors that a retry will not fix.
var permanentFailure = regexp.MustCompile(`(?i)no space left|not our ref|authentication failed|` +
	`could not read (username|password)|repository .*not found|does not appear to be a git repository|` +
	`permission denied \(publickey|cannot run ssh|returned error: 40[134]`)

// refusedLogin matches the ways in which a server hides a private repository.
var refusedLogin = regexp.MustCompile(`(?i)authentication failed|could not read (username|password)|` +
	`repository .*not found|returned error: 40[134]`)

func (g Git) retry(ctx context.Context, command proc.Command) (string, error) {
	attempt := func() (string, error) {
		out, err := command.Output(ctx)
		if err != nil && permanentFailure.MatchString(err.Error()) {
			if refusedLogin.MatchString(err.Error()) {
				err = fmt.Errorf("%w\ncheck the address, or if the repository is private, give credentials in $%s, "+
					"written as https://USER:TOKEN@HOST", err, CredentialsVariable)
			}
			return out, backoff.Permanent(err)
		}
		return out, err
	}
	delays := &backoff.ExponentialBackOff{InitialInterval: g.FirstDelay, Multiplier: 2, MaxInterval: time.Minute}
	logFailure := func(err error, delay time.Duration) { g.Log.Printf("%v\ntrying again in %v", err, delay) }
	return backoff.Retry(ctx, attempt,
		backoff.WithMaxTries(maxAttempts),
		backoff.WithMaxElapsedTime(0),
		backoff.WithBackOff(delays),
		backoff.WithNotify(logFailure),
	)
}
