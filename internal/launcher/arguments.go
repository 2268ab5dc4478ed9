package launcher

import "regexp"

var (
	native = regexp.MustCompile(`-m?(arch|tune|cpu)=native\b|-xHost\b`)
	// A slash that starts a word, a value or the operand of a short option such as -I, or a step to a parent directory.
	outsidePath = regexp.MustCompile(`(^|[\s=,;:@"'])(-[A-Za-z]+)?~?/|\.\./`)
	// These paths are for the machine that runs the output.
	runTimePath = regexp.MustCompile(`(\$\{?ORIGIN\}?|@loader_path|@executable_path|@rpath)[\w./-]*`)
)

// TunesForBuilder reports whether an argument makes a compiler look at the CPU that it runs on.
func TunesForBuilder(argument string) bool { return native.MatchString(argument) }

// NamesOutsidePath reports whether a user's argument may name a file or a directory that is not part of the source.
func NamesOutsidePath(argument string) bool {
	return outsidePath.MatchString(runTimePath.ReplaceAllString(argument, ""))
}
