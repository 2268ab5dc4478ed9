package project

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dagger/kiln/internal/e2e/cmdline"
	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/input/source"
	"dagger/kiln/internal/spec"
)

func TestALockSurvivesItsFile(t *testing.T) {
	locked := rapid.Custom(func(t *rapid.T) Locked {
		text := rapid.StringMatching(`[ -~ü]{1,12}`)
		return Locked{
			Ref:    Ref{Engine: text.Draw(t, "engine"), Repo: text.Draw(t, "repo"), Ref: text.Draw(t, "ref")},
			Commit: rapid.StringMatching(`[0-9a-f]{40}`).Draw(t, "commit"),
			Tags:   rapid.OneOf(rapid.Just[[]string](nil), rapid.SliceOfN(text, 1, 2)).Draw(t, "tags"),
		}
	})
	testkit.Property(t, func(t *rapid.T) {
		sources := rapid.SliceOfNDistinct(locked, 1, 4, func(l Locked) Ref { return l.Ref }).Draw(t, "sources")
		lock := &Lock{Format: LockFormat, Kiln: "0.2.0", Sources: sources}
		text, err := lock.Encode()
		require.NoError(t, err)
		for _, saved := range []string{string(text), "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")} {
			again, err := ReadLock("kiln.lock", strings.NewReader(saved))
			require.NoError(t, err)
			assert.Equal(t, lock, again)
		}
		// A file that is cut off is refused, or keeps only whole commits.
		cut, err := ReadLock("kiln.lock", bytes.NewReader(text[:rapid.IntRange(0, len(text)).Draw(t, "length")]))
		if err != nil {
			require.ErrorContains(t, err, "kiln.lock: ")
			return
		}
		for i, kept := range cut.Sources {
			assert.Equal(t, sources[i].Commit, kept.Commit)
		}
	})
}

// This is format 1, which every later kiln must read.
const firstLock = `format = 1
kiln = '0.2.0'

[[source]]
engine = 'llama'
repo = '../llama.cpp'
ref = 'master'
commit = 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'
tags = ['b9000']
`

func TestALockPinsTheTargetsUntilTheirRefsMove(t *testing.T) {
	const first = "[sources.llama]\nrepo = '../llama.cpp'\nref = 'master'\n[targets.a]\nbuild = 'llama'\n"
	p := read(t, first)
	lock, err := ReadLock("kiln.lock", strings.NewReader(firstLock))
	require.NoError(t, err)
	require.Empty(t, lock.Lacks(p.Targets[0]))
	r, problems := p.Targets[0].Resolve(spec.Call{}, cmdline.Host(""))
	require.Empty(t, problems)
	require.NoError(t, p.Targets[0].Pin(&r, lock))
	assert.Equal(t, strings.Repeat("a", 40), r.Checkouts[0].Commit)
	assert.Equal(t, []string{"b9000"}, r.Checkouts[0].Tags)

	grown := read(t, first+"[targets.b]\nbuild = 'whisper'\nrepo = 'https://me:s3cret@git.invalid/w'\nref = 'v1'")
	assert.Equal(t, []Ref{{"whisper", "https://git.invalid/w", "v1"}}, lock.Lacks(grown.Targets[1]))
	assert.NotContains(t, grown.List(), "s3cret")
	lookUp := func(Need) (source.Origin, error) { return source.Origin{Commit: strings.Repeat("b", 40)}, nil }
	none, all := func(Ref) bool { return false }, func(Ref) bool { return true }
	added := grown.Update(lock, none, lookUp)
	assert.Equal(t, lock.Sources[0], added.Sources[0])
	assert.Len(t, added.Changes, 1)
	assert.Empty(t, added.Lacks(grown.Targets[1]))
	assert.Equal(t, added.Sources, p.Update(added.Lock, none, lookUp).Sources, "an unused ref stays")
	assert.Contains(t, p.Update(added.Lock, all, lookUp).Changes[1],
		"whisper v1 of https://git.invalid/w: dropped bbbb")
}

func TestABadLockIsRefused(t *testing.T) {
	_, twice, _ := strings.Cut(firstLock, "\n\n")
	for text, want := range map[string]string{
		"format = 2\nsource = 'other'":                "upgrade kiln",
		"<<<<<<< HEAD\n" + firstLock:                  "as by a merge conflict",
		"[targets.a]":                                 "not a lock of kiln's",
		strings.Replace(firstLock, "'aaaa", "'--", 1): "one commit of 40 digits",
		firstLock + twice:                             "one commit of 40 digits",
	} {
		_, err := ReadLock("kiln.lock", strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}
