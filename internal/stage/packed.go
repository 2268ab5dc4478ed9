package stage

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"dagger/kiln/internal/files"
)

// Packed returns the archive in which a directory travels between containers, or "" if it travels as it is.
//
// Dagger keys a directory that an exec wrote by that exec, and a file by its content. Handed on as a directory,
// ggml's source would count as new whenever anything else in llama.cpp changed.
func Packed(dir string) string {
	if dir == Tree || strings.HasPrefix(dir, Given("")) {
		return ""
	}
	return dir + ".tar"
}

// RunPacked is Run for a container: it unpacks the stage's inputs first, and leaves only its packed outputs.
func (s Stage) RunPacked(ctx context.Context, env Env) error {
	var unpacked []string
	for _, input := range s.Inputs {
		if archive := Packed(input); archive != "" {
			unpacked = append(unpacked, input)
			if err := unpack(env.path(archive), env.path(input)); err != nil {
				return err
			}
		}
	}
	if err := s.Run(ctx, env); err != nil {
		return err
	}
	for _, output := range s.Outputs {
		if archive := Packed(output); archive != "" {
			unpacked = append(unpacked, output)
			if err := pack(env.path(archive), env.path(output)); err != nil {
				return err
			}
		}
	}
	for _, dir := range unpacked {
		if err := os.RemoveAll(env.path(dir)); err != nil {
			return err
		}
	}
	return nil
}

// pack leaves out times and owners, so that the same files give the same archive.
func pack(archive, dir string) (err error) {
	fsys := os.DirFS(dir)
	names, err := files.List(fsys)
	if err != nil {
		return err
	}
	out, err := os.Create(archive)
	if err != nil {
		return err
	}
	w := tar.NewWriter(out)
	defer func() { err = errors.Join(err, w.Close(), out.Close()) }()
	for _, name := range names {
		if err := packEntry(w, fsys, name); err != nil {
			return err
		}
	}
	return nil
}

func packEntry(w *tar.Writer, fsys fs.FS, name string) error {
	info, err := fs.Lstat(fsys, name)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		link, err := fs.ReadLink(fsys, name)
		return errors.Join(err, w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: link}))
	}
	in, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := w.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(files.Mode(info.Mode()))}); err != nil {
		return err
	}
	_, err = io.Copy(w, in)
	return err
}

// unpack reads only archives that pack wrote.
func unpack(archive, dir string) error {
	in, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer in.Close()
	for r := tar.NewReader(in); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		dst := path.Join(dir, header.Name)
		if header.Typeflag == tar.TypeSymlink {
			err = files.Symlink(header.Linkname, dst)
		} else {
			err = files.Create(dst, r, header.FileInfo().Mode())
		}
		if err != nil {
			return err
		}
	}
}
