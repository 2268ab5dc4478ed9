package python

import (
	"errors"
	"os"
)

// memoryFile is needed only for SGLang, which kiln builds on Linux alone.
func memoryFile(string) (*os.File, string, error) { return nil, "", errors.ErrUnsupported }
