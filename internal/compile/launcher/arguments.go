package launcher

import "regexp"

var (
	native = regexp.MustCompile(`-m?(arch|tune|cpu)=native\b|-xHost\b`)
	// outsidePath matches ../, and a slash that starts a word, a value or the operand of a short option such as -I.
	outsidePath = regexp.MustCompile(`(^|[\s=,;:@"'])(-[A-Za-z]+)?~?/|\.\./`)
	// runTimePath matches paths that the dynamic loader resolves at run time. They name no file on the builder.
	runTimePath = regexp.MustCompile(`(\$\{?ORIGIN\}?|@loader_path|@executable_path|@rpath)[\w./-]*`)
)

// TunesForBuilder reports whether an argument makes the compiler optimize for the builder's CPU.
func TunesForBuilder(argument string) bool { return native.MatchString(argument) }

// NamesOutsidePath reports whether a user's argument may name a file or directory outside the source tree.
func NamesOutsidePath(argument string) bool {
	return outsidePath.MatchString(runTimePath.ReplaceAllString(argument, ""))
}
