package python

import (
	"errors"
	"os"
)

// memoryFile is not supported on macOS. Only SGLang builds need it, and they run only on Linux.
func memoryFile(string) (*os.File, string, error) { return nil, "", errors.ErrUnsupported }
