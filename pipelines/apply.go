package pipelines

import (
	"dagger/kiln/internal/dagger"
	"dagger/kiln/internal/run/container"
)

// These methods turn plans into Dagger's objects. Dagger evaluates nothing until it is asked for a result.

func (e engine) container(plan *container.Container) *dagger.Container {
	if plan.Args == nil {
		return e.prepared(plan)
	}
	return e.prepared(plan).WithExec(plan.Args)
}

// prepared returns the container before its command.
func (e engine) prepared(plan *container.Container) *dagger.Container {
	c := e.start(plan)
	if plan.User != "" {
		c = c.WithUser(plan.User)
	}
	if plan.Entrypoint != nil {
		c = c.WithEntrypoint(plan.Entrypoint)
	}
	for _, entry := range plan.Copies {
		if entry.IsFile {
			c = c.WithFile(entry.Path, e.file(entry.Source))
		} else {
			c = c.WithDirectory(entry.Path, e.directory(entry.Source))
		}
	}
	c = e.withMounts(e.withVariables(c, plan), plan)
	if plan.Workdir != "" {
		c = c.WithWorkdir(plan.Workdir)
	}
	return c
}

func (e engine) start(plan *container.Container) *dagger.Container {
	empty := e.client.Container(dagger.ContainerOpts{Platform: container.Platform})
	switch {
	case plan.Input != "":
		return e.inputs[plan.Input].(*dagger.Container)
	case plan.Image != "":
		return empty.From(plan.Image)
	case plan.From == nil:
		return empty
	}
	c := e.container(plan.From)
	for _, volume := range plan.From.Volumes {
		c = c.WithoutMount(volume.Path)
	}
	for _, dir := range plan.From.Temps {
		c = c.WithoutMount(dir)
	}
	return c
}

func (e engine) withVariables(c *dagger.Container, plan *container.Container) *dagger.Container {
	if plan.PathPrefix != "" {
		c = c.WithEnvVariable("PATH", plan.PathPrefix+":${PATH}", dagger.ContainerWithEnvVariableOpts{Expand: true})
	}
	for _, variable := range plan.Env {
		c = c.WithEnvVariable(variable.Name, variable.Value)
	}
	for _, variable := range plan.Volatile {
		c = c.WithVolatileVariable(variable.Name, variable.Value)
	}
	for _, secret := range plan.Secrets {
		value, isGiven := e.inputs[secret.Input].(*dagger.Secret)
		if !isGiven {
			value = e.client.SetSecret(secret.Name, secret.Text)
		}
		c = c.WithSecretVariable(secret.Name, value)
	}
	return c
}

func (e engine) withMounts(c *dagger.Container, plan *container.Container) *dagger.Container {
	for _, volume := range plan.Volumes {
		var options dagger.ContainerWithMountedCacheOpts
		if volume.Locked {
			options.Sharing = dagger.CacheSharingModeLocked
		}
		c = c.WithMountedCache(volume.Path, e.client.CacheVolume(volume.Name), options)
	}
	for _, dir := range plan.Temps {
		c = c.WithMountedTemp(dir)
	}
	for _, mount := range plan.Mounts {
		if mount.IsFile {
			c = c.WithMountedFile(mount.Path, e.file(mount.Source))
		} else {
			c = c.WithMountedDirectory(mount.Path, e.directory(mount.Source))
		}
	}
	return c
}

// root returns the directory in which the source has its Name.
func (e engine) root(source container.Source) *dagger.Directory {
	switch {
	case source.Input != "":
		return e.inputs[source.Input].(*dagger.Directory)
	case source.From != nil:
		return e.container(source.From).Directory(source.Root)
	}
	dir := e.client.Directory()
	for _, entry := range source.Entries {
		switch {
		case entry.IsFile:
			dir = dir.WithFile(entry.Path, e.file(entry.Source))
		case entry.Mode != 0:
			dir = dir.WithNewDirectory(entry.Path, dagger.DirectoryWithNewDirectoryOpts{Permissions: entry.Mode})
		default:
			dir = dir.WithDirectory(entry.Path, e.directory(entry.Source))
		}
	}
	return dir
}

func (e engine) directory(source container.Source) *dagger.Directory {
	dir := e.root(source)
	if source.Name != "" {
		dir = dir.Directory(source.Name)
	}
	if source.Include != nil {
		dir = dir.Filter(dagger.DirectoryFilterOpts{Include: source.Include, Exclude: source.Exclude})
	}
	return dir
}

func (e engine) file(source container.Source) *dagger.File {
	switch {
	case source.Name != "":
		return e.root(source).File(source.Name)
	case source.Input != "":
		return e.inputs[source.Input].(*dagger.File)
	}
	return e.client.File("text", source.Text)
}
