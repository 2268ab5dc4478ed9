package nvcc

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// cicc is two compilers in one program. Its front end turns preprocessed C++ into LLVM bitcode, and leaves out what no
// kernel uses. Its back end optimizes the bitcode and writes PTX, which takes most of the time. kiln runs them as two
// processes, so the bitcode and the commands are all that the back end and ptxas can depend on, and those are the key.

// halves is cicc's work as two commands.
type halves struct{ front, back command }

// showHalves makes `cicc -dryrun -keep` list the commands for its halves. No compile runs with this variable.
const showHalves = "NVVMCCWIZ=553282"

// noLocations keeps the source's paths and line numbers out of the bitcode. Only the back end's messages would use
// them, and they would give a kernel another key in each directory, and after each line that is added above it.
const noLocations = "--no-line-numbers"

// split asks cicc for its halves. It reports false if cicc would do anything else.
func split(sh *shell, cicc command) (halves, bool) {
	process := exec.Command("/bin/sh", "-c", cicc.line+" -dryrun -keep")
	process.Env = append(slices.Clip(sh.env), showHalves)
	output, err := process.CombinedOutput()
	if err != nil {
		return halves{}, false
	}
	return parseHalves(string(output), cicc)
}

func parseHalves(output string, cicc command) (halves, bool) {
	frontLine, backLine, _ := strings.Cut(strings.TrimSpace(output), "\n")
	front, frontErr := parseCommand(frontLine)
	back, backErr := parseCommand(strings.TrimSuffix(backLine, " -keep -v"))
	// cicc does not quote every word that the shell would split or expand.
	isPlain := !slices.ContainsFunc(cicc.words[1:], func(word string) bool { return !plainWord.MatchString(word) })
	isKnown := frontErr == nil && backErr == nil && !strings.Contains(backLine, "\n") &&
		value(front.words, "-lgenfe") != "" && front.output() != "" &&
		value(back.words, "-libnvvm") == front.output() && back.output() == cicc.output()
	return halves{front, back}, isPlain && isKnown
}

var (
	plainWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)
	// plainOption matches an option, or an option's value, that is no path.
	plainOption = regexp.MustCompile(`^[\w=,-]+$`)
	// readsSource matches the options for debug information, with which a tool may look at the source's files.
	readsSource = regexp.MustCompile(`show-src|emit-src|line-?info|^-g$`)
)

// isSelfContained reports whether the commands read and write no files but the given ones.
func isSelfContained(commands []command, known []string) bool {
	for _, c := range commands {
		for _, word := range c.words[1:] {
			if slices.Contains(known, word) {
				continue
			}
			_, missing := os.Stat(word[strings.LastIndex(word, "=")+1:])
			if missing == nil || !plainOption.MatchString(word) || readsSource.MatchString(word) {
				return false
			}
		}
	}
	return true
}

// compileKernel runs cicc and ptxas for one architecture, and writes at least the files that the later commands read.
func (c Compiler) compileKernel(sh *shell, a arch, later []command, store Store) (Kernel, error) {
	cicc, isSplit := split(sh, a.cicc)
	bitcode := cicc.front.output()
	commands := append([]command{cicc.back}, a.ptxas...)
	var outputs []string
	for _, each := range commands {
		outputs = append(outputs, each.output())
	}
	if !isSplit || !isSelfContained(commands, append(outputs, bitcode)) {
		return Kernel{}, sh.runAll(append([]command{a.cicc}, a.ptxas...))
	}
	defer os.Remove(bitcode)
	if _, err := sh.run(cicc.front.line+" "+noLocations, nil); err != nil {
		return Kernel{}, err
	}
	// PTX is much larger than machine code, and most architectures ship none.
	needed := slices.DeleteFunc(outputs, func(file string) bool {
		return !slices.ContainsFunc(later, func(c command) bool { return c.mentions(file) })
	})
	key, err := kernelKey(bitcode, commands, needed)
	if err != nil {
		return Kernel{}, err
	}
	if stored, found := store.Get(key); found {
		messages, err := unpack(stored, needed)
		sh.print(messages)
		return Kernel{Key: key, Reused: true}, err
	}
	messages, err := optimize(sh, a, cicc.back)
	if err != nil {
		return Kernel{}, err
	}
	packed, err := pack(messages, needed)
	if err != nil {
		return Kernel{}, err
	}
	return Kernel{Key: key}, store.Put(key, packed)
}

// optimize runs cicc's back end and ptxas, and returns their messages.
func optimize(sh *shell, a arch, back command) ([]byte, error) {
	messages, err := sh.run(back.line, nil)
	if err != nil {
		if bytes.Contains(messages, []byte("Error: ")) {
			// The whole cicc fails too, and says where in the source the error is.
			_, _ = sh.run(a.cicc.line, nil)
		}
		return nil, err
	}
	for _, ptxas := range a.ptxas {
		printed, err := sh.run(ptxas.line, nil)
		if err != nil {
			return nil, err
		}
		messages = append(messages, printed...)
	}
	return messages, nil
}

// kernelKey leaves out the programs' directories, since the Store is for one toolkit.
func kernelKey(bitcode string, commands []command, needed []string) (string, error) {
	content, err := os.ReadFile(bitcode)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, "kernel", entryFormat, shellquote.Join(needed...))
	for _, c := range commands {
		fmt.Fprintln(hash, c.program(), shellquote.Join(c.words[1:]...))
	}
	hash.Write(content)
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
