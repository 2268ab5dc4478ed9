package ggmlapi

import (
	"regexp"
	"slices"
)

// readCode classifies each name with a ggml prefix as a declaration by the engine or as a use of ggml. certain[i]
// reports whether every build compiles code[i].
func (r *reader) readCode(file string, code line, certain []bool) {
	inEnum := false
	for i, t := range code {
		switch {
		case t.text == "{":
			inEnum = opensEnum(code[:i])
		case t.text == "}":
			inEnum = false
		case !ggmlName.MatchString(t.text):
		case inEnum && code.word(i-1) != "=", belongsToEngine(code, i):
			r.declared[t.text] = true
		case certain[i]:
			r.use(Use{t.text, file, t.line})
		}
	}
}

// opensEnum reports whether a brace after this code starts the body of an enum.
func opensEnum(before line) bool {
	for _, t := range slices.Backward(before) {
		if t.text == "enum" || !identifier.MatchString(t.text) && t.text != ":" && t.text != "::" {
			return t.text == "enum"
		}
	}
	return false
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// beforeUse lists the keywords that precede an expression or a type, and never a name that is being declared.
	beforeUse = []string{
		"return", "case", "else", "do", "new", "throw", "sizeof", "const", "static", "inline", "typedef",
	}
)

// belongsToEngine reports whether code[i] is being declared, or is one of the engine's variables or members.
func belongsToEngine(code line, i int) bool {
	before, after := code.word(i-1), code.word(i+1)
	switch {
	case slices.Contains([]string{".", "->", "::", "~"}, before):
		return true
	case slices.Contains([]string{"=", ".", "->", "[", "{"}, after):
		return true
	case before == "*" || before == "&" || before == ">":
		// These tokens can also be operators. Mistaking an operand for a declaration can only hide a missing name.
		return code.word(i-2) != "&" && code.word(i-2) != ")"
	case before == "}":
		return after == ";"
	}
	return identifier.MatchString(before) && !slices.Contains(beforeUse, before)
}
