package ctxio

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
)

// SHA256 returns the hash of a file, in hexadecimal. It stops with ctx's error once ctx is cancelled.
func SHA256(ctx context.Context, path string) (string, error) {
	in, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer in.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, Reader(ctx, in))
	return hex.EncodeToString(hash.Sum(nil)), err
}
