package patch

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/proc"
)

// editBinary has git decode a change to a binary file. git checks the hashes of both contents.
func (c *change) editBinary(ctx context.Context, content string) (string, error) {
	dir, err := os.MkdirTemp("", "kiln-patch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	path, head := filepath.Join(dir, "file"), "diff --git a/file b/file\n"
	if c.creates {
		head += "new file mode 100644\n"
	} else if err := files.Write(path, []byte(content)); err != nil {
		return "", err
	}
	// git uses none of the user's settings, and no repository that happens to contain dir.
	_, err = proc.Command{
		Args: []string{"git", "apply"}, Dir: dir, Stdin: head + c.binary,
		Env: []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + os.DevNull, "LC_ALL=C"},
	}.Output(ctx)
	if err != nil {
		return "", errors.Join(errors.New("git cannot apply the change to this binary file"), err)
	}
	edited, err := os.ReadFile(path)
	return string(edited), err
}
