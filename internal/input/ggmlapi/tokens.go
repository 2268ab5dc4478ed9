package ggmlapi

import (
	"regexp"
	"strings"
)

// token is a word or a punctuator of C or C++. A string or character literal is one token, with its quotes.
type token struct {
	text string
	line int
}

// line is a logical line: a whole preprocessor directive, or code up to a newline.
type line []token

func (l line) isDirective() bool { return l[0].text == "#" }

// word returns the text of the token at i, or the empty string if i is out of range.
func (l line) word(i int) string {
	if i < 0 || i >= len(l) {
		return ""
	}
	return l[i].text
}

var (
	// tokenPattern matches white space, a comment, the start of a raw string, a literal, a number, a word or a
	// punctuator.
	tokenPattern = regexp.MustCompile(`^(?:[ \t\r\f]+|\\\r?\n|//(?:\\\r?\n|[^\n])*|/\*(?s:.*?)(?:\*/|\z)|` +
		`(?:u8|[uUL])?R"[^\s()\\]{0,16}\(|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` +
		`\d[\w.']*|\w+|->|::|[=!<>]=|(?s:.))`)
	rawString = regexp.MustCompile(`^\w*R"(.*)\($`)
	ignorable = regexp.MustCompile(`^([ \t\r\f]|\\\r?\n|//|/\*)`)
)

// split splits source text into logical lines. It drops comments and empty lines.
func split(text string) []line {
	var lines []line
	var current line
	for number := 1; text != ""; {
		next := firstToken(text)
		if next != "\n" && !ignorable.MatchString(next) {
			current = append(current, token{next, number})
		}
		number += strings.Count(next, "\n")
		text = text[len(next):]
		if (next == "\n" || text == "") && len(current) > 0 {
			lines = append(lines, current)
			current = nil
		}
	}
	return lines
}

func firstToken(text string) string {
	first := tokenPattern.FindString(text)
	raw := rawString.FindStringSubmatch(first)
	if raw == nil {
		return first
	}
	closing := ")" + raw[1] + `"`
	body, _, closed := strings.Cut(text[len(first):], closing)
	if !closed {
		return text
	}
	return first + body + closing
}
