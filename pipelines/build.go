package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"dagger.io/dagger"
	"golang.org/x/sync/errgroup"

	"dagger/kiln/internal/request"
	"dagger/kiln/internal/source"
	"dagger/kiln/internal/stage"
)

// Source is where one engine comes from: a directory, or a repository and a ref.
type Source struct {
	Dir       *dagger.Directory
	Repo, Ref string
}

// Build validates a request, runs its stages and returns the tree. sources is by engine.
func (p Pipeline) Build(ctx context.Context, options request.Options, sources map[string]Source) (*dagger.Directory, error) {
	r, err := p.validate(ctx, options, sources, request.Validate)
	if err != nil {
		return nil, err
	}
	return p.run(ctx, r, sources)
}

func (p Pipeline) run(ctx context.Context, r *request.Request, sources map[string]Source) (_ *dagger.Directory, err error) {
	start := time.Now()
	for _, notice := range slices.Concat(r.Notices, emulationNotices(p.enginePlatform)) {
		fmt.Fprintln(os.Stderr, "note:", notice)
	}
	if p, err = p.withBaseFor(ctx, r); err != nil {
		return nil, err
	}
	credentials, err := p.credentials(ctx, r)
	if err != nil {
		return nil, err
	}
	// mounts holds, for each directory that has been made so far, how to give it to a later stage.
	mounts := map[string]dagger.WithContainerFunc{}
	for engine, given := range sources {
		mounts[stage.Given(engine)] = func(c *dagger.Container) *dagger.Container {
			return c.WithMountedDirectory(inWork(stage.Given(engine)), given.Dir)
		}
	}
	var last *dagger.Container
	var notes []*dagger.File
	for _, wave := range r.Plan().Waves() {
		group, ctx := errgroup.WithContext(ctx)
		for _, s := range wave {
			container, err := addStage(s, p.container(r, s, credentials), mounts)
			if err != nil {
				return nil, err
			}
			group.Go(func() error {
				_, err := container.Sync(ctx)
				return explain(err)
			})
			if last = container; s.Note() != "" {
				notes = append(notes, container.File(inWork(s.Note())))
			}
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
	return last.Directory(inWork(stage.Tree)), summarize(ctx, notes, start)
}

// summarize prints what the stages noted. One that Dagger had cached tells of the run that built it.
func summarize(ctx context.Context, notes []*dagger.File, start time.Time) error {
	texts := make([]string, len(notes))
	group, ctx := errgroup.WithContext(ctx)
	for i, note := range notes {
		group.Go(func() (err error) {
			texts[i], err = note.Contents(ctx)
			return err
		})
	}
	err := group.Wait()
	fmt.Fprint(os.Stderr, stage.Summary(texts, time.Since(start)))
	return err
}

func inWork(name string) string { return path.Join(cacheDir.Work(0), name) }

// addStage adds a stage's inputs and its exec to a container, and its outputs to mounts.
func addStage(s stage.Stage, container *dagger.Container, mounts map[string]dagger.WithContainerFunc) (*dagger.Container, error) {
	spec, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	for _, input := range s.Inputs {
		container = container.With(mounts[input])
	}
	container = container.WithExec([]string{program, stage.Command, string(spec)})
	for _, output := range s.Outputs {
		archive := stage.Packed(output)
		mounts[output] = func(c *dagger.Container) *dagger.Container {
			// Directory.File is keyed by content, and Container.File is not.
			return c.WithMountedFile(inWork(archive), container.Directory(inWork(".")).File(archive))
		}
	}
	return container, nil
}

// validate shows the directories to check, which is request.Validate or its like.
func (p Pipeline) validate(
	ctx context.Context, options request.Options, sources map[string]Source, check func(request.Options) (*request.Request, request.Problems),
) (*request.Request, error) {
	var lookups []error
	options.Sources = map[string]request.SourceOptions{}
	for engine, given := range sources {
		o := request.SourceOptions{Repo: given.Repo, Ref: given.Ref}
		if given.Dir != nil {
			o.Dir = func(name string) bool {
				found, err := given.Dir.Exists(ctx, name)
				lookups = append(lookups, err)
				return found
			}
		}
		options.Sources[engine] = o
	}
	r, problems := check(options)
	if err := errors.Join(lookups...); err != nil {
		return nil, err
	}
	for _, s := range r.Sources {
		if source.IsLocal(s.Repo) {
			problems.Addf(s.Recipe.Title, "a container cannot reach a repository on your disk: give its URL, or pass the directory as the source")
		}
	}
	if err := p.checkCcache(); err != nil {
		problems = append(problems, strings.Split(err.Error(), "\n")...)
	}
	return r, problems.Err()
}

// container is what a stage runs in, before its inputs are mounted.
func (p Pipeline) container(r *request.Request, s stage.Stage, credentials *dagger.Secret) *dagger.Container {
	var container *dagger.Container
	switch {
	case s.Resolve != nil || s.Checkout != nil && s.Checkout.Pinned:
		container = p.bootstrap().With(p.withKiln).With(p.volume(cacheDir.Git(), dagger.CacheSharingModeLocked))
	case s.Checkout != nil:
		return p.bootstrap().With(p.withKiln)
	default:
		container = p.toolchain(s.Locks())
	}
	if s.Compile != nil || s.HostTools != nil || s.Wheels != nil || s.Assemble != nil {
		container = container.
			With(p.withCcache).
			With(p.volume(inWork(stage.Slots), dagger.CacheSharingModeShared)).
			WithVolatileVariable(stage.JobsVariable, strconv.Itoa(r.Jobs))
	}
	downloads := s.Download != nil || s.Wheels != nil && r.Command == request.SGLang
	if downloads {
		// Not the toolchains' volume, which would stay locked for the whole compile.
		container = container.WithMountedCache(cacheDir.Packages(), p.cacheVolume(cacheDir.PythonPackages()))
	}
	if credentials != nil && (downloads || s.Resolve != nil || s.Checkout != nil) {
		container = container.WithSecretVariable(source.CredentialsVariable, credentials)
	}
	// The stages after an uncached one see only its output, and are cached while that stays the same.
	moves := s.Resolve != nil && s.Resolve.Moves()
	compiles := s.Compile != nil || s.HostTools != nil || s.Wheels != nil
	if moves || downloads || compiles && r.DependsOnBuilderCPU() || p.Ccache.Recompile {
		container = container.With(uncached)
	}
	return container
}

// credentials joins the logins from repository URLs and those given as a secret. It is nil if there are none.
func (p Pipeline) credentials(ctx context.Context, r *request.Request) (*dagger.Secret, error) {
	if len(r.Credentials) == 0 {
		return p.GitCredentials, nil
	}
	text := strings.Join(r.Credentials, "\n")
	if p.GitCredentials != nil {
		given, err := p.GitCredentials.Plaintext(ctx)
		if err != nil {
			return nil, err
		}
		text += "\n" + given
	}
	return p.Client.SetSecret("kiln-git-credentials", text), nil
}

// explain replaces a failed exec's error, which would carry the whole log, with kiln's own last words.
func explain(err error) error {
	if exec, ok := errors.AsType[*dagger.ExecError](err); ok {
		stderr := "\n" + exec.Stderr
		if i := strings.LastIndex(stderr, "\nkiln: "); i >= 0 {
			return errors.New(strings.TrimSpace(stderr[i+len("\nkiln: "):]))
		}
		if strings.Contains(stderr, "exec format error") {
			return fmt.Errorf("%s\n%s", strings.TrimSpace(exec.Stderr), noEmulator)
		}
		if exec.ExitCode == 128+int(syscall.SIGKILL) {
			return errors.New("the stage was killed, as when the engine runs out of memory: give it more, or run again with a lower --jobs")
		}
	}
	return err
}
