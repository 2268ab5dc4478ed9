package jobs

import "regexp"

// OutOfMemory matches a line that says that an allocation failed, or that a program got SIGKILL, the signal of the
// kernel's OOM killer. It is anchored at the start of the line, because a source line that a compiler quotes can
// contain any words.
var OutOfMemory = regexp.MustCompile(`(?m)^(FAILED: \[code=137\]|(\S+: )?(line \d+: +\d+ )?Killed\b|` +
	`virtual memory exhausted|LLVM ERROR: out of memory|\S+: out of memory allocating|` +
	`\S+ *(fatal )?(error)? *: (fatal error: |error: |internal compiler error: )?` +
	`(Killed|unable to execute command: Killed|\S+ (died due to|terminated with) signal 9\b|` +
	`[Oo]ut of memory|Memory allocation failure)|` +
	`Catastrophic error: out of memory|terminate called after throwing an instance of 'std::bad_alloc')`)
