package wheel

import (
	"fmt"
	"os"
	"regexp"

	"dagger/kiln/internal/sys/files"
)

const torchVersionFile = "torch/version.py"

var gitVersion = regexp.MustCompile(`(?m)^git_version(?:: \w+)? = ['"](.*)['"]`)

// SetTorchCommit records the commit in a PyTorch wheel. PyTorch's own build can read the commit only from a .git
// directory, which kiln's checkouts do not have.
func (w *Wheel) SetTorchCommit(commit string) error {
	text, err := os.ReadFile(w.Path(torchVersionFile))
	if err != nil {
		return err
	}
	text = gitVersion.ReplaceAllLiteral(text, []byte("git_version = '"+commit+"'"))
	return files.Write(w.Path(torchVersionFile), text)
}

// TorchCommit returns the commit that a PyTorch wheel records.
func (w *Wheel) TorchCommit() (string, error) {
	text, _ := os.ReadFile(w.Path(torchVersionFile)) // a missing file gives the error below
	match := gitVersion.FindSubmatch(text)
	if match == nil {
		return "", fmt.Errorf("%s is not PyTorch, because it has no git_version in %s: give a wheel of torch",
			w.Name, torchVersionFile)
	}
	return string(match[1]), nil
}
