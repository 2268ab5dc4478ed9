package nvcc

import (
	"cmp"
	"os"
	"slices"

	"github.com/kballard/go-shellquote"
)

// Kernel is the device code of one source file for one architecture.
type Kernel struct {
	// Key is the kernel's key in the Store. It is empty if the kernel cannot be cached.
	Key    string
	Reused bool
}

// Compile writes what the nvcc command in args would write, byte for byte. It takes from the store each kernel that is
// there, and adds the others. It is for the locked toolkits, whose cicc is known to run in two halves.
func (c Compiler) Compile(args []string, store Store) ([]Kernel, error) {
	plan, sh, err := start(args, c.Messages)
	if err != nil {
		return nil, err
	}
	stages, isKnown := plan.stages()
	if !isKnown {
		sh.env = os.Environ()
		_, err := sh.run(shellquote.Join(args...), nil)
		return nil, err
	}
	defer func() {
		for _, path := range plan.temporaries {
			_ = os.Remove(path) // a failed compile has not written them all
		}
	}()
	sh.print([]byte(plan.messages))

	err = c.each(len(stages.passes), func(i int) error {
		pass := stages.passes[i]
		if os.Rename(c.preprocessed(pass), pass.output()) == nil {
			return nil
		}
		_, err := sh.run(pass.line, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	if plan.depfile != "" {
		target := cmp.Or(value(args, "-MT"), value(args, "-o"))
		if err := writeDepfile(plan.depfile, target, stages.passes); err != nil {
			return nil, err
		}
	}
	if err := sh.runAll(stages.before); err != nil {
		return nil, err
	}
	kernels := make([]Kernel, len(stages.archs))
	err = c.each(len(kernels), func(i int) (err error) {
		kernels[i], err = c.compileKernel(sh, stages.archs[i], stages.after, store)
		return err
	})
	if err != nil {
		return nil, err
	}
	return kernels, sh.runAll(stages.after)
}

// stages is a plan's commands, in the order in which they can run.
type stages struct {
	// passes run the preprocessor.
	passes []command
	// before translates the host's code, and writes the module's ID, which cicc reads.
	before []command
	archs  []arch
	// after packs the kernels, and compiles the host's code around them.
	after []command
}

// arch has the commands for one virtual architecture.
type arch struct {
	cicc command
	// ptxas has a command for each real architecture.
	ptxas []command
}

// stages reports false for a plan that has any other form.
func (p Plan) stages() (stages, bool) {
	var s stages
	for _, c := range p.commands {
		switch {
		case len(s.after) > 0 && (c.preprocesses() || c.program() == "cicc" || c.program() == "ptxas"):
			return s, false
		case c.preprocesses():
			s.passes = append(s.passes, c)
		case c.program() == "cicc" && slices.Contains(c.words, "--gen_module_id_file"):
			// The other architectures would have to wait for this one.
			return s, false
		case c.program() == "cicc":
			s.archs = append(s.archs, arch{cicc: c})
		case c.program() == "ptxas":
			i := slices.IndexFunc(s.archs, func(a arch) bool { return c.mentions(a.cicc.output()) })
			if i < 0 {
				return s, false
			}
			s.archs[i].ptxas = append(s.archs[i].ptxas, c)
		case len(s.archs) == 0:
			s.before = append(s.before, c)
		default:
			s.after = append(s.after, c)
		}
	}
	return s, !p.opaque && len(s.archs) > 0
}
