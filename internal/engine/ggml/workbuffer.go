package ggml

import "regexp"

// ggml takes its work buffer from malloc, which aligns less than a vector of AVX-512. An accumulator in it can then lie
// across two pages, and each store to it is slow. So the plan asks for one more cache line, and the operators start at
// the buffer's first whole line. They are told upstream's size, by which some of them divide their work.
var workBufferEdits = []edit{
	{regexp.MustCompile(`work_size \+= CACHE_LINE_SIZE ?\* ?\(n_threads\);`), `$0 work_size += CACHE_LINE_SIZE;`},
	{
		regexp.MustCompile(`(/\*\.wsize *=\*/ cplan->work_size),`),
		`$1 - (cplan->work_size < CACHE_LINE_SIZE ? 0 : CACHE_LINE_SIZE),`,
	},
	{
		regexp.MustCompile(`/\*\.wdata *=\*/ cplan->work_data,`),
		`/*.wdata =*/ cplan->work_size < CACHE_LINE_SIZE ? cplan->work_data : ` +
			`cplan->work_data + -(uintptr_t) cplan->work_data % CACHE_LINE_SIZE,`,
	},
}

func alignWorkBuffer(dir string) error {
	return editSource(dir, computeFile, func(original []byte) ([]byte, error) {
		text, _ := applyAllOrNone(workBufferEdits, original)
		return text, nil
	})
}
