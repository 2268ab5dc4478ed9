package files

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/moby/patternmatcher"
)

// Ignore matches paths against patterns in the syntax of .dockerignore, which is also the syntax of Dagger's +ignore.
// Ignore is meant for a directory walk that skips each matching directory. It is safe for concurrent use.
type Ignore struct {
	// mutex guards the matchers, which compile their patterns on first use.
	mutex sync.Mutex
	// baseNames has the patterns of the form **/NAME, without the prefix. Matching these against only the last
	// element of a path is over ten times as fast, which saves seconds in a source of 50,000 files.
	baseNames *patternmatcher.PatternMatcher
	// fullPaths has all other patterns.
	fullPaths *patternmatcher.PatternMatcher
}

// NewIgnore returns an Ignore for the patterns. Exceptions, which start with "!", are not supported, because a walk
// never enters a matching directory to look for them.
func NewIgnore(patterns []string) (*Ignore, error) {
	var baseNamePatterns, fullPathPatterns []string
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "!") {
			return nil, fmt.Errorf("the ignore pattern %q is an exception, which is not supported", pattern)
		}
		baseName, atAnyDepth := strings.CutPrefix(pattern, "**/")
		if atAnyDepth && !strings.Contains(baseName, "/") {
			baseNamePatterns = append(baseNamePatterns, baseName)
		} else {
			fullPathPatterns = append(fullPathPatterns, pattern)
		}
	}
	baseNames, err := patternmatcher.New(baseNamePatterns)
	if err != nil {
		return nil, err
	}
	fullPaths, err := patternmatcher.New(fullPathPatterns)
	if err != nil {
		return nil, err
	}
	return &Ignore{baseNames: baseNames, fullPaths: fullPaths}, nil
}

// Match reports whether a relative path matches any of the patterns.
func (i *Ignore) Match(name string) (bool, error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	matched, err := i.baseNames.MatchesOrParentMatches(path.Base(name))
	if matched || err != nil {
		return matched, err
	}
	return i.fullPaths.MatchesOrParentMatches(name)
}
